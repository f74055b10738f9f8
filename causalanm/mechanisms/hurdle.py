"""A node with a lump, such as excess zeros, that arises apart from its other values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.mechanisms.discrete import Discrete
from causalanm.mechanisms.mechanism import Draw, Mechanism


def _ranks_among(residuals: Floats, rows: Mask) -> Floats:
    """For `rows`, their residuals' ranks among each other, scaled into (0, 1)."""
    ranks = np.empty(residuals.shape)
    order = np.argsort(np.where(rows, residuals, np.inf))
    np.put_along_axis(ranks, order, np.arange(rows.shape[-1]) + 0.5, axis=-1)
    return ranks / np.maximum(rows.sum(axis=-1, keepdims=True), 1)


class Hurdle(Mechanism):
    """`gate` gives the chance of leaving the lump, and `amount` the value of a row that does.

    `amount` was fitted with stand-ins in the lump's rows. A residual is the row's quantile in the
    whole conditional distribution, with the lump taken to come first.
    """

    def __init__(
        self,
        parents: Floats,
        beyond: Mask,
        lump: float,
        gate: Discrete,
        amount: Mechanism,
        log_likelihood: float,
    ) -> None:
        from scipy.special import ndtr, ndtri

        self._gate, self._amount, self._lump = gate, amount, lump
        self._log_likelihood = log_likelihood
        staying = gate.chances(parents)[1][0]
        inside = staying + (1 - staying) * _ranks_among(amount.residuals, beyond)
        quantiles = np.where(beyond, inside, ndtr(gate.residuals))
        self.residuals = ndtri(quantiles.clip(1e-9, 1 - 1e-9))
        self.blurred, self.dof = amount.blurred, gate.dof + amount.dof

    @property
    def log_likelihood(self) -> float:
        return self._log_likelihood

    @property
    def estimator(self) -> Any:
        return self._amount.estimator

    def features(self, parents: Floats) -> Floats:
        return self._amount.features(parents)

    def transformed(self, values: Floats) -> Floats:
        return self._amount.transformed(values)

    def mean(self, parents: Floats) -> Floats:
        return self._lump + self._gate.mean(parents) * (self._amount.mean(parents) - self._lump)

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        beyond = self._gate.sample(parents, rng) > 0
        return np.where(beyond, self._amount.sample(parents, rng), self._lump)

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        beyond, start, width, within = self._gate.draw_intervals(parents, exact_parents, rows)
        amount = self._amount.draw(parents, exact_parents, rows)
        within = np.where(beyond, _ranks_among(amount.residuals, beyond > 0), within)
        return Draw(np.where(beyond, amount.values, self._lump), start + width * within)
