"""Kernels of each kind, the bootstrap and the fast row means, against the definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from causalanm import InputError, cgkdm, dhsic, dhsic_test, independence_test
from causalanm.independence.kernels.options import prepare
from causalanm.independence.kernels.variables import Points
from causalanm.independence.statistics.dhsic import DHSIC
from causalanm.resampling.streams import bootstraps
from causalanm.tables.columns import Table
from tests import definitions


def laplace(x, y):
    return np.exp(-np.abs(x[:, None] - y[None]).sum(axis=-1))


@given(arrays(float, st.integers(2, 40), elements=st.floats(-30, 30)), st.floats(0.01, 50))
def test_row_means_match_the_gram_matrix(x, bandwidth):
    expected = definitions.gram(x, bandwidth).mean(axis=1)
    assert Points("", x[None], bandwidth).row_means == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("first", ["auto", laplace])
def test_bootstrap_matches_the_definition(first, rng):
    data = [rng.normal(size=40), rng.normal(size=(40, 2)), rng.choice(list("abc"), 40)]
    variables = prepare(Table(data), [first, "auto", "auto"], None).as_given
    statistic, orders = DHSIC(variables, repeats=True), bootstraps(0, range(5), range(3), 40)
    expected = [
        40 * definitions.dhsic(list(map(definitions.reordered, (v.gram() for v in variables), o)))
        for o in orders
    ]
    assert statistic.value + statistic.excess(orders) == pytest.approx(expected, abs=1e-5)


def test_each_kind_of_kernel_in_one_table(rng):
    x, y, z = rng.normal(size=(3, 50, 2))
    labels, ready = rng.random(50) > 0.5, laplace(z, z)
    data = {"x": x, "y": y, "labels": labels, "z": ready}
    grams = [definitions.gram(x, 2.0), laplace(y, y), definitions.discrete_gram(labels), ready]
    found = dhsic(data, kernel={"y": laplace, "z": "precomputed"}, bandwidth={"x": 2.0})
    assert found == pytest.approx(definitions.dhsic(grams), rel=1e-10)


@pytest.mark.parametrize("method", ["permutation", "bootstrap", "gamma", "eigenvalue"])
@pytest.mark.parametrize(("test", "d"), [("dhsic", 2), ("pairwise", 3), ("auto", 5)])
def test_a_kernel_function_works_with_every_method(test, d, method, rng):
    data = rng.normal(size=(120, d))
    options = {"test": test, "method": method, "kernel": laplace, "n_resamples": 199, "rng": 0}
    assert independence_test(data, **options).pvalue > 0.01
    data[:, 1] = data[:, 0] ** 2
    assert independence_test(data, **options).rejected


def test_the_coordinates_of_a_vector_move_together(rng):
    x, y = rng.normal(size=(2, 150))
    assert dhsic_test([np.column_stack([x, x]), y], rng=0).pvalue > 0.01


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda x, y: np.abs(x - y.T), "as distances are"),
        (lambda x, y: x, "has the shape"),
        (lambda x, y: x + 0 * y.T, "not symmetric"),
        ("precomputed", "has the shape"),
    ],
)
def test_a_faulty_kernel_is_named(kernel, cause, rng):
    with pytest.raises(InputError, match=cause):
        dhsic(rng.normal(size=(20, 2)), kernel=kernel)


def test_an_ordered_categorical_has_ranks(rng):
    x = rng.normal(size=100)
    grade = pd.cut(x + rng.normal(size=100), 4, labels=["low", "fair", "good", "high"])
    assert cgkdm({"x": x, "grade": grade}) == pytest.approx(cgkdm({"x": x, "grade": grade.codes}))
