"""Transformation models, h(y) = f(parents) + noise with h rising, fitted from the ranks of y.

If the model holds, h takes each quantile of y to that of f plus independent noise. So h and f are
fitted in turn: h by matching those quantiles, and f by regression. A tied value stands for an
interval of h, under normal noise. Arrays have a row for each of several fits, which run together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import normal_scores
from causalanm.smoothers.entropy import entropy

Smoother = Callable[[Floats], Floats]
"""Takes targets, (n_fits, n) or (n,) for all, to their fitted values."""

# Ties count as intervals if they hide this share of the variance of the normal scores.
_COARSE = 0.003
_FARTHEST, _SMALLEST_CHANCE = 30.0, 1e-9
# Alternating creeps along the directions that h and f share, so each step of h is lengthened.
_OVERRELAXATION = 1.6


@dataclass(frozen=True, eq=False)
class Latent:
    """h(y) = `index` + noise. `gains` is the log likelihood above that of y's own distribution."""

    index: Floats
    gains: Floats
    low: Floats
    high: Floats
    """The ends of each row's interval of h(y), which are equal if it is not tied."""


def _density(x: Floats) -> Floats:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def _interval_chance(low: Floats, high: Floats) -> Floats:
    from scipy.special import ndtr

    # The lower tail keeps its digits, so an interval above zero is mirrored.
    sign = np.where(low > 0, -1.0, 1.0)
    return np.abs(ndtr(sign * high) - ndtr(sign * low))


def truncated_normal(low: Floats, high: Floats, uniforms: Floats) -> Floats:
    """The point of each interval below which lies this share of its standard normal chance."""
    from scipy.special import ndtr, ndtri

    sign = np.where(low > 0, -1.0, 1.0)
    start, end = ndtr(sign * low), ndtr(sign * high)
    return (sign * ndtri(start + uniforms * (end - start))).clip(low, high)


class Ranks:
    """A column as a transformation model sees it. `uniforms` break its ties."""

    def __init__(self, values: Floats, uniforms: Floats) -> None:
        self.n = len(values)
        self.distinct, self.levels, self.counts = np.unique(
            values, return_inverse=True, return_counts=True
        )
        self._order = np.lexsort((uniforms, self.levels))
        self.scores = np.empty(self.n)
        self.scores[self._order] = ordered = normal_scores(self.n)
        self.mean_scores = (np.bincount(self.levels, self.scores) / self.counts)[self.levels]
        self.coarse = bool(np.mean((self.scores - self.mean_scores) ** 2) > _COARSE)
        # A rank is an interval too, or two columns in one order would fit infinitely well.
        places = np.arange(self.n)
        self.scores[self._order] = np.interp(places + uniforms - 0.5, places, ordered)

    @cached_property
    def own_loss(self) -> float:
        """Minus the log likelihood of the levels under their own shares."""
        return float(-self.counts @ np.log(self.counts / self.n))


