"""Repeating an experiment on all cores, with seeds fixed by the experiment's name."""

import argparse
import re
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

# The smallest count at which a permutation test has size exactly 5% and a floor well below it.
N_RESAMPLES = 99
PUBLISHED = {"test": "dhsic", "regressor": "gam", "null": "residuals"}


def seeded(name, run=0):
    return np.random.default_rng([zlib.crc32(name.encode()), run])


def quick(rng):
    """The options of one run, among many that share the cores."""
    return {"n_resamples": N_RESAMPLES, "rng": rng, "workers": 1}


def _seeded(experiment, name, run):
    return experiment(seeded(name, run))


def rates(experiment, name, runs, chunk=5):
    """The mean outcomes of `experiment(rng)` over `runs` runs."""
    with ProcessPoolExecutor() as pool:
        outcomes = pool.map(partial(_seeded, experiment, name), range(runs), chunksize=chunk)
        return np.mean(list(outcomes), axis=0)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="share of the runs to make")
    parser.add_argument("--only", default="", help="run the cells whose name matches this pattern")
    parser.add_argument("--folder", type=Path, help="where any public tables are")
    return parser.parse_args()


def run_sections(description, *sections):
    """Those whose name matches --only. Each takes the options."""
    options = arguments(description)
    for section in sections:
        if re.search(options.only, section.__name__):
            section(options)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
