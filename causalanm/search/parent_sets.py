"""Which parent sets are worth scoring, and the best of them among given predecessors."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from causalanm.search.score import NodeScore, Parents, Sample
from causalanm.smoothers.series import COEFFICIENT_PENALTY

# A set is extended if it costs at most this many nats more than the best set within it.
_SLACK = 3.0
# In nats: costs this close differ by rounding alone.
TIE = 0.01
_MOST_PARENTS = 12
_MOST_COPIED_BYTES = 32 * 2**20
_MOST_STEPWISE, _MOST_MARGINAL, _MOST_BY_SPREAD = 9, 3, 2


def mask_of(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes)


def screen(sample: Sample, node: int, among: Collection[int]) -> list[int]:
    """Likely parents: by forward selection, by their link alone, and by a link with the spread."""
    others = [other for other in among if len(sample.functions[other])]
    if len(others) <= _MOST_STEPWISE or not len(sample.functions[node]):
        return others[:_MOST_STEPWISE]
    blocks = [sample.functions[other] for other in others]
    # One product is quicker than many small ones, but each thread would hold its own copy.
    if sum(block.nbytes for block in blocks) <= _MOST_COPIED_BYTES:
        blocks = [np.concatenate(blocks)]
    sizes = np.array([len(sample.functions[other]) for other in others])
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
        block = sample.functions[others[best]]
        axes = np.concatenate([axes, np.linalg.qr((block - block @ axes.T @ axes).T)[0].T])
        residual = residual - axes @ residual @ axes
    by_spread = np.argsort(-gains(np.abs(residual)))[:_MOST_BY_SPREAD]
    return [others[i] for i in {*chosen, *marginal[:_MOST_MARGINAL].tolist(), *by_spread.tolist()}]


class ParentSets:
    """The scored parent sets of one node. All of them hold its `required` parents."""

    def __init__(self, sample: Sample, node: int, required: Parents, allowed: Parents) -> None:
        self._sample, self._node, self.required, self.allowed = sample, node, required, allowed
        self.costs: dict[Parents, float] = {}
        self.ranked: list[tuple[float, int, Parents]] = []
        """(cost, mask, parents) of the sets that beat all those within them, cheapest first."""

    def explore(self, candidates: Iterable[int], always: int, beam: int) -> None:
        """Score all sets of up to `always` candidates, and larger ones that extend a useful set.

        At most `beam` useful sets of each size are extended.
        """
        pool = tuple(sorted({*self.required, *candidates}))
        score: NodeScore | None = None
        level, within = [self.required], {self.required: math.inf}
        useful = {parents: (cost, mask) for cost, mask, parents in self.ranked}
        for extra in range(_MOST_PARENTS + 1):
            if fresh := [parents for parents in level if parents not in self.costs]:
                score = score or NodeScore(self._sample, self._node, pool)
                self.costs.update(zip(fresh, score.costs(fresh), strict=True))
            for parents in level:
                if self.costs[parents] < within[parents]:
                    useful[parents] = self.costs[parents], mask_of(parents)
            if extra >= always:
                level = [each for each in level if self.costs[each] < within[each] + _SLACK]
                level = sorted(level, key=self.costs.__getitem__)[:beam]
            larger: dict[Parents, float] = {}
            for parents in level:
                lowest = min(self.costs[parents], within[parents])
                for added in pool:
                    if added not in parents:
                        grown = tuple(sorted((*parents, added)))
                        larger[grown] = min(lowest, larger.get(grown, math.inf))
            level, within = list(larger), larger
        self.ranked = sorted((cost, mask, parents) for parents, (cost, mask) in useful.items())

    def best(self, predecessors: int) -> tuple[float, Parents]:
        """The cheapest set within this mask; infinitely dear if a required parent is not in it."""
        for cost, mask, parents in self.ranked:
            if mask & predecessors == mask:
                return cost, parents
        return math.inf, self.required
