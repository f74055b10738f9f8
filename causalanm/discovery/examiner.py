"""Testing DAGs against one table under one set of options: the core of verifying and ranking."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalanm.compute.threads import Progress
from causalanm.discovery.refit_null import RefitNull
from causalanm.discovery.residuals import ResidualCache
from causalanm.errors import check_choice
from causalanm.graphs.dag import Dag
from causalanm.independence.procedures import TESTS, Procedure, n_comparisons, procedure
from causalanm.independence.statistics import Floats
from causalanm.regression.choice import choose_fitter
from causalanm.resampling.plan import Plan, draw_in_batches
from causalanm.resampling.streams import permutations
from causalanm.resampling.verdicts import Verdict, verdict_of
from causalanm.tables.columns import Table

NULLS = ("refit", "residuals")

# With fewer rows than this, nearly every DAG passes.
_ROWS_FOR_A_PASS = 30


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
        self._refit_null = RefitNull(self.cache, self.plan.seed, remember=many_dags)

    def procedure(self, dag: Dag, test: str) -> Procedure:
        """The named test on the residuals of `dag`."""
        variables = [self.cache.fitted(family).variable for family in self.cache.families(dag)]
        return procedure(test, variables, intact_blocks=self.options.null == "residuals")

    def draw(
        self,
        dag: Dag,
        procedures: Sequence[Procedure],
        resamples: range,
        workers: int,
        progress: Progress | None = None,
    ) -> list[Floats]:
        """Each procedure's excess on the same resamples of `dag`'s null."""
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
        if self.options.null == "residuals":
            return [
                "The residuals null ignores that the residuals were fitted. With skewed or "
                "heavy-tailed noise it rejects true DAGs too often; the refit null does not."
            ]
        return []
