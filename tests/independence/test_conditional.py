import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks import design_models
from benchmarks.conditional_models import fork
from causalanm import InputError, conditional_independence_test
from causalanm.independence.conditional.projection import Projection
from causalanm.resampling.groups import Grouping

run = partial(conditional_independence_test, n_resamples=99, workers=1)


def test_a_projection_is_least_squares_with_a_level_for_each_tile(rng):
    functions, targets, labels = (
        rng.normal(size=(6, 80)),
        rng.normal(size=(2, 80)),
        np.arange(80) % 7,
    )
    design = np.vstack([functions, labels == np.arange(7)[:, None]]).T
    hat = design @ np.linalg.pinv(design)
    projection = Projection([*functions, functions[0] - functions[1]], Grouping(labels))
    assert projection.residuals(targets) == pytest.approx(targets - targets @ hat, abs=1e-5)
    assert projection.shrinkage == pytest.approx(np.sqrt(1 - hat.diagonal()), abs=1e-5)


@pytest.mark.parametrize(
    "name", ["kink, little noise", "steps", "exponential", "spread", "rare events", "labels"]
)
def test_a_true_statement_holds_its_level(name, rng, rejection_rate):
    def rejects():
        data, given = fork(name, 200, rng)
        return run(data, "x", "y", given, rng=rng).rejected

    assert rejection_rate(rejects) <= 0.1


LINKS = {
    "line": lambda x, z, e: z + 0.4 * x + e,
    "bowl": lambda x, z, e: z + 0.5 * (x - z) ** 2 + e,
    "spread": lambda x, z, e: z + np.exp(0.6 * (x - z)) * e,
    "sign that flips": lambda x, z, e: (x - z) * z + e,
    "labels": lambda x, z, e: np.array(list("qpr"))[np.digitize(x + e, [-1, 1])],
}


@pytest.mark.parametrize("link", LINKS)
def test_links_of_any_form_are_found(link, rng):
    z, a, e = rng.normal(size=(3, 500))
    data = {"x": z + a, "y": LINKS[link](z + a, z, e), "z": z}
    assert run(data, "x", "y", "z", rng=0).rejected


def test_a_gate_is_found_and_a_collider_opens(rng):
    a, b = rng.random((2, 300)) < 0.5
    data = {"a": a, "b": b, "c": a ^ b ^ (rng.random(300) < 0.1)}
    assert run(data, "a", "b", ["c"], rng=0).strength > 0.6
    assert run(data, "a", "b", rng=0).strength < 0.2


@pytest.mark.parametrize("correlation", [0.0, 0.05, 0.3, 0.8])
def test_the_strength_is_about_the_partial_correlation(correlation, rng):
    z, a, b = rng.normal(size=(3, 20_000))
    data = {
        "x": z**2 + a,
        "y": np.exp(z + correlation * a + np.sqrt(1 - correlation**2) * b),
        "z": z,
    }
    assert run(data, "x", "y", ["z"], rng=0).strength == pytest.approx(correlation, abs=0.03)


def test_units_order_and_workers_change_nothing(rng):
    data, given = fork("product", 300, rng)
    changed = data.assign(x=1e4 * data["x"] + 3, z0=data["z0"] / 50)[data.columns[::-1]]
    first = run(data, "x", "y", given, rng=0)
    second = run(changed, "y", "x", given[::-1], rng=0, workers=2)
    assert (second.pvalue, second.statistic) == pytest.approx(
        (first.pvalue, first.statistic), rel=1e-4
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (design_models.series, {"rows": "series"}),
        (design_models.walks, {}),
        (design_models.sites, {"groups": "group"}),
        (design_models.between_only, {"groups": "group"}),
        (design_models.panel_with_a_trend, {"groups": "group", "rows": "series"}),
    ],
)
def test_dependent_rows_keep_the_level_and_some_power(model, options, rng, rejection_rate):
    def rejects(link):
        return run(model(rng, link), "x", "y", rng=rng, **options).rejected

    assert rejection_rate(partial(rejects, 0)) <= 0.1
    assert sum(rejects(1) for _ in range(10)) >= 7


def test_clusters_that_share_a_given_cause_keep_the_level(rng, rejection_rate):
    group = np.repeat(np.arange(30), 10)

    def rejects():
        (z, a, b), (e, f) = rng.normal(size=(3, 30))[:, group], rng.normal(size=(2, 300))
        data = {"x": np.tanh(z) + a + e, "y": z + b + f, "z": z}
        return run(data, "x", "y", "z", groups=group, rng=rng).rejected

    assert rejection_rate(rejects) <= 0.1


