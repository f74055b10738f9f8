"""Telling a saved row index, which is no variable, from a column that merely lacks its name."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.errors import InputError
from causalanm.tables.numerals import is_numeral

# What pandas, readr and Arrow call a column that had no name.
_PLACEHOLDER = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.[12]|__index_level_\d+__")
# What R's read.csv calls it, which is also a name that people choose.
_R_PLACEHOLDER = re.compile(r"X(\.\d+)?")
# A cycle such as the days of a month is shorter than this.
_SHORTEST_STACKED_TABLE = 32


def numbers_rows(values: NDArray[np.float64]) -> bool:
    """Whether these whole numbers are the row numbers of a filtered, sorted or shuffled table."""
    ordered, n = np.sort(values), len(values)
    if ordered[0] < 0 or np.any(np.diff(ordered) == 0):
        return False
    span = ordered[-1] - ordered[0]
    # Measurements this close together would repeat, by the birthday problem.
    if span <= max(3 * n, n * n / 6):
        return True
    # A small sample of a large table spreads evenly from its first row.
    starts_at_zero = ordered[0] <= span * min(5 / n, 0.25)
    unevenness = np.abs(ordered / ordered[-1] - np.arange(1, n + 1) / n).max()
    return bool(starts_at_zero and unevenness < 2 / np.sqrt(n))


def _is_index(column: "pd.Series[Any]") -> bool | None:
    """Whether a column without a name is a row index, or None if its values leave that open."""
    n = len(column)
    if column.dtype.kind not in "iuf":
        sample = column.iloc[:100]
        return column.is_unique and 2 * sum(is_numeral(str(cell)) for cell in sample) < len(sample)
    values = column.to_numpy(np.float64, na_value=np.nan)
    if not n or not np.isfinite(values).all() or np.any(values % 1):
        return False
    steps = np.diff(values)
    if np.all(steps == 1) or numbers_rows(values):
        return True
    if values.min() < 0:
        return False
    n_distinct = column.nunique()
    if n_distinct == n:
        return None
    # Stacked tables each bring their own rising index.
    if np.all(steps != 0) and (1 + np.sum(steps < 0)) * _SHORTEST_STACKED_TABLE <= n:
        return True
    could_be_resampled = n_distinct > max(n / 3, 20) and values.min() <= 5 and values.max() <= n
    return None if could_be_resampled else False


def saved_indexes(
    columns: "Sequence[tuple[Hashable, pd.Series[Any]]]", source: str, quoted: bool = False
) -> list[int]:
    """The positions of the row indexes among the (name, column) pairs. "" is no name.

    `quoted` says that the first column is quoted though numbers are not, as R writes row names.
    """
    found: list[int] = []
    for position, (name, column) in enumerate(columns):
        leading = len(found) == position
        is_index: bool | None = False
        if name == "" and leading:
            row_names = quoted and not found and column.dtype.kind in "iuf" and column.is_unique
            is_index = row_names or _is_index(column)
        elif _PLACEHOLDER.fullmatch(str(name)):
            is_index = _is_index(column) is not False
        elif quoted and found and leading and _R_PLACEHOLDER.fullmatch(str(name)):
            is_index = _is_index(column) is True
        if is_index is None:
            raise InputError(
                f"The first column of {source} has no name, and its whole numbers, such as "
                f"{column.iloc[0]:.0f}, could be a saved row index or measurements. Delete it if "
                "it is an index, and name it in the header if it is a variable."
            )
        if is_index:
            found.append(position)
    return found
