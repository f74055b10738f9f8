"""The classical rank measures on any number of variables, as Roy, Goswami and Murthy use them.

With ties, each is taken on the empirical copula averaged over all ways to break them, and is then
rescaled as Kendall's tau-b is. So it is near 0 under independence, and 1 for copies of one
variable, up to O(1/n).
"""

import math

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.jit import compiled
from causalanm.compute.threads import interruptibly
from causalanm.errors import InputError
from causalanm.independence.measures.kernel_measures import check_paired_rows, ranks_of
from causalanm.independence.statistics.copula import Ranks
from causalanm.tables.columns import Data

KENDALL, HOEFFDING = "Kendall's tau", "Hoeffding's phi"


@compiled
def _sum_pair_products(
    scaled: Floats, if_tied: Floats, dominance: bool, products: Floats, sums: Floats
) -> None:
    """Over ordered pairs, sum the product of [x_a < x_b], or else of 1 - max(x_a, x_b).

    Where x_a = x_b, as for a row with itself, the factor is that row's entry of `if_tied`.
    """
    d, n = scaled.shape
    for a in range(n):
        for b in range(n):
            products[b] = 1.0
        for j in range(d):
            own, tied, others = scaled[j, a], if_tied[j, a], scaled[j]
            for b in range(n):
                if dominance:
                    factor = 1.0 if own < others[b] else 0.0
                else:
                    factor = 1 - (own if own > others[b] else others[b])
                products[b] *= tied if own == others[b] else factor
        if dominance:
            products[a] = 0.0
        for b in range(n):
            sums[b] += products[b]


def _mean_over_pairs(scaled: Floats, if_tied: Floats, dominance: bool) -> float:
    n = scaled.shape[1]
    sums = np.zeros(n)
    interruptibly(lambda: _sum_pair_products(scaled, if_tied, dominance, np.empty(n), sums))
    return float(sums.sum()) / n**2


def _corrected(value: float, null_mean: float, correction: float) -> float:
    """Only the departure from the null mean is rescaled, or the O(1/n) bias would grow too."""
    return value if correction == 1 else null_mean + (value - null_mean) / correction


def spearman(ranks: Ranks, kind: int) -> float:
    d = ranks.d

    def sides(scaled: Floats) -> Floats:
        return 2 * (scaled if kind == 2 else 1 - scaled)

    null_mean = float(sides(ranks.scaled[0]).mean() ** d)
    correction = ranks.tie_correction(lambda scaled, _: np.mean(sides(scaled) ** d) - null_mean)
    volume = _corrected(np.prod(sides(ranks.scaled), axis=0).mean(), null_mean, correction)
    return float((d + 1) / (2**d - d - 1) * (volume - 1))


def kendall(ranks: Ranks) -> float:
    check_paired_rows(ranks.n, KENDALL)
    orthants, n = 2**ranks.d, ranks.n
    below = _mean_over_pairs(ranks.scaled, np.full(ranks.scaled.shape, 0.5), dominance=True)
    correction = ranks.tie_correction(lambda _, tie_sizes: n - tie_sizes.mean())
    return (_corrected(orthants * below, 1 - 1 / n, correction) - 1) / (orthants / 2 - 1)


