"""The result of checking a DAG's structure."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.structure import structure_report
from causalanm.resampling.verdicts import Conclusion, verdict_of
from causalanm.tables.columns import plain_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Implication:
    """The DAG implies that `x` is independent of `y` given `given`.

    `pvalue` allows for all the DAG's statements. `strength` is as in `ConditionalResult`.
    """

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...]
    pvalue: float
    strength: float
    tested: bool
    """False if even a strong link would not have shown."""
    n_rows: int
    """The rows that are complete for this statement."""

    def to_dict(self) -> dict[str, Any]:
        x, y, *given = plain_names([self.x, self.y, *self.given])
        return vars(self) | {"x": x, "y": y, "given": given}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StructureCheck(Conclusion):
    """Outcome of `check_structure`; `rejected` means that the DAG lacks a link that the data have.

    Attributes
    ----------
    statements : tuple of Implication
        From the clearest violation down. There are none if the DAG implies nothing.
    """

    graph: Dag
    statements: tuple[Implication, ...]

    @property
    def violations(self) -> list[Implication]:
        """The statements that the data contradict."""
        failing = (s for s in self.statements if verdict_of(s.pvalue, self.alpha) == "rejected")
        return list(failing) if self.rejected else []

    @property
    def violated_pairs(self) -> dict[Edge, Implication]:
        """Each pair's clearest violation, the clearest first. Pairs are in the DAG's order."""
        pairs: dict[Edge, Implication] = {}
        for each in (s for s in self.violations if s.y in self.graph.nodes):
            first, second = sorted([each.x, each.y], key=self.graph.nodes.index)
            pairs.setdefault((first, second), each)
        return pairs

    @property
    def unnamed_changes(self) -> list[Implication]:
        """The violations in which `y` is an environment that was not named as acting on `x`."""
        return [each for each in self.violations if each.y not in self.graph.nodes]

    def to_frame(self) -> pd.DataFrame:
        """A row per statement: `x`, `y`, `given`, `pvalue`, `strength` and, with gaps, `n_rows`."""
        columns = ["x", "y", "given", "pvalue", "strength"]
        columns += ["n_rows"] if any(s.n_rows < self.n_rows for s in self.statements) else []
        return pd.DataFrame([vars(each) for each in self.statements], columns=columns)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"statements": [each.to_dict() for each in self.statements]}

    def plot(self) -> "Figure":
        """Show each leading statement's strength and p-value."""
        from causalanm.reporting.figures.structure import plot_structure

        return plot_structure(self)

    def blocks(self) -> list[Block]:
        return structure_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import structure_page

        return structure_page(self)
