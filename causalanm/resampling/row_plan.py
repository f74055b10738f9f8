"""The schemes by which a table's rows are resampled, and the verdict that they give together."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Protocol

from causalanm.reporting.notes import UNMOVED, only_trends, order_matters
from causalanm.resampling.schemes import PERMUTATIONS, Scheme
from causalanm.resampling.verdicts import Verdict, verdict_of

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

    @property
    def exchangeable(self) -> bool:
        """Whether the rows are independent and show no trends, so each is fresh evidence."""
        return self.independent and not self.trending

    @property
    def in_time(self) -> bool:
        """Whether the rows are taken as a series."""
        return bool(self.trending) or any(s.keeps_runs and not s.units for s in self.schemes)

    @property
    def trend_free(self) -> Schemes:
        return (*self.changes, *self.one_trend_each)

    def survives_trends(
        self, names: Collection[Hashable], pvalue: Callable[[Schemes], float], alpha: float
    ) -> bool:
        """Whether a dependence that takes all of `names` is more than their trends."""
        if sum(name in names for name in self.trending) < 2:
            return True
        return verdict_of(pvalue(self.changes), alpha) == "rejected"

    def judge(
        self, tested: Tested, pvalue: Callable[[Schemes], float], alpha: float
    ) -> tuple[Verdict, tuple[str, ...]]:
        """The verdict and its notes. `pvalue` runs the test under other schemes, if need be."""
        if verdict_of(tested.pvalue, alpha) == "rejected":
            if not self.trending or verdict_of(pvalue(self.trend_free), alpha) == "rejected":
                return "rejected", self.notes
            return "inconclusive", (only_trends(self.trending),)
        if obstacle := self._obstacle_to_a_pass(tested, pvalue, alpha):
            return "inconclusive", (obstacle,)
        return "not rejected", self.notes

    def _obstacle_to_a_pass(
        self, tested: Tested, pvalue: Callable[[Schemes], float], alpha: float
    ) -> str:
        if self.blind_spot:
            return self.blind_spot
        if self.naive and verdict_of(plain := pvalue((self.naive,)), alpha) == "rejected":
            return order_matters(self.doubt, plain, tested.pvalue)
        return "" if tested.can_reject(alpha) else UNMOVED
