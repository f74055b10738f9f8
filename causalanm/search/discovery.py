"""The result of a search."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.lags import Lags, summary_graph
from causalanm.graphs.separation import latent_projection
from causalanm.model.structural import StructuralModel
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.notes import further_targets
from causalanm.reporting.result import Result
from causalanm.reporting.search import discovery_report
from causalanm.search.findings import EdgeFinding, Findings
from causalanm.tables.columns import plain_changes, plain_names
from causalanm.tables.environments import Environments
from causalanm.verification.verify import Verification

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Discovery(Result):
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
    lags: int
    hidden: bool
    seed: int | None
    notes: tuple[str, ...]
    verification: Verification | None
    stability: Mapping[Edge, float]
    n_subsamples: int
    _findings: Findings = field(repr=False)

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG that was found, with the undecided edges as they lean.

        A lag is a node such as "x[t-1]", and each hidden cause a node with `latent=True`.
        """
        return self.graph.to_networkx()

    @cached_property
    def model(self) -> StructuralModel:
        """The DAG with the mechanism that was fitted to each node."""
        checked = self.verification
        return checked.model if checked else StructuralModel(self.graph, self._findings.fits)

    @property
    def lagged_nodes(self) -> Lags:
        """The nodes that are earlier values, each with its `column` and its `steps` back."""
        return self._findings.fits.nodes.lags

    @property
    def summary(self) -> "nx.DiGraph[Any]":
        """A graph on the columns, with the lags merged. Each edge has the list of its `lags`.

        It may have cycles, and has a loop where a column follows its own past.
        """
        columns = (name for name in self.graph.observed if name not in self.lagged_nodes)
        return summary_graph(self.graph, self.lagged_nodes, columns)

    @property
    def confounded(self) -> list[Edge]:
        """The pairs that share a hidden cause."""
        return latent_projection(self.graph).confounded

    @cached_property
    def changes(self) -> dict[Hashable, list[Hashable]]:
        """Each of the `targets`, with the environments in which it stands out."""
        return self._findings.changes()

    @property
    def targets(self) -> list[Hashable]:
        """The columns whose mechanism differs between environments."""
        return list(self.changes)

    @property
    def environments(self) -> Environments | None:
        return self._findings.fits.nodes.environments

    @cached_property
    def edges(self) -> dict[Edge, EdgeFinding]:
        """Each edge of the DAG, with its strength and with what settles its direction."""
        return self._findings.edges()

    @cached_property
    def undecided(self) -> list[Edge]:
        """The edges whose direction nothing settles, as they lean."""
        return [edge for edge, finding in self.edges.items() if finding.ground is None]

    @property
    def all_notes(self) -> tuple[str, ...]:
        """The notes on the search, and those on the verification."""
        checked = self.verification.notes if self.verification else ()
        if self.verification and self.lags:
            # With fewer lags it has more rows, and would count them a second time.
            checked = tuple(n for n in checked if n not in self.verification.model.nodes.notes)
        further = []
        if self.environments and (named := self.environments.named):
            changes = self.changes.items()
            further = [n for n, own in changes if any(n not in named.get(e, ()) for e in own)]
        unnamed = [further_targets(further)] if further else []
        return tuple(dict.fromkeys([*self.notes, *unnamed, *checked]))

    def support(self, edge: Edge) -> float:
        """The share of the subsamples that have `edge`, either way round if it is undecided."""
        ways = [edge, edge[::-1]] if edge in self.undecided else [edge]
        return sum(self.stability.get(way, 0.0) for way in ways)

    @property
    def all_edges(self) -> list[Edge]:
        """The arrows of the DAG, and then those that only subsamples have."""
        columns = self._findings.fits.nodes.position
        seen = (edge for edge in self.stability if edge[0] in columns)
        return list(dict.fromkeys([*self.edges, *seen]))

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
        records = list(map(self._record, self.all_edges))
        columns = ["cause", "effect", "in_dag", "settled", "stability", "strength", "ground"]
        types = {"in_dag": bool, "settled": bool, "stability": float, "strength": float}
        return pd.DataFrame(records, columns=columns).astype(types)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        arrows = set(self.all_edges)
        return {
            "nodes": plain_names(self.graph.observed),
            "edges": list(map(plain_names, self.edges)),
            "confounded": list(map(plain_names, self.confounded)),
            "targets": plain_changes(self.changes),
            "lags": self.lags,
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
            "stability": [
                {"edge": plain_names(e), "share": s}
                for e, s in self.stability.items()
                if e in arrows
            ],
            "verification": self.verification and self.verification.to_dict(),
        }

    def plot(self) -> "Figure":
        """Draw the DAG, with strong edges thick and undecided ones dashed."""
        from causalanm.reporting.figures.dags import plot_discovery

        return plot_discovery(self)

    def blocks(self) -> list[Block]:
        return discovery_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import discovery_page

        return discovery_page(self)
