"""Listing and counting all DAGs on some nodes."""

import math
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, reduce
from itertools import permutations
from numbers import Integral
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError, listing
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge, knowledge_about

if TYPE_CHECKING:
    import networkx as nx

Nodes = tuple[Hashable, ...]


def all_dags(nodes: Nodes, knowledge: Knowledge) -> Iterator[Dag]:
    """Each DAG is the one before it plus a later edge of a fixed list, so none comes up twice."""
    position = {node: index for index, node in enumerate(nodes)}
    free = [
        e for e in permutations(nodes, 2) if knowledge.allows(e) and e not in knowledge.required
    ]

    def joined(reach: list[int], edge: Edge) -> list[int]:
        """`reach` has, for each node, the mask of itself and its descendants."""
        cause, below = position[edge[0]], reach[position[edge[1]]]
        return [mask | below if mask >> cause & 1 else mask for mask in reach]

    reach = reduce(joined, knowledge.required, [1 << index for index in range(len(nodes))])
    stack = [(knowledge.required, reach, 0)]
    yield Dag(nodes, knowledge.required)
    while stack:
        edges, reach, first = stack.pop()
        for index in range(first, len(free)):
            cause, effect = free[index]
            if not reach[position[effect]] >> position[cause] & 1:
                grown = (*edges, free[index])
                stack += [(edges, reach, index + 1), (grown, joined(reach, free[index]), index + 1)]
                yield Dag(nodes, grown)
                break


def enumerate_dags(
    nodes: Iterable[Hashable] | int, *, knowledge: Knowledge | None = None
) -> "Iterator[nx.DiGraph[Any]]":
    """Every DAG on `nodes` (names, or a number) that `knowledge` admits, once each and lazily.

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
    return (dag.to_networkx() for dag in all_dags(names, knowledge_about(knowledge, names)))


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
