"""The pairwise comparator's blocks: all the variables before one, taken as a vector."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.independence.kernels.bandwidth import median_bandwidth
from causalanm.independence.kernels.pair_sum import pair_sums, row_means
from causalanm.independence.kernels.variables import Gram, Points, Variable
from causalanm.independence.nulls.distributions import check_finite
from causalanm.independence.statistics.dhsic import (
    Statistic,
    non_negative,
    owners_of,
    rescaled,
    tie_tolerance,
)
from causalanm.resampling.streams import Orders, unchanged
from causalanm.tables.scaling import standardised

_MOST_REMEMBERED_BYTES = 4 * 2**20


def pooled(block: Sequence[Variable]) -> list[Variable]:
    """The block's factors: median-rule variables, standardised, share one median bandwidth."""
    values = {
        v: standardised(v.values) for v in block if isinstance(v, Points) and v.by_median_rule
    }
    if len(values) < 2:
        return list(block)
    bandwidth = median_bandwidth(np.concatenate(list(values.values())))
    return [Points(v.name, values[v], bandwidth) if v in values else v for v in block]


def merged(block: Sequence[Variable]) -> Variable:
    """The block as one variable, whose rows move together."""
    if len(block) == 1:
        return block[0]
    factors = pooled(block)
    coordinates = [factor.coordinates for factor in factors if isinstance(factor, Points)]
    if len(coordinates) == len(factors):
        return Points.at("block", np.concatenate(coordinates))
    with np.errstate(over="ignore"):
        product = np.asarray(math.prod(factor.gram() for factor in rescaled(factors)))
    check_finite(product)
    return Gram("block", product)


class RegroupedHSIC(Statistic):
    """n times HSIC between the last `n_last` variables and the rest, all of them reordered.

    A refit null does that, so each resample has a new block with new row means.
    """

    def __init__(self, variables: Sequence[Variable], label: str, n_last: int = 1) -> None:
        super().__init__(variables, label)
        self._n_last = n_last
        self._coordinates = [v.coordinates for v in variables if isinstance(v, Points)]
        self._owners = owners_of(self._coordinates)
        self._in_block = self._owners < len(variables) - n_last

    def _terms(self, orders: Orders, precision: type[np.floating]) -> tuple[Floats, Floats]:
        coordinates = np.concatenate(self._coordinates, dtype=precision)
        joint = pair_sums(coordinates, self._owners, orders) / self.n
        block_means = row_means(coordinates[self._in_block], self._owners[self._in_block], orders)
        if self._n_last == 1:
            last_means = self.variables[-1].row_means.take(orders[:, len(self.variables) - 1])
        else:
            last = ~self._in_block
            last_means = row_means(coordinates[last], self._owners[last], orders)
        # Taking off half the mean folds the marginal term into the mixed one.
        centred = last_means - last_means.mean(axis=1, keepdims=True) / 2
        mixed = (block_means * centred).sum(axis=1)
        return 1 + joint - 2 * mixed, tie_tolerance(precision) * joint

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        return self._terms(orders, np.float32)

    @cached_property
    def value(self) -> float:
        orders = unchanged(len(self.variables), self.n)
        return non_negative(self._terms(orders, np.float64)[0][0])


class Remembering(Statistic):
    """A statistic that is computed once for row orders that recur, as from one DAG to the next."""

    def __init__(self, statistic: Statistic) -> None:
        super().__init__(statistic.variables, statistic.label)
        self._statistic = statistic
        self._known: dict[bytes, tuple[Orders, tuple[Floats, Floats]]] = {}

    @property
    def value(self) -> float:
        return self._statistic.value

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        own = orders[:, : len(self.variables)]
        known = self._known.get(key := own[0].tobytes())
        if known is None or not np.array_equal(known[0], own):
            known = own.copy(), self._statistic._varying(orders)
            if (len(self._known) + 1) * own.nbytes <= _MOST_REMEMBERED_BYTES:
                self._known[key] = known
        return known[1]
