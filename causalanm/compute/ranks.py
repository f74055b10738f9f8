"""Ranks, without the import of scipy.stats, which takes longer than most tests do."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray


def midranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks from 1, where tied values share the mean of theirs."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]


def scaled_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Midranks over n, which lie in (0, 1]."""
    return midranks(values) / len(values)


@lru_cache(maxsize=8)
def normal_scores(n: int) -> NDArray[np.float64]:
    """Blom's expected order statistics of `n` standard normal values."""
    quantile = NormalDist().inv_cdf
    return np.array([quantile((i + 0.625) / (n + 0.25)) for i in range(n)])


def even_shares(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Evenly spread over (0, 1), in the order of `values`."""
    return (np.argsort(np.argsort(values)) + 0.5) / len(values)
