import numpy as np
import pytest
from scipy import stats

from causalanm.smoothers.entropy import ColumnEntropy
from causalanm.smoothers.jumps import JumpFinder
from causalanm.smoothers.series import smooth_to_rough
from causalanm.smoothers.transformation import Ranks, Transformation, truncated_normal


def line_through(x):
    design = np.c_[np.ones(len(x)), x]
    return lambda y: (design @ np.linalg.lstsq(design, np.ravel(y), rcond=None)[0])[None]


def test_the_transformation_is_recovered_although_its_scale_is_not_normal(rng):
    x = rng.exponential(size=3000)
    latent = x + rng.normal(size=3000) / 2
    ranks, smooth = Ranks(np.tanh(latent / 3), rng.random(3000)), line_through(x)
    fit = Transformation(ranks, 14, 8).fit_scores(smooth, smooth(ranks.scores), 8)
    assert np.corrcoef(ranks.scores, latent)[0, 1] < 0.975
    assert np.corrcoef(fit.low[0], latent)[0, 1] > 0.995


def test_intervals_reach_the_likelihood_of_an_ordered_probit(rng):
    x, cuts = rng.uniform(-2, 2, 2000), np.array([-np.inf, -1.5, 0, 0.5, 2, np.inf])
    y = np.digitize(1.5 * x + rng.normal(size=2000), cuts[1:-1])
    ranks, smooth = Ranks(y * 1.0, rng.random(2000)), line_through(x)
    fit = Transformation(ranks, 8, 8).fit_intervals(smooth, smooth(ranks.mean_scores), 8)
    true = np.log(stats.norm.cdf(cuts[y + 1] - 1.5 * x) - stats.norm.cdf(cuts[y] - 1.5 * x)).sum()
    assert fit.gains[0] - ranks.own_loss == pytest.approx(true, abs=6)
    assert np.polyfit(x, fit.index[0], 1)[0] == pytest.approx(1.5, rel=0.07)


@pytest.mark.parametrize(("low", "high"), [(-1, 0.5), (-np.inf, -7), (8, np.inf), (0.1, 0.2)])
def test_truncated_normal_follows_scipy(low, high):
    shares = np.array([0.01, 0.4, 0.99])
    found = truncated_normal(np.full(3, float(low)), np.full(3, float(high)), shares)
    assert found == pytest.approx(stats.truncnorm.ppf(shares, low, high))


def test_jumps_are_found_where_they_are_and_not_in_heavy_tails(rng):
    x = rng.uniform(-2, 2, 600)
    finder = JumpFinder(x, smooth_to_rough(x, False))
    found = finder.positions(np.floor(x) + np.sin(x) + rng.normal(size=600) / 10)
    assert found == pytest.approx([-1, 0, 1], abs=0.03)
    assert sum(bool(finder.positions(x + rng.standard_cauchy(600))) for _ in range(100)) <= 2


def test_gains_do_not_depend_on_the_columns_skew(rng):
    """Doubling a column's spread costs log 2 a row, whatever its shape."""
    for y in (rng.lognormal(size=2000), rng.normal(size=2000) + rng.choice([-9, 9], 2000)):
        assert ColumnEntropy(y).gains(y / 2) == pytest.approx(2000 * np.log(2), abs=2)
