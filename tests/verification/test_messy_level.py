"""A small version of benchmarks/real_tables.py."""

import numpy as np
import pytest

from benchmarks import messy_models as messy
from benchmarks.real_tables import CELLS
from causalanm import verify_dag


@pytest.mark.parametrize(
    ("model", "options"), CELLS, ids=lambda each: getattr(each, "__name__", "")
)
def test_true_dag_passes_and_wrong_one_fails(model, options, rng, rejection_rate):
    def verdicts(dag, runs):
        tables = (model(rng, 200) for _ in range(runs))
        settings = {"n_resamples": 19, "rng": rng, "workers": 1, **options}
        return np.array([verify_dag(table, dag, **settings).verdict for table in tables])

    # At a true 5%, more than 19 of 200 has a chance of 0.003; at 12% it has one of 0.84.
    assert rejection_rate(lambda: verdicts(messy.TRUE_DAG, 1)[0] == "rejected") < 0.1
    wrong = verdicts("a; b; c", 20)
    # Unless it is declared, a series may leave the verdict open.
    undeclared = model is messy.autoregressive and not options
    assert np.mean(wrong != "not rejected" if undeclared else wrong == "rejected") >= 0.75


def test_a_rare_strong_effect_is_not_taken_for_outliers(rng):
    treated = np.arange(300) % 30 == 7
    data = {"treated": treated, "response": 50 * treated + rng.normal(size=300)}
    assert verify_dag(data, "treated -> response", n_resamples=19).notes == ()


def test_models_of_discrete_nodes(rng):
    data = messy.categorical(rng, 3000)
    models = verify_dag(data, messy.TRUE_DAG, n_resamples=19).models
    a = np.array([-1.0, 0.0, 1.0])
    odds = np.exp([1.5 * a, 2 * np.cos(1.2 * a) - 1, -a, 0 * a])
    chances = models["b"].probabilities({"a": a})[list("wxyz")].to_numpy()
    assert chances == pytest.approx((odds / odds.sum(axis=0)).T, abs=0.07)
    assert list(models["b"].predict({"a": a})) == ["y", "x", "w"]
    effects = models["c"].partial_dependence("b", list("wxyz"))
    assert effects - effects[0] == pytest.approx([0, 1, -1, 0.5], abs=0.2)
