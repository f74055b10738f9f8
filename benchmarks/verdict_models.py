"""Tables with their true DAG, in the shapes and kinds on which a verdict must hold its level."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import situations
from benchmarks.conditional_models import fork
from benchmarks.measured_models import random_model
from benchmarks.mechanisms import SMALL_MODELS, true_model


def of_size(form, n_nodes, n_rows, rng):
    return random_model(form, rng, n_nodes, n_nodes - 1 + n_nodes // 4, n_rows)


def pair(name, rng):
    return situations.PAIRS[name](rng), "x -> y"


def two_effects(name, rng):
    """Both follow one formula, so whatever a fit misses of one it also misses of the other."""
    data, causes = fork(name, 500, rng)
    return data, [(cause, effect) for cause in causes for effect in "xy"]


def with_a_latent_node(form, rng):
    data, dag = random_model(form, rng)
    dag.nodes[hidden := max(dag, key=dag.out_degree)]["latent"] = True
    return data.drop(columns=hidden), dag


def _chain(noise):
    """The last effect has a random slope, which no family follows."""
    a = noise[0]
    b = 2 * np.cos(1.2 * a) + 0.5 * a + noise[1]
    c = b * (1 + 0.5 * np.tanh(noise[2])) + noise[3] / 2
    return pd.DataFrame({"a": a, "b": b, "c": c})


def series(rng, n=500):
    noise = rng.normal(size=(4, n))
    for t in range(1, n):
        noise[:, t] = 0.8 * noise[:, t - 1] + 0.6 * noise[:, t]
    return _chain(noise), "a -> b -> c"


def groups(rng, n_groups=40):
    labels = np.repeat(np.arange(n_groups), rng.integers(5, 21, n_groups))
    noise = rng.normal(size=(4, n_groups))[:, labels] + rng.normal(size=(4, len(labels)))
    return _chain(noise / 2**0.5).assign(group=labels), "a -> b -> c"


_SIZES = [
    ("network", 3, 100, 500),
    ("two regimes", 3, 100, 500),
    ("changing skew", 3, 100, 500),
    ("mixed", 5, 100, 500),
    ("network", 10, 1000, 60),
    ("mixed", 20, 300, 60),
    ("weakest link", 4, 5000, 60),
    ("network", 3, 20_000, 30),
]
_FORKS = ["five waves", "skewed causes", "kink, little noise", "sum, little noise", "labels"]
# By name: the model, the options and the runs.
CELLS = {
    **{
        f"{form}, {d} × {n:,}": (partial(of_size, form, d, n), {}, runs)
        for form, d, n, runs in _SIZES
    },
    **{f"two effects: {name}": (partial(two_effects, name), {}, 300) for name in _FORKS},
    **{
        f"{form}, a latent node": (partial(with_a_latent_node, form), {}, 300)
        for form in ("additive", "network")
    },
    "series": (series, {"rows": "series"}, 500),
    "groups": (groups, {"groups": "group"}, 300),
    **{name.replace("_", " "): (partial(true_model, name, 400), {}, 500) for name in SMALL_MODELS},
    **{f"pair: {name}": (partial(pair, name), {}, 200) for name in situations.PAIRS},
}
