import numpy as np
import pytest

from causalanm.smoothers.glm import LogisticFit, MultinomialFit, expit
from causalanm.smoothers.terms import NO_TERMS


def test_refit_solves_the_penalised_likelihood_equations(rng):
    x = rng.normal(size=(2, 300))
    chance = 1 / (1 + np.exp(-2 * np.sin(2 * x[0]) - x[1]))
    fit = LogisticFit(x, rng.random(300) < chance, np.zeros(300), curved=True)
    outcome = rng.random(300) < chance
    sparse, penalty = fit._basis.design(x), fit._penalty
    design = np.column_stack([sparse.times(unit) for unit in np.eye(len(penalty))])
    beta = np.zeros(len(penalty))
    for _ in range(30):
        p = 1 / (1 + np.exp(-design @ beta))
        slope = design.T @ (outcome - p) - penalty @ beta
        beta += np.linalg.solve(design.T * p * (1 - p) @ design + penalty, slope)
    twice = fit.refitted_chance(
        np.tile(x, 2), np.tile(outcome, 2), np.zeros(600), np.array([300, 0, 300])
    )
    assert twice == pytest.approx(np.tile(p, 2), abs=1e-3)


def test_separable_data_stay_finite(rng):
    x = rng.normal(size=(1, 100))
    chances = expit(
        LogisticFit(x, x[0] > 0, 0 * x[0], curved=True).predictor(np.array([[-0.5, 0.5]]))
    )
    assert 0 < chances[0] < 0.05 < 0.95 < chances[1] < 1


def test_multinomial_fit_recovers_the_chances(rng):
    x = rng.uniform(-2, 2, (2, 4000))
    utilities = np.array([0 * x[0], x[0], np.cos(2 * x[1]), -x[0] - x[1]])
    levels = np.argmax(utilities + rng.gumbel(size=utilities.shape), axis=0)
    fitted = np.exp(MultinomialFit(x, levels, NO_TERMS).utilities(x))
    true = np.exp(utilities)
    assert np.abs(fitted / fitted.sum(axis=0) - true / true.sum(axis=0)).mean() < 0.02
