"""The low-rank statistic against the exact one, and what runs on large tables."""

import tracemalloc

import numpy as np
import pytest

from causalanm import InputError, dhsic_test, independence_test, rank_dags, verify_dag
from causalanm.independence.kernels.options import prepare
from causalanm.independence.procedures import Engine
from causalanm.independence.statistics import dhsic as statistics
from causalanm.independence.statistics import low_rank
from causalanm.independence.statistics.low_rank import COARSE, FINE
from causalanm.resampling.streams import permutations
from causalanm.tables.columns import Table


@pytest.mark.parametrize("d", [2, 3, 6])
@pytest.mark.parametrize("degrees", [1, 3, 100])
def test_low_rank_statistic_is_close_on_the_scale_of_the_null(d, degrees, rng):
    variables = prepare(Table(rng.standard_t(degrees, (3000, d))), "auto", None).as_given
    exact = Engine().dhsic(variables)
    error = Engine(FINE).dhsic(variables).value - exact.value
    assert abs(error) < 0.2 * exact.moments[1] ** 0.5


def test_low_rank_resamples_follow_the_exact_ones(rng):
    variables = prepare(Table(rng.normal(size=(1500, 3))), "auto", None).as_given
    orders = permutations(0, range(30), range(3), 1500)
    for build in ("dhsic", "last_against_rest"):
        exact, rough = (
            getattr(Engine(most, regrouped=True), build)(variables).excess(orders)
            for most in (None, COARSE)
        )
        assert np.corrcoef(exact, rough)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("test", "method", "ran"),
    [
        ("auto", "auto", "eigenvalue"),
        ("dhsic", "bootstrap", "eigenvalue"),
        ("dhsic", "gamma", "gamma"),
        ("dhsic", "permutation", "permutation"),
        ("pairwise", "auto", "eigenvalue"),
        ("cgkdm", "auto", "asymptotic"),
    ],
)
def test_large_tables_say_what_ran_and_find_weak_dependence(test, method, ran, rng):
    data = rng.normal(size=(20_000, 3))
    data[:, 1] += 0.2 * np.cos(2 * data[:, 0])
    result = independence_test(data, test=test, method=method, n_resamples=39, rng=0)
    assert (result.method, result.rejected) == (ran, True)
    assert any("low-rank" in note for note in result.notes)


def test_a_kernel_function_on_too_many_rows_is_refused(rng):
    with pytest.raises(InputError, match=r"at most .* rows. Use the Gaussian"):
        dhsic_test(rng.normal(size=(100_000, 2)), kernel=lambda x, y: x @ y.T)


@pytest.mark.parametrize("test", ["auto", "cgkdm"])
def test_dags_on_many_rows(test, rng):
    x = rng.normal(size=8000)
    data = {"x": x, "y": np.cos(x) + rng.normal(size=8000)}
    assert not verify_dag(data, "x -> y", test=test, alpha=0.01, rng=0).rejected
    assert list(rank_dags(data, test=test, rng=0).best.edges) == [("x", "y")]


@pytest.mark.parametrize("most", [COARSE, FINE])
def test_dropping_unused_features_changes_nothing(most, rng, monkeypatch):
    data = np.hstack([rng.standard_t(2, (1500, 14)), rng.integers(3, size=(1500, 6))])

    def outcome():
        statistic = Engine(most).dhsic(prepare(Table(data), "auto", 6.0).as_given)
        stored = sum(factor.features.shape[1] for factor in statistic._factors)
        return (
            statistic.value,
            statistic.null_distribution("eigenvalue").critical_value(0.05),
        ), stored

    whole, _ = outcome()
    for module in (low_rank, statistics):
        monkeypatch.setattr(module, "MOST_CACHED_CELLS", 0)
    cut, stored = outcome()
    assert cut == pytest.approx(whole, rel=1e-9)
    assert stored <= 2 * max(most, 40) + 20


def test_a_wide_table_takes_little_memory(rng):
    data = rng.normal(size=(5200, 100))
    data[:, 7] += 0.3 * data[:, 3] ** 2
    tracemalloc.start()
    try:
        result = independence_test(data, workers=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.method, result.strongest_pair) == ("eigenvalue", (3, 7))
    assert peak < 250 * 2**20


def test_a_wide_kernel_on_many_rows_is_not_swamped_by_rounding(rng):
    variables = prepare(Table(rng.normal(size=(11_000, 2))), "auto", 100.0).as_given
    exact = Engine().dhsic(variables)
    error = Engine(FINE).dhsic(variables).value - exact.value
    assert abs(error) < 0.02 * exact.moments[1] ** 0.5
