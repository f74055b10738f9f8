"""A selection cut down to some of its rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError
from causalanm.tables.checks import Column
from causalanm.tables.columns import Selection


def _at(column: Column, kept: NDArray[np.bool_], note: str) -> Column:
    values = column.values[:, kept]
    if not values.size or not np.ptp(values, axis=1).any():
        raise InputError(f"{note} Column {column.name!r} is constant in the rest. Leave it out.")
    if not column.categorical or len(values) > 1:
        return replace(column, values=values)
    used, codes = np.unique(values[0], return_inverse=True)
    levels = tuple(column.levels[int(code)] for code in used)
    return replace(column, values=codes[None].astype(np.float64), levels=levels)


def keep_rows(selection: Selection, kept: NDArray[np.bool_], note: str) -> Selection:
    """`note` says which rows were left out, and why."""
    if (n := int(kept.sum())) < 2 * len(selection.columns):
        raise InputError(f"{note} That leaves {n} rows, which are too few.")
    groups = selection.groups
    return replace(
        selection,
        columns=[_at(column, kept, note) for column in selection.columns],
        rows=selection.rows[kept],
        groups=None if groups is None else np.unique(groups[kept], return_inverse=True)[1],
        notes=(*selection.notes, note),
    )
