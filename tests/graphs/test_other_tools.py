import gzip
import zipfile
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from causalanm import InputError, Knowledge, read_dag, read_table, verify_dag

CASES = Path(__file__).parents[1] / "cases" / "more"
CHAIN, COLLIDER = {("x", "y"), ("y", "z")}, {("x", "z"), ("y", "z")}


@pytest.fixture
def read(tmp_path):
    def read(text, name="graph.txt"):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return read_dag(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("tetrad_graph.txt", CHAIN),
        ("causallearn.dot", COLLIDER),
        ("causallearn_adj.csv", COLLIDER),
        ("legacy.dagitty", CHAIN),
        ("bare.dagitty", CHAIN),
        ("bnlearn.txt", CHAIN),
        ("nx.gml", CHAIN),
        ("nx.graphml", CHAIN),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_other_tools_graphs(name, edges, line_end, read):
    dag = read((CASES / name).read_text().replace("\n", line_end), name)
    assert (sorted(dag), set(dag.edges)) == (["x", "y", "z"], edges)


def test_a_matrix_whose_rows_are_effects():
    assert set(read_dag(CASES / "lingam_adj.csv", matrix_rows="effects").edges) == CHAIN
    assert set(read_dag(CASES / "lingam_adj.csv").reverse().edges) == CHAIN


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Graph Nodes:\nx;y\n\nGraph Edges:\n1. x <-> y\n\nGraph Attributes:\nBIC: 3\n", "g.txt"),
        ("Graph Nodes:\nx;y;(u)\n\nGraph Edges:\n1. u --> x dd nl\n2. y <-- u\n", "g.txt"),
        ("x 1 @0,0\ny 1\nu U @1,1\n\nu x y @0.5,0.5", "g.dagitty"),
        ("u [latent]\nx <- u -> y", "g.dagitty"),
        (",x,y,z\nx,0,1,-1\ny,1,0,0\nz,1,0,0", "g.csv"),
        ("digraph { 0 [label=x]; 1 [label=y]; 0 -> 1 [dir=both] }", "g.dot"),
    ],
)
def test_their_hidden_causes(text, name, read):
    dag = read(text, name)
    (hidden,) = nx.get_node_attributes(dag, "latent")
    assert set(dag.succ[hidden]) == {"x", "y"}


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("Graph Nodes:\nx;y\n\nGraph Edges:\n1. x --- y", "g.txt", "undirected edge x --- y"),
        ("Graph Nodes:\nx;y\n\nGraph Edges:\n1. x o-> y", "g.txt", "partly oriented"),
        ("Graph Nodes:\nx;y\n\nGraph Edges:\n1. x --> w", "g.txt", "Tetrad graph's nodes"),
        (",x,y\nx,0,-1\ny,-1,0", "g.csv", "undirected edge"),
        (",x,y\nx,0,2\ny,1,0", "g.csv", "partly oriented"),
        ('graph [ node [ id 0 label "x" ] ]', "g.gml", "undirected"),
        ("graph [ directed 1 node [", "g.gml", "not valid GML"),
        ("graph [ directed 1 node 3 ]", "g.gml", "not valid GML"),
        ("y [outcome]\nsoil moisture -> y", "g.txt", "would be two nodes"),
        ("<graphml><graph", "g.graphml", "not valid GraphML"),
        ("Rain makes the soil wet.\nThat helps the crop.", "g.txt", "no known graph format"),
        ("x,y\n1,2\n3,4", "g.txt", "no known graph format"),
        ("\n".join(f"0.{i}" for i in range(20)), "g.txt", "no known graph format"),
        ("x y\ny z", "g.txt", "no known graph format"),
        ("y ~ x + z", "g.txt", "no known graph format"),
        ('{"edges": [["x", "y"]]}', "g.json", "no known graph format"),
        ("graph TD\n  x --> y", "g.txt", "no known graph format"),
        ("1. x -> y\n2. y -> z", "g.txt", "no known graph format"),
        ("Edges of the model:\nx -> y", "g.txt", "no known graph format"),
    ],
)
def test_what_is_refused(text, name, message, read):
    with pytest.raises(InputError, match=message):
        read(text, name)


def test_names_that_only_resemble_a_format(read):
    assert list(read("weight [kg] -> BMI\nsoil moisture")) == [
        "weight [kg]",
        "BMI",
        "soil moisture",
    ]
    assert list(read('digraph { a [label="Rain"]; a -> b }', "g.dot")) == ["a", "b"]
    for text in ("income [adjusted] -> health", "1. Age -> 2. Score"):
        assert list(read(text).edges) == [tuple(text.split(" -> "))]
    igraph = 'Creator "igraph"\ngraph\n[ directed 1 node [ id 0 name "a" ] node [ id 1 name "b" ]'
    assert list(read(f"{igraph} edge [ source 1 target 0 ] ]", "g.gml").edges) == [("b", "a")]
    assert set(read("[a][b][c|a:b]").edges) == {("a", "c"), ("b", "c")}


def test_tetrads_knowledge(tmp_path):
    known = Knowledge.read(CASES / "tetrad_knowledge.txt")
    assert (known.tiers, known.required) == ((("x", "y"), ("z",)), (("x", "z"),))
    assert list(known.optional_edges("xyz")) == [("y", "z")]
    (path := tmp_path / "known.txt").write_text("/knowledge\naddtemporal\n1- a\n2 b\n3 c")
    assert Knowledge.read(path).forbidden == (("a", "c"),)
    path.write_text("/knowledge\nrequiredgroup\na b\nc")
    with pytest.raises(InputError, match="'requiredgroup' as Tetrad's knowledge"):
        Knowledge.read(path)


def test_a_path_in_place_of_graph_text():
    data = read_table(CASES / "xyz.csv")
    for path in (CASES / "nx.gml", str(CASES / "bnlearn.txt")):
        assert set(verify_dag(data, path, n_resamples=19, rng=0).dag.edges) == CHAIN
    with pytest.raises(InputError, match=r"Cannot read absent\.dot"):
        verify_dag(data, "absent.dot")


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "zip", "dta"])
def test_compressed_and_stata_tables(suffix, tmp_path):
    data = read_table(CASES / "xyz.csv").assign(
        arm=lambda d: pd.Categorical(d["x"].gt(0).map({True: "b", False: "a"}))
    )
    path = tmp_path / f"table.{suffix}"
    data.to_stata(path) if suffix == "dta" else data.to_csv(path, sep=";", decimal=",")
    assert read_table(path).to_dict("list") == data.to_dict("list")


def test_damaged_and_crowded_archives(tmp_path):
    (cut := tmp_path / "cut.csv.gz").write_bytes(gzip.compress(b"x,y\n1,2\n" * 99)[:-12])
    with zipfile.ZipFile(both := tmp_path / "both.zip", "w") as archive:
        archive.writestr("a.csv", "x\n1")
        archive.writestr("b.csv", "x\n1")
    for path in (cut, both):
        with pytest.raises(InputError, match="not one compressed table"):
            read_table(path)
