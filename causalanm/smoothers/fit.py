"""What the rest of the package needs from a regression."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from causalanm.compute.arrays import Floats

# With more rows times regressors, refits are made one at a time, as each holds its own copy.
MOST_BATCHED_CELLS = 50_000
# The share of a parent's range whose trend a prediction continues.
_LAST_STRETCH = 0.25


class Fit(Protocol):
    """One node regressed on its parents. Parents come in the shape (..., n_features, n).

    Given a `spread`, the noise is that many times as wide in each row, and residuals are divided
    by it.
    """

    @property
    def residuals(self) -> Floats:
        """The node minus its fitted values."""

    @property
    def dof(self) -> float:
        """The degrees of freedom that the fit has used."""

    @property
    def interpolates(self) -> bool:
        """Whether it passes through the rows. `residuals` are then those of held-out rows."""

    @property
    def predicts_the_mean(self) -> bool:
        """Whether its predictions stand as they are, and need not be moved by the mean residual."""

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM or scikit-learn style object."""

    def features(self, parents: Floats) -> Floats:
        """The table that `estimator` predicts from."""

    def predict(self, parents: Floats) -> Floats:
        """The fitted function at new rows."""

    def regenerate(
        self, parents: Floats, noise: Floats, spread: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """For each resample, the node's new values, and their residuals under a fresh fit."""


Fitter = Callable[..., Fit]
"""Takes the parents, the node and perhaps a `spread`."""


def side_by_side(parents: Floats) -> Floats:
    """All resamples' rows as one long table, (n_features, n_resamples × n)."""
    return parents.swapaxes(0, 1).reshape(parents.shape[1], -1)


def over_resamples(function: Callable[[Floats], Floats], parents: Floats) -> Floats:
    """A function of the parents for each resample, in the shape (n_resamples, n)."""
    return function(side_by_side(parents)).reshape(len(parents), -1)


def within_range(seen: Floats, parents: Floats) -> Floats:
    return parents.clip(seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True))


def continued(function: Callable[[Floats], Floats], seen: Floats, parents: Floats) -> Floats:
    """A function fitted at `seen`, which past them follows its last trend.

    An undersmoothed spline's own slope at its very end is mostly noise.
    """
    inside, stretches = within_range(seen, parents), _LAST_STRETCH * np.ptp(seen, axis=1)
    values = at_edge = function(inside)
    for feature in np.flatnonzero((parents != inside).any(axis=1) & (stretches > 0)):
        excess, back = parents[feature] - inside[feature], inside.copy()
        back[feature] -= stretches[feature] * np.sign(excess)
        values = values + np.abs(excess) / stretches[feature] * (at_edge - function(back))
    return values
