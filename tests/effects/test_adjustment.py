from itertools import combinations

import networkx as nx
import pytest

from causalanm import InputError
from causalanm.datasets import random_dag
from causalanm.graphs.adjustment import adjustment_set
from causalanm.graphs.dag import as_dag


def is_valid(graph, cause, outcome, given):
    """By Shpitser's criterion, path by path."""
    causal = list(nx.all_simple_paths(graph, cause, outcome))
    between = {node for path in causal for node in path[1:]}
    if any(given & {node, *nx.descendants(graph, node)} for node in between):
        return False

    def blocks(before, node, after):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            return not given & {node, *nx.descendants(graph, node)}
        return node in given

    paths = nx.all_simple_paths(graph.to_undirected(), cause, outcome)
    return all(any(map(blocks, p, p[1:], p[2:])) for p in paths if p not in causal)


def test_a_valid_set_is_found_whenever_there_is_one(rng):
    outcomes = set()
    for _ in range(300):
        graph = random_dag(7, int(rng.integers(6, 13)), rng=rng)
        nx.set_node_attributes(graph, {"x5": True, "x6": True}, "latent")
        dag, sets = (
            as_dag(graph, hidden=True),
            [set(s) for k in range(4) for s in combinations(["x2", "x3", "x4"], k)],
        )
        if not nx.has_path(graph, "x0", "x1"):
            assert adjustment_set(dag, "x0", "x1") is None
        elif valid := [each for each in sets if is_valid(graph, "x0", "x1", each)]:
            assert set(adjustment_set(dag, "x0", "x1")) in valid
            spared = set(adjustment_set(dag, "x0", "x1", costly=["x2"]))
            assert spared in valid
            assert ("x2" in spared) == all("x2" in each for each in valid)
            outcomes.add("found")
        else:
            with pytest.raises(InputError, match=r"the path x0 .* x1 is open"):
                adjustment_set(dag, "x0", "x1")
            outcomes.add("refused")
    assert outcomes == {"found", "refused"}


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("x -> y; x <-> y", "x <-> y"),
        ('latent "u"; x <- u -> y; x -> y', "x <- u -> y"),
        ("x -> m -> y; x <-> m", "x <-> m -> y"),
    ],
)
def test_the_open_path_is_named(text, path):
    with pytest.raises(InputError, match=f"the path {path} is open"):
        adjustment_set(as_dag(text, hidden=True), "x", "y")
