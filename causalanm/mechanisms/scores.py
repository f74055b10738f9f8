"""Every family's penalised likelihood for many parent sets at once, from series fits.

A family is scored by its gain over the node's own distribution, in nats. Jacobians cancel in that
gain, so all scales, and both directions of an edge, stand on one footing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices, Mask
from causalanm.mechanisms.form import Form, Scale
from causalanm.smoothers.entropy import ColumnEntropy, entropy
from causalanm.smoothers.humps import flatness
from causalanm.smoothers.location_scale import spread_scores
from causalanm.smoothers.series import COEFFICIENT_PENALTY, SeriesFit, SeriesFits, longer
from causalanm.smoothers.transformation import Latent, Ranks, Transformation, truncated_normal

Pair = tuple[int, int]

# In nats: the penalties for a fitted transformation, a curved link and a changing spread.
_MATCHING_PENALTY, _LINK_PENALTY, _SPREAD_PENALTY = 3.0, 7.0, 4.0
# The final form gets lower ones, also for a further pair and each of its products: a missed term
# rejects a true DAG, and a needless one costs only a little power.
_FINAL_LINK_PENALTY, _FINAL_SPREAD_PENALTY = 2.5, 2.0
_PAIR_PENALTY, _PER_PRODUCT, _MOST_PAIRS = 2.5, 0.7, 6
# In median absolute residuals: larger ones count as this.
_CAP = 4.0
# Noise is two branches if its `flatness` is below this; that of uniform noise is 1.8.
_BRANCHING = 1.6
# As a share of a sum of squares: far above the error of single precision.
_ROUNDING = 1e-8
_KNOTS, _DRAWS, _ROUNDS, _FINAL_ROUNDS = 8, 2, 2, 8
# The share of its entropy that a steep yes or no owes to its parents, and its rounds.
_STEEP, _STEEP_ROUNDS = 0.25, 6
_SPREAD_FUNCTIONS, _WIDEST_LOG_SPREAD = 4, 3.0


@dataclass(frozen=True, eq=False)
class Scored:
    """One scale's fits, with a row for each set. `gains` are net of all penalties."""

    scale: Scale
    gains: Floats
    fitted: Floats
    residuals: NDArray[np.floating]
    interactions: Indices
    lengths: Indices
    link: Floats | None = None
    spread: Floats | None = None
    """What a link and a changing spread gain, or would, before their own penalties."""


class Regressors:
    """The candidates' functions on some rows, ready for any target."""

    def __init__(self, functions: Sequence[Floats], n: int, interactions: bool = True) -> None:
        self._functions, self.n, self._interactions = functions, n, interactions
        self.n_candidates = len(functions)
        self.mean = SeriesFits(functions, n, interactions=interactions)

    @cached_property
    def spread(self) -> SeriesFits:
        short = [each[:_SPREAD_FUNCTIONS] for each in self._functions]
        return SeriesFits(short, self.n, interactions=False)

    def further_pairs(self, residuals: Floats, pairs: Sequence[Pair]) -> list[Pair]:
        """The pairs of all the candidates whose products explain some of `residuals`.

        The series fits judge a product as it stands, and miss one that correlated parents'
        curves partly mimic. Here each is first freed of those.
        """
        candidates = list(combinations(range(len(self._functions)), 2))

        def products(pair: Pair, count: int) -> Floats:
            left, right = (self._functions[each][:count] for each in pair)
            return (left[:, None] * right).reshape(-1, self.n)

        def gain(pair: Pair, count: int) -> float:
            own = products(pair, count)
            own = own - own @ given.T @ given
            # The sandwich form allows for noise whose size changes.
            scores = own * left
            sums, variance = scores.sum(axis=1), scores @ scores.T + 1e-9 * np.eye(len(own))
            return float(sums @ np.linalg.solve(variance, sums)) / 2 - _PER_PRODUCT * len(own)

        found, cap = list(pairs), _CAP * np.median(np.abs(residuals))
        while len(found) < _MOST_PAIRS and (rest := [p for p in candidates if p not in found]):
            columns = [np.ones((1, self.n)), *self._functions, *(products(p, 3) for p in found)]
            if 2 * sum(map(len, columns)) > self.n:
                break
            given = np.linalg.qr(np.concatenate(columns).T)[0].T
            left = residuals.clip(-cap, cap)
            left = left - given @ left @ given
            gains = [max(gain(pair, 2), gain(pair, 3)) for pair in rest]
            if max(gains) < _PAIR_PENALTY + math.log(len(candidates)):
                break
            found.append(rest[int(np.argmax(gains))])
        return found

    def on(self, rows: Mask) -> "Regressors":
        return Regressors(
            [each[:, rows] for each in self._functions], int(rows.sum()), self._interactions
        )


