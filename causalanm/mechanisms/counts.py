"""A node that counts events: Poisson or negative binomial, with randomised quantile residuals."""

import math

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.jit import compiled
from causalanm.compute.ranks import even_shares
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Draw, Mechanism, Source
from causalanm.smoothers.entropy import ColumnEntropy
from causalanm.smoothers.fit import continued, side_by_side
from causalanm.smoothers.glm import LARGEST_MEAN, CountFit
from causalanm.smoothers.series import COEFFICIENT_PENALTY
from causalanm.smoothers.terms import Terms
from causalanm.tables.coding import Coding

# The fewest rows that show a ceiling.
_PILE = 5
_SPARSE = 0.04
_SLACK, _LARGE, _LEAST_SKEW = 0.35, 20, 0.2
_LARGEST_DRAW = 100 * LARGEST_MEAN
# A trend that is continued past the data stops at a mean of a thousand million.
_LARGEST_LOG = math.log(1e9)


def could_be_counts(y: Floats, coding: Coding) -> bool:
    """Small whole numbers that do not pile up at a ceiling."""
    raw = coding.restore(y)
    highest, *below = np.unique(raw, return_counts=True)[1][:-4:-1]
    if highest >= max(_PILE, 1.2 * max(below, default=0)):
        return False
    small = raw.min() >= 0 and raw.max() <= LARGEST_MEAN
    return bool(small and coding.whole and coding.support is None)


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


def _own_loss(counts: Floats, uniforms: Floats) -> float:
    """Minus the log likelihood of the column's own law, which its observed shares would flatter.

    Grassberger's (2003) estimate serves, unless many values occur only once.
    """
    from scipy.special import digamma

    times = np.unique(counts, return_counts=True)[1]
    if np.count_nonzero(times == 1) > _SPARSE * len(counts):
        spread = counts.std()
        return len(counts) * (ColumnEntropy((counts + uniforms) / spread).own + math.log(spread))
    logs = digamma(times) + (-1.0) ** times * (digamma((times + 1) / 2) - digamma(times / 2)) / 2
    return float(times @ (math.log(len(counts)) - logs))


def _gain(counts: Floats, uniforms: Floats, chances: Floats) -> float:
    return float(np.log(chances.clip(min=1e-9)).sum()) + _own_loss(counts, uniforms)


def count_gain(parents: Floats, counts: Floats, uniforms: Floats) -> float:
    """The penalised log likelihood above that of the column alone, as the series fits give it."""
    fit = CountFit(parents, counts)
    chances = intervals(fit.means(parents), fit.dispersion, counts)[1]
    return _gain(counts, uniforms, chances) - COEFFICIENT_PENALTY * fit.dof


def most_count_gain(counts: Floats, uniforms: Floats) -> float:
    """What a perfect fit would gain under Poisson noise; a sensor's digits have far less noise.

    Counts that are large, or not skewed, gain nothing: a transformation follows them as well.
    """
    skew = np.mean((counts - counts.mean()) ** 3) / counts.std() ** 3
    if np.quantile(counts, 0.1) > _LARGE or skew < _LEAST_SKEW:
        return 0.0
    # A count is about half a nat less likely under its mean than under itself as the mean.
    return _gain(counts, uniforms, intervals(counts, 0.0, counts)[1]) - _SLACK * np.sum(counts > 0)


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
        self._parents = parents
        means = fit.means(parents)
        below, own = intervals(means, fit.dispersion, counts)
        self.residuals = ndtri(np.clip(below + uniforms[0] * own, 1e-9, 1 - 1e-9))
        self.dof, self._calibration = fit.dof + 1, counts.mean() / means.mean()
        gain = _gain(counts, uniforms[0], own)
        self._log_likelihood = Source(y, coding, uniforms).log_likelihood + gain
        self._noise = even_shares(self.residuals)

    @property
    def log_likelihood(self) -> float:
        return self._log_likelihood

    def _means(self, parents: Floats) -> Floats:
        logs = continued(self._fit.log_means, self._parents, parents)
        return self._calibration * np.exp(np.minimum(logs, _LARGEST_LOG))

    def mean(self, parents: Floats) -> Floats:
        return self._scale.apply(self._means(parents))

    def sample(self, parents: Floats, rng: np.random.Generator) -> Floats:
        from scipy import stats

        means, dispersion = self._means(parents), self._fit.dispersion
        law = (
            stats.nbinom(1 / dispersion, 1 / (1 + dispersion * means))
            if dispersion
            else stats.poisson(means)
        )
        return self._scale.apply(law.ppf(rng.random(len(means))))

    def draw(self, parents: Floats, exact_parents: Floats, rows: NDArray[np.int32]) -> Draw:
        fit, shares = self._fit, self._noise.take(rows).ravel()
        counts, places = quantiles(fit.means(side_by_side(exact_parents)), fit.dispersion, shares)
        means = fit.refitted_means(side_by_side(parents), counts, rows.shape[1])
        below, own = intervals(means, fit.dispersion, counts)
        values, residuals = self._scale.apply(counts), below + places * own
        return Draw(values.reshape(rows.shape), residuals.reshape(rows.shape))
