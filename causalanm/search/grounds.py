"""What settles the direction of each edge that a search has found."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import combinations, islice
from typing import Literal, NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.threads import map_threads
from causalanm.errors import InputError
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.conditional.statements import Statement
from causalanm.mechanisms.selection import (
    DECISIVE,
    Parents,
    Selection,
    chosen_form,
    gain,
    settling_margin,
)
from causalanm.model.changes import are_sparse
from causalanm.model.fits import FitCache
from causalanm.search.by_score import ScoreSearch
from causalanm.search.evidence import FAILS, HOLDS, Dependences, contrast, strength

Edge = tuple[int, int]
Kind = Literal["knowledge", "time", "environment", "collider", "noise"]

# In nats: the lead over any DAG with the edge turned that the tests' finding also needs.
_LEAST_LEAD = 3.0
_MOST_TRIPLES = 3
# As a share of the rows.
_LUMP = 0.25
_FEW_VALUES = 100
# In standard errors: a correlation that the test hardly ever misses.
_VISIBLE = 6.0
# The p-value from which a fit leaves independent noise. Residuals make it too large, if anything.
_FITS, _HOPELESS = 0.05, 1e-4
# In nats a row.
_NEARLY_EXACT = 1.5
# The share of an edge's gain, up to a nat a row, by which a family that seems to fit may be off.
_MISFIT_SHARE = 0.03
# In nats a row: by how much a changing spread can favour the reverse of a true arrow.
_SPREAD_MISFIT = 0.06


class Ground(NamedTuple):
    """With `through`, the edge follows from that settled one, whose kind it shares."""

    kind: Kind
    through: Edge | None = None


class _Triple(NamedTuple):
    """`edge` and the `other` one share a column. Their far ends' statements tell if it collides."""

    edge: Edge
    holds: Statement
    fails: Statement
    ground: Ground
    other: Edge


