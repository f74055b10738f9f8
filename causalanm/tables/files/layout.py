"""Where a text table's header is, and which marks separate its cells and its decimals."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from causalanm.errors import InputError
from causalanm.tables.files.markers import SYMBOLS, WORDS
from causalanm.tables.numerals import is_numeral, quantity

_BLANKS = r"\s+"
# In order of preference: commas inside a semicolon or tab file are decimal marks.
_SEPARATORS = ("\t", ";", ",", _BLANKS)
_NO_VALUE = {*SYMBOLS, *WORDS, "-"}

Row = tuple[int, list[str]]
"""The number of rows before a row, and its cells."""


@dataclass(frozen=True)
class Layout:
    """How to read the rows under the header. A column without a name is named ""."""

    names: list[str]
    separator: str
    rows_skipped: int
    decimal: str | None
    """The decimal mark, or None if the first rows show neither or both."""
    quoted_row_names: bool


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything, each with the number of rows before it."""
    if separator == _BLANKS:
        lines, separator = [" ".join(line.split()) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for before, row in enumerate(reader):
        if any(cells := [cell.strip() for cell in row]):
            yield before, cells


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?", cell))


def _columns(rows: list[Row], width: int) -> list[list[str]]:
    """The values in the last `width` columns; R's header does not cover the first."""
    full = [cells[-width:] for _, cells in rows if len(cells) >= width]
    return [[cells[i] for cells in full if cells[i] not in _NO_VALUE] for i in range(width)]


def _unit(cell: str) -> str | None:
    """A number's unit, "" if it has none, and None for a word."""
    found = quantity(cell)
    return found.unit if found and is_numeral(cell) else None


def _is_word_above_numbers(cell: str, column: list[str]) -> bool:
    units = list(map(_unit, column))
    return _unit(cell) not in units and 2 * units.count(None) < len(units)


def _is_header(cells: list[str], below: list[Row]) -> bool | None:
    """Whether `cells` name the columns `below` or are one more row of them; None if unclear."""
    columns = _columns(below, len(cells))
    pairs = [pair for pair in zip(cells, columns, strict=True) if pair[0] not in _NO_VALUE]
    numbers = list(filter(is_numeral, cells))
    recurring = [cell in column for cell, column in pairs]
    n_words = sum(_is_word_above_numbers(cell, column) for cell, column in pairs)
    # Beside measured or recurring values, such a word is a slip and no name.
    if n_words >= max(1, sum(recurring)) and not any("." in number for number in numbers):
        return True
    if len(numbers) > 1 and all(map(str.isdecimal, numbers)) and not all(recurring):
        # Years, and the positions that pandas writes above measurements, are names too.
        counting = all(int(b) - int(a) == 1 for a, b in pairwise(numbers))
        measured = not all(cell.isdecimal() for column in columns for cell in column)
        if counting and (int(numbers[0]) > 1000 or (numbers[0] == "0" and measured)):
            return None
    return False if numbers or any(recurring) or not pairs else None


def _names_in_comment(cells: list[str], separator: str, body: list[Row]) -> list[str] | None:
    """The names in a line that starts with #, if it has one for each column of `body`."""
    width = len(body[0][1])
    if len(cells) == width:
        counts = all(row[0].isdecimal() or row[0] in _NO_VALUE for _, row in body)
        labelled = not all(is_numeral(cell) or cell in _NO_VALUE for cell in body[0][1])
        # In "# of kids" the sign means "number"; numpy.savetxt puts it before any header.
        means_number = cells[0].startswith("# of ") or (counts and labelled)
        return cells if means_number else [cells[0].removeprefix("# "), *cells[1:]]
    # numpy.savetxt does not make the header's separator match that of the rows.
    line = (" " if separator == _BLANKS else separator).join(cells).removeprefix("#")
    for other in _SEPARATORS:
        for _, names in _rows([line], other):
            if len(names) == width:
                return [name.rstrip(",") for name in names]
    return None


def _table_rows(lines: list[str], separator: str) -> list[Row]:
    """The header and the rows under it, or nothing if `separator` does not split the lines."""
    rows = list(_rows(lines, separator))
    filled = [sum(map(bool, cells)) for _, cells in rows]
    counts = [
        n for n, (_, cells) in zip(filled, rows, strict=True) if not cells[0].startswith("# ")
    ]
    if not counts:
        return []
    usual = max(Counter(counts[len(counts) // 2 :]).items(), key=lambda item: item[::-1])[0]
    if usual < 2:
        return []
    for position, (_, cells) in enumerate(rows):
        # A title has one cell. A header may lack the name of an index column.
        if filled[position] < max(2, usual - 1) or _is_comment(rows, position, separator):
            continue
        body = rows[position:]
        if position and _is_header(cells, body[1:]) is False:
            for before, above in reversed(rows[:position]):
                if above[0].startswith("#"):
                    if names := _names_in_comment(above, separator, body):
                        return [(before, names), *body]
                # An index of several levels leaves several names out.
                elif len(above) == len(cells) and not above[0] and all(above[-2:]):
                    return [(before, above), *body]
        return body
    return []


def _is_comment(rows: list[Row], position: int, separator: str) -> bool:
    """Without a blank after it, # starts a comment only above a clear header or another comment."""
    first = rows[position][1][0]
    if first.startswith("# ") or (first == "#" and separator == _BLANKS):
        return True
    if not first.startswith("#"):
        return False
    below = [row for row in rows[position + 1 :] if not row[1][0].startswith("#")]
    return bool(below and _is_header(below[0][1], below[1:]))


def _decimal_mark(cells: list[str], separator: str, source: str, typed: bool) -> str | None:
    """The one mark that some numbers need and that all allow."""
    commas = [q for q in (quantity(c) for c in cells if "," in c and is_numeral(c)) if q]
    dotted = (q for q in (quantity(c) for c in cells if "." in c and is_numeral(c)) if q)
    first_dotted = next(dotted, None)
    needs_comma = any(not each.if_point for each in commas)
    needs_point = any(not each.if_comma for each in commas)
    if first_dotted and not needs_point:
        needs_point = typed or not first_dotted.if_comma or any(not q.if_comma for q in dotted)
    if needs_comma or needs_point:
        return None if needs_comma and needs_point else "," if needs_comma else "."
    bare = [each.text for each in commas if not each.unit]
    if first_dotted or not bare:
        return None
    if separator != ";":
        raise InputError(
            f"In {source}, the comma in {bare[0]} could mark decimals or thousands. Save the "
            "numbers with a decimal point and no thousands separator."
        )
    return ","


def _quotes_row_names(lines: list[str]) -> bool:
    """Whether the rows start with a quoted cell, in a file that does not quote everything."""
    last = [line.strip() for line in lines[-3:] if line.strip()]
    unquoted = re.sub('"[^"]*"', "", "".join(last))
    return all(line.startswith('"') for line in last) and any(map(str.isalnum, unquoted))


def _could_be_row_names(firsts: list[str], separator: str) -> bool:
    """Unquoted row names are distinct, and words or whole numbers."""
    if len(set(firsts)) < len(firsts) or any(_is_number(c) and not c.isdecimal() for c in firsts):
        return False
    # A decimal comma splits a number in two, and a few whole parts can differ by chance.
    return separator != "," or len(firsts) >= 10 or firsts[:3] == ["1", "2", "3"]


def find_layout(lines: list[str], source: str, typed: bool) -> Layout:
    """The layout of a table that starts with `lines`.

    `typed` says that they come from a workbook, whose numbers always have decimal points.
    """
    for separator in _SEPARATORS:
        if rows := _table_rows(lines, separator):
            break
    else:
        raise InputError(
            f"{source} holds no table. It needs a header of two or more column names, separated "
            "by commas, semicolons, tabs or blanks, and a row for each observation."
        )
    (skipped, names), *body = rows
    if all(map(_is_number, names)) and names != [str(i) for i in range(len(names))]:
        raise InputError(
            f"Line {skipped + 1} of {source} holds numbers where the column names belong. "
            "Add a header line that names the columns."
        )
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    quoted = _quotes_row_names(lines)
    # R's write.table gives the row names no heading.
    longer = all(len(cells) == len(names) + 1 for _, cells in body)
    if longer and 2 * sum(bool(cells[-1]) for _, cells in body) > len(body):
        firsts = [cells[0] for _, cells in body]
        distinct = len(set(firsts)) == len(firsts)
        if not ((quoted and distinct) or _could_be_row_names(firsts, separator)):
            raise InputError(
                f"The header of {source} has {len(names)} names, but its rows have one cell more. "
                "Name every column, and put double quotes round any cell that holds a separator."
            )
        names = ["", *names]
    names = names + [""] * (len(body[0][1]) - len(names))
    decimal = _decimal_mark([cell for _, cells in body for cell in cells], separator, source, typed)
    return Layout(names, separator, body[0][0], decimal, quoted)
