"""The data in standard form, and each (node, parent set) fitted once."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError, listing
from causalanm.graphs.dag import Dag
from causalanm.independence.variables import Points
from causalanm.regression.fit import Fit, Fitter, MeanFit
from causalanm.regression.model import NodeModel
from causalanm.tables.columns import Table
from causalanm.tables.scaling import Scale, canonical_order

Family = tuple[int, tuple[int, ...]]
"""A node and its parents, by canonical position."""

FEWEST_ROWS = 8
# In robust standard deviations: a range of residuals below this is the error of the fit,
# and a value beyond that overflows.
_NO_NOISE = 1e-4
_WILDEST = 1e60


@dataclass(frozen=True, eq=False)
class FittedNode:
    """A fit, and its residuals as the independence tests take them."""

    fit: Fit
    variable: Points

    @cached_property
    def rows_by_residual(self) -> NDArray[np.int32]:
        return np.argsort(self.variable.values[0], kind="stable").astype(np.int32)


class ResidualCache:
    """The columns in use, standardised and in canonical order, and the fits made so far."""

    def __init__(self, table: Table, used: Collection[Hashable], fitter: Fitter) -> None:
        self.table_order = tuple(name for name in table.names if name in used)
        columns = table.columns(self.table_order, fewest_rows=max(FEWEST_ROWS, 2 * len(used)))
        unfit = [
            c.name for c in columns if len(c.values) > 1 or (c.categorical and c.values.max() > 1)
        ]
        if unfit:
            raise InputError(
                f"Each node must be one column of numbers, which is not so for {listing(unfit)}. "
                "Convert or leave out those columns."
            )
        columns = [columns[position] for position in canonical_order(columns)]
        self.names = [column.name for column in columns]
        self.position = {name: position for position, name in enumerate(self.names)}
        self.scales = [Scale.of(column.values[0]) for column in columns]
        with np.errstate(over="ignore", invalid="ignore"):
            self.values = np.array(
                [s.apply(c.values[0]) for s, c in zip(self.scales, columns, strict=True)]
            )
        for node, row in np.argwhere(~(np.abs(self.values) < _WILDEST))[:1]:
            raise InputError(
                f"Column {self.names[node]!r} has {columns[node].values[0, row]:g} in row "
                f"{row + 1}, too far from the other values to compute with. Correct that cell."
            )
        self._fitter = fitter
        self._fitted: dict[Family, FittedNode] = {}

    def families(self, dag: Dag) -> list[Family]:
        """Each node of `dag` with its parents, in canonical order."""
        parents: list[list[int]] = [[] for _ in self.names]
        for cause, effect in dag.edges:
            parents[self.position[effect]].append(self.position[cause])
        return [(node, tuple(sorted(own))) for node, own in enumerate(parents)]

    def fitted(self, family: Family) -> FittedNode:
        """The family's fit. Call it once per family before threads share the cache."""
        if family not in self._fitted:
            self._fitted[family] = self._fit(*family)
        return self._fitted[family]

    def _fit(self, node: int, parents: tuple[int, ...]) -> FittedNode:
        y, name = self.values[node], self.names[node]
        if not parents:
            # Taking off the mean would round the other values away if one of them is huge.
            return FittedNode(MeanFit(y), Points(name, y[None]))
        fit = self._fitter(self.values[list(parents)], y)
        if np.ptp(fit.residuals) < _NO_NOISE:
            raise InputError(
                f"{name!r} is fitted exactly from {listing([self.names[p] for p in parents])}, so "
                "no noise is left to test. If one column is a copy of the others or computed from "
                "them, leave it out; otherwise choose a smoother regressor."
            )
        return FittedNode(fit, Points(name, fit.residuals[None]))

    def model(self, family: Family) -> NodeModel:
        node, parents = family
        scales = {self.names[parent]: self.scales[parent] for parent in parents}
        listed = tuple(name for name in self.table_order if name in scales)
        fit = self.fitted(family).fit
        return NodeModel(self.names[node], listed, fit, self.scales[node], scales)

    def residuals(self, family: Family) -> NDArray[np.float64]:
        """In the user's units."""
        return self.fitted(family).fit.residuals * self.scales[family[0]].spread
