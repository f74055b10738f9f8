"""The built-in regressors: a robust GAM, a least-squares GAM and a linear model."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.smoothers import spline_kernels as kernels
from causalanm.smoothers.basis import RIDGE
from causalanm.smoothers.smoothing import solve_gam
from causalanm.smoothers.terms import NO_TERMS, Terms


class GamFit:
    """An additive model on pyGAM's terms, solved directly because it is refitted so often."""

    interpolates = predicts_the_mean = False

    def __init__(
        self,
        parents: Floats,
        y: Floats,
        *,
        robust: bool,
        curved: bool = True,
        undersmoothed: bool = False,
        spread: Floats | None = None,
        terms: Terms = NO_TERMS,
    ) -> None:
        self._parents, self._y, self._terms = parents, y, terms
        extended = terms.appended(parents)
        spread = np.ones(len(y)) if spread is None else spread
        solution = solve_gam(
            extended,
            y,
            spread,
            robust=robust,
            curved=curved,
            undersmoothed=undersmoothed,
            n_lines=len(extended) - len(parents),
            caps=terms.caps,
        )
        self.basis, self.smoothing = solution.basis, solution.smoothing
        self.coefficients, self.loss = solution.coefficients, solution.loss
        self.residuals, self.weights = solution.residuals, solution.weights / spread**2
        self._penalty = self.basis.penalty(self.smoothing)
        self.dof = solution.dof

    def features(self, parents: Floats) -> Floats:
        return self.basis.features(self._terms.appended(parents))

    def predict(self, parents: Floats) -> Floats:
        return self.basis.design(self._terms.appended(parents)).times(self.coefficients)

    def smoother(self, stiffness: float = 1.0) -> Callable[[Floats], Floats]:
        """Least squares for any target, on this fit's design and a multiple of its penalty."""
        design = self.basis.design(self._terms.appended(self._parents))
        inverse = np.linalg.inv(
            design.cross_products(np.ones(len(self._y))) + stiffness * self._penalty
        )
        return lambda target: design.times(inverse @ design.project(target))

    def regenerate(
        self, parents: Floats, noise: Floats, spread: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Refit with the basis, the smoothing and the loss held fixed."""
        n, size = noise.shape[1], self.basis.n_columns
        design = self.basis.blank_design(n)
        values, residuals = np.empty_like(noise), noise.copy()
        kernels.refit(
            self._terms.appended(parents),
            np.empty((0, n)) if spread is None else spread,
            self.basis.steps,
            self.basis.splines,
            self._penalty,
            self.coefficients,
            self.loss.low,
            self.loss.high,
            design.starts,
            design.entries,
            np.zeros((size, 4)),
            np.zeros((2, size, size)),
            np.zeros((3, max(n, size))),
            values,
            residuals,
        )
        return values if spread is None else values * spread, residuals

    @cached_property
    def estimator(self) -> Any:
        """The same model fitted by pyGAM itself, on `features`, with the final Huber weights."""
        # pyGAM takes longer to import than a ranking takes to run.
        import pygam

        n_parents = len(self.basis.sizes)
        terms = [pygam.l(parent, lam=RIDGE) for parent in range(n_parents)]
        for number, size in enumerate(self.basis.splines[:, 2].tolist()):
            terms.append(
                pygam.s(
                    n_parents + number,
                    n_splines=size,
                    penalties=["derivative", "l2"],
                    lam=[self.smoothing[number], RIDGE],
                    edge_knots=np.array([0.0, 1.0]),
                )
            )
        gam = pygam.LinearGAM(pygam.terms.TermList(*terms))
        return gam.fit(self.features(self._parents), self._y, weights=self.weights)
