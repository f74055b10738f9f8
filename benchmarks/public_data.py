"""The searches on public data, reported as they come out. Usage: --folder FOLDER.

The folder may hold tuebingen/ (the pairs of Mooij et al. 2016, each with columns x and y, and
truth.csv with file, cause and weight), sachs.csv with sachs-graph.txt, and other tables NAME.csv
with their true DAG in NAME.graph.txt, in any subfolder. What is absent is skipped.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import search_peers
from benchmarks.search import OURS, distances, show_mean
from benchmarks.simulation import N_RESAMPLES, print_header, print_row
from causalanm import InputError, orient, read_dag, read_table


def _orient(path):
    pair = read_table(path)
    try:
        result = orient(pair["x"], pair["y"], n_resamples=N_RESAMPLES, rng=0, workers=1)
    except InputError:
        return "", "refused"
    return result.cause, result.verdict


def tuebingen(folder):
    truth = pd.read_csv(folder / "truth.csv")
    with ProcessPoolExecutor() as pool:
        causes, verdicts = zip(*pool.map(_orient, map(folder.joinpath, truth["file"])), strict=True)
    right = truth["cause"] == list(causes)
    print_header("Tübingen pairs", "Pairs", "Weighted accuracy")
    kinds = np.array(["one direction fits" if "causes" in each else each for each in verdicts])
    for kind, rows in [("all", kinds == kinds), *((k, kinds == k) for k in sorted(set(kinds)))]:
        print_row(kind, rows.sum(), f"{np.average(right[rows], weights=truth['weight'][rows]):.2f}")


def sachs(folder):
    methods = OURS | search_peers.PEERS | {"GES": search_peers.ges, "no edges": lambda _: []}
    data, dag = read_table(folder / "sachs.csv"), read_dag(folder / "sachs-graph.txt")
    print_header("Wrong edges", *methods)
    print_row("Sachs", *map(show_mean, distances(methods.values(), data, dag)))


def known_graphs(graphs):
    tables = (read_table(str(path).replace(".graph.txt", ".csv")) for path in graphs)
    found = [distances(OURS.values(), t, read_dag(g)) for t, g in zip(tables, graphs, strict=True)]
    print_header("Mean wrong edges", *OURS)
    print_row(f"{len(graphs)} tables", *(f"{mean:.2f}" for mean in np.mean(found, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    root = parser.parse_args().folder
    for section, marker in ((tuebingen, "truth.csv"), (sachs, "sachs.csv")):
        if found := next(root.rglob(marker), None):
            section(found.parent)
        else:
            print(f"{section.__name__}: skipped")
    if graphs := sorted(root.rglob("*.graph.txt")):
        known_graphs(graphs)
