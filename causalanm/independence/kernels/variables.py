"""A variable together with its kernel, and the summaries of its Gram matrix."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.independence.kernels.bandwidth import (
    median_bandwidth,
    spread_rows,
    squared_distances,
)
from causalanm.independence.kernels.factors import Factor, nystrom
from causalanm.independence.kernels.gauss_transform import scalar_row_means
from causalanm.independence.kernels.pair_sum import row_means
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders, unchanged
from causalanm.tables.scaling import binary_magnitude

Rows = NDArray[np.intp] | slice

# exp(-x² / (2σ²)) = 2**-(_PER_BANDWIDTH x / σ)²
_PER_BANDWIDTH = math.sqrt(0.5 / math.log(2))
# The kernel across this gap is 2**-144: zero for every purpose.
_WIDEST_GAP = 12.0
# Landmarks this close reproduce the kernel to about 1e-6. The odd value keeps rounded
# measurements off the cells' edges, where a change of units could tip them over.
_CELL = 0.4 * math.pi / 3
_MOST_LANDMARKS, _MOST_SCALAR_LANDMARKS = 256, 96
# The rows that stand for all where a summary would cost too much.
_SAMPLE_ROWS = 10_000
_FEWEST_OF_A_LEVEL, _RARE_SHARE = 2, 0.1
# The plain statistic sees a level whose count, squared, is this many times the rows.
_VISIBLE, _MOST_ROWS_FOR_RARE_LEVELS = 2, 200_000


def kernel_coordinates(values: Floats, bandwidth: float) -> Floats:
    """Coordinates in which the kernel is 2**-distance², small enough for float32.

    Gaps that the kernel cannot bridge are narrowed to `_WIDEST_GAP`. That changes no kernel value,
    and keeps a far-off cluster's inner distances from being rounded away. A bandwidth of zero
    makes every gap that wide, which is the discrete kernel.
    """
    magnitude = binary_magnitude(values)
    coordinates = np.empty(values.shape)
    for coordinate, positions in zip(values / magnitude, coordinates, strict=True):
        order = np.argsort(coordinate)
        gaps = np.diff(coordinate[order], prepend=coordinate[order[0]])
        with np.errstate(divide="ignore", over="ignore"):
            np.divide(gaps, bandwidth / magnitude / _PER_BANDWIDTH, out=gaps, where=gaps > 0)
        ordered = np.cumsum(np.minimum(gaps, _WIDEST_GAP))
        positions[order] = ordered - ordered[len(ordered) // 2]
    return coordinates


class Variable(ABC):
    """What the tests need to know of one variable's kernel."""

    bandwidth: float | None = None
    by_median_rule = False

    def __init__(self, name: Hashable, n: int) -> None:
        self.name, self.n = name, n
        self._views: dict[Scheme, Variable | None] = {}

    @abstractmethod
    def gram(self, rows: Rows = slice(None), columns: Rows = slice(None)) -> Floats:
        """A block of the Gram matrix."""

    @abstractmethod
    def resampled_row_means(self, orders: Orders) -> Floats:
        """Row means among the rows, perhaps repeated, that each of `orders` lists."""

    @property
    @abstractmethod
    def diagonal(self) -> Floats:
        """The Gram matrix's diagonal."""

    @property
    @abstractmethod
    def mean_square(self) -> float:
        """The mean of the Gram matrix's squared entries."""

    @abstractmethod
    def _sample_and_landmarks(self) -> tuple[Rows, Rows]:
        """Rows that stand for the distribution, and a few that cover its bulk."""

    @cached_property
    def row_means(self) -> Floats:
        return self.resampled_row_means(unchanged(1, self.n)[0])[0]

    @property
    def traces(self) -> Floats:
        """Numbers, (k, n), that are alike in rows that are alike."""
        return self.row_means[None]

    def seen_by(self, scheme: Scheme) -> "Variable | None":
        """The variable in the scheme's view, or None if it is left out or constant there."""
        if self.name in scheme.omitted:
            return None
        if not scheme.sees_all and scheme not in self._views:
            self._views[scheme] = self._view(scheme)
        return self._views.get(scheme, self)

    def _view(self, scheme: Scheme) -> "Variable | None":
        """Labels have no mean to take out, so the kernel's leading components stand in."""
        components = self.factor.components.T.astype(np.float64)
        return _unless_constant(self.name, scheme.view(components[components.any(axis=1)]), None)

    @cached_property
    def factor(self) -> Factor:
        return nystrom(self.gram, self.n, *self._sample_and_landmarks())

    @property
    def representative(self) -> "Variable":
        """This variable or, if its summaries would cost too much, a sample of its rows."""
        return self

    @property
    def rare_level(self) -> "Variable | None":
        """Whether each row has a rare value that stands far from the others, if there is one."""
        return None

    def widened(self, factor: float) -> "Variable":
        """The variable with a median-rule bandwidth times `factor`; any other kernel is kept."""
        return self


