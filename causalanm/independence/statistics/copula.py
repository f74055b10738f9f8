"""The copula measure of Roy, Goswami and Murthy, whose statistic is n·dHSIC on ranks."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, check_among
from causalanm.independence.kernels.variables import Points, Variable
from causalanm.spelling import option

Sigma = float | str

# Times sqrt(d / 2). The small one sees non-monotone dependence best, the large one monotone.
BANDWIDTHS = {"small": 0.2, "large": 1.0}
# The kernel must neither vanish between neighbouring ranks nor be flat to rounding error.
_SIGMA_RANGE = (0.01, 20)
# A smaller share of a measure's range is rounding error, and must not be magnified.
_LEAST_SHARE = 1e-10


def resolve_sigma(sigma: Sigma, n_variables: int) -> float:
    if isinstance(sigma, str):
        check_among(f"{option('sigma')}, unless a number,", sigma, BANDWIDTHS)
        return BANDWIDTHS[sigma] * math.sqrt(n_variables / 2)
    low, high = _SIGMA_RANGE
    if not isinstance(sigma, Real) or not low <= sigma <= high:
        raise InputError(f"{option('sigma')} must lie between {low} and {high}, not {sigma!r}.")
    return float(sigma)


def rankable(variables: Sequence[Variable]) -> list[Points]:
    """The variables, if each is one column that has an order."""
    ordered = []
    for variable in variables:
        scalar = isinstance(variable, Points) and len(variable.values) == 1
        # Two categories are in order either way round.
        if not (
            isinstance(variable, Points)
            and scalar
            and (variable.bandwidth or np.ptp(variable.values) == 1)
        ):
            raise InputError(
                f"{variable.name!r} has no ranks, which the copula measures need: it must be one "
                "column of numbers. dHSIC takes categories and vectors."
            )
        ordered.append(variable)
    return ordered


class Ranks:
    """The midranks over n of variables that have an order, as `scaled` of the shape (d, n)."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = rankable(variables)
        self.scaled = np.array([variable.scaled_ranks for variable in self.variables])
        self.d, self.n = self.scaled.shape

    @cached_property
    def tie_sizes(self) -> NDArray[np.int32]:
        """How many rows share each row's value, itself included, in the shape (d, n)."""
        sizes = np.empty(self.scaled.shape, np.int32)
        for scaled, own in zip(self.scaled, sizes, strict=True):
            doubled = np.rint(2 * self.n * scaled).astype(np.intp)
            own[:] = np.bincount(doubled)[doubled]
        return sizes

    @property
    def has_ties(self) -> bool:
        return bool(self.tie_sizes.max() > 1)

    def tie_correction(self, of_copies: Callable[[Floats, Floats], float]) -> float:
        """The share of a measure's range that the ties leave it; 1 without ties.

        `of_copies(scaled, tie_sizes)` is the measure of d copies of one variable, less its null
        mean. Pairs enter by their geometric mean, which on two variables is the correction of
        Kendall's tau-b and of Spearman's rho.
        """
        if not self.has_ties:
            return 1.0
        untied = of_copies(np.arange(1, self.n + 1) / self.n, np.ones(self.n))
        own = zip(self.scaled, self.tie_sizes, strict=True)
        shares = np.array([of_copies(scaled, sizes.astype(np.float64)) for scaled, sizes in own])
        roots = np.sqrt(np.maximum(shares / untied, _LEAST_SHARE))
        return float(np.outer(roots, roots)[np.triu_indices(self.d, 1)].mean())


def _uniform_row_mean(x: Floats, sigma: float) -> Floats:
    """The kernel's mean between each of `x` and a uniform variable."""
    erf, scale = np.vectorize(math.erf), sigma * math.sqrt(2)
    return sigma * math.sqrt(math.pi / 2) * (erf(x / scale) + erf((1 - x) / scale))


def _uniform_mean(sigma: float) -> float:
    """The kernel's mean between two uniform variables."""
    inner = sigma * math.sqrt(2 * math.pi) * math.erf(1 / (sigma * math.sqrt(2)))
    return inner + 2 * sigma**2 * math.expm1(-1 / (2 * sigma**2))


def _row_mean_moment(sigma: float, power: int) -> float:
    nodes, weights = np.polynomial.legendre.leggauss(96)
    return float(weights @ _uniform_row_mean((nodes + 1) / 2, sigma) ** power) / 2


def population_normaliser(d: int, sigma: float) -> float:
    """The squared distance from independence of d variables that move as one."""
    together = _uniform_mean(sigma / math.sqrt(d))
    return together + _uniform_mean(sigma) ** d - 2 * _row_mean_moment(sigma, d)


def sample_normaliser(n: int, d: int, sigma: float) -> float:
    """dHSIC of d copies of the ranks 1..n, in O(n)."""
    by_gap = np.exp(-((np.arange(n) / (n * sigma)) ** 2) / 2)
    reach = np.cumsum(by_gap)
    row_means = (reach + reach[::-1] - 1) / n
    joint = (2 * np.arange(n, 0, -1) @ by_gap**d - n) / n**2
    return float(joint - 2 * np.mean(row_means**d) + row_means.mean() ** d)


def limit_moments(d: int, sigma: float) -> tuple[float, float]:
    """The null mean and variance of the statistic as the rows grow, for data without ties."""
    square, rows, mean = (
        _uniform_mean(sigma / math.sqrt(2)),
        _row_mean_moment(sigma, 2),
        _uniform_mean(sigma),
    )
    variance = 2 * (
        square**d
        + 2 * (d - 1) * rows**d
        - 2 * d * square * rows ** (d - 1)
        + d * square * mean ** (2 * d - 2)
        - (d - 1) * mean ** (2 * d)
        + d * (d - 1) * mean ** (2 * d - 4) * (mean**2 - rows) ** 2
    )
    return 1 + (d - 1) * mean**d - d * mean ** (d - 1), variance
