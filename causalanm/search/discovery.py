"""The result of a search, and its report."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.formats.arrow_text import quote, write_path
from causalanm.reporting.verification import OTHER_CAUSES
from causalanm.resampling.verdicts import paragraph, sections
from causalanm.tables.columns import plain_names
from causalanm.verification.verify import Verification

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

_METHODS = {
    "exact": "exact search for the best score",
    "local": "local search for the best score",
    "resit": "RESIT",
}
# Edges outside the DAG are listed if at least this share of the subsamples has them.
_NOTABLE_SHARE = 0.3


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
            "notes": self._all_notes(),
            "stability": [{"edge": plain_names(e), "share": s} for e, s in self.stability.items()],
            "verification": self.verification and self.verification.to_dict(),
        }

    def plot(self) -> "Figure":
        """Draw the DAG, with undecided edges dashed and without an arrowhead."""
        from causalanm.reporting.figures.dags import plot_discovery

        return plot_discovery(self)

    def _all_notes(self) -> list[str]:
        checked = self.verification.notes if self.verification else ()
        return list(dict.fromkeys([*self.notes, *checked]))

    def _table(self) -> str:
        cells = [["edge", "direction", f"in {self.n_subsamples} halves" * bool(self.n_subsamples)]]
        # The score's margin settles nothing if the model that it assumes is rejected.
        settled = "favoured" if self.verification and self.verification.rejected else "settled"
        for row in self._records():
            edge, share = (row["cause"], row["effect"]), row["stability"]
            if not row["in_dag"] and (share < _NOTABLE_SHARE or edge[::-1] in self.undecided):
                continue
            state = (
                settled if row["settled"] else "undecided" if row["in_dag"] else "not in the DAG"
            )
            text = write_path(edge)
            if state == "undecided":
                text = " -- ".join(map(quote, edge))
                share = share if share is None else share + self.stability.get(edge[::-1], 0)
            cells.append([text, state, "" if share is None else f"{share:.0%}"])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["    " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join(lines) if len(cells) > 1 else "    (no edges)"

    def _advice(self) -> str:
        if self.verification is None:
            return "This DAG has not been tested. Verify it before you rely on it."
        if self.verification.rejected:
            return (
                "Nothing that the search found fits: even its best DAG is rejected. This can mean "
                f"that {OTHER_CAUSES}. Treat the edges as leads and not as findings, and verify "
                "this DAG for a diagnosis of where it fails."
            )
        if self.verification.verdict == "inconclusive":
            return "These data cannot settle whether this DAG fits. Act on the note above."
        open_edges = " Settle the undecided edges with subject knowledge or an experiment."
        return (
            "The data are consistent with this DAG, but a p-value after a search is optimistic. "
            "Use it as a working model, and confirm it on fresh data."
            + open_edges
            * bool(self.undecided)
        )

    def __repr__(self) -> str:
        n_edges = len(self.graph.edges)
        title = paragraph(
            f"{n_edges} {'edge' if n_edges == 1 else 'edges'} among {len(self.graph.nodes)} "
            f"variables, found on {self.n_rows:,} rows by {_METHODS[self.method]}."
        )
        verdict = [self.verification.headline] if self.verification else []
        return sections(
            "\n\n".join([title, self._table(), *verdict]), self._all_notes(), self._advice()
        )
