"""The texts that stand for a missing value in a file."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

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


def na_like_codes(labels: Collection[str], text: str) -> list[str]:
    """The labels, if they are codes such as EU and AS that the file's `text` does not quote."""
    codes = sorted({label.strip() for label in labels} - {*WORDS, *SYMBOLS})
    if not all(map(_CODE.fullmatch, codes)) or codes == ["NO", "YES"]:
        return []
    return codes if any(map(_CODE_LIKE_NA.fullmatch, codes)) and f'"{codes[0]}"' not in text else []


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
