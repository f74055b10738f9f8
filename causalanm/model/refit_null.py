"""The refit null: how residuals line up when the DAG is true and its functions are estimated.

A resample reorders each node's noise, regenerates the data through the fitted functions and fits
again. Each new residual is then replaced by the observed residual of the same rank. That leaves
the marginals, and so the bandwidths, exactly as observed, and makes a resample a mere reordering
of rows, which the independence tests take as they take a permutation. Noises that share a hidden
cause are reordered together.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.independence.kernels.variables import Variable
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders
from causalanm.smoothers.fit import MOST_BATCHED_CELLS
from causalanm.tables.coding import stacked_features
from causalanm.tables.nodes import Family

_MEMORY_BYTES = 256 * 2**20
_RESTORING_REFITS = 24
# Refits absorb from the residuals, whose slow part the fit has about halved already.
_RESTORING_GAIN = 2.0

_Lineage = frozenset[tuple[Family, int]]
"""The families of a node and its ancestors, each with the stream that orders its noise."""


class _Draws(NamedTuple):
    """A node's regenerated values, its row orders, and its values before any rounding."""

    values: Floats
    order: NDArray[np.int32]
    exact: Floats | None


def _order_like(rows_by_rank: NDArray[np.integer], residuals: Floats) -> NDArray[np.int32]:
    """For each of `residuals`, (n_resamples, n), the observed row of the same rank."""
    order = np.empty(residuals.shape, np.int32)
    np.put_along_axis(order, np.argsort(residuals), rows_by_rank[None], 1)
    return order


def _matched_in_view(
    scheme: Scheme, rows: NDArray[np.int32], observed: Floats, refitted: Floats
) -> NDArray[np.int32]:
    """`rows` rearranged to rank as the `refitted` residuals do, within each group of the view.

    Each group thus keeps its own spread, whose link with another variable's is not on trial.
    """
    groups = scheme.groups_in_view
    if groups is None:
        return _order_like(np.argsort(observed, kind="stable"), refitted)

    def by_group_and_size(residuals: Floats) -> NDArray[np.intp]:
        return np.argsort(groups.labels + np.arctan(residuals) / 4)

    order = np.empty_like(rows)
    ranked = np.take_along_axis(rows, by_group_and_size(observed.take(rows)), 1)
    np.put_along_axis(order, by_group_and_size(refitted), ranked, 1)
    return order


