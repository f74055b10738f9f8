"""Level and power on the kinds of data that people really have, and reading speed.

Goals: a true DAG is rejected at most 7.5% of the time at 5%; reading and checking takes at most
twice the time of pandas.read_csv.
"""

import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import messy_models as messy
from benchmarks.peers import seconds, show
from benchmarks.simulation import arguments, print_header, print_row, quick, rates
from causalanm import read_table, verify_dag
from causalanm.tables.columns import Table

CELLS = [
    (messy.binary, {}),
    (messy.ordinal, {}),
    (messy.categorical, {}),
    (messy.rounded_effect, {}),
    (messy.all_rounded, {}),
    (messy.wild, {}),
    (messy.autoregressive, {}),
    (messy.autoregressive, {"rows": "series"}),
    (messy.equal_clusters, {"groups": "group"}),
    (messy.unequal_clusters, {"groups": "group"}),
    (messy.changing_spread, {"noise": "location-scale"}),
]


def verdicts(model, n, dag, options, rng):
    result = verify_dag(model(rng, n), dag, **quick(rng), **options)
    return result.rejected, result.verdict == "inconclusive"


def level(options):
    """The wrong DAG lacks the edge b -> c."""
    print_header(
        "Data", "Option", "Rows", "True DAG rejected", "Inconclusive", "Wrong DAG rejected"
    )
    for model, settings in CELLS:
        if re.search(options.only, (name := f"level {model.__name__} {settings}")):
            (false, unsure), (power, _) = (
                rates(
                    partial(verdicts, model, 300, dag, settings), name, round(runs * options.scale)
                )
                for dag, runs in ((messy.TRUE_DAG, 500), (messy.WRONG_DAG, 100))
            )
            option = "".join(f"{key}={value}" for key, value in settings.items())
            print_row(model.__name__, option, 300, f"{false:.1%}", f"{unsure:.1%}", f"{power:.0%}")


def reading(options):
    if not re.search(options.only, "reading"):
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        values = np.random.default_rng(0).normal(size=(1_000_000, 10))
        np.savetxt(path, values, "%.6g", ",", header=",".join("abcdefghij"), comments="")

        def read_and_check():
            table = Table(read_table(path))
            table.select(table.names, fewest_rows=20, distinct=True)

        ours, theirs = seconds(read_and_check, 3), seconds(partial(pd.read_csv, path), 3)
    print_header("1,000,000 × 10", "Read and checked, s", "pandas.read_csv, s", "Ratio")
    print_row("CSV", show(ours), show(theirs), f"{ours / theirs:.2f}")


if __name__ == "__main__":
    for section in (level, reading):
        section(arguments(__doc__))
