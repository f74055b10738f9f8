from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import situations
from benchmarks.mechanisms import IN_FAMILY, SMALL_MODELS, true_model
from causalanm import read_table, verify_dag

CASES = Path(__file__).parents[1] / "cases" / "more"
QUICK = {"n_resamples": 19, "rng": 0, "workers": 1}

EFFECTS = {
    "additive": (lambda a, b, e, rng: a + np.tanh(2 * b) + e, "additive", "rising with a and b"),
    "log": (lambda a, b, e, rng: np.exp(a - b + e), "transformation", "on a log scale"),
    "saturating": (lambda a, b, e, rng: np.tanh(a + b + e), "transformation", "at both ends"),
    "ceiling": (lambda a, b, e, rng: np.minimum(a + b + e, 1), "transformation", "ceiling at 1"),
    "counts": (lambda a, b, e, rng: rng.poisson(np.exp(1 + a / 2)), "transformation", "counts"),
    "spread": (lambda a, b, e, rng: a + np.exp(b / 2) * e, "changing spread", "changes in size"),
    "product": (lambda a, b, e, rng: a * b + e, "interactions", "interacts with"),
    "zeros": (
        lambda a, b, e, rng: (rng.random(len(a)) < 0.6) * np.exp(a + b + e),
        "hurdle + transformation",
        "excess zeros",
    ),
    "step": (lambda a, b, e, rng: 6 * (a > 0.5) + b + e, "additive", "a jump at a = 0."),
    "choice": (
        lambda a, b, e, rng: np.array(list("pqr"))[
            np.argmax(np.array([2 * a, 2 * b, 0 * a]) + rng.gumbel(size=(3, len(a))), axis=0)
        ],
        "discrete",
        "categories",
    ),
}


def table(effect, rng, n=800):
    a, b, noise = rng.normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": b, "y": EFFECTS[effect][0](a, b, noise / 2, rng)})


@pytest.mark.parametrize("effect", EFFECTS)
def test_each_effect_gets_its_family_and_says_so(effect, rng):
    _, family, words = EFFECTS[effect]
    results = [verify_dag(table(effect, rng), "a -> y <- b", **QUICK) for _ in range(5)]
    models = [result.models["y"] for result in results]
    assert sum(model.family == family for model in models) >= 3
    assert sum(words in model.description for model in models) >= 4
    assert models[0].description in " ".join(str(results[0]).split())


@pytest.mark.parametrize("effect", EFFECTS)
def test_units_and_column_order_change_nothing(effect, rng):
    data = table(effect, rng, 300)
    changed = data.assign(a=1e3 * data["a"] + 7)[["y", "b", "a"]]
    if effect != "choice":
        changed["y"] *= 1e-3
    first, second = (verify_dag(each, "a -> y <- b", **QUICK) for each in (data, changed))
    assert second.models["y"].family == first.models["y"].family
    assert second.statistic == pytest.approx(first.statistic, rel=1e-3)


@pytest.mark.parametrize("form", [*IN_FAMILY, *SMALL_MODELS])
def test_true_dags_pass(form, rng):
    settings = QUICK | {"rng": rng}
    verdicts = [verify_dag(*true_model(form, 200, rng), **settings).verdict for _ in range(40)]
    # At a true 5%, more than 6 of 40 has a chance of 0.003.
    assert verdicts.count("not rejected") >= 34


@pytest.mark.parametrize("effect", [each for each in EFFECTS if each != "spread"])
def test_a_missing_edge_is_still_found(effect, rng):
    assert verify_dag(table(effect, rng), "b -> y; a", **QUICK).rejected


def test_two_humps_on_few_rows(rng):
    tables = (situations.two_humped_noise(rng) for _ in range(200))
    assert sum(verify_dag(t, "x -> y", n_resamples=19, rng=rng).rejected for t in tables) <= 19


def test_a_ceiling_is_named_and_its_dag_passes():
    result = verify_dag(read_table(CASES / "censored.csv"), "x -> days", rng=0)
    assert result.verdict == "not rejected"
    assert "ceiling at 30" in result.models["days"].description


@pytest.mark.parametrize(
    "options", [{"noise": "additive"}, {"regressor": "gam"}, {"null": "residuals"}]
)
def test_a_named_model_is_tested_strictly(options, rng):
    result = verify_dag(table("log", rng), "a -> y <- b", **options, **QUICK)
    assert (result.verdict, result.noise, result.models["y"].family) == (
        "rejected",
        *["additive"] * 2,
    )
