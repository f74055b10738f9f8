"""One column's values as numbers or as categories, or the reason why they are neither."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.errors import InputError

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
}
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d)\b.*")
_ID_NAME = re.compile(r"(?i:(\b|_)id(\b|_))|[a-z]I[Dd]\b")
_COUNTER_NAME = re.compile(
    r"(\b|_)(index|idx|row|no|nr|number|unnamed|obs|subject|sample|participant|patient|case)(\b|_)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Column:
    """One checked variable.

    `values` has the shape (n_coordinates, n). If `categorical`, it holds positions in `levels`.
    `ordered` is true where the user declared that the order of `levels` has a meaning.
    """

    name: Hashable
    values: NDArray[np.float64]
    levels: tuple[Hashable, ...] = ()
    ordered: bool = False

    @property
    def categorical(self) -> bool:
        return bool(self.levels)

    def as_given(self) -> Any:
        """A scalar column's numbers, or its labels."""
        if not self.levels:
            return self.values[0]
        return pd.Categorical.from_codes(self.values[0].astype(np.intp), pd.Index(self.levels))


def _numbers_in(levels: "pd.Index[Any]") -> NDArray[np.float64]:
    return pd.to_numeric(levels.to_numpy(object), errors="coerce").astype(np.float64)


def _factorised(name: Hashable, series: "pd.Series[Any]") -> tuple[Rows, "pd.Index[Any]"]:
    try:
        return pd.factorize(series)
    except TypeError:
        raise InputError(f"Column {name!r} must hold one number or word in each row.") from None


def is_missing(name: Hashable, series: "pd.Series[Any]") -> NDArray[np.bool_]:
    missing = np.asarray(pd.isna(series.array))
    if series.dtype.kind != "O" or isinstance(series.dtype, pd.CategoricalDtype):
        return missing
    codes, levels = _factorised(name, series)
    words = np.isnan(_numbers_in(levels))
    spelled = levels[words].astype(str).str.strip().str.lower()
    blank = np.zeros(len(levels) + 1, bool)
    only_spellings = spelled.isin([*_MISSING_AMONG_NUMBERS, ""]).all()
    blank[:-1][words] = (spelled == "") | (only_spellings or 2 * words.sum() < len(levels)) & (
        spelled.isin(_MISSING_AMONG_NUMBERS)
    )
    return missing | blank[codes]


def _check_spellings(name: Hashable, codes: Rows, levels: "pd.Index[Any]", rows: Rows) -> None:
    """A variant of a label is probably a slip. Short ones, such as AA and Aa, may be meant."""
    counts, usual = np.bincount(codes), dict[str, int]()
    for level in np.argsort(-counts, kind="stable").tolist():
        key = " ".join(unicodedata.normalize("NFKC", str(levels[level])).casefold().split())
        first = usual.setdefault(key.rstrip("."), level)
        if first != level and len(key) > 2:
            raise InputError(
                f"Column {name!r} has both {levels[first]!r} and, in row "
                f"{rows[np.argmax(codes == level)] + 1}, {levels[level]!r}. Spell them alike if "
                "they are one category, and more differently if they are two."
            )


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
    dated = not declared and all(_DATE.fullmatch(str(level)) for level in levels[:20])
    if kind in "mM" or dated:
        raise InputError(
            f"Column {name!r} holds dates or times, such as {str(levels[0])!r}. Convert it to "
            "numbers or leave it out."
        )
    if not declared and pd.api.types.infer_dtype(levels) != "boolean":
        numbers = _numbers_in(levels)
        words = np.isnan(numbers)
        if not words.any():
            return numbers[codes], ()
        if 2 * words.sum() < len(levels) or words[codes].mean() < 0.1:
            row = int(words[codes].argmax())
            raise InputError(
                f"Column {name!r} holds numbers, but row {rows[row] + 1} has "
                f"{series.iloc[row]!r}. Correct that cell or, if these are categories, use words "
                "for all of them."
            )
    if 2 * len(levels) > len(series) and len(levels) > 10:
        raise InputError(
            f"Column {name!r} has {len(levels)} different labels in {len(series)} rows, such as "
            f"{levels[0]!r}, like an ID. Leave it out, or convert it to plain numbers."
        )
    if not declared:
        _check_spellings(name, codes, levels, rows)
    return codes.astype(np.float64), tuple(levels)


def _is_numeric_id(name: Hashable, values: NDArray[np.float64]) -> bool:
    """Distinct whole numbers could be years or doses, so the name must say so too."""
    certain = _ID_NAME.search(str(name))
    if not (certain or _COUNTER_NAME.search(str(name))) or np.any(values % 1):
        return False
    gaps = np.diff(np.sort(values))
    return bool(gaps.min() > 0 and (certain or gaps.max() == 1))


def checked_column(name: Hashable, frame: "Sequence[pd.Series[Any]]", rows: Rows) -> Column:
    """The variable whose coordinates, without missing values, are the series in `frame`."""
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
    return Column(name, values, converted[0][1])
