"""Columns that are noisy readings of one quantity, and the one that stands for it.

Given a cause that is read with an error, its effects stay linked with each other. A likelihood
joins them all by edges, and takes the least noisy of them for the cause.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats, Mask
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, chosen_form
from causalanm.search.penalties import BARRED

# With fewer columns, one quantity explains the correlations of many a true DAG.
_FEWEST = 5
# Mean rank correlations: within a group, and of a follower with the group's leader.
_TIGHT, _FOLLOWING = 0.8, 0.5
# Between columns that correlate more, the error of a curve passes for a link.
_NEARLY_EXACT = 0.995
# Three in four pairs of members correlate more than this, whichever other member is given.
_UNEXPLAINED = 0.1
# Beyond chance, the eigenvalue from which some members share a second quantity.
_SECOND_FACTOR = 0.5
# In nats a row: about what a second reading adds to one that is as noisy as the effect.
_PROXY_PENALTY = 0.25
# Cramér and von Mises' statistic at the 1% level, for a uniform law and a fitted normal one.
_UNIFORM, _NORMAL = 0.743, 0.179


class Readings(NamedTuple):
    """`followers` are all the columns that move with the `leader`, among them the other members."""

    leader: int
    members: tuple[int, ...]
    followers: tuple[int, ...]


def _left_given(sample: Sample, members: Sequence[int], given: int) -> Floats:
    """The other members' correlations in pairs, with each turned to rise with the given one."""
    scores = np.array([sample.ranks(node).mean_scores for node in members if node != given])
    scores *= np.sign(scores @ sample.ranks(given).mean_scores)[:, None]
    functions = sample.functions(given)
    left = scores - scores @ functions.T @ functions / sample.n
    return np.asarray(np.corrcoef(left)[np.triu_indices(len(left), 1)], np.float64)


def _one_factor_misfit(links: Floats) -> float:
    """The largest eigenvalue of the correlations that are left given one common factor."""
    size, logs = len(links), np.log(links.clip(0.01, 1))
    sums = logs.sum(axis=1)
    loadings = np.exp((sums - sums.sum() / (2 * size - 2)) / (size - 2))
    own = np.sqrt((1 - loadings**2).clip(min=1e-4))
    left = (links - np.outer(loadings, loadings)) / np.outer(own, own)
    np.fill_diagonal(left, 0)
    return float(np.linalg.eigvalsh(left)[-1])


def _distortion(values: Floats) -> float:
    """How far the column is from a uniform or a normal law. Up to 1 may be chance."""
    from scipy.special import ndtr

    ordered, even = np.sort(values), (np.arange(len(values)) + 0.5) / len(values)
    uniform = (ordered - ordered[0]) / np.ptp(ordered)
    normal = ndtr((ordered - ordered.mean()) / ordered.std())
    return float(
        min(np.sum((uniform - even) ** 2) / _UNIFORM, np.sum((normal - even) ** 2) / _NORMAL)
    )


def _may_lead(members: Sequence[int], knowledge: Knowledge) -> Mask:
    def may_cause(cause: int, effect: int) -> bool:
        return cause == effect or knowledge.allows_turning((effect, cause))

    return np.array([all(may_cause(a, b) for b in members) for a in members])


def _are_ordered(members: Sequence[int], knowledge: Knowledge) -> bool:
    """Whether the user knows of an order among the members, beyond one of them coming first."""
    barred = [(a, b) for a, b in permutations(members, 2) if not knowledge.allows_turning((b, a))]
    return len({first for _, first in barred}) > 1


def _mostly_additive(sample: Sample, parents: Mapping[int, Parents]) -> bool:
    """A true DAG may be as dense as a tangle, so this plainest family gets the benefit of doubt."""
    forms = [chosen_form(sample, node, own) for node, own in parents.items() if own]
    return 2 * sum(form.scale == "identity" and not form.spread for form in forms) > len(forms)


def _leader(sample: Sample, members: Sequence[int], links: Floats, knowledge: Knowledge) -> int:
    """The most central of the least distorted, as a curved effect distorts its cause's law."""
    distortions = np.array([_distortion(sample.targets[node]) for node in members])
    distortions[~_may_lead(members, knowledge)] = np.inf
    plain = distortions <= max(1, 1.5 * distortions.min())
    return members[int(np.argmax(links[np.ix_(members, members)].sum(axis=1) * plain))]


def reading_groups(
    sample: Sample, parents: Mapping[int, Parents], knowledge: Knowledge
) -> list[Readings]:
    """`parents` are those of the best DAG so far, which has a tangle of edges in each group."""
    links = sample.rank_correlations
    if (links > _TIGHT).sum(axis=1).max() < _FEWEST:
        return []
    from scipy.cluster.hierarchy import linkage, to_tree

    def is_group(members: list[int]) -> bool:
        own, pairs = links[np.ix_(members, members)], combinations(members, 2)
        tangled = sum(a in parents[b] or b in parents[a] for a, b in pairs) >= len(members)
        if not tangled or np.median(own) > _NEARLY_EXACT or _are_ordered(members, knowledge):
            return False
        misfit = _one_factor_misfit(own) - 2 * math.sqrt(len(members) / sample.n)
        unexplained = (np.quantile(_left_given(sample, members, each), 0.25) for each in members)
        if misfit > _SECOND_FACTOR or min(unexplained) < _UNEXPLAINED:
            return False
        return misfit < 0 or not _mostly_additive(sample, {each: parents[each] for each in members})

    def groups(branch: Any) -> Iterator[list[int]]:
        members = sorted(branch.pre_order())
        if len(members) < _FEWEST:
            return
        if branch.dist < 1 - _TIGHT and is_group(members):
            yield members
        else:
            yield from (*groups(branch.left), *groups(branch.right))

    distances = 1 - links[np.triu_indices(len(links), 1)]
    found = list(groups(to_tree(linkage(distances.clip(min=0), "average"))))
    found = [members for members in found if _may_lead(members, knowledge).any()]
    leaders = [_leader(sample, members, links, knowledge) for members in found]
    return [
        Readings(
            leader,
            tuple(members),
            tuple(
                n for n in range(len(links)) if links[leader, n] > _FOLLOWING and n not in leaders
            ),
        )
        for leader, members in zip(leaders, found, strict=True)
    ]


def proxy_penalties(sample: Sample, groups: Sequence[Readings]) -> Floats:
    """For each (cause, effect), what the edge must gain beyond others: more than a proxy can."""
    penalties = np.zeros((len(sample.values),) * 2)
    for leader, members, followers in groups:
        others = [member for member in members if member != leader]
        for causes, effects in ((followers, followers), (others, range(len(penalties)))):
            cells = np.ix_(causes, effects)
            penalties[cells] = np.maximum(penalties[cells], _PROXY_PENALTY * sample.n)
        penalties[np.ix_(others, members)] = BARRED * sample.n
    return penalties
