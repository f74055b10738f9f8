"""Cells that are probably no measurements: slips far from the rest, and codes such as -999."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Mask
from causalanm.compute.ranks import midranks
from causalanm.errors import InputError
from causalanm.tables.checks import Column, Rows
from causalanm.tables.selection import Selection, keep_rows

# A cell is far out this many 5-95% ranges outside that range: 11.5 normal standard deviations.
_RANGES = 3
# What looks like a code need only stand this many of those ranges clear of all other values.
_CODE_GAP = 1
_CODE = re.compile(r"-9|-?9+[89](\.9+)?|-?([78])\2{2,}|-?9{2,}7|-?3276[78]|65535|-1e\+\d+")
# Fewer cells than this cannot show that another column accounts for them.
_FEWEST_TO_EXPLAIN, _EXPLAINED, _SHIFTED = 3, 1e-3, 1e-2
# A column with more distinct values than this is a measurement, and not a few set levels.
_MOST_SET_LEVELS, _MOST_SCALE_POINTS = 12, 7
_MOST_LISTED, _FEWEST_KNOWN = 5, 8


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
    if ordered[0] == 0 <= low and np.array_equal(values, np.rint(values)):
        # Counts have a long tail of their own, which a root evens out.
        values, low, high = np.sqrt(values), math.sqrt(low), math.sqrt(high)
    return (values < low - _RANGES * (high - low)) | (values > high + _RANGES * (high - low))


def _looks_like_a_code(value: float, rest: NDArray[np.float64]) -> bool:
    return bool(_CODE.fullmatch(f"{value:.10g}")) or (value == -1 and rest[0] >= 0)


def _spikes(values: NDArray[np.float64]) -> dict[float, bool]:
    """The values at either end that stand clear of the rest, however often they occur.

    Each comes with whether it looks like a code for a missing value.
    """
    rest, spikes = np.sort(values), dict[float, bool]()
    for end in (0, -1):
        # Codes can come in pairs, as 998 and 999 do.
        for width in (2, 1):
            others, outer = rest, list[float]()
            while len(outer) < width and others[0] < others[-1]:
                outer.append(float(others[end]))
                others = others[others != others[end]]
            low, high = _bulk(others)
            extent = (high - low) or float(others[-1] - others[0])
            gap = abs(outer[-1] - others[end]) / extent if extent else 0.0
            if gap > _CODE_GAP and all(_looks_like_a_code(value, others) for value in outer):
                spikes |= dict.fromkeys(outer, True)
            elif width == 1 and gap > _RANGES and len(rest) - len(others) >= _FEWEST_TO_EXPLAIN:
                spikes[outer[0]] = False
            else:
                continue
            rest = others
            break
    return spikes | dict.fromkeys(_codes_among_the_values(values), True)


def _codes_among_the_values(values: NDArray[np.float64]) -> list[float]:
    """Codes that are not far out: -999 beside incomes, or 9 beside a five-point scale."""
    distinct, counts = np.unique(values, return_counts=True)
    codes = []
    for position in {0, len(distinct) - 1, *np.argsort(-counts)[:2].tolist()}:
        value, rest = float(distinct[position]), np.delete(distinct, position)
        if len(rest) < 2:
            continue
        usual = np.quantile(np.delete(counts, position), 0.99)
        lone_negative = value <= -9 and rest[0] >= 0
        lump = not -99 < value < 9999 and counts[position] >= _FEWEST_TO_EXPLAIN * usual
        scale = len(rest) <= _MOST_SCALE_POINTS and np.all(np.diff(rest) == 1) and rest[0] in (0, 1)
        beside = scale and counts[position] >= _FEWEST_TO_EXPLAIN and np.abs(rest - value).min() > 1
        known = _looks_like_a_code(value, rest)
        if (known and (lone_negative or lump or beside)) or (beside and value == 9):
            codes.append(value)
    return codes


def _stands_out(column: Column, rows: Mask, usable: Mask, n_columns: int) -> bool:
    """Whether `rows` hold rare, extreme or shifted values of `column`, among its `usable` cells."""
    from scipy.special import gammaincc

    values, rows = column.values[0, usable], rows[usable]
    n, ordered, chosen = len(values), np.sort(values), values[rows]
    if len(chosen) == 2 and ordered[0] < ordered[-1] and _far_out(values)[rows].all():
        return True
    if not _FEWEST_TO_EXPLAIN <= len(chosen) < n or ordered[0] == ordered[-1]:
        return False
    below, up_to = np.searchsorted(ordered, chosen), np.searchsorted(ordered, chosen, "right")
    counts = up_to - below if column.categorical else 2 * np.minimum(up_to, n - below)
    # Fisher's method finds extremes on both sides, and the rank sum a modest shift.
    fisher = gammaincc(len(chosen), -np.log(np.minimum(counts / n, 1)).sum())
    shift = abs(np.corrcoef(midranks(values), rows)[0, 1]) * math.sqrt((n - 1) / 2)
    return bool(min(fisher / _EXPLAINED, math.erfc(shift) / _SHIFTED) < 1 / math.sqrt(n_columns))


class _Suspects:
    """Far-out values are real if another column is unusual in the same rows.

    That is a heavy tail passing down an edge, or a rare treatment. Codes often come in the same
    rows, so they vouch for nothing.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = [column for column in columns if len(column.values) == 1]
        self._spikes = {c: _spikes(c.values[0]) for c in self._columns if not c.categorical}
        self._usable = {c: ~np.isin(c.values[0], self._code_like(c)) for c in self._columns}

    def _code_like(self, column: Column) -> list[float]:
        return [value for value, code in self._spikes.get(column, {}).items() if code]

    def _explained(self, column: Column, rows: Mask) -> bool:
        return any(
            _stands_out(other, rows, self._usable[other], len(self._columns))
            for other in self._columns
            if other is not column
        )

    def codes(self, column: Column) -> Mask:
        """A set price or dose can be 999, and a measurement 99, but neither is -99."""
        values, codes = column.values[0], self._code_like(column)
        if codes:
            highest = math.inf if len(np.unique(values)) <= _MOST_SET_LEVELS else 100
            codes = [
                value
                for value in codes
                if not (-1 <= value < highest and self._explained(column, values == value))
            ]
        return np.isin(values, codes)

    def outliers(self, column: Column) -> Mask:
        values, outliers = column.values[0], self.codes(column)
        if column.categorical:
            return outliers
        rest = ~outliers
        for value in self._spikes[column]:
            rows = rest & (values == value)
            if rows.sum() >= _FEWEST_TO_EXPLAIN:
                rest &= ~rows
                measured = value != 0 and len(np.unique(values[rest])) > _MOST_SET_LEVELS
                outliers |= rows & (measured and not self._explained(column, rows))
        far = np.zeros_like(rest)
        if np.ptp(values[rest]):
            far[rest] = _far_out(values[rest])
        return outliers | (far & (far.any() and not self._explained(column, far)))


