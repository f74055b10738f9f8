"""Parents chosen again where rows are alike, as the score takes every row for fresh evidence."""

import math
from collections.abc import Callable

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents
from causalanm.resampling.groups import Grouping
from causalanm.search.penalties import edge_penalty
from causalanm.smoothers.series import COEFFICIENT_PENALTY

_MOST_LAGS, _ROWS_PER_LAG = 12, 15
_MOST_FUNCTIONS, _MOST_TRIED = 6, 10
_REFINEMENTS = 2


def _lagged(rows: Floats, lag: int, groups: Grouping) -> Floats:
    """The row `lag` places earlier in the same group, or zero."""
    earlier = np.zeros_like(rows)
    earlier[..., groups.members[lag:]] = rows[..., groups.members[:-lag]]
    return earlier * (groups.places >= lag)


class _Whitening:
    """The linear map that leaves rows like `residuals` uncorrelated: generalised least squares.

    An autoregression takes out what follows from earlier rows, and each group then loses the
    share of its mean that a random effect would account for.
    """

    def __init__(self, residuals: Floats, groups: Grouping) -> None:
        self._groups, n = groups, len(residuals)
        centred = groups.centred(residuals)
        n_lags = min(_MOST_LAGS, int(np.median(groups.sizes)) // _ROWS_PER_LAG + 1)
        # Centring short groups would fake a negative autocorrelation.
        centred = centred if n_lags > 1 else residuals
        lags = np.array([_lagged(centred, lag + 1, groups) for lag in range(n_lags)])
        self._memory = np.linalg.lstsq(lags.T, centred, rcond=None)[0]
        # A group's first row has nothing before it, so it is scaled to the size of the others.
        later = groups.places > 0
        left = (centred - self._memory @ lags)[later]
        ratio = (
            math.sqrt(left @ left / (centred[later] @ centred[later] + 1e-12)) if later.any() else 1
        )
        self._scale = np.where(later, 1.0, ratio)
        self._shrinkage = np.zeros(n)
        if 1 < (n_groups := len(groups.sizes)) < n:
            filtered = self(residuals)
            within = np.sum(groups.centred(filtered) ** 2) / (n - n_groups) + 1e-12
            shared = max(
                0.0,
                np.var(groups.means(filtered)) * n_groups / (n_groups - 1) - within * n_groups / n,
            )
            sizes = groups.sizes[groups.labels]
            self._shrinkage = 1 - np.sqrt(within / (within + sizes * shared))

    def __call__(self, rows: Floats) -> Floats:
        past = sum(w * _lagged(rows, lag, self._groups) for lag, w in enumerate(self._memory, 1))
        filtered = (rows - past) * self._scale
        return filtered - self._shrinkage * self._groups.means(filtered)


def _coefficients(regressors: Floats, target: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(regressors.T, target.T, rcond=1e-8)[0].T, np.float64)


class ParentChoice:
    """Keeps, and adds, the parents whose likelihood gain stands once the rows are whitened."""

    def __init__(self, sample: Sample) -> None:
        labels = np.zeros(sample.n, np.intp) if sample.groups is None else sample.groups
        self._sample, self._groups = sample, Grouping.of(labels)

    def _design(self, parents: Parents) -> Floats:
        ones = np.ones((1, self._sample.values.shape[1]))
        return np.concatenate([ones, *(self._functions(parent) for parent in parents)])

    def _functions(self, node: int) -> Floats:
        functions = self._sample.functions(node)
        return functions if self._sample.codings[node].levels else functions[:_MOST_FUNCTIONS]

    def _residuals(self, target: Floats, parents: Parents) -> tuple[Floats, _Whitening]:
        design = self._design(parents)
        residuals = target - _coefficients(design, target) @ design
        for _ in range(_REFINEMENTS):
            whiten = _Whitening(residuals, self._groups)
            residuals = target - _coefficients(whiten(design), whiten(target)) @ design
        return residuals, whiten

    def _gain(self, target: Floats, others: Parents, parent: int) -> float:
        whiten: Callable[[Floats], Floats] = self._groups.centred
        ends = np.array([target, self._sample.values[parent]])
        # Beside lags, what two columns' groups have in common would pass for a delayed effect.
        in_a_panel = self._sample.nodes.lagged and len(self._groups.sizes) > 1
        if not (in_a_panel and whiten(ends).any(axis=1).all()):
            whiten = self._residuals(target, (*others, parent))[1]
        given, own = (
            whiten(self._design(others)),
            whiten(np.vstack([self._functions(parent), target])),
        )
        triangle = np.linalg.qr((own - _coefficients(given, own) @ given).T)[1]
        # The last column has what each function adds to those before it, and then what is left.
        left = np.cumsum(triangle[::-1, -1] ** 2)[::-1] + 1e-12
        gains = (len(target) - len(given)) / 2 * np.log(left[0] / left)
        return float(np.max(gains - COEFFICIENT_PENALTY * np.arange(len(gains))))

    def _targets(self, node: int) -> Floats:
        values = self._sample.values[node]
        if self._sample.codings[node].levels:
            return self._sample.functions(node)[:_MOST_FUNCTIONS]
        return np.array([values, scaled_ranks(values)])

    def chosen(self, node: int, found: Parents, earlier: list[int], known: Knowledge) -> Parents:
        penalty = edge_penalty(self._sample.nodes.n_free, 0, len(self._sample.nodes.context))

        def gain(parent: int, parents: Parents) -> float:
            others = tuple(other for other in parents if other != parent)
            # A link within groups shows in the column that has the levels of their own.
            ways = [(node, parent), (parent, node)][: 1 + (len(self._groups.sizes) > 1)]
            gains = (self._gain(y, others, x) for effect, x in ways for y in self._targets(effect))
            return max(gains, default=0.0)

        parents = tuple(parent for parent in found if parent not in self._sample.nodes.levels)
        others = [p for p in earlier if p not in found and known.allows((p, node))]
        for parent in sorted(others, key=lambda p: -gain(p, ()))[:_MOST_TRIED]:
            if gain(parent, parents) > penalty:
                parents = (*parents, parent)
        while free := {p: gain(p, parents) for p in parents if (p, node) not in known.required}:
            if free[weakest := min(free, key=free.__getitem__)] > penalty:
                break
            parents = tuple(parent for parent in parents if parent != weakest)
        return tuple(sorted(parents))

    def inflation(self, node: int, parents: Parents) -> float:
        """How many of the node's rows are worth one independent row."""
        residuals, whiten = self._residuals(self._targets(node)[0], parents)
        level = whiten(np.ones_like(residuals))
        variance = np.mean(whiten(residuals) ** 2) / (np.mean(level**2) + 1e-12)
        return max(1.0, float(variance / (residuals.var() + 1e-12)))
