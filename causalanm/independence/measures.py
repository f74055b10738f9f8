"""Kernel measures of dependence, as plain numbers."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from causalanm.compute.threads import interruptibly, serial_blas
from causalanm.errors import InputError, check_choice
from causalanm.independence.copula import (
    Sigma,
    population_normaliser,
    rankable,
    resolve_sigma,
    sample_normaliser,
)
from causalanm.independence.kernels import BandwidthOption, KernelOption, prepare
from causalanm.independence.low_rank import FINE
from causalanm.independence.pair_sum import pair_sums
from causalanm.independence.procedures import Engine
from causalanm.independence.variables import Floats, Points, Variable
from causalanm.resampling.plan import Seed, generator
from causalanm.resampling.streams import unchanged
from causalanm.tables.columns import Data, Table

# A measure is computed once, so it can afford every pair of this many rows.
MOST_PAIRED_ROWS = 50_000


def _dhsic(variables: Sequence[Variable]) -> float:
    n = variables[0].n
    with serial_blas():
        engine = Engine(None if n <= MOST_PAIRED_ROWS else FINE)
        return interruptibly(lambda: engine.dhsic(variables).value) / n


def dhsic(data: Data, *, kernel: KernelOption = "auto", bandwidth: BandwidthOption = None) -> float:
    """The V-estimate of dHSIC, which is zero in the population just under joint independence.

    The arguments are those of `independence_test`. Above 50,000 rows, the estimate is approximated
    from low-rank factors.

    Examples
    --------
    >>> x = [0.1, 0.9, -1.2, 0.4, 2.0, -0.6, 1.4, -0.3, 0.7, -1.8, 1.1, -0.9]
    >>> y = [0.3, 1.1, 1.2, -0.2, 3.5, 0.8, 1.5, -0.4, 0.2, 2.9, 1.6, 0.5]
    >>> round(dhsic([x, y]), 6)
    0.035254
    """
    return _dhsic(prepare(Table(data), kernel, bandwidth).canonical)


def ranked_columns(data: Data) -> list[Points]:
    return rankable(prepare(Table(data), "auto", 1.0, fewest_rows=2).canonical)


def paired_grades(data: Data, measure: str) -> Floats:
    """Midranks over n, in the shape (d, n), for a measure that visits every pair of rows."""
    variables = ranked_columns(data)
    if variables[0].n > MOST_PAIRED_ROWS:
        raise InputError(
            f"{measure} compares all pairs of rows, and takes at most {MOST_PAIRED_ROWS:,} rows. "
            "Use a random sample, or cgkdm."
        )
    return np.array([variable.grades for variable in variables])


def cgkdm(data: Data, *, sigma: Sigma = "small") -> float:
    """The copula measure: 0 in the population under independence, and 1 for monotone relations.

    It depends on the ranks alone, and ties get midranks. With ties a monotone relation can fall
    short of 1, and on three or more variables the estimate can slightly exceed it.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping or list of columns
    sigma : "small", "large" or float, default "small"
        The bandwidth on ranks over n. "small" is 0.2 sqrt(d / 2), and suits non-monotone
        dependence; "large" is sqrt(d / 2), and suits monotone dependence.

    Examples
    --------
    >>> round(cgkdm([[1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5]]), 4)
    0.832
    """
    variables = ranked_columns(data)
    d, n = len(variables), variables[0].n
    width = resolve_sigma(sigma, d)
    distance = _dhsic([variable.ranked(width) for variable in variables])
    return math.sqrt(distance / sample_normaliser(n, d, width))


def cgkdm_normal(correlation: ArrayLike, *, sigma: Sigma = "small", rough: bool = False) -> float:
    """The population value of `cgkdm` for a normal copula, to about three decimals.

    `correlation` is a number for two variables, or a correlation matrix. `rough` gives up one
    decimal, for a fraction of the time.

    Examples
    --------
    >>> round(cgkdm_normal(0.5, sigma=1), 3)
    0.477
    """
    from scipy.stats import norm, qmc

    matrix = np.asarray(correlation, np.float64)
    if matrix.ndim == 0:
        matrix = np.array([[1, matrix], [matrix, 1]])
    valid = (
        matrix.ndim == 2 and len(matrix) == matrix.shape[1] > 1 and np.allclose(matrix, matrix.T)
    )
    if not (valid and np.allclose(matrix.diagonal(), 1) and np.linalg.eigvalsh(matrix)[0] > -1e-9):
        raise InputError(
            "correlation must be a number from -1 to 1, or a symmetric, positive semi-definite "
            "matrix with ones on its diagonal."
        )
    strengths, axes = np.linalg.eigh(matrix)
    # Quasi-random points integrate far better than a sample. The scramble is part of the rule.
    points = norm.ppf(qmc.Sobol(len(matrix), seed=0).random(2**12 if rough else 2**15))
    return cgkdm(points @ (axes * np.sqrt(strengths.clip(min=0))).T[::-1], sigma=sigma)


def copula_mmd(
    data: Data,
    *,
    estimator: str = "U",
    sigma: Sigma = "small",
    n_uniform: int | None = None,
    normalised: bool = False,
    rng: Seed = None,
) -> float:
    """Póczos, Ghahramani and Schneider's estimates of the copula's squared distance from uniform.

    Both compare the ranks with fresh uniform points, so they are random given the data.

    Parameters
    ----------
    estimator : {"U", "B"}, default "U"
        Type U is unbiased and can be negative. Type B is the biased V-statistic.
    n_uniform : int, optional
        The number of uniform points for type B; by default, and for type U, the number of rows.
    normalised : bool, default False
        Whether to put the estimate on the scale of the square of `cgkdm`.
    """
    check_choice("estimator", estimator, ("U", "B"))
    grades = paired_grades(data, f"Type {estimator}")
    d, n = grades.shape
    m = n if n_uniform is None else n_uniform
    if (
        not isinstance(m, int | np.integer)
        or not 1 <= m <= MOST_PAIRED_ROWS
        or (estimator == "U" and m != n)
    ):
        raise InputError(
            f"n_uniform must be a whole number from 1 to {MOST_PAIRED_ROWS:,}, and for type U the "
            f"number of rows; it is {n_uniform!r}."
        )
    width = resolve_sigma(sigma, d)
    uniform = generator(rng).random((d, m))

    def over_pairs(points: Floats) -> float:
        coordinates, rows = Points("", points, width).coordinates, unchanged(1, points.shape[1])
        return float(interruptibly(lambda: pair_sums(coordinates, np.zeros(d, np.intp), rows))[0])

    within_data, within_uniform = over_pairs(grades), over_pairs(uniform)
    between = over_pairs(np.hstack([grades, uniform])) - within_data - within_uniform
    if estimator == "B":
        estimate = (within_data + n) / n**2 - between / (n * m) + (within_uniform + m) / m**2
    else:
        same_row = np.exp(-np.sum((grades - uniform) ** 2, axis=0) / (2 * width**2)).sum()
        estimate = (within_data + within_uniform - between + 2 * same_row) / (n * (n - 1))
    return float(estimate / (population_normaliser(d, width) if normalised else 1))
