"""The strongest interaction among all subsets of a size; for pairs, the largest HSIC.

A subset's interaction is the sum of the product of its centred kernels (Lancaster's). It has mean
zero in the population if any one of its variables is independent of the others, so a triple's
does not grow with a dependent pair inside it.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, compress
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.jit import compiled
from causalanm.compute.lanes import load, total, zeros
from causalanm.independence.kernels.factors import N_COMPONENTS, Factor
from causalanm.independence.kernels.variables import Variable
from causalanm.independence.nulls.distributions import (
    ChiSquareSum,
    NullDistribution,
    Unmoved,
    check_finite,
)
from causalanm.independence.statistics.dhsic import Solvable, factor_of, tie_tolerance
from causalanm.resampling.streams import Orders, unchanged

# Components per variable by the subset's size, as their numbers multiply.
_COMPONENTS = {2: N_COMPONENTS, 3: 5, 4: 4, 5: 3, 6: 2}
LARGEST_SUBSET = max(_COMPONENTS)
_CHUNK_CELLS = 2**20
# Among more variables, those with similar spectra share their laws, as each costs an inversion.
_MOST_SPECTRA = 50
# From this many subsets on, Bonferroni's level lies where each law's tail exceeds the normal one.
_FEWEST_FOR_NORMAL_BOUND = 100


@compiled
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
            for right in range(left + 1, n_variables):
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


def _product_norms(components: NDArray[np.float32], orders: Orders, size: int) -> Floats:
    """The same for larger subsets, where the products are many enough for matrix routines."""
    d, n, rank = components.shape
    step = max(64, _CHUNK_CELLS // (len(orders) * rank ** (size - 1)))
    rows = np.concatenate([components[j].T[:, orders[:, j]] for j in range(d)]).swapaxes(0, 1)
    norms = []
    for head in combinations(range(d - 1), size - 1):
        sums = np.zeros((len(orders), (d - 1 - head[-1]) * rank, rank ** len(head)))
        for start in range(0, n, step):
            chunk = rows[..., start : start + step]
            products = reduce(_face_product, (chunk[:, j * rank : (j + 1) * rank] for j in head))
            sums += chunk[:, (head[-1] + 1) * rank :] @ products.swapaxes(1, 2)
        norms.append(np.sum(sums.reshape(len(orders), d - 1 - head[-1], -1) ** 2, axis=2))
    return np.hstack(norms)


def _face_product(left: NDArray[np.float32], right: NDArray[np.float32]) -> NDArray[np.float32]:
    return (left[:, :, None] * right[:, None]).reshape(len(left), -1, left.shape[-1])


def _normalised(factor: Factor, rank: int) -> tuple[NDArray[np.float32], Floats]:
    """The leading components and their variances, scaled so that those have a norm of one."""
    components = factor.components[:, :rank]
    strengths = np.einsum("ak,ak->k", components, components, dtype=np.float64) / len(components)
    norm = float(np.linalg.norm(strengths)) or 1.0
    return components / np.float32(math.sqrt(norm)), strengths / norm


def _limit_distribution(spectra: Floats) -> NullDistribution:
    """The null distribution of a subset's score, given its variables' normalised strengths."""
    weights = reduce(np.multiply.outer, spectra).ravel()
    return Unmoved() if weights.max() < 1e-9 else ChiSquareSum.completed(weights, 0.0, 2.0)


def _pooled_spectra(spectra: Floats) -> tuple[Floats, list[int]]:
    """At most `_MOST_SPECTRA` mean spectra, and which of them stands for each variable."""
    if len(spectra) <= _MOST_SPECTRA:
        return spectra, list(range(len(spectra)))
    # Each new centre is the spectrum farthest from all those so far.
    classes, gaps = np.zeros(len(spectra), np.intp), np.full(len(spectra), np.inf)
    for number in range(_MOST_SPECTRA):
        distances = np.linalg.norm(spectra - spectra[gaps.argmax()], axis=1)
        classes[distances < gaps] = number
        gaps = np.minimum(gaps, distances)
    means = [spectra[classes == number].mean(axis=0) for number in range(classes.max() + 1)]
    return np.array(means), classes.tolist()


class Contrast:
    """A variable made ready to be scored against one other at a time, as a pair is below."""

    def __init__(self, variable: Variable) -> None:
        self._components, self._strengths = _normalised(variable.factor, N_COMPONENTS)

    def score(self, other: "Contrast") -> float:
        norm = float(np.sum((self._components.T @ other._components) ** 2))
        return norm / len(self._components) - self.null_mean(other)

    def null_mean(self, other: "Contrast") -> float:
        return float(self._strengths.sum() * other._strengths.sum())

    def pvalue(self, other: "Contrast") -> float:
        return _limit_distribution(np.array([self._strengths, other._strengths])).tail(
            self.score(other)
        )


@dataclass(frozen=True)
class _LargestOf:
    """Bonferroni's bound on the largest of several statistics, `counts` for each distribution."""

    distributions: Sequence[NullDistribution]
    counts: Sequence[int]

    def tail(self, statistic: float) -> float:
        return min(
            1.0,
            float(
                np.dot(
                    self.counts,
                    [distribution.tail(statistic) for distribution in self.distributions],
                )
            ),
        )

    def critical_value(self, alpha: float) -> float:
        return max(
            distribution.critical_value(alpha / sum(self.counts))
            for distribution in self.distributions
        )


