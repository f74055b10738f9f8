"""The weights of the chi-squares whose sum n·dHSIC approaches under independence."""

import math
from collections.abc import Sequence

import numpy as np

from causalanm.independence.products import Products
from causalanm.independence.variables import Floats, Variable

_N_PRODUCTS, _N_LEADING = 200, 60


def _all_but_each(terms: Sequence[Floats]) -> list[Floats]:
    """The product of all the other terms, for each. Division would fail on zeros."""
    before, after = [np.ones_like(terms[0])], [np.ones_like(terms[0])]
    for early, late in zip(terms[:-1], terms[:0:-1], strict=True):
        before.append(before[-1] * early)
        after.append(after[-1] * late)
    return [left * right for left, right in zip(before, reversed(after), strict=True)]


def dense_weights(variables: Sequence[Variable]) -> Floats:
    """Pfister's estimate: the eigenvalues of the statistic's second-order kernel at the data."""
    n, d = variables[0].n, len(variables)
    means = np.array([variable.row_means for variable in variables])
    off = np.array([(n * v.row_means.mean() - v.diagonal.mean()) / (n - 1) for v in variables])
    off_but, means_but = _all_but_each(list(off)), _all_but_each(list(means))
    off_but_two = np.array(
        [np.insert(_all_but_each(list(np.delete(off, j))), j, 0) for j in range(d)]
    )
    edge = (d - 1) * (means.prod(axis=0) - np.array(off_but) @ means)
    matrix = (d - 1) ** 2 * off.prod() + np.add.outer(edge, edge) + means.T @ off_but_two @ means
    joint = np.ones((n, n))
    for variable, others_off, others in zip(variables, off_but, means_but, strict=True):
        gram = variable.gram()
        joint *= gram
        matrix += gram * np.subtract.outer(others_off - others, others)
    return np.linalg.eigvalsh(matrix + joint) / n


def leading_weights(variables: Sequence[Variable]) -> Floats:
    """The largest weights, from the variables' factors and at a cost that ignores the rows.

    They are the eigenvalues of the product features' covariance under independence, less the part
    that each variable explains alone, which the statistic's marginal terms take out.
    """
    factors = [variable.factor for variable in variables]
    indices = Products(factors, range(len(factors)), _N_PRODUCTS + 4 * len(factors)).indices()
    seconds = [f.second_moments[np.ix_(i, i)] for f, i in zip(factors, indices, strict=True)]
    firsts = [np.outer(f.means[i], f.means[i]) for f, i in zip(factors, indices, strict=True)]
    covariance = np.asarray(math.prod(seconds) - math.prod(firsts))
    for second, first, others in zip(seconds, firsts, _all_but_each(firsts), strict=True):
        covariance -= (second - first) * others
    return np.linalg.eigvalsh(covariance)[-_N_LEADING:]
