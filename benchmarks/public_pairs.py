"""`orient` on public cause-effect pairs, reported as it comes out. Usage: --folder FOLDER.

The folder may hold, in any subfolder, truth.csv (file, cause and weight) beside the Tübingen pairs
with columns x and y, and SIM.npy, SIM-G.npy and LS.npy in the shape (pairs, 2, rows), cause first.
They are by Mooij et al. (2016) and Tagasovska et al. (2020). What is absent is skipped.

Goals: an accuracy of 0.75 on Tübingen, 0.85 on SIM and SIM-G, and 0.98 on LS. At most 5% of the
asserted directions are wrong on each.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulation import print_header, print_row, quick
from causalanm import InputError, orient, read_table


def _outcome(columns):
    """Whether the first column comes out as the cause, and the kind of verdict."""
    try:
        result = orient(*map(np.asarray, columns), **quick(0))
    except InputError:
        return False, "refused"
    return result.cause == "x", "asserted" if "causes" in result.verdict else result.verdict


def tuebingen(path):
    truth = pd.read_csv(path)
    tables = (read_table(path.parent / name) for name in truth["file"])
    orders = ("xy" if cause == "x" else "yx" for cause in truth["cause"])
    return [[t[c] for c in order] for t, order in zip(tables, orders, strict=True)], truth["weight"]


def report(name, pairs, weights=None):
    weights = np.ones(len(pairs)) if weights is None else np.asarray(weights)
    with ProcessPoolExecutor() as pool:
        right, kinds = map(np.array, zip(*pool.map(_outcome, pairs), strict=True))
    for kind in ("all", *sorted(set(kinds))):
        rows = (kinds == kind) | (kind == "all")
        accuracy = np.average(right[rows], weights=weights[rows])
        print_row(name, kind, rows.sum(), np.sum(~right[rows]), f"{accuracy:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    root = parser.parse_args().folder
    print_header("Set", "Verdict", "Pairs", "Wrong", "Weighted accuracy")
    for name in ("Tübingen", "SIM", "SIM-G", "LS"):
        path = next(root.rglob("truth.csv" if name == "Tübingen" else f"{name}.npy"), None)
        if path is None:
            print_row(name, "skipped", "", "", "")
        elif path.suffix == ".csv":
            report(name, *tuebingen(path))
        else:
            report(name, list(np.load(path).astype(np.float64)))
