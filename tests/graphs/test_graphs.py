from contextlib import suppress

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalanm import InputError, enumerate_dags, read_dag
from causalanm.graphs.dag import Dag, as_dag
from causalanm.graphs.enumeration import all_dags, count_dags
from causalanm.graphs.knowledge import Knowledge


@pytest.mark.parametrize(("n_nodes", "count"), [(1, 1), (2, 3), (3, 25), (4, 543), (5, 29_281)])
def test_every_dag_comes_up_once(n_nodes, count):
    dags = [frozenset(dag.edges) for dag in all_dags(tuple(range(n_nodes)), Knowledge())]
    assert len(dags) == len(set(dags)) == count_dags(n_nodes) == count


def test_enumeration_is_acyclic_and_lazy():
    assert all(
        nx.is_directed_acyclic_graph(dag) and len(dag) == 4 for dag in enumerate_dags("abcd")
    )
    assert len(next(enumerate_dags(40))) == 40


def test_arrow_text(tmp_path):
    path = tmp_path / "dag.txt"
    path.write_bytes(
        '\ufeff# a -> z\r\nrain -> "soil #1" -> crop yield\r\n\r\nrain->pH-value; '
        "crop yield <- pH-value; alone # b".encode()
    )
    dag = read_dag(path)
    assert "alone" in dag
    assert set(dag.edges) == {
        ("rain", "soil #1"),
        ("soil #1", "crop yield"),
        ("rain", "pH-value"),
        ("pH-value", "crop yield"),
    }


@given(st.lists(st.text(), min_size=3, max_size=3, unique=True))
def test_any_names_survive_a_round_trip(names):
    dag = Dag(tuple(names), ((names[0], names[1]),))
    assert as_dag(str(dag)) == dag


@given(st.text(alphabet='ab "\\#;\n-<>{}'))
def test_any_text_is_a_dag_or_an_input_error(text):
    with suppress(InputError):
        assert nx.is_directed_acyclic_graph(as_dag(text).to_networkx())


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("r -> a -> b -> c -> a", "cycle: a -> b -> c -> a"),
        ("a -> a", "cycle: a -> a"),
        ("a <-> b", "'a <-> b' is latent"),
        ("a -- b", "a -- b has no direction"),
        ("a ->", "Cannot read"),
        ('a -> "b', "Cannot read"),
        ("{ a -> b }", "Cannot read"),
        (nx.Graph([(0, 1)]), "undirected"),
        (np.array([[0, 1], [0, 0]]), "ndarray"),
        (["ab"], "not a .cause, effect. pair"),
    ],
)
def test_bad_graphs(graph, message):
    with pytest.raises(InputError, match=message):
        as_dag(graph)
