"""What the rest of the package needs from a regression."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Fit(Protocol):
    """One node regressed on its parents. Parents come in the shape (..., n_parents, n)."""

    @property
    def residuals(self) -> Floats:
        """The node minus its fitted values."""

    @property
    def noise(self) -> Floats:
        """The values from which the noise of regenerated data is drawn."""

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM or scikit-learn style object."""

    def features(self, parents: Floats) -> Floats:
        """The table that `estimator` predicts from."""

    def predict(self, parents: Floats) -> Floats:
        """The fitted function at new rows."""

    def regenerate(self, parents: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """For each resample, the node's new values, and their residuals under a fresh fit."""


Fitter = Callable[[Floats, Floats], Fit]
"""Regresses its second argument on the parents in its first."""


class MeanFit:
    """The fit of a node without parents."""

    estimator = None

    def __init__(self, y: Floats) -> None:
        self._mean = float(y.mean())
        self.residuals = self.noise = y - self._mean

    def features(self, parents: Floats) -> Floats:
        return parents.T

    def predict(self, parents: Floats) -> Floats:
        return np.full(parents.shape[1], self._mean)

    def regenerate(self, parents: Floats, noise: Floats) -> tuple[Floats, Floats]:
        return noise + self._mean, noise
