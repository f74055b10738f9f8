"""RESIT, of Peters, Mooij, Janzing and Schölkopf (2014): peel off sinks, then prune."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.threads import Progress
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.statistics.interactions import Contrast
from causalanm.mechanisms.choice import Regressor
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, Selection
from causalanm.search.evidence import contrast
from causalanm.smoothers.series import SeriesFits
from causalanm.tables.coding import stacked_features

MOST_NODES = 50
_NULL_SPREAD = 2**0.5
_CACHE_BYTES, _BYTES_PER_CELL = 2**30, 1000


def _residual_maker(
    sample: Sample, regressor: Regressor, quick: bool
) -> Callable[[int, Parents], tuple[Floats, Floats]]:
    """The function that gives a node's fitted values and residuals."""
    d, n = sample.values.shape
    # Quantile residuals and jitter need some uniform values, and any will do.
    uniforms = np.random.default_rng(0).random((d, 2, n))

    series = cache(lambda: SeriesFits(list(map(sample.functions, range(d))), n, interactions=False))

    # Each node's selection holds copies of every variable's functions.
    @lru_cache(max(1, _CACHE_BYTES // (_BYTES_PER_CELL * sample.values.size)))
    def selection(node: int) -> Selection:
        return Selection(
            sample, node, tuple(other for other in range(d) if other != node), flexible=True
        )

    def residuals(node: int, parents: Parents) -> tuple[Floats, Floats]:
        own, theirs = sample.codings[node], [sample.codings[parent] for parent in parents]
        if regressor.chooses_forms and own.support is None and parents:
            return selection(node).noise(parents)
        if quick and own.support is None:
            fit = series().fit(np.array([parents], np.intp), sample.targets[node], robust=True)
            left = fit.residuals[0].astype(np.float64)
        else:
            x = stacked_features(theirs, sample.values[list(parents)], n)
            left = regressor.fit(x, sample.values[node], uniforms[node], own, theirs).residuals
        return sample.targets[node] - left, left

    return residuals


class SinkSearch:
    """`order` and `parents` are by canonical position, and so is `knowledge`.

    With `quick`, continuous nodes get the score search's fits in place of `regressor`.
    """

    def __init__(
        self,
        sample: Sample,
        knowledge: Knowledge,
        regressor: Regressor,
        alpha: float,
        *,
        quick: bool,
        progress: Progress | None = None,
    ) -> None:
        self._knowledge, self._residuals = knowledge, _residual_maker(sample, regressor, quick)
        self._flexible = regressor.chooses_forms
        self._is_additive = [coding.support is None for coding in sample.codings]
        self._contrasts = list(
            map(contrast, sample.values, (bool(c.levels) for c in sample.codings))
        )
        remaining = list(range(len(sample.values)))
        self.order: list[int] = []
        self.parents: dict[int, Parents] = {}
        while remaining:
            remaining.remove(sink := self._sink(remaining))
            self.order.insert(0, sink)
            self.parents[sink] = self._pruned(sink, remaining, alpha)
            if progress:
                progress(len(self.order), len(sample.values))

    def _regressors(self, node: int, among: Sequence[int]) -> Parents:
        return tuple(other for other in among if self._knowledge.allows((other, node)))

    def _left_over(self, node: int, parents: Parents) -> Contrast:
        return contrast(self._residuals(node, parents)[1])

    def _sink(self, remaining: Sequence[int]) -> int:
        """The node whose residual depends least on the others, by scores that cannot underflow."""
        known = self._knowledge
        free = [
            n for n in remaining if not any((n, other) in known.required for other in remaining)
        ]
        last = [n for n in free if not any(known.comes_later(other, n) for other in remaining)]
        last = [n for n in last if n not in known.exogenous] or last

        def dependence(node: int) -> float:
            fitted, residuals = self._residuals(node, self._regressors(node, remaining))
            # The fitted values show a dependence on the regressors together that none shows alone.
            others = [contrast(fitted)] if self._is_additive[node] else []
            others += [self._contrasts[other] for other in remaining if other != node]
            return sum(map(contrast(residuals).score, others))

        sinks = last or free
        return sinks[0] if len(sinks) == 1 else min(sinks, key=dependence)

    def _pruned(self, node: int, predecessors: Sequence[int], alpha: float) -> Parents:
        parents = self._regressors(node, predecessors)
        others = [self._contrasts[other] for other in predecessors]
        # If even all the regressors leave a dependence, a parent must take part in it to be needed.
        tolerated = max(map(self._left_over(node, parents).score, others), default=0) + _NULL_SPREAD

        def left_without(parent: int) -> float:
            fewer = tuple(other for other in parents if other != parent)
            return max(map(self._left_over(node, fewer).score, others))

        # A flexible fit on a proxy can hide the loss of the true parent, so the idlest go first.
        for parent in sorted(parents, key=left_without) if self._flexible else parents:
            if (parent, node) not in self._knowledge.required:
                fewer = tuple(other for other in parents if other != parent)
                residual = self._left_over(node, fewer)
                worst = max(others, key=residual.score)
                suspect = self._contrasts[parent] if residual.score(worst) < tolerated else worst
                if len(others) * residual.pvalue(suspect) > alpha:
                    parents = fewer
        return parents
