from functools import partial

import numpy as np
import pytest

from causalanm.mechanisms.additive import Additive
from causalanm.resampling.streams import permutations
from causalanm.smoothers.gam import GamFit
from causalanm.smoothers.loss import Loss

NOISES = {
    "normal": lambda rng: rng.normal(size=300),
    "t3": lambda rng: rng.standard_t(3, 300),
    "lognormal": lambda rng: rng.lognormal(size=300),
}


def sample(rng, noise="normal", n_parents=2):
    parents = rng.normal(size=(n_parents, 300))
    parents[-1] = rng.exponential(size=300)
    signal = np.sin(2 * parents[0]) + np.sqrt(parents[-1])
    return parents, signal, signal + 0.3 * NOISES[noise](rng)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("robust", "curved"), [(True, True), (False, True), (False, False)])
def test_pygam_agrees(noise, robust, curved, rng):
    parents, _, y = sample(rng, noise, n_parents=4)
    fit = GamFit(parents, y, robust=robust, curved=curved)
    for rows in (parents, 2 * rng.normal(size=(4, 50))):
        assert fit.estimator.predict(fit.features(rows)) == pytest.approx(
            fit.predict(rows), abs=5e-3
        )


def test_linear_model_is_least_squares(rng):
    parents, _, y = sample(rng, n_parents=5)
    design = np.column_stack([np.ones(300), parents.T])
    expected = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    assert GamFit(parents, y, robust=False, curved=False).residuals == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("robust", [True, False])
def test_refit_finds_the_minimiser(noise, robust, rng):
    parents, _, y = sample(rng, noise)
    fit = GamFit(parents, y, robust=robust)
    parents = np.array([rng.permutation(parent) for parent in parents])
    errors = rng.permutation(fit.residuals)
    values, residuals = fit.regenerate(parents[None], errors[None])
    assert values[0] == pytest.approx(fit.predict(parents) + errors)

    sparse, penalty = fit.basis.design(parents), fit.basis.penalty(fit.smoothing)
    design = np.column_stack([sparse.times(unit) for unit in np.eye(len(penalty))])
    expected = errors
    for _ in range(200):
        weighted = design.T * fit.loss.weights(expected)
        expected = values[0] - design @ np.linalg.solve(
            weighted @ design + penalty, weighted @ values[0]
        )
    error, refit_effect = np.std(residuals[0] - expected), np.std(errors - expected)
    assert error < (0.15 * refit_effect if robust else 1e-6)


def test_basis_and_smoothing_follow_the_data(rng):
    x, noise = rng.uniform(-1, 1, (1, 2000)), rng.normal(0, 0.3, 2000)
    line, waves = (
        GamFit(x, f + noise, robust=True, undersmoothed=True) for f in (x[0], np.sin(40 * x[0]))
    )
    assert line.dof < 8
    assert waves.dof > 40
    assert np.std(waves.residuals - noise) < 0.08


def test_outliers_do_not_drag_the_robust_fit(rng):
    parents, signal, y = sample(rng)
    y[:5] = [1e4, -300, 50, 1e9, 20]
    assert np.median(np.abs(GamFit(parents, y, robust=True).predict(parents) - signal)) < 0.1


def test_few_rows_are_not_interpolated(rng):
    parents, _, y = sample(rng)
    assert GamFit(parents[:, :12], y[:12], robust=True).dof <= 0.6 * 12


def test_loss_sits_on_the_steep_side_of_skewed_noise(rng):
    noise = rng.lognormal(size=2000)
    loss, mirrored = Loss.suited_to(noise, 1), Loss.suited_to(-noise, 1)
    assert -loss.low > 2 * loss.high > 0
    assert (mirrored.low, mirrored.high) == (-loss.high, -loss.low)


def test_sharpened_noise_leaves_residuals_like_the_observed(rng):
    x = rng.normal(size=(3, 100))
    y = np.sin(3 * x).sum(axis=0) + rng.uniform(-0.5, 0.5, 100)
    fitter = partial(GamFit, robust=True, undersmoothed=True)
    mechanism = Additive(x, y, np.zeros((2, 100)), np.zeros(3), fitter=fitter, step=0)
    fit = mechanism.fit
    orders = permutations(1, range(50), range(1), 100)[:, 0]

    def spread(noise):
        return fit.regenerate(np.repeat(x[None], 50, axis=0), noise[orders])[1].std()

    assert spread(fit.residuals) < 0.9 * fit.residuals.std()
    assert spread(mechanism.noise) == pytest.approx(fit.residuals.std(), rel=0.05)
