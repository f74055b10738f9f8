"""Each (node, parent set) fitted once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.discovery.nodes import Family, Nodes
from causalanm.errors import InputError, listing
from causalanm.graphs.dag import Dag
from causalanm.independence.variables import Points
from causalanm.regression.choice import Regressor
from causalanm.regression.mechanism import Mechanism
from causalanm.regression.model import NodeModel

# In robust standard deviations: a range of residuals below this is the error of the fit.
_NO_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class FittedNode:
    """A mechanism, and its residuals as the independence tests take them."""

    mechanism: Mechanism
    variable: Points

    @cached_property
    def rows_by_residual(self) -> NDArray[np.int32]:
        return np.argsort(self.variable.values[0], kind="stable").astype(np.int32)


class ResidualCache:
    """The fits made so far. Threads may share it: a fit made twice comes out the same."""

    def __init__(self, nodes: Nodes, regressor: Regressor) -> None:
        self.nodes, self.regressor = nodes, regressor
        self._fitted: dict[Family, FittedNode] = {}

    def fitted(self, family: Family) -> FittedNode:
        if family not in self._fitted:
            self._fitted[family] = self._fit(*family)
        return self._fitted[family]

    def variables(self, dag: Dag) -> list[Points]:
        """The residuals of `dag`, in canonical order."""
        return [self.fitted(family).variable for family in self.nodes.families(dag)]

    def _mechanism(self, node: int, parents: tuple[int, ...]) -> Mechanism:
        nodes = self.nodes
        x, y, uniforms = nodes.features(parents), nodes.values[node], nodes.uniforms(node)
        codings = nodes.codings[node], [nodes.codings[parent] for parent in parents]
        known = ~nodes.wild[[node, *parents]].any(axis=0)
        if parents and not known.all():
            # Where a wild cell takes part, the node is generated from the fit to the other rows.
            first = self.regressor.fit(x[:, known], y[known], uniforms[:, known], *codings)
            rows = nodes.generator(node, "noise").integers(known.sum(), size=(1, len(y)))
            y = np.where(known, y, first.draw(x[None], x[None], rows.astype(np.int32)).values[0])
        return self.regressor.fit(x, y, uniforms, *codings)

    def _fit(self, node: int, parents: tuple[int, ...]) -> FittedNode:
        mechanism, names = self._mechanism(node, parents), self.nodes.names
        if np.ptp(mechanism.residuals) < _NO_NOISE:
            raise InputError(
                f"{names[node]!r} is fitted exactly from {listing([names[p] for p in parents])}, "
                "so no noise is left to test. If one column is computed from the others, leave it "
                "out; otherwise choose a smoother regressor."
            )
        bandwidth = 0.0 if self.nodes.codings[node].levels and not parents else None
        return FittedNode(mechanism, Points(names[node], mechanism.residuals[None], bandwidth))

    def cost(self, dag: Dag) -> float:
        """Minus the log likelihood, plus a charge for each degree of freedom and each edge."""
        mechanisms = [self.fitted(family).mechanism for family in self.nodes.families(dag)]
        per_edge = math.log(len(self.nodes.rows))
        return sum(each.surprise + each.dof for each in mechanisms) + per_edge * len(dag.edges)

    def model(self, family: Family) -> NodeModel:
        node, parents = family
        nodes, mechanism = self.nodes, self.fitted(family).mechanism
        codings = {nodes.names[parent]: nodes.codings[parent] for parent in parents}
        listed = tuple(name for name in nodes.table_order if name in codings)
        return NodeModel(nodes.names[node], listed, mechanism, nodes.codings[node], codings)

    def residuals(self, family: Family) -> NDArray[np.float64]:
        """The data minus the prediction, in the user's units; for categories, what is tested."""
        node, parents = family
        nodes, mechanism = self.nodes, self.fitted(family).mechanism
        if nodes.codings[node].levels:
            return mechanism.residuals
        own = [(nodes.codings[j], nodes.columns[j].values[0]) for j in (node, *parents)]
        y, *x = (coding.features(coding.scale.apply(raw)) for coding, raw in own)
        return (y[0] - mechanism.predict(np.concatenate([y[:0], *x]))) * own[0][0].scale.spread
