"""Each (node, parent set) fitted once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, listing
from causalanm.independence.kernels.variables import Points
from causalanm.mechanisms.building import with_stand_ins
from causalanm.mechanisms.choice import Regressor
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import chosen_form
from causalanm.model.node_model import NodeModel
from causalanm.resampling.groups import Grouping
from causalanm.smoothers.group_levels import group_levels
from causalanm.tables.coding import Coding
from causalanm.tables.nodes import Family, Nodes
from causalanm.tables.scaling import Scale
from causalanm.tables.traces import Trace, trace

# In robust standard deviations: a range of residuals below this is the error of the fit.
_NO_NOISE = 1e-4
# A parent with less than this share of its variance within the groups is set for whole groups.
_LITTLE_WITHIN = 0.02
_FEWEST_COMPLETE = 20
_PLAIN = Coding("", Scale(0.0, 1.0), (), None, 0.0)


def check_complete(nodes: Nodes, family: Family) -> None:
    node, parents = family
    if (count := nodes.n_complete([node, *parents])) < min(len(nodes.rows), _FEWEST_COMPLETE):
        raise InputError(
            f"Only {count} rows have both {nodes.names[node]!r} and all its causes, and a fit "
            f"takes {_FEWEST_COMPLETE}. Leave out a column that is often missing."
        )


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


class FitCache:
    """The fits made so far. Threads may share it: a fit made twice comes out the same.

    With `groups`, each fit allows every group a level of its own.
    """

    def __init__(self, nodes: Nodes, regressor: Regressor, groups: Grouping | None = None) -> None:
        self.nodes, self.regressor, self._groups = nodes, regressor, groups
        self._fitted: dict[Family, FittedNode] = {}
        self._traces: dict[Family, Trace] = {}
        self._within: dict[Grouping, FitCache] = {}
        self._fixed = [groups is not None and not groups.centred(v).any() for v in nodes.values]

    @cached_property
    def sample(self) -> Sample:
        """The rows on which the search scores parent sets, and on which families are chosen."""
        return Sample(self.nodes, np.arange(len(self.nodes.rows)))

    def within(self, groups: Grouping | None) -> "FitCache":
        """The fits for a test within `groups`, which a pooled fit's error would mislead."""
        if groups is not None and groups not in self._within:
            self._within[groups] = FitCache(self.nodes, self.regressor.built_in(), groups)
            if self.regressor.chooses_forms:
                self._within[groups].sample = self.sample
        return self if groups is None else self._within[groups]

    def effective(self, family: Family) -> Family:
        """A node that is constant within the groups has nothing there for parents to explain."""
        return (family[0], ()) if self._fixed[family[0]] else family

    def fitted(self, family: Family) -> FittedNode:
        if family not in self._fitted:
            self._fitted[family] = self._fit(*family)
        return self._fitted[family]

    def trace(self, family: Family) -> Trace:
        if family not in self._traces:
            residuals = self.fitted(family).mechanism.residuals
            self._traces[family] = trace(self.nodes, family[0], residuals)
        return self._traces[family]

    def _covariates(self, node: int, parents: tuple[int, ...]) -> Floats:
        nodes = self.nodes
        if self._groups is None or not parents:
            return nodes.values[:0]
        causes = [(nodes.values[p], bool(nodes.codings[p].levels)) for p in parents]
        known = nodes.known([node, *parents])
        effect = nodes.codings[node].features(nodes.values[node])
        continuous = nodes.codings[node].support is None
        return group_levels(effect, causes, self._groups, known, robust=continuous)

    def _form(self, node: int, parents: tuple[int, ...]) -> Form:
        sample, labels = self.sample, self.nodes.groups
        if self.nodes.has_gaps:
            known = np.flatnonzero(self.nodes.known([node, *parents]))
            sample = Sample(self.nodes, known, as_they_are=True)
        form = chosen_form(sample, node, parents)
        if labels is None or self._groups is not None:
            return form
        groups, values = Grouping(labels), self.nodes.values[list(parents)]
        within = groups.centred(values).var(axis=1) / values.var(axis=1)
        places = np.flatnonzero(within < _LITTLE_WITHIN).tolist()
        # A jump or a wiggle in such a parent would only follow one group's own level.
        jumps = tuple(jump for jump in form.jumps if jump[0] not in places)
        return replace(form, jumps=jumps, few_groups=tuple((p, len(groups.sizes)) for p in places))

    def _mechanism(self, node: int, parents: tuple[int, ...], covariates: Floats) -> Mechanism:
        nodes = self.nodes
        x = np.concatenate([nodes.features(parents), covariates])
        y, uniforms = nodes.values[node], nodes.uniforms(node)
        theirs = [nodes.codings[parent] for parent in parents]
        codings = nodes.codings[node], [*theirs, *[_PLAIN] * len(covariates)]
        known = nodes.known([node, *parents])
        form = None
        check_complete(nodes, (node, parents))
        if parents and self.regressor.chooses_forms:
            form = self._form(node, parents)
        if parents and not known.all():
            # Where an outlier takes part, the node is generated from the fit to the other rows.
            first = self.regressor.fit(x[:, known], y[known], uniforms[:, known], *codings, form)
            rows = nodes.generator(node, "noise").integers(known.sum(), size=len(y))
            y = with_stand_ins(first, x, y, known, rows)
        return self.regressor.fit(x, y, uniforms, *codings, form)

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

    def node_model(self, family: Family) -> NodeModel:
        node, parents = family
        nodes, mechanism = self.nodes, self.fitted(family).mechanism
        codings = {nodes.names[parent]: nodes.codings[parent] for parent in parents}
        listed = tuple(name for name in nodes.table_order if name in codings)
        observed = {nodes.names[each]: nodes.values[each] for each in (node, *parents)}
        own = nodes.codings[node]
        limits = self.regressor.limits(own)
        name, environments = nodes.names[node], nodes.environments
        n_rows = nodes.n_complete([node, *parents])
        return NodeModel(
            name, listed, n_rows, mechanism, own, codings, observed, limits, environments
        )

    def residuals(self, family: Family) -> NDArray[np.float64]:
        """The data minus the prediction, in the user's units; for categories, what is tested."""
        node, parents = family
        nodes, mechanism = self.nodes, self.fitted(family).mechanism
        if nodes.codings[node].levels:
            return mechanism.residuals
        used = [replace(nodes.columns[each], missing=None) for each in (node, *parents)]
        columns = {column.name: column.as_given() for column in used}
        return columns[nodes.names[node]] - self.node_model(family).predict(columns)