class _Smoother:
    """Series fits as a `Smoother`, which remembers the last one."""

    last: SeriesFit

    def __init__(
        self, fits: SeriesFits, sets: Indices, like: Indices, additive: bool = False
    ) -> None:
        self._fits, self._sets, self._like, self._additive = fits, sets, like, additive

    def __call__(self, targets: Floats) -> Floats:
        self.last = self._fits.fit(
            self._sets, targets, additive=self._additive, most=longer(self._like)
        )
        self._like = self.last.lengths
        return targets - self.last.residuals


def _with_link(regressors: Regressors, sets: Indices, scored: Scored) -> Scored:
    """Tukey's one degree of freedom: the square of the fit, less what the curves make of it."""
    index = scored.fitted - scored.fitted.mean(axis=1, keepdims=True)
    whole = index * index
    square = regressors.mean.fit(
        sets, whole, additive=True, most=longer(scored.lengths + 2)
    ).residuals
    # If the curves follow the square, its residuals are rounding error, which betrays the node.
    size = np.sum(square * square, axis=1) + _ROUNDING * np.sum(whole * whole + 1, axis=1)
    slope = np.sum(square * scored.residuals, axis=1) / size
    bend = slope[:, None] * square
    residuals = scored.residuals - bend
    gain = regressors.n * (entropy(scored.residuals) - entropy(residuals))
    link = gain > _LINK_PENALTY
    return replace(
        scored,
        gains=scored.gains + link * (gain - _LINK_PENALTY),
        residuals=np.where(link[:, None], residuals, scored.residuals),
        link=gain,
    )


def _with_spread(regressors: Regressors, sets: Indices, scored: Scored) -> Scored:
    """Two steps of Fisher scoring in the log spread, with the mean held fixed."""
    gains, spread = scored.gains.copy(), np.zeros(len(sets))
    scores = spread_scores(scored.residuals)
    first = regressors.spread.fit(sets, scores)
    promise = (
        regressors.n
        / 2
        * np.log(scores.var(axis=1) / (first.residuals.var(axis=1) + 1e-20) + 1e-20)
    )
    if (some := np.flatnonzero(promise - first.penalties > _FINAL_SPREAD_PENALTY / 2)).size:
        residuals = scored.residuals[some]
        logs = (scores[some] - first.residuals[some]).clip(-1.5, 1.5)
        target = logs + spread_scores(residuals * np.exp(-logs))
        second = regressors.spread.fit(sets[some], target)
        logs = (target - second.residuals).clip(-_WIDEST_LOG_SPREAD, _WIDEST_LOG_SPREAD)
        gain = regressors.n * (entropy(residuals) - entropy(residuals * np.exp(-logs)))
        # Two branches that part are what the reverse of a U-shaped effect looks like.
        branching = flatness(residuals * np.exp(-logs)) < _BRANCHING
        spread[some] = np.where(branching, 0.0, gain - logs.sum(axis=1) - second.penalties)
        earns, standardised = spread > _SPREAD_PENALTY, scored.residuals.copy()
        gains[earns] += spread[earns] - _SPREAD_PENALTY
        standardised[earns] = (residuals * np.exp(-logs))[earns[some]]
        scored = replace(scored, residuals=standardised)
    return replace(scored, gains=gains, spread=spread)


