"""Graphs as Tetrad, bnlearn, older dagitty and NetworkX write them."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

from causalanm.errors import InputError
from causalanm.graphs.formats import brace_text
from causalanm.graphs.formats.listing import Listing

_TETRAD_ARROW = re.compile(r"[-<o]-[->o]")
_BNLEARN = re.compile(r'(?:\[1\] )?"?((?:\s*\[[^\[\]|]+(?:\|[^\[\]|]+)?\])+)"?')
_OLD_DAGITTY_NODE = re.compile(r"(\S+) +([1EOAUS]+)(?: +@[-+.\de]+,[-+.\de]+)?")
_DAGITTY_MARK = re.compile(
    r"\[(?:exposure|outcome|latent|adjusted|unobserved|selected|pos=|beta=)(?:[,\"\d-][^\]\n]{0,200})?\]"
    r"[ \t]*+(?:[;\r\n]|$)"
)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def from_networkx(graph: Any) -> Listing:
    if not graph.is_directed():
        raise InputError(
            "The graph is undirected. A DAG needs an arrow from each cause to its effect."
        )
    found = Listing()
    for node, attributes in graph.nodes(data=True):
        found.add(node, attributes)
    for cause, effect, attributes in graph.edges(data=True):
        found.connect(cause, "->", effect, attributes)
    return found


def _tetrad(text: str) -> Listing | None:
    head, has_edges, edges = text.lstrip().partition("Graph Edges:")
    if not (has_edges and head.startswith("Graph Nodes:")):
        return None
    found = Listing()
    for name in _lines(head.removeprefix("Graph Nodes:").replace(";", "\n")):
        latent = name.startswith("(") and name.endswith(")")
        found.add(name[1:-1] if latent else name, {"latent": latent})
    names = set(found.nodes)
    for line in takewhile(lambda each: not each.startswith("Graph "), _lines(edges)):
        words = re.sub(r"^\d+\.\s", "", line).partition(" [")[0].split()
        # Tetrad marks some edges as definitely direct, or as free of latent nodes.
        words = [word for word in words if word in names or word not in ("dd", "pd", "nl", "pl")]
        at = next((i for i, word in enumerate(words) if _TETRAD_ARROW.fullmatch(word)), 0)
        left, right = " ".join(words[:at]), " ".join(words[at + 1 :])
        if left not in names or right not in names:
            raise InputError(
                f"Cannot read {line[:80]!r} as an edge between the Tetrad graph's nodes."
            )
        found.connect(left, words[at], right)
    return found


def _bnlearn(text: str) -> Listing | None:
    if not (match := _BNLEARN.fullmatch(text.strip())) or text.count("[") < 2:
        return None
    found = Listing()
    for node, parents in re.findall(r"\[([^|\]]+)\|?([^\]]*)\]", match[1]):
        found.add(node.strip())
        found.edges += [(parent.strip(), node.strip()) for parent in parents.split(":") if parent]
    return found


def _old_dagitty(text: str) -> Listing | None:
    """Lines with each node's status and, after an empty one, lines with its children."""
    first, *rest = re.split(r"\n\s*\n", "\n".join(text.strip().splitlines()), maxsplit=1)
    matches = map(_OLD_DAGITTY_NODE.fullmatch, lines := _lines(first))
    statuses = {match[1]: match[2] for match in matches if match}
    if len(lines) < 2 or len(statuses) < len(lines) or "->" in text:
        return None
    found = Listing()
    for name, status in statuses.items():
        found.add(unquote(name), {"latent": "U" in status, "selected": "S" in status})
    for line in _lines("".join(rest)):
        cause, *effects = names = [word for word in line.split() if not word.startswith("@")]
        if not statuses.keys() >= set(names):
            raise InputError(f"The dagitty line {line[:80]!r} names a node that was not listed.")
        found.edges += [(unquote(cause), unquote(effect)) for effect in effects]
    return found


def _bare_dagitty(text: str) -> Listing | None:
    plain = re.sub(r'"(?:[^"\\]|\\.)*+"|#[^\r\n]*+', '""', text)
    if not _DAGITTY_MARK.search(plain):
        return None
    if spaced := re.search(r"\b\w++ ++\w++", plain):
        raise InputError(
            f"This looks like dagitty code, where {spaced[0][:60]!r} would be two nodes. Put "
            "double quotes round it if it is one, and dag { } round the code if it is two."
        )
    return brace_text.parse(f"dag {{\n{text}\n}}")


def _by_networkx(text: str) -> Listing | None:
    gml = re.match(r"(?:\s*(?:#|Creator|Version)[^\n]*\n)*\s*graph\s*\[\s*\w+\s", text)
    if not (gml or re.match(r"\s*<(\?xml|graphml)", text)):
        return None
    import networkx as nx

    try:
        graph = nx.parse_gml(text, label="id") if gml else nx.parse_graphml(text.lstrip())
    except (
        nx.NetworkXException,
        ParseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(
            f"The graph is not valid {'GML' if gml else 'GraphML'}: {error}."
        ) from None
    found = from_networkx(graph := nx.relabel_nodes(graph, str))
    # Most programs number the nodes, and keep their names apart.
    labels = {n: own.get("label", own.get("name", "")) for n, own in graph.nodes(data=True)}
    return found.by_labels(labels, numbered=r"n?\d+")


_READERS: tuple[Callable[[str], Listing | None], ...] = (
    _by_networkx,
    _tetrad,
    _bnlearn,
    _old_dagitty,
    _bare_dagitty,
)


def parse(text: str) -> Listing | None:
    """None if `text` is in none of these formats."""
    return next(filter(None, (reader(text) for reader in _READERS)), None)
