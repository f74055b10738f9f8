"""Pairs whose noises share a hidden cause, where the best DAG has had to draw an arrow.

Under an arrow, the effect follows the cause as a whole. Under a hidden cause it follows only the
cause's noise. If the cause has no parents those are the same, and weaker signs must tell: the link
favours neither direction, and leaves no plain noise, where the table's other links do.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import median
from typing import NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.conditional.statements import Statement
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, Selection, gain
from causalanm.search.evidence import Dependences, contrast
from causalanm.search.screening import linked_to

# In nats: a noise that explains this much less than its whole column leaves the arrow standing.
_CLEAR_ARROW = 15.0
# In nats: what a parent of the cause can gain merely by mending the error in the cause's noise.
_STAND_IN = 6.0
# The normal score from which a pair without an edge is linked.
_LINKED = 3.3
_MOST_DECADES = 4.0


class _Signs(NamedTuple):
    """For a hidden cause in place of an arrow, each on a scale that keeps it within a few units."""

    lead: float
    """By how much the cause's noise explains the effect better than the cause does."""
    asymmetry: float
    """By how much that noise explains the effect better than the reverse."""
    size: float
    saving: float
    """1 if the hidden cause makes another edge needless, at no loss."""
    misfit: float
    """How clearly additive noise fails."""


# By logistic regression on simulations: of the pair's own signs, and of the median of the others'.
# The weight of a saving was set by hand.
_OWN, _OTHERS, _CONSTANT = _Signs(2.4, -0.9, -0.85, 1.5, 0.75), _Signs(0, 0.35, 1.4, 0, -0.4), -1.15
# Counted among the others, so that a table with few edges has some.
_USUAL = _Signs(0, 2.4, -1.3, 0, 0.3)


def _log_odds(own: _Signs, others: Sequence[_Signs]) -> float:
    typical = [median(each) for each in zip(_USUAL, *others, strict=True)]
    return float(_CONSTANT + np.dot(_OWN, own) + np.dot(_OTHERS, typical))


class _Search:
    """Noises become further columns of the sample, and then parents like any other."""

    def __init__(
        self,
        sample: Sample,
        parents: Mapping[int, Parents],
        knowledge: Knowledge,
        penalty: float,
        tests: Dependences | None,
    ) -> None:
        self._sample, self._knowledge, self._penalty = sample.extensible(), knowledge, penalty
        self._n_real, self._parents, self._tests = len(sample.values), dict(parents), tests
        self._measured = [
            node
            for node in parents
            if sample.codings[node].support is None and sample.for_effect(node) is sample
        ]
        self._columns: dict[tuple[int, Parents], int] = {}
        self._owners: dict[int, int] = {}

    def real(self, node: int) -> Parents:
        return tuple(parent for parent in self._parents[node] if parent < self._n_real)

    def _noise(self, node: int, parents: Parents, flexible: bool = True) -> Floats:
        def compute() -> Floats:
            selection = Selection(self._sample, node, parents, flexible=True)
            return selection.noise(parents)[1] if flexible else selection.additive_noise()

        key = "noise", node, parents, flexible
        return self._sample.kept(key, compute) if parents else self._sample.values[node]

    def _column(self, node: int, parents: Parents) -> int:
        if (node, parents) not in self._columns:
            self._columns[node, parents] = column = self._sample.add(self._noise(node, parents))
            self._owners[column] = node
        return self._columns[node, parents]

    def _score(self, node: int, parents: Parents) -> float:
        return gain(self._sample, node, parents, flexible=True) - self._penalty * len(parents)

    def _through_noise(self, node: int, other: int) -> Parents:
        """With the noise of `other` in its place, and without what only stood in for that."""
        theirs, required = self.real(other), self._knowledge.required
        own = tuple(sorted({*self._parents[node], self._column(other, theirs)} - {other}))
        while spare := [p for p in own if p in theirs and (p, node) not in required]:
            options = (tuple(p for p in own if p != each) for each in spare)
            fewer = max(options, key=lambda each: self._score(node, each))
            if self._score(node, fewer) < self._score(node, own) - _STAND_IN:
                break
            own = fewer
        return own

    def _candidates(self) -> list[tuple[int, int]]:
        """The edges, and the pairs without one whose noises a conditional test finds linked."""
        known, edges, suspects = self._knowledge, [], list[Statement]()
        for place, node in enumerate(self._measured):
            own, pairs = self._parents[node], ((o, node) for o in self._measured[:place])
            others = [p[0] for p in pairs if known.allows_hidden(p) and p not in known.required]
            edges += [(other, node) for other in others if other in own]
            columns = [
                self._column(o, self.real(o)) for o in others if self._tests and o not in own
            ]
            linked = linked_to(self._sample, self._noise(node, own), columns, self._penalty / 2)
            for other in sorted(self._owners[column] for column in linked):
                suspects.append(Statement(tuple(sorted({*own, *self.real(other)})), node, other))
        scores = self._tests.measured(suspects)[0] if self._tests else np.zeros(0)
        return edges + [(each.y, each.x) for each in compress(suspects, scores > _LINKED)]

    def _signs(self, other: int, node: int) -> _Signs | None:
        """None where a hidden cause is out of the question."""
        sample, theirs = self._sample, self._parents[other]
        column, own = self._column(other, self.real(other)), self._through_noise(node, other)
        rest = tuple(parent for parent in own if parent != column)
        lead = self._score(node, own) - self._score(node, self._parents[node])
        n_saved = len(set(self._parents[node]).difference(own, [other]))
        if (lead := lead + _STAND_IN * n_saved) < -_CLEAR_ARROW:
            return None
        forward = self._score(node, own) - self._score(node, rest)
        reverse = tuple(sorted({*theirs, self._column(node, rest)}))
        backward = self._score(other, reverse) - self._score(other, theirs)
        if (link := max(forward, backward)) < 0:
            return None
        if other not in self._parents[node]:
            lead = link
        plain = contrast(self._noise(node, own, flexible=False))
        return _Signs(
            math.asinh(lead / 4) if theirs or other not in self._parents[node] else 0.0,
            math.asinh((forward - backward) / 5),
            math.log(link / sample.n + 0.03),
            float(lead > 0 and n_saved > 0),
            -math.log10(plain.pvalue(contrast(sample.values[column])) + 10**-_MOST_DECADES),
        )

    def confounded(self) -> list[tuple[int, int]]:
        """In causal order, as an earlier pair leaves cleaner noises for a later one."""
        first = {pair: signs for pair in self._candidates() if (signs := self._signs(*pair))}
        found, edges = list[tuple[int, int]](), dict(self._parents)
        for other, node in sorted(
            first, key=lambda p: (self._measured.index(p[1]), -first[p].lead)
        ):
            if other in edges[node] and other not in self._parents[node]:
                continue
            touched = any(effect in (other, node) for _, effect in found)
            signs = self._signs(other, node) if touched else first[other, node]
            others = [s for pair, s in first.items() if pair != (other, node) and s.lead < 1]
            if signs and _log_odds(signs, others) > 0:
                self._parents[node] = self._through_noise(node, other)
                found.append((other, node))
        return found


def with_hidden_causes(
    sample: Sample,
    parents: Mapping[int, Parents],
    knowledge: Knowledge,
    penalty: float,
    tests: Dependences | None,
) -> tuple[dict[int, Parents], list[tuple[int, int]]]:
    """What is left of `parents`, which are in causal order, and the confounded pairs.

    Without `tests`, only the pairs that have an edge are looked at.
    """
    search = _Search(sample, parents, knowledge, penalty, tests)
    pairs = search.confounded()
    return {node: search.real(node) for node in parents}, pairs
