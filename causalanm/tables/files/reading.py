"""Reading a table as people save or type it."""

import csv
import io
import math
import os
import re
import sys
import warnings
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.compute.limits import MOST_ROWS
from causalanm.errors import InputError, listing, reading
from causalanm.spelling import option, spelled
from causalanm.tables.checks import is_missing
from causalanm.tables.files.binary_files import COMPRESSED, EXTRAS, decompressed, read_binary
from causalanm.tables.files.layout import Layout, find_layout
from causalanm.tables.files.markers import (
    QUOTED,
    SYMBOLS,
    WORDS,
    na_like_codes,
    named_markers,
    tag_quoted_words,
    without_markers,
)
from causalanm.tables.files.row_index import saved_indexes
from causalanm.tables.numerals import MINUS, plain_numerals

_SAMPLE_LINES, _MOST_SUMMARY_ROWS = 200, 6
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def _read_csv(
    content: Path | bytes, encoding: str, layout: Layout, markers: Sequence[str], **options: Any
) -> pd.DataFrame:
    """pandas gets a path where there is one, as it can then read on all cores."""
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            content if isinstance(content, Path) else io.BytesIO(content),
            sep=layout.separator,
            skiprows=layout.rows_skipped,
            names=list(range(len(layout.names))),
            decimal=layout.decimal or ".",
            header=None,
            encoding=encoding,
            compression=None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=markers,
            **options,
        )


def _is_text(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.StringDtype) or pd.api.types.infer_dtype(column) == "string"


def _with_words_kept(
    gapped: pd.DataFrame, content: Path | bytes, encoding: str, layout: Layout, typed: bool
) -> pd.DataFrame:
    """The `gapped` text columns, read anew if what was taken for missing may be a label.

    Such cells are then left in, and tagged where they were quoted.
    """
    text = (content.read_bytes() if isinstance(content, Path) else content).decode(encoding)
    tagged = tag_quoted_words(text)
    labels = {i: gapped[i].dropna().unique().tolist() for i in map(int, gapped.columns)}
    codes = {i: na_like_codes(each, text) for i, each in labels.items()}
    ratings = any("**" in each for each in labels.values())
    if not (typed or tagged != text or ratings or any(codes.values())):
        return gapped
    frame = _read_csv(tagged.encode(), "utf-8", layout, [""], dtype=dict.fromkeys(codes, str))
    for position, others in codes.items():
        name = layout.names[position]
        if others and name and not typed and (frame[position].str.strip() == "NA").any():
            use = spelled(python="Give read_table", command="Use")
            raise InputError(
                f"In column {name!r}, NA stands among the codes {listing(others)}, so it could be "
                f"a label or a missing value. {use} {option('na', 'NA')} if it is missing, and "
                f"{option('na', '')} if it is a label."
            )
    return frame[list(codes)]


def _parse(
    content: Path | bytes, encoding: str, source: str, na: list[str] | None, typed: bool = False
) -> pd.DataFrame:
    """`typed` says that the text comes from a workbook, where every word was typed as text."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        lines = list(islice(stream := io.TextIOWrapper(file, encoding), _SAMPLE_LINES))
        size = stream.buffer.seek(0, io.SEEK_END)
    layout = find_layout([line.replace(MINUS, "-") for line in lines], source, typed)
    near_limit = 2 * size * len(lines) > MOST_ROWS * sum(map(len, lines))
    nrows = MOST_ROWS + 1 if near_limit else None
    markers = na or [*SYMBOLS, *WORDS]

    frame = _read_csv(content, encoding, layout, markers, nrows=nrows)
    # pandas reads in pieces, which can disagree on a column's type.
    if any(pd.api.types.infer_dtype(cells).startswith("mixed") for _, cells in frame.items()):
        frame = _read_csv(content, encoding, layout, markers, nrows=nrows, low_memory=False)
    if len(frame) > MOST_ROWS:
        raise InputError(f"{source} is over the limit of {MOST_ROWS:,} rows. Use a random sample.")

    blank = _blank_rows(frame)
    texts = [position for position in range(frame.shape[1]) if _is_text(frame[position])]
    if na is None and (unsure := [position for position in texts if frame[position].hasnans]):
        frame[unsure] = _with_words_kept(frame[unsure], content, encoding, layout, typed)
    if blank.any():
        frame = frame[~blank].reset_index(drop=True)
    among_words = na or (SYMBOLS if typed else markers)
    for position in texts:
        frame[position] = _tidied(position, frame[position], layout.decimal, among_words, not na)
    if na:
        frame = frame.apply(without_markers, markers=na)

    frame = _named(frame, layout, source)
    if (row := _summary_row(frame)) is not None:
        raise InputError(
            f"Row {row + 1} of {source} holds totals or a like summary, not an observation. "
            "Remove all such rows."
        )
    if layout.separator == ";" and not typed:
        _check_thousands(frame, lines)
    return frame


def _blank_rows(frame: pd.DataFrame) -> NDArray[np.bool_]:
    """The rows without a value, and a last line that is a comment or closes a code fence."""
    blank = np.zeros(len(frame), bool)
    if frame[0].hasnans:
        blank |= frame.isna().all(axis="columns").to_numpy()
    if str(frame[0].iloc[-1]).startswith(("```", "# ")) and frame.iloc[-1, 1:].isna().all():
        blank[-1] = True
    return blank


def _named(frame: pd.DataFrame, layout: Layout, source: str) -> pd.DataFrame:
    """Name the columns. Unnamed ones go if they are empty or a row index."""
    names = layout.names
    filled = [i for i, name in enumerate(names) if name or frame[i].notna().any()]
    indexes = saved_indexes([(names[i], frame[i]) for i in filled], source, layout.quoted_row_names)
    kept = [i for position, i in enumerate(filled) if position not in indexes]
    return frame[kept].set_axis([names[i] or f"column {i + 1}" for i in kept], axis="columns")


def _tidied(
    name: Hashable,
    column: "pd.Series[Any]",
    decimal: str | None,
    markers: Collection[str],
    default_markers: bool,
) -> Any:
    """A text column's cells, trimmed, and as numbers if they all are."""
    codes, distinct = pd.factorize(column)
    cells = pd.Series(distinct).str.strip().str.replace(MINUS, "-").str.normalize("NFC")
    # Beside two stars, one star is a rating.
    if default_markers and (cells == "**").any():
        markers = [marker for marker in markers if marker != "*"]
    cells = cells.mask(cells.isin(markers)).str.removeprefix(QUOTED)
    if default_markers:
        cells = cells.mask(is_missing(name, cells))
    present = cells.notna()
    # Mixed units stay text, to be refused only if the column is used.
    with suppress(InputError):
        cells[present] = np.array(plain_numerals(name, cells[present].tolist(), decimal), object)
    if decimal == ",":
        # One word turns a column into text, whose numbers must still parse.
        cells = cells.str.replace(r"^([-+]?\d*),(\d+([eE][-+]?\d+)?)$", r"\1.\2", regex=True)
    with suppress(ValueError):
        cells = pd.to_numeric(cells)
    return cells.reindex(codes).array


