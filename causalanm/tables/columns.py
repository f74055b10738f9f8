"""From whatever holds the user's data to named, checked columns."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.errors import InputError, did_you_mean, listing

Data = Any
"""A pandas or Polars frame, a 2-D array, a mapping of name to column, or a list of columns."""

MOST_ROWS = 10_000_000


@dataclass(frozen=True, eq=False)
class Column:
    """One checked variable.

    `values` has the shape (n_coordinates, n). If `categorical`, it holds the levels' codes.
    """

    name: Hashable
    values: NDArray[np.float64]
    categorical: bool = False


def plain_names(names: Iterable[Hashable]) -> list[str | int]:
    """Column names as JSON can hold them."""
    return [int(name) if isinstance(name, Integral) else str(name) for name in names]


class Table:
    """The user's data by column name. A column is checked only when it is used."""

    def __init__(self, data: Data) -> None:
        self.index = data.index if isinstance(data, pd.DataFrame) else None
        if isinstance(data, pd.DataFrame | Mapping):
            named = list(data.items())
        elif hasattr(data, "get_columns"):
            named = [(series.name, _from_polars(series)) for series in data.get_columns()]
        elif isinstance(data, list | tuple):
            named = list(enumerate(data))
        elif isinstance(data, np.ndarray) and data.dtype.names:
            named = [(name, data[name]) for name in data.dtype.names]
        elif np.ndim(data) == 2:
            named = list(enumerate((data if np.ma.isMA(data) else np.asarray(data)).T))
        else:
            way_out = " Read a file with read_table first." if isinstance(data, str) else ""
            raise InputError(
                "data must be a data frame, a 2-D array or a mapping of name to column, with one "
                f"column per variable; this is a {type(data).__name__}.{way_out}"
            )
        self._raw: dict[Hashable, Any] = dict(named)
        self._uses = Counter(name for name, _ in named)
        self.names = list(self._raw)

    def find(self, name: Hashable) -> Hashable:
        """The column called `name`. Graph text spells the column 0 as "0"."""
        if isinstance(name, Hashable) and name in self._raw:
            return name
        for candidate in self.names:
            if str(candidate) == str(name):
                return candidate
        raise InputError(
            f"{name!r} is not a column of the data.{did_you_mean(name, self.names)} "
            f"The columns are {listing(self.names)}."
        )

    def columns(self, names: Collection[Hashable], *, fewest_rows: int) -> list[Column]:
        """Check the named columns, and report all their problems at once."""
        if len(names) < 2:
            raise InputError(
                f"At least two variables are needed, and there is {len(names) or 'none'}"
                + (f": {listing(names)}." if names else ".")
            )
        if repeated := [name for name in names if self._uses[name] > 1]:
            raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
        frames = {name: _as_frame(name, self._raw[name]) for name in names}
        _check_rows({name: len(frame[0]) for name, frame in frames.items()}, fewest_rows)
        columns, problems = [], []
        for name, frame in frames.items():
            try:
                columns.append(_checked(name, frame))
            except InputError as problem:
                problems.append(str(problem))
        if problems:
            raise InputError("\n".join(problems))
        return columns


def _from_polars(series: Any) -> Any:
    # Polars' own conversion to pandas needs PyArrow.
    return series.to_numpy() if series.dtype.is_numeric() else pd.Series(series.to_list())


def _as_frame(name: Hashable, raw: Any) -> "list[pd.Series[Any]]":
    """One series per coordinate of the variable."""
    if isinstance(raw, pd.Series):
        return [raw]
    if type(raw) is np.ndarray and raw.ndim == 1:
        return [pd.Series(raw, copy=False)]
    try:
        if hasattr(raw, "to_list") and hasattr(raw, "null_count"):
            raw = _from_polars(raw)
        if np.ndim(raw) in (1, 2) and (frame := pd.DataFrame(raw)).shape[1]:
            return [series for _, series in frame.items()]
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Variable {name!r} must be a column of values, or a 2-D array with a row per observation."
    )


def _check_rows(lengths: dict[Hashable, int], fewest_rows: int) -> None:
    first, n = next(iter(lengths.items()))
    for name, length in lengths.items():
        if length != n:
            raise InputError(
                f"Variable {first!r} has {n} rows but {name!r} has {length}. "
                "Every variable needs one value in each row."
            )
    if n < fewest_rows:
        raise InputError(
            f"Too few rows: {len(lengths)} variables need at least {fewest_rows} rows, and the "
            f"data have {n}. Add rows or use fewer variables."
        )
    if n > MOST_ROWS:
        raise InputError(f"{n:,} rows are over the limit of {MOST_ROWS:,}. Use a random sample.")


def _checked(name: Hashable, frame: "list[pd.Series[Any]]") -> Column:
    missing = np.any([pd.isna(series.array) for series in frame], axis=0)
    if missing.any():
        raise InputError(
            f"Column {name!r} is missing {missing.sum()} of {len(missing)} values, the first in "
            f"row {missing.argmax() + 1}. Drop those rows or leave the column out."
        )
    converted = [_as_numbers(name, series) for series in frame]
    values = np.array([numbers for numbers, _ in converted])
    kinds = {categorical for _, categorical in converted}
    if len(kinds) > 1:
        raise InputError(f"Variable {name!r} mixes numbers with categories. Split it in two.")
    infinite = np.isinf(values).any(axis=0)
    if infinite.any():
        raise InputError(
            f"Column {name!r} is infinite in {infinite.sum()} of {len(infinite)} rows, first in "
            f"row {infinite.argmax() + 1}. Correct or drop those rows."
        )
    # A spread of a few units in the last place is rounding: 0.1 + 0.2 beside 0.3.
    low, high = values.min(axis=1), values.max(axis=1)
    if np.all(high <= low + 4 * np.abs(np.spacing(low))):
        raise InputError(
            f"Column {name!r} is constant, so it cannot depend on anything. Leave it out."
        )
    return Column(name, values, kinds.pop())


def _as_numbers(name: Hashable, series: "pd.Series[Any]") -> tuple[NDArray[np.float64], bool]:
    """The values, or the codes of the levels, and whether they are codes."""
    kind = series.dtype.kind
    if kind in "iuf":
        return series.to_numpy(np.float64), False
    if kind in "cmM":
        what = "complex numbers" if kind == "c" else "dates or times"
        raise InputError(f"Column {name!r} holds {what}. Convert it to numbers or leave it out.")
    try:
        codes, levels = pd.factorize(series)
    except TypeError:
        raise InputError(f"Column {name!r} must hold one number or word in each row.") from None
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    if not declared and pd.api.types.infer_dtype(levels) != "boolean":
        numbers = pd.to_numeric(levels.to_numpy(object), errors="coerce").astype(np.float64)
        words = np.isnan(numbers)
        if not words.any():
            return numbers[codes], False
        if 2 * words.sum() < len(levels):
            row = int(words[codes].argmax())
            raise InputError(
                f"Column {name!r} holds numbers, but row {row + 1} has {series.iloc[row]!r}. "
                "Correct that cell."
            )
    if 2 * len(levels) > len(series) and len(levels) > 10:
        raise InputError(
            f"Column {name!r} has {len(levels)} different labels in {len(series)} rows, such as "
            f"{levels[0]!r}, like an ID or a date. Leave it out, or convert it to plain numbers."
        )
    return codes.astype(np.float64), True
