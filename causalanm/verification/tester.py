"""The joint test of a fitted model's residuals, and when its resampling may stop."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from causalanm.compute.limits import check_draws, check_families
from causalanm.compute.threads import Progress
from causalanm.graphs.dag import Dag
from causalanm.independence.nulls.outcomes import Evidence, Resampled
from causalanm.independence.nulls.resampled import pvalue_under, resample
from causalanm.independence.procedures import Engine, procedure_on_sets
from causalanm.independence.statistics.low_rank import COARSE
from causalanm.model.fits import FitCache
from causalanm.model.refit_null import DagNull, Regenerator
from causalanm.model.structural import StructuralModel
from causalanm.resampling.driver import usable
from causalanm.resampling.row_plan import RowPlan
from causalanm.resampling.rows import ROWS_FOR_A_FIT, RowModel
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.nodes import Nodes
from causalanm.tables.traces import column_traces, past_as_one
from causalanm.verification.cautions import interpolation_notes
from causalanm.verification.options import Options

# Above this, statistics are low-rank, and resampling stops as soon as the verdict is settled.
_MOST_EXACT_ROWS = 2500

# A test fails at once if its statistic is beyond every draw and its estimated tail is under
# alpha / 10**4. The chance that it would have passed in full is below 1e-4 even without the second
# condition, so the level is unharmed.
_HOPELESS_DECADES = 4
# In standard errors: a p-value this far above alpha, or this far below, will stay on its side.
_CLEAR_PASS, _CLEAR_FAILURE = 4.5, 3.0


@dataclass(frozen=True)
class JointTest:
    """The verdict on one DAG, and the evidence of each test asked for; the first decides."""

    evidence: tuple[Evidence, ...]
    verdict: Verdict
    notes: tuple[str, ...]
    n_resamples: int
    strongest_pair: tuple[Hashable, ...] | None


class Tester:
    """Tests models that share one `FitCache`. With `many_dags`, they share resamples too."""

    def __init__(self, nodes: Nodes, options: Options, *, many_dags: bool = False) -> None:
        self.options, self.plan, n_rows = options, options.plan, len(nodes.rows)
        self.approximate = n_rows > _MOST_EXACT_ROWS
        self._rows = RowModel(
            options.rows,
            nodes.groups,
            n_rows,
            self.plan.alpha,
            ROWS_FOR_A_FIT,
            lagged=bool(nodes.lagged),
        )
        self._past = past_as_one(nodes)
        refit = options.null == "refit"
        self.engine = Engine(
            COARSE if self.approximate else None, regrouped=refit, shared={} if many_dags else None
        )
        self._regenerator = Regenerator(self.plan.seed, remember=many_dags) if refit else None

    def row_plan(self, model: StructuralModel) -> RowPlan:
        families = map(model.within(self._rows.groups).family, model.graph.observed)
        if not model.nodes.context:
            return self._rows.plan([model.fits.fitted(family).variable for family in families])
        traces = [model.fits.trace(family) for family in families if family[0] < model.nodes.n_free]
        return self._rows.plan([*traces, *self._past])

    def plan_without_fits(self, fits: FitCache) -> RowPlan:
        """For the columns as they are, less what their context explains."""
        if fits.nodes.context:
            return self._rows.plan(column_traces(fits.nodes))
        return self.row_plan(StructuralModel(Dag(fits.nodes.table_order, ()), fits))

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
        if not usable(null, row_plan.schemes):
            blind = (row_plan.blind_spot,) if row_plan.blind_spot else ()
            nothing = (Evidence(0.0, 1.0, 1.0, None),) * len(tests)
            return JointTest(nothing, "inconclusive" if blind else "not rejected", blind, 0, None)
        builders = [
            partial(procedure_on_sets, t, engine=self.engine, sets=null.sets) for t in tests
        ]
        settled = self._settled if hurry or self.approximate else None
        outcomes = resample(
            null, row_plan.schemes, builders, plan, settled=settled, glance=hurry, progress=progress
        )
        verdict: Verdict = "inconclusive"
        if not (notes := interpolation_notes(model)):
            again = partial(pvalue_under, null, builders[0], plan, settled=settled)
            verdict, notes = row_plan.judge(outcomes[0], again, plan.alpha)
        pair = outcomes[0].strongest_pair if verdict == "rejected" else None
        evidence = tuple(outcome.evidence for outcome in outcomes)
        return JointTest(evidence, verdict, notes, len(outcomes[0].excess), pair)

    def _settled(self, outcome: Resampled) -> bool:
        alpha = self.plan.alpha
        error = math.sqrt(alpha * (1 - alpha) / len(outcome.excess))
        error *= math.sqrt(outcome.procedure.n_comparisons)
        clear = not -_CLEAR_FAILURE < (outcome.pvalue - alpha) / error < _CLEAR_PASS
        return clear or outcome.evidence.log10_pvalue < math.log10(alpha) - _HOPELESS_DECADES
