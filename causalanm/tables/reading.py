"""Reading a table as people save or type it."""

import csv
import io
import math
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from causalanm.errors import InputError, reading
from causalanm.tables.binary_files import EXTRAS, read_binary
from causalanm.tables.checks import is_missing
from causalanm.tables.columns import MOST_ROWS

_BLANKS = r"\s+"
# In order of preference: commas inside a semicolon or tab file are decimal marks.
_SEPARATORS = ("\t", ";", ",", _BLANKS)
_SAMPLE_LINES = 200
_MINUS = "\N{MINUS SIGN}"
# pandas' own list has "None", which can be a category. The column checks settle words like that.
_MISSING = ["", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "?"]
_MISSING += [".", "--", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"]
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the number of rows before it."""
    if separator == _BLANKS:
        lines, separator = [" ".join(line.split()) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for before, row in enumerate(reader):
        if any(cells := [cell.strip() for cell in row]):
            yield before, cells


def _table_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The header and the rows under it, or nothing if `separator` does not split the lines."""
    rows = list(_rows(lines, separator))
    if not rows:
        return []
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = max(Counter(filled[len(filled) // 2 :]).items(), key=lambda item: item[::-1])[0]
    # A title has one cell. A header may lack the name of an index column.
    for position, (_, cells) in enumerate(rows):
        if filled[position] >= max(2, usual - 1) and usual > 1 and not cells[0].startswith("# "):
            return rows[position:]
    return []


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?", cell))


def _decimal_mark(cells: list[str], separator: str, source: str) -> str:
    commas = list(filter(_DECIMAL_COMMA.fullmatch, cells))
    if not commas or any(map(_DECIMAL_POINT.fullmatch, cells)):
        return "."
    if separator != ";" and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"In {source}, the comma in {commas[0]} could mark decimals or thousands. Save the "
            "numbers with a decimal point and no thousands separator."
        )
    return ","


def _layout(lines: list[str], source: str) -> tuple[list[str], dict[str, Any]]:
    """The column names, and the options with which pandas reads the rows under them."""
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
    # R's write.table gives the row names no heading.
    if all(len(cells) == len(names) + 1 and cells[-1] for _, cells in body):
        if [cells[0] for _, cells in body[:3]] != ["1", "2", "3"]:
            raise InputError(
                f"The header of {source} has {len(names)} names, but its rows have one cell more. "
                "Name every column, and put double quotes round any cell that holds a separator."
            )
        names = ["", *names]
    return names, {
        "sep": separator,
        "skiprows": body[0][0],
        "names": list(range(max(len(cells) for _, cells in rows[:2]))),
        "decimal": _decimal_mark([cell for _, cells in body for cell in cells], separator, source),
    }


def _parse(content: Path | bytes, encoding: str, source: str) -> pd.DataFrame:
    """pandas gets a path where there is one, as it can then read on all cores."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        lines = list(islice(text := io.TextIOWrapper(file, encoding), _SAMPLE_LINES))
        size = text.buffer.seek(0, io.SEEK_END)
    names, layout = _layout([line.replace(_MINUS, "-") for line in lines], source)
    near_limit = 2 * size * len(lines) > MOST_ROWS * sum(map(len, lines))

    def read(in_pieces: bool) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                content if isinstance(content, Path) else io.BytesIO(content),
                **layout,
                header=None,
                encoding=encoding,
                compression=None,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=_MISSING,
                low_memory=in_pieces,
                nrows=MOST_ROWS + 1 if near_limit else None,
            )

    frame = read(in_pieces=True)
    # Pieces can disagree on a column's type.
    if any(pd.api.types.infer_dtype(cells).startswith("mixed") for _, cells in frame.items()):
        frame = read(in_pieces=False)
    if len(frame) > MOST_ROWS:
        raise InputError(f"{source} is over the limit of {MOST_ROWS:,} rows. Use a random sample.")
    if frame[0].hasnans:
        frame = frame.dropna(how="all").reset_index(drop=True)
    frame = _tidied(_named(frame, names), layout["decimal"])
    if _ends_in_totals(frame):
        raise InputError(f"The last row of {source} holds totals, not an observation. Remove it.")
    return frame


def _named(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns. Unnamed ones go if they are empty or a leading row counter."""
    names = names + [""] * (frame.shape[1] - len(names))
    kept = [
        position
        for position, name in enumerate(names)
        if name or not (frame[position].isna().all() or (position == 0 and _counts(frame[0])))
    ]
    return frame[kept].set_axis([names[i] or f"column {i + 1}" for i in kept], axis="columns")


def _tidied(frame: pd.DataFrame, decimal: str) -> pd.DataFrame:
    """Trim the text cells. One word turns a column into text, whose numbers must still parse."""
    for position, dtype in enumerate(frame.dtypes):
        if (
            isinstance(dtype, pd.StringDtype)
            or pd.api.types.infer_dtype(frame.iloc[:, position]) == "string"
        ):
            cells = frame.iloc[:, position].str.strip().str.replace(_MINUS, "-")
            if decimal == ",":
                cells = cells.str.replace(
                    r"^([-+]?\d*),(\d+([eE][-+]?\d+)?)$", r"\1.\2", regex=True
                )
            cells = cells.mask(cells.isin(_MISSING))
            cells = cells.mask(is_missing(position, cells))
            with suppress(ValueError):
                cells = pd.to_numeric(cells)
            frame.isetitem(position, cells.array)
    return frame


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row alone is labelled as a summary, or sums every column of numbers."""
    if len(frame) < 4:
        return False
    sums = []
    for _, column in frame.items():
        last = column.iloc[-1]
        if isinstance(last, str) and _SUMMARY.fullmatch(last) and (column == last).sum() == 1:
            return True
        if column.dtype.kind in "iuf" and last and not pd.isna(last):
            sums.append(math.isclose(column.iloc[:-1].sum(), last, rel_tol=1e-3))
    return len(sums) > 1 and all(sums)


def _counts(column: "pd.Series[int]") -> bool:
    return column.dtype.kind in "iuf" and bool((column.diff()[1:] == 1).all())


def read_table(
    path: str | os.PathLike[str], *, encoding: str = "utf-8-sig", sheet: str | None = None
) -> pd.DataFrame:
    """Read a text table, an Excel workbook (.xlsx) or a Parquet file; "-" is standard input.

    Commas, semicolons, tabs or blanks may separate the cells. Decimal commas, a title above the
    header, blank rows and spaces round cells are understood. `sheet` picks among several sheets.
    """
    source = "standard input" if path == "-" else os.fspath(path)
    try:
        with reading(source):
            if extra := EXTRAS.get(Path(path).suffix.lower()):
                table = read_binary(Path(path), extra, sheet)
                return _parse(table.encode(), "utf-8", source) if isinstance(table, str) else table
            if path == "-":
                return _parse(sys.stdin.buffer.read(), encoding, source)
            # A pipe can be read only once.
            file = Path(path).absolute()
            return _parse(file if file.is_file() else file.read_bytes(), encoding, source)
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("error: ")[2].strip().rstrip(".")
        raise InputError(
            f"{source} is not a regular table: {cause}. Give every row one cell per column, with "
            "double quotes round any cell that holds a separator."
        ) from None
