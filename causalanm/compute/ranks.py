"""Ranks, without the import of scipy.stats, which takes longer than most tests do."""

import numpy as np
from numpy.typing import NDArray


def midranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks from 1, where tied values share the mean of theirs."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]


def scaled_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Midranks over n, which lie in (0, 1]."""
    return midranks(values) / len(values)
