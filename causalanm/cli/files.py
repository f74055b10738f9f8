"""What the commands read."""

import csv
import io
import os
import re
import sys
from collections.abc import Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import causalanm
from causalanm.errors import InputError, check_among, reading

if TYPE_CHECKING:
    import pandas as pd

    from causalanm.graphs.dag import Dag

_ROLES = ("groups", "time", "environments")
_EXAMPLES = {"example:weather": False, "example:weather-extended": True}


def _targets(given: Iterable[str]) -> dict[str, list[str]] | None:
    targets: dict[str, list[str]] = {}
    for each in given:
        label, equals, columns = each.rpartition("=")
        if not equals:
            raise InputError(
                f"--target takes ENVIRONMENT=COLUMNS, as in drug=pressure, not {each!r}."
            )
        targets.setdefault(label.strip(), []).extend(typed_names(columns))
    return targets or None


def load_table(source: str, columns: str | None, settings: dict[str, Any]) -> "pd.DataFrame":
    """The table that DATA names, cut down to `--columns`.

    The options for reading are taken out of `settings`, and the rows' labels are put in.
    """
    from causalanm.tables.columns import Table

    encoding, sheet = settings.pop("encoding"), settings.pop("sheet")
    na = list(settings.pop("na")) or None
    if source.startswith("example:"):
        check_among("An example", source, _EXAMPLES)
        table = causalanm.datasets.load_weather(extended=_EXAMPLES[source])
    elif source == "-" and sys.stdin is None:
        raise InputError("Cannot read standard input: it is closed.")
    else:
        table = causalanm.read_table(source, encoding=encoding, sheet=sheet, na=na)
    keys = {role: settings[role] for role in _ROLES if settings.get(role) is not None}
    find = Table(table, **keys).find
    settings |= {role: table.pop(name) for role, name in keys.items()}
    if "targets" in settings:
        settings["targets"] = _targets(settings["targets"])
    return table if columns is None else table[list(map(find, typed_names(columns)))]


def typed_names(columns: str) -> list[str]:
    """The names between commas or line breaks. Double quotes protect either."""
    rows = csv.reader(io.StringIO(columns, newline=""), skipinitialspace=True)
    typed = (name.strip() for row in rows for name in row)
    return list(dict.fromkeys(filter(None, typed)))


def load_variables(table: "pd.DataFrame", columns: str | None, grams: Iterable[str]) -> Any:
    """The variables of `causalanm test`: columns, vectors such as `a+b`, and Gram matrices."""
    import numpy as np

    from causalanm.tables.columns import Table

    if columns is None and not grams:
        return table
    variables: dict[Hashable, Any] = {}
    find = Table(table).find
    for name in table.columns if columns is None else typed_names(columns):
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


def load_dag(source: str, nodes: Iterable[Hashable], encoding: str, matrix_rows: str) -> "Dag":
    """The DAG that `--dag` spells out or names the file of, with `nodes` added."""
    from causalanm.graphs.dag import Dag, as_dag
    from causalanm.graphs.formats.arrow_text import has_arrow

    # Text without any graph syntax can only be meant as a path.
    is_path = os.path.exists(source) or not (
        has_arrow(source) or re.search(r"[;{\n]|\]\[|^\s*$", source)
    )
    read = partial(causalanm.read_dag, encoding=encoding, matrix_rows=matrix_rows)
    dag = as_dag(read(source) if is_path else source, hidden=True)
    if not dag.nodes:
        raise InputError("--dag names no nodes. For a DAG without edges, list them: 'a; b; c'.")
    return Dag(tuple(dict.fromkeys([*dag.nodes, *nodes])), dag.edges, dag.latent)


def load_knowledge(settings: dict[str, Any]) -> None:
    """Replace the options that state background knowledge by the `knowledge` that they state."""
    from causalanm.graphs.knowledge import Knowledge

    required, forbidden, tiers = (settings.pop(name) for name in ("require", "forbid", "tiers"))
    path, exogenous = settings["knowledge"], typed_names("\n".join(settings.pop("exogenous")))
    if path is None and not (required or forbidden or tiers or exogenous):
        return
    saved = Knowledge.read(path, encoding=settings["encoding"]) if path else Knowledge()
    if tiers and saved.tiers:
        raise InputError(f"There are tiers both in {path} and in --tier. Keep them in one place.")
    typed = Knowledge(required, forbidden)
    settings["knowledge"] = Knowledge(
        saved.required + typed.required,
        saved.forbidden + typed.forbidden,
        saved.tiers or list(map(typed_names, tiers)),
        [*saved.exogenous, *exogenous],
    )


def load_table_and_dag(data: str, dag: str, settings: dict[str, Any]) -> "tuple[pd.DataFrame, Dag]":
    """For a command on one DAG. The table comes last, as it is the slowest to read."""
    load_knowledge(settings)
    graph = load_dag(dag, (), settings["encoding"], settings.pop("matrix_rows"))
    return load_table(data, None, settings), graph
