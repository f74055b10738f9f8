"""Compiled loops for an additive spline model: its design, its solves and its refits.

A row of the design is a few blocks of four consecutive non-zeros. `starts[block, row]` is the
column of the first, and `entries[block, row]` holds the four. The intercept and the linear terms
fill the leading blocks, and each cubic spline has one block.
"""

import math

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.jit import compiled
from causalanm.compute.lanes import accumulate, load, total, zeros

Starts = NDArray[np.uint32]

# The loss is quadratic for 50-100% of the rows; stepping as if for 75% converges for all of those.
_CURVATURE = 0.75
_MOST_STEPS = 30
# The root mean square step, in half-widths of the loss, at which a refit has converged.
_CONVERGED = 0.01


@compiled
def warp(x: Floats, steps: Floats, warped: Floats) -> None:
    """Sum the sigmoids that are the rows (centre, slope, height, base) of `steps`, into [0, 1]."""
    for row in range(len(x)):
        warped[row] = 0.0
    for step in range(len(steps)):
        centre, slope = steps[step, 0], steps[step, 1]
        height, base = steps[step, 2], steps[step, 3]
        if height > 0:
            for row in range(len(x)):
                t = (x[row] - centre) * slope
                warped[row] += base + height * t / math.sqrt(1 + t * t)
    for row in range(len(x)):
        # Written so that NaN, too, lands inside the basis.
        inside = warped[row] if warped[row] > 0 else 0.0
        warped[row] = inside if inside < 1 else 1.0


@compiled
def fill_design(
    parents: Floats,
    steps: Floats,
    splines: NDArray[np.intp],
    warped: Floats,
    starts: Starts,
    entries: Floats,
) -> None:
    """Write the parts that depend on `parents`. A row of `splines` is (parent, column, size)."""
    n_parents, n = parents.shape
    for parent in range(n_parents):
        for row in range(n):
            entries[(parent + 1) >> 2, row, (parent + 1) & 3] = parents[parent, row]
    for spline in range(len(splines)):
        block = len(starts) - len(splines) + spline
        column, n_cells = splines[spline, 1], splines[spline, 2] - 3
        warp(parents[splines[spline, 0]], steps[spline], warped)
        for row in range(n):
            position = warped[row] * n_cells
            cell = int(position) - (position >= n_cells)
            t = position - cell
            s = 1 - t
            starts[block, row] = column + cell
            entries[block, row, 0] = s * s * s * (1 / 6)
            entries[block, row, 1] = 2 / 3 + t * t * (0.5 * t - 1)
            entries[block, row, 2] = 2 / 3 + s * s * (0.5 * s - 1)
            entries[block, row, 3] = t * t * t * (1 / 6)


@compiled
def multiply(starts: Starts, entries: Floats, coefficients: Floats, fitted: Floats) -> None:
    """fitted = design @ coefficients."""
    n_blocks, n = starts.shape
    for row in range(n):
        terms = zeros(entries, 4)
        for block in range(n_blocks):
            part = load(coefficients, starts[block, row], 4)
            terms = terms + load(entries, 4 * (block * n + row), 4) * part
        fitted[row] = total(terms)


@compiled
def add_projection(
    starts: Starts, entries: Floats, values: Floats, by_start: Floats, projection: Floats
) -> None:
    """projection += design.T @ values. `by_start`, (n_columns, 4), is zero before and after."""
    n_blocks, n = starts.shape
    # Summing by start first avoids overlapping writes, which stall the processor.
    for row in range(n):
        for block in range(n_blocks):
            term = load(entries, 4 * (block * n + row), 4) * values[row]
            accumulate(by_start, 4 * starts[block, row], term)
    for start in range(len(projection) - 3):
        for k in range(4):
            projection[start + k] += by_start[start, k]
            by_start[start, k] = 0.0


@compiled
def add_cross_products(starts: Starts, entries: Floats, weights: Floats, matrix: Floats) -> None:
    """matrix += design.T @ diag(weights) @ design, correct in the lower triangle only."""
    n_blocks, n = starts.shape
    size = len(matrix)
    for row in range(n):
        for high in range(n_blocks):
            for low in range(high + 1):
                corner = np.intp(starts[high, row]) * size + starts[low, row]
                right = load(entries, 4 * (low * n + row), 4) * weights[row]
                for k in range(4):
                    accumulate(matrix, corner + k * size, right * entries[high, row, k])


