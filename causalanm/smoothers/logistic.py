"""A logistic GAM, on the same terms as the other built-in models."""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.jit import compiled
from causalanm.smoothers import spline_kernels as kernels
from causalanm.smoothers.basis import Basis
from causalanm.smoothers.smoothing import sizes_and_warps, solve_weighted, towards_reml
from causalanm.smoothers.terms import NO_TERMS, Terms

# A prior standard deviation of 10 on each coefficient keeps separable data finite.
_RIDGE = 0.01
_UNDERSMOOTHING = 0.25
_FEWEST_FOR_A_CURVE, _LARGEST_SPLINE = 10, 40
_MOST_UPDATES, _MOST_STEPS, _CYCLES = 30, 12, 8
# In log odds: the longest step of any row, and the root mean square step at convergence.
_LONGEST_STEP, _CONVERGED = 4.0, 0.01


def expit(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def log_sum_exp(utilities: Floats) -> Floats:
    """Over the first axis."""
    largest = utilities.max(axis=0)
    return (
        largest
        if len(utilities) == 1
        else largest + np.log(np.exp(utilities - largest).sum(axis=0))
    )


@compiled
def _refit(
    parents: Floats,
    outcomes: Floats,
    ends: NDArray[np.intp],
    steps: Floats,
    splines: NDArray[np.intp],
    n_blocks: int,
    penalty: Floats,
    coefficients: Floats,
    offsets: Floats,
    logits: Floats,
) -> None:
    """Newton's method on each stretch of rows up to one of `ends`, from its row of coefficients.

    `logits` receives the fitted log odds without their `offsets`.
    """
    size, first = len(penalty), 0
    by_start, factor = np.zeros((size, 4)), np.zeros((size, size))
    for stretch in range(len(ends)):
        n, own = ends[stretch] - first, coefficients[stretch]
        y, eta = outcomes[first : first + n], logits[first : first + n]
        offset = offsets[first : first + n]
        starts, entries = np.empty((n_blocks, n), np.uint32), np.zeros((n_blocks, n, 4))
        for row in range(n):
            entries[0, row, 0] = 1.0
            for block in range(n_blocks):
                starts[block, row] = 4 * block
        weights, work, step = np.empty(n), np.empty(n), np.empty(size)
        kernels.fill_design(
            parents[:, first : first + n].copy(), steps, splines, work, starts, entries
        )
        kernels.multiply(starts, entries, own, eta)
        first += n
        for _ in range(_MOST_STEPS):
            for row in range(n):
                chance = 1 / (1 + np.exp(-eta[row] - offset[row]))
                weights[row], work[row] = chance * (1 - chance), y[row] - chance
            matrix = penalty.copy()
            kernels.add_cross_products(starts, entries, weights, matrix)
            kernels.factorise(matrix, factor)
            kernels.set_penalty_slope(penalty, own, step)
            kernels.add_projection(starts, entries, work, by_start, step)
            kernels.solve(factor, step)
            kernels.multiply(starts, entries, step, work)
            longest, moved = _LONGEST_STEP, 0.0
            for row in range(n):
                longest = max(longest, abs(work[row]) * (weights[row] > 1e-4))
                moved += 4 * weights[row] * work[row] ** 2
            for i in range(size):
                own[i] += step[i] * _LONGEST_STEP / longest
            kernels.multiply(starts, entries, own, eta)
            if moved <= n * _CONVERGED**2:
                break


class LogisticFit:
    """The chance of `outcome` given the parents, with smoothing by penalised quasi-likelihood.

    `offsets` are log odds from another model, to which the GAM is added.
    """

    def __init__(
        self,
        parents: Floats,
        outcome: Mask,
        offsets: Floats,
        *,
        curved: bool,
        terms: Terms = NO_TERMS,
    ) -> None:
        self._terms, extended = terms, terms.appended(parents)
        rarer = int(min(outcome.sum(), (~outcome).sum()))
        wanted = min(_LARGEST_SPLINE, round(3 * rarer**0.4)) * (rarer >= _FEWEST_FOR_A_CURVE)
        largest, steps = sizes_and_warps(parents, len(extended) - len(parents))
        self._basis = Basis(np.minimum(largest, wanted) * curved, steps, _RIDGE)
        self._coefficients = np.zeros(self._basis.n_columns)
        design, smoothing = self._basis.design(extended), np.full(len(self._basis.splines), 0.05)
        self.dof = 0.0
        for _ in range(_MOST_UPDATES):
            self._penalty = self._basis.penalty(smoothing)
            own = self.update(parents, outcome, offsets)
            logits = own + offsets
            weights = np.maximum(expit(logits) * expit(-logits), 1e-9)
            working = own + (outcome - expit(logits)) / weights
            solution = solve_weighted(self._basis, design, working, weights, smoothing, False)
            smoothing, change = towards_reml(solution, 1.0), solution.dof - self.dof
            self.dof = solution.dof
            if abs(change) < 0.05:
                break
        self._penalty = self._basis.penalty(_UNDERSMOOTHING * smoothing)
        self.update(parents, outcome, offsets)

    def _newton(
        self, parents: Floats, outcomes: Mask, offsets: Floats, counts: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        basis, logits = self._basis, np.empty(len(outcomes))
        coefficients = np.tile(self._coefficients, (len(counts), 1))
        _refit(
            np.ascontiguousarray(self._terms.appended(parents)),
            outcomes.astype(np.float64),
            np.cumsum(counts),
            basis.steps,
            basis.splines,
            basis.n_blocks,
            self._penalty,
            coefficients,
            offsets,
            logits,
        )
        return coefficients, logits

    def update(self, parents: Floats, outcome: Mask, offsets: Floats) -> Floats:
        """Fit again with the smoothing as it is, and return the GAM's part of the log odds."""
        counts = np.array([len(outcome)])
        (self._coefficients,), logits = self._newton(parents, outcome, offsets, counts)
        return logits

    def logits(self, parents: Floats) -> Floats:
        """The GAM's part of the log odds."""
        return self._basis.design(self._terms.appended(parents)).times(self._coefficients)

    def refitted_chance(
        self, parents: Floats, outcomes: Mask, offsets: Floats, counts: NDArray[np.intp]
    ) -> Floats:
        """The chances under a fresh fit to each resample, whose `counts` rows come in turn."""
        return expit(self._newton(parents, outcomes, offsets, counts)[1] + offsets)


class MultinomialFit:
    """A GAM for each level's utility. Given the others, each is a logistic fit with offsets."""

    def __init__(self, parents: Floats, levels: NDArray[np.intp], terms: Terms) -> None:
        n_levels = int(levels.max()) + 1
        utilities, fits = np.zeros((n_levels, len(levels))), dict[int, LogisticFit]()
        for cycle in range(_CYCLES):
            for level in range(n_levels):
                outcome, offsets = (
                    levels == level,
                    -log_sum_exp(np.delete(utilities, level, axis=0)),
                )
                # The smoothing is chosen at the start, and again once the others have settled.
                if cycle in (0, _CYCLES // 2):
                    fits[level] = LogisticFit(parents, outcome, offsets, curved=True, terms=terms)
                utilities[level] = fits[level].update(parents, outcome, offsets)
        self._fits = list(fits.values())

    def utilities(self, parents: Floats) -> Floats:
        """In the shape (n_levels, n)."""
        return np.array([fit.logits(parents) for fit in self._fits])
