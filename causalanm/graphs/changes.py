"""Changes to one edge of a DAG."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.formats.listing import common_cause
from causalanm.graphs.formats.names import quote


class Change(NamedTuple):
    """To "reverse", `edge` is the edge as it stood. To "confound" is to add a hidden cause."""

    action: Literal["add", "reverse", "remove", "confound"]
    edge: Edge

    @property
    def arrow(self) -> Edge:
        """The edge as it stands once it is added or reversed."""
        return self.edge[::-1] if self.action == "reverse" else self.edge

    def __str__(self) -> str:
        verb, arrow = ("add", "<->") if self.action == "confound" else (self.action, "->")
        return f"{verb} {quote(self.edge[0])} {arrow} {quote(self.edge[1])}"


def changed(dag: Dag, changes: Iterable[Change]) -> Dag:
    """`dag` after `changes`. It may have a cycle."""
    edges, latent = dict.fromkeys(dag.edges), set(dag.latent)
    for change in changes:
        action, edge = change
        if action in ("reverse", "remove"):
            del edges[edge]
        if action == "confound":
            latent.add(hidden := common_cause(edge))
            edges |= dict.fromkeys((hidden, end) for end in edge)
        elif action != "remove":
            edges[change.arrow] = None
    return Dag((), tuple(edges), frozenset(latent)).among(dag.observed)


def reversals(dag: Dag, turned: Dag) -> list[Change]:
    """What makes `turned` of `dag`, given that only arrows differ."""
    kept = set(turned.edges)
    return [Change("reverse", edge) for edge in dag.edges if edge not in kept]
