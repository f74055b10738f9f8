"""The intervals of `estimate_effect`, and its error and speed beside DoWhy's gcm.

Goals: 95% intervals cover 92-98% of the time on each form in our families, and at least 90% on the
others. On linear Gaussian data they are at most 1.5× as wide as least squares'. The error is no
larger than gcm's, at 20× its speed with intervals. --folder adds the RAND experiment.
"""

import warnings
from functools import partial

import networkx as nx
import numpy as np

from benchmarks.effect_models import GRAPHS, IN_FAMILY, OUTSIDE, VALUES, with_known_effect
from benchmarks.peers import installed, ratio, seconds, show
from benchmarks.simulation import print_header, print_row, rates, run_sections, seeded
from benchmarks.studies import STUDIES
from causalanm import estimate_effect, read_table


def _ours(data, graph):
    groups = "cluster" if graph == "clusters" else None
    return estimate_effect(data, GRAPHS[graph], "x", "y", values=VALUES, groups=groups, rng=0)


def _least_squares_width(data):
    design = np.c_[data[["x", "z", "w"]], np.ones(len(data))]
    variance = np.linalg.lstsq(design, data["y"], rcond=None)[1][0] / (len(data) - 4)
    return 2 * 1.96 * np.ptp(VALUES) * np.sqrt(variance * np.linalg.inv(design.T @ design)[0, 0])


def _covered(form, graphs, n_rows, rng):
    data, truth = with_known_effect(form, graph := rng.choice(graphs), n_rows, rng)
    low, high = _ours(data, graph).interval
    return low < truth < high, (high - low) / _least_squares_width(data)


def coverage(options):
    runs, plain = round(400 * options.scale), ["confounders", "mediator"]
    cells = [(form, plain) for form in (*IN_FAMILY, *OUTSIDE)]
    cells += [("additive", ["clusters"]), ("yes or no", ["clusters"]), ("additive", ["series"])]
    print_header(f"Coverage, {runs} runs", "300 rows", "3,000 rows")
    for form, graphs in cells:
        name = form if graphs == plain else f"{form}, {graphs[0]}"
        found = [
            rates(partial(_covered, form, graphs, n), f"{name} {n}", runs, 20) for n in (300, 3000)
        ]
        print_row(name, *(f"{covered:.1%}" for covered, _ in found))
        if form == "linear":
            print_row("its width over least squares'", *(f"{width:.2f}" for _, width in found))


def gcm(data, graph, *, interval=False):
    """With its own choice of mechanisms, and for an interval its default 20 refits."""
    from dowhy import gcm

    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(-1 if interval else 1)
    paths = (each.split(" -> ") for each in GRAPHS[graph].split("; "))
    dag = nx.DiGraph(edge for path in paths for edge in nx.utils.pairwise(path))
    model, data = gcm.StructuralCausalModel(dag), data[list(dag)]
    low, high = ({"x": lambda _, value=value: value} for value in VALUES)
    query = {
        "target_node": "y",
        "interventions_alternative": high,
        "interventions_reference": low,
        "num_samples_to_draw": 20_000,
    }
    with warnings.catch_warnings(action="ignore"):
        gcm.auto.assign_causal_mechanisms(model, data)
        if interval:
            return gcm.confidence_intervals(
                gcm.fit_and_compute(gcm.average_causal_effect, model, data, **query)
            )
        gcm.fit(model, data)
        return gcm.average_causal_effect(model, **query)


def _squared_errors(form, rng):
    data, truth = with_known_effect(
        form, graph := rng.choice(["confounders", "mediator"]), 1000, rng
    )
    theirs = gcm(data, graph) if installed("dowhy") else np.nan
    return (np.array([_ours(data, graph).estimate, theirs]) - truth) ** 2


def errors(options):
    runs, found = round(10 * options.scale), []
    print_header(f"Root mean square error, 1,000 rows, {runs} runs", "estimate_effect", "gcm")
    for form in ("linear", "additive", "interaction", "multiplicative", "spread", "network"):
        found.append(rates(partial(_squared_errors, form), f"errors {form}", runs, chunk=1))
        print_row(form, *("skipped" if np.isnan(e) else f"{e:.3f}" for e in np.sqrt(found[-1])))
    print_row("all", *(f"{each:.3f}" for each in np.sqrt(np.mean(found, axis=0))))


def speed(_):
    print_header("With an interval", "Ours, s", "With the verdict, s", "gcm, s", "Ratio")
    for n_rows in (300, 3000):
        data = with_known_effect("interaction", "mediator", n_rows, seeded("speed"))[0]
        own = seconds(partial(_ours, data, "mediator"), 3)
        whole = seconds(lambda d=data: _ours(d, "mediator").verification, 3)
        peer = partial(gcm, data, "mediator", interval=True)
        theirs = seconds(peer) if installed("dowhy") else None
        print_row(f"{n_rows:,} rows", show(own), show(whole), show(theirs), ratio(theirs, own))


def rand(options):
    if path := options.folder and next(options.folder.rglob("rand-insurance.csv"), None):
        dag = STUDIES["rand-insurance"][0]
        effect = estimate_effect(
            read_table(path), dag, "lncoins", "mdvis", values=(0, 4.564), rng=0
        )
        print("\nRAND: {:.2f} ({:.2f} to {:.2f})".format(effect.estimate, *effect.interval))


if __name__ == "__main__":
    run_sections(__doc__, coverage, errors, speed, rand)
