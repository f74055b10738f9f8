"""The entropy of residuals, by which fits with any kind of noise can be compared."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.jit import compiled
from causalanm.compute.ranks import normal_scores

# In nats over all rows: with log n, the gain that leaving the Gaussian model must bring. A normal
# sample shows that much by chance about once in a hundred times.
_SHAPE_COST = 3.0
# Tied residuals have no finite entropy, so none count as closer than this share of a normal's.
_CLOSEST = 0.002
_NARROWING = 2
# The reach of a narrow window, and in roots of the rows the nats that its noise costs.
_NARROW, _NARROW_COST = 4, 0.3
# A column is skewed if its median lies this near its end, relative to its mean. It is then shifted
# by these shares of the median, which costs so many nats.
_SKEWED, _SHIFTS, _SHIFT_COST = 0.95, (0.01, 0.03, 0.1, 0.3, 1.0), 2.0
# For standard normal z: the mean and the variance of |z| beyond z², and that of z|z| beyond z.
_MEAN_SIZE = math.sqrt(2 / math.pi)
_EVEN_VARIANCE, _ODD_VARIANCE = 1 - 3 / math.pi, 3 - 8 / math.pi
# In nats a row: the approximation overrates heavy tails, so it levels off at this.
_MILD = 0.125
# Degrees of freedom, lightest tails first, each with its upper quartile; and in nats, their cost.
_STUDENTS = ((7.0, 0.7111), (4.0, 0.7407), (3.0, 0.7649), (2.0, 0.8165), (1.4, 0.8895), (1.0, 1.0))
_STUDENT_COST = 1.0
_GAUSSIAN = 0.5 * math.log(2 * math.pi * math.e)


@lru_cache(maxsize=8)
def _windows(n: int, widest: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The ends of a window round each rank, and the gap across it in a standard normal sample.

    Windows narrow towards the ends, where wide ones would follow the one most extreme value.
    """
    ranks = np.arange(n)
    reach = np.clip(np.minimum(ranks, ranks[::-1]) // _NARROWING, 1, widest)
    low, high = np.maximum(ranks - reach, 0), np.minimum(ranks + reach, n - 1)
    scores = normal_scores(n)
    # A random gap across w values is shorter, in the mean of its log, by 1 / (2w).
    return low, high, (scores[high] - scores[low]) / scores.std() * np.exp(-0.5 / (high - low))


@compiled
def _mild_negentropy(values: Floats, mean: float, spread: float) -> float:
    """Hyvärinen's (1998) approximation, which sees a slight skew long before spacings do."""
    even, odd = 0.0, 0.0
    for row in range(len(values)):
        size = abs(values[row] - mean)
        even, odd = even + size, odd + size * (values[row] - mean)
    even, odd = even / len(values) / spread - _MEAN_SIZE, odd / len(values) / spread**2
    negentropy = (even * even / _EVEN_VARIANCE + odd * odd / _ODD_VARIANCE) / 2
    return negentropy / (1 + negentropy / _MILD)


@compiled
def _student_entropy(ordered: Floats, floor: float) -> float:
    """Under the likeliest of a few t laws. Spacings overstate heavy tails, and vary more."""
    n, lowest = len(ordered), math.inf
    half_range = max((ordered[n - 1 - n // 4] - ordered[n // 4]) / 2, floor)
    for dof, quartile in _STUDENTS:
        scale, logs, product = half_range / quartile, 0.0, 1.0
        centre, factor = (ordered[n // 2] + ordered[(n - 1) // 2]) / 2, 1 / (dof * scale * scale)
        for row in range(n):
            product *= 1 + factor * (ordered[row] - centre) ** 2
            if product > 1e100:
                logs, product = logs + math.log(product), 1.0
        constant = math.lgamma(dof / 2) - math.lgamma((dof + 1) / 2) + math.log(dof * math.pi) / 2
        found = constant + math.log(scale) + (dof + 1) / 2 * (logs + math.log(product)) / n
        if found > lowest:
            break
        lowest = found
    return lowest + _STUDENT_COST / n


@compiled
def _entropies(
    ordered: Floats, low: NDArray[np.intp], high: NDArray[np.intp], normal: Floats, found: Floats
) -> None:
    n = ordered.shape[1]
    for number in range(len(ordered)):
        values, total, squares = ordered[number], 0.0, 0.0
        for row in range(n):
            deviation = values[row] - values[n // 2]
            total, squares = total + deviation, squares + deviation * deviation
        spread = math.sqrt(max(squares / n - (total / n) ** 2, 1e-60))
        floor, logs, product = _CLOSEST * min(spread, 1.0), 0.0, 1.0
        for row in range(n):
            product *= max((values[high[row]] - values[low[row]]) / normal[row], floor)
            # One logarithm serves for as many spacings as their product can hold.
            if not 1e-100 < product < 1e100:
                logs, product = logs + math.log(product), 1.0
        spaced = (logs + math.log(product) + _SHAPE_COST + math.log(n)) / n
        mild = math.log(spread) - _mild_negentropy(values, values[n // 2] + total / n, spread)
        found[number] = min(_GAUSSIAN + min(mild, spaced), _student_entropy(values, floor))


def entropy(residuals: NDArray[np.floating], reach: int | None = None) -> Floats:
    """Nats per row along the last axis: Vasicek's estimate, or a simple law's if as low.

    The spacings are measured against those of a normal sample, which takes out their bias.
    """
    n = residuals.shape[-1]
    ordered = np.sort(residuals, axis=-1).astype(np.float64).reshape(-1, n)
    entropies = np.empty(len(ordered))
    _entropies(ordered, *_windows(n, reach or round(math.sqrt(n))), entropies)
    return entropies.reshape(residuals.shape[:-1])[()]


class ColumnEntropy:
    """`entropy` for a column and its residuals, where skew or gaps would make it too high.

    A logarithm takes out skew, and changes the entropy by a known amount. Narrow windows follow
    gaps. The remedy is chosen on the column, and then offered to the residuals too.
    """

    def __init__(self, values: Floats) -> None:
        remedies: list[Callable[[NDArray[np.floating]], Floats]] = [entropy, _by_narrow_windows]
        for sign in (1, -1):
            rising = sign * values - np.min(sign * values)
            if np.median(rising) < _SKEWED * rising.mean():
                remedies += [partial(_by_logarithms, sign=sign, shift=shift) for shift in _SHIFTS]
        estimates = [float(remedy(values)) for remedy in remedies]
        self.own = min(estimates)
        self._remedy = remedies[estimates.index(self.own)]

    def gains(self, residuals: NDArray[np.floating]) -> Floats:
        """In nats over all rows, how much less uncertain `residuals` are than the column."""
        left = entropy(residuals)
        if self._remedy is not entropy:
            left = np.minimum(left, self._remedy(residuals))
        return residuals.shape[-1] * (self.own - left)


def _by_narrow_windows(values: NDArray[np.floating]) -> Floats:
    return entropy(values, _NARROW) + _NARROW_COST / math.sqrt(values.shape[-1])


def _by_logarithms(values: NDArray[np.floating], sign: int, shift: float) -> Floats:
    rising = np.sort(sign * values)
    rising -= rising[..., :1].copy()
    logs = np.log(rising + shift * rising[..., [rising.shape[-1] // 2]] + 1e-12)
    return entropy(logs) + logs.mean(axis=-1, dtype=np.float64) + _SHIFT_COST / logs.shape[-1]
