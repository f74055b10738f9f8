"""What every statistic offers the tests, and dHSIC computed exactly."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.jit import compiled
from causalanm.errors import InputError
from causalanm.independence.kernels.factors import Factor
from causalanm.independence.kernels.pair_sum import gram_sums, pair_sums
from causalanm.independence.kernels.variables import Gram, Points, Variable
from causalanm.independence.nulls.distributions import (
    ChiSquareSum,
    Gamma,
    NullDistribution,
    Unmoved,
    check_finite,
    is_still,
)
from causalanm.independence.nulls.moments import Summary, permutation_moments
from causalanm.independence.nulls.spectrum import dense_weights, factor_weights
from causalanm.resampling.streams import Orders, unchanged

# Reordering a sum moves it by up to about 3 eps, on data that are all ties.
_TIE_ULPS = 8
# In powers of two: the scale of Gram matrices within which even their float32 features, and the
# squares of their products, neither overflow nor vanish.
_WIDEST_SCALE = 180
# Beyond these, the dense eigenvalue problem gives way to that of the low-rank factors. On more
# variables the dense weights are far too large, and the test would hardly ever reject.
_MOST_DENSE_ROWS, _MOST_DENSE_VARIABLES = 500, 3
# Rows times variables up to which each variable keeps its factor, at up to 256 bytes a row.
MOST_CACHED_CELLS = 1_000_000


def tie_tolerance(precision: type[np.floating]) -> float:
    return max(_TIE_ULPS * float(np.finfo(precision).eps), 1e-13)


def _scale_exponent(variable: Variable) -> int:
    """The power of two nearest to the mean of the Gram matrix's diagonal."""
    if not isinstance(variable, Gram):
        return 0
    largest = float(variable.diagonal.max())
    if not 0 < largest < math.inf:
        raise InputError(
            f"The kernel of {variable.name!r} reaches the limits of floating-point numbers. "
            "Divide it by the mean of its diagonal."
        )
    return round(math.log2(largest) + math.log2(np.mean(variable.diagonal / largest)))


def scale_exponents(variables: Sequence[Variable]) -> list[int]:
    """The power of two that `rescaled` takes out of each kernel; all 0 at ordinary scales."""
    exponents = list(map(_scale_exponent, variables))
    return exponents if sum(map(abs, exponents)) > _WIDEST_SCALE else [0] * len(variables)


def rescaled(variables: Sequence[Variable]) -> list[Variable]:
    """The variables, with huge or tiny Gram matrices brought near 1, which changes no p-value."""
    return [
        Gram(variable.name, np.ldexp(variable.gram(), -exponent)) if exponent else variable
        for variable, exponent in zip(variables, scale_exponents(variables), strict=True)
    ]


def factor_of(variable: Variable, n_variables: int) -> Factor:
    """The variable's factor. In a large table it is built on a copy, so that it can be freed."""
    return (variable if n_variables * variable.n <= MOST_CACHED_CELLS else copy(variable)).factor


def non_negative(value: float) -> float:
    """A squared distance without its rounding below zero. `max` alone would turn NaN into 0."""
    check_finite(value)
    return max(0.0, float(value))


class Statistic(ABC):
    """A measure of dependence that can be recomputed with each variable's rows reordered."""

    def __init__(self, variables: Sequence[Variable], label: str) -> None:
        self.variables, self.label = rescaled(variables), label
        self.n = variables[0].n

    @property
    @abstractmethod
    def value(self) -> float:
        """The statistic of the data as they are."""

    @abstractmethod
    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        """Each resample's statistic up to a constant, and how far rounding may have moved it."""

    @cached_property
    def _unchanged(self) -> tuple[Floats, Floats]:
        return self._varying(unchanged(len(self.variables), self.n))

    def excess(self, orders: Orders) -> Floats:
        """Each resample's statistic minus the data's, both in the same fast arithmetic.

        Discrete data give resamples that tie with the data but round differently. Missing those
        ties would make the p-value too small, so they are returned as exact zeros.
        """
        observed, tolerance = self._unchanged
        resampled = self._varying(orders)[0]
        # NaN compares as less extreme than anything, so it would count towards a rejection.
        check_finite(observed, resampled)
        excess = resampled - observed
        return np.where(np.abs(excess) <= tolerance, 0.0, excess)


