import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from causalanm.resampling.pvalues import combined_pvalue, critical_value, log10_tail_estimate
from causalanm.resampling.streams import permutations


def test_permutations_are_uniform_and_independent():
    orders = permutations(7, range(36_000), range(2), 3)
    counts = Counter(map(bytes, orders.reshape(len(orders), -1)))
    assert len(counts) == 36
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_an_order_does_not_depend_on_its_batch():
    whole = permutations(7, range(10), range(4), 50)
    assert np.array_equal(permutations(7, range(6, 9), range(2, 3), 50), whole[6:9, 2:3])


def test_critical_value():
    draws = np.arange(99.0, 0, -1)
    assert critical_value(draws, 0.05) == 95
    assert critical_value(draws, 0.005) == math.inf


def test_combined_pvalue_is_exactly_uniform(rng):
    draws = np.column_stack([rng.normal(size=40), rng.exponential(size=40)])
    pvalues = [combined_pvalue(np.delete(draws, i, axis=0) - draws[i]) for i in range(40)]
    assert sorted(pvalues) == pytest.approx(np.arange(1, 41) / 40)


@pytest.mark.parametrize("shape", [2, 20, 2000])
@pytest.mark.parametrize("tail", [1e-4, 1e-30, 1e-250])
def test_tail_estimate_follows_the_gamma_law(shape, tail):
    law = stats.gamma(shape)
    draws = law.ppf(np.linspace(0, 1, 200_001)[1:-1])
    estimate = log10_tail_estimate(law.isf(tail), draws - law.isf(tail))
    assert estimate == pytest.approx(math.log10(tail), rel=0.02)
