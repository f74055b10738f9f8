"""Null distributions in closed form."""

import math
import sys
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A tail that underflows is still not zero.
_SMALLEST = sys.float_info.min

# Nodes of the trapezoid rule along a hyperbola that wraps round the singularities.
_STEP = 0.1
_ANGLES = np.arange(0, 9, _STEP)
_CONTOUR = 1j * np.sinh(_ANGLES) + 0.5 * (np.cosh(_ANGLES) - 1)
_TANGENTS = (1j * np.cosh(_ANGLES) + 0.5 * np.sinh(_ANGLES)) * np.where(_ANGLES > 0, 1, 0.5)


class Law(Protocol):
    def tail(self, statistic: float) -> float:
        """The chance of a value at least this large."""

    def critical_value(self, alpha: float) -> float:
        """The value whose tail is `alpha`."""


@dataclass(frozen=True)
class Gamma:
    """The gamma law with these moments."""

    mean: float
    variance: float

    def tail(self, statistic: float) -> float:
        from scipy.special import gammaincc

        scale = self.variance / self.mean
        return max(_SMALLEST, float(gammaincc(self.mean / scale, max(statistic, 0) / scale)))

    def critical_value(self, alpha: float) -> float:
        from scipy.special import gammainccinv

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
        """The law with these moments and these `leading` weights; one term stands for the rest."""
        leading = leading[leading > 1e-6 * leading.max()]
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

    def tail(self, statistic: float) -> float:
        """Laplace inversion along a contour through the saddlepoint, accurate far into the tail."""
        from scipy.optimize import brentq

        mean, spread = self._mean_and_spread
        # In units of the largest weight, the first singularity lies at 1.
        unit = 2 * self.weights.max()
        weights, halves, t = (
            2 * self.weights / unit,
            self.degrees / 2,
            (statistic - self.shift) / unit,
        )
        if t <= 0 or statistic < mean - 5 * spread:
            return 1.0

        def slope(s: float) -> float:
            return float(halves @ (weights / (1 - weights * s))) - t - 1 / s

        if slope(1 - 1e-12) < 0:
            return _SMALLEST
        saddle = brentq(slope, 1e-100, 1 - 1e-12, rtol=1e-9, xtol=1e-100)
        width = 1 / math.sqrt(halves @ (weights / (1 - weights * saddle)) ** 2 + saddle**-2)
        width = min(width, 1 - saddle)
        s = saddle + width * _CONTOUR
        exponents = -np.log(1 - np.outer(s, weights)) @ halves - s * t
        integral = np.sum(np.exp(exponents) / s * _TANGENTS).imag * width * _STEP / math.pi
        return min(1.0, max(_SMALLEST, float(integral)))

    def critical_value(self, alpha: float) -> float:
        from scipy.optimize import brentq

        mean, spread = self._mean_and_spread
        low, high = mean - 5.1 * spread, mean + spread * (4 - 2 * math.log(alpha))
        return float(brentq(lambda t: self.tail(t) - alpha, low, high, xtol=1e-8 * spread))
