"""How a node's values are written for the regressions, and what kind of values they are."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, listing
from causalanm.tables.checks import Column
from causalanm.tables.scaling import Scale, grid_step, rounded

MOST_LEVELS = 200
# A numeric node with at most this many values is ordinal: it has no additive noise.
MOST_ORDINAL_VALUES = 7
# In standard units. Finer rounding is lost in any noise that can be tested.
_FINEST_STEP = 0.003
_DIGITS = 12
# A column within 0 and 1 counts as shares if it gets this high.
_NEAR_ONE = 0.8


@dataclass(frozen=True, eq=False)
class Coding:
    """Numbers go into standard units, and categories to their positions in `levels`."""

    name: Hashable
    scale: Scale
    levels: tuple[Hashable, ...]
    support: Floats | None
    """The standard values that a discrete node can take, in rising order."""
    step: float
    """The standard step to which the values were rounded, or 0."""
    column: int = 0
    """The node's place among the columns of the table."""
    domain: tuple[float, float] = (-math.inf, math.inf)
    """In the user's units: the limits of a column of positive numbers, or of shares."""
    ordered: bool = False
    """Whether the levels have a declared order."""
    whole: bool = False

    @classmethod
    def of(cls, column: Column, trusted: NDArray[np.bool_], place: int) -> "Coding":
        """The coding for `column`, judged by its `trusted` cells."""
        if column.categorical:
            support = np.arange(len(column.levels), dtype=np.float64)
            return cls(
                column.name,
                Scale(0.0, 1.0),
                column.levels,
                support,
                0.0,
                place,
                ordered=column.ordered,
            )
        scale = Scale.of(column.values[0, trusted])
        raw = np.unique(column.values[0, trusted])
        distinct, low, high = scale.apply(raw), float(raw[0]), float(raw[-1])
        domain = (low if low >= 0 else -math.inf, high if 0 <= low < high <= 1 else math.inf)
        step = grid_step(distinct)
        few = distinct if len(distinct) <= MOST_ORDINAL_VALUES else None
        step = step if step >= _FINEST_STEP else 0.0
        return cls(
            column.name, scale, (), few, step, place, domain, whole=bool(np.all(raw % 1 == 0))
        )

    @property
    def n_features(self) -> int:
        return max(1, len(self.levels) - 1)

    def features(self, values: Floats) -> Floats:
        """Standard values (..., n) as regressors (..., n_features, n), with dummies for levels."""
        if self.n_features == 1:
            return values[..., None, :]
        return (values[..., None, :] == np.arange(1, len(self.levels))[:, None]).astype(np.float64)

    def restore(self, values: Floats) -> Floats:
        """Standard values in the user's units, without the last digits that scaling disturbs."""
        size = abs(self.scale.centre) + self.scale.spread
        unit = 10.0 ** (math.floor(math.log10(size)) - _DIGITS)
        raw = self.scale.restore(values)
        return np.rint(raw / unit) * unit if unit >= 1 else np.rint(raw / unit) / np.rint(1 / unit)

    @property
    def limits(self) -> tuple[float, float]:
        """What a mean cannot pass: zero in a column without negative values, and one for shares."""
        low, high = self.domain
        return (0.0 if low >= 0 else low), (1.0 if _NEAR_ONE < high <= 1 else math.inf)

    @property
    def holds_shares(self) -> bool:
        """Strictly between 0 and 1, which a column that was merely rescaled to them is not."""
        return self.domain[0] > 0 and _NEAR_ONE < self.domain[1] < 1

    def possible(self, values: Floats, origin: float, limits: tuple[float, float]) -> Floats:
        """Standard values within `limits`, and on the grid through `origin` if there is one."""
        if self.step and self.support is None:
            values = rounded(values, origin, self.step)
        elif self.whole:
            values = self.scale.apply(np.rint(self.scale.restore(values)))
        return values.clip(*self.scale.apply(np.array(limits)))

    def as_given(self, values: Floats) -> Any:
        """Standard values as the user's numbers or labels."""
        if not self.levels:
            # Adding zero turns -0.0 into 0.0.
            return self.restore(values) + 0.0
        levels = pd.Index(self.levels)
        if levels.dtype == bool:
            return levels.to_numpy().take(values.astype(np.intp))
        return pd.Categorical.from_codes(values.astype(np.intp), levels, ordered=self.ordered)

    def decode(self, values: Floats) -> Floats:
        """Standard values in the user's units, kept where a link or a logarithm is defined."""
        return self.scale.restore(values).clip(*self.domain)

    def encode(self, raw: Any) -> Floats:
        """The user's values or labels as standard values."""
        if not self.levels:
            try:
                return self.scale.apply(np.ravel(np.asarray(raw, np.float64)))
            except (TypeError, ValueError):
                raise InputError(f"{self.name!r} takes plain numbers.") from None
        labels = np.ravel(np.asarray(raw, object))
        codes = pd.Index(self.levels, dtype=object).get_indexer(pd.Index(labels, dtype=object))
        if (codes < 0).any():
            raise InputError(
                f"{self.name!r} has the categories {listing(self.levels)}, and "
                f"{labels[codes.argmin()]!r} is not among them."
            )
        return codes.astype(np.float64)


def stacked_features(codings: Iterable[Coding], values: Iterable[Floats], *shape: int) -> Floats:
    """The regressors, (..., n_features, n), of several nodes whose values have this `shape`."""
    own = [coding.features(each) for coding, each in zip(codings, values, strict=True)]
    return np.concatenate([np.empty((*shape[:-1], 0, shape[-1])), *own], axis=-2)
