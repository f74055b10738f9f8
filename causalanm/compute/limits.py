"""The sizes up to which a job fits in 8 GiB, and the refusals past them.

Each check needs only counts, so it can come before any value is read. benchmarks/memory.py
measures the growth from which the limits come.
"""

import math
from collections.abc import Collection, Iterable, Sequence

from causalanm.errors import InputError
from causalanm.spelling import option

MOST_ROWS, MOST_VARIABLES = 10_000_000, 1000
# Rows times columns.
MOST_CELLS = 30_000_000
# The entries of all Gram matrices, of which a test holds several copies.
MOST_GRAM_CELLS = 200_000_000
# For the pairwise comparator: rows times d (d + 100), and resamples times steps.
MOST_BLOCK_CELLS, MOST_DRAWS = 1_000_000_000, 100_000_000
# Rows times the terms of all fits, as `check_fits` counts them.
MOST_FIT_CELLS = 60_000_000
# The entries of one node's matrices of cross products.
MOST_MATRIX_CELLS = 400_000_000
# Conditional tests: their number, that times the rows, and rows times the given columns' dummies.
MOST_STATEMENTS, MOST_STATEMENT_CELLS, MOST_GIVEN_CELLS = 100_000, 2_000_000_000, 60_000_000
MOST_SIGN_FLIPS, MOST_GIVEN = 100_000, 2000
# The terms of an effect's regression, and those times the rows.
MOST_EFFECT_TERMS, MOST_EFFECT_CELLS = 3000, 150_000_000

# A block's features take as much room as this many of its coordinates.
_FEATURES_PER_BLOCK = 100
# A fit's residuals and their features take as much room as this many regressors.
_TERMS_PER_FIT = 3
# The basis functions of a numeric parent: in a GAM's first fit, and in a search.
_GAM_COLUMNS, _SEARCH_COLUMNS = 60, 24
# A solve needs this many matrices besides those that each halving of a node's categories keeps.
_WORKING_MATRICES = 3
# The errors along an effect's curve take as much room as this many terms of its regression.
_TERMS_PER_CURVE = 150


