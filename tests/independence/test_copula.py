"""The copula measure and its comparators, against Roy, Goswami and Murthy's figures."""

from itertools import permutations as orderings
from itertools import product

import numpy as np
import pytest
from scipy import stats

import causalanm
from causalanm import InputError, cgkdm, cgkdm_normal, cgkdm_test, copula_mmd, dependence_measures
from causalanm.independence.kernels.variables import Points
from causalanm.independence.statistics import copula
from causalanm.independence.statistics.dhsic import DHSIC
from causalanm.resampling.streams import permutations
from causalanm.tables.checks import Column
from causalanm.tables.scaling import canonical_order
from tests import definitions

A, B, C = [1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5], [6, 4, 5, 1, 3, 2]


@pytest.mark.parametrize(
    ("d", "sigma", "expected"),
    [
        (2, 0.2, (0.4213256656, 0.1262674523, 0.3348639852, 0.03188693902)),
        (2, 1, (0.9243101032, 0.005215777099, 0.005728960476, 5.440866149e-05)),
        (5, 0.2 * 2.5**0.5, (0.5927722086, 0.2066223172, 0.6754158958, 0.01086687711)),
        (5, 2.5**0.5, (0.9679538230, 0.008343704942, 0.009627057836, 1.608778373e-05)),
        (10, 0.2 * 5**0.5, (0.7254179430, 0.2263339691, 0.8069014123, 0.002367021275)),
        (10, 5**0.5, (0.9836608056, 0.009380757127, 0.01101046982, 4.745684796e-06)),
    ],
)
def test_constants(d, sigma, expected):
    found = copula._uniform_mean(sigma), copula.population_normaliser(d, sigma)
    assert (*found, *copula.limit_moments(d, sigma)) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("data", "sigma", "expected"),
    [
        ([A, B], 0.2, (0.5353138540, 0.1288810658, 0.8320205576)),
        ([A, B], 1, (0.02128693847, 0.005013562396, 0.8412164661)),
        ([A, B, C], 0.2, (0.7539310125, 0.1795125446, 0.8366480002)),
        ([A, B, C], 1, (0.04137456252, 0.01325693630, 0.7212228828)),
    ],
)
def test_six_row_fixture(data, sigma, expected):
    statistic = cgkdm_test(data, sigma=sigma, rng=0).statistic
    found = statistic, copula.sample_normaliser(6, len(data), sigma), cgkdm(data, sigma=sigma)
    assert found == pytest.approx(expected, rel=1e-8)


def test_the_estimate_can_exceed_one():
    assert cgkdm([[1, 2, 3], [3, 1, 2], [3, 2, 1]], sigma=0.2) == pytest.approx(1.001417637)


@pytest.mark.parametrize(
    ("sigma", "expected"),
    [
        (0.2, (0, 0.1353, 0.2784, 0.3562, 0.4409, 0.6484, 1)),
        (1, (0, 0.1888, 0.3799, 0.4773, 0.5762, 0.7812, 1)),
    ],
)
def test_figure_1(sigma, expected):
    found = [cgkdm_normal(rho, sigma=sigma) for rho in (0, 0.2, 0.4, 0.5, 0.6, 0.8, 1)]
    assert found == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("rho", "expected"),
    [
        (-1, (1, 1)),
        (-0.8, (0.778, 0.649)),
        (-0.4, (0.379, 0.294)),
        (0, (0.063, 0.112)),
        (0.4, (0.379, 0.294)),
        (0.8, (0.778, 0.649)),
        (1, (1, 1)),
    ],
)
def test_table_1(rho, expected, rng):
    samples = [[x, rho * x + (1 - rho**2) ** 0.5 * e] for x, e in rng.normal(size=(150, 2, 200))]
    found = np.array([[cgkdm(data, sigma=sigma) for sigma in (1, 0.2)] for data in samples])
    assert np.all(np.abs(found.mean(axis=0) - expected) < 4 * stats.sem(found) + 5e-4)


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ("+++", (1.0004, 0.9998, 0.9998, 1.0000)),
        ("++-", (-0.3330, -0.3333, -0.3333, 0.5170)),
        ("++++", (1.0003, 0.9998, 0.9998, 1.0000)),
        ("+++-", (-0.0907, -0.1428, -0.1428, 0.3816)),
        ("++--", (-0.2120, -0.1428, -0.1428, 0.3271)),
        ("+++++", (1.0003, 0.9998, 0.9998, 1.0000)),
        ("++++-", (0.0155, -0.0666, -0.0666, 0.3468)),
        ("+++--", (-0.1076, -0.0666, -0.0666, 0.2335)),
    ],
)
def test_table_2(signs, expected):
    data = [np.arange(1, 10_001) * int(f"{sign}1") for sign in signs]
    names = ("spearman", "kendall", "blomqvist", "hoeffding")
    found = [getattr(causalanm, f"multivariate_{name}")(data) for name in names]
    assert [cgkdm(data), *found] == pytest.approx([1, *expected], abs=1.0001e-4)


