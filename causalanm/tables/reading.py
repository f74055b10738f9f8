"""Reading a table as people save or type it."""

import csv
import io
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd

from causalanm.errors import InputError, check_choice, listing, reading
from causalanm.tables.checks import is_missing
from causalanm.tables.columns import MOST_ROWS

_BLANKS = r"\s+"
# In order of preference: commas inside a semicolon or tab file are decimal marks.
_SEPARATORS = ("\t", ";", ",", _BLANKS)
_SAMPLE_LINES = 200
# pandas' own list has "None", which can be a category. The column checks settle words like that.
_MISSING = ["", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "?"]
_MISSING += [".", "--", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"]
_EXTRAS = {".xlsx": "excel", ".xlsm": "excel", ".parquet": "parquet", ".pq": "parquet"}
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the number of lines before it."""
    if separator == _BLANKS:
        lines, separator = [" ".join(line.split()) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    before = 0
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield before, cells
        before = reader.line_num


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


def _parse(text: str, source: str) -> pd.DataFrame:
    lines = [line[0] for line in islice(re.finditer(r".*\n|.+", text), _SAMPLE_LINES)]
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
    first = body[0][0]
    rest = text[sum(map(len, lines[:first])) :]
    decimal = _decimal_mark([cell for _, cells in body for cell in cells], separator, source)
    frame = pd.read_csv(
        # Blank lines stand in for the title and header, so that errors count lines as editors do.
        io.BytesIO(("\n" * first + rest.replace("\N{MINUS SIGN}", "-")).encode()),
        sep=separator,
        names=range(max(len(cells) for _, cells in rows[:2])),
        decimal=decimal,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=_MISSING,
        low_memory=False,
        nrows=MOST_ROWS + 1,
    )
    if len(frame) > MOST_ROWS:
        raise InputError(f"{source} is over the limit of {MOST_ROWS:,} rows. Use a random sample.")
    if frame[0].hasnans:
        frame = frame.dropna(how="all").reset_index(drop=True)
    frame = _tidied(_named(frame, names), decimal)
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
            cells = frame.iloc[:, position].str.strip()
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


def _sheet_as_text(path: Path, sheet: str | None) -> str:
    """As tab-separated text, so that titles and blank rows are handled as in any other table."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    filled = {name: cells for name, cells in sheets.items() if not cells.empty}
    if sheet is None and len(filled) > 1:
        raise InputError(f"{path} has the sheets {listing(filled)}. Name one with --sheet.")
    if sheet is not None:
        check_choice("sheet", sheet, filled)
    cells = filled[sheet] if sheet else next(iter(filled.values()), pd.DataFrame())
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def _read_binary(path: Path, extra: str, sheet: str | None) -> str | pd.DataFrame:
    try:
        return _sheet_as_text(path, sheet) if extra == "excel" else pd.read_parquet(path)
    except ImportError:
        raise InputError(
            f"Reading {path} needs the optional extra {extra!r}: in causalanm's folder, "
            f"run pip install '.[{extra}]'."
        ) from None
    except (InputError, FileNotFoundError, PermissionError):
        raise
    # Each library has its own errors for a damaged file.
    except Exception as error:
        raise InputError(f"{path} is not a valid {extra.title()} file: {error}") from None


def read_table(
    path: str | os.PathLike[str], *, encoding: str = "utf-8-sig", sheet: str | None = None
) -> pd.DataFrame:
    """Read a text table, an Excel workbook (.xlsx) or a Parquet file; "-" is standard input.

    Commas, semicolons, tabs or blanks may separate the cells. Decimal commas, a title above the
    header, blank rows and spaces round cells are understood. `sheet` picks among several sheets.
    """
    source = "standard input" if path == "-" else os.fspath(path)
    with reading(source):
        if extra := _EXTRAS.get(Path(path).suffix.lower()):
            text = _read_binary(Path(path), extra, sheet)
        else:
            raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
            text = io.TextIOWrapper(io.BytesIO(raw), encoding).read()
    if isinstance(text, pd.DataFrame):
        return text
    try:
        return _parse(text, source)
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("error: ")[2].strip().rstrip(".")
        raise InputError(
            f"{source} is not a regular table: {cause}. Give every row one cell per column, with "
            "double quotes round any cell that holds a separator."
        ) from None