class Points(Variable):
    """Values of the shape (n_coordinates, n) under a Gaussian kernel, discrete at bandwidth 0."""

    bandwidth: float

    def __init__(self, name: Hashable, values: Floats, bandwidth: float | None = None) -> None:
        super().__init__(name, values.shape[1])
        self.values = values
        self.by_median_rule = bandwidth is None
        self.bandwidth = median_bandwidth(values) if bandwidth is None else bandwidth
        # A ranking asks for the same variants of a residual again and again.
        self._variants: dict[Any, Points] = {}

    @classmethod
    def at(cls, name: Hashable, coordinates: Floats) -> "Points":
        """The variable whose `coordinates` these are."""
        points = cls(name, coordinates, _PER_BANDWIDTH)
        points.coordinates = coordinates
        return points

    @cached_property
    def coordinates(self) -> Floats:
        return kernel_coordinates(self.values, self.bandwidth)

    @property
    def traces(self) -> Floats:
        return self.values

    def _view(self, scheme: Scheme) -> Variable | None:
        if scheme.within and not self.bandwidth and len(np.unique(self.values)) > 2:
            return super()._view(scheme)
        by_rule = self.by_median_rule or (scheme.within and not self.bandwidth)
        bandwidth = None if by_rule else self.bandwidth
        return _unless_constant(self.name, scheme.view(self.values), bandwidth)

    def gram(self, rows: Rows = slice(None), columns: Rows = slice(None)) -> Floats:
        squared = squared_distances(self.coordinates[:, rows], self.coordinates[:, columns])
        # The cap keeps clear of subnormal numbers, which are slow.
        return np.exp2(-np.minimum(squared, 100, out=squared), out=squared)

    def resampled_row_means(self, orders: Orders) -> Floats:
        if len(self.values) == 1:
            return scalar_row_means(self.coordinates[0], orders)
        owners = np.zeros(len(self.values), np.intp)
        return row_means(self.coordinates, owners, np.ascontiguousarray(orders[:, None]))

    @property
    def diagonal(self) -> Floats:
        return np.ones(self.n)

    @cached_property
    def mean_square(self) -> float:
        return float(Points.at(self.name, math.sqrt(2) * self.coordinates).row_means.mean())

    @cached_property
    def representative(self) -> "Points":
        if len(self.values) == 1 or self.n <= _SAMPLE_ROWS:
            return self
        sample = spread_rows(self.coordinates, _SAMPLE_ROWS)
        return Points.at(self.name, np.ascontiguousarray(self.coordinates[:, sample]))

    def _sample_and_landmarks(self) -> tuple[Rows, Rows]:
        sample = spread_rows(self.coordinates, _SAMPLE_ROWS)
        # Narrow data, such as ranks under a wide kernel, still get a dozen cells.
        cell = min(_CELL, float(np.ptp(self.coordinates, axis=1).max()) * _CELL / 5) or 1
        cells = np.floor(self.coordinates[:, sample] / cell + 0.5)
        keys = cells[0] if len(cells) == 1 else cells
        _, first, counts = np.unique(keys, axis=-1, return_index=True, return_counts=True)
        # Cells that are as full as each other are taken in a scattered order, not from one end.
        scatter = np.arange(len(first)) * (math.sqrt(5) - 1) / 2 % 1
        most = _MOST_SCALAR_LANDMARKS if len(cells) == 1 else _MOST_LANDMARKS
        return sample, sample[first[np.lexsort((scatter, -counts))[:most]]]

    @cached_property
    def rare_level(self) -> "Points | None":
        if len(self.values) > 1 or not self.by_median_rule:
            return None
        values, counts = np.unique(self.coordinates[0], return_counts=True)
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        rare = (counts >= _FEWEST_OF_A_LEVEL) & (counts <= _RARE_SHARE * self.n)
        levels = values[rare & (np.minimum(gaps[1:], gaps[:-1]) > _WIDEST_GAP / 2)]
        marked = np.isin(self.coordinates, levels).astype(np.float64)
        return Points(self.name, marked, 0.0) if 0 < marked.mean() <= _RARE_SHARE else None

    def _variant(self, key: Any, build: Callable[[], "Points"]) -> "Points":
        if key not in self._variants:
            self._variants[key] = build()
        return self._variants[key]

    def widened(self, factor: float) -> "Points":
        if not self.by_median_rule:
            return self
        return self._variant(
            factor, lambda: Points(self.name, self.values, self.bandwidth * factor)
        )

    @cached_property
    def scaled_ranks(self) -> Floats:
        """A scalar variable's midranks over n."""
        return scaled_ranks(self.values[0])

    def ranked(self, sigma: float) -> "Points":
        """`scaled_ranks` under a Gaussian kernel of bandwidth `sigma`."""
        return self._variant(
            ("ranks", sigma), lambda: Points(self.name, self.scaled_ranks[None], sigma)
        )


