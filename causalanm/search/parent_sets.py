"""Which parent sets are worth scoring, and the best of them among given predecessors."""

import math
from collections.abc import Collection, Iterable
from functools import cache, partial

import numpy as np

from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, Selection
from causalanm.smoothers.series import COEFFICIENT_PENALTY

# A set is extended if it costs at most this many nats more than the best set within it.
_SLACK = 3.0
# In nats: costs this close differ by rounding alone.
TIE = 0.01
_MOST_PARENTS = 12
_MOST_COPIED_BYTES = 32 * 2**20
_MOST_STEPWISE, _MOST_MARGINAL, _MOST_BY_SPREAD = 9, 3, 2
# In nats, beyond the log of the number of possible edges.
_EDGE_PENALTY = 3.0


def edge_penalty(n_nodes: int) -> float:
    return _EDGE_PENALTY + math.log(n_nodes * (n_nodes - 1))


def mask_of(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes)


def screen(sample: Sample, node: int, among: Collection[int]) -> list[int]:
    """Likely parents: by forward selection, by their link alone, and by a link with the spread."""
    others = [other for other in among if len(sample.functions(other))]
    if len(others) <= _MOST_STEPWISE or not len(sample.functions(node)):
        return others[:_MOST_STEPWISE]
    blocks = [sample.functions(other) for other in others]
    # One product is quicker than many small ones, but each thread would hold its own copy.
    if sum(block.nbytes for block in blocks) <= _MOST_COPIED_BYTES:
        blocks = [np.concatenate(blocks)]
    sizes = np.array([len(sample.functions(other)) for other in others])
    starts = np.cumsum(sizes) - sizes

    def gains(response: np.ndarray) -> np.ndarray:
        response = response.clip(*np.quantile(response, [0.01, 0.99]))
        products = np.concatenate([block @ response for block in blocks])
        each = products**2 / (2 * len(response) * response.var() + 1e-12)
        running = np.cumsum(each - COEFFICIENT_PENALTY)
        return np.maximum.reduceat(running, starts) - np.append(0, running)[starts]

    residual = sample.values[node] - sample.values[node].mean()
    marginal, axes = np.argsort(-gains(residual)), blocks[0][:0]
    chosen: list[int] = []
    for _ in range(_MOST_STEPWISE):
        gain = gains(residual)
        gain[chosen] = -np.inf
        if gain[best := int(gain.argmax())] < 0:
            break
        chosen.append(best)
        block = sample.functions(others[best])
        axes = np.concatenate([axes, np.linalg.qr((block - block @ axes.T @ axes).T)[0].T])
        residual = residual - axes @ residual @ axes
    by_spread = np.argsort(-gains(np.abs(residual)))[:_MOST_BY_SPREAD]
    return [others[i] for i in {*chosen, *marginal[:_MOST_MARGINAL].tolist(), *by_spread.tolist()}]


class ParentSets:
    """The scored parent sets of one node. All of them hold its `required` parents.

    A set's cost is its edges' penalty less its gain. Every set gets a first look, and those in
    which each parent seems to be of use are then scored in all families.
    """

    def __init__(
        self, sample: Sample, node: int, required: Parents, allowed: Parents, flexible: bool
    ) -> None:
        self._sample, self._node, self.required, self.allowed = sample, node, required, allowed
        self._flexible = flexible
        self._first_looks: dict[Parents, float] = {}
        self.costs: dict[Parents, float] = {}
        self.ranked: list[tuple[float, int, Parents]] = []
        """(cost, mask, parents) of the sets that beat all those within them, cheapest first."""

    def explore(self, candidates: Iterable[int], always: int, beam: int) -> None:
        """Look at all sets of up to `always` candidates, and larger ones that extend a useful set.

        At most `beam` useful sets of each size are extended.
        """
        pool = tuple(sorted({*self.required, *candidates}))
        selection = cache(
            partial(Selection, self._sample, self._node, pool, flexible=self._flexible)
        )
        per_edge, looks = edge_penalty(len(self._sample.values)), self._first_looks
        one_family = not self._flexible and self._sample.codings[self._node].support is None

        def score(sets: Iterable[Parents], costs: dict[Parents, float], thorough: bool) -> None:
            if fresh := [parents for parents in sets if parents not in costs]:
                gains = selection().gains(fresh, thorough=thorough)
                costs.update(zip(fresh, (per_edge * len(fresh[0]) - gains).tolist(), strict=True))

        level, within = [self.required], {self.required: math.inf}
        for extra in range(_MOST_PARENTS + 1):
            score(level, looks, thorough=False)
            near = [each for each in level if looks[each] < within[each] + _SLACK]
            near = sorted(near, key=looks.__getitem__)
            if one_family:
                self.costs.update((each, looks[each]) for each in near)
            else:
                score(level if extra < 2 else near[:beam], self.costs, thorough=True)
            larger: dict[Parents, float] = {}
            for parents in near[:beam] if extra >= always else level:
                lowest = min(looks[parents], within[parents])
                for added in pool:
                    if added not in parents:
                        grown = tuple(sorted((*parents, added)))
                        larger[grown] = min(lowest, larger.get(grown, math.inf))
            level, within = list(larger), larger
        self.ranked = []
        for cost, parents in sorted((cost, parents) for parents, cost in self.costs.items()):
            mask = mask_of(parents)
            if not any(other & mask == other for _, other, _ in self.ranked):
                self.ranked.append((cost, mask, parents))

    def best(self, predecessors: int) -> tuple[float, Parents]:
        """The cheapest set within this mask; infinitely dear if a required parent is not in it."""
        for cost, mask, parents in self.ranked:
            if mask & predecessors == mask:
                return cost, parents
        return math.inf, self.required
