"""A Gram matrix as a thin factor, K ≈ FᵀF, by Nyström's method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats

_MOST_FEATURES = 64
# Rows times features: one GiB, which binds above four million rows.
MOST_FEATURE_CELLS = 2**28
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
        means, axes = self.means.astype(np.float32), axes.astype(np.float32)
        components = np.empty((len(self.features), N_COMPONENTS), np.float32)
        for start in range(0, len(components), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            components[rows] = (self.features[rows] - means) @ axes
        return components

    @property
    def strengths(self) -> Floats:
        """Each feature's mean square."""
        return self.second_moments.diagonal()

    def with_features(self, count: int) -> "Factor":
        """The factor with all its moments, but the values of only its first `count` features."""
        if count >= self.features.shape[1]:
            return self
        return replace(self, features=self.features[:, :count].copy())


def nystrom(gram: Callable[[Any, Any], Floats], n: int, sample: Any, landmarks: Any) -> Factor:
    """Project the kernel onto `landmarks`, and order the directions by their weight in `sample`."""
    strengths, axes = np.linalg.eigh(gram(landmarks, landmarks))
    kept = strengths > 1e-11 * abs(strengths[-1])
    if not kept.any():
        # The kernel is zero at every landmark, as a linear one can be on sparse values.
        return Factor(np.zeros((n, 1), np.float32), np.zeros(1), np.zeros((1, 1)))
    projection = axes[:, kept] / np.sqrt(strengths[kept])
    sampled = gram(sample, landmarks) @ projection
    strengths, axes = np.linalg.eigh(sampled.T @ sampled)
    rank = int(np.count_nonzero(strengths > _WEAKEST * strengths[-1]))
    rank = min(rank, _MOST_FEATURES, MOST_FEATURE_CELLS // n)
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
