"""A layered layout for a DAG: causes above effects, and long edges routed between the nodes."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from causalanm.graphs.dag import Dag, Edge

Point = tuple[float, float]

_SWEEPS = 6
# The room taken by an edge that passes through a layer, as a share of a node's.
_BEND_WIDTH = 0.3


@dataclass(frozen=True)
class _Bend:
    edge: Edge
    depth: int


@dataclass(frozen=True)
class Layout:
    """Positions with a node's width and a layer's height as the units; y falls from 0."""

    nodes: dict[Hashable, Point]
    routes: dict[Edge, list[Point]]
    width: float
    n_layers: int


def _depths(dag: Dag) -> dict[Hashable, int]:
    order = dag.causal_order()
    depth = dict.fromkeys(order, 0)
    for cause, effect in sorted(dag.edges, key=lambda edge: order.index(edge[1])):
        depth[effect] = max(depth[effect], depth[cause] + 1)
    # A node moves down to just above its first effect, which shortens its edges.
    for node in reversed(order):
        below = [depth[effect] for cause, effect in dag.edges if cause == node]
        depth[node] = min(below, default=depth[node] + 1) - 1
    return depth


def _spread(layer: list[Hashable]) -> dict[Hashable, float]:
    widths = [_BEND_WIDTH if isinstance(item, _Bend) else 1.0 for item in layer]
    left, positions = -sum(widths) / 2, {}
    for item, width in zip(layer, widths, strict=True):
        positions[item] = left + width / 2
        left += width
    return positions


def layered(dag: Dag) -> Layout:
    """Sugiyama's method, with each layer ordered by the mean position of its neighbours."""
    depth = _depths(dag)
    paths: dict[Edge, list[Hashable]] = {}
    neighbours = defaultdict(list)
    for edge in dag.edges:
        cause, effect = edge
        bends = [_Bend(edge, level) for level in range(depth[cause] + 1, depth[effect])]
        depth.update({bend: bend.depth for bend in bends})
        paths[edge] = [cause, *bends, effect]
        for upper, lower in pairwise(paths[edge]):
            neighbours[lower, -1].append(upper)
            neighbours[upper, 1].append(lower)
    layers: list[list[Hashable]] = [[] for _ in range(max(depth.values(), default=0) + 1)]
    for item, level in depth.items():
        layers[level].append(item)
    x = {item: position for layer in layers for item, position in _spread(layer).items()}
    for side in (1, -1) * _SWEEPS:
        for layer in layers[::-side]:
            pull = {item: fmean(x[n] for n in neighbours[item, side] or [item]) for item in layer}
            layer.sort(key=pull.__getitem__)
            x.update(_spread(layer))
    points = {item: (x[item], -float(level)) for item, level in depth.items()}
    return Layout(
        nodes={node: points[node] for node in dag.nodes},
        routes={edge: [points[item] for item in path] for edge, path in paths.items()},
        width=2 * max(map(abs, x.values()), default=0) + 1,
        n_layers=len(layers),
    )
