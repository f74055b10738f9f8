"""Edges that only soak up an error in the other parents, or in their fit.

Where a node has hardly any noise, a sibling shows where its curve is off. The likelihood takes that
for an effect, while the conditional test allows for it.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import compress

import numpy as np

from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.conditional.statements import Statement
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, gain
from causalanm.search.evidence import HOLDS, Dependences, strength
from causalanm.search.penalties import edge_penalty

BestAmong = Callable[[int, list[int]], Parents]
"""A node's best parents among some columns."""

# The rank correlation from which a column may be the node's sibling.
_ALIKE = 0.9
# In nats a row: the gain that leaves a column a tenth of its variance.
_NEARLY_FIXED = 1.15
# The share of their variance by which parents may be in error, and the strongest link that excuses.
_ERROR, _FAINT = 0.03, 0.1
# The same for a parent that has shown itself to be a noisy reading.
_SHOWN_ERROR, _SHOWN_FAINT = 0.15, 0.55


def _is_excused(sample: Sample, edge: tuple[int, int], parents: Parents, noisy: set[int]) -> bool:
    """Whether a slight error in the other parents would link the edge's ends as strongly."""
    others = tuple(parent for parent in parents if parent != edge[0])
    error, faint = (_SHOWN_ERROR, _SHOWN_FAINT) if noisy.intersection(others) else (_ERROR, _FAINT)
    if (size := strength(sample, edge, parents, flexible=True)) > faint:
        return False
    gains = (max(0.0, gain(sample, end, others, flexible=True)) for end in edge)
    # The ratio of signal to noise at each end.
    return size < error * math.prod(math.sqrt(math.expm1(2 * each / sample.n)) for each in gains)


def _doubts(sample: Sample, node: int, own: Parents, best_among: BestAmong) -> Iterator[Statement]:
    """That the node is independent of a parent, given columns that nearly fix both."""

    def fixes(given: Parents, each: int) -> bool:
        return gain(sample, each, given, flexible=True) > _NEARLY_FIXED * sample.n

    if not fixes(own, node):
        return
    unlike = np.flatnonzero(sample.rank_correlations[node] < _ALIKE).tolist()
    for parent in (each for each in own if each < len(sample.nodes.table_order)):
        candidates = [tuple(other for other in own if other != parent)]
        if parent not in unlike:
            # Siblings can crowd out the causes that they share.
            candidates.append(best_among(node, unlike))
        for given in dict.fromkeys(candidates):
            if parent not in given and fixes(given, node) and fixes(given, parent):
                yield Statement(given, node, parent)


def idle_edges(
    sample: Sample,
    parents: Mapping[int, Parents],
    best_among: BestAmong,
    noisy: set[int],
    knowledge: Knowledge,
    tests: Dependences,
) -> dict[tuple[int, int], bool]:
    """Each node's weakest idle edge, and whether its ends seem faintly linked all the same.

    One at a time, as two near copies of a cause would each excuse the other.
    """
    doubts = [s for node, own in parents.items() for s in _doubts(sample, node, own, best_among)]
    scores, strengths = tests.measured(doubts)
    unlinked = {(s.y, s.x) for s in compress(doubts, scores < HOLDS)}
    faint = {(s.y, s.x) for s in compress(doubts, strengths < _FAINT)}
    idle = {}
    for node, own in parents.items():
        shown = (parent for parent in own if parent < len(sample.nodes.table_order))
        free = [(parent, node) for parent in shown if (parent, node) not in knowledge.required]
        edges = [
            e for e in free if e in unlinked or e in faint or _is_excused(sample, e, own, noisy)
        ]
        if edges:
            weakest = min(edges, key=partial(strength, sample, parents=own, flexible=True))
            idle[weakest] = weakest not in unlinked
    return idle


def pruned(
    sample: Sample, found: Mapping[int, Parents], knowledge: Knowledge, tests: Dependences
) -> dict[int, Parents]:
    """For a search without a score: less the edges that do not earn their penalty, or are idle."""
    parents, penalty = dict(found), edge_penalty(len(found), sum(map(len, found.values())))

    def without(node: int, parent: int) -> Parents:
        return tuple(other for other in parents[node] if other != parent)

    for node in parents:
        while free := [p for p in parents[node] if (p, node) not in knowledge.required]:
            options = (without(node, parent) for parent in free)
            fewer = max(options, key=lambda each: gain(sample, node, each, flexible=True))
            full, left = (gain(sample, node, s, flexible=True) for s in (parents[node], fewer))
            if full - left > penalty:
                break
            parents[node] = fewer
    while idle := idle_edges(sample, parents, lambda *_: (), set(), knowledge, tests):
        for parent, node in idle:
            parents[node] = without(node, parent)
    return parents
