"""The measures by which a search's edges are pruned and settled."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError
from causalanm.independence.conditional.statements import Statement, StatementTester
from causalanm.independence.kernels.variables import Points
from causalanm.independence.statistics.interactions import Contrast
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import Parents, gain
from causalanm.resampling.plan import Plan

# Normal scores, at the 1% and the 5% level: a statement holds below one, and fails above the other.
HOLDS, FAILS = 2.33, 1.65
# A score needs only the centre and the spread of its null distribution.
_N_RESAMPLES, _LEVEL = 99, 0.05
# A statement is untested if even a strong link would score less than this.
_LEAST_CEILING = 3.0


def contrast(values: Floats, categorical: bool = False) -> Contrast:
    # In standard units. What varies less than this is constant but for rounding.
    values = values if np.ptp(values) > 1e-4 else np.zeros_like(values)
    return Contrast(Points("", values[None], 0.0 if categorical or not values.any() else None))


def strength(sample: Sample, edge: tuple[int, int], parents: Parents, *, flexible: bool) -> float:
    """Linfoot's (1957) correlation, from what the cause adds to the effect's other `parents`."""
    others = tuple(parent for parent in parents if parent != edge[0])
    full, fewer = (gain(sample, edge[1], each, flexible=flexible) for each in (parents, others))
    return math.sqrt(-math.expm1(-2 * max(0.0, full - fewer) / sample.n))


class Dependences:
    """Conditional tests on the rows of `sample`, whatever the level of the final test is."""

    def __init__(self, sample: Sample, rows: str, plan: Plan) -> None:
        self._sample, self._rows = sample, rows
        self._plan = replace(plan, n_resamples=_N_RESAMPLES, alpha=_LEVEL)

    @cached_property
    def _tester(self) -> StatementTester:
        nodes = self._sample.nodes.on(self._sample.rows)
        # The search's model takes discrete values as they are, and not as rounded ones.
        nodes.codings = [c if c.support is None else replace(c, step=0.0) for c in nodes.codings]
        return StatementTester(nodes, self._rows, self._plan, remember=True)

    def measured(self, statements: Sequence[Statement]) -> tuple[Floats, Floats]:
        """Scores, which are about standard normal where a statement holds, and strengths.

        Both are NaN where a statement cannot be tested.
        """
        try:
            findings = self._tester.each_alone(statements) if statements else None
        except InputError:
            findings = None
        if findings is None:
            return np.full(len(statements), np.nan), np.full(len(statements), np.nan)
        tested = np.maximum(findings.scores, findings.ceilings) > _LEAST_CEILING
        scores, strengths = np.where(tested, [findings.scores, findings.strengths], np.nan)
        return scores, strengths
