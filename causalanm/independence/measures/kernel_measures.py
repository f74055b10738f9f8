"""Kernel measures of dependence, as plain numbers."""

import math
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from causalanm.compute.arrays import Floats
from causalanm.compute.limits import check_variables
from causalanm.compute.threads import interruptibly, serial_blas
from causalanm.errors import InputError, check_choice, check_whole
from causalanm.independence.kernels.options import BandwidthOption, KernelOption, prepare
from causalanm.independence.kernels.pair_sum import pair_sums
from causalanm.independence.kernels.variables import Points, Variable
from causalanm.independence.procedures import Engine
from causalanm.independence.statistics.copula import (
    Ranks,
    Sigma,
    population_normaliser,
    resolve_sigma,
    sample_normaliser,
)
from causalanm.independence.statistics.dhsic import scale_exponents
from causalanm.independence.statistics.low_rank import FINE
from causalanm.resampling.plan import Seed, generator
from causalanm.resampling.streams import unchanged
from causalanm.spelling import spelled
from causalanm.tables.columns import Data, Table

# A measure is computed once, so it can afford every pair of this many rows.
MOST_PAIRED_ROWS = 50_000


def dhsic_of(variables: Sequence[Variable]) -> float:
    n = variables[0].n
    with serial_blas():
        engine = Engine(None if n <= MOST_PAIRED_ROWS else FINE)
        value = interruptibly(lambda: engine.dhsic(variables).value) / n
    exponent = sum(scale_exponents(variables))
    if (
        value
        and not sys.float_info.min_exp <= math.frexp(value)[1] + exponent <= sys.float_info.max_exp
    ):
        raise InputError(
            f"dHSIC is about 1e{math.log10(value) + exponent * math.log10(2):.0f} with these "
            "kernels, beyond the range of floating-point numbers. Divide each kernel by the mean "
            "of its diagonal."
        )
    return math.ldexp(value, exponent)


def dhsic(data: Data, *, kernel: KernelOption = "auto", bandwidth: BandwidthOption = None) -> float:
    """The V-estimate of dHSIC, which is zero in the population just under joint independence.

    Above 50,000 rows, the estimate is approximated from low-rank factors.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows, as in `independence_test`.
    kernel, bandwidth
        As in `independence_test`.

    Returns
    -------
    float
        The estimate. A test's statistic is this times the number of rows.

    Raises
    ------
    InputError
        If a column cannot be used, the rows are too few or too many, or an option is not valid.

    See Also
    --------
    dhsic_test : The test by dHSIC.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.
    .. [2] Pfister (2016). Joint independence testing. Master's thesis, ETH Zürich.

    Examples
    --------
    >>> x = [0.1, 0.9, -1.2, 0.4, 2.0, -0.6, 1.4, -0.3, 0.7, -1.8, 1.1, -0.9]
    >>> y = [0.3, 1.1, 1.2, -0.2, 3.5, 0.8, 1.5, -0.4, 0.2, 2.9, 1.6, 0.5]
    >>> round(dhsic([x, y]), 6)
    0.035254
    """
    return dhsic_of(prepare(Table(data), kernel, bandwidth).canonical)


def check_paired_rows(n: int, measure: str) -> None:
    if n > MOST_PAIRED_ROWS:
        raise InputError(
            f"{measure} compares all pairs of rows, and takes at most {MOST_PAIRED_ROWS:,} rows. "
            f"Use a random sample, or {spelled(python='cgkdm', command='CGKDM')}."
        )


def ranks_of(data: Data, *, paired_for: str | None = None) -> Ranks:
    """`paired_for` names the measure, if it visits every pair of rows."""
    table = Table(data)
    if paired_for:
        check_paired_rows(table.n_rows, paired_for)
    return Ranks(prepare(table, "auto", 1.0, fewest_rows=2).canonical)


def _copula_distance(ranks: Ranks, width: float) -> float:
    # Not `ranked`, which would keep each bandwidth's features for as long as the ranks.
    return dhsic_of([Points("", scaled[None], width) for scaled in ranks.scaled])


def _tie_correction(ranks: Ranks, width: float) -> float:
    def of_copies(scaled: Floats, _: Floats) -> float:
        means = Points("", scaled[None], width).row_means
        joint = Points("", scaled[None], width / math.sqrt(ranks.d)).row_means.mean()
        return float(joint - 2 * np.mean(means**ranks.d) + means.mean() ** ranks.d)

    return ranks.tie_correction(of_copies)


def cgkdm_of(ranks: Ranks, sigma: Sigma) -> float:
    width = resolve_sigma(sigma, ranks.d)
    largest = sample_normaliser(ranks.n, ranks.d, width) * _tie_correction(ranks, width)
    return math.sqrt(_copula_distance(ranks, width) / largest)


def cgkdm(data: Data, *, sigma: Sigma = "small") -> float:
    """The copula measure: 0 in the population under independence, and 1 for monotone relations.

    It depends on the ranks alone. Ties get midranks, and the scale allows for them, so that copies
    of one variable still give 1. On three or more variables the estimate can slightly exceed 1.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.
    sigma : "small", "large" or float, default "small"
        The bandwidth on ranks over n. "small" is 0.2 sqrt(d / 2), and suits non-monotone
        dependence; "large" is sqrt(d / 2), and suits monotone dependence.

    Returns
    -------
    float
        Near 0 under independence, and 1 if each variable is a monotone function of the others.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values, or `sigma` is out of range.

    See Also
    --------
    cgkdm_test : The test by the copula measure.
    cgkdm_normal : The value of `cgkdm` under a normal copula.
    copula_mmd : Estimates that compare the ranks with uniform points.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(cgkdm([[1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5]]), 4)
    0.832
    """
    return cgkdm_of(ranks_of(data), sigma)


