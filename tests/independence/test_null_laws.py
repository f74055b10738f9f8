"""The gamma and eigenvalue tests, against published values and against enumeration."""

import math
from functools import reduce
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causalanm import InputError, cgkdm_test, dhsic_test, pairwise_hsic_test
from causalanm.independence.kernels.bandwidth import median_bandwidth
from causalanm.independence.kernels.options import prepare
from causalanm.independence.kernels.variables import Gram, Points
from causalanm.independence.nulls.distributions import ChiSquareSum, Gamma
from causalanm.independence.nulls.moments import Summary, permutation_moments
from causalanm.independence.nulls.spectrum import dense_weights, factor_weights
from causalanm.independence.statistics.dhsic import DHSIC
from causalanm.independence.statistics.interactions import Contrast, LargestInteraction
from causalanm.tables.columns import Table
from tests import definitions

X = [0.1, 0.9, -1.2, 0.4, 2.0, -0.6, 1.4, -0.3, 0.7, -1.8, 1.1, -0.9]
Y = [0.3, 1.1, 1.2, -0.2, 3.5, 0.8, 1.5, -0.4, 0.2, 2.9, 1.6, 0.5]
Z = list("bacbacabbcab")


def gauss(*values, sigma):
    return Points("", np.array([values], float), sigma)


def disc(*values):
    return gauss(*values, sigma=0.0)


def lin(*values):
    return Gram("", np.outer(values, values).astype(float))


def rank(*values, sigma):
    return gauss(*values, sigma=1).ranked(sigma)


# Variables; statistic, mean, variance, gamma p-value and critical value; the enumerated tail.
CASES = [
    (
        [gauss(0, 1, 2, 4, sigma=1), gauss(1, 0, 3, 5, sigma=2)],
        (0.4043522929, 0.3191402051, 0.005001450426, 0.1181618788, 0.4436722265),
        4 / 24,
    ),
    (
        [
            gauss(0, 1, 3, 4, 7, 9, sigma=2),
            gauss(2, 0, 5, 1, 6, 8.5, sigma=3),
            disc(0, 1, 0, 1, 1, 2),
        ],
        (0.5992029459, 0.6509622599, 0.01354223546, 0.6543559005, 0.8534539950),
        301716 / 518400,
    ),
    (
        [lin(1, 2, 3, 4, 6), lin(2, -1, 0, 1, 3), lin(1, 1, 2, 0, 5)],
        (749.088, 127.132, 38871.05497, 0.02022689002, 521.1721908),
        466 / 14400,
    ),
    (
        [rank(*v, sigma=0.2) for v in ((1, 2, 3, 4, 5, 6), (2, 1, 4, 3, 6, 5), (6, 4, 5, 1, 3, 2))],
        (0.7539310125, 0.6866388738, 0.005026044192, 0.1700441195, 0.8072609238),
        87196 / 518400,
    ),
    (
        [rank(1, 1, 2, 3, 3, 3, sigma=0.5), rank(5, 7, 7, 8, 9, 9, sigma=0.5)],
        (0.2042284592, 0.05654307448, 0.003086725236, 0.02556680803, 0.1673005672),
        36 / 720,
    ),
    ([disc(0, 0, 1, 1), disc(0, 0, 1, 1)], (1, 1 / 3, 2 / 9, 0.08326451666, 1.280486274), 8 / 24),
    (
        [
            disc(0, 0, 1, 1, 2),
            disc(0, 1, 0, 1, 1),
            gauss(0, 1, 2, 3, 5, sigma=1),
            gauss(2, 0, 1, 4, 3, sigma=2),
        ],
        (0.7640976589, 0.7985440496, 0.005150465006, 0.6761592470, 0.9201413688),
        1108224 / 1728000,
    ),
]


def all_orders(d, n):
    """The first variable's rows stay; the others take every order."""
    each = np.array(list(permutations(range(n))), np.int32)
    picks = np.indices((1, *[len(each)] * (d - 1))).reshape(d, -1).T
    return each[picks]


