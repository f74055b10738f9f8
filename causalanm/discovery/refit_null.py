"""The refit null: how residuals line up when the DAG is true and its functions are estimated.

A resample permutes each node's noise, regenerates the data through the fitted functions and fits
again. Each new residual is then replaced by the observed residual of the same rank. That leaves
the marginals, and so the bandwidths, exactly as observed, and makes a resample a mere reordering
of rows, which the independence tests take as they take a permutation.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.discovery.residuals import Family, ResidualCache
from causalanm.resampling.streams import Orders, permutations

_Draws = tuple[NDArray[np.float64], NDArray[np.int32]]
"""A node's regenerated values and its row orders, each (n_resamples, n)."""

_MEMORY_BYTES = 256 * 2**20


class RefitNull:
    """Draws row orders for any DAG on the cache's nodes.

    A node's draws depend only on its own and its ancestors' families. With `remember`, DAGs that
    agree on those share the draws, as far as a fixed amount of memory allows.
    """

    def __init__(self, cache: ResidualCache, seed: int, *, remember: bool) -> None:
        self._cache, self._seed = cache, seed
        self._room = _MEMORY_BYTES if remember else 0
        self._remembered: dict[tuple[frozenset[Family], range], _Draws] = {}

    def orders(self, families: Sequence[Family], resamples: range) -> Orders:
        """Row orders for the DAG with these families, which come causes first."""
        orders = np.empty((len(resamples), *self._cache.values.shape), np.int32)
        values: dict[int, NDArray[np.float64]] = {}
        lineages: dict[int, frozenset[Family]] = {}
        for family in families:
            node, parents = family
            lineage = lineages[node] = frozenset([family]).union(*(lineages[p] for p in parents))
            draws = self._remembered.get((lineage, resamples))
            if draws is None:
                draws = self._draw(family, [values[parent] for parent in parents], resamples)
                # A lineage that spans all nodes belongs to this DAG alone.
                if self._room > 0 and len(lineage) < len(families):
                    self._room -= draws[0].nbytes + draws[1].nbytes
                    self._remembered[lineage, resamples] = draws
            values[node], orders[:, node] = draws
        return orders

    def _draw(self, family: Family, parents: list[NDArray[np.float64]], resamples: range) -> _Draws:
        node, n = family[0], self._cache.values.shape[1]
        shuffled = permutations(self._seed, resamples, range(node, node + 1), n)[:, 0]
        if not parents:
            return self._cache.values[node].take(shuffled), shuffled
        fitted = self._cache.fitted(family)
        noise = fitted.fit.noise.take(shuffled)
        values, residuals = fitted.fit.regenerate(np.stack(parents, axis=1), noise)
        order = np.empty_like(shuffled)
        np.put_along_axis(order, np.argsort(residuals, axis=1), fitted.rows_by_residual[None], 1)
        return values, order
