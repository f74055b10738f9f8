import re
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
    "counts": (lambda a, b, e, rng: rng.poisson(np.exp(1 + a / 2)), "counts", "counts, rising"),
    "overdispersed": (
        lambda a, b, e, rng: rng.poisson(rng.gamma(2, np.exp(1 + a / 2 + b / 2))),
        "counts",
        "counts, rising",
    ),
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
    if effect not in ("choice", "counts", "overdispersed"):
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


def fitted(data, dag="x -> y", **options):
    return verify_dag(data, dag, **QUICK, **options).model


def test_an_interaction_in_the_chance_of_a_zero_is_fitted(rng):
    def rejected():
        x, z, noise = rng.normal(size=(3, 500))
        y = (rng.logistic(size=500) < 2 * x * z) * np.exp(1 + 0.3 * x + 0.3 * noise)
        data = {"x": x, "z": z, "y": y}
        return verify_dag(data, "x -> y <- z", **QUICK | {"rng": rng}).rejected

    assert sum(rejected() for _ in range(15)) <= 3


def test_past_the_data_a_curve_keeps_its_trend(rng):
    for _ in range(5):
        x = rng.uniform(0, 10, 500)
        counts = fitted({"x": x, "y": rng.poisson(np.exp(0.3 * x - 0.5))}).models["y"]
        assert np.all(np.diff(counts.predict({"x": [-5, 0, 9, 11, 15]})) >= 0)
    amounts = fitted({"x": x, "y": np.exp(0.3 * x + 0.3 * rng.normal(size=500))})
    truth = np.exp(0.3 * 13 + 0.045)
    assert amounts.models["y"].predict({"x": 13}) == pytest.approx(truth, rel=0.3)
    assert amounts.sample(4000, do={"x": 13}, rng=0)["y"].mean() == pytest.approx(truth, rel=0.3)


def test_a_named_regressor_is_not_held_to_positive_values(rng):
    x = rng.uniform(0, 3, 300)
    model = fitted({"x": x, "y": 15 - 4 * x + rng.uniform(-1, 1, 300)}, regressor="linear")
    assert model.models["y"].predict({"x": [5]}) == pytest.approx(-5, abs=0.4)


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_missing_parent_gives_a_missing_prediction(effect, rng):
    model = fitted(table(effect, rng, 300), "a -> y <- b").models["y"]
    assert pd.isna(model.predict({"a": [np.nan, 0], "b": [0, 0]})).tolist() == [True, False]


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        (lambda x, e: np.exp(0.6 * x) * e, "on average not clearly changing with x"),
        (lambda x, e: x**2 + e, "falling and then rising with x"),
        (lambda x, e: e - x**2, "rising and then falling with x"),
        (lambda x, e: np.where(x + e > 0, "alive", "dead"), "chance of dead falling with x"),
        (lambda x, e: np.rint(5e4 * np.exp(x / 2 + e / 3)), "^rising with x"),
    ],
)
def test_descriptions_are_true(effect, words, rng):
    draws = (rng.normal(size=(2, 500)) for _ in range(5))
    texts = [fitted({"x": x, "y": effect(x, e)}).models["y"].description for x, e in draws]
    assert sum(bool(re.search(words, text)) for text in texts) >= 4


def test_no_rival_is_named_on_the_evidence_of_a_few_groups(rng):
    group = np.repeat(np.arange(30), 20)
    for _ in range(8):
        (a, b), (first, second) = rng.normal(size=(2, 30))[:, group], rng.normal(size=(2, 600))
        x = a + 0.2 * first
        data = {"x": x, "y": np.exp(0.7 * x + 0.7 * b + 0.15 * second)}
        assert verify_dag(data, "x -> y", groups=group, **QUICK).rival is None


def test_a_true_arrow_seldom_loses_to_a_rival_that_is_as_good(rng):
    def loses():
        x = rng.normal(size=300)
        data = {"x": x, "y": 1 / (1 + np.exp(-x - 0.5 * rng.standard_t(6, 300)))}
        return verify_dag(data, "x -> y", **QUICK | {"rng": rng}).rival is not None

    assert sum(loses() for _ in range(60)) <= 3


def test_shares_get_a_transformation_sooner_than_other_numbers(rng):
    def transformed(x, y):
        return "transformation" in fitted({"x": x, "y": y}).models["y"].family

    tables = [(x, 1 / (1 + np.exp(-x - e / 2))) for x, e in rng.normal(size=(20, 2, 150))]
    shares, shifted = np.transpose([[transformed(x, y - k) for k in (0, 1)] for x, y in tables])
    assert shares[shifted].all()
    assert shares.sum() > max(shifted.sum(), len(tables) / 2)
