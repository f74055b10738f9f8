"""Are the rows independent? Which schemes to resample by, and the verdict that they give."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError, check_choice, listing
from causalanm.resampling.schemes import GroupSwaps, Scheme, shifts
from causalanm.resampling.streams import permutations
from causalanm.resampling.verdicts import Verdict, format_pvalue, verdict_of

_ROWS = ("auto", "independent", "series")

_LOOKED_AT = 50_000
# Autocorrelation counts beyond this many standard errors, if it is strong enough to matter.
_STANDARD_ERRORS, _WEAKEST = 3.0, 0.1
# Two series that are worth fewer independent rows than this are trends, which shifts misjudge.
_FEWEST_EFFECTIVE_ROWS = 10


def autocorrelation(values: NDArray[np.float64]) -> float:
    """How alike neighbouring rows are in their ranks or, if more so, in their size."""
    _, level, counts = np.unique(values[:_LOOKED_AT], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[level] - len(level) / 2
    sizes = np.abs(ranks) - np.abs(ranks).mean()
    return max(abs(float(x[1:] @ x[:-1])) / (float(x @ x) + 1e-9) for x in (ranks, sizes))


class Series(Protocol):
    name: Hashable

    @property
    def autocorrelation(self) -> float: ...


@dataclass(frozen=True)
class RowPlan:
    """The schemes to run. The last one's p-value is reported."""

    schemes: tuple[Scheme, ...]
    notes: tuple[str, ...] = ()
    autocorrelated: tuple[Hashable, ...] = ()
    trending: tuple[Hashable, ...] = ()

    @property
    def independent(self) -> bool:
        return self.schemes == (permutations,)

    def judge(self, pvalues: Sequence[float], alpha: float) -> tuple[Verdict, tuple[str, ...]]:
        """The verdict, given each scheme's p-value, and the notes that explain it."""
        verdicts = [verdict_of(pvalue, alpha) for pvalue in pvalues]
        found = f"{listing(self.autocorrelated)} show autocorrelation: neighbouring rows are alike."
        if len(set(verdicts)) > 1:
            plain, series = map(format_pvalue, pvalues)
            return "inconclusive", (
                f"{found} Taken as independent rows they give p = {plain}, and as a series "
                f'p = {series}. Say which they are: --rows series (rows="series" in Python) if '
                "they are in order of time or place, --rows independent if the table is merely "
                "sorted, or --groups with the column that labels clusters.",
            )
        if verdicts[-1] == "rejected" and len(self.trending) > 1:
            return "inconclusive", (
                f"{listing(self.trending)} are so strongly autocorrelated that they act as trends, "
                "and unrelated trends look related. Analyse the changes from row to row instead, "
                'or use --rows independent (rows="independent") if the table is merely sorted.',
            )
        if len(verdicts) > 1:
            return verdicts[-1], (f"{found} Allowing for it does not change the verdict.",)
        return verdicts[-1], self.notes


class RowModel:
    """What the user has said about the rows."""

    def __init__(self, rows: str, groups: NDArray[np.intp] | None, n: int) -> None:
        check_choice("rows", rows, _ROWS)
        if groups is not None and rows == "independent":
            raise InputError("Rows in groups are not independent. Give groups or rows, not both.")
        self._rows, self._n = rows, min(n, _LOOKED_AT)
        self._swaps = None if groups is None else GroupSwaps(groups)

    def plan(self, variables: Sequence[Series]) -> RowPlan:
        if self._swaps:
            note = (
                "Most groups are of a size of their own, so the test looks mainly within groups, "
                "and a link between the groups' averages can go unseen."
            )
            return RowPlan((self._swaps,), (note,) * (self._swaps.share_alone > 0.5))
        if self._rows == "independent":
            return RowPlan((permutations,))
        autocorrelations = {each.name: each.autocorrelation for each in variables}
        least = max(_WEAKEST, _STANDARD_ERRORS / math.sqrt(self._n))
        alike = tuple(name for name, r in autocorrelations.items() if r > least)
        trending = tuple(
            name
            for name in alike
            if self._n * math.tanh(-math.log(autocorrelations[name])) < _FEWEST_EFFECTIVE_ROWS
        )
        note = f"The rows were resampled as a series. {listing(alike)} show autocorrelation."
        if self._rows == "series":
            return RowPlan((shifts,), (note,) * (len(alike) > 1), alike, trending)
        # One dependent series among independent ones leaves a permutation test valid.
        if len(alike) < 2:
            return RowPlan((permutations,))
        return RowPlan((permutations, shifts), (note,), alike, trending)
