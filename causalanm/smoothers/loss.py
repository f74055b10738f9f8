"""Huber's loss, with its quadratic part placed where the noise is densest.

An inefficient fit leaves errors in the residuals that depend on the parents, and the refit null
can mimic those only roughly. So the loss follows the noise: nearly least squares for light tails,
narrower for heavy ones, and moved onto the steep side for skewed ones. A symmetric loss rejects
a true DAG with lognormal noise two to three times too often at 100 rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.tables.scaling import robust_spread

# The 5-95% range over the quartile range (normal 2.4, t3 3.1, Cauchy 6.3), and the share of the
# residuals in each tail that is then downweighted.
_TAIL_WEIGHTS, _TAIL_SHARES = (2.7, 3.5, 5.0), (0.0, 0.16, 0.25)
# Decile skewness (exponential 0.46, lognormal 0.57) over which the window moves to the steep
# side, and the quantiles between which it ends up.
_SKEWNESS, _STEEP_SIDE = (0.15, 0.45), (0.02, 0.5)
# Two heavy tails often look skewed by chance, so the steep side's own tail weight must be low.
_STEEP_TAIL_WEIGHTS = (2.8, 4.0)
# In quartile ranges from the median, 2.5 normal standard deviations: outliers never count in full.
_WIDEST = 1.85
# In standard units. Residuals below this are mostly the error of the spline, which must be fitted.
_NARROWEST = 1e-4


@dataclass(frozen=True)
class Loss:
    """Quadratic for residuals between `low` < 0 < `high`, and linear beyond."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def width(self) -> float:
        return self.high - self.low

    def pull(self, residuals: Floats) -> Floats:
        """The loss's derivative."""
        return np.minimum(np.maximum(residuals, self.low), self.high)

    def weights(self, residuals: Floats) -> Floats:
        """The weights under which least squares has the same derivative."""
        return 1 / np.maximum(1, np.maximum(residuals / self.low, residuals / self.high))

    @classmethod
    def suited_to(cls, residuals: Floats, inflation: float) -> "Loss":
        """The loss for noise shaped like `residuals`, and `inflation` times as wide."""
        ordered = np.sort(residuals)

        def quantile(share: float) -> float:
            return float(ordered[round(share * (len(ordered) - 1))])

        mirrored = quantile(0.9) + quantile(0.1) < 2 * quantile(0.5)
        if mirrored:
            ordered = -ordered[::-1]
        q05, q10, q25, median, q75, q90, q95 = map(
            quantile, (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
        )
        spread = max(robust_spread(ordered - median), _NARROWEST)
        if min(median - q25, q75 - median) < 0.05 * spread:
            # The quartiles of heavily tied or absent noise say nothing of its shape.
            return cls(-spread * inflation, spread * inflation)
        tail = np.interp((q95 - q05) / (q75 - q25), _TAIL_WEIGHTS, _TAIL_SHARES)
        shift = np.interp((q90 + q10 - 2 * median) / (q90 - q10), _SKEWNESS, (0, 1))
        shift *= np.interp((median - q05) / (median - q25), _STEEP_TAIL_WEIGHTS, (1, 0))
        low = quantile(tail + shift * (_STEEP_SIDE[0] - tail))
        high = quantile(1 - tail + shift * (_STEEP_SIDE[1] - 1 + tail))
        low, high = (
            max(low, median - _WIDEST * (q75 - q25)),
            min(high, median + _WIDEST * (q75 - q25)),
        )
        # With zero at the clipped mean, the intercept settles where this window lies.
        centre = float(ordered.clip(low, high).mean())
        low, high = (low - centre) * inflation, (high - centre) * inflation
        return cls(-high, -low) if mirrored else cls(low, high)
