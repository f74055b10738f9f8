"""Random models with environments, with lags, and with hidden causes."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.situations import _effect, _unit
from causalanm.datasets import random_dag, simulate

NON_ADDITIVE = ("interaction", "multiplicative", "spread", "saturating")


def _signed(rng, low, high, size=None):
    return rng.choice([-1, 1], size) * rng.uniform(low, high, size)


def _node(form, parents, rng):
    if not parents.shape[1]:
        return rng.standard_normal(len(parents))
    if form == "linear":
        signal = parents @ _signed(rng, 0.5, 1.2, parents.shape[1])
        return _unit(signal + rng.uniform(0.7, 1.3) * rng.standard_normal(len(parents)))
    return _effect(rng.choice(NON_ADDITIVE) if form == "non-additive" else form, parents, rng)


def _changed(change, form, values, parents, rng):
    if change == "shifted":
        return values + _signed(rng, 0.7, 2) * values.std()
    if change == "fixed":
        return np.full(len(values), np.quantile(values, rng.uniform(0.1, 0.9)))
    if parents.shape[1] and rng.random() < 0.5:
        return _node(form, parents, rng)
    own = rng.uniform(0.3, 1) * rng.standard_normal(len(values)) + _signed(rng, 0.3, 1.5)
    return values.mean() + values.std() * own


def in_environments(form, change, rng, n_nodes=10, n_edges=15, n_each=300, n_environments=None):
    """A table, its DAG and the targets. The first environment is a baseline.

    Each other acts on one or two nodes. A "replaced" mechanism gets new functions, or no parents.
    With "everywhere", all nodes are shifted a little in all environments.
    """
    k = n_environments or int(rng.integers(3, 6))
    dag, labels = random_dag(n_nodes, n_edges, rng=rng), np.repeat(np.arange(k), n_each)
    names = list(dag)
    targets = {f"e{e}": rng.choice(names, rng.integers(1, 3), False).tolist() for e in range(1, k)}
    targets = dict.fromkeys(targets, names) if change == "everywhere" else targets
    data = pd.DataFrame(index=range(len(labels)))
    for node in nx.topological_sort(dag):
        parents = data[list(dag.predecessors(node))].to_numpy(float)
        values = _node(form, parents, rng)
        for e in (e for e in range(1, k) if node in targets[f"e{e}"]):
            if change == "everywhere":
                new = values + rng.normal(0, 0.4) * values.std()
            else:
                new = _changed(change, form, values, parents, rng)
            values = np.where(labels == e, new, values)
        data[node] = values
    return data[names].assign(env=[f"e{e}" for e in labels]), dag, targets


_BOUNDED = (
    lambda x: 1.5 * np.tanh(x),
    lambda x: 1.5 * np.sin(1.3 * x),
    lambda x: 2 * x * x / (1 + 0.5 * x * x) - 1,
    lambda x: x + 5 * x * x * np.exp(-x * x / 20) / (3 + x * x),
    lambda x: 3 * np.exp(-x * x / 2) - 1.5,
    lambda x: np.abs(x).clip(max=4) - 1,
)


def _run(terms, memory, order, n_rows, rng, level=0.0):
    burn_in, d = 100, len(memory)
    values = rng.standard_normal((n_rows + burn_in, d)) + level
    for t in range(4, len(values)):
        for j in order:
            values[t, j] += memory[j] * values[t - 1, j]
            values[t, j] += sum(w * f(values[t - lag, i] / s) for i, lag, w, f, s in terms[j])
    return values[burn_in:]


def series(linear, rng, n_nodes=None, most_lag=None, n_rows=1000, n_links=None, n_groups=0):
    """A table, its lagged edges and the largest lag that a search should try.

    Each series keeps 0.6 to 0.9 of its last value. There is a link for each node, of which 30% act
    at the same time. With `n_groups`, each group has a series with levels of its own.
    """
    d, most_lag = n_nodes or int(rng.integers(5, 11)), most_lag or int(rng.integers(1, 4))
    while True:
        order, memory = rng.permutation(d).tolist(), rng.uniform(0.6, 0.9, d)
        terms, edges = [[] for _ in order], [(f"x{j}[t-1]", f"x{j}") for j in order]
        pairs = list(combinations(order, 2))
        for pick in rng.choice(len(pairs), d if n_links is None else n_links, replace=False):
            lag = 0 if rng.random() < 0.3 else int(rng.integers(1, most_lag + 1))
            i, j = pairs[pick][:: -1 if lag and rng.random() < 0.5 else 1]
            curve = (lambda x: x) if linear else _BOUNDED[rng.integers(len(_BOUNDED))]
            spread = (1 - memory[i] ** 2) ** -0.5
            terms[j].append((i, lag, _signed(rng, 0.3, 0.7), curve, spread))
            edges.append((f"x{i}[t-{lag}]" if lag else f"x{i}", f"x{j}"))
        levels = rng.normal(0, 0.4, (n_groups, d)) if n_groups else [0.0]
        with np.errstate(all="ignore"):
            parts = [_run(terms, memory, order, n_rows // len(levels), rng, v) for v in levels]
        if np.abs(values := np.concatenate(parts)).max() < 100:
            data = pd.DataFrame(values, columns=[f"x{j}" for j in range(d)])
            groups = {"group": np.arange(len(data)) // len(parts[0])} if n_groups else {}
            return data.assign(**groups), edges, most_lag


def with_hidden_causes(form, rng, n_hidden=None, n_nodes=10, n_edges=12, n_rows=1000):
    """A table, its arrows, and the pairs without an arrow that share a hidden cause.

    `form` is one of `situations.FORMS`, "non-additive", or the functions and noise of `simulate`.
    """
    dag = random_dag(n_nodes, n_edges, rng=rng)
    free = [p for p in combinations(dag, 2) if p not in dag.edges and p[::-1] not in dag.edges]
    count = int(rng.integers(2, 4)) if n_hidden is None else n_hidden
    pairs, full = [free[i] for i in rng.choice(len(free), count, replace=False)], dag.copy()
    full.add_edges_from((f"h{h}", end) for h, pair in enumerate(pairs) for end in pair)
    if isinstance(form, tuple):
        data = simulate(full, n_rows, functions=form[0], noise=form[1], strength=(1, 2), rng=rng)
    else:
        data = pd.DataFrame(index=range(n_rows))
        for node in nx.topological_sort(full):
            data[node] = _node(form, data[list(full.predecessors(node))].to_numpy(float), rng)
    return data[list(dag)], list(dag.edges), pairs
