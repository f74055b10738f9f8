"""The columns in use, as nodes: checked, standardised, and in canonical order."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import latent_projection
from causalanm.spelling import option
from causalanm.tables.checks import Column
from causalanm.tables.coding import MOST_LEVELS, Coding, stacked_features
from causalanm.tables.columns import Table
from causalanm.tables.environments import Environments
from causalanm.tables.lagging import level_name
from causalanm.tables.outliers import describe_outliers, outlier_cells
from causalanm.tables.redundancy import redundancies
from causalanm.tables.repeats import without_repeats
from causalanm.tables.scaling import canonical_order
from causalanm.tables.selection import Selection

Family = tuple[int, tuple[int, ...]]
"""A node and its parents, by canonical position."""

FEWEST_ROWS = 8
# In robust standard deviations: a value beyond this overflows.
_FARTHEST = 1e60
# In the same units: the noise given to a value that an environment sets, as families need some.
_BLUR = 0.1


def _check_shape(column: Column) -> None:
    if len(column.values) > 1:
        raise InputError(f"Each node must be one column, and {column.name!r} is several.")
    if len(column.levels) > MOST_LEVELS:
        raise InputError(
            f"Column {column.name!r} has {len(column.levels):,} categories, over the limit of "
            f"{MOST_LEVELS}. Merge some or, if they label clusters of rows, pass it as "
            f"{option('groups')}."
        )


def _without_copies(selection: Selection, optional: Collection[Hashable]) -> Selection:
    """The lag of a column that describes whole groups is that column again."""
    first: dict[bytes, Column] = {}
    for column in selection.columns:
        first.setdefault(column.values.tobytes(), column)
    kept = [c for c in selection.columns if c.name not in optional or c in first.values()]
    return replace(selection, columns=kept)


def _in_canonical_order(columns: Sequence[Column], among: Iterable[int]) -> list[int]:
    places = list(among)
    return [places[i] for i in canonical_order([columns[place] for place in places])]


class Nodes:
    """`values` has a row per node. Where `outliers`, gaps too, another value stands in.

    The first `n_free` nodes have mechanisms. The rest are their context, which is taken as given:
    `lagged` columns and, outside any graph, the environments' `indicators` and a panel's `levels`.
    """

    def __init__(
        self,
        table: Table,
        used: Collection[Hashable],
        seed: int,
        *,
        mask_outliers: bool,
        distinct: bool = True,
        every_lag: bool = False,
    ) -> None:
        """With `distinct`, a column that others determine linearly is an error.

        With `every_lag`, the user has not named the lags, so one that copies a column is left out.
        """
        lags, present = table.lags_among(used), [name for name in table.names if name in used]
        fewest = max(FEWEST_ROWS, 2 * len(used))
        selection = table.select([*present, *lags], fewest_rows=fewest, distinct=distinct)
        selection = _without_copies(selection, lags) if every_lag else selection
        if lags and distinct and (problems := list(redundancies(selection.columns))):
            raise InputError(f"{problems[0]} If it counts the time, pass it as {option('time')}.")
        self._selection = selection = without_repeats(selection)
        self.table_order = tuple(column.name for column in selection.columns)
        self.lags = {name: lag for name, lag in lags.items() if name in self.table_order}
        self.groups = selection.groups
        self.rows, self._seed, self.n_free = selection.rows, seed, len(present)
        self._uniforms: dict[int, NDArray[np.float64]] = {}
        self.index = self.rows if table.index is None else table.index[self.rows]
        for column in selection.columns:
            _check_shape(column)
        self.environments = None
        if selection.environment:
            self.environments = Environments(selection.environment, table.targets, self.table_order)
            self.environments.check_columns(selection.columns)
        self._standardise(mask_outliers)
        self.changes: Callable[[Family], tuple[int, ...]] | None = None
        """A node's further parents, from outside the graph."""
        self.targets_are_named = False
        """Whether no mechanism may change but those that the user has named."""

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
        selection, environments, n_free = self._selection, self.environments, self.n_free
        indicators = environments.indicators if environments else []
        columns, n_shown = (
            [*selection.columns, *indicators, *selection.levels],
            len(self.table_order),
        )
        outliers = np.zeros((len(columns), len(self.rows)), bool)
        if mask_outliers:
            outliers[:n_shown] = outlier_cells(selection.columns)
            outliers = environments.doubtful(outliers) if environments else outliers
        gaps = np.array([column.gaps for column in columns])
        described = describe_outliers(columns[:n_free], (outliers & ~gaps)[:n_free], self.rows)
        outliers |= gaps
        self.has_gaps = bool(gaps.any())
        self.notes = (*selection.notes, *described)
        self.lagged = list(range(n_free, n_shown))
        self.indicators = list(range(n_shown, n_shown + len(indicators)))
        self.levels = list(range(n_shown + len(indicators), len(columns)))
        kinds = range(n_free), self.lagged, self.indicators, self.levels
        order = [place for kind in kinds for place in _in_canonical_order(columns, kind)]
        self.columns, self.outliers = [columns[i] for i in order], outliers[order]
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
        coding = self.codings[node]
        if coding.support is None and coding.step < _BLUR and (fixed := self.fixed(node)).any():
            values[fixed] += self.generator(node, "blur").normal(0, _BLUR, fixed.sum())
        return values

    def fixed(self, node: int) -> NDArray[np.bool_]:
        """The rows of the environments that hold the node at one value."""
        if not self.environments or node >= self.n_free:
            return np.zeros(len(self.rows), bool)
        return self.environments.fixes(self.columns[node].values[0])

    def gaps(self, nodes: Iterable[int]) -> NDArray[np.bool_]:
        """The rows in which one of `nodes` has a missing value."""
        return np.asarray(np.any([self.columns[node].gaps for node in nodes], axis=0))

    def n_complete(self, nodes: Iterable[int]) -> int:
        """The rows in which none of `nodes` has a missing value."""
        if not self.has_gaps:
            return len(self.rows)
        return int(np.count_nonzero(~self.gaps(nodes)))

    def known(self, nodes: list[int]) -> NDArray[np.bool_]:
        """The rows in which none of `nodes` has an outlier or a gap."""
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

    @property
    def context(self) -> range:
        return range(self.n_free, len(self.names))

    def named_changes(self, node: int) -> list[int]:
        """The indicators of the environments that the user says act on `node`."""
        names = self.environments.acting_on(self.names[node]) if self.environments else ()
        return [self.position[name] for name in names]

    def levels_of(self, nodes: Iterable[int]) -> list[int]:
        """The groups' levels in the columns that these nodes stem from."""
        names = (self.names[node] for node in nodes)
        own = {level_name(self.lags[n].column if n in self.lags else n) for n in names}
        return [level for level in self.levels if self.names[level] in own]

    def families(self, dag: Dag) -> list[Family]:
        """Each node with its observed parents in `dag` and its `changes`, in canonical order."""
        parents: list[list[int]] = [[] for _ in self.names]
        for cause, effect in latent_projection(dag).edges:
            parents[self.position[effect]].append(self.position[cause])
        families = [(node, tuple(sorted(own))) for node, own in enumerate(parents)]
        if self.changes:
            for node, own in families[: self.n_free]:
                families[node] = node, own + self.changes((node, own))
        return families

    def targets(self, dag: Dag) -> dict[Hashable, list[Hashable]]:
        """The columns whose mechanism changes under `dag`, each with the environments where."""
        if not (environments := self.environments):
            return {}
        families, changed = dict(self.families(dag)), {}
        for name in self.table_order:
            own = [self.names[p] for p in families[self.position[name]] if p in self.indicators]
            named = [label for label, acts in (environments.named or {}).items() if name in acts]
            found = (environments.labels[n] for n in own if n not in environments.acting_on(name))
            if labels := {*named, *found}:
                if not named and len(labels) == len(environments.column.levels) - 1:
                    # All differ, so any of them could be the one that is left out.
                    labels = set(environments.column.levels) - {environments.baseline}
                changed[name] = [each for each in environments.column.levels if each in labels]
        return changed

    def confounded(self, dag: Dag) -> list[tuple[int, int]]:
        """The pairs of nodes that share a hidden cause in `dag`."""
        return [(self.position[a], self.position[b]) for a, b in latent_projection(dag).confounded]
