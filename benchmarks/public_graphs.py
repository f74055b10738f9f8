"""The searches on tables that others made, as they come out. Usage: --folder FOLDER [--peers].

The folder may hold, in any subfolder, a folder for each of TABLES with data.csv and graph.txt, and
sachs.csv with sachs-graph.txt; and the studies that studies.py names. What is absent is skipped.
Longer tables are cut to 2,000 random rows. Columns are shuffled and, unless they are whole numbers,
standardised, as their order and variances can give the answer away.

Goals: a mean F1 of 0.60, with no table over 0.10 behind its best peer. At most 16 wrong edges on
all of the light tunnel, and 14 on Sachs. Of the edges between truly adjacent nodes, half are
settled, and at most 8% of those backwards. No settled edge points into a designed input or age.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import search_peers
from benchmarks.graph_scores import Tally, f1, tally
from benchmarks.simulation import print_header, print_row, seeded
from causalanm import discover, read_dag, read_table, structural_hamming_distance

TABLES = (
    "light-tunnel", "sachs", "syntren-1", "syntren-2", "syntren-3", "assembly-3", "assembly-5",
    "asia", "child", "ecoli70", "netsim",
)  # fmt: skip
INPUTS = {
    "rand-insurance": ("lncoins", {}),
    "yacht": ("lcb prism ld bd lb froude hull", {}),
    "airfoil": ("Chord Attack Velocity Frequency", {}),
    "pima": ("Age", {"missing": "drop"}),
}


def load(root, name, most_rows=2000):
    if path := next(root.rglob(f"{name}/data.csv"), None):
        data, truth = read_table(path), read_dag(path.with_name("graph.txt"))
    elif path := next(root.rglob(f"{name}.csv"), None):
        data, truth = read_table(path), read_dag(path.with_name(f"{name}-graph.txt"))
    else:
        return None
    if len(data) > most_rows:
        data = data.sample(most_rows, random_state=0)
    measured = data.select_dtypes(float)
    data = data.assign(**(measured - measured.mean()) / measured.std())
    return data[seeded(name).permutation(list(data))], truth


def ours(root):
    shares = "Adjacent", "Settled", "Backwards"
    print_header(
        "Table",
        "F1",
        "F1 as it leans",
        "Wrong edges",
        *shares,
        "Seconds",
    )
    tallies = []
    for name in TABLES:
        if not (loaded := load(root, name)):
            print_row(name, "skipped")
            continue
        (data, truth), start = loaded, time.perf_counter()
        tallies.append(own := tally(discover(data, verify=False, rng=0), truth))
        took = time.perf_counter() - start
        scores = f"{own.f1:.2f}", f"{own.leaning_f1:.2f}"
        print_row(name, *scores, *own[2:], f"{took:.1f}")
    if tallies:
        mean = Tally(*np.mean(tallies, axis=0))
        rates = f"{mean.settled / mean.adjacent:.0%}", f"{mean.backwards / mean.settled:.1%}"
        scores = f"{mean.f1:.2f}", f"{mean.leaning_f1:.2f}", f"{mean.wrong:.1f}"
        print_row("mean", *scores, "", *rates, "")
    if loaded := load(root, "light-tunnel", 10_000):
        found = discover(loaded[0], verify=False, rng=0).dag
        print(
            "\nWrong edges on the whole light tunnel:",
            structural_hamming_distance(loaded[1], found),
        )


def peers(root):
    print_header("F1", *search_peers.ON_PUBLIC_TABLES)
    for name in TABLES:
        if loaded := load(root, name):
            found = (method(loaded[0]) for method in search_peers.ON_PUBLIC_TABLES.values())
            print_row(name, *("skipped" if e is None else f"{f1(e, loaded[1]):.2f}" for e in found))


def inputs(root):
    print_header("Study", "Edges", "Settled", "Settled into an input")
    for name, (names, options) in INPUTS.items():
        if not (path := next(root.rglob(f"{name}.csv"), None)):
            print_row(name, "skipped")
            continue
        edges = discover(read_table(path), verify=False, rng=0, **options).to_frame()
        settled = edges[edges["settled"]]
        print_row(name, len(edges), len(settled), settled["effect"].isin(names.split()).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--peers", action="store_true", help="run the peers in place of ours")
    options = parser.parse_args()
    for section in (peers,) if options.peers else (ours, inputs):
        section(options.folder)
