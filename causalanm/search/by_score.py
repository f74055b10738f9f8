"""The DAG of least cost."""

from causalanm.compute.threads import Progress, map_threads
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.search.exact import ExactOrder
from causalanm.search.local import LocalOrder
from causalanm.search.parent_sets import ParentSets, mask_of, screen
from causalanm.search.score import Parents, Sample

MOST_NODES_EXACTLY = 15
# In nats: a direction is settled if the other costs this much more, a likelihood ratio of 150.
_SETTLING_MARGIN = 5.0
# The sizes of parent set scored in full, and the useful sets of each larger size that are extended.
_EXACT_REACH, _SCREENED_REACH = (3, 250), (1, 40)
_RESCREENINGS = 2


class ScoreSearch:
    """`order` and `parents` are by canonical position, and so is `knowledge`."""

    def __init__(
        self, sample: Sample, knowledge: Knowledge, workers: int, progress: Progress | None = None
    ) -> None:
        nodes = range(len(sample.functions))
        self.exact = len(nodes) <= MOST_NODES_EXACTLY
        self.sets = sets = [
            ParentSets(
                sample,
                node,
                required=tuple(other for other in nodes if (other, node) in knowledge.required),
                allowed=tuple(other for other in nodes if knowledge.allows((other, node))),
            )
            for node in nodes
        ]
        self._solution: ExactOrder | LocalOrder
        if self.exact:
            map_threads(
                lambda own: own.explore(own.allowed, *_EXACT_REACH), sets, workers, progress
            )
            self._solution = ExactOrder(sets)
            return
        start = Dag(tuple(nodes), knowledge.required).causal_order()
        order = sorted(nodes, key=start.index)
        # A node's effects can crowd out its causes, so later rounds screen its predecessors alone.
        for screening in range(1 + _RESCREENINGS):

            def explore(node: int, order: list[int] = order, first: bool = not screening) -> None:
                among = [n for n in sets[node].allowed if first or n in order[: order.index(node)]]
                sets[node].explore(screen(sample, node, among), *_SCREENED_REACH)

            map_threads(explore, nodes, workers, progress)
            self._solution = LocalOrder(sets, order)
            order = self._solution.order

    @property
    def order(self) -> list[int]:
        return self._solution.order

    @property
    def parents(self) -> dict[int, Parents]:
        return {n: self.sets[n].best(mask_of(self.order[:i]))[1] for i, n in enumerate(self.order)}

    def is_settled(self, cause: int, effect: int) -> bool:
        return self._solution.is_settled(cause, effect, _SETTLING_MARGIN)