class OrderedScores:
    """The families of a column whose values have an order.

    `plain` has the column on the scales that need no fitting, with its ties jittered.
    """

    def __init__(
        self, regressors: Regressors, ranks: Ranks, uniforms: Floats, plain: dict[Scale, Floats]
    ) -> None:
        self._regressors, self._ranks, self._uniforms = regressors, ranks, uniforms
        self._plain = {scale: (y, ColumnEntropy(y)) for scale, y in plain.items()}

    @cached_property
    def _transformation(self) -> Transformation:
        return Transformation(self._ranks, _KNOTS, _DRAWS)

    def on_plain_scale(self, sets: Indices, scale: Scale) -> Scored:
        y, own_entropy = self._plain[scale]
        fit = self._regressors.mean.fit(sets, y, robust=True)
        gains = own_entropy.gains(fit.residuals) - fit.penalties
        return Scored(scale, gains, y - fit.residuals, fit.residuals, fit.interactions, fit.lengths)

    def on_normal_scores(self, sets: Indices) -> Scored:
        """With ties, this understates the gain, and serves as a start."""
        y = self._ranks.mean_scores if self._ranks.coarse else self._ranks.scores
        fit = self._regressors.mean.fit(sets, y)
        if self._ranks.coarse:
            gains = len(y) / 2 * np.log(y.var() / (fit.residuals.var(axis=1) + 1e-12))
        else:
            gains = len(y) * (entropy(y) - entropy(fit.residuals))
        return Scored(
            "monotone",
            gains - fit.penalties,
            y - fit.residuals,
            fit.residuals,
            fit.interactions,
            fit.lengths,
        )

    def _noise(self, latent: Latent) -> Floats:
        low, high = latent.low - latent.index, latent.high - latent.index
        return truncated_normal(low, high, self._uniforms).clip(-6, 6)

    def _transformed(self, sets: Indices, n_rounds: int = _ROUNDS) -> Scored:
        start = self.on_normal_scores(sets)
        smooth = _Smoother(self._regressors.mean, sets, start.lengths)
        latent: Latent
        if self._ranks.coarse:
            latent = self._transformation.fit_intervals(smooth, start.fitted, n_rounds)
            residuals = self._noise(latent) if len(self._ranks.counts) > 2 else latent.index[:, :0]
            gains = latent.gains - smooth.last.penalties
            return Scored("monotone", gains, latent.index, residuals, *smooth.last[2:])
        latent = self._transformation.fit_scores(smooth, start.fitted, n_rounds)
        gains = latent.gains - smooth.last.penalties - _MATCHING_PENALTY
        better = (gains > start.gains)[:, None]
        return Scored(
            "monotone",
            np.maximum(gains, start.gains),
            np.where(better, latent.index, start.fitted),
            np.where(better, smooth.last.residuals, start.residuals),
            np.where(better, smooth.last.interactions, start.interactions),
            np.where(better, smooth.last.lengths, start.lengths),
        )

    def _straight(self, sets: Indices) -> Floats:
        """With a line for each parent. Near a threshold, least squares keeps needless curves."""
        fits, lines = self._regressors.mean, np.ones_like(sets)

        def smooth(targets: Floats) -> Floats:
            return targets - fits.fit(sets, targets, additive=True, most=lines).residuals

        start = smooth(self._ranks.mean_scores)
        latent = self._transformation.fit_intervals(smooth, start, _STEEP_ROUNDS)
        return latent.gains - COEFFICIENT_PENALTY * sets.shape[1]

    def additive_gains(self, sets: Indices) -> Floats:
        """Where no other scale competes, the column's own entropy is a mere constant."""
        y = self._plain["identity"][0]
        fit = self._regressors.mean.fit(sets, y, robust=True)
        return len(y) * (entropy(y) - entropy(fit.residuals)) - fit.penalties

    def on_every_scale(self, sets: Indices, *, any_link: bool = False) -> Iterator[Scored]:
        """Simplest first, each with a link and a spread where those earn their penalty.

        One parent's curve needs no link, but without `any_link` an idle second parent buys one.
        """
        linked = any_link or sets.shape[1] > 1
        for scored in (
            *(self.on_plain_scale(sets, s) for s in self._plain),
            self._transformed(sets),
        ):
            if len(self._ranks.counts) > 2:
                scored = _with_link(self._regressors, sets, scored) if linked else scored
                scored = _with_spread(self._regressors, sets, scored)
            yield scored

    def gains(self, sets: Indices, curved: Mask | bool = True) -> Floats:
        """`curved` says which sets have a continuous parent."""
        gains = np.max([each.gains for each in self.on_every_scale(sets, any_link=True)], axis=0)
        # The odds of a yes or no near a threshold take more rounds to become as steep as they are.
        steep = curved & (gains > _STEEP * self._ranks.own_loss)
        if len(self._ranks.counts) == 2 and steep.any():
            bent = self._transformed(sets[steep], _STEEP_ROUNDS).gains
            gains[steep] = np.max([gains[steep], bent, self._straight(sets[steep])], axis=0)
        return np.asarray(gains, np.float64)

    def _without_idle_pairs(
        self, scored: Scored, pairs: list[Pair], residuals: Floats
    ) -> tuple[list[Pair], Floats]:
        """A ceiling mimics an interaction in the first rounds, so a longer additive fit decides."""
        sets, fits = np.arange(self._regressors.n_candidates)[None], self._regressors.mean
        latents, gains = [], []
        for additive in (True, False):
            smooth = _Smoother(fits, sets, scored.lengths, additive=additive)
            start = smooth(scored.fitted)
            latents.append(self._transformation.fit_intervals(smooth, start, _FINAL_ROUNDS))
            gains.append(float((latents[-1].gains - smooth.last.penalties)[0]))
        return (pairs, residuals) if gains[1] > gains[0] else ([], self._noise(latents[0])[0])

    def form(self, scored: Scored, *, final: bool = False) -> Form:
        """The form of the one set that was `scored`. The `final` one gets a closer look."""
        pairs = self._regressors.mean.pairs(scored.interactions[0])
        link, spread = (
            (_FINAL_LINK_PENALTY, _FINAL_SPREAD_PENALTY)
            if final
            else (_LINK_PENALTY, _SPREAD_PENALTY)
        )
        if final and scored.residuals.size:
            residuals = scored.residuals[0].astype(np.float64)
            if pairs and scored.scale == "monotone" and self._ranks.coarse:
                pairs, residuals = self._without_idle_pairs(scored, pairs, residuals)
            pairs = self._regressors.further_pairs(residuals, pairs)
        return Form(
            scored.scale,
            tuple(pairs),
            link=scored.link is not None and bool(scored.link[0] > link),
            spread=scored.spread is not None and bool(scored.spread[0] > spread),
        )