@pytest.mark.parametrize(
    ("d", "sigma", "sizes"),
    [
        (2, 0.2, (0.0529, 0.0520, 0.0523, 0.0521, 0.0518)),
        (2, 1, (0.0531, 0.0520, 0.0502, 0.0497, 0.0500)),
        (5, 0.32, (0.0564, 0.0550, 0.0552, 0.0541, 0.0542)),
        (5, 1.58, (0.0499, 0.0499, 0.0506, 0.0500, 0.0503)),
        (10, 0.45, (0.0598, 0.0567, 0.0557, 0.0544, 0.0539)),
        (10, 2.24, (0.0513, 0.0513, 0.0504, 0.0507, 0.0506)),
    ],
)
def test_table_3(d, sigma, sizes):
    """Without ties, a permutation of the ranks is a fresh sample from the null."""
    for n, size in zip((20, 30, 60, 100, 500), sizes, strict=True):
        runs = 20_000 if n < 500 else 3000
        statistic = DHSIC([Points("", np.arange(n)[None] / n, sigma)] * d)
        draws = statistic.value + statistic.excess(permutations(0, range(runs), range(d), n))
        found = np.mean(draws > statistic.null_distribution("gamma").critical_value(0.05))
        assert found == pytest.approx(size, abs=4 * (size / runs + size / 1e5) ** 0.5)


def test_ties_get_midranks(rng):
    data = rng.integers(0, 4, (40, 3))
    grams = [definitions.gram(stats.rankdata(x) / 40, 0.3) for x in data.T]
    assert cgkdm_test(data, sigma=0.3).statistic == pytest.approx(40 * definitions.dhsic(grams))


@pytest.mark.parametrize(
    ("n", "method"), [(19, "permutation"), (300, "gamma"), (1001, "asymptotic")]
)
def test_the_null_is_chosen_by_the_rows(n, method, rng):
    assert cgkdm_test(rng.normal(size=(n, 2)), rng=0).method == method


def test_the_default_sees_what_either_bandwidth_sees(rng):
    def power(draw, **options):
        return np.mean([cgkdm_test(draw(), **options).rejected for _ in range(100)])

    def monotone():
        return rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 100)

    def wave():
        x, noise = rng.uniform(-1, 1, (2, 130))
        return [x, np.cos(2 * np.pi * x) + noise / 2]

    assert min(power(monotone), power(wave)) > 0.85
    assert power(wave, sigma="large") < 0.3


def test_types_u_and_b_match_their_definitions(rng):
    data = rng.normal(size=(30, 2))
    data = data[:, canonical_order([Column(0, column[None]) for column in data.T])]
    uniform = np.random.default_rng(1).random((2, 30)).T
    kernel = definitions.gram(np.vstack([stats.rankdata(data, axis=0) / 30, uniform]), 0.5)
    terms = kernel[:30, :30] + kernel[30:, 30:] - kernel[:30, 30:] - kernel[30:, :30]
    for estimator, expected in (("B", terms.mean()), ("U", terms[~np.eye(30, dtype=bool)].mean())):
        assert copula_mmd(data, estimator=estimator, sigma=0.5, rng=1) == pytest.approx(expected)


def test_categories_have_no_ranks(rng):
    with pytest.raises(InputError, match="'site' has no ranks"):
        cgkdm({"site": rng.choice(list("abc"), 30), "x": rng.normal(size=30)})


TIED = {
    "binary": lambda z: z > 0,
    "unbalanced": lambda z: z > 1.65,
    "zero-inflated": lambda z: np.maximum(z - 0.85, 0),
    "five-point": lambda z: np.digitize(z, [-1.5, -0.7, 0, 0.8]),
}


