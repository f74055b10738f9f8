"""The terms of the built-in models: pyGAM's l(x) + s(warped x) for each parent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.smoothers import spline_kernels as kernels
from causalanm.smoothers.spline_kernels import Starts

# Every coefficient is shrunk this slightly, because the terms overlap in their constants.
RIDGE = 1e-6

_WARP_QUANTILES = np.array([0, 0.005, 0.03, 0.12, 0.35, 0.65, 0.88, 0.97, 0.995, 1])


def warp_steps(parent: Floats) -> Floats:
    """A smooth increasing map onto [0, 1], as rows for `spline_kernels.warp`.

    pyGAM's knots are evenly spaced, which leaves the bulk of a skewed parent a single knot, while
    knots at quantiles starve its tails. Even knots on the warped parent lie halfway between.
    """
    distinct = np.unique(parent)
    # A parent can be constant among the rows that a fit sees. It then gets no spline.
    distinct = distinct if len(distinct) > 1 else np.arange(2.0)
    positions = np.unique(np.rint(_WARP_QUANTILES * (len(distinct) - 1)).astype(np.intp))
    edges, counts = distinct[positions], np.diff(positions)
    widths = np.diff(edges)
    # A stretch gets no more knots than its points can support, however far an outlier lies.
    supported = np.minimum(widths, counts * np.subtract(*np.quantile(distinct, [0.75, 0.25])) / 2)
    heights = counts / counts.sum() + supported / supported.sum()
    centres = edges[:-1] + widths / 2
    t = (edges[[0, -1], None] - centres) / widths
    low, high = heights * t / np.sqrt(1 + t**2)
    span = (high - low).sum()
    steps = np.column_stack([centres, 1 / widths, heights / span, -low / span])
    return np.pad(steps, ((0, len(_WARP_QUANTILES) - 1 - len(steps)), (0, 0)))


@dataclass(frozen=True, eq=False)
class Design:
    """A basis evaluated at some rows; `spline_kernels` describes the layout."""

    starts: Starts
    entries: Floats
    n_columns: int

    def over(self, spread: Floats) -> "Design":
        """Each row divided by its spread."""
        return Design(self.starts, self.entries / spread[:, None], self.n_columns)

    def times(self, coefficients: Floats) -> Floats:
        fitted = np.empty(self.starts.shape[1])
        kernels.multiply(self.starts, self.entries, coefficients, fitted)
        return fitted

    def project(self, values: Floats) -> Floats:
        projection, by_start = np.zeros(self.n_columns), np.zeros((self.n_columns, 4))
        kernels.add_projection(self.starts, self.entries, values, by_start, projection)
        return projection

    def cross_products(self, weights: Floats) -> Floats:
        matrix = np.zeros((self.n_columns, self.n_columns))
        kernels.add_cross_products(self.starts, self.entries, weights, matrix)
        return np.where(np.tri(self.n_columns, dtype=bool), matrix, matrix.T)


@dataclass(frozen=True, eq=False)
class Basis:
    """An intercept, a line per parent, and a cubic spline for each parent of non-zero size.

    The columns are the intercept and the lines, then each spline, padded to multiples of four.
    """

    sizes: NDArray[np.intp]
    all_steps: Floats
    ridge: float = RIDGE

    @cached_property
    def steps(self) -> Floats:
        return self.all_steps[self.sizes > 0]

    @property
    def _n_linear_blocks(self) -> int:
        return len(self.sizes) // 4 + 1

    @property
    def n_blocks(self) -> int:
        return self._n_linear_blocks + len(self.splines)

    @cached_property
    def splines(self) -> NDArray[np.intp]:
        """A row (parent, first column, size) for each spline."""
        columns = 4 * self._n_linear_blocks + np.cumsum(self.sizes) - self.sizes
        return np.column_stack([np.arange(len(self.sizes)), columns, self.sizes])[self.sizes > 0]

    @cached_property
    def spans(self) -> list[slice]:
        """The columns of each spline."""
        return [slice(column, column + size) for _, column, size in self.splines.tolist()]

    @cached_property
    def n_columns(self) -> int:
        return 4 * (self._n_linear_blocks - (-int(self.sizes.sum()) // 4))

    @cached_property
    def roughness(self) -> Floats:
        """The squared second differences of every spline's coefficients, as one matrix."""
        matrix = np.zeros((self.n_columns, self.n_columns))
        for span in self.spans:
            differences = np.diff(np.eye(span.stop - span.start), 2, axis=0)
            matrix[span, span] = differences.T @ differences
        return matrix

    def sum_by_spline(self, per_column: Floats) -> Floats:
        return np.array([per_column[span].sum() for span in self.spans])

    def penalty(self, smoothing: Floats) -> Floats:
        """The penalty matrix for one smoothing parameter (pyGAM's `lam`) per spline."""
        matrix = self.ridge * np.eye(self.n_columns)
        for span, strength in zip(self.spans, smoothing, strict=True):
            matrix[span, span] += strength * self.roughness[span, span]
        return matrix

    def blank_design(self, n: int) -> Design:
        """A design that holds only what does not depend on the parents."""
        starts = np.repeat(4 * np.arange(self.n_blocks, dtype=np.uint32)[:, None], n, axis=1)
        entries = np.zeros((self.n_blocks, n, 4))
        entries[0, :, 0] = 1
        return Design(starts, entries, self.n_columns)

    def design(self, parents: Floats) -> Design:
        """The design at `parents`, of the shape (n_parents, n)."""
        n = parents.shape[1]
        design = self.blank_design(n)
        kernels.fill_design(
            np.ascontiguousarray(parents),
            self.steps,
            self.splines,
            np.empty(n),
            design.starts,
            design.entries,
        )
        return design

    def features(self, parents: Floats) -> Floats:
        """The table that the equivalent pyGAM terms read: the parents, then the warped ones."""
        warped = np.empty((len(self.splines), parents.shape[1]))
        for parent, steps, row in zip(self.splines[:, 0], self.steps, warped, strict=True):
            kernels.warp(np.ascontiguousarray(parents[parent]), steps, row)
        return np.vstack([parents, warped]).T
