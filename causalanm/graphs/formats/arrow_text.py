"""Graphs written as arrows: `rain -> "soil moisture" -> yield; yield <- weeds`.

A line break or a semicolon ends a statement, `#` starts a comment, and a name on its own is a node
without edges. Double quotes protect any name; inside them a backslash escapes the next character.
`a <-> b` is a hidden common cause, and `latent "u"` says that the node u was not measured.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence

from causalanm.errors import InputError
from causalanm.graphs.formats.listing import Listing, Written
from causalanm.graphs.formats.names import in_quotes, quote

# An o or a star is the end of an edge only between an arrow that it touches and a name, so that
# `x o-> y` has a mark, and `o->y` and `x <-o` have a node called o.
_AFTER_NAME = r"(?<=[^\s;<>←→-])[ \t]++"
_BEFORE_NAME = r"(?=[ \t]++[^\s;\#<←→-])"
_TAIL = rf"(?:{_AFTER_NAME}[o*]|[@∘○◦])"
_HEAD = rf"(?:[o*|]{_BEFORE_NAME}|[@∘○◦])"
_ARROW = rf"""
      (?:{_TAIL}|<) (?:-++>|-++{_HEAD}|--++) | {_TAIL} (?:→|-{_BEFORE_NAME}) | ←{_HEAD}
    | (?:{_AFTER_NAME}-|--++) {_HEAD}
    | {_AFTER_NAME} (?:<?[=~\u2013\u2014]{{1,3}}>|<[\u2013\u2014]|<==|~~) {_BEFORE_NAME}
    | <-++ | -++> | --++ | [←→↔⇐⇒⇔⟵⟶⟷⇄⇆]"""
_TOKEN = re.compile(
    rf"""(?P<arrow>{_ARROW})
      | (?P<skip>[^\S\r\n]+|\#[^\r\n]*)
      | (?P<end>[;\r\n])
      | "(?P<quoted>(?:[^"\\]|\\.)*+)"
      | (?P<bare>(?:(?!{_ARROW})[^;\r\n"\#{{}}])++)
      | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_WORD, _LONE_NAME = (
    re.compile(r"[^\s,|:=~<>\[\]]+"),
    re.compile(r"[^\s,|:=~<>]+( [^\s,|:=~<>]+){0,3}"),
)
# More are a column of data.
_MOST_DECIMALS = 10
# An item of a list, a signed number, and Mermaid's heading and labels.
_NO_NAME = re.compile(r"(\d+[.)]|[-*•])\s.*|[-+]\d*\.\d+|(graph|flowchart) (TD|TB|BT|LR|RL)|\|.*")


def has_arrow(text: str) -> bool:
    """Whether `text` holds an edge of any kind."""
    return any(match.lastgroup == "arrow" for match in _TOKEN.finditer(text))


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


def unlike_a_graph(text: str) -> str | None:
    """The first statement that looks like prose, data or another format."""
    statements = list(_statements(text))
    linked = {v for _, tokens in statements if "arrow" in dict(tokens) for _, v in tokens}
    decimals = [source for source, _ in statements if re.fullmatch(r"\d*\.\d+", source)]
    if not linked and len(decimals) > _MOST_DECIMALS:
        return decimals[0]
    for source, tokens in statements:
        names = [value for kind, value in tokens if kind == "name" and '"' not in source]
        if any(kind == "stray" for kind, _ in tokens) and not linked:
            return source
        if len(tokens) == 1 and names and names[0] not in linked:
            plausible = _LONE_NAME if linked else _WORD
            if not plausible.fullmatch(source) or _NO_NAME.fullmatch(source):
                return source
        elif 0 < sum(bool(_NO_NAME.fullmatch(name)) for name in names) < len(names):
            return source
    return None


def parse(text: str) -> Listing:
    """The nodes and the edges that `text` names."""
    found = Listing()
    for source, tokens in _statements(text):
        if len(tokens) == 2 and tokens[1][0] == "name" and re.match(r'latent\s+"', source):
            found.add(tokens[1][1], {"latent": True})
            continue
        names, arrows = tokens[::2], tokens[1::2]
        if (
            len(names) == len(arrows)
            or any(kind != "name" for kind, _ in names)
            or any(kind != "arrow" for kind, _ in arrows)
        ):
            raise InputError(
                f"Cannot read {source!r} as a graph. Write edges as in "
                """'a -> b; b -> c', with double quotes round unusual names: '"a #1" -> b'."""
            )
        for _, name in names:
            found.add(name)
        for (_, left), (_, arrow), (_, right) in zip(names, arrows, names[1:], strict=False):
            found.connect(left, arrow, right)
    return found


def write_path(names: Iterable[Hashable]) -> str:
    return " -> ".join(map(quote, names))


def write(
    edges: Sequence[tuple[Hashable, Hashable]],
    nodes: Iterable[Hashable] = (),
    separator: str = "; ",
    latent: Collection[Hashable] = (),
) -> str:
    """The edges, then the latent nodes, then the other `nodes` that no edge touches."""
    parts = Written.of(nodes, edges, latent)
    return separator.join(
        [
            *map(write_path, parts.edges),
            *(" <-> ".join(map(quote, pair)) for pair in parts.confounded),
            *(f"latent {in_quotes(node)}" for node in parts.latent),
            *map(quote, parts.lone),
        ]
    )
