"""What the marks on edges and nodes mean. Each is honoured or refused by name, never dropped."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NoReturn

from causalanm.errors import InputError

_LINE = r"[-=~\u2013\u2014]"
_CIRCLES = "o@*∘○◦"
_MARK = re.compile(rf"[<x|{_CIRCLES}]?{_LINE}+[>x|{_CIRCLES}]?")
_ARROWS = str.maketrans(
    dict.fromkeys("→⇒⟶", "->") | dict.fromkeys("←⇐⟵", "<-") | dict.fromkeys("↔⇔⟷", "<->")
)
_WORDS = {
    "bidirected": ("bidirected",),
    "two-way": ("bidirectional", "mutual", "⇄", "⇆"),
    "marked": ("confounded", "latent", "unobserved"),
    "undirected": ("undirected", "nondirected", "unoriented", "undecided"),
    "partly oriented": ("partiallydirected", "partiallyoriented", "circle"),
    "reversed": ("reversed", "reverse", "backward", "backwards"),
}
_REASONS = {
    "two-way": "may mean feedback, which the model excludes (a hidden common cause is <->)",
    "undirected": "has no direction",
    "partly oriented": "leaves open whether there is a hidden common cause",
}
# Graphviz's shapes that are plainly arrowheads. Its circles, boxes and bars mean other things.
_ARROWHEAD = re.compile(r"(o?[lr]?(normal|vee)|(half)?open|empty|none)*")
_NO = ("false", "f", "no", "n", "0", "0.0")
_UNSET = ("", "none", "nan")
_LATENT = ("latent", "unobserved", "unmeasured", "hidden")
_SELECTED = ("selected", "selection")
_ROLE_KEYS = ("type", "node_type", "kind", "role", "status")


def _word(value: object) -> str:
    # NetworkX keeps the quotes round the values that it reads from DOT.
    return str(value).strip(' "').lower()


def _words(attributes: Mapping[Any, Any]) -> dict[str, str]:
    words = {_word(key): _word(value) for key, value in attributes.items()}
    return {key: word for key, word in words.items() if word}


def edge_kind(mark: str) -> str | None:
    """The kind of edge that a mark such as `o->` or "undirected" means; None for other text."""
    word = re.sub(r"[-_ ]", "", mark.lower())
    for kind, words in _WORDS.items():
        if word in words:
            return kind
    mark = "".join(mark.lower().translate(_ARROWS).split())
    # A dash on its own is a negative sign or an empty cell.
    if len(mark) < 2 or not _MARK.fullmatch(mark):
        return None
    tail, head = re.split(f"{_LINE}+", mark)
    if set(tail + head) & set(_CIRCLES):
        return "partly oriented"
    kinds = {"": "undirected", ">": "directed", "<": "reversed", "<>": "bidirected"}
    return kinds.get(tail + head, "marked")


def refuse_edge(kind: str, edge: str) -> NoReturn:
    """An edge of any other kind than -> or <-> is never dropped, and never given a direction."""
    why = _REASONS.get(kind, "could be meant in more than one way")
    raise InputError(
        f"The {kind} edge {edge} {why}. Write it as a plain arrow from cause to effect, or remove "
        "it."
    )


def is_bidirected(cause: str, effect: str, attributes: Mapping[Any, Any]) -> bool:
    """Whether the attributes make `cause -> effect` a hidden common cause. Others are refused."""
    words, bidirected = _words(attributes), False
    for key, word in words.items():
        kind = edge_kind(word)
        if key in ("directed", "oriented") and word in _NO:
            kind = "undirected"
        elif key in ("undirected", "bidirected") and word not in _NO + _UNSET:
            kind = key
        elif key in ("arrowhead", "arrowtail") and not _ARROWHEAD.fullmatch(word):
            kind = "partly oriented" if "dot" in word else "marked"
        elif key == "style" and "invis" in word:
            kind = "invisible"
        bidirected |= kind == "bidirected"
        if kind not in (None, "directed", "bidirected"):
            is_symbol = word in "⇄⇆" or _MARK.fullmatch(word.translate(_ARROWS))
            edge = f"{word} {effect}" if is_symbol else f"-> {effect} [{key}={word}]"
            refuse_edge(str(kind), f"{cause} {edge}")
    ends = words.get("dir", words.get("direction"))
    head = ends not in ("back", "none") and words.get("arrowhead") != "none"
    tail = ends in ("back", "both") and words.get("arrowtail") != "none"
    if bidirected or (head and tail):
        return True
    if tail:
        refuse_edge("reversed", f"{cause} -> {effect} [dir={ends}]")
    if not head:
        refuse_edge("undirected", f"{cause} -- {effect}")
    return False


def is_latent(node: Hashable, attributes: Mapping[Any, Any]) -> bool:
    """Whether the node is marked as unmeasured. One on which the rows were selected is refused."""
    words = _words(attributes)
    marks = {key for key, word in words.items() if word not in _NO + _UNSET}
    marks |= {words[key] for key in _ROLE_KEYS if key in words}
    if marks.intersection(_SELECTED):
        raise InputError(
            f"{node!r} is marked as selected, and the model needs rows that were not chosen by "
            "their values. Remove the mark, and expect a rejection if the rows were so chosen."
        )
    return bool(marks.intersection(_LATENT)) or words.get("observed") in _NO
