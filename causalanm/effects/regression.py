"""A penalised regression for the outcome's mean, and the uncertainty of what is derived from it."""

from typing import Literal, NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.ranks import scaled_ranks
from causalanm.resampling.groups import Grouping
from causalanm.smoothers.glm import expit

Link = Literal["identity", "log", "logit"]

_MOST_ROUNDS, _UPDATES = 12, 4
# Keeps separable data and idle columns finite.
_RIDGE = 1e-3
# The penalty that predicts best leaves a bias as large as the error, so only this share is kept.
_UNDERSMOOTHING = 0.5
# Mild bends and interactions hide in the noise, so the data of a few rows can always outweigh a
# penalty: at most this share of the information that the table has on a column of unit size.
_STIFFEST_CAUSE, _STIFFEST = 0.02, 1.0
# An interval takes in this share of the squared bias that the penalties imply on average.
_BIAS = 0.7
# Cross-validation overfits less if each degree of freedom counts this much.
_DOF_WEIGHT = 1.4
_WIDEST_VARIANCE = 30.0
# With more units, each one's own part in the fit is small.
_MOST_UNITS_LEFT_OUT = 200


class Contrasts(NamedTuple):
    """Of functions of the coefficients: each unit's share of the error, and further variance."""

    shares: Floats
    further_variances: Floats
    dofs: Floats


def _relative_variances(residuals: Floats, guides: Floats) -> Floats:
    """A smooth guess at how the noise's size follows the rows of `guides`, if it clearly does."""
    ranks = np.array([2 * scaled_ranks(each) - 1 for each in guides])
    basis = np.column_stack([np.ones(len(residuals)), *ranks, *(ranks**2 - 1 / 3)])
    logs = np.log(np.abs(residuals) + 0.3 * np.abs(residuals).mean() + 1e-12)
    fitted = basis @ np.linalg.lstsq(basis, logs - logs.mean(), rcond=1e-6)[0]
    chance = 2 * (basis.shape[1] - 1) * logs.var() / len(logs)
    variances = np.exp(3 * fitted * max(0.0, 1 - chance / (fitted.var() + 1e-12)))
    return np.asarray(variances.clip(_WIDEST_VARIANCE**-0.5, _WIDEST_VARIANCE**0.5))


