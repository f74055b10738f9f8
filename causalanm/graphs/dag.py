"""A checked DAG, from any of the forms in which users give one."""

import os
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError
from causalanm.graphs.formats import arrow_text
from causalanm.graphs.formats.listing import Edge as Edge
from causalanm.graphs.formats.listing import Listing
from causalanm.graphs.formats.other_tools import from_networkx
from causalanm.graphs.formats.reading import is_a_path, parse_file, parse_text

if TYPE_CHECKING:
    import networkx as nx

GraphLike = Any
"""A `networkx.DiGraph`, a list of (cause, effect) pairs, a graph's text, or a file's path."""

_EXAMPLE = "a networkx.DiGraph, a list of (cause, effect) pairs, or text such as 'a -> b; b -> c'"


@dataclass(frozen=True)
class Dag:
    """Nodes and (cause, effect) edges: far lighter than a DiGraph, and hashable."""

    nodes: tuple[Hashable, ...]
    edges: tuple[Edge, ...]
    latent: frozenset[Hashable] = frozenset()
    """Those of the nodes that were not measured."""

    def __str__(self) -> str:
        return arrow_text.write(self.edges, self.nodes, latent=self.latent)

    @property
    def observed(self) -> tuple[Hashable, ...]:
        return tuple(node for node in self.nodes if node not in self.latent)

    def to_networkx(self) -> "nx.DiGraph[Any]":
        # Imported here because the command line's reports never need it.
        import networkx as nx

        graph: nx.DiGraph[Any] = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_nodes_from(self.latent, latent=True)
        graph.add_edges_from(self.edges)
        return graph

    def among(self, nodes: Iterable[Hashable]) -> "Dag":
        """The same edges on `nodes` and any latent ones, and sorted in their order."""
        hidden = sorted(self.latent, key=str)
        position = {node: index for index, node in enumerate([*nodes, *hidden])}
        edges = sorted(self.edges, key=lambda edge: (position[edge[0]], position[edge[1]]))
        return Dag(tuple(position), tuple(edges), self.latent)

    def causal_order(self) -> list[Hashable]:
        """The nodes with every cause before its effects. A cycle is an error."""
        sorter: TopologicalSorter[Hashable] = TopologicalSorter(dict.fromkeys(self.nodes, ()))
        for cause, effect in self.edges:
            sorter.add(effect, cause)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            raise InputError(
                f"The graph has a cycle: {arrow_text.write_path(error.args[1])}. A DAG has none, "
                "so remove or reverse one of these edges."
            ) from None

    def is_acyclic(self) -> bool:
        try:
            self.causal_order()
        except InputError:
            return False
        return True


def _listing(graph: GraphLike) -> Listing | Dag:
    if isinstance(graph, os.PathLike) or (isinstance(graph, str) and is_a_path(graph)):
        return parse_file(graph)
    if isinstance(graph, str):
        return parse_text(graph)
    if isinstance(graph, Dag | Listing):
        return graph
    if hasattr(graph, "is_directed"):
        return from_networkx(graph)
    # The rows of an adjacency matrix, or the keys of a mapping, could pass for edges.
    if not isinstance(graph, Iterable) or hasattr(graph, "shape") or hasattr(graph, "keys"):
        raise InputError(f"A DAG must be {_EXAMPLE}; this is a {type(graph).__name__}.")
    found = Listing()
    for pair in graph:
        paired = isinstance(pair, tuple | list) and len(pair) == 2
        if not paired or not all(isinstance(name, Hashable) for name in pair):
            raise InputError(f"{pair!r} is not a (cause, effect) pair. A DAG must be {_EXAMPLE}.")
        found.edges.append((pair[0], pair[1]))
    return found


def _unchanged(name: Hashable) -> Hashable:
    return name


def listed_graph(
    graph: GraphLike, find: Callable[[Hashable], Hashable] = _unchanged, *, hidden: bool = False
) -> Dag:
    """The nodes and edges of `graph`, cycles and all, with observed names passed through `find`.

    Latent nodes are an error unless `hidden`.
    """
    found = _listing(graph)
    if found.latent and not hidden:
        raise InputError(
            f"{min(map(str, found.latent))!r} is latent, and this allows for no hidden common "
            "cause. Remove it."
        )

    def named(node: Hashable) -> Hashable:
        return node if node in found.latent else find(node)

    edges = [(named(cause), named(effect)) for cause, effect in found.edges]
    names = [*map(named, found.nodes), *(node for edge in edges for node in edge)]
    return Dag(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(edges)), frozenset(found.latent))


def as_dag(
    graph: GraphLike, find: Callable[[Hashable], Hashable] = _unchanged, *, hidden: bool = False
) -> Dag:
    """`listed_graph`, checked for cycles."""
    dag = listed_graph(graph, find, hidden=hidden)
    dag.causal_order()
    return dag
