"""Listing and counting all DAGs on some nodes."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, reduce
from graphlib import TopologicalSorter
from itertools import islice
from numbers import Integral
from operator import or_
from typing import TYPE_CHECKING, Any

from causalanm.compute.limits import MOST_VARIABLES
from causalanm.errors import InputError, listing
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge, knowledge_about

if TYPE_CHECKING:
    import networkx as nx

Nodes = tuple[Hashable, ...]


def _reach(nodes: Nodes, edges: Iterable[Edge]) -> list[int]:
    """For each node, the mask of itself and its descendants."""
    children: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
    for cause, effect in edges:
        children[cause].append(effect)
    masks = {node: 1 << index for index, node in enumerate(nodes)}
    for node in TopologicalSorter(children).static_order():
        masks[node] = reduce(or_, map(masks.__getitem__, children[node]), masks[node])
    return list(masks.values())


def _joined(reach: list[int], cause: int, effect: int) -> list[int]:
    """`reach` with one more edge."""
    below = reach[effect]
    return [mask | below if mask >> cause & 1 else mask for mask in reach]


def _free_edges(nodes: Nodes, knowledge: Knowledge, reach: list[int]) -> Iterator[Edge]:
    """The edges that can each be added to the required ones, whose `reach` this is."""
    position = {node: index for index, node in enumerate(nodes)}
    for cause, effect in knowledge.optional_edges(nodes):
        if not reach[position[effect]] >> position[cause] & 1:
            yield cause, effect


def _additions(nodes: Nodes, free: Sequence[Edge], reach: list[int]) -> Iterator[tuple[Edge, ...]]:
    """The sets of `free` edges that leave no cycle.

    Each is an earlier one plus a later edge of the list, so none comes up twice.
    """
    # Only paths between the ends of free edges matter, however many other nodes there are.
    ends = {node for edge in free for node in edge}
    kept = [index for index, node in enumerate(nodes) if node in ends]
    position = {nodes[index]: place for place, index in enumerate(kept)}
    reach = [sum((reach[a] >> b & 1) << place for place, b in enumerate(kept)) for a in kept]
    stack: list[tuple[tuple[Edge, ...], list[int], int]] = [((), reach, 0)]
    yield ()
    while stack:
        edges, reach, first = stack.pop()
        for index in range(first, len(free)):
            cause, effect = position[free[index][0]], position[free[index][1]]
            if not reach[effect] >> cause & 1:
                grown = (*edges, free[index])
                stack.append((edges, reach, index + 1))
                stack.append((grown, _joined(reach, cause, effect), index + 1))
                yield grown
                break


def all_dags(nodes: Nodes, knowledge: Knowledge) -> Iterator[Dag]:
    reach = _reach(nodes, knowledge.required)
    for added in _additions(nodes, list(_free_edges(nodes, knowledge, reach)), reach):
        yield Dag(nodes, knowledge.required + added)


def count_admitted(nodes: Nodes, knowledge: Knowledge, most: int) -> int:
    """The number of DAGs that `knowledge` admits, or `most` + 1 if there are more."""
    reach = _reach(nodes, knowledge.required)
    position = {node: index for index, node in enumerate(nodes)}
    # Every subset of edges that fit together is a DAG too, so a few of them settle most cases.
    free, n_together, together = [], 0, reach
    for edge in _free_edges(nodes, knowledge, reach):
        free.append(edge)
        cause, effect = position[edge[0]], position[edge[1]]
        if not together[effect] >> cause & 1:
            n_together, together = n_together + 1, _joined(together, cause, effect)
        if 2**n_together > most or len(free) > most:
            return most + 1
    count = 0
    for count, added in enumerate(_additions(nodes, free, reach), 1):
        if count > most or 2 ** len(added) > most:
            return most + 1
    return count


class Enumeration(Iterator["nx.DiGraph[Any]"]):
    """An iterator of DAGs that can tell whether it is long without building them."""

    def __init__(self, nodes: Nodes, knowledge: Knowledge) -> None:
        self._nodes, self._knowledge = nodes, knowledge
        self._dags, self._n_taken = all_dags(nodes, knowledge), 0

    def __next__(self) -> "nx.DiGraph[Any]":
        dag = next(self._dags)
        self._n_taken += 1
        return dag.to_networkx()

    def has_more_than(self, count: int) -> bool:
        most = self._n_taken + count
        return count_admitted(self._nodes, self._knowledge, most) > most


def enumerate_dags(
    nodes: Iterable[Hashable] | int, *, knowledge: Knowledge | None = None
) -> "Iterator[nx.DiGraph[Any]]":
    """Every DAG on `nodes` that `knowledge` admits, once each and lazily.

    Parameters
    ----------
    nodes : iterable of names, or int
        The nodes, or their number; they are then 0, 1 and so on.
    knowledge : Knowledge, optional
        Edges that must or must not be there.

    Returns
    -------
    iterator of DiGraph
        There are 25 on three nodes, 543 on four and 29,281 on five.

    Raises
    ------
    InputError
        If a name repeats, there are over 1,000 nodes, or `knowledge` names another node.

    See Also
    --------
    rank_dags : Test and rank many DAGs.
    Knowledge : Edges that must or must not be there.

    Examples
    --------
    >>> sorted(list(dag.edges) for dag in enumerate_dags(["a", "b"]))
    [[], [('a', 'b')], [('b', 'a')]]
    >>> sum(1 for dag in enumerate_dags(3))
    25
    """
    given = range(nodes) if isinstance(nodes, int | Integral) else nodes
    # All pairs of the nodes are listed before the first DAG.
    names = tuple(islice(given, MOST_VARIABLES + 1))
    if len(names) > MOST_VARIABLES:
        raise InputError(
            f"The nodes are over the limit of {MOST_VARIABLES:,}. Choose some of them."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Each node must be named once, and these repeat: {listing(names)}.")
    return Enumeration(names, knowledge_about(knowledge, names))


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
