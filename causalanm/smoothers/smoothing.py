"""Choosing a GAM's basis and smoothing from the data, and solving for its coefficients."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.smoothers.basis import Basis, Design, warp_steps
from causalanm.smoothers.loss import Loss

# The refit null takes the fitted function for the truth, so bias becomes a false rejection, while
# variance is accounted for. Hence the robust GAM keeps only this share of REML's penalty.
_UNDERSMOOTHING = 0.1
# No fit may spend more than this share of the rows, or its residuals would not show the noise.
_MOST_DOF_SHARE = 0.6
# With this many curves and fewer rows each, REML can take all their wiggles for noise. Then each
# keeps its full basis, and at most this smoothing.
_CROWD, _ROWS_PER_CURVE, _CROWDED_SMOOTHING = 3, 50, 0.5

_SMALLEST_SPLINE, _LARGEST_FIRST_SPLINE, _LARGEST_SPLINE = 8, 60, 200
_FUNCTIONS_PER_DOF = 2.5
_SMOOTHING_RANGE = (1e-6, 1e5)
_MOST_UPDATES, _MOST_RESIZES, _MOST_REWEIGHTINGS = 30, 4, 100


@dataclass(frozen=True, eq=False)
class Solution:
    """A penalised fit. `spline_dof` is each spline's penalised degrees of freedom."""

    basis: Basis
    design: Design
    smoothing: Floats
    loss: Loss
    coefficients: Floats
    residuals: Floats
    spline_dof: Floats

    @property
    def dof(self) -> float:
        # Unpenalised are the intercept, each line, and each spline's line in the warped parent.
        return float(1 + len(self.basis.sizes) + len(self.spline_dof) + self.spline_dof.sum())

    @property
    def spare_dof(self) -> float:
        return max(len(self.residuals) - self.dof, 1)

    @property
    def weights(self) -> Floats:
        return self.loss.weights(self.residuals)


def solve_weighted(
    basis: Basis, design: Design, y: Floats, weights: Floats, smoothing: Floats, robust: bool
) -> Solution:
    """One weighted solve, and the loss that its residuals call for."""
    inverse = np.linalg.inv(design.cross_products(weights) + basis.penalty(smoothing))
    coefficients = inverse @ design.project(weights * y)
    residuals = y - design.times(coefficients)
    shrinkage = smoothing * basis.sum_by_spline((inverse * basis.roughness).sum(axis=1))
    dof = np.maximum(basis.splines[:, 2] - 2 - shrinkage, 1e-6)
    solution = Solution(basis, design, smoothing, Loss(), coefficients, residuals, dof)
    if not robust:
        return solution
    return replace(solution, loss=Loss.suited_to(residuals, math.sqrt(len(y) / solution.spare_dof)))


def _variance(solution: Solution) -> float:
    pull = solution.loss.pull(solution.residuals)
    curvature = max(np.count_nonzero(pull == solution.residuals) / len(pull), 0.3)
    return float(pull @ pull) / solution.spare_dof / curvature


def towards_reml(solution: Solution, variance: float) -> Floats:
    """The smoothing after one step of Wood and Fasiolo's Fellner-Schall update."""
    bends = [np.diff(solution.coefficients[span], 2) for span in solution.basis.spans]
    roughness = np.maximum([bend @ bend for bend in bends], 1e-100)
    return np.clip(variance * solution.spline_dof / roughness, *_SMOOTHING_RANGE)


def _select_smoothing(
    basis: Basis, design: Design, y: Floats, weights: Floats, robust: bool
) -> Solution:
    # Starting rough finds wiggles that a smooth start would take for noise.
    solution = solve_weighted(basis, design, y, weights, np.full(len(basis.splines), 0.01), robust)
    solution = _within_budget(solution, y, robust)
    for _ in range(_MOST_UPDATES):
        last = solution
        smoothing = towards_reml(last, _variance(last))
        solution = solve_weighted(basis, design, y, last.weights, smoothing, robust)
        change = np.abs(solution.spline_dof - last.spline_dof)
        if np.all(change < 0.02 + 0.005 * last.spline_dof) and (
            solution.loss.width >= 0.99 * last.loss.width
        ):
            break
    return solution


def _resmoothed(solution: Solution, y: Floats, factor: float | Floats, robust: bool) -> Solution:
    smoothing = solution.smoothing * factor
    return solve_weighted(solution.basis, solution.design, y, solution.weights, smoothing, robust)


