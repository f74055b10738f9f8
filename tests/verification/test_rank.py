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
    assert "not rejected" not in set(frame["verdict"])
    assert ranking.shared_edges == []
    for _, own in frame.groupby("verdict"):
        assert own["log10_tail_estimate"].dropna().is_monotonic_decreasing
    assert "No DAG fits" in " ".join(str(ranking).split())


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
    frame = ranking.to_frame()
    assert list(frame["reason"].fillna("").unique()) == ["", "direction", "structure"]
    assert frame["pvalue"][:2].is_monotonic_decreasing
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
            assert test != "auto" or (alone.verdict, alone.reason) == (row.verdict, row.reason)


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


@pytest.mark.parametrize("noise", ["additive", "auto"])
def test_a_long_ranking_takes_short_cuts_and_keeps_the_verdicts(chain, rng, noise):
    data = chain[:100].assign(d=rng.normal(size=100))
    ranking = rank_dags(data, noise=noise, n_resamples=299, rng=0)
    stopped = [row for row in ranking.rows if row.n_resamples < 299]
    assert len(ranking.rows) == 543 > len(stopped) > 543 / 2
    assert any(row.estimated for row in stopped) == (noise == "auto")
    assert all(row.verdict == "rejected" for row in stopped if row.estimated)
    for row in stopped[:5] + stopped[5::40]:
        alone = verify_dag(data, str(row.graph), noise=noise, n_resamples=299, rng=0)
        assert alone.verdict == row.verdict
        assert alone.statistic == pytest.approx(row.joint.statistic)
        if row.estimated:
            assert row.joint.pvalue < 0.05 or alone.pvalue > 0.003


def test_the_best_dag_turns_no_arrow_for_a_pass(rng):
    """At this level, the true direction often fails by chance where its reverse passes."""
    x = rng.uniform(-2, 2, (30, 150))
    tables = [{"x": own, "y": np.tanh(own) + rng.normal(size=150) / 2} for own in x]
    rankings = [rank_dags(data, alpha=0.4, n_resamples=19, rng=0) for data in tables]
    displaced = [each for each in rankings if each.best_row is not each.rows[0]]
    assert displaced
    assert np.mean([each.best.has_edge("x", "y") for each in displaced]) > 0.5


def test_dags_with_hidden_causes_are_ranked(rng):
    u, a, e, f = rng.normal(size=(4, 400))
    data = {"a": a, "b": a + u + e / 2, "c": u + f / 2}
    ranking = rank_dags(data, ["a -> b; c", "a -> b <-> c", "a -> b -> c"], n_resamples=99, rng=0)
    assert [row.reason for row in ranking.rows] == [None, "structure", "structure"]
    assert ranking.to_frame()["dag"][1] == "a -> b; b <-> c"
    assert "↔" in "".join(text.get_text() for text in ranking.plot().axes[0].texts)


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


def test_a_name_cannot_be_latent_and_ranked(chain):
    for dags in (['latent "a"; a -> b; a -> c', "a -> b -> c"], ['latent "a"']):
        with pytest.raises(InputError, match="'a' is latent in one DAG"):
            rank_dags(chain, dags)


def test_a_dag_that_could_not_fail_is_not_preferred(chain):
    ranking = rank_dags(chain, ["a <-> b", "a -> b"], n_resamples=99, rng=0)
    assert [str(row.graph) for row in ranking.rows] == ["a -> b", "a <-> b"]
    assert ranking.best_row is ranking.rows[0]
