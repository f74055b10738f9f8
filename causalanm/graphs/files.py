"""Reading and writing graph files."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError, listing, reading, write_whole
from causalanm.graphs.dag import MOST_CHARACTERS, GraphLike, as_dag, check_length
from causalanm.graphs.formats import arrow_text, brace_text, csv_text

if TYPE_CHECKING:
    import networkx as nx

_WRITERS = {
    ".txt": lambda dag: arrow_text.write(dag.edges, dag.nodes, "\n", dag.latent) + "\n",
    ".dot": lambda dag: brace_text.write(dag.edges, dag.nodes, "digraph", dag.latent),
    ".gv": lambda dag: brace_text.write(dag.edges, dag.nodes, "digraph", dag.latent),
    ".dagitty": lambda dag: brace_text.write(dag.edges, dag.nodes, "dag", dag.latent),
    ".csv": lambda dag: csv_text.write(dag.edges, dag.nodes, dag.latent),
}
GRAPH_SUFFIXES = tuple(_WRITERS)
_CODE_FENCE = re.compile(r"\s*+```\w*+[ \t]*+[\r\n](.*)```\s*+", re.DOTALL)


def read_text(path: str | os.PathLike[str], encoding: str) -> str:
    """A graph file's text, with its line breaks as they are, since a name may hold one."""
    with reading(path), open(path, encoding=encoding, newline="") as file:
        text = file.read(MOST_CHARACTERS + 1)
    check_length(text)
    # Copied from a Markdown page, the fence would become a node.
    fenced = _CODE_FENCE.fullmatch(text)
    return fenced[1] if fenced else text


def read_dag(path: str | os.PathLike[str], *, encoding: str = "utf-8-sig") -> "nx.DiGraph[Any]":
    """Read a DAG from arrow text, DOT or dagitty code, or from a .csv or .tsv table.

    The table is an edge list with the columns cause and effect, or an adjacency matrix with named
    columns whose rows are the causes. Undirected and partly oriented edges are errors, as are
    selected nodes.

    Parameters
    ----------
    path : str or path-like
        The file. Its suffix tells a table from the other forms, and its content tells those apart.
    encoding : str, default "utf-8-sig"
        The file's text encoding.

    Returns
    -------
    DiGraph
        The DAG, whose nodes are strings. A latent one has the attribute `latent=True`, and
        `a <-> b` becomes such a node with the children a and b.

    Raises
    ------
    InputError
        If the file cannot be read, names no nodes, or holds anything but a DAG.

    See Also
    --------
    write_dag : Save a DAG.
    read_table : Read data from a file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "dag.dot")
    ...     _ = path.write_text("digraph { rain -> soil -> crop }")
    ...     list(read_dag(path).edges)
    [('rain', 'soil'), ('soil', 'crop')]
    """
    text = read_text(path, encoding)
    is_table = Path(path).suffix.lower() in (".csv", ".tsv")
    dag = as_dag(csv_text.parse(text) if is_table else text, hidden=True)
    if not dag.nodes:
        raise InputError(f"{os.fspath(path)} names no nodes. Write edges as in 'a -> b; b -> c'.")
    return dag.to_networkx()


def write_dag(dag: GraphLike, path: str | os.PathLike[str]) -> None:
    """Save a DAG as arrow text (.txt), DOT (.dot, .gv), dagitty code (.dagitty) or edges (.csv).

    Parameters
    ----------
    dag : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        The DAG to save.
    path : str or path-like
        The file, whose suffix chooses the format. A file that exists is replaced.

    Raises
    ------
    InputError
        If the suffix is none of these, the file cannot be written, or `dag` is not a DAG.

    See Also
    --------
    read_dag : Read a DAG from a file.
    plot_dag : Draw a DAG.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "dag.txt")
    ...     write_dag([("rain", "crop")], path)
    ...     path.read_text().strip()
    'rain -> crop'
    """
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"A graph file's name must end in one of {listing(GRAPH_SUFFIXES)}.")
    write_whole(path, writer(as_dag(dag, hidden=True)).encode())
