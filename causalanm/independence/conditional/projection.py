"""Taking out of a column whatever the given columns explain of it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nsmallest
from itertools import combinations, islice, product

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.resampling.groups import Grouping

# The shares of the rows that curves, and products of them, may use as degrees of freedom.
_CURVE_SHARE, _PRODUCT_SHARE = 0.2, 0.1
# Products are also at most this many times the root of the rows.
_PRODUCTS_PER_ROOT = 2.5
_FEWEST_FUNCTIONS, _MOST_FUNCTIONS, _MOST_PRODUCTS, _MOST_DEGREE = 3, 80, 200, 12
# Rows times functions: for one column, and for all the curves or all the products of a fit.
_MOST_CELLS = 20_000_000
_MOST_FOR_TRIPLES, _MOST_FOR_PAIRS = 6, 20
# As a share of its variance: a function that adds less than this to the others is dropped.
_RIDGE = 1e-9


def n_functions(worth: float, n_curves: int, n: int) -> int:
    """Far more than prediction would call for: a test pays for bias, and hardly for variance."""
    wanted = min(5 * worth**0.3, _CURVE_SHARE * worth / n_curves, _MOST_FUNCTIONS)
    fewest = min(_FEWEST_FUNCTIONS, math.ceil(2 * _CURVE_SHARE * worth / n_curves))
    return max(fewest, min(round(wanted), _MOST_CELLS // (n * n_curves)))


def products(blocks: Sequence[Floats], unordered: Sequence[bool], worth: float) -> Iterator[Floats]:
    """Of two or three columns' functions, smoothest first. Categories are all equally smooth."""
    if not blocks:
        return
    n, places = blocks[0].shape[1], range(min(len(blocks), _MOST_FOR_PAIRS))
    degrees = [
        [
            (1.5 if flat else rank + 1, rank)
            for rank in range(len(block) if flat else min(len(block), _MOST_DEGREE))
        ]
        for block, flat in zip(blocks, unordered, strict=True)
    ]
    terms: list[tuple[float, tuple[int, ...], tuple[int, ...]]] = [
        (a * b, (i, j), (k, m))
        for i, j in combinations(places, 2)
        for (a, k), (b, m) in islice(product(degrees[i], degrees[j]), _MOST_DEGREE * _MOST_PRODUCTS)
    ]
    terms += [
        (3 * a * b * c, trio, (k, m, r))
        for trio in combinations(places[:_MOST_FOR_TRIPLES], 3)
        for (a, k), (b, m), (c, r) in product(*(degrees[i][:3] for i in trio))
    ]
    room = int(
        min(
            _PRODUCT_SHARE * worth,
            _PRODUCTS_PER_ROOT * worth**0.5,
            _MOST_PRODUCTS,
            _MOST_CELLS // n,
        )
    )
    for _, owners, ranks in nsmallest(room, terms):
        yield np.prod([blocks[i][k] for i, k in zip(owners, ranks, strict=True)], axis=0)


def _parts(matrix: Floats, axis: int) -> list[Floats]:
    """Views, by which work on a large matrix needs no second copy of it."""
    return np.array_split(matrix, 1 + matrix.size // 2_000_000, axis=axis)


class Projection:
    """Least squares on `functions`, each of all rows, with a level for each of the `tiles`."""

    def __init__(self, functions: Sequence[Floats], tiles: Grouping) -> None:
        self.tiles, self._design = tiles, np.empty((len(functions), len(tiles.labels)))
        for row, function in zip(self._design, functions, strict=True):
            row[:] = function / (math.sqrt(function @ function) + 1e-300)
        for part in _parts(self._design, axis=0):
            part -= tiles.means(part)
        gram = self._design @ self._design.T + _RIDGE * np.eye(len(functions))
        self._whiten = np.linalg.inv(np.linalg.cholesky(gram))

    def residuals(self, targets: Floats) -> Floats:
        centred = targets - self.tiles.means(targets)
        return centred - centred @ self._design.T @ self._whiten.T @ self._whiten @ self._design

    @cached_property
    def shrinkage(self) -> Floats:
        """The standard deviation that each row's residual keeps of even noise."""
        axes = (self._whiten @ part for part in _parts(self._design, axis=1))
        leverage = np.concatenate([np.einsum("ij,ij->j", each, each) for each in axes])
        return np.sqrt(np.maximum(1 - leverage - 1 / self.tiles.sizes[self.tiles.labels], 1e-6))
