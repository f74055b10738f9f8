"""The median rule for the bandwidth of a Gaussian kernel."""

import math

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import compiled
from causalanm.tables.scaling import binary_magnitude

# A vector variable's distances are listed in full, so beyond this many rows a subset stands in.
_MOST_VECTOR_ROWS = 1000


@compiled
def _count_within(ordered: NDArray[np.float64], distance: float) -> int:
    count, low = 0, 0
    for high in range(len(ordered)):
        while ordered[high] - ordered[low] > distance:
            low += 1
        count += high - low
    return count


def _median_rank(n_pairs: int, n_zeros: int) -> int:
    """The upper middle of all distances or, where that one is zero, of the non-zero ones."""
    return n_pairs // 2 if n_zeros <= n_pairs // 2 else n_zeros + (n_pairs - n_zeros) // 2


@compiled
def _select_distance(
    ordered: NDArray[np.float64], rank: int, distance: NDArray[np.float64], bits: NDArray[np.int64]
) -> None:
    """Positive floats sort like their `bits`, so 63 linear counts find the exact distance."""
    for position in range(62, -1, -1):
        bits[0] += (1 << position) - 1
        bits[0] += 1 if _count_within(ordered, distance[0]) <= rank else 1 - (1 << position)


def _scalar_median(values: NDArray[np.float64]) -> float:
    ordered, distance = np.sort(values), np.zeros(1)
    rank = _median_rank(math.comb(len(values), 2), _count_within(ordered, 0.0))
    _select_distance(ordered, rank, distance, distance.view(np.int64))
    return float(distance[0])


def spread_rows(values: NDArray[np.float64], most: int) -> NDArray[np.intp]:
    """At most `most` rows, evenly spaced in sorted order, so the row order does not matter."""
    n = values.shape[1]
    order = np.argsort(values[0]) if len(values) == 1 else np.lexsort(values)
    return order if n <= most else order[(2 * np.arange(most) + 1) * n // (2 * most)]


def squared_distances(
    rows: NDArray[np.float64], others: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The matrix of squared distances between two sets of points, each (n_coordinates, n)."""
    distances = np.zeros((rows.shape[1], others.shape[1]))
    for left, right in zip(rows, others, strict=True):
        gaps = np.subtract.outer(left, right)
        distances += np.square(gaps, out=gaps)
    return distances


def _vector_median(all_values: NDArray[np.float64]) -> float:
    values = all_values[:, spread_rows(all_values, _MOST_VECTOR_ROWS)]
    squared = squared_distances(values, values)[np.tri(values.shape[1], k=-1, dtype=bool)]
    if not squared.any():
        # All but a handful of rows are equal, so the few distinct ones decide.
        return _vector_median(np.unique(all_values, axis=1))
    rank = _median_rank(len(squared), int(np.count_nonzero(squared == 0)))
    return math.sqrt(np.partition(squared, rank)[rank])


def median_bandwidth(values: NDArray[np.float64]) -> float:
    """sqrt(median squared distance / 2) for a non-constant (n_coordinates, n) variable."""
    magnitude = binary_magnitude(values)
    scaled = values / magnitude
    median = _scalar_median(scaled[0]) if len(values) == 1 else _vector_median(scaled)
    return median / math.sqrt(2) * magnitude
