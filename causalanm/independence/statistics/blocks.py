"""The pairwise comparator's blocks: all the variables before one, taken as a vector."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Generic, TypeVar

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

Result = TypeVar("Result")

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


class _Memo(Generic[Result]):
    """A function of the first `width` variables' row orders, which recur from DAG to DAG."""

    def __init__(self, function: Callable[[Orders], Result], width: int) -> None:
        self._function, self._width = function, width
        self._known: dict[bytes, tuple[Orders, Result]] = {}

    def __call__(self, orders: Orders) -> Result:
        own = orders[:, : self._width]
        known = self._known.get(key := own[0].tobytes())
        if known is None or not np.array_equal(known[0], own):
            known = own.copy(), self._function(orders)
            if (len(self._known) + 1) * own.nbytes <= _MOST_REMEMBERED_BYTES:
                self._known[key] = known
        return known[1]


class Block:
    """Variables taken as a vector, from the place `first` among a resample's row orders."""

    def __init__(
        self, variables: Sequence[Variable], first: int = 0, *, remember: bool = False
    ) -> None:
        self.variables = pooled(variables)
        self.coordinates = [v.coordinates for v in self.variables if isinstance(v, Points)]
        self._owners = first + owners_of(self.coordinates)
        quick = partial(self._row_means, precision=np.float32)
        self._quick = _Memo(quick, first + len(variables)) if remember else quick

    def _row_means(self, orders: Orders, precision: type[np.floating]) -> Floats:
        if len(self.variables) == 1:
            return self.variables[0].row_means.take(orders[:, self._owners[0]])
        return row_means(np.concatenate(self.coordinates, dtype=precision), self._owners, orders)

    def row_means(self, orders: Orders, precision: type[np.floating]) -> Floats:
        return (
            self._quick(orders) if precision is np.float32 else self._row_means(orders, precision)
        )


class RegroupedHSIC(Statistic):
    """n times HSIC between two blocks, where a resample reorders each of their variables.

    A refit null does that, so each resample has new blocks with new row means.
    """

    def __init__(self, rest: Block, last: Block, label: str) -> None:
        super().__init__([*rest.variables, *last.variables], label)
        self._blocks, self._coordinates = (rest, last), rest.coordinates + last.coordinates
        self._owners = owners_of(self._coordinates)

    def _terms(self, orders: Orders, precision: type[np.floating]) -> tuple[Floats, Floats]:
        coordinates = np.concatenate(self._coordinates, dtype=precision)
        joint = pair_sums(coordinates, self._owners, orders) / self.n
        rest, last = (block.row_means(orders, precision) for block in self._blocks)
        mixed = np.einsum("ij,ij->i", rest, last)
        marginal = rest.sum(axis=1) * last.mean(axis=1)
        return 1 + joint - 2 * mixed + marginal, tie_tolerance(precision) * joint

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
        self._memo = _Memo(statistic._varying, len(self.variables))

    @property
    def value(self) -> float:
        return self._statistic.value

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        return self._memo(orders)
