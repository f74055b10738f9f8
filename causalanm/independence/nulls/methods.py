"""Which null distribution to use, and when a method must hand over to one that holds its level.

The limits come from simulation; benchmarks/independence_level.py runs on both sides of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causalanm.errors import InputError, check_choice
from causalanm.independence.kernels.variables import Gram, Points, Variable
from causalanm.independence.nulls.moments import sparseness
from causalanm.independence.procedures import Engine, n_comparisons
from causalanm.independence.statistics.dhsic import rescaled, scale_exponents
from causalanm.independence.statistics.low_rank import COARSE, FINE

RESAMPLING = ("permutation", "bootstrap")
_METHODS = ("auto", *RESAMPLING, "gamma", "eigenvalue")
_COPULA_METHODS = ("auto", "permutation", "gamma", "asymptotic")

MOST_PERMUTED_ROWS = 5000
MOST_EXACT_ROWS = 10_000
# Roy, Goswami and Murthy's advice: permutation below, and the limit moments above.
_COPULA_GAMMA_ROWS = (20, 1000)
# The rows that must carry the two sparsest variables at once, like a table's smallest cell.
# Bonferroni's bound over many subsets reads a law far out, which takes many more.
_FEWEST_INFORMATIVE_ROWS, FEWEST_FOR_A_FAR_TAIL = 7, 200
_FEWEST_ROWS_PER_VARIABLE = 4
# On more, dHSIC at median bandwidths comes down to a few close pairs, and has no smooth law.
_MOST_VARIABLES = 20
_LEAST_GAMMA_LEVEL = 0.04
# For each row, and relative to the kernels' size: how far rounding can move the statistic.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Choice:
    """The method that will run, how, and what the user should be told."""

    method: str
    engine: Engine
    notes: tuple[str, ...]


def check_method(test: str, method: str) -> None:
    check_choice("method", method, _COPULA_METHODS if test == "cgkdm" else _METHODS)


def obstacle(variables: Sequence[Variable], fewest: int) -> str | None:
    """Why no large-sample law can be trusted on these variables, if none can."""
    n, d = variables[0].n, len(variables)
    if n < _FEWEST_ROWS_PER_VARIABLE * d:
        return f"{n} rows are too few for {d} variables"
    second, first = sorted(variables, key=sparseness)[-2:]
    if n / sparseness(first) / sparseness(second) < fewest:
        return f"too few rows carry information on both {first.name!r} and {second.name!r}"
    return None


def _contrast(variable: Variable) -> float:
    """How much more a row is like itself than like another, relative to the first."""
    (variable,) = rescaled([variable.representative])
    return float(1 - variable.row_means.mean() / variable.diagonal.mean())


def check_contrast(variables: Sequence[Variable]) -> None:
    """Refuse kernels of the user's choosing so flat that rounding would decide the verdict."""
    if all(v.by_median_rule or v.bandwidth == 0 for v in variables):
        return
    contrasts = list(map(_contrast, variables))
    second, first = np.argsort(contrasts)[-2:]
    if max(contrasts[first], 0) * contrasts[second] < _ROUNDING * variables[0].n:
        raise InputError(
            f"The kernel of {variables[second].name!r} is so nearly constant that the statistic is "
            "lost in rounding. Use a smaller bandwidth, in the variable's units, or the default."
        )


def _automatic(test: str, variables: Sequence[Variable]) -> str:
    n = variables[0].n
    if test == "cgkdm":
        fewest, most = _COPULA_GAMMA_ROWS
        return "permutation" if n < fewest else "gamma" if n <= most else "asymptotic"
    return "permutation" if n <= MOST_PERMUTED_ROWS else "eigenvalue"


def _has_ties(variable: Variable) -> bool:
    return isinstance(variable, Points) and len(np.unique(variable.scaled_ranks)) < variable.n


def _hand_over(
    test: str, method: str, variables: Sequence[Variable], alpha: float, independent_rows: bool
) -> tuple[str, str] | None:
    """The method that takes over, and why."""
    n, d = variables[0].n, len(variables)
    if not independent_rows and method != "permutation":
        return "permutation", "it needs independent rows"
    if method == "bootstrap" and test == "combined":
        return "permutation", "the largest pairwise statistic has no bootstrap"
    if method == "bootstrap" and n > MOST_EXACT_ROWS:
        return "eigenvalue", f"at {n:,} rows that is the bootstrap's own limit, and far quicker"
    if method == "asymptotic" and n <= _COPULA_GAMMA_ROWS[0] * 5:
        return "gamma", f"{n} rows are too few for the limit moments"
    if method == "asymptotic" and any(map(_has_ties, variables)):
        return "gamma", "the limit moments do not allow for ties"
    if method in RESAMPLING:
        return None
    if method in ("gamma", "asymptotic") and alpha / n_comparisons(test, d) < _LEAST_GAMMA_LEVEL:
        return "eigenvalue", "a gamma law's tail is too light for so small a level"
    if test == "dhsic" and d > _MOST_VARIABLES:
        return "permutation", f"{d} variables are too many for an approximation"
    # Ranks are as sparse as the values that they come from.
    if reason := obstacle(
        [v.ranked(0.2) if test == "cgkdm" and isinstance(v, Points) else v for v in variables],
        FEWEST_FOR_A_FAR_TAIL if test == "combined" else _FEWEST_INFORMATIVE_ROWS,
    ):
        return "permutation", reason
    return None


def choose(
    test: str, method: str, variables: Sequence[Variable], alpha: float, *, independent_rows: bool
) -> Choice:
    """Settle `method` for `test`, as `resolve_test` names it."""
    if test != "cgkdm":
        check_contrast(variables)
    notes = []
    if any(scale_exponents(variables)):
        notes.append(
            "The kernels are very large or very small, so the statistic is that of kernels "
            "rescaled to a diagonal near 1. That does not change the p-value."
        )
    if method == "auto":
        method = _automatic(test, variables) if independent_rows else "permutation"
    while successor := _hand_over(test, method, variables, alpha, independent_rows):
        notes.append(f"The {method} method handed over to {successor[0]}: {successor[1]}.")
        method = successor[0]
    exact = variables[0].n <= MOST_EXACT_ROWS or any(isinstance(v, Gram) for v in variables)
    n_features = None if exact else COARSE if method in RESAMPLING else FINE
    if not exact:
        notes.append("With this many rows, the statistic is approximated from low-rank factors.")
    return Choice(method, Engine(n_features, repeats=method == "bootstrap"), tuple(notes))
