"""What shows whether rows are alike, once environments and lags have explained their part."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.resampling.groups import Grouping
from causalanm.tables.nodes import Nodes

_ROWS_PER_FUNCTION, _MOST_DEGREE = 8, 4


@dataclass(frozen=True, eq=False)
class Trace:
    name: Hashable
    traces: Floats


def trace(nodes: Nodes, node: int, values: Floats) -> Trace:
    """A table that is sorted by environment would look like a series, so each is ranked alone."""
    if nodes.indicators:
        codes = np.arange(1, len(nodes.indicators) + 1) @ nodes.values[nodes.indicators]
        order = np.lexsort((nodes.uniforms(node)[0], values, codes))
        groups, values = Grouping.of(codes[order].astype(np.intp)), np.empty(len(values))
        values[order] = (groups.places + 0.5) / groups.sizes[groups.labels]
    return Trace(nodes.names[node], values[None])


def _innovations(nodes: Nodes) -> Floats:
    """Each node less what the earlier values predict."""
    n, past = len(nodes.rows), nodes.features((*nodes.lagged, *nodes.levels))
    angles = np.pi * np.array([scaled_ranks(values) for values in past])
    degree = min(_MOST_DEGREE, n // (_ROWS_PER_FUNCTION * len(past)))
    waves = (np.cos(k * angles) for k in range(1, degree))
    design = np.concatenate([np.ones((1, n)), past, *waves, nodes.values[nodes.indicators]])
    present = nodes.values[: nodes.n_free]
    return present - np.linalg.lstsq(design.T, present.T, rcond=1e-8)[0].T @ design


def past_as_one(nodes: Nodes) -> list[Trace]:
    """The lags are alike from row to row, which does no harm while every noise is fresh."""
    stretch = np.arange(len(nodes.rows)) // 3
    wave = nodes.generator(0, "past").random(len(nodes.rows))[stretch]
    return [Trace("the lags", wave[None])] if nodes.lagged else []


def column_traces(nodes: Nodes) -> list[Trace]:
    """For a test that has no fits of its own to look at."""
    values = _innovations(nodes) if nodes.lagged else nodes.values[: nodes.n_free]
    return [*(trace(nodes, node, own) for node, own in enumerate(values)), *past_as_one(nodes)]
