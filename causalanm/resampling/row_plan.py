"""The schemes by which a table's rows are resampled, and the verdict that they give together."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Protocol

from causalanm.errors import listing
from causalanm.resampling.schemes import PERMUTATIONS, Scheme
from causalanm.resampling.verdicts import Verdict, format_pvalue, verdict_of

Schemes = tuple[Scheme, ...]


class Tested(Protocol):
    @property
    def pvalue(self) -> float: ...

    def can_reject(self, alpha: float) -> bool:
        """Whether any data would have been rejected, as far as the null distribution shows."""


@dataclass(frozen=True)
class RowPlan:
    """`schemes` share the level, and give the p-value. The rest can only withhold a verdict."""

    schemes: Schemes
    notes: tuple[str, ...] = ()
    naive: Scheme | None = None
    """The scheme that is right if the order of the rows means nothing, which `doubt` questions."""
    doubt: str = ""
    blind_spot: str = ""
    """Why a pass would mean nothing, if it would."""
    trending: tuple[Hashable, ...] = ()
    changes: Schemes = ()
    """The scheme that tests what the trends do not link, such as the changes from row to row."""
    one_trend_each: Schemes = ()
    """Schemes that omit all the trending variables but one."""

    @property
    def independent(self) -> bool:
        return self.schemes == (PERMUTATIONS,)

    def survives_trends(
        self, names: Collection[Hashable], pvalue: Callable[[Schemes], float], alpha: float
    ) -> bool:
        """Whether a dependence that takes all of `names` is more than their trends."""
        if sum(name in names for name in self.trending) < 2:
            return True
        return verdict_of(pvalue(self.changes), alpha) == "rejected"

    @property
    def trend_note(self) -> str:
        return (
            f"{listing(self.trending)} are autocorrelated in a way that acts as a trend or a "
            "season, and unrelated trends look related. No link could be shown apart from that. "
            "Analyse their changes from row to row, or use --rows independent "
            '(rows="independent") if the table is merely sorted.'
        )

    def judge(
        self, tested: Tested, pvalue: Callable[[Schemes], float], alpha: float
    ) -> tuple[Verdict, tuple[str, ...]]:
        """The verdict and its notes. `pvalue` runs the test under other schemes, if need be."""
        if verdict_of(tested.pvalue, alpha) == "rejected":
            trend_free = (*self.changes, *self.one_trend_each)
            if not self.trending or verdict_of(pvalue(trend_free), alpha) == "rejected":
                return "rejected", self.notes
            return "inconclusive", (self.trend_note,)
        if obstacle := self._obstacle_to_a_pass(tested, pvalue, alpha):
            return "inconclusive", (obstacle,)
        return "not rejected", self.notes

    def _obstacle_to_a_pass(
        self, tested: Tested, pvalue: Callable[[Schemes], float], alpha: float
    ) -> str:
        if self.blind_spot:
            return self.blind_spot
        if self.naive and verdict_of(plain := pvalue((self.naive,)), alpha) == "rejected":
            return (
                f"{self.doubt} Taken as independent rows they give p = {format_pvalue(plain)}, and "
                f"as a series p = {format_pvalue(tested.pvalue)}. Say which they are: --rows "
                'series (rows="series" in Python) if they are in order of time or place, --rows '
                "independent if their order means nothing, or --groups with the column that labels "
                "clusters."
            )
        if tested.can_reject(alpha):
            return ""
        return (
            "Reordering these rows hardly changes the statistic, so even a perfect link could not "
            "have been found. That happens when nearly all rows of a column are alike, or when a "
            "series repeats one short pattern. It takes more varied rows."
        )
