"""A graph as the readers collect it and the writers lay it out. `a <-> b` is a latent node."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from causalanm.errors import InputError
from causalanm.graphs.formats.marks import edge_kind, is_bidirected, is_latent, refuse_edge
from causalanm.graphs.formats.names import quote

Edge = tuple[Hashable, Hashable]


def common_cause(pair: Iterable[Hashable]) -> str:
    """The name of the latent node for which `<->` is short."""
    return " <-> ".join(sorted(map(quote, pair)))


@dataclass
class Listing:
    """Names may repeat, and nothing is checked for cycles."""

    nodes: list[Hashable] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    latent: set[Hashable] = field(default_factory=set)

    def add(self, node: Hashable, attributes: Mapping[Any, Any] | None = None) -> None:
        self.nodes.append(node)
        if attributes and is_latent(node, attributes):
            self.latent.add(node)

    def by_labels(self, labels: Mapping[Any, Any], numbered: str) -> "Listing":
        """Renamed, if all nodes are `numbered` and each has a label of its own."""
        names = {node: str(label) for node, label in labels.items()}
        distinct = len(set(names.values()) - {"", "\\N"}) == len(names)
        if not distinct or not all(re.fullmatch(numbered, str(node)) for node in names):
            return self
        found = Listing([names[node] for node in self.nodes])
        pairs = Written.of([*self.nodes, *self.latent - names.keys()], self.edges, self.latent)
        found.latent = {names[node] for node in pairs.latent}
        found.edges = [(names[cause], names[effect]) for cause, effect in pairs.edges]
        for left, right in pairs.confounded:
            found.connect(names[left], "<->", names[right])
        return found

    def connect(
        self,
        left: Hashable,
        arrow: str,
        right: Hashable,
        attributes: Mapping[Any, Any] | None = None,
    ) -> bool:
        """Whether the edge was a hidden cause. A mark that leaves any doubt is an error."""
        kind = "directed" if arrow == "->" else edge_kind(arrow) or "marked"
        if kind not in ("directed", "reversed", "bidirected"):
            refuse_edge(kind, f"{quote(left)} {arrow} {quote(right)}")
        edge = (right, left) if kind == "reversed" else (left, right)
        marked = attributes and is_bidirected(quote(edge[0]), quote(edge[1]), attributes)
        if kind != "bidirected" and not marked:
            self.edges.append(edge)
            return False
        if left == right:
            raise InputError(f"{common_cause(edge)} joins a node to itself. Remove it.")
        self.latent.add(hidden := common_cause(edge))
        self.edges += [(hidden, left), (hidden, right)]
        return True


@dataclass(frozen=True)
class Written:
    """`latent` has the nodes with names of their own, and `confounded` stands for the others."""

    observed: list[Hashable]
    latent: list[Hashable]
    edges: Sequence[Edge]
    confounded: list[Sequence[Hashable]]
    lone: list[Hashable]
    """The observed nodes that no edge touches."""

    @classmethod
    def of(
        cls, nodes: Iterable[Hashable], edges: Sequence[Edge], latent: Collection[Hashable]
    ) -> "Written":
        nodes, effects = list(nodes), {effect for _, effect in edges}
        children: dict[Hashable, list[Hashable]] = {n: [] for n in nodes if n in latent}
        for cause, effect in edges:
            if cause in children:
                children[cause].append(effect)
        short = {
            node: own
            for node, own in children.items()
            if len(own) == 2 and node == common_cause(own) and node not in effects
        }
        touched = {node for edge in edges for node in edge}
        return cls(
            [node for node in nodes if node not in latent],
            [node for node in children if node not in short],
            [edge for edge in edges if edge[0] not in short],
            list(short.values()),
            [node for node in nodes if node not in latent and node not in touched],
        )
