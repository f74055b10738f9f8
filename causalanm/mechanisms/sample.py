"""The rows on which families and parent sets are compared, with each column's bases."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.ranks import scaled_ranks
from causalanm.smoothers.entropy import ColumnEntropy
from causalanm.smoothers.gam import GamFit
from causalanm.smoothers.jumps import JumpFinder, jump_penalty, with_jumps
from causalanm.smoothers.series import COEFFICIENT_PENALTY, orthonormal, smooth_to_rough
from causalanm.smoothers.terms import NO_TERMS
from causalanm.smoothers.transformation import Ranks
from causalanm.tables.coding import Coding
from causalanm.tables.nodes import Nodes
from causalanm.tables.scaling import Scale

Value = TypeVar("Value")

# More rows would mostly resolve the error of the basis, as spurious edges.
MOST_ROWS = 10_000
_RARE_OUTLIERS, _FEW_ROWS, _FEWEST_KNOWN_ROWS = 0.02, 0.05, 30
# Columns whose values and normal scores correlate more than this need only one basis.
_ONE_BASIS_CORRELATION = 0.995
# In nats a row: a gain from which the error of a basis can hide what a GAM would add.
_NEARLY_EXACT = 1.0


def _best_gain(functions: Floats, target: Floats) -> float:
    """The penalised log likelihood of the best number of leading `functions`."""
    explained = np.cumsum((functions @ target) ** 2) / (len(target) ** 2 * target.var() + 1e-30)
    gains = -len(target) / 2 * np.log1p(-explained.clip(max=1 - 1e-9))
    return float(np.max(gains - COEFFICIENT_PENALTY * np.arange(len(gains))))


class Sample:
    """Some of the rows of `nodes`. `targets` are the values, jittered where they were rounded."""

    def __init__(self, nodes: Nodes, rows: Indices, *, as_they_are: bool = False) -> None:
        # Rows with stand-ins go if they are few. Else only a column's common ones must, as they
        # would open false paths round it.
        unknown = nodes.outliers[:, rows].any(axis=0)
        if unknown.mean() > _FEW_ROWS:
            unknown = nodes.outliers[nodes.outliers.mean(axis=1) > _RARE_OUTLIERS][:, rows].any(
                axis=0
            )
        enough = np.count_nonzero(~unknown) >= max(_FEWEST_KNOWN_ROWS, 2 * len(nodes.names))
        if enough and not as_they_are:
            rows = rows[~unknown]
        if len(rows) > MOST_ROWS:
            # Every k-th row could fall in step with a treatment that alternates.
            rows = np.sort(nodes.generator(0, "search").choice(rows, MOST_ROWS, replace=False))
        self.nodes, self.rows = nodes, rows
        self.n, self.codings, self.values = len(rows), nodes.codings, nodes.values[:, rows]
        self.uniforms = np.array([nodes.uniforms(j)[0, rows] for j in range(len(self.values))])
        self.targets = self.values + [[c.step] for c in self.codings] * (self.uniforms - 0.5)
        self.groups = None if nodes.groups is None else nodes.groups[rows]
        self._kept: dict[Hashable, Any] = {}

    def for_effect(self, node: int) -> "Sample":
        """Without the rows in which an environment sets the node, whatever its parents are."""

        def sample() -> Sample | None:
            free = ~self.nodes.fixed(node)[self.rows]
            return None if free.all() or not free.any() else Sample(self.nodes, self.rows[free])

        settable = self.nodes.environments and node < self.nodes.n_free
        return (self.kept(("effect", node), sample) if settable else None) or self

    def extensible(self) -> "Sample":
        """A copy to which one thread may `add` columns."""
        sample = copy(self)
        sample._kept = dict(self._kept)
        return sample

    def add(self, values: Floats) -> int:
        """A further measurement, and its position."""
        values = Scale.of(values).apply(values)
        self.codings = [*self.codings, Coding("", Scale(0.0, 1.0), (), None, 0.0)]
        self.uniforms = np.vstack([self.uniforms, np.roll(self.uniforms[-1], 1)])
        self.values, self.targets = (
            np.vstack([each, values]) for each in (self.values, self.targets)
        )
        return len(self.values) - 1

    def kept(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, once. Threads may share the sample: a value computed twice is the same."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def functions(self, node: int) -> Floats:
        """From smooth to rough, starting with the values themselves."""
        categorical = bool(self.codings[node].levels)
        return self.kept(
            ("functions", node), lambda: smooth_to_rough(self.values[node], categorical)
        )

    def ranks(self, node: int) -> Ranks:
        return self.kept(("ranks", node), lambda: Ranks(self.values[node], self.uniforms[node]))

    @cached_property
    def rank_correlations(self) -> Floats:
        """Their sizes, between any two measurements. A discrete column has zeros."""
        ranks = np.array([scaled_ranks(values) for values in self.values])
        ranks -= ranks.mean(axis=1, keepdims=True)
        ranks[[coding.support is not None for coding in self.codings]] = 0
        ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-12
        return np.abs(ranks @ ranks.T)

    def jump_finder(self, node: int) -> JumpFinder | None:
        """None for a column with so few values that its functions can follow any step."""

        def finder() -> JumpFinder | None:
            functions = self.functions(node)
            few = len(self.ranks(node).counts) <= len(functions) + 1
            return None if few else JumpFinder(self.values[node], functions)

        return self.kept(("jumps", node), finder)

    def _functions_of_ranks(self, node: int) -> Floats | None:
        """The basis that starts with the normal scores, unless that makes no difference."""
        plain, scores = self.functions(node), self.ranks(node).mean_scores
        if self.codings[node].levels or len(plain) < 3:
            return None
        if abs(plain[0] @ scores) > _ONE_BASIS_CORRELATION * self.n * scores.std():
            return None
        return orthonormal([scores, *plain], self.n)

    def basis(self, cause: int, effect: int) -> tuple[Floats, float]:
        """The functions of `cause` that suit `effect`, and the penalty for fitting them to it."""
        return self.kept(("basis", cause, effect), lambda: self._basis(cause, effect))

    def _basis(self, cause: int, effect: int) -> tuple[Floats, float]:
        functions, ranks = self.functions(cause), self.ranks(effect)
        finder, y = self.jump_finder(cause), self.targets[effect]
        # A column that is skewed only by how it was measured must not be dearer as a cause.
        ranked = self.kept(("ranked", cause), lambda: self._functions_of_ranks(cause))
        if ranked is not None:
            targets = y, ranks.mean_scores
            functions = max(functions, ranked, key=lambda f: max(_best_gain(f, t) for t in targets))
        if ranks.coarse or finder is None or not (positions := finder.positions(y)):
            return functions, 0.0
        x, jumps = self.values[cause][None], [(0, at) for at in positions]
        own = self.kept(("entropy", effect), lambda: ColumnEntropy(y))

        def gain_on(basis: Floats) -> float:
            return float(own.gains(y - y.mean() - basis @ y @ basis / self.n))

        # A skewed effect can mislead the search for steps, and is then fitted better by its ranks.
        rival = max(gain_on(functions), _best_gain(functions, ranks.scores))
        stepped = orthonormal([*functions, *(x[0] > at for at in positions)], self.n)
        if gain_on(stepped) < rival < _NEARLY_EXACT * self.n:
            return functions, 0.0
        # A step, or too little noise to hide the basis' error: the full GAM leads the basis.
        fit, terms = with_jumps(partial(GamFit, robust=True), x, y, NO_TERMS, jumps)
        penalty = fit.dof + jump_penalty(self.n) * len(terms.jumps) / 2
        if own.gains(fit.residuals) - penalty < rival:
            return functions, 0.0
        return orthonormal([y - fit.residuals, *functions], self.n), penalty
