"""Names for a column's earlier values, such as `x[t-1]`, and the graph with its lags merged."""

import re
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import latent_projection

if TYPE_CHECKING:
    import networkx as nx

_LAGGED = re.compile(r"(.*?\S)\s*\[\s*t\s*(?:[-\u2212]\s*([0-9]{1,9})\s*)?\]", re.DOTALL)


class Lag(NamedTuple):
    """The value of `column` so many `steps` before."""

    column: Hashable
    steps: int

    @classmethod
    def spelled(cls, name: Hashable) -> "Lag | None":
        """What `name` looks like. `x[t]` is no step back."""
        match = _LAGGED.fullmatch(name) if isinstance(name, str) else None
        return cls(match[1], int(match[2] or 0)) if match else None

    def name(self, taken: Container[Hashable]) -> str:
        """Where a real column is called `x[t-1]`, the lag is `x[t-01]`."""
        steps = str(self.steps)
        while (name := f"{self.column}[t-{steps}]") in taken:
            steps = f"0{steps}"
        return name


Lags = Mapping[Hashable, Lag]
"""The nodes that are earlier values of a column."""


def summary_graph(dag: Dag, lags: Lags, columns: Iterable[Hashable]) -> "nx.DiGraph[Any]":
    """An edge wherever one column acts on another or on itself, with those `lags`."""
    steps = defaultdict(list)
    for cause, effect in latent_projection(dag).edges:
        lag = lags.get(cause, Lag(cause, 0))
        steps[lag.column, effect].append(lag.steps)
    graph = Dag(tuple(columns), ()).to_networkx()
    graph.add_edges_from((*edge, {"lags": sorted(own)}) for edge, own in steps.items())
    return graph


def unrolled(dag: Dag, lags: Lags, depth: int, taken: Container[Hashable]) -> Dag:
    """`dag` with its edges repeated at so many earlier times. The columns' names are `taken`."""

    def earlier(node: Hashable, steps: int) -> Hashable:
        column, own = lags.get(node, Lag(node, 0))
        return Lag(column, own + steps).name(taken) if steps else node

    times = range(depth + 1)
    nodes = dict.fromkeys(earlier(node, k) for k in times for node in dag.nodes)
    edges = dict.fromkeys((earlier(a, k), earlier(b, k)) for k in times for a, b in dag.edges)
    return Dag(
        tuple(nodes), tuple(edges), frozenset(earlier(n, k) for k in times for n in dag.latent)
    )
