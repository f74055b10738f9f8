"""Searches and verdicts on series of 5 to 10 variables, 1,000 rows and up to three lags.

Goals: on nonlinear series at most half the wrong edges of PCMCI+ with partial correlation and of
VARLiNGAM, and on linear ones no more than the better. 20× the speed of PCMCI+ with a nonparametric
test, and at most 3× the time of a plain search. Independent series get a cross edge in at most 7%.
"""

from functools import partial

import numpy as np

from benchmarks import search_peers
from benchmarks.context_models import series
from benchmarks.graph_scores import wrong_edges
from benchmarks.peers import installed, ratio, seconds, show
from benchmarks.search import model, show_mean
from benchmarks.simulation import print_header, print_row, quick, rates, run_sections, seeded
from causalanm import discover, independence_test, verify_dag

CELLS = {
    "nonlinear": {"linear": False},
    "linear": {"linear": True},
    "nonlinear, 25 groups of 40": {"linear": False, "n_groups": 25},
    "linear, 100 groups of 10": {"linear": True, "n_groups": 100, "most_lag": 2},
}


def _grouped(data):
    return {"groups": "group"} if "group" in data else {}


def _searched(shape, rng):
    data, truth, lags = series(rng=rng, **shape)
    found = discover(data, lags=lags, verify=False, rng=rng, workers=1, **_grouped(data))
    edges = [[*found.edges, *(edge[::-1] for edge in found.undecided)]]
    for peer in (search_peers.pcmci_plus, search_peers.var_lingam):
        edges.append(None if "group" in data else peer(data, lags))
    return len(truth), *(np.nan if each is None else wrong_edges(each, truth) for each in edges)


def searches(options):
    runs = round(40 * options.scale)
    print_header(f"Wrong edges, {runs} runs", "True edges", "discover", "PCMCI+", "VARLiNGAM")
    for name, shape in CELLS.items():
        print_row(name, *map(show_mean, rates(partial(_searched, shape), name, runs, chunk=1)))


def _unrelated(rng):
    data, _, lags = series(True, rng, n_links=0)
    summary = discover(data, lags=lags, verify=False, rng=rng, workers=1).summary
    test = independence_test(data.iloc[:, :2], lags=lags, **quick(rng))
    return any(a != b for a, b in summary.edges), test.rejected


def unrelated(options):
    runs = round(200 * options.scale)
    print_header("Independent series", "discover draws a cross edge", "The test of two rejects")
    print_row(f"{runs} runs", *(f"{rate:.1%}" for rate in rates(_unrelated, "unrelated", runs)))


def _judged(shape, rng):
    data, truth, _ = series(rng=rng, n_nodes=4, **shape)
    check = partial(verify_dag, data, **quick(rng), **_grouped(data))
    true, lacking = check(truth), check("; ".join([*map(" -> ".join, truth[:-1]), truth[-1][0]]))
    return true.rejected, true.verdict == "not rejected", lacking.rejected


def verdicts(options):
    runs = round(100 * options.scale)
    print_header(f"4 series, {runs} runs", "True DAG rejected", "Passes", "Edge missing: rejected")
    for name, shape in CELLS.items():
        found = rates(partial(_judged, shape), f"verdicts {name}", runs, chunk=1)
        print_row(name, *(f"{rate:.0%}" for rate in found))


def speed(_):
    print_header("1,000 rows", "Plain, s", "With lags, s", "Ratio")
    for d, lags in ((5, 1), (5, 3), (10, 1), (10, 3)):
        data, plain = series(False, seeded("speed"), d, lags)[0], model(seeded("speed"), d, 1000)[0]
        base = seconds(lambda t=plain: discover(t, rng=0).edges, 2)
        own = seconds(lambda t=data, k=lags: discover(t, lags=k, rng=0).edges, 2)
        print_row(f"{d} variables, {lags} lags", show(base), show(own), f"{own / base:.1f}×")


def nonparametric(_):
    print_header("5 variables, 1 lag", "discover, s", "PCMCI+ with GPDC, s", "Ratio")
    data = series(False, seeded("speed"), 5, 1)[0]
    own = seconds(lambda: discover(data, lags=1, verify=False, rng=0).edges, 3)
    peer = partial(search_peers.pcmci_plus, data, 1, nonparametric=True)
    theirs = seconds(peer) if installed("tigramite") else None
    print_row("1,000 rows", show(own), show(theirs), ratio(theirs, own))


if __name__ == "__main__":
    run_sections(__doc__, searches, unrelated, verdicts, speed, nonparametric)
