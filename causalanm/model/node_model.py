"""A node's fit as users get it back: by name, and in their own units."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, listing
from causalanm.mechanisms.discrete import Discrete
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.tables.coding import Coding


@dataclass(frozen=True, eq=False)
class NodeModel:
    """The regression of `node` on its `parents`, which are listed in the table's order.

    A node without parents is predicted by its mean or its shares.
    """

    node: Hashable
    parents: tuple[Hashable, ...]
    _mechanism: Mechanism = field(repr=False)
    _coding: Coding = field(repr=False)
    _parent_codings: Mapping[Hashable, Coding] = field(repr=False)
    """In the order in which `_mechanism` takes the parents."""

    def predict(self, data: Any) -> NDArray[Any]:
        """The fitted values for a frame or mapping, or an array with a column per parent.

        For a categorical node they are the most likely labels.
        """
        if self._coding.levels:
            return self.probabilities(data).idxmax(axis="columns").to_numpy()
        return self._coding.scale.restore(self._mechanism.predict(self._standardised(data)))

    def probabilities(self, data: Any) -> pd.DataFrame:
        """For a binary, ordinal or categorical node, the chance of each of its values."""
        parents, coding = self._standardised(data), self._coding
        if coding.support is None:
            raise InputError(f"{self.node!r} is continuous, so it has no probabilities.")
        if isinstance(self._mechanism, Discrete):
            support, chances = self._mechanism.support, self._mechanism.probabilities(parents).T
        else:
            support, counts = np.unique(self._mechanism.residuals, return_counts=True)
            chances = np.tile(counts / counts.sum(), (parents.shape[1], 1))
        values = [float(f"{value:.12g}") for value in coding.scale.restore(support)]
        return pd.DataFrame(
            chances, columns=[coding.levels[int(v)] for v in values] if coding.levels else values
        )

    def partial_dependence(self, parent: Hashable, values: ArrayLike) -> Floats:
        """How the prediction changes as `parent` moves from its median to `values`.

        The other parents stay at their medians, which in an additive model makes no difference. A
        categorical parent starts from its first category.
        """
        if parent not in self.parents:
            raise InputError(
                f"{parent!r} is not a parent of {self.node!r}, whose parents are "
                f"{listing(self.parents) or 'none'}."
            )
        if self._coding.levels:
            raise InputError(f"{self.node!r} is categorical. Use probabilities for it.")
        moved = np.append(0.0, self._parent_codings[parent].encode(values))
        features = [
            coding.features(moved if name == parent else np.zeros_like(moved))
            for name, coding in self._parent_codings.items()
        ]
        predicted = self._mechanism.predict(np.concatenate(features))
        return (predicted[1:] - predicted[0]) * self._coding.scale.spread

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM model or copy of your regressor, for a continuous node with parents.

        It predicts from `features`: your regressor in the data's units, and the built-in model in
        standard ones.
        """
        return self._mechanism.estimator

    def features(self, data: Any) -> Floats:
        """The table that `estimator` reads, for data as `predict` takes them."""
        return self._mechanism.features(self._standardised(data))

    def _standardised(self, data: Any) -> Floats:
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            if absent := [parent for parent in self.parents if parent not in data]:
                raise InputError(f"Predicting {self.node!r} needs the columns {listing(absent)}.")
            n = len(next(iter(data.values()))) if isinstance(data, Mapping) else len(data)
        else:
            array = np.asarray(data)
            n, columns = len(array), array.reshape(len(array), -1).T
            if self.parents and len(columns) != len(self.parents):
                raise InputError(
                    f"Predicting {self.node!r} from an array needs one column for each of "
                    f"{listing(self.parents)}, and this has {len(columns)}."
                )
            data = dict(zip(self.parents, columns, strict=False))
        features = [c.features(c.encode(data[name])) for name, c in self._parent_codings.items()]
        return np.concatenate([np.empty((0, n)), *features])
