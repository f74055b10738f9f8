"""Random DAGs with the traits that make other people's tables hard for a search."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from causalanm.datasets import random_dag


def _unit(values):
    return (values - values.mean()) / values.std()


def _table(columns, dag, rng):
    return pd.DataFrame(columns)[list(rng.permutation(list(dag)))], dag


def _grown(dag, rng, column):
    """`column` makes a node's values from the list of its parents' values."""
    columns = {}
    for node in nx.topological_sort(dag):
        columns[node] = column([columns[parent] for parent in dag.predecessors(node)])
    return _table(columns, dag, rng)


def regulation(rng, n=500, error=0.25, cascade=False):
    """A few regulators, each with many targets that saturate. Every gene is read with an `error`.

    In a `cascade`, two of the targets regulate others.
    """
    dag, levels = nx.DiGraph(), {}

    def blurred(level, size):
        return (level + size * level * (1 - level) * rng.normal(size=n)).clip(1e-6, 1 - 1e-6)

    def response(level):
        half, steepness = rng.uniform(0.2, 0.9), rng.choice([1, 1, 2, 3])
        rising = level**steepness * (1 + half**steepness) / (level**steepness + half**steepness)
        return rising if rng.random() < 0.7 else 1 - rising

    for hub in (hubs := [f"r{i}" for i in range(rng.integers(1, 4))]):
        shape = rng.choice([1, 1, 2, 5])
        dag.add_node(hub)
        levels[hub] = rng.beta(shape, shape, n)
    for number in range(16 - len(hubs)):
        parents = rng.choice(hubs, min(len(hubs), 1 + (rng.random() < 0.3)), replace=False).tolist()
        gene = f"g{number}"
        dag.add_edges_from((parent, gene) for parent in parents)
        level = np.prod([response(levels[parent]) for parent in parents], axis=0)
        relays = cascade and number < 2
        levels[gene] = blurred(level, 0.5 if relays else 0.2)
        hubs += [gene] * relays
    return _table({gene: blurred(level, error) for gene, level in levels.items()}, dag, rng)


def sensors(rng, n=2000):
    """Sensors with hardly any noise, whose curves have small ripples that no fit follows."""
    columns = {f"set{i}": rng.integers(0, 100, n).astype(float) for i in range(5)}
    dag = nx.empty_graph(columns, nx.DiGraph)
    for sensor in (f"sensor{i}" for i in range(6)):
        parents = [f"set{i}" for i in range(3 + (rng.random() < 0.4))]
        dag.add_edges_from((parent, sensor) for parent in parents)
        light = sum(rng.uniform(0.3, 1) * (columns[p] + np.sin(columns[p])) for p in parents[:3])
        if parents[3:]:
            light = light * np.cos(columns[parents[3]] / 250) ** 2
        reading = light * (1 + 0.01 * rng.normal(size=n)) + rng.normal(size=n) / 2
        columns[sensor] = np.rint(rng.choice([2, 20, 100]) * reading)
    return _table(columns, dag, rng)


def flicker(rng, n=8000):
    """A lamp that flickers a little about its setting, and four noisy meters of it."""
    columns = {name: rng.uniform(size=n) for name in ("set0", "set1")}
    lamp = _unit(columns["set0"] + columns["set1"]) + rng.uniform(0.03, 0.15) * rng.normal(size=n)
    meters = {f"meter{i}": lamp + rng.uniform(0.3, 0.8) * rng.normal(size=n) for i in range(4)}
    return _table(columns | meters, nx.DiGraph((a, b) for a in columns for b in meters), rng)


def chance_tables(rng, n=2000):
    """Integer codes of two to five unordered levels, some of them rare."""

    def column(parents):
        cells = np.unique([np.zeros(n), *parents], axis=1, return_inverse=True)[1].ravel()
        chances = rng.dirichlet(np.full(rng.integers(2, 6), 0.5 if parents else 3), cells.max() + 1)
        return (rng.random(n)[:, None] > chances.cumsum(axis=1)[cells]).sum(axis=1)

    return _grown(random_dag(12, 14, rng=rng), rng, column)


def gates(rng, n=2000):
    """Rare events, and "or" gates of them that may leak or fail."""

    def column(parents):
        if not parents:
            return rng.random(n) < rng.choice([0.03, 0.1, 0.4])
        leak, failure = rng.choice([0.02, 0.1, 0.2], 2) * (len(parents) == 1 or rng.random() < 0.6)
        fired = [parent & (rng.random(n) >= failure) for parent in parents]
        return np.any([rng.random(n) < leak, *fired], axis=0)

    data, dag = _grown(random_dag(8, 8, rng=rng), rng, column)
    # A gate may merely copy a column, which the searches refuse.
    return (data, dag) if np.linalg.matrix_rank(data - data.mean()) == 8 else gates(rng, n)


def linear(rng, n, d, n_edges, weights, skew=0.0, memory=0.0, signs=(-1, 1)):
    """Straight lines, with noise that is Gaussian or only a little skewed."""

    def column(parents):
        noise = rng.gamma(4 / skew**2, size=n) if skew else rng.normal(size=n)
        effects = (rng.choice(signs) * rng.uniform(*weights) * parent for parent in parents)
        return sum(effects) + _unit(lfilter([1], [1, -memory], _unit(noise)))

    return _grown(random_dag(d, n_edges, rng=rng), rng, column)


def bursts(rng, n=1200):
    """Series that are switched on and off, seen through a slow response and Gaussian noise."""

    def column(parents):
        state, switches = np.zeros(n), rng.random(n)
        for row in range(1, n):
            state[row] = switches[row] < (0.4 if state[row - 1] else 0.3)
        own = lfilter([1], [1, -0.3], _unit(state)) + rng.normal(size=n) / 2
        return own + sum(rng.uniform(0.25, 0.45) * parent for parent in parents)

    return _grown(random_dag(10, 11, rng=rng), rng, column)


def production_line(rng, n=500):
    """Nearly straight links, whose noise has another size and skew in each part of the range."""

    def column(parents):
        if not parents:
            batches = rng.choice(rng.normal(size=rng.integers(1, 4)), n)
            return _unit(1.5 * batches + rng.standard_t(8, n))
        weights = rng.permutation([1, *rng.uniform(0.1, 0.5, len(parents) - 1)])
        signal = _unit(weights @ np.array(parents))
        bend, size, skew = (np.interp(signal, range(-2, 3), rng.normal(size=5)) for _ in range(3))
        noise = rng.normal(size=n)
        noise = np.exp(0.3 * size) * (noise + 0.15 * skew * (noise**2 - 1))
        return _unit(signal.clip(-2.3, 2.3) + 0.15 * bend + rng.uniform(0.2, 0.6) * noise)

    return _grown(random_dag(12, 11, rng=rng), rng, column)


NETWORKS = {
    "regulation": regulation,
    "regulation in a cascade": partial(regulation, cascade=True),
    "regulation, read exactly": partial(regulation, error=0.0),
    "sensors": sensors,
    "flicker": flicker,
    "weak lines": partial(linear, n=8000, d=8, n_edges=14, weights=(0.05, 1.2), skew=1.5),
    "chance tables": chance_tables,
    "gates": gates,
    "production line": production_line,
    "linear Gaussian": partial(linear, n=1000, d=20, n_edges=28, weights=(0.4, 1.2)),
    "steep lines": partial(linear, n=500, d=10, n_edges=20, weights=(0.5, 2), skew=1.5),
    "rising lines": partial(linear, n=500, d=8, n_edges=16, weights=(0.5, 2), skew=1.5, signs=[1]),
    "bursts": bursts,
    "mild skew": partial(linear, n=1000, d=10, n_edges=12, weights=(0.3, 0.6), skew=0.4),
    "mild skew, series": partial(
        linear, n=1000, d=10, n_edges=12, weights=(0.3, 0.6), skew=0.4, memory=0.5
    ),
}
