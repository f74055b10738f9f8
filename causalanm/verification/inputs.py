"""The nodes that a user drew without a cause.

Such an input is often an age or a dose, which misfits elsewhere make look like an effect. So an
arrow into one takes more evidence than a likelihood gives.
"""

from causalanm.graphs.changes import Change
from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import latent_projection
from causalanm.verification.judge import Judge


class Inputs:
    def __init__(self, judge: Judge, dag: Dag) -> None:
        self._judge, edges = judge, latent_projection(dag).edges
        self._independent_rows = judge.checker.tester.row_plan.exchangeable
        # A node without any edge may as well be an effect, if a likelihood can tell.
        causes = {cause for cause, _ in edges} if self._independent_rows else set(dag.observed)
        self._names = causes - {effect for _, effect in edges}

    def _effect(self, change: Change) -> int:
        return self._judge.fits.nodes.position[change.arrow[1]]

    def is_plausible(self, change: Change) -> bool:
        """Whether the likelihood alone may vouch for the arrow that `change` draws."""
        nodes, node = self._judge.fits.nodes, self._effect(change)
        if change.action == "confound" or nodes.names[node] not in self._names:
            return True
        if change.action != "add":
            return False
        tied = nodes.codings[node].step or self._judge.fits.sample.ranks(node).coarse
        only_way = not self._judge.knowledge.allows(change.edge[::-1])
        return only_way or (self.shows_its_direction(change) and not tied)

    def shows_its_direction(self, change: Change) -> bool:
        """A discrete effect fits anything, and dependent rows inflate a likelihood."""
        discrete = self._judge.fits.nodes.codings[self._effect(change)].support is not None
        return self._independent_rows and not discrete
