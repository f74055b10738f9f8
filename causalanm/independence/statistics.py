"""dHSIC on reordered rows: of all variables, and of one against those before it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import kernel
from causalanm.independence.bandwidth import median_bandwidth
from causalanm.independence.kernels import Variable, kernel_coordinates
from causalanm.independence.pair_sum import pair_sums, row_means
from causalanm.resampling.streams import Orders, unchanged
from causalanm.tables.scaling import standardised

Floats = NDArray[np.float64]

# Reordering float32 sums moves them by up to about 3 eps, on data that are all ties.
TIE_TOLERANCE = 8 * float(np.finfo(np.float32).eps)


class Statistic(ABC):
    """A measure of dependence that can be recomputed with each variable's rows reordered."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.n = len(variables[0])

    @property
    @abstractmethod
    def label(self) -> str:
        """What is measured, for reports."""

    @property
    @abstractmethod
    def value(self) -> float:
        """The statistic of the data as they are."""

    @abstractmethod
    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        """Each resample's statistic up to a constant, and the size of the terms that it rounds."""

    @cached_property
    def _unchanged(self) -> tuple[Floats, Floats]:
        return self._varying(unchanged(len(self.variables), self.n))

    def excess(self, orders: Orders) -> Floats:
        """Each resample's statistic minus the data's, both in the same fast arithmetic.

        Discrete data give resamples that tie with the data but round differently. Missing those
        ties would make the p-value too small, so they are returned as exact zeros.
        """
        observed, size = self._unchanged
        excess = self._varying(orders)[0] - observed
        return np.where(np.abs(excess) <= TIE_TOLERANCE * size, 0.0, excess)


@kernel
def _sum_products(factors: Floats, orders: Orders, sums: Floats) -> None:
    for resample in range(len(orders)):
        total = 0.0
        for row in range(factors.shape[1]):
            product = 1.0
            for variable in range(len(factors)):
                product *= factors[variable, np.uint32(orders[resample, variable, row])]
            total += product
        sums[resample] = total


def _stack(coordinates: Sequence[Floats]) -> tuple[Floats, NDArray[np.intp]]:
    """All variables' coordinates in one array, and the variable that owns each."""
    owners = np.repeat(np.arange(len(coordinates)), [len(part) for part in coordinates])
    return np.concatenate(coordinates), owners


class DHSIC(Statistic):
    """n times the V-estimate of dHSIC."""

    label = "all variables jointly"

    def __init__(self, variables: Sequence[Variable]) -> None:
        super().__init__(variables)
        self._coordinates, self._owners = _stack([variable.coordinates for variable in variables])
        self._row_means = np.array([variable.row_means for variable in variables])

    def _terms(self, orders: Orders, precision: type[np.floating]) -> tuple[Floats, Floats]:
        joint = pair_sums(self._coordinates.astype(precision), self._owners, orders) / self.n
        mixed = np.empty(len(orders))
        _sum_products(self._row_means, orders, mixed)
        return joint - 2 * mixed, joint + 1e-6 * mixed

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        return self._terms(orders, np.float32)

    @cached_property
    def value(self) -> float:
        varying, _ = self._terms(unchanged(len(self.variables), self.n), np.float64)
        marginal = self.n * math.prod(self._row_means.mean(axis=1))
        return max(0.0, float(1 + varying[0] + marginal))


def _block_coordinates(block: Sequence[Variable]) -> list[Floats]:
    """Standardised variables share one median bandwidth; any other kernel is a factor."""
    pooled = {v: standardised(v.values) for v in block if v.by_median_rule and len(block) > 1}
    bandwidth = median_bandwidth(np.concatenate(list(pooled.values()))) if pooled else 0.0
    return [
        kernel_coordinates(pooled[v], bandwidth) if v in pooled else v.coordinates for v in block
    ]


class BlockHSIC(Statistic):
    """n times HSIC between the last variable and the vector of those before it.

    With `intact`, the block's rows stay as observed and only the last variable is reordered, as
    in the published comparator. A refit null reorders every variable, and the block with them.
    """

    def __init__(self, variables: Sequence[Variable], intact: bool) -> None:
        super().__init__(variables)
        *block, last = variables
        self._intact = intact
        self._coordinates, self._owners = _stack([*_block_coordinates(block), last.coordinates])
        self._in_block = self._owners < len(block)

    @property
    def label(self) -> str:
        *block, last = (str(variable.name) for variable in self.variables)
        return f"{last} against {', '.join(block)}"

    def _block_means(self, orders: Orders, precision: type[np.floating]) -> Floats:
        if len(self.variables) == 2:
            return self.variables[0].row_means[orders[:, 0]]
        coordinates = self._coordinates[self._in_block].astype(precision)
        return row_means(coordinates, self._owners[self._in_block], orders)

    @cached_property
    def _observed_block_means(self) -> Floats:
        return self._block_means(unchanged(len(self.variables), self.n), np.float64)

    def _terms(
        self, orders: Orders, block_means: Floats, precision: type[np.floating]
    ) -> tuple[Floats, Floats]:
        joint = pair_sums(self._coordinates.astype(precision), self._owners, orders) / self.n
        last_means = self.variables[-1].row_means
        # Centring one factor folds the marginal term into the mixed one.
        centred = last_means - last_means.mean() / 2
        mixed = (block_means * centred[orders[:, len(self.variables) - 1]]).sum(axis=1)
        return 1 + joint - 2 * mixed, joint

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        if not self._intact:
            return self._terms(orders, self._block_means(orders, np.float32), np.float32)
        orders = orders[:, : len(self.variables)].copy()
        orders[:, :-1] = np.arange(self.n)
        return self._terms(orders, self._observed_block_means, np.float32)

    @cached_property
    def value(self) -> float:
        orders = unchanged(len(self.variables), self.n)
        return max(0.0, float(self._terms(orders, self._observed_block_means, np.float64)[0][0]))
