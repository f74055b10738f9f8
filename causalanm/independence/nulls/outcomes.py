"""A procedure's p-value and critical value, from resamples or in closed form."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from causalanm.compute.arrays import Floats
from causalanm.independence.nulls.distributions import NullDistribution, Unmoved
from causalanm.independence.procedures import Procedure
from causalanm.independence.statistics.dhsic import Statistic
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.resampling.pvalues import (
    can_reject,
    count_pvalue,
    critical_value,
    log10_tail_estimate,
)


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


class Outcome(ABC):
    """A procedure's statistics, each set against its null distribution."""

    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure

    @property
    @abstractmethod
    def pvalue(self) -> float: ...

    @property
    @abstractmethod
    def standings(self) -> Sequence[tuple[float, float]]:
        """Each part's own p-value, and what breaks a tie between those."""

    @abstractmethod
    def can_reject(self, alpha: float) -> bool: ...

    @abstractmethod
    def _threshold(self, alpha: float) -> float:
        """What the reported part must exceed at a level of its own."""

    @property
    def null_distribution(self) -> Floats | None:
        return None

    @property
    def _reported(self) -> int:
        return self.procedure.reported_part(self.standings)

    @property
    def reported(self) -> Statistic:
        """The part whose statistic stands for the test."""
        return self.procedure.parts[self._reported]

    def critical_value(self, alpha: float) -> float | None:
        """A test that calibrates several statistics together has no one threshold."""
        n_parts = len(self.procedure.parts)
        return self._threshold(alpha / n_parts) if self.procedure.n_comparisons == n_parts else None

    @property
    def strongest_pair(self) -> tuple[Hashable, ...] | None:
        """The two variables that account for a rejection, if the test can tell."""
        smallest = min(pvalue for pvalue, _ in self.standings)
        for part, (pvalue, _) in zip(self.procedure.parts, self.standings, strict=True):
            if isinstance(part, LargestInteraction) and pvalue == smallest:
                return part.names
        return None


class Resampled(Outcome):
    """`excess` has a row for each resample and a column for each part."""

    def __init__(self, procedure: Procedure, excess: Floats) -> None:
        super().__init__(procedure)
        self.excess = excess

    @cached_property
    def pvalue(self) -> float:
        return self.procedure.pvalue(self.excess)

    @cached_property
    def standings(self) -> list[tuple[float, float]]:
        return [
            (count_pvalue(draws), log10_tail_estimate(part.value, draws))
            for part, draws in zip(self.procedure.parts, self.excess.T, strict=True)
        ]

    def can_reject(self, alpha: float) -> bool:
        return any(can_reject(draws, alpha) for draws in self.excess.T)

    @property
    def null_distribution(self) -> Floats:
        return self.reported.value + self.excess[:, self._reported]

    def _threshold(self, alpha: float) -> float:
        return critical_value(self.null_distribution, alpha)

    @property
    def evidence(self) -> Evidence:
        floor = min(1.0, self.procedure.n_comparisons / (len(self.excess) + 1))
        estimate = None
        if self.pvalue <= floor * (1 + 1e-9):
            smallest = min(tail for _, tail in self.standings) + math.log10(len(self.standings))
            estimate = min(smallest, math.log10(floor))
        return Evidence(self.reported.value, self.pvalue, floor, estimate)


class InClosedForm(Outcome):
    """Without their joint distribution, several statistics are combined by Bonferroni's bound."""

    def __init__(self, procedure: Procedure, distributions: Sequence[NullDistribution]) -> None:
        super().__init__(procedure)
        self._distributions = distributions

    @property
    def pvalue(self) -> float:
        return min(1.0, len(self._distributions) * min(self.standings)[0])

    @cached_property
    def standings(self) -> list[tuple[float, float]]:
        parts = zip(self._distributions, self.procedure.parts, strict=True)
        return [(distribution.tail(part.value), -part.value) for distribution, part in parts]

    def can_reject(self, alpha: float) -> bool:
        return not all(isinstance(distribution, Unmoved) for distribution in self._distributions)

    def _threshold(self, alpha: float) -> float:
        return self._distributions[self._reported].critical_value(alpha)
