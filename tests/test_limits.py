"""Jobs past a limit are refused before any heavy work, and those just within it are not."""

from itertools import combinations, pairwise, permutations, repeat

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalanm
from causalanm import InputError, Knowledge, enumerate_dags, independence_test, rank_dags
from causalanm.compute import limits
from causalanm.datasets import simulate
from causalanm.graphs.enumeration import all_dags, count_admitted
from causalanm.verification.candidates import MOST_DAGS, MOST_LISTED_DAGS


def blank(n, d):
    """Takes no memory. Its columns are constant, so reading them would raise another error."""
    return np.broadcast_to(0.0, (n, d))


@pytest.mark.parametrize(
    "function",
    [independence_test, causalanm.dependent_subsets, causalanm.dhsic, causalanm.cgkdm],
)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (blank(10_000_001, 2), "10,000,001 rows are over the limit"),
        ([range(10**9), range(10**9)], "1,000,000,000 rows are over the limit"),
        (blank(3000, 1001), "1,001 variables are over the limit"),
        (blank(1_000_000, 31), "over the limit of 30,000,000 values"),
        ([blank(1_000_000, 30), blank(1_000_000, 1)], "of 31 columns are over the limit"),
        ([blank(10_001, 10_001)] * 2, "at most 10,000 rows"),
    ],
)
def test_a_table_that_is_too_large_is_not_read(function, data, message):
    with pytest.raises(InputError, match=message):
        function(data)


@pytest.mark.parametrize(
    "function",
    [causalanm.multivariate_kendall, causalanm.multivariate_hoeffding, causalanm.copula_mmd],
)
def test_measures_over_all_pairs_refuse_before_ranking(function):
    with pytest.raises(InputError, match="at most 50,000 rows"):
        function(blank(50_001, 2))


def test_a_simulation_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="over the limit of 30,000,000 values"):
        simulate(list(pairwise(range(100))), 1_000_000)


@pytest.mark.parametrize(
    ("check", "largest"),
    [
        (lambda n: limits.check_cells(n, 200), 150_000),
        (lambda n: limits.check_grams(n, 2), 10_000),
        (lambda n: limits.check_blocks(n, 100), 50_000),
        (lambda n: limits.check_draws(n, 101), 1_000_000),
        (lambda n: limits.check_fits(n, 3, 1), 6_000_000),
        (lambda n: limits.check_fits(n, 5, 15, n_pairwise=5), 1_500_000),
        (lambda n: limits.check_families(n, [(0, ()), (1, (0,))], [194, 1]), 300_000),
        (lambda n: limits.check_families(n, [(1, ()), (0, (1,))], [194, 1]), 300_000),
        (lambda k: limits.check_families(500, [(0, range(1, k + 1))], [1] * 200), 166),
        (lambda k: limits.check_search([199] * k, 15), 8),
    ],
)
def test_each_limit_is_where_it_is_stated(check, largest):
    check(largest)
    with pytest.raises(InputError, match=r"over the limit|at most"):
        check(largest + 1)


@pytest.mark.parametrize(
    "knowledge",
    [
        Knowledge(required=[(0, 1)]),
        Knowledge(tiers=range(999, -1, -1)),
        Knowledge(required=list(pairwise(range(1000)))),
    ],
)
def test_knowledge_that_leaves_too_many_dags_is_refused_without_listing_them(knowledge):
    with pytest.raises(InputError, match="the knowledge leaves over 29,281"):
        rank_dags(blank(2000, 1000), knowledge=knowledge)


def test_admitted_dags_match_their_definition(rng):
    nodes, pairs = tuple(range(4)), list(permutations(range(4), 2))
    subsets = [edges for size in range(7) for edges in combinations(pairs, size)]
    dags = [edges for edges in subsets if nx.is_directed_acyclic_graph(nx.DiGraph(edges))]
    for _ in range(30):
        required = dags[rng.integers(200)]
        forbidden = [edge for edge in pairs if edge not in required and rng.random() < 0.3]
        knowledge = Knowledge(required, forbidden)
        expected = sorted(edges for edges in dags if knowledge.admits(edges))
        assert sorted(tuple(sorted(dag.edges)) for dag in all_dags(nodes, knowledge)) == expected
        for most in (len(expected), len(expected) - 1):
            assert count_admitted(nodes, knowledge, most) == len(expected)
        assert count_admitted(nodes, knowledge, 2) == min(3, len(expected))


def test_knowledge_may_leave_exactly_as_many_dags_as_the_limit():
    forbidden = [edge for edge in permutations(range(40), 2) if max(edge) > 4]
    assert count_admitted(tuple(range(40)), Knowledge(forbidden=forbidden), MOST_DAGS) == MOST_DAGS


@pytest.mark.parametrize(
    ("dags", "message"),
    [
        (repeat([(0, 1)]), "more than 29,281 DAGs"),
        (enumerate_dags(100), "more than 29,281 DAGs"),
        (repeat(list(combinations(range(100), 2))), "nodes and edges in all"),
        ([[(0, 1)]] * (MOST_LISTED_DAGS + 1), "DAGs are over the limit"),
        ([list(pairwise(range(100)))] * 200_000, "nodes and edges in all"),
    ],
)
def test_too_many_listed_dags_are_refused(dags, message):
    with pytest.raises(InputError, match=message):
        rank_dags(blank(300, 100), dags)


def test_a_ranking_counts_all_its_fits():
    with pytest.raises(InputError, match=r"for 32 fits .*: 48\)"):
        rank_dags(blank(1_000_000, 4))
    with pytest.raises(InputError, match=r"for 64 fits .*: 96\)"):
        rank_dags(blank(300_000, 4), groups=np.arange(300_000) // 10)


def test_a_ranking_counts_the_dummies_of_categories(rng):
    n = 160_000
    data = {"site": pd.Categorical(rng.integers(200, size=n)), "x": rng.normal(size=n)}
    with pytest.raises(InputError, match=r"for 4 fits .*: 398\)"):
        rank_dags(data)


def test_an_enumeration_knows_how_many_dags_are_left():
    dags = enumerate_dags(3)
    next(dags)
    assert (dags.has_more_than(23), dags.has_more_than(24)) == (True, False)


def test_too_many_nodes_are_not_enumerated():
    with pytest.raises(InputError, match="over the limit of 1,000"):
        enumerate_dags(10**9)
