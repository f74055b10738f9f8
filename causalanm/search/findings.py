"""What a search's result says of each edge. It takes tests, so it is worked out when asked for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from causalanm.compute.threads import serial_blas
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge
from causalanm.graphs.separation import latent_projection
from causalanm.model.fits import FitCache
from causalanm.search.by_score import ScoreSearch
from causalanm.search.dependent_rows import ParentChoice
from causalanm.search.evidence import Dependences, strength
from causalanm.search.grounds import Grounds
from causalanm.verification.options import Options
from causalanm.verification.verify import Verification


@dataclass(frozen=True)
class EdgeFinding:
    """What a search found of one edge.

    Attributes
    ----------
    strength : float
        From 0 to 1: what the cause adds to the effect's other parents. For straight lines with
        Gaussian noise, it is the size of the partial correlation.
    ground : {"knowledge", "time", "environment", "collider", "noise"} or None
        What settles the direction, or None if it is undecided.
    follows_from : edge or None
        The settled edge from which this one's direction and ground follow.
    """

    strength: float
    ground: str | None
    follows_from: Edge | None


def _doubted(checked: Verification | None) -> list[tuple[Hashable, ...]]:
    """The pairs whose fit or direction the DAG's own test speaks against."""
    if checked is None or not checked.fails_a_test:
        return []
    edges = latent_projection(checked.graph).edges
    if checked.rival_graph:
        return [edge for edge in edges if edge not in checked.rival_graph.edges]
    if checked.strongest_pair:
        return [checked.strongest_pair]
    # If only one node has a formula, that is the one at fault.
    return list(edges) if len({effect for _, effect in edges}) == 1 else []


@dataclass(frozen=True, eq=False)
class Findings:
    """`order` and `known` go by canonical position. The rows may be `independent`."""

    scored: ScoreSearch | None
    order: Sequence[int]
    graph: Dag
    fits: FitCache
    known: Knowledge
    options: Options
    independent: bool
    checked: Verification | None

    def changes(self) -> dict[Hashable, list[Hashable]]:
        if self.checked:
            return self.checked.model.changes
        with serial_blas():
            return self.fits.nodes.targets(self.graph)

    def edges(self) -> dict[Edge, EdgeFinding]:
        with serial_blas():
            return self._edges()

    def _edges(self) -> dict[Edge, EdgeFinding]:
        fits, options, nodes, known = self.fits, self.options, self.fits.nodes, self.known
        sample, families, workers = (
            fits.sample,
            dict(nodes.families(self.graph)),
            options.plan.workers,
        )
        parents = {node: families[node] for node in (*nodes.context, *self.order)}
        tests, flexible = Dependences(sample, options.rows, options.plan), not options.strict
        search, inflation = self.scored or ScoreSearch(sample, known, tests, workers, flexible), 1.0
        if not self.independent:
            choice = ParentChoice(sample)
            inflation = float(np.mean([choice.inflation(n, parents[n]) for n in self.order]))
        doubted = {frozenset(nodes.position.get(n, -1) for n in p) for p in _doubted(self.checked)}
        confounded = nodes.confounded(self.graph)
        grounds = Grounds(
            parents, search, fits, known, tests, inflation, doubted, confounded, workers
        ).found

        def finding(cause: Hashable, effect: Hashable) -> EdgeFinding:
            edge = nodes.position[cause], nodes.position[effect]
            kind, through = grounds.get(edge, (None, None))
            source = None
            if through and through[0] not in nodes.indicators:
                source = nodes.names[through[0]], nodes.names[through[1]]
            return EdgeFinding(
                strength(sample, edge, parents[edge[1]], flexible=flexible), kind, source
            )

        return {edge: finding(*edge) for edge in latent_projection(self.graph).edges}
