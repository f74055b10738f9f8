"""A node's fit as users get it back: by name, and in their own units."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, listing
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.model.summary import summarise
from causalanm.reporting.mechanisms import describe
from causalanm.tables.coding import Coding, stacked_features
from causalanm.tables.environments import Environments


def _where_known(function: Callable[[Floats], Floats], parents: Floats) -> Floats:
    """A row with a missing parent gets a missing result."""
    known = np.isfinite(parents).all(axis=0)
    return np.where(known, function(np.where(known, parents, 0.0)), np.nan)


@dataclass(frozen=True, eq=False)
class NodeModel:
    """The regression of `node` on its `parents`, which are listed in the table's order.

    A node without parents is predicted by its mean or its shares.

    Attributes
    ----------
    family : str
        "additive", or what else the node has, joined by " + ": "discrete", "counts",
        "stratified", "hurdle", "transformation", "changing spread" and "interactions".
    description : str
        The fit in plain words.
    n_rows : int
        The rows that are complete for this fit.
    """

    node: Hashable
    parents: tuple[Hashable, ...]
    n_rows: int
    _mechanism: Mechanism = field(repr=False)
    _coding: Coding = field(repr=False)
    _parent_codings: Mapping[Hashable, Coding] = field(repr=False)
    """In the order in which `_mechanism` takes the parents."""
    _observed: Mapping[Hashable, Floats] = field(repr=False)
    """The standard values of the node and its parents."""
    _limits: tuple[float, float] = field(repr=False)
    _environments: Environments | None = field(repr=False)

    @property
    def family(self) -> str:
        return str(self._mechanism.form)

    @cached_property
    def description(self) -> str:
        parents = {name: (c, self._observed[name]) for name, c in self._parent_codings.items()}
        own = self._observed[self.node]
        features = stacked_features(
            self._parent_codings.values(), [values for _, values in parents.values()], len(own)
        )
        noise = float(np.std(self._coding.scale.restore(own) - self._mean(features)))
        return describe(summarise(self._mechanism, self._coding, own, parents, self._curve, noise))

    def _mean(self, parents: Floats) -> Floats:
        mean = _where_known(self._mechanism.mean, parents)
        return self._coding.scale.restore(mean).clip(*self._limits)

    def _curve(self, parent: Hashable, values: Floats) -> Floats:
        """The mean at these standard values of `parent`, with the others at their medians."""
        codings = self._parent_codings
        moved = [values if name == parent else np.zeros_like(values) for name in codings]
        return self._mean(stacked_features(codings.values(), moved, len(values)))

    def curve(self, parent: Hashable, values: ArrayLike) -> Floats:
        """The conditional mean at `values` of `parent`, with the other parents at their medians.

        Categorical parents stay at their first category.
        """
        if parent not in self.parents:
            raise InputError(
                f"{parent!r} is not a parent of {self.node!r}, whose parents are "
                f"{listing(self.parents) or 'none'}."
            )
        if self._coding.levels:
            raise InputError(f"{self.node!r} is categorical. Use probabilities for it.")
        return self._curve(parent, self._parent_codings[parent].encode(values))

    def predict(self, data: Any) -> NDArray[Any]:
        """The conditional means for a frame or mapping, or an array with a column per parent.

        For a categorical node they are the most likely labels. Unless you named a regressor, a
        column without negative values gets no negative mean, and one of shares none above 1. Past
        the data a curve follows its last trend, and a fitted transformation stays within the values
        that were seen. A row with a missing parent gets a missing value.
        """
        if self._coding.levels:
            chances = self.probabilities(data)
            return chances.dropna().idxmax(axis="columns").reindex(chances.index).to_numpy()
        return self._mean(self._standardised(data))

    def probabilities(self, data: Any) -> pd.DataFrame:
        """For a binary, ordinal or categorical node, the chance of each of its values."""
        parents, coding = self._standardised(data), self._coding
        if coding.support is None:
            raise InputError(
                f"{self.node!r} is continuous or has many values, so it has no probabilities."
            )
        support = self._mechanism.chances(np.zeros((len(parents), 1)))[0]
        chances = _where_known(lambda known: self._mechanism.chances(known)[1], parents)
        values = coding.restore(support).tolist()
        return pd.DataFrame(
            chances.T, columns=[coding.levels[int(v)] for v in values] if coding.levels else values
        )

    def partial_dependence(self, parent: Hashable, values: ArrayLike) -> Floats:
        """How the conditional mean changes as `parent` moves from its median to `values`.

        The other parents stay at their medians, which in an additive model makes no difference. A
        categorical parent starts from its first category.
        """
        return self.curve(parent, values) - self._curve(parent, np.zeros(1))

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM model or copy of your regressor, for a continuous node with parents.

        It predicts from `features`: your regressor in the data's units, and the built-in model in
        standard ones, on the transformed scale if there is one. Counts and strata have none.
        """
        return self._mechanism.estimator

    def features(self, data: Any) -> Floats:
        """The table that `estimator` reads, for data as `predict` takes them."""
        return self._mechanism.features(self._standardised(data))

    def _standardised(self, data: Any) -> Floats:
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            if absent := [parent for parent in self.parents if parent not in data]:
                raise InputError(f"Predicting {self.node!r} needs the columns {listing(absent)}.")
            n = np.size(next(iter(data.values()))) if isinstance(data, Mapping) else len(data)
        else:
            array = np.asarray(data)
            n, columns = len(array), array.reshape(len(array), -1).T
            if self.parents and len(columns) != len(self.parents):
                raise InputError(
                    f"Predicting {self.node!r} from an array needs one column for each of "
                    f"{listing(self.parents)}, and this has {len(columns)}."
                )
            data = dict(zip(self.parents, columns, strict=False))
        codings = self._parent_codings
        return stacked_features(codings.values(), [self._values(p, data, n) for p in codings], n)

    def _values(self, parent: Hashable, data: Any, n: int) -> Floats:
        """An environment comes from its column, and a panel's group is an average one."""
        coding, environments = self._parent_codings[parent], self._environments
        if parent in data:
            return coding.encode(data[parent])
        if not environments or parent not in environments.labels:
            return np.zeros(n)
        if environments.name not in data:
            raise InputError(
                f"Predicting {self.node!r} needs the column {environments.name!r}, as its "
                "mechanism differs between the environments."
            )
        return environments.indicate(parent, data[environments.name])
