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
    _undecided: Callable[[], list[Edge]] = field(repr=False)

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG that was found, with the undecided edges in their slightly better direction."""
        return self.graph.to_networkx()

    @cached_property
    def undecided(self) -> list[Edge]:
        """The edges whose direction the data do not settle."""
        return self._undecided()

    @property
    def all_notes(self) -> tuple[str, ...]:
        """The notes on the search, and those on the verification."""
        checked = self.verification.notes if self.verification else ()
        return tuple(dict.fromkeys([*self.notes, *checked]))

    def support(self, edge: Edge) -> float:
        """The share of the subsamples that have `edge`, either way round if it is undecided."""
        ways = [edge, edge[::-1]] if edge in self.undecided else [edge]
        return sum(self.stability.get(way, 0.0) for way in ways)

    def _records(self) -> list[dict[str, Any]]:
        others = [edge for edge in self.stability if edge not in self.graph.edges]
        return [
            {
                "cause": edge[0],
                "effect": edge[1],
                "in_dag": edge in self.graph.edges,
                "settled": edge in self.graph.edges and edge not in self.undecided,
                "stability": self.stability.get(edge, 0.0) if self.n_subsamples else None,
            }
            for edge in [*self.graph.edges, *others]
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row per edge of the DAG or of any subsample's."""
        columns = ["cause", "effect", "in_dag", "settled", "stability"]
        return pd.DataFrame(self._records(), columns=columns).astype({"stability": float})

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {
            "nodes": plain_names(self.graph.nodes),
            "edges": list(map(plain_names, self.graph.edges)),
            "undecided": list(map(plain_names, self.undecided)),
            "order": plain_names(self.order),
            "method": self.method,
            "n_rows": self.n_rows,
            "notes": list(self.all_notes),
            "stability": [{"edge": plain_names(e), "share": s} for e, s in self.stability.items()],
            "verification": self.verification and self.verification.to_dict(),
        }

    def plot(self) -> "Figure":
        """Draw the DAG, with undecided edges dashed and without an arrowhead."""
        from causalanm.reporting.figures.dags import plot_discovery

        return plot_discovery(self)

    def __repr__(self) -> str:
        return as_text(discovery_report(self))
