import json
from collections import Counter

import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.simulation import PUBLISHED
from benchmarks.situations import PAIRS
from causalanm import InputError, rank_dags, verify_dag
from causalanm.graphs.dag import as_dag
from causalanm.model.fits import FitCache

PUBLISHED_BEST = {
    ("Altitude", "Temperature"),
    ("Altitude", "Sunshine"),
    ("Temperature", "Sunshine"),
}


@pytest.mark.parametrize("options", [{}, PUBLISHED])
def test_weather_puts_the_published_dag_first(weather, options):
    ranking = rank_dags(weather, rng=0, **options)
    frame = ranking.to_frame()
    assert len(frame) == 25
    assert set(ranking.best.edges) == set(frame["edges"][1]) == PUBLISHED_BEST
    assert (ranking.not_rejected, ranking.shared_edges) == ([], [])
    assert frame["log10_tail_estimate"].dropna().is_monotonic_decreasing
    assert "No DAG fits" in str(ranking)


def test_weather_statistics_follow_r(weather, reference):
    frame = rank_dags(weather, n_resamples=19, rng=0, **PUBLISHED).to_frame()
    ours = dict(zip(map(frozenset, frame["edges"]), frame["statistic"], strict=True))
    theirs = reference("weather-dags-r.csv").fillna("")
    matched = [ours[frozenset(as_dag(text).edges)] for text in theirs["dag"]]
    assert spearmanr(matched, theirs["statistic"]).statistic > 0.95


def test_best_is_the_simplest_unrejected_dag(chain):
    ranking = rank_dags(chain, n_resamples=199, rng=0)
    assert list(ranking.best.edges) == ranking.shared_edges == [("a", "b"), ("b", "c")]
    assert sorted(len(dag.edges) for dag in ranking.not_rejected) == [2, 3]
    assert ranking.to_frame()["pvalue"].is_monotonic_decreasing
    assert json.loads(json.dumps(ranking.to_dict(), allow_nan=False))["best"] == [
        ["a", "b"],
        ["b", "c"],
    ]


def test_linear_gaussian_data_settle_no_arrow(rng):
    x = rng.normal(size=200)
    ranking = rank_dags({"x": x, "y": x + rng.normal(size=200)}, alpha=0.01, rng=0)
    assert (len(ranking.not_rejected), ranking.shared_edges) == (2, [])
    assert "settle no arrow" in " ".join(str(ranking).split())


def test_rows_equal_separate_verifications(chain):
    """The ranking shares draws between DAGs, which must not change any of them."""
    data = chain[:40].assign(c=chain["c"][40:80].to_numpy())
    for row in rank_dags(data, n_resamples=59, rng=4).rows:
        for test, evidence in (("auto", row.joint), ("pairwise", row.pairwise)):
            alone = verify_dag(data, str(row.graph), test=test, n_resamples=59, rng=4)
            assert (alone.statistic, alone.pvalue) == (evidence.statistic, evidence.pvalue)


def test_one_answer(chain):
    def summary(data, workers):
        frame = rank_dags(data, n_resamples=99, rng=2, workers=workers).to_frame()
        return [(set(r.edges), r.pvalue, r.pairwise_pvalue) for r in frame.itertuples()]

    assert summary(chain, 1) == summary(chain[["c", "a", "b"]] * [1e-4, 3, 1e7] + 10, 2)


def test_each_family_is_fitted_once(chain, monkeypatch):
    fitted, fit = Counter(), FitCache._fit

    def counted(cache, *family):
        fitted[cache.regressor.chooses_forms, family] += 1
        return fit(cache, *family)

    monkeypatch.setattr(FitCache, "_fit", counted)
    rank_dags(chain, n_resamples=19, rng=0, workers=1)
    assert set(fitted.values()) == {1}
    assert sum(flexible for flexible, _ in fitted) == 12


def test_given_dags_are_compared_on_the_same_nodes(chain):
    dags = ["a -> b", [("a", "b"), ("b", "c")], "b <- a", []]
    ranking = rank_dags(chain.assign(unused=0), iter(dags), n_resamples=99, rng=0)
    assert [str(row.graph) for row in ranking.rows] == ["a -> b; b -> c", "a -> b; c", "a; b; c"]


def test_hopeless_dags_stop_early_and_keep_their_verdict(chain, rng):
    data = chain[:100].assign(d=rng.normal(size=100))
    ranking = rank_dags(data, noise="additive", n_resamples=299, rng=0)
    stopped = [row for row in ranking.rows if row.n_resamples == 99]
    assert len(ranking.rows) == 543 > len(stopped) > 543 / 2
    assert {row.n_resamples for row in ranking.surviving_rows} == {299}
    for row in stopped[:10]:
        alone = verify_dag(data, str(row.graph), noise="additive", n_resamples=299, rng=0)
        assert alone.verdict == row.verdict


@pytest.mark.parametrize(("d", "count"), [(6, "3,781,503"), (2000, "more than 10")])
def test_too_many_variables_are_refused_before_any_check(d, count):
    with pytest.raises(InputError, match=f"{count}.*list the DAGs"):
        rank_dags(np.zeros((3, d)))


@pytest.mark.parametrize(("dags", "message"), [([], "empty"), ("a -> b", "verify_dag")])
def test_bad_lists(chain, dags, message):
    with pytest.raises(InputError, match=message):
        rank_dags(chain, dags)


def test_a_chance_rejection_leaves_no_reversed_arrow_alone(rng):
    """At this level the true direction is often rejected, and the reverse fits no better."""
    for _ in range(15):
        ranking = rank_dags(PAIRS["rounded effect"](rng), alpha=0.4, n_resamples=19, rng=rng)
        assert ranking.shared_edges != [("y", "x")]


def test_a_ranking_uses_the_families(rng):
    x = rng.uniform(-2, 2, 400)
    data = {"x": x, "y": np.exp(np.cos(2 * x) + rng.normal(size=400) / 2)}
    ranking = rank_dags(data, alpha=0.01, n_resamples=199, rng=0)
    assert [list(dag.edges) for dag in ranking.not_rejected] == [[("x", "y")]]
    assert ranking.model.models["y"].family == "transformation"
    assert not rank_dags(data, noise="additive", n_resamples=199, rng=0).not_rejected
