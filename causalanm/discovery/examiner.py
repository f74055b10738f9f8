"""Testing DAGs against one table under one set of options: the core of verifying and ranking."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from causalanm.compute.threads import Progress
from causalanm.discovery.nodes import Nodes
from causalanm.discovery.refit_null import DagNull, Regenerator
from causalanm.discovery.residuals import ResidualCache
from causalanm.errors import check_choice
from causalanm.graphs.dag import Dag
from causalanm.independence.low_rank import COARSE
from causalanm.independence.nulls import Null, pvalue_under, resample
from causalanm.independence.outcomes import Evidence, Resampled
from causalanm.independence.procedures import TESTS, Engine, procedure
from causalanm.regression.choice import Regressor
from causalanm.resampling.plan import Plan
from causalanm.resampling.row_plan import RowPlan
from causalanm.resampling.rows import RowModel
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.columns import Table
from causalanm.tables.limits import check_draws, check_families

NULLS = ("refit", "residuals")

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
class Options:
    """The options that every function on DAGs shares."""

    test: str
    null: str
    regressor: Any
    noise: str
    rows: str
    plan: Plan

    def __post_init__(self) -> None:
        check_choice("test", self.test, TESTS)
        check_choice("null", self.null, NULLS)


@dataclass(frozen=True)
class Finding:
    """The verdict on one DAG, and the evidence of each test asked for; the first decides."""

    evidence: tuple[Evidence, ...]
    verdict: Verdict
    notes: tuple[str, ...]
    n_resamples: int
    strongest_pair: tuple[Hashable, ...] | None


class Examiner:
    """Fits nodes on demand and draws the null distributions of their residuals' tests."""

    def __init__(self, nodes: Nodes, options: Options, *, many_dags: bool) -> None:
        self.nodes, self.options, self.plan = nodes, options, options.plan
        self.cache = ResidualCache(
            nodes, Regressor(options.regressor, options.noise, self.plan.seed)
        )
        self.n_nodes, self.n_rows = nodes.values.shape
        self._row_model = RowModel(
            options.rows, nodes.groups, self.n_rows, self.plan.alpha, _ROWS_FOR_A_PASS
        )
        self._large = self.n_rows > _MOST_EXACT_ROWS
        self._engine = Engine(COARSE if self._large else None, regrouped=options.null == "refit")
        self._regenerator = Regenerator(self.plan.seed, remember=many_dags)

    @classmethod
    def of(
        cls, table: Table, used: Collection[Hashable], options: Options, *, many_dags: bool
    ) -> "Examiner":
        # The residuals null is the published procedure, which takes the data as they are.
        nodes = Nodes(table, used, options.plan.seed, tame=options.null == "refit")
        return cls(nodes, options, many_dags=many_dags)

    def row_plan(self, dag: Dag) -> RowPlan:
        groups = self._row_model.groups
        families = self.nodes.families(dag)
        if groups is not None:
            families = [self.cache.within(groups).effective(family) for family in families]
        in_order = (families[self.nodes.position[name]] for name in dag.nodes)
        return self._row_model.plan([self.cache.fitted(family).variable for family in in_order])

    def null(self, dag: Dag) -> Null:
        refit = self.options.null == "refit"
        return DagNull(self.cache, dag, self.plan.seed, self._regenerator if refit else None)

    def examine(
        self,
        dag: Dag,
        workers: int,
        *,
        also: Sequence[str] = (),
        hurry: bool = False,
        progress: Progress | None = None,
    ) -> Finding:
        """Test `dag`, and run the tests named in `also` on the same resamples.

        With `hurry`, or on many rows, the draws stop early if the verdict is settled.
        """
        n_pairwise = self.n_nodes if self.options.test == "pairwise" else 0
        widths = [coding.n_features for coding in self.nodes.codings]
        check_families(self.n_rows, self.nodes.families(dag), widths, n_pairwise)
        check_draws(self.plan.n_resamples, n_pairwise)
        null, row_plan, plan = (
            self.null(dag),
            self.row_plan(dag),
            replace(self.plan, workers=workers),
        )
        tests = dict.fromkeys([self.options.test, *also])
        builders = [partial(procedure, test, engine=self._engine) for test in tests]
        settled = self._settled if hurry or self._large else None
        outcomes = resample(
            null, row_plan.schemes, builders, plan, settled=settled, progress=progress
        )
        again = partial(pvalue_under, null, builders[0], plan, settled=settled)
        if caveats := self.cache.caveats(dag):
            verdict: Verdict = "inconclusive"
            notes = caveats
        else:
            verdict, notes = row_plan.judge(outcomes[0], again, plan.alpha)
        pair = outcomes[0].strongest_pair if verdict == "rejected" else None
        evidence = tuple(outcome.evidence for outcome in outcomes)
        return Finding(evidence, verdict, notes, len(outcomes[0].excess), pair)

    def _settled(self, outcome: Resampled) -> bool:
        hopeless = outcome.evidence.log10_pvalue < math.log10(self.plan.alpha) - _HOPELESS_DECADES
        return hopeless or (self._large and outcome.pvalue >= _CLEAR_PASS * self.plan.alpha)

    def notes(self) -> list[str]:
        """What was done with the data, and cautions about the options."""
        notes = list(self.nodes.notes)
        if self.options.null == "residuals":
            notes.append(
                "The residuals null ignores that the residuals were fitted. With skewed or "
                "heavy-tailed noise it rejects true DAGs too often; the refit null does not."
            )
        if (
            self.nodes.groups is not None
            and self.cache.regressor.built_in() is not self.cache.regressor
        ):
            notes.append(
                f"The {self.cache.regressor.name} is tested between the groups only. Within them, "
                "the default GAM stands in for it, as each group needs a level of its own."
            )
        if self._large:
            notes.append(
                "With this many rows, the statistic is approximated from low-rank factors, and "
                "resampling stops once the verdict is settled."
            )
        return notes
