"""What the commands read and write."""

import csv
import io
import json
import os
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import causalanm
from causalanm.errors import InputError, check_choice, listing, reading, write_whole
from causalanm.graphs.dag import Dag, as_dag
from causalanm.graphs.knowledge import Knowledge

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = {"example:weather": False, "example:weather-extended": True}
_PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def load_table(source: str, columns: str | None, settings: dict[str, Any]) -> "pd.DataFrame":
    """The table that DATA names, cut down to `--columns`.

    The options for reading are taken out of `settings`, and the groups' labels are put in.
    """
    from causalanm.tables.columns import Table

    encoding, sheet = settings.pop("encoding"), settings.pop("sheet")
    if source.startswith("example:"):
        check_choice("An example", source, _EXAMPLES)
        table = causalanm.datasets.load_weather(extended=_EXAMPLES[source])
    else:
        table = causalanm.read_table(source, encoding=encoding, sheet=sheet)
    find = Table(table, groups=settings["groups"]).find
    if settings["groups"] is not None:
        settings["groups"] = table.pop(settings["groups"])
    return table if columns is None else table[list(map(find, _typed_names(columns)))]


def _typed_names(columns: str) -> list[str]:
    typed = (name.strip() for name in next(csv.reader([columns], skipinitialspace=True), []))
    return list(dict.fromkeys(filter(None, typed)))


def load_variables(table: "pd.DataFrame", columns: str | None, grams: Iterable[str]) -> Any:
    """The variables of `causalanm test`: columns, vectors such as `a+b`, and Gram matrices."""
    import numpy as np

    from causalanm.tables.columns import Table

    if columns is None and not grams:
        return table
    variables: dict[Hashable, Any] = {}
    find = Table(table).find
    for name in table.columns if columns is None else _typed_names(columns):
        parts = [name] if name in table else [part.strip() for part in name.split("+")]
        chosen = table[list(map(find, parts))]
        if chosen.shape[1] > len(parts):
            raise InputError(f"More than one column is named {name!r}. Rename them.")
        variables[name] = chosen.squeeze(axis="columns")
    for path in grams:
        with reading(path):
            try:
                variables[path] = np.load(path)
            except (ValueError, EOFError):
                raise InputError(f"{path} is not an array saved by numpy.save.") from None
    return variables


def load_dag(source: str, nodes: Iterable[Hashable], encoding: str) -> Dag:
    """The DAG that `--dag` spells out or names the file of, with `nodes` added."""
    # Text without any graph syntax can only be meant as a path.
    is_path = os.path.exists(source) or not re.search(r"->|<-|--|[;{\n←→↔]|^\s*$", source)
    dag = as_dag(causalanm.read_dag(source, encoding=encoding) if is_path else source)
    if not dag.nodes:
        raise InputError("--dag names no nodes. For a DAG without edges, list them: 'a; b; c'.")
    return Dag(tuple(dict.fromkeys([*dag.nodes, *nodes])), dag.edges)


def load_knowledge(settings: dict[str, Any]) -> None:
    """Replace the options that state background knowledge by the `knowledge` that they state."""
    required, forbidden, tiers = (settings.pop(name) for name in ("require", "forbid", "tiers"))
    path = settings["knowledge"]
    if path is None and not (required or forbidden or tiers):
        return
    saved = Knowledge.read(path, encoding=settings["encoding"]) if path else Knowledge()
    if tiers and saved.tiers:
        raise InputError(f"There are tiers both in {path} and in --tier. Keep them in one place.")
    typed = Knowledge(required, forbidden)
    settings["knowledge"] = Knowledge(
        saved.required + typed.required,
        saved.forbidden + typed.forbidden,
        saved.tiers or list(map(_typed_names, tiers)),
    )


def check_output(
    option: str, target: str | None, suffixes: Sequence[str], *inputs: str | None
) -> None:
    """Refuse before the analysis what would fail, or do harm, after it."""
    if target is None:
        return
    path = Path(target)
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{option} needs a file name that ends in one of {listing(suffixes)}, not {target}."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {path.parent} does not exist.")
    if path.exists() and any(
        each and os.path.exists(each) and path.samefile(each) for each in inputs
    ):
        raise InputError(f"{option} would overwrite the input {target}. Choose another name.")


def check_plot_path(plot: str | None, data: str) -> None:
    check_output("--plot", plot, _PLOT_FORMATS, data)


def report(result: Any, as_json: bool, plot: str | None, **extras: Any) -> None:
    """Print the result and its extras, then save the figure of the last of them.

    In that order, a failure to save loses nothing.
    """
    parts = [result, *extras.values()]
    if as_json:
        nested = {name: extra.to_dict() for name, extra in extras.items()}
        click.echo(json.dumps(result.to_dict() | nested, allow_nan=False))
    else:
        click.echo("\n\n".join(map(str, parts)))
    if plot is None:
        return
    image = io.BytesIO()
    parts[-1].plot().savefig(image, format=Path(plot).suffix[1:].lower(), dpi=150)
    write_whole(plot, image.getvalue())
