"""A few bounded functions of each column, freed of the given columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.ranks import midranks
from causalanm.independence.conditional.layout import Layout
from causalanm.independence.conditional.misfit import Neighbours
from causalanm.independence.conditional.projection import Projection, n_functions, products
from causalanm.independence.conditional.rounding import Rounding
from causalanm.resampling.groups import Grouping
from causalanm.smoothers.entropy import entropy
from causalanm.smoothers.jumps import JumpFinder
from causalanm.smoothers.series import smooth_to_rough
from causalanm.smoothers.transformation import Ranks
from causalanm.tables.nodes import Nodes

# Of the cosines, which follow a column's level, its spread and its skew.
_WEIGHTS = np.array([1, 0.5, 0.25])
# Of the level where a given column is high against where it is low, shared among those columns.
_MODIFIED_WEIGHT, _MOST_MODIFIERS = 0.4, 4
# At a closer look: the waves of each given column by which the level is modified, and their weight.
_CLOSE_WAVES, _CLOSE_WEIGHT = 8, 6.0
_MOST_LEVELS = 40
# A function that keeps less than this share of its variance is fixed by the given columns.
_FIXED = 1e-7
# So is a measurement whose residuals are mostly below this share of its spread.
_EXACT = 1e-3
_N_PROBES, _MOST_INDEX_FUNCTIONS = 4, 20
# A fit misses most where it needs much of the rows' freedom, so its inflation is raised to this.
_CAUTION = 1.15
# The share of the functions in the smooth fit, and the nats a row by which the full one must win.
_SMOOTH_SHARE, _CLEARLY_BETTER = 0.25, 0.15
# Rows times functions up to which a column's basis is kept for other fits.
_MOST_KEPT = 500_000


@dataclass(frozen=True, eq=False)
class Features:
    """Orthonormal `functions`, (k, n), and what each counts for."""

    functions: Floats
    weights: Floats
    blur: float = 0.0
    """The share of their variance that may stem from the rounding of given columns."""

    @classmethod
    def of(cls, functions: Floats, weights: Floats) -> "Features":
        """What each function adds to those before it. They started with a variance of about 1."""
        axes: list[Floats] = []
        kept = []
        for number, function in enumerate(functions):
            for axis in axes:
                function = function - (axis @ function) * axis
            if (size := function @ function) > _FIXED * len(function):
                axes.append(function / np.sqrt(size))
                kept.append(number)
        return cls(np.reshape(axes, (len(axes), functions.shape[1])), weights[kept])


def _cosines(values: Floats, count: int) -> Floats:
    first = np.cos(np.pi * (midranks(values) - 0.5) / len(values))
    return np.ascontiguousarray(np.polynomial.chebyshev.chebvander(first, count).T[1:], np.float64)


def _curves(values: Floats, count: int) -> Floats:
    return smooth_to_rough(values, False, max(count, 3))[:count]


def _indicators(codes: Floats, most: int) -> Floats:
    """Of all levels but one, commonest first and whatever their names. Further ones share these."""
    _, first, levels, counts = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    ranks = np.argsort(np.lexsort((first, -counts)))[levels] % (most + 1)
    return (ranks == np.arange(min(most, len(counts) - 1))[:, None]).astype(np.float64)


def _without(unknown: Mask, tiles: Grouping) -> Grouping:
    """A row that stands alone is compared with no other."""
    if not unknown.any():
        return tiles
    return Grouping.of(np.where(unknown, -1 - np.arange(len(unknown)), tiles.labels))


class Columns:
    """What is worked out once for each column of a table, whatever is given."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes, self.n = nodes, len(nodes.rows)
        self._functions: dict[tuple[int, int], Floats] = {}
        self._scales: dict[int, Floats] = {}
        panel = nodes.groups if nodes.lagged else None
        self.least_blur = 0.0 if panel is None else len(np.unique(panel)) / self.n
        """A group's level is known only as well as its rows tell, and the rest links the lags."""

    def functions(self, node: int, count: int) -> Floats:
        if (node, count) not in self._functions:
            values, categorical = self.nodes.values[node], bool(self.nodes.codings[node].levels)
            functions = smooth_to_rough(values, True) if categorical else _curves(values, count)
            if functions.size > _MOST_KEPT:
                return functions
            self._functions[node, count] = functions
        return self._functions[node, count]

    def scales(self, node: int) -> Floats:
        """A measurement's normal scores and, unless it has many ties, its values."""
        if node not in self._scales:
            values = self.nodes.values[node]
            ranks = Ranks(values, self.nodes.uniforms(node)[0])
            plain = [] if ranks.coarse else [values / values.std()]
            self._scales[node] = np.array([ranks.mean_scores, *plain])
        return self._scales[node]


