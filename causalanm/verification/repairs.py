"""The changes that mend a DAG which lacks a link.

The structure check says whether a change mends it. The likelihood only puts those in order.
"""

from collections.abc import Hashable, Sequence
from itertools import islice

from causalanm.graphs.changes import Change, changed
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.separation import latent_projection
from causalanm.mechanisms.selection import DECISIVE
from causalanm.verification import rivals
from causalanm.verification.checker import SECOND_SHARE
from causalanm.verification.judge import Judge
from causalanm.verification.structure_check import StructureCheck

Changes = tuple[Change, ...]

_MOST_OFFERED = 3
_MOST_PAIRS, _MOST_PAIRS_A_STEP, _MOST_CHECKED, _MOST_STEPS = 8, 3, 10, 40
# In nats: by how much an arrow into a tied input must beat its opposite, if both mend the DAG.
_LEAN = 3.0


class Repairer:
    """Mends `dag`, on the evidence of a `judge` that asserts no model.

    An input is a node that the user drew as a cause, and gave no cause of its own. It is often an
    age or a dose, which misfits elsewhere make look like an effect. So an arrow into it takes more.
    """

    def __init__(self, judge: Judge, dag: Dag) -> None:
        self._judge, self._dag, self._nodes = judge, dag, judge.fits.nodes
        edges = latent_projection(dag)[0].edges
        self._inputs = {cause for cause, _ in edges} - {effect for _, effect in edges}
        self._independent_rows = judge.checker.tester.row_plan.exchangeable
        self._hides = not judge.checker.rules_out(dag) and judge.checker.closely(dag).rejected

    def _check(self, changes: Sequence[Change]) -> StructureCheck:
        """If only a closer look showed the fault, it takes one to show that it is gone."""
        check = self._judge.checker.pairs(dag := changed(self._dag, changes))
        return self._judge.checker.closely(dag) if self._hides and not check.rejected else check

    def _score(self, dag: Dag, change: Change | None = None) -> float:
        edited = changed(dag, [change]) if change else dag
        return rivals.score(self._judge.fits.sample, self._nodes.families(edited))

    def _arrows(self, dag: Dag, pair: Edge) -> dict[Change, float]:
        """The scores of the ways to join `pair` that the knowledge allows and leave no cycle."""
        ways = (Change("add", e) for e in (pair, pair[::-1]) if self._judge.knowledge.allows(e))
        return {way: self._score(dag, way) for way in ways if changed(dag, [way]).is_acyclic()}

    def _may_confound(self, pair: Edge) -> bool:
        """Nothing unmeasured drives an exogenous column, though a design may tie two together."""
        first, second = (end in self._judge.knowledge.exogenous for end in pair)
        return first == second

    def can_join(self, pair: Edge) -> bool:
        return self._may_confound(pair) or bool(self._arrows(self._dag, pair))

    def _is_plausible(self, change: Change) -> bool:
        """Whether the likelihood alone may vouch for the arrow that `change` draws."""
        effect = change.edge[change.action == "add"]
        if change.action == "confound" or effect not in self._inputs:
            return True
        node = self._nodes.position[effect]
        coding, ranks = self._nodes.codings[node], self._judge.fits.sample.ranks(node)
        tied = coding.support is not None or coding.step or ranks.coarse
        return self._independent_rows and not tied and change.action == "add"

    def _joins(self, dag: Dag, pair: Edge) -> dict[Change, float]:
        """A hidden cause comes just after the arrows, or level with one that is not plausible."""
        ways = self._arrows(dag, pair)
        if self._may_confound(pair):
            plausible = [score for way, score in ways.items() if self._is_plausible(way)]
            like = max(plausible or ways.values(), default=self._score(dag))
            ways[Change("confound", pair)] = like - 1e-6
        return ways

    def _reversals(self, suspects: set[Hashable]) -> dict[Change, float]:
        dag, knowledge = self._dag, self._judge.knowledge
        ways = (
            Change("reverse", edge)
            for edge in dag.edges
            if suspects.intersection(edge) and dag.latent.isdisjoint(edge)
            if edge not in knowledge.required and knowledge.allows(edge[::-1])
        )
        scores = {way: self._score(dag, way) for way in ways if changed(dag, [way]).is_acyclic()}
        return {way: own for way, own in scores.items() if own > self._score(dag) + DECISIVE}

    def _mends(self, change: Change) -> bool:
        """A narrow failure counts too, as the true DAG fails by chance as often as any."""
        check = self._check([change])
        return not check.rejected or check.pvalue > SECOND_SHARE * self._judge.options.plan.alpha

    def _is_borne_out(self, change: Change, scores: dict[Change, float]) -> bool:
        """Whether the DAG then passes in full, and the arrow's opposite is clearly worse."""
        edited = changed(self._dag, [change])
        opposite = Change("add", change.edge[::-1])
        if change.action == "add" and opposite in scores and self._mends(opposite):
            discrete = self._nodes.codings[self._nodes.position[change.edge[1]]].support is not None
            if discrete or not self._independent_rows:
                return False
            if scores[change] < scores[opposite] + _LEAN:
                return False
        judge = self._judge
        return judge.can_fit(edited) and judge.ruling(edited, hurry=True).verdict == "not rejected"

    def single(self, check: StructureCheck) -> list[Changes]:
        """The changes that each mend the DAG alone, best first."""
        pairs = list(check.violated_pairs.items())[:_MOST_PAIRS]
        scores = self._reversals({name for pair, s in pairs for name in (*pair, *s.given)})
        for pair, _ in pairs:
            scores |= self._joins(self._dag, pair)
        likely = sorted(scores, key=lambda each: -scores[each])[:_MOST_CHECKED]
        fitting = (
            change
            for change in likely
            if self._mends(change)
            if self._is_plausible(change) or self._is_borne_out(change, scores)
        )
        found = list(islice(fitting, _MOST_OFFERED))
        if found and (opposite := Change("add", found[0].edge[::-1])) in found[1:]:
            best = self._likelier(found[0], opposite, scores)
            found.sort(key=lambda each: each != best)
        return [(change,) for change in found]

    def _likelier(self, first: Change, second: Change, scores: dict[Change, float]) -> Change:
        """The quick and the full fits err apart, so both get a say, unless ties blur the full."""
        dags = [changed(self._dag, [change]) for change in (first, second)]
        ranks = (self._judge.fits.sample.ranks(self._nodes.position[end]) for end in first.edge)
        if first.action != "add" or any(each.coarse for each in ranks):
            return first
        if not all(map(self._judge.can_fit, dags)):
            return first
        losses = [self._judge.model(dag).penalised_loss for dag in dags]
        return first if scores[first] - losses[0] >= scores[second] - losses[1] else second

    def several(self, check: StructureCheck) -> Changes:
        """Links added one by one until none is missing, less any that later ones made needless."""
        changes: list[Change] = []
        while check.rejected and len(changes) < _MOST_STEPS:
            pairs = list(filter(self.can_join, check.violated_pairs))[:_MOST_PAIRS_A_STEP]
            scores = {w: s for pair in pairs for w, s in self._joins(check.graph, pair).items()}
            ways = [way for way in scores if self._is_plausible(way) and way not in changes]
            if not ways:
                break
            changes.append(max(ways, key=scores.__getitem__))
            check = self._check(changes)
        return tuple(changes if check.rejected else self._pruned(changes))

    def _pruned(self, changes: Sequence[Change]) -> Sequence[Change]:
        for change in changes[:-1]:
            fewer = [each for each in changes if each != change]
            if not self._check(fewer).rejected:
                changes = fewer
        return changes