def cgkdm_normal(correlation: ArrayLike, *, sigma: Sigma = "small", rough: bool = False) -> float:
    """The population value of `cgkdm` for a normal copula, to about three decimals.

    Parameters
    ----------
    correlation : float or array_like of shape (d, d)
        The correlation of two variables, or a correlation matrix.
    sigma : "small", "large" or float, default "small"
        The bandwidth, as in `cgkdm`.
    rough : bool, default False
        Whether to give up one decimal, for a fraction of the time.

    Returns
    -------
    float
        The value that `cgkdm` approaches on many rows from that copula.

    Raises
    ------
    InputError
        If `correlation` is no correlation or correlation matrix, or `sigma` is out of range.

    See Also
    --------
    cgkdm : The kernel measure on ranks.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(cgkdm_normal(0.5, sigma=1), 3)
    0.477
    """
    from scipy.stats import norm, qmc

    matrix = np.asarray(correlation, np.float64)
    if matrix.ndim == 0:
        matrix = np.array([[1, matrix], [matrix, 1]])
    check_variables(len(matrix))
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
    columns = (points @ (axes * np.sqrt(strengths.clip(min=0))).T[::-1]).T
    return cgkdm_of(Ranks([Points("", column[None], 1.0) for column in columns]), sigma)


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

    Both compare the ranks with fresh uniform points, so they are random given the data. Where a
    variable has ties, the points are tied in the same way.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.
    estimator : {"U", "B"}, default "U"
        Type U is unbiased and can be negative. Type B is the biased V-statistic.
    sigma : "small", "large" or float, default "small"
        The bandwidth, as in `cgkdm`.
    n_uniform : int, optional
        The number of uniform points for type B; by default, and for type U, the number of rows.
    normalised : bool, default False
        Whether to put the estimate on the scale of the square of `cgkdm`.
    rng : Generator or int, optional
        Source of the uniform points. Pass a seed to repeat a result.

    Returns
    -------
    float
        The estimate, which is near 0 under independence.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values, there are over 50,000 rows,
        or an option is not valid.

    See Also
    --------
    cgkdm : The kernel measure on ranks.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Póczos, Ghahramani and Schneider (2012). Copula-based kernel dependency measures. ICML.

    Examples
    --------
    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 200))
    >>> copula_mmd([x, x + y / 4], rng=1) > copula_mmd([x, y], rng=1)
    True
    """
    check_choice("estimator", estimator, ("U", "B"))
    ranks = ranks_of(data, paired_for=f"Type {estimator}")
    return copula_mmd_of(ranks, estimator, sigma, generator(rng), n_uniform, normalised)


def _tied_alike(uniform: Floats, ranks: Ranks) -> Floats:
    """Points that fall among the ranks of a tie move to its midrank, as the data did."""
    moved = uniform.copy()
    for points, scaled, tie_sizes in zip(moved, ranks.scaled, ranks.tie_sizes, strict=True):
        rows = np.argsort(scaled)[(points * ranks.n).astype(np.intp)]
        np.copyto(points, scaled[rows], where=tie_sizes[rows] > 1)
    return moved


def copula_mmd_of(
    ranks: Ranks,
    estimator: str,
    sigma: Sigma,
    stream: np.random.Generator,
    n_uniform: int | None = None,
    normalised: bool = True,
) -> float:
    scaled, d, n = ranks.scaled, ranks.d, ranks.n
    check_paired_rows(n, f"Type {estimator}")
    m = n if n_uniform is None else n_uniform
    check_whole("n_uniform", m, 1, MOST_PAIRED_ROWS)
    if estimator == "U" and m != n:
        raise InputError(f"For type U, n_uniform must be the number of rows, {n:,}, not {m!r}.")
    width = resolve_sigma(sigma, d)
    uniform = _tied_alike(stream.random((d, m)), ranks)

    def over_pairs(points: Floats) -> float:
        coordinates, rows = Points("", points, width).coordinates, unchanged(1, points.shape[1])
        return float(interruptibly(lambda: pair_sums(coordinates, np.zeros(d, np.intp), rows))[0])

    within_data, within_uniform = over_pairs(scaled), over_pairs(uniform)
    between = over_pairs(np.hstack([scaled, uniform])) - within_data - within_uniform
    if estimator == "B":
        estimate = (within_data + n) / n**2 - between / (n * m) + (within_uniform + m) / m**2
    else:
        same_row = np.exp(-np.sum((scaled - uniform) ** 2, axis=0) / (2 * width**2)).sum()
        estimate = (within_data + within_uniform - between + 2 * same_row) / (n * (n - 1))
    if not normalised:
        return float(estimate)
    if ranks.has_ties:
        # Only the distance is rescaled. With a rare value, the points' noise would swamp it.
        estimate += _copula_distance(ranks, width) * (1 / _tie_correction(ranks, width) - 1)
    return float(estimate / population_normaliser(d, width))
