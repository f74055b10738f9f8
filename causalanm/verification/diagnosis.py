"""The result of diagnosing a DAG."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.formats import arrow_text
from causalanm.reporting.diagnosis import diagnosis_report
from causalanm.reporting.text import as_text
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.columns import plain_names
from causalanm.verification.symptoms import Symptom

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from causalanm.verification.verify import Verification


@dataclass(frozen=True)
class Dependence:
    """Two nodes whose residuals are dependent. `pvalue` allows for all pairs."""

    nodes: tuple[Hashable, ...]
    pvalue: float


@dataclass(frozen=True)
class Edit:
    """A change to one edge, and the verdict on the DAG that results.

    `action` is "add", "reverse" or "remove". For "reverse", `edge` is the edge as it stood.
    """

    action: str
    edge: Edge
    pvalue: float
    verdict: Verdict
    graph: Dag

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG after the change."""
        return self.graph.to_networkx()

    def __str__(self) -> str:
        return f"{self.action} {arrow_text.write_path(self.edge)}"

    def to_dict(self) -> dict[str, Any]:
        edge = plain_names(self.edge)
        return {"action": self.action, "edge": edge, "pvalue": self.pvalue, "verdict": self.verdict}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diagnosis:
    """Outcome of `Verification.diagnose`.

    Attributes
    ----------
    looks_like : str or None
        For a rejected DAG: "missing edge", "reversed edge", "changing spread", "interaction",
        "several faults" or "hidden common cause".
    dependences : tuple of Dependence
        Which nodes' residuals depend on which, clearest first.
    symptoms : tuple of Symptom
        Signs of changing spread, and of interactions between parents.
    repairs : tuple of Edit
        The single edits after which the DAG passes or, failing that, is less wrong; best first.
    needless : tuple of Edit
        For an unrejected DAG, the edges that it can lose, one at a time.
    location_scale_pvalue : float or None
        If the spread seems to change, the DAG's p-value when it is allowed to.
    """

    verification: "Verification"
    looks_like: str | None = None
    dependences: tuple[Dependence, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    repairs: tuple[Edit, ...] = ()
    needless: tuple[Edit, ...] = ()
    location_scale_pvalue: float | None = None

    def to_frame(self) -> pd.DataFrame:
        """A row per suggested edit."""
        edits = [edit.to_dict() for edit in (*self.repairs, *self.needless)]
        return pd.DataFrame(edits, columns=["action", "edge", "pvalue", "verdict"])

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
            "location_scale_pvalue": self.location_scale_pvalue,
        }

    def plot(self) -> "Figure":
        """Draw the DAG with its failing parts marked, beside fitted curves and residuals."""
        from causalanm.reporting.figures.diagnosis import plot_diagnosis

        return plot_diagnosis(self)

    def __repr__(self) -> str:
        return as_text(diagnosis_report(self))
