"""Ordinary designs get the right verdict. benchmarks/designs.py has the rates in full."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import design_models as models
from benchmarks import situations
from benchmarks.designs import CELLS, SEARCHES
from causalanm import (
    InputError,
    dependent_subsets,
    discover,
    independence_test,
    rank_dags,
    read_table,
    resit,
    verify_dag,
)

CASES = Path(__file__).parent / "cases" / "more"
YACHT = Path(__file__).parents[2] / "shared" / "data" / "studies" / "yacht.csv"
QUICK = {"n_resamples": 99, "rng": 0, "workers": 1}


def every_way(data, **options):
    """The verdicts on the columns being unrelated, by each function that gives one."""
    nodes = "; ".join(name for name in data if name != options.get("groups"))
    tests = [independence_test(data, test=t, **options, **QUICK) for t in ("auto", "cgkdm")]
    others = (
        dependent_subsets(data, **options, **QUICK),
        verify_dag(data, nodes, **options, **QUICK),
    )
    return {result.verdict for result in (*tests, *others)}


@pytest.mark.parametrize(("model", "options"), CELLS, ids=lambda c: getattr(c, "__name__", ""))
def test_level_and_power(model, options, rng):
    def verdicts(link, runs, n_resamples):
        settings = {"n_resamples": n_resamples, "rng": rng, "workers": 1, **options}
        return np.array(
            [independence_test(model(rng, link), **settings).verdict for _ in range(runs)]
        )

    # At a true 5%, more than 21 of 200 has a chance of 0.0005.
    assert np.sum(verdicts(0, 200, 19) == "rejected") <= 21
    linked = verdicts(1, 20, 99)
    # A link between random walks is often withheld, but it must not be denied.
    found = linked != "not rejected" if "walks" in model.__name__ else linked == "rejected"
    assert found.sum() >= 18


@pytest.mark.parametrize(
    "model", [models.doses, models.sites, models.yes_or_no_at_sites, models.unequal_clusters]
)
def test_true_dags_pass_although_groups_have_levels_of_their_own(model, rng):
    settings = {"groups": "group", "n_resamples": 19, "rng": rng, "workers": 1}
    results = [verify_dag(model(rng, 1), "x -> y", **settings) for _ in range(100)]
    assert sum(result.verdict == "not rejected" for result in results) >= 86


@pytest.mark.parametrize("rows", ["auto", "independent", "series"])
def test_effects_within_groups_are_found(rows, rng):
    assert every_way(situations.repeated_doses(rng), groups="subject", rows=rows) == {"rejected"}
    assert every_way(situations.three_sites(rng), groups="site", rows=rows) == {"rejected"}


@pytest.mark.skipif(not YACHT.exists(), reason="the public yacht data are not at hand")
def test_every_hull_was_towed_at_the_same_speeds():
    assert every_way(read_table(YACHT)[["froude", "resist", "hull"]], groups="hull") == {"rejected"}


def test_labels_and_own_kernels_are_tested_within_groups(rng):
    data = models.sites(rng, 2)
    data["x"] = pd.cut(data["x"], 4, labels=list("abcd"))
    assert independence_test(data, groups="group", **QUICK).rejected
    kernel = {"y": lambda a, b: np.exp(-np.abs(a - b.T))}
    assert independence_test(data, groups="group", kernel=kernel, **QUICK).rejected


def test_a_ranking_within_groups_finds_the_edge(rng):
    ranking = rank_dags(situations.repeated_doses(rng), groups="subject", **QUICK)
    assert all(dag.edges for dag in ranking.not_rejected)


def test_what_cannot_be_rejected_is_inconclusive(rng):
    site = np.arange(240) // 80
    level = pd.DataFrame({"x": site * 1.0, "y": 3 * site + rng.normal(size=240), "site": site})
    assert every_way(level, groups="site") == {"inconclusive"}
    assert verify_dag(level, "x -> y", groups="site", **QUICK).verdict == "inconclusive"
    one_each = pd.DataFrame({"x": np.arange(40) == 7, "y": np.arange(40) == 7})
    assert independence_test(one_each, alpha=0.01, rng=0).verdict == "inconclusive"


def test_four_rows_are_inconclusive():
    data = read_table(CASES / "short.csv")
    for result in (independence_test(data, rng=0), dependent_subsets(data, rng=0)):
        assert result.verdict == "inconclusive"
        assert "4 rows are too few" in result.notes[0]


def test_trends_are_not_called_related_but_a_link_beside_them_is(rng):
    walks = [dependent_subsets(models.walks(rng, 0), **QUICK).subsets for _ in range(100)]
    assert sum(map(bool, walks)) <= 7
    data = situations.noisy_trends(rng).assign(c=rng.normal(size=300))
    data["d"] = data["c"] ** 2 + rng.normal(size=300) / 2
    result = dependent_subsets(data, rng=0)
    assert result.subsets == [("c", "d")]
    assert "trend" in result.notes[-1]
    assert independence_test(data, rng=0).rejected
    assert verify_dag(data, "a; b; c; d", rng=0).rejected
    assert not verify_dag(data, "a; b; c -> d", rng=0).rejected


def test_an_alternating_treatment_is_found(rng):
    found = discover(situations.alternating_arms(rng), verify=False, rng=0)
    assert len(found.dag.edges) == 1
    assert every_way(situations.alternating_arms(rng, 400)) == {"rejected"}


def test_resit_without_a_test_draws_no_resamples(chain):
    assert set(resit(chain, alpha=1e-4, verify=False).dag.edges) == {("a", "b"), ("b", "c")}
    with pytest.raises(InputError, match="too few for a level of"):
        resit(chain, alpha=1e-4)
    with pytest.raises(InputError, match="alpha must be at least"):
        independence_test(chain, alpha=1e-320)


def test_few_treated_groups_get_no_pass_beside_a_third_column(rng):
    tank = np.repeat(np.arange(6), 10)
    noise = rng.normal(size=(2, 60))
    data = pd.DataFrame(
        {"fed": tank % 2, "b": noise[0], "y": 10 * (tank % 2) + noise[1], "tank": tank}
    )
    assert "not rejected" not in every_way(data, groups="tank")


def test_few_groups_that_line_up_get_no_pass(rng):
    site = np.arange(160) // 40
    x, y = site + rng.normal(size=(2, 160))
    assert "not rejected" not in every_way(
        pd.DataFrame({"x": x, "y": y, "site": site}), groups="site"
    )


def test_groups_of_one_row_are_tested_between(rng):
    data = pd.DataFrame({"k": rng.choice(list("abc"), 120), "z": rng.normal(size=120)})
    result = verify_dag(data, "k -> z", groups=np.r_[0, np.arange(119)], alpha=0.01, **QUICK)
    assert result.verdict == "not rejected"


def sorted_by_the_cause(rng):
    x = np.sort(rng.normal(size=300))
    return np.c_[x, x + 0.3 * rng.normal(size=300)]


def written_out_counts(rng):
    return np.repeat(
        [(1, 1), (1, 0), (0, 1), (0, 0)], rng.multinomial(100, [0.4, 0.1, 0.1, 0.4]), 0
    )


def rounded_replicates(rng):
    dose = np.repeat(np.arange(8), 10)
    return np.c_[dose, np.rint(dose + rng.normal(size=80))]


def triplicates(rng):
    dose = np.repeat(np.arange(12), 3)
    return np.c_[dose, dose + rng.normal(size=36)]


@pytest.mark.parametrize(
    "model", [sorted_by_the_cause, written_out_counts, rounded_replicates, triplicates]
)
def test_a_sorted_table_keeps_its_link(model, rng):
    assert sum(independence_test(model(rng), **QUICK).rejected for _ in range(30)) >= 27


def test_a_rare_dose_is_found_among_many_rows_and_by_the_subsets(rng):
    dose = rng.permutation(np.r_[rng.integers(0, 3, 5985), np.full(15, 50)])
    data = {"dose": dose, "y": 10 * (dose == 50) + rng.normal(size=6000)}
    assert independence_test(data, **QUICK).rejected
    assert dependent_subsets(data, **QUICK).subsets == [("dose", "y")]


@pytest.mark.parametrize(("model", "options"), SEARCHES, ids=lambda c: getattr(c, "__name__", ""))
def test_the_search_allows_for_dependent_rows(model, options, rng):
    def n_found(link):
        found = (discover(model(rng, link), verify=False, rng=rng, **options) for _ in range(20))
        return sum(bool(each.dag.edges) for each in found)

    assert n_found(0) <= 2
    assert n_found(1) >= 18
