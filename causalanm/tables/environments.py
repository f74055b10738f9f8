"""Conditions, sites or batches, as yes-or-no causes of the nodes whose mechanism they change."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalanm.compute.arrays import Floats, Mask
from causalanm.errors import InputError, did_you_mean, listing
from causalanm.resampling.groups import Grouping
from causalanm.spelling import option, spelled
from causalanm.tables.checks import Column, Rows
from causalanm.tables.coding import Coding
from causalanm.tables.labels import check_labels, sorted_positions
from causalanm.tables.scaling import canonical_order

Targets = Mapping[Any, Any] | None
"""For each environment, the column or columns that it acts on."""

MOST_ENVIRONMENTS, FEWEST_ROWS = 100, 10


def environment_column(name: str, labels: "pd.Series[Any]", rows: Rows) -> Column:
    """Numbers and dates are labels here too."""
    codes, found = pd.factorize(labels)
    if not 1 < len(levels := found.tolist()) <= MOST_ENVIRONMENTS:
        raise InputError(
            f"It takes 2 to {MOST_ENVIRONMENTS} environments, and {name!r} has {len(levels):,}."
            + (f" If it labels subjects, pass it as {option('groups')}." if levels[1:] else "")
        )
    check_labels(name, codes, levels, rows, isinstance(labels.dtype, pd.CategoricalDtype))
    order = sorted_positions(levels)
    values = np.argsort(order).astype(np.float64)[codes]
    return Column(name, values[None], tuple(levels[place] for place in order))


def listed_targets(targets: Targets) -> dict[Hashable, list[Hashable]]:
    if not isinstance(targets, Mapping):
        raise InputError(
            "targets must map environments to the columns that they act on, as in "
            "targets={'drug': ['pressure']}."
        )
    several = list, tuple, set, frozenset, pd.Index, np.ndarray
    return {
        label: list(own) if isinstance(own, several) else [] if own is None else [own]
        for label, own in targets.items()
    }


def _spellings(label: Hashable) -> tuple[str, str]:
    return str(label), str(label).removesuffix(".0")


class Environments:
    """`indicators` has a column for each environment, or one for two, in canonical order."""

    def __init__(
        self,
        column: Column,
        targets: Mapping[Hashable, Sequence[Hashable]] | None,
        taken: Collection[Hashable],
    ) -> None:
        self.name, self.column, codes = column.name, column, column.values[0].astype(np.intp)
        self._groups = Grouping(codes)
        if (sizes := self._groups.sizes).min() < FEWEST_ROWS:
            raise InputError(
                f"Too few rows in the environment {column.levels[sizes.argmin()]!r} of "
                f"{self.name!r}: it has {sizes.min()}, and each needs {FEWEST_ROWS}. Merge it with "
                "another, or leave its rows out."
            )
        self.named = targets and {self._label(label): own for label, own in targets.items()}
        """The user's targets, by environment."""
        self.baseline = column.levels[int(sizes.argmax())]
        shown = list(range(len(sizes)))
        if len(shown) == 2:
            # The other one is the baseline: that without targets, or else the larger.
            acting = [k for k in shown if (self.named or {}).get(column.levels[k])]
            shown = acting if len(acting) == 1 else [1 - int(sizes.argmax())]
        columns = {self._indicator(code, taken): column.levels[code] for code in shown}
        self.indicators = [list(columns)[place] for place in canonical_order(list(columns))]
        self.labels = {each.name: label for each, label in columns.items()}
        """The environment that each indicator stands for."""

    def _label(self, given: Hashable) -> Hashable:
        levels = self.column.levels
        for label in (each for each in levels if each == given or str(given) in _spellings(each)):
            return label
        raise InputError(
            f"{spelled(python='targets', command='--target')} names {given!r}, which is not an "
            f"environment.{did_you_mean(given, levels)} {self.name!r} has {listing(levels)}."
        )

    def _indicator(self, code: int, taken: Collection[Hashable]) -> Column:
        name = f"{self.name} = {self.column.levels[code]}"
        while name in taken:
            name += "'"
        return Column(name, (self.column.values == code).astype(np.float64), (False, True))

    def acting_on(self, column: Hashable) -> list[Hashable]:
        """The indicators that the user has named for `column`. All but one say as much as all."""
        labels = [label for label, own in (self.named or {}).items() if column in own]
        if len(self.indicators) == 1:
            return [self.indicators[0].name] if labels else []
        names = [each.name for each in self.indicators if self.labels[each.name] in labels]
        return names[: len(self.indicators) - 1]

    def indicate(self, indicator: Hashable, labels: Any) -> Floats:
        """The values of an indicator in rows with these environments."""
        codes = Coding.of(self.column, np.ones(0, bool), 0).encode(labels)
        return (codes == self.column.levels.index(self.labels[indicator])).astype(np.float64)

    def fixes(self, values: Floats) -> Mask:
        """The rows of the environments in which `values` are constant."""
        return self._groups.means(np.abs(self._groups.centred(values))) == 0

    def check_columns(self, columns: Iterable[Column]) -> None:
        for column in (c for c in columns if not self._groups.centred(c.values).any()):
            raise InputError(
                f"Column {column.name!r} is constant within each environment of {self.name!r}, so "
                "it says nothing more than they do. Leave it out."
            )

    def doubtful(self, outliers: Mask) -> Mask:
        """Those of the outliers, (k, n), that are not most of an environment, as a shift is."""
        return outliers & (self._groups.means(outliers.astype(np.float64)) < 0.5)
