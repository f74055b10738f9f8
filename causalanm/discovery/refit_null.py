"""The refit null: how residuals line up when the DAG is true and its functions are estimated.

A resample reorders each node's noise, regenerates the data through the fitted functions and fits
again. Each new residual is then replaced by the observed residual of the same rank. That leaves
the marginals, and so the bandwidths, exactly as observed, and makes a resample a mere reordering
of rows, which the independence tests take as they take a permutation.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalanm.discovery.nodes import Family
from causalanm.discovery.residuals import FittedNode, ResidualCache
from causalanm.regression.fit import Floats
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders, permutations

_MEMORY_BYTES = 256 * 2**20
_RESTORING_REFITS = 24
# Refits absorb from the residuals, whose slow part the fit has about halved already.
_RESTORING_GAIN = 2.0


class _Draws(NamedTuple):
    """A node's regenerated values, its row orders, and its values before any rounding."""

    values: Floats
    order: NDArray[np.int32]
    exact: Floats | None


def _order_like(fitted: FittedNode, residuals: Floats) -> NDArray[np.int32]:
    """For each of `residuals`, (n_resamples, n), the observed row of the same rank."""
    order = np.empty(residuals.shape, np.int32)
    np.put_along_axis(order, np.argsort(residuals), fitted.rows_by_residual[None], 1)
    return order


class RefitNull:
    """Draws row orders for any DAG on the cache's nodes.

    A node's draws depend only on its own and its ancestors' families. With `remember`, DAGs that
    agree on those share the draws, as far as a fixed amount of memory allows.
    """

    def __init__(self, cache: ResidualCache, seed: int, *, remember: bool) -> None:
        self._cache, self._nodes, self._seed = cache, cache.nodes, seed
        self._room = _MEMORY_BYTES if remember else 0
        self._remembered: dict[tuple[frozenset[Family], Scheme, range], _Draws] = {}
        self._restorations: dict[tuple[Family, Scheme], NDArray[np.int32]] = {}

    def orders(self, families: Sequence[Family], scheme: Scheme, resamples: range) -> Orders:
        """Row orders for the DAG with these families, which come causes first."""
        orders = np.empty((len(resamples), *self._nodes.values.shape), np.int32)
        drawn: dict[int, _Draws] = {}
        lineages: dict[int, frozenset[Family]] = {}
        for family in families:
            node, parents = family
            lineage = lineages[node] = frozenset([family]).union(*(lineages[p] for p in parents))
            draws = self._remembered.get((lineage, scheme, resamples))
            if draws is None:
                rows = scheme(self._seed, resamples, range(node, node + 1), orders.shape[2])[:, 0]
                if parents and scheme is not permutations:
                    rows = self._restored(family, scheme).take(rows)
                draws = self._draw(family, drawn, rows)
                # A lineage that spans all nodes belongs to this DAG alone.
                if self._room > 0 and len(lineage) < len(families):
                    self._room -= sum(part.nbytes for part in draws if part is not None)
                    self._remembered[lineage, scheme, resamples] = draws
            drawn[node], orders[:, node] = draws, draws.order
        return orders

    def _restored(self, family: Family, scheme: Scheme) -> NDArray[np.int32]:
        """The row whose noise each row should have, once what the fit absorbed is put back.

        A fit absorbs the slow part of dependent noise, so the residuals are less alike from row to
        row than the noise was. Refits show which part that is.
        """
        if (family, scheme) not in self._restorations:
            fitted, n = self._cache.fitted(family), len(self._nodes.rows)
            rows = scheme(self._seed + 2, range(_RESTORING_REFITS), range(1), n)[:, 0]
            parents = np.repeat(self._nodes.features(family[1])[None], len(rows), axis=0)
            refitted = _order_like(fitted, fitted.mechanism.draw(parents, parents, rows).residuals)
            residuals = fitted.mechanism.residuals
            absorbed = np.bincount(rows.ravel(), (residuals[rows] - residuals[refitted]).ravel(), n)
            restored = residuals + _RESTORING_GAIN * absorbed / len(rows)
            self._restorations[family, scheme] = _order_like(fitted, restored[None])[0]
        return self._restorations[family, scheme]

    def _before_rounding(self, node: int, draws: _Draws) -> Floats:
        if draws.exact is not None:
            return draws.exact
        offsets = self._nodes.codings[node].step * (self._nodes.uniforms(node)[1] - 0.5)
        return draws.values + offsets.take(draws.order)

    def _draw(self, family: Family, drawn: Mapping[int, _Draws], rows: NDArray[np.int32]) -> _Draws:
        node, parents = family
        if not parents:
            return _Draws(self._nodes.values[node].take(rows), rows, None)
        fitted, codings = self._cache.fitted(family), self._nodes.codings
        seen = np.concatenate([codings[p].features(drawn[p].values) for p in parents], axis=1)
        exact = seen.copy() if fitted.mechanism.blurred.any() else seen
        owners = np.repeat(parents, [codings[parent].n_features for parent in parents])
        for feature in np.flatnonzero(fitted.mechanism.blurred):
            exact[:, feature] = self._before_rounding(owners[feature], drawn[owners[feature]])
        draw = fitted.mechanism.draw(seen, exact, rows)
        return _Draws(draw.values, _order_like(fitted, draw.residuals), draw.exact)
