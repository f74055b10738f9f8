"""Searches and verdicts across three to five environments. --folder adds two public tables.

Goals, on 10 nodes: at most half the wrong edges of a search without the label, and the targets with
an F1 of 0.9. A true DAG is rejected in at most 7%, and one with an edge beside a target reversed in
90%. A search takes at most 3× a plain one. At most 14 wrong edges on Sachs' conditions, and 17 on
the light tunnel's regimes.
"""

from functools import partial
from itertools import product

import networkx as nx
import numpy as np

from benchmarks.context_models import in_environments
from benchmarks.graph_scores import overlap, tally
from benchmarks.peers import seconds
from benchmarks.public_graphs import load
from benchmarks.simulation import print_header, print_row, quick, rates, run_sections, seeded
from causalanm import discover, structural_hamming_distance, verify_dag

FORMS = ("linear", "non-additive")
CELLS = [*product(FORMS, ("shifted", "replaced")), ("linear", "fixed"), ("linear", "everywhere")]


def _searched(cell, rng):
    data, dag, targets = in_environments(*cell, rng)
    search = partial(discover, verify=False, rng=rng, workers=1)
    pooled = structural_hamming_distance(dag, search(data.drop(columns="env")).dag)
    told = search(data, environments="env", targets=targets).dag
    own = tally(found := search(data, environments="env"), dag)
    common = overlap(found.targets, [node for nodes in targets.values() for node in nodes])
    return pooled, own.wrong, structural_hamming_distance(dag, told), *common, *own[3:]


def searches(options):
    runs = round(30 * options.scale)
    wrong = "Wrong edges: pooled", "with the label", "with the targets too"
    print_header(f"{runs} runs", *wrong, "Targets' F1", "Settled", "Of those, backwards")
    for cell in CELLS:
        *wrong, common, total, adjacent, settled, backwards = rates(
            partial(_searched, cell), f"search {cell}", runs, chunk=1
        )
        shares = f"{common / total:.2f}", f"{settled / adjacent:.0%}", f"{backwards / settled:.1%}"
        print_row(", ".join(cell), *(f"{each:.1f}" for each in wrong), *shares)


def _with_an_edge_turned(dag, targets, rng):
    """If it can be, one whose reverse implies the same independences, which is the hardest."""
    acted = {node for nodes in targets.values() for node in nodes}
    beside = [edge for edge in dag.edges if acted.intersection(edge)]
    turned = {(a, b): nx.DiGraph([(b, a), *(set(dag.edges) - {(a, b)})]) for a, b in beside}
    valid = [edge for edge in beside if nx.is_directed_acyclic_graph(turned[edge])]
    covered = [(a, b) for a, b in valid if {*dag.pred[a], a} == set(dag.pred[b])]
    if not (edges := covered or valid):
        return None
    wrong = turned[edges[rng.integers(len(edges))]]
    wrong.add_nodes_from(dag)
    return wrong


def _judged(cell, rng):
    wrong = None
    while wrong is None:
        data, dag, targets = in_environments(*cell, rng)
        wrong = _with_an_edge_turned(dag, targets, rng)
    told = targets if rng.random() < 0.5 else None
    true, turned = (
        verify_dag(data, g, environments="env", targets=told, **quick(rng)) for g in (dag, wrong)
    )
    return true.rejected, true.verdict == "not rejected", turned.rejected


def verdicts(options):
    print_header(
        "Targets named in half", "Runs", "True DAG rejected", "Passes", "Reversed: rejected"
    )
    for cell in CELLS:
        runs = round((100 if cell in CELLS[:4] else 40) * options.scale)
        found = rates(partial(_judged, cell), f"verdicts {cell}", runs, chunk=1)
        print_row(", ".join(cell), runs, *(f"{rate:.0%}" for rate in found))


def speed(_):
    print_header("10 × 1,200", "Plain, s", "With environments, s", "Ratio")
    for cell in CELLS[:4]:
        data = in_environments(*cell, seeded(f"speed {cell}"), n_environments=4)[0]
        plain = seconds(lambda d=data: discover(d.drop(columns="env"), rng=0).edges, 2)
        own = seconds(lambda d=data: discover(d, environments="env", rng=0).edges, 2)
        print_row(", ".join(cell), f"{plain:.2f}", f"{own:.2f}", f"{own / plain:.1f}×")


def public(options):
    print_header("Table", "Wrong edges: pooled", "with the label", "Edges", "Targets", "Seconds")
    for name in ("sachs-conditions", "light-tunnel-regimes"):
        if not (loaded := options.folder and load(options.folder, name, np.inf)):
            print_row(name, "skipped")
            continue
        (data, truth), found = loaded, []
        search = partial(discover, verify=False, rng=0)
        took = seconds(lambda: found.append(search(data, environments="condition")))  # noqa: B023
        graphs = search(data.drop(columns="condition")).dag, found[0].dag
        wrong = (structural_hamming_distance(truth, graph) for graph in graphs)
        print_row(name, *wrong, len(graphs[1].edges), len(found[0].targets), f"{took:.0f}")


if __name__ == "__main__":
    run_sections(__doc__, searches, verdicts, speed, public)
