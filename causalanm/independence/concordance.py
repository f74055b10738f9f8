"""The classical rank measures on any number of variables, as Roy, Goswami and Murthy use them.

Ties get midranks. All but Hoeffding's are 1 when the variables rise together, up to O(1/n).
"""

import math

import numpy as np

from causalanm.compute.jit import kernel
from causalanm.compute.threads import interruptibly
from causalanm.errors import InputError
from causalanm.independence.measures import paired_grades, ranked_columns
from causalanm.independence.variables import Floats
from causalanm.tables.columns import Data


@kernel
def _sum_pair_products(grades: Floats, dominance: bool, products: Floats, sums: Floats) -> None:
    """Over ordered pairs, sum the product of [x_a < x_b], or else of 1 - max(x_a, x_b)."""
    d, n = grades.shape
    for a in range(n):
        for b in range(n):
            products[b] = 1.0
        for j in range(d):
            own, others = grades[j, a], grades[j]
            for b in range(n):
                if dominance:
                    products[b] *= 1.0 if own < others[b] else 0.0
                else:
                    products[b] *= 1 - (own if own > others[b] else others[b])
        for b in range(n):
            sums[b] += products[b]


def _mean_over_pairs(grades: Floats, dominance: bool) -> float:
    n = grades.shape[1]
    sums = np.zeros(n)
    interruptibly(lambda: _sum_pair_products(grades, dominance, np.empty(n), sums))
    return float(sums.sum()) / n**2


def _grades(data: Data) -> Floats:
    return np.array([variable.grades for variable in ranked_columns(data)])


def multivariate_spearman(data: Data, *, kind: int = 2) -> float:
    """Spearman's rho from the lower orthant (`kind` 1) or the upper one (`kind` 2)."""
    if kind not in (1, 2):
        raise InputError(f"kind must be 1 or 2, not {kind!r}.")
    grades = _grades(data)
    d = len(grades)
    volume = np.prod(2 * (grades if kind == 2 else 1 - grades), axis=0).mean()
    return float((d + 1) / (2**d - d - 1) * (volume - 1))


def multivariate_kendall(data: Data) -> float:
    """Kendall's tau: how often one row lies below another in every variable.

    Examples
    --------
    >>> round(multivariate_kendall([range(1000), range(1000), range(1000, 0, -1)]), 3)
    -0.333
    """
    grades = paired_grades(data, "Kendall's tau")
    orthants = 2 ** len(grades)
    return (orthants * _mean_over_pairs(grades, dominance=True) - 1) / (orthants / 2 - 1)


def multivariate_blomqvist(data: Data) -> float:
    """Blomqvist's beta: how often a row lies on the same side of every variable's median."""
    grades = _grades(data)
    one_sided = np.mean(np.all(grades < 0.5, axis=0) | np.all(grades > 0.5, axis=0))
    half = 2 ** (len(grades) - 1)
    return float((half * one_sided - 1) / (half - 1))


def multivariate_hoeffding(data: Data) -> float:
    """Hoeffding's phi: the L2 distance of the copula from independence, 1 if all rise together."""
    grades = paired_grades(data, "Hoeffding's phi")
    d, n = grades.shape

    def distance(grades: Floats, joint: float) -> float:
        mixed = np.prod((1 - grades) * (1 + grades - 1 / n) / 2, axis=0).mean()
        return float(joint - 2 * mixed + ((n - 1) * (2 * n - 1) / (6 * n**2)) ** d)

    rising = np.arange(1, n + 1) / n
    # Of all pairs of rising rows, 2i - 1 have row i as their larger.
    rising_joint = float((2 * n * rising - 1) @ (1 - rising) ** d) / n**2
    observed = distance(grades, _mean_over_pairs(grades, dominance=False))
    return math.sqrt(max(observed, 0) / distance(np.tile(rising, (d, 1)), rising_joint))
