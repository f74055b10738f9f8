"""The strongest features of a product kernel, which are products of its factors' features.

The ranks of the factors multiply, but the products' strengths fall off so fast that a hundred or
so of them, chosen anew at each halving of the variables, hold nearly all of a group's kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.independence.factors import Factor


class Products:
    """Up to `most` product features of the factors at `positions`, strongest first."""

    def __init__(self, factors: Sequence[Factor], positions: range, most: int) -> None:
        self.positions = positions
        if len(positions) == 1:
            self.strengths = factors[positions[0]].second_moments.diagonal()[:most]
            return
        half = len(positions) // 2
        self._left = Products(factors, positions[:half], most)
        self._right = Products(factors, positions[half:], most)
        strengths = np.outer(self._left.strengths, self._right.strengths)
        order = np.argsort(-strengths, axis=None, kind="stable")[:most]
        self._picks = np.unravel_index(order, strengths.shape)
        self.strengths = strengths[self._picks]

    def multiply(self, per_feature: Callable[[int, int], NDArray[Any]]) -> NDArray[Any]:
        """Each product of arrays whose first axis runs over one factor's features.

        `per_feature(position, count)` gives the array for that factor's first `count` features.
        """
        return self._multiply(per_feature, len(self.strengths))

    def _multiply(
        self, per_feature: Callable[[int, int], NDArray[Any]], count: int
    ) -> NDArray[Any]:
        if len(self.positions) == 1:
            return per_feature(self.positions[0], count)
        left, right = (picks[:count] for picks in self._picks)
        product = self._left._multiply(per_feature, left.max() + 1)[left]
        product *= self._right._multiply(per_feature, right.max() + 1)[right]
        return product

    def indices(self) -> list[NDArray[np.intp]]:
        """For each factor, which of its features each product takes."""
        if len(self.positions) == 1:
            return [np.arange(len(self.strengths))]
        halves = zip((self._left, self._right), self._picks, strict=True)
        return [own[picks] for half, picks in halves for own in half.indices()]
