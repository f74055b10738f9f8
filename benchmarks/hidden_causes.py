"""Searches on 10 nodes and 1,000 rows with two or three hidden causes. --folder adds the tunnel.

Goals: confounded pairs with an F1 of 0.8, at most half the false arrows of CAM-UV, and 20× its
speed. Without hidden causes, at most one more wrong edge. At most 3× the time of a plain search.
"""

from functools import partial

import numpy as np

from benchmarks import search_peers
from benchmarks.context_models import with_hidden_causes
from benchmarks.graph_scores import overlap
from benchmarks.peers import installed, ratio, seconds, show
from benchmarks.public_graphs import load
from benchmarks.simulation import print_header, print_row, rates, run_sections, seeded
from causalanm import datasets, discover, structural_hamming_distance

CURVED = [("smooth", "gaussian"), ("sigmoid", "gaussian"), ("smooth", "uniform")]
FORMS = [
    *CURVED,
    ("smooth", "exponential"),
    ("linear", "uniform"),
    "additive",
    "non-additive",
    "network",
    "linear",
]


def _name(form):
    return ", ".join(form) if isinstance(form, tuple) else form


def _ours(data, hidden=True):
    found = discover(data, hidden=hidden, verify=False, rng=0, workers=1)
    return [edge for edge in found.graph.edges if edge[0] in data], found.confounded


def _scores(found, arrows, pairs):
    if found is None:
        return np.nan, np.nan, np.nan
    pairs, own = map(frozenset, pairs), map(frozenset, found[1])
    return len(set(found[0]) - set(arrows)), *overlap(list(own), list(pairs))


def _searched(form, rng):
    data, arrows, pairs = with_hidden_causes(form, rng)
    plain = _scores(_ours(data, hidden=False), arrows, pairs)[0]
    clean, truth, _ = with_hidden_causes(form, rng, 0)
    graphs = (discover(clean, hidden=h, verify=False, rng=0, workers=1).dag for h in (False, True))
    without, looking = (structural_hamming_distance(truth, graph) for graph in graphs)
    return plain, *_scores(_ours(data), arrows, pairs), looking - without


def searches(options):
    runs = round(30 * options.scale)
    arrows = "False arrows: plain", "with hidden"
    print_header(f"{runs} runs", *arrows, "Pairs' F1", "Without any: more wrong edges")
    for form in FORMS:
        plain, own, common, total, cost = rates(partial(_searched, form), _name(form), runs, 1)
        cells = f"{plain:.1f}", f"{own:.1f}", f"{common / total:.2f}", f"{cost:.1f}"
        print_row(_name(form), *cells)


def _beside_peers(form, rng):
    data, arrows, pairs = with_hidden_causes(form, rng)
    return [_scores(m(data), arrows, pairs) for m in (_ours, search_peers.cam_uv, search_peers.fci)]


def peers(options):
    runs = max(1, round(4 * options.scale))
    print_header(f"False arrows / pairs' F1, {runs} runs", "discover", "CAM-UV", "FCI")
    for form in CURVED:
        found = rates(partial(_beside_peers, form), f"peers {form}", runs, chunk=1)
        cells = ("skipped" if np.isnan(a) else f"{a:.1f} / {b / c:.2f}" for a, b, c in found)
        print_row(_name(form), *cells)


def speed(_):
    print_header(
        "Without the final test", "Plain, s", "Hidden, s", "Ratio", "CAM-UV, s", "On CAM-UV"
    )
    for form in CURVED[:2]:
        data = with_hidden_causes(form, seeded(f"speed {form}"))[0]
        search = partial(discover, data, verify=False, rng=0)
        plain, own = (seconds(partial(search, hidden=hidden), 3) for hidden in (False, True))
        peer = seconds(partial(search_peers.cam_uv, data)) if installed("lingam") else None
        times = show(plain), show(own), f"{own / plain:.1f}×", show(peer), ratio(peer, own)
        print_row(_name(form), *times)


def public(options):
    tables = {
        "weather": datasets.load_weather(),
        "six columns": datasets.load_weather(extended=True),
    }
    if loaded := options.folder and load(options.folder, "light-tunnel", 10_000):
        tables["light tunnel"] = loaded[0]
    print_header("Table", "Confounded pairs")
    for name, data in tables.items():
        print_row(name, "; ".join(map(" <-> ".join, _ours(data)[1])) or "none")


if __name__ == "__main__":
    run_sections(__doc__, searches, peers, speed, public)
