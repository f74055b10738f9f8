"""Wild values: cells so far from the rest of their column that they are probably errors."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.tables.checks import Column, Rows

Mask = NDArray[np.bool_]

# A cell is wild this many 5-95% ranges outside that range: 11.5 normal standard deviations.
_RANGES = 3
# Fewer cells than this cannot show that another column accounts for them.
_FEWEST_TO_EXPLAIN, _EXPLAINED = 3, 1e-3
_MOST_LISTED = 5


def _bulk(ordered: NDArray[np.float64]) -> tuple[float, float]:
    tail = len(ordered) // 20
    return float(ordered[tail]), float(ordered[-1 - tail])


def _far_out(values: NDArray[np.float64]) -> Mask:
    ordered = np.sort(values)
    low, high = _bulk(ordered)
    # In a column that is mostly zeros, the other values have a range of their own.
    others = ordered[ordered != ordered[len(ordered) // 2]]
    if 2 * len(others) < len(ordered):
        low, high = min(low, _bulk(others)[0]), max(high, _bulk(others)[1])
    return (values < low - _RANGES * (high - low)) | (values > high + _RANGES * (high - low))


def _unusual_in(column: Column, rows: Mask) -> float:
    """Fisher's p-value for these rows holding rare or extreme values of `column`."""
    from scipy.special import gammaincc

    ordered, chosen = np.sort(column.values[0]), column.values[0, rows]
    below, up_to = np.searchsorted(ordered, chosen), np.searchsorted(ordered, chosen, "right")
    counts = up_to - below if column.categorical else 2 * np.minimum(up_to, len(ordered) - below)
    surprise = -np.log(np.minimum(counts / len(ordered), 1)).sum()
    return float(gammaincc(len(chosen), surprise))


def wild_cells(columns: Sequence[Column]) -> Mask:
    """The wild cells, in the shape (n_columns, n).

    Far-out values that coincide with unusual values of another column are real: a heavy tail
    passing down an edge, or a rare treatment. One value that repeats is a code such as -999.
    """
    wild = np.zeros((len(columns), columns[0].values.shape[1]), bool)
    for column, cells in zip(columns, wild, strict=True):
        if column.categorical or not (far := _far_out(column.values[0])).any():
            continue
        explained = len(np.unique(column.values[0, far])) >= _FEWEST_TO_EXPLAIN and any(
            _unusual_in(other, far) < _EXPLAINED / math.sqrt(len(columns))
            for other in columns
            if other is not column
        )
        cells[:] = far & (not explained)
    return wild


def describe_wild(columns: Sequence[Column], wild: Mask, rows: Rows) -> list[str]:
    """A note that names the wild cells, if there are any."""
    found = []
    for column, cells in zip(columns, wild, strict=True):
        where = np.flatnonzero(cells)
        shown = [f"{column.values[0, i]:g} in row {rows[i] + 1}" for i in where[:_MOST_LISTED]]
        more = f" and {len(where) - len(shown):,} more" * (len(where) > len(shown))
        found += [f"{column.name!r} is {', '.join(shown)}{more}"] * bool(shown)
    return [
        f"Outliers lie far outside the rest of their column: {'; '.join(found)}. Their rows are "
        "kept, but these cells are treated as unknown, so they sway neither the fits nor the "
        "verdict. Check them for typing errors."
    ] * bool(found)