class Solvable(Statistic):
    """A statistic whose null distribution can also be had without resampling."""

    @abstractmethod
    def null_distribution(self, method: str) -> NullDistribution:
        """The null distribution by the "gamma" or the "eigenvalue" method."""


class DHSICFamily(Solvable):
    """n times the V-estimate of dHSIC, however it is computed."""

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and variance under permutation."""
        return permutation_moments([Summary.of(variable) for variable in self.variables], self.n)

    @cached_property
    def _factors(self) -> list[Factor]:
        """Of these, the null distribution needs only the moments."""
        return [factor_of(v, len(self.variables)).with_features(0) for v in self.variables]

    def null_distribution(self, method: str) -> NullDistribution:
        if is_still(*self.moments):
            return Unmoved()
        if method == "gamma":
            return Gamma(*self.moments)
        if self.n > _MOST_DENSE_ROWS or len(self.variables) > _MOST_DENSE_VARIABLES:
            return ChiSquareSum.completed(factor_weights(self._factors), *self.moments)
        weights = dense_weights(self.variables)
        return ChiSquareSum.completed(weights, weights.sum(), 2 * float(weights @ weights))


@compiled
def _sum_products(factors: Floats, orders: Orders, sums: Floats) -> None:
    for resample in range(len(orders)):
        total = 0.0
        for row in range(factors.shape[1]):
            product = 1.0
            for variable in range(len(factors)):
                product *= factors[variable, np.uint32(orders[resample, variable, row])]
            total += product
        sums[resample] = total


def owners_of(coordinates: Sequence[Floats]) -> NDArray[np.intp]:
    """The variable that owns each of these variables' coordinates, once they are stacked."""
    return np.repeat(np.arange(len(coordinates)), [len(part) for part in coordinates])


class DHSIC(DHSICFamily):
    """The exact statistic. With `repeats`, a resample may draw a row more than once."""

    def __init__(self, variables: Sequence[Variable], label: str = "", repeats: bool = False):
        super().__init__(variables, label)
        self._repeats = repeats
        self._row_means = np.array([variable.row_means for variable in self.variables])
        self._marginal = self.n * math.prod(self._row_means.mean(axis=1).tolist())
        points = [variable.coordinates for variable in variables if isinstance(variable, Points)]
        self._points = points if len(points) == len(variables) else None
        if self._points:
            self._owners = owners_of(points)
        else:
            self._grams = np.empty((len(variables), self.n, self.n))
            for gram, variable in zip(self._grams, self.variables, strict=True):
                gram[:] = variable.gram()

    @cached_property
    def _precision(self) -> type[np.floating]:
        """float32, unless its rounding would blur the null, as under a very wide kernel."""
        if self._points is None:
            return np.float64
        off = math.prod((self.n * self._row_means.mean(axis=1) - 1) / (self.n - 1))
        null_mean = 1 + (self.n - 1) * off - self._marginal
        return (
            np.float32
            if tie_tolerance(np.float32) * self._marginal < 0.01 * null_mean
            else np.float64
        )

    def _terms(self, orders: Orders, precision: type[np.floating]) -> tuple[Floats, Floats]:
        """The statistic less the constant terms, which are added in `value`."""
        if self._points is not None:
            coordinates = np.concatenate(self._points, dtype=precision)
            joint = pair_sums(coordinates, self._owners, orders) / self.n
        else:
            joint = gram_sums(self._grams, orders) / self.n
        mixed = np.empty(len(orders))
        if self._repeats:
            means = [v.resampled_row_means(orders[:, j]) for j, v in enumerate(self.variables)]
            marginal = self.n * math.prod(each.mean(axis=1) for each in means) - self._marginal
            mixed = np.sum(math.prod(means), axis=1) - marginal / 2
        else:
            _sum_products(self._row_means, orders, mixed)
        check_finite(joint, mixed)
        rounding = tie_tolerance(precision) * np.abs(joint) + 1e-12 * np.abs(mixed)
        return joint - 2 * mixed, rounding

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        return self._terms(orders, self._precision)

    @cached_property
    def value(self) -> float:
        varying, _ = self._terms(unchanged(len(self.variables), self.n), np.float64)
        diagonal = 0 if self._points is None else 1
        return non_negative(diagonal + varying[0] + self._marginal)
