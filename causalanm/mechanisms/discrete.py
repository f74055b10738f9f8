"""A binary, ordinal or categorical node, with randomised quantile residuals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.ranks import even_shares
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Draw, Mechanism
from causalanm.smoothers.fit import side_by_side
from causalanm.smoothers.glm import LogisticFit, MultinomialFit, expit, log_sum_exp
from causalanm.smoothers.terms import NO_TERMS, Terms

Split = tuple[int, int, int]
"""(low, middle, high) divides the levels low:high into low:middle and middle:high."""

# A multinomial fit costs a GAM for each level, so more levels than this are only halved.
MOST_CHOICES = 12


def splits(counts: Indices, low: int, high: int) -> Iterator[Split]:
    if high - low > 1:
        below = np.cumsum(counts[low:high])
        middle = low + 1 + int(np.abs(2 * below[:-1] - below[-1]).argmin())
        yield low, middle, high
        yield from splits(counts, low, middle)
        yield from splits(counts, middle, high)


def _offsets(utilities: Floats | None, split: Split, n: int) -> Floats:
    """The log odds of a split's upper half under the multinomial fit, if there is one."""
    if utilities is None:
        return np.zeros(n)
    low, middle, high = split
    return log_sum_exp(utilities[middle:high]) - log_sum_exp(utilities[low:middle])


class Discrete(Mechanism):
    """The levels are halved again and again, and a logistic GAM gives the odds at each halving.

    With `multinomial`, those GAMs correct the odds that a multinomial GAM implies, which are not
    additive. A residual is a uniform point within the observed level's share of the fitted
    distribution, on the normal scale. If the fit is right, it is independent of the parents (Dunn
    and Smyth 1996).
    """

    form = Form("levels")

    def __init__(
        self,
        parents: Floats,
        y: Floats,
        uniforms: Floats,
        parent_steps: Floats,
        *,
        curved: bool = True,
        terms: Terms = NO_TERMS,
        multinomial: bool = False,
    ) -> None:
        from scipy.special import ndtri

        self._support, levels, counts = np.unique(y, return_inverse=True, return_counts=True)
        chosen = multinomial and 2 < len(counts) <= MOST_CHOICES
        self._choice = MultinomialFit(parents, levels, terms) if chosen else None
        self._fits, utilities = {}, self._utilities(parents)
        for split in splits(counts, 0, len(counts)):
            rows = (split[0] <= levels) & (levels < split[2])
            upper, offsets = levels[rows] >= split[1], _offsets(utilities, split, len(y))[rows]
            fit = LogisticFit(parents[:, rows], upper, offsets, curved=curved, terms=terms)
            self._fits[split] = fit
        chances = self.chances(parents)[1]
        self._own_chances = own = np.take_along_axis(chances, levels[None], axis=0)[0]
        upper = np.take_along_axis(chances.cumsum(axis=0), levels[None], axis=0)[0]
        self.residuals = ndtri(np.clip(upper - uniforms[0] * own, 1e-9, 1 - 1e-9))
        self.blurred = parent_steps > 0
        self.dof = sum(fit.dof for fit in self._fits.values())
        # Evenly spread, but in the residuals' order, which a series or a group needs.
        self._noise = even_shares(self.residuals)

    def _utilities(self, parents: Floats) -> Floats | None:
        return self._choice.utilities(parents) if self._choice else None

    @property
    def log_likelihood(self) -> float:
        return float(np.log(self._own_chances.clip(min=1e-9)).sum())

    def chances(self, parents: Floats) -> tuple[Floats, Floats]:
        n, utilities = parents.shape[1], self._utilities(parents)
        chances = np.ones((len(self._support), n))
        for (low, middle, high), fit in self._fits.items():
            upper = expit(fit.predictor(parents) + _offsets(utilities, (low, middle, high), n))
            chances[low:middle] *= 1 - upper
            chances[middle:high] *= upper
        return self._support, chances

    def mean(self, parents: Floats) -> Floats:
        return self._support @ self.chances(parents)[1]

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        below = self.chances(parents)[1].cumsum(axis=0)[:-1]
        return self._support[np.sum(rng.random(parents.shape[1]) >= below, axis=0)]

    def draw_intervals(
        self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's new value, the start and width of its refitted share, and its place there."""
        seen, exact = side_by_side(parents), side_by_side(exact_parents)
        noise, utilities = self._noise.take(rows).ravel(), self._utilities(exact)
        levels, start, width = np.zeros(rows.size, np.intp), np.zeros(rows.size), np.ones(rows.size)
        for (low, middle, high), fit in self._fits.items():
            # Each row waits at the lowest level that is still open to it.
            here = levels == low
            offsets = _offsets(utilities, (low, middle, high), rows.size)[here]
            lower, own = 1 - expit(fit.predictor(exact[:, here]) + offsets), noise[here]
            up = own >= lower
            noise[here] = (own - up * lower) / np.where(up, 1 - lower, lower).clip(min=1e-12)
            levels[here] = np.where(up, middle, low)
            counts = here.reshape(rows.shape).sum(axis=1)
            chance = fit.refitted_chance(seen[:, here], up, offsets, counts)
            start[here] += width[here] * up * (1 - chance)
            width[here] *= np.where(up, chance, 1 - chance)
        # What is left of the noise is uniform within the level, and keeps the rows' dependence.
        drawn = np.array([self._support[levels], start, width, noise]).reshape(4, *rows.shape)
        return drawn[0], drawn[1], drawn[2], drawn[3]

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        values, start, width, within = self.draw_intervals(parents, exact_parents, rows)
        return Draw(values, start + width * within)
