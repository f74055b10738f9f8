"""A Gram matrix as a thin factor, K ≈ FᵀF, by Nyström's method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MOST_FEATURES = 64
# Relative to the strongest, the weakest eigenvalue that is kept.
_WEAKEST = 1e-8
_CHUNK_ROWS = 4096
N_COMPONENTS = 8


@dataclass(frozen=True, eq=False)
class Factor:
    """`features`, of the shape (n, rank), are the kernel's eigenfunctions, strongest first."""

    features: NDArray[np.float32]
    means: Floats
    second_moments: Floats
    """The matrix FᵀF / n, which is nearly diagonal."""

    @cached_property
    def components(self) -> NDArray[np.float32]:
        """The leading principal components, (n, N_COMPONENTS), strongest first."""
        covariance = self.second_moments - np.outer(self.means, self.means)
        axes = np.linalg.eigh(covariance)[1][:, ::-1][:, :N_COMPONENTS]
        axes = np.pad(axes, ((0, 0), (0, N_COMPONENTS - axes.shape[1])))
        return (self.features - self.means.astype(np.float32)) @ axes.astype(np.float32)


def nystrom(gram: Callable[[Any, Any], Floats], n: int, sample: Any, landmarks: Any) -> Factor:
    """Project the kernel onto `landmarks`, and order the directions by their weight in `sample`."""
    strengths, axes = np.linalg.eigh(gram(landmarks, landmarks))
    kept = strengths > 1e-11 * abs(strengths[-1])
    projection = axes[:, kept] / np.sqrt(strengths[kept])
    sampled = gram(sample, landmarks) @ projection
    strengths, axes = np.linalg.eigh(sampled.T @ sampled)
    rank = min(_MOST_FEATURES, int(np.count_nonzero(strengths > _WEAKEST * strengths[-1])))
    projection = projection @ axes[:, ::-1][:, :rank]
    features = np.empty((n, rank), np.float32)
    sums, products = np.zeros(rank), np.zeros((rank, rank))
    for start in range(0, n, _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        features[rows] = gram(rows, landmarks) @ projection
        chunk = features[rows].astype(np.float64)
        sums += chunk.sum(axis=0)
        products += chunk.T @ chunk
    return Factor(features, sums / n, products / n)
