import networkx as nx
import pytest

from causalanm import InputError, plot_dag, read_dag, structural_intervention_distance, write_dag
from causalanm.graphs.dag import as_dag

GRAPH = 'a -> b <-> "c d"; u -> a; u -> b; u -> e; a -> m -> e; latent "u"; latent "m"; lone'


def parts(graph):
    dag = as_dag(graph, hidden=True)
    return set(dag.nodes), set(dag.edges), dag.latent


@pytest.mark.parametrize("suffix", [".txt", ".dot", ".dagitty", ".csv"])
def test_hidden_causes_are_written_back(suffix, tmp_path):
    write_dag(GRAPH, path := tmp_path / f"graph{suffix}")
    graph = read_dag(path)
    assert parts(graph) == parts(GRAPH)
    assert set(nx.get_node_attributes(graph, "latent")) == {"u", "m", '"c d" <-> b'}


@pytest.mark.parametrize(
    "graph",
    [
        "b <-> a",
        "a ↔ b; a <--> b; a <=> b",
        "dag { a <-> b }",
        "digraph { a -> b [dir=both] }",
        nx.DiGraph([("a", "b", {"bidirected": True}), ("b", "a", {"kind": "<->"})]),
    ],
)
def test_every_spelling_of_a_bidirected_edge_is_one_latent_node(graph):
    hidden = "a <-> b"
    assert parts(graph) == ({"a", "b", hidden}, {(hidden, "a"), (hidden, "b")}, {hidden})


def test_a_column_that_is_called_latent_stays_a_column():
    assert parts("latent -> a; latent u") == ({"latent", "a", "latent u"}, {("latent", "a")}, set())


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("a <-> a", "itself"),
        ("a ⇄ b", "feedback"),
        ("digraph { a -> b [label=confounded] }", "more than one way"),
    ],
)
def test_doubtful_marks_are_refused(graph, message):
    with pytest.raises(InputError, match=message):
        parts(graph)


def test_hidden_causes_are_drawn_dashed_and_never_dropped():
    texts = plot_dag(GRAPH).axes[0].texts
    dashed = {t.get_text() for t in texts if t.get_bbox_patch().get_linestyle() == "--"}
    assert dashed == {"u", "m", "hidden"}
    with pytest.raises(InputError, match="latent"):
        structural_intervention_distance(GRAPH, "a -> b")
