"""A node that counts events: Poisson or negative binomial, with randomised quantile residuals."""

import math

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.jit import compiled
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Draw, Mechanism, Source
from causalanm.smoothers.fit import side_by_side
from causalanm.smoothers.glm import LARGEST_MEAN, CountFit
from causalanm.smoothers.terms import Terms
from causalanm.smoothers.transformation import Ranks
from causalanm.tables.coding import Coding

_LARGEST_DRAW = 100 * LARGEST_MEAN


def could_be_counts(y: Floats, coding: Coding) -> bool:
    raw = coding.restore(y)
    whole = raw.min() >= 0 and raw.max() <= LARGEST_MEAN and np.array_equal(raw, np.rint(raw))
    return bool(whole and coding.support is None)


@compiled
def _climb(
    means: Floats, dispersion: float, counts: Floats, shares: Floats, below: Floats, own: Floats
) -> None:
    """Sum each row's chances up to its count, or until they pass its share; `counts` gets the end.

    `own` receives the chance of that count, and `below` that of all smaller ones.
    """
    for row in range(len(means)):
        mean, count, total = means[row], 0.0, 0.0
        chance = math.exp(-math.log1p(dispersion * mean) / dispersion if dispersion else -mean)
        ratio = mean / (1 + dispersion * mean)
        while count < counts[row] and total + chance <= shares[row]:
            total += chance
            chance *= ratio * (1 + dispersion * count) / (count + 1)
            count += 1
        counts[row], below[row], own[row] = count, total, chance


def intervals(means: Floats, dispersion: float, counts: Floats) -> tuple[Floats, Floats]:
    """The chance of less than each of `counts`, and that of exactly as many."""
    below, own = np.empty((2, len(means)))
    _climb(means, dispersion, counts.copy(), np.full(len(means), np.inf), below, own)
    return below, own


def quantiles(means: Floats, dispersion: float, shares: Floats) -> tuple[Floats, Floats]:
    """The count whose interval holds each of `shares`, and the place in it, from 0 to 1."""
    counts, (below, own) = np.full(len(means), _LARGEST_DRAW), np.empty((2, len(means)))
    _climb(means, dispersion, counts, shares, below, own)
    return counts, (shares - below) / (own + 1e-300)


class Counts(Mechanism):
    """No transformation gives counts noise of one shape, and thousands of rows show that."""

    form = Form("counts")

    def __init__(
        self,
        parents: Floats,
        y: Floats,
        uniforms: Floats,
        coding: Coding,
        blurred: Mask,
        terms: Terms,
    ) -> None:
        from scipy.special import ndtri

        counts, self._scale, self.blurred = coding.restore(y), coding.scale, blurred
        self._fit = fit = CountFit(parents, counts, terms)
        self._range = parents.min(axis=1)[:, None], parents.max(axis=1)[:, None]
        means = fit.means(parents)
        below, own = intervals(means, fit.dispersion, counts)
        self.residuals = ndtri(np.clip(below + uniforms[0] * own, 1e-9, 1 - 1e-9))
        self.dof, self._calibration = fit.dof + 1, counts.mean() / means.mean()
        # The column's own shares flatter it by half a nat for each value.
        ranks = Ranks(y, uniforms[0])
        gain = np.log(own.clip(min=1e-9)).sum() + ranks.own_loss + len(ranks.counts) / 2
        self._log_likelihood = Source(y, coding, uniforms).log_likelihood + float(gain)
        self._noise = (np.argsort(np.argsort(self.residuals)) + 0.5) / len(y)

    @property
    def log_likelihood(self) -> float:
        return self._log_likelihood

    def _means(self, parents: Floats) -> Floats:
        """Past the data they stay as they are, since an exponential trend would run away."""
        return self._calibration * self._fit.means(parents.clip(*self._range))

    def mean(self, parents: Floats) -> Floats:
        return self._scale.apply(self._means(parents))

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        shares = rng.random(parents.shape[1:])
        return self._scale.apply(quantiles(self._means(parents), self._fit.dispersion, shares)[0])

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        fit, shares = self._fit, self._noise.take(rows).ravel()
        counts, places = quantiles(fit.means(side_by_side(exact_parents)), fit.dispersion, shares)
        means = fit.refitted_means(side_by_side(parents), counts, rows.shape[1])
        below, own = intervals(means, fit.dispersion, counts)
        values, residuals = self._scale.apply(counts), below + places * own
        return Draw(values.reshape(rows.shape), residuals.reshape(rows.shape))
