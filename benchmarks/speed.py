"""Speed beside hyppo and R, in one run. Keep the machine quiet.

Goals: a permutation test 300× hyppo, and 100× R from 500 rows up; the weather ranking 200× R with
the published procedure and 100× with the default; --help in a third of the time that importing
pyGAM and matplotlib takes. The bootstrap 100× hyppo's time per permutation; from 1,000 rows up, the
gamma test 20× R and the eigenvalue test 10× R.
"""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.peers import ratio, seconds, show
from benchmarks.simulation import PUBLISHED, arguments, print_header, print_row
from causalanm import datasets, dhsic_test, enumerate_dags, rank_dags

SHAPES = [(n, d) for n in (350, 500, 1000, 5000) for d in (2, 3, 10)]


def command(*words, **environment):
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | environment)
    return partial(run, [sys.executable, *words])


def permutation_tests():
    print_header("Rows", "Variables", "Ours, ms", "hyppo, ms", "R, ms", "On hyppo", "On R")
    for n, d in SHAPES:
        data = np.random.default_rng(0).normal(size=(n, d))
        test = partial(dhsic_test, data, method="permutation", n_resamples=999)
        test()
        ours = seconds(test, 5 if n < 5000 else 1) / 1000
        few = max(4, 20_000_000 // n**2)
        hyppo = peers.hyppo_per_permutation(data, few)
        r = peers.r_seconds(data, f"dhsic.test(x, matrix.input = TRUE, B = {2 * few})")
        r = r and r / (2 * few + 1)
        times = (show(time, 1e-3) for time in (ours, hyppo, r))
        print_row(n, d, *times, ratio(hyppo, ours), ratio(r, ours))


def other_nulls():
    print_header("Method", "Rows", "Variables", "Ours, ms", "Peer", "Peer, ms", "Ratio")
    for n, d in ((350, 3), (1000, 3), (1000, 10), (3000, 3)):
        data = np.random.default_rng(0).normal(size=(n, d))
        for method in ("bootstrap", "gamma", "eigenvalue")[: 1 if n < 1000 else 3]:
            test = partial(dhsic_test, data, method=method)
            assert test().method == method
            if method == "bootstrap":
                peer, ours = "hyppo, per resample", seconds(test, 3) / 1000
                theirs = peers.hyppo_per_permutation(data, max(4, 20_000_000 // n**2))
            else:
                call, times = f'dhsic.test(x, matrix.input = TRUE, method = "{method}")', 1
                times += 4 * (n <= 1000)
                peer, ours = "R", seconds(test, 9)
                theirs = peers.r_seconds(data, f"for (i in 1:{times}) {call}")
                theirs = theirs and theirs / times
            print_row(method, n, d, show(ours, 1e-3), peer, show(theirs, 1e-3), ratio(theirs, ours))


def weather_ranking():
    weather = datasets.load_weather()
    r = peers.r_ranking(weather.to_numpy(), enumerate_dags(3), 999)
    print_header("Weather ranking", "Ours, s", "R, s", "On R")
    for name, options in (("published procedure", PUBLISHED), ("default", {})):
        flags = [word for option, value in options.items() for word in (f"--{option}", value)]
        for interface, run in (
            ("Python", partial(rank_dags, weather, **options)),
            ("whole command", command("-m", "causalanm", "rank", "example:weather", *flags)),
        ):
            run()
            ours = seconds(run, 5)
            print_row(f"{name}, {interface}", show(ours), show(r), ratio(r, ours))


def start_up():
    print_header("Start-up", "Seconds")
    print_row("`causalanm --help`", show(seconds(command("-m", "causalanm", "--help"), 9)))
    imports = "import pygam, matplotlib.pyplot"
    print_row(f"`{imports}`", show(seconds(command("-c", imports), 9)))
    with tempfile.TemporaryDirectory() as cache:
        rank = command("-m", "causalanm", "rank", "example:weather", NUMBA_CACHE_DIR=cache)
        print_row("compiling, on the first ranking only", show(seconds(rank) - seconds(rank)))


if __name__ == "__main__":
    only = arguments(__doc__).only
    for section in (permutation_tests, other_nulls, weather_ranking, start_up):
        if re.search(only, section.__name__):
            section()