def test_what_the_given_columns_fix_is_not_passed(rng):
    a, b = rng.random((2, 200)) < 0.5
    result = run({"a": a, "b": b, "c": a ^ b, "y": rng.normal(size=200)}, "c", "y", ["a", "b"])
    assert (result.verdict, result.pvalue) == ("inconclusive", 1)
    assert "could not be tested" in str(result)


def test_the_report_and_the_dict_name_the_statement(chain):
    result = run(chain, "a", "b", ["c"], rng=0)
    assert "a and b are independent given c" in str(result)
    assert f"strength {result.strength:.2f}" in " ".join(str(result).split())
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["given"] == ["c"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("a", "a"), "'a' is named twice"),
        (("a", "b", ["b"]), "'b' is named twice"),
        (("a", "b", ["d"]), "'d' is not a column"),
        ((pd.Series([1, 2]), "b"), "names of columns"),
    ],
)
def test_bad_names_are_named(names, message, chain):
    with pytest.raises(InputError, match=message):
        run(chain, *names)


def raters(rng):
    z = rng.uniform(0, 10, 800)
    return {"z": z} | {side: np.round(z + 0.1 * rng.normal(size=800)) for side in "xy"}


def derived(rng):
    z, w = rng.uniform(1.5, 2, 500), rng.uniform(50, 100, 500)
    return {"z": z, "w": w, "x": w / z**2, "y": np.sqrt(w * z) / 6}


def numbered_sites(rng):
    z, levels = rng.integers(120, size=800), rng.normal(size=120)
    return {"z": z + 100} | {side: levels[z] + rng.normal(size=800) for side in "xy"}


def slopes_by_site(rng):
    z, w, slopes = rng.integers(30, size=600), rng.normal(size=600), rng.normal(size=30)
    return {"z": np.char.add("site ", z.astype(str)), "w": w} | {
        s: slopes[z] * w + rng.normal(size=600) / 2 for s in "xy"
    }


def crossed_labels(rng):
    (z, w), means = rng.integers(15, size=(2, 800)), rng.normal(size=(15, 15))
    labels = {"z": np.char.add("a", z.astype(str)), "w": np.char.add("b", w.astype(str))}
    return labels | {side: means[z, w] + rng.normal(size=800) for side in "xy"}


@pytest.mark.parametrize("table", [raters, derived, numbered_sites, slopes_by_site, crossed_labels])
def test_a_shared_misfit_is_no_link(table, rng):
    tables = [pd.DataFrame(table(rng)) for _ in range(20)]
    given = tables[0].columns.difference(["x", "y"])
    assert sum(run(each, "x", "y", given, rng=rng).rejected for each in tables) <= 3


def test_a_link_shows_in_data_of_any_seed():
    *given, x, noise = np.random.default_rng(0).normal(size=(5, 1000))
    assert run([x, x + noise / 10, *given], 0, 1, [2, 3, 4], rng=0).strength > 0.9


def test_a_sorted_table_of_counts_keeps_its_power(rng):
    x, z = rng.random((2, 20_000)) < 0.5
    data = pd.DataFrame({"z": z, "x": x, "y": rng.random(20_000) < 0.3 + 0.07 * x + 0.2 * z})
    assert run(data.sort_values(["z", "x", "y"]), "x", "y", "z", rng=0).rejected


def test_rare_levels_count_whatever_their_names(rng):
    job = rng.choice(20, 1000, p=[0.055] * 17 + [0.025, 0.02, 0.02])
    y = rng.normal(size=1000) + 3 * (job == 18) - 3 * (job == 19)
    names = np.array(list("abcdefghijklmnopqrst"))
    first, second = (run({"x": own[job], "y": y}, "x", "y", rng=0) for own in (names, names[::-1]))
    assert first.rejected
    assert second.strength == pytest.approx(first.strength)


@pytest.mark.parametrize(("n_rows", "n_given"), [(30, 4), (50, 8), (50, 12)])
def test_a_perfect_link_on_few_rows_never_passes(n_rows, n_given, rng):
    for x, noise, *given in rng.normal(size=(6, n_given + 2, n_rows)):
        result = run([x, x + noise / 10, *given], 0, 1, range(2, n_given + 2), rng=0)
        assert result.verdict != "not rejected"


def test_causes_set_for_a_few_groups_get_few_functions(rng):
    group = np.arange(20_000) % 8
    given = rng.normal(size=(2, 8))[:, group] + rng.normal(size=(2, 20_000)) / 20
    x, noise = rng.normal(size=(2, 20_000))
    assert run([x, x + noise, *given], 0, 1, [2, 3], groups=group, rng=0).rejected
