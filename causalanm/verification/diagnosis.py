"""The result of diagnosing a DAG."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.changes import Change
from causalanm.graphs.dag import Dag, Edge
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.diagnosis import diagnosis_report
from causalanm.reporting.result import Result
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.columns import plain_names
from causalanm.verification.judge import Reason, Ruling
from causalanm.verification.structure_check import Implication
from causalanm.verification.symptoms import Symptom

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from causalanm.verification.verify import Verification


@dataclass(frozen=True)
class Dependence:
    """Two nodes that are related beyond what the DAG explains. `pvalue` allows for all pairs."""

    nodes: tuple[Hashable, ...]
    pvalue: float


@dataclass(frozen=True)
class Edit:
    """Changes to the DAG, and what verifying the result gives.

    `action` and `edge` are those of the first change. The action is "add", "reverse", "remove" or
    "confound", which adds a hidden common cause. For "reverse", `edge` is the edge as it stood.
    """

    changes: tuple[Change, ...]
    pvalue: float
    verdict: Verdict
    reason: Reason | None
    graph: Dag

    @property
    def action(self) -> str:
        return self.changes[0].action

    @property
    def edge(self) -> Edge:
        return self.changes[0].edge

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG after all the changes."""
        return self.graph.to_networkx()

    def __str__(self) -> str:
        return ", ".join(map(str, self.changes))

    def to_dict(self) -> dict[str, Any]:
        changes = [{"action": action, "edge": plain_names(edge)} for action, edge in self.changes]
        outcome = {"pvalue": self.pvalue, "verdict": self.verdict, "reason": self.reason}
        return changes[0] | outcome | {"changes": changes, "dag": str(self.graph)}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diagnosis(Result):
    """Outcome of `Verification.diagnose`.

    Attributes
    ----------
    looks_like : str or None
        For a DAG that fails a test: "missing edge", "reversed edge", "hidden common cause",
        "missing target" or "several faults"; or, where the formula is at fault, "changing spread",
        "interaction" or "form".
    dependences : tuple of Dependence
        The pairs that the DAG leaves unexplained, clearest first.
    symptoms : tuple of Symptom
        Signs of changing spread, and of interactions between parents.
    repairs : tuple of Edit
        Alternatives, best first. One may change several edges.
    needless : tuple of Edit
        The edges that a direct test finds no sign of, and that the DAG can lose one at a time.
    barred : tuple of pairs
        Related nodes between which the knowledge allows no link.
    unnamed_changes : tuple of Implication
        Each `x` differs in an environment `y` that was not named as acting on it.
    by_default : Ruling or None
        If an asserted model is rejected, the `verdict` and `reason` without that assertion.
    location_scale_pvalue : float or None
        If the spread seems to change, the DAG's p-value when it is allowed to.
    """

    verification: "Verification"
    looks_like: str | None = None
    dependences: tuple[Dependence, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    repairs: tuple[Edit, ...] = ()
    needless: tuple[Edit, ...] = ()
    barred: tuple[tuple[Hashable, ...], ...] = ()
    unnamed_changes: tuple[Implication, ...] = ()
    by_default: Ruling | None = None
    location_scale_pvalue: float | None = None

    def to_frame(self) -> pd.DataFrame:
        """A row per suggested edit."""
        edits = [edit.to_dict() for edit in (*self.repairs, *self.needless)]
        return pd.DataFrame(edits, columns=["action", "edge", "pvalue", "verdict", "reason", "dag"])

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {
            "looks_like": self.looks_like,
            "dependences": [vars(d) | {"nodes": plain_names(d.nodes)} for d in self.dependences],
            "symptoms": [
                vars(s) | {"node": plain_names([s.node])[0], "parents": plain_names(s.parents)}
                for s in self.symptoms
            ],
            "repairs": [edit.to_dict() for edit in self.repairs],
            "needless": [edit.to_dict() for edit in self.needless],
            "barred": list(map(plain_names, self.barred)),
            "unnamed_changes": [each.to_dict() for each in self.unnamed_changes],
            "default_verdict": self.by_default and self.by_default.verdict,
            "location_scale_pvalue": self.location_scale_pvalue,
        }

    def plot(self) -> "Figure":
        """Draw the DAG with its failing parts marked, beside fitted curves and residuals."""
        from causalanm.reporting.figures.diagnosis import plot_diagnosis

        return plot_diagnosis(self)

    def blocks(self) -> list[Block]:
        return diagnosis_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import diagnosis_page

        return diagnosis_page(self)
