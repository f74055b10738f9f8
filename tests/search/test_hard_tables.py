import pickle

import networkx as nx
import numpy as np
import pytest

from benchmarks.network_models import NETWORKS, regulation
from causalanm import Knowledge, discover, resit
from causalanm import structural_hamming_distance as distance
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Selection, gain
from causalanm.smoothers.series import SeriesFits, smooth_to_rough
from causalanm.tables.columns import Table
from causalanm.tables.nodes import Nodes


def sample_of(data):
    table = Table(data)
    nodes = Nodes(table, table.names, 0, mask_outliers=True)
    return Sample(nodes, np.arange(table.n_rows))


def skeleton(edges):
    return set(map(frozenset, edges))


def readings(rng, error, n=500):
    level = rng.uniform(size=n)
    curves = {f"g{power}": level**power for power in (0.4, 0.6, 1.6, 2, 2.5)}
    columns = {g: y + y * (1 - y) * rng.normal(0, 0.25, n) for g, y in curves.items()}
    return columns | {"hub": level + error * level * (1 - level) * rng.normal(size=n)}


def test_noisy_readings_of_one_quantity_get_a_star_that_is_not_settled(rng):
    found = discover(data := readings(rng, 0.3), verify=False, rng=0)
    assert set(found.undecided) == set(found.edges) == {("hub", g) for g in data if g != "hub"}
    assert "noisy readings of one quantity" in " ".join(found.notes)


def test_repeated_measurements_are_a_group(rng):
    data = rng.normal(size=(800, 1)) + rng.normal(size=(800, 5)) / 3
    found = discover(data, verify=False, rng=0)
    assert len(found.edges) == len(found.undecided) == 4
    assert "noisy readings" in " ".join(found.notes)


def test_a_cause_that_is_read_exactly_makes_no_group(rng):
    found = discover(data := readings(rng, 0.0), verify=False, rng=0)
    assert skeleton(found.edges) == skeleton(("hub", g) for g in data if g != "hub")
    assert not found.notes


@pytest.mark.parametrize(
    "known",
    [
        Knowledge(exogenous="g2"),
        Knowledge(required="g2 -> hub"),
        Knowledge(exogenous=["g2", "hub"]),
    ],
)
def test_knowledge_binds_among_readings(known, rng):
    found = discover(readings(rng, 0.3), knowledge=known, verify=False, rng=0)
    assert known.admits(set(found.edges))
    assert nx.is_weakly_connected(found.dag.subgraph(set(found.dag) - {"hub"}))


def test_regulation_gets_far_fewer_than_twice_its_edges(rng):
    models = [regulation(rng) for _ in range(4)]
    found = sum(len(discover(data, verify=False, rng=0).graph.edges) for data, _ in models)
    assert found <= 1.5 * sum(len(dag.edges) for _, dag in models)


@pytest.mark.parametrize("search", [discover, resit])
def test_precise_sensors_do_not_soak_up_each_others_misfit(search, rng):
    a, b = rng.integers(0, 100, (2, 1500)).astype(float)
    light = a + np.sin(a) + b + np.sin(b)
    data = {"a": a, "b": b} | {name: light + rng.normal(size=1500) for name in "uvw"}
    found = search(data, knowledge=Knowledge(exogenous=["a", "b"]), verify=False, rng=0)
    assert not skeleton(found.graph.edges) & skeleton(["uv", "uw", "vw"])


@pytest.mark.parametrize(("name", "most"), [("steep lines", 1), ("mild skew", 1.5), ("gates", 2)])
def test_wrong_edges(name, most, rng):
    models = [NETWORKS[name](rng) for _ in range(4)]
    assert np.mean([distance(g, discover(t, verify=False, rng=0).dag) for t, g in models]) <= most


def test_a_weak_effect_on_a_count_is_found(rng):
    price = rng.choice([0, 25, 50, 95], 8000)
    visits = rng.poisson(rng.gamma(0.7, 4.5 * np.exp(-price / 250)))
    known = Knowledge(tiers=[["price"], ["visits"]])
    found = discover({"price": price, "visits": visits}, knowledge=known, verify=False, rng=0)
    assert list(found.edges) == [("price", "visits")]


