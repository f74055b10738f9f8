"""Fits of one target on many parent sets at once, from one matrix of cross products.

Each variable's spline basis is rotated into functions that run from smooth to rough. A fit keeps as
many of each parent's functions as earn their penalty, so it needs no smoothing parameter, and costs
microseconds where a GAM costs milliseconds.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Indices
from causalanm.compute.jit import compiled
from causalanm.compute.lanes import load, store
from causalanm.smoothers.basis import Basis, warp_steps

# In nats: the penalty for each coefficient, and for letting two parents interact.
COEFFICIENT_PENALTY, _INTERACTION_PENALTY = 2.0, 8.0
_RIDGE, _WIDTH = 1e-7, 8
_MOST_COLUMNS_SHARE, _MOST_ROUNDS, _MOST_INTERACTIONS = 0.6, 8, 4
_MORE_FUNCTIONS = 2
# In robust standard deviations: the root mean square above which tails are heavy, and the residual
# beyond which a row then loses weight.
_HEAVY, _FAR = 1.2, 1.5
# For standard normal noise: the squared mean root absolute value, and the mean size capped at 1.
_ROOT_MEAN, _CAPPED_MEAN = 0.676, 0.631


def smooth_to_rough(values: Floats, categorical: bool, count: int | None = None) -> Floats:
    """Uncorrelated functions of a variable, (n_functions, n), each with mean 0 and variance 1."""
    n, (levels, counts) = len(values), np.unique(values, return_counts=True)
    wanted = min(len(levels) - 1, count or min(24, round(1.3 * n ** (1 / 3))))
    if categorical or wanted < 3:
        rarer = levels[np.argsort(-counts, kind="stable")[1:]]
        functions = [*([] if categorical else [values]), *(values == level for level in rarer)]
    else:
        basis = Basis(np.array([wanted + 4]), warp_steps(values)[None])
        design, (span,) = basis.design(values[None]), basis.spans
        roughness = basis.roughness[span, span]
        cross = design.cross_products(np.ones(n))[span, span] / n
        whiten = np.linalg.inv(
            np.linalg.cholesky(cross + 1e-4 * roughness + 1e-9 * np.eye(len(cross)))
        )
        coefficients = np.zeros((wanted + 4, basis.n_columns))
        coefficients[:, span] = np.linalg.eigh(whiten @ roughness @ whiten.T)[1].T @ whiten
        # The two smoothest are a constant and a line in the warped values. The first curved one
        # goes before that line, as effects bend more often than they follow the warp.
        coefficients[1, span] = np.arange(wanted + 4)
        functions = [values, *map(design.times, coefficients[[2, 1, *range(3, wanted)]])]
    return orthonormal(functions, n)


def orthonormal(functions: Iterable[NDArray[Any]], n: int) -> Floats:
    """What each function adds to those before it, with mean 0 and variance 1, if it adds any."""
    axes, triangle = np.linalg.qr(np.array([np.ones(n), *functions], np.float64).T)
    return np.ascontiguousarray(axes.T[np.abs(triangle.diagonal()) > 1e-7][1:]) * math.sqrt(n)


@compiled
def _sweep(matrix: Floats, live: NDArray[np.bool_], pivot: int) -> None:
    """Goodnight's operator, which takes a column into the regression or out of it again."""
    stride, inverse = matrix.shape[1], 1 / matrix[pivot, pivot]
    own = pivot * stride
    for column in range(0, stride, _WIDTH):
        store(matrix, own + column, load(matrix, own + column, _WIDTH) * inverse)
    for other in range(len(matrix)):
        if other != pivot and live[other]:
            factor, row = matrix[other, pivot], other * stride
            for column in range(0, stride, _WIDTH):
                less = load(matrix, own + column, _WIDTH) * factor
                store(matrix, row + column, load(matrix, row + column, _WIDTH) - less)
            matrix[other, pivot] = -factor * inverse
    matrix[pivot, pivot] = inverse


