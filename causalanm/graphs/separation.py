"""The conditional independences that a DAG implies."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from causalanm.graphs.dag import Dag, Edge

Parents = Sequence[Collection[int]]
"""Each node's parents, where the nodes are numbered from 0."""


def _reached(
    start: Collection[int], steps: Parents, among: Collection[int] | None = None
) -> set[int]:
    reached, frontier = set(start), list(start)
    while frontier:
        for node in steps[frontier.pop()]:
            if node not in reached and (among is None or node in among):
                reached.add(node)
                frontier.append(node)
    return reached


def _partners(n_nodes: int, confounded: Collection[tuple[int, int]]) -> list[set[int]]:
    partners: list[set[int]] = [set() for _ in range(n_nodes)]
    for first, second in confounded:
        partners[first].add(second)
        partners[second].add(first)
    return partners


class Confounding(NamedTuple):
    """What hidden causes do to the noises."""

    leaders: tuple[int, ...]
    """For each node, the first of those that a chain of hidden causes links it to."""
    left_out: frozenset[int]
    """The nodes that share a hidden cause with their own ancestor, which biases their fit."""

    @classmethod
    def of(cls, parents: Parents, confounded: Collection[tuple[int, int]]) -> "Confounding":
        partners, nodes = _partners(len(parents), confounded), range(len(parents))
        biased = (n for n in nodes if partners[n] and partners[n] & _reached([n], parents))
        return cls(tuple(min(_reached([node], partners)) for node in nodes), frozenset(biased))


def implied_independences(
    parents: Parents, confounded: Collection[tuple[int, int]] = (), n_free: int | None = None
) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """Triples (given, x, y): each node x against each y that is not its descendant.

    Without hidden causes, x's parents are given. With them, so are the nodes that are linked to x
    by a chain of `confounded` pairs among the ancestors of the two, and their parents (Richardson
    2003). If y is one of those, no set separates the two. Nothing is implied of the causes of
    the nodes after the first `n_free`.
    """
    nodes = range(len(parents))
    ancestors = [_reached([node], parents) for node in nodes]
    partners = _partners(len(parents), confounded)

    def blanket(x: int, y: int) -> set[int]:
        district = _reached([x], partners, ancestors[x] | ancestors[y]) if partners[x] else {x}
        return district.union(*(parents[node] for node in district)) - {x}

    for x in nodes[:n_free]:
        for y in nodes:
            apart = x not in ancestors[y] and y not in partners[x]
            if apart and y not in (given := blanket(x, y)):
                twin = y < x and y not in ancestors[x] and blanket(y, x) == given
                if not twin:
                    yield tuple(sorted(given)), x, y


class Projection(NamedTuple):
    """The arrows between observed nodes, and the pairs of them that share a hidden cause."""

    edges: tuple[Edge, ...]
    confounded: list[Edge]

    @property
    def n_links(self) -> int:
        return len(self.edges) + len(self.confounded)


def latent_projection(dag: Dag) -> Projection:
    if not dag.latent:
        return Projection(dag.edges, [])
    children: dict[Hashable, list[Hashable]] = {node: [] for node in dag.nodes}
    for cause, effect in dag.edges:
        children[cause].append(effect)
    reached: dict[Hashable, list[Hashable]] = {}
    for node in reversed(dag.causal_order()):
        ends = (reached[child] if child in dag.latent else [child] for child in children[node])
        reached[node] = list(dict.fromkeys(end for own in ends for end in own))
    edges = tuple((node, end) for node in dag.observed for end in reached[node])
    pairs = (
        pair for node in dag.nodes if node in dag.latent for pair in combinations(reached[node], 2)
    )
    return Projection(edges, list(dict.fromkeys(pairs)))
