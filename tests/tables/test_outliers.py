from pathlib import Path

import numpy as np
import pytest

from benchmarks import situations
from causalanm import discover, independence_test, read_table, verify_dag

CASES = Path(__file__).parents[1] / "cases" / "more"
QUICK = {"n_resamples": 99, "rng": 0}


def test_a_common_code_is_named_and_hides_no_edge():
    data = read_table(CASES / "sentinel.csv")
    result = verify_dag(data, "x -> y -> z", **QUICK)
    assert result.verdict == "not rejected"
    assert "'y' is -999 in" in result.notes[0]
    assert set(discover(data, verify=False, rng=0).dag.edges) == {("x", "y"), ("y", "z")}


@pytest.mark.parametrize("share", [0.03, 0.15, 0.5, 0.7])
@pytest.mark.parametrize("code", [-999, 9999, -99, 12345])
def test_a_code_at_any_share(code, share, rng):
    data, verdicts = read_table(CASES / "xyz.csv"), []
    for column in "xyzxyz":
        coded = data.assign(**{column: data[column].mask(rng.random(300) < share, code)})
        result = verify_dag(coded, "x -> y -> z", alpha=0.01, **QUICK)
        verdicts.append(result.verdict == "not rejected" and f"is {code} in" in str(result.notes))
    assert sum(verdicts) >= 5


def test_codes_in_the_same_rows_are_no_dependence(rng):
    data = rng.normal(size=(300, 2))
    clean = independence_test(data[60:], **QUICK)
    data[:40], data[40:60] = -999, -998
    result = independence_test(data, **QUICK)
    assert (result.statistic, result.n_rows) == (clean.statistic, 240)
    assert "-999 in 40 rows" in result.notes[0]


@pytest.mark.parametrize("top", [50, 99, 1000])
def test_a_rare_top_dose_is_real(top, rng):
    for _ in range(5):
        data = situations.rare_top_dose(rng).replace({"dose": {50: top}})
        found = discover(data, verify=False, rng=0)
        assert (len(found.dag.edges), found.notes) == (1, ())


def test_a_rare_top_dose_among_measured_ones_is_real(rng):
    dose = np.where(rng.random(400) < 0.04, 50, rng.uniform(0, 2, 400))
    data = {"dose": dose, "y": 2 * (dose == 50) + rng.normal(size=400)}
    assert verify_dag(data, "dose -> y", **QUICK).notes == ()


def test_untreated_rows_are_not_a_code(rng):
    dose = rng.normal(100, 3, 300) * (rng.random(300) < 0.3)
    assert verify_dag({"dose": dose, "y": rng.normal(size=300)}, "dose; y", **QUICK).notes == ()


@pytest.mark.parametrize("levels", [[-1, 1, 2], [199, 299, 399, 999], [9, 19, 29, 999]])
def test_a_set_level_that_looks_like_a_code_is_real_if_it_has_an_effect(levels, rng):
    x = rng.choice(levels, 300)
    data = {"x": x, "y": 3 * np.isin(x, [-1, 999]) + rng.normal(size=300)}
    for result in (independence_test(data, **QUICK), verify_dag(data, "x; y", **QUICK)):
        assert (result.verdict, result.notes) == ("rejected", ())


@pytest.mark.parametrize(
    ("draw", "code"),
    [
        (lambda rng: rng.lognormal(10, 0.5, (300, 2)), -999),
        (lambda rng: rng.normal(0, 5000, (300, 2)), -999),
        (lambda rng: rng.integers(1, 6, (300, 2)), 9),
        (lambda rng: rng.integers(1, 6, (300, 2)), -1),
    ],
)
def test_codes_that_are_not_far_out(draw, code, rng):
    data = draw(rng)
    data[::7] = code
    result = independence_test(data, **QUICK)
    assert result.n_rows == 257
    assert f"is {code} in 43 rows" in result.notes[0]


def test_two_rows_at_the_top_dose_are_real(rng):
    dose = rng.permutation(np.r_[np.repeat([0, 1, 2, 5], 15), 100, 100])
    result = verify_dag(
        {"dose": dose, "y": 30 * (dose == 100) + rng.normal(size=62)}, "dose; y", rng=0
    )
    assert (result.verdict, result.notes) == ("rejected", ())
