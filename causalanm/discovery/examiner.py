"""Testing DAGs against one table under one set of options: the core of verifying and ranking."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalanm.compute.threads import Progress
from causalanm.discovery.refit_null import RefitNull
from causalanm.discovery.residuals import ResidualCache
from causalanm.errors import check_choice
from causalanm.graphs.dag import Dag
from causalanm.independence.low_rank import COARSE
from causalanm.independence.procedures import TESTS, Engine, Procedure, n_comparisons, procedure
from causalanm.independence.variables import Floats
from causalanm.regression.choice import choose_fitter
from causalanm.resampling.plan import Plan, draw_in_batches, fewest_resamples
from causalanm.resampling.streams import permutations
from causalanm.resampling.verdicts import Verdict, verdict_of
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
    """The checked options that `verify_dag` and `rank_dags` share."""

    test: str
    null: str
    regressor: Any
    plan: Plan

    def __post_init__(self) -> None:
        check_choice("test", self.test, TESTS)
        check_choice("null", self.null, NULLS)


class Examiner:
    """Fits nodes on demand and draws the null distributions of their residuals' tests."""

    def __init__(
        self, table: Table, used: Collection[Hashable], options: Options, *, many_dags: bool
    ) -> None:
        self.options, self.plan = options, options.plan
        fitter, self.regressor_name = choose_fitter(options.regressor, self.plan.seed)
        self.cache = ResidualCache(table, used, fitter)
        self.n_nodes, self.n_rows = self.cache.values.shape
        self.plan.require_reach(n_comparisons(options.test, self.n_nodes))
        self._large = self.n_rows > _MOST_EXACT_ROWS
        self._engine = Engine(COARSE if self._large else None, regrouped=options.null == "refit")
        self._refit_null = RefitNull(self.cache, self.plan.seed, remember=many_dags)

    def procedure(self, dag: Dag, test: str) -> Procedure:
        """The named test on the residuals of `dag`."""
        variables = [self.cache.fitted(family).variable for family in self.cache.families(dag)]
        return procedure(test, variables, self._engine)

    def draw(
        self,
        dag: Dag,
        procedures: Sequence[Procedure],
        workers: int,
        *,
        hurry: bool = False,
        progress: Progress | None = None,
    ) -> list[Floats]:
        """Each procedure's excess on the same resamples of `dag`'s null.

        With `hurry`, or on many rows, the draws stop early if the first procedure's verdict is
        settled.
        """
        plan = self.plan
        first_look = plan.n_resamples
        if hurry or self._large:
            steps = max(_FIRST_LOOK_DIVISOR, *(each.n_comparisons for each in procedures))
            first_look = min(first_look, fewest_resamples(plan.alpha, steps))
        excess = self._draw(dag, procedures, range(first_look), workers, progress)
        if first_look == plan.n_resamples or self._settled(procedures[0], excess[0]):
            return excess
        rest = self._draw(dag, procedures, range(first_look, plan.n_resamples), workers, progress)
        return [np.concatenate(draws) for draws in zip(excess, rest, strict=True)]

    def _settled(self, procedure: Procedure, excess: Floats) -> bool:
        evidence, alpha = procedure.evidence(excess), self.plan.alpha
        hopeless = evidence.log10_pvalue < math.log10(alpha) - _HOPELESS_DECADES
        return hopeless or (self._large and evidence.pvalue >= _CLEAR_PASS * alpha)

    def _draw(
        self,
        dag: Dag,
        procedures: Sequence[Procedure],
        resamples: range,
        workers: int,
        progress: Progress | None,
    ) -> list[Floats]:
        families = self.cache.families(dag)
        causes_first = [families[self.cache.position[name]] for name in dag.causal_order()]

        def draw_batch(batch: range) -> Floats:
            if self.options.null == "refit":
                orders = self._refit_null.orders(causes_first, batch)
            else:
                orders = permutations(self.plan.seed, batch, range(self.n_nodes), self.n_rows)
            return np.hstack([each.excess(orders) for each in procedures])

        shape = (self.n_nodes, self.n_rows)
        excess = draw_in_batches(draw_batch, resamples, shape, workers, progress)
        return np.hsplit(excess, np.cumsum([len(each.parts) for each in procedures])[:-1])

    def verdict(self, dag: Dag, pvalue: float) -> tuple[Verdict, list[str]]:
        """The verdict on `dag`, and the reasons if it is inconclusive."""
        verdict = verdict_of(pvalue, self.plan.alpha)
        if verdict == "not rejected" and self.n_rows < _ROWS_FOR_A_PASS:
            return "inconclusive", [
                f"{self.n_rows} rows are too few for a non-rejection to mean anything. "
                f"It takes at least {_ROWS_FOR_A_PASS}, and usually 100 or more."
            ]
        return verdict, []

    def notes(self) -> list[str]:
        """Cautions about the options."""
        notes = []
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
