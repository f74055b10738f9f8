"""A node that is additive on another scale: a logarithm, or any rising function of its values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.additive import Additive
from causalanm.mechanisms.mechanism import Draw, Mechanism
from causalanm.smoothers.entropy import entropy
from causalanm.smoothers.gam import GamFit
from causalanm.smoothers.transformation import Ranks, Transformation, truncated_normal
from causalanm.tables.scaling import Scale

_ROUNDS, _DRAWN_CELLS, _MOST_DRAWS = 8, 12_000, 16
_N_NOISE_QUANTILES = 64


@dataclass(frozen=True, eq=False)
class Rescaling:
    """h and its inverse, given at the node's distinct `values`, and h of each row, standardised."""

    values: Floats
    heights: Floats
    latent: Floats
    cuts: Floats | None = None
    """Where h passes from one value to the next, if tied values stand for intervals."""
    gain: float | None = None
    """With intervals, their log likelihood above that of the values' own shares."""
    zero: float | None = None
    """If h is the logarithm, the standard value at which it begins."""

    def continued_inverse(self, latent: Floats) -> Floats:
        """The inverse, which for a logarithm is known beyond the observed values too."""
        if self.zero is None:
            return self.inverse(latent)
        low, high = np.log(self.values[[0, -1]] - self.zero)
        share = (latent - self.heights[0]) / np.ptp(self.heights)
        return self.zero + np.exp(low + share * (high - low))

    def inverse(self, latent: Floats) -> Floats:
        if self.cuts is None:
            return np.interp(latent, self.heights, self.values)
        return self.values.take(np.searchsorted(self.cuts, latent))

    @classmethod
    def of(
        cls, y: Floats, latent: Floats, cuts: Floats | None = None, gain: float | None = None
    ) -> "Rescaling":
        scale = Scale.of(latent)
        values, levels, counts = np.unique(y, return_inverse=True, return_counts=True)
        heights = np.bincount(levels, latent := scale.apply(latent)) / counts
        return cls(values, heights, latent, None if cuts is None else scale.apply(cuts), gain)

    @classmethod
    def fitted(cls, y: Floats, uniforms: Floats, fitter: Callable[[Floats], GamFit]) -> "Rescaling":
        """The rising function under which `fitter`'s model holds best.

        A tied row gets a random point of its interval, as likely as the fit makes it. If the model
        holds, the result is a sample of f plus normal noise, and can be treated as data.
        """
        ranks = Ranks(y, uniforms)
        start = ranks.mean_scores if ranks.coarse else ranks.scores
        least_squares = fitter(start).smoother()

        def smooth(targets: Floats) -> Floats:
            return least_squares(targets.ravel())[None]

        n_knots = int(np.clip(round(1.4 * len(y) ** 0.3), 6, 24))
        n_draws = int(np.clip(_DRAWN_CELLS // len(y), 2, _MOST_DRAWS))
        transformation = Transformation(ranks, n_knots, n_draws)
        if not ranks.coarse:
            return cls.of(y, transformation.fit_scores(smooth, smooth(start), _ROUNDS).low[0])
        fit = transformation.fit_intervals(smooth, smooth(start), _ROUNDS)
        (index,), (low,), (high,) = fit.index, fit.low, fit.high
        latent = index + truncated_normal(low - index, high - index, uniforms).clip(-7, 7)
        cuts = high[np.unique(y, return_index=True)[1][:-1]]
        return cls.of(y, latent, cuts, float(fit.gains[0]))


class Transformed(Mechanism):
    """`inner` is the mechanism of h(node). Resamples refit it, and keep h as it is."""

    def __init__(
        self, parents: Floats, y: Floats, rescaling: Rescaling, inner: Additive, source: Mechanism
    ) -> None:
        self._parents, self._y, self._source = parents, y, source
        self._rescaling, self._inner = rescaling, inner
        self.residuals, self.blurred, self.dof = inner.residuals, inner.blurred, inner.dof
        self.form = inner.form

    @cached_property
    def log_likelihood(self) -> float:
        gain = self._rescaling.gain
        if gain is None:
            own = -len(self._y) * float(entropy(self._rescaling.latent))
            gain = self._inner.log_likelihood - own
        elif self.form.spread:
            # The intervals were fitted with noise of one size.
            even = self._rescaling.latent - self._inner.centre(self._parents)
            gain += self._inner.log_likelihood + len(even) * float(entropy(even))
        return self._source.log_likelihood + gain

    @property
    def estimator(self) -> Any:
        return self._inner.estimator

    def features(self, parents: Floats) -> Floats:
        return self._inner.features(parents)

    def transformed(self, values: Floats) -> Floats:
        return np.interp(values, self._rescaling.values, self._rescaling.heights)

    @cached_property
    def _noise_quantiles(self) -> list[Floats]:
        ordered = np.sort(self._inner.residuals)
        return np.array_split(ordered, min(_N_NOISE_QUANTILES, len(ordered)))

    def _smeared(self, parents: Floats) -> Floats:
        """Duan's estimate: the inverse of h, averaged over the noise."""
        centre, spread = self._inner.continued(parents)
        inverse, parts = self._rescaling.continued_inverse, self._noise_quantiles
        total = sum(len(part) * inverse(centre + spread * part.mean()) for part in parts)
        return np.asarray(total) / len(self._y)

    @cached_property
    def _calibration(self) -> float:
        """The quantiles miss the far tail, which this factor on the rise restores."""
        floor = self._rescaling.values[0]
        return float((self._y.mean() - floor) / (self._smeared(self._parents).mean() - floor))

    def mean(self, parents: Floats) -> Floats:
        floor, ceiling = self._rescaling.values[[0, -1]]
        mean = floor + self._calibration * (self._smeared(parents) - floor)
        return np.minimum(mean, ceiling) if self._rescaling.zero is None else mean

    def chances(self, parents: Floats) -> tuple[Floats, Floats]:
        from scipy.special import ndtr

        heights, cuts = self._rescaling.heights, self._rescaling.cuts
        cuts = (heights[1:] + heights[:-1]) / 2 if cuts is None else cuts
        spread = self._inner.continued(parents)[1] * self._inner.noise.std()
        below = ndtr((cuts[:, None] - self._inner.mean(parents)) / spread)
        return self._rescaling.values, np.diff(below, axis=0, prepend=0, append=1)

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        return self._rescaling.continued_inverse(self._inner.sample(parents, rng))

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        draw = self._inner.draw(parents, exact_parents, rows)
        return Draw(self._rescaling.inverse(draw.values), draw.residuals)
