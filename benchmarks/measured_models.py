"""Random DAGs whose effects are measured as real ones are, beside the forms in situations.py."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import situations

_CURVES = (
    lambda x: x,
    lambda x: np.tanh(1.5 * x),
    lambda x: np.cos(1.2 * x + 0.5),
    lambda x: np.logaddexp(0, 2 * x),
    lambda x: np.abs(x),
)


def _unit(values):
    return (values - values.mean()) / values.std()


def _ratings(signal, rng):
    return np.digitize(signal + 0.7 * rng.normal(size=len(signal)), [-1.4, -0.5, 0.3, 1.2]) + 1.0


def _ceiling(signal, rng):
    latent = signal + 0.6 * rng.normal(size=len(signal))
    return np.minimum(latent, np.quantile(latent, rng.uniform(0.65, 0.9)))


def _floor_at_zero(signal, rng):
    return np.expm1(np.maximum(0, signal + 0.6 * rng.normal(size=len(signal))) / 2)


def _excess_zeros(signal, rng):
    """Whether there is any amount is a matter of its own."""
    any_at_all = rng.random(len(signal)) < expit(0.7 + 0.5 * signal)
    return any_at_all * np.exp(0.5 * signal + 0.35 * rng.normal(size=len(signal)))


def _overdispersed(signal, rng):
    return rng.poisson(rng.gamma(4, np.exp(1.5 + 0.6 * signal.clip(-3, 3)) / 4)).astype(float)


def _gamma(signal, rng):
    return np.exp(0.6 * signal) * rng.gamma(5, size=len(signal))


def _proportions(signal, rng):
    return expit(signal + 0.5 * rng.standard_t(6, len(signal)))


OWN_FORMS = {
    "ratings": _ratings,
    "ceiling": _ceiling,
    "floor at zero": _floor_at_zero,
    "excess zeros": _excess_zeros,
    "overdispersed counts": _overdispersed,
    "gamma amounts": _gamma,
    "proportions": _proportions,
}


def _two_regimes(signal, rng):
    """An unmeasured switch, whose odds follow the causes, sets how strongly they act."""
    strong = rng.random(len(signal)) < expit(signal)
    return np.where(strong, 1.5 * signal + 1, 0.5 * signal) + 0.4 * rng.normal(size=len(signal))


def _changing_skew(signal, rng):
    """The noise leans to one side where the signal is low, and to the other where it is high."""
    angle, (first, second) = np.pi / 2 * expit(3 * signal), rng.exponential(size=(2, len(signal)))
    return signal + 0.6 * (np.sin(angle) * (first - 1) - np.cos(angle) * (second - 1))


def _weakest_link(signal, rng):
    """An unmeasured supply caps the effect, which has a kink and little noise below that."""
    supply = 0.5 + rng.lognormal(0, 0.6, len(signal)) - np.abs(signal) / 4
    return np.minimum(signal + 0.25 * rng.normal(size=len(signal)), supply - 1)


# No family of ours fits these.
MISFIT_FORMS = {
    "two regimes": _two_regimes,
    "changing skew": _changing_skew,
    "weakest link": _weakest_link,
}


def random_model(form, rng, n_nodes=5, n_edges=6, n_rows=500):
    """A table and its DAG, for a form of this module or of situations.py."""
    if not (measure := (OWN_FORMS | MISFIT_FORMS).get(form)):
        return situations.random_model(form, rng, n_nodes, n_edges, n_rows)
    pairs = [(i, j) for j in range(n_nodes) for i in range(j)]
    dag = nx.DiGraph([pairs[k] for k in rng.choice(len(pairs), n_edges, replace=False)])
    dag.add_nodes_from(range(n_nodes))
    values = rng.normal(size=(n_nodes, n_rows))
    for node in range(n_nodes):
        terms = [
            rng.choice([-1, 1]) * rng.uniform(0.7, 1.3) * _unit(rng.choice(_CURVES)(x.clip(-4, 4)))
            for x in map(_unit, values[sorted(dag.predecessors(node))])
        ]
        if terms:
            values[node] = measure(_unit(sum(terms)), rng)
    return pd.DataFrame(values.T)[rng.permutation(n_nodes)], dag
