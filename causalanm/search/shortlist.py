"""A node's parent sets by their cost, from which the order searches choose."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from causalanm.mechanisms.selection import Parents

# In nats: costs this close differ by rounding alone.
TIE = 0.01


def mask_of(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes)


_mask = lru_cache(2**15)(mask_of)


class Shortlist:
    """`entries` has (cost, mask, parents) for every set, cheapest first.

    Masks hold only the first `n_free` nodes, as the others come before them in any order.
    """

    def __init__(self, costs: Mapping[Parents, float], required: Parents, n_free: int) -> None:
        self._required, self._n_free, free = required, n_free, 2**n_free - 1
        self.entries = sorted((cost, _mask(each) & free, each) for each, cost in costs.items())

    def pruned(self) -> "Shortlist":
        """Only the sets that beat all within them, which are all that `best` can return."""
        masks: list[int] = []
        costs = {}
        for cost, mask, parents in self.entries:
            if not any(other & mask == other for other in masks):
                masks.append(mask)
                costs[parents] = cost
        return Shortlist(costs, self._required, self._n_free)

    def best(self, predecessors: int) -> tuple[float, Parents]:
        """The cheapest set within this mask; infinitely dear if a required parent is not in it."""
        for cost, mask, parents in self.entries:
            if mask & predecessors == mask:
                return cost, parents
        return math.inf, self._required

    def within(self, predecessors: int) -> Iterator[tuple[float, int, Parents]]:
        """Every set within this mask, cheapest first."""
        return (each for each in self.entries if each[1] & predecessors == each[1])
