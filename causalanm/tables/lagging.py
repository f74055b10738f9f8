"""Columns that are derived from the rows before each row."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from causalanm.compute.arrays import Indices
from causalanm.errors import InputError
from causalanm.graphs.lags import Lag
from causalanm.resampling.groups import Grouping
from causalanm.spelling import option
from causalanm.tables.checks import Column
from causalanm.tables.selection import Selection, column_at
from causalanm.tables.timeline import Timeline

MOST_LAGS = 1000


def _levels(columns: Sequence[Column], groups: Grouping, kept: Indices) -> list[Column]:
    """Each measurement's mean over the group's earlier rows.

    The mean of all its rows would carry the future, and so link each noise to the lags.
    """
    levels = []
    for column in (each for each in columns if len(each.levels) < 3):
        centred = column.values[0] - column.values[0].mean()
        sums = np.empty_like(centred)
        sums[groups.members] = np.cumsum(centred[groups.members]) - centred[groups.members]
        sums -= sums[groups.members[groups.places[groups.members] == 0]][groups.labels]
        # The overall mean counts as this many rows, which is few if the groups differ much.
        prior = groups.centred(centred).var() / (groups.means(centred).var() + 1e-300)
        if prior and np.ptp(level := (sums / (groups.places + prior))[kept]):
            levels.append(Column(level_name(column.name), level[None]))
    return levels


def level_name(column: Hashable) -> str:
    return f"usual {column} in the group"


def _too_many(most: int, n_left: int, fewest: int, timeline: Timeline) -> InputError:
    n_runs = int(np.count_nonzero(timeline.depths == 0))
    breaks = f" No lag bridges a gap or joins two series, and there are {n_runs:,} unbroken runs."
    if not most:
        return InputError(f"Too few rows: it takes {fewest:,}, and the data have {n_left}.")
    return InputError(
        f"Too few rows for {'a lag' if most == 1 else 'lags'} of {most:,}: {n_left:,} of the "
        f"{len(timeline.order):,} rows have that many just before them, and it takes {fewest:,}."
        f"{breaks if n_runs > 1 else ''} Use fewer {option('lags')} or columns, or more rows."
    )


def lagged(
    selection: Selection,
    timeline: Timeline,
    wanted: Mapping[Hashable, Lag],
    fewest_rows: int,
    window: int = 0,
) -> Selection:
    """The `wanted` columns in order of time. With a `window`, each is a vector of its lags."""
    most = max(window, *(lag.steps for lag in wanted.values()))
    places, order = np.flatnonzero(timeline.depths >= most), timeline.order
    if len(places) < fewest_rows:
        raise _too_many(most, len(places), fewest_rows, timeline)
    sources = {column.name: column for column in selection.columns}
    note = f"A lag of {most:,} leaves {len(places):,} rows."

    def shifted(name: Hashable, lag: Lag) -> Column:
        source = replace(sources[lag.column], name=name)
        if not window:
            return column_at(source, order[places - lag.steps], note)
        parts = [source.values[:, order[places - steps]] for steps in range(window + 1)]
        gaps = np.any([source.gaps[order[places - k]] for k in range(window + 1)], axis=0)
        return replace(source, values=np.concatenate(parts), ordered=False, missing=gaps)

    kept, levels = order[places], []
    if selection.groups is not None and most and not window:
        in_order = [replace(c, values=c.values[:, order]) for c in selection.columns]
        levels = _levels(in_order, Grouping(selection.groups[order]), places)
    gaps = np.count_nonzero(timeline.depths == 0) > 1
    lost = (
        f"{len(kept):,} of {len(order):,} rows were used. The others come too soon after a gap, "
        "or after the start of their series, to have their lags."
    )
    return replace(
        selection.at(kept, note),
        columns=[shifted(name, lag) for name, lag in wanted.items()],
        levels=levels,
        notes=(*selection.notes, lost) if most and gaps else selection.notes,
    )
