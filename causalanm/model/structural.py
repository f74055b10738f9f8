"""A DAG with a fitted mechanism for each node."""

import math
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from causalanm.graphs.dag import Dag
from causalanm.independence.kernels.variables import Points
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.model.fits import FitCache
from causalanm.model.node_model import NodeModel
from causalanm.resampling.groups import Grouping
from causalanm.tables.nodes import Family

if TYPE_CHECKING:
    import networkx as nx


class StructuralModel:
    """A DAG with a fitted mechanism for each node, as `Verification.model` holds it.

    Attributes
    ----------
    dag : DiGraph
    models : mapping of name to NodeModel
        Each node's fit, for prediction and partial dependence.
    """

    def __init__(self, graph: Dag, fits: FitCache) -> None:
        self.graph, self.fits, self.nodes = graph, fits, fits.nodes
        self.families = [fits.effective(family) for family in self.nodes.families(graph)]

    def __repr__(self) -> str:
        return f"StructuralModel({str(self.graph)!r})"

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        return self.graph.to_networkx()

    @cached_property
    def models(self) -> Mapping[Hashable, NodeModel]:
        return {name: self.fits.node_model(self.family(name)) for name in self.graph.nodes}

    def family(self, name: Hashable) -> Family:
        return self.families[self.nodes.position[name]]

    def mechanism(self, name: Hashable) -> Mechanism:
        return self.fits.fitted(self.family(name)).mechanism

    @cached_property
    def causes_first(self) -> list[Family]:
        return list(map(self.family, self.graph.causal_order()))

    @property
    def variables(self) -> list[Points]:
        """The residuals that are tested, in canonical order."""
        return [self.fits.fitted(family).variable for family in self.families]

    def edited(self, graph: Dag) -> "StructuralModel":
        """The model of another DAG, which shares the fits that the two have in common."""
        return StructuralModel(graph, self.fits)

    def within(self, groups: Grouping | None) -> "StructuralModel":
        """The model in which each of `groups` has a level of its own in every node."""
        return self if groups is None else StructuralModel(self.graph, self.fits.within(groups))

    @cached_property
    def penalised_loss(self) -> float:
        """Minus the log likelihood, plus a penalty for each degree of freedom and each edge."""
        mechanisms = [self.fits.fitted(family).mechanism for family in self.families]
        per_edge = math.log(len(self.nodes.rows))
        fit = sum(each.dof - each.log_likelihood for each in mechanisms)
        return fit + per_edge * len(self.graph.edges)