def test_no_family_gains_from_discrete_parents_what_they_do_not_hold(rng):
    """A curved link once fitted the rounding error of the node's own residuals."""
    for _ in range(10):
        a, b = rng.integers(0, 2, (2, 2000))
        y = (rng.integers(0, 5, 2000) + a * (rng.random(2000) < 0.5)).clip(max=4)
        sample = sample_of({"a": a, "b": b, "y": y})
        first, second, node = map(sample.nodes.position.get, "aby")
        table = np.histogramdd([2 * a + b, y], (4, 5))[0]
        chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / 2000
        most = np.sum(table * np.log(table / chance))
        assert gain(sample, node, tuple(sorted((first, second))), flexible=True) < most + 10


def test_rough_gains_are_those_of_least_squares(rng):
    x = rng.normal(size=(3, 400))
    y = x[0] + x[1] ** 2 + rng.normal(size=400)
    fits = SeriesFits([smooth_to_rough(each, False) for each in x], 400, interactions=True)
    sets = np.array([[0, 1], [0, 2], [1, 2]])
    alone = fits.fit(np.arange(3)[:, None], y).lengths
    plain = fits.fit(sets, y, most=alone.clip(min=2)[sets, 0] + 2)
    expected = 200 * np.log(y.var() / plain.residuals.var(axis=1)) - plain.penalties
    assert fits.gaussian_scorer(y)(sets) == pytest.approx(expected, abs=0.01)


def test_a_rough_gain_of_a_gate_is_at_most_its_table(rng):
    a, b = rng.random((2, 2000)) < 0.05
    sample = sample_of({"a": a, "b": b, "y": a | b | (rng.random(2000) < 0.001)})
    *parents, node = map(sample.nodes.position.get, "aby")
    selection = Selection(sample, node, own := tuple(sorted(parents)), flexible=True)
    assert selection.gains([own], roughly=True)[0] == pytest.approx(
        selection.gains([own])[0], abs=5
    )


def test_near_copies_of_a_cause_do_not_excuse_each_other(rng):
    a, other, noise = rng.normal(size=(3, 3000))
    data = {"a": a, "b": (b := a + other / 5), "y": a + b + 1.2 * noise}
    found = discover(data, knowledge=Knowledge(tiers=[["a", "b"], ["y"]]), verify=False, rng=0)
    n_parents = found.dag.in_degree("y")
    assert n_parents == 2 or (n_parents == 1 and "so faint" in " ".join(found.notes))


def test_a_dense_dag_of_plain_sums_is_no_group_of_readings(rng):
    columns = [rng.uniform(-1, 1, 2000)]
    for _ in range(4):
        columns.append(np.mean(columns, axis=0) + rng.uniform(-0.2, 0.2, 2000))
    found = discover(np.column_stack(columns), verify=False, rng=0)
    assert set(found.edges) == {(a, b) for b in range(5) for a in range(b)}


def test_an_effect_on_the_spread_alone_is_not_turned(rng):
    for _ in range(5):
        x, noise = rng.uniform(-1, 1, 1000), rng.normal(size=(5, 1000))
        data = {"x": x, "y": (0.15 + x * x) * noise[0]} | dict(zip("abcd", noise[1:], strict=True))
        assert ("x", "y") in discover(data, verify=False, rng=0).graph.edges


def test_a_steep_threshold_needs_no_second_cause(rng):
    for _ in range(5):
        age = rng.uniform(30, 80, 1500)
        pressure = 100 + 0.6 * age + 12 * rng.normal(size=1500)
        data = {
            "age": age,
            "pressure": pressure,
            "treated": pressure + rng.logistic(0, 3, 1500) > 140,
        }
        found = discover(data, knowledge=Knowledge(exogenous="age"), verify=False, rng=0)
        assert set(found.edges) == {("age", "pressure"), ("pressure", "treated")}


def test_a_result_with_a_progress_bar_can_be_pickled(chain):
    found = discover(chain, verify=False, progress=True, rng=0)
    assert pickle.loads(pickle.dumps(found)).edges == found.edges
