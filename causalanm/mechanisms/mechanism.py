"""How a node comes about: its fit, its noise, and the way to generate it afresh."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.mechanisms.form import Form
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
    blurred: Mask
    """The features that act through their values before rounding."""
    dof: float
    form = Form()
    interpolates = False
    """Whether the fit passes through the rows, so that they show nothing of the noise."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """Of the rows that were fitted, in nats."""

    @abstractmethod
    def mean(self, parents: Floats) -> Floats:
        """The node's conditional mean at new rows."""

    @abstractmethod
    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        """A fresh value of the node at each of these rows."""

    @abstractmethod
    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        """Generate the node with the noise of `rows`, and fit again."""

    def chances(self, parents: Floats) -> tuple[Floats, Floats]:
        """A discrete node's values, and the chance of each in the shape (n_values, n)."""
        raise NotImplementedError

    def transformed(self, values: Floats) -> Floats:
        """The node's values on the scale on which its noise is added."""
        return values

    @property
    def estimator(self) -> Any:
        """The fitted pyGAM or scikit-learn style object, if there is one."""
        return None

    def features(self, parents: Floats) -> Floats:
        """The table that `estimator` predicts from."""
        return parents.T


class Source(Mechanism):
    """A node without parents, which is its own residual."""

    def __init__(self, y: Floats, coding: Coding, uniforms: Floats) -> None:
        # Taking off the mean would round the other values away if one of them is huge.
        self.residuals, self.blurred, self.dof = y, np.zeros(0, bool), 1.0
        self._coding, self._uniforms = coding, uniforms[0]
        if coding.support is not None:
            self.dof, self.form = len(np.unique(y)) - 1.0, Form("levels")

    @cached_property
    def log_likelihood(self) -> float:
        y = self.residuals
        if self._coding.support is None:
            return -len(y) * float(entropy(y + self._coding.step * self._uniforms))
        counts = np.unique(y, return_counts=True)[1]
        return float(counts @ np.log(counts)) - len(y) * math.log(len(y))

    def mean(self, parents: Floats) -> Floats:
        return np.full(parents.shape[1], self.residuals.mean())

    def chances(self, parents: Floats) -> tuple[Floats, Floats]:
        support, counts = np.unique(self.residuals, return_counts=True)
        return support, np.repeat(counts[:, None] / counts.sum(), parents.shape[1], axis=1)

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        return rng.choice(self.residuals, parents.shape[1])

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        values = self.residuals.take(rows)
        return Draw(values, values)
