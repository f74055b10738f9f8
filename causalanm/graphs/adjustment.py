"""What to hold fixed so that a comparison shows a total effect."""

from collections import deque
from collections.abc import Collection, Hashable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.graphs.formats.listing import Written
from causalanm.graphs.formats.names import quote

if TYPE_CHECKING:
    import networkx as nx


def _open_path(
    graph: "nx.DiGraph[Any]", start: Hashable, end: Hashable, given: Collection[Hashable]
) -> list[Hashable]:
    """A shortest walk that `given` does not block. It turns back at any node that is given."""
    paths, seen = deque([([start], False)]), set()
    while True:
        path, by_its_head = paths.popleft()
        if (node := path[-1]) == end:
            return path
        if (node, by_its_head) not in seen:
            seen.add((node, by_its_head))
            if node not in given:
                paths += [([*path, child], True) for child in graph.succ[node]]
            if by_its_head == (node in given):
                paths += [([*path, parent], False) for parent in graph.pred[node]]


def _spelled(path: list[Hashable], dag: Dag) -> str:
    unnamed = dag.latent.difference(Written.of(dag.nodes, dag.edges, dag.latent).latent)
    text, edges = quote(path[0]), set(dag.edges)
    for a, b in (step for step in pairwise(path) if step[1] not in unnamed):
        text += f" {'<->' if a in unnamed else '->' if (a, b) in edges else '<-'} {quote(b)}"
    return text


def adjustment_set(
    dag: Dag, cause: Hashable, outcome: Hashable, costly: Collection[Hashable] = ()
) -> list[Hashable] | None:
    """A valid set, in the DAG's order, or None if no path leads from `cause` to `outcome`.

    It has the other causes of the outcome and of the nodes between the two, which gives the least
    variance (Henckel, Perković and Maathuis 2022). `costly` ones are taken only if they are needed.
    """
    import networkx as nx

    graph = dag.to_networkx()
    between = nx.descendants(graph, cause) & {outcome, *nx.ancestors(graph, outcome)}
    if not between:
        return None
    forbidden = {cause}.union(between, *(nx.descendants(graph, node) for node in between))
    allowed = set(dag.observed) - forbidden
    wanted = allowed.intersection(parent for node in between for parent in graph.pred[node])
    graph.remove_edges_from((cause, node) for node in between)
    for usable in (allowed.difference(costly), allowed):
        included = wanted.difference(costly)
        found = nx.find_minimal_d_separator(
            graph, cause, outcome, included=included, restricted=usable
        )
        if found is not None:
            return [node for node in dag.nodes if node in found]
    best = allowed & (nx.ancestors(graph, cause) | nx.ancestors(graph, outcome))
    raise InputError(
        f"The effect of {quote(cause)} on {quote(outcome)} cannot be estimated by adjustment: the "
        f"path {_spelled(_open_path(graph, cause, outcome, best), dag)} is open, and no choice of "
        "measured columns closes it without opening another. Measure the hidden cause on it, or "
        f"set {quote(cause)} in an experiment."
    )
