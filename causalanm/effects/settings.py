"""The values to which the cause is set, and the outcome's value that counts as the event."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from causalanm.compute.arrays import Floats, Mask
from causalanm.errors import InputError, did_you_mean, listing
from causalanm.spelling import option, spelled
from causalanm.tables.checks import Column
from causalanm.tables.coding import MOST_ORDINAL_VALUES

_N_POINTS, _TAIL = 31, 0.005
# As a share of the range: a value this far from one that was seen is that one, or far from all.
_ROUNDING, _GAP = 0.002, 0.1
_CONTROL = re.compile(
    r"(control|ctrl|placebo|none|no|sham|usual|standard|baseline|untreated|vehicle)\b.*",
    re.IGNORECASE,
)


def _code(cause: Column, label: Any) -> float:
    for code, level in enumerate(cause.levels):
        if level == label or str(level) == str(label):
            return float(code)
    raise InputError(
        f"{cause.name!r} has the categories {listing(cause.levels)}, and {label!r} is not among "
        f"them.{did_you_mean(label, cause.levels)}"
    )


def _number(cause: Column, given: Any) -> float:
    try:
        value = float(given)
    except (TypeError, ValueError):
        raise InputError(f"{cause.name!r} takes plain numbers, not {given!r}.") from None
    low, high = cause.values.min(), cause.values.max()
    slacks = _ROUNDING * np.minimum(np.abs([low, high]), high - low)
    if not low - slacks[0] <= value <= high + slacks[1]:
        raise InputError(
            f"{cause.name!r} runs from {low:.6g} to {high:.6g} in these data, and {value:g} lies "
            f"outside that range. An effect there would be extrapolation, so choose "
            f"{option('values')} within it."
        )
    return float(np.clip(value, low, high))


def chosen_values(cause: Column, values: Any) -> tuple[float, float]:
    """As they stand in the column. By default the quartiles, or from a control to another label."""
    if values is None and cause.categorical:
        looks = [bool(_CONTROL.fullmatch(str(level))) for level in cause.levels]
        control = looks.index(True) if any(looks) else 0
        return float(control), float(control == 0)
    if values is None:
        low, high = np.quantile(cause.values, [0.25, 0.75], method="nearest")
        if low == high:
            above = cause.values[cause.values > low]
            others = above if len(above) else cause.values[cause.values < low]
            low, high = sorted([low, np.quantile(others, 0.5, method="nearest")])
        return float(low), float(high)
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != 2:
        example = spelled(python="values=(0, 10)", command="--values 0 10")
        raise InputError(f"{option('values')} must be two, from and to, as in {example}.")
    start, end = ((_code if cause.categorical else _number)(cause, each) for each in values)
    if start == end:
        raise InputError(f"The two {option('values')} are the same. Give one to move to.")
    return start, end


def curve_values(cause: Column, chosen: tuple[float, float]) -> Floats:
    """Every value if they are few, and else round ones without the sparse tails."""
    points = np.unique(cause.values)
    if not cause.categorical and len(points) > _N_POINTS:
        low, high = np.quantile(cause.values, [_TAIL, 1 - _TAIL])
        unit = 10.0 ** np.floor(np.log10((high - low or np.ptp(points)) / _N_POINTS))
        step = next(k * unit for k in (1, 2, 5, 10) if k * unit * _N_POINTS * 1.5 >= high - low)
        points = np.round(
            np.arange(np.ceil(low / step), high / step) * step, 12 - int(np.log10(unit))
        )
    return np.union1d(points, chosen)


def lies_in_a_gap(cause: Column, value: float) -> bool:
    """Whether no row comes near `value`, although it lies within their range."""
    seen = np.unique(cause.values)
    reach = _ROUNDING if len(seen) <= _N_POINTS else _GAP
    return bool(np.abs(seen - value).min() > reach * np.ptp(seen))


def is_discrete(column: Column) -> bool:
    return column.categorical or len(np.unique(column.values)) <= MOST_ORDINAL_VALUES


def rows_at(cause: Column, value: float) -> Mask:
    """Of a discrete cause, the rows that have the nearest value."""
    (values,) = cause.values
    return np.asarray(values == values[np.abs(values - value).argmin()])


def as_given(cause: Column, values: Floats) -> list[Any]:
    return [cause.levels[int(v)] for v in values] if cause.categorical else values.tolist()


def with_event(outcome: Column, event: Any) -> tuple[Column, Hashable | None]:
    """The outcome as numbers and, if those are a yes or no, the value whose chance is meant."""
    (values,), labels = outcome.values, outcome.levels
    if event is None and len(labels) > 2:
        raise InputError(
            f"The outcome {outcome.name!r} has the categories {listing(labels)}, which have no "
            f"mean. Name one in {option('event')} for its chance, or code them as numbers."
        )
    if event is None and labels:
        event = next((each for each in labels if str(each).lower() in ("yes", "true")), labels[1])
    if event is None:
        return outcome, 1 if np.isin(values, (0, 1)).all() else None
    code = _code(outcome, event) if labels else _number(outcome, event)
    if not (values == code).any():
        raise InputError(f"The outcome {outcome.name!r} is never {event!r}. Name another event.")
    named = labels[int(code)] if labels else int(code) if code.is_integer() else code
    return replace(outcome, values=1.0 * (outcome.values == code), levels=()), named
