"""dHSIC in time linear in the rows, from the strongest product features."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.independence.kernels.factors import MOST_FEATURE_CELLS, Factor
from causalanm.independence.kernels.products import Products
from causalanm.independence.kernels.variables import Variable
from causalanm.independence.statistics.dhsic import (
    MOST_CACHED_CELLS,
    DHSICFamily,
    factor_of,
    non_negative,
    tie_tolerance,
)
from causalanm.resampling.streams import Orders

# Features for each half of the variables: many for a statistic computed once, fewer for resamples.
FINE, COARSE = 256, 32
# Small enough to stay in the cache, and for float32 sums to stay accurate.
_CHUNK_ROWS = 1024


def _cut_factors(half: Sequence[Variable], n_variables: int, most: int) -> list[Factor]:
    """The factors, without the features that none of the `most` strongest products can hold.

    Putting one feature in place of its factor's first gives a product, so at most `most` features
    other than the first ones take part. The rest are dropped as each factor comes in.
    """
    factors: list[Factor] = []
    shares: list[Floats] = []
    for variable in half:
        factors.append(factor := factor_of(variable, n_variables))
        # Where the features are slightly out of order, a weak one stays with a later strong one.
        envelope = np.maximum.accumulate(factor.strengths[::-1])[::-1]
        shares.append(envelope[1:] / max(envelope[0], np.finfo(np.float64).tiny))
        owners = np.repeat(np.arange(len(shares)), list(map(len, shares)))
        strongest = np.argsort(-np.concatenate(shares), kind="stable")[:most]
        counts = np.bincount(owners[strongest], minlength=len(shares)).tolist()
        shares = [own[:count] for own, count in zip(shares, counts, strict=True)]
        factors = [own.with_features(1 + count) for own, count in zip(factors, counts, strict=True)]
    return factors


class LowRankDHSIC(DHSICFamily):
    """n times the squared distance between the features' joint means and their products.

    The features left out are weak and many, so under independence their sum hardly varies, and
    its expectation stands in for it. Under dependence the statistic can only be understated.

    With `n_last`, it is HSIC between the vector of so many last variables and that of the others.
    """

    def __init__(
        self, variables: Sequence[Variable], label: str, most: int, n_last: int = 0
    ) -> None:
        super().__init__(variables, label)
        self._last_against_rest = bool(n_last)
        d = len(variables)
        split = d - n_last if n_last else (d + 1) // 2
        most = max(most, 2 * d)
        if d * self.n <= MOST_CACHED_CELLS:
            self._factors = [variable.factor for variable in self.variables]
        else:
            stored = min(most, MOST_FEATURE_CELLS // self.n)
            halves = self.variables[:split], self.variables[split:]
            self._factors = [each for half in halves for each in _cut_factors(half, d, stored)]
        strengths = [factor.strengths[: factor.features.shape[1]] for factor in self._factors]
        self._halves = [Products(strengths, half, most) for half in (range(split), range(split, d))]

    def _outer(self, per_variable: Sequence[Floats]) -> Floats:
        left, right = (
            half.multiply(lambda j, count: per_variable[j][:count]) for half in self._halves
        )
        return np.outer(left, right)

    @cached_property
    def _marginal_means(self) -> Floats:
        return self._outer([factor.means for factor in self._factors])

    @cached_property
    def _precision(self) -> type[np.floating]:
        """float32, unless its rounding would rival the null, as under very wide kernels."""
        level = np.array([factor.means @ factor.means for factor in self._factors])
        varying = np.array([factor.strengths.sum() for factor in self._factors]) - level
        # Two variables must vary for a feature to contribute, and the two leaders stand for all.
        null_size = np.sort(varying / np.maximum(level, 1e-300))[-2:].prod()
        blurred = self.n * tie_tolerance(np.float32) ** 2 > 0.01 * null_size
        return np.float64 if blurred else np.float32

    def _distance(self, orders: NDArray[np.int32]) -> float:
        joint, left_sums = np.zeros_like(self._marginal_means), np.zeros(len(self._marginal_means))
        right_sums = np.zeros(joint.shape[1])
        for start in range(0, self.n, _CHUNK_ROWS):
            chunk = orders[:, start : start + _CHUNK_ROWS]

            def features(
                j: int, count: int, chunk: NDArray[np.int32] = chunk
            ) -> NDArray[np.floating]:
                rows = self._factors[j].features.take(chunk[j], axis=0)
                return rows[:, :count].T.astype(self._precision, order="C")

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
        return distances, tie_tolerance(self._precision) * np.sqrt(self.n * distances)

    @cached_property
    def value(self) -> float:
        kept = float(self._unchanged[0][0])
        if self._last_against_rest:
            return non_negative(kept)
        squares = [factor.means**2 for factor in self._factors]
        seconds = [factor.strengths for factor in self._factors]
        # A feature's expected product over two different rows.
        apart = [(self.n * m - s) / (self.n - 1) for m, s in zip(squares, seconds, strict=True)]
        expected = self._outer(seconds) + (self.n - 1) * self._outer(apart)
        expected -= self.n * self._marginal_means**2
        return non_negative(kept + self.moments[0] - float(expected.sum()))
