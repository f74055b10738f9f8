import json
import pickle

import numpy as np
import pandas as pd
import pytest

from benchmarks.context_models import in_environments
from causalanm import (
    InputError,
    Knowledge,
    check_structure,
    discover,
    rank_dags,
    structural_hamming_distance,
    verify_dag,
)
from tests.reports import words

QUICK = {"environments": "site", "n_resamples": 99, "rng": 0}


@pytest.fixture
def lines(rng):
    """a -> b -> c with straight lines and Gaussian noise. The drug shifts b."""
    site = np.repeat(["control", "drug", "sham"], 200)
    a = rng.normal(size=600)
    b = a + rng.normal(size=600) + 2 * (site == "drug")
    return pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(size=600), "site": site})


def test_an_environment_settles_what_noise_cannot(lines):
    assert len(discover(lines.iloc[:200, :3], verify=False, rng=0).undecided) == 2
    found = discover(lines, **QUICK)
    grounds = {edge: each.ground for edge, each in found.edges.items()}
    assert grounds == {("a", "b"): "environment", ("b", "c"): "environment"}
    assert (found.targets, found.changes) == (["b"], {"b": ["drug"]})
    assert list(found.dag) == ["a", "b", "c"]
    assert "between the 3 environments of site: b: in drug" in words(found)
    assert "look like a series" not in words(found)
    plain = json.loads(json.dumps(found.to_dict()))
    assert plain["targets"] == [{"column": "b", "environments": ["drug"]}]
    assert "differs between environments" in found.plot().get_suptitle()
    assert pickle.loads(pickle.dumps(found)).targets == ["b"]


def test_the_labels_and_the_order_of_the_rows_do_not_matter(lines, rng):
    coded = lines["site"].map({"control": 7, "drug": 3, "sham": 5}).to_numpy()
    order = rng.permutation(600)
    found = discover(lines.iloc[order, :3], environments=coded[order], verify=False, rng=0)
    assert (list(found.edges), found.changes) == ([("a", "b"), ("b", "c")], {"b": [3]})


@pytest.mark.parametrize("wrong", ["b -> a; b -> c", "c -> b -> a"])
@pytest.mark.parametrize("targets", [None, {"drug": "b"}])
def test_an_arrow_turned_beside_a_target_is_rejected(lines, wrong, targets):
    true = verify_dag(lines, "a -> b -> c", targets=targets, **QUICK)
    assert (true.verdict, true.targets) == ("not rejected", ["b"])
    assert verify_dag(lines, wrong, targets=targets, **QUICK).rejected


@pytest.mark.parametrize("targets", [None, {"drug": "b"}])
def test_the_diagnosis_turns_the_arrow(lines, targets):
    diagnosis = verify_dag(lines, "b -> a; b -> c", targets=targets, **QUICK).diagnose()
    assert str(diagnosis.repairs[0]) == "reverse b -> a"
    assert diagnosis.plot().axes


def test_a_target_that_was_not_named_is_reported(lines):
    named = {"targets": {"sham": "c"}} | QUICK
    result = verify_dag(lines, "a -> b -> c", **named)
    assert "a mechanism changes in an environment that should leave it alone" in words(result)
    assert "missing target: b behaves differently where site = drug" in words(result.diagnose())
    assert check_structure(lines, "a -> b -> c", **named).unnamed_changes[0].x == "b"
    found = discover(lines, **named)
    assert found.changes == {"b": ["drug"], "c": ["sham"]}
    assert "The mechanism of 'b' also changes" in words(found)


def test_a_ranking_finds_each_dags_targets(lines):
    ranking = rank_dags(lines, **QUICK)
    assert (list(ranking.best.edges), ranking.targets) == ([("a", "b"), ("b", "c")], ["b"])
    assert [row for row in ranking.surviving_rows if row.n_links < 3] == [ranking.best_row]