class LargestInteraction(Solvable):
    """The largest score of any subset of `size` variables; under the null each has variance 2.

    Each kernel is cut down to its leading components, so a subset costs O(n) and not O(n²). Any
    kernel gives an exact permutation test, and these components hold nearly all of its norm.
    Given a label for each variable in `sets`, subsets that lie within one set are left out.
    """

    def __init__(
        self, variables: Sequence[Variable], size: int, label: str = "", sets: Sequence[int] = ()
    ) -> None:
        super().__init__(variables, label)
        self.size = size
        self.subsets = list(combinations(range(len(variables)), size))
        self._kept: list[bool] | slice = slice(None)
        if sets:
            self._kept = [len({sets[j] for j in subset}) > 1 for subset in self.subsets]
            self.subsets = list(compress(self.subsets, self._kept))
        d, rank = len(variables), _COMPONENTS[size]
        self._components = np.empty((d, self.n, rank), np.float32)
        self._strengths = np.empty((d, rank))
        for j, variable in enumerate(self.variables):
            self._components[j], self._strengths[j] = _normalised(factor_of(variable, d), rank)
        # The exact permutation mean; two different rows' components have covariance -1/(n - 1).
        finite = 1 + (self.n - 1) * (-1 / (self.n - 1)) ** size
        self._null_means = finite * self._strengths.sum(axis=1)[self.subsets].prod(axis=1)

    def scores(self, orders: Orders) -> Floats:
        """Every subset's score, in the shape (n_resamples, n_subsets)."""
        if self.size == 2:
            norms = np.empty((len(orders), math.comb(len(self.variables), 2)))
            _cross_norms(self._components, orders, np.empty_like(self._components), norms)
        else:
            norms = _product_norms(self._components, orders, self.size)
        check_finite(norms)
        return norms[:, self._kept] / self.n - self._null_means

    @cached_property
    def observed_scores(self) -> Floats:
        return self.scores(unchanged(len(self.variables), self.n))[0]

    def tolerance(self, scores: Floats) -> Floats:
        # Rounding grows along a float32 sum over all the rows.
        size = np.abs(scores) + self._null_means.max()
        return tie_tolerance(np.float32) * math.sqrt(self.n) * size

    def _varying(self, orders: Orders) -> tuple[Floats, Floats]:
        largest = self.scores(orders).max(axis=1)
        return largest, self.tolerance(largest)

    @property
    def value(self) -> float:
        return float(self.observed_scores.max())

    @property
    def names(self) -> tuple[Hashable, ...]:
        """The subset with the largest score."""
        return tuple(self.variables[j].name for j in self.subsets[self.observed_scores.argmax()])

    def null_distribution(self, method: str) -> NullDistribution:
        """The limit distribution, whatever the method: a gamma's tail is too light this far out."""
        spectra, classes = _pooled_spectra(self._strengths)
        counts = Counter(tuple(sorted(classes[j] for j in subset)) for subset in self.subsets)
        return _LargestOf(
            [_limit_distribution(spectra[list(key)]) for key in counts], list(counts.values())
        )

    def limit_pvalues(self) -> list[float]:
        """Each subset's p-value under its limit distribution, with Bonferroni's correction."""
        count, harmless = len(self.subsets), -math.inf
        if count >= _FEWEST_FOR_NORMAL_BOUND:
            # Up to here even the normal law gives a corrected p-value of 1.
            harmless = -NormalDist(sigma=math.sqrt(2)).inv_cdf(1 / count)
        pvalues = [1.0] * count
        for index in np.flatnonzero(self.observed_scores > harmless):
            distribution = _limit_distribution(self._strengths[list(self.subsets[index])])
            pvalues[index] = min(1.0, count * distribution.tail(self.observed_scores[index]))
        return pvalues
