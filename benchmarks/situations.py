"""Simulated situations with a known DAG. Each shows a kind of data that real tables hold."""

import networkx as nx
import numpy as np
import pandas as pd

FORMS = ("additive", "interaction", "multiplicative", "spread", "saturating", "counts", "network")
_CURVES = (
    lambda x: x,
    np.tanh,
    lambda x: np.sin(1.3 * x),
    lambda x: np.log1p(np.exp(2 * x)),
    lambda x: np.abs(x) ** 1.3 * np.sign(x),
    lambda x: x * x / (1 + 0.2 * x * x),
)


def _unit(values):
    return (values - values.mean()) / values.std()


def _effect(form, parents, rng):
    noise = rng.standard_normal(len(parents))
    parents = np.clip(np.column_stack([_unit(p) for p in parents.T]), -4, 4)
    terms = (
        rng.choice([-1, 1]) * rng.uniform(0.7, 1.3) * _unit(_CURVES[rng.integers(len(_CURVES))](p))
        for p in parents.T
    )
    signal = _unit(sum(terms))
    if form == "additive" or (form == "interaction" and parents.shape[1] == 1):
        return signal + 0.6 * noise
    if form == "interaction":
        return signal + 0.7 * np.tanh(parents[:, 0]) * parents[:, -1] + 0.6 * noise
    if form == "multiplicative":
        return np.exp(0.6 * (signal + 0.6 * noise))
    if form == "spread":
        return signal + 0.5 * np.exp(0.6 * np.tanh(parents[:, 0])) * noise
    if form == "saturating":
        return np.tanh(0.8 * (signal + 0.6 * noise))
    if form == "counts":
        return rng.poisson(np.exp(1.5 + 0.7 * np.clip(signal, -3, 3))).astype(float)
    # The noise enters a random network beside the parents, so no simple family fits.
    weights = rng.standard_normal((parents.shape[1] + 1, 20))
    weights[-1] *= 0.7
    hidden = np.tanh(np.c_[parents, noise] @ weights * 0.7 + 0.5 * rng.standard_normal(20))
    return 0.7 * (_unit(hidden @ rng.standard_normal(20)) + signal) + 0.1 * rng.standard_normal(
        len(noise)
    )


def random_model(form, seed, n_nodes=5, n_edges=6, n_rows=500):
    """A table and its DAG. `form` is one of FORMS, or "mixed" for one drawn for each node."""
    rng = np.random.default_rng(seed)
    pairs = [(i, j) for j in range(n_nodes) for i in range(j)]
    edges = [pairs[k] for k in rng.choice(len(pairs), n_edges, replace=False)]
    values = np.zeros((n_rows, n_nodes))
    for node in range(n_nodes):
        parents = [cause for cause, effect in edges if effect == node]
        own = FORMS[rng.integers(len(FORMS))] if form == "mixed" else form
        if parents:
            values[:, node] = _effect(own, values[:, parents], rng)
        else:
            root = rng.standard_normal(n_rows)
            values[:, node] = np.exp(0.6 * root) if own == "multiplicative" else root
    names = [f"v{k}" for k in rng.permutation(n_nodes)]
    dag = nx.DiGraph((names[cause], names[effect]) for cause, effect in edges)
    dag.add_nodes_from(names)
    return pd.DataFrame(values, columns=names)[sorted(names)], dag


def _pair(cause, effect):
    def draw(rng, n=400):
        x = cause(rng, n)
        return pd.DataFrame({"x": x, "y": effect(x, rng.standard_normal(n), rng)})

    return draw


def _normal(rng, n):
    return rng.standard_normal(n)


def _uniform(rng, n):
    return rng.uniform(-2, 2, n)


def _categories(rng, n=400):
    x, table = rng.integers(0, 12, n), rng.dirichlet(np.full(6, 0.3), 12)
    y = (rng.random(n)[:, None] > table[x].cumsum(1)).sum(1)
    return pd.DataFrame({"x": [f"c{i}" for i in x], "y": [f"k{i}" for i in y]})


