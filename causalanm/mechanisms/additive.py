"""A continuous node: a function of its parents plus noise, perhaps rounded."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.mechanism import Draw, Mechanism
from causalanm.resampling.streams import permutations
from causalanm.smoothers.entropy import entropy
from causalanm.smoothers.fit import (
    MOST_BATCHED_CELLS,
    Fitter,
    continued,
    over_resamples,
    within_range,
)
from causalanm.smoothers.location_scale import LocationScaleFit
from causalanm.tables.scaling import robust_spread, rounded

_SHARPENING_ROUNDS, _SHARPENING_REFITS = 3, 12
# In spreads of the residuals: the node's step, and the error from a parent's, that count.
_COARSE_STEP, _NOTABLE_ROUNDING_ERROR = 0.3, 0.15
# A parent whose rounding would cause this many times the residuals' spread was never rounded.
_IMPOSSIBLE_ROUNDING_ERROR = 1.3
# Children of a rounded cause share its rounding error, by an amount that rests on their slopes.
# Rounding flattens those, and few rows leave them uncertain, so resamples magnify the error.
_BLUR, _BLUR_OF_FEW_ROWS = 1.03, 1.3


class Additive(Mechanism):
    """Coarsely rounded values are jittered across their step, and resamples are rounded alike."""

    def __init__(
        self,
        parents: Floats,
        y: Floats,
        uniforms: Floats,
        parent_steps: Floats,
        *,
        fitter: Fitter,
        step: float,
        chosen: bool = False,
    ) -> None:
        """`chosen` is false for a model that the user asserted, which is taken as it stands."""
        self._chosen = chosen
        self._parents, self._origin = parents, float(y[0])
        jitter, self._fresh_jitter = step * (uniforms - 0.5)
        self.fit = fitter(parents, y)
        self._step = step if step > _COARSE_STEP * robust_spread(self.fit.residuals) else 0.0
        if self._step:
            self.fit = fitter(parents, y + jitter)
        self.residuals, self.dof = self.fit.residuals, self.fit.dof
        self.interpolates = self.fit.interpolates
        self._jitter = jitter
        self._offsets = np.outer(parent_steps, uniforms[1, ::-1] - 0.5)
        self.blurred = np.array([self._is_blurred(*each) for each in enumerate(parent_steps)])

    @cached_property
    def log_likelihood(self) -> float:
        spread = self.spread(self._parents)
        smeared = self.residuals if self._step else self.residuals + self._jitter / spread
        return -len(smeared) * float(entropy(smeared)) - float(np.log(spread).sum())

    def spread(self, parents: Floats) -> Floats:
        if isinstance(self.fit, LocationScaleFit):
            return self.fit.spread(parents)
        return np.ones(parents.shape[1])

    def _is_blurred(self, feature: int, step: float) -> bool:
        """Whether the parent's rounding could account for a notable part of the residuals.

        A count or a set dose lies on a grid too, and shows itself by residuals too small for that.
        """
        if not step:
            return False
        half = step / 2 * (np.arange(len(self._parents)) == feature)[:, None]
        rise = self.centre(self._parents + half) - self.centre(self._parents - half)
        error = np.abs(rise) / np.sqrt(12) / self.spread(self._parents)
        steep = error >= np.quantile(error, 0.75)
        share = np.median(error[steep]) / (robust_spread(self.residuals[steep]) + 1e-12)
        return bool(_NOTABLE_ROUNDING_ERROR < share < _IMPOSSIBLE_ROUNDING_ERROR)

    @cached_property
    def noise(self) -> Floats:
        """Noise which, once fitted, leaves residuals distributed like the observed ones.

        Fitting shrinks the noise and blurs its edges. Resampling the residuals themselves would do
        that twice, and understate the null for noise with a sharp edge, such as uniform.
        """
        target = noise = np.sort(self.residuals)
        refits = range(_SHARPENING_REFITS)
        at_once = len(refits) if self._parents.size <= MOST_BATCHED_CELLS else 1
        parents = np.repeat(self._parents[None], at_once, axis=0)
        exact = parents + self._offsets * self.blurred[:, None] if self.blurred.any() else parents
        # These orders only average over where the noise falls, so a fixed seed serves.
        rows = permutations(0, refits, range(1), len(target))[:, 0]
        for _ in range(_SHARPENING_ROUNDS):
            refitted = np.empty(rows.shape)
            for start in refits[::at_once]:
                own = rows[start : start + at_once]
                draw = self._draw(parents, exact, noise[own], own)
                refitted[start : start + at_once] = np.sort(draw.residuals, axis=1)
            noise = np.sort(noise + target - np.median(refitted, axis=0, overwrite_input=True))
        return noise[np.argsort(np.argsort(self.residuals))]

    @property
    def estimator(self) -> Any:
        return self.fit.estimator

    def features(self, parents: Floats) -> Floats:
        return self.fit.features(parents)

    def centre(self, parents: Floats) -> Floats:
        """The fitted function, which lies nearer the mode of skewed noise than its mean."""
        return self.fit.predict(parents)

    def continued(self, parents: Floats) -> tuple[Floats, Floats]:
        """The centre and the spread. Past the data, a chosen form follows its last trend."""
        if not self._chosen:
            return self.centre(parents), self.spread(parents)
        inside = within_range(self._parents, parents)
        return continued(self.centre, self._parents, parents), self.spread(inside)

    def mean(self, parents: Floats) -> Floats:
        centre, spread = self.continued(parents)
        return centre if self.fit.predicts_the_mean else centre + spread * self._mean_residual

    @cached_property
    def _mean_residual(self) -> float:
        return float(np.average(self.residuals, weights=self.spread(self._parents)))

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        centre, spread = self.continued(parents)
        return centre + spread * rng.choice(self.residuals, parents.shape[1])

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        return self._draw(parents, exact_parents, self.noise.take(rows), rows)

    def _draw(
        self, parents: Floats, exact_parents: Floats, noise: Floats, rows: NDArray[np.int32]
    ) -> Draw:
        if not self._step and not self.blurred.any():
            return Draw(*self.fit.regenerate(parents, noise))
        spread = over_resamples(self.spread, parents)
        if self._chosen:
            blur = _BLUR + _BLUR_OF_FEW_ROWS / math.sqrt(parents.shape[-1])
            exact_parents = parents + blur * (exact_parents - parents)
        values = jittered = exact = over_resamples(self.centre, exact_parents) + spread * noise
        if self._step:
            values = rounded(exact, self._origin, self._step)
            jittered = values + self._fresh_jitter.take(rows)
        as_noise = (jittered - over_resamples(self.centre, parents)) / spread
        return Draw(
            values, self.fit.regenerate(parents, as_noise)[1], exact if self._step else None
        )