@compiled
def factorise(matrix: Floats, factor: Floats) -> None:
    """Cholesky's factor of the lower triangle, with the diagonal stored as its reciprocal."""
    size = len(matrix)
    for column in range(size):
        for row in range(column, size):
            factor[row, column] = 0.0
    for column in range(size):
        scale = 0.0
        for row in range(column, size):
            # The last load runs past `column`, into entries of `row` that are still zero.
            products = zeros(factor, 4)
            for k in range(0, column, 4):
                products = products + load(factor, row * size + k, 4) * load(
                    factor, column * size + k, 4
                )
            remainder = matrix[row, column] - total(products)
            if row > column:
                factor[row, column] = remainder * scale
            elif remainder > 1e-13 * matrix[row, row]:
                scale = 1 / math.sqrt(remainder)
        # A column that rounding has made redundant keeps a scale of zero, and so drops out.
        factor[column, column] = scale


@compiled
def solve(factor: Floats, vector: Floats) -> None:
    size = len(vector)
    for row in range(size):
        remainder = vector[row]
        for k in range(row):
            remainder -= factor[row, k] * vector[k]
        vector[row] = remainder * factor[row, row]
    for row in range(size - 1, -1, -1):
        solved = vector[row] * factor[row, row]
        vector[row] = solved
        for k in range(row):
            vector[k] -= factor[row, k] * solved


@compiled
def set_penalty_slope(penalty: Floats, coefficients: Floats, slope: Floats) -> None:
    """slope = -penalty @ coefficients. A penalty on second differences has five diagonals."""
    for i in range(len(slope)):
        slope[i] = 0.0
        for j in range(i - 2, i + 3):
            if 0 <= j < len(slope):
                slope[i] -= penalty[i, j] * coefficients[j]


@compiled
def refit(
    parents: Floats,
    spread: Floats,
    steps: Floats,
    splines: NDArray[np.intp],
    penalty: Floats,
    truth: Floats,
    low: float,
    high: float,
    starts: Starts,
    entries: Floats,
    by_start: Floats,
    matrices: Floats,
    vectors: Floats,
    values: Floats,
    residuals: Floats,
) -> None:
    """For each resample, generate `values` from `truth` and the noise in `residuals`, and refit.

    `residuals` is overwritten with those of the new fit. `low` and `high` are those of the
    `Loss`. Newton steps share one factorisation, and start from `truth`, which is near.
    Unless `spread` is empty, `values` and the design are divided by it.
    """
    n, size = residuals.shape[1], len(truth)
    matrix, factor = matrices[0], matrices[1]
    work, coefficients, step = vectors[0, :n], vectors[1, :size], vectors[2, :size]
    robust = high < math.inf
    for resample in range(len(parents)):
        residual, value = residuals[resample], values[resample]
        fill_design(parents[resample], steps, splines, work, starts, entries)
        if len(spread):
            for row in range(n):
                entries[0, row, 0] = 1.0
                for block in range(len(entries)):
                    for k in range(4):
                        entries[block, row, k] /= spread[resample, row]
        multiply(starts, entries, truth, value)
        for row in range(n):
            value[row] += residual[row]
            work[row] = _CURVATURE if robust else 1.0
        for i in range(size):
            coefficients[i] = truth[i]
            for j in range(size):
                matrix[i, j] = penalty[i, j]
        add_cross_products(starts, entries, work, matrix)
        factorise(matrix, factor)
        for _ in range(_MOST_STEPS):
            for row in range(n):
                below = residual[row] if residual[row] < high else high
                work[row] = below if below > low else low
            set_penalty_slope(penalty, coefficients, step)
            add_projection(starts, entries, work, by_start, step)
            solve(factor, step)
            for i in range(size):
                coefficients[i] += step[i]
            multiply(starts, entries, step, work)
            moved = 0.0
            for row in range(n):
                residual[row] -= work[row]
                moved += work[row] * work[row]
            if moved <= n * (_CONVERGED * (high - low) / 2) ** 2:
                break
