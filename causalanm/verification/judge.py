"""The verdict on a DAG, in two parts: is an edge missing, and do the arrows run the right way?"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from causalanm.compute.threads import Progress
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.reporting.notes import CLOSER_LOOK, WEAK_SIGN
from causalanm.resampling.verdicts import Verdict, verdict_of
from causalanm.verification import rivals
from causalanm.verification.checker import SECOND_SHARE, StructureChecker
from causalanm.verification.options import Options
from causalanm.verification.structure_check import StructureCheck
from causalanm.verification.tester import JointTest, Tester

Reason = Literal["structure", "direction", "form"]

# In multiples of alpha: the p-value that divides a doubtful pass from a clear one.
_DOUBTFUL = 2


@dataclass(frozen=True)
class Ruling:
    """An asserted model is judged by the joint test alone, and has no `reason` or `structure`."""

    verdict: Verdict
    joint: JointTest
    reason: Reason | None = None
    structure: StructureCheck | None = None
    rival: Dag | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        """Doubts about one test do not bear on a verdict that the other has settled."""
        if self.structure and self.reason == "structure":
            return self.structure.notes
        if self.structure and self.structure.verdict == "inconclusive" and self.reason:
            return *self.joint.notes, self.structure.notes[0]
        return self.joint.notes


class Judge:
    """Judges DAGs on the table of `fits`. With `many_dags`, they share what they can."""

    def __init__(
        self, fits: FitCache, options: Options, knowledge: Knowledge, *, many_dags: bool = False
    ) -> None:
        self.fits, self.options, self.knowledge = fits, options, knowledge
        self.tester = Tester(fits.nodes, options, many_dags=many_dags)
        self._known: dict[Dag, JointTest] = {}
        self._outright: dict[Dag, Dag | None] = {}

    @cached_property
    def checker(self) -> StructureChecker:
        return StructureChecker(self.fits.nodes, self.options.rows, self.options.plan)

    def by_default(self) -> "Judge":
        """The judge that asserts no model."""
        if not self.options.strict:
            return self
        nodes, options = self.fits.nodes, self.options.by_default()
        nodes = nodes if self.options.null == "refit" else nodes.with_outliers_masked()
        return Judge(options.fits(nodes), options, self.knowledge)

    def model(self, dag: Dag) -> StructuralModel:
        return StructuralModel(dag, self.fits)

    def can_fit(self, dag: Dag) -> bool:
        """An edit may leave a node without any noise, which is no fault of the user's DAG."""
        try:
            return bool(self.model(dag).variables)
        except InputError:
            return False

    def ruling(
        self,
        dag: Dag,
        *,
        workers: int | None = None,
        also: Sequence[str] = (),
        hurry: bool = False,
        progress: Progress | None = None,
    ) -> Ruling:
        """The options are those of `Tester.test`."""
        model, structure = self.model(dag), None if self.options.strict else self.checker.pairs(dag)
        joint = self.tester.test(model, workers=workers, also=also, hurry=hurry, progress=progress)
        if structure is None:
            return Ruling(joint.verdict, joint)
        if joint.verdict == "rejected" and not structure.rejected:
            structure = self._at_a_closer_look(dag, joint) or structure
        # Without edges, no formula can be at fault, however many columns it takes to show.
        fitted = any(parents for _, parents in model.families)
        if structure.rejected or (not fitted and self._fails_clearly(joint)):
            return Ruling("rejected", joint, "structure", structure)
        if not fitted and joint.verdict == "rejected":
            return Ruling("inconclusive", replace(joint, notes=(WEAK_SIGN,)), None, structure)
        rival = self.outright_rival(dag, workers) or self._rival_to_a_misfit(model, joint, workers)
        if rival:
            return Ruling("rejected", joint, "direction", structure, rival)
        if joint.verdict == "rejected":
            return Ruling("inconclusive", joint, "form", structure)
        return Ruling(joint.verdict, joint, None, structure)

    def _fails_clearly(self, joint: JointTest) -> bool:
        level = math.log10(SECOND_SHARE * self.options.plan.alpha) + 1e-9
        return joint.verdict == "rejected" and joint.evidence[0].log10_pvalue <= level

    def _at_a_closer_look(self, dag: Dag, joint: JointTest) -> StructureCheck | None:
        """A failed check of the pair that the joint test points to, or of links that hide well.

        Among hundreds of statements, one link may not stand out until the residuals name it.
        """
        check = None
        if joint.strongest_pair and self._fails_clearly(joint):
            check = self.checker.direct(dag, joint.strongest_pair, 1.0)
        if not (check and check.rejected):
            check = self.checker.closely(dag)
        return replace(check, notes=(CLOSER_LOOK, *check.notes)) if check.rejected else None

    def _joint(self, dag: Dag, workers: int | None) -> JointTest:
        """Always in a hurry, so that a verdict does not depend on what was judged before it."""
        if dag not in self._known:
            self._known[dag] = self.tester.test(self.model(dag), workers=workers, hurry=True)
        return self._known[dag]

    @cached_property
    def _additive(self) -> "Judge":
        options = replace(self.options.for_verdicts(len(self.fits.nodes.names)), noise="additive")
        fits = options.fits(self.fits.nodes) if self.fits.regressor.chooses_forms else self.fits
        return Judge(fits, options, self.knowledge)

    def _is_doubtful(self, joint: JointTest) -> bool:
        level = _DOUBTFUL * self.options.plan.alpha
        return verdict_of(joint.evidence[0].pvalue, level) == "rejected"

    def outright_rival(self, dag: Dag, workers: int | None) -> Dag | None:
        """One that wins whatever the DAG's own test says, as flexible families pass too much."""
        if dag not in self._outright:
            model = self.model(dag)
            rival = rivals.steadier_rival(model, self.knowledge, self.checker.rules_out)
            suspects = not rival and rivals.flexible_nodes(model)
            if suspects and self.tester.trusts_likelihood(model):
                rival = self._better_rival(model, suspects, workers)
            self._outright[dag] = rival
        return self._outright[dag]

    def _rival_to_a_misfit(
        self, model: StructuralModel, joint: JointTest, workers: int | None
    ) -> Dag | None:
        """On dependent rows a likelihood overrates its evidence, so the test must fail outright."""
        narrow = joint.verdict == "not rejected" and self._is_doubtful(joint)
        if joint.verdict == "rejected" or (narrow and self.tester.trusts_likelihood(model)):
            return self._better_rival(model, model.graph.observed, workers)
        return None

    def _better_rival(
        self, model: StructuralModel, suspects: Sequence[Hashable], workers: int | None
    ) -> Dag | None:
        """A DAG with arrows turned that passes both tests, and is decisively better."""
        rival = rivals.likelier_rival(model, suspects, self.knowledge)
        if rival is None or self.checker.rules_out(rival.graph) or not self.can_fit(rival.graph):
            return None
        if not (self._wins(rival, model, workers) or self._wins_as_additive(rival, model, workers)):
            return None
        return rival.graph if self._joint(rival.graph, workers).verdict == "not rejected" else None

    def _wins_as_additive(
        self, rival: StructuralModel, model: StructuralModel, workers: int | None
    ) -> bool:
        """Plain additive noise seldom fits by luck, so a narrow lead is then enough."""
        return (
            rivals.leads_as_additive(rival, model)
            and all(map(self._additive.can_fit, [model.graph, rival.graph]))
            and self._additive._joint(rival.graph, workers).verdict == "not rejected"
            and self._is_doubtful(self._additive._joint(model.graph, workers))
        )

    def _wins(self, rival: StructuralModel, model: StructuralModel, workers: int | None) -> bool:
        """Where no family fits the truth, a flexible one can scrape a pass for its reverse."""
        wide = rivals.leads_widely(rival, model)
        return wide and not self._is_doubtful(self._joint(rival.graph, workers))
