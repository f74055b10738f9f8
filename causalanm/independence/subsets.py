"""Where is the dependence? The smallest dependent subsets, with family-wise error control."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError, check_whole
from causalanm.independence.kernels.options import BandwidthOption, KernelOption, prepare
from causalanm.independence.kernels.variables import Variable, needs_permutation
from causalanm.independence.nulls.methods import FEWEST_FOR_A_FAR_TAIL, MOST_PERMUTED_ROWS
from causalanm.independence.nulls.moments import sparseness
from causalanm.independence.nulls.resampled import Reordering
from causalanm.independence.nulls.subset_tests import SubsetTests, judge_subsets, search_subsets
from causalanm.independence.statistics.interactions import LARGEST_SUBSET
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.independence import subsets_report
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.row_plan import Schemes
from causalanm.resampling.verdicts import (
    Conclusion,
)
from causalanm.spelling import option
from causalanm.tables.columns import Data, Groups, Labels, Table, plain_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Of three or more variables: those searched unasked, and the most that may be asked for.
_DEFAULT_SUBSETS, _MOST_SUBSETS = 300, 20_000


@dataclass(frozen=True)
class Subset:
    """`pvalue` is adjusted for all subsets searched. `smallest`: no dependent one lies within."""

    variables: tuple[Hashable, ...]
    score: float
    pvalue: float
    dependent: bool
    smallest: bool

    def __str__(self) -> str:
        return ", ".join(map(str, self.variables))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DependentSubsets(Conclusion):
    """Outcome of `dependent_subsets`. `rows` has every subset searched, the findings first."""

    variables: tuple[Hashable, ...]
    max_size: int
    method: str
    rows: tuple[Subset, ...]

    @property
    def subsets(self) -> list[tuple[Hashable, ...]]:
        """The smallest dependent subsets."""
        return [row.variables for row in self.rows if row.smallest]

    def to_frame(self) -> pd.DataFrame:
        """A row per subset searched."""
        return pd.DataFrame([{"size": len(row.variables)} | vars(row) for row in self.rows])

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "max_size": self.max_size,
            "method": self.method,
            "subsets": [plain_names(subset) for subset in self.subsets],
            "searched": [
                vars(row) | {"variables": plain_names(row.variables)} for row in self.rows
            ],
        }

    def plot(self) -> "Figure":
        """Show the leading subsets' members beside their p-values."""
        from causalanm.reporting.figures.subsets import plot_subsets

        return plot_subsets(self)

    def blocks(self) -> list[Block]:
        return subsets_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import subsets_page

        return subsets_page(self)


def _sizes(d: int, max_size: int | None) -> range:
    def count(largest: int) -> int:
        return sum(math.comb(d, size) for size in range(3, largest + 1))

    if max_size is None:
        max_size = max(size for size in (2, 3, 4) if count(size) <= _DEFAULT_SUBSETS)
    check_whole("max_size", max_size, 2, LARGEST_SUBSET)
    if count(max_size) > _MOST_SUBSETS:
        raise InputError(
            f"{d} variables have {count(max_size):,} subsets of 3 to {max_size}, over the limit of "
            f"{_MOST_SUBSETS:,}. Lower {option('max_size')} or use fewer variables."
        )
    return range(2, min(max_size, d) + 1)


def _has_limit_distribution(variables: Sequence[Variable], size: int) -> bool:
    n, sparsest = variables[0].n, sorted(map(sparseness, variables))[-size:]
    many = n > MOST_PERMUTED_ROWS and n / math.prod(sparsest) >= FEWEST_FOR_A_FAR_TAIL
    return many and not needs_permutation(variables)


def _mark_smallest(rows: Iterable[Subset]) -> list[Subset]:
    """`rows` come by size, so whatever lies within a subset has been seen before it."""
    found: list[set[Hashable]] = []
    marked = []
    for row in rows:
        members = set(row.variables)
        if smallest := row.dependent and not any(inner < members for inner in found):
            found.append(members)
        marked.append(replace(row, smallest=smallest))
    return sorted(marked, key=lambda row: (not row.smallest, row.pvalue, -row.score))


def dependent_subsets(
    data: Data,
    *,
    max_size: int | None = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    lags: int = 0,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> DependentSubsets:
    """Find the smallest subsets of the variables that are dependent.

    The chance of reporting any subset that is in fact jointly independent is at most `alpha`, in
    large samples also when other subsets are dependent.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows, as in `independence_test`.
    max_size : int, optional
        The largest subsets to search, at most 6. By default 4 on up to 9 variables, 3 on up to 13,
        and otherwise 2.
    n_resamples, alpha, kernel, bandwidth, missing, rows, groups, rng, workers, progress
        As in `independence_test`.
    time, lags
        Series, as in `independence_test`.

    Returns
    -------
    DependentSubsets
        `subsets` lists the findings, and `to_frame()` every subset with its adjusted p-value.

    Raises
    ------
    InputError
        If there are too many subsets to search, and wherever `independence_test` raises it.

    See Also
    --------
    independence_test : The general test of joint independence.

    References
    ----------
    .. [1] Westfall and Young (1993). Resampling-based multiple testing. Wiley.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, c, d = np.random.default_rng(0).normal(size=(4, 300))
    >>> data = {"a": a, "b": b, "sign": np.sign(a * b), "c": c, "d": c**2 + d}
    >>> sorted(dependent_subsets(data, alpha=0.01, rng=0).subsets)
    [('a', 'b', 'sign'), ('c', 'd')]
    """
    plan = Plan.checked(n_resamples, alpha, rng, workers)
    table = Table(data, missing, groups, time)
    sizes = _sizes(len(table.names), max_size)
    prepared = prepare(table, kernel, bandwidth, screened=True, lags=lags)
    as_given, variables = prepared.as_given, prepared.canonical
    null = Reordering(variables, plan.seed)
    row_plan = prepared.row_plan(rows, plan.alpha)
    position = {variable.name: index for index, variable in enumerate(as_given)}
    permuted = not (row_plan.independent and _has_limit_distribution(variables, sizes[-1]))
    if permuted:
        plan.require_reach(len(sizes) * len(row_plan.schemes))
    with serial_blas(), progress_bar(progress and permuted, "Subsets") as advance:

        def search(schemes: Schemes) -> SubsetTests:
            resampled = permuted or schemes != row_plan.schemes
            return search_subsets(null, schemes, sizes, plan if resampled else None, advance)

        subsets, verdict, notes = judge_subsets(search, row_plan, plan.alpha)
    found = _mark_smallest(
        Subset(tuple(sorted(names, key=position.__getitem__)), **vars(each), smallest=False)
        for names, each in sorted(subsets.items(), key=lambda item: len(item[0]))
    )
    return DependentSubsets(
        statistic=float(np.max([row.score for row in found])),
        pvalue=min(row.pvalue for row in found),
        verdict=verdict,
        notes=(*prepared.notes, *notes),
        test="subsets",
        alpha=plan.alpha,
        n_rows=variables[0].n,
        n_resamples=plan.n_resamples if permuted else 0,
        seed=plan.rng,
        variables=tuple(position),
        max_size=sizes[-1],
        method="permutation" if permuted else "eigenvalue",
        rows=tuple(found),
    )
