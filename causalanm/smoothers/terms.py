"""Terms beyond a curve for each parent: jumps, interactions and a curved link."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.smoothers.fit import over_resamples


def _factors(x: Floats, count: int) -> list[Floats]:
    """`x`, in standard units, and Chebyshev polynomials of a bounded version of it."""
    bounded = x / np.sqrt(1 + x * x) if count > 1 else x
    polynomials = [np.ones_like(x), bounded]
    while len(polynomials) < count:
        polynomials.append(2 * bounded * polynomials[-1] - polynomials[-2])
    return [x, *polynomials[1:count]]


@dataclass(frozen=True)
class Product:
    """The interaction of two features, as the products of so many functions of each."""

    features: tuple[int, int]
    counts: tuple[int, int]

    def columns(self, parents: Floats) -> list[Floats]:
        left, right = (
            _factors(parents[..., feature, :], count)
            for feature, count in zip(self.features, self.counts, strict=True)
        )
        return [a * b for a in left for b in right]


@dataclass(frozen=True, eq=False)
class Link:
    """Powers of an additive fit, by which causes reinforce or dampen each other (Tukey 1949)."""

    predict: Callable[[Floats], Floats]
    limits: tuple[float, float]

    def columns(self, parents: Floats) -> list[Floats]:
        index = (
            self.predict(parents) if parents.ndim == 2 else over_resamples(self.predict, parents)
        )
        low, high = self.limits
        index = (2 * index.clip(low, high) - low - high) / (high - low + 1e-12)
        square = index * index
        return [square, square * index]


@dataclass(frozen=True, eq=False)
class Terms:
    """Each term is a few more columns, which get a line and no spline."""

    jumps: tuple[tuple[int, float], ...] = ()
    """A feature, and the value above which the effect steps."""
    products: tuple[Product, ...] = ()
    link: Link | None = None
    caps: tuple[tuple[int, int], ...] = ()
    """A feature, and the most functions that its spline may have."""

    def appended(self, parents: Floats) -> Floats:
        """`parents`, (..., n_features, n), followed by the terms' columns."""
        columns = [(parents[..., feature, :] > at).astype(np.float64) for feature, at in self.jumps]
        for product in self.products:
            columns += product.columns(parents)
        if self.link:
            columns += self.link.columns(parents)
        if not columns:
            return parents
        return np.concatenate([parents, *(column[..., None, :] for column in columns)], axis=-2)


NO_TERMS = Terms()
