"""The engine: sums of a Gaussian product kernel over pairs of rows.

Coordinates arrive divided by their bandwidths, so the product of all variables' kernels is one
exponential, 2**-|x_a - x_b|². Nothing of size n x n is ever stored.
"""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import compiled
from causalanm.compute.lanes import (
    accumulate,
    aligned_zeros,
    exp2_negative,
    load,
    store,
    total,
    zeros,
)

# Rows handled at once: enough independent work to hide the latency of the exponential.
_TILE = 32
# Terms added in the coordinates' precision before the sum moves to float64.
_RUN = 64
# A squared distance at which the kernel has vanished in either precision.
_FAR = 1e6
# Offsets of the three (_RUN, _TILE) slabs of squared distances that a run can start from.
_ZERO, _MASKED, _PARTIAL = 0, _RUN * _TILE, 2 * _RUN * _TILE


@compiled
def _sum_pairs(
    coordinates: NDArray[np.floating],
    owners: NDArray[np.intp],
    orders: NDArray[np.int32],
    by_row: bool,
    rows: NDArray[np.floating],
    slabs: NDArray[np.floating],
    sums: NDArray[np.float64],
) -> None:
    n, (depth, stride) = coordinates.shape[1], rows.shape
    # Coordinates go two to a pass. The last pass takes two or three, and the exponential.
    odd = depth & 1
    last = depth - 2 - odd
    for resample in range(len(orders)):
        for c in range(len(coordinates)):
            for a in range(n):
                rows[c, a] = coordinates[c, np.uint32(orders[resample, owners[c], a])]
        for tile in range(0, n, _TILE):
            start = tile
            while start < n:
                # A tile meets its own rows in both orders, so they form a run of their own.
                length, source = _RUN, _ZERO
                if start == tile:
                    length, source = _TILE, _MASKED
                length = length if length < n - start else n - start
                for c in range(0, last, 2):
                    xs, ys = rows[c, start:], rows[c + 1, start:]
                    x = load(rows, c * stride + tile, _TILE)
                    y = load(rows, (c + 1) * stride + tile, _TILE)
                    for b in range(length):
                        dx, dy = x - xs[b], y - ys[b]
                        distance = load(slabs, source + b * _TILE, _TILE) + dx * dx + dy * dy
                        store(slabs, _PARTIAL + b * _TILE, distance)
                    source = _PARTIAL
                xs, ys, zs = rows[last, start:], rows[last + 1, start:], rows[depth - 1, start:]
                run, others = zeros(rows, _TILE), sums[resample, start if by_row else 0 :]
                mirrored = by_row and start != tile
                for b in range(length):
                    dx = load(rows, last * stride + tile, _TILE) - xs[b]
                    dy = load(rows, (last + 1) * stride + tile, _TILE) - ys[b]
                    distance = load(slabs, source + b * _TILE, _TILE) + dx * dx + dy * dy
                    if odd:
                        dz = load(rows, (depth - 1) * stride + tile, _TILE) - zs[b]
                        distance = distance + dz * dz
                    kernel = exp2_negative(distance)
                    run = run + kernel
                    if mirrored:
                        others[b] += total(kernel)
                if not by_row and start != tile:
                    run = run + run
                accumulate(sums, resample * sums.shape[1] + (tile if by_row else 0), run)
                start += length


def _sums(
    coordinates: NDArray[np.floating],
    owners: NDArray[np.intp],
    orders: NDArray[np.int32],
    by_row: bool,
) -> NDArray[np.float64]:
    n_coordinates, n = coordinates.shape
    padded = -(-n // _TILE) * _TILE
    rows = aligned_zeros((max(2, n_coordinates), padded), coordinates.dtype)
    # Lanes past the last row hold a point that is far from all others.
    rows[0, n:] = 1e15
    slabs = aligned_zeros((3 * _RUN, _TILE), coordinates.dtype)
    # The diagonal's ones would swamp the tiny products of many kernels, so they are masked.
    np.fill_diagonal(slabs[_RUN:], _FAR)
    sums = np.zeros((len(orders), padded if by_row else _TILE))
    _sum_pairs(coordinates, owners, orders, by_row, rows, slabs, sums)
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


@compiled
def _sum_grams(
    grams: NDArray[np.float64],
    orders: NDArray[np.int32],
    products: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    for resample in range(len(orders)):
        total = 0.0
        for a in range(len(products)):
            for b in range(a + 1):
                products[b] = 1.0
            for variable in range(len(grams)):
                order = orders[resample, variable]
                row = grams[variable, order[a]]
                for b in range(a + 1):
                    products[b] *= row[np.uint32(order[b])]
            row_total = -products[a] / 2
            for b in range(a + 1):
                row_total += products[b]
            total += 2 * row_total
        sums[resample] = total


def gram_sums(grams: NDArray[np.float64], orders: NDArray[np.int32]) -> NDArray[np.float64]:
    """The sum of all entries of the reordered matrices' product, for kernels of a user's own."""
    sums = np.empty(len(orders))
    _sum_grams(grams, orders, np.empty(grams.shape[1]), sums)
    return sums
