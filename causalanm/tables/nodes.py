"""The columns in use, as nodes: checked, standardised, and in canonical order."""

from collections.abc import Collection, Hashable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import latent_projection
from causalanm.spelling import option
from causalanm.tables.checks import Column
from causalanm.tables.coding import MOST_LEVELS, Coding, stacked_features
from causalanm.tables.columns import Table
from causalanm.tables.outliers import describe_outliers, outlier_cells
from causalanm.tables.repeats import without_repeats
from causalanm.tables.scaling import canonical_order

Family = tuple[int, tuple[int, ...]]
"""A node and its parents, by canonical position."""

FEWEST_ROWS = 8
# In robust standard deviations: a value beyond this overflows.
_FARTHEST = 1e60


def _check_shape(column: Column) -> None:
    if len(column.values) > 1:
        raise InputError(f"Each node must be one column, and {column.name!r} is several.")
    if len(column.levels) > MOST_LEVELS:
        raise InputError(
            f"Column {column.name!r} has {len(column.levels):,} categories, over the limit of "
            f"{MOST_LEVELS}. Merge some or, if they label clusters of rows, pass it as "
            f"{option('groups')}."
        )


class Nodes:
    """`values` has a row per node. Where `outliers`, another of the node's values stands in."""

    def __init__(
        self,
        table: Table,
        used: Collection[Hashable],
        seed: int,
        *,
        mask_outliers: bool,
        distinct: bool = True,
    ) -> None:
        """With `distinct`, a column that others determine linearly is an error."""
        self.table_order = tuple(name for name in table.names if name in used)
        fewest = max(FEWEST_ROWS, 2 * len(used))
        selection = table.select(self.table_order, fewest_rows=fewest, distinct=distinct)
        self._selection = selection = without_repeats(selection)
        self.rows, self.groups, self._seed = selection.rows, selection.groups, seed
        self._uniforms: dict[int, NDArray[np.float64]] = {}
        self.index = self.rows if table.index is None else table.index[self.rows]
        for column in selection.columns:
            _check_shape(column)
        self._standardise(mask_outliers)

    def with_outliers_masked(self) -> "Nodes":
        nodes = copy(self)
        nodes._standardise(mask_outliers=True)
        return nodes

    def on(self, rows: NDArray[np.intp]) -> "Nodes":
        """Only these rows of the standard values, for a test; `columns` stay whole."""
        nodes = copy(self)
        nodes.rows, nodes.values = self.rows[rows], self.values[:, rows]
        nodes.outliers, nodes._uniforms = self.outliers[:, rows], {}
        if self.groups is not None:
            nodes.groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return nodes

    def _standardise(self, mask_outliers: bool) -> None:
        selection = self._selection
        outliers = np.zeros((len(selection.columns), len(self.rows)), bool)
        if mask_outliers:
            outliers = outlier_cells(selection.columns)
        self.notes = (*selection.notes, *describe_outliers(selection.columns, outliers, self.rows))
        order = canonical_order(selection.columns)
        self.columns, self.outliers = [selection.columns[i] for i in order], outliers[order]
        self.names = [column.name for column in self.columns]
        self.position = {name: position for position, name in enumerate(self.names)}
        self.codings = list(map(Coding.of, self.columns, ~self.outliers, order))
        self.values = np.array([self._standard(node) for node in range(len(order))])

    def _standard(self, node: int) -> NDArray[np.float64]:
        raw, outliers = self.columns[node].values[0], self.outliers[node]
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.codings[node].scale.apply(raw)
        for row in np.flatnonzero(~(np.abs(values) < _FARTHEST))[:1]:
            raise InputError(
                f"Column {self.names[node]!r} has {raw[row]:g} in row {self.rows[row] + 1}, too "
                "far from the other values to compute with. Correct that cell."
            )
        values[outliers] = self.generator(node, "stand-ins").choice(
            values[~outliers], outliers.sum()
        )
        return values

    def known(self, nodes: list[int]) -> NDArray[np.bool_]:
        """The rows in which none of `nodes` has an outlier."""
        return np.asarray(~self.outliers[nodes].any(axis=0))

    def generator(self, node: int, purpose: str) -> np.random.Generator:
        """A stream that is the same in every DAG."""
        return np.random.default_rng([self._seed, node, *purpose.encode()])

    def uniforms(self, node: int) -> NDArray[np.float64]:
        """Two uniform values for each row, for whatever the node's mechanism randomises."""
        if node not in self._uniforms:
            self._uniforms[node] = self.generator(node, "uniforms").random((2, len(self.rows)))
        return self._uniforms[node]

    def features(self, parents: tuple[int, ...]) -> NDArray[np.float64]:
        """The regressors that these parents give, in the shape (n_features, n)."""
        codings = [self.codings[parent] for parent in parents]
        return stacked_features(codings, self.values[list(parents)], len(self.rows))

    def families(self, dag: Dag) -> list[Family]:
        """Each node of `dag` with its observed parents, in canonical order."""
        parents: list[list[int]] = [[] for _ in self.names]
        for cause, effect in latent_projection(dag).edges:
            parents[self.position[effect]].append(self.position[cause])
        return [(node, tuple(sorted(own))) for node, own in enumerate(parents)]

    def confounded(self, dag: Dag) -> list[tuple[int, int]]:
        """The pairs of nodes that share a hidden cause in `dag`."""
        return [(self.position[a], self.position[b]) for a, b in latent_projection(dag).confounded]
