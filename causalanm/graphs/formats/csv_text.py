"""Graphs as tables: an edge list, or an adjacency matrix whose rows are the causes."""

import csv
import io
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress

from causalanm.errors import InputError, listing
from causalanm.graphs.formats.listing import Listing, Written
from causalanm.graphs.formats.marks import edge_kind, refuse_edge
from causalanm.graphs.formats.names import quote

Rows = list[list[str]]

_HEADINGS = [("cause", "effect"), ("from", "to"), ("source", "target"), ("parent", "child")]
_MOST_TITLE_ROWS = 20
_ENTRIES = {"": 0.0, "-": 0.0, "false": 0.0, "true": 1.0, "x": 1.0}
# A spreadsheet would run such a name as a formula, or trim it. After an apostrophe it is text.
_FRAGILE = re.compile(r"\A(?:[-=+@'\s]|\Z)|\s\Z")


def _name(cell: str) -> str:
    return cell[1:] if cell.startswith("'") else cell.strip()


def _edge_list(headings: list[str], rows: Rows, cause: int, effect: int) -> Listing:
    # A backward arrow contradicts headings that say which of the two is the cause.
    may_reverse = headings[cause] in ("from", "source")
    found = Listing()
    for row in rows:
        names = [_name(row[i]) for i in (cause, effect) if i < len(row) and row[i].strip()]
        others = {
            heading or f"column {i + 1}": cell.strip()
            for i, (heading, cell) in enumerate(zip(headings, row, strict=False))
            if i not in (cause, effect)
        }
        for name in names:
            found.add(name, others if len(names) == 1 else {})
        if len(names) == 2:
            arrows = [key for key, cell in others.items() if _is_backward_arrow(cell)]
            if arrows and may_reverse:
                names.reverse()
                others = {key: cell for key, cell in others.items() if key not in arrows}
            found.connect(names[0], "->", names[1], others)
    return found


def _is_backward_arrow(cell: str) -> bool:
    """The word "reversed" does not count: it may record what was already done to the edge."""
    return edge_kind(cell) == "reversed" and not cell.isalpha()


def _is_edge(cell: str, cause: str, effect: str) -> bool:
    word = cell.strip().lower()
    if word in _ENTRIES:
        return bool(_ENTRIES[word])
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", word):
        raise InputError(f"The entry for {cause!r} to {effect!r} is {cell!r}. Write 1 or 0.")
    return bool(float(word.replace(",", ".")))


def _adjacency(header: list[str], rows: Rows) -> Listing:
    names = list(map(_name, header[-len(rows) :]))
    if len(set(names)) < len(names):
        raise InputError(f"The adjacency matrix must name each node once: {listing(names)}.")
    causes = names
    if len(rows[0]) > len(names):
        causes, rows = [_name(row[0]) for row in rows], [row[1:] for row in rows]
        if sorted(causes) != sorted(names):
            raise InputError(
                f"The adjacency matrix has the rows {listing(causes)} but the columns "
                f"{listing(names)}. For an edge list, name the columns cause and effect."
            )
    edges = {
        (cause, effect): None
        for cause, row in zip(causes, rows, strict=True)
        for effect, cell in zip(names, row, strict=True)
        if _is_edge(cell, cause, effect)
    }
    for cause, effect in edges:
        if cause != effect and (effect, cause) in edges:
            refuse_edge("undirected", f"{quote(cause)} -- {quote(effect)}")
    return Listing(list(names), list(edges))


def _split(text: str, separator: str) -> Rows:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    return [row for row in reader if any(map(str.strip, row))]


def _find_edge_list(rows: Rows) -> Listing | None:
    """The edge list under a header that is among the first rows, if there is one."""
    for number, header in enumerate(rows[:_MOST_TITLE_ROWS], 1):
        headings = [cell.strip().lower() for cell in header]
        for cause, effect in _HEADINGS:
            if cause in headings and effect in headings and not _is_square(header, rows[number:]):
                if long := [r for r in rows[number:] if any(map(str.strip, r[len(header) :]))]:
                    raise InputError(f"The edge list's row {listing(long[0])} has too many cells.")
                columns = headings.index(cause), headings.index(effect)
                return _edge_list(headings, rows[number:], *columns)
    return None


def _is_square(header: list[str], rows: Rows) -> bool:
    """Whether this is an adjacency matrix with named rows, whatever its nodes are called."""
    return len(rows) > 1 and sorted(row[0] for row in rows) == sorted(header[1:])


def parse(text: str) -> Listing:
    """The nodes and the edges in the table."""
    tables = []
    for separator in ",;\t":
        with suppress(csv.Error):
            tables.append(_split(text, separator))
    for table in tables:
        if edge_list := _find_edge_list(table):
            return edge_list
    header, *rows = max(tables, key=lambda table: len(table and table[0]), default=[]) or [[]]
    widths = {len(row) for row in rows}
    if len(widths) == 1 and len(rows) <= len(header) <= min(widths) <= len(rows) + 1:
        return _adjacency(header, rows)
    raise InputError(
        "A graph in a table must be an edge list with the columns cause and effect (or from and "
        "to), or a square adjacency matrix with a named column for each node."
    )


def write(
    edges: Sequence[tuple[Hashable, Hashable]],
    nodes: Iterable[Hashable],
    latent: Collection[Hashable] = (),
) -> str:
    """An edge list. A node without edges has a row to itself, and so has a latent one."""
    parts = Written.of(nodes, edges, latent)
    rows: list[tuple[Sequence[Hashable], str]] = [
        *((edge, "") for edge in parts.edges),
        *((pair, "bidirected") for pair in parts.confounded),
        *(((node,), "latent") for node in parts.latent),
        *(((node,), "") for node in parts.lone),
    ]
    text, width = io.StringIO(), 3 if latent else 2
    writer = csv.writer(text)
    writer.writerow([*_HEADINGS[0], "kind"][:width])
    for names, kind in rows:
        cells = [f"'{name}" if _FRAGILE.search(name) else name for name in map(str, names)]
        writer.writerow([*[*cells, ""][:2], kind][:width])
    return text.getvalue()
