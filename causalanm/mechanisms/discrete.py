"""A binary, ordinal or categorical node, with randomised quantile residuals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.mechanism import Draw, Mechanism
from causalanm.smoothers.fit import side_by_side
from causalanm.smoothers.logistic import LogisticFit

Split = tuple[int, int, int]
"""(low, middle, high) divides the levels low:high into low:middle and middle:high."""


def splits(counts: NDArray[np.intp], low: int, high: int) -> Iterator[Split]:
    if high - low > 1:
        below = np.cumsum(counts[low:high])
        middle = low + 1 + int(np.abs(2 * below[:-1] - below[-1]).argmin())
        yield low, middle, high
        yield from splits(counts, low, middle)
        yield from splits(counts, middle, high)


class Discrete(Mechanism):
    """The levels are halved again and again, and a logistic GAM gives the odds at each halving.

    A residual is a uniform point within the observed level's share of the fitted distribution, on
    the normal scale. If the fit is right, it is independent of the parents (Dunn and Smyth 1996).
    """

    estimator = None

    def __init__(
        self, parents: Floats, y: Floats, uniforms: Floats, parent_steps: Floats, *, curved: bool
    ) -> None:
        from scipy.special import ndtri

        self.support, levels, counts = np.unique(y, return_inverse=True, return_counts=True)
        self._fits = {}
        for low, middle, high in splits(counts, 0, len(counts)):
            rows = (low <= levels) & (levels < high)
            fit = LogisticFit(parents[:, rows], levels[rows] >= middle, curved=curved)
            self._fits[low, middle, high] = fit
        chances = self.probabilities(parents)
        own = np.take_along_axis(chances, levels[None], axis=0)[0]
        upper = np.take_along_axis(chances.cumsum(axis=0), levels[None], axis=0)[0]
        self.residuals = ndtri(np.clip(upper - uniforms[0] * own, 1e-9, 1 - 1e-9))
        self.blurred = parent_steps > 0
        self.dof = sum(fit.dof for fit in self._fits.values())
        self._own_chances = own
        # Evenly spread, but in the residuals' order, which a series or a group needs.
        self._noise = (np.argsort(np.argsort(self.residuals)) + 0.5) / len(y)

    @property
    def log_likelihood(self) -> float:
        return float(np.log(self._own_chances.clip(min=1e-9)).sum())

    def probabilities(self, parents: Floats) -> Floats:
        """The chance of each value in `support`, in the shape (n_values, n)."""
        chances = np.ones((len(self.support), parents.shape[1]))
        for (low, middle, high), fit in self._fits.items():
            upper = fit.chance(parents)
            chances[low:middle] *= 1 - upper
            chances[middle:high] *= upper
        return chances

    def features(self, parents: Floats) -> Floats:
        return parents.T

    def predict(self, parents: Floats) -> Floats:
        return self.support @ self.probabilities(parents)

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        seen, exact = side_by_side(parents), side_by_side(exact_parents)
        noise = self._noise.take(rows).ravel()
        levels, start, width = np.zeros(rows.size, np.intp), np.zeros(rows.size), np.ones(rows.size)
        for (low, middle, _), fit in self._fits.items():
            # Each row waits at the lowest level that is still open to it.
            here = levels == low
            lower, own = 1 - fit.chance(exact[:, here]), noise[here]
            up = own >= lower
            noise[here] = (own - up * lower) / np.where(up, 1 - lower, lower).clip(min=1e-12)
            levels[here] = np.where(up, middle, low)
            counts = here.reshape(rows.shape).sum(axis=1)
            chance = fit.refitted_chance(seen[:, here], up, counts)
            start[here] += width[here] * up * (1 - chance)
            width[here] *= np.where(up, chance, 1 - chance)
        # What is left of the noise is uniform within the level, and keeps the rows' dependence.
        residuals = start + width * noise
        return Draw(self.support[levels].reshape(rows.shape), residuals.reshape(rows.shape))
