"""Listing and counting all DAGs on some nodes."""

import math
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import chain, combinations, product
from numbers import Integral
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError, listing
from causalanm.graphs.dag import Dag, Edge

if TYPE_CHECKING:
    import networkx as nx

Nodes = tuple[Hashable, ...]


def _subsets(nodes: Nodes, smallest: int) -> Iterator[Nodes]:
    return chain.from_iterable(
        combinations(nodes, size) for size in range(len(nodes), smallest - 1, -1)
    )


def _edge_sets(earlier: Nodes, last_layer: Nodes, remaining: Nodes) -> Iterator[tuple[Edge, ...]]:
    """Peeling off sources splits a DAG into layers in just one way, so none comes up twice."""
    if not remaining:
        yield ()
        return
    parent_sets = [
        near + far
        for near in _subsets(last_layer, 1 if last_layer else 0)
        for far in _subsets(earlier, 0)
    ]
    for layer in _subsets(remaining, 1):
        rest = tuple(node for node in remaining if node not in layer)
        for choice in product(parent_sets, repeat=len(layer)):
            edges = tuple(
                (parent, node)
                for node, parents in zip(layer, choice, strict=True)
                for parent in parents
            )
            for later in _edge_sets(earlier + last_layer, layer, rest):
                yield edges + later


def all_dags(nodes: Nodes) -> Iterator[Dag]:
    return (Dag(nodes, edges) for edges in _edge_sets((), (), nodes))


def enumerate_dags(nodes: Iterable[Hashable] | int) -> "Iterator[nx.DiGraph[Any]]":
    """Every DAG on `nodes` (names, or a number of nodes), once each and lazily.

    Examples
    --------
    >>> sorted(list(dag.edges) for dag in enumerate_dags(["a", "b"]))
    [[], [('a', 'b')], [('b', 'a')]]
    >>> sum(1 for dag in enumerate_dags(3))
    25
    """
    names = tuple(range(nodes) if isinstance(nodes, int | Integral) else nodes)
    if len(set(names)) < len(names):
        raise InputError(f"Each node must be named once, and these repeat: {listing(names)}.")
    return (dag.to_networkx() for dag in all_dags(names))


@cache
def count_dags(n_nodes: int) -> int:
    """Robinson's recurrence."""
    return n_nodes == 0 or sum(
        (-1) ** (k + 1) * math.comb(n_nodes, k) * 2 ** (k * (n_nodes - k)) * count_dags(n_nodes - k)
        for k in range(1, n_nodes + 1)
    )


def describe_count(n_nodes: int) -> str:
    """The number of DAGs in words, quick to work out for any number of nodes."""
    if n_nodes <= 12:
        return f"{count_dags(n_nodes):,}"
    return f"more than 10^{int(math.comb(n_nodes, 2) * math.log10(2)):,}"
