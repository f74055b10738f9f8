"""How far one DAG is from another."""

import numpy as np

from causalanm.graphs.dag import GraphLike, as_dag
from causalanm.graphs.separation import latent_projection


def structural_hamming_distance(truth: GraphLike, estimate: GraphLike) -> int:
    """The number of edges that are missing, extra or reversed; a reversed edge counts once.

    Parameters
    ----------
    truth, estimate : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        The DAGs to compare. Nodes are matched by their names as text. A hidden cause is one more
        kind of link between its two effects.

    Returns
    -------
    int
        The number of pairs of nodes on which the two differ.

    Raises
    ------
    InputError
        If either cannot be read as a graph, or has a cycle.

    See Also
    --------
    structural_intervention_distance : Count the wrong effects.

    Examples
    --------
    >>> structural_hamming_distance("a -> b -> c", "b -> a -> c")
    3
    """
    first, second = (latent_projection(as_dag(dag, str, hidden=True)) for dag in (truth, estimate))
    arrows = set(map(frozenset, set(first.edges) ^ set(second.edges)))
    return len(
        arrows | set(map(frozenset, first.confounded)) ^ set(map(frozenset, second.confounded))
    )


def structural_intervention_distance(truth: GraphLike, estimate: GraphLike) -> int:
    """For how many ordered pairs adjusting for the estimate's parents gives a wrong effect.

    As defined by Peters and Bühlmann (2015). Extra edges cost nothing.

    Parameters
    ----------
    truth, estimate : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        The DAGs to compare. Nodes are matched by their names as text.

    Returns
    -------
    int
        From 0 to d (d - 1), on d nodes. Exchanging the arguments can change it.

    Raises
    ------
    InputError
        If either cannot be read as a graph, or has a cycle.

    See Also
    --------
    structural_hamming_distance : Count the wrong edges.

    Examples
    --------
    >>> structural_intervention_distance("a -> b -> c", "a -> b -> c; a -> c")
    0
    >>> structural_intervention_distance("a -> b", "b -> a")
    2
    """
    import gadjid

    dags = [as_dag(dag, str) for dag in (truth, estimate)]
    position = {node: i for i, node in enumerate(dict.fromkeys(dags[0].nodes + dags[1].nodes))}
    if len(position) < 2:
        return 0
    matrices = np.zeros((2, len(position), len(position)), np.int8)
    for matrix, dag in zip(matrices, dags, strict=True):
        for cause, effect in dag.edges:
            matrix[position[cause], position[effect]] = 1
    return int(gadjid.sid(*matrices, edge_direction="from row to column")[1])
