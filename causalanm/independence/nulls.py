"""A procedure's p-value and critical value, from resamples or from laws in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causalanm.compute.threads import Progress
from causalanm.independence.laws import Law
from causalanm.independence.procedures import Procedure
from causalanm.independence.variables import Floats
from causalanm.resampling.plan import Plan, draw_in_batches
from causalanm.resampling.pvalues import critical_value
from causalanm.resampling.schemes import Scheme


@dataclass(frozen=True, eq=False)
class Outcome:
    """`standings` has each part's p-value and tie-break; `reported` picks the one shown."""

    pvalue: float
    standings: Sequence[tuple[float, float]]
    reported: int
    critical_value: float | None
    null_distribution: Floats | None


def _has_critical_value(procedure: Procedure) -> bool:
    """A test that calibrates several statistics together has no one threshold."""
    return procedure.n_comparisons == len(procedure.parts)


def by_resampling(
    procedure: Procedure, scheme: Scheme, plan: Plan, progress: Progress | None
) -> Outcome:
    d, n = max(len(part.variables) for part in procedure.parts), procedure.parts[0].n

    def draw(batch: range) -> Floats:
        return procedure.excess(scheme(plan.seed, batch, range(d), n))

    plan.require_reach(procedure.n_comparisons)
    excess = draw_in_batches(draw, range(plan.n_resamples), (d, n), plan.workers, progress)
    standings = procedure.standings(excess)
    reported = procedure.reported_part(standings)
    draws = procedure.parts[reported].value + excess[:, reported]
    critical = None
    if _has_critical_value(procedure):
        critical = critical_value(draws, plan.alpha / procedure.n_comparisons)
    return Outcome(procedure.pvalue(excess), standings, reported, critical, draws)


def by_laws(procedure: Procedure, laws: Sequence[Law], alpha: float) -> Outcome:
    """Without their joint law, several statistics are combined by Bonferroni's bound."""
    values = np.array([part.value for part in procedure.parts])
    tails = [law.tail(value) for law, value in zip(laws, values, strict=True)]
    standings = list(zip(tails, -values, strict=True))
    reported = procedure.reported_part(standings)
    critical = None
    if _has_critical_value(procedure):
        critical = laws[reported].critical_value(alpha / len(laws))
    return Outcome(min(1.0, len(laws) * min(tails)), standings, reported, critical, None)
