"""The weights of the chi-squares whose sum n·dHSIC approaches under independence."""

from collections.abc import Sequence

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.independence.kernels.factors import Factor
from causalanm.independence.kernels.products import Picks, Products
from causalanm.independence.kernels.variables import Variable

_N_PRODUCTS, _N_LEADING = 200, 60

_Terms = tuple[Floats, Floats, Floats]
"""The product features' second moments, split by how many variables vary: none, one or more."""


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


def _joined(left: _Terms, i: Picks, right: _Terms, j: Picks) -> _Terms:
    none, one, more = (term[np.ix_(i, i)] for term in left)
    other_none, other_one, other_more = (term[np.ix_(j, j)] for term in right)
    more *= other_none + other_one + other_more
    more += one * (other_one + other_more) + none * other_more
    one *= other_none
    one += none * other_one
    none *= other_none
    return none, one, more


def factor_weights(factors: Sequence[Factor]) -> Floats:
    """The largest weights, from the factors' moments and at a cost that ignores the rows.

    They are the eigenvalues of the product features' covariance under independence, less the part
    that each variable explains alone, which the statistic's marginal terms take out.
    """

    def terms(position: int, count: int) -> _Terms:
        factor = factors[position]
        none = np.outer(factor.means[:count], factor.means[:count])
        return none, factor.second_moments[:count, :count] - none, np.zeros_like(none)

    d = len(factors)
    products = Products([factor.strengths for factor in factors], range(d), _N_PRODUCTS + 4 * d)
    *_, covariance = products.fold(terms, _joined)
    return np.asarray(np.linalg.eigvalsh(covariance)[-_N_LEADING:], np.float64)