def _summary_row(frame: pd.DataFrame) -> int | None:
    """A row at either end that alone is labelled as a summary, or a last one of sums."""
    if (n := len(frame)) < 4:
        return None
    sums = []
    for _, column in frame.items():
        for row in (0, *range(max(1, n - _MOST_SUMMARY_ROWS), n)):
            cell = column.iloc[row]
            if isinstance(cell, str) and _SUMMARY.fullmatch(cell) and (column == cell).sum() == 1:
                return row
        last = column.iloc[-1]
        if column.dtype.kind in "iuf" and last and not pd.isna(last):
            sums.append(math.isclose(column.iloc[:-1].sum(), last, rel_tol=1e-3))
    return n - 1 if len(sums) > 1 and all(sums) else None


def _check_thousands(frame: pd.DataFrame, lines: Sequence[str]) -> None:
    """Where semicolons separate the cells, 1.279 beside 245 is likely a whole number too."""
    text = "".join(lines[1:])
    pointed = re.findall(r"(?<![\d.])\d+\.\d+(?![\d.])", text)
    if not pointed or not all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", each) for each in pointed):
        return
    for name, column in frame.select_dtypes("float").items():
        whole = column[column % 1 == 0].abs()
        if (column % 1 > 0).any() and 100 <= whole.max() < 1000:
            raise InputError(
                f"In column {name!r}, the point in {column[column % 1 > 0].iloc[0]:.3f} could mark "
                "decimals or thousands. Write the numbers without a thousands separator."
            )


def _from_typed(frame: pd.DataFrame, source: str, na: list[str] | None) -> pd.DataFrame:
    if frame.index.name is None and frame.index.dtype.kind in "iu":
        frame = frame.reset_index(drop=True)
    indexes = saved_indexes(list(frame.items()), source)
    frame = frame.drop(columns=frame.columns[indexes])
    return frame.apply(without_markers, markers=na) if na else frame


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    na: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a text table, perhaps compressed, an Excel workbook, or a Parquet or Stata file.

    Commas, semicolons, tabs or blanks may separate the cells. Decimal commas, thousands
    separators, one unit throughout a column, a title or comments above the header, blank rows and
    spaces round cells are understood. A saved row index is left out.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input.
    encoding : str, default "utf-8-sig"
        The encoding of a text table.
    sheet : str, optional
        The sheet to read, if a workbook has several.
    na : str or list of str, optional
        The markers of a missing value, quoted or not, beside the empty cell. Numbers match by
        value. They replace the default markers (NA, n/a, NaN, null, ?, * and the like), of which
        the words are labels where they stand among labels and are quoted or typed as text.

    Returns
    -------
    DataFrame
        One column for each variable, with NaN for missing values.

    Raises
    ------
    InputError
        If the file cannot be read, is not a table, or could be read in two ways.

    See Also
    --------
    read_dag : Read a DAG from a file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "doses.csv")
    ...     _ = path.write_text("dose;response\\n0,5;12\\n1,5;17\\n")
    ...     read_table(path)["dose"].tolist()
    [0.5, 1.5]
    """
    source = "standard input" if path == "-" else os.fspath(path)
    markers = None if na is None else named_markers(na)
    try:
        with reading(source):
            if extra := EXTRAS.get(Path(path).suffix.lower()):
                table = read_binary(Path(path), extra, sheet)
                if isinstance(table, str):
                    return _parse(table.encode(), "utf-8", source, markers, typed=True)
                return _from_typed(table, source, markers)
            if Path(path).suffix.lower() in COMPRESSED:
                return _parse(decompressed(Path(path).absolute()), encoding, source, markers)
            if path == "-":
                return _parse(sys.stdin.buffer.read(), encoding, source, markers)
            # A pipe can be read only once.
            file = Path(path).absolute()
            return _parse(file if file.is_file() else file.read_bytes(), encoding, source, markers)
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("error: ")[2].strip().rstrip(".")
        raise InputError(
            f"{source} is not a regular table: {cause}. Give every row one cell per column, with "
            "double quotes round any cell that holds a separator."
        ) from None
