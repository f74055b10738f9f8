"""The largest HSIC over all pairs of variables, which keeps its power as variables are added."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import kernel
from causalanm.compute.lanes import load, total, zeros
from causalanm.independence.kernels import N_COMPONENTS, Variable
from causalanm.independence.statistics import Floats, Statistic
from causalanm.resampling.streams import Orders, unchanged


@kernel
def _cross_norms(
    components: NDArray[np.float32], orders: Orders, rows: NDArray[np.float32], norms: Floats
) -> None:
    n_variables, n, _ = components.shape
    for resample in range(len(orders)):
        for variable in range(n_variables):
            for row in range(n):
                source = np.uint32(orders[resample, variable, row])
                for k in range(N_COMPONENTS):
                    rows[variable, row, k] = components[variable, source, k]
        pair = 0
        for left in range(n_variables):
            for right in range(left):
                # One accumulator per component of `left`, so all eight stay in registers.
                a = b = c = d = e = f = g = h = zeros(rows, N_COMPONENTS)
                for row in range(n):
                    other = load(rows, (right * n + row) * N_COMPONENTS, N_COMPONENTS)
                    a, b = a + other * rows[left, row, 0], b + other * rows[left, row, 1]
                    c, d = c + other * rows[left, row, 2], d + other * rows[left, row, 3]
                    e, f = e + other * rows[left, row, 4], f + other * rows[left, row, 5]
                    g, h = g + other * rows[left, row, 6], h + other * rows[left, row, 7]
                squares = a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h
                norms[resample, pair] = total(squares)
                pair += 1


class LargestPair(Statistic):
    """The largest n * (HSIC - its permutation mean) / sqrt(HSIC(x, x) * HSIC(y, y)).

    Each kernel is cut down to its leading components, so a pair costs O(n) and not O(n²). Any
    kernel gives an exact permutation test, and these components hold nearly all of its norm.
    """

    label = "the most dependent pair"

    def __init__(self, variables: Sequence[Variable]) -> None:
        super().__init__(variables)
        components = np.array([variable.components for variable in variables])
        strengths = np.sum(components**2, axis=1)
        norms = np.linalg.norm(strengths, axis=1).clip(min=1e-30)
        self._components = (components / np.sqrt(norms)[:, None, None]).astype(np.float32)
        self._pairs = left, right = np.tril_indices(len(variables), -1)
        traces = strengths.sum(axis=1) / norms
        self._null_means = traces[left] * traces[right] / (self.n - 1)

    def scores(self, orders: Orders) -> Floats:
        """Every pair's statistic, in the shape (n_resamples, n_pairs)."""
        norms = np.empty((len(orders), len(self._null_means)))
        _cross_norms(self._components, orders, np.empty_like(self._components), norms)
        return self.n * (norms - self._null_means)

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        largest = self.scores(orders).max(axis=1)
        # Rounding grows along a float32 sum over all the rows.
        return largest, np.sqrt(self.n) * (np.abs(largest) + self.n * self._null_means.max())

    @property
    def value(self) -> float:
        return float(self._unchanged[0][0])

    @cached_property
    def names(self) -> tuple[Hashable, Hashable]:
        """The two most dependent variables."""
        pair = self.scores(unchanged(len(self.variables), self.n))[0].argmax()
        return self.variables[self._pairs[1][pair]].name, self.variables[self._pairs[0][pair]].name
