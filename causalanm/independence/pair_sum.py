"""The engine: sums of a Gaussian product kernel over pairs of rows.

Coordinates arrive divided by their bandwidths, so the product of all variables' kernels is one
exponential, 2**-|x_a - x_b|². Nothing of size n x n is ever stored.
"""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import kernel
from causalanm.compute.lanes import accumulate, exp2_negative, load, zeros

# Rows handled at once: enough independent work to hide the latency of the exponential.
_TILE = 32
# Terms added in the coordinates' precision before the sum moves to float64.
_RUN = 64
# A squared distance at which the kernel has vanished in either precision.
_FAR = 1e6


@kernel
def _sum_pairs(
    coordinates: NDArray[np.floating],
    owners: NDArray[np.intp],
    orders: NDArray[np.int32],
    whole_rows: bool,
    rows: NDArray[np.floating],
    own_lane: NDArray[np.floating],
    sums: NDArray[np.float64],
) -> None:
    n_coordinates, n = coordinates.shape
    stride = rows.shape[1]
    for resample in range(len(orders)):
        for c in range(n_coordinates):
            for a in range(n):
                rows[c, a] = coordinates[c, np.uint32(orders[resample, owners[c], a])]
        for tile in range(0, n, _TILE):
            start = 0 if whole_rows else tile
            while start < n:
                # A tile meets its own rows in both orders, so they form a run of their own.
                on_diagonal = start == tile
                stop = min(start + _RUN, tile if start < tile else n)
                if on_diagonal:
                    stop = min(tile + _TILE, n)
                run = zeros(rows, _TILE)
                for b in range(start, stop):
                    distance = zeros(rows, _TILE)
                    if on_diagonal:
                        distance = load(own_lane, _TILE - (b - tile), _TILE)
                    for c in range(n_coordinates):
                        gap = load(rows, c * stride + tile, _TILE) - rows[c, np.uint64(b)]
                        distance = distance + gap * gap
                    run = run + exp2_negative(distance)
                if not (whole_rows or on_diagonal):
                    run = run + run
                accumulate(sums, resample * sums.shape[1] + (tile if whole_rows else 0), run)
                start = stop


def _sums(
    coordinates: NDArray[np.floating],
    owners: NDArray[np.intp],
    orders: NDArray[np.int32],
    whole_rows: bool,
) -> NDArray[np.float64]:
    n_coordinates, n = coordinates.shape
    padded = -(-n // _TILE) * _TILE
    # Lanes past the last row hold a point that is far from all others.
    rows = np.full((n_coordinates, padded), 1e15, coordinates.dtype)
    # The diagonal's ones would swamp the tiny products of many kernels, so they are masked.
    own_lane = np.zeros(2 * _TILE, coordinates.dtype)
    own_lane[_TILE] = _FAR
    sums = np.zeros((len(orders), padded if whole_rows else _TILE))
    _sum_pairs(coordinates, owners, orders, whole_rows, rows, own_lane, sums)
    return sums


def pair_sums(
    coordinates: NDArray[np.floating], owners: NDArray[np.intp], orders: NDArray[np.int32]
) -> NDArray[np.float64]:
    """The kernel summed over all ordered pairs of distinct rows, for each resample.

    `coordinates` has shape (n_coordinates, n), and its dtype sets the precision. Resample `r`
    reads coordinate `c` in the row order `orders[r, owners[c]]`.
    """
    return _sums(coordinates, owners, orders, False).sum(axis=1)


def row_means(
    coordinates: NDArray[np.floating], owners: NDArray[np.intp], orders: NDArray[np.int32]
) -> NDArray[np.float64]:
    """Each row's mean kernel value, itself included, in the shape (n_resamples, n)."""
    n = coordinates.shape[1]
    return (_sums(coordinates, owners, orders, True)[:, :n] + 1) / n
