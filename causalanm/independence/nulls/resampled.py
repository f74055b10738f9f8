"""Tests by resampling, calibrated over their statistics and their schemes."""

from collections.abc import Callable, Sequence

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.threads import Progress
from causalanm.independence.kernels.variables import Variable
from causalanm.independence.nulls.outcomes import Resampled
from causalanm.independence.procedures import Procedure, pooled_over
from causalanm.resampling.driver import Null, draw, usable
from causalanm.resampling.plan import Plan, fewest_resamples
from causalanm.resampling.row_plan import Schemes
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders

Builder = Callable[[Sequence[Variable]], Procedure]

# The first look comes when a p-value of alpha / 5 is within reach.
FIRST_LOOK_DIVISOR = 5


class Reordering:
    """The null under which each variable's rows can be reordered as they stand."""

    def __init__(self, variables: Sequence[Variable], seed: int) -> None:
        self._variables, self._seed, self.n_rows = variables, seed, variables[0].n

    def variables(self, scheme: Scheme) -> list[Variable]:
        return list(filter(None, (variable.seen_by(scheme) for variable in self._variables)))

    def orders(self, scheme: Scheme, resamples: range, width: int) -> Orders:
        return scheme.orders_in_view(self._seed, resamples, range(width), self.n_rows)


def resample(
    null: Null[Variable],
    schemes: Schemes,
    builders: Sequence[Builder],
    plan: Plan,
    *,
    settled: Callable[[Resampled], bool] | None = None,
    progress: Progress | None = None,
) -> list[Resampled]:
    """Run several tests on the same resamples, each calibrated over all of `schemes` at once.

    The draws stop at a first look if the first test is `settled` by then.
    """
    schemes = usable(null, schemes)
    built = [[build(null.variables(scheme)) for build in builders] for scheme in schemes]
    procedures = [pooled_over(schemes, each) for each in zip(*built, strict=True)]
    plan.require_reach(procedures[0].n_comparisons)

    def under(scheme: Scheme, own: Sequence[Procedure], resamples: range) -> list[Floats]:
        parts = [part for each in own for part in each.parts]
        excess = draw(null, scheme, parts, resamples, plan.workers, progress)
        return np.hsplit(excess, np.cumsum([len(each.parts) for each in own])[:-1])

    def excesses(resamples: range) -> list[Floats]:
        drawn = [under(*each, resamples) for each in zip(schemes, built, strict=True)]
        return [np.hstack(each) for each in zip(*drawn, strict=True)]

    first_look = plan.n_resamples
    if settled:
        steps = max(FIRST_LOOK_DIVISOR, *(each.n_comparisons for each in procedures))
        first_look = min(first_look, fewest_resamples(plan.alpha, steps))
    outcomes = list(map(Resampled, procedures, excesses(range(first_look))))
    rest = range(first_look, plan.n_resamples)
    if not rest or (settled and settled(outcomes[0])):
        return outcomes
    return [
        Resampled(early.procedure, np.concatenate([early.excess, late]))
        for early, late in zip(outcomes, excesses(rest), strict=True)
    ]


def pvalue_under(
    null: Null[Variable],
    build: Builder,
    plan: Plan,
    schemes: Schemes,
    settled: Callable[[Resampled], bool] | None = None,
) -> float:
    """One test's p-value, which is 1 if the schemes see nothing to test."""
    if not usable(null, schemes):
        return 1.0
    return resample(null, schemes, [build], plan, settled=settled)[0].pvalue
