from contextlib import suppress
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalanm import InputError, read_dag, write_dag

SUFFIXES = [".txt", ".dot", ".dagitty", ".csv"]
PIECES = [*"{}[]\";,=:\n\r\\#<>+ ab1'", "->", "<-", "--", "/*", "subgraph", "edge", "dir"]

names = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\$<>=,; \n\r#{-"), max_size=5)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")

    def write_and_read(text, suffix=".txt"):
        (folder / f"graph{suffix}").write_bytes(text.encode())
        return read_dag(folder / f"graph{suffix}")

    write_and_read.folder = folder
    return write_and_read


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(
    st.lists(
        names | st.sampled_from(["node", "graph", "dag"]), min_size=1, max_size=5, unique=True
    ),
    st.randoms(),
)
def test_round_trip(read, suffix, nodes, random):
    dag = nx.DiGraph([edge for edge in combinations(nodes, 2) if random.random() < 0.4])
    dag.add_nodes_from(nodes)
    write_dag(dag, path := read.folder / f"written{suffix}")
    assert nx.utils.graphs_equal(read_dag(path), dag)


@pytest.mark.parametrize("start", ["", "digraph {", "dag {", "from,to\n", ",a,b\n"])
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_arbitrary_text_is_a_dag_or_an_input_error(read, start, text):
    for suffix in (".txt", ".csv"):
        with suppress(InputError):
            assert nx.is_directed_acyclic_graph(read(start + text, suffix))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("strict digraph G { a:n -> {b; c} [label=<<b>x</b>>]; b->c; d }", ".dot"),
        ("digraph { edge [dir=both, arrowtail=none]; a -> b, c; subgraph { b -> c } d }", ".gv"),
        ("dag{c<-a->b->c d[exposure]}", ".txt"),
        ("My graph\n\nTo;From;weight\nb;a;1\nc;a;2\nc;b;1\n;d;\n", ".csv"),
        (",a,b,c,d\nb,0,0,1,0\na,0,0.5,-2,0\nc,,,,\nd,0,0,0,0\n", ".csv"),
        ("a\tb\tc\td\n0\t1\t1\t0\n0\t0\t1\t0\n0\t0\t0\t0\n0\t0\t0\t0\n", ".tsv"),
    ],
)
def test_syntax(read, text, suffix):
    dag = read(text, suffix)
    assert (sorted(dag), sorted(dag.edges)) == (list("abcd"), list(combinations("abc", 2)))


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("graph { a -- b }", ".dot", "undirected edge a -- b"),
        ("digraph { a -> b [dir=both] }", ".dot", "bidirected edge a <-> b"),
        ("digraph { edge [dir=none] { a -> b } }", ".dot", "undirected"),
        ("digraph { a -> b [style=invis] }", ".dot", "invisible"),
        ("digraph { a -> b } digraph { b -> c }", ".dot", "nothing after"),
        ("digraph { a -> b", ".dot", "the end"),
        ("pag { a @-> b }", ".txt", "a @-> b"),
        ("dag { u [unobserved] u -> a }", ".txt", "'u' is latent"),
        ("from,to,type\na,b,<->", ".csv", "bidirected"),
        ("a,b\nb,c\nc,d\nd,e\n", ".csv", "cause and effect"),
        (",a,b\na,0,1\nb,1,0", ".csv", "undirected"),
        pytest.param("digraph " + "{" * 60, ".dot", "limit of 50", id="deep"),
        pytest.param("a -> b\n" * 300_000, ".txt", "limit of 2,000,000", id="long"),
        pytest.param(
            "dag {{%s} -> {%s}}" % ((" ".join(map(str, range(400))),) * 2),
            ".txt",
            "100,000 edges",
            id="wide",
        ),
    ],
)
def test_nothing_is_dropped_silently(read, text, suffix, message):
    with pytest.raises(InputError, match=message):
        read(text, suffix)


def test_a_spreadsheet_gets_no_formula(tmp_path):
    write_dag([("=1+1", "@cmd")], tmp_path / "edges.csv")
    assert (tmp_path / "edges.csv").read_text().splitlines()[1] == "'=1+1,'@cmd"
