"""A cheap order of many nodes, by local search."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from heapq import heappop, heappush
from operator import or_

import numpy as np

from causalanm.search.shortlist import TIE, Shortlist

Order = list[int]

# In nats: stands in for the infinite cost of a node that comes before a required parent.
_INFEASIBLE = 1e9
_KICKS_PER_NODE, _KICKED_EDGES = 3, 3
# In nats: a chain of turned edges is followed while it trails the best order by less.
_NEAR = 8.0


class LocalOrder:
    """Moves one node or turns one edge while that pays, then kicks the order and tries again."""

    def __init__(self, sets: Sequence[Shortlist], start: Order, *, kick: bool = True) -> None:
        self._sets = sets = [each.pruned() for each in sets]
        self._relevant = [reduce(or_, (mask for _, mask, _ in own.entries), 0) for own in sets]
        self._known: list[dict[int, float]] = [{} for _ in sets]
        self._neighbours = [
            {j for j in range(len(sets)) if (self._relevant[i] >> j | self._relevant[j] >> i) & 1}
            for i in range(len(sets))
        ]
        order = self._descend(start, set(start))
        cost = self._total(order)
        # The kicks only explore, so a fixed seed serves, and keeps the search deterministic.
        stream = np.random.default_rng(0)
        for node in [*range(len(sets))] * (_KICKS_PER_NODE if kick else 0):
            trial, touched = order, {node}
            for _ in range(_KICKED_EDGES):
                near = [edge for edge in self._edges(trial) if touched.intersection(edge)]
                if near:
                    edge = near[stream.integers(len(near))]
                    trial, touched = self._turned(trial, *edge), touched.union(edge)
            trial = self._descend(trial, touched)
            if (trial_cost := self._total(trial)) < cost + TIE:
                order, cost = trial, trial_cost
        self.order = order

    def _cost(self, node: int, predecessors: int) -> float:
        key, known = predecessors & self._relevant[node], self._known[node]
        if key not in known:
            known[key] = min(self._sets[node].best(key)[0], _INFEASIBLE)
        return known[key]

    @staticmethod
    def _with_predecessors(order: Order) -> Iterator[tuple[int, int]]:
        mask = 0
        for node in order:
            yield node, mask
            mask |= 1 << node

    def _total(self, order: Order) -> float:
        return sum(self._cost(*each) for each in self._with_predecessors(order))

    def _edges(self, order: Order) -> list[tuple[int, int]]:
        placed = self._with_predecessors(order)
        edges = ((p, node) for node, mask in placed for p in self._sets[node].best(mask)[1])
        return [edge for edge in edges if edge[0] < len(order)]

    def _turned(self, order: Order, cause: int, effect: int) -> Order:
        """`effect` moved before `cause`, with those of its ancestors that lie between them."""
        low, high, masks = (
            order.index(cause),
            order.index(effect),
            dict(self._with_predecessors(order)),
        )
        moving = {effect}
        for node in order[high:low:-1]:
            if node in moving:
                moving.update(self._sets[node].best(masks[node])[1])
        between = order[low + 1 : high + 1]
        early, late = [n for n in between if n in moving], [n for n in between if n not in moving]
        return [*order[:low], *early, cause, *late, *order[high + 1 :]]

    def _best_move(self, order: Order, node: int) -> Order | None:
        """The order with `node` in its best place, if that is better than its present one."""
        rest, bit, mask = [other for other in order if other != node], 1 << node, 0
        totals, passed = [self._cost(node, 0)], 0.0
        for other in rest:
            if other in self._neighbours[node]:
                passed += self._cost(other, mask) - self._cost(other, mask | bit)
                totals.append(passed + self._cost(node, mask | 1 << other))
            else:
                totals.append(totals[-1])
            mask |= 1 << other
        if min(totals) > totals[order.index(node)] - TIE:
            return None
        place = next(i for i, total in enumerate(totals) if total <= min(totals) + TIE / 2)
        return [*rest[:place], node, *rest[place:]]

    def _descend(self, order: Order, pending: set[int]) -> Order:
        for node in list(pending):
            pending |= self._neighbours[node]
        while pending:
            pending.remove(node := min(pending))
            if better := self._best_move(order, node):
                order, pending = better, pending | self._neighbours[node]
        return order

    def lead(self, cause: int, effect: int) -> float:
        """How much more than this order the cheapest costs that a chain of turned edges finds
        with `effect` before `cause`."""
        return self._leads.get((cause, effect), 0.0)

    @cached_property
    def _leads(self) -> dict[tuple[int, int], float]:
        best = self._total(self.order)
        leads, frontier = dict.fromkeys(self._edges(self.order), math.inf), [(0.0, self.order)]
        followed = set()
        while frontier:
            order = heappop(frontier)[1]
            for edge in [each for each in self._edges(order) if each in leads]:
                if edge not in followed:
                    excess = self._total(trial := self._turned(order, *edge)) - best
                    leads[edge] = min(leads[edge], excess)
                    if excess < _NEAR:
                        followed.add(edge)
                        heappush(frontier, (excess, trial))
        return leads
