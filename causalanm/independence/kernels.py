"""A variable together with its kernel, in the form that the engine sums."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError, check_choice, did_you_mean
from causalanm.independence.bandwidth import median_bandwidth, spread_rows, squared_distances
from causalanm.independence.pair_sum import row_means
from causalanm.resampling.streams import unchanged
from causalanm.tables.columns import Column
from causalanm.tables.scaling import binary_magnitude

KernelOption = str | Sequence[str] | Mapping[Any, str]
BandwidthOption = float | Sequence[float | None] | Mapping[Any, float | None] | None

N_COMPONENTS = 8
_N_LANDMARKS = 32

# exp(-x² / (2σ²)) = 2**-(_PER_BANDWIDTH x / σ)²
_PER_BANDWIDTH = math.sqrt(0.5 / math.log(2))
# The kernel across this gap is 2**-144: zero for every purpose.
_WIDEST_GAP = 12.0


def kernel_coordinates(values: NDArray[np.float64], bandwidth: float) -> NDArray[np.float64]:
    """Coordinates in which the kernel is 2**-distance², small enough for float32.

    Gaps that the kernel cannot bridge are narrowed to `_WIDEST_GAP`. That changes no kernel value,
    and keeps a far-off cluster's inner distances from being rounded away. A bandwidth of zero
    makes every gap that wide, which is the discrete kernel.
    """
    magnitude = binary_magnitude(values)
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values / magnitude, order, axis=1)
    gaps = np.diff(ordered, axis=1, prepend=ordered[:, :1])
    with np.errstate(divide="ignore", over="ignore"):
        np.divide(gaps, bandwidth / magnitude / _PER_BANDWIDTH, out=gaps, where=gaps > 0)
    positions = np.cumsum(np.minimum(gaps, _WIDEST_GAP), axis=1)
    coordinates = np.empty_like(positions)
    np.put_along_axis(coordinates, order, positions - positions[:, [len(order[0]) // 2]], axis=1)
    return coordinates


@dataclass(frozen=True, eq=False)
class Variable:
    """Values of the shape (n_coordinates, n) under a Gaussian kernel, discrete at bandwidth 0."""

    name: Hashable
    values: NDArray[np.float64]
    bandwidth: float
    by_median_rule: bool = False

    @classmethod
    def gaussian(cls, name: Hashable, values: NDArray[np.float64]) -> "Variable":
        """The variable with the median rule's bandwidth."""
        return cls(name, values, median_bandwidth(values), by_median_rule=True)

    def __len__(self) -> int:
        return self.values.shape[1]

    @cached_property
    def coordinates(self) -> NDArray[np.float64]:
        return kernel_coordinates(self.values, self.bandwidth)

    @cached_property
    def row_means(self) -> NDArray[np.float64]:
        """The row means of the Gram matrix."""
        owners = np.zeros(len(self.values), np.intp)
        return row_means(self.coordinates, owners, unchanged(1, len(self)))[0]

    @cached_property
    def components(self) -> NDArray[np.float64]:
        """The leading kernel principal components, (n, N_COMPONENTS), by Nyström's method."""
        landmarks = spread_rows(self.coordinates, _N_LANDMARKS)
        strengths, axes = np.linalg.eigh(np.exp2(-squared_distances(landmarks, landmarks)))
        kept = strengths > 1e-9
        features = np.exp2(-squared_distances(self.coordinates, landmarks))
        features = features @ (axes[:, kept] / np.sqrt(strengths[kept]))
        features -= features.mean(axis=0)
        leading = features @ np.linalg.eigh(features.T @ features)[1][:, -N_COMPONENTS:]
        return np.pad(leading, ((0, 0), (0, N_COMPONENTS - leading.shape[1])))

    def widened(self, factor: float) -> "Variable":
        """The variable with a median-rule bandwidth times `factor`; a chosen one is kept."""
        if not self.by_median_rule:
            return self
        if factor not in self._widened:
            self._widened[factor] = Variable(self.name, self.values, self.bandwidth * factor)
        return self._widened[factor]

    @cached_property
    def _widened(self) -> dict[float, "Variable"]:
        return {}


def _per_variable(option: str, value: Any, names: list[Hashable], default: Any) -> list[Any]:
    """Spell out an option given once, once per variable, or by name."""
    if isinstance(value, Mapping):
        for name in value:
            if name not in names:
                raise InputError(
                    f"{option} is given for {name!r}, which is not a variable."
                    + did_you_mean(name, names)
                )
        return [value.get(name, default) for name in names]
    if not isinstance(value, list | tuple | np.ndarray):
        return [value] * len(names)
    if len(value) != len(names):
        raise InputError(
            f"{option} has {len(value)} entries for {len(names)} variables. "
            "Give one for all of them, or one each."
        )
    return list(value)


def _with_kernel(column: Column, kernel: str, bandwidth: float | None) -> Variable:
    check_choice("kernel", kernel, ("auto", "gaussian", "discrete"))
    if kernel == "discrete" or (kernel == "auto" and column.categorical):
        return Variable(column.name, column.values, 0.0)
    if column.categorical:
        raise InputError(
            f"Column {column.name!r} holds categories, which have no distances. "
            "Use the discrete kernel for it."
        )
    if bandwidth is None:
        return Variable.gaussian(column.name, column.values)
    if not isinstance(bandwidth, Real) or not 0 < bandwidth < math.inf:
        raise InputError(
            f"The bandwidth of {column.name!r} must be a positive number, not {bandwidth!r}."
        )
    return Variable(column.name, column.values, float(bandwidth))


def with_kernels(
    columns: Sequence[Column], kernel: KernelOption, bandwidth: BandwidthOption
) -> list[Variable]:
    """Give each column the kernel that the user's options ask for."""
    names = [column.name for column in columns]
    kernels = _per_variable("kernel", kernel, names, "auto")
    bandwidths = _per_variable("bandwidth", bandwidth, names, None)
    return [_with_kernel(*choice) for choice in zip(columns, kernels, bandwidths, strict=True)]
