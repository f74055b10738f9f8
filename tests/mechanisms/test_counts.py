import numpy as np
import pytest
from scipy import optimize, stats

from causalanm import discover, verify_dag
from causalanm.mechanisms.counts import intervals, quantiles
from causalanm.smoothers.glm import CountFit


def law(means, dispersion):
    if not dispersion:
        return stats.poisson(means)
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * means))


@pytest.mark.parametrize("dispersion", [0.0, 0.01, 0.5, 8.0])
def test_intervals_and_quantiles_are_those_of_the_law(dispersion, rng):
    means, shares = np.geomspace(0.01, 600, 300), rng.random(300)
    plain = law(means, dispersion)
    counts, places = quantiles(means, dispersion, shares)
    below, own = intervals(means, dispersion, counts)
    assert counts.tolist() == plain.ppf(shares).tolist()
    assert below == pytest.approx(plain.cdf(counts - 1), abs=1e-9)
    assert own == pytest.approx(plain.pmf(counts))
    assert below + places * own == pytest.approx(shares)


@pytest.mark.parametrize("dispersion", [0.0, 0.3, 2.0])
def test_the_fit_recovers_the_mean_and_the_dispersion(dispersion, rng):
    x = rng.uniform(-2, 2, (2, 4000))
    means = np.exp(1 + np.cos(2 * x[0]) + x[1] / 2)
    fit = CountFit(x, law(means, dispersion).rvs(random_state=rng).astype(float))
    assert np.abs(np.log(fit.means(x) / means)).mean() < 0.12
    assert fit.dispersion == pytest.approx(dispersion, rel=0.2, abs=0.01)


def test_a_refit_maximises_the_penalised_likelihood(rng):
    x = rng.uniform(-2, 2, (1, 200))
    first, second = law(np.exp(1 + np.sin(x[0])), 0.4).rvs((2, 200), random_state=rng) * 1.0
    fit = CountFit(x, first)
    sparse, penalty = fit._basis.design(x), fit._penalty
    design = np.column_stack([sparse.times(unit) for unit in np.eye(len(penalty))])

    def means(beta):
        return first.mean() * np.exp(design @ beta)

    def loss(beta):
        return beta @ penalty @ beta / 2 - law(means(beta), fit.dispersion).logpmf(second).sum()

    best = means(optimize.minimize(loss, np.zeros(len(penalty))).x)
    twice = fit.refitted_means(np.tile(x, 2), np.tile(second, 2), 200)
    assert twice == pytest.approx(np.tile(best, 2), rel=0.01)


def test_samples_are_counts_with_the_mean_and_spread_of_the_data(rng):
    x = rng.uniform(-1, 1, 3000)
    data = {"x": x, "y": law(np.exp(1 + x), 0.5).rvs(random_state=rng)}
    model = verify_dag(data, "x -> y", n_resamples=19, rng=0).model
    drawn, mean = model.sample(20_000, do={"x": 0.5}, rng=0)["y"], np.exp(1.5)
    assert model.models["y"].family == "counts"
    assert drawn.min() == 0
    assert (drawn == drawn.round()).all()
    assert drawn.mean() == pytest.approx(mean, rel=0.1)
    assert drawn.var() == pytest.approx(mean + mean**2 / 2, rel=0.25)


def test_rounded_measurements_are_not_taken_for_counts(rng):
    x = rng.normal(size=800)
    data = {"x": x, "y": np.rint(np.minimum(20 + 4 * x + rng.normal(size=800), 24))}
    assert "counts" not in verify_dag(data, "x -> y", n_resamples=19, rng=0).models["y"].family


def fitted(x, y, **options):
    return verify_dag({"x": x, "y": y}, "x -> y", n_resamples=19, rng=0, **options).model


@pytest.mark.parametrize(
    ("start", "slope", "dispersion"), [(-2, 2, 0), (4.5, 0.45, 0), (3, 0.5, 0.2), (0.5, 0.5, 3)]
)
def test_large_steep_and_wild_counts_get_their_law(start, slope, dispersion, rng):
    x = rng.uniform(0, 4, 500)
    counts = law(np.exp(start + slope * x), dispersion).rvs((6, 500), random_state=rng)
    models = [fitted(x, y).models["y"] for y in counts]
    assert sum(model.family == "counts" for model in models) >= 4
    means = [model.predict({"x": 3})[0] for model in models]
    assert np.mean(means) == pytest.approx(np.exp(start + 3 * slope), rel=0.15)


def test_steep_counts_are_not_turned(rng):
    for x in rng.uniform(0, 4, (6, 500)):
        found = discover({"x": x, "y": rng.poisson(np.exp(2 * x - 2))}, verify=False, rng=0)
        assert ("y", "x") not in set(found.dag.edges) - set(found.undecided)


def test_capped_counts_stay_under_their_ceiling(rng):
    for x in rng.normal(size=(6, 400)):
        y = np.minimum(rng.poisson(np.exp(1.2 + x / 2)), 10)
        assert fitted(x, y).sample(500, do={"x": 2.5}, rng=0)["y"].max() == 10


def test_past_the_data_counts_keep_rising_and_stay_whole(rng):
    x = rng.uniform(0, 4, 800)
    for start in (0, 6):
        model = fitted(x, rng.poisson(np.exp(start + x / 2)))
        drawn = model.sample(2000, do={"x": 3}, rng=0)["y"]
        assert (drawn == drawn.round()).all()
    small = fitted(x, rng.poisson(np.exp(x / 2))).models["y"]
    assert small.predict({"x": 5}) == pytest.approx(np.exp(2.5), rel=0.25)


def test_a_long_tail_of_counts_is_not_masked(rng):
    x = rng.normal(size=600)
    for y in rng.poisson(np.exp(0.5 + x), (5, 600)):
        assert not fitted(x, y).nodes.outliers.any()


@pytest.mark.parametrize(
    "measure", [lambda f, rng: rng.poisson(np.exp(f)), lambda f, rng: rng.normal(f, 0.3)]
)
def test_a_cause_set_for_whole_sites_gets_a_smooth_curve(measure, rng):
    site, grid = np.repeat(np.arange(30), 20), np.linspace(0.7, 3.3, 40)
    for _ in range(4):
        x = rng.uniform(0, 4, 30)[site]
        y = measure(x / 2 + rng.normal(0, 0.5, 30)[site], rng)
        line = np.polyval(np.polyfit(x, y, 2), grid)
        curve = fitted(x, y, groups=site).models["y"].predict({"x": grid})
        assert np.abs(curve - line).max() < 0.6 * y.std()