@pytest.mark.parametrize(("variables", "expected", "enumerated_tail"), CASES)
def test_exact_moment_fixtures(variables, expected, enumerated_tail):
    statistic = DHSIC(variables)
    law = statistic.null_distribution("gamma")
    found = statistic.value, *statistic.moments, law.tail(statistic.value), law.critical_value(0.05)
    assert found == pytest.approx(expected, rel=1e-8)
    orders = all_orders(len(variables), statistic.n)
    exact = DHSIC(variables)
    exact._precision = np.float64
    fast_excess, exact_excess = statistic.excess(orders), exact.excess(orders)
    assert np.mean(exact_excess >= 0) == pytest.approx(enumerated_tail, abs=1e-12)
    # Single precision may count near-ties as ties, which can only raise a p-value.
    differs = (fast_excess >= 0) != (exact_excess >= 0)
    assert np.all((exact_excess[differs] < 0) & (exact_excess[differs] > -1e-5))


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        (CASES[0][0][0], (1, 0.2491960575, 0, 0, 0.03780811688, 0.01624278282)),
        (CASES[0][0][1], (1, 0.4332471510, 0, 0, 0.02678187900, 0.04995523128)),
        (CASES[2][0][0], (13.2, 9.5, 155.76, 59.86666667, 26.97777778, 4.583333333)),
    ],
)
def test_summary_fixtures(variable, expected):
    assert tuple(Summary.of(variable)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("n", "d", "sigma", "moments"),
    [
        (20, 2, 0.2, (0.3519793839, 0.02732113161)),
        (100, 2, 0.2, (0.3382269637, 0.03103394627)),
        (100, 5, 0.2 * 2.5**0.5, (0.6788527109, 0.01029166175)),
        (100, 10, 5**0.5, (0.01111472442, 4.713703615e-06)),
        (10**4, 2, 1, (0.005729533330, 5.440637994e-05)),
        (10**5, 2, 1, (0.005729017765, 5.440843359e-05)),
    ],
)
def test_moments_of_untied_ranks(n, d, sigma, moments):
    summary = Summary.of(rank(*range(n), sigma=sigma))
    assert permutation_moments([summary] * d, n) == pytest.approx(moments, rel=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([(2, 4), (2, 5), (3, 4)]))
def test_moments_match_enumeration_for_any_symmetric_matrices(seed, shape):
    d, n = shape
    grams = [m + m.T for m in np.random.default_rng(seed).normal(size=(d, n, n))]
    reorderings = [[definitions.reordered(k, o) for o in permutations(range(n))] for k in grams[1:]]
    draws = [n * definitions.dhsic([grams[0], *others]) for others in product(*reorderings)]
    moments = permutation_moments([Summary.of(Gram("", k)) for k in grams], n)
    assert moments == pytest.approx((np.mean(draws), np.var(draws)), abs=1e-9)


def test_bandwidth_fixture():
    assert median_bandwidth(np.array([[0.0, 1, 3, 7]])) == pytest.approx(2.828427125)


@pytest.mark.parametrize(
    ("data", "statistic", "moments", "gamma_p", "weights", "eigenvalue"),
    [
        (
            [X, Y],
            0.4230470872,
            (0.2779993454, 0.01409290451),
            0.1160902020,
            (0.09306087088, 0.2557058978),
            (0.161, 0.627),
        ),
        (
            [X, Y, Z],
            1.359160291,
            (0.6175299167, 0.02037262070),
            3.180183386e-05,
            (0.1303468741, 0.5158754190),
            (0.017, 1.09),
        ),
    ],
)
def test_twelve_row_fixture(data, statistic, moments, gamma_p, weights, eigenvalue):
    gamma, spectral = (dhsic_test(data, method=method) for method in ("gamma", "eigenvalue"))
    assert (gamma.statistic, gamma.pvalue) == pytest.approx((statistic, gamma_p), rel=1e-8)
    assert gamma.bandwidths[:2] == pytest.approx((0.9192388155, 0.8485281374))
    # The reference values were simulated with a million draws.
    assert (spectral.pvalue, spectral.critical_value) == pytest.approx(eigenvalue, abs=2e-3)
    variables = prepare(Table(data), "auto", None).as_given
    assert DHSIC(variables).moments == pytest.approx(moments, rel=1e-8)
    found = dense_weights(variables)
    assert (found.max(), found.sum()) == pytest.approx(weights, rel=1e-8)


@pytest.mark.parametrize("degrees", [1, 2, 7.5, 400])
@pytest.mark.parametrize("alpha", [0.9, 0.05, 1e-4, 1e-30])
def test_chi_square_sum_matches_a_single_chi_square(degrees, alpha):
    law = ChiSquareSum(np.array([3.0]), np.array([degrees]), shift=1.0)
    value = 1 + 3 * stats.chi2.isf(alpha, degrees)
    assert law.tail(value) == pytest.approx(alpha, rel=1e-4, abs=0)
    assert law.critical_value(alpha) == pytest.approx(value, rel=1e-4)


