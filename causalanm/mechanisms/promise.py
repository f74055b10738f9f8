"""What the other families may add to a quick additive fit, judged by its residuals."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.jit import compiled

_N_FUNCTIONS, _N_BINS = 4, 12
# The parents' curves absorb most of a wrong scale, so a bend that still shows counts many times.
_BEND_FACTOR = 10.0


def leading_functions(functions: Sequence[Floats], n: int) -> NDArray[np.float32]:
    """The smoothest few of each candidate, padded with zeros, as one matrix."""
    leading = np.zeros((len(functions), _N_FUNCTIONS, n), np.float32)
    for own, theirs in zip(leading, functions, strict=True):
        own[: len(theirs)] = theirs[:_N_FUNCTIONS]
    return leading.reshape(-1, n)


@compiled
def _bends(fitted: Floats, residuals: NDArray[np.float32], bins: Floats, found: Floats) -> None:
    """Chi-square, less its mean, for the residuals' means in even bins of the fitted values."""
    n = fitted.shape[1]
    for number in range(len(fitted)):
        low, high, total, squares = math.inf, -math.inf, 0.0, 0.0
        for row in range(n):
            low, high = min(low, fitted[number, row]), max(high, fitted[number, row])
            total += residuals[number, row]
        for place in range(_N_BINS):
            bins[0, place] = bins[1, place] = 0.0
        scale = _N_BINS / (high - low + 1e-9)
        for row in range(n):
            place = max(0, min(int((fitted[number, row] - low) * scale), _N_BINS - 1))
            centred = residuals[number, row] - total / n
            bins[0, place] += centred
            bins[1, place] += 1
            squares += centred * centred
        between = 0.0
        for place in range(_N_BINS):
            between += bins[0, place] ** 2 / max(bins[1, place], 1.0)
        found[number] = max(0.0, n * between / (squares + 1e-20) - _N_BINS)


def promise(
    leading: NDArray[np.float32], sets: Indices, fitted: Floats, residuals: NDArray[np.floating]
) -> Floats:
    """In nats, and rather too much: for a size that follows the parents, and for a bend."""
    n, bends = fitted.shape[1], np.empty(len(sets))
    _bends(fitted, residuals.astype(np.float32, copy=False), np.empty((2, _N_BINS)), bends)
    sizes = np.sqrt(np.abs(residuals))
    sizes -= sizes.mean(axis=1, keepdims=True)
    squares = (sizes @ leading.T).reshape(len(sets), -1, _N_FUNCTIONS) ** 2
    explained = np.take_along_axis(squares.sum(axis=2), sets, axis=1).sum(axis=1)
    share = (explained / (n * np.einsum("ij,ij->i", sizes, sizes) + 1e-20)).clip(max=0.9)
    return np.asarray(n * share / (1 - share) + _BEND_FACTOR / 2 * bends, np.float64)