class Grounds:
    """`found` has the ground of each settled edge of the DAG with these `parents`.

    `inflation` rows are worth one independent row. A test of the DAG has `doubted` some pairs,
    and others are `confounded`.
    """

    def __init__(
        self,
        parents: Mapping[int, Parents],
        search: ScoreSearch,
        fits: FitCache,
        knowledge: Knowledge,
        tests: Dependences,
        inflation: float,
        doubted: Collection[frozenset[int]],
        confounded: Collection[Edge],
        workers: int,
    ) -> None:
        self._parents, self._search, self._fits, self._tests = parents, search, fits, tests
        self._sample, self._inflation = fits.sample, inflation
        self._flexible = fits.regressor.chooses_forms
        self._place = {node: place for place, node in enumerate(parents)}
        self._confounded, nodes = set(map(frozenset, confounded)), fits.nodes
        telling = are_sparse(nodes, parents.items())
        self._mute = {*nodes.levels, *(() if telling else nodes.indicators)}
        self._edges = [(p, n) for n, own in parents.items() for p in own if p not in self._mute]
        self.found: dict[Edge, Ground] = {}
        for edge in self._edges:
            if edge[0] >= nodes.n_free:
                self.found[edge] = Ground("time" if edge[0] in nodes.lagged else "environment")
            elif not knowledge.allows_turning(edge):
                self.found[edge] = Ground("knowledge")
        self._tried: set[_Triple] = set()
        self._propagate()
        self._settle_by_tests(self._colliders)
        self._propagate()
        edges = [edge for edge in self._open() if frozenset(edge) not in doubted]
        by_noise = map_threads(self._noise_settles, edges, workers)
        self.found |= {e: Ground("noise") for e, yes in zip(edges, by_noise, strict=True) if yes}
        self._propagate()

    def _open(self) -> list[Edge]:
        """The unsettled edges whose direction the score clearly favours."""
        unsettled = (edge for edge in self._edges if edge not in self.found)
        return [edge for edge in unsettled if self._search.lead(*edge) > _LEAST_LEAD]

    def _gain(self, node: int, parents: set[int]) -> float:
        return gain(self._sample, node, tuple(sorted(parents)), flexible=self._flexible)

    def _adjacent(self, a: int, b: int) -> bool:
        joined = a in self._parents[b] or b in self._parents[a]
        return joined or frozenset((a, b)) in self._confounded

    def _in_group(self, edge: Edge) -> bool:
        """The leader of some noisy readings only stands for their true cause."""
        return any(set(edge) <= set(group.members) for group in self._search.readings)

    def _statements(self, a: int, b: int, middle: int) -> tuple[Statement, Statement]:
        """That `a` and `b` are independent as the DAG has it, and with `middle` in or out."""
        first, last = sorted((a, b), key=self._place.__getitem__)
        given = set(self._parents[last])
        implied, changed = (tuple(sorted(each)) for each in (given, given ^ {middle}))
        return Statement(implied, last, first), Statement(changed, last, first)

    def _colliders(self, edge: Edge) -> Iterator[_Triple]:
        """Two causes are independent until their common effect is given."""
        cause, effect = edge
        own, nodes = set(self._parents[effect]), self._fits.nodes
        others = [o for o in own - {cause, *self._mute} if not self._adjacent(cause, o)]
        for other in sorted(
            others, key=lambda o: (o not in nodes.indicators, self._gain(effect, own - {o}), o)
        ):
            ground = Ground("environment" if other in nodes.indicators else "collider")
            yield _Triple(edge, *self._statements(cause, other, effect), ground, (other, effect))

    def _chains(self, edge: Edge) -> Iterator[_Triple]:
        """A settled cause of the edge's cause is screened off by it, so that is no collider."""
        cause, effect = edge
        for earlier in () if self._in_group(edge) else self._parents[cause]:
            if (first := self.found.get((earlier, cause))) and not self._adjacent(earlier, effect):
                ground = Ground(first.kind, (earlier, cause))
                yield _Triple(
                    edge, *self._statements(earlier, effect, cause), ground, (earlier, cause)
                )

    def _settle_by_tests(self, triples: Callable[[Edge], Iterator[_Triple]]) -> None:
        for _ in range(_MOST_TRIPLES):
            untried = ((t for t in triples(edge) if t not in self._tried) for edge in self._open())
            due = [triple for each in untried for triple in islice(each, 1)]
            self._tried.update(due)
            weak = [triple for triple in due if not self._would_show(triple)]
            failing = dict(zip(weak, self._tests.measured([t.fails for t in weak])[0], strict=True))
            due = [triple for triple in due if failing.get(triple, math.inf) > FAILS]
            for triple, score in zip(
                due, self._tests.measured([t.holds for t in due])[0], strict=True
            ):
                if score < min(HOLDS, failing.get(triple, math.inf) - 1):
                    self.found[triple.edge] = triple.ground

    def _would_show(self, triple: _Triple) -> bool:
        """Whether the edges are so strong that their far ends are not independent by weakness."""
        sample, edges = self._sample, (triple.edge, triple.other)
        # Among discrete columns, noise favours no direction, so a wide lead says the same.
        discrete = all(sample.codings[end].support is not None for edge in edges for end in edge)
        if discrete and self._search.lead(*triple.edge) > DECISIVE * self._inflation:
            return True
        sizes = (strength(sample, e, self._parents[e[1]], flexible=self._flexible) for e in edges)
        return math.prod(sizes) * math.sqrt(sample.n / self._inflation) > _VISIBLE

    def _forced(self, edge: Edge) -> Edge | None:
        """A settled edge with which the reverse would make a cycle, or a collider that is none."""
        cause, effect = edge
        inward = [other for other in self._parents[effect] if (other, effect) in self.found]
        below = {cause}
        for node, own in self._parents.items():
            if any(parent in below and (parent, node) in self.found for parent in own):
                below.add(node)
        for other in below.intersection(inward):
            return other, effect
        beside = [o for o in inward if self._adjacent(cause, o) and (o, cause) not in self.found]
        for a, b in combinations(beside, 2):
            if not self._adjacent(a, b) and cause in (*self._parents[a], *self._parents[b]):
                return a, effect
        return None

    def _propagate(self) -> None:
        """The first three rules of Meek (1995)."""
        count = 0
        while count < (count := len(self.found)):
            self._settle_by_tests(self._chains)
            for edge in self._open():
                if through := self._forced(edge):
                    self.found[edge] = Ground(self.found[through].kind, through)

    def _noise_settles(self, edge: Edge) -> bool:
        """The effect's fit leaves independent noise, and the reverse explains the two far worse."""
        sample, (cause, effect), parents = self._sample, edge, self._parents[edge[1]]
        # A discrete effect fits anything, so neither direction of its edge can fail. A column with
        # a large lump is often a threshold's effect, which the families follow only roughly.
        discrete = any(sample.codings[end].support is not None for end in edge)
        if discrete or sample.ranks(cause).counts.max() > _LUMP * sample.n or self._in_group(edge):
            return False
        n_cells, n_points = (self._n_distinct(each) for each in (parents, (*parents, effect)))
        # Then the parents fix the effect, which has no noise.
        if n_cells == n_points < sample.n / 2:
            return False
        # Rows that repeat, as a design's settings do, may be one observation.
        margin = settling_margin(sample, cause) * max(self._inflation, sample.n / n_points)
        if (lead := self._search.lead(*edge)) < margin:
            return False
        # The edge's own share of the lead: the rest may stem from a node that does not fit.
        given = {*self._parents[cause], *parents} - {cause}
        forward = self._gain(effect, given | {cause}) - self._gain(effect, given)
        lead = min(lead, forward - self._gain(cause, given | {effect}) + self._gain(cause, given))
        misfit = _MISFIT_SHARE * min(forward, sample.n)
        return lead > max(margin, misfit) and self._fits_well(effect, lead, margin)

    def _n_distinct(self, nodes: Parents) -> int:
        return len(np.unique(self._sample.values[list(nodes)].T, axis=0))

    def _fits_well(self, node: int, lead: float, margin: float) -> bool:
        """A flexible family passes more that is wrong, so it needs a wider `lead` too."""
        if self._flexible:
            form = chosen_form(self._sample, node, self._parents[node])
            margin *= 1 if form.scale == "identity" and not form.spread else 2
            margin = max(margin, _SPREAD_MISFIT * self._sample.n) if form.spread else margin
        return lead > margin and self._sample.kept(
            ("fits", node, self._parents[node]), lambda: self._leaves_noise(node)
        )

    def _leaves_noise(self, node: int) -> bool:
        """Whether the node's residuals seem independent of its parents."""
        sample, parents = self._sample, self._parents[node]
        causes = [contrast(sample.values[p], bool(sample.codings[p].levels)) for p in parents]

        def pvalue(residuals: Floats) -> float:
            return len(causes) * min(map(contrast(residuals).pvalue, causes))

        if self._flexible:
            quick = pvalue(Selection(sample, node, parents, flexible=True).noise(parents)[1])
            # The full fit is slow, and much better only for few values or very little noise.
            plain = all(len(sample.ranks(each).counts) > _FEW_VALUES for each in (node, *parents))
            nearly_exact = self._gain(node, set(parents)) > _NEARLY_EXACT * sample.n
            if quick > _FITS or (quick < _HOPELESS and plain and not nearly_exact):
                return quick > _FITS
        try:
            return (
                pvalue(self._fits.fitted((node, parents)).mechanism.residuals[sample.rows]) > _FITS
            )
        except InputError:
            return False
