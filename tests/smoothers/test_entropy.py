import numpy as np
import pytest
from scipy import stats

from causalanm.smoothers.entropy import _windows, entropy

GAUSSIAN = np.log(2 * np.pi * np.e) / 2


def test_entropy_of_known_laws(rng):
    samples = np.array([rng.normal(size=20_000), rng.random(20_000), rng.exponential(size=20_000)])
    assert entropy(samples) == pytest.approx([GAUSSIAN, 0, 1], abs=0.03)


@pytest.mark.parametrize("law", [stats.t(3), stats.cauchy(), stats.gamma(25)])
def test_heavy_tails_and_a_slight_skew_cost_few_nats(law, rng):
    samples = law.rvs((200, 1000), random_state=rng)
    excess = 1000 * entropy(samples) + law.logpdf(samples).sum(axis=1)
    assert abs(excess.mean()) < 5


@pytest.mark.parametrize("draw", ["normal", "exponential", "standard_cauchy", "poisson", "laplace"])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_entropy_is_the_least_of_its_estimates(draw, unit, rng):
    values = unit * np.sort(getattr(rng, draw)(size=900))
    low, high, normal = _windows(900, 30)
    ratios = np.maximum((values[high] - values[low]) / normal, 0.002 * min(values.std(), 1))
    spacings = GAUSSIAN + np.log(ratios).mean() + (3 + np.log(900)) / 900
    z = stats.zscore(values)
    even, odd = np.abs(z).mean() - np.sqrt(2 / np.pi), np.mean(z * np.abs(z))
    negentropy = even**2 / (2 - 6 / np.pi) + odd**2 / (6 - 16 / np.pi)
    mild = GAUSSIAN + np.log(values.std()) - negentropy / (1 + 8 * negentropy)
    centre, half_range = np.median(values), (values[674] - values[225]) / 2
    student = min(
        1 / 900 - stats.t.logpdf(values, dof, centre, half_range / stats.t.ppf(0.75, dof)).mean()
        for dof in (7, 4, 3, 2, 1.4, 1)
    )
    assert entropy(rng.permutation(values)) == pytest.approx(min(spacings, mild, student), abs=1e-5)
