"""The exact mean and variance of n·dHSIC when each variable's rows are permuted."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalanm.independence.kernels.variables import Variable

# Terms of size n² cancel to 1e-5 or less; float64 is off by 4% at 100,000 rows.
_DIGITS, _MOST_FLOAT_ROWS = 90, 20_000

Numbers = NDArray[Any]


class Summary(NamedTuple):
    """A Gram matrix split into K[a, a] = diagonal + h[a] and K[a, b] = off + g[a] + g[b] + e[a, b].

    `hh`, `hg`, `gg` and `ee` are the mean products of those parts.
    """

    diagonal: float
    off: float
    hh: float
    hg: float
    gg: float
    ee: float

    @classmethod
    def of(cls, variable: Variable) -> "Summary":
        variable = variable.representative
        n, diagonal = variable.n, variable.diagonal
        off_sums = n * variable.row_means - diagonal
        off = float(off_sums.mean()) / (n - 1)
        h, g = diagonal - diagonal.mean(), (off_sums - (n - 1) * off) / (n - 2)
        off_square = (n * variable.mean_square - diagonal @ diagonal / n) / (n - 1)
        ee = off_square - off**2 - 2 * (g @ g / n) * (n - 2) / (n - 1)
        return cls(*map(float, (diagonal.mean(), off, h @ h / n, h @ g / n, g @ g / n, ee)))


def _moments(table: Numbers, n: int) -> tuple[Numbers, Numbers]:
    """Each product below is an expectation for one pattern of shared indices, which factorises."""
    diagonal, off, hh, hg, gg, ee = table

    def prod(factors: Numbers) -> Numbers:
        return factors.prod(axis=0)

    def rows_with_rows(x: Numbers, y: Numbers, covariance: Numbers) -> Numbers:
        apart = prod(x * y - covariance / (n - 1))
        return n * (prod(x * y + covariance) + (n - 1) * apart - n * prod(x * y))

    def rows_with_pairs(x: Numbers, covariance: Numbers) -> Numbers:
        shared = prod(x * off + covariance * (n - 2) / (n - 1))
        apart = prod(x * off - 2 * covariance / (n - 1))
        return n * (n - 1) * (2 * shared + (n - 2) * apart - n * prod(x * off))

    pairs_with_pairs = (n * (n - 1)) * (
        2 * prod(off**2 + 2 * gg * (n - 2) / (n - 1) + ee)
        + 4 * (n - 2) * prod(off**2 + gg * (n - 4) / (n - 1) - ee / (n - 2))
        + (n - 2) * (n - 3) * prod(off**2 - 4 * gg / (n - 1) + 2 * ee / ((n - 2) * (n - 3)))
        - n * (n - 1) * prod(off**2)
    )
    grand = (diagonal + (n - 1) * off) / n
    h_with_means, g_with_means = (hh + (n - 2) * hg) / n, (hg + (n - 2) * gg) / n
    means_with_means = (h_with_means + (n - 2) * g_with_means) / n
    joint = rows_with_rows(diagonal, diagonal, hh) + 2 * rows_with_pairs(diagonal, hg)
    cross = rows_with_rows(diagonal, grand, h_with_means) + rows_with_pairs(grand, g_with_means)
    mixed = rows_with_rows(grand, grand, means_with_means)
    mean = prod(diagonal) + (n - 1) * prod(off) - n * prod(grand)
    variance = (joint + pairs_with_pairs) / n**2 - 4 * cross / n + 4 * mixed
    return mean, variance


def permutation_moments(summaries: Sequence[Summary], n: int) -> tuple[float, float]:
    with localcontext(prec=_DIGITS):
        mean, variance = _moments(np.array([list(map(Decimal, each)) for each in summaries]).T, n)
    return float(mean), float(variance)


def rough_moments(many: Sequence[Sequence[Summary]], n: int) -> list[tuple[float, float]]:
    """`permutation_moments` of many lists at once, in float64 where that keeps two digits."""
    if n > _MOST_FLOAT_ROWS or not many:
        return [permutation_moments(summaries, n) for summaries in many]
    means, variances = _moments(np.array(many).T, n)
    return list(zip(means.tolist(), variances.tolist(), strict=True))


def sparseness(variable: Variable) -> float:
    """1 if all rows carry the centred kernel alike, and 1/p if a share p of them carries it all."""
    variable = variable.representative
    weights = variable.diagonal - 2 * variable.row_means + variable.row_means.mean()
    if not 0 < (largest := np.abs(weights).max()) < math.inf:
        return 1.0
    weights /= largest
    return float(np.mean(weights**2) / max(weights.mean() ** 2, 1e-300))
