"""Verdicts, directions and searches on effects that are not additive.

Goals: at most 8% of true DAGs fail the joint test. However a column was measured, the wrong
direction of a pair is settled, asserted or left as the only survivor at most 5% of the time, and a
clearly curved effect is decided in 90%. A search on 8 nodes averages at most 1.5 wrong edges, or 1
on the families of search.py. A true DAG that it finds passes its own test 90% of the time.
"""

import re
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import situations
from benchmarks.measured_models import OWN_FORMS, random_model
from benchmarks.search import FAMILIES
from benchmarks.search import model as additive_model
from benchmarks.simulation import arguments, print_header, print_row, quick, rates
from causalanm import discover, orient, rank_dags, structural_hamming_distance, verify_dag

IN_FAMILY = [*(form for form in situations.FORMS if form != "network"), *OWN_FORMS]
SMALL_MODELS = {
    "rounded_common_cause": "a -> b; a -> c",
    "choice_among_four": "a -> c; b -> c",
    "either_suffices": "a -> c; b -> c",
    "two_humped_noise": "x -> y",
}
ADDITIVE_FAMILIES = {", ".join(family): family for family in FAMILIES}
SIZES = {200: 400, 500: 400, 3000: 150}


def _curved(measure):
    def draw(rng, n):
        x = rng.uniform(-2, 2, n)
        return pd.DataFrame(
            {"x": x, "y": measure(np.cos(1.8 * x) + x / 4, rng.normal(size=n), rng)}
        )

    return draw


CURVED_PAIRS = {
    "curved, additive": _curved(lambda f, e, rng: f + e / 2),
    "curved, multiplicative": _curved(lambda f, e, rng: np.exp(f + e / 2)),
    "curved, counts": _curved(lambda f, e, rng: rng.poisson(np.exp(1.5 + f))),
    "curved, ceiling": _curved(lambda f, e, rng: np.minimum(f + e / 2, 0.8)),
}


def true_model(form, n, rng):
    if form in SMALL_MODELS:
        return getattr(situations, form)(rng, n), SMALL_MODELS[form]
    return random_model(form, rng, n_rows=n)


def is_rejected(form, n, rng):
    """By the joint test, which verdicts.py sets beside the structure check."""
    result = verify_dag(*true_model(form, n, rng), **quick(rng))
    return result.pvalue <= result.alpha


def level(options):
    print_header("Joint test rejects", *(f"{n:,} rows" for n in SIZES))
    for form in [*IN_FAMILY, *SMALL_MODELS]:
        if re.search(options.only, f"level {form}"):
            found = (
                rates(partial(is_rejected, form, n), f"{form} {n}", round(runs * options.scale))
                for n, runs in SIZES.items()
            )
            print_row(form.replace("_", " "), *(f"{rate:.1%}" for rate in found))


def directions(pair, n, rng):
    """Wrong by discover, orient and rank_dags; then right by discover and orient."""
    data = (situations.PAIRS | CURVED_PAIRS)[pair](rng, n)
    found = discover(data, verify=False, rng=rng, workers=1)
    settled = set(found.dag.edges) - set(found.undecided)
    verdict = orient(data["x"], data["y"], **quick(rng)).verdict
    survivors = [list(dag.edges) for dag in rank_dags(data, **quick(rng)).not_rejected]
    wrong = ("y", "x") in settled, verdict == "y causes x", survivors == [[("y", "x")]]
    return *wrong, ("x", "y") in settled, verdict == "x causes y"


def pairs(options):
    wrong = "discover settles it wrongly", "orient asserts it wrongly", "wrong one survives alone"
    print_header("400 / 2,000 rows", *wrong, "discover settles it", "orient asserts it")
    for pair in situations.PAIRS | CURVED_PAIRS:
        if re.search(options.only, f"pairs {pair}"):
            few, many = (
                rates(partial(directions, pair, n), f"{pair} {n}", round(runs * options.scale))
                for n, runs in ((400, 100), (2000, 40))
            )
            print_row(pair, *(f"{a:.0%} / {b:.0%}" for a, b in zip(few, many, strict=True)))


def search_outcome(form, rng):
    if form in ADDITIVE_FAMILIES:
        data, dag = additive_model(rng, 8, 800, *ADDITIVE_FAMILIES[form], n_edges=10)
    else:
        data, dag = random_model(form, rng, 8, 10, 800)
    found = discover(data, **quick(rng))
    wrong = structural_hamming_distance(dag, found.dag)
    return wrong, not wrong, not wrong and found.verification.verdict == "not rejected"


def search(options):
    runs = round(30 * options.scale)
    print_header(f"8 × 800, {runs} runs", "Wrong edges", "True DAG found", "Of those, it passes")
    for form in [*situations.FORMS, "mixed", *OWN_FORMS, *ADDITIVE_FAMILIES]:
        if re.search(options.only, name := f"search {form}"):
            wrong, right, passed = rates(partial(search_outcome, form), name, runs, chunk=1)
            print_row(
                form, f"{wrong:.2f}", f"{right:.0%}", f"{passed / right:.0%}" if right else ""
            )


if __name__ == "__main__":
    for section in (level, pairs, search):
        section(arguments(__doc__))