class Conditioning:
    """Features of any column, given the columns `given`.

    An error in the fit misleads a test only where both sides share it. So it is enough that the fit
    suits the `guides`. It has their steps, and a curve in their fitted values for any link.
    """

    def __init__(
        self, columns: Columns, layout: Layout, given: tuple[int, ...], guides: Sequence[int]
    ) -> None:
        self._columns, self._layout, self._given = columns, layout, given
        nodes, n = columns.nodes, columns.n
        unknown = ~nodes.known([*given, *guides])
        worths = [layout.worth(nodes.values[node]) for node in given]
        counts = [n_functions(worth, len(given), n) for worth in worths]
        blocks = list(map(columns.functions, given, counts))
        unordered = [bool(nodes.codings[node].levels) for node in given]
        worth = min(worths, default=n)
        crossed = list(products(blocks, unordered, worth))
        curved = {
            node: block[: math.ceil(_SMOOTH_SHARE * len(block)) + 1]
            for node, block in zip(given, blocks, strict=True)
            if nodes.codings[node].support is None
        }
        functions = [*(f for block in blocks for f in block), *crossed, *layout.profile]
        self._smooth = None
        if curved:
            leading = (curved.get(node, block) for node, block in zip(given, blocks, strict=True))
            few = [*(f for block in leading for f in block), *crossed[: len(crossed) // 4]]
            self._smooth = Projection([*few, *layout.profile], _without(unknown, layout.cells))
            for node in (each for each in guides if len(nodes.codings[each].levels) < 3):
                values, residuals = self._best_scale([self._smooth], node)[:2]
                functions += self._steps(curved, residuals)
                if len(given) > 1:
                    index = np.round(values - residuals, 9)
                    functions += list(_curves(index, min(_MOST_INDEX_FUNCTIONS, *counts))[1:])
        self._projection = Projection(functions, _without(unknown, layout.tiles(nodes, given)))
        self._rounding = Rounding(nodes, dict(zip(given, blocks, strict=True)))
        self._neighbours = Neighbours(nodes, layout, given, self._projection) if curved else None

    def _steps(self, curved: Mapping[int, Floats], residuals: Floats) -> list[Floats]:
        causes = ((self._columns.nodes.values[node], block) for node, block in curved.items())
        return [
            (x > at).astype(np.float64)
            for x, block in causes
            for at in JumpFinder(x, block).positions(residuals)
        ]

    def _best_scale(self, fits: Sequence[Projection], node: int) -> tuple[Floats, Floats, Floats]:
        """The column on the scale that fits best, its residuals, and those at an even size.

        Each of `fits` must do clearly better than those before it.
        """
        scales = self._columns.scales(node)
        residuals = np.array([fit.residuals(scales) for fit in fits])
        even = residuals / np.array([fit.shrinkage for fit in fits])[:, None]
        gains = entropy(scales) - entropy(even) - _CLEARLY_BETTER * np.arange(len(fits))[:, None]
        fit, scale = np.unravel_index(gains.argmax(), gains.shape)
        return scales[scale], residuals[fit, scale], even[fit, scale]

    def _raw_features(self, node: int) -> tuple[Floats, Floats, float]:
        """With their weights and their blur."""
        nodes = self._columns.nodes
        values, coding = nodes.values[node], nodes.codings[node]
        if len(coding.levels) > 2 and not coding.ordered:
            indicators = _indicators(values, _MOST_LEVELS)
            return indicators, np.ones(len(indicators)), 0.0
        scaled, left = values, None
        if coding.support is None and self._given:
            # A rough fit's own noise shapes the residuals of both sides alike, so it comes second.
            fits = [fit for fit in (self._smooth, self._projection) if fit]
            scaled, _, even = self._best_scale(fits, node)
            left = even
            # Ranks would blow the error of an exact fit up to full size.
            exact = np.quantile(np.abs(even), 0.75) < _EXACT * scaled.std()
            values = np.round(even, 9) * (not exact)
        weights = _WEIGHTS[: None if coding.support is None else len(coding.support) - 1]
        return _cosines(values, len(weights)), weights, self._rounding.blur(scaled, left)

    def features(self, node: int) -> Features:
        raw, weights, blur = self._raw_features(node)
        blur = max(blur, self._columns.least_blur)
        return replace(Features.of(self._projection.residuals(raw), weights), blur=blur)

    def modified(self, plain: Features, *, closely: bool) -> Features:
        """With features that show a link whose sign changes with a given column.

        `closely` favours those, and lets the sign change many times.
        """
        if not self._given or not len(plain.weights):
            return plain
        given = self._given[:_MOST_MODIFIERS]
        waves, weight = (_CLOSE_WAVES, _CLOSE_WEIGHT) if closely else (1, _MODIFIED_WEIGHT)
        signs = np.concatenate([self._modifiers(node, waves) for node in given])
        level = plain.functions[0] * math.sqrt(self._columns.n)
        functions = [
            plain.functions * math.sqrt(self._columns.n),
            self._projection.residuals(level * signs),
        ]
        weights = np.append(plain.weights, np.full(len(signs), weight / len(signs)))
        return replace(Features.of(np.vstack(functions), weights), blur=plain.blur)

    def _modifiers(self, node: int, waves: int) -> Floats:
        values, coding = self._columns.nodes.values[node], self._columns.nodes.codings[node]
        if len(coding.levels) > 2 and not coding.ordered:
            return _indicators(values, _MOST_MODIFIERS)
        return _cosines(values, waves)

    def misfit(self, features: Features) -> Floats:
        """The share of each feature's variance that may be error of the fit, and not noise."""
        if self._neighbours is None:
            return np.full(len(features.weights), features.blur)
        return np.maximum(self._neighbours.misfit(features.functions), features.blur)

    def local_variances(self, features: Features) -> Floats:
        return self._projection.tiles.means(features.functions**2)

    def inflation(self, like: Features) -> float:
        """By how much the fit makes the units' sums understate the variance of their total."""
        units, probes = self._layout.units, self._layout.probes(like.functions[0], _N_PROBES)
        left = self._projection.residuals(probes)
        true, seen = (np.sum(units.sums(np.roll(p, 1, axis=0) * left) ** 2) for p in (probes, left))
        return max(1.0, float(true / (seen + 1e-300))) ** _CAUTION