class Regenerator:
    """Draws row orders for any DAG on one table.

    A node's draws depend only on its own and its ancestors' families. With `remember`, DAGs that
    agree on those share the draws, as far as a fixed amount of memory allows.
    """

    def __init__(self, seed: int, *, remember: bool) -> None:
        self._seed, self._room = seed, _MEMORY_BYTES if remember else 0
        self._remembered: dict[tuple[_Lineage, Scheme, range], _Draws] = {}
        self._restorations: dict[tuple[Family, Scheme], NDArray[np.int32]] = {}

    def orders(self, model: StructuralModel, scheme: Scheme, resamples: range) -> Orders:
        cache, families, leaders = model.fits, model.causes_first, model.confounding.leaders
        orders = np.empty((len(resamples), *cache.nodes.values.shape), np.int32)
        drawn: dict[int, _Draws] = {}
        lineages: dict[int, _Lineage] = {}
        for family in families:
            node, parents = family
            own = frozenset([(family, leader := leaders[node])])
            lineage = lineages[node] = own.union(*(lineages[p] for p in parents))
            draws = self._remembered.get((lineage, scheme, resamples))
            if draws is None:
                stream = range(leader, leader + 1)
                rows = scheme.orders(self._seed, resamples, stream, orders.shape[2])[:, 0]
                if parents and scheme.keeps_runs:
                    rows = self._restored(cache, family, scheme).take(rows)
                draws = _draw(cache, family, drawn, rows)
                # A lineage that spans all nodes belongs to this DAG alone.
                if self._room > 0 and len(lineage) < len(families):
                    self._room -= sum(part.nbytes for part in draws if part is not None)
                    self._remembered[lineage, scheme, resamples] = draws
            drawn[node], orders[:, node] = draws, draws.order
        return orders

    def _restored(self, cache: FitCache, family: Family, scheme: Scheme) -> NDArray[np.int32]:
        """The row whose noise each row should have, once what the fit absorbed is put back.

        A fit absorbs the slow part of dependent noise, so the residuals are less alike from row to
        row than the noise was. Refits show which part that is.
        """
        if (family, scheme) not in self._restorations:
            fitted, n = cache.fitted(family), len(cache.nodes.rows)
            rows = scheme.orders(self._seed + 2, range(_RESTORING_REFITS), range(1), n)[:, 0]
            parents = cache.nodes.features(family[1])[None]
            at_once = len(rows) if parents.size <= MOST_BATCHED_CELLS else 1
            parents = fitted.with_covariates(np.repeat(parents, at_once, axis=0))
            residuals, absorbed = fitted.mechanism.residuals, np.zeros(n)
            for own in np.split(rows, len(rows) // at_once):
                refitted = fitted.mechanism.draw(parents, parents, own).residuals
                left = residuals[_order_like(fitted.rows_by_residual, refitted)]
                absorbed += np.bincount(own.ravel(), (residuals[own] - left).ravel(), n)
            restored = residuals + _RESTORING_GAIN * absorbed / len(rows)
            order = _order_like(fitted.rows_by_residual, restored[None])[0]
            self._restorations[family, scheme] = order
        return self._restorations[family, scheme]


def _before_rounding(cache: FitCache, node: int, draws: _Draws) -> Floats:
    if draws.exact is not None:
        return draws.exact
    offsets = cache.nodes.codings[node].step * (cache.nodes.uniforms(node)[1] - 0.5)
    return draws.values + offsets.take(draws.order)


def _draw(
    cache: FitCache, family: Family, drawn: Mapping[int, _Draws], rows: NDArray[np.int32]
) -> _Draws:
    node, parents = family
    if not parents:
        return _Draws(cache.nodes.values[node].take(rows), rows, None)
    fitted, codings = cache.fitted(family), cache.nodes.codings
    theirs, values = [codings[p] for p in parents], [drawn[p].values for p in parents]
    seen = fitted.with_covariates(stacked_features(theirs, values, *rows.shape))
    exact = seen.copy() if fitted.mechanism.blurred.any() else seen
    owners = np.repeat(parents, [codings[parent].n_features for parent in parents])
    for feature in np.flatnonzero(fitted.mechanism.blurred):
        exact[:, feature] = _before_rounding(cache, owners[feature], drawn[owners[feature]])
    draw = fitted.mechanism.draw(seen, exact, rows)
    return _Draws(draw.values, _order_like(fitted.rows_by_residual, draw.residuals), draw.exact)


class DagNull:
    """One DAG's residuals as a `Null`. Without a `regenerator`, they are merely reordered."""

    def __init__(self, model: StructuralModel, seed: int, regenerator: Regenerator | None) -> None:
        self._model, self._seed, self._regenerator = model, seed, regenerator
        self.n_rows = len(model.nodes.rows)
        self._leaders, self._left_out = model.confounding
        self.sets = dict(zip(model.nodes.names, self._leaders, strict=True))
        """A label for each name, which those share that are tested as one vector."""

    def _seen(self, scheme: Scheme) -> dict[Family, Variable]:
        """The nodes that stand alone, and then each confounded set. It takes two of those."""
        model = self._model.within(scheme.within)
        seen = zip(model.families, (each.seen_by(scheme) for each in model.variables), strict=True)
        kept = {family: each for family, each in seen if each and family[0] not in self._left_out}
        sizes = Counter(self._leaders[node] for node, _ in kept)

        def place(family: Family) -> tuple[bool, int]:
            return sizes[leader := self._leaders[family[0]]] > 1, leader

        return {family: kept[family] for family in sorted(kept, key=place) if len(sizes) > 1}

    def variables(self, scheme: Scheme) -> list[Variable]:
        return list(self._seen(scheme).values())

    def _reordered(self, node: int, scheme: Scheme, resamples: range) -> NDArray[np.int32]:
        stream = range(self._leaders[node], self._leaders[node] + 1)
        return scheme.orders_in_view(self._seed, resamples, stream, self.n_rows)[:, 0]

    def orders(self, scheme: Scheme, resamples: range, width: int) -> Orders:
        model, hidden = self._model.within(scheme.within), self._model.has_vectors
        if self._regenerator is None:
            if not hidden:
                return scheme.orders_in_view(self._seed, resamples, range(width), self.n_rows)
            return np.stack(
                [self._reordered(n, scheme, resamples) for n, _ in self._seen(scheme)], 1
            )
        orders = self._regenerator.orders(model, scheme, resamples)
        if scheme.sees_all and not scheme.omitted:
            return orders.take([node for node, _ in self._seen(scheme)], 1) if hidden else orders
        in_view = []
        for (node, parents), variable in self._seen(scheme).items():
            own = self._reordered(node, scheme, resamples)
            if parents:
                residuals = model.fits.fitted((node, parents)).mechanism.residuals
                refitted = scheme.view(residuals.take(orders[:, node]))
                own = _matched_in_view(scheme, own, variable.traces[0], refitted)
            in_view.append(own)
        return np.stack(in_view, axis=1)
