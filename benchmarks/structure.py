"""Level, power and speed of the conditional test and the structure check.

Goals: at 5%, the test rejects a true statement 2-7% of the time, and the check a true DAG at most
7%. At 500 rows a missing edge is found in 90% of runs. The test is 100× causal-learn's KCI at 2,000
rows, the check 100× DoWhy's falsify_graph, and a whole verification 10×.
"""

import re
import warnings
from functools import partial

import networkx as nx

from benchmarks import situations
from benchmarks.conditional_models import FORKS, fork
from benchmarks.designs import CELLS
from benchmarks.measured_models import OWN_FORMS, random_model
from benchmarks.peers import installed, ratio, seconds, show
from benchmarks.simulation import arguments, print_header, print_row, quick, rates, seeded
from causalanm import check_structure, conditional_independence_test, verify_dag

FORK_SIZES = {100: 500, 500: 500, 3000: 100}
FORMS = [*situations.FORMS, "mixed", *OWN_FORMS]


def fork_rejected(name, n, rng):
    data, given = fork(name, n, rng)
    return conditional_independence_test(data, "x", "y", given, **quick(rng)).rejected


def forks(options):
    print_header("True statement rejected", *(f"{n:,} rows" for n in FORK_SIZES))
    for name in FORKS:
        if re.search(options.only, f"forks {name}"):
            found = (
                rates(partial(fork_rejected, name, n), f"{name} {n}", round(runs * options.scale))
                for n, runs in FORK_SIZES.items()
            )
            print_row(name, *(f"{rate:.1%}" for rate in found))


def beside_peers(name, rng):
    from causallearn.utils.cit import CIT

    data, given = fork(name, 500, rng)
    codes = data.apply(lambda own: own if own.dtype == float else own.factorize(sort=True)[0])
    with warnings.catch_warnings(action="ignore"):
        tests = (CIT(codes.to_numpy(float), method) for method in ("kci", "rcit"))
        return [test(0, 1, list(range(2, 2 + len(given)))) <= 0.05 for test in tests]


def peers(options):
    print_header("True statement rejected, 500 rows", "KCI", "RCIT")
    for name in FORKS:
        if re.search(options.only, f"peers {name}") and not installed("causallearn"):
            print_row(name, "skipped", "skipped")
        elif re.search(options.only, f"peers {name}"):
            found = rates(partial(beside_peers, name), f"{name} 500", round(50 * options.scale))
            print_row(name, *(f"{rate:.0%}" for rate in found))


def dag_verdicts(form, rng):
    """On the true DAG, on that with a node hidden, and on that without one of its edges."""
    data, dag = random_model(form, rng)
    hidden, lacking = dag.copy(), dag.copy()
    hidden.nodes[max(dag, key=dag.out_degree)]["latent"] = True
    lacking.remove_edge(*list(dag.edges)[rng.integers(len(dag.edges))])
    return [check_structure(data, g, **quick(rng)).rejected for g in (dag, hidden, lacking)]


def dags(options):
    print_header("Rejected, 5 × 500", "True DAG", "With a latent node", "Edge missing")
    for form in FORMS:
        if re.search(options.only, name := f"dags {form}"):
            found = rates(partial(dag_verdicts, form), name, round(500 * options.scale))
            print_row(form, *(f"{rate:.1%}" for rate in found))


def design_verdicts(model, settings, rng):
    tables = (model(rng, link) for link in (0, 1))
    return [check_structure(t, "x; y", **settings, **quick(rng)).rejected for t in tables]


def designs(options):
    print_header("Design", "Option", "Unrelated: rejected", "Related: rejected")
    for model, settings in CELLS:
        if re.search(options.only, name := f"designs {model.__name__} {settings}"):
            found = rates(
                partial(design_verdicts, model, settings), name, round(500 * options.scale)
            )
            given = ", ".join(settings).replace("rows", "series")
            print_row(model.__name__.replace("_", " "), given, *(f"{rate:.1%}" for rate in found))


def _kci_seconds(data):
    if not installed("causallearn"):
        return None
    from causallearn.utils.cit import CIT

    return seconds(lambda: CIT(data.to_numpy(), "kci")(0, 1, range(2, data.shape[1])))


def _falsify_seconds(data, dag):
    if not installed("dowhy"):
        return None
    from dowhy.gcm.falsify import falsify_graph

    with warnings.catch_warnings(action="ignore"):
        return seconds(partial(falsify_graph, nx.DiGraph(dag), data, show_progress_bar=False))


def speed(options):
    if not re.search(options.only, "speed"):
        return
    print_header("Job", "Ours, s", "Peer, s", "Ratio")
    for name in ("kink, little noise", "product", "largest of three"):
        data, given = fork(name, 2000, seeded("speed"))
        ours = seconds(partial(conditional_independence_test, data, "x", "y", given), 9)
        job, peer = f"test, 2,000 rows, {len(given)} given; KCI", _kci_seconds(data)
        print_row(job, show(ours), show(peer), ratio(peer, ours))
    for d, n in ((5, 500), (10, 1000)):
        data, dag = random_model("additive", seeded(f"speed {d}"), d, round(1.2 * d), n)
        times = {
            f.__name__: seconds(partial(f, data, dag), 5) for f in (check_structure, verify_dag)
        }
        peer = _falsify_seconds(data, dag)
        for job, ours in times.items():
            print_row(
                f"{job}, {d} × {n:,}; falsify_graph", show(ours), show(peer), ratio(peer, ours)
            )


if __name__ == "__main__":
    for section in (forks, peers, dags, designs, speed):
        section(arguments(__doc__))
