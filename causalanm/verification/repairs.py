"""The changes that mend a DAG which lacks a link.

The structure check says whether changes mend it. The likelihood only puts those in order.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from causalanm.graphs.changes import Change, changed
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.separation import latent_projection
from causalanm.mechanisms.selection import DECISIVE
from causalanm.verification import rivals
from causalanm.verification.checker import SECOND_SHARE
from causalanm.verification.inputs import Inputs
from causalanm.verification.judge import Judge
from causalanm.verification.structure_check import StructureCheck

Changes = tuple[Change, ...]
Scores = dict[Change, float]

_MOST_OFFERED, _MOST_CHECKED, _MOST_STEPS = 3, 10, 40
# The violated pairs and the reversals that are tried: for a single change, and for one of several.
_MOST_PAIRS, _MOST_PAIRS_A_STEP, _MOST_FIRST_TURNS = 8, 3, 6
# In nats: by how much an arrow into a tied input must beat its opposite, if both mend the DAG.
_LEAN = 3.0


class Repairer:
    """Mends the DAG that fails `check`, on the evidence of a `judge` that asserts no model."""

    def __init__(self, judge: Judge, check: StructureCheck) -> None:
        self._judge, self._failed, self._dag = judge, check, check.graph
        self._nodes, self._inputs = judge.fits.nodes, Inputs(judge, check.graph)
        checker = judge.checker
        self._hides = not checker.rules_out(self._dag) and checker.closely(self._dag).rejected

    def proposals(self) -> list[Changes]:
        """Alternatives, best first."""
        sound, doubtful = self._single()
        # What needs no further link comes first, and an arrow before a hidden cause.
        turns = [each for each in sound[:1] if each[0].action == "reverse"]
        found = [*turns, *self._with_a_hidden_cause_instead(), *sound[len(turns) :]]
        if not found:
            added = self._several()
            found = [*islice(self._with_a_turn(added), 1), *filter(None, [added])]
        return [*found, *doubtful, *self._with_a_hidden_cause_beside()][:_MOST_OFFERED]

    def can_join(self, pair: Edge) -> bool:
        return self._judge.knowledge.allows_hidden(pair) or bool(self._arrows(self._dag, pair))

    def _check(self, changes: Sequence[Change]) -> StructureCheck:
        """If only a closer look showed the fault, it takes one to show that it is gone."""
        check = self._judge.checker.pairs(dag := changed(self._dag, changes))
        return self._judge.checker.closely(dag) if self._hides and not check.rejected else check

    def _is_clear(self, check: StructureCheck) -> bool:
        return check.rejected and check.pvalue <= SECOND_SHARE * self._judge.options.plan.alpha

    def _mends(self, *changes: Change) -> bool:
        """A narrow failure counts too, as the true DAG fails by chance as often as any."""
        return not self._is_clear(self._check(changes))

    def _passes(self, *changes: Change) -> bool:
        judge, dag = self._judge, changed(self._dag, changes)
        return judge.can_fit(dag) and judge.ruling(dag, hurry=True).verdict == "not rejected"

    def _score(self, dag: Dag, *changes: Change) -> float:
        return rivals.score(self._judge.fits.sample, self._nodes.families(changed(dag, changes)))

    def _ordered(self, scores: Scores) -> list[Change]:
        """Equal scores go by the nodes' canonical order, which no name or column order sways."""

        def key(change: Change) -> tuple[float, list[int]]:
            return -round(scores[change], 4), [self._nodes.position[end] for end in change.edge]

        return sorted(scores, key=key)

    def _arrows(self, dag: Dag, pair: Edge) -> Scores:
        """Of the ways to join `pair` that the knowledge allows and that leave no cycle."""
        ways = (Change("add", e) for e in (pair, pair[::-1]) if self._judge.knowledge.allows(e))
        return {way: self._score(dag, way) for way in ways if changed(dag, [way]).is_acyclic()}

    def _joins(self, check: StructureCheck, most: int) -> Scores:
        """For the clearest violations. A hidden cause comes just after the best plausible arrow."""
        scores: Scores = {}
        for pair in islice(filter(self.can_join, check.violated_pairs), most):
            scores |= (ways := self._arrows(check.graph, pair))
            if self._judge.knowledge.allows_hidden(pair):
                plausible = [own for way, own in ways.items() if self._inputs.is_plausible(way)]
                like = max(plausible or ways.values(), default=self._score(check.graph))
                scores[Change("confound", pair)] = like - 0.01
        return scores

    def _turns(self, check: StructureCheck) -> Scores:
        """Of the user's own arrows round the clearest violations."""
        violations = islice(
            [*check.unnamed_changes[:2], *check.violated_pairs.values()], _MOST_PAIRS
        )
        near, dag = {name for s in violations for name in (s.x, s.y, *s.given)}, check.graph
        ways = (
            Change("reverse", edge)
            for edge in dag.edges
            if edge in self._dag.edges and near.intersection(edge) and dag.latent.isdisjoint(edge)
            if self._judge.knowledge.allows_turning(edge)
        )
        return {way: self._score(dag, way) for way in ways if changed(dag, [way]).is_acyclic()}

    def _single(self) -> tuple[list[Changes], list[Changes]]:
        """The changes that each mend the DAG alone: sound ones, and those that doubt an input."""
        scores, own = self._joins(self._failed, _MOST_PAIRS), self._score(self._dag)
        confounded = {end for pair in latent_projection(self._dag).confounded for end in pair}
        best = max(scores.values(), default=own)
        for turn, score in self._turns(self._failed).items():
            if score > own + DECISIVE:
                scores[turn] = score
            elif confounded.intersection(turn.edge) and self._is_clear(self._failed):
                # The likelihood is blind to hidden causes, and a turn saves a link.
                scores[turn] = best + 1
        sound, doubtful = list[Change](), list[Change]()
        for change in self._ordered(scores)[:_MOST_CHECKED]:
            if len(sound) < _MOST_OFFERED and self._mends(change):
                vouched = self._inputs.is_plausible(change) or self._is_borne_out(change, scores)
                (sound if vouched else doubtful).append(change)
        if sound and (opposite := Change("add", sound[0].edge[::-1])) in sound[1:]:
            likelier = self._likelier(sound[0], opposite, scores)
            sound.sort(key=lambda each: each != likelier)
        return [(each,) for each in sound], [(each,) for each in doubtful if each.action == "add"]

    def _is_borne_out(self, change: Change, scores: Scores) -> bool:
        """Whether the DAG then passes in full, and the arrow's opposite is clearly worse."""
        opposite = Change("add", change.edge[::-1])
        if change.action == "add" and opposite in scores and self._mends(opposite):
            leads = scores[change] >= scores[opposite] + _LEAN
            if not (leads and self._inputs.shows_its_direction(change)):
                return False
        return self._passes(change)

    def _likelier(self, first: Change, second: Change, scores: Scores) -> Change:
        """The quick and the full fits err apart, so both get a say, unless ties blur the full."""
        dags = [changed(self._dag, [change]) for change in (first, second)]
        ranks = (self._judge.fits.sample.ranks(self._nodes.position[end]) for end in first.edge)
        if first.action != "add" or any(each.coarse for each in ranks):
            return first
        if not all(map(self._judge.can_fit, dags)):
            return first
        losses = [self._judge.model(dag).penalised_loss for dag in dags]
        return first if scores[first] - losses[0] >= scores[second] - losses[1] else second

    def _confoundable(self) -> Iterator[Edge]:
        """The arrows out of a given node, where holding it fixed may be what opens the link."""
        for each in self._failed.violations[:1]:
            edges = ((cause, end) for cause in each.given for end in (each.x, each.y))
            for edge in edges:
                if edge in self._dag.edges and self._judge.knowledge.allows_hidden(edge):
                    yield edge

    def _with_a_hidden_cause_instead(self) -> Iterator[Changes]:
        """It needs no further link, and must pass outright."""
        for edge in self._confoundable():
            changes = Change("confound", edge), Change("remove", edge)
            free = edge not in self._judge.knowledge.required and self._is_clear(self._failed)
            if free and self._mends(*changes) and self._passes(*changes):
                yield changes

    def _with_a_hidden_cause_beside(self) -> Iterator[Changes]:
        changes = (Change("confound", edge) for edge in self._confoundable())
        return ((change,) for change in changes if self._mends(change))

    def _several(self) -> Changes:
        """Links added one by one until none is missing, less any that later ones made needless."""
        changes, check = list[Change](), self._failed
        while check.rejected and len(changes) < _MOST_STEPS:
            ways = self._ordered(self._joins(check, _MOST_PAIRS_A_STEP))
            ways = [way for way in ways if self._inputs.is_plausible(way) and way not in changes]
            if not ways:
                break
            check = self._check(changes := [*changes, ways[0]])
        for change in [] if check.rejected else changes[:-1]:
            if not self._check(fewer := [each for each in changes if each != change]).rejected:
                changes = fewer
        return tuple(changes)

    def _with_a_turn(self, added: Changes) -> Iterator[Changes]:
        """A reversal and one more change, which pass in full with fewer links than `added`."""
        scores: dict[Changes, float] = {}
        for turn in self._ordered(self._turns(self._failed))[:_MOST_FIRST_TURNS]:
            if (check := self._check([turn])).rejected:
                second = self._turns(check)
                if len(added) != 1:
                    second |= self._joins(check, _MOST_PAIRS_A_STEP)
                scores |= {(turn, way): second[way] for way in self._ordered(second)}
        bar = self._score(self._dag, *added) - DECISIVE
        for changes in sorted(scores, key=lambda each: -round(scores[each], 4))[:_MOST_CHECKED]:
            if scores[changes] > bar and self._mends(*changes) and self._passes(*changes):
                yield changes
