"""The rows in order of time, and which of them follow each other without a gap."""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalanm.compute.arrays import Floats, Indices
from causalanm.errors import InputError
from causalanm.resampling.groups import Grouping
from causalanm.spelling import option

# As a share of the usual step: months differ by a tenth, and a clock's readings by a little.
_LEEWAY = 0.5


class Times(NamedTuple):
    """A column of times, `as_given` and as `numbers`."""

    name: str
    as_given: "pd.Series[Any]"
    numbers: Floats


def _dates(name: str, text: "pd.Series[Any]") -> "pd.Series[Any]":
    with suppress(ValueError):
        return pd.to_datetime(text, format="ISO8601", utc=True)
    # pandas infers no format from a year of two digits.
    text = text.str.replace(r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)\b", r"\g<1>20\2", regex=True)
    text = text.str.replace(r"^(\d\d?[-/.]\d\d?[-/.])(\d\d)\b", r"\g<1>19\2", regex=True)
    readings = []
    for day_first in (True, False):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            readings.append(pd.to_datetime(text, dayfirst=day_first, utc=True))
    if not readings:
        unread = pd.to_datetime(text, format="mixed", errors="coerce", utc=True).isna()
        raise InputError(
            f"The time column {name!r} must hold numbers, or dates in one form such as 2024-03-31, "
            f"and it has {text.iloc[unread.argmax()]!r}."
        )
    if not readings[0].equals(readings[-1]):
        example = text[readings[0] != readings[1]].iloc[0]
        raise InputError(
            f"In the time column {name!r}, {example!r} may have the day or the month first. Write "
            "the dates as in 2024-03-31."
        )
    return readings[0]


def read_times(name: str, series: "pd.Series[Any]") -> Times:
    """Of a column without missing values."""
    values = series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series
    if values.dtype.kind not in "iufmM":
        text = values.astype(str).str.strip()
        numbers = pd.to_numeric(text, errors="coerce")
        values = numbers if numbers.notna().mean() > 0.5 and len(text) else _dates(name, text)
    if values.dtype.kind in "iu" and 190000 < values.min() <= values.max() < 21000000:
        # Dates such as 20240331, or months such as 202403.
        digits = (values if values.min() > 19000000 else values * 100 + 1).astype(str)
        with suppress(ValueError):
            values = pd.to_datetime(digits, format="%Y%m%d")
    if values.dtype.kind in "mM":
        values = (values - values.min()).dt.total_seconds()
    if not (finite := np.isfinite(counts := values.to_numpy(np.float64, na_value=np.nan))).all():
        raise InputError(
            f"The time column {name!r} holds numbers, but also {series.iloc[finite.argmin()]!r}. "
            "Correct that cell."
        )
    return Times(name, series, counts)


def is_in_order(name: str, cells: "pd.Series[Any]", series: Grouping) -> bool:
    """Whether the dates never fall within a series, as far as they can be read."""
    known = series.members[cells.notna().to_numpy()[series.members]]
    try:
        steps = np.diff(read_times(name, cells.iloc[known]).numbers)
    except InputError:
        return True
    return not np.any((steps < 0) & (np.diff(series.labels[known]) == 0))


def _usual_step(steps: Floats) -> float:
    """The shortest that is at least half as common as the commonest."""
    lengths = np.quantile(steps, np.linspace(0.05, 0.95, 19), method="lower")
    near = [np.abs(steps - length) < _LEEWAY * length for length in lengths]
    counts = np.count_nonzero(near, axis=1)
    return float(np.median(steps[near[int(np.argmax(2 * counts >= counts.max()))]]))


class Timeline(NamedTuple):
    """Rows by series and time. `depths` counts, in that `order`, the rows since the last gap."""

    order: Indices
    depths: Indices

    @classmethod
    def of(cls, series: Indices, numbers: Floats, usual: float | None = None) -> "Timeline":
        order = np.lexsort((numbers, series))
        steps, same = np.diff(numbers[order]), np.diff(series[order]) == 0
        if same.any():
            usual = usual or _usual_step(steps[same])
            same &= np.abs(steps - usual) < _LEEWAY * usual
        return cls(order, Grouping(np.append(0, np.cumsum(~same))).places)


def first_repeat(series: Indices, times: Times) -> Indices:
    """Two rows of one series that have the same time, if there are any."""
    order = np.lexsort((times.numbers, series))
    repeats = np.flatnonzero((np.diff(times.numbers[order]) == 0) & (np.diff(series[order]) == 0))
    return order[repeats[0] : repeats[0] + 2] if len(repeats) else order[:0]


def check_distinct(series: Indices, times: Times, rows: Indices) -> None:
    if len(twice := first_repeat(series, times)):
        raise InputError(
            f"The time {times.as_given.iloc[twice[0]]} occurs twice in one series: {times.name!r} "
            f"has it in rows {rows[twice[0]] + 1} and {rows[twice[1]] + 1}. Keep one of them or, "
            f"if they belong to different subjects, name that column in {option('groups')}."
        )
