"""Seeded outputs of every public function, to hold a refactoring to.

python -m benchmarks.seeded_outputs record FILE    before the change
python -m benchmarks.seeded_outputs compare FILE   after it
"""

import difflib
import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression

import causalanm as ca
from benchmarks import design_models, messy_models
from benchmarks.simulation import PUBLISHED

QUICK = {"n_resamples": 39, "rng": 0, "workers": 1}
MEASURES = ("dhsic", "cgkdm", "multivariate_spearman", "multivariate_kendall")
MEASURES += ("multivariate_blomqvist", "multivariate_hoeffding")


def _independence(weather, rng):
    for name in MEASURES:
        yield name, getattr(ca, name)(weather)
    yield "cgkdm_normal", ca.cgkdm_normal(0.5, rough=True)
    yield "copula_mmd", ca.copula_mmd(weather, rng=0)
    yield "dependence_measures", ca.dependence_measures(weather, rng=0)
    noise = rng.normal(size=(80, 6))
    for method in ("permutation", "bootstrap", "gamma", "eigenvalue"):
        yield f"dhsic_test {method}", ca.dhsic_test(noise[:, :3], method=method, **QUICK)
    yield "independence_test", ca.independence_test(noise, **QUICK)
    yield "pairwise_hsic_test", ca.pairwise_hsic_test(noise[:, :3], **QUICK)
    yield "cgkdm_test", ca.cgkdm_test(noise, **QUICK)
    yield "dependent_subsets", ca.dependent_subsets(weather, **QUICK)
    yield "trends", ca.independence_test(design_models.trends(rng, 0), **QUICK)


def _dags(weather, rng):
    additive = {"noise": "additive", **QUICK}
    for name in ("binary", "categorical", "all_rounded", "wild", "autoregressive"):
        data = getattr(messy_models, name)(rng, 200)
        result = ca.verify_dag(data, messy_models.WRONG_DAG, **additive)
        yield f"verify_dag {name}", result
        yield f"diagnose {name}", result.diagnose()
        yield f"tested residuals {name}", result.tested_residuals.abs().mean().tolist()
    data = messy_models.unequal_clusters(rng, 200)
    yield "groups", ca.verify_dag(data, messy_models.TRUE_DAG, groups="group", **additive)
    chain = "Altitude -> Temperature -> Sunshine"
    yield "location-scale", ca.verify_dag(weather, chain, noise="location-scale", **QUICK)
    yield "regressor", ca.verify_dag(weather, chain, regressor=LinearRegression(), **QUICK)
    yield "rank_dags", ca.rank_dags(weather, **additive)
    yield "published", ca.rank_dags(weather, **PUBLISHED, **QUICK)
    dag = ca.datasets.random_dag(6, 7, rng=0)
    data = ca.datasets.simulate(dag, 300, rng=0)
    yield "discover", ca.discover(data, stability=2, **additive)
    yield "resit", (found := ca.resit(data, **additive))
    yield "hamming", ca.structural_hamming_distance(dag, found.dag)
    yield "intervention", ca.structural_intervention_distance(dag, found.dag)
    yield "enumerate_dags", [sorted(each.edges) for each in ca.enumerate_dags(3)]
    yield "orient", ca.orient(weather["Altitude"], weather["Temperature"], **QUICK)


def outputs():
    """A line for each value and each line of a report. Numbers keep nine digits."""
    weather, rng = ca.datasets.load_weather(), np.random.default_rng(0)
    for name, result in [*_independence(weather, rng), *_dags(weather, rng)]:
        values = json.dumps(result.to_dict() if hasattr(result, "to_dict") else result)
        rounded = json.loads(values, parse_float=lambda text: float(f"{float(text):.9g}"))
        report = str(result) if hasattr(result, "to_dict") else ""
        for line in [*json.dumps(rounded, indent=0).splitlines(), *report.splitlines()]:
            yield f"{name}: {line}"


if __name__ == "__main__":
    action, path = sys.argv[1:]
    lines = list(outputs())
    if action == "record":
        Path(path).write_text("\n".join(lines), "utf-8")
    else:
        changes = list(difflib.unified_diff(Path(path).read_text("utf-8").split("\n"), lines, n=0))
        print("\n".join(changes) or f"All {len(lines):,} lines are the same.")
        sys.exit(bool(changes))
