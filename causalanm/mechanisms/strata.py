"""A node with a distribution of its own in each cell of its discrete parents."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.ranks import even_shares
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Draw, Mechanism
from causalanm.resampling.groups import Grouping
from causalanm.smoothers.fit import side_by_side

# The shares of the residuals at which shapes are compared. They differ most in the tails.
_CUTS = (0.08, 0.25, 0.5, 0.75, 0.92)
# A cell with fewer rows is left to the pooled fit.
_FEWEST_ROWS = 20
# In nats, beyond one for each degree of freedom.
_PENALTY = 2.0


class Strata(Mechanism):
    """`pooled` is the best other family, which serves rare cells and levels that were not seen.

    A residual is the row's quantile in its cell.
    """

    form = Form("strata")

    def __init__(self, parents: Floats, y: Floats, uniforms: Floats, pooled: Mechanism) -> None:
        self._y, self._uniforms, self._pooled = y, uniforms[0], pooled
        cells, counts = np.unique(parents, axis=1, return_counts=True)
        self._cells = cells[:, counts >= _FEWEST_ROWS]
        self._labels = self._cell_of(parents)
        self.blurred, self.dof = np.zeros(len(parents), bool), pooled.dof + self._shape_dof

    def _cell_of(self, parents: Floats) -> Indices:
        """From 1, or 0 for a row that is left to the pooled fit."""
        labels = np.zeros(parents.shape[1], np.intp)
        for number, cell in enumerate(self._cells.T, 1):
            labels[np.isclose(parents, cell[:, None], rtol=0, atol=1e-9).all(axis=0)] = number
        return labels

    @property
    def _shape_dof(self) -> int:
        return (self._cells.shape[1] - 1) * len(_CUTS)

    @cached_property
    def _shape_gain(self) -> float:
        """How much likelier the pooled fit's residuals are with a shape for each cell."""
        residuals = self._pooled.residuals
        table = np.zeros((self._cells.shape[1] + 1, len(_CUTS) + 1))
        np.add.at(table, (self._labels, np.digitize(residuals, np.quantile(residuals, _CUTS))), 1)
        table = table[1:]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
        return float(np.sum(table[table > 0] * np.log(table[table > 0] / expected[table > 0])))

    @property
    def needed(self) -> bool:
        return self._shape_dof > 0 and self._shape_gain > self._shape_dof + _PENALTY

    @property
    def log_likelihood(self) -> float:
        return self._pooled.log_likelihood + self._shape_gain

    @staticmethod
    def _shares(labels: Indices, order: Indices) -> Floats:
        """Each row's place in its cell, between 0 and 1, when the rows are taken in `order`."""
        cells, shares = Grouping(labels[order]), np.empty(len(order))
        shares[order] = (cells.places + 0.5) / cells.sizes[cells.labels]
        return shares

    @cached_property
    def _noise(self) -> Floats:
        own = self._shares(self._labels, np.lexsort((self._uniforms, self._y)))
        rare = even_shares(self._pooled.residuals)
        # Cells of one size would tie, and rank alike in every resample.
        return np.where(self._labels > 0, own, rare) + (self._uniforms - 0.5) / len(own) / 2

    @cached_property
    def residuals(self) -> Floats:  # type: ignore[override]
        from scipy.special import ndtri

        return ndtri(self._noise)

    @cached_property
    def _sorted_cells(self) -> list[Floats]:
        return [np.sort(self._y[self._labels == cell + 1]) for cell in range(self._cells.shape[1])]

    def _quantiles(self, labels: Indices, shares: Floats, others: Floats) -> Floats:
        for cell, own in enumerate(self._sorted_cells, 1):
            rows = labels == cell
            others[rows] = own[(shares[rows] * len(own)).astype(np.intp)]
        return others

    def mean(self, parents: Floats) -> Floats:
        means = np.bincount(self._labels, self._y) / np.bincount(self._labels).clip(min=1)
        labels = self._cell_of(parents)
        return np.where(labels > 0, means[labels], self._pooled.mean(parents))

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        others = self._pooled.sample(parents, rng)
        return self._quantiles(self._cell_of(parents), rng.random(len(others)), others)

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        labels, shares = self._cell_of(side_by_side(parents)), self._noise.take(rows).ravel()
        others = np.zeros(rows.size)
        if not labels.all():
            others = self._pooled.draw(parents, parents, rows).values.ravel()
        values = self._quantiles(labels, shares, others)
        resamples = np.repeat(np.arange(len(rows)), rows.shape[1])
        refitted = self._shares(labels * len(rows) + resamples, np.argsort(shares))
        residuals = np.where(labels > 0, refitted + (shares - 0.5) * 1e-9, shares)
        return Draw(values.reshape(rows.shape), residuals.reshape(rows.shape))
