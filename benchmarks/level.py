"""How often verify_dag rejects true and wrong DAGs at 5%, beside the published procedure.

Goals: with noise="additive", a true DAG is rejected 2-7% of the time, the power under Gaussian
noise is at least the published procedure's, and one strong missing edge among 10 or 30 nodes is
found 90% of the time. The default rejects a true DAG at most 8% of the time.
"""

import re
from functools import partial

from benchmarks import models
from benchmarks.simulation import (
    PUBLISHED,
    arguments,
    print_header,
    print_row,
    quick,
    rates,
)
from causalanm import verify_dag

PROCEDURES = {"additive": {"noise": "additive"}, "published": PUBLISHED, "default": {}}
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


def rejections(model, settings, procedures, rng):
    """Whether each procedure rejects, on the same data."""
    data, dag = model(rng, *settings)
    shared = quick(rng)
    return [verify_dag(data, dag, **shared, **options).rejected for options in procedures]


def measured(model, settings, name, runs, only):
    """A cell for each procedure. A pattern such as "additive true" runs that procedure alone."""
    chosen = {key: own for key, own in PROCEDURES.items() if re.search(only, f"{key} {name}")}
    if not chosen:
        return None
    found = rates(partial(rejections, model, settings, list(chosen.values())), name, runs)
    cells = dict(zip(chosen, found, strict=True))
    return [f"{cells[key]:.1%}" if key in cells else "" for key in PROCEDURES]


def main():
    options = arguments(__doc__)
    headings = ("Functions", "Nodes", "Rows", "Runs", *map(str.capitalize, PROCEDURES))
    print_header("Noise", *headings)
    for settings, runs in TRUE_CELLS:
        runs = round(runs * options.scale)
        if cells := measured(models.true_dag, settings, f"true {settings}", runs, options.only):
            noise, functions, d, n, complete = settings
            print_row(noise, functions, f"{d}, all edges" if complete else d, n, runs, *cells)
    print_header("Error", *headings)
    for model, *settings in WRONG_CELLS:
        runs = round((1000 if settings[1] < 10 else 300) * options.scale)
        name = f"wrong {model.__name__} {settings}"
        if cells := measured(model, settings, name, runs, options.only):
            print_row(model.__name__.replace("_", " "), *settings, runs, *cells)


if __name__ == "__main__":
    main()