class Transformation:
    """h is linear in the normal score between `n_knots` knots, and matched on `n_draws` draws."""

    def __init__(self, ranks: Ranks, n_knots: int, n_draws: int) -> None:
        self._ranks, ordered = ranks, normal_scores(ranks.n)
        # The outer pieces are wider, as few rows lie there.
        edge = min(2.0, 0.7 * ordered[-1])
        self._knots = np.r_[ordered[0], np.linspace(-edge, edge, n_knots - 2), ordered[-1]]
        self._from_quantiles = np.linalg.pinv(self._hats(ordered))
        # These orders only pair each index with other rows' noise, so a fixed seed serves.
        stream = np.random.default_rng(0)
        self._orders = np.array([stream.permutation(ranks.n) for _ in range(n_draws)])

    def _hats(self, scores: Floats) -> Floats:
        return np.array([np.interp(scores, self._knots, row) for row in np.eye(len(self._knots))])

    def _quantiles(self, index: Floats, noise: Floats) -> Floats:
        """Of `index` plus independent `noise`, as the mean of several sorted draws."""
        index, noise = np.sort(index).astype(np.float32), np.sort(noise).astype(np.float32)
        # A draw and its mirror image have opposite errors.
        orders = [*self._orders, *(self._ranks.n - 1 - self._orders)]
        draws = sum(np.sort(index + noise.take(order, axis=-1)) for order in orders)
        return np.asarray(draws, np.float64) / len(orders)

    def fit_scores(self, smooth: Smoother, index: Floats, n_rounds: int) -> Latent:
        """For a column without notable ties. `index` is the fit to its normal scores."""
        ranks, widths = self._ranks, np.diff(self._knots)
        hats, values, heights = self._hats(ranks.scores), ranks.scores, self._knots
        for _ in range(n_rounds):
            matched = self._quantiles(index, values - index) @ self._from_quantiles
            slopes, wanted = np.diff(heights) / widths, np.diff(matched) / widths
            slopes = slopes * (wanted / slopes).clip(0.25, 4) ** _OVERRELAXATION
            heights = np.pad(np.cumsum(slopes * widths, axis=1), ((0, 0), (1, 0)))
            values = heights @ hats
            scale = values.std(axis=1, keepdims=True)
            centre = values.mean(axis=1, keepdims=True)
            heights, values = (heights - centre) / scale, (values - centre) / scale
            index = smooth(values)
        pieces = np.searchsorted(self._knots[1:-1], ranks.scores)
        jacobian = np.log(np.diff(heights) / widths) @ np.bincount(pieces, minlength=len(widths))
        gains = ranks.n * (entropy(ranks.scores) - entropy(values - index)) + jacobian
        return Latent(index, gains, values, values)

    @cached_property
    def _to_cuts(self) -> Floats | None:
        """From the knots to the bounds between levels, unless those are as few as the knots."""
        ends, ordered = np.cumsum(self._ranks.counts[:-1]), normal_scores(self._ranks.n)
        if len(ends) <= 2 * len(self._knots):
            return None
        return self._hats((ordered[ends - 1] + ordered[ends]) / 2)

    def _cuts(self, index: Floats) -> Floats:
        quantiles = self._quantiles(index, normal_scores(self._ranks.n))
        if self._to_cuts is None:
            ends = np.cumsum(self._ranks.counts[:-1])
            cuts = (quantiles[:, ends - 1] + quantiles[:, ends]).astype(np.float64) / 2
        else:
            heights = quantiles @ self._from_quantiles
            rises = np.maximum(np.diff(heights, prepend=-np.inf), 0.02)
            rises[:, 0] = heights[:, 0]
            cuts = np.cumsum(rises, axis=1) @ self._to_cuts
        return np.pad(cuts, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))

    def fit_intervals(self, smooth: Smoother, index: Floats, n_rounds: int) -> Latent:
        """For a column with ties. `index` is the fit to its mean normal scores.

        The noise is standard normal. Each round takes a scoring step in the scale, and a
        regression on the working response.
        """
        ranks = self._ranks
        index = index / ranks.mean_scores.var()
        index /= np.sqrt(1 - index.var(axis=1, keepdims=True).clip(max=0.85))
        for step in range(n_rounds + 2):
            cuts = self._cuts(index)
            low, high = cuts[:, ranks.levels], cuts[:, ranks.levels + 1]
            a, b = (np.clip(end - index, -_FARTHEST, _FARTHEST) for end in (low, high))
            chance = _interval_chance(a, b) + _SMALLEST_CHANCE / ranks.n
            if step > n_rounds:
                break
            at_a, at_b = _density(a) / chance, _density(b) / chance
            shift, stretch = at_a - at_b, b * at_b - a * at_a
            curvature = np.mean(
                stretch**2 + b * b * b * at_b - a * a * a * at_a, axis=1, keepdims=True
            )
            scale = (1 + stretch.mean(axis=1, keepdims=True) / curvature.clip(min=1e-6)).clip(
                0.5, 2
            )
            if step < n_rounds:
                information = np.mean(shift**2 + stretch, axis=1, keepdims=True).clip(min=0.05)
                index = smooth(index + shift / information)
            index = index * scale
        return Latent(index, np.log(chance).sum(axis=1) + ranks.own_loss, low, high)
