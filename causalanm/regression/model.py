"""A node's fit as users get it back: by name, and in their own units."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from causalanm.errors import InputError, listing
from causalanm.regression.fit import Fit, Floats
from causalanm.tables.scaling import Scale


@dataclass(frozen=True, eq=False)
class NodeModel:
    """The regression of `node` on its `parents`, which are listed in the table's order.

    A node without parents is predicted by its mean.
    """

    node: Hashable
    parents: tuple[Hashable, ...]
    _fit: Fit = field(repr=False)
    _scale: Scale = field(repr=False)
    _parent_scales: Mapping[Hashable, Scale] = field(repr=False)
    """In the order in which `_fit` takes the parents."""

    def predict(self, data: Any) -> Floats:
        """The fitted values for a frame or mapping, or an array with a column per parent."""
        return self._scale.restore(self._fit.predict(self._standardised(data)))

    def partial_dependence(self, parent: Hashable, values: ArrayLike) -> Floats:
        """How the prediction changes as `parent` moves from its median to `values`.

        The other parents stay at their medians, which in an additive model makes no difference.
        """
        if parent not in self.parents:
            raise InputError(
                f"{parent!r} is not a parent of {self.node!r}, whose parents are "
                f"{listing(self.parents) or 'none'}."
            )
        moved = self._parent_scales[parent].apply(np.ravel(np.asarray(values, np.float64)))
        rows = np.zeros((len(self.parents), 1 + len(moved)))
        rows[list(self._parent_scales).index(parent), 1:] = moved
        predicted = self._fit.predict(rows)
        return (predicted[1:] - predicted[0]) * self._scale.spread

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM model or copy of your regressor; None for a node without parents.

        It predicts the standardised node from `features`.
        """
        return self._fit.estimator

    def features(self, data: Any) -> Floats:
        """The standardised table that `estimator` reads, for data as `predict` takes them."""
        return self._fit.features(self._standardised(data))

    def _standardised(self, data: Any) -> Floats:
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            if absent := [parent for parent in self.parents if parent not in data]:
                raise InputError(f"Predicting {self.node!r} needs the columns {listing(absent)}.")
            n = len(next(iter(data.values()))) if isinstance(data, Mapping) else len(data)
        else:
            array = np.asarray(data, np.float64)
            n, columns = len(array), array.reshape(len(array), -1).T
            if self.parents and len(columns) != len(self.parents):
                raise InputError(
                    f"Predicting {self.node!r} from an array needs one column for each of "
                    f"{listing(self.parents)}, and this has {len(columns)}."
                )
            data = dict(zip(self.parents, columns, strict=False))
        rows = [
            scale.apply(np.asarray(data[parent], np.float64))
            for parent, scale in self._parent_scales.items()
        ]
        return np.reshape(rows, (len(rows), n))