def test_chi_square_sum_matches_simulation(rng):
    weights = 0.6 ** np.arange(30)
    law = ChiSquareSum.completed(weights, weights.sum(), 2 * weights @ weights)
    draws = rng.chisquare(1, (200_000, 30)) @ weights
    for alpha in (0.5, 0.05, 0.005):
        error = math.sqrt(alpha / len(draws))
        assert np.mean(draws > law.critical_value(alpha)) == pytest.approx(alpha, abs=4 * error)


def leading_weights(variables):
    return factor_weights([variable.factor for variable in variables])


def test_leading_weights_approach_the_dense_ones(rng):
    variables = prepare(Table(rng.normal(size=(1200, 3))), "auto", None).as_given
    dense, leading = dense_weights(variables)[-8:], leading_weights(variables)[-8:]
    assert leading == pytest.approx(dense, rel=0.25)
    assert leading.sum() == pytest.approx(dense.sum(), rel=0.05)


@pytest.mark.parametrize("method", ["permutation", "bootstrap", "gamma", "eigenvalue"])
@pytest.mark.parametrize("test", [dhsic_test, pairwise_hsic_test])
def test_every_method_agrees_with_its_critical_value_and_with_permutation(test, method, rng):
    x, y, z = rng.normal(size=(3, 300))
    for data in ([x, y, z], [x, y, z + 0.2 * x], [x, y, z + x**2]):
        result = test(data, method=method, rng=0)
        # Bonferroni's bound reads further into the tail than a gamma law is good for.
        handed_over = (test, method) == (pairwise_hsic_test, "gamma")
        assert result.method == ("eigenvalue" if handed_over else method)
        assert result.rejected == (result.statistic > result.critical_value)
        assert result.pvalue == pytest.approx(test(data, rng=0).pvalue, abs=0.15)


@pytest.mark.parametrize("method", ["gamma", "eigenvalue"])
def test_an_approximation_hands_over_on_sparse_data(method, rng):
    result = dhsic_test(rng.random((100, 2)) > 0.95, method=method, rng=0)
    assert result.method == "permutation"
    assert f"The {method} method handed over to permutation" in result.notes[0]


@pytest.mark.parametrize("method", ["permutation", "gamma", "eigenvalue"])
def test_a_kernel_that_finds_no_rows_alike_sees_nothing(method, rng):
    assert dhsic_test(rng.normal(size=(50, 2)), bandwidth=1e-12, method=method).pvalue == 1


@pytest.mark.parametrize("law", [Gamma(1.0, 2.0), ChiSquareSum(np.ones(1), np.ones(1))])
def test_a_statistic_that_is_not_a_number_has_no_tail(law):
    with pytest.raises(InputError, match="not a finite number"):
        law.tail(math.nan)


def test_limit_moments_that_underflow_reject_nothing(rng):
    assert cgkdm_test(rng.normal(size=(1001, 100)), sigma=0.01).pvalue == 1


def test_leading_weights_match_the_covariance_of_all_products(rng):
    variables = [disc(*rng.integers(levels, size=80)) for levels in (2, 3, 4, 5)]
    seconds = [v.factor.second_moments for v in variables]
    firsts = [np.outer(v.factor.means, v.factor.means) for v in variables]
    covariance = reduce(np.kron, seconds) + 3 * reduce(np.kron, firsts)
    for j in range(4):
        covariance -= reduce(np.kron, [*firsts[:j], seconds[j], *firsts[j + 1 :]])
    assert leading_weights(variables) == pytest.approx(np.linalg.eigvalsh(covariance)[-60:])


def test_shared_laws_of_many_pairs_agree_with_each_pair_s_own(rng):
    data = np.vstack([rng.normal(size=(20, 400)), rng.exponential(size=(20, 400))])
    data = np.vstack([data, rng.poisson(rng.uniform(0.3, 3, (20, 1)), (20, 400))])
    data[1] += 0.2 * data[0]
    variables = [Points(name, values[None]) for name, values in enumerate(data)]
    search, contrasts = LargestInteraction(variables, 2), list(map(Contrast, variables))
    laws = [
        ChiSquareSum.completed(np.kron(contrasts[i]._strengths, contrasts[j]._strengths), 0, 2)
        for i, j in search.subsets
    ]
    bound = sum(law.tail(14.0) for law in laws)
    assert 0.01 < bound < 0.5
    assert search.null_distribution("eigenvalue").tail(14.0) == pytest.approx(bound, rel=0.005)
    own = [len(laws) * law.tail(s) for law, s in zip(laws, search.observed_scores, strict=True)]
    assert min(own) < 1
    assert search.limit_pvalues() == pytest.approx(np.minimum(own, 1))
