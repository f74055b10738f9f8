from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causalanm import InputError, read_table, verify_dag

RAND = Path(__file__).parents[3] / "shared" / "data" / "studies" / "rand-insurance.csv"
QUICK = {"n_resamples": 19, "rng": 0}

# Each effect, and its true mean given x.
EFFECTS = {
    "skewed noise": (lambda x, rng: x + rng.lognormal(size=len(x)), lambda x: x + np.exp(0.5)),
    "log": (lambda x, rng: np.exp(x + rng.normal(size=len(x)) / 2), lambda x: np.exp(x + 1 / 8)),
    "counts": (lambda x, rng: rng.poisson(np.exp(1 + x)), lambda x: np.exp(1 + x)),
    "zeros": (
        lambda x, rng: (rng.random(len(x)) < 0.5) * (9 + 3 * x + rng.normal(size=len(x))),
        lambda x: (9 + 3 * x) / 2,
    ),
    "ratings": (lambda x, rng: rng.binomial(4, (x + 1.2) / 2.4) + 1, lambda x: (x + 1.2) / 0.6 + 1),
}


@pytest.mark.parametrize("effect", EFFECTS)
def test_predictions_and_samples_have_the_conditional_mean(effect, rng):
    draw, mean = EFFECTS[effect]
    x, grid = rng.uniform(-1, 1, 4000), np.array([-0.7, 0, 0.7])
    result = verify_dag({"x": x, "y": (y := draw(x, rng))}, "x -> y", **QUICK)
    model = result.models["y"]
    assert model.predict({"x": grid}) == pytest.approx(mean(grid), rel=0.1)
    change = mean(grid) - mean(np.median(x))
    assert model.partial_dependence("x", grid) == pytest.approx(change, abs=0.15 * np.ptp(change))
    sampled = [result.model.sample(20_000, do={"x": value}, rng=0)["y"] for value in grid]
    assert [each.mean() for each in sampled] == pytest.approx(mean(grid), rel=0.1)
    if effect in ("counts", "ratings"):
        assert set(sampled[1]) <= set(y)


@pytest.mark.skipif(not RAND.exists(), reason="the public RAND data are not at hand")
@pytest.mark.parametrize("noise", ["auto", "additive"])
def test_the_mean_prediction_of_visits_is_their_mean(noise):
    data, dag = read_table(RAND), "lncoins -> mdvis; disea -> mdvis; physlm -> mdvis"
    result = verify_dag(data, dag, noise=noise, rows="independent", **QUICK)
    assert result.models["mdvis"].predict(data).mean() == pytest.approx(
        data["mdvis"].mean(), rel=0.03
    )


@pytest.fixture
def model(rng):
    site = rng.choice(["north", "south"], 600)
    dose = 2 * (site == "north") + rng.normal(size=600)
    data = pd.DataFrame({"site": site, "dose": dose, "well": dose + rng.logistic(size=600) > 1})
    return verify_dag(data, "site -> dose -> well", **QUICK).model


def test_an_intervention_cuts_the_arrows_into_its_node(model):
    seen, done = model.sample(5000, rng=1), model.sample(5000, do={"dose": 3}, rng=1)
    assert list(seen) == ["site", "dose", "well"]
    assert seen.groupby("site", observed=True)["dose"].mean().tolist() == pytest.approx(
        [2, 0], abs=0.2
    )
    assert done["site"].equals(seen["site"])
    assert set(done["dose"]) == {3}
    assert done["well"].astype(bool).mean() == pytest.approx(0.88, abs=0.06)
    assert model.sample(5000, do={"site": "south"}, rng=1)["dose"].mean() == pytest.approx(
        0, abs=0.2
    )


@pytest.mark.parametrize(
    ("n_rows", "do", "message"),
    [
        (5, {"doze": 1}, "Did you mean 'dose'"),
        (5, {"site": "east"}, "'east' is not among"),
        (5, {"dose": "high"}, "plain numbers"),
        (5, {"dose": [1, 2]}, "one for each row"),
        (5, {"dose": np.nan}, "finite"),
        (0, None, "whole number"),
    ],
)
def test_bad_samples(model, n_rows, do, message):
    with pytest.raises(InputError, match=message):
        model.sample(n_rows, do=do)
