"""A small version of benchmarks/level.py."""

import numpy as np
import pytest

from benchmarks import models
from benchmarks.level import rejections
from benchmarks.simulation import PUBLISHED
from causalanm import verify_dag


def default_rejects(data, dag, rng):
    return verify_dag(data, dag, n_resamples=39, rng=rng, workers=1).rejected


@pytest.mark.parametrize(
    ("noise", "functions", "n_nodes"),
    [(noise, "mixed", 3) for noise in models.NOISES]
    + [("t3", "wiggly", 3), ("lognormal", "wiggly", 3), ("exponential", "mixed", 6)],
)
def test_true_dags_are_rejected_at_the_stated_rate(noise, functions, n_nodes, rng, rejection_rate):
    model = (noise, functions, n_nodes, 100)
    results = []

    def fails():
        data, dag = models.true_dag(rng, *model)
        results.append(verify_dag(data, dag, n_resamples=39, rng=rng, workers=1))
        return results[-1].pvalue <= 0.05

    # Three standard errors round 5%.
    assert 0.004 <= rejection_rate(fails) <= 0.096
    assert np.mean([result.rejected for result in results]) <= 0.096


def test_power_is_at_least_the_published_procedures(rng):
    outcomes = [
        rejections(models.reversed_dag, ("cos", 3, 100), [{}, PUBLISHED], rng) for _ in range(150)
    ]
    ours, published = np.mean(outcomes, axis=0)
    assert ours >= published > 0.5


@pytest.mark.parametrize(("n_nodes", "runs"), [(10, 100), (30, 20)])
def test_one_missing_edge_among_many_is_found(n_nodes, runs, rng):
    found = [
        default_rejects(*models.missing_edge(rng, "square", n_nodes, 150), rng) for _ in range(runs)
    ]
    assert np.mean(found) >= 0.9


def test_a_reversed_dag_that_flexible_families_pass_is_rejected_for_its_rival(rng):
    tables = [models.reversed_dag(rng, "cos", 3, 100) for _ in range(40)]
    results = [verify_dag(data, dag, n_resamples=99, rng=0, workers=1) for data, dag in tables]
    outdone = [
        (table, result) for table, result in zip(tables, results, strict=True) if result.rival
    ]
    assert any(result.pvalue > 0.05 for _, result in outdone)
    for (data, _), result in outdone:
        assert (result.verdict, result.reason) == ("rejected", "direction")
        assert "direction of its arrows" in result.headline
        assert not verify_dag(data, result.rival, n_resamples=99, rng=0).rejected
