import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.measured_models import random_model
from benchmarks.messy_models import categorical
from benchmarks.situations import PAIRS
from causalanm import InputError, Knowledge, discover, enumerate_dags, resit
from causalanm import structural_hamming_distance as distance
from causalanm.datasets import random_dag, simulate
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Selection
from causalanm.resampling.plan import Plan
from causalanm.search import by_score
from causalanm.search.evidence import Dependences
from causalanm.tables.columns import Table
from causalanm.tables.nodes import Nodes

SEARCHES = pytest.mark.parametrize("search", [discover, resit])


def sample_of(data):
    table = Table(data)
    return Sample(Nodes(table, table.names, 0, mask_outliers=True), np.arange(len(data)))


def searched(sample, flexible=True):
    tests = Dependences(sample, "auto", Plan.checked(99, 0.05, 0, 1))
    return by_score.ScoreSearch(sample, Knowledge(), tests, 2, flexible)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("flexible", [False, True])
def test_exact_search_equals_brute_force(seed, flexible):
    functions = ["smooth", "sigmoid", "linear", "interacting"][seed % 4]
    data = simulate(random_dag(4, seed % 7, rng=seed), 120, functions=functions, rng=seed)
    sample, costs = sample_of(data), {}
    search = searched(sample, flexible)
    for node in range(4):
        others = [other for other in range(4) if other != node]
        for parents in (each for size in range(4) for each in combinations(others, size)):
            own = Selection(sample, node, parents, flexible=flexible).gains([parents])[0]
            costs[node, parents] = search.penalty * len(parents) - own
    lowest = min(
        sum(costs[node, tuple(sorted(dag.predecessors(node)))] for node in dag)
        for dag in enumerate_dags(4)
    )
    assert sum(map(costs.get, search.parents.items())) == pytest.approx(lowest, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_and_local_search_lose_nothing(seed, monkeypatch):
    sample = sample_of(simulate(random_dag(8, 12, rng=seed), 300, rng=seed))
    pruned = searched(sample).parents
    monkeypatch.setattr(by_score, "_MOST_NODES_IN_FULL", 8)
    assert searched(sample).parents == pruned
    monkeypatch.setattr(by_score, "MOST_NODES_EXACTLY", 1)
    assert searched(sample).parents == pruned


@pytest.mark.parametrize(
    ("d", "functions", "noise"),
    [
        (8, "smooth", "gaussian"),
        (8, "linear", "uniform"),
        (8, "linear", "t3"),
        (8, "interacting", "gaussian"),
        (25, "smooth", "exponential"),
    ],
)
def test_finds_the_dag(d, functions, noise, rng):
    dag = random_dag(d, d, rng=rng)
    found = discover(simulate(dag, 500, functions=functions, noise=noise, rng=rng), verify=False)
    assert distance(dag, found.dag) <= 0.15 * d
    assert all(found.order.index(a) < found.order.index(b) for a, b in found.dag.edges)


@SEARCHES
@pytest.mark.parametrize("functions", ["smooth", "linear"])
def test_one_answer(search, functions, rng):
    data = simulate(random_dag(6, 7, rng=rng), 300, functions=functions, rng=rng)
    changed = (data * [1e-6, 1e9, 3, 1, 0.1, 7] + [0, 1e12, 32, 0, 0, 1]).iloc[:, ::-1]
    first, second = (
        search(d, verify=False, rng=0, workers=w) for d, w in ((data, 1), (changed, 2))
    )
    assert (set(first.dag.edges), first.order) == (set(second.dag.edges), second.order)


def test_independent_columns_get_no_edge(rng):
    found = [discover(rng.standard_t(5, (150, 4)), verify=False).dag.edges for _ in range(100)]
    assert np.mean([not edges for edges in found]) >= 0.95


@pytest.mark.parametrize("padding", [0, 14])
def test_linear_gaussian_edges_are_undecided_but_for_a_collider(padding, rng):
    dag = "a -> b -> c; u -> w <- v;" + ";".join(map(str, range(padding)))
    found = discover(simulate(dag, 1000, functions="linear", rng=rng), n_resamples=19)
    assert set(map(frozenset, found.undecided)) == {frozenset("ab"), frozenset("bc")}
    assert " -- " in str(found)
    assert "dashed" in found.plot().get_suptitle()


@SEARCHES
def test_report_is_honest(search, chain, weather):
    good, bad = (
        search(data, noise="additive", n_resamples=199, rng=0) for data in (chain, weather)
    )
    assert (sorted(good.dag.edges), good.undecided) == ([("a", "b"), ("b", "c")], [])
    assert "optimistic" in str(good)
    assert "Nothing that the search found fits" in str(bad)
    assert json.loads(json.dumps(bad.to_dict()))["verification"]["verdict"] == "rejected"


@SEARCHES
def test_mixed_columns(search, rng):
    data = categorical(rng, 800).assign(flag=rng.random(800) < 0.3)
    skeleton = set(map(frozenset, search(data, verify=False, rng=0).dag.edges))
    assert skeleton == set(map(frozenset, ["ab", "ac", "bc"]))


def test_resit_takes_any_regressor(rng):
    a, noise = rng.exponential(size=(2, 400))
    found = resit(
        pd.DataFrame({"b": a + noise, "a": a}), regressor=LinearRegression(), verify=False
    )
    assert list(found.dag.edges) == [("a", "b")]


@SEARCHES
@pytest.mark.parametrize("padding", [0, 14])
def test_knowledge_binds(search, padding, chain, rng):
    data = chain.assign(**{f"z{i}": rng.normal(size=200) for i in range(padding + 1)})
    known = Knowledge(required="z0 -> c", forbidden="a -> b; a -> c -> a", tiers=[["c"], ["b"]])
    found = search(data, knowledge=known, verify=False)
    assert known.admits(set(found.dag.edges))
    assert ("c", "b") in found.dag.edges
    assert ("c", "b") not in found.undecided
    with pytest.raises(InputError, match=r"'zz0'.*Did you mean 'z0'"):
        search(data, knowledge=Knowledge(required="zz0 -> c"))


def test_stability(chain):
    one, two = (discover(chain, verify=False, stability=10, rng=0, workers=w) for w in (1, 2))
    assert one.stability == two.stability
    assert one.to_frame().query("in_dag")["stability"].min() >= 0.9


@pytest.mark.parametrize("form", ["multiplicative", "spread", "saturating", "counts", "ratings"])
def test_finds_the_dag_whatever_the_form(form, rng):
    models = [random_model(form, rng, 6, 7, 800) for _ in range(4)]
    assert (
        np.mean([distance(dag, discover(t, verify=False, rng=0).dag) for t, dag in models]) <= 1.5
    )


@SEARCHES
def test_the_search_and_its_test_share_one_model(search, rng):
    a, b, noise = rng.normal(size=(3, 500))
    data = {"a": a, "b": b, "c": a + b + a * b + noise / 2}
    found = search(data, n_resamples=199, alpha=0.01, rng=0)
    assert set(found.dag.edges) == {("a", "c"), ("b", "c")}
    assert found.verification.verdict == "not rejected"
    assert found.verification.models["c"].family == "interactions"


@pytest.mark.parametrize("pair", PAIRS)
def test_no_arrow_is_turned_by_how_a_column_was_measured(pair, rng):
    found = [discover(PAIRS[pair](rng), verify=False, rng=0, workers=1) for _ in range(30)]
    assert all(each.dag.edges for each in found)
    assert sum(("y", "x") in set(f.dag.edges) - set(f.undecided) for f in found) <= 1


# What these families gain shows only once both parents are present.
JOINT_EFFECTS = {
    "nearly exact product": lambda a, b, noise: np.exp(a + b + 0.03 * noise),
    "spread from both": lambda a, b, noise: a + b + 0.5 * np.exp(2 * (a - b)) * noise,
}


@pytest.mark.parametrize("form", ["additive", "spread", "interaction", "counts", *JOINT_EFFECTS])
def test_scoring_only_the_promising_sets_changes_nothing(form, rng, monkeypatch):
    if form in JOINT_EFFECTS:
        a, b = rng.uniform(-1, 1, (2, 1000))
        data = {"a": a, "b": b, "y": JOINT_EFFECTS[form](a, b, rng.normal(size=1000))}
        data |= {name: rng.normal(size=1000) for name in "uv"}
    else:
        data = random_model(form, rng, 6, 8, 500)[0]
    lazy = discover(data, verify=False, rng=0)
    monkeypatch.setattr("causalanm.search.by_score._MOST_NODES_IN_FULL", 6)
    eager = discover(data, verify=False, rng=0)
    assert (lazy.graph, lazy.undecided) == (eager.graph, eager.undecided)
