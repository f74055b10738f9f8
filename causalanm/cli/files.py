"""What the commands read and write."""

import csv
import io
import json
import os
import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import causalanm
from causalanm.errors import InputError, check_choice
from causalanm.graphs.dag import Dag, as_dag

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = {"example:weather": False, "example:weather-extended": True}
_PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def load_table(source: str, columns: str | None, encoding: str) -> "pd.DataFrame":
    """The table that DATA names, cut down to `--columns`."""
    from causalanm.tables.columns import Table

    if source.startswith("example:"):
        check_choice("An example", source, _EXAMPLES)
        table = causalanm.datasets.load_weather(extended=_EXAMPLES[source])
    else:
        table = causalanm.read_table(source, encoding=encoding)
    if columns is None:
        return table
    typed = [name.strip() for name in next(csv.reader([columns], skipinitialspace=True))]
    return table[list(dict.fromkeys(map(Table(table).find, filter(None, typed))))]


def load_dag(source: str, nodes: Iterable[Hashable], encoding: str) -> Dag:
    """The DAG that `--dag` spells out or names the file of, with `nodes` added."""
    # Text without any graph syntax can only be meant as a path.
    is_path = os.path.exists(source) or not re.search(r"->|<-|--|[;\n←→↔]|^\s*$", source)
    dag = as_dag(causalanm.read_dag(source, encoding=encoding) if is_path else source)
    if not dag.nodes:
        raise InputError("--dag names no nodes. For a DAG without edges, list them: 'a; b; c'.")
    return Dag(tuple(dict.fromkeys([*dag.nodes, *nodes])), dag.edges)


def check_plot_path(plot: str | None, data: str) -> None:
    """Refuse before the analysis what would fail, or do harm, after it."""
    if plot is None:
        return
    path = Path(plot)
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"--plot needs a file name that ends in .png, .svg or .pdf, not {plot}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {plot}: the folder {path.parent} does not exist.")
    if path.exists() and os.path.exists(data) and path.samefile(data):
        raise InputError(f"--plot would overwrite the data in {plot}. Choose another name.")


def report(result: Any, as_json: bool, plot: str | None = None) -> None:
    """Print the result first, so that a failure to save its figure loses nothing."""
    click.echo(json.dumps(result.to_dict(), allow_nan=False) if as_json else str(result))
    if plot is None:
        return
    # Drawing in memory first means that Ctrl-C leaves no half-written file.
    image = io.BytesIO()
    result.plot().savefig(image, format=Path(plot).suffix[1:].lower(), dpi=150)
    try:
        Path(plot).write_bytes(image.getvalue())
    except OSError as error:
        raise InputError(f"Cannot write {plot}: {error.strerror}.") from None
