"""One column's values as numbers or as categories, or the reason why they are neither."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.errors import InputError
from causalanm.spelling import option
from causalanm.tables.files.row_index import numbers_rows
from causalanm.tables.labels import check_labels, sorted_positions
from causalanm.tables.numerals import MOST_LABELS_LIKE_NUMBERS, is_numeral, plain_numerals

Rows = NDArray[np.intp]
"""The positions in the user's table of the rows in use."""

# Among words these could be categories, so they mean "missing" only among numbers.
_MISSING_AMONG_NUMBERS = {
    "none",
    "null",
    "nan",
    "na",
    "n/a",
    "n.a.",
    "missing",
    "-",
    "--",
    "?",
    ".",
    "*",
}
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d)\b.*")
_DIGITS_AND_MARKS = re.compile(r"[-+]?\d+([.,' ]\d+)+")
_ID_NAME = re.compile(r"(?i:(\b|_)id(\b|_))|[a-z]I[Dd]\b")
_INDEX_NAME = re.compile(r"index|idx|level_0|row|row_?names?|Unnamed: 0(\.\d+)?", re.IGNORECASE)
_COUNTER_NAME = re.compile(
    r"(\b|_)(index|idx|row|no|nr|number|unnamed|obs|subject|sample|participant|patient|case)(\b|_)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Column:
    """One checked variable.

    `values` has the shape (n_coordinates, n). If `categorical`, it holds positions in `levels`.
    Those are in their declared order, or else sorted; `ordered` says that they form a scale.
    Where `missing`, a usual value stands in.
    """

    name: Hashable
    values: NDArray[np.float64]
    levels: tuple[Hashable, ...] = ()
    ordered: bool = False
    missing: NDArray[np.bool_] | None = None

    @property
    def categorical(self) -> bool:
        return bool(self.levels)

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return np.zeros(self.values.shape[1], bool) if self.missing is None else self.missing

    def with_gaps(self, missing: NDArray[np.bool_]) -> "Column":
        """With its values spread over the rows that are not `missing`."""
        if not missing.any():
            return self
        values, shares = np.empty((len(self.values), len(missing))), np.arange(missing.sum())
        usual = np.quantile(self.values, 0.1 + 0.8 * (0.618 * shares % 1), axis=1, method="lower")
        values[:, ~missing], values[:, missing] = self.values, usual.T
        return replace(self, values=values, missing=missing)

    def as_given(self) -> Any:
        """A scalar column's numbers, or its labels."""
        if not self.levels:
            return np.where(self.gaps, np.nan, self.values[0])
        codes = np.where(self.gaps, -1, self.values[0].astype(np.intp))
        return pd.Categorical.from_codes(codes, pd.Index(self.levels))


def _numbers_in(levels: "pd.Index[Any]") -> NDArray[np.float64]:
    return pd.to_numeric(levels.to_numpy(object), errors="coerce").astype(np.float64)


def _factorised(name: Hashable, series: "pd.Series[Any]") -> tuple[Rows, "pd.Index[Any]"]:
    try:
        return pd.factorize(series)
    except TypeError:
        raise InputError(f"Column {name!r} must hold one number or word in each row.") from None


def is_missing(name: Hashable, series: "pd.Series[Any]") -> NDArray[np.bool_]:
    if series.dtype.kind == "f":
        # Arrow and masked columns can hold NaN beside their own nulls.
        return np.isnan(series.to_numpy(np.float64, na_value=np.nan))
    missing = np.asarray(pd.isna(series.array))
    if series.dtype.kind not in "OU" or isinstance(series.dtype, pd.CategoricalDtype):
        return missing
    codes, levels = _factorised(name, series)
    words = np.flatnonzero(np.isnan(_numbers_in(levels)))
    spelled = pd.Index([str(word).strip().lower() for word in levels[words].tolist()], dtype=object)
    blank, markers = spelled == "", spelled.isin(_MISSING_AMONG_NUMBERS)
    if markers.any() and not ((blank | markers).all() or 2 * len(words) < len(levels)):
        others = levels[words[~(blank | markers)]][:100]
        markers &= 2 * sum(is_numeral(str(other)) for other in others) > len(others)
        # Beside "10 mg" and "20 mg", "none" is a dose.
        if len(levels) <= MOST_LABELS_LIKE_NUMBERS:
            markers &= spelled != "none"
    absent = np.zeros(len(levels) + 1, bool)
    absent[words] = blank | markers
    return missing | absent[codes]


def _with_declared_order(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """Arrow's ordered dictionary as pandas' ordered categorical; any other column as it is."""
    if isinstance(series.dtype, pd.ArrowDtype) and getattr(
        series.dtype.pyarrow_dtype, "ordered", False
    ):
        return series.array.__arrow_array__().to_pandas()
    return series


def _looks_like_id(n_levels: int, n_rows: int) -> bool:
    return 2 * n_levels > n_rows and n_levels > 10


def _text_as_numbers(
    name: Hashable, codes: Rows, levels: "pd.Index[Any]", rows: Rows
) -> NDArray[np.float64] | None:
    """The number that each level spells, or None if the levels are labels."""
    numbers = _numbers_in(levels)
    if np.isnan(numbers).any():
        plain = plain_numerals(name, [str(level) for level in levels.tolist()])
        respelled = _numbers_in(pd.Index(plain, dtype=object))
        numbers = np.where(np.isnan(respelled), numbers, respelled)
    words = np.isnan(numbers)
    if not words.any():
        return numbers
    many_numbers = _looks_like_id(len(levels), len(codes)) and words.mean() < 0.8
    if 2 * words.sum() < len(levels) or words[codes].mean() < 0.1 or many_numbers:
        row = int(words[codes].argmax())
        raise InputError(
            f"Column {name!r} holds numbers, but row {rows[row] + 1} has "
            f"{levels[codes[row]]!r}. Correct that cell or, if these are categories, use words "
            "for all of them."
        )
    return None


def holds_dates(series: "pd.Series[Any]") -> bool:
    if series.dtype.kind in "mM" or isinstance(series.dtype, pd.PeriodDtype):
        return True
    first = series.iloc[:200].dropna() if series.dtype.kind in "OU" else series.iloc[:0]
    return len(first) > 0 and all(_DATE.fullmatch(str(cell)) for cell in first)


def _as_numbers(
    name: Hashable, series: "pd.Series[Any]", rows: Rows
) -> tuple[NDArray[np.float64], tuple[Hashable, ...]]:
    """The values and no levels, or the levels and their positions."""
    kind = series.dtype.kind
    if kind in "iuf":
        return series.to_numpy(np.float64), ()
    if kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers. Split it or leave it out.")
    codes, levels = _factorised(name, series)
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    if not declared and holds_dates(series):
        raise InputError(
            f"Column {name!r} holds dates or times, such as {str(levels[0])!r}. Convert it to "
            f"numbers or leave it out. If it orders the rows, pass it as {option('time')}."
        )
    if not declared and pd.api.types.infer_dtype(levels) != "boolean":
        numbers = _text_as_numbers(name, codes, levels, rows)
        if numbers is not None:
            return numbers[codes], ()
    if _looks_like_id(len(levels), len(series)):
        if not declared and all(_DIGITS_AND_MARKS.fullmatch(str(level)) for level in levels[:20]):
            raise InputError(
                f"Column {name!r} holds numbers such as {levels[0]!r}, whose decimal marks and "
                "thousands separators fit no usual form. Write them with a decimal point and no "
                "thousands separator, or leave the column out."
            )
        raise InputError(
            f"Column {name!r} has {len(levels)} different labels in {len(series)} rows, such as "
            f"{levels[0]!r}, like an ID. Leave it out, or convert it to plain numbers."
        )
    labels = levels.tolist()
    check_labels(name, codes, labels, rows, declared)
    # The order in which the labels first appear would make results depend on that of the rows.
    order = levels.argsort().tolist() if declared else sorted_positions(labels)
    return np.argsort(order).astype(np.float64)[codes], tuple(labels[i] for i in order)


def _is_numeric_id(name: Hashable, values: NDArray[np.float64]) -> bool:
    """Distinct whole numbers could be years or doses, so the name must say so too."""
    if _INDEX_NAME.fullmatch(str(name)):
        return not np.any(values % 1) and numbers_rows(values)
    certain = _ID_NAME.search(str(name))
    if not (certain or _COUNTER_NAME.search(str(name))) or np.any(values % 1):
        return False
    gaps = np.diff(np.sort(values))
    return bool(gaps.min() > 0 and (certain or gaps.max() == 1))


def checked_column(name: Hashable, frame: "Sequence[pd.Series[Any]]", rows: Rows) -> Column:
    """The variable whose coordinates, without missing values, are the series in `frame`."""
    frame = [_with_declared_order(series) for series in frame]
    converted = [_as_numbers(name, series, rows) for series in frame]
    values = np.array([numbers for numbers, _ in converted])
    if len({bool(levels) for _, levels in converted}) > 1:
        raise InputError(f"Variable {name!r} mixes numbers with categories. Split it in two.")
    low, high = values.min(axis=1), values.max(axis=1)
    if np.isinf([low, high]).any():
        infinite = np.isinf(values).any(axis=0)
        raise InputError(
            f"Column {name!r} is infinite in {infinite.sum()} of {len(infinite)} rows, first in "
            f"row {rows[infinite.argmax()] + 1}. Correct or drop those rows."
        )
    # A spread of a few units in the last place is rounding: 0.1 + 0.2 beside 0.3.
    if np.all(high <= low + 4 * np.abs(np.spacing(low))):
        raise InputError(
            f"Column {name!r} is constant, so it cannot depend on anything. Leave it out."
        )
    if len(values) == 1 and _is_numeric_id(name, values[0]):
        raise InputError(f"Column {name!r} numbers the rows, like an ID. Leave it out.")
    dtype = frame[0].dtype
    ordered = isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)
    return Column(name, values, converted[0][1], ordered)
