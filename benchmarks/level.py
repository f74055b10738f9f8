"""How often verify_dag rejects true and wrong DAGs at 5%, beside the published procedure.

Goals: the default rejects a true DAG 2-7% of the time, has at least the published procedure's
power under Gaussian noise, and finds one strong missing edge among 10 or 30 nodes 90% of the time.
"""

import re
from functools import partial

from benchmarks import models
from benchmarks.simulation import N_RESAMPLES, PUBLISHED, arguments, print_header, print_row, rates
from causalanm import verify_dag

NOISES = ["gaussian", "t3", "exponential", "lognormal", "uniform"]
SIZES = [(3, 100, 1000), (3, 500, 1000), (5, 200, 1000), (10, 100, 1000), (3, 2000, 400)]
SIZES += [(10, 2000, 150)]

# (noise, functions, nodes, rows, complete DAG), runs
TRUE_CELLS = [((noise, "mixed", d, n, False), runs) for d, n, runs in SIZES for noise in NOISES]
TRUE_CELLS += [
    ((noise, "wiggly", d, n, False), runs)
    for d, n, runs in [(3, 100, 1000), (4, 300, 1000), (3, 2000, 400)]
    for noise in ["t3", "lognormal"]
]
TRUE_CELLS += [
    (("t3", "wiggly", 10, 300, False), 400),
    (("cauchy", "mixed", 3, 200, False), 1000),
    (("gaussian", "cos", 10, 100, True), 400),
    (("t3", "wiggly", 5, 100, True), 400),
    (("t3", "mixed", 3, 20_000, False), 150),
    (("lognormal", "mixed", 3, 20_000, False), 150),
    (("gaussian", "mixed", 3, 100_000, False), 40),
]

WRONG_CELLS = [
    (models.reversed_dag, "cos", 3, 100),
    (models.reversed_dag, "abs", 3, 100),
    (models.reversed_dag, "mixed", 3, 100),
    (models.reversed_dag, "sin 2x", 3, 100),
    (models.reversed_dag, "cos", 5, 100),
    (models.missing_edge, "weak", 3, 100),
    (models.missing_edge, "weak", 5, 200),
    (models.missing_edge, "square", 10, 150),
    (models.missing_edge, "square", 30, 150),
]


def rejections(model, settings, rng):
    """Whether the default and the published procedure reject, on the same data."""
    data, dag = model(rng, *settings)
    shared = {"n_resamples": N_RESAMPLES, "rng": rng, "workers": 1}
    return [verify_dag(data, dag, **shared, **options).rejected for options in ({}, PUBLISHED)]


def main():
    options = arguments(__doc__)
    print_header("Noise", "Functions", "Nodes", "Rows", "Runs", "Default", "Published", "Goal")
    for settings, runs in TRUE_CELLS:
        if re.search(options.only, name := f"true {settings}"):
            runs = round(runs * options.scale)
            ours, published = rates(partial(rejections, models.true_dag, settings), name, runs)
            noise, functions, d, n, complete = settings
            nodes = f"{d}, all edges" if complete else d
            goal = "met" if 0.02 <= ours <= 0.07 else "missed"
            print_row(noise, functions, nodes, n, runs, f"{ours:.1%}", f"{published:.1%}", goal)
    print_header("Error", "Functions", "Nodes", "Rows", "Runs", "Default", "Published", "Goal")
    for model, *settings in WRONG_CELLS:
        if re.search(options.only, name := f"wrong {model.__name__} {settings}"):
            runs = round((1000 if settings[1] < 10 else 300) * options.scale)
            ours, published = rates(partial(rejections, model, settings), name, runs)
            goal = "met" if ours >= max(published, 0.9 * (settings[0] == "square")) else "missed"
            error = model.__name__.replace("_", " ")
            print_row(error, *settings, runs, f"{ours:.1%}", f"{published:.1%}", goal)


if __name__ == "__main__":
    main()
