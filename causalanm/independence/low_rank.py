"""dHSIC in time linear in the rows, from the strongest product features."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.independence.products import Products
from causalanm.independence.statistics import DHSICFamily, tie_tolerance
from causalanm.independence.variables import Floats, Variable
from causalanm.resampling.streams import Orders

# Features for each half of the variables: many for a statistic computed once, fewer for resamples.
FINE, COARSE = 256, 32
# Small enough to stay in the cache, and for float32 sums to stay accurate.
_CHUNK_ROWS = 1024


class LowRankDHSIC(DHSICFamily):
    """n times the squared distance between the features' joint means and their products.

    The features left out are weak and many, so under independence their sum hardly varies, and
    its expectation stands in for it. Under dependence the statistic can only be understated.

    With `last_against_rest`, it is HSIC between the last variable and the vector of the others.
    """

    def __init__(
        self, variables: Sequence[Variable], label: str, most: int, last_against_rest: bool = False
    ) -> None:
        super().__init__(variables, label)
        self._factors = [variable.factor for variable in variables]
        self._last_against_rest = last_against_rest
        d = len(variables)
        split = d - 1 if last_against_rest else (d + 1) // 2
        most = max(most, 2 * d)
        self._halves = [
            Products(self._factors, half, most) for half in (range(split), range(split, d))
        ]

    def _outer(self, per_variable: Sequence[Floats]) -> Floats:
        left, right = (
            half.multiply(lambda j, count: per_variable[j][:count]) for half in self._halves
        )
        return np.outer(left, right)

    @cached_property
    def _marginal_means(self) -> Floats:
        return self._outer([factor.means for factor in self._factors])

    def _distance(self, orders: NDArray[np.int32]) -> float:
        joint, left_sums = np.zeros_like(self._marginal_means), np.zeros(len(self._marginal_means))
        right_sums = np.zeros(joint.shape[1])
        for start in range(0, self.n, _CHUNK_ROWS):
            chunk = orders[:, start : start + _CHUNK_ROWS]

            def features(
                j: int, count: int, chunk: NDArray[np.int32] = chunk
            ) -> NDArray[np.float32]:
                return self._factors[j].features.take(chunk[j], axis=0)[:, :count].T.copy()

            left, right = (half.multiply(features) for half in self._halves)
            joint += left @ right.T
            if self._last_against_rest:
                left_sums += left.sum(axis=1)
                right_sums += right.sum(axis=1)
        marginal = self._marginal_means
        if self._last_against_rest:
            marginal = np.outer(left_sums, right_sums) / self.n**2
        return float(self.n * np.sum((joint / self.n - marginal) ** 2))

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        distances = np.array([self._distance(order) for order in orders])
        return distances, tie_tolerance(np.float32) * np.sqrt(self.n * distances)

    @cached_property
    def value(self) -> float:
        kept = float(self._unchanged[0][0])
        if self._last_against_rest:
            return kept
        squares = [factor.means**2 for factor in self._factors]
        seconds = [factor.second_moments.diagonal() for factor in self._factors]
        # A feature's expected product over two different rows.
        apart = [(self.n * m - s) / (self.n - 1) for m, s in zip(squares, seconds, strict=True)]
        expected = self._outer(seconds) + (self.n - 1) * self._outer(apart)
        expected -= self.n * self._marginal_means**2
        return max(0.0, kept + self.moments[0] - float(expected.sum()))
