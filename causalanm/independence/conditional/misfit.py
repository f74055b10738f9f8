"""How much of a residual is error of the fit, which neighbours share, and not noise."""

import math

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.independence.conditional.layout import Layout
from causalanm.independence.conditional.projection import Projection
from causalanm.tables.nodes import Nodes

_MOST_ROWS, _MOST_COLUMNS, _N_PROBES = 20_000, 6, 4
# A correlation counts from this many standard errors, and in full from twice as many.
_STANDARD_ERRORS = 2.5
# Neighbours are some way apart, and so share only a part of the misfit.
_UNSEEN = 2.0


class Neighbours:
    """Pairs of rows that are nearest in the given columns, and do not share a unit."""

    def __init__(
        self, nodes: Nodes, layout: Layout, given: tuple[int, ...], projection: Projection
    ) -> None:
        from scipy.spatial import KDTree

        n = len(nodes.rows)
        # Different labels lie further apart than any two ranks, and ties are broken at random.
        coordinates = [
            (
                2 * nodes.values[node]
                if nodes.codings[node].levels
                else scaled_ranks(nodes.values[node])
            )
            + nodes.uniforms(node)[0] / n
            for node in given[:_MOST_COLUMNS]
        ]
        points = np.column_stack([*coordinates, 2 * layout.cells.labels])
        rows = np.arange(0, n, math.ceil(n / _MOST_ROWS))
        nearest = KDTree(points).query(points[rows], k=[2])[1][:, 0]
        apart = layout.exchangeable | (layout.units.labels[rows] != layout.units.labels[nearest])
        keys = np.unique((np.minimum(rows, nearest) * n + np.maximum(rows, nearest))[apart])
        self._first, self._second = np.divmod(keys, n)
        # The fit itself pushes the residuals of neighbours apart.
        noise = projection.residuals(layout.probes(nodes.uniforms(0)[0], _N_PROBES))
        self._baseline = float(self._correlations(noise)[0].mean())

    def _correlations(self, functions: Floats) -> tuple[Floats, Floats]:
        """And their standard errors."""
        first, second = functions[:, self._first], functions[:, self._second]
        products, size = first * second, np.sum(first**2 + second**2, axis=1) / 2 + 1e-300
        centred = products - products.sum(axis=1, keepdims=True) / max(1, len(self._first))
        return products.sum(axis=1) / size, np.linalg.norm(centred, axis=1) / size + 1e-12

    def misfit(self, functions: Floats) -> Floats:
        """For each, a share of its variance."""
        correlations, errors = self._correlations(functions)
        excess = (correlations - self._baseline) / (1 - self._baseline)
        certainty = ((correlations - self._baseline) / errors / _STANDARD_ERRORS - 1).clip(0, 1)
        return (_UNSEEN * excess * certainty).clip(0, 1)
