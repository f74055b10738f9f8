"""Row sums of one scalar variable's Gaussian kernel, to rounding error and in linear time.

A Gaussian is the convolution of two narrower ones, and the trapezoid rule integrates those almost
exactly. So the points are spread onto a grid, and each then gathers from the same grid.
"""

import math

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import compiled
from causalanm.compute.lanes import accumulate, exp2_negative, load, store, total
from causalanm.resampling.streams import Orders

# With this many nodes this far apart, both the rule's error and its truncation are below 1e-15.
_NODES, _SPACING = 32, 0.31
_OFFSETS = math.sqrt(2) * _SPACING * np.arange(1 - _NODES // 2, 1 + _NODES // 2, dtype=np.float64)
_WEIGHT = _SPACING * math.sqrt(4 * math.log(2) / math.pi)


@compiled
def _spread_and_gather(
    cells: NDArray[np.intp],
    shifts: NDArray[np.float64],
    offsets: NDArray[np.float64],
    orders: Orders,
    bells: NDArray[np.float64],
    grids: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """Each point's bell is kept in `bells` if that has rows, and otherwise worked out anew."""
    for point in range(len(bells)):
        gap = load(offsets, 0, _NODES) - shifts[point]
        store(bells, point * _NODES, exp2_negative(gap * gap))
    for resample in range(len(orders)):
        origin = resample * grids.shape[1]
        for gathering in range(2):
            for row in range(len(cells)):
                point = orders[resample, row]
                if len(bells):
                    bell = load(bells, np.intp(point) * _NODES, _NODES)
                else:
                    gap = load(offsets, 0, _NODES) - shifts[point]
                    bell = exp2_negative(gap * gap)
                if gathering:
                    sums[resample, row] = total(load(grids, origin + cells[point], _NODES) * bell)
                else:
                    accumulate(grids, origin + cells[point], bell)


def scalar_row_means(coordinate: NDArray[np.float64], orders: Orders) -> NDArray[np.float64]:
    """Row means of 2**-(x_a - x_b)² among the rows listed by each row of `orders`."""
    cells = np.floor(coordinate / _SPACING)
    shifts = math.sqrt(2) * (coordinate - cells * _SPACING)
    cells = (cells - cells.min()).astype(np.intp)
    grids, sums = np.zeros((len(orders), cells.max() + _NODES)), np.empty(orders.shape)
    bells = np.empty((len(cells) if len(orders) > 1 else 0, _NODES))
    _spread_and_gather(cells, shifts, _OFFSETS, np.ascontiguousarray(orders), bells, grids, sums)
    return sums * (_WEIGHT / len(coordinate))
