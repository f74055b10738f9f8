"""How often each independence test rejects independent variables at 5%.

Goal: at most 7.5% in every cell. A figure in brackets is the share of runs in which the method
handed over to another. A dash marks a test that is the same as one to its left, or is not run.
"""

import re
from functools import partial

import numpy as np

from benchmarks.simulation import arguments, print_header, print_row, rates
from causalanm import dependent_subsets, independence_test

KINDS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "3 values": lambda rng, n: rng.integers(0, 3, n).astype(float),
    "70% zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) > 0.7),
}
VARIABLES = (2, 3, 5, 10)
# Every kind and number of variables meets 30 rows, and in turn 100 or 1,000.
CELLS = [
    (kind, d, n)
    for i, kind in enumerate(KINDS)
    for j, d in enumerate(VARIABLES)
    for n in (30, (1000, 100)[(i + j) % 2])
]
METHODS = [
    *(("dhsic", method) for method in ("permutation", "bootstrap", "gamma", "eigenvalue")),
    *(("cgkdm", method) for method in ("permutation", "gamma", "asymptotic")),
    ("auto", "permutation"),
]
COMPOSITES = [("pairwise", method) for _, method in METHODS[:4]]
COMPOSITES += [("auto", "gamma"), ("auto", "eigenvalue")]


def independent(rng, kind, d, n):
    columns = [KINDS[kind](rng, n) for _ in range(d)]
    return columns if all(map(np.ptp, columns)) else independent(rng, kind, d, n)


def is_run(test, method, d, n):
    if test == "pairwise":
        return d * n < 5000
    return (test != "auto" or d > 4) and (method != "asymptotic" or n > 100)


def outcomes(methods, kind, d, n, rng):
    """For each method, whether it rejects and whether it handed over."""
    data, found = independent(rng, kind, d, n), np.full((len(methods), 2), np.nan)
    for row, (test, method) in zip(found, methods, strict=True):
        if is_run(test, method, d, n):
            # The fewest resamples with which the size is exactly 5%.
            few = 20 * (d - 1 if test == "pairwise" else 1) - 1
            options = {"test": test, "method": method, "n_resamples": few}
            result = independence_test(data, rng=rng, workers=1, **options)
            row[:] = result.pvalue <= 0.05 + 1e-12, result.method != method
    return found


def composites(scale):
    """On two variables these tests are dHSIC."""
    every_method(scale, COMPOSITES, [(kind, d, n) for kind, d, n in CELLS if d > 2])


def every_method(scale, methods=METHODS, cells=CELLS):
    print_header("Data", "Variables", "Rows", *(" ".join(method) for method in methods))
    for cell in cells:
        found = rates(partial(outcomes, methods, *cell), str(cell), round(1000 * scale))
        shown = [
            "-" if np.isnan(rate) else f"{100 * rate:.1f}" + f" ({over:.0%})" * bool(over)
            for rate, over in found
        ]
        print_row(*cell, *shown)


def rejects_by_default(kind, d, n, rng):
    return independence_test(independent(rng, kind, d, n), rng=rng, workers=1).rejected


def many_rows(scale):
    runs = round(200 * scale)
    print_header(f"Default at 20,000 rows, {runs} runs", *(f"{d} variables" for d in VARIABLES))
    for kind in KINDS:
        cells = [(kind, d, 20_000) for d in VARIABLES]
        found = [rates(partial(rejects_by_default, *cell), str(cell), runs) for cell in cells]
        print_row(kind, *(f"{100 * rate:.1f}" for rate in found))


def subset_errors(kind, n, rng):
    """Among a dependent pair, a dependent triple and a free variable: any error, and both found."""
    a, b, c, d, free = independent(rng, kind, 5, n)
    sides = np.where((c > np.median(c)) == (d > np.median(d)), 1, -1)
    data = [a, np.abs(a) + 0.5 * b, c, d, sides + 0.3 * rng.normal(size=n), free]
    result = dependent_subsets(data, max_size=3, n_resamples=39, rng=rng, workers=1)
    found, truth = set(result.subsets), [{0, 1}, {2, 3, 4}]
    false = any(not any(real <= set(subset) for real in truth) for subset in found)
    return false, {(0, 1), (2, 3, 4)} <= found


def subsets(scale):
    print_header("Subsets", "Rows", "Runs", "Any false finding", "Pair and triple found")
    for kind, n, runs in (("normal", 100, 1000), ("Cauchy", 300, 1000), ("normal", 10_000, 300)):
        runs = round(runs * scale)
        found = rates(partial(subset_errors, kind, n), f"subsets {kind} {n}", runs)
        print_row(kind, n, runs, *(f"{rate:.1%}" for rate in found))


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (every_method, composites, many_rows, subsets):
        if re.search(options.only, section.__name__):
            section(options.scale)
