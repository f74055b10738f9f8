import numpy as np
import pandas as pd
import pytest

from causalanm import discover, verify_dag

QUICK = {"n_resamples": 19, "workers": 1}


def trial(rng, n=600):
    """Counts that are Poisson in one arm and overdispersed in the other."""
    arm = rng.choice(["A", "B"], n)
    counts = np.where(arm == "A", rng.poisson(4, n), rng.negative_binomial(2, 0.2, n))
    return pd.DataFrame({"arm": arm, "y": counts})


def skewed_both_ways(rng, n=600):
    dose = rng.choice([0, 1, 2, 3], n, p=[0.33, 0.33, 0.33, 0.01])
    y = dose + np.where(dose == 1, -1, 1) * rng.exponential(size=n)
    return pd.DataFrame({"arm": dose, "y": y})


@pytest.mark.parametrize("table", [trial, skewed_both_ways])
def test_arms_of_different_shapes_pass_and_are_not_turned(table, rng):
    tables = [table(rng) for _ in range(20)]
    assert sum(verify_dag(each, "arm -> y", **QUICK, rng=rng).rejected for each in tables) <= 3
    for found in (discover(each, verify=False, rng=0) for each in tables[:6]):
        assert ("y", "arm") not in set(found.dag.edges) - set(found.undecided)


def test_each_arm_keeps_its_own_mean_and_values(rng):
    data = skewed_both_ways(rng)
    model = verify_dag(data, "arm -> y", **QUICK, rng=0).model
    assert model.models["y"].family == "stratified"
    means = data.groupby("arm")["y"].mean()[:3]
    assert model.models["y"].predict({"arm": [0, 1, 2]}) == pytest.approx(means)
    drawn = model.sample(5000, do={"arm": 1}, rng=0)["y"]
    assert drawn.max() <= 1
    assert drawn.mean() == pytest.approx(means[1], abs=0.06)


def test_a_missing_cause_still_shows(rng):
    data = skewed_both_ways(rng).assign(z=rng.normal(size=600))
    data["y"] += 0.3 * data["z"]
    assert verify_dag(data, "arm -> y; z", **QUICK, rng=0).rejected
