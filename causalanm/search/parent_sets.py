"""One node's parent sets: many are scored roughly, and the promising ones in all families."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from itertools import groupby

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, Selection, keep_gain
from causalanm.search.screening import linked_to
from causalanm.search.shortlist import Shortlist

_MOST_PARENTS = 12
# The candidates that one `Selection` takes, whose cost grows with the fourth power of their number.
_MOST_AT_ONCE = 15


def _batches(pools: Iterable[Collection[int]]) -> list[tuple[set[int], list[Parents]]]:
    """The pools in groups, each with the candidates that it needs."""
    batches: list[tuple[set[int], list[Parents]]] = []
    for pool in sorted(tuple(sorted(each)) for each in pools):
        if not batches or len(batches[-1][0].union(pool)) > _MOST_AT_ONCE:
            batches.append((set(), []))
        batches[-1][0].update(pool)
        batches[-1][1].append(pool)
    return batches


class ParentSets:
    """`rough` and `gains` have the sets scored so far. All of them hold the `required` parents."""

    def __init__(
        self, sample: Sample, node: int, required: Parents, allowed: Parents, flexible: bool
    ) -> None:
        self._sample, self._node, self.required, self.allowed = sample, node, required, allowed
        self._flexible = flexible
        self.rough: dict[Parents, float] = {}
        self.gains: dict[Parents, float] = {}
        self._looks: dict[Parents, float] = {}
        self._explored: set[Parents] = set()
        self._noises: dict[Parents, Floats] = {(): sample.for_effect(node).targets[node]}

    def _selection(self, candidates: Iterable[int]) -> Selection:
        sample = self._sample.for_effect(self._node)
        return Selection(sample, self._node, tuple(sorted(candidates)), flexible=self._flexible)

    def completed(self, parents: Iterable[int]) -> Parents:
        """With the required parents, and only allowed ones."""
        return tuple(sorted({*self.required, *set(parents).intersection(self.allowed)}))

    def explore(self, pools: Iterable[Iterable[int]], always: int, beam: int) -> None:
        """Look at a pool's sets of up to `always`, and at larger ones that extend a useful set.

        At most `beam` useful sets of each size are extended.
        """
        fresh = set(map(self.completed, pools)) - self._explored
        self._explored |= fresh
        for candidates, batch in _batches(fresh):
            selection = cache(partial(self._selection, candidates))
            self._grow(selection, batch, always, beam)

    def _grow(
        self, selection: Callable[[], Selection], pools: Sequence[Parents], always: int, beam: int
    ) -> None:
        # Each level has, for its sets, the most that any set within them gains.
        looks, levels = self._looks, [{self.required: -math.inf} for _ in pools]
        # In nats, and a little less than an edge costs.
        useful = math.log(len(self._sample.values))
        for extra in range(_MOST_PARENTS + 1):
            if fresh := sorted({each for level in levels for each in level if each not in looks}):
                looks.update(
                    zip(fresh, selection().gains(fresh, roughly=True).tolist(), strict=True)
                )
            for place, (pool, level) in enumerate(zip(pools, levels, strict=True)):
                kept = [each for each in level if looks[each] > level[each] + useful]
                self.rough.update((each, looks[each]) for each in kept)
                kept = sorted(kept, key=looks.__getitem__, reverse=True)[:beam]
                larger: dict[Parents, float] = {}
                levels[place] = larger
                for parents in kept if extra >= always else level:
                    most = max(looks[parents], level[parents] + useful)
                    for added in pool:
                        if added not in parents:
                            grown = tuple(sorted((*parents, added)))
                            larger[grown] = max(most, larger.get(grown, -math.inf))

    def score(self, sets: Iterable[Iterable[int]]) -> bool:
        """In all families. Returns whether any of them was new."""
        fresh = set(map(self.completed, sets)).difference(self.gains)
        for candidates, batch in _batches(fresh):
            selection = self._selection(candidates)
            for _, group in groupby(sorted(batch, key=len), len):
                alike = list(group)
                self.gains.update(zip(alike, selection.gains(alike).tolist(), strict=True))
        for each in fresh:
            keep_gain(self._sample, self._node, each, self._flexible, self.gains[each])
        return bool(fresh)

    def suspects(self, parents: Parents, among: Collection[int]) -> set[int]:
        """Further parents that the noise under `parents` points to."""
        sample, node = self._sample.for_effect(self._node), self._node
        if sample.codings[node].support is not None or len(sample.ranks(node).counts) < 3:
            return set()
        if not (others := set(among).intersection(self.allowed).difference(parents)):
            return set()
        if parents not in self._noises:
            self._noises[parents] = self._selection(parents).noise(parents)[1]
        return linked_to(sample, self._noises[parents], others)

    def shortlist(self, penalties: Sequence[float], *, roughly: bool = False) -> Shortlist:
        """`penalties` has one for an edge from each node."""
        gains = self.rough if roughly else self.gains
        costs = {each: sum(map(penalties.__getitem__, each)) - gains[each] for each in gains}
        return Shortlist(costs, self.required, self._sample.nodes.n_free)
