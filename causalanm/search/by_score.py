"""The DAG of least cost. A rough score proposes parent sets, and the full one decides."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations, islice

import numpy as np

from causalanm.compute.threads import Progress, map_threads
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents
from causalanm.search.evidence import Dependences
from causalanm.search.exact import ExactOrder
from causalanm.search.local import LocalOrder
from causalanm.search.parent_sets import ParentSets
from causalanm.search.penalties import BARRED, edge_penalty
from causalanm.search.pruning import idle_edges
from causalanm.search.readings import proxy_penalties, reading_groups
from causalanm.search.screening import screen
from causalanm.search.shortlist import Shortlist, mask_of

MOST_NODES_EXACTLY = 15
# Up to so many nodes, every parent set is scored in all families.
_MOST_NODES_IN_FULL = 4
# The sizes of parent set that all get a look, and the useful sets of each larger size extended.
_WIDE_REACH, _SCREENED_REACH = (2, 12), (1, 5)
_ROUGH_ROUNDS, _MOST_ROUNDS, _MOST_PRUNINGS = 2, 12, 10
# In nats: how far a DAG may seem to trail the best, and its sets still be scored in all families.
_REACH, _REACH_PER_ROW = 20.0, 0.03
_MOST_NEAR, _MOST_RUNNERS_UP = 16, 2


def _parent_sets(sample: Sample, node: int, knowledge: Knowledge, flexible: bool) -> ParentSets:
    shown, n_all = range(len(sample.nodes.table_order)), len(sample.values)
    required = [other for other in shown if (other, node) in knowledge.required]
    allowed = [other for other in shown if knowledge.allows((other, node))]
    required += sorted(sample.nodes.named_changes(node))
    return ParentSets(
        sample, node, tuple(required), (*allowed, *range(len(shown), n_all)), flexible
    )


class ScoreSearch:
    """`order` and `parents` are by canonical position, and so is `knowledge`."""

    def __init__(
        self,
        sample: Sample,
        knowledge: Knowledge,
        tests: Dependences,
        workers: int,
        flexible: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self._sample, self._nodes = sample, range(sample.nodes.n_free)
        nodes, self._context, n_all = self._nodes, sample.nodes.context, len(sample.values)
        self._for_nodes = partial(map_threads, items=nodes, workers=workers, progress=progress)
        self.exact, self._screened = len(nodes) <= MOST_NODES_EXACTLY, n_all > MOST_NODES_EXACTLY
        self.sets = [_parent_sets(sample, node, knowledge, flexible) for node in nodes]
        self.order = sorted(nodes, key=Dag(tuple(nodes), knowledge.required).causal_order().index)
        self.penalty, self._surcharges = self._edge_penalty(0), np.zeros((n_all, n_all))
        self._for_nodes(self._explore_widely)
        self._solve(roughly=True, kick=False)
        self._search()
        # A slow series and its lags move together too, but are no readings.
        may_be_readings = flexible and not sample.nodes.lagged
        self.readings = reading_groups(sample, self.parents, knowledge) if may_be_readings else []
        self.faint: list[tuple[int, int]] = []
        """The edges that are left out though their ends seem linked."""
        if self.readings:
            self._surcharges = proxy_penalties(sample, self.readings)
            self._solve(roughly=True)
            self._search()
        if flexible:
            self._prune(knowledge, tests)
        # A result keeps its search, and a progress bar cannot be pickled.
        del self._for_nodes

    def _edge_penalty(self, n_edges: int) -> float:
        return edge_penalty(len(self._nodes), n_edges, len(self._context))

    def _search(self) -> None:
        for _ in range(_ROUGH_ROUNDS):
            self.penalty = self._edge_penalty(sum(map(len, self.parents.values())))
            self._for_nodes(self._explore_nearby)
            self._solve(roughly=True)
        self._for_nodes(self._score_first)
        self._solve()
        self._improve()

    def _prune(self, knowledge: Knowledge, tests: Dependences) -> None:
        noisy = {member for group in self.readings for member in group.members}
        for _ in range(_MOST_PRUNINGS):
            idle = idle_edges(self._sample, self.parents, self._best_among, noisy, knowledge, tests)
            if not idle:
                break
            for edge, linked in idle.items():
                self._surcharges[edge] = self._surcharges[edge[::-1]] = BARRED * self._sample.n
                if linked and not noisy:
                    self.faint.append(edge)
            self._solve()
            self._improve()

    def _improve(self) -> None:
        """Score the sets near the best DAG, until that has stood or merely tied for a round."""
        stalled = 0
        for _ in range(_MOST_ROUNDS):
            if stalled > 1 or not any(self._for_nodes(self._score_nearby)):
                break
            parents, cost = self.parents, self._cost
            self._solve()
            stalled = 0 if self._cost < cost - 1 else stalled + 1 + (self.parents == parents)

    def _solve(self, *, roughly: bool = False, kick: bool = True) -> None:
        lists = [self._shortlist(node, roughly) for node in self._nodes]
        self._solution = (
            ExactOrder(lists) if self.exact else LocalOrder(lists, self.order, kick=kick)
        )
        self.order = order = self._solution.order
        self._earlier = {node: [*self._context, *order[:place]] for place, node in enumerate(order)}
        best = {node: lists[node].best(mask_of(self._earlier[node])) for node in order}
        self.parents = {node: parents for node, (_, parents) in best.items()}
        self._cost = sum(cost for cost, _ in best.values())

    def _shortlist(self, node: int, roughly: bool) -> Shortlist:
        penalties = (self.penalty + self._surcharges[:, node]).tolist()
        return self.sets[node].shortlist(penalties, roughly=roughly)

    def _explore_widely(self, node: int) -> None:
        own = self.sets[node]
        if not self._screened:
            own.explore([own.allowed], *_WIDE_REACH)
        else:
            own.explore([screen(self._sample, node, own.allowed)], *_SCREENED_REACH)

    def _turned_pools(self, node: int) -> dict[int, set[int]]:
        """By neighbour, what the node could have for parents if their edge were turned."""
        own = self.parents[node]
        return {
            other: {*own, *theirs, other} - {other if other in own else node}
            for other, theirs in self.parents.items()
            if node in theirs or other in own
        }

    def _explore_nearby(self, node: int) -> None:
        """A node's effects crowd out its causes among all nodes, so look at its predecessors."""
        own = self.sets[node]
        earlier = [n for n in own.completed(self._earlier[node]) if not self._surcharges[n, node]]
        earlier = screen(self._sample, node, earlier) if self._screened else earlier
        own.explore(
            [[*earlier, *self.parents[node]], *self._turned_pools(node).values()], *_SCREENED_REACH
        )

    def _best_among(self, node: int, columns: list[int]) -> Parents:
        self.sets[node].explore([pool := screen(self._sample, node, columns)], *_SCREENED_REACH)
        return self._shortlist(node, roughly=True).best(mask_of(pool))[1]

    def _nearby(self, node: int) -> Iterator[Iterable[int]]:
        rough, parents = self._shortlist(node, roughly=True), self.parents[node]
        yield from ((), parents)
        yield from (set(parents) - {parent} for parent in parents)
        runners_up = islice(rough.within(mask_of(self._earlier[node])), _MOST_RUNNERS_UP)
        yield from (each for *_, each in runners_up)
        for other, pool in self._turned_pools(node).items():
            sets = (each for *_, each in rough.within(mask_of(pool)))
            # Least squares is blind to an effect on the spread.
            yield next((s for s in sets if other in s or other in parents), (*parents, other))

    def _score_first(self, node: int) -> None:
        own, sets = self.sets[node], list(self._nearby(node))
        if (n_all := len(self._sample.values)) <= _MOST_NODES_IN_FULL:
            sets += [each for size in range(n_all) for each in combinations(own.allowed, size)]
        elif isinstance(self._solution, ExactOrder):
            allowances, rough = self._solution.allowances(node), self._shortlist(node, roughly=True)
            near = sorted((cost - allowances[mask], each) for cost, mask, each in rough.entries)
            reach = _REACH + _REACH_PER_ROW * self._sample.n
            sets += [each for excess, each in near[:_MOST_NEAR] if excess < reach]
        own.score(sets)

    def _score_nearby(self, node: int) -> bool:
        self._explore_nearby(node)
        own, parents = self.sets[node], self.parents[node]
        grown = [(*parents, other) for other in own.suspects(parents, self._earlier[node])]
        return own.score([*self._nearby(node), *grown])

    def lead(self, cause: int, effect: int) -> float:
        """In nats, by how much the DAG beats the best one found with `effect` before `cause`."""
        return self._solution.lead(cause, effect)
