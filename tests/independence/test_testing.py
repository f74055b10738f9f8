import json

import numpy as np
import pandas as pd
import pytest

from causalanm import InputError, dhsic, dhsic_test, independence_test, pairwise_hsic_test
from tests import definitions

X = [0.1, 0.9, -1.2, 0.4, 2.0, -0.6, 1.4, -0.3, 0.7, -1.8, 1.1, -0.9]
Y = [0.3, 1.1, 1.2, -0.2, 3.5, 0.8, 1.5, -0.4, 0.2, 2.9, 1.6, 0.5]
Z = [1, 0, 2, 1, 0, 2, 0, 1, 1, 2, 0, 1]


def test_thesis_fixture():
    assert dhsic([X, Y]) == pytest.approx(0.03525392393)
    assert dhsic([X, Y, Z], kernel={2: "discrete"}) == pytest.approx(0.1132633576)
    assert dhsic({"x": X, "y": Y, "z": ["abc"[z] for z in Z]}) == pytest.approx(0.1132633576)


def test_given_bandwidths_are_in_the_users_units():
    expected = definitions.dhsic(
        [definitions.gram(np.array(X), 0.3), definitions.gram(np.array(Y))]
    )
    assert dhsic([X, Y], bandwidth=[0.3, None]) == pytest.approx(expected)


@pytest.mark.parametrize("function", [dhsic_test, pairwise_hsic_test])
def test_pvalue_and_critical_value_agree(function, rng):
    verdicts = set()
    for _ in range(60):
        data = rng.integers(3, size=(25, 3)) + rng.integers(2, size=(25, 1))
        result = function(data, n_resamples=39, alpha=0.2, rng=rng)
        assert result.rejected == (result.statistic > result.critical_value)
        verdicts.add(result.verdict)
    assert verdicts == {"rejected", "not rejected"}


def test_pvalue_counts_the_data_among_the_resamples(rng):
    result = dhsic_test(rng.normal(size=(40, 3)), n_resamples=99, rng=1)
    assert result.pvalue == (1 + np.sum(result.null_distribution >= result.statistic)) / 100


def test_pairwise_pvalue_is_bonferronis(weather):
    result = pairwise_hsic_test(weather, rng=0)
    assert list(result.to_frame()["label"]) == [
        "Sunshine against Altitude, Temperature",
        "Temperature against Altitude",
    ]
    assert result.pvalue == 2 * min(step.pvalue for step in result.steps)


@pytest.mark.parametrize(("test", "d"), [("dhsic", 3), ("pairwise", 3), ("auto", 7)])
def test_level(test, d, rng):
    options = {"test": test, "n_resamples": 39, "rng": rng, "workers": 1}
    rejected = [
        independence_test(rng.standard_t(3, (40, d)), **options).rejected for _ in range(400)
    ]
    # Three standard errors round 5%.
    assert 0.017 <= np.mean(rejected) <= 0.083


@pytest.mark.parametrize("d", [10, 30])
def test_default_finds_one_pair_among_many(d, rng):
    data = rng.normal(size=(150, d))
    data[:, 5] += data[:, 2] ** 2
    result = independence_test(data, n_resamples=199, rng=rng)
    assert (result.test, result.pvalue, result.strongest_pair) == ("combined", 1 / 200, (2, 5))


def test_default_finds_purely_joint_dependence_among_many(rng):
    signs = rng.choice([-1.0, 1.0], size=(300, 6))
    signs[:, 2] = signs[:, 0] * signs[:, 1]
    result = independence_test(signs, rng=rng)
    assert result.rejected
    assert result.strongest_pair is None


def test_dhsic_on_many_variables_points_to_the_default(rng):
    data = np.column_stack([rng.permutation(60) for _ in range(12)])
    assert "independence_test" in dhsic_test(data, alpha=0.002, rng=rng).notes[0]


@pytest.mark.parametrize("d", [3, 6])
def test_one_answer_for_any_workers_units_and_column_order(d, rng):
    data = rng.normal(size=(120, d))
    data[:, :2] = data[:, :2].argsort(axis=0)
    expected = independence_test(data, rng=5, workers=1)
    for variant in (data, data[:, ::-1], data * np.logspace(-6, 9, d) + np.logspace(-5, 12, d)):
        result = independence_test(variant, rng=5, workers=2)
        assert result.pvalue == expected.pvalue
        assert result.statistic == pytest.approx(expected.statistic)
    assert independence_test(data, rng=6).null_distribution[0] != expected.null_distribution[0]


def test_result_is_strict_json_and_prints_advice(weather):
    result = independence_test(weather, rng=0)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == "rejected"
    assert "These variables are related" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_resamples": 10}, "at least 19"),
        ({"n_resamples": 19, "test": "pairwise"}, "at least 39"),
        ({"n_resamples": 99.5}, "whole number"),
        ({"alpha": 5}, "0.05"),
        ({"test": "dshic"}, "Did you mean 'dhsic'"),
        ({"method": "magic"}, "method must be"),
        ({"workers": 0}, "workers"),
        ({"rng": -1}, "rng"),
        ({"bandwidth": 0}, "positive"),
        ({"bandwidth": [1, 2]}, "2 entries for 3"),
        ({"kernel": {"altitude": "discrete"}}, "Did you mean 'Altitude'"),
    ],
)
def test_bad_options(weather, options, message):
    with pytest.raises(InputError, match=message):
        independence_test(weather, **options)


def test_categories_refuse_a_gaussian_kernel():
    with pytest.raises(InputError, match="discrete"):
        dhsic(pd.DataFrame({"x": X, "z": pd.Categorical(Z)}), kernel="gaussian")