class MeanRegression:
    """Quasi-likelihood, with one penalty for each of `kinds` by REML (Wood and Fasiolo 2017)."""

    def __init__(
        self, x: Floats, kinds: Indices, y: Floats, link: Link, cause: Floats, binary: bool
    ) -> None:
        self._x, self._y, self._kinds, self._link = x, y, kinds, link
        self._raised: dict[Grouping, Floats] = {}
        self._gram: tuple[Floats, Floats] | None = None
        self._binary = binary
        self._variances, self._strengths = np.ones(len(y)), np.ones(kinds.max() + 2)
        means = (y + y.mean()) / 2
        index = y if link == "identity" else np.log(means / (1 - means * (link == "logit")))
        for number in range(_MOST_ROUNDS):
            last, index = index, self._step(index, 1.0, tune=True)
            if number == 1 and not self._binary:
                residuals = (y - (means := self.means(index))) / np.sqrt(self._variance(means))
                self._variances = _relative_variances(residuals, np.array([index, cause]))
            elif number > 1 and np.std(index - last) < 0.02 * np.sqrt(self._scale / self._size):
                break
        index = self._step(index, _UNDERSMOOTHING, tune=False)
        self._linearise(index)
        self.residuals = (self._working - index) * np.sqrt(self._weights)
        """On a scale on which all have about one size."""
        spare = max(1 - _DOF_WEIGHT * self._dof / len(y), 0.01)
        self.error = float(np.sqrt(np.mean((y - self.means(index)) ** 2)) / spare)
        """Of predictions at new rows, by generalised cross-validation."""

    def means(self, index: Floats) -> Floats:
        if self._link == "identity":
            return index
        return np.exp(index.clip(-30, 30)) if self._link == "log" else expit(index.clip(-15, 15))

    def slopes(self, means: Floats) -> Floats:
        """Of the mean against the index."""
        if self._link == "identity":
            return np.ones_like(means)
        return means if self._link == "log" else means * (1 - means)

    def _variance(self, means: Floats) -> Floats:
        return self.slopes(means) * self._variances

    def _linearise(self, index: Floats) -> None:
        slopes = self.slopes(means := self.means(index))
        self._weights = slopes / self._variances
        self._working, self._size = index + (self._y - means) / slopes, self._weights.mean()

    def _step(self, index: Floats, share: float, *, tune: bool) -> Floats:
        self._linearise(index)
        x, kinds, n, working = self._x, self._kinds, len(index), self._working
        if self._gram is None or not np.array_equal(self._gram[0], self._weights):
            scaled = x * np.sqrt(self._weights)[:, None]
            self._gram = self._weights, scaled.T @ scaled
        gram, products, squares = (
            self._gram[1],
            (self._weights * working) @ x,
            self._weights @ working**2,
        )
        limits = np.append(_STIFFEST_CAUSE, np.full(len(self._strengths) - 1, _STIFFEST))
        for _ in range(_UPDATES if tune else 1):
            strengths = np.minimum(share * self._strengths, limits * n * self._size)
            self._penalties = np.where(kinds < 0, _RIDGE * self._size, strengths[kinds])
            self._inverse = np.linalg.inv(gram + np.diag(self._penalties))
            self.coefficients = beta = self._inverse @ products
            dofs = 1 - self._penalties * self._inverse.diagonal()
            self._dof, left = (
                float(dofs.sum()),
                squares - beta @ products - self._penalties @ beta**2,
            )
            self._scale = 1.0 if self._binary else max(left, 1e-12) / max(n - dofs.sum(), 1)
            if tune:
                used, sizes = (
                    np.bincount(kinds % len(limits), w, len(limits)) for w in (dofs, beta**2)
                )
                self._strengths = (self._scale * used / (sizes + 1e-30)).clip(1e-7 * self._size)
        return x @ beta

    def _left_out(self, units: Grouping) -> Floats:
        """Each unit's residuals, raised for what the fit has taken of them (Bell and McCaffrey)."""
        scaled = self._x * np.sqrt(self._weights)[:, None]
        spread = scaled @ self._inverse
        residuals = self.residuals / np.sqrt(
            1 - np.einsum("ij,ij->i", spread, scaled).clip(max=0.9)
        )
        for unit in range(len(units.sizes)) if len(units.sizes) <= _MOST_UNITS_LEFT_OUT else ():
            if len(rows := units.rows_of(unit)) > 1:
                axes, triangle = np.linalg.qr(scaled[rows])
                leverages, turn = np.linalg.eigh(triangle @ self._inverse @ triangle.T)
                raises, axes = (1 - leverages.clip(max=0.9)) ** -0.5 - 1, axes @ turn
                residuals[rows] = self.residuals[rows] + axes @ (
                    raises * (self.residuals[rows] @ axes)
                )
        return residuals

    def contrasts(self, gradients: Floats, units: Grouping) -> Contrasts:
        """For each row of `gradients`. The `units` are independent of each other."""
        solved = gradients @ self._inverse
        influences = solved @ self._x.T * np.sqrt(self._weights)
        if units not in self._raised:
            self._raised[units] = self._left_out(units)
        loads = units.sums(influences**2)
        dofs = loads.sum(axis=1) ** 2 / (np.sum(loads**2, axis=1) + 1e-300)
        shares = units.sums(influences * self._raised[units])
        biases = _BIAS * self._scale * solved**2 @ (self._penalties * (self._kinds >= 0))
        if self._binary:
            # A few rows without an event leave hardly any residuals, but are far from certain.
            biases += (loads.sum(axis=1) - np.sum(shares**2, axis=1)).clip(min=0)
        return Contrasts(shares, biases, dofs.clip(1, max(1, len(units.sizes) - 1)))
