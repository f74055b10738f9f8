import numpy as np
import pandas as pd
import pytest

from benchmarks.field_pairs import field_pair
from benchmarks.situations import PAIRS
from causalanm import orient


@pytest.mark.parametrize("spread", [lambda x: 0.4, lambda x: 0.2 + 0.3 * np.exp(x / 2)])
def test_direction(spread, rng):
    verdicts = []
    for _ in range(20):
        x = rng.uniform(-2, 2, 500)
        y = np.sin(2 * x) + x + spread(x) * rng.normal(size=500)
        forward = orient(x, y, n_resamples=99, rng=0)
        assert forward.cause == "x"
        verdicts.append(forward.verdict)
    # The wrong direction often passes once its spread may change, which gives "both fit".
    assert verdicts.count("x causes y") >= 8
    assert "y causes x" not in verdicts
    backward = orient(y, x, n_resamples=99, rng=0)
    assert (backward.cause, backward.pvalue_yx) == ("y", forward.pvalue_xy)
    assert len(forward.plot().axes) == 4


def test_both_or_neither(rng):
    x, noise = rng.normal(size=(2, 400))
    assert orient(x, x + noise, n_resamples=199, rng=0).verdict == "both fit"
    turn = rng.uniform(0, 4 * np.pi, 400)
    spiral = turn * np.cos(turn) + x / 5, turn * np.sin(turn) + noise / 5
    assert orient(*spiral, n_resamples=199, rng=0).verdict == "neither fits"


def test_columns_named_y_and_x_keep_their_letters(rng):
    x = rng.uniform(-2, 2, 300)
    data = pd.DataFrame({"x": x, "y": x**2 + rng.normal(0, 0.3, 300)})
    for first, second in ("xy", "yx"):
        result = orient(data[first], data[second], n_resamples=99, rng=0)
        assert (result.verdict, result.cause, result.edge) == ("x causes y", "x", ("x", "y"))
        assert "Verdict: x causes y" in str(result)


@pytest.mark.parametrize("pair", ["five-point scale", "ceiling", "counts", "yes or no", "step"])
def test_a_measurement_does_not_turn_the_verdict(pair, rng):
    for _ in range(5):
        data = PAIRS[pair](rng)
        assert orient(data["x"], data["y"], n_resamples=39, rng=0).verdict != "y causes x"


def test_a_randomised_arm_is_not_asserted_to_be_the_effect(rng):
    for _ in range(5):
        price = rng.choice([0, 1, 3, 4.5], 3000)
        visits = rng.poisson(rng.gamma(0.7, 4.5 * np.exp(-price / 10)) ** (1 + price / 20))
        result = orient(price, visits, n_resamples=39, rng=0)
        assert result.verdict != "y causes x"
        assert "Rely on" not in str(result) or result.cause == "x"


def test_the_lean_is_mostly_right_where_no_family_fits(rng):
    pairs = [field_pair(rng, 300) for _ in range(40)]
    results = [orient(pair["x"], pair["y"], n_resamples=19, rng=0, workers=1) for pair in pairs]
    assert sum(result.cause == "x" for result in results) >= 27
    assert sum(result.verdict == "y causes x" for result in results) <= 1


def test_a_nearly_exact_curve_leans_the_right_way(rng):
    data = PAIRS["almost no noise"](rng, 2000)
    assert orient(data["x"], data["y"], n_resamples=19, rng=0).cause == "x"