def blomqvist(ranks: Ranks) -> float:
    d, n = ranks.d, ranks.n

    def sides(scaled: Floats, tie_sizes: Floats) -> Floats:
        """The chances that a row's rank is below n / 2 and above it, in the shape (2, n)."""
        before = np.rint(n * scaled - (tie_sizes + 1) / 2)
        counts = np.array([(n - 1) // 2 - before, before + tie_sizes - n // 2])
        return np.asarray(np.clip(counts / tie_sizes, 0, 1))

    chances = np.ones((2, n))
    for scaled, tie_sizes in zip(ranks.scaled, ranks.tie_sizes, strict=True):
        chances *= sides(scaled, tie_sizes)
    null_mean = ((n - 1) // 2 / n) ** d + ((n - n // 2) / n) ** d
    correction = ranks.tie_correction(lambda *own: np.sum(sides(*own) ** d) / n - null_mean)
    one_sided, half = _corrected(chances.sum() / n, null_mean, correction), 2 ** (d - 1)
    return float((half * one_sided - 1) / (half - 1))


def hoeffding(ranks: Ranks) -> float:
    check_paired_rows(ranks.n, HOEFFDING)
    d, n = ranks.d, ranks.n
    marginal = ((n - 1) * (2 * n - 1) / (6 * n**2)) ** d

    def if_tied(scaled: Floats, tie_sizes: Floats) -> Floats:
        """The mean of 1 - max(x, y) for two draws from the ranks that a tie spans."""
        return 1 - scaled - (tie_sizes - 1 / tie_sizes) / (6 * n)

    def row_means(scaled: Floats, tie_sizes: Floats) -> Floats:
        return ((1 - scaled) * (1 + scaled - 1 / n) - (tie_sizes**2 - 1) / (12 * n**2)) / 2

    def of_copies(scaled: Floats, tie_sizes: Floats) -> float:
        # A row is the larger in two ordered pairs with each row below its tie.
        n_larger = 2 * n * scaled - tie_sizes - 1
        joint = n_larger @ (1 - scaled) ** d + tie_sizes @ if_tied(scaled, tie_sizes) ** d
        return float(joint / n**2 - 2 * np.mean(row_means(scaled, tie_sizes) ** d) + marginal)

    scaled, tie_sizes = ranks.scaled, ranks.tie_sizes.astype(np.float64)
    joint = _mean_over_pairs(scaled, if_tied(scaled, tie_sizes), dominance=False)
    distance = joint - 2 * np.prod(row_means(scaled, tie_sizes), axis=0).mean() + marginal
    rising = of_copies(np.arange(1, n + 1) / n, np.ones(n))
    return math.sqrt(max(distance, 0) / rising / ranks.tie_correction(of_copies))


def multivariate_spearman(data: Data, *, kind: int = 2) -> float:
    """Spearman's rho on any number of variables.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.
    kind : {1, 2}, default 2
        Whether to measure from the lower orthant (1) or the upper one (2).

    Returns
    -------
    float
        Near 0 under independence, and near 1 if all the variables rise together.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values, or `kind` is neither 1 nor 2.

    See Also
    --------
    multivariate_kendall : Kendall's tau.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(multivariate_spearman([range(1000), range(1000), range(1000)]), 1)
    1.0
    """
    if kind not in (1, 2):
        raise InputError(f"kind must be 1 or 2, not {kind!r}.")
    return spearman(ranks_of(data), kind)


def multivariate_kendall(data: Data) -> float:
    """Kendall's tau: how often one row lies below another in every variable.

    On two variables it is tau-b, up to O(1/n).

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.

    Returns
    -------
    float
        Near 0 under independence, and near 1 if all the variables rise together.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values, or there are over 50,000
        rows.

    See Also
    --------
    multivariate_spearman : Spearman's rho.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(multivariate_kendall([range(1000), range(1000), range(1000, 0, -1)]), 3)
    -0.333
    """
    return kendall(ranks_of(data, paired_for=KENDALL))


def multivariate_blomqvist(data: Data) -> float:
    """Blomqvist's beta: how often a row lies on the same side of every variable's median.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.

    Returns
    -------
    float
        Near 0 under independence, and near 1 if all the variables rise together.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values.

    See Also
    --------
    multivariate_spearman : Spearman's rho.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(multivariate_blomqvist([range(1000), range(1000), range(1000)]), 1)
    1.0
    """
    return blomqvist(ranks_of(data))


def multivariate_hoeffding(data: Data) -> float:
    """Hoeffding's phi: the L2 distance of the copula from independence, 1 if all rise together.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.

    Returns
    -------
    float
        Never negative, and near 0 under independence.

    Raises
    ------
    InputError
        If a variable has no ranks, is constant or has missing values, or there are over 50,000
        rows.

    See Also
    --------
    cgkdm : The kernel measure on ranks.
    dependence_measures : Every measure side by side.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> round(multivariate_hoeffding([range(1000), range(1000), range(1000)]), 1)
    1.0
    """
    return hoeffding(ranks_of(data, paired_for=HOEFFDING))
