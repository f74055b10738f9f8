import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from causalanm import InputError, dependent_subsets, dhsic, dhsic_test, independence_test
from causalanm.datasets import load_weather
from causalanm.independence.kernels.bandwidth import median_bandwidth
from causalanm.independence.kernels.variables import Points
from causalanm.independence.procedures import Engine
from causalanm.independence.statistics.dhsic import DHSIC
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.resampling.streams import permutations
from tests import definitions

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "tied": lambda rng, size: rng.integers(3, size=size).astype(float),
    "mostly zero": lambda rng, size: rng.exponential(size=size) * (rng.random(size) < 0.2),
    "cauchy": lambda rng, size: rng.standard_cauchy(size) ** 3,
    "huge offset": lambda rng, size: 1e15 + 1e3 * rng.normal(size=size),
    "tiny": lambda rng, size: 1e-100 * rng.normal(size=size),
    "far cluster": lambda rng, size: rng.normal(size=size) + 1e9 * (rng.random(size) < 0.2),
}


@st.composite
def tables(draw, most_variables=7):
    """A list of (n, n_coordinates) variables, with n on both sides of the tile sizes."""
    shapes = draw(st.lists(st.sampled_from(list(SHAPES)), min_size=2, max_size=most_variables))
    n = draw(st.integers(2 * len(shapes), 140))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    table = [SHAPES[shape](rng, (n, draw(st.sampled_from([1, 1, 1, 2])))) for shape in shapes]
    assume(all(np.ptp(variable, axis=0).max() > 0 for variable in table))
    return table


def as_variables(table):
    return [Points(name, values.T.copy()) for name, values in enumerate(table)]


def test_dhsic_matches_r(reference):
    weather = load_weather(extended=True)
    for row in reference("dhsic-r.csv").itertuples():
        data = [weather[name.split("+")].to_numpy() for name in row.variables.split()]
        result = dhsic_test(data, n_resamples=19, rng=0)
        assert dhsic(data) == pytest.approx(row.dhsic, rel=1e-9)
        assert result.statistic == pytest.approx(row.statistic, rel=1e-9)
        assert result.bandwidths == pytest.approx([*map(float, row.bandwidths.split())], rel=1e-9)


@given(tables())
def test_dhsic_matches_definition(table):
    expected = definitions.dhsic([definitions.gram(variable) for variable in table])
    assert dhsic(table) == pytest.approx(expected, abs=1e-12)


@given(tables())
def test_resampled_dhsic_matches_definition(table):
    n, statistic = len(table[0]), DHSIC(as_variables(table))
    grams = [definitions.gram(variable) for variable in table]
    orders = permutations(1, range(3), range(len(table)), n)
    expected = [n * definitions.dhsic([*map(definitions.reordered, grams, o)]) for o in orders]
    assert statistic.value + statistic.excess(orders) == pytest.approx(expected, abs=2e-6 * n)


@given(tables(most_variables=4), st.booleans())
def test_block_hsic_matches_definition(table, intact):
    n, statistic = (
        len(table[0]),
        Engine(regrouped=not intact).last_against_rest(as_variables(table)),
    )
    *block, last = table
    block = [(x - x[0]) / np.sqrt((x - x[0]).var(axis=0).mean()) for x in block]
    bandwidth = definitions.median_bandwidth(np.hstack(block))
    assume(bandwidth > 1e-6)

    def expected(orders):
        if intact:
            orders = [*[orders[0]] * len(block), orders[1]]
        moved = [x[order] for x, order in zip(block, orders, strict=False)]
        grams = [definitions.gram(np.hstack(moved), bandwidth), definitions.gram(last[orders[-1]])]
        return n * definitions.dhsic(grams)

    orders = permutations(1, range(2), range(len(table)), n)
    assert statistic.value == pytest.approx(expected([np.arange(n)] * len(table)), abs=1e-7)
    resampled = statistic.value + statistic.excess(orders)
    assert resampled == pytest.approx([*map(expected, orders)], abs=2e-6 * n)


def test_largest_pair_is_close_to_the_full_kernels(rng):
    data = rng.normal(size=(5, 200, 1))
    data[3] += data[1] ** 2
    data[4] = rng.exponential(size=(200, 1))
    orders = np.concatenate([[[np.arange(200)] * 5], permutations(0, range(1), range(5), 200)])
    scores = LargestInteraction(as_variables(data), 2).scores(orders.astype(np.int32))
    for order, resample in zip(orders, scores, strict=True):
        grams = [
            definitions.centred(definitions.gram(x[o])) for x, o in zip(data, order, strict=True)
        ]
        grams = [k / np.linalg.norm(k) for k in grams]
        expected = [
            200 * (np.sum(grams[i] * grams[j]) - np.trace(grams[i]) * np.trace(grams[j]) / 199)
            for i, j in zip(*np.triu_indices(5, 1), strict=True)
        ]
        assert resample == pytest.approx(expected, abs=0.3, rel=0.02)


