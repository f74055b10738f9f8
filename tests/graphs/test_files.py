from contextlib import suppress
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalanm import InputError, read_dag, write_dag
from causalanm.graphs.dag import as_dag

CASES = Path(__file__).parents[1] / "cases" / "more"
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
        names | st.sampled_from(["node", "graph", "dag", "o"]), min_size=1, max_size=5, unique=True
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
        ("```csv\nfrom,to\na,b\na,c\nb,c\nd,\n```\n", ".csv"),
        ("```dot\r\ndigraph { a -> b -> c; a -> c; d }\r\n```", ".dot"),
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
        ("digraph { a -> b [dir=both] }", ".dot", "'a <-> b' is latent"),
        ("digraph { edge [dir=none] { a -> b } }", ".dot", "undirected"),
        ("digraph { a -> b [style=invis] }", ".dot", "invisible"),
        ("digraph { a -> b } digraph { b -> c }", ".dot", "nothing after"),
        ("digraph { a -> b", ".dot", "the end"),
        ("pag { a @-> b }", ".txt", "a @-> b"),
        ("dag { u [unobserved] u -> a }", ".txt", "'u' is latent"),
        ("from,to,type\na,b,<->", ".csv", "'a <-> b' is latent"),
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
        as_dag(read(text, suffix))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("edges_kind.csv", "x o-o y"),
        ("selected.dagitty", "'z' is marked as selected"),
        ("dowhy_unobserved.dot", "'U' is latent"),
    ],
)
def test_marked_files_are_refused_by_name(name, message):
    with pytest.raises(InputError, match=message):
        as_dag(read_dag(CASES / name))


TEMPLATES = [("from,type,to\nx,{},y", ".csv"), ("x {} y", ".txt"), ('"x" {} "y"', ".txt")]


@pytest.mark.parametrize(("template", "suffix"), TEMPLATES)
def test_plain_arrows_are_honoured(read, template, suffix):
    for mark in ("->", "-->", "→", "=>", "⟶", "—>"):
        assert list(read(template.format(mark), suffix).edges) == [("x", "y")]
    for mark in ("<-", "<--", "←", "<=="):
        assert list(read(template.format(mark), suffix).edges) == [("y", "x")]


@pytest.mark.parametrize(("template", "suffix"), TEMPLATES)
@pytest.mark.parametrize(
    "marks",
    ["o-> o--> <-o o-o o-- --o -o o-", "@-> <-@ @-@ *-> o→ ←o", "⇄ -- --- ~~ -| --|"],
)
def test_other_marks_are_refused_by_name(read, template, suffix, marks):
    for mark in marks.split():
        with pytest.raises(InputError) as error:
            read(template.format(mark), suffix)
        assert f"edge x {mark} y" in str(error.value)


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("cause,effect,type\nx,y,<--", ".csv", "reversed edge x <-- y"),
        ("Source,Target,Type\nx,y,Bi-directed", ".csv", "'x <-> y' is latent"),
        ("from,to,directed\nx,y,FALSE", ".csv", "undirected edge x -> y"),
        ("from,to,direction\nx,y,both", ".csv", "x <-> y"),
        ("from,to,type\nx,y,\nu,,latent", ".csv", "'u' is latent"),
        ("x o->y", ".txt", "x o-> y"),
        ("dag { x o-> y }", ".txt", "x o-> y"),
        ("dag { x -> y y [s] }", ".txt", "'y' is marked as selected"),
        ("dag { x -> y x [latent=1] }", ".txt", "'x' is latent"),
        ("mag { x -> y }", ".txt", "maximal ancestral"),
        ("pag { x -> y }", ".txt", "partial ancestral"),
        ("pdag { x -- y }", ".txt", "undirected"),
        ("digraph { x -> y [arrowhead=odot] }", ".dot", "arrowhead=odot"),
        ("digraph { x -> y [dir=both, arrowtail=odot] }", ".dot", "arrowtail=odot"),
        ("digraph { edge [arrowhead=diamond] x -> y }", ".dot", "arrowhead=diamond"),
        ("digraph { x -> y [dir=back] }", ".dot", "reversed"),
        ('digraph { x -> y [label="<->"] }', ".dot", "x <-> y"),
        ("digraph { x; node [observed=no]; u -> x }", ".dot", "'u' is latent"),
        ("digraph { subgraph s { edge [dir=none] } subgraph s { x -> y } }", ".dot", "x -- y"),
        ("digraph { pH-value -> y }", ".dot", "double quotes"),
        ("digraph { x → y }", ".dot", "→"),
    ],
)
def test_marks_in_words_and_attributes_are_refused_by_name(read, text, suffix, message):
    with pytest.raises(InputError, match=message):
        as_dag(read(text, suffix))


