import numpy as np
import pandas as pd
import pytest

from benchmarks.context_models import with_hidden_causes
from causalanm import (
    Knowledge,
    discover,
    read_dag,
    structural_hamming_distance,
    verify_dag,
    write_dag,
)
from tests.reports import words

TRUE = "p -> a; q -> b; a <-> b"


@pytest.fixture
def confounded(rng):
    p, q, hidden, a, b = rng.normal(size=(5, 800))
    a, b = 2 * np.sin(p) + hidden + a / 2, q**2 + hidden + b / 2
    return pd.DataFrame({"p": p, "q": q, "a": a, "b": b})


def test_a_hidden_cause_takes_the_place_of_false_arrows(confounded, tmp_path):
    assert structural_hamming_distance(TRUE, discover(confounded, verify=False, rng=0).dag) > 0
    found = discover(confounded, hidden=True, stability=2, n_resamples=99, rng=0)
    assert (found.confounded, list(found.edges)) == ([("a", "b")], [("p", "a"), ("q", "b")])
    assert structural_hamming_distance(TRUE, found.dag) == 0
    assert "a <-> b a hidden common cause" in words(found)
    assert found.to_dict()["confounded"] == [["a", "b"]]
    assert found.to_frame().query("in_dag")["cause"].tolist() == ["p", "q"]
    write_dag(found.dag, path := tmp_path / "found.txt")
    assert "a <-> b" in path.read_text()
    again = verify_dag(confounded, read_dag(path), n_resamples=99, rng=0)
    assert (again.verdict, again.pvalue) == ("not rejected", found.verification.pvalue)
    assert found.plot().axes


@pytest.mark.parametrize("known", [Knowledge(required="a -> b"), Knowledge(exogenous="a")])
def test_knowledge_can_rule_out_a_hidden_cause(confounded, known):
    assert discover(confounded, hidden=True, knowledge=known, verify=False, rng=0).confounded == []


def test_a_search_that_ends_in_a_misfit_suggests_it(confounded):
    known = Knowledge(forbidden="a -> b; b -> a")
    found = discover(confounded, knowledge=known, n_resamples=99, rng=0)
    assert "use discover with hidden=True" in words(found)
    assert ("a", "b") in discover(confounded, knowledge=known, hidden=True, rng=0).confounded


def test_random_models(rng):
    n_right = n_named = 0
    for _ in range(3):
        data, _, pairs = with_hidden_causes(("smooth", "gaussian"), rng, 2, 7, 7)
        found = set(map(frozenset, discover(data, hidden=True, verify=False, rng=0).confounded))
        n_right, n_named = n_right + len(found & set(map(frozenset, pairs))), n_named + len(found)
    assert 2 * n_right / (n_named + 6) >= 0.7
    data = with_hidden_causes(("smooth", "gaussian"), rng, 0, 7, 7)[0]
    assert discover(data, hidden=True, verify=False, rng=0).confounded == []


def test_a_hidden_cause_is_one_more_kind_of_link():
    others = "a <-> b", "a -> b", "a; b", "a -> b; a <-> b", 'latent "u"; u -> a; u -> b'
    assert [structural_hamming_distance("a <-> b", each) for each in others] == [0, 1, 1, 1, 0]


def test_a_parent_that_only_stood_in_goes_with_the_false_arrow(rng):
    n_right = 0
    for _ in range(8):
        (p, q), (hidden, a, b) = rng.uniform(-2, 2, (2, 1000)), rng.normal(size=(3, 1000))
        data = {"p": p, "q": q, "a": 2 * np.tanh(p) + hidden + a / 2, "b": q**2 + hidden + b / 2}
        found = discover(data, hidden=True, verify=False, rng=0)
        n_right += structural_hamming_distance(TRUE, found.dag) == 0
    assert n_right >= 6