def outlier_cells(columns: Sequence[Column]) -> Mask:
    """The cells to treat as unknown, in the shape (n_columns, n)."""
    outliers = np.array(list(map(_Suspects(columns).outliers, columns)))
    for column, cells in zip(columns, outliers, strict=True):
        if cells.any() and np.count_nonzero(~cells) < _FEWEST_KNOWN:
            raise InputError(
                f"Column {column.name!r} is nearly all {np.median(column.values[0, cells]):g}, "
                "which looks like a code for a missing value. Leave it out."
            )
    return outliers


def _listed(column: Column, cells: Mask, rows: Rows) -> str:
    values, first, counts = np.unique(
        column.values[0, cells], return_index=True, return_counts=True
    )
    where = rows[cells][first] + 1
    shown = [
        f"{values[i]:g} in "
        + (f"{counts[i]:,} rows from " if counts[i] > 1 else "")
        + f"row {where[i]}"
        for i in np.lexsort((where, -counts))[:_MOST_LISTED]
    ]
    if len(values) > len(shown):
        shown.append(f"and {len(values) - len(shown):,} more")
    return f"{column.name!r} is {', '.join(shown)}"


def without_codes(selection: Selection) -> Selection:
    """Codes in the same rows of two columns would pass for a dependence between them."""
    columns = selection.columns
    # Codes are whole numbers, or end in nines.
    if not any(
        np.count_nonzero(np.round(c.values, 2) == c.values) >= _FEWEST_TO_EXPLAIN for c in columns
    ):
        return selection
    suspects = _Suspects(columns)
    codes = {c: cells for c in columns if (cells := suspects.codes(c)).sum() >= _FEWEST_TO_EXPLAIN}
    if not codes:
        return selection
    kept = ~np.any(list(codes.values()), axis=0)
    found = "; ".join(_listed(column, cells, selection.rows) for column, cells in codes.items())
    note = (
        f"Outliers look like codes for a missing value: {found}. Those {np.count_nonzero(~kept):,} "
        "rows were left out."
    )
    return keep_rows(selection, kept, note)


def describe_outliers(columns: Sequence[Column], outliers: Mask, rows: Rows) -> list[str]:
    """A note that names the outliers, if there are any."""
    found = [
        _listed(c, cells, rows) for c, cells in zip(columns, outliers, strict=True) if cells.any()
    ]
    if not found:
        return []
    return [
        f"Outliers lie far outside the rest of their column: {'; '.join(found)}. Their rows are "
        "kept, but these cells are treated as unknown, so they sway neither the fits nor the "
        "verdict. Check them for typing errors, and for codes that stand for a missing value."
    ]
