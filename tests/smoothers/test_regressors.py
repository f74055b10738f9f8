from itertools import permutations
from pathlib import Path

import numpy as np
import pygam
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import GammaRegressor, LinearRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer
from sklearn.tree import DecisionTreeRegressor

from causalanm import InputError, rank_dags, read_table, verify_dag

CASES = Path(__file__).parents[1] / "cases" / "more"
FULL = "a -> b -> c; a -> c"
QUICK = {"n_resamples": 19, "rng": 0}


@pytest.mark.parametrize(
    "regressor",
    [
        None,
        "gam",
        "linear",
        pygam.LinearGAM(),
        make_pipeline(SplineTransformer(), LinearRegression()),
    ],
)
def test_models_work_in_the_users_units(chain, regressor):
    data = chain * [1e-3, 50, 2] + [7, -1000, 0]
    result = verify_dag(data, FULL, regressor=regressor, **QUICK)
    for node, model in result.models.items():
        expected = (data[node] - result.residuals[node]).to_numpy()
        assert model.predict(data) == pytest.approx(expected)
        assert model.predict(data[list(model.parents)].to_numpy()) == pytest.approx(expected)


def test_partial_dependence_recovers_the_function(chain):
    model = verify_dag(chain, FULL, **QUICK).models["c"]
    grid = np.linspace(0, 3.5, 8)
    truth = 2 * np.cos(1.5 * grid) - 2 * np.cos(1.5 * chain["b"].median())
    assert model.partial_dependence("b", grid) == pytest.approx(truth, abs=0.5)
    assert isinstance(model.estimator, pygam.LinearGAM)
    with pytest.raises(InputError, match="not a parent"):
        model.partial_dependence("c", grid)


def test_compiled_refits_match_a_users_linear_regressor(chain, rng):
    data = chain.assign(b=chain["a"] + rng.normal(size=200), c=rng.normal(size=200))
    ours, theirs = (
        verify_dag(data, FULL, regressor=r, rng=0) for r in ("linear", LinearRegression())
    )
    assert ours.statistic == pytest.approx(theirs.statistic, rel=1e-6)
    assert ours.pvalue == pytest.approx(theirs.pvalue, abs=0.06)


def test_the_users_regressor_is_left_alone(chain):
    linear, gam = LinearRegression(), pygam.LinearGAM(pygam.s(0, n_splines=7))
    for regressor in (linear, gam):
        verify_dag(chain, FULL, regressor=regressor, **QUICK)
        assert not hasattr(regressor, "coef_")
    assert len(gam.terms) == 1


@pytest.mark.parametrize("n_terms", [1, 3])
def test_pygam_terms_are_kept_and_cover_every_parent(chain, n_terms):
    terms = pygam.terms.TermList(*(pygam.s(i, n_splines=7) for i in range(n_terms)))
    models = verify_dag(chain, FULL, regressor=pygam.LinearGAM(terms), **QUICK).models
    assert [len(models[node].estimator.coef_) for node in "bc"] == [7 + 1, 14 + 1]


def test_a_fitted_pygam_forgets_its_knots(chain):
    used = pygam.LinearGAM().fit(1000 + chain[["a"]], chain["b"])
    fresh, again = (
        verify_dag(chain, FULL, regressor=r, **QUICK) for r in (pygam.LinearGAM(), used)
    )
    assert again.statistic == pytest.approx(fresh.statistic)


def test_an_unseeded_forest_repeats_under_one_rng(chain):
    forest = RandomForestRegressor(3, min_samples_leaf=10)
    first, second = (verify_dag(chain, "a -> b", regressor=forest, **QUICK) for _ in range(2))
    assert first.statistic == second.statistic


@pytest.mark.parametrize(
    ("regressor", "message"),
    [
        ("gams", "Did you mean 'gam'"),
        (LinearRegression, r"LinearRegression\(\)"),
        (3, "fit and predict"),
        (GammaRegressor(), "GammaRegressor cannot fit '[bc]'"),
    ],
)
def test_bad_regressors(chain, regressor, message):
    with pytest.raises(InputError, match=message):
        verify_dag(chain, FULL, regressor=regressor)


@pytest.mark.parametrize("columns", list(permutations("aby")))
def test_a_users_regressor_gets_the_parents_in_their_order(columns):
    data = read_table(CASES / "terms.csv")[list(columns)]
    model = verify_dag(data, "a -> y; b -> y", regressor=LinearRegression(), **QUICK).models["y"]
    parents = data[list(model.parents)].to_numpy()
    assert model.features(data) == pytest.approx(parents)
    assert model.estimator.coef_ == pytest.approx(LinearRegression().fit(parents, data["y"]).coef_)


def test_pygam_terms_follow_the_parents():
    data, gam = read_table(CASES / "terms.csv"), pygam.LinearGAM(pygam.l(0) + pygam.s(1))
    assert verify_dag(data, "a -> y; b -> y", regressor=gam, **QUICK).verdict == "not rejected"
    assert verify_dag(data[["b", "a", "y"]], "a -> y; b -> y", regressor=gam, **QUICK).rejected


def test_further_dummies_do_not_shift_the_other_parents(chain):
    data = chain.assign(a=np.tile(list("pqrs"), 50))
    result = verify_dag(data, "a -> c; b -> c", regressor=LinearRegression(), **QUICK)
    assert result.models["c"].features(data)[:, 1] == pytest.approx(data["b"].to_numpy())


@pytest.mark.parametrize(
    ("regressor", "effect"),
    [
        (pygam.PoissonGAM(), "k"),
        (pygam.GammaGAM(), "y"),
        (PoissonRegressor(alpha=0), "k"),
        (make_pipeline(FunctionTransformer(np.log), LinearRegression()), "y"),
    ],
)
def test_regressors_for_positive_values_get_them(regressor, effect):
    data = read_table(CASES / "positive.csv")
    model = verify_dag(data, f"x -> {effect}", regressor=regressor, **QUICK).models[effect]
    assert model.predict(data).mean() == pytest.approx(data[effect].mean(), rel=0.02)
    assert model.estimator.predict(data[["x"]].to_numpy()) == pytest.approx(model.predict(data))


@pytest.mark.parametrize("regressor", [DecisionTreeRegressor(), KNeighborsRegressor(1)])
@pytest.mark.parametrize("dag", ["x -> y -> z", "z -> y -> x", "x -> y; z"])
def test_a_regressor_that_interpolates_gives_no_verdict(regressor, dag):
    result = verify_dag(read_table(CASES / "xyz.csv"), dag, regressor=regressor, **QUICK)
    assert result.verdict == "inconclusive"
    assert "interpolates" in result.notes[0]


def test_a_ranking_with_such_a_regressor_is_inconclusive(chain):
    ranking = rank_dags(chain[["a", "b"]], regressor=DecisionTreeRegressor(), **QUICK)
    assert ranking.best_row.verdict == "inconclusive"


def test_a_design_in_step_with_the_folds_is_no_interpolation(rng):
    k = np.tile(list("abc"), 60)
    data = {"k": k, "y": 10 * (k == "b") + 30 * (k == "c") + rng.normal(size=180)}
    assert verify_dag(data, "k -> y", regressor=LinearRegression(), **QUICK).notes == ()
