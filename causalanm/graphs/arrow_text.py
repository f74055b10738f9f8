"""Graphs written as arrows: `rain -> "soil moisture" -> yield; yield <- weeds`.

A line break or a semicolon ends a statement, `#` starts a comment, and a name on its own is a node
without edges. Double quotes protect any name; inside them a backslash escapes the next character.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NoReturn

from causalanm.errors import InputError

_TOKEN = re.compile(
    r"""(?P<skip>[^\S\r\n]+|\#[^\r\n]*)
      | (?P<end>[;\r\n])
      | "(?P<quoted>(?:[^"\\]|\\.)*+)"
      | (?P<bidirected><-+>|↔)
      | (?P<forward>-+>|→)
      | (?P<backward><-+|←)
      | (?P<undirected>--+)
      | (?P<bare>(?:(?!->|<-|--)[^;\r\n"\#{}←→↔])++)
      | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_NAME = re.compile(r"[\w.]+")
_NO_DIRECTION = {
    "bidirected": "stands for a hidden common cause, which the model excludes",
    "undirected": "has no direction",
}


def refuse_edge(kind: str, left: str, arrow: str, right: str) -> NoReturn:
    """An edge that is not plainly directed is never dropped, and never given a direction."""
    why = _NO_DIRECTION.get(kind, "could be meant in more than one way")
    raise InputError(
        f"The {kind} edge {quote(left)} {arrow} {quote(right)} {why}. "
        "Write it as a plain arrow from cause to effect, or remove it."
    )


def _statements(text: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each statement's source, and its tokens as (kind, text)."""
    tokens: list[tuple[str, str]] = []
    source = ""
    for match in _TOKEN.finditer(text + "\n"):
        kind = str(match.lastgroup)
        if kind == "end":
            if tokens:
                yield source.strip()[:200], tokens
            tokens, source = [], ""
            continue
        source += match[0]
        if kind == "quoted":
            tokens.append(("name", re.sub(r"\\(.)", r"\1", match[kind], flags=re.DOTALL)))
        elif kind != "skip":
            tokens.append(("name" if kind == "bare" else kind, match[0].strip()))


def parse(text: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The nodes and the edges that `text` names."""
    nodes, edges = [], []
    for source, tokens in _statements(text):
        names, arrows = tokens[::2], tokens[1::2]
        if (
            len(names) == len(arrows)
            or any(kind != "name" for kind, _ in names)
            or any(kind in ("name", "stray") for kind, _ in arrows)
        ):
            raise InputError(
                f"Cannot read {source!r} as a graph. Write edges as in "
                """'a -> b; b -> c', with double quotes round unusual names: '"a #1" -> b'."""
            )
        nodes += [name for _, name in names]
        for (_, left), (kind, arrow), (_, right) in zip(names, arrows, names[1:], strict=False):
            if kind in _NO_DIRECTION:
                refuse_edge(kind, left, arrow, right)
            edges.append((left, right) if kind == "forward" else (right, left))
    return nodes, edges


def quote(name: Hashable) -> str:
    """`name` as arrow text spells it."""
    text = str(name)
    return text if _PLAIN_NAME.fullmatch(text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def write_path(names: Iterable[Hashable]) -> str:
    return " -> ".join(map(quote, names))


def write(
    edges: Sequence[tuple[Hashable, Hashable]],
    nodes: Iterable[Hashable] = (),
    separator: str = "; ",
) -> str:
    """The edges, then those of `nodes` that no edge touches."""
    touched = {node for edge in edges for node in edge}
    lone = [quote(node) for node in nodes if node not in touched]
    return separator.join([*map(write_path, edges), *lone])
