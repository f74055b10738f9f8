"""Testing DAGs against one table under one set of options: the core of verifying and ranking."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalanm.compute.threads import Progress
from causalanm.discovery.nodes import Nodes
from causalanm.discovery.refit_null import RefitNull
from causalanm.discovery.residuals import ResidualCache
from causalanm.errors import check_choice
from causalanm.graphs.dag import Dag
from causalanm.independence.low_rank import COARSE
from causalanm.independence.procedures import (
    TESTS,
    Engine,
    Evidence,
    Procedure,
    n_comparisons,
    procedure,
)
from causalanm.independence.variables import Floats
from causalanm.regression.choice import Regressor
from causalanm.resampling.plan import Plan, draw_in_batches, fewest_resamples
from causalanm.resampling.rows import RowModel, RowPlan
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.columns import Table

NULLS = ("refit", "residuals")

# With fewer rows than this, nearly every DAG passes.
_ROWS_FOR_A_PASS = 30
# Above this, statistics are low-rank, and resampling stops as soon as the verdict is settled.
_MOST_EXACT_ROWS = 2500

# The first look comes when a p-value of alpha / 5 is within reach. A DAG is rejected there if it is
# beyond every draw and its estimated tail is under alpha / 10**4. The chance that it would have
# passed in full is below 1e-4 even without the second condition, so the level is unharmed.
_FIRST_LOOK_DIVISOR = 5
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
        self.plan.require_reach(n_comparisons(options.test, self.n_nodes))
        self._row_model = RowModel(options.rows, nodes.groups, self.n_rows)
        self._large = self.n_rows > _MOST_EXACT_ROWS
        self._engine = Engine(COARSE if self._large else None, regrouped=options.null == "refit")
        self._refit_null = RefitNull(self.cache, self.plan.seed, remember=many_dags)

    @classmethod
    def of(
        cls, table: Table, used: Collection[Hashable], options: Options, *, many_dags: bool
    ) -> "Examiner":
        # The residuals null is the published procedure, which takes the data as they are.
        nodes = Nodes(table, used, options.plan.seed, tame=options.null == "refit")
        return cls(nodes, options, many_dags=many_dags)

    def row_plan(self, dag: Dag) -> RowPlan:
        variables = self.cache.variables(dag)
        return self._row_model.plan([variables[self.nodes.position[name]] for name in dag.nodes])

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
        variables, row_plan = self.cache.variables(dag), self.row_plan(dag)
        tests = dict.fromkeys([self.options.test, *also])
        procedures = [procedure(test, variables, self._engine) for test in tests]
        pvalues = []
        for scheme in row_plan.schemes:
            wanted = procedures if scheme is row_plan.schemes[-1] else procedures[:1]
            excess = self._excess(dag, wanted, scheme, workers, hurry, progress)
            pvalues.append(procedures[0].pvalue(excess[0]))
        verdict, notes = row_plan.judge(pvalues, self.plan.alpha)
        if verdict == "not rejected" and self.n_rows < _ROWS_FOR_A_PASS:
            verdict = "inconclusive"
            notes += (
                f"{self.n_rows} rows are too few for a non-rejection to mean anything. "
                f"It takes at least {_ROWS_FOR_A_PASS}, and usually 100 or more.",
            )
        pair = None
        if verdict == "rejected":
            pair = procedures[0].strongest_pair(procedures[0].standings(excess[0]))
        evidence = tuple(
            each.evidence(draws) for each, draws in zip(procedures, excess, strict=True)
        )
        return Finding(evidence, verdict, notes, len(excess[0]), pair)

    def _excess(
        self,
        dag: Dag,
        procedures: Sequence[Procedure],
        scheme: Scheme,
        workers: int,
        hurry: bool,
        progress: Progress | None,
    ) -> list[Floats]:
        def draw(resamples: range) -> Floats:
            def measure(orders: Orders) -> Floats:
                return np.hstack([each.excess(orders) for each in procedures])

            return self.draw(dag, measure, scheme, resamples, workers, progress)

        first_look = self.plan.n_resamples
        if hurry or self._large:
            steps = max(_FIRST_LOOK_DIVISOR, *(each.n_comparisons for each in procedures))
            first_look = min(first_look, fewest_resamples(self.plan.alpha, steps))
        excess, ends = draw(range(first_look)), np.cumsum([len(each.parts) for each in procedures])
        rest = range(first_look, self.plan.n_resamples)
        if rest and not self._settled(procedures[0].evidence(excess[:, : ends[0]])):
            excess = np.concatenate([excess, draw(rest)])
        return np.hsplit(excess, ends[:-1])

    def _settled(self, evidence: Evidence) -> bool:
        hopeless = evidence.log10_pvalue < math.log10(self.plan.alpha) - _HOPELESS_DECADES
        return hopeless or (self._large and evidence.pvalue >= _CLEAR_PASS * self.plan.alpha)

    def draw(
        self,
        dag: Dag,
        measure: Callable[[Orders], Floats],
        scheme: Scheme,
        resamples: range,
        workers: int,
        progress: Progress | None = None,
    ) -> Floats:
        """`measure` on each of these resamples of `dag`'s null."""
        families = self.nodes.families(dag)
        causes_first = [families[self.nodes.position[name]] for name in dag.causal_order()]

        def draw_batch(batch: range) -> Floats:
            if self.options.null == "refit":
                return measure(self._refit_null.orders(causes_first, scheme, batch))
            return measure(scheme(self.plan.seed, batch, range(self.n_nodes), self.n_rows))

        return draw_in_batches(
            draw_batch, resamples, (self.n_nodes, self.n_rows), workers, progress
        )

    def notes(self) -> list[str]:
        """What was done with the data, and cautions about the options."""
        notes = list(self.nodes.notes)
        if self.options.null == "residuals":
            notes.append(
                "The residuals null ignores that the residuals were fitted. With skewed or "
                "heavy-tailed noise it rejects true DAGs too often; the refit null does not."
            )
        if self._large:
            notes.append(
                "With this many rows, the statistic is approximated from low-rank factors, and "
                "resampling stops once the verdict is settled."
            )
        return notes