def _within_budget(solution: Solution, y: Floats, robust: bool) -> Solution:
    while solution.dof > _MOST_DOF_SHARE * len(y) and solution.spline_dof.sum() > 0.1:
        if solution.smoothing.min() > _SMOOTHING_RANGE[1]:
            break
        solution = _resmoothed(solution, y, 2.0, robust)
    return solution


def _converge(solution: Solution, y: Floats) -> Solution:
    """The minimiser for the solution's own smoothing and loss, by reweighted least squares."""
    design, penalty = solution.design, solution.basis.penalty(solution.smoothing)
    for _ in range(_MOST_REWEIGHTINGS):
        slope = design.project(solution.loss.pull(solution.residuals))
        slope -= penalty @ solution.coefficients
        step = np.linalg.solve(design.cross_products(solution.weights) + penalty, slope)
        coefficients = solution.coefficients + step
        residuals = y - design.times(coefficients)
        moved = math.sqrt(np.mean((residuals - solution.residuals) ** 2))
        solution = replace(solution, coefficients=coefficients, residuals=residuals)
        if moved <= 1e-4 * solution.loss.width:
            break
    return solution


def largest_sizes(parents: Floats) -> NDArray[np.intp]:
    """The most basis functions that each parent can support; 0 where only a line can be fitted."""
    n_parents, n = parents.shape
    distinct = np.array([len(np.unique(parent)) for parent in parents])
    n_curves = max(1, int(np.sum(distinct > 2)))
    if 1 + n_parents + n_curves > _MOST_DOF_SHARE * n:
        return np.zeros(n_parents, np.intp)
    room = np.clip(n // (2 * n_curves), 2 * _SMALLEST_SPLINE, _LARGEST_SPLINE)
    return np.where(distinct > 2, np.minimum(room, 2 * distinct + 2), 0)


def sizes_and_warps(
    parents: Floats, n_lines: int, caps: Iterable[tuple[int, int]]
) -> tuple[NDArray[np.intp], Floats]:
    """`largest_sizes` and `warp_steps` of the parents, and then those of `n_lines` lines."""
    sizes, steps = largest_sizes(parents), np.array([warp_steps(parent) for parent in parents])
    for feature, cap in caps:
        sizes[feature] = min(sizes[feature], cap)
    return np.pad(sizes, (0, n_lines)), np.pad(steps, ((0, n_lines), (0, 0), (0, 0)))


def solve_gam(
    parents: Floats,
    y: Floats,
    spread: Floats,
    *,
    robust: bool,
    curved: bool,
    undersmoothed: bool,
    n_lines: int = 0,
    caps: Iterable[tuple[int, int]] = (),
) -> Solution:
    """Fit `y` on `parents`, of the shape (n_parents, n), all in standard units.

    Each spline starts generous, and then grows or shrinks to suit the freedom that REML uses.
    Each row is divided by its `spread`, and so are the residuals. The last `n_lines` of the parents
    get no spline.
    """
    y = y / spread
    largest, steps = sizes_and_warps(parents[: len(parents) - n_lines], n_lines, caps)
    largest *= curved
    sizes = np.minimum(largest, min(_LARGEST_FIRST_SPLINE, round(3 * len(y) ** 0.4)))
    weights = (Loss(-10, 10) if robust else Loss()).weights(y)
    n_curves = np.count_nonzero(sizes)
    crowded = undersmoothed and n_curves >= _CROWD and len(y) < _ROWS_PER_CURVE * n_curves
    smallest = sizes if crowded else _SMALLEST_SPLINE
    for attempt in range(_MOST_RESIZES):
        basis = Basis(sizes, steps)
        solution = _select_smoothing(basis, basis.design(parents).over(spread), y, weights, robust)
        weights = solution.weights
        wanted = np.zeros_like(sizes)
        wanted[sizes > 0] = np.rint(_FUNCTIONS_PER_DOF * solution.spline_dof) + 4
        wanted = np.minimum(largest, np.maximum(wanted, smallest))
        if attempt and np.all(wanted <= 1.25 * sizes):
            break
        sizes = wanted
    if undersmoothed:
        factor = np.minimum(
            _UNDERSMOOTHING, (_CROWDED_SMOOTHING if crowded else np.inf) / solution.smoothing
        )
        solution = _resmoothed(solution, y, factor, robust)
    return _converge(_within_budget(solution, y, robust), y)