def test_an_exogenous_column_may_differ_between_environments(lines):
    lines["a"] += 3 * (lines["site"] == "sham")
    found = discover(
        lines[["a", "site"]].assign(e=lines["c"] - lines["b"]),
        knowledge=Knowledge(exogenous="a"),
        **QUICK,
    )
    assert (found.edges, found.changes) == ({}, {"a": ["sham"]})


def test_predictions_and_samples_follow_the_environment(lines):
    result = verify_dag(lines, "a -> b -> c", **QUICK)
    means = result.models["b"].predict({"a": [0, 0], "site": ["sham", "drug"]})
    assert means == pytest.approx([0, 2], abs=0.3)
    with pytest.raises(InputError, match="needs the column 'site'"):
        result.models["b"].predict({"a": [0]})
    drawn = result.model.sample(6000, rng=0).groupby("site", observed=True)["c"].mean()
    assert drawn.tolist() == pytest.approx([0, 2, 0], abs=0.3)
    assert result.residuals["b"].groupby(lines["site"]).mean().abs().max() < 0.2


def test_a_misfit_that_follows_the_environment_can_be_printed(lines):
    lines["c"] = lines["b"] + (lines["c"] - lines["b"]) * np.where(lines["site"] == "sham", 4, 1)
    result = verify_dag(lines, "a -> b -> c", noise="additive", **QUICK)
    assert (result.rejected, result.strongest_pair) == (True, None)
    assert "contradict this DAG" in words(result)


def test_the_largest_environment_is_the_baseline(lines):
    lines = lines.iloc[:-50].assign(
        c=lambda d: d["c"] + d["site"].map({"drug": -2, "sham": -5}).fillna(0)
    )
    assert verify_dag(lines, "a -> b -> c", **QUICK).model.changes["c"] == ["drug", "sham"]


def test_a_far_shift_in_a_small_environment_is_no_outlier(lines):
    lines = lines.iloc[185:].copy()
    lines.loc[lines["site"] == "control", "c"] += 500
    result = verify_dag(lines, "a -> b -> c", **QUICK)
    assert "control" in result.model.changes["c"]
    assert "Outliers" not in words(result)


@pytest.mark.parametrize("change", ["replaced", "fixed"])
def test_the_label_halves_the_wrong_edges(change, rng):
    wrong = np.zeros(2)
    for _ in range(3):
        data, dag, _ = in_environments("linear", change, rng, 8, 10, 200)
        labels = data.pop("env")
        found = (discover(data, environments=e, verify=False, rng=0) for e in (labels, None))
        wrong += [structural_hamming_distance(dag, each.dag) for each in found]
    assert wrong[0] <= wrong[1] / 2


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d.iloc[195:], {}, "environment 'control' of 'site': it has 5"),
        (lambda d: d.iloc[:200], {}, "2 to 100 environments, and 'site' has 1"),
        (lambda d: d.assign(site=d["a"]), {}, "'site' has 600. If it labels subjects"),
        (lambda d: d.assign(site=d["site"].mask(d.index == 4)), {}, "'site' is missing 1 of"),
        (lambda d: d.assign(site=d["site"].mask(d.index == 4, "Control")), {}, "Spell them alike"),
        (lambda d: d.assign(dose=(d["site"] == "drug") * 5), {}, "'dose' is constant within each"),
        (lambda d: d, {"targets": {"drug": "bb"}}, "In targets, 'bb' is not a column"),
        (lambda d: d, {"targets": {"drugs": "b"}}, "not an environment. Did you mean 'drug'"),
        (lambda d: d, {"targets": ["b"]}, "targets must map environments"),
        (lambda d: d, {"targets": {"drug": "b"}, "environments": None}, "needs environments"),
        (lambda d: d, {"groups": "site"}, "labels the groups"),
    ],
)
def test_bad_input(lines, change, options, message):
    with pytest.raises(InputError, match=message):
        discover(change(lines), **QUICK | options)
