"""What a search finds and settles on the traits of real tables, and `orient` on rough pairs.

Goals: at most 3% of the settled edges between truly adjacent nodes point backwards, and at most 5%
of the directions that `orient` asserts.
"""

import re
from functools import partial

import numpy as np

from benchmarks.field_pairs import field_pair, process_pair
from benchmarks.graph_scores import Tally, tally
from benchmarks.measured_models import MISFIT_FORMS, random_model
from benchmarks.network_models import NETWORKS
from benchmarks.simulation import arguments, print_header, print_row, quick, rates
from causalanm import discover, orient

MODELS = NETWORKS | {
    form: partial(random_model, form, n_nodes=8, n_edges=10, n_rows=800)
    for form in ("additive", "mixed", "network", *MISFIT_FORMS)
}
PAIRS = {
    "field": field_pair,
    "random surfaces": process_pair,
    "clumps": partial(process_pair, roughness=2),
}


def _searched(name, rng):
    data, truth = MODELS[name](rng)
    return tally(discover(data, verify=False, rng=rng, workers=1), truth)


def _print_tally(name, values):
    own = Tally(*values)
    shares = f"{own.settled / own.adjacent:.0%}", f"{own.backwards / max(own.settled, 1e-9):.1%}"
    print_row(name, f"{own.wrong:.1f}", f"{own.f1:.2f}", *shares)


def graphs(options):
    runs, found = round(20 * options.scale), []
    print_header(f"{runs} runs", "Wrong edges", "F1", "Settled", "Of those, backwards")
    for name in MODELS:
        if re.search(options.only, f"graphs {name}"):
            found.append(rates(partial(_searched, name), f"graphs {name}", runs, chunk=1))
            _print_tally(name, found[-1])
    if found:
        _print_tally("all", np.mean(found, axis=0))


def _oriented(name, rng):
    data = PAIRS[name](rng)
    result = orient(data["x"], data["y"], **quick(rng))
    return result.cause == "x", "causes" in result.verdict, result.verdict == "y causes x"


def pairs(options):
    runs = round(150 * options.scale)
    print_header(f"orient, {runs} pairs", "Right cause", "Asserted", "Of those, wrong")
    for name in PAIRS:
        if re.search(options.only, f"pairs {name}"):
            right, asserted, wrong = rates(partial(_oriented, name), f"pairs {name}", runs)
            print_row(name, f"{right:.0%}", f"{asserted:.0%}", f"{wrong / max(asserted, 1e-9):.1%}")


if __name__ == "__main__":
    for section in (graphs, pairs):
        section(arguments(__doc__))
