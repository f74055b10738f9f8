"""Which parent sets are worth scoring, and the best of them among given predecessors."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache, partial
from itertools import groupby

import numpy as np

from causalanm.compute.arrays import Floats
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


_mask = lru_cache(2**15)(mask_of)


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
    which each parent seems to be of use are then scored in all families, at once or when needed.
    """

    def __init__(
        self, sample: Sample, node: int, required: Parents, allowed: Parents, flexible: bool
    ) -> None:
        self._sample, self._node, self.required, self.allowed = sample, node, required, allowed
        self._flexible = flexible
        self._first_looks: dict[Parents, float] = {}
        self._costs: dict[Parents, float] = {}
        self._promises: dict[Parents, float] = {}
        """What the other families may add to a first look."""
        self._waiting: set[Parents] = set()
        self.ranked: list[tuple[float, int, Parents]] = []
        """(cost, mask, parents) cheapest first; unless lazy, of sets that beat all within them."""

    def _selection(self, candidates: Iterable[int]) -> Selection:
        return Selection(
            self._sample, self._node, tuple(sorted(candidates)), flexible=self._flexible
        )

    def _score(
        self, selection: Callable[[], Selection], sets: Iterable[Parents], *, thorough: bool
    ) -> None:
        """`sets` are of one size."""
        costs = self._costs if thorough else self._first_looks
        if fresh := [parents for parents in sets if parents not in costs]:
            gains, promises = selection().gains(fresh, thorough=thorough)
            self._promises.update(zip(fresh, promises.tolist(), strict=True))
            penalty = edge_penalty(len(self._sample.values)) * len(fresh[0])
            costs.update(zip(fresh, (penalty - gains).tolist(), strict=True))

    def explore(
        self, candidates: Iterable[int], always: int, beam: int, *, lazy: bool = False
    ) -> None:
        """Look at all sets of up to `always` candidates, and larger ones that extend a useful set.

        At most `beam` useful sets of each size are extended. If `lazy`, those of several parents
        are left for `sharpen`.
        """
        pool, looks = tuple(sorted({*self.required, *candidates})), self._first_looks
        score = partial(self._score, cache(partial(self._selection, pool)))
        one_family = not self._flexible and self._sample.codings[self._node].support is None
        level, within = [self.required], {self.required: math.inf}
        for extra in range(_MOST_PARENTS + 1):
            score(level, thorough=False)
            near = [each for each in level if looks[each] < within[each] + _SLACK]
            near = sorted(near, key=looks.__getitem__)
            if one_family:
                self._costs.update((each, looks[each]) for each in near)
            elif lazy and extra > 1:
                unbounded = [each for each in near[:beam] if self._promises[each] > self._sample.n]
                score(unbounded, thorough=True)
                self._waiting.update(set(near[:beam]).difference(unbounded))
            else:
                score(level if extra < 2 else near[:beam], thorough=True)
            larger: dict[Parents, float] = {}
            for parents in near[:beam] if extra >= always else level:
                lowest = min(looks[parents], within[parents])
                for added in pool:
                    if added not in parents:
                        grown = tuple(sorted((*parents, added)))
                        larger[grown] = min(lowest, larger.get(grown, math.inf))
            level, within = list(larger), larger
        self._rank()
        if not lazy:
            self._prune()

    def sharpen(self, allowances: Floats, ahead: float) -> bool:
        """Score in full any sets that might cost less than the allowance at their mask.

        Each batch has a price, so the sets that miss it by up to `ahead` nats then go along.
        """
        looks, promises = self._first_looks, self._promises
        excess = {s: looks[s] - promises[s] - allowances[_mask(s)] for s in self._waiting}
        if min(excess.values(), default=0) >= 0:
            return False
        due = sorted(each for each in excess if excess[each] < ahead)
        selection = cache(partial(self._selection, set().union(*due)))
        for _, sets in groupby(sorted(due, key=len), len):
            self._score(selection, sets, thorough=True)
        self._waiting.difference_update(due)
        self._rank()
        return True

    def _rank(self) -> None:
        costs = self._costs | {each: self._first_looks[each] for each in self._waiting}
        self.ranked = sorted((cost, _mask(each), each) for each, cost in costs.items())

    def _prune(self) -> None:
        ranked, self.ranked = self.ranked, []
        for cost, mask, parents in ranked:
            if not any(other & mask == other for _, other, _ in self.ranked):
                self.ranked.append((cost, mask, parents))

    def best(self, predecessors: int) -> tuple[float, Parents]:
        """The cheapest set within this mask; infinitely dear if a required parent is not in it."""
        for cost, mask, parents in self.ranked:
            if mask & predecessors == mask:
                return cost, parents
        return math.inf, self.required
