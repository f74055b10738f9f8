"""The result of a search."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.reporting.search import discovery_report
from causalanm.reporting.text import as_text
from causalanm.tables.columns import plain_names
from causalanm.verification.verify import Verification

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class EdgeFinding:
    """What a search found of one edge.

    Attributes
    ----------
    strength : float
        From 0 to 1: what the cause adds to the effect's other parents. For straight lines with
        Gaussian noise, it is the size of the partial correlation.
    ground : {"knowledge", "collider", "noise"} or None
        What settles the direction, or None if it is undecided.
    follows_from : edge or None
        The settled edge from which this one's direction and ground follow.
    """

    strength: float
    ground: str | None
    follows_from: Edge | None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Discovery:
    """Outcome of `discover` or `resit`.

    Attributes
    ----------
    order : tuple
        The nodes, with causes before their effects.
    verification : Verification or None
        The test of the DAG. Its p-value is optimistic, as the DAG was chosen on the same data.
    stability : mapping of edge to float
        The share of the subsamples in which each edge was found; empty unless asked for.
    """

    graph: Dag
    order: tuple[Hashable, ...]
    method: str
    n_rows: int
    notes: tuple[str, ...]
    verification: Verification | None
    stability: Mapping[Edge, float]
    n_subsamples: int
    _judged: Callable[[], dict[Edge, EdgeFinding]] = field(repr=False)

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG that was found, with the undecided edges as they lean."""
        return self.graph.to_networkx()

    @cached_property
    def edges(self) -> dict[Edge, EdgeFinding]:
        """Each edge of the DAG, with its strength and with what settles its direction."""
        return self._judged()

    @cached_property
    def undecided(self) -> list[Edge]:
        """The edges whose direction nothing settles, as they lean."""
        return [edge for edge, finding in self.edges.items() if finding.ground is None]

    @property
    def all_notes(self) -> tuple[str, ...]:
        """The notes on the search, and those on the verification."""
        checked = self.verification.notes if self.verification else ()
        return tuple(dict.fromkeys([*self.notes, *checked]))

    def support(self, edge: Edge) -> float:
        """The share of the subsamples that have `edge`, either way round if it is undecided."""
        ways = [edge, edge[::-1]] if edge in self.undecided else [edge]
        return sum(self.stability.get(way, 0.0) for way in ways)

    def _record(self, edge: Edge) -> dict[str, Any]:
        finding = self.edges.get(edge)
        return {
            "cause": edge[0],
            "effect": edge[1],
            "in_dag": finding is not None,
            "settled": bool(finding and finding.ground),
            "stability": self.stability.get(edge, 0.0) if self.n_subsamples else None,
            "strength": finding and finding.strength,
            "ground": finding and finding.ground,
        }

    def to_frame(self) -> pd.DataFrame:
        """A row per edge of the DAG or of any subsample's."""
        records = list(map(self._record, dict.fromkeys([*self.graph.edges, *self.stability])))
        columns = ["cause", "effect", "in_dag", "settled", "stability", "strength", "ground"]
        types = {"in_dag": bool, "settled": bool, "stability": float, "strength": float}
        return pd.DataFrame(records, columns=columns).astype(types)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {
            "nodes": plain_names(self.graph.nodes),
            "edges": list(map(plain_names, self.graph.edges)),
            "undecided": list(map(plain_names, self.undecided)),
            "findings": [
                {
                    "edge": plain_names(edge),
                    "strength": each.strength,
                    "ground": each.ground,
                    "follows_from": each.follows_from and plain_names(each.follows_from),
                }
                for edge, each in self.edges.items()
            ],
            "order": plain_names(self.order),
            "method": self.method,
            "n_rows": self.n_rows,
            "notes": list(self.all_notes),
            "stability": [{"edge": plain_names(e), "share": s} for e, s in self.stability.items()],
            "verification": self.verification and self.verification.to_dict(),
        }

    def plot(self) -> "Figure":
        """Draw the DAG, with strong edges thick and undecided ones dashed."""
        from causalanm.reporting.figures.dags import plot_discovery

        return plot_discovery(self)

    def __repr__(self) -> str:
        return as_text(discovery_report(self))
