"""Peak memory at each stated limit, and how soon a job past it is refused.

Goals: 20,000 × 200 is tested under a cap of 2 GiB of address space; at each limit the peak is under
8 GiB; each refusal takes under a second. Every measurement runs in a fresh process. A job runs at
two small sizes, and its peak at the limit is extrapolated from the growth between them.
"""

import math
import multiprocessing
import re
import resource
import time
from functools import partial
from itertools import combinations, islice, permutations, repeat

import numpy as np
import pandas as pd

import causalanm
from benchmarks.simulation import arguments, print_header, print_row
from causalanm import InputError, Knowledge, independence_test, rank_dags, verify_dag
from causalanm.compute import limits
from causalanm.datasets import simulate
from causalanm.independence.kernels import factors
from causalanm.independence.statistics import dhsic as statistics
from causalanm.independence.statistics import low_rank
from causalanm.verification.candidates import MOST_LISTED_DAGS

CAP = 2 * 2**30
ONE_THREAD = {"workers": 1, "rng": 0}
# The number of resamples adds nothing to the peak, except in the job that measures it.
FEW = ONE_THREAD | {"n_resamples": 19, "alpha": 0.5}


def normal(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def cauchy(n, d):
    """Heavy tails need the most features."""
    return np.random.default_rng(0).standard_cauchy((n, d))


def chain(d):
    return [(node, node + 1) for node in range(d - 1)]


def star(d):
    return [(node, d - 1) for node in range(d - 1)]


def with_categories(n, levels):
    labels = np.random.default_rng(1).integers(levels, size=n)
    return {"label": pd.Categorical(labels), "x": normal(n, 1)[:, 0]}


def gaussian_kernel(x, y):
    return np.exp(-((x - y.T) ** 2))


def grams(n, d):
    return [gaussian_kernel(column[:, None], column[:, None]) for column in normal(n, d).T]


def testing(draw, d, n, **options):
    independence_test(draw(n, d), **FEW | options)


def verifying(dag, d, n, **options):
    verify_dag(normal(n, d), dag(d), **FEW, **options)


def by_cells(d):
    return min(limits.MOST_ROWS, limits.MOST_CELLS // d)


def groups_of_ten(n):
    return np.arange(n) // 10


# Name: (the job of a given size, the smaller and the larger size measured, the size at the limit).
JOBS = {
    "test, Cauchy, 3 variables": (partial(testing, cauchy, 3), 50_000, 250_000, by_cells(3)),
    "test, Cauchy, 8 variables": (partial(testing, cauchy, 8), 20_000, 100_000, by_cells(8)),
    "test, 50 variables": (partial(testing, normal, 50), 11_000, 40_000, by_cells(50)),
    "test by permutation, Cauchy, 8 variables": (
        partial(testing, cauchy, 8, method="permutation"),
        20_000,
        80_000,
        by_cells(8),
    ),
    "test with groups, 8 variables": (
        lambda n: testing(normal, 8, n, groups=groups_of_ten(n)),
        20_000,
        80_000,
        by_cells(8),
    ),
    "cgkdm test, 8 variables": (
        partial(testing, normal, 8, test="cgkdm"),
        20_000,
        100_000,
        by_cells(8),
    ),
    "subsets, 6 variables": (
        lambda n: causalanm.dependent_subsets(cauchy(n, 6), **FEW),
        20_000,
        100_000,
        by_cells(6),
    ),
    "measures, 4 variables": (
        lambda n: causalanm.dependence_measures(cauchy(n, 4)),
        60_000,
        200_000,
        by_cells(4),
    ),
    "simulate, 3 variables": (
        lambda n: simulate(star(3), n, functions="interacting", changing_spread=True),
        100_000,
        500_000,
        by_cells(3),
    ),
    "pairwise test, Cauchy, 4 variables": (
        partial(testing, cauchy, 4, test="pairwise"),
        20_000,
        80_000,
        limits.most_block_rows(4),
    ),
    "pairwise test, 100 variables": (
        partial(testing, normal, 100, test="pairwise", method="gamma", alpha=0.9),
        500,
        1500,
        limits.most_block_rows(100),
    ),
    "pairwise test with groups, 40 variables": (
        lambda n: testing(
            normal, 40, n, test="pairwise", groups=groups_of_ten(n), n_resamples=90, alpha=0.99
        ),
        500,
        1500,
        limits.most_block_rows(40),
    ),
    "pairwise test, resamples of 20 steps": (
        lambda count: causalanm.pairwise_hsic_test(normal(42, 21), n_resamples=count, **ONE_THREAD),
        20_000,
        100_000,
        limits.MOST_DRAWS // 20,
    ),
    "test, resamples": (
        lambda count: independence_test(normal(12, 5), n_resamples=count, **ONE_THREAD),
        100_000,
        600_000,
        10_000_000,
    ),
    "kernel function, cells of each of 2 Gram matrices": (
        lambda cells: testing(normal, 2, math.isqrt(cells), kernel=gaussian_kernel),
        10**6,
        5 * 10**6,
        limits.MOST_GRAM_CELLS // 2,
    ),
    "precomputed pairwise test, cells of each of 20 Gram matrices": (
        lambda cells: testing(
            grams, 20, math.isqrt(cells), kernel="precomputed", test="pairwise", alpha=0.99
        ),
        200_000,
        800_000,
        limits.MOST_GRAM_CELLS // 20,
    ),
    "verify, chain of 2": (
        partial(verifying, chain, 2),
        100_000,
        300_000,
        limits.most_fit_rows(2, 1),
    ),
    "verify, chain of 2, series": (
        partial(verifying, chain, 2, rows="series"),
        100_000,
        300_000,
        limits.most_fit_rows(2, 1),
    ),
    "verify, chain of 10": (
        partial(verifying, chain, 10),
        20_000,
        60_000,
        limits.most_fit_rows(10, 9),
    ),
    "verify, chain of 4, groups": (
        lambda n: verifying(chain, 4, n, groups=groups_of_ten(n)),
        20_000,
        60_000,
        limits.most_fit_rows(4, 3),
    ),
    "verify, 9 rounded parents, location-scale series": (
        lambda n: verify_dag(
            normal(n, 10).round(), star(10), noise="location-scale", rows="series", **FEW
        ),
        15_000,
        30_000,
        limits.most_fit_rows(10, 9),
    ),
    "verify, chain of 8, pairwise": (
        partial(verifying, chain, 8, test="pairwise"),
        10_000,
        40_000,
        limits.most_fit_rows(8, 7, 8),
    ),
    "verify, a cause with 200 categories": (
        lambda n: verify_dag(with_categories(n, 200), "label -> x", **FEW),
        10_000,
        40_000,
        limits.most_fit_rows(2, 199),
    ),
    "verify, an effect with 200 categories": (
        lambda n: verify_dag(with_categories(n, 200), "x -> label", **FEW),
        10_000,
        40_000,
        limits.most_fit_rows(2, 199),
    ),
    "orient": (
        lambda n: causalanm.orient(*normal(n, 2).T, **FEW),
        60_000,
        200_000,
        limits.most_fit_rows(8, 4),
    ),
    "rank, 25 DAGs": (
        lambda n: rank_dags(normal(n, 3), **FEW),
        10_000,
        30_000,
        limits.most_fit_rows(12, 12, 3),
    ),
    "rank, 25 DAGs, groups": (
        lambda n: rank_dags(normal(n, 3), groups=groups_of_ten(n), **FEW),
        5000,
        15_000,
        limits.most_fit_rows(24, 24, 3),
    ),
    "rank, a list of DAGs on 6 nodes": (
        lambda count: rank_dags(
            normal(30, 6), list(islice(causalanm.enumerate_dags(6), count)), null="residuals", **FEW
        ),
        500,
        4000,
        MOST_LISTED_DAGS,
    ),
    "discover without verifying, 10 variables": (
        lambda n: causalanm.discover(normal(n, 10), verify=False, **ONE_THREAD),
        50_000,
        300_000,
        by_cells(10),
    ),
    "resit without verifying, 10 variables": (
        lambda n: causalanm.resit(normal(n, 10), verify=False, **ONE_THREAD),
        50_000,
        300_000,
        by_cells(10),
    ),
}


def in_fresh_process(function, *args):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, args)


def peak_gibibytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _peak(name, size):
    job, *_, largest = JOBS[name]
    # The budgets that bind only on large tables shrink with the table.
    for module in (factors, low_rank):
        module.MOST_FEATURE_CELLS = module.MOST_FEATURE_CELLS * size // largest
    for module in (statistics, low_rank):
        module.MOST_CACHED_CELLS = module.MOST_CACHED_CELLS * size // largest
    job(size)
    return peak_gibibytes()


def growth(only):
    print_header("Job", "Sizes run", "Peaks, GiB", "Size at the limit", "Extrapolated peak, GiB")
    for name, (_, small, large, largest) in JOBS.items():
        if re.search(only, f"growth {name}"):
            low, high = (in_fresh_process(_peak, name, size) for size in (small, large))
            at_limit = high + (high - low) * (largest - large) / (large - small)
            sizes, peaks = f"{small:,}; {large:,}", f"{low:.2f}; {high:.2f}"
            print_row(name, sizes, peaks, f"{largest:,}", f"{at_limit:.1f}")


def _capped(draw):
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    start = time.perf_counter()
    independence_test(draw(20_000, 200))
    return f"{time.perf_counter() - start:.0f}", f"{peak_gibibytes():.2f}"


def capped(only):
    print_header("20,000 × 200 under a cap of 2 GiB", "Seconds", "Peak, GiB")
    for draw in (normal, cauchy):
        if re.search(only, f"capped {draw.__name__}"):
            print_row(draw.__name__, *in_fresh_process(_capped, draw))


def blank(n, d):
    """A table that takes no memory, as a refusal must not read it."""
    return np.broadcast_to(0.0, (n, d))


def all_but(edges, d):
    return Knowledge(forbidden=list(set(permutations(range(d), 2)).difference(edges)))


# Each builds its input, and returns the call that is timed.
REFUSALS = {
    "rows": lambda: partial(independence_test, blank(10_000_001, 2)),
    "variables": lambda: partial(independence_test, blank(3000, 1001)),
    "values": lambda: partial(independence_test, blank(1_000_000, 100)),
    "simulate": lambda: partial(simulate, chain(100), 1_000_000),
    "Kendall's rows": lambda: partial(causalanm.multivariate_kendall, normal(5_000_000, 2)),
    "kernel function": lambda: partial(
        independence_test, normal(5_000_000, 2), kernel=gaussian_kernel
    ),
    "precomputed": lambda: partial(
        independence_test, [blank(10_001, 10_001)] * 2, kernel="precomputed"
    ),
    "pairwise blocks": lambda: partial(causalanm.pairwise_hsic_test, normal(20_000, 1000)),
    "pairwise draws": lambda: partial(
        causalanm.pairwise_hsic_test, normal(200, 50), n_resamples=10**7
    ),
    "subsets": lambda: partial(causalanm.dependent_subsets, normal(100_000, 200), max_size=3),
    "verify": lambda: partial(verify_dag, normal(10_000_000, 2), chain(2)),
    "verify, categories": lambda: partial(verify_dag, with_categories(10**6, 200), "label -> x"),
    "orient": lambda: partial(causalanm.orient, *normal(10_000_000, 2).T),
    "discover": lambda: partial(causalanm.discover, normal(10_000_000, 3)),
    "rank, fits": lambda: partial(rank_dags, normal(1_000_000, 5)),
    "rank, knowledge on 300 columns": lambda: partial(
        rank_dags, normal(1000, 300), knowledge=Knowledge(required=[(0, 1)])
    ),
    "rank, 1,000 tiers": lambda: partial(
        rank_dags, normal(2000, 1000), knowledge=Knowledge(tiers=range(999, -1, -1))
    ),
    "rank, a million forbidden edges": lambda: partial(
        rank_dags, normal(2000, 1000), knowledge=all_but(combinations(range(994, 1000), 2), 1000)
    ),
    "rank, an endless iterator": lambda: partial(rank_dags, normal(100, 3), repeat(chain(3))),
    "rank, every DAG on 6 nodes": lambda: partial(
        rank_dags, normal(100, 6), causalanm.enumerate_dags(6)
    ),
    "rank, a long list": lambda: partial(
        rank_dags, normal(100, 3), [chain(3)] * (MOST_LISTED_DAGS + 1)
    ),
}


def _refusal(name):
    call = REFUSALS[name]()
    start = time.perf_counter()
    try:
        call()
    except InputError as refusal:
        return f"{time.perf_counter() - start:.3f}", str(refusal).split(". ")[0]
    raise AssertionError(f"{name} was not refused")


def refusals(only):
    print_header("Past the limit", "Seconds", "Message")
    for name in REFUSALS:
        if re.search(only, f"refusals {name}"):
            print_row(name, *in_fresh_process(_refusal, name))


if __name__ == "__main__":
    pattern = arguments(__doc__).only
    for section in (capped, growth, refusals):
        section(pattern)
