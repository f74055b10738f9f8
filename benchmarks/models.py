"""Additive noise models with a known DAG."""

import numpy as np

from causalanm.datasets.simulation import NOISES

FUNCTIONS = {
    "mixed": [
        lambda x: x,
        np.abs,
        lambda x: x**2 / 2,
        lambda x: 2 * np.tanh(x),
        lambda x: 2 * np.cos(x),
        lambda x: x + np.sin(x),
    ],
    "wiggly": [lambda x: np.sin(2 * x), lambda x: 2 * np.sin(2 * x)],
    "sin 2x": [lambda x: np.sin(2 * x)],
    "cos": [np.cos],
    "abs": [np.abs],
    "square": [np.square],
    "weak": [lambda x: 0.4 * x, lambda x: 0.7 * np.cos(x)],
}


def complete_dag(n_nodes):
    return [(cause, effect) for effect in range(n_nodes) for cause in range(effect)]


def random_dag(rng, n_nodes):
    """Complete on three nodes; on more, each node has one or two of the earlier ones as parents."""
    if n_nodes <= 3:
        return complete_dag(n_nodes)
    return [
        (int(cause), effect)
        for effect in range(1, n_nodes)
        for cause in rng.choice(effect, min(effect, rng.integers(1, 3)), replace=False)
    ]


def simulate(rng, n_nodes, n_rows, edges, noise="gaussian"):
    """Rows from `edges`, a mapping of (cause, effect) to a key of FUNCTIONS; causes come first."""
    data = np.column_stack([NOISES[noise](rng, n_rows) for _ in range(n_nodes)])
    for cause, effect in sorted(edges, key=lambda edge: edge[1]):
        functions = FUNCTIONS[edges[cause, effect]]
        data[:, effect] += functions[rng.integers(len(functions))](data[:, cause])
    return data


def as_text(n_nodes, edges):
    """Arrow text that names every node, with or without edges."""
    return "; ".join([*map(str, range(n_nodes)), *(f"{a} -> {b}" for a, b in edges)])


def true_dag(rng, noise, functions, n_nodes, n_rows, complete=False):
    edges = complete_dag(n_nodes) if complete else random_dag(rng, n_nodes)
    data = simulate(rng, n_nodes, n_rows, dict.fromkeys(edges, functions), noise)
    return data, as_text(n_nodes, edges)


def reversed_dag(rng, functions, n_nodes, n_rows):
    """The complete DAG with every edge turned round, as in Pfister's experiments."""
    edges = complete_dag(n_nodes)
    data = simulate(rng, n_nodes, n_rows, dict.fromkeys(edges, functions))
    return data, as_text(n_nodes, [edge[::-1] for edge in edges])


def missing_edge(rng, function, n_nodes, n_rows):
    """A random DAG that lacks one more edge, from the first node to some other."""
    missing = (0, int(rng.integers(1, n_nodes)))
    edges = [edge for edge in random_dag(rng, n_nodes) if edge != missing]
    # Bounded functions keep a long chain of nodes on one scale.
    functions = dict.fromkeys(edges, "cos") | {missing: function}
    return simulate(rng, n_nodes, n_rows, functions), as_text(n_nodes, edges)
