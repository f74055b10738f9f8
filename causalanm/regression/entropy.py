"""The entropy of residuals, by which fits with any kind of noise can be compared."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from causalanm.regression.fit import Floats

# In nats over all rows: the gain that leaving the Gaussian model must bring.
_SHAPE_COST = 4.0
# Tied residuals have no finite entropy, so none count as closer than this share of a normal's.
_CLOSEST = 0.002
_GAUSSIAN = 0.5 * math.log(2 * math.pi * math.e)


def _spacings(ordered: NDArray[np.floating]) -> NDArray[np.floating]:
    """The gap across a window round each value. Windows are cut short at the ends."""
    n = ordered.shape[-1]
    reach = max(1, round(math.sqrt(n)))
    gaps = np.empty_like(ordered)
    gaps[..., :-reach], gaps[..., -reach:] = ordered[..., reach:], ordered[..., -1:]
    gaps[..., reach:] -= ordered[..., :-reach]
    gaps[..., :reach] -= ordered[..., :1]
    return gaps


@lru_cache(maxsize=8)
def _normal_spacings(n: int) -> NDArray[np.floating]:
    quantile = NormalDist().inv_cdf
    scores = np.array([quantile((i + 0.625) / (n + 0.25)) for i in range(n)])
    return _spacings(scores / scores.std())


def entropy(residuals: NDArray[np.floating]) -> Floats:
    """Nats per row along the last axis: Vasicek's estimate, or the Gaussian value if as low.

    The spacings are measured against those of a normal sample, which takes out their bias.
    """
    n = residuals.shape[-1]
    spread = np.maximum(residuals.std(axis=-1, keepdims=True), 1e-30)
    ratios = _spacings(np.sort(residuals, axis=-1))
    ratios /= _normal_spacings(n).astype(ratios.dtype)
    floor = _CLOSEST * np.minimum(spread, 1)
    spaced = np.log(np.maximum(ratios, floor, out=ratios), out=ratios).mean(-1, dtype=np.float64)
    return _GAUSSIAN + np.minimum(
        np.log(spread[..., 0], dtype=np.float64), spaced + _SHAPE_COST / n
    )
