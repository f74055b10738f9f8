"""Null distributions in closed form."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError

# A tail that underflows is still not zero.
_SMALLEST = sys.float_info.min
# Relative to its mean: a null spread below this is rounding.
_STILL = 1e-7
# Relative to the null spread: a weight below this is rounding.
_NEGLIGIBLE = 1e-9

# Nodes of the trapezoid rule along a hyperbola that wraps round the singularities.
_STEP = 0.1
_ANGLES = np.arange(0, 9, _STEP)
_CONTOUR = 1j * np.sinh(_ANGLES) + 0.5 * (np.cosh(_ANGLES) - 1)
_TANGENTS = (1j * np.cosh(_ANGLES) + 0.5 * np.sinh(_ANGLES)) * np.where(_ANGLES > 0, 1, 0.5)


def check_finite(*values: float | Floats) -> None:
    """Refuse to go on from an overflow or a NaN, which comparisons would turn into a verdict."""
    if not all(np.isfinite(each).all() for each in values):
        raise InputError(
            "The statistic or its null distribution is not a finite number, as the product of the "
            "kernels overflows. Use bounded kernels, such as the Gaussian, or fewer variables."
        )


def is_still(mean: float, variance: float) -> bool:
    """Whether a statistic with these null moments moves by no more than rounding."""
    check_finite(mean, variance)
    return mean <= 0 or math.sqrt(max(variance, 0)) <= _STILL * mean


class NullDistribution(Protocol):
    def tail(self, statistic: float) -> float:
        """The chance of a value at least this large."""

    def critical_value(self, alpha: float) -> float:
        """The value whose tail is `alpha`."""


class Unmoved:
    """For a statistic that no reordering changes, as when a kernel finds no rows alike."""

    def tail(self, statistic: float) -> float:
        return 1.0

    def critical_value(self, alpha: float) -> float:
        return math.inf


@dataclass(frozen=True)
class Gamma:
    """The gamma distribution with these moments."""

    mean: float
    variance: float

    def tail(self, statistic: float) -> float:
        from scipy.special import gammaincc

        check_finite(statistic)
        if is_still(self.mean, self.variance):
            return 1.0
        scale = self.variance / self.mean
        return max(_SMALLEST, float(gammaincc(self.mean / scale, max(statistic, 0) / scale)))

    def critical_value(self, alpha: float) -> float:
        from scipy.special import gammainccinv

        if is_still(self.mean, self.variance):
            return math.inf
        scale = self.variance / self.mean
        return float(gammainccinv(self.mean / scale, alpha)) * scale


@dataclass(frozen=True, eq=False)
class ChiSquareSum:
    """`shift` plus a weighted sum of chi-squares, whose degrees of freedom may be fractional."""

    weights: Floats
    degrees: Floats
    shift: float = 0.0

    @classmethod
    def completed(cls, leading: Floats, mean: float, variance: float) -> "ChiSquareSum":
        """The sum with these moments and these `leading` weights; one term stands for the rest."""
        check_finite(leading, mean, variance)
        if leading.max() <= _NEGLIGIBLE * math.sqrt(variance):
            # The features found none of the variance. One chi-square has the heaviest tail.
            leading = np.array([math.sqrt(variance / 2)])
        leading = leading[leading > 0.01 * leading.max()]
        spare = variance / 2 - leading @ leading
        if spare <= 0:
            weights = leading * math.sqrt(variance / 2 / (leading @ leading))
            return cls(weights, np.ones(len(weights)), mean - weights.sum())
        weight = min(leading.min(), math.sqrt(spare))
        weights, degrees = (
            np.append(leading, weight),
            np.append(np.ones(len(leading)), spare / weight**2),
        )
        return cls(weights, degrees, mean - weights @ degrees)

    @property
    def _mean_and_spread(self) -> tuple[float, float]:
        variance = 2 * self.weights**2 @ self.degrees
        return float(self.shift + self.weights @ self.degrees), math.sqrt(variance)

    def _tail_near(self, centre: float) -> Callable[[float], float]:
        """Laplace inversion along a contour through the saddlepoint for the value `centre`."""
        from scipy.optimize import brentq

        # In these units, the first singularity lies at 1.
        unit = 2 * self.weights.max()
        weights, halves = 2 * self.weights / unit, self.degrees / 2

        def slope(s: float) -> float:
            generating = float(halves @ (weights / (1 - weights * s)))
            return generating - (centre - self.shift) / unit - 1 / s

        if slope(1 - 1e-12) < 0:
            return lambda statistic: 0.0
        saddle = brentq(slope, 1e-9, 1 - 1e-12, rtol=1e-9, xtol=1e-100)
        width = 1 / math.sqrt(halves @ (weights / (1 - weights * saddle)) ** 2 + saddle**-2)
        width = min(width, 1 - saddle)
        s = saddle + width * _CONTOUR
        cumulants = -np.log(1 - np.outer(s, weights)) @ halves
        steps = _TANGENTS / s * (width * _STEP / math.pi)
        return lambda t: float((np.exp(cumulants - s * (t - self.shift) / unit) @ steps).imag)

    def tail(self, statistic: float) -> float:
        """Accurate far into the tail, where simulating the sum would give zero."""
        mean, spread = self._mean_and_spread
        check_finite(statistic, mean, spread)
        if statistic <= max(self.shift, mean - 5 * spread):
            return 1.0
        tail = self._tail_near(statistic)(statistic)
        check_finite(tail)
        return min(1.0, max(_SMALLEST, tail))

    def critical_value(self, alpha: float) -> float:
        from scipy.optimize import brentq

        mean, spread = self._mean_and_spread
        guess = self.shift + Gamma(mean - self.shift, spread**2).critical_value(alpha)
        low, high = max((guess + self.shift) / 2, guess - spread), guess + spread
        # One contour serves for all values near the guess, which saves most of the work.
        tail = self._tail_near(guess)
        if not tail(low) > alpha > tail(high):
            low, high = mean - 5.1 * spread, mean + spread * (4 - 2 * math.log(alpha))
            tail = self.tail
        return float(brentq(lambda t: tail(t) - alpha, low, high, xtol=1e-8 * spread))
