"""The DAG of least cost."""

from functools import partial

from causalanm.compute.threads import Progress, map_threads
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import SETTLING_MARGIN, Parents, settling_margin
from causalanm.search.exact import ExactOrder
from causalanm.search.local import LocalOrder
from causalanm.search.parent_sets import ParentSets, mask_of, screen

MOST_NODES_EXACTLY = 15
# The sizes of parent set scored in full, and the useful sets of each larger size that are extended.
_EXACT_REACH, _SCREENED_REACH = (3, 250), (1, 40)
_MOST_REFINEMENTS = 5
# In nats: how far a DAG may seem to trail the best, and still be scored in all families.
_REACH, _REACH_PER_ROW = 20.0, 0.03


class ScoreSearch:
    """`order` and `parents` are by canonical position, and so is `knowledge`."""

    def __init__(
        self,
        sample: Sample,
        knowledge: Knowledge,
        workers: int,
        flexible: bool = True,
        progress: Progress | None = None,
    ) -> None:
        nodes = range(len(sample.values))
        self._sample, self._flexible = sample, flexible
        self.exact = len(nodes) <= MOST_NODES_EXACTLY
        self.sets = sets = [
            ParentSets(
                sample,
                node,
                required=tuple(other for other in nodes if (other, node) in knowledge.required),
                allowed=tuple(other for other in nodes if knowledge.allows((other, node))),
                flexible=flexible,
            )
            for node in nodes
        ]
        self._solution: ExactOrder | LocalOrder
        if self.exact:
            map_threads(
                lambda own: own.explore(own.allowed, *_EXACT_REACH, lazy=True),
                sets,
                workers,
                progress,
            )
            self._solution = self._sharpened(workers)
            return
        start = Dag(tuple(nodes), knowledge.required).causal_order()
        map_threads(
            lambda n: sets[n].explore(screen(sample, n, sets[n].allowed), *_SCREENED_REACH),
            nodes,
            workers,
            progress,
        )
        self._solution = LocalOrder(sets, sorted(nodes, key=start.index))
        for _ in range(_MOST_REFINEMENTS):
            parents = self.parents
            map_threads(partial(self._refine, sample, parents), nodes, workers, progress)
            self._solution = LocalOrder(sets, self.order)
            if self.parents == parents:
                break

    def _sharpened(self, workers: int) -> ExactOrder:
        """The best order, once every parent set that comes near it is scored in all families."""
        reach = _REACH + _REACH_PER_ROW * self._sample.n
        while True:
            solution = ExactOrder(self.sets)
            due = [(own, solution.allowances(node) + reach) for node, own in enumerate(self.sets)]
            if not any(map_threads(lambda each: each[0].sharpen(each[1], reach / 2), due, workers)):
                return solution

    def _refine(self, sample: Sample, parents: dict[int, Parents], node: int) -> None:
        """A node's effects crowd out its causes in a screen of all nodes, so look again.

        First among its predecessors, then at the sets that it would need if an edge were turned.
        """
        own, earlier = self.sets[node], set(self.order[: self.order.index(node)])
        pools = [{*screen(sample, node, [n for n in own.allowed if n in earlier]), *parents[node]}]
        for other, theirs in parents.items():
            if node in theirs or other in parents[node]:
                pools.append({*parents[node], other, *theirs})
        for pool in pools:
            own.explore(pool.intersection(own.allowed), *_SCREENED_REACH)

    @property
    def order(self) -> list[int]:
        return self._solution.order

    @property
    def parents(self) -> dict[int, Parents]:
        return {n: self.sets[n].best(mask_of(self.order[:i]))[1] for i, n in enumerate(self.order)}

    def is_settled(self, cause: int, effect: int, inflation: float = 1.0) -> bool:
        """`inflation` rows are worth one independent row."""
        margin = settling_margin(self._sample, cause) if self._flexible else SETTLING_MARGIN
        return self._solution.is_settled(cause, effect, margin * inflation)
