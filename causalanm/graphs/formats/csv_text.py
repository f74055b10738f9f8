"""Graphs as tables: an edge list, or an adjacency matrix."""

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
_END_MARKS = {-1.0: "--", 1.0: "<>", 2.0: "oo"}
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


def _entry(cell: str, row: str, column: str) -> float:
    word = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if word in _ENTRIES:
        return _ENTRIES[word]
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", word):
        raise InputError(f"The entry for {row!r} to {column!r} is {cell!r}. Write 1 or 0.")
    return float(word.replace(",", "."))


def _by_end_marks(names: list[str], entries: dict[tuple[str, str], float]) -> Listing | None:
    """In causal-learn's matrices, an entry is the mark at the row's end of the edge."""
    marks = set(entries.values())
    if not (
        marks - {1.0} and marks <= _END_MARKS.keys() and all(e[::-1] in entries for e in entries)
    ):
        return None
    found = Listing(list(names))
    for left, right in (pair for pair in entries if pair[0] <= pair[1]):
        tail, head = _END_MARKS[entries[left, right]][0], _END_MARKS[entries[right, left]][1]
        found.connect(left, f"{tail}-{head}", right)
    return found


def _adjacency(header: list[str], rows: Rows, rows_are_effects: bool) -> Listing:
    names = list(map(_name, header[-len(rows) :]))
    if len(set(names)) < len(names):
        raise InputError(
            f"The adjacency matrix must name each node once, in a header row: {listing(names)}."
        )
    causes = names
    if len(rows[0]) > len(names):
        causes, rows = [_name(row[0]) for row in rows], [row[1:] for row in rows]
        if sorted(causes) != sorted(names):
            raise InputError(
                f"The adjacency matrix has the rows {listing(causes)} but the columns "
                f"{listing(names)}. For an edge list, name the columns cause and effect."
            )
    entries = {
        (first, second): entry
        for first, row in zip(causes, rows, strict=True)
        for second, cell in zip(names, row, strict=True)
        if (entry := _entry(cell, first, second))
    }
    if marked := _by_end_marks(names, entries):
        return marked
    edges = dict.fromkeys((b, a) if rows_are_effects else (a, b) for a, b in entries)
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


def parse(text: str, rows_are_effects: bool = False) -> Listing:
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
        return _adjacency(header, rows, rows_are_effects)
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
