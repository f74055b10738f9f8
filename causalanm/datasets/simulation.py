"""Random additive noise models with a known DAG."""

from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalanm.compute.arrays import Floats
from causalanm.compute.limits import MOST_ROWS, MOST_VARIABLES, check_cells
from causalanm.errors import check_choice, check_whole
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.resampling.plan import Seed, generator
from causalanm.tables.scaling import Scale

if TYPE_CHECKING:
    import networkx as nx

Generator = np.random.Generator

NOISES: dict[str, Callable[[Generator, int], Floats]] = {
    "gaussian": lambda rng, n: rng.normal(size=n),
    "t3": lambda rng, n: rng.standard_t(3, n),
    "exponential": lambda rng, n: rng.exponential(size=n) - 1,
    "lognormal": lambda rng, n: rng.lognormal(size=n) - np.exp(0.5),
    "uniform": lambda rng, n: rng.uniform(-(3**0.5), 3**0.5, n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
}
_N_WAVES, _CHUNK_ROWS = 30, 2**15


def _smooth(rng: Generator, x: Floats) -> Floats:
    """Nearly a draw from a Gaussian process with unit length scale, of one or more inputs."""
    inputs = np.atleast_2d(x)
    frequencies, heights = rng.normal(size=(_N_WAVES, len(inputs))), rng.normal(size=_N_WAVES)
    phases = rng.uniform(0, 2 * np.pi, (_N_WAVES, 1))
    chunks = np.split(inputs, range(_CHUNK_ROWS, inputs.shape[1], _CHUNK_ROWS), axis=1)
    return np.concatenate([heights @ np.cos(frequencies @ chunk + phases) for chunk in chunks])


def _sigmoid(rng: Generator, x: Floats) -> Floats:
    t = rng.uniform(0.5, 2) * (x + rng.uniform(-1.5, 1.5))
    return t / (1 + np.abs(t))


_FUNCTIONS: dict[str, Callable[[Generator, Floats], Floats]] = {
    "smooth": _smooth,
    "sigmoid": _sigmoid,
    "linear": lambda _, x: x,
    "interacting": _smooth,
}


def random_dag(n_nodes: int, n_edges: int, *, rng: Seed = None) -> "nx.DiGraph[Any]":
    """A DAG on x0, x1, ... whose edges join random pairs, along a random order.

    Parameters
    ----------
    n_nodes : int
        The number of nodes, from 2 to 1,000.
    n_edges : int
        The number of edges, at most one for each pair of nodes.
    rng : Generator or int, optional
        Source of the order and the pairs. Pass a seed to repeat a result.

    Returns
    -------
    DiGraph
        The names of its nodes say nothing about their causal order.

    Raises
    ------
    InputError
        If `n_nodes` or `n_edges` is not a whole number in its range.

    See Also
    --------
    simulate : Draw rows from a random model on a DAG.

    Examples
    --------
    >>> dag = random_dag(4, 3, rng=0)
    >>> list(dag.nodes), len(dag.edges)
    (['x0', 'x1', 'x2', 'x3'], 3)
    """
    check_whole("n_nodes", n_nodes, 2, MOST_VARIABLES)
    check_whole("n_edges", n_edges, 0, n_nodes * (n_nodes - 1) // 2)
    stream, names = generator(rng), tuple(f"x{node}" for node in range(n_nodes))
    pairs = list(combinations([names[node] for node in stream.permutation(n_nodes)], 2))
    edges = tuple(pairs[i] for i in stream.choice(len(pairs), n_edges, replace=False))
    return Dag(names, edges).among(names).to_networkx()


def simulate(
    dag: GraphLike,
    n_rows: int,
    *,
    functions: str = "smooth",
    noise: str = "gaussian",
    strength: tuple[float, float] = (0.5, 2.0),
    changing_spread: bool = False,
    rng: Seed = None,
) -> pd.DataFrame:
    """Rows from a random model on `dag`. Columns are standardised, so scale hints at no order.

    Parameters
    ----------
    dag : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        The causal graph.
    n_rows : int
        The number of rows, at least 3.
    functions : {"smooth", "sigmoid", "linear", "interacting"}, default "smooth"
        "interacting" adds a smooth function of two of each node's parents.
    noise : {"gaussian", "t3", "exponential", "lognormal", "uniform", "cauchy"}, default "gaussian"
        The distribution of each node's noise.
    strength : (low, high), default (0.5, 2.0)
        The range of each effect's spread, relative to the scale of the noise.
    changing_spread : bool, default False
        Whether the size of the noise depends on the parents too.
    rng : Generator or int, optional
        Source of the functions and the noise. Pass a seed to repeat a result.

    Returns
    -------
    DataFrame
        A column for each node, with mean 0 and standard deviation 1.

    Raises
    ------
    InputError
        If `dag` is not a DAG, the table would be too large, or an option is not valid.

    See Also
    --------
    random_dag : Draw a DAG.
    load_weather : A table of real measurements.

    Examples
    --------
    >>> simulate("rain -> crop", 200, rng=0).shape
    (200, 2)
    """
    check_choice("functions", functions, _FUNCTIONS)
    check_choice("noise", noise, NOISES)
    check_whole("n_rows", n_rows, 3, MOST_ROWS)
    graph, stream = as_dag(dag), generator(rng)
    check_cells(n_rows, len(graph.nodes))

    def standard(values: Floats) -> Floats:
        """Between the robust and the plain scale, so neither a plateau nor a tail decides."""
        scale = Scale.of(values)
        return (values - scale.centre) / min(values.std(), 3 * scale.spread)

    columns: dict[Any, Floats] = {}
    for node in graph.causal_order():
        parents = [columns[cause] for cause, effect in graph.edges if effect == node]
        effects = [_FUNCTIONS[functions](stream, parent) for parent in parents]
        if functions == "interacting" and len(parents) > 1:
            effects.append(_smooth(stream, stream.permutation(parents)[:2]))
        values = NOISES[noise](stream, n_rows)
        if changing_spread and parents:
            values *= np.exp(0.8 * np.tanh(standard(_smooth(stream, np.array(parents)))))
        for effect in effects:
            values += stream.choice([-1, 1]) * stream.uniform(*strength) * standard(effect)
        columns[node] = standard(values)
    table = pd.DataFrame({node: columns[node] for node in graph.nodes})
    return (table - table.mean()) / table.std()
