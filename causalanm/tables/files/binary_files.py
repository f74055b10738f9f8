"""Excel workbooks and Parquet files, which need optional extras, and Stata and compressed files."""

from pathlib import Path

import pandas as pd
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from causalanm.errors import InputError, check_choice, listing
from causalanm.spelling import option

EXTRAS = {
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".dta": "stata",
}
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_MOST_BYTES = 2**30


def decompressed(path: Path) -> bytes:
    if Path(path.stem).suffix.lower() in EXTRAS:
        raise InputError(f"Only text tables are read compressed. Unpack {path} first.")
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            content = opened.handle.read(_MOST_BYTES + 1)
    except (FileNotFoundError, PermissionError):
        raise
    # Each library has its own errors for a damaged file.
    except Exception as error:
        raise InputError(f"{path} is not one compressed table: {error}") from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} unpacks to over the limit of 1 GiB. Use a random sample.")
    return content


def _sheet_as_text(path: Path, sheet: str | None) -> str:
    """As tab-separated text, so that titles and blank rows are handled as in any other table."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    filled = {name: cells for name, cells in sheets.items() if not cells.empty}
    if sheet is None and len(filled) > 1:
        raise InputError(
            f"{path} has the sheets {listing(filled)}. Name one with {option('sheet')}."
        )
    if sheet is not None:
        check_choice("sheet", sheet, filled)
    cells = filled[sheet] if sheet else next(iter(filled.values()), pd.DataFrame())
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def read_binary(path: Path, extra: str, sheet: str | None) -> str | pd.DataFrame:
    try:
        if extra == "stata":
            # Stata's value labels say nothing of an order.
            frame = pd.read_stata(path, order_categoricals=False)
            saved = "index" in frame and frame["index"].tolist() == frame.index.tolist()
            return frame.drop(columns="index") if saved else frame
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
