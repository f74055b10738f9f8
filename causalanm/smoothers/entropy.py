"""The entropy of residuals, by which fits with any kind of noise can be compared."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats

# In nats over all rows: with log n, the gain that leaving the Gaussian model must bring. A normal
# sample shows that much by chance about once in a hundred times.
_SHAPE_COST = 3.0
# Tied residuals have no finite entropy, so none count as closer than this share of a normal's.
_CLOSEST = 0.002
_NARROWING = 2
_GAUSSIAN = 0.5 * math.log(2 * math.pi * math.e)


@lru_cache(maxsize=8)
def _windows(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The ends of a window round each rank, and the gap across it in a standard normal sample.

    Windows narrow towards the ends, where wide ones would follow the one most extreme value.
    """
    ranks = np.arange(n)
    reach = np.clip(np.minimum(ranks, ranks[::-1]) // _NARROWING, 1, round(math.sqrt(n)))
    low, high = np.maximum(ranks - reach, 0), np.minimum(ranks + reach, n - 1)
    quantile = NormalDist().inv_cdf
    scores = np.array([quantile((i + 0.625) / (n + 0.25)) for i in range(n)])
    # A random gap across w values is shorter, in the mean of its log, by 1 / (2w).
    return low, high, (scores[high] - scores[low]) / scores.std() * np.exp(-0.5 / (high - low))


def entropy(residuals: NDArray[np.floating]) -> Floats:
    """Nats per row along the last axis: Vasicek's estimate, or the Gaussian value if as low.

    The spacings are measured against those of a normal sample, which takes out their bias.
    """
    n = residuals.shape[-1]
    spread = np.maximum(residuals.std(axis=-1, keepdims=True), 1e-30)
    (low, high, normal), ordered = _windows(n), np.sort(residuals, axis=-1)
    ratios = ordered.take(high, axis=-1) - ordered.take(low, axis=-1)
    ratios /= normal.astype(ratios.dtype)
    floor = _CLOSEST * np.minimum(spread, 1)
    spaced = np.log(np.maximum(ratios, floor, out=ratios), out=ratios).mean(-1, dtype=np.float64)
    return _GAUSSIAN + np.minimum(
        np.log(spread[..., 0], dtype=np.float64), spaced + (_SHAPE_COST + math.log(n)) / n
    )
