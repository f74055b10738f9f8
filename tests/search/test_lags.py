import numpy as np
import pandas as pd
import pytest

from benchmarks.context_models import series
from benchmarks.graph_scores import wrong_edges
from causalanm import (
    InputError,
    Knowledge,
    conditional_independence_test,
    dependent_subsets,
    discover,
    independence_test,
    plot_dag,
    rank_dags,
    read_dag,
    verify_dag,
    write_dag,
)
from tests.reports import words

QUICK = {"n_resamples": 99, "rng": 0}
TRUE = "x[t-1] -> x; x[t-2] -> y"


@pytest.fixture
def delayed(rng):
    x = rng.normal(size=402)
    for t in range(1, len(x)):
        x[t] += 0.6 * x[t - 1]
    return pd.DataFrame({"x": x[2:], "y": 2 * np.sin(x[:-2]) + rng.normal(size=400) / 2})


def rows_used(data, **options):
    """Each row's y, and the x that was taken to be two rows before it."""
    return verify_dag(data, "x[t-2] -> y", n_resamples=19, rng=0, **options).data


def test_a_search_finds_the_lags(delayed, tmp_path):
    found = discover(delayed, lags=3, **QUICK)
    grounds = {edge: each.ground for edge, each in found.edges.items()}
    assert grounds == {("x[t-1]", "x"): "time", ("x[t-2]", "y"): "time"}
    assert list(found.summary.edges(data="lags")) == [("x", "x", [1]), ("x", "y", [2])]
    assert found.verification.verdict == "not rejected"
    assert "2 edges among 2 variables, with lags up to 3" in words(found)
    assert {"t", "t-1", "t-2", "x", "y"} == {t.get_text() for t in found.plot().axes[0].texts}
    for suffix in (".txt", ".dot", ".dagitty", ".csv"):
        write_dag(found.dag, path := tmp_path / f"found{suffix}")
        assert verify_dag(delayed, read_dag(path), **QUICK).pvalue == found.verification.pvalue
    assert "t-2" in {text.get_text() for text in plot_dag(TRUE).axes[0].texts}


@pytest.mark.parametrize("linear", [False, True])
def test_strongly_autocorrelated_series(linear, rng):
    data, truth, lags = series(linear, rng, 6, 3)
    assert wrong_edges(discover(data, lags=lags, verify=False, rng=0).graph.edges, truth) <= 1


def test_a_groups_own_level_is_no_lag(rng):
    data, truth, lags = series(True, rng, 4, 2, n_groups=50)
    found = discover(data, lags=lags, groups="group", **QUICK)
    assert wrong_edges(found.graph.edges, truth) <= 1
    assert set(found.summary) == {"x0", "x1", "x2", "x3"}


def test_a_graph_that_lacks_a_lag_is_mended(delayed):
    result = verify_dag(delayed, "x[t-1] -> x[t]; x[t - 2]; y", **QUICK)
    assert str(result.diagnose().repairs[0]) == "add x[t-2] -> y"
    ranking = rank_dags(delayed, ["x[t-1] -> x; x[t-1] -> y", TRUE], **QUICK)
    assert [str(row.graph) for row in ranking.surviving_rows] == [TRUE]


def test_knowledge_may_name_lags(delayed):
    known = Knowledge(forbidden="x[t-2] -> y", exogenous="x")
    edges = discover(delayed, lags=2, knowledge=known, verify=False, rng=0).graph.edges
    assert ("x[t-2]", "y") not in edges
    assert [edge for edge in edges if edge[1] == "x"] == [("x[t-1]", "x")]


@pytest.mark.parametrize(
    "times",
    [
        np.arange(400) * 5,
        pd.date_range("2020-01-31", periods=400, freq="ME"),
        pd.date_range("2020-01-01", periods=400, tz="Europe/Berlin"),
        pd.period_range("1900", periods=400, freq="Q"),
        pd.date_range("2020-01-01", periods=400).strftime("%Y-%m-%d"),
        pd.date_range("2020-01-01", periods=400).strftime("%d/%m/%Y"),
        pd.date_range("2020-01-01", periods=400).strftime("%m/%d/%Y"),
        pd.date_range("2020-01-01", periods=400).strftime("%d.%m.%y"),
        pd.date_range("2020-01-01", periods=400).strftime("%Y%m%d").astype(int),
        pd.date_range("1980-01-01", periods=400, freq="MS").strftime("%Y%m").astype(int),
        60 * np.arange(400) + np.sin(np.arange(400)),
    ],
)
def test_time_orders_the_rows_and_no_lag_bridges_a_gap(delayed, times, rng):
    shuffled = delayed.assign(t=times).drop(index=[100, 101, 300]).sample(frac=1, random_state=rng)
    expected = delayed.drop(index=[100, 101, 300]).reindex(range(400))
    whole = expected["x"].notna().rolling(3).sum() == 3
    used = rows_used(shuffled, time="t")
    assert used.index.tolist() == whole.index[whole].tolist()
    assert used["x[t-2]"].tolist() == expected["x"].shift(2)[whole].tolist()


def test_a_missing_value_costs_only_the_rows_that_need_it(delayed):
    delayed.loc[1::2, "y"], delayed.loc[50, "x"] = np.nan, np.nan
    used = rows_used(delayed, missing="drop")
    assert used.index.tolist() == [row for row in range(2, 400, 2) if row != 52]
    assert used["x[t-2]"].equals(delayed["x"].shift(2)[used.index])


