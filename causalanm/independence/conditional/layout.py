"""Which rows a conditional test compares with each other, and which count as independent."""

import math
from dataclasses import dataclass

import numpy as np

from causalanm.compute.arrays import Floats, Indices
from causalanm.resampling.groups import Grouping
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.serial import Serial
from causalanm.smoothers.series import smooth_to_rough
from causalanm.tables.nodes import Nodes

# Further units are merged, so that a resample's cost does not grow with the rows.
_MOST_UNITS = 512
# A series is cut into so many stretches, each this many times as long as its memory.
_STRETCHES, _MEMORIES = (20, 80), 6
_MOST_PLACES = 24
# Labels have no curve to fall back on, so they are matched even where that costs most rows.
_ROWS_PER_TILE, _FEWEST_PER_CELL, _FEWEST_PER_CELL_OF_LABELS = 12, 4, 1.3
# Rows that are close in a column with more of its variance between the units share their unit.
_MOST_BETWEEN = 0.25


def _stretches(values: Floats, groups: Grouping | None) -> Indices:
    """A product of two columns has no longer a memory than the column with the second longest."""
    n, strengths = values.shape[1], sorted(Serial(each, groups).autocorrelation for each in values)
    memory = (1 + strengths[-2]) / (1 - strengths[-2] + 1e-9)
    length = n / np.clip(n / (_MEMORIES * memory), *_STRETCHES)
    groups = groups or Grouping(np.zeros(n, np.intp))
    sizes = groups.sizes[groups.labels]
    counts = np.maximum(np.rint(sizes / length), 1).astype(np.intp)
    return groups.labels * n + groups.places * counts // sizes


def _profile(values: Floats, groups: Grouping | None) -> Floats:
    """A course that all groups share is no evidence of a link, unless a schedule sets it."""
    serials = [Serial(each, groups) for each in values] if groups else []
    if not groups or sum(s.has_profile for s in serials) < 2 or any(s.design for s in serials):
        return values[:0]
    return smooth_to_rough(groups.places.astype(np.float64), False, _MOST_PLACES)


@dataclass(frozen=True, eq=False)
class Layout:
    """Each of the `cells` has a level of its own, and the `units` are independent of each other."""

    cells: Grouping
    units: Grouping
    exchangeable: bool
    """Whether even the rows of one unit are independent."""
    profile: Floats
    """Functions, (k, n), of the place in a group, if several columns run alike in all groups."""

    @classmethod
    def of(cls, scheme: Scheme, nodes: Nodes) -> "Layout":
        n = len(nodes.rows)
        units = np.arange(n) if scheme.units is None else scheme.units.labels
        if scheme.keeps_runs and scheme.units is None:
            units = Grouping.of(_stretches(nodes.values, scheme.within)).labels
        n_units = int(units.max()) + 1
        if n_units > _MOST_UNITS:
            # Neighbours in a sorted table are alike, and would add up to a large variance.
            units = nodes.generator(0, "units").permutation(n_units)[units]
        merged = Grouping(units * min(n_units, _MOST_UNITS) // n_units)
        cells = scheme.within or Grouping(np.zeros(n, np.intp))
        return cls(cells, merged, not scheme.keeps_runs, _profile(nodes.values, scheme.units))

    def share_between(self, values: Floats) -> float:
        """The share of the variance that rows of one unit have in common."""
        values, n_units = self.cells.centred(values), len(self.units.sizes)
        if self.exchangeable or n_units == len(values) or not values.any():
            return 0.0
        within = np.sum(self.units.centred(values) ** 2) / (len(values) - n_units)
        return max(0.0, 1 - float(within / values.var()))

    def worth(self, values: Floats) -> float:
        """From how many independent rows a curve in this column is learned."""
        share, spare = self.share_between(values), len(values) - len(self.cells.sizes)
        return 1 / ((1 - share) / max(spare, 1) + share / len(self.units.sizes))

    def tiles(self, nodes: Nodes, given: tuple[int, ...]) -> Grouping:
        """Sets of rows that are alike in `given`, and equal in it where enough of them are.

        Comparing only within these takes out whatever a smooth fit misses, such as a kink.
        """
        n, tiles, ordered = len(nodes.rows), self.cells, []
        for node in sorted(given, key=lambda node: nodes.codings[node].support is None):
            values, coding = nodes.values[node], nodes.codings[node]
            local = self.share_between(values) < _MOST_BETWEEN
            finer = (
                tiles.crossed(Grouping.of(values)) if local or coding.support is not None else None
            )
            fewest = _FEWEST_PER_CELL_OF_LABELS if len(coding.levels) > 2 else _FEWEST_PER_CELL
            if finer and n >= fewest * len(finer.sizes):
                tiles = finer
            elif local and not coding.levels:
                ordered.append(node)
        for done, node in enumerate(ordered):
            keys = nodes.uniforms(node)[0], *nodes.values[ordered[done:][::-1]], tiles.labels
            order, places = np.lexsort(keys), np.empty(n, np.intp)
            places[order] = Grouping(tiles.labels[order]).places
            wanted = (tiles.sizes / _ROWS_PER_TILE) ** (1 / (len(ordered) - done))
            counts = np.maximum(np.rint(wanted), 1).astype(np.intp)
            sizes, starts = tiles.sizes[tiles.labels], np.cumsum(counts) - counts
            tiles = Grouping(starts[tiles.labels] + places * counts[tiles.labels] // sizes)
        return tiles

    def probes(self, like: Floats, count: int) -> Floats:
        """Noise whose rows are as alike within a unit as those of `like` are."""
        # A plain seed could be the one from which the data were simulated.
        stream, share = np.random.default_rng(list(b"probes")), self.share_between(like)
        own = stream.standard_normal((count, len(like)))
        shared = stream.standard_normal((count, len(self.units.sizes)))[:, self.units.labels]
        return math.sqrt(1 - share) * own + math.sqrt(share) * shared
