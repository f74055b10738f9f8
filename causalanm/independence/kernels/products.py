"""The strongest features of a product kernel, which are products of its factors' features.

The ranks of the factors multiply, but the products' strengths fall off so fast that a hundred or
so of them, chosen anew at each halving of the variables, hold nearly all of a group's kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats

Picks = NDArray[np.intp]
Part = TypeVar("Part")


def _strongest_pairs(left: Floats, right: Floats, most: int) -> tuple[Picks, Picks]:
    """The positions of the `most` largest products of a left and a right strength, largest first.

    The i-th strongest times the j-th strongest is among the best i j at most, so few pairs compete.
    """
    widths = np.minimum(most // np.arange(1, len(left) + 1), len(right))
    places = np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)
    i = np.repeat(np.argsort(-left, kind="stable"), widths)
    j = np.argsort(-right, kind="stable")[places]
    order = np.argsort(-left[i] * right[j], kind="stable")[:most]
    return i[order], j[order]


class Products:
    """Up to `most` product features of the factors at `positions`, strongest first.

    `strengths` has each factor's features' mean squares.
    """

    def __init__(self, strengths: Sequence[Floats], positions: range, most: int) -> None:
        self.positions = positions
        if len(positions) == 1:
            self.strengths = strengths[positions[0]][:most]
            return
        half = len(positions) // 2
        self._left = Products(strengths, positions[:half], most)
        self._right = Products(strengths, positions[half:], most)
        left, right = self._left.strengths, self._right.strengths
        self._picks = _strongest_pairs(left, right, most)
        self.strengths = left[self._picks[0]] * right[self._picks[1]]

    def fold(
        self,
        per_factor: Callable[[int, int], Part],
        join: Callable[[Part, Picks, Part, Picks], Part],
        count: int | None = None,
    ) -> Part:
        """Something about the first `count` products, built up from the single factors.

        `per_factor(position, count)` gives it for that factor's first `count` features, and
        `join(left, left_picks, right, right_picks)` for the products of two halves' picks.
        """
        count = len(self.strengths) if count is None else count
        if len(self.positions) == 1:
            return per_factor(self.positions[0], count)
        left, right = (picks[:count] for picks in self._picks)
        return join(
            self._left.fold(per_factor, join, left.max() + 1),
            left,
            self._right.fold(per_factor, join, right.max() + 1),
            right,
        )

    def multiply(self, per_feature: Callable[[int, int], NDArray[Any]]) -> NDArray[Any]:
        """Each product of arrays whose first axis runs over one factor's features."""

        def join(left: NDArray[Any], i: Picks, right: NDArray[Any], j: Picks) -> NDArray[Any]:
            product = left[i]
            product *= right[j]
            return product

        return self.fold(per_feature, join)
