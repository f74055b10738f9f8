"""The options that every function on DAGs shares, checked once."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

from causalanm.errors import check_choice
from causalanm.independence.nulls.resampled import first_look
from causalanm.independence.procedures import TESTS, n_comparisons
from causalanm.mechanisms.choice import NOISES, Regressor, is_default
from causalanm.model.changes import with_changes
from causalanm.model.fits import FitCache
from causalanm.resampling.plan import Plan
from causalanm.tables.columns import Table
from causalanm.tables.nodes import Nodes

NULLS = ("refit", "residuals")


@dataclass(frozen=True)
class Options:
    """The fields are the arguments of `verify_dag`."""

    test: str
    null: str
    regressor: Any
    noise: str
    rows: str
    plan: Plan

    def __post_init__(self) -> None:
        check_choice("test", self.test, TESTS)
        check_choice("null", self.null, NULLS)
        check_choice("noise", self.noise, NOISES)
        # Whoever names a regressor or the published null asserts the model.
        if self.noise == "auto" and not (is_default(self.regressor) and self.null == "refit"):
            object.__setattr__(self, "noise", "additive")

    @property
    def strict(self) -> bool:
        """Whether a model is asserted, so that a misfit of it is a rejection."""
        return self.noise != "auto"

    def by_default(self) -> "Options":
        """Without any model asserted."""
        return replace(self, null="refit", regressor=None, noise="auto")

    def for_verdicts(self, n_nodes: int) -> "Options":
        """With the few resamples that do where no p-value is reported."""
        few = first_look(self.plan, n_comparisons(self.test, n_nodes))
        return replace(self, plan=replace(self.plan, n_resamples=few))

    def nodes(self, table: Table, used: Collection[Hashable], *, searching: bool = False) -> Nodes:
        # The residuals null is the published procedure, which takes the data as they are.
        masked = self.null == "refit"
        nodes = Nodes(table, used, self.plan.seed, mask_outliers=masked, every_lag=searching)
        return with_changes(nodes, self.rows, self.plan, trusting=not searching)

    def fits(self, nodes: Nodes) -> FitCache:
        return FitCache(nodes, Regressor(self.regressor, self.noise, self.plan.seed))
