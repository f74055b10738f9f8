"""Checked columns, and the same cut down to some of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causalanm.compute.arrays import Indices, Mask
from causalanm.errors import InputError
from causalanm.tables.checks import Column, Rows


def column_at(column: Column, kept: Mask | Indices, note: str) -> Column:
    """`note` says which rows were left out, should the rest be constant."""
    values = column.values[:, kept]
    if not values.size or not np.ptp(values, axis=1).any():
        raise InputError(f"{note} Column {column.name!r} is constant in the rest. Leave it out.")
    column = column if column.missing is None else replace(column, missing=column.missing[kept])
    if not column.categorical or len(values) > 1:
        return replace(column, values=values)
    used, codes = np.unique(values[0], return_inverse=True)
    levels = tuple(column.levels[int(code)] for code in used)
    return replace(column, values=codes[None].astype(np.float64), levels=levels)


@dataclass(frozen=True, eq=False)
class Selection:
    """Checked columns, cut down to `rows`. `groups` numbers each of those rows' cluster."""

    columns: list[Column]
    rows: Rows
    groups: Rows | None
    notes: tuple[str, ...]
    environment: Column | None = None
    levels: Sequence[Column] = ()
    """In a panel with lags, what stands for each group's own level."""

    def at(self, kept: Mask | Indices, note: str) -> "Selection":
        groups = self.groups
        return replace(
            self,
            columns=[column_at(column, kept, note) for column in self.columns],
            rows=self.rows[kept],
            groups=None if groups is None else np.unique(groups[kept], return_inverse=True)[1],
            environment=self.environment and column_at(self.environment, kept, note),
            levels=[replace(each, values=each.values[:, kept]) for each in self.levels],
        )


def keep_rows(selection: Selection, kept: Mask, note: str) -> Selection:
    """`note` says which rows were left out, and why."""
    if (n := int(kept.sum())) < 2 * len(selection.columns):
        raise InputError(f"{note} That leaves {n} rows, which are too few.")
    return replace(selection.at(kept, note), notes=(*selection.notes, note))


def complete_rows(selection: Selection, fewest_rows: int, among: slice = slice(None)) -> Selection:
    """Without the rows that have a gap `among` the columns."""
    gapped = [column for column in selection.columns[among] if column.gaps.any()]
    if not gapped:
        return selection
    kept = ~np.any([column.gaps for column in gapped], axis=0)
    counts = "; ".join(f"{column.name!r} is missing {column.gaps.sum():,}" for column in gapped)
    note = f"{kept.sum():,} of {len(kept):,} rows are complete, and were used: {counts}."
    if kept.sum() < fewest_rows:
        raise InputError(f"Too few rows: only {kept.sum()} are complete, as {counts}.")
    return keep_rows(selection, kept, note)
