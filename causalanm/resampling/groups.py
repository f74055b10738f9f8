"""Rows in groups: their layout, and the row orders that respect them."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices
from causalanm.resampling.streams import Orders, bootstraps, permutations

# Groups trade places with others up to this much larger, or with this many nearest in size.
_SIMILAR_SIZE, _FEWEST_PARTNERS = 1.1, 5


class Grouping:
    """`labels` numbers each row's group from 0, and `places` each row within its group."""

    def __init__(self, labels: Indices) -> None:
        self.labels, self.sizes = labels, np.bincount(labels)
        self.members = np.argsort(labels, kind="stable")
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.places = np.argsort(self.members) - self._starts[labels]

    @classmethod
    def of(cls, labels: Indices) -> "Grouping":
        """The grouping by any whole numbers."""
        return cls(np.unique(labels, return_inverse=True)[1])

    def rows_of(self, group: int) -> Indices:
        return self.members[self._starts[group] : self._starts[group] + self.sizes[group]]

    def sums(self, values: Floats) -> Floats:
        """Of `values`, (..., n), for each group."""
        in_order = values if self._in_order else values.take(self.members, axis=-1)
        alone = len(self.sizes) == len(self.labels)
        return in_order if alone else np.add.reduceat(in_order, self._starts, axis=-1)

    @cached_property
    def _in_order(self) -> bool:
        return bool(np.all(np.diff(self.labels) >= 0))

    def means(self, values: Floats) -> Floats:
        """In place of each of `values`, (..., n), the mean of its group."""
        return (self.sums(values) / self.sizes).take(self.labels, axis=-1)

    def centred(self, values: Floats) -> Floats:
        # Taking off one of the group's values first leaves a constant group at exactly zero.
        shifted = values - values[..., self.members[self._starts[self.labels]]]
        return shifted - self.means(shifted)

    def neighbours(self) -> "Grouping":
        """Each group cut into pairs of successive rows."""
        return Grouping.of(self._starts[self.labels] + self.places // 2)

    @cached_property
    def _traded_sizes(self) -> Indices:
        """How many rows each group trades: the smallest size among its partners."""
        by_size = np.argsort(self.sizes, kind="stable")
        sizes, first = self.sizes[by_size].tolist(), 0
        traded = np.empty_like(self.sizes)
        for rank, group in enumerate(by_size.tolist()):
            enough = rank - first >= _FEWEST_PARTNERS and rank < len(sizes) - 1
            if enough and sizes[rank] > _SIMILAR_SIZE * sizes[first]:
                first = rank
            traded[group] = sizes[first]
        return traded

    @property
    def traded(self) -> NDArray[np.bool_]:
        """The rows that `swaps` moves."""
        return self.places < self._traded_sizes[self.labels]

    def log_n_swaps(self, values: Floats | None = None) -> float:
        """The log of the number of ways in which the groups can trade places.

        Given `values` that are constant within the groups, trades between equal ones do not count.
        """

        def log_orders(*keys: NDArray[np.number]) -> float:
            counts = np.unique(np.array(keys), axis=1, return_counts=True)[1]
            return sum(math.lgamma(count + 1) for count in counts.tolist())

        ways = log_orders(self._traded_sizes)
        if values is None:
            return ways
        return ways - log_orders(self._traded_sizes, values[self.members[self._starts]])

    def crossed(self, other: "Grouping") -> "Grouping":
        """The rows that share their group in both."""
        return Grouping.of(self.labels * len(other.sizes) + other.labels)

    def _rows(self, groups: Indices, places: Indices) -> Orders:
        return self.members[self._starts[groups] + places].astype(np.int32)

    def _per_group(self, seed: int, resamples: range, variables: range, n: int) -> Orders:
        """For each row, a number below `n` that its whole group shares."""
        return bootstraps(seed + 1, resamples, variables, n)[..., self.labels]

    def shuffles(self, seed: int, resamples: range, variables: range, n: int) -> Orders:
        """The rows of each group permuted among themselves."""
        keys = self.labels * n + permutations(seed, resamples, variables, n)
        orders = np.empty(keys.shape, np.int32)
        orders[..., self.members] = np.argsort(keys, axis=-1)
        return orders

    def rotations(self, seed: int, resamples: range, variables: range, n: int) -> Orders:
        """Each group rotated by its own random number of rows."""
        sizes = self.sizes[self.labels]
        turns = self._per_group(seed, resamples, variables, n) * sizes // n
        return self._rows(self.labels, (self.places + turns) % sizes)

    def swaps(
        self, seed: int, resamples: range, variables: range, n: int, *, reversing: bool = False
    ) -> Orders:
        """Groups of similar size trade places, and with `reversing` half arrive back to front."""
        n_groups, sizes = len(self.sizes), self._traded_sizes
        keys = sizes * n_groups + permutations(seed, resamples, variables, n_groups)
        sources = np.empty_like(keys)
        sources[..., np.argsort(sizes, kind="stable")] = np.argsort(keys, axis=-1)
        places = self.places
        if reversing:
            turned = 2 * self._per_group(seed, resamples, variables, n) < n
            places = np.where(turned & self.traded, sizes[self.labels] - 1 - places, places)
        return self._rows(np.where(self.traded, sources[..., self.labels], self.labels), places)
