"""Errors and speed of the searches, beside the peers that are installed.

Goals: discover has at most a fifth of CAM's structural Hamming distance, and in no family is over
one edge behind the best peer; resit is as accurate as lingam's. At 10 × 500, discover is 20× CAM
and 6× lingam's RESIT, and resit is 5× lingam's. 100 × 1,000 and 20 × 100,000 take at most 4 GiB and
ten times CAM's time at 10 × 500. At 30 × 600, wrong edges are at most 15% of the true ones.
Independent columns give no edge in 95% of runs, and orient is right on 95% of simulated pairs.
"""

import re
from functools import partial

import numpy as np

from benchmarks import peers, search_peers
from benchmarks.peers import alone, ratio, seconds, show
from benchmarks.simulation import N_RESAMPLES, arguments, print_header, print_row, rates, seeded
from causalanm import discover, orient, resit, structural_hamming_distance
from causalanm.datasets import random_dag, simulate
from causalanm.datasets.simulation import NOISES

FAMILIES = [
    ("smooth", "gaussian"),
    ("sigmoid", "gaussian"),
    ("linear", "uniform"),
    ("smooth", "exponential"),
    ("linear", "t3"),
    ("smooth", "cauchy"),
    ("interacting", "gaussian"),
]
OURS = {
    "discover": lambda data: discover(data, verify=False, rng=0, workers=1).dag,
    "resit": lambda data: resit(data, verify=False, rng=0, workers=1).dag,
}


def model(rng, d, n, functions="smooth", noise="gaussian", n_edges=None):
    """By default, 1.5 edges a node. The weakest effects have 0.3 times the noise's spread."""
    dag = random_dag(d, n_edges or 3 * d // 2, rng=rng)
    return simulate(dag, n, functions=functions, noise=noise, strength=(0.3, 2), rng=rng), dag


def distances(methods, data, dag):
    found = (method(data) for method in methods)
    return [np.nan if each is None else structural_hamming_distance(dag, each) for each in found]


def show_mean(value):
    return "skipped" if np.isnan(value) else f"{value:.1f}"


def _beside_peers(family, rng):
    return distances((OURS | search_peers.PEERS).values(), *model(rng, 10, 500, *family))


def errors(scale):
    runs = round(4 * scale)
    print_header(f"Mean wrong edges, 10 × 500, {runs} runs", *OURS, *search_peers.PEERS)
    table = []
    for family in FAMILIES:
        table.append(rates(partial(_beside_peers, family), f"errors {family}", runs, chunk=1))
        print_row(", ".join(family), *map(show_mean, table[-1]))
    print_row("all", *map(show_mean, np.mean(table, axis=0)))


def _wrong_share(family, rng):
    return distances([OURS["discover"]], *model(rng, 30, 600, *family))[0] / 45


def thirty_nodes(scale):
    runs = round(4 * scale)
    print_header(f"30 × 600, {runs} runs", "Wrong edges, of the true ones")
    for family in FAMILIES:
        wrong = rates(partial(_wrong_share, family), f"thirty {family}", runs, chunk=1)
        print_row(", ".join(family), f"{wrong:.1%}")


def _is_empty(noise, d, n, rng):
    return not discover(NOISES[noise](rng, (n, d)), verify=False, rng=rng, workers=1).graph.edges


def independent_columns(scale):
    sizes = [(3, 100), (5, 1000), (10, 200)]
    print_header(
        f"No edge found, of {round(100 * scale)} runs", *(f"{d} × {n:,}" for d, n in sizes)
    )
    for noise in NOISES:
        found = [
            rates(partial(_is_empty, noise, *size), f"empty {noise} {size}", round(100 * scale))
            for size in sizes
        ]
        print_row(noise, *(f"{rate:.1%}" for rate in found))


def _oriented(changing_spread, rng):
    functions = str(rng.choice(["smooth", "sigmoid"]))
    noise = str(rng.choice(["gaussian", "t3", "uniform", "exponential"]))
    shape = {"functions": functions, "noise": noise, "changing_spread": changing_spread}
    data = simulate("x -> y", 500, **shape, rng=rng)
    result = orient(data["x"], data["y"], n_resamples=N_RESAMPLES, rng=rng, workers=1)
    return result.cause == "x", result.verdict == "x causes y", result.verdict == "y causes x"


def pairs(scale):
    print_header("orient, 300 pairs of 500 rows", "Right cause", "Right verdict", "Wrong verdict")
    for name in ("additive", "location-scale"):
        found = rates(partial(_oriented, name != "additive"), name, round(300 * scale))
        print_row(name, *(f"{rate:.1%}" for rate in found))


def _searching(d, n):
    return partial(discover, model(seeded("large"), d, n)[0], verify=False)


def speed(_):
    print_header(
        "10 × 500",
        "discover, s",
        "resit, s",
        "CAM, s",
        "lingam RESIT, s",
        "discover on CAM",
        "discover on lingam",
        "resit on lingam",
    )
    for family in FAMILIES[:4]:
        data = model(seeded(f"speed {family}"), 10, 500, *family)[0]
        ours = [seconds(partial(search, data, verify=False), 5) for search in (discover, resit)]
        cam = search_peers.cam_seconds(data)
        search_peers.lingam_resit(data.iloc[:50, :2])
        lingam = peers.installed("lingam") and seconds(partial(search_peers.lingam_resit, data))
        gains = ratio(cam, ours[0]), *(ratio(lingam or None, each) for each in ours)
        print_row(", ".join(family), *map(show, [*ours, cam, lingam or None]), *gains)
    print_header("discover", "Seconds", "Peak GiB")
    for d, n in ((15, 500), (30, 600), (100, 1000), (20, 100_000)):
        took, gibibytes = alone(partial(_searching, 4, 100), partial(_searching, d, n))
        print_row(f"{d} × {n:,}", show(took), f"{gibibytes:.2f}")


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (errors, thirty_nodes, independent_columns, pairs, speed):
        if re.search(options.only, section.__name__):
            section(options.scale)
