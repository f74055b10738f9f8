"""The terms of the outcome's regression: a curve for each column, and their interactions."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.effects.settings import is_discrete
from causalanm.smoothers.basis import Basis, warp_steps
from causalanm.tables.checks import Column
from causalanm.tables.scaling import Scale

_MOST_FUNCTIONS, _MOST_COLUMNS = 24, 400
_ROWS_PER_COLUMN, _MOST_IN_PAIRS, _MOST_IN_TRIPLES = 2, 6, 3


class Curve:
    """One column's functions, at any of its values. The first `n_free` get no penalty.

    A discrete column has a free level for each value.
    """

    def __init__(self, column: Column, count: int) -> None:
        self._levels = np.unique(values := column.values[0])
        self._labelled = is_discrete(column)
        self.n_free = len(self._levels) - 1 if self._labelled else 1
        self._waves = np.arange(1, min(count, len(self._levels) - 2) + 1)
        if not self._labelled:
            self._scale = Scale.of(values)
            self._warp = Basis(np.ones(1, np.intp), warp_steps(self._scale.apply(values))[None])
        raw = self._raw(values)
        self._centres = raw.mean(axis=0)
        self._spreads = np.ones(raw.shape[1])
        self._spreads[: self.n_free] = raw[:, : self.n_free].std(axis=0)

    def _raw(self, values: Floats) -> Floats:
        if self._labelled:
            steps = np.eye(len(self._levels))[1:]
            shares = [np.interp(values, self._levels, each) for each in steps]
            return np.reshape(shares, (len(steps), len(values))).T
        line, warped = self._warp.features(self._scale.apply(values)[None]).T
        # The sizes are those of a curve whose slope wanders at random, as a cubic spline assumes.
        waves = np.cos(np.pi * warped[:, None] * self._waves) / self._waves**2
        return np.column_stack([line, (2 * warped - 1) ** 2 / 2, waves])

    def __call__(self, values: Floats) -> Floats:
        return (self._raw(values) - self._centres) / self._spreads

    def factors(self, functions: Floats, count: int) -> Floats:
        """What enters an interaction: a bounded line first, so that no far row dominates."""
        if self._labelled:
            return functions
        return np.column_stack([2 * np.tanh(functions[:, 0] / 2), 2 * functions[:, 1:count]])


class _Terms(NamedTuple):
    """Products of some of the cause's functions, by their places, and some of the covariates'."""

    kind: int
    of_cause: range
    covariates: tuple[int, ...] = ()
    which: slice | int = slice(None)
    """The functions of one covariate, or the number of factors that each gives to a product."""


def _products(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None]).reshape(len(left), left.shape[1] * right.shape[1])


class Design:
    """Each term is a function of the cause times a function of the covariates; either may be 1.

    `kinds` numbers each term's penalty, from 0 for the cause's curve. A free term has -1.
    """

    def __init__(self, cause: Column, covariates: Sequence[Column]) -> None:
        n, k = cause.values.shape[1], len(covariates)
        count, room = (
            min(_MOST_FUNCTIONS, round(2 * n**0.3)),
            min(_MOST_COLUMNS, n // _ROWS_PER_COLUMN),
        )
        n_pairs, self._cause = max(1, k * (k - 1) // 2), Curve(cause, count)
        self._order = int(np.clip(np.sqrt(room / (3 * max(k, 1))), 1, _MOST_IN_PAIRS))
        pair_order = min(self._order, int(np.sqrt(room / (3 * n_pairs))))
        triple_order = min(_MOST_IN_TRIPLES, self._order, int(np.cbrt(room / (5 * n_pairs))))
        curves = [Curve(c, max(3, min(count, room // (3 * k)))) for c in covariates]
        self._functions = [curve(c.values[0]) for curve, c in zip(curves, covariates, strict=True)]
        self._curves, self._terms = curves, list[_Terms]()
        own = self._cause(cause.values[0, :1])
        first, free = 1 + own.shape[1], self._cause.n_free

        def factors(order: int) -> range:
            return range(first, first + self._cause.factors(own, order).shape[1])

        self._terms += [_Terms(-1, range(1 + free)), _Terms(0, range(1 + free, first))]
        for i, curve in enumerate(curves):
            self._terms += [_Terms(-1, range(1), (i,), slice(curve.n_free))]
            self._terms += [_Terms(1 + i, range(1), (i,), slice(curve.n_free, None))]
            self._add(_Terms(2 + k + i, factors(self._order), (i,), self._order), room // 2)
        # The covariates' own interactions share one penalty, and so do those of three columns.
        for pair in combinations(range(k), 2):
            self._add(_Terms(1 + k, range(1), pair, pair_order), room // 2)
            self._add(_Terms(2 + 2 * k, factors(triple_order), pair, triple_order), room // 8)
        widths = [self._covariate_part(each, slice(1)).shape[1] for each in self._terms]
        pairs = list(zip(self._terms, widths, strict=True))
        self.kinds = np.concatenate([np.full(len(t.of_cause) * w, t.kind) for t, w in pairs])
        self._of_cause = np.concatenate(
            [np.repeat(np.array(t.of_cause, np.intp), w) for t, w in pairs]
        )

    def _add(self, terms: _Terms, most: int) -> None:
        if (
            terms.which
            and len(terms.of_cause) * self._covariate_part(terms, slice(1)).shape[1] <= most
        ):
            self._terms.append(terms)

    def _covariate_part(self, terms: _Terms, rows: slice) -> Floats:
        which, parts = (
            terms.which,
            [(self._curves[i], self._functions[i][rows]) for i in terms.covariates],
        )
        if isinstance(which, slice):
            return parts[0][1][:, which] if parts else np.ones((1, 1))
        return reduce(_products, (curve.factors(functions, which) for curve, functions in parts))

    def of_covariates(self, n: int) -> Floats:
        """Each term's function of the covariates, for the `n` rows."""
        parts = (
            (self._covariate_part(each, slice(None)), len(each.of_cause)) for each in self._terms
        )
        return np.hstack(
            [np.tile(np.broadcast_to(own, (n, own.shape[1])), times) for own, times in parts]
        )

    def of_cause(self, values: Floats) -> Floats:
        """Each term's function of the cause, at these values."""
        own = self._cause(values)
        functions = np.hstack(
            [np.ones((len(values), 1)), own, self._cause.factors(own, self._order)]
        )
        return functions[:, self._of_cause]