@compiled
def _square(size: int) -> Floats:
    """Zeros, with each row padded to whole vectors."""
    return np.zeros((size, -(-size // _WIDTH) * _WIDTH))


@compiled
def _best_length(matrix: Floats, first: int, size: int, n: int, entry_penalty: float) -> int:
    """How many of a block's leading columns to keep. The target is the matrix's last column."""
    trial, live, last = _square(size + 1), np.ones(size + 1, np.bool_), len(matrix) - 1
    for i in range(size + 1):
        for j in range(size + 1):
            trial[i, j] = matrix[first + i if i < size else last, first + j if j < size else last]
    best, lowest = size, math.inf
    for length in range(size, -1, -1):
        cost = n / 2 * math.log(max(trial[size, size], 1e-12)) + COEFFICIENT_PENALTY * length
        cost += entry_penalty if length else 0.0
        if cost < lowest:
            best, lowest = length, cost
        if length:
            live[length - 1] = False
            _sweep(trial, live, length - 1)
    return best


@compiled
def _cross_products(x: Floats, gram: Floats, columns: Indices, weights: Floats) -> Floats:
    """Few rows lose weight, so taking their share off the full products is quicker than summing."""
    size = len(columns)
    matrix = _square(size)
    cells = np.zeros(matrix.shape[1])
    for i in range(size):
        for j in range(size):
            matrix[i, j] = gram[columns[i], columns[j]]
        matrix[i, i] += _RIDGE * len(weights)
    for row in range(len(weights)):
        if weights[row] < 1:
            for i in range(size):
                cells[i] = x[columns[i], row]
            for i in range(size):
                line, factor = i * len(cells), (1 - weights[row]) * cells[i]
                for j in range(0, len(cells), _WIDTH):
                    less = load(cells, j, _WIDTH) * factor
                    store(matrix, line + j, load(matrix, line + j, _WIDTH) - less)
    return matrix


@compiled
def _fit(
    x: Floats,
    gram: Floats,
    blocks: Indices,
    n_parents: int,
    weights: Floats,
    beta: Floats,
) -> tuple[float, float]:
    """Fit on `blocks`, rows of (first, size) with the parents first.

    Returns the penalty and the weighted sum of squared residuals.
    """
    n, size = len(weights), 2
    for block in range(len(blocks)):
        size += blocks[block, 1]
    columns, live, position = np.zeros(size, np.intp), np.ones(size, np.bool_), 1
    for block in range(len(blocks)):
        for k in range(blocks[block, 1]):
            columns[position] = blocks[block, 0] + k
            position += 1
    columns[-1] = len(x) - 1
    matrix, penalty = _cross_products(x, gram, columns, weights), 0.0
    for pivot in range(size - 1):
        _sweep(matrix, live, pivot)
    for block in range(len(blocks) - 1, -1, -1):
        width = blocks[block, 1]
        position -= width
        entry = 0.0 if block < n_parents else _INTERACTION_PENALTY
        length = _best_length(matrix, position, width, n, entry)
        penalty += COEFFICIENT_PENALTY * length + (entry if length else 0.0)
        for pivot in range(position + length, position + width):
            live[pivot] = False
            _sweep(matrix, live, pivot)
    for column in range(len(beta)):
        beta[column] = 0.0
    for i in range(size - 1):
        if live[i]:
            beta[columns[i]] = matrix[i, size - 1]
    return penalty, matrix[size - 1, size - 1]


@compiled
def _residuals(x: Floats, beta: Floats, r: Floats) -> None:
    for row in range(len(r)):
        r[row] = x[-1, row]
    for column in range(len(x) - 1):
        if beta[column] != 0:
            coefficient, cells = beta[column], x[column]
            for row in range(len(r)):
                r[row] -= coefficient * cells[row]


@compiled
def _add_interaction(
    gram: Floats, spans: Indices, parents: Indices, beta: Floats, least: float, blocks: Indices
) -> bool:
    """Fill the last of `blocks` with the pair that promises to explain most, if above `least`."""
    found, used = False, np.nonzero(beta)[0]
    for i in range(len(parents)):
        for j in range(i):
            first, size = spans[parents[j], parents[i], 0], spans[parents[j], parents[i], 1]
            promise = 0.0
            for column in range(first, first + size):
                product = gram[column, -1]
                for other in used:
                    product -= beta[other] * gram[column, other]
                promise += product**2 / (gram[column, column] + 1e-9)
            for block in range(len(parents), len(blocks) - 1):
                if blocks[block, 0] == first:
                    promise = 0.0
            if promise > least:
                found, least = True, promise
                blocks[-1, 0], blocks[-1, 1] = first, size
    return found


@compiled
def _scale(r: Floats) -> float:
    """A robust standard deviation without a sort: mean roots start it, and capping refines it."""
    total = 0.0
    for row in range(len(r)):
        total += math.sqrt(abs(r[row]))
    scale = (total / len(r)) ** 2 / _ROOT_MEAN
    for _ in range(3):
        total = 0.0
        for row in range(len(r)):
            total += min(abs(r[row]), scale)
        scale = total / len(r) / _CAPPED_MEAN
    return scale


@compiled
def _fit_sets(
    x: Floats,
    gram: Floats,
    spans: Indices,
    sets: Indices,
    targets: Floats,
    products: Floats,
    robust: bool,
    additive: bool,
    residuals: NDArray[np.float32],
    penalties: Floats,
    interactions: Indices,
    lengths: Indices,
) -> None:
    """`spans[a, a]` is the block of candidate a, and `spans[a, b]` that of its products with b.

    The last row of `x` and `gram` takes each of `targets` and its `products` in turn. `lengths` has
    the most functions of each parent that may be used, and receives the number that was. If
    `residuals` has one column, it receives their mean square, which needs no pass over the rows.
    """
    n, n_parents = x.shape[1], sets.shape[1]
    weights, r, beta = np.empty(n), np.empty(n), np.empty(len(x))
    blocks = np.empty((n_parents + (0 if additive else _MOST_INTERACTIONS), 2), np.intp)
    widest = max(1, int(_MOST_COLUMNS_SHARE * n / max(1, n_parents)))
    for number in range(len(sets)):
        parents, n_blocks, last_scale = sets[number], n_parents, math.inf
        if number < len(targets):
            for row in range(n):
                x[-1, row] = targets[number, row]
            for column in range(len(x)):
                gram[-1, column] = gram[column, -1] = products[number, column]
        for i in range(n_parents):
            blocks[i, 0] = spans[parents[i], parents[i], 0]
            blocks[i, 1] = min(spans[parents[i], parents[i], 1], widest, lengths[number, i])
        for row in range(n):
            weights[row] = 1.0
        for _ in range(_MOST_ROUNDS):
            penalties[number], squares = _fit(x, gram, blocks[:n_blocks], n_parents, weights, beta)
            scale = 0.0
            if robust:
                _residuals(x, beta, r)
                squares, scale = 0.0, _scale(r)
                for row in range(n):
                    squares += r[row] ** 2
            again = robust and squares > n * (_HEAVY * scale) ** 2 and scale < 0.95 * last_scale
            if again:
                last_scale = scale
                for row in range(n):
                    weights[row] = min(1.0, (_FAR * scale) ** 2 / (r[row] ** 2 + 1e-300))
            least = 2 * _INTERACTION_PENALTY * squares / n
            if n_blocks < len(blocks) and _add_interaction(
                gram, spans, parents, beta, least, blocks[: n_blocks + 1]
            ):
                n_blocks, again = n_blocks + 1, True
            if not again:
                break
        if residuals.shape[1] == 1:
            r[0] = squares / n
        elif not robust:
            _residuals(x, beta, r)
        for row in range(residuals.shape[1]):
            residuals[number, row] = r[row]
        for i in range(n_parents):
            lengths[number, i] = 0
            for k in range(blocks[i, 1]):
                lengths[number, i] += beta[blocks[i, 0] + k] != 0
        for block in range(n_parents, n_blocks):
            if beta[blocks[block, 0]] != 0:
                interactions[number, block - n_parents] = blocks[block, 0]


def longer(lengths: Indices) -> Indices:
    """The functions worth trying, where a fit to a similar target kept `lengths`."""
    return lengths + _MORE_FUNCTIONS


class SeriesFit(NamedTuple):
    """A row for each set. `interactions` has the first column of each pair's products, or zero."""

    residuals: NDArray[np.float32]
    penalties: Floats
    interactions: Indices
    lengths: Indices
    """How many of each parent's functions were kept."""


class SeriesFits:
    """Fits on sets of candidates, given by their `smooth_to_rough` functions. For one thread."""

    def __init__(self, candidates: Sequence[Floats], n: int, *, interactions: bool) -> None:
        count = len(candidates)
        self._spans = np.zeros((count, count, 2), np.intp)
        parts, first = [np.ones((1, n))], 1
        pairs = combinations(range(count), 2) if interactions else ()
        for a, b in [*((a, a) for a in range(count)), *pairs]:
            part = candidates[a]
            if a != b:
                part = (part[:2, None] * candidates[b][:2]).reshape(-1, n)
            parts.append(part)
            self._spans[a, b] = first, len(part)
            first += len(part)
        self._x = np.ascontiguousarray(np.concatenate([*parts, np.zeros((1, n))]))
        self._gram = self._x @ self._x.T

    def fit(
        self,
        sets: Indices,
        targets: NDArray[np.floating],
        *,
        robust: bool = False,
        additive: bool = False,
        most: Indices | None = None,
        mean_square: bool = False,
    ) -> SeriesFit:
        """Each row of `sets` lists candidates in order. `targets` is one for all, or one each.

        `most` bounds the functions of each parent, which is several times as quick. With
        `mean_square`, that stands for the residuals.
        """
        own = np.ascontiguousarray(np.atleast_2d(targets), np.float64)
        products = own @ self._x.T
        products[:, -1] = np.einsum("ij,ij->i", own, own)
        fit = SeriesFit(
            np.empty((len(sets), 1 if mean_square else self._x.shape[1]), np.float32),
            np.empty(len(sets)),
            np.zeros((len(sets), _MOST_INTERACTIONS), np.intp),
            np.full(sets.shape, len(self._x), np.intp) if most is None else most.copy(),
        )
        _fit_sets(self._x, self._gram, self._spans, sets, own, products, robust, additive, *fit)
        return fit

    def gaussian_scorer(self, target: Floats) -> Callable[[Indices], Floats]:
        """For any sets, the penalised log likelihood of least squares above that of the mean."""
        # Each parent gets only a few more functions than it uses alone.
        alone = self.fit(np.arange(len(self._spans))[:, None], target, mean_square=True).lengths

        def gains(sets: Indices) -> Floats:
            fit = self.fit(sets, target, most=longer(alone.clip(min=2)[sets, 0]), mean_square=True)
            left = fit.residuals[:, 0].astype(np.float64) / (target.var() + 1e-30)
            return -len(target) / 2 * np.log(left + 1e-12) - fit.penalties

        return gains

    def pairs(self, interactions: Indices) -> list[tuple[int, int]]:
        """The candidates that one row of `SeriesFit.interactions` joins."""
        used = np.isin(self._spans[..., 0], interactions[interactions > 0]) & (
            self._spans[..., 1] > 0
        )
        return [(a, b) for a, b in np.argwhere(used).tolist() if a != b]
