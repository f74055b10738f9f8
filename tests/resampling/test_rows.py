import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalanm import independence_test
from causalanm.resampling.groups import Grouping
from causalanm.resampling.schemes import shifts


def test_shifts_are_rotations():
    orders = shifts(0, range(50), range(2), 7)
    assert np.all((np.diff(orders) % 7) == 1)
    assert set(orders[..., 0].ravel()) == set(range(7))


@given(st.lists(st.integers(1, 25), min_size=1, max_size=12), st.randoms())
def test_group_orders_are_permutations_that_respect_the_groups(sizes, random):
    labels = np.repeat(range(len(sizes)), sizes)
    random.shuffle(labels)
    groups, request = Grouping(labels), (0, range(3), range(2), len(labels))
    within = [groups.shuffles(*request), groups.rotations(*request)]
    swapped = [groups.swaps(*request), groups.swaps(*request, reversing=True)]
    assert np.all(np.sort([*within, *swapped]) == np.arange(len(labels)))
    assert np.all(labels[np.array(within)] == labels)
    assert np.all(groups.traded[np.array(swapped)] == groups.traded)
    assert np.all(groups.places[swapped[0]] == groups.places)


def test_centring_within_groups(rng):
    labels, values = rng.permutation(np.arange(40) % 7), rng.normal(size=40)
    expected = [
        value - values[labels == label].mean() for value, label in zip(values, labels, strict=True)
    ]
    assert Grouping(labels).centred(values) == pytest.approx(expected)


def test_equal_groups_move_whole():
    groups = np.tile(range(6), 4)
    sources = groups[Grouping(groups).swaps(0, range(40), range(1), 24)].reshape(40, 4, 6)
    assert np.all(sources == sources[:, :1])
    assert set(sources[:, 0, 0]) == set(range(6))


def test_groups_restore_the_level_and_keep_the_power(rng):
    labels = np.repeat(range(20), 8)

    def rate(link, **options):
        def rejects():
            x, y = rng.normal(size=(2, 20))[:, labels] + 0.5 * rng.normal(size=(2, 160))
            return independence_test([x, y + link * x], n_resamples=19, rng=rng, **options).rejected

        return np.mean([rejects() for _ in range(200)])

    assert rate(0, rows="independent") > 0.5
    assert rate(0, groups=labels) < 0.1
    assert rate(1, groups=labels) > 0.8


def test_unrelated_trends_are_not_called_dependent(rng):
    walks = rng.normal(size=(100, 200, 2)).cumsum(axis=1)
    assert np.mean([independence_test(w, n_resamples=19, rng=rng).rejected for w in walks]) < 0.1


def test_a_table_sorted_by_one_column_is_tested_as_usual(rng):
    x = np.sort(rng.normal(size=100))
    result = independence_test([x, rng.normal(size=100)], rng=0)
    assert (result.verdict, result.notes) == ("not rejected", ())


def test_the_group_column_is_not_a_variable(chain):
    chain["site"] = np.arange(200) // 10
    assert independence_test(chain, groups="site", n_resamples=19).variables == ("a", "b", "c")
