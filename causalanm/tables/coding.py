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
from causalanm.tables.scaling import Scale, grid_step

MOST_LEVELS = 200
# A numeric node with at most this many values is ordinal: it has no additive noise.
MOST_ORDINAL_VALUES = 7
# In standard units. Finer rounding is lost in any noise that can be tested.
_FINEST_STEP = 0.003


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

    @classmethod
    def of(cls, column: Column, trusted: NDArray[np.bool_], place: int) -> "Coding":
        """The coding for `column`, judged by its `trusted` cells."""
        if column.categorical:
            support = np.arange(len(column.levels), dtype=np.float64)
            return cls(column.name, Scale(0.0, 1.0), column.levels, support, 0.0, place)
        scale = Scale.of(column.values[0, trusted])
        raw = np.unique(column.values[0, trusted])
        distinct, low, high = scale.apply(raw), float(raw[0]), float(raw[-1])
        domain = (low if low >= 0 else -math.inf, high if 0 <= low < high <= 1 else math.inf)
        step = grid_step(distinct)
        few = distinct if len(distinct) <= MOST_ORDINAL_VALUES else None
        step = step if step >= _FINEST_STEP else 0.0
        return cls(column.name, scale, (), few, step, place, domain)

    @property
    def n_features(self) -> int:
        return max(1, len(self.levels) - 1)

    def features(self, values: Floats) -> Floats:
        """Standard values (..., n) as regressors (..., n_features, n), with dummies for levels."""
        if self.n_features == 1:
            return values[..., None, :]
        return (values[..., None, :] == np.arange(1, len(self.levels))[:, None]).astype(np.float64)

    def decode(self, values: Floats) -> Floats:
        """Standard values in the user's units, kept where a link or a logarithm is defined."""
        return self.scale.restore(values).clip(*self.domain)

    def encode(self, raw: Any) -> Floats:
        """The user's values or labels as standard values."""
        if not self.levels:
            return self.scale.apply(np.ravel(np.asarray(raw, np.float64)))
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
