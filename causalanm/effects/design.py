"""The terms of the outcome's regression: a curve for each column, and their interactions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.smoothers.basis import Basis, warp_steps
from causalanm.tables.checks import Column
from causalanm.tables.scaling import Scale

# A column with up to so many values gets a free level for each.
_FEW_VALUES = 7
_MOST_FUNCTIONS, _MOST_COLUMNS = 24, 400
_ROWS_PER_COLUMN = 2


class Curve:
    """One column's functions, at any of its values. The first `n_free` get no penalty."""

    def __init__(self, column: Column, count: int) -> None:
        (values,), self._scale = column.values, Scale.of(column.values[0])
        self._levels = np.unique(values)
        self._labelled = column.categorical or len(self._levels) <= _FEW_VALUES
        self.n_free = len(self._levels) - 1 if self._labelled else 1
        self._waves = np.arange(1, min(count, len(self._levels) - 2) + 1)
        steps = warp_steps(self._scale.apply(values))
        self._warp = Basis(np.ones(1, np.intp), steps[None])
        raw = self._raw(values)
        self._centres = raw.mean(axis=0)
        self._spreads = np.ones(raw.shape[1])
        self._spreads[: self.n_free] = raw[:, : self.n_free].std(axis=0)

    def _raw(self, values: Floats) -> Floats:
        if self._labelled:
            steps = np.eye(len(self._levels))[1:]
            return np.column_stack([np.interp(values, self._levels, each) for each in steps])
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


def _products(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None]).reshape(len(left), -1)


class Design:
    """`kinds` numbers each term's penalty, from 0 for the cause's curve. A free term has -1."""

    def __init__(self, cause: Column, covariates: Sequence[Column]) -> None:
        n, k = cause.values.shape[1], len(covariates)
        count = min(_MOST_FUNCTIONS, round(2 * n**0.3))
        room = min(_MOST_COLUMNS, n // _ROWS_PER_COLUMN)
        self._cause = Curve(cause, count)
        self._curves = [Curve(c, max(3, min(count, room // (3 * k)))) for c in covariates]
        self._order = int(np.clip(np.sqrt(room / (3 * max(k, 1))), 1, 6))
        n_pairs = k * (k - 1) // 2
        self._pair_order = min(self._order, int(np.sqrt(room / (3 * max(n_pairs, 1)))))
        self._covariates = [column.values[0] for column in covariates]
        self._room = room
        parts = self._parts(cause.values[0, :1], slice(1))
        self.kinds = np.concatenate([np.full(m.shape[1], kind) for kind, m in parts])

    def _parts(self, causes: Floats, rows: slice | np.ndarray) -> list[tuple[int, Floats]]:
        curves = [self._cause, *self._curves]
        values = [causes, *(each[rows] for each in self._covariates)]
        functions = [curve(own) for curve, own in zip(curves, values, strict=True)]
        parts = [(-1, np.ones((len(causes), 1)))]
        for number, (curve, own) in enumerate(zip(curves, functions, strict=True)):
            parts += [(-1, own[:, : curve.n_free]), (number, own[:, curve.n_free :])]
        for a, b in combinations(range(len(curves)), 2):
            order = self._pair_order if a else self._order
            left, right = (curves[i].factors(functions[i], order) for i in (a, b))
            if order and left.shape[1] * right.shape[1] <= self._room // 2:
                # The covariates' own interactions share one penalty.
                parts.append((len(curves) + (0 if a else b), _products(left, right)))
        return parts

    def matrix(self, causes: Floats, rows: slice | np.ndarray = slice(None)) -> Floats:
        """With the cause at these values, one for each of the `rows`."""
        return np.concatenate([columns for _, columns in self._parts(causes, rows)], axis=1)
