"""How a node comes about: its fit, its noise, and the way to generate it afresh."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.smoothers.entropy import entropy
from causalanm.tables.coding import Coding


@dataclass(frozen=True, eq=False)
class Draw:
    """Regenerated values, each (n_resamples, n). Only the order of the residuals matters."""

    values: Floats
    residuals: Floats
    exact: Floats | None = None
    """The values before rounding, if the mechanism rounds."""


class Mechanism(ABC):
    """Parents come in the shape (..., n_features, n), and everything is in standard units."""

    residuals: Floats
    """What is tested: independent of the parents if the model is right."""
    blurred: NDArray[np.bool_]
    """The features that act through their values before rounding."""
    dof: float
    interpolates = False
    """Whether the fit passes through the rows, so that they show nothing of the noise."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """Of the rows that were fitted, in nats."""

    @property
    @abstractmethod
    def estimator(self) -> Any:
        """The fitted pyGAM or scikit-learn style object, if there is one."""

    @abstractmethod
    def features(self, parents: Floats) -> Floats:
        """The table that `estimator` predicts from."""

    @abstractmethod
    def predict(self, parents: Floats) -> Floats:
        """The fitted function at new rows."""

    @abstractmethod
    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        """Generate the node with the noise of `rows`, and fit again."""


class Source(Mechanism):
    """A node without parents, which is its own residual."""

    estimator = None

    def __init__(self, y: Floats, coding: Coding, uniforms: Floats) -> None:
        # Taking off the mean would round the other values away if one of them is huge.
        self.residuals, self.blurred, self.dof = y, np.zeros(0, bool), 1.0
        self._coding, self._uniforms = coding, uniforms[0]
        if coding.support is not None:
            self.dof = len(np.unique(y)) - 1.0

    @cached_property
    def log_likelihood(self) -> float:
        y = self.residuals
        if self._coding.support is None:
            return -len(y) * float(entropy(y + self._coding.step * self._uniforms))
        counts = np.unique(y, return_counts=True)[1]
        return float(counts @ np.log(counts)) - len(y) * math.log(len(y))

    def features(self, parents: Floats) -> Floats:
        return parents.T

    def predict(self, parents: Floats) -> Floats:
        return np.full(parents.shape[1], self.residuals.mean())

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        values = self.residuals.take(rows)
        return Draw(values, values)