def test_no_lag_joins_two_series(delayed):
    alternating, stacked = np.arange(400) % 2, np.arange(400) // 200
    used = rows_used(delayed, groups=alternating)["x[t-2]"].sort_index()
    assert used.tolist() == delayed["x"].shift(4).dropna().tolist()
    assert set(range(400)) - set(rows_used(delayed, environments=stacked).index) == {0, 1, 200, 201}
    used = rows_used(delayed, environments=alternating)["x[t-2]"]
    assert used.tolist() == delayed["x"][:-2].tolist()


def test_the_usual_step_is_not_that_of_a_short_dense_stretch(delayed):
    assert len(rows_used(delayed, time=np.r_[np.arange(50), 60 + 10 * np.arange(350)])) >= 348


def test_dates_that_run_backwards_are_refused(delayed):
    days = pd.date_range("2020-01-01", periods=400)
    assert len(rows_used(delayed.assign(day=days))) == 398
    for data in (
        delayed.assign(day=days.strftime("%Y-%m-%d"))[::-1],
        delayed.set_index(days)[::-1],
    ):
        with pytest.raises(InputError, match="in order of time, and the dates in"):
            rows_used(data)


def test_what_groups_share_is_no_edge(rng):
    firm, level = np.repeat(np.arange(60), 10), 3 * np.repeat(rng.normal(size=60), 10)
    ads = level + rng.normal(size=600)
    data = pd.DataFrame({"ads": ads, "sales": level + 0.8 * np.roll(ads, 1) + rng.normal(size=600)})
    data = data.assign(**{name: rng.normal(size=60)[firm] for name in ("age", "size")})
    found = discover(data, groups=firm, lags=1, **QUICK)
    assert list(found.edges) == [("ads[t-1]", "sales")]
    assert "ads[t-1] -> sales" in words(found)


def test_a_real_column_that_looks_like_a_lag_keeps_its_meaning(delayed, rng):
    data = delayed.assign(**{"x[t-1]": delayed["y"] ** 2 + rng.normal(size=400)})
    result = verify_dag(data, "y -> x[t-1]", **QUICK)
    assert result.data["x[t-1]"].equals(data["x[t-1]"])
    found = discover(data, lags=1, verify=False, rng=0)
    assert {("y", "x[t-1]"), ("x[t-01]", "x")} <= set(found.graph.edges)
    assert verify_dag(data, found.dag, **QUICK).data["x[t-01]"].tolist() == data["x"][:-1].tolist()


def test_a_column_that_describes_whole_groups_has_no_lag(delayed):
    data = delayed.assign(group=np.arange(400) // 20, size=np.arange(400) // 20 % 7 * 1.5)
    assert "size[t-1]" not in discover(data, lags=1, groups="group", verify=False, rng=0).dag


def test_the_tests_see_a_delayed_link(rng):
    x = rng.normal(size=302)
    data = {"x": x[2:], "y": x[:-2] + rng.normal(size=300)}
    assert not independence_test(data, **QUICK).rejected
    assert independence_test(data, lags=2, **QUICK).rejected
    assert dependent_subsets(data, lags=2, **QUICK).subsets == [("x", "y")]
    assert conditional_independence_test(data, "x[t-2]", "y", ["y[t-1]"], **QUICK).rejected


def test_the_test_with_lags_holds_its_level(rejection_rate, rng):
    def trial():
        data = series(True, rng, 2, n_rows=150, n_links=0)[0]
        return independence_test(data, lags=2, n_resamples=39, rng=rng).rejected

    assert rejection_rate(trial) <= 0.09


def test_the_advice_on_a_series_points_to_lags(rng):
    data = series(True, rng, 2, n_rows=300, n_links=0)[0]
    for result in (independence_test(data, **QUICK), discover(data, **QUICK)):
        assert "use lags=1 or more" in words(result)
    assert "lags=" not in words(discover(data, lags=1, **QUICK))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: discover(d[:30], lags=20), "Too few rows for lags of 20: 10 of the 30 rows"),
        (lambda d: discover(d, lags=200), "402 variables with their lags are over the limit"),
        (lambda d: discover(d, lags=-1), "lags must be a whole number"),
        (lambda d: independence_test(d, lags=399), "Too few rows for lags of 399"),
        (lambda d: independence_test(d, lags=1, rows="independent"), "does not go with rows"),
        (lambda d: independence_test(d, lags=1, test="cgkdm"), "takes only single columns"),
        (lambda d: verify_dag(d, "x[t-999999999] -> y"), "Too few rows for lags"),
        (lambda d: verify_dag(d, "y -> x[t-1]"), "leads into x.t-1., which lies in the past"),
        (lambda d: verify_dag(d, "xx[t-1] -> y"), "'xx' is not a column"),
        (lambda d: discover(d.assign(day=np.arange(400)), lags=1), "pass it as time"),
        (lambda d: discover(d, lags=1, time=np.arange(400) // 2), "0 occurs twice in one series"),
        (lambda d: discover(d, lags=1, time=2.0 ** np.arange(400)), "unbroken runs"),
        (lambda d: discover(d, lags=1, time=["soon"] * 400), "must hold numbers, or dates"),
        (
            lambda d: discover(d[:12], lags=1, time=[f"01/{m:02}/2020" for m in range(1, 13)]),
            "may have the day or the month first",
        ),
    ],
)
def test_bad_input(delayed, call, message):
    with pytest.raises(InputError, match=message):
        call(delayed)
