"""Which format a graph's text or file is in."""

import os
import re
from pathlib import Path

from causalanm.errors import InputError, reading
from causalanm.graphs.formats import arrow_text, brace_text, csv_text, other_tools
from causalanm.graphs.formats.listing import Listing

MOST_CHARACTERS = 2_000_000
_CODE_FENCE = re.compile(r"\s*+```\w*+[ \t]*+[\r\n](.*)```\s*+", re.DOTALL)
_FILE_NAME = re.compile(r"[^\n;{]*\.(txt|dot|gv|dagitty|csv|tsv|gml|graphml)", re.IGNORECASE)


def _check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The graph's text is over the limit of {MOST_CHARACTERS:,} characters.")


def read_text(path: str | os.PathLike[str], encoding: str) -> str:
    """A graph file's text, with its line breaks as they are, since a name may hold one."""
    with reading(path), open(path, encoding=encoding, newline="") as file:
        text = file.read(MOST_CHARACTERS + 1)
    _check_length(text)
    # Copied from a Markdown page, the fence would become a node.
    fenced = _CODE_FENCE.fullmatch(text)
    return fenced[1] if fenced else text


def is_a_path(text: str) -> bool:
    """Graph text on one line has an arrow or a semicolon, as it has more than one node."""
    if len(text) >= 4096:
        return False
    return os.path.isfile(text) or bool(
        _FILE_NAME.fullmatch(text) and not arrow_text.has_arrow(text)
    )


def parse_text(text: str, source: str | None = None) -> Listing:
    """Text from a file, its `source`, must look like a graph, as almost any passes for names."""
    _check_length(text)
    if brace_text.recognises(text):
        return brace_text.parse(text)
    if found := other_tools.parse(text):
        return found
    if source and (odd := arrow_text.unlike_a_graph(text)):
        raise InputError(
            f"{source} is in no known graph format: {odd[:60]!r} is neither an edge nor a name. "
            "Known are arrow text (a -> b, with unusual names in double quotes), DOT, dagitty, "
            "Tetrad, bnlearn, GML, GraphML, and an edge list or adjacency matrix in a .csv file."
        )
    return arrow_text.parse(text)


def parse_file(
    path: str | os.PathLike[str], encoding: str = "utf-8-sig", rows_are_effects: bool = False
) -> Listing:
    text, source = read_text(path, encoding), os.fspath(path)
    if Path(path).suffix.lower() in (".csv", ".tsv"):
        found = csv_text.parse(text, rows_are_effects)
    else:
        found = parse_text(text, source)
    if not (found.nodes or found.edges):
        raise InputError(f"{source} names no nodes. Write edges as in 'a -> b; b -> c'.")
    return found