# The truth is x -> y.
PAIRS = {
    "rounded effect": _pair(_normal, lambda x, e, rng: np.rint(x + e)),
    "five-point scale": _pair(_normal, lambda x, e, rng: np.clip(np.rint(3 + x + 0.7 * e), 1, 5)),
    "ceiling": _pair(_normal, lambda x, e, rng: np.minimum(x + e, 2.5)),
    "counts": _pair(_normal, lambda x, e, rng: rng.poisson(np.exp(1 + 0.5 * x))),
    "mostly zeros": _pair(
        _normal, lambda x, e, rng: (x + e > 0) * np.exp((x + rng.normal(size=len(x))) / 2)
    ),
    "yes or no": _pair(_normal, lambda x, e, rng: rng.random(len(x)) < 1 / (1 + np.exp(-2 * x))),
    "two arms, two spreads": _pair(
        lambda rng, n: rng.random(n) < 0.5, lambda x, e, rng: 2 * x + e * (1 + 2 * x)
    ),
    "categories": _categories,
    "step": _pair(_uniform, lambda x, e, rng: 10 * (x > 0) + e),
    "staircase": _pair(_uniform, lambda x, e, rng: np.floor(x) + e / 10),
    "almost no noise": _pair(_normal, lambda x, e, rng: x**3 + x + e / 250),
}


def rounded_common_cause(rng, n=400):
    """The true DAG is `a -> b; a -> c`."""
    a = 2 * rng.standard_normal(n)
    return pd.DataFrame(
        {"a": np.rint(a), "b": a + rng.normal(size=n) / 3, "c": a + rng.normal(size=n) / 3}
    )


def choice_among_four(rng, n=2000):
    """The true DAG is `a -> c; b -> c`."""
    a, b = rng.standard_normal((2, n))
    utility = np.c_[0 * a, 3 * a, 3 * b, -3 * a - 3 * b] + rng.gumbel(size=(n, 4))
    return pd.DataFrame({"a": a, "b": b, "c": [f"k{i}" for i in utility.argmax(1)]})


def either_suffices(rng, n=400):
    """The true DAG is `a -> c; b -> c`."""
    a, b = rng.random((2, n)) < 0.5
    return pd.DataFrame({"a": a, "b": b, "c": rng.random(n) < 0.05 + 0.85 * (a | b)})


def two_humped_noise(rng, n=60):
    """The true DAG is `x -> y`."""
    x = rng.standard_normal(n)
    return pd.DataFrame(
        {"x": x, "y": 2 * np.tanh(x) + rng.choice([-1, 1], n) + rng.normal(size=n) / 5}
    )


def repeated_doses(rng):
    """Every subject gets the same doses in the same order."""
    dose, subject = np.tile([0, 1, 2, 4, 8.0], 30), np.repeat(np.arange(30), 5)
    return pd.DataFrame(
        {
            "dose": dose,
            "y": 2 * dose + rng.normal(size=30)[subject] + rng.normal(size=150),
            "subject": subject,
        }
    )


def three_sites(rng, n=240):
    """The correlation is 0.98, within each of three groups."""
    x = rng.standard_normal(n)
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=n) / 5, "site": np.arange(n) * 3 // n})


def rare_top_dose(rng, n=400):
    """Only the top dose, which lies far from the others, has an effect."""
    dose = rng.choice([0, 1, 2, 50], n, p=[0.32, 0.32, 0.32, 0.04])
    return pd.DataFrame({"dose": dose, "y": 10 * (dose == 50) + rng.normal(size=n)})


def alternating_arms(rng, n=20_000):
    """Every second row is treated."""
    treated = np.arange(n) % 2
    return pd.DataFrame({"treated": treated, "y": 2 * treated + rng.normal(size=n)})


def noisy_trends(rng, n=300):
    """Unrelated but for time."""
    return pd.DataFrame(np.linspace(0, 3, n)[:, None] + rng.normal(size=(n, 2)), columns=["a", "b"])


def pasted_twice(rng, n=150):
    """Independent columns, whose rows all stand twice."""
    half = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    return pd.concat([half, half], ignore_index=True)
