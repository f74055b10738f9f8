"""Reading and writing graph files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalanm.errors import InputError, check_choice, listing, write_whole
from causalanm.graphs.dag import GraphLike, as_dag
from causalanm.graphs.formats import arrow_text, brace_text, csv_text
from causalanm.graphs.formats.reading import parse_file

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


def read_dag(
    path: str | os.PathLike[str], *, encoding: str = "utf-8-sig", matrix_rows: str = "causes"
) -> "nx.DiGraph[Any]":
    """Read a DAG from arrow text, DOT, dagitty, Tetrad, bnlearn, GML or GraphML, or from a table.

    A .csv or .tsv table is an edge list with the columns cause and effect, or an adjacency matrix
    with named columns. Undirected and partly oriented edges are errors, as are selected nodes.

    Parameters
    ----------
    path : str or path-like
        The file. Its suffix tells a table from the other forms, and its content tells those apart.
    encoding : str, default "utf-8-sig"
        The file's text encoding.
    matrix_rows : {"causes", "effects"}, default "causes"
        What the rows of an adjacency matrix are. In lingam's they are the effects.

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
    check_choice("matrix_rows", matrix_rows, ("causes", "effects"))
    return as_dag(parse_file(path, encoding, matrix_rows == "effects"), hidden=True).to_networkx()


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