@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("kind", TIED)
def test_measures_of_tied_columns_tell_independence_from_dependence(kind, d, rng):
    noise, shared = rng.normal(size=(2000, d)), rng.normal(size=(2000, 1))
    independent = dependence_measures(TIED[kind](noise) * 1.0, rng=0).values
    dependent = dependence_measures(TIED[kind](shared + 0.15 * noise) * 1.0, rng=0).values
    assert len(independent) == len(dependent) == 14
    assert max(map(abs, independent.values())) < 0.08
    # dHSIC alone has no scale of its own.
    assert dependent["dHSIC"] > 20 * independent["dHSIC"]
    assert all(0.6 < value < 1.05 for name, value in dependent.items() if name != "dHSIC")


@pytest.mark.parametrize("d", [2, 4])
@pytest.mark.parametrize("kind", TIED)
def test_copies_of_a_tied_column_measure_one(kind, d, rng):
    data = [TIED[kind](rng.normal(size=1000)) * 1.0] * d
    names = ("spearman", "kendall", "blomqvist", "hoeffding")
    found = [getattr(causalanm, f"multivariate_{name}")(data) for name in names]
    assert [cgkdm(data), *found] == pytest.approx([1] * 5, abs=0.007)


@pytest.mark.parametrize("kind", TIED)
def test_two_tied_columns_give_the_usual_tau_b_and_rho(kind, rng):
    z, noise = rng.normal(size=(2, 1500))
    x, y = TIED[kind](z) * 1.0, TIED["five-point"](noise - z)
    tau, rho = stats.kendalltau(x, y).statistic, stats.spearmanr(x, y).statistic
    assert causalanm.multivariate_kendall([x, y]) == pytest.approx(tau, abs=2 / 1500)
    assert causalanm.multivariate_spearman([x, y]) == pytest.approx(rho, abs=7 / 1500)


def tie_breaks(column):
    """Every ranking that agrees with the column, over n."""
    ranks = np.array(list(orderings(range(1, len(column) + 1))))
    below = np.less.outer(column, column)
    agree = [np.less.outer(each, each)[below].all() for each in ranks]
    return ranks[agree] / len(column)


@pytest.mark.parametrize(
    "data",
    [
        [[0, 0, 0, 1, 1], [2, 1, 1, 0, 1]],
        [[0, 1, 1, 1, 2, 2], [0, 0, 1, 2, 2, 3], [1, 0, 0, 4, 3, 2]],
    ],
)
def test_uncorrected_measures_average_over_all_ways_to_break_ties(data, monkeypatch):
    monkeypatch.setattr(copula.Ranks, "tie_correction", lambda *_: 1.0)
    d, n = np.shape(data)
    broken = np.array(list(product(*map(tie_breaks, data))))
    below = np.all(broken[..., None] < broken[:, :, None], axis=1).mean()
    one_sided = np.mean(np.all(broken < 0.5, axis=1) | np.all(broken > 0.5, axis=1))
    grid = np.array(list(product(np.arange(n) / n, repeat=d)))

    def distance(rankings):
        joint = np.all(rankings[..., None] <= grid.T[:, None], axis=1).mean(axis=(0, 1))
        return np.linalg.norm(joint - grid.prod(axis=1))

    rising = np.tile(np.arange(1, n + 1) / n, (1, d, 1))
    expected = {
        "spearman": (d + 1) / (2**d - d - 1) * (2**d * broken.prod(axis=1).mean() - 1),
        "kendall": (2**d * below - 1) / (2 ** (d - 1) - 1),
        "blomqvist": (2 ** (d - 1) * one_sided - 1) / (2 ** (d - 1) - 1),
        "hoeffding": distance(broken) / distance(rising),
    }
    found = {name: getattr(causalanm, f"multivariate_{name}")(data) for name in expected}
    assert found == pytest.approx(expected, abs=1e-12)


def test_the_overview_agrees_with_the_single_measures(rng):
    data = rng.integers(0, 5, (60, 3))
    values = dependence_measures(data, sigma=0.4, rng=1).values
    single = {
        "dHSIC": causalanm.dhsic(data),
        "CGKDM, sigma 0.4": cgkdm(data, sigma=0.4),
        "type U, normalised, sigma 0.4": copula_mmd(data, sigma=0.4, normalised=True, rng=1),
        "Spearman's rho 1": causalanm.multivariate_spearman(data, kind=1),
        "Hoeffding's phi": causalanm.multivariate_hoeffding(data),
    }
    assert {name: values[name] for name in single} == pytest.approx(single)