def _unless_constant(name: Hashable, values: Floats, bandwidth: float | None) -> Points | None:
    varies = values.size and np.ptp(values, axis=1).any()
    return Points(name, np.ascontiguousarray(values), bandwidth) if varies else None


class Gram(Variable):
    """A variable known only by its Gram matrix."""

    def __init__(self, name: Hashable, matrix: Floats) -> None:
        super().__init__(name, len(matrix))
        self._matrix = matrix

    def gram(self, rows: Rows = slice(None), columns: Rows = slice(None)) -> Floats:
        return self._matrix[rows][:, columns]

    def _view(self, scheme: Scheme) -> Variable | None:
        if scheme.within or scheme.rows is None:
            return super()._view(scheme)
        return Gram(self.name, self.gram(scheme.rows, scheme.rows))

    def resampled_row_means(self, orders: Orders) -> Floats:
        counts = np.array([np.bincount(order, minlength=self.n) for order in orders], np.float64)
        return np.take_along_axis(counts @ self._matrix, orders, axis=1) / self.n

    @property
    def diagonal(self) -> Floats:
        return self._matrix.diagonal()

    @cached_property
    def mean_square(self) -> float:
        return float(np.vdot(self._matrix, self._matrix)) / self.n**2

    def _sample_and_landmarks(self) -> tuple[Rows, Rows]:
        return slice(None), spread_rows(self.row_means[None], _MOST_LANDMARKS)


def with_rare_levels(variables: Sequence[Variable]) -> list[Variable]:
    """The variables with each one's `rare_level` in its place; empty if none has one.

    A level's weight in a kernel statistic is the square of its share, so a rare dose needs this.
    """
    if not any(variable.rare_level for variable in variables):
        return []
    return [variable.rare_level or variable for variable in variables]


def needs_permutation(variables: Sequence[Variable]) -> bool:
    """Whether a level is too rare for the plain statistic. No law in closed form holds for it."""
    n = variables[0].n
    rare = (variable.rare_level for variable in variables if n <= _MOST_ROWS_FOR_RARE_LEVELS)
    return any(level and level.traces.sum() ** 2 < _VISIBLE * n for level in rare)
