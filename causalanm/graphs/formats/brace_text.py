"""Graphs in DOT and in dagitty's model code, which share a grammar and differ in their arrows."""

import re
from collections import ChainMap
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, product

from causalanm.errors import InputError
from causalanm.graphs.formats.listing import Listing, Written
from causalanm.graphs.formats.names import in_quotes

MOST_NESTING, MOST_EDGES = 50, 100_000

# To Graphviz, all beyond ASCII is a letter. Typeset arrows and quotes would turn into stray nodes.
_LETTER = r"(?:[\w.]|[^\x00-\x7f\s←→↔“”])"
_TOKEN = re.compile(
    rf"""(?<=[\w"])[ \t]++(?P<circled>o-[-o>]|[<-]-o)(?=[ \t]++[\w"])
      | (?P<skip>\s+|//[^\r\n]*|\#[^\r\n]*|/\*.*?(?:\*/|\Z))
      | "(?P<quoted>(?:[^"\\]|\\.)*+)"
      | (?P<arrow><-+[>@]?|@-+[>@]?|-+[>@]|--+)
      | (?P<bare>(?:-(?=[\d.]))?{_LETTER}++(?:[^\S\x00-\x7f]{_LETTER}++)*+)
      | (?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)
_ANGLE = re.compile("[<>]")
_KEYWORDS = {"digraph", "graph", "dag", "pdag", "mag", "pag"}
_ANCESTRAL = {"mag": "maximal ancestral graph", "pag": "partial ancestral graph"}
_DAGITTY_SHORTHANDS = {"l": "latent", "u": "latent", "s": "selected"}

Token = tuple[str, str]
Attributes = dict[str, str]


def _tokens(text: str) -> Iterator[Token]:
    position = 0
    while match := _TOKEN.match(text, position):
        kind, position = str(match.lastgroup), match.end()
        if kind == "quoted":
            yield "name", re.sub(r'\\(?:(["\\])|\r?\n)', r"\1", match[kind])
        elif kind == "circled":
            yield "arrow", match[kind]
        elif match[0] == "<":
            # DOT's HTML strings nest their brackets.
            depth, start, position = 1, position, len(text)
            for angle in _ANGLE.finditer(text, start):
                if not (depth := depth + (1 if angle[0] == "<" else -1)):
                    position = angle.end()
                    break
            yield "name", text[start : position - 1]
        elif kind != "skip":
            yield kind, match[0]


def recognises(text: str) -> bool:
    """Whether `text` opens as DOT or dagitty code does."""
    head = [value.lower() for _, value in islice(_tokens(text), 4)]
    head = head[1:] if head[:1] == ["strict"] else head
    return bool(head) and head[0] in _KEYWORDS and "{" in head[1:3]


@dataclass
class _Subgraph:
    """What a pair of braces holds. DOT can open a named subgraph again, and add to it."""

    parent: "_Subgraph | None" = None
    node_defaults: ChainMap[str, str] = field(default_factory=ChainMap)
    edge_defaults: ChainMap[str, str] = field(default_factory=ChainMap)
    members: dict[str, None] = field(default_factory=dict)
    children: dict[str, "_Subgraph"] = field(default_factory=dict)

    def child(self, name: str | None) -> "_Subgraph":
        new = _Subgraph(self, self.node_defaults.new_child(), self.edge_defaults.new_child())
        return new if name is None else self.children.setdefault(name, new)

    def add(self, node: str) -> None:
        self.members[node] = None
        if self.parent:
            self.parent.add(node)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [("end", "the end"), *reversed(list(_tokens(text)))]
        self.nodes: dict[str, Attributes] = {}
        self.listing = Listing()
        self._take("strict")
        self.keyword = self._name().lower()
        self._is_dot = self.keyword.endswith("graph")
        self._block(_Subgraph(), 0)
        if self._tokens[-1][0] != "end":
            raise self._unexpected("nothing after the graph's closing brace")

    def _unexpected(self, wanted: str) -> InputError:
        found = " ".join(value for _, value in self._tokens[:-6:-1])[:80]
        return InputError(f"Cannot read the graph: expected {wanted}, and found {found!r}.")

    def _at(self, *words: str) -> bool:
        kind, value = self._tokens[-1]
        return kind != "name" and value.lower() in words

    def _take(self, *words: str) -> bool:
        return self._at(*words) and bool(self._tokens.pop())

    def _name(self) -> str:
        parts: list[str] = []
        while not parts or self._take("+"):
            if self._tokens[-1][0] not in ("name", "bare"):
                raise self._unexpected("a name, in double quotes if it is unusual")
            parts.append(self._tokens.pop()[1])
        return "".join(parts)

    def _attributes(self) -> Attributes:
        found = {}
        while self._take("["):
            while not self._take("]"):
                key = self._name().lower()
                if self._take("="):
                    found[key] = self._name()
                else:
                    found[_DAGITTY_SHORTHANDS.get(key, key)] = "true"
                self._take(",", ";")
        return found

    def _block(self, parent: _Subgraph, depth: int) -> dict[str, None]:
        """Read `name { ... }`, whose name is optional, and return the nodes within."""
        if depth > MOST_NESTING:
            raise InputError(f"The graph nests its braces over the limit of {MOST_NESTING} deep.")
        subgraph = parent.child(None if self._at("{") else self._name())
        if not self._take("{"):
            raise self._unexpected("{")
        while not self._take("}"):
            if self._take(";", ","):
                continue
            if self._is_dot and self._take("edge"):
                subgraph.edge_defaults.update(self._attributes())
            elif self._is_dot and self._take("node"):
                subgraph.node_defaults.update(self._attributes())
            elif self._is_dot and self._take("graph"):
                self._attributes()
            else:
                self._statement(subgraph, depth)
        return subgraph.members

    def _endpoint(self, subgraph: _Subgraph, depth: int) -> dict[str, None]:
        if (self._is_dot and self._take("subgraph")) or self._at("{"):
            return self._block(subgraph, depth + 1)
        names: dict[str, None] = {}
        while not names or (self._is_dot and self._take(",")):
            names[self._name()] = None
            while self._is_dot and self._take(":"):
                self._name()
        if not self._at("="):
            for name in names:
                self.nodes.setdefault(name, dict(subgraph.node_defaults))
                subgraph.add(name)
        return names

    def _statement(self, subgraph: _Subgraph, depth: int) -> None:
        groups, arrows = [self._endpoint(subgraph, depth)], []
        if self._take("="):
            self._name()
            return
        while self._tokens[-1][0] == "arrow":
            arrows.append(self._tokens.pop()[1])
            groups.append(self._endpoint(subgraph, depth))
        attributes = self._attributes()
        if attributes and not arrows:
            for name in groups[0]:
                self.nodes[name] |= attributes
        for (lefts, rights), arrow in zip(pairwise(groups), arrows, strict=True):
            if len(self.listing.edges) + len(lefts) * len(rights) > MOST_EDGES:
                raise InputError(f"The graph has over the limit of {MOST_EDGES:,} edges.")
            pairs, marks = list(product(lefts, rights)), {**subgraph.edge_defaults, **attributes}
            # These edges share their marks, so reading them once will do.
            both_ways = bool(pairs) and self.listing.connect(pairs[0][0], arrow, pairs[0][1], marks)
            for left, right in pairs[1:]:
                self.listing.connect(left, "<->" if both_ways else arrow, right)


def parse(text: str) -> Listing:
    """The nodes and the edges that `text` names."""
    parser = _Parser(text)
    for node, attributes in parser.nodes.items():
        parser.listing.add(node, attributes)
    if parser.keyword in _ANCESTRAL:
        raise InputError(
            f"The graph is a {parser.keyword} ({_ANCESTRAL[parser.keyword]}), whose arrows allow "
            "for hidden variables that it does not show. If they are direct causes, write dag in "
            f"place of {parser.keyword}."
        )
    labels = {node: attributes.get("label", "") for node, attributes in parser.nodes.items()}
    return parser.listing.by_labels(labels, numbered=r"\d+")


def write(
    edges: Sequence[tuple[Hashable, Hashable]],
    nodes: Iterable[Hashable],
    keyword: str,
    latent: Collection[Hashable] = (),
) -> str:
    """DOT for the keyword "digraph", and dagitty code for "dag"."""
    parts, is_dot = Written.of(nodes, edges, latent), keyword == "digraph"
    unmeasured = "{} [latent=true, style=dashed]" if is_dot else "{} [latent]"
    confounded = "{} -> {} [dir=both, style=dashed]" if is_dot else "{} <-> {}"
    lines = [
        *map(in_quotes, parts.observed),
        *(unmeasured.format(in_quotes(node)) for node in parts.latent),
        *(" -> ".join(map(in_quotes, edge)) for edge in parts.edges),
        *(confounded.format(*map(in_quotes, pair)) for pair in parts.confounded),
    ]
    return "".join([f"{keyword} {{\n", *(f"  {line}\n" for line in lines), "}\n"])
