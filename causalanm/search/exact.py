"""The cheapest order of the nodes, by dynamic programming over subsets (Silander and Myllymäki)."""

from collections.abc import Sequence

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.search.shortlist import TIE, Shortlist


def _cheapest_within(sets: Shortlist, d: int) -> Floats:
    costs = np.full(2**d, np.inf)
    for cost, mask, _ in reversed(sets.entries):
        costs[mask] = cost
    for bit in range(d):
        halves = costs.reshape(-1, 2, 2**bit)
        np.minimum(halves[:, 1], halves[:, 0], out=halves[:, 1])
    return costs


class ExactOrder:
    """`order` is optimal for the parent sets that have been scored."""

    def __init__(self, sets: Sequence[Shortlist]) -> None:
        d = len(sets)
        local = [_cheapest_within(each, d) for each in sets]
        self._masks = masks = np.arange(2**d)
        sizes = sum((masks >> bit) & 1 for bit in range(d))
        # The least cost of a subset when it comes first, and of the other nodes after it.
        first, rest = np.full((2, 2**d), np.inf)
        first[0] = rest[-1] = 0
        layers = [masks[sizes == size] for size in range(d)]
        steps = [(n, layer[layer >> n & 1 == 0]) for layer in layers for n in range(d)]
        for node, before in steps:
            after = before | 1 << node
            first[after] = np.minimum(first[after], first[before] + local[node][before])
        for node, before in reversed(steps):
            rest[before] = np.minimum(rest[before], rest[before | 1 << node] + local[node][before])
        self._first, self._rest = first, rest
        self._through, self.order, placed = first + rest, [], 0
        for _ in range(d):
            # Among ties, as between linear Gaussian DAGs, the canonical order decides.
            totals = {
                n: local[n][placed] + rest[placed | 1 << n] for n in range(d) if not placed >> n & 1
            }
            self.order.append(next(n for n in totals if totals[n] <= min(totals.values()) + TIE))
            placed |= 1 << self.order[-1]

    def allowances(self, node: int) -> Floats:
        """By mask, the cost at which that set of parents would tie with the best order."""
        before = self._masks[self._masks >> node & 1 == 0]
        others = np.full(len(self._masks), np.inf)
        others[before] = self._first[before] + self._rest[before | 1 << node]
        for bit in range(len(self.order)):
            halves = others.reshape(-1, 2, 2**bit)
            np.minimum(halves[:, 0], halves[:, 1], out=halves[:, 0])
        return self._through[0] - others

    def lead(self, cause: int, effect: int) -> float:
        """How much more than the best order any costs that has `effect` before `cause`."""
        turned = (self._masks >> effect & 1) > (self._masks >> cause & 1)
        return float(self._through[turned].min() - self._through[0])
