"""Checks on the files that a command will write, made before the analysis."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

from causalanm.errors import InputError, listing

_PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_TWO_HEADINGS = re.compile(r"\W*\w+\W+\w+\W*")


def _is_same_file(path: str, other: str) -> bool:
    """Also true of two links to a file that is yet to be written."""
    with suppress(OSError):
        return os.path.samefile(path, other)
    return os.path.realpath(path) == os.path.realpath(other)


def _is_stream(path: str, stream: Any) -> bool:
    """Whether the shell has redirected `stream` from or to `path`."""
    with suppress(OSError):
        return stream is not None and os.path.samestat(os.stat(path), os.fstat(stream.fileno()))
    return False


def _may_hold_data(path: str) -> bool:
    """Whether a text file could be a table. One that parses as a graph can still be."""
    from causalanm.graphs.dag import as_dag
    from causalanm.graphs.formats import csv_text
    from causalanm.graphs.formats.names import quote
    from causalanm.graphs.formats.reading import parse_text, read_text

    try:
        text = read_text(path, "utf-8-sig")
    except InputError:
        return True
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return False
    try:
        if not path.lower().endswith(".txt"):
            listed = csv_text.parse(text)
            nodes, edges = list(map(str, listed.nodes)), listed.edges
            # Under two headings such as cause and effect, observations repeat or have decimals.
            is_graph = bool(_TWO_HEADINGS.fullmatch(lines[0])) and len(set(edges)) == len(edges)
            as_dag(edges)
        else:
            dag = as_dag(parse_text(text), hidden=True)
            nodes = list(map(str, dag.nodes))
            # Arrow text takes each row of a table for the name of a node without edges.
            lone = set(dag.nodes).difference(*dag.edges)
            is_graph = 2 * len(lone) <= len(nodes) or set(map(quote, lone)) <= set(lines)
    except InputError:
        return True
    return not is_graph or any(map(_DECIMAL.fullmatch, nodes))


def _check_target(option: str, target: str, suffixes: Sequence[str], inputs: list[str]) -> None:
    path = Path(target)
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{option} needs a file name that ends in one of {listing(suffixes)}, not {target}."
        )
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {target}: the folder {path.parent} does not exist.")
    if not os.path.isfile(path):
        return
    if any(
        _is_stream(target, sys.stdin) if each == "-" else _is_same_file(target, each)
        for each in inputs
    ):
        raise InputError(f"{option} would overwrite the input {target}. Choose another name.")
    if _is_stream(target, sys.stdout):
        raise InputError(f"{option} would overwrite the report in {target}. Choose another name.")
    # A pipe does not say which file its data came from, so only the content can tell.
    real = os.path.realpath(target)
    if real.lower().endswith((".csv", ".tsv", ".txt")) and _may_hold_data(real):
        raise InputError(
            f"{option} would overwrite {target}, which looks like data and not a saved graph. "
            "Choose another name, or remove the file first."
        )


def check_targets(
    inputs: Sequence[str | None],
    plot: str | None,
    output: str | None = None,
    page: str | None = None,
) -> None:
    """Refuse before the analysis what would fail, or do harm, after it."""
    from causalanm.graphs.files import GRAPH_SUFFIXES

    given = [each for each in inputs if each]
    kinds = {
        "--plot": (plot, _PLOT_FORMATS),
        "--output": (output, GRAPH_SUFFIXES),
        "--report": (page, (".html", ".htm")),
    }
    targets = {option: path for option, (path, _) in kinds.items() if path is not None}
    for option, path in targets.items():
        _check_target(option, path, kinds[option][1], given)
    for (option, path), (other, theirs) in combinations(targets.items(), 2):
        if _is_same_file(path, theirs):
            raise InputError(f"{option} would overwrite {other} {theirs}. Choose another name.")
