"""The tests by name: which statistics each computes, and how it turns them into one p-value."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from causalanm.independence.blocks import RegroupedHSIC, merged, pooled
from causalanm.independence.copula import BANDWIDTHS, Sigma, rankable, resolve_sigma
from causalanm.independence.interactions import LargestInteraction
from causalanm.independence.low_rank import LowRankDHSIC
from causalanm.independence.statistics import DHSIC, Statistic
from causalanm.independence.variables import Floats, Variable
from causalanm.resampling.pvalues import combined_pvalue, count_pvalue, log10_tail_estimate
from causalanm.resampling.streams import Orders

TESTS = ("auto", "dhsic", "pairwise", "cgkdm")
TEST_NAMES = {
    "dhsic": "dHSIC",
    "combined": "dHSIC combined with the largest pairwise HSIC",
    "pairwise": "Bonferroni pairwise HSIC",
    "cgkdm": "the copula measure CGKDM",
}

# Beyond this, dHSIC with median bandwidths loses sight of a dependent pair.
MOST_VARIABLES_FOR_DHSIC = 4


@dataclass(frozen=True)
class Engine:
    """How statistics are computed, and what the resamples will do to the rows."""

    n_features: int | None = None
    """For the low-rank statistic; None is the exact one."""
    repeats: bool = False
    """Whether rows are drawn with replacement."""
    regrouped: bool = False
    """Whether all variables' rows must be followed, as under a refit null."""

    def dhsic(
        self, variables: Sequence[Variable], label: str = "all variables jointly"
    ) -> Statistic:
        if self.n_features:
            return LowRankDHSIC(variables, label, self.n_features)
        return DHSIC(variables, label, self.repeats)

    def last_against_rest(self, variables: Sequence[Variable]) -> Statistic:
        *block, last = variables
        label = f"{last.name} against {', '.join(str(variable.name) for variable in block)}"
        if len(block) == 1 or not self.regrouped:
            return self.dhsic([merged(block), last], label)
        if self.n_features:
            return LowRankDHSIC(
                [*pooled(block), last], label, self.n_features, last_against_rest=True
            )
        return RegroupedHSIC([*pooled(block), last], label)


@dataclass(frozen=True)
class Evidence:
    """What the resamples say.

    `floor` is the smallest p-value that they could have given. At the floor,
    `log10_tail_estimate` extrapolates how far below it the p-value lies; otherwise it is None.
    """

    statistic: float
    pvalue: float
    floor: float
    log10_tail_estimate: float | None

    @property
    def log10_pvalue(self) -> float:
        """The p-value on a log scale, continued below the floor by the estimate."""
        estimate = self.log10_tail_estimate
        return math.log10(self.pvalue) if estimate is None else estimate


@dataclass(frozen=True, eq=False)
class Procedure:
    """Statistics computed on the same resamples, and calibrated together."""

    name: str
    parts: Sequence[Statistic]

    @property
    def n_comparisons(self) -> int:
        """The Bonferroni factor of the p-value from resamples."""
        return 1

    def excess(self, orders: Orders) -> Floats:
        """`Statistic.excess` of each part, in the shape (n_resamples, n_parts)."""
        return np.column_stack([part.excess(orders) for part in self.parts])

    def pvalue(self, excess: Floats) -> float:
        return count_pvalue(excess[:, 0]) if len(self.parts) == 1 else combined_pvalue(excess)

    def reported_part(self, standings: Sequence[tuple[float, float]]) -> int:
        """The part whose statistic stands for the test, given each one's (p-value, tie-break)."""
        return 0

    def standings(self, excess: Floats) -> list[tuple[float, float]]:
        return [
            (count_pvalue(draws), log10_tail_estimate(part.value, draws))
            for part, draws in zip(self.parts, excess.T, strict=True)
        ]

    def strongest_pair(
        self, standings: Sequence[tuple[float, float]]
    ) -> tuple[Hashable, ...] | None:
        """The two variables that account for a rejection, if the test can tell."""
        last = self.parts[-1]
        if isinstance(last, LargestInteraction) and standings[-1][0] <= standings[0][0]:
            return last.names
        return None

    def evidence(self, excess: Floats) -> Evidence:
        pvalue, standings = self.pvalue(excess), self.standings(excess)
        floor = min(1.0, self.n_comparisons / (len(excess) + 1))
        estimate = None
        if pvalue <= floor * (1 + 1e-9):
            smallest = min(tail for _, tail in standings) + math.log10(len(self.parts))
            estimate = min(smallest, math.log10(floor))
        return Evidence(self.parts[self.reported_part(standings)].value, pvalue, floor, estimate)


class _Bonferroni(Procedure):
    """The published comparator, which reports its most significant step."""

    @property
    def n_comparisons(self) -> int:
        return len(self.parts)

    def pvalue(self, excess: Floats) -> float:
        return min(1.0, len(self.parts) * min(map(count_pvalue, excess.T)))

    def reported_part(self, standings: Sequence[tuple[float, float]]) -> int:
        return standings.index(min(standings))


def resolve_test(test: str, n_variables: int) -> str:
    """The key of `TEST_NAMES` that `test`, one of `TESTS`, stands for."""
    if test != "auto":
        return test
    return "combined" if n_variables > MOST_VARIABLES_FOR_DHSIC else "dhsic"


def n_comparisons(test: str, n_variables: int) -> int:
    """Among how many steps the named test shares its level."""
    return n_variables - 1 if test == "pairwise" else 1


def copula_bandwidths(sigma: Sigma | None, n_variables: int) -> list[float]:
    """The one given, or both of the published ones."""
    return [resolve_sigma(each, n_variables) for each in (BANDWIDTHS if sigma is None else [sigma])]


def procedure(
    test: str, variables: Sequence[Variable], engine: Engine, sigma: Sigma | None = None
) -> Procedure:
    """The named test on these variables."""
    d = len(variables)
    name = resolve_test(test, d)
    if name == "pairwise":
        return _Bonferroni(
            name, [engine.last_against_rest(variables[:stop]) for stop in range(d, 1, -1)]
        )
    if name == "combined":
        widened = [variable.widened(math.sqrt(d / 2)) for variable in variables]
        pair = LargestInteraction(variables, 2, "the most dependent pair")
        return Procedure(name, [engine.dhsic(widened), pair])
    if name == "cgkdm":
        points = rankable(variables)
        parts = [
            engine.dhsic([each.ranked(width) for each in points], f"ranks at bandwidth {width:.3g}")
            for width in copula_bandwidths(sigma, d)
        ]
        return Procedure(name, parts)
    return Procedure(name, [engine.dhsic(variables)])
