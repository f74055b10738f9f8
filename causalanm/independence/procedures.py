"""The tests by name: which statistics each draws, and how it turns them into one p-value."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from causalanm.independence.kernels import Variable
from causalanm.independence.largest_pair import LargestPair
from causalanm.independence.statistics import DHSIC, BlockHSIC, Floats, Statistic
from causalanm.resampling.pvalues import combined_pvalue, count_pvalue, log10_tail_estimate
from causalanm.resampling.streams import Orders

TESTS = ("auto", "dhsic", "pairwise")
TEST_NAMES = {
    "dhsic": "dHSIC",
    "combined": "dHSIC combined with the largest pairwise HSIC",
    "pairwise": "Bonferroni pairwise HSIC",
}

# Beyond this, dHSIC with median bandwidths loses sight of a dependent pair.
MOST_VARIABLES_FOR_DHSIC = 4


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


class Procedure(ABC):
    """Statistics drawn on the same resamples, and a rule that combines them."""

    name: str
    parts: Sequence[Statistic]
    n_comparisons = 1

    def excess(self, orders: Orders) -> Floats:
        """`Statistic.excess` of each part, in the shape (n_resamples, n_parts)."""
        return np.column_stack([part.excess(orders) for part in self.parts])

    @abstractmethod
    def pvalue(self, excess: Floats) -> float:
        """The test's p-value."""

    def reported_part(self, excess: Floats) -> int:
        """The part whose statistic stands for the test."""
        return 0

    def strongest_pair(self, excess: Floats) -> tuple[Hashable, Hashable] | None:
        """The two variables that account for a rejection, if the test can tell."""
        return None

    def evidence(self, excess: Floats) -> Evidence:
        pvalue = self.pvalue(excess)
        floor = min(1.0, self.n_comparisons / (len(excess) + 1))
        estimate = None
        if pvalue <= floor * (1 + 1e-9):
            smallest = min(_tail_estimates(self.parts, excess)) + math.log10(len(self.parts))
            estimate = min(smallest, math.log10(floor))
        return Evidence(self.parts[self.reported_part(excess)].value, pvalue, floor, estimate)


def _tail_estimates(parts: Sequence[Statistic], excess: Floats) -> list[float]:
    return [log10_tail_estimate(p.value, draws) for p, draws in zip(parts, excess.T, strict=True)]


class Joint(Procedure):
    """The published dHSIC test."""

    name = "dhsic"

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.parts = [DHSIC(variables)]

    def pvalue(self, excess: Floats) -> float:
        return count_pvalue(excess[:, 0])


class Combined(Procedure):
    """dHSIC with widened bandwidths for joint dependence, and the largest pair for the rest."""

    name = "combined"

    def __init__(self, variables: Sequence[Variable]) -> None:
        widening = math.sqrt(len(variables) / 2)
        self._pair = LargestPair(variables)
        self.parts = [DHSIC([variable.widened(widening) for variable in variables]), self._pair]

    def pvalue(self, excess: Floats) -> float:
        return combined_pvalue(excess)

    def strongest_pair(self, excess: Floats) -> tuple[Hashable, Hashable] | None:
        joint, pair = map(count_pvalue, excess.T)
        return self._pair.names if pair <= joint else None


class Pairwise(Procedure):
    """Each variable against those before it, from the last down, with Bonferroni's correction."""

    name = "pairwise"

    def __init__(self, variables: Sequence[Variable], intact_blocks: bool) -> None:
        stops = range(len(variables), 1, -1)
        self.parts = [BlockHSIC(variables[:stop], intact_blocks) for stop in stops]
        self.n_comparisons = len(self.parts)

    def pvalue(self, excess: Floats) -> float:
        return min(1.0, self.n_comparisons * min(map(count_pvalue, excess.T)))

    def reported_part(self, excess: Floats) -> int:
        steps = list(
            zip(map(count_pvalue, excess.T), _tail_estimates(self.parts, excess), strict=True)
        )
        return steps.index(min(steps))


def n_comparisons(test: str, n_variables: int) -> int:
    """Among how many steps the named test shares its level."""
    return n_variables - 1 if test == "pairwise" else 1


def procedure(test: str, variables: Sequence[Variable], intact_blocks: bool = True) -> Procedure:
    """The test called `test`, one of `TESTS`, on these variables."""
    if test == "pairwise":
        return Pairwise(variables, intact_blocks)
    if test == "auto" and len(variables) > MOST_VARIABLES_FOR_DHSIC:
        return Combined(variables)
    return Joint(variables)