def check_variables(n_variables: int) -> None:
    if n_variables > MOST_VARIABLES:
        raise InputError(
            f"{n_variables:,} variables are over the limit of {MOST_VARIABLES:,}. Choose some "
            "columns, and check that each row of the table is one observation."
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows > MOST_ROWS:
        raise InputError(
            f"{n_rows:,} rows are over the limit of {MOST_ROWS:,}. Use a random sample."
        )
    if n_rows * n_columns > MOST_CELLS:
        raise InputError(
            f"{n_rows:,} rows of {n_columns:,} columns are over the limit of {MOST_CELLS:,} "
            f"values. Use fewer columns, or a random sample of {MOST_CELLS // n_columns:,} rows."
        )


def check_grams(n_rows: int, n_variables: int) -> None:
    """A kernel of the user's own makes every variable's Gram matrix necessary."""
    if n_variables * n_rows**2 > MOST_GRAM_CELLS:
        raise InputError(
            f"With a kernel of your own, {n_variables} variables can have at most "
            f"{math.isqrt(MOST_GRAM_CELLS // n_variables):,} rows. Use the Gaussian or discrete "
            "kernel, or a random sample of the rows."
        )


def check_shapes(shapes: Sequence[tuple[int, int]]) -> None:
    """Check variables by their (rows, coordinates). A square one is taken for a Gram matrix."""
    n_rows = max(rows for rows, _ in shapes)
    check_cells(n_rows, sum(1 if width == rows else width for rows, width in shapes))
    if square := [rows for rows, width in shapes if width == rows > 1]:
        check_grams(max(square), len(shapes))


def check_draws(n_resamples: int, n_variables: int) -> None:
    """The pairwise comparator keeps every draw of each of its steps."""
    if n_resamples * (steps := n_variables - 1) > MOST_DRAWS:
        raise InputError(
            f"{n_resamples:,} resamples of the pairwise test's {steps} steps are over the limit of "
            f"{MOST_DRAWS:,} draws. Set {option('n_resamples')} to at most {MOST_DRAWS // steps:,}."
        )


def check_blocks(n_rows: int, n_variables: int) -> None:
    """The pairwise comparator keeps, for each variable, a block of all those before it."""
    if n_variables > 2 and n_rows > (most := most_block_rows(n_variables)):
        raise InputError(
            f"{n_rows:,} rows are over the limit of {most:,} for the pairwise test of "
            f"{n_variables:,} variables. Use the default test, fewer columns or a random sample."
        )


def most_block_rows(n_variables: int) -> int:
    return MOST_BLOCK_CELLS // (n_variables * (n_variables + _FEATURES_PER_BLOCK))


def most_fit_rows(n_fits: int, n_regressors: int, n_pairwise: int = 0) -> int:
    """The most rows for these many (node, parent set) pairs, with these many regressors in all.

    If `n_pairwise` nodes get the pairwise test, each pair of them takes the room of a regressor.
    """
    terms = _TERMS_PER_FIT * n_fits + n_regressors + math.comb(n_pairwise, 2)
    return MOST_FIT_CELLS // max(terms, 1)


def check_fits(n_rows: int, n_fits: int, n_regressors: int, n_pairwise: int = 0) -> None:
    """The arguments after the first are those of `most_fit_rows`."""
    if n_rows > (most := most_fit_rows(n_fits, n_regressors, n_pairwise)):
        raise InputError(
            f"{n_rows:,} rows are over the limit of {most:,} for {n_fits:,} fits (regressors in "
            f"all, with dummies for categories: {n_regressors:,}). Use a random sample of the "
            "rows, or fewer columns, edges or categories."
        )


def _is_too_wide(width: int, parent_widths: Iterable[int], per_curve: int) -> bool:
    n_columns = sum(per_curve if each == 1 else each for each in parent_widths)
    return (width + _WORKING_MATRICES) * n_columns**2 > MOST_MATRIX_CELLS


def check_families(
    n_rows: int,
    families: Collection[tuple[int, Sequence[int]]],
    widths: Sequence[int],
    n_pairwise: int = 0,
) -> None:
    """Check (node, parents) pairs of positions in `widths`: each node's dummies, or else 1."""
    n_regressors = 0
    for node, parents in families:
        theirs = [widths[parent] for parent in parents]
        if _is_too_wide(widths[node], theirs, _GAM_COLUMNS):
            raise InputError(
                f"A node with {len(parents):,} parents is over the limit for one fit, given its "
                "categories and theirs. Drop some edges into it, or merge some categories."
            )
        if parents:
            n_regressors += sum(theirs) + widths[node] - 1
    check_fits(n_rows, len(families), n_regressors, n_pairwise)


def check_search(widths: Sequence[int], n_candidates: int) -> None:
    """A search fits each node on up to `n_candidates` of the others at once."""
    widest, *others = sorted(widths, reverse=True)
    sizes = sorted((_SEARCH_COLUMNS if each == 1 else each for each in others), reverse=True)
    if _is_too_wide(widest, sizes[:n_candidates], _SEARCH_COLUMNS):
        raise InputError(
            f"The columns' categories, up to {widest + 1} in one, are over the limit for a search. "
            "Merge some categories, or leave out the columns that have the most."
        )


def most_statements(n_rows: int) -> int:
    return min(MOST_STATEMENTS, MOST_STATEMENT_CELLS // n_rows)


def check_statements(n_rows: int, n_statements: int, width: int, n_resamples: int) -> None:
    """`width` is the most given columns of any statement, with dummies for categories."""
    if n_statements > (most := most_statements(n_rows)):
        raise InputError(
            f"The DAG's statements are over the limit of {most:,} for {n_rows:,} rows. "
            "Check a part of it" + (", or fewer rows." if most < MOST_STATEMENTS else ".")
        )
    if width > (most := min(MOST_GIVEN, MOST_GIVEN_CELLS // n_rows)):
        raise InputError(
            f"{width:,} given columns, with dummies for categories, are over the limit of {most:,} "
            f"for {n_rows:,} rows. Merge some categories, or use a random sample of the rows."
        )
    if n_resamples > MOST_SIGN_FLIPS:
        raise InputError(
            f"A conditional test takes at most {MOST_SIGN_FLIPS:,} resamples. Lower "
            f"{option('n_resamples')}."
        )


def affordable_workers(workers: int, cells_each: int) -> int:
    """Fewer threads, if their working copies would together outgrow the largest table."""
    return max(1, min(workers, MOST_CELLS // cells_each))


def check_effect(n_rows: int, n_terms: int) -> None:
    most_rows = MOST_EFFECT_CELLS // max(n_terms, _TERMS_PER_CURVE)
    if n_rows > most_rows or n_terms > MOST_EFFECT_TERMS:
        raise InputError(
            f"The outcome's regression would have {n_terms:,} terms on {n_rows:,} rows, over the "
            f"limit of {MOST_EFFECT_TERMS:,} terms or of {most_rows:,} rows. Use a random sample "
            "of the rows, or fewer categories."
        )
