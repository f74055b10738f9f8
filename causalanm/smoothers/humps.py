"""A fit for noise with two humps, such as an unrecorded yes-or-no cause adds.

Least squares errs by as much as the humps are apart, which smears them differently along the curve.
Taking each row's hump off first leaves an error as small as the humps are narrow.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.smoothers.fit import Fit, Fitter
from causalanm.smoothers.gam import GamFit

_FLAT = 2.25
# In standard deviations within a hump. The halves of uniform noise are 3.5 apart.
_APART = 5.5
_ROUNDS = 12


def flatness(residuals: NDArray[np.floating]) -> Floats:
    """Kurtosis less squared skewness: 3 for normal noise, 1.8 for uniform, and 1 for two points."""
    scores = residuals - residuals.mean(axis=-1, keepdims=True, dtype=np.float64)
    scores /= scores.std(axis=-1, keepdims=True) + 1e-12
    squares = scores * scores
    return np.mean(squares * squares, axis=-1) - np.mean(squares * scores, axis=-1) ** 2


def may_have_humps(residuals: NDArray[np.floating]) -> bool:
    return bool(flatness(residuals) < _FLAT)


def _centres(residuals: Floats) -> tuple[float, float]:
    """The best two means."""
    ordered, n = np.sort(residuals - residuals.mean()), len(residuals)
    below = np.arange(1, n)
    split = int(np.argmax(np.cumsum(ordered)[:-1] ** 2 / (below * (n - below)))) + 1
    return ordered[:split].mean() + residuals.mean(), ordered[split:].mean() + residuals.mean()


def _nearest(centres: tuple[float, float], residuals: Floats) -> Floats:
    return np.where(residuals > sum(centres) / 2, centres[1], centres[0])


class HumpedFit:
    """`inner` was fitted to the node less the centre of each row's hump."""

    interpolates = predicts_the_mean = False

    def __init__(self, inner: Fit, centres: tuple[float, float], offsets: Floats) -> None:
        self._inner, self._centres = inner, centres
        self.residuals, self.dof = inner.residuals + offsets, inner.dof + 2

    @property
    def estimator(self) -> Any:
        return self._inner.estimator

    def features(self, parents: Floats) -> Floats:
        return self._inner.features(parents)

    def predict(self, parents: Floats) -> Floats:
        return self._inner.predict(parents)

    def regenerate(
        self, parents: Floats, noise: Floats, spread: Floats | None = None
    ) -> tuple[Floats, Floats]:
        offsets = _nearest(self._centres, noise)
        values, residuals = self._inner.regenerate(parents, noise - offsets)
        return values + offsets, residuals + offsets


def allowing_for_humps(fitter: Fitter, parents: Floats, y: Floats) -> Fit:
    """`fitter`'s GAM or, if its noise falls into two humps, one that knows each row's."""
    fit = fitter(parents, y)
    if not (isinstance(fit, GamFit) and may_have_humps(fit.residuals)):
        return fit
    smooth, tries = fit.smoother(), []
    # A rough start can follow one hump for a stretch, so a stiff one is tried as well.
    for start in (smooth, fit.smoother(stiffness=300)):
        residuals = y - start(y)
        for _ in range(_ROUNDS):
            offsets = _nearest(centres := _centres(residuals), residuals)
            residuals = y - smooth(y - offsets)
        tries.append(((centres[1] - centres[0]) / (residuals - offsets).std(), centres, offsets))
    apart, centres, offsets = max(tries, key=lambda each: each[0])
    if apart * np.sqrt(1 - min(fit.dof / len(y), 1)) < _APART:
        return fit
    return HumpedFit(fitter(parents, y - offsets), centres, offsets)
