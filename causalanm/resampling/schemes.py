"""Row orders that break the dependence between variables, and keep that between rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from causalanm.resampling.streams import Orders, bootstraps, permutations

Scheme = Callable[[int, range, range, int], Orders]
"""Takes the seed, the resamples, the variables and the number of rows, as `permutations` does."""

# Groups trade places with others up to this much larger. The surplus rows stay where they are.
_SIMILAR_SIZE = 1.1


def shifts(seed: int, resamples: range, variables: range, n: int) -> Orders:
    """Each variable rotated by its own random number of rows."""
    offsets = bootstraps(seed, resamples, variables, n)[..., :1]
    return np.remainder(offsets + np.arange(n), n).astype(np.int32)


class GroupSwaps:
    """Whole groups of similar size trade places. A group like no other is rotated instead."""

    def __init__(self, groups: NDArray[np.intp]) -> None:
        sizes = np.bincount(groups)
        self._group = np.argsort(np.argsort(sizes, kind="stable"))[groups]
        self._sizes = np.sort(sizes)
        self._members = np.argsort(self._group, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._place = np.argsort(self._members) - self._starts[self._group]
        # The smallest size among the groups that trade with each other names their class.
        self._class = self._sizes.copy()
        for i in range(1, len(sizes)):
            if self._sizes[i] <= _SIMILAR_SIZE * self._class[i - 1]:
                self._class[i] = self._class[i - 1]
        self._alone = np.bincount(self._class)[self._class] == 1

    @property
    def share_alone(self) -> float:
        """The share of the rows whose group has none to trade with."""
        return float(self._alone[self._group].mean())

    def __call__(self, seed: int, resamples: range, variables: range, n: int) -> Orders:
        n_groups = len(self._sizes)
        keys = permutations(seed, resamples, variables, n_groups)
        sources = np.argsort(self._class * n_groups + keys, axis=-1)[..., self._group]
        turns = bootstraps(seed + 1, resamples, variables, n)[..., :n_groups] * self._alone
        moving = self._class[self._group]
        places = (self._place + turns[..., self._group]) % moving
        moved = self._members[self._starts[sources] + places]
        return np.where(self._place < moving, moved, np.arange(n)).astype(np.int32)
