"""Time, memory and approximation error on many rows. Keep the machine quiet.

Goals: ten times the rows cost at most 15 times the time; 1,000,000 × 3 within 4 GiB; 100,000 × 10
within 2 GiB; that, and a 3-node verify_dag at 100,000 rows, in less time than hyppo takes for 999
permutations of 1,000 × 10.
"""

import re
from functools import partial

import numpy as np

from benchmarks import models, peers
from benchmarks.peers import alone, show
from benchmarks.simulation import arguments, print_header, print_row
from causalanm import independence_test, verify_dag
from causalanm.independence.kernels.variables import Points
from causalanm.independence.statistics.dhsic import DHSIC
from causalanm.independence.statistics.low_rank import COARSE, FINE, LowRankDHSIC


def testing(d, n):
    return partial(independence_test, np.random.default_rng(0).normal(size=(n, d)))


def verifying(d, n):
    return partial(verify_dag, *models.true_dag(np.random.default_rng(0), "t3", "mixed", d, n))


def time_and_memory():
    print_header("Job", "Variables", "Rows", "Seconds", "Peak GiB")
    sizes = [(d, n) for d in (2, 3) for n in (30_000, 100_000, 300_000, 1_000_000)]
    jobs = [(testing, *size) for size in [*sizes, (10, 100_000)]]
    for job, d, n in [*jobs, (verifying, 3, 10_000), (verifying, 3, 100_000)]:
        took, gibibytes = alone(partial(job, d, 11_000), partial(job, d, n))
        print_row(job.__name__, d, f"{n:,}", show(took), f"{gibibytes:.2f}")
    hyppo = peers.hyppo_per_permutation(np.random.default_rng(0).normal(size=(1000, 10)), 40)
    print_row("hyppo, 999 permutations", 10, "1,000", show(hyppo and 999 * hyppo), "")


def errors(rng, noise, d, link):
    """The low-rank statistics' errors, in null standard deviations and relative."""
    data = np.array([models.NOISES[noise](rng, 20_000) for _ in range(d)])
    data[1] += link * np.tanh(data[0])
    variables = [Points(j, column[None]) for j, column in enumerate(data)]
    exact = DHSIC(variables)
    gaps = [abs(LowRankDHSIC(variables, "", most).value - exact.value) for most in (FINE, COARSE)]
    return np.divide(gaps, exact.value if link else np.sqrt(exact.moments[1]))


def approximation():
    """The worst of five tables of 20,000 rows."""
    print_header("Data", "Variables", "Independent, in null SDs", "Dependent, relative")
    rng = np.random.default_rng(0)
    for noise in ("gaussian", "t3", "cauchy"):
        for d in (2, 3, 10):
            null, linked = (
                np.max([errors(rng, noise, d, link) for _ in range(5)], axis=0) for link in (0, 1)
            )
            print_row(noise, d, "{:.2g} / {:.2g}".format(*null), "{:.1%} / {:.1%}".format(*linked))


if __name__ == "__main__":
    only = arguments(__doc__).only
    for section in (time_and_memory, approximation):
        if re.search(only, section.__name__):
            section()
