"""Rows that stand in a table more often than chance explains, as after pasting or joining."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.tables.scaling import grid_step
from causalanm.tables.selection import Selection, keep_rows

Keys = NDArray[np.uint64]

# So few distinct rows are the cells of a design, or of a frequency table with round counts.
_FEWEST_DISTINCT, _MOST_TABULATED = 12, 50
# A row is rare if chance would repeat it this seldom. It takes this many repeated rare rows to act.
_RARE, _FEWEST_REPEATED = 0.1, 4
# A row that repeats this many times as often as the others do is a real lump, such as all zeros.
_LUMP = 4
# A pasted stretch is at least this long, and changes from row to row at least half as many times.
_SHORTEST_STRETCH = 30


def _mixed(keys: Keys) -> Keys:
    keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(29))


def _column_keys(columns: list[Floats]) -> Iterator[Keys]:
    """Hashes whose sum over any columns is equal just where the rows are, but for 2**-64."""
    for position, values in enumerate(columns):
        # Adding zero turns -0 into 0.
        yield _mixed(_mixed((values + 0.0).view(np.uint64) + np.uint64(position)))


def _pasted_again(keys: Keys) -> Mask | None:
    """The rows before the table's last stretch, if that runs through earlier rows again."""
    n, backwards = len(keys), keys[::-1]
    lags = np.arange(1, n - _SHORTEST_STRETCH + 1)
    for offset in range(min(_SHORTEST_STRETCH, n)):
        lags = lags[backwards[lags + offset] == backwards[offset]]
    if not len(lags) or lags[0] < _SHORTEST_STRETCH:
        return None
    length = int(np.append(backwards[lags[0] :] != backwards[: -lags[0]], True).argmax())
    changes = np.count_nonzero(np.diff(backwards[: min(length, lags[0])]))
    return np.arange(n) < n - length if 2 * changes >= _SHORTEST_STRETCH else None


def _chance_of_a_tie(values: Floats) -> Floats:
    """That another row has each of these values: by the ties, and by the grid that they lie on."""
    distinct, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    n, reach = len(values), max(1, math.isqrt(len(distinct)))
    ranks = np.arange(len(distinct))
    low, high = np.maximum(ranks - reach, 0), np.minimum(ranks + reach, len(distinct) - 1)
    cells = (distinct[high] - distinct[low]) / (grid_step(distinct) or np.inf) if n > 1 else 0
    on_grid = np.divide(high - low, cells, out=np.zeros(len(distinct)), where=cells > 0)
    return np.maximum(counts - 1, on_grid)[level] / n


def _copies_of_rare_rows(columns: list[Floats], keys: Keys, counts: NDArray[np.intp]) -> Mask:
    """Which of these distinct rows repeat although their values are rare."""
    m, chances = len(keys), [_chance_of_a_tie(values) for values in columns]
    # Where columns go together, rows that differ in one cell alone show what chance can do.
    near = [m - len(np.unique(keys - own)) for own in _column_keys(columns)]
    # Columns that determine each other are no rarer together than any one is alone.
    locked = all(len(np.unique(values)) == m for values in columns)
    expected = m * (np.max(chances, axis=0) if locked else np.prod(chances, axis=0))
    repeated = (expected < _RARE) & (counts > 1)
    if repeated.any():
        repeated &= counts <= _LUMP * np.median(counts[repeated])
    by_chance = expected[expected < _RARE].sum() + max(near)
    return repeated & (repeated.sum() >= _FEWEST_REPEATED + by_chance + 4 * math.sqrt(by_chance))


def _counted(columns: list[Floats]) -> Mask | None:
    """The rows that count, unless all do."""
    keys = sum(_column_keys(columns), start=np.zeros(len(columns[0]), np.uint64))
    if np.count_nonzero(np.diff(np.sort(keys)) == 0) < _FEWEST_REPEATED:
        return None
    distinct, first, row, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    if len(distinct) < _FEWEST_DISTINCT:
        return _pasted_again(keys)
    times = int(np.gcd.reduce(counts))
    if times > 1 and (pasted := _pasted_again(keys)) is not None:
        return pasted
    order, occurrence = np.argsort(row, kind="stable"), np.empty_like(row)
    occurrence[order] = np.arange(len(row)) - (np.cumsum(counts) - counts)[row[order]]
    distinct_rows = [values[first] for values in columns]
    # A balanced design repeats all its cells equally often, but has few values in each column.
    measured = any(len(np.unique(values)) > len(first) / 3 for values in distinct_rows)
    uneven = counts.max() > times and len(distinct) > _MOST_TABULATED
    if times > 1 and counts.min() == times and (measured or uneven):
        return occurrence % times == 0
    copied = _copies_of_rare_rows(distinct_rows, distinct, counts)
    return ~copied[row] | (occurrence == 0) if copied.any() else _pasted_again(keys)


def without_repeats(selection: Selection) -> Selection:
    """Copies of a row add no information, but a test would take them for a dependence."""
    used = filter(None, [*selection.columns, selection.environment])
    columns = [values for column in used for values in column.values]
    if (groups := selection.groups) is not None:
        first = np.unique(groups, return_index=True)[1][groups]
        # Columns that describe whole groups repeat by right.
        if all(np.array_equal(values, values[first]) for values in columns):
            return selection
    kept = _counted(columns)
    if kept is None:
        return selection
    note = (
        f"{np.count_nonzero(~kept):,} of {len(kept):,} rows repeat earlier ones in every column in "
        f"use, from row {selection.rows[kept.argmin()] + 1} on, and chance cannot explain that. "
        "Such duplicates count once. Check whether the table was pasted or joined twice."
    )
    return keep_rows(selection, kept, note)
