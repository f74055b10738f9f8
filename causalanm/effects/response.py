"""The outcome's mean if the cause were set to a value in every row (Robins' g-formula)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.limits import check_effect
from causalanm.effects.design import Design
from causalanm.effects.regression import Link, MeanRegression
from causalanm.effects.settings import is_discrete
from causalanm.resampling.groups import Grouping
from causalanm.resampling.serial import Serial
from causalanm.tables.checks import Column

_MOST_AVERAGED, FEW_EVENTS = 3000, 5
# A series is cut into so many stretches, each this many times as long as its memory.
_STRETCHES, _MEMORIES = (8, 100), 10
# An outcome without negative values is fitted on the log scale from this skewness.
_SKEWED = 0.5
# One may level off if this share of it lies in the outer tenths of its range.
_PILED = 0.08


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class _Scale(NamedTuple):
    """The fit takes the outcome less `origin`, in this `unit`."""

    link: Link
    origin: float
    unit: float


def _scales(y: Floats) -> list[_Scale]:
    """Those worth a try. Causes that add up on one scale interact on the others."""
    bounded = _Scale("logit", y.min(), np.ptp(y))
    if len(np.unique(y)) == 2:
        return [bounded]
    skewed = y.min() >= 0 and np.mean((y - y.mean()) ** 3) > _SKEWED * y.std() ** 3
    plain = _Scale("log", 0.0, y.mean()) if skewed else _Scale("identity", y.mean(), y.std())
    near_an_end = np.mean(np.abs((y - y.min()) / np.ptp(y) - 0.5) > 0.4) > _PILED
    return [
        plain,
        *([bounded] if near_an_end else []),
        *([_Scale("identity", y.mean(), y.std())] if skewed else []),
    ]


def _with_half_an_event(events: Floats, arms: Grouping) -> Floats:
    """Haldane's correction, for the arms in which so few would put the odds at zero."""
    sizes, shares = arms.sizes[arms.labels], arms.means(events)
    few = sizes * np.minimum(shares, 1 - shares) < FEW_EVENTS
    return np.where(few, (sizes * events + 0.5) / (sizes + 1), events)


def _stretches(residuals: Floats, rows: str) -> int | None:
    """Into how many the rows are cut, if they are a series."""
    noise, n = Serial(residuals, None), len(residuals)
    if rows == "independent" or not (
        rows == "series" or noise.autocorrelated or noise.is_trending(1)
    ):
        return None
    memory = (1 + noise.autocorrelation) / (1 - noise.autocorrelation + 1e-9)
    return min(n // 2, int(np.clip(n / (_MEMORIES * memory), *_STRETCHES)))


class Response:
    """`units` are the sets of rows that count as independent. If `in_time`, they are stretches.

    A row with a gap in the cause or the outcome is not fitted, but still averaged over.
    """

    def __init__(
        self,
        cause: Column,
        outcome: Column,
        covariates: Sequence[Column],
        groups: Indices | None,
        rows: str,
        rng: np.random.Generator,
    ) -> None:
        n, self._known = cause.values.shape[1], ~(cause.gaps | outcome.gaps)
        x, y = cause.values[0, self._known], outcome.values[0, self._known]
        self._design, self.binary = Design(cause, covariates), len(np.unique(y)) == 2
        check_effect(n, len(kinds := self._design.kinds))
        self._averaged = np.arange(n)
        if n > _MOST_AVERAGED:
            self._averaged = np.sort(rng.choice(n, _MOST_AVERAGED, replace=False))
        matrix = self._design.of_covariates(n)
        self._covariates = matrix[self._averaged]
        matrix = matrix[self._known] * self._design.of_cause(x)

        def fitted(scale: _Scale) -> tuple[_Scale, MeanRegression]:
            standard = (y - scale.origin) / scale.unit
            if self.binary and is_discrete(cause):
                standard = _with_half_an_event(
                    standard, Grouping(np.unique(x, return_inverse=True)[1])
                )
            return scale, MeanRegression(matrix, kinds, standard, scale.link, x, self.binary)

        scale, self._fit = min(map(fitted, _scales(y)), key=lambda f: f[0].unit * f[1].error)
        self.link, self._origin, self._unit = scale
        stretches = None if groups is not None else _stretches(self._fit.residuals, rows)
        self.in_time = stretches is not None
        labels = np.arange(n) * (stretches or n) // n if groups is None else groups
        self.units, self._fitted_units = Grouping(labels), Grouping.of(labels[self._known])

    def _at(self, value: float) -> tuple[Floats, Floats]:
        """Each averaged row's mean, and the gradient of their mean in the coefficients."""
        (factors,) = self._design.of_cause(np.array([value]))
        means = self._fit.means(self._covariates @ (factors * self._fit.coefficients))
        gradient = self._fit.slopes(means) @ self._covariates * factors / len(means)
        return means * self._unit, gradient * self._unit

    def _estimates(self, parts: Floats, gradients: Floats, alpha: float) -> list[Estimate]:
        """Of the means of `parts`, (k, rows). Both the fit and the choice of rows are uncertain."""
        from scipy.special import stdtrit

        shares, biases, dofs = self._fit.contrasts(gradients, self._fitted_units)
        values, by_row = parts.mean(axis=1), np.zeros((len(parts), len(self.units.labels)))
        by_row[:, self._averaged] = (parts - values[:, None]) / parts.shape[1]
        errors = self.units.sums(by_row)
        errors[:, np.unique(self.units.labels[self._known])] += shares
        variances = np.sum(errors**2, axis=1) + biases
        reaches = stdtrit(dofs, 1 - alpha / 2) * np.sqrt(variances)
        return [
            Estimate(*each) for each in np.c_[values, values - reaches, values + reaches].tolist()
        ]

    def _on_log_scale(self, plain: Estimate) -> Estimate:
        """The interval of a positive quantity, by the delta method."""
        reach = min((plain.high - plain.value) / plain.value, 50)
        return Estimate(plain.value, plain.value / math.exp(reach), plain.value * math.exp(reach))

    def _mean(self, plain: Estimate) -> Estimate:
        """With an interval that stays within what the outcome can be."""
        if self.link == "log":
            return self._on_log_scale(plain)
        value, low, high = plain
        if self.link == "logit":
            chance = value / self._unit
            reach = (high - value) / self._unit / (chance * (1 - chance))
            odds = chance / (1 - chance) * np.exp(np.clip([-reach, reach], -50, 50))
            low, high = self._unit * odds / (1 + odds)
        return Estimate(*(float(each + self._origin) for each in (value, low, high)))

    def means(self, values: Floats, alpha: float) -> list[Estimate]:
        parts, gradients = map(np.array, zip(*map(self._at, values), strict=True))
        return list(map(self._mean, self._estimates(parts, gradients, alpha)))

    def change(self, start: float, end: float, alpha: float) -> tuple[Estimate, Estimate | None]:
        """The difference of the two means and, for a yes or no, the ratio of the two chances."""
        (before, slope_before), (after, slope_after) = self._at(start), self._at(end)
        parts, gradients = [after - before], [slope_after - slope_before]
        if self.binary:
            ratio = after.mean() / before.mean()
            parts.append(ratio + (after - ratio * before) / before.mean())
            gradients.append((slope_after - ratio * slope_before) / before.mean())
        difference, *rest = self._estimates(np.array(parts), np.array(gradients), alpha)
        return difference, self._on_log_scale(rest[0]) if rest else None
