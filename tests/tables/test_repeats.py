from itertools import product

import numpy as np
import pandas as pd
import pytest

from causalanm import independence_test, verify_dag

QUICK = {"n_resamples": 19, "rng": 0}


@pytest.mark.parametrize("times", [2, 3])
@pytest.mark.parametrize("decimals", [None, 2, 1, 0])
def test_a_pasted_table_gives_the_result_of_one_copy(chain, decimals, times):
    once = chain if decimals is None else chain.round(decimals)
    for analyse in (independence_test, lambda data, **kw: verify_dag(data, "a -> b -> c", **kw)):
        expected, result = (analyse(data, **QUICK) for data in (once, pd.concat([once] * times)))
        assert (result.statistic, result.n_rows) == (expected.statistic, 200)
        assert any(f"{200 * (times - 1)} of {200 * times} rows repeat" in n for n in result.notes)


def test_copies_of_some_rows_count_once_in_any_order(chain, rng):
    data = pd.concat([chain, chain[:30], chain[20:50]]).sample(frac=1, random_state=rng)
    assert independence_test(data, **QUICK).n_rows == 200


def lump_of_zeros(rng):
    return rng.lognormal(size=(300, 2)) * (rng.random((300, 1)) < 0.6)


def close_and_rounded(rng):
    return (rng.normal(size=(500, 1)) * 10 + rng.normal(size=(500, 3)) / 2).round()


def determined(rng):
    x = rng.integers(0, 200, 400)
    return np.c_[x, np.sqrt(x)]


def factorial(rng):
    return np.repeat(list(product(range(4), range(5), range(2))), 3, axis=0)


def counts(rng):
    return rng.poisson(rng.lognormal(1, 1.2, (2000, 1)), (2000, 2))


def ratings(rng):
    return rng.integers(1, 6, (400, 4))


def two_decimals(rng):
    return rng.normal(size=(3000, 2)).round(2)


@pytest.mark.parametrize(
    "model",
    [lump_of_zeros, close_and_rounded, determined, factorial, counts, ratings, two_decimals],
)
def test_rows_that_repeat_by_chance_or_design_all_count(model, rng):
    for _ in range(10):
        data = model(rng)
        assert independence_test(data, rows="independent", **QUICK).n_rows == len(data)


def test_an_overlapping_paste_of_ratings_counts_once(rng):
    once = rng.integers(0, 5, (200, 2))
    assert independence_test(np.vstack([once, once[50:]]), **QUICK).n_rows == 200


def test_columns_that_describe_whole_groups_repeat_by_right(rng):
    labels = np.repeat(np.arange(30), 4)
    assert independence_test(rng.normal(size=(30, 2))[labels], groups=labels, **QUICK).n_rows == 120