def test_tiny_products_of_many_kernels_keep_their_order(rng):
    table = list(rng.normal(size=(30, 80, 1)))
    grams = [definitions.gram(variable) for variable in table]
    orders = permutations(0, range(20), range(30), 80)

    def varying(order):
        moved = [*map(definitions.reordered, grams, order)]
        joint = 2 * np.triu(np.prod(moved, axis=0), 1).sum() / 80
        return joint - 2 * np.prod([k.mean(axis=1) for k in moved], axis=0).sum()

    expected = np.array([*map(varying, orders)]) - varying([np.arange(80)] * 30)
    assert DHSIC(as_variables(table)).excess(orders) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n", [20, 300, 2000])
def test_ties_with_the_observed_statistic_are_exact(n, rng):
    x, y = (rng.permutation(n) % 2.0 for _ in range(2))
    orders = permutations(0, range(200), range(2), n)
    excess = DHSIC(as_variables([x[:, None], y[:, None]])).excess(orders)
    imbalance = np.abs(np.sum(x[orders[:, 0]] * y[orders[:, 1]], axis=1) - n / 4)
    assert np.array_equal(np.sign(excess), np.sign(imbalance - abs(x @ y - n / 4)))


def test_median_rule():
    assert median_bandwidth(np.array([[0.0, 1, 3, 7]])) == pytest.approx(2.828427125)
    assert median_bandwidth(np.array([[0.0, 0, 0, 0, 0, 5]])) == pytest.approx(5 / 2**0.5)


@pytest.mark.parametrize("n_coordinates", [1, 2])
def test_bandwidth_of_many_rows_ignores_their_order(n_coordinates, rng):
    x = rng.lognormal(size=(1500, n_coordinates))
    assert median_bandwidth(x.T) == median_bandwidth(rng.permutation(x).T)
    tolerance = 1e-12 if n_coordinates == 1 else 0.05
    assert median_bandwidth(x.T) == pytest.approx(definitions.median_bandwidth(x), rel=tolerance)


def test_extreme_magnitudes_do_not_overflow(rng):
    data = rng.uniform(-1, 1, (50, 2))
    assert dhsic(data * [1e308, 1e-300]) == pytest.approx(dhsic(data))


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
@pytest.mark.parametrize(
    ("d", "function", "options"),
    [
        (2, dhsic_test, {"method": "permutation"}),
        (2, dhsic_test, {"method": "bootstrap"}),
        (2, dhsic_test, {"method": "gamma"}),
        (4, dhsic_test, {"method": "eigenvalue"}),
        (3, independence_test, {"test": "pairwise"}),
        (5, independence_test, {}),
        (3, dependent_subsets, {}),
    ],
)
def test_the_scale_of_a_kernel_does_not_change_the_pvalue(d, function, options, scale, rng):
    grams = [definitions.gram(x) for x in rng.normal(size=(d, 60))]
    options = options | {"kernel": "precomputed", "n_resamples": 99, "rng": 0}
    plain, scaled = (function([k * each for k in grams], **options) for each in (1, scale))
    assert scaled.pvalue == pytest.approx(plain.pvalue, rel=1e-4)
    assert 0 < scaled.statistic < np.inf


def test_dhsic_scales_with_its_kernels_or_is_refused(rng):
    first, second = (definitions.gram(x) for x in rng.normal(size=(2, 30)))
    expected = 1e50 * definitions.dhsic([first, second])
    assert dhsic([1e250 * first, 1e-200 * second], kernel="precomputed") == pytest.approx(expected)
    with pytest.raises(InputError, match="beyond the range of floating-point"):
        dhsic([1e200 * first, 1e200 * second], kernel="precomputed")


def test_a_product_of_kernels_that_overflows_gives_no_verdict(rng):
    data = rng.normal(size=(300, 140))
    data[0] = 1e4
    with pytest.raises(InputError, match="not a finite number"):
        dhsic_test(data, kernel=lambda x, y: x @ y.T, n_resamples=19, rng=0)


def test_a_resample_that_is_not_a_number_is_not_counted(rng, monkeypatch):
    statistic = DHSIC(as_variables(rng.normal(size=(2, 20, 1))))
    orders = permutations(0, range(2), range(2), 20)
    assert np.isfinite(statistic.excess(orders)).all()
    monkeypatch.setattr(statistic, "_varying", lambda _: (np.array([0.1, np.nan]), np.zeros(2)))
    with pytest.raises(InputError, match="not a finite number"):
        statistic.excess(orders)


@pytest.mark.parametrize("method", ["permutation", "gamma", "eigenvalue"])
@pytest.mark.parametrize(
    "options", [{"bandwidth": 1e8}, {"kernel": lambda x, y: 1e12 + np.exp(-((x - y.T) ** 2))}]
)
def test_a_kernel_that_is_flat_to_rounding_gives_no_verdict(options, method, rng):
    with pytest.raises(InputError, match="lost in rounding"):
        dhsic_test(rng.normal(size=(200, 2)), method=method, **options)
