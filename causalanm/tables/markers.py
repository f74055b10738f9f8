"""The texts that stand for a missing value in a file."""

import re
from collections.abc import Collection, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from causalanm.errors import InputError, listing
from causalanm.tables.numerals import quantity

# These can also be labels: NA is North America. pandas' own list adds "None", which mostly is one.
WORDS = ("NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null")
_SPREADSHEET_ERRORS = ("#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!")
SYMBOLS = ("", "?", ".", "--", "*", "<NA>", *_SPREADSHEET_ERRORS)

# pandas does not tell which cells were quoted, so they are tagged with a Unicode noncharacter.
QUOTED = "\uffff"
_QUOTED_WORD = re.compile(rf'"(?<!"")({"|".join(map(re.escape, WORDS))})"(?!")')
_CODE = re.compile("[A-Z]{2,5}")
_CODE_LIKE_NA = re.compile("[A-Z]{2}|EMEA|APAC|LATAM")


def named_markers(na: str | Iterable[str]) -> list[str]:
    """The user's markers, and the empty cell."""
    several = isinstance(na, Iterable) and not isinstance(na, str)
    return ["", *(str(marker).strip() for marker in (na if several else [na]))]


def tag_quoted_words(text: str) -> str:
    return _QUOTED_WORD.sub(rf'"{QUOTED}\1"', text)


def check_na_is_no_code(name: Hashable, labels: Collection[str], text: str) -> None:
    """Refuse a bare NA among labels such as EU and AS, unless the file's `text` quotes those."""
    if "NA" not in labels:
        return
    codes = sorted(label for label in labels if label not in WORDS and label not in SYMBOLS)
    if not all(map(_CODE.fullmatch, codes)) or codes == ["NO", "YES"]:
        return
    if any(map(_CODE_LIKE_NA.fullmatch, codes)) and f'"{codes[0]}"' not in text:
        raise InputError(
            f"In column {name!r}, NA stands among the codes {listing(codes)}, so it could be a "
            "label or a missing value. Use --na NA if it is missing, and --na '' if it is a label "
            '(na="NA" or na="" in read_table).'
        )


def without_markers(column: "pd.Series[Any]", markers: Collection[str]) -> "pd.Series[Any]":
    """Make the `markers` missing. Numbers match by value, so -999 is -999.0 too."""
    numbers = [float(each.plain()) for each in map(quantity, markers) if each and not each.unit]
    if column.dtype.kind in "iuf":
        # In single precision, -99.9 is another number.
        precision = np.float32 if str(column.dtype).lower() == "float32" else np.float64
        found = np.isin(column.to_numpy(precision, na_value=np.nan), np.array(numbers, precision))
    elif column.dtype.kind in "OU":
        texts = column.astype(str).str.strip()
        found = texts.isin(markers).to_numpy()
        if numbers:
            found = found | pd.to_numeric(texts, errors="coerce").isin(numbers).to_numpy()
    else:
        return column
    return column.mask(found) if found.any() else column
