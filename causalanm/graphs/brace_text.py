"""Graphs in DOT and in dagitty's model code, which share a grammar and differ in their arrows."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, product

from causalanm.errors import InputError
from causalanm.graphs.arrow_text import refuse_edge

MOST_NESTING, MOST_EDGES = 50, 100_000

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\r\n]*|\#[^\r\n]*|/\*.*?(?:\*/|\Z))
      | "(?P<quoted>(?:[^"\\]|\\.)*+)"
      | (?P<arrow>[<@]-[>@]?|-[->@])
      | (?P<bare>-?[\w.]+)
      | (?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)
_ANGLE = re.compile("[<>]")
_KEYWORDS = {"digraph", "graph", "dag", "pdag", "mag", "pag"}
_LATENT = {"latent", "unobserved", "l", "u"}

Token = tuple[str, str]
Attributes = dict[str, str]


def _tokens(text: str) -> Iterator[Token]:
    position = 0
    while match := _TOKEN.match(text, position):
        kind, position = str(match.lastgroup), match.end()
        if kind == "quoted":
            yield "name", re.sub(r'\\(?:(["\\])|\r?\n)', r"\1", match[kind])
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


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [("end", "the end"), *reversed(list(_tokens(text)))]
        self.nodes: dict[str, None] = {}
        self.edges: list[tuple[str, str]] = []
        self._take("strict")
        self._is_dot = self._name().lower().endswith("graph")
        self._block({}, 0)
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
                found[key] = self._name().lower() if self._take("=") else "true"
                self._take(",", ";")
        return found

    def _block(self, inherited: Attributes, depth: int) -> list[str]:
        """Read `name { ... }`, whose name is optional, and return the nodes within."""
        if depth > MOST_NESTING:
            raise InputError(f"The graph nests its braces over the limit of {MOST_NESTING} deep.")
        if not self._at("{"):
            self._name()
        if not self._take("{"):
            raise self._unexpected("{")
        members: dict[str, None] = {}
        edge_defaults = dict(inherited)
        while not self._take("}"):
            if self._take(";", ","):
                continue
            if self._is_dot and self._take("edge"):
                edge_defaults |= self._attributes()
            elif self._is_dot and self._take("graph", "node"):
                self._attributes()
            else:
                members |= dict.fromkeys(self._statement(edge_defaults, depth))
        return list(members)

    def _endpoint(self, edge_defaults: Attributes, depth: int) -> list[str]:
        if (self._is_dot and self._take("subgraph")) or self._at("{"):
            return self._block(edge_defaults, depth + 1)
        names: list[str] = []
        while not names or (self._is_dot and self._take(",")):
            names.append(self._name())
            while self._is_dot and self._take(":"):
                self._name()
        return names

    def _statement(self, edge_defaults: Attributes, depth: int) -> list[str]:
        groups, arrows = [self._endpoint(edge_defaults, depth)], []
        if self._take("="):
            self._name()
            return []
        while self._tokens[-1][0] == "arrow":
            arrows.append(self._tokens.pop()[1])
            groups.append(self._endpoint(edge_defaults, depth))
        attributes = self._attributes()
        names = [name for group in groups for name in group]
        if names and not arrows and any(attributes.get(key) == "true" for key in _LATENT):
            raise InputError(
                f"{names[0]!r} is latent, and the model needs every node measured. Remove it, and "
                "expect a rejection if it is a common cause of two others."
            )
        self.nodes |= dict.fromkeys(names)
        for (lefts, rights), arrow in zip(pairwise(groups), arrows, strict=True):
            if len(self.edges) + len(lefts) * len(rights) > MOST_EDGES:
                raise InputError(f"The graph has over the limit of {MOST_EDGES:,} edges.")
            drawn = edge_defaults | attributes
            self.edges += [_directed(a, arrow, b, drawn) for a, b in product(lefts, rights)]
        return names


def _directed(left: str, arrow: str, right: str, drawn: Mapping[str, str]) -> tuple[str, str]:
    """The edge as (cause, effect), if its arrow and the way that it is drawn leave no doubt."""
    if arrow not in ("->", "<-"):
        refuse_edge("bidirected" if arrow == "<->" else "undirected", left, arrow, right)
    ends = drawn.get("dir", "forward")
    head = ends in ("forward", "both") and drawn.get("arrowhead") != "none"
    tail = ends in ("back", "both") and drawn.get("arrowtail") != "none"
    if head == tail:
        refuse_edge("bidirected" if head else "undirected", left, "<->" if head else "--", right)
    if tail or "invis" in drawn.get("style", ""):
        refuse_edge("reversed or invisible", left, arrow, right)
    return (left, right) if arrow == "->" else (right, left)


def parse(text: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The nodes and the edges that `text` names."""
    parser = _Parser(text)
    return list(parser.nodes), parser.edges


def write(
    edges: Sequence[tuple[Hashable, Hashable]], nodes: Iterable[Hashable], keyword: str
) -> str:
    """DOT for the keyword "digraph", and dagitty code for "dag"."""

    def quote(name: Hashable) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", str(name)) + '"'

    lines = [*map(quote, nodes), *(" -> ".join(map(quote, edge)) for edge in edges)]
    return "".join([f"{keyword} {{\n", *(f"  {line}\n" for line in lines), "}\n"])
