"""The default verdict and its advice, also on data that no family fits.

Goals: at 5%, a true DAG is rejected at most 7% of the time, and a reversal is the first advice on
it in at most 2%. If a family fits, it passes in 85%. At 500 rows a missing edge is rejected in 90%.
On a DAG with one fault, the right repair is first in 90%.
"""

import re
from functools import partial

import networkx as nx

from benchmarks import situations
from benchmarks.measured_models import MISFIT_FORMS, OWN_FORMS, random_model
from benchmarks.simulation import arguments, print_header, print_row, quick, rates
from benchmarks.verdict_models import CELLS
from causalanm import check_structure, verify_dag

FORMS = dict.fromkeys([*situations.FORMS, "mixed", *MISFIT_FORMS], 500)
FORMS |= dict.fromkeys(OWN_FORMS, 100)
ON_A_TRUE_DAG = "True DAG rejected", "Passes", "A reversal is advised"


def on_a_true_dag(data, dag, **options):
    result = verify_dag(data, dag, **options)
    first = result.diagnose().repairs[:1] if result.rejected else ()
    reversal = any(edit.action == "reverse" for edit in first)
    return result.rejected, result.verdict == "not rejected", reversal


def with_a_fault(dag, action, rng):
    """`dag` with a random edge removed, or reversed where that leaves no cycle."""
    for place in rng.permutation(len(edges := list(dag.edges))):
        damaged = dag.copy()
        damaged.remove_edge(*edges[place])
        damaged.add_edges_from([edges[place][::-1]] * (action == "reverse"))
        if nx.is_directed_acyclic_graph(damaged):
            return damaged


def form_verdicts(form, rng):
    data, dag = random_model(form, rng)
    lacking, options = with_a_fault(dag, "remove", rng), quick(int(rng.integers(2**32)))
    # The verdict begins with this check, so it rejects whatever this does.
    found = check_structure(data, lacking, alpha=0.04, **options).rejected
    found = found or verify_dag(data, lacking, **options).rejected
    return *on_a_true_dag(data, dag, **options), found


def forms(options):
    print_header("5 × 500", "Runs", *ON_A_TRUE_DAG, "Edge missing: rejected")
    for form, runs in FORMS.items():
        if re.search(options.only, name := f"forms {form}"):
            found = rates(partial(form_verdicts, form), name, runs := round(runs * options.scale))
            print_row(form, runs, *(f"{rate:.1%}" for rate in found))


def shape_verdicts(cell, rng):
    model, settings, _ = CELLS[cell]
    return on_a_true_dag(*model(rng), **settings, **quick(rng))


def shapes(options):
    print_header("Table", "Runs", *ON_A_TRUE_DAG)
    for cell, (_, _, runs) in CELLS.items():
        if re.search(options.only, name := f"shapes {cell}"):
            runs = round(runs * options.scale)
            found = rates(partial(shape_verdicts, cell), name, runs, chunk=1)
            print_row(cell, runs, *(f"{rate:.1%}" for rate in found))


def repair(form, action, rng):
    """Whether the damaged DAG is rejected, and whether the first edit gives the true one."""
    data, dag = random_model(form, rng)
    result = verify_dag(data, with_a_fault(dag, action, rng), **quick(rng))
    first = result.diagnose().repairs[:1] if result.rejected else ()
    return result.rejected, any(set(edit.dag.edges) == set(dag.edges) for edit in first)


def advice(options):
    runs = round(60 * options.scale)
    print_header(f"Rejected / of those, right repair first; {runs} runs", "Removed", "Reversed")
    for form in [*situations.FORMS, "mixed"]:
        if re.search(options.only, name := f"advice {form}"):
            found = (
                rates(partial(repair, form, action), f"{name} {action}", runs, chunk=1)
                for action in ("remove", "reverse")
            )
            print_row(form, *(f"{a:.0%} / {b / max(a, 1e-9):.0%}" for a, b in found))


if __name__ == "__main__":
    for section in (forms, shapes, advice):
        section(arguments(__doc__))
