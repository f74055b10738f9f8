import json
from functools import partial
from io import BytesIO
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from benchmarks.measured_models import random_model
from benchmarks.situations import rounded_common_cause
from causalanm import InputError, check_structure, datasets
from causalanm.graphs.dag import as_dag
from causalanm.graphs.separation import implied_independences, latent_projection

check = partial(check_structure, n_resamples=99, workers=1)


@pytest.mark.parametrize("n_latent", [0, 1, 3])
def test_the_statements_are_true_and_cover_every_separable_pair(n_latent, rng):
    n_observed = 8 - n_latent
    for _ in range(60):
        order = rng.permutation(8).tolist()
        graph = nx.DiGraph(pair for pair in combinations(order, 2) if rng.random() < 0.3)
        graph.add_nodes_from(range(n_observed))
        graph.add_nodes_from(range(n_observed, 8), latent=True)
        edges, confounded = latent_projection(as_dag(graph, hidden=True))
        parents = [[a for a, b in edges if b == node] for node in range(n_observed)]
        statements = list(implied_independences(parents, confounded))
        assert all(nx.is_d_separator(graph, x, y, set(given)) for given, x, y in statements)
        separator = partial(nx.find_minimal_d_separator, graph, restricted=set(range(n_observed)))
        separable = [p for p in combinations(range(n_observed), 2) if separator(*p) is not None]
        assert {frozenset(each[1:]) for each in statements} == set(map(frozenset, separable))


@pytest.mark.parametrize("form", ["network", "multiplicative", "counts"])
def test_true_dags_pass_and_a_missing_edge_fails(form, rng, rejection_rate):
    def rejects(lacking):
        data, dag = random_model(form, rng, 4, 4, 500 if lacking else 200)
        dag.remove_edges_from(list(dag.edges)[:lacking])
        return check(data, dag, rng=rng).rejected

    assert rejection_rate(partial(rejects, 0)) <= 0.1
    assert sum(rejects(1) for _ in range(10)) >= 8


def test_the_missing_edge_leads_the_table_the_report_and_the_figure():
    data = datasets.simulate("a -> b -> c -> d; a -> d", 600, rng=0)
    result = check(data, "a -> b -> c -> d", rng=0)
    frame = result.to_frame()
    assert list(frame) == ["x", "y", "given", "pvalue", "strength"]
    assert frame.iloc[0].tolist()[:4] == ["d", "a", ("c",), result.pvalue]
    assert len(frame) == 3
    assert frame["strength"].between(0, 1).all()
    assert "between d and a given c" in " ".join(str(result).split())
    assert result.plot().axes[0].get_yticklabels()[0].get_text() == "d and a given c"
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["statements"]) == 3


def test_a_complete_dag_says_that_it_implies_nothing(chain):
    result = check(chain, "a -> b -> c; a -> c")
    assert (result.verdict, result.pvalue, len(result.to_frame())) == ("not rejected", 1, 0)
    assert "implies no independence" in str(result)
    result.plot().savefig(BytesIO(), format="png")


def test_a_hidden_cause_excuses_its_pair_and_no_other(rng):
    u, a, e, f = rng.normal(size=(4, 600))
    data = {"a": a, "b": a + u + e / 2, "c": np.exp(u + f / 2)}
    assert check(data, "a -> b; c", rng=0).rejected
    assert check(data, "a; b <-> c", rng=0).rejected
    graphs = ["a -> b <-> c", "dag { u [latent]; a -> b; u -> b; u -> c }"]
    short, named = (check(data, graph, rng=0) for graph in graphs)
    assert short.to_frame().equals(named.to_frame())
    assert [({s.x, s.y}, s.given) for s in short.statements] == [({"a", "c"}, ())]


def test_the_order_of_columns_and_edges_changes_nothing(rng):
    data, dag = random_model("mixed", rng, 6, 7, 300)
    turned = nx.DiGraph(list(dag.edges)[::-1])
    turned.add_nodes_from(dag)
    first = check(data, dag, rng=0).to_frame()
    second = check(data[data.columns[::-1]] * 7, turned, rng=0, workers=2).to_frame()
    assert first[["x", "y", "pvalue"]].equals(second[["x", "y", "pvalue"]])


def test_too_many_statements_are_refused(rng):
    with pytest.raises(InputError, match="statements are over the limit"):
        check(rng.normal(size=(1000, 450)), [])


def test_trends_are_no_violation_beside_a_real_one(rng):
    named = []
    for a, e, *steps in rng.normal(size=(5, 4, 400)):
        u, v = np.cumsum(np.add(steps, 0.3), axis=1)
        result = check({"a": a, "b": a + e, "u": u, "v": v}, [], rng=0)
        named += [frozenset([each.x, each.y]) for each in result.violations]
    assert named.count(frozenset("ab")) == 5
    assert named.count(frozenset("uv")) <= 1


def test_codes_that_follow_another_column_are_no_link(rng):
    def rejects():
        z, e, f = rng.normal(size=(3, 600))
        data = {"z": z, "x": z + e, "y": np.where(z + e > 1.2, -999, z + f / 2)}
        return check(data, "x <- z -> y", rng=rng).rejected

    assert sum(rejects() for _ in range(20)) <= 3


def test_a_node_that_is_no_column_is_told_how_to_hide(chain):
    with pytest.raises(InputError, match='latent "u"'):
        check(chain, "latent u; u -> a; u -> b")


def test_a_factorial_design_in_standard_order_is_no_trend(rng):
    dose, water, _, _ = np.indices((4, 2, 3, 8)).reshape(4, -1)
    growth = dose * (1 + water) + rng.normal(size=192) / 2
    crop = growth / 2 + water / 2 + 0.3 * rng.normal(size=192)
    data = {"dose": dose, "water": water, "growth": growth, "crop": crop}
    assert check(data, "dose -> growth <- water; growth -> crop", rng=0).rejected


@pytest.mark.parametrize("n_rows", [400, 4000])
def test_the_rounding_of_a_common_cause_is_no_link(n_rows, rng):
    tables = [rounded_common_cause(rng, n_rows) for _ in range(20)]
    assert sum(check(data, "b <- a -> c", rng=rng).rejected for data in tables) <= 2
    linked = tables[0].assign(c=tables[0]["c"] + 3 * (tables[0]["b"] - tables[0]["a"]))
    assert check(linked, "b <- a -> c", rng=0).rejected
