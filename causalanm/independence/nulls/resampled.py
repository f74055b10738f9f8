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
_FIRST_LOOK_DIVISOR = 5
# Each later look has this many times the resamples.
_GROWTH = 3


def first_look(plan: Plan, n_comparisons: int) -> int:
    """The resamples after which most verdicts are clear."""
    steps = max(_FIRST_LOOK_DIVISOR, n_comparisons)
    return min(plan.n_resamples, fewest_resamples(plan.alpha, steps))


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
    glance: bool = False,
    progress: Progress | None = None,
) -> list[Resampled]:
    """Run several tests on the same resamples, each calibrated over all of `schemes` at once.

    The draws stop at the first of some looks at which the first test is `settled`; the others
    stop at the very first. With `glance`, it may pass sooner still, as that takes no small p-value.
    """
    schemes = usable(null, schemes)
    built = [[build(null.variables(scheme)) for build in builders] for scheme in schemes]
    procedures = [pooled_over(schemes, each) for each in zip(*built, strict=True)]
    plan.require_reach(procedures[0].n_comparisons)

    def under(scheme: Scheme, own: Sequence[Procedure], resamples: range) -> list[Floats]:
        parts = [part for each in own for part in each.parts]
        excess = draw(null, scheme, parts, resamples, plan.workers, progress)
        return np.hsplit(excess, np.cumsum([len(each.parts) for each in own])[:-1])

    def extended(outcomes: Sequence[Resampled], stop: int) -> list[Resampled]:
        """Of as many of the tests as there are `outcomes`."""
        if not (resamples := range(len(outcomes[0].excess), stop)):
            return list(outcomes)
        owns = (own[: len(outcomes)] for own in built)
        drawn = [under(*each, resamples) for each in zip(schemes, owns, strict=True)]
        return [
            Resampled(early.procedure, np.concatenate([early.excess, np.hstack(late)]))
            for early, *late in zip(outcomes, *drawn, strict=True)
        ]

    outcomes = [Resampled(each, np.empty((0, len(each.parts)))) for each in procedures]
    if settled is None:
        return extended(outcomes, plan.n_resamples)
    if glance:
        outcomes = extended(outcomes, fewest_resamples(plan.alpha, procedures[0].n_comparisons))
        first = outcomes[0]
        if first.pvalue > 2 * plan.alpha and settled(first) and first.can_reject(plan.alpha):
            return outcomes
    outcomes = extended(outcomes, first_look(plan, max(each.n_comparisons for each in procedures)))
    while (drawn := len(outcomes[0].excess)) < plan.n_resamples and not settled(outcomes[0]):
        outcomes[:1] = extended(outcomes[:1], min(plan.n_resamples, _GROWTH * (drawn + 1) - 1))
    return outcomes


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
