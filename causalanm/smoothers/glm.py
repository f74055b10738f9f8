"""Logistic, multinomial and count GAMs, on the same terms as the other built-in models."""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.jit import compiled
from causalanm.smoothers import spline_kernels as kernels
from causalanm.smoothers.basis import Basis
from causalanm.smoothers.smoothing import sizes_and_warps, solve_weighted, towards_reml
from causalanm.smoothers.terms import NO_TERMS, Terms

# A prior standard deviation of 10 on each coefficient keeps separable data finite.
_RIDGE = 0.01
_UNDERSMOOTHING = 0.25
_FEWEST_FOR_A_CURVE, _LARGEST_SPLINE = 10, 40
_MOST_UPDATES, _MOST_STEPS, _CYCLES = 30, 12, 8
# In log odds: the longest step of any row, and the root mean square step at convergence.
_LONGEST_STEP, _CONVERGED = 4.0, 0.01
# In place of a count's dispersion, this asks for a chance.
_LOGISTIC = -1.0
# The chance of a zero would underflow under a larger mean.
LARGEST_MEAN = 700.0
_DISPERSIONS = np.append(0, np.geomspace(0.002, 30, 60))


def expit(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def log_sum_exp(utilities: Floats) -> Floats:
    """Over the first axis."""
    largest = utilities.max(axis=0)
    return (
        largest
        if len(utilities) == 1
        else largest + np.log(np.exp(utilities - largest).sum(axis=0))
    )


@compiled
def _linearise(
    y: Floats, eta: Floats, offsets: Floats, dispersion: float, weights: Floats, slopes: Floats
) -> None:
    """Each row's information about its linear predictor, and the slope of its log likelihood."""
    for row in range(len(y)):
        if dispersion == _LOGISTIC:
            chance = 1 / (1 + np.exp(-eta[row] - offsets[row]))
            weights[row], slopes[row] = chance * (1 - chance), y[row] - chance
        else:
            mean = min(np.exp(eta[row] + offsets[row]), LARGEST_MEAN)
            excess = 1 + dispersion * mean
            weights[row], slopes[row] = mean / excess, (y[row] - mean) / excess


@compiled
def _refit(
    parents: Floats,
    outcomes: Floats,
    ends: NDArray[np.intp],
    steps: Floats,
    splines: NDArray[np.intp],
    n_blocks: int,
    penalty: Floats,
    coefficients: Floats,
    offsets: Floats,
    dispersion: float,
    predictors: Floats,
) -> None:
    """Newton's method on each stretch of rows up to one of `ends`, from its row of coefficients.

    `predictors` receives the fitted log odds or log means, without their `offsets`.
    """
    size, first = len(penalty), 0
    by_start, factor = np.zeros((size, 4)), np.zeros((size, size))
    for stretch in range(len(ends)):
        n, own = ends[stretch] - first, coefficients[stretch]
        y, eta = outcomes[first : first + n], predictors[first : first + n]
        offset = offsets[first : first + n]
        starts, entries = np.empty((n_blocks, n), np.uint32), np.zeros((n_blocks, n, 4))
        for row in range(n):
            entries[0, row, 0] = 1.0
            for block in range(n_blocks):
                starts[block, row] = 4 * block
        weights, work, step = np.empty(n), np.empty(n), np.empty(size)
        kernels.fill_design(
            parents[:, first : first + n].copy(), steps, splines, work, starts, entries
        )
        kernels.multiply(starts, entries, own, eta)
        first += n
        for _ in range(_MOST_STEPS):
            _linearise(y, eta, offset, dispersion, weights, work)
            matrix = penalty.copy()
            kernels.add_cross_products(starts, entries, weights, matrix)
            kernels.factorise(matrix, factor)
            kernels.set_penalty_slope(penalty, own, step)
            kernels.add_projection(starts, entries, work, by_start, step)
            kernels.solve(factor, step)
            kernels.multiply(starts, entries, step, work)
            longest, moved = _LONGEST_STEP, 0.0
            for row in range(n):
                longest = max(longest, abs(work[row]) * (weights[row] > 1e-4))
                moved += 4 * weights[row] * work[row] ** 2
            for i in range(size):
                own[i] += step[i] * _LONGEST_STEP / longest
            kernels.multiply(starts, entries, own, eta)
            if moved <= n * _CONVERGED**2:
                break


class _GlmFit:
    """A GAM for a linear predictor, with smoothing by penalised quasi-likelihood.

    `offsets` come from another model, to which the GAM is added. `worth` is the number of rows that
    tell of a curve.
    """

    dispersion = _LOGISTIC

    def __init__(
        self, parents: Floats, y: Floats | Mask, offsets: Floats, worth: int, terms: Terms
    ) -> None:
        self._terms, extended = terms, terms.appended(parents)
        wanted = min(_LARGEST_SPLINE, round(3 * worth**0.4)) * (worth >= _FEWEST_FOR_A_CURVE)
        largest, steps = sizes_and_warps(parents, len(extended) - len(parents), terms.caps)
        self._basis = Basis(np.minimum(largest, wanted), steps, _RIDGE)
        self._coefficients = np.zeros(self._basis.n_columns)
        design, smoothing = self._basis.design(extended), np.full(len(self._basis.splines), 0.05)
        self.dof, y = 0.0, y.astype(np.float64)
        weights, slopes = np.empty((2, len(y)))
        for _ in range(_MOST_UPDATES):
            self._penalty = self._basis.penalty(smoothing)
            own = self.update(parents, y, offsets)
            self._fit_dispersion(y, own + offsets)
            _linearise(y, own, offsets, self.dispersion, weights, slopes)
            np.maximum(weights, 1e-9, out=weights)
            working = own + slopes / weights
            solution = solve_weighted(self._basis, design, working, weights, smoothing, False)
            smoothing, change = towards_reml(solution, 1.0), solution.dof - self.dof
            self.dof = solution.dof
            if abs(change) < 0.05:
                break
        self._penalty = self._basis.penalty(_UNDERSMOOTHING * smoothing)
        self.update(parents, y, offsets)

    def _fit_dispersion(self, y: Floats, predictors: Floats) -> None:
        """A chance has none."""

    def _newton(
        self, parents: Floats, y: Floats | Mask, offsets: Floats, counts: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        basis, predictors = self._basis, np.empty(len(y))
        coefficients = np.tile(self._coefficients, (len(counts), 1))
        _refit(
            np.ascontiguousarray(self._terms.appended(parents)),
            y.astype(np.float64),
            np.cumsum(counts),
            basis.steps,
            basis.splines,
            basis.n_blocks,
            self._penalty,
            coefficients,
            offsets,
            self.dispersion,
            predictors,
        )
        return coefficients, predictors

    def update(self, parents: Floats, y: Floats | Mask, offsets: Floats) -> Floats:
        """Fit again with the smoothing as it is, and return the GAM's part of the predictor."""
        (self._coefficients,), predictors = self._newton(parents, y, offsets, np.array([len(y)]))
        return predictors

    def predictor(self, parents: Floats) -> Floats:
        """The GAM's part of the log odds, or of the log mean."""
        return self._basis.design(self._terms.appended(parents)).times(self._coefficients)


class LogisticFit(_GlmFit):
    """The chance of `outcome` given the parents. `offsets` are log odds."""

    def __init__(
        self,
        parents: Floats,
        outcome: Mask,
        offsets: Floats,
        *,
        curved: bool,
        terms: Terms = NO_TERMS,
    ) -> None:
        rarer = int(min(outcome.sum(), (~outcome).sum()))
        super().__init__(parents, outcome, offsets, rarer * curved, terms)

    def refitted_chance(
        self, parents: Floats, outcomes: Mask, offsets: Floats, counts: NDArray[np.intp]
    ) -> Floats:
        """The chances under a fresh fit to each resample, whose `counts` rows come in turn."""
        return expit(self._newton(parents, outcomes, offsets, counts)[1] + offsets)


class CountFit(_GlmFit):
    """Counts with the variance mean + `dispersion` × mean², and a GAM for the log mean."""

    def __init__(self, parents: Floats, y: Floats, terms: Terms = NO_TERMS) -> None:
        self._level, self.dispersion = np.log(y.mean()), float(y.var() / y.mean() ** 2) / 2
        super().__init__(parents, y, np.full(len(y), self._level), int(np.count_nonzero(y)), terms)

    def _fit_dispersion(self, y: Floats, predictors: Floats) -> None:
        """By maximum likelihood on a grid, on which Poisson counts have the dispersion zero."""
        means, grid = np.exp(predictors).clip(max=LARGEST_MEAN), _DISPERSIONS[1:, None]
        above = len(y) - np.cumsum(np.bincount(y.astype(np.intp)))
        rising = np.log1p(grid * np.arange(len(above))) @ above
        losses = [(y + 1 / each) @ np.log1p(each * means) for each in _DISPERSIONS[1:]]
        self.dispersion = float(_DISPERSIONS[np.argmin(np.append(means.sum(), losses - rising))])

    def _means(self, predictors: Floats) -> Floats:
        return np.exp(np.minimum(predictors + self._level, np.log(LARGEST_MEAN)))

    def log_means(self, parents: Floats) -> Floats:
        return self.predictor(parents) + self._level

    def means(self, parents: Floats) -> Floats:
        return self._means(self.predictor(parents))

    def refitted_means(self, parents: Floats, y: Floats, n: int) -> Floats:
        """The means under a fresh fit to each resample, whose `n` rows come in turn."""
        offsets = np.full(len(y), self._level)
        return self._means(self._newton(parents, y, offsets, np.full(len(y) // n, n))[1])


class MultinomialFit:
    """A GAM for each level's utility. Given the others, each is a logistic fit with offsets."""

    def __init__(self, parents: Floats, levels: NDArray[np.intp], terms: Terms) -> None:
        n_levels = int(levels.max()) + 1
        utilities, fits = np.zeros((n_levels, len(levels))), dict[int, LogisticFit]()
        for cycle in range(_CYCLES):
            for level in range(n_levels):
                outcome, offsets = (
                    levels == level,
                    -log_sum_exp(np.delete(utilities, level, axis=0)),
                )
                # The smoothing is chosen at the start, and again once the others have settled.
                if cycle in (0, _CYCLES // 2):
                    fits[level] = LogisticFit(parents, outcome, offsets, curved=True, terms=terms)
                utilities[level] = fits[level].update(parents, outcome, offsets)
        self._fits = list(fits.values())

    def utilities(self, parents: Floats) -> Floats:
        """In the shape (n_levels, n)."""
        return np.array([fit.predictor(parents) for fit in self._fits])
