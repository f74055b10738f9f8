"""Signs, within one node's fit, that its spread changes or that two of its parents interact."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.graphs.dag import Dag
from causalanm.model.fits import FitCache
from causalanm.tables.nodes import Family, Nodes

_DEGREE = 3
_MOST_LEVELS = 6


@dataclass(frozen=True)
class Symptom:
    """`kind` is "changing spread" or "interaction". `pvalue` allows for all that were sought."""

    kind: str
    node: Hashable
    parents: tuple[Hashable, ...]
    pvalue: float


def _centred_ranks(values: Floats) -> Floats:
    return 2 * scaled_ranks(values) - 1


def _contrasts(nodes: Nodes, parent: int) -> Floats:
    """A few functions of the parent, (n, k), which are bounded so that no row dominates."""
    values = nodes.values[parent]
    if nodes.codings[parent].levels:
        commonest = np.argsort(-np.bincount(values.astype(np.intp)), kind="stable")[:-1]
        return (values[:, None] == commonest[:_MOST_LEVELS]).astype(np.float64)
    return _centred_ranks(values)[:, None] ** np.arange(1.0, _DEGREE + 1)


def _score_test(response: Floats, tested: Floats, given: Floats) -> float:
    """The p-value for `tested` explaining `response` beyond `given`, whatever the spread."""
    from scipy.special import chdtrc

    given = np.column_stack([np.ones(len(response)), given])
    both = np.column_stack([response, tested])
    both -= given @ np.linalg.lstsq(given, both, rcond=1e-9)[0]
    axes, strengths, _ = np.linalg.svd(both[:, :1] * both[:, 1:], full_matrices=False)
    axes = axes[:, strengths > 1e-6]
    return float(chdtrc(axes.shape[1], np.sum(axes.sum(axis=0) ** 2))) if axes.size else 1.0


def _look(cache: FitCache, family: Family) -> Iterator[tuple[str, tuple[int, ...], float]]:
    node, parents = family
    contrasts = {parent: _contrasts(cache.nodes, parent) for parent in parents}
    ranks = _centred_ranks(cache.fitted(family).mechanism.residuals)
    everything = np.hstack(list(contrasts.values()))
    for parent, own in contrasts.items():
        if cache.nodes.codings[node].support is None:
            others = np.hstack([own[:, :0], *(contrasts[p] for p in parents if p != parent)])
            yield "changing spread", (parent,), _score_test(np.abs(ranks), own, others)
    for first, second in combinations(parents, 2):
        products = contrasts[first][:, :, None] * contrasts[second][:, None]
        pvalue = _score_test(ranks, products.reshape(len(ranks), -1), everything)
        yield "interaction", (first, second), pvalue


def find_symptoms(cache: FitCache, dag: Dag, alpha: float) -> list[Symptom]:
    """The significant symptoms after Bonferroni's correction, clearest first."""
    names = cache.nodes.names
    sought = [
        (pvalue, kind, family[0], {names[parent] for parent in parents})
        for family in cache.nodes.families(dag)
        if family[1]
        for kind, parents, pvalue in _look(cache, family)
        if max(parents) < len(cache.nodes.table_order)
    ]
    return [
        Symptom(
            kind, names[node], tuple(n for n in dag.nodes if n in parents), len(sought) * pvalue
        )
        for pvalue, kind, node, parents in sorted(sought, key=lambda each: each[0])
        if len(sought) * pvalue <= alpha
    ]