@pytest.mark.parametrize(
    ("text", "suffix", "edges"),
    [
        ("o->y; x -> o->z", ".txt", [("o", "y"), ("o", "z"), ("x", "o")]),
        ("x <-o", ".txt", [("o", "x")]),
        ("type o -> an o-ring", ".txt", [("type o", "an o-ring")]),
        ("age <= 5 -> a - b", ".txt", [("age <= 5", "a - b")]),
        ("from,to,type,sign,direction\nx,y,inhibits,-,0.9", ".csv", [("x", "y")]),
        ("pdag { x -> y }", ".txt", [("x", "y")]),
        ("dag{x->y o->y}", ".txt", [("o", "y"), ("x", "y")]),
        ("digraph { x [observed=yes, latent=false] x -> y [arrowhead=vee] }", ".dot", [("x", "y")]),
    ],
)
def test_what_only_resembles_a_mark_is_read(read, text, suffix, edges):
    assert sorted(read(text, suffix).edges) == edges


@pytest.mark.parametrize(
    ("node", "edge", "message"),
    [
        ({"latent": True}, {}, "'x' is latent"),
        ({"observed": '"no"'}, {}, "'x' is latent"),
        ({"observed": False}, {}, "'x' is latent"),
        ({"selected": 1}, {}, "'x' is marked as selected"),
        ({}, {"type": "o->"}, "x o-> y"),
        ({}, {"dir": "both"}, "x <-> y"),
    ],
)
def test_networkx_attributes_are_marks_too(node, edge, message):
    graph = nx.DiGraph([("x", "y", {"weight": -0.5})])
    graph.add_node("x", latent=False, observed="yes", pos=(0, 1))
    assert as_dag(graph).edges == (("x", "y"),)
    graph.add_node("x", **node)
    graph.add_edge("x", "y", **edge)
    with pytest.raises(InputError, match=message):
        as_dag(graph)


@pytest.mark.parametrize(
    ("body", "edges"),
    [
        ("subgraph s {a} subgraph s {b} -> c", "a>c b>c"),
        ("subgraph s {subgraph t {a} b} c -> subgraph s {}", "c>a c>b"),
        ("subgraph s {subgraph t {a}} c -> subgraph t {b}", "c>b"),
        ("{a} c -> {b}", "c>b"),
        ("subgraph s {edge [dir=none]} a -> b", "a>b"),
        ("µg·m³ -> €_price -> 📈 -> -1.5", "µg·m³>€_price €_price>📈 📈>-1.5"),
    ],
)
def test_dot_has_the_edges_that_graphviz_finds(read, body, edges):
    assert sorted(map(">".join, read(f"digraph {{{body}}}", ".dot").edges)) == edges.split()


def test_a_reopened_subgraph_and_a_degree_sign():
    assert sorted(read_dag(CASES / "resub.dot").edges) == [("c", "a"), ("c", "b")]
    assert list(read_dag(CASES / "deg.dot").edges) == [("temp°C", "y")]


def test_a_spreadsheet_gets_no_formula(tmp_path):
    write_dag([("=1+1", "@cmd")], tmp_path / "edges.csv")
    assert (tmp_path / "edges.csv").read_text().splitlines()[1] == "'=1+1,'@cmd"
