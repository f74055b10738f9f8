"""The joint test of a fitted model's residuals, and when its resampling may stop."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from causalanm.compute.limits import check_draws, check_families
from causalanm.compute.threads import Progress
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.nulls.outcomes import Evidence, Resampled
from causalanm.independence.nulls.resampled import pvalue_under, resample
from causalanm.independence.procedures import Engine, procedure
from causalanm.independence.statistics.low_rank import COARSE
from causalanm.model.fits import FitCache
from causalanm.model.refit_null import DagNull, Regenerator
from causalanm.model.structural import StructuralModel
from causalanm.resampling.row_plan import RowPlan
from causalanm.resampling.rows import RowModel
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.nodes import Nodes
from causalanm.verification.cautions import interpolation_notes
from causalanm.verification.options import Options
from causalanm.verification.rivals import flexible_nodes, leads_widely, likelier_rival

# With fewer rows than this, nearly every DAG passes.
_ROWS_FOR_A_PASS = 30
# Above this, statistics are low-rank, and resampling stops as soon as the verdict is settled.
_MOST_EXACT_ROWS = 2500

# A DAG is rejected at the first look if it is beyond every draw and its estimated tail is under
# alpha / 10**4. The chance that it would have passed in full is below 1e-4 even without the second
# condition, so the level is unharmed.
_HOPELESS_DECADES = 4
# A pass is settled at a p-value of this many times alpha. Stopping there can only lower the level.
_CLEAR_PASS = 3


@dataclass(frozen=True)
class JointTest:
    """The verdict on one DAG, and the evidence of each test asked for; the first decides."""

    evidence: tuple[Evidence, ...]
    verdict: Verdict
    notes: tuple[str, ...]
    n_resamples: int
    strongest_pair: tuple[Hashable, ...] | None
    rival: Dag | None = None
    """The DAG with some arrows turned for which this one is rejected, although it passes."""


class Tester:
    """Tests models that share one `FitCache`. With `many_dags`, they share resamples too."""

    def __init__(
        self,
        nodes: Nodes,
        options: Options,
        knowledge: Knowledge | None = None,
        *,
        many_dags: bool = False,
    ) -> None:
        self._nodes, self._knowledge = nodes, knowledge or Knowledge()
        self.options, self.plan, n_rows = options, options.plan, len(nodes.rows)
        self.approximate = n_rows > _MOST_EXACT_ROWS
        self._rows = RowModel(options.rows, nodes.groups, n_rows, self.plan.alpha, _ROWS_FOR_A_PASS)
        refit = options.null == "refit"
        self._engine = Engine(
            COARSE if self.approximate else None, regrouped=refit, pairs={} if many_dags else None
        )
        self._regenerator = Regenerator(self.plan.seed, remember=many_dags) if refit else None

    def row_plan(self, model: StructuralModel) -> RowPlan:
        families = map(model.within(self._rows.groups).family, model.graph.nodes)
        return self._rows.plan([model.fits.fitted(family).variable for family in families])

    def trusts_likelihood(self, model: StructuralModel) -> bool:
        """Whether families were chosen, on independent rows: each counts as fresh evidence."""
        return self.options.noise == "auto" and self.row_plan(model).exchangeable

    def null(self, model: StructuralModel) -> DagNull:
        return DagNull(model, self.plan.seed, self._regenerator)

    def test(
        self,
        model: StructuralModel,
        *,
        workers: int | None = None,
        also: Sequence[str] = (),
        hurry: bool = False,
        progress: Progress | None = None,
    ) -> JointTest:
        """`joint_test`, and a rejection if only flexible families pass and a rival is likelier."""
        joint = self.joint_test(model, workers=workers, also=also, hurry=hurry, progress=progress)
        if joint.verdict != "not rejected" or not self.trusts_likelihood(model):
            return joint
        rival = self._better_rival(model, workers)
        return replace(joint, verdict="rejected", rival=rival) if rival else joint

    def _better_rival(self, model: StructuralModel, workers: int | None) -> Dag | None:
        """A DAG with arrows turned that passes and is clearly likelier.

        Scores alone err by several nats. So this DAG must fail with additive noise, and the rival
        must either pass with that, or lead widely in the quick fits and in the full ones.
        """
        suspects = flexible_nodes(model)
        verdict = cache(partial(self._additive_verdict, workers=workers))
        # On its own scale, a flexible node is often chance, which this shows at less cost.
        mild = all(model.mechanism(name).form.scale in ("identity", "levels") for name in suspects)
        if not suspects or (mild and verdict(model.graph) != "rejected"):
            return None
        rival = likelier_rival(model, suspects, self._knowledge)
        if rival is None or verdict(model.graph) != "rejected":
            return None
        if verdict(rival.graph) != "not rejected" and not leads_widely(rival, model):
            return None
        passes = self.joint_test(rival, workers=workers, hurry=True).verdict == "not rejected"
        return rival.graph if passes else None

    @cached_property
    def _additive(self) -> tuple["Tester", FitCache]:
        options = replace(self.options.for_verdicts(len(self._nodes.names)), noise="additive")
        return Tester(self._nodes, options), options.fits(self._nodes)

    def _additive_verdict(self, dag: Dag, workers: int | None) -> Verdict:
        tester, fits = self._additive
        return tester.joint_test(StructuralModel(dag, fits), workers=workers, hurry=True).verdict

    def joint_test(
        self,
        model: StructuralModel,
        *,
        workers: int | None = None,
        also: Sequence[str] = (),
        hurry: bool = False,
        progress: Progress | None = None,
    ) -> JointTest:
        """Test `model`, and run the tests named in `also` on the same resamples.

        With `hurry`, or on many rows, the draws stop early if the verdict is settled.
        """
        plan = replace(self.plan, workers=workers or self.plan.workers)
        widths = [coding.n_features for coding in model.nodes.codings]
        n_pairwise = len(widths) if self.options.test == "pairwise" else 0
        check_families(len(model.nodes.rows), model.families, widths, n_pairwise)
        check_draws(plan.n_resamples, n_pairwise)
        null, row_plan = self.null(model), self.row_plan(model)
        tests = dict.fromkeys([self.options.test, *also])
        builders = [partial(procedure, test, engine=self._engine) for test in tests]
        settled = self._settled if hurry or self.approximate else None
        outcomes = resample(
            null, row_plan.schemes, builders, plan, settled=settled, progress=progress
        )
        verdict: Verdict = "inconclusive"
        if not (notes := interpolation_notes(model)):
            again = partial(pvalue_under, null, builders[0], plan, settled=settled)
            verdict, notes = row_plan.judge(outcomes[0], again, plan.alpha)
        pair = outcomes[0].strongest_pair if verdict == "rejected" else None
        evidence = tuple(outcome.evidence for outcome in outcomes)
        return JointTest(evidence, verdict, notes, len(outcomes[0].excess), pair)

    def _settled(self, outcome: Resampled) -> bool:
        hopeless = outcome.evidence.log10_pvalue < math.log10(self.plan.alpha) - _HOPELESS_DECADES
        return hopeless or (self.approximate and outcome.pvalue >= _CLEAR_PASS * self.plan.alpha)
