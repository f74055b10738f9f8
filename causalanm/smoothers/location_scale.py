"""A fit whose noise is wider or narrower according to the parents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.smoothers.fit import Fitter, over_resamples
from causalanm.smoothers.gam import GamFit

_ROUNDS = 2
# In median absolute residuals, 2.7 normal standard deviations: larger ones count as this.
_LARGEST = 4.0
# In logs: how far the spread may stray from its median, lest a few rows take all the weight.
_REACH = 3.5


def spread_scores(residuals: NDArray[np.floating]) -> Floats:
    """Each row's step in the log spread by Fisher scoring, which outliers do not sway."""
    sizes = np.abs(residuals)
    # Sorting is quicker than NumPy's median.
    n, ordered = sizes.shape[-1], np.sort(sizes)
    cap = _LARGEST * (ordered[..., [(n - 1) // 2]] + ordered[..., [n // 2]]) / 2 + 1e-12
    capped = np.minimum(sizes, cap)
    slope = np.mean(sizes * (sizes < cap), axis=-1, keepdims=True) + 1e-12
    return (capped - capped.mean(axis=-1, keepdims=True)) / slope


class LocationScaleFit:
    """y = f(parents) + spread(parents) × noise, where the log of the spread is a GAM.

    The two are fitted in turn. `residuals` are divided by the spread.
    """

    def __init__(self, parents: Floats, y: Floats, *, fitter: Fitter) -> None:
        self._mean = fitter(parents, y)
        sizes = np.abs(self._mean.residuals)
        start = np.log(sizes + 0.05 * np.median(sizes) + 1e-12)
        self._set_scale(parents, start)
        for _ in range(_ROUNDS):
            spread = self.spread(parents)
            self._mean = fitter(parents, y, spread=spread)
            self._set_scale(parents, np.log(spread) + spread_scores(self._mean.residuals))
        self.residuals = (y - self.predict(parents)) / self.spread(parents)
        self.dof, self.interpolates = self._mean.dof + self._scale.dof, self._mean.interpolates
        self.predicts_the_mean = self._mean.predicts_the_mean
        if self.interpolates:
            self.residuals = self._mean.residuals

    def _set_scale(self, parents: Floats, target: Floats) -> None:
        self._scale = GamFit(parents, target, robust=False, undersmoothed=True)
        logs = target - self._scale.residuals
        self._centre = float(np.median(logs))
        self._limits = np.clip(
            [logs.min() - self._centre, logs.max() - self._centre], -_REACH, _REACH
        )

    @property
    def estimator(self) -> Any:
        return self._mean.estimator

    def features(self, parents: Floats) -> Floats:
        return self._mean.features(parents)

    def predict(self, parents: Floats) -> Floats:
        return self._mean.predict(parents)

    def spread(self, parents: Floats) -> Floats:
        """The width of the noise, relative to its median width."""
        return np.exp(np.clip(self._scale.predict(parents) - self._centre, *self._limits))

    def regenerate(
        self, parents: Floats, noise: Floats, spread: Floats | None = None
    ) -> tuple[Floats, Floats]:
        values, residuals = self._mean.regenerate(
            parents, noise, over_resamples(self.spread, parents) if spread is None else spread
        )
        scores = spread_scores(residuals)
        correction = scores - self._scale.regenerate(parents, scores)[1]
        return values, residuals * np.exp(-correction)
