"""P-values, critical values and tail estimates from draws of a null distribution.

Draws come as `excess`: each resampled statistic minus the observed one, exactly zero for a tie.
On many variables dHSIC is 1 plus a term so small that only the difference keeps its digits.
"""

import math

import numpy as np
from numpy.typing import NDArray

# Fewer equal draws than this could be chance. They count as equal within this share of the range.
_FEWEST_TIES, _TIE_SHARE = 5, 1e-4


def can_reject(excess: NDArray[np.float64], alpha: float) -> bool:
    """Whether the largest value that the statistic takes is rare enough to be rejected."""
    pooled = np.append(excess, 0.0)
    ties = int(np.count_nonzero(pooled >= pooled.max() - _TIE_SHARE * np.ptp(pooled)))
    return ties < _FEWEST_TIES or ties <= alpha * len(pooled)


def count_pvalue(excess: NDArray[np.float64]) -> float:
    """The share of resamples at least as extreme as the data, the data counted among them."""
    return (1 + int(np.count_nonzero(excess >= 0))) / (1 + len(excess))


def max_t_pvalues(scores: NDArray[np.float64], largest: NDArray[np.float64]) -> NDArray[np.float64]:
    """Westfall and Young's adjustment: each of `scores` against the `largest` of each resample."""
    return (1 + len(largest) - np.searchsorted(np.sort(largest), scores)) / (1 + len(largest))


def critical_value(null_distribution: NDArray[np.float64], alpha: float) -> float:
    """The value that a statistic must exceed to be rejected; infinite if none would be."""
    rank = math.ceil((len(null_distribution) + 1) * (1 - alpha) - 1e-9)
    if rank > len(null_distribution):
        return math.inf
    return float(np.partition(null_distribution, rank - 1)[rank - 1])


def combined_pvalue(excess: NDArray[np.float64]) -> float:
    """One p-value for several statistics, the columns of `excess`, drawn on the same resamples.

    The data and each resample are scored alike, by their most extreme rank in any column, so the
    p-value is exact. Equal ranks are split by the largest standard score; otherwise the smallest
    p-value would grow with the number of columns.
    """
    pooled = np.vstack([np.zeros(excess.shape[1]), excess])
    at_least = [len(pooled) - np.searchsorted(np.sort(column), column) for column in pooled.T]
    best_rank = np.min(at_least, axis=0)
    spread = pooled.std(axis=0)
    score = ((pooled - pooled.mean(axis=0)) / np.where(spread > 0, spread, 1)).max(axis=1)
    extreme = (best_rank < best_rank[0]) | ((best_rank == best_rank[0]) & (score >= score[0]))
    return float(extreme.mean())


def log10_tail_estimate(statistic: float, excess: NDArray[np.float64]) -> float:
    """`log10_gamma_tail` for a statistic beyond every draw, where counting says no more."""
    return log10_gamma_tail(statistic, -float(excess.mean()), float(excess.std()))


def log10_gamma_tail(statistic: float, shortfall: float, spread: float) -> float:
    """log10 of the chance of exceeding `statistic`, for a gamma law whose mean falls short of it.

    The leading saddlepoint term is close enough in the tail, and it never underflows.
    """
    if spread == 0 or shortfall <= spread:
        return 0.0
    # An exponential law is the most skewed that is fitted, as the mean may lie near zero.
    mean = max(statistic - shortfall, spread)
    ratio = shortfall / mean
    deviance = (mean / spread) ** 2 * (ratio - math.log1p(ratio))
    return (-deviance - math.log(math.sqrt(2 * math.pi) * shortfall / spread)) / math.log(10)
