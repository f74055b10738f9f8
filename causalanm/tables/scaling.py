"""What makes a result independent of units and of the order of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalanm.tables.checks import Column

_MAD_TO_SD = 1.4826


def binary_magnitude(values: NDArray[np.float64]) -> float:
    """A power of two near the largest value: dividing by it is exact and rules out overflow."""
    return float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1]))


def standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A (n_coordinates, n) variable, centred, with a mean variance of one.

    One scale serves all coordinates, so a vector keeps its shape.
    """
    scaled = values / binary_magnitude(values)
    # Taking off one of the values first is exact, however large the offset.
    centred = scaled - scaled[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2))


def robust_spread(deviations: NDArray[np.float64]) -> float:
    """A standard deviation that outliers do not move, and that a mass of zeros does not void."""
    sizes = np.sort(np.abs(deviations))
    n = len(sizes)
    return float(max(_MAD_TO_SD * sizes[n // 2], 0.1 * sizes[9 * n // 10])) or float(sizes.mean())


def grid_step(values: NDArray[np.float64]) -> float:
    """The step to which `values` were rounded, or 0 if they lie on no grid that can be seen."""
    gaps = np.diff(np.unique(values))
    # Arithmetic can leave equal values a hair apart.
    gaps = np.sort(gaps[gaps > 1e-6 * np.median(gaps)])
    if len(gaps) < 4:
        return 0.0
    # A few values measured more finely than the rest do not set the step.
    step = float(np.median(gaps[gaps < 1.5 * gaps[len(gaps) // 10]]))
    multiples = gaps[gaps < 5.5 * step] / step
    return step if np.mean(np.abs(multiples - np.rint(multiples)) < 0.15) > 0.8 else 0.0


@dataclass(frozen=True)
class Scale:
    """A column's median and robust spread, which take it to and from standard units."""

    centre: float
    spread: float

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Scale":
        centre = float(np.median(values))
        return cls(centre, robust_spread(values - centre))

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return (values - self.centre) / self.spread

    def restore(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values * self.spread + self.centre


def canonical_order(columns: Sequence[Column]) -> list[int]:
    """Positions of the columns in an order that neither their names nor their units affect.

    The shape of each column's distribution decides, so the order says nothing about dependence.
    Columns of the same shape, such as ranks, are told apart by their values.
    """

    def key(position: int) -> tuple[float, bytes]:
        values = standardised(columns[position].values)
        shape = round(float(np.abs(values).mean()), 7)
        return shape, np.rint(values[:, :1000] * 1e4).astype(np.int64).tobytes()

    return sorted(range(len(columns)), key=key)


def rounded(values: NDArray[np.float64], origin: float, step: float) -> NDArray[np.float64]:
    """To the grid that passes through `origin`."""
    return origin + step * np.rint((values - origin) / step)
