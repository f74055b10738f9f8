"""The result of ranking DAGs."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.separation import latent_projection
from causalanm.independence.nulls.outcomes import Evidence
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.ranking import ranking_report
from causalanm.reporting.result import Result
from causalanm.reporting.wording import edge_text
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.columns import plain_changes, plain_names
from causalanm.verification.judge import Reason

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class RankedDag:
    """One DAG's evidence under the ranking's test and under the pairwise comparator."""

    graph: Dag
    joint: Evidence
    pairwise: Evidence
    verdict: Verdict
    n_resamples: int
    """Zero if the two p-values are only estimates, or if there was nothing to test."""
    reason: Reason | None
    structure_pvalue: float | None
    rival: Dag | None = None
    """The DAG with some arrows turned for which it is rejected, if it is."""

    @property
    def estimated(self) -> bool:
        return not self.joint.floor

    @property
    def untested(self) -> bool:
        """Whether hidden causes left the joint test nothing to compare."""
        return not (self.n_resamples or self.estimated)

    @property
    def n_links(self) -> int:
        return latent_projection(self.graph).n_links

    def standing(self) -> tuple[int, bool, float, int, float]:
        """The key by which rows are sorted."""
        verdicts, joint = ("not rejected", "inconclusive", "rejected"), self.joint
        place = verdicts.index(self.verdict) + (self.reason == "structure")
        return place, self.untested, -joint.log10_pvalue, self.n_links, joint.statistic

    def to_dict(self) -> dict[str, Any]:
        return {
            "statistic": self.joint.statistic,
            "pvalue": self.joint.pvalue,
            "pairwise_pvalue": self.pairwise.pvalue,
            "verdict": self.verdict,
            "reason": self.reason,
            "structure_pvalue": self.structure_pvalue,
            "estimated": self.estimated,
            "log10_tail_estimate": self.joint.log10_tail_estimate,
            "n_resamples": self.n_resamples,
        }


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(Result):
    """Outcome of `rank_dags`: `rows` has one entry per DAG.

    First come those that pass, then inconclusive ones, then those that lose to a rival, and last
    those that lack a link. Within each of these, the highest p-value comes first.

    DAGs beyond every resample tie at the smallest possible p-value. They are ordered by
    `log10_tail_estimate`, which is an extrapolation and not a p-value.
    """

    rows: tuple[RankedDag, ...]
    best_row: RankedDag
    """The row of `best`."""
    notes: tuple[str, ...]
    test: str
    null: str
    regressor: str
    noise: str
    alpha: float
    n_rows: int
    n_resamples: int
    seed: int | None
    exhaustive: bool
    """Whether every DAG on the nodes was ranked, and not a given list."""
    _fits: FitCache

    @cached_property
    def model(self) -> StructuralModel:
        """The fitted model of `best`."""
        return StructuralModel(self.best_row.graph, self._fits)

    @cached_property
    def surviving_rows(self) -> list[RankedDag]:
        """The rows of the DAGs that are not rejected, inconclusive ones included."""
        return [row for row in self.rows if row.verdict != "rejected"]

    @property
    def best(self) -> "nx.DiGraph[Any]":
        """The passing DAG with the fewest edges or, if none passes, such an inconclusive one.

        Adding edges to a true DAG leaves it true, so the highest p-value alone would favour
        needless edges. It never has turned arrows that make it less likely. If every DAG is
        rejected this is the least rejected, and it does not fit.
        """
        return self.best_row.graph.to_networkx()

    @property
    def targets(self) -> list[Hashable]:
        """The columns whose mechanism differs between environments, under `best`."""
        return list(self.model.changes)

    @property
    def not_rejected(self) -> "list[nx.DiGraph[Any]]":
        """The DAGs that the data do not rule out, inconclusive ones included."""
        return [row.graph.to_networkx() for row in self.surviving_rows]

    @property
    def shared_edges(self) -> list[Edge]:
        """The edges in every unrejected DAG; none if all are rejected."""
        rows = self.surviving_rows
        edges = self.best_row.graph.edges if rows else ()
        return [edge for edge in edges if all(edge in row.graph.edges for row in rows)]

    def to_frame(self) -> pd.DataFrame:
        """A row per DAG, indexed by rank from 1."""
        records = [
            {"dag": edge_text(row.graph, empty=""), "n_edges": row.n_links}
            | row.to_dict()
            | {"best": row is self.best_row, "edges": list(row.graph.edges)}
            for row in self.rows
        ]
        frame = pd.DataFrame(records, index=pd.RangeIndex(1, len(records) + 1, name="rank"))
        return frame.astype({"log10_tail_estimate": float, "structure_pvalue": float})

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {
            "nodes": plain_names(self.best_row.graph.observed),
            "best": [plain_names(edge) for edge in self.best_row.graph.edges],
            "best_verdict": self.best_row.verdict,
            "n_not_rejected": len(self.surviving_rows),
            "shared_edges": [plain_names(edge) for edge in self.shared_edges],
            "targets": plain_changes(self.model.changes),
            "notes": list(self.notes),
            "test": self.test,
            "null": self.null,
            "regressor": self.regressor,
            "noise": self.noise,
            "alpha": self.alpha,
            "n_rows": self.n_rows,
            "n_resamples": self.n_resamples,
            "dags": [
                {"edges": [plain_names(edge) for edge in row.graph.edges]}
                | row.to_dict()
                | {"rival": row.rival and [plain_names(edge) for edge in row.rival.edges]}
                for row in self.rows
            ],
        }

    def plot(self) -> "Figure":
        """Plot the p-values on a log axis, with a drawing of each leading DAG."""
        from causalanm.reporting.figures.ranking import plot_ranking

        return plot_ranking(self)

    def leading(self, most: int) -> list[tuple[int, RankedDag]]:
        """The first `most` rows with their ranks; the best takes the last place if it is later."""
        leaders = list(enumerate(self.rows[:most], 1))
        if all(row is not self.best_row for _, row in leaders):
            leaders[-1] = (self.rows.index(self.best_row) + 1, self.best_row)
        return leaders

    def blocks(self) -> list[Block]:
        return ranking_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import ranking_page

        return ranking_page(self)
