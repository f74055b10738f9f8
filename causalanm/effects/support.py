"""Whether the data have enough to say of the two values that are compared."""

from collections.abc import Sequence

import numpy as np

from causalanm.compute.arrays import Indices
from causalanm.effects.response import FEW_EVENTS
from causalanm.effects.settings import as_given, is_discrete, lies_in_a_gap, rows_at
from causalanm.errors import InputError
from causalanm.reporting import effects as words
from causalanm.smoothers.series import smooth_to_rough
from causalanm.tables.checks import Column
from causalanm.tables.scaling import Scale, standardised

_MOST_ROWS, _N_FUNCTIONS = 5000, 4
# A row has no like if, among those near it, fewer than this share come near the value.
_RARE, _N_BINS = 0.01, 10
# The share of the rows without a like, and of the variance in one row, that gets a note.
_UNSUPPORTED, _ONE_ROW = 0.2, 0.5


def _unsupported_share(cause: Column, covariates: Sequence[Column], value: float) -> float:
    """The share of the rows whose `covariates` all but rule out this value of the cause."""
    x = cause.values[0, :: (step := -(-cause.values.shape[1] // _MOST_ROWS))]
    discrete = is_discrete(cause)
    if not covariates:
        return 0.0
    target = 1.0 * rows_at(cause, value)[::step] if discrete else x
    functions = [np.ones((1, len(x)))]
    for column in covariates:
        own = Scale.of(column.values[0]).apply(column.values[0, ::step])
        functions.append(smooth_to_rough(own, column.categorical, _N_FUNCTIONS))
    design = np.concatenate(functions).T
    expected = design @ np.linalg.lstsq(design, target, rcond=1e-8)[0]
    bins = np.array_split(np.argsort(expected), min(_N_BINS, max(2, len(x) // 30)))
    if discrete:
        return float(np.mean([target[rows].mean() < _RARE * target.mean() for rows in bins]))
    return float(
        np.mean(
            [
                not x[rows].min() - x[rows].std() <= value <= x[rows].max() + x[rows].std()
                for rows in bins
            ]
        )
    )


def check_replicated(cause: Column, values: tuple[float, float], groups: Indices | None) -> None:
    """One row or group shows nothing of how much another would differ."""
    units = np.arange(cause.values.shape[1]) if groups is None else groups
    for value, label in zip(values, as_given(cause, np.array(values)), strict=True):
        if is_discrete(cause) and not np.ptp(units[rows_at(cause, value)]):
            unit = "row" if groups is None else "group"
            raise InputError(
                f"Only one {unit} has {cause.name!r} at {label!r}, so its effect cannot be told "
                f"from that {unit}'s own peculiarity. It takes at least two."
            )


def notes_on_support(
    cause: Column,
    outcome: Column,
    covariates: Sequence[Column],
    values: tuple[float, float],
    rows: Indices,
) -> list[str]:
    notes, (y,) = [], outcome.values
    for value, label in zip(values, as_given(cause, np.array(values)), strict=True):
        if (share := _unsupported_share(cause, covariates, value)) > _UNSUPPORTED:
            notes.append(words.no_overlap(cause.name, label, share))
        if lies_in_a_gap(cause, value):
            notes.append(words.in_a_gap(cause.name, value))
        own = y[rows_at(cause, value)] if is_discrete(cause) else y
        if (
            len(np.unique(y)) == 2
            and min(np.sum(own == y.min()), np.sum(own > y.min())) < FEW_EVENTS
        ):
            notes.append(words.FEW_EVENTS)
    squares = standardised(outcome.values)[0] ** 2
    if squares.max() > _ONE_ROW * len(squares):
        notes.append(words.one_row_decides(rows[squares.argmax()] + 1))
    return list(dict.fromkeys(notes))
