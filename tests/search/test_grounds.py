import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.graph_scores import Tally, tally
from benchmarks.measured_models import random_model
from benchmarks.network_models import NETWORKS
from causalanm import Knowledge, discover, resit
from causalanm.datasets import simulate


def grounds(found):
    return {"".join(edge): finding.ground for edge, finding in found.edges.items()}


def lines(dag, rng, n=1000):
    return simulate(dag, n, functions="linear", strength=(0.8, 1.2), rng=rng)


@pytest.mark.parametrize("padding", [0, 14])
def test_a_collider_settles_its_edges_and_those_below(padding, rng):
    dag = "a -> c <- b; c -> d -> e;" + ";".join(map(str, range(padding)))
    found = discover(lines(dag, rng), verify=False, rng=0)
    assert grounds(found) == dict.fromkeys(["ac", "bc", "cd", "de"], "collider")
    assert found.edges["d", "e"].follows_from == ("c", "d")
    assert "settled, as it follows from c -> d" in str(found)
    assert "settled by a collider" in str(found)


def test_knowledge_settles_a_chain(rng):
    known = Knowledge(exogenous="a")
    found = discover(lines("a -> b -> c", rng), knowledge=known, verify=False, rng=0)
    assert grounds(found) == {"ab": "knowledge", "bc": "knowledge"}
    assert [each.follows_from for each in found.edges.values()] == [None, ("a", "b")]


def test_no_edge_is_turned_into_a_cycle(rng):
    known, (a, *noise) = Knowledge(required="a -> b -> c -> d"), rng.normal(size=(4, 1000))
    b, c, d = np.cumsum(noise, axis=0) + a * np.array([[1], [1], [3]])
    found = discover({"a": a, "b": b, "c": c, "d": d}, knowledge=known, verify=False, rng=0)
    assert grounds(found)["ad"] == "knowledge"


@pytest.mark.parametrize("search", [discover, resit])
def test_a_node_that_fits_no_family_demotes_only_its_own_edge(search, rng):
    a, noise, more, other = rng.normal(size=(4, 1000))
    turn = rng.uniform(0, 4 * np.pi, 1000)
    spiral = {"u": turn * np.cos(turn) + more / 5, "v": turn * np.sin(turn) + other / 5}
    found = search({"a": a, "b": np.cos(2 * a) + noise / 3, **spiral}, n_resamples=99, rng=0)
    assert found.verification.fails_a_test
    assert found.edges["a", "b"].ground == "noise"
    assert list(map(set, found.undecided)) == [{"u", "v"}]
    assert "settled by its noise" in str(found)
    assert "undecided, leans" in str(found)


def test_noise_settles_no_edge_of_a_discrete_column(rng):
    arm = rng.integers(0, 3, 2000)
    outcome = np.where(arm == 1, rng.choice([-3, 3], 2000), 0) + (1 + arm) * rng.normal(size=2000)
    found = discover({"arm": arm, "y": outcome}, verify=False, rng=0)
    assert len(found.edges) == len(found.undecided) == 1


def test_the_repeated_settings_of_a_design_settle_nothing(rng):
    width = rng.uniform(1, 3, 20)
    settings = pd.DataFrame({"width": width, "depth": np.cos(3 * width) + rng.normal(0, 0.2, 20)})
    data = settings.sample(400, replace=True, random_state=0).assign(y=rng.normal(size=400))
    found = discover(data, verify=False, rng=0)
    assert list(map(set, found.undecided)) == [{"width", "depth"}]


def test_strength_is_the_partial_correlation_of_straight_lines(rng):
    a, b, noise = rng.normal(size=(3, 5000))
    found = discover({"a": a, "b": b, "c": a + b / 3 + noise}, verify=False, rng=0)
    frame = found.to_frame().set_index("cause")
    assert frame["strength"].to_dict() == pytest.approx({"a": 0.5**0.5, "b": 0.1**0.5}, abs=0.03)
    assert frame["settled"].all()
    (first, _) = json.loads(json.dumps(found.to_dict(), allow_nan=False))["findings"]
    assert (first["edge"], first["ground"]) == (["a", "c"], "collider")


def test_few_settled_edges_point_backwards_where_no_family_fits(rng):
    models = [NETWORKS["production line"](rng) for _ in range(6)]
    models += [random_model(form, rng, 6, 7) for form in ["network", "changing skew"] * 5]
    tallies = [tally(discover(data, verify=False, rng=0), dag) for data, dag in models]
    total = Tally(*np.sum(tallies, axis=0))
    assert total.settled >= 0.4 * total.adjacent
    assert total.backwards <= 0.05 * total.settled
