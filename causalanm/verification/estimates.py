"""Rough p-values, without resampling, for DAGs that are rejected whatever their own test says.

They take the residuals for observations, and so do not allow for the fits.
That is good enough to put hopeless DAGs in order.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from causalanm.independence.kernels.variables import Variable
from causalanm.independence.nulls.moments import Summary, rough_moments
from causalanm.independence.nulls.outcomes import Evidence
from causalanm.independence.procedures import Engine, jointly
from causalanm.independence.statistics.interactions import Contrast
from causalanm.resampling.pvalues import log10_gamma_tail

_SMALLEST_EXPONENT = -300


def _evidence(statistic: float, exponent: float) -> Evidence:
    exponent = min(exponent, 0.0)
    return Evidence(statistic, 10 ** max(exponent, _SMALLEST_EXPONENT), 0.0, exponent)


class Estimator:
    """For `test` "auto" or "dhsic". What concerns one or two residuals is worked out once."""

    def __init__(self, test: str, engine: Engine) -> None:
        self._test, self._engine = test, engine
        self._contrasts: dict[Variable, Contrast] = {}
        self._summaries: dict[Variable, Summary] = {}
        self._pairs: dict[tuple[Variable, Variable], tuple[float, float]] = {}

    def _pair(self, pair: tuple[Variable, Variable]) -> tuple[float, float]:
        """Its log10 p-value, and its score."""
        if pair not in self._pairs:
            for variable in pair:
                if variable not in self._contrasts:
                    self._contrasts[variable] = Contrast(variable)
            first, second = map(self._contrasts.__getitem__, pair)
            score, mean = first.score(second), first.null_mean(second)
            self._pairs[pair] = log10_gamma_tail(score + mean, score, math.sqrt(2)), score
        return self._pairs[pair]

    def _joint(self, variables: Sequence[Variable]) -> tuple[float, list[Summary]]:
        dhsic = jointly(self._test, variables, self._engine)
        for variable in dhsic.variables:
            if variable not in self._summaries:
                self._summaries[variable] = Summary.of(variable)
        return dhsic.value, [self._summaries[variable] for variable in dhsic.variables]

    def evidence(self, many: Sequence[Sequence[Variable]]) -> Iterator[tuple[Evidence, Evidence]]:
        """Of the joint test, and of the most dependent pair with Bonferroni's correction."""
        joint = list(map(self._joint, many))
        moments = rough_moments([own for _, own in joint], many[0][0].n) if many else []
        for variables, (value, _), (mean, variance) in zip(many, joint, moments, strict=True):
            tail = log10_gamma_tail(value, value - mean, math.sqrt(max(variance, 0)))
            pairwise, score = min(map(self._pair, combinations(variables, 2)))
            pairwise += math.log10(math.comb(len(variables), 2))
            yield _evidence(value, tail), _evidence(score, pairwise)
