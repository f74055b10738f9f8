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
from causalanm.regression.fit import Floats
from causalanm.regression.group_levels import group_levels
from causalanm.regression.mechanism import Mechanism
from causalanm.regression.model import NodeModel
from causalanm.resampling.groups import Grouping
from causalanm.tables.coding import Coding
from causalanm.tables.scaling import Scale

# In robust standard deviations: a range of residuals below this is the error of the fit.
_NO_NOISE = 1e-4
_PLAIN = Coding("", Scale(0.0, 1.0), (), None, 0.0)


@dataclass(frozen=True, eq=False)
class FittedNode:
    """A mechanism, and its residuals as the independence tests take them."""

    mechanism: Mechanism
    variable: Points
    covariates: Floats
    """Regressors, (k, n), that follow the parents' and stay in place in every resample."""

    def with_covariates(self, parents: Floats) -> Floats:
        if not len(self.covariates):
            return parents
        fixed = np.broadcast_to(self.covariates, (len(parents), *self.covariates.shape))
        return np.concatenate([parents, fixed], axis=1)

    @cached_property
    def rows_by_residual(self) -> NDArray[np.int32]:
        return np.argsort(self.variable.values[0], kind="stable").astype(np.int32)


class ResidualCache:
    """The fits made so far. Threads may share it: a fit made twice comes out the same.

    With `groups`, each fit allows every group a level of its own.
    """

    def __init__(self, nodes: Nodes, regressor: Regressor, groups: Grouping | None = None) -> None:
        self.nodes, self.regressor, self._groups = nodes, regressor, groups
        self._fitted: dict[Family, FittedNode] = {}
        self._within: dict[Grouping, ResidualCache] = {}
        self._fixed = [groups is not None and not groups.centred(v).any() for v in nodes.values]

    def within(self, groups: Grouping | None) -> "ResidualCache":
        """The fits for a test within `groups`, which a pooled fit's error would mislead."""
        if groups is not None and groups not in self._within:
            self._within[groups] = ResidualCache(self.nodes, self.regressor.built_in(), groups)
        return self if groups is None else self._within[groups]

    def effective(self, family: Family) -> Family:
        """A node that is constant within the groups has nothing there for parents to explain."""
        return (family[0], ()) if self._fixed[family[0]] else family

    def fitted(self, family: Family) -> FittedNode:
        if family not in self._fitted:
            self._fitted[family] = self._fit(*family)
        return self._fitted[family]

    def variables(self, dag: Dag) -> list[Points]:
        """The residuals of `dag`, in canonical order."""
        return [self.fitted(family).variable for family in self.nodes.families(dag)]

    def caveats(self, dag: Dag) -> tuple[str, ...]:
        """Why the fits of `dag` cannot be tested, if they cannot."""
        families = self.nodes.families(dag)
        names = [self.nodes.names[f[0]] for f in families if self.fitted(f).mechanism.interpolates]
        if not names:
            return ()
        return (
            f"The {self.regressor.name} interpolates: it passes through the rows of "
            f"{listing(names)} and leaves no noise to test, so any DAG would pass. Choose a "
            "smoother regressor, such as a tree with larger leaves, or use the default.",
        )

    def _covariates(self, node: int, parents: tuple[int, ...]) -> Floats:
        nodes = self.nodes
        if self._groups is None or not parents:
            return nodes.values[:0]
        causes = [(nodes.values[p], bool(nodes.codings[p].levels)) for p in parents]
        known = nodes.known([node, *parents])
        effect = nodes.codings[node].features(nodes.values[node])
        continuous = nodes.codings[node].support is None
        return group_levels(effect, causes, self._groups, known, robust=continuous)

    def _mechanism(self, node: int, parents: tuple[int, ...], covariates: Floats) -> Mechanism:
        nodes = self.nodes
        x = np.concatenate([nodes.features(parents), covariates])
        y, uniforms = nodes.values[node], nodes.uniforms(node)
        theirs = [nodes.codings[parent] for parent in parents]
        codings = nodes.codings[node], [*theirs, *[_PLAIN] * len(covariates)]
        known = nodes.known([node, *parents])
        if parents and not known.all():
            # Where a wild cell takes part, the node is generated from the fit to the other rows.
            first = self.regressor.fit(x[:, known], y[known], uniforms[:, known], *codings)
            rows = nodes.generator(node, "noise").integers(known.sum(), size=(1, len(y)))
            y = np.where(known, y, first.draw(x[None], x[None], rows.astype(np.int32)).values[0])
        return self.regressor.fit(x, y, uniforms, *codings)

    def _fit(self, node: int, parents: tuple[int, ...]) -> FittedNode:
        covariates = self._covariates(node, parents)
        mechanism, names = self._mechanism(node, parents, covariates), self.nodes.names
        if np.ptp(mechanism.residuals) < _NO_NOISE:
            raise InputError(
                f"{names[node]!r} is fitted exactly from {listing([names[p] for p in parents])}, "
                "so no noise is left to test. If one column is computed from the others, leave it "
                "out."
            )
        bandwidth = 0.0 if self.nodes.codings[node].levels and not parents else None
        variable = Points(names[node], mechanism.residuals[None], bandwidth)
        return FittedNode(mechanism, variable, covariates)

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
