"""The two parts of the default verdict, and hidden causes."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.measured_models import MISFIT_FORMS, random_model
from causalanm import InputError, Knowledge, check_structure, discover, verify_dag
from causalanm.independence.kernels.variables import Points
from causalanm.independence.nulls.moments import Summary, permutation_moments, rough_moments
from causalanm.independence.procedures import Engine
from tests import definitions
from tests.reports import words

verify = partial(verify_dag, n_resamples=99, rng=0, workers=1)


@pytest.fixture
def no_family(rng):
    """In x -> y -> z, the noise of y has two humps on one side of x, and one on the other."""
    x, noise = rng.uniform(-2, 2, 1500), rng.normal(size=1500)
    y = x**2 + np.where(x > 0, np.sign(noise) + noise / 10, rng.standard_t(3, 1500) / 2)
    return pd.DataFrame({"x": x, "y": y, "z": np.sin(y) + rng.normal(size=1500) / 2})


@pytest.mark.parametrize(
    ("dag", "verdict", "reason", "answer"),
    [
        ("a -> b -> c", "not rejected", None, "round? Nothing speaks against"),
        ("a -> b; c", "rejected", "structure", "missing? Yes"),
        ("c -> b -> a", "rejected", "direction", "round? No"),
        ("b <- a -> c", "rejected", "structure", "between c and b given a"),
    ],
)
def test_each_fault_gets_its_reason(chain, dag, verdict, reason, answer):
    result = verify(chain, dag)
    assert (result.verdict, result.reason) == (verdict, reason)
    assert result.structure.rejected == (reason == "structure")
    assert (result.rival is not None) == (reason == "direction")
    assert answer in words(result).replace("b and c given", "c and b given")
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (plain["reason"], plain["structure"]["pvalue"]) == (reason, result.structure.pvalue)


def test_the_structure_is_checked_as_it_is_alone(chain):
    alone = check_structure(chain, "a -> b -> c", n_resamples=99, rng=0)
    assert verify(chain, "a -> b -> c").structure.to_frame().equals(alone.to_frame())


def test_a_wrong_formula_is_no_rejection_unless_it_is_asserted(no_family):
    result = verify(no_family, "x -> y -> z")
    assert (result.verdict, result.reason, result.pvalue) == ("inconclusive", "form", 0.01)
    assert result.diagnose().repairs == ()
    for named in ({"noise": "additive"}, {"regressor": "gam"}, {"null": "residuals"}):
        strict = verify(no_family, "x -> y -> z", **named)
        assert (strict.verdict, strict.reason) == ("rejected", None)
        assert strict.structure.pvalue == result.structure.pvalue
    assert verify(no_family, "x -> y; z").reason == "structure"


def test_a_search_says_when_no_formula_fits(no_family):
    found = discover(no_family, knowledge=Knowledge(required="x -> y"), n_resamples=99, rng=0)
    assert found.verification.reason == "form"
    assert "formula does not fit" in words(found)


@pytest.mark.parametrize("form", ["network", *MISFIT_FORMS])
def test_true_dags_that_fit_no_family_are_seldom_rejected(form, rng):
    results = [verify(*random_model(form, rng, 3, 2, 400), rng=rng) for _ in range(40)]
    # At a true 5%, more than 6 of 40 has a chance of 0.003.
    assert sum(result.rejected for result in results) <= 6
    assert sum(result.pvalue <= 0.05 for result in results) > 6


@pytest.mark.parametrize("n_causes", [2, 3])
def test_purely_joint_dependence_is_rejected(n_causes, rng):
    signs = rng.choice([-1, 1], (n_causes, 400))
    data = np.vstack([signs, signs.prod(axis=0)]).T * rng.uniform(1, 2, (400, n_causes + 1))
    result = verify(data, [])
    assert (result.verdict, result.reason) == ("rejected", "structure")
    assert str(result.diagnose())


def test_knowledge_bars_a_rival(chain):
    result = verify(chain, "c -> b -> a", knowledge=Knowledge(tiers=[["c"], ["b"], ["a"]]))
    assert (result.rejected, result.rival) == (False, None)


def confounded(rng, n=300):
    u, a, e, f, g = rng.normal(size=(5, n))
    data = pd.DataFrame({"a": a, "b": np.abs(a) + u + e / 2, "c": u + f / 2})
    return data.assign(d=2 * np.cos(1.5 * data["c"]) + g / 2)


@pytest.mark.parametrize(
    "options", [{}, {"noise": "additive", "test": "pairwise"}, {"null": "residuals"}]
)
def test_a_confounded_set_is_one_vector(options, rng):
    def fails(dag):
        return verify(confounded(rng), dag, rng=rng, **options).pvalue <= 0.05

    assert sum(fails("a -> b <-> c -> d") for _ in range(40)) <= 6
    assert sum(fails("a -> b; b <-> c; d") for _ in range(5)) == 5


def test_a_confounded_set_on_many_rows_and_in_groups(rng):
    data = confounded(rng, 3000)
    for options in ({}, {"groups": np.arange(3000) // 30}):
        assert verify(data, "a -> b <-> c -> d", alpha=0.02, **options).verdict == "not rejected"
        assert verify(data, "a -> b <-> c; d", **options).pvalue <= 0.05


@pytest.mark.parametrize("n_features", [None, 256])
def test_hsic_between_two_sets_follows_its_definition(n_features, rng):
    values = rng.normal(size=(4, 60)) + rng.normal(size=60)
    variables = [Points(j, own[None], 1.0) for j, own in enumerate(values)]
    statistic = Engine(n_features).between(variables[:2], variables[2:], "")

    def plain(orders):
        grams = [
            definitions.gram(own[order], 1.0) for own, order in zip(values, orders, strict=True)
        ]
        return 60 * definitions.dhsic([grams[0] * grams[1], grams[2] * grams[3]])

    orders = np.array([rng.permutation(60) for _ in range(4)], np.int32)
    observed = plain([np.arange(60)] * 4)
    assert statistic.value == pytest.approx(observed, rel=1e-3)
    assert statistic.excess(orders[None])[0] == pytest.approx(plain(orders) - observed, abs=2e-3)


def test_the_rough_moments_are_the_exact_ones(rng):
    many = [[Summary.of(Points(0, x[None])) for x in rng.normal(size=(d, 500))] for d in (4, 4)]
    exact = [permutation_moments(summaries, 500) for summaries in many]
    assert np.array(rough_moments(many, 500)) == pytest.approx(np.array(exact), rel=1e-4)


def test_a_node_that_is_confounded_with_its_ancestor_is_left_out(rng):
    data = confounded(rng)[["b", "c", "d"]]
    result = verify(data, "b -> c -> d; b <-> c")
    assert result.verdict == "not rejected"
    assert "leaves out 'c'" in words(result)
    assert list(result.residuals) == list(result.models) == ["b", "c", "d"]
    assert verify(data, "b <-> c").n_resamples == 0
    with pytest.raises(InputError, match="hidden common cause"):
        result.model.sample(5)


def test_a_latent_node_and_a_double_arrow_are_one_thing(rng):
    data = confounded(rng)
    short = verify(data, "a -> b <-> c -> d")
    named = verify(data[["d", "c", "b", "a"]], 'latent "u"; a -> b <- u -> c -> d')
    assert (short.pvalue, short.structure.pvalue) == (named.pvalue, named.structure.pvalue)
    assert named.dag.nodes["u"]["latent"]


def test_an_exogenous_column_has_no_hidden_cause_but_may_be_tied_to_another(rng):
    data = confounded(rng)
    with pytest.raises(InputError, match="has b <-> c, against"):
        verify(data, "b <-> c", knowledge=Knowledge(exogenous="b"))
    assert not verify(data, "b <-> c", knowledge=Knowledge(exogenous=["b", "c"])).rejected


def test_a_dag_with_too_many_statements_still_gets_a_verdict(chain, rng, monkeypatch):
    monkeypatch.setattr("causalanm.compute.limits.MOST_STATEMENTS", 5)
    data = chain.assign(d=rng.normal(size=200), e=rng.normal(size=200))
    result = verify(data, "a -> b -> c; d; e", alpha=0.02, n_resamples=299)
    assert (result.verdict, result.structure.verdict) == ("not rejected", "inconclusive")
    assert "implies no" not in str(result.structure) + result.structure.plot().get_suptitle()
    assert list(verify(data, "a; b -> c; d; e").structure.violated_pairs) == [("a", "b")]


def test_no_formula_is_blamed_where_none_was_fitted(rng):
    results = [verify(rng.normal(size=(60, 3)), [], alpha=0.3) for _ in range(40)]
    assert {result.reason for result in results} == {None, "structure"}
    assert any("weak sign" in words(result) for result in results)
