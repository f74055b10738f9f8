"""Which subsets are dependent? P-values that allow for all the subsets that were searched."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.threads import Progress
from causalanm.independence.kernels.variables import Variable, with_rare_levels
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.reporting.notes import only_trends
from causalanm.resampling.driver import Null, draw, usable
from causalanm.resampling.plan import Plan
from causalanm.resampling.pvalues import can_reject, max_t_pvalues
from causalanm.resampling.row_plan import RowPlan, Schemes
from causalanm.resampling.verdicts import Verdict, verdict_of

Names = frozenset[Hashable]


@dataclass(frozen=True)
class Adjusted:
    """A subset's score, and its p-value after the adjustment."""

    score: float
    pvalue: float
    dependent: bool = False


@dataclass(frozen=True, eq=False)
class SubsetTests:
    subsets: dict[Names, Adjusted]
    excesses: Sequence[Floats] = ()
    """For each search that was resampled, the resamples' largest scores less the data's."""

    @property
    def pvalue(self) -> float:
        return min((each.pvalue for each in self.subsets.values()), default=1.0)

    def can_reject(self, alpha: float) -> bool:
        return not self.excesses or any(can_reject(each, alpha) for each in self.excesses)


def search_subsets(
    null: Null[Variable],
    schemes: Schemes,
    sizes: range,
    plan: Plan | None,
    progress: Progress | None = None,
) -> SubsetTests:
    """Without a `plan`, by the limit laws. The sizes and the schemes share the level equally."""
    searches = []
    for scheme in usable(null, schemes):
        variables = null.variables(scheme)
        searches += [(scheme, variables, size) for size in sizes if size <= len(variables)]
        if plan and (marked := with_rare_levels(variables)):
            searches.append((scheme, marked, 2))
    subsets: dict[Names, Adjusted] = {}
    excesses = []
    for scheme, members, size in searches:
        search = LargestInteraction(members, size)
        if plan is None:
            pvalues = np.array(search.limit_pvalues())
        else:
            resamples = range(plan.n_resamples)
            excess = draw(null, scheme, [search], resamples, plan.workers, progress)[:, 0]
            scores = search.observed_scores
            pvalues = max_t_pvalues(scores - search.tolerance(scores), search.value + excess)
            excesses.append(excess)
        for subset, score, own in zip(search.subsets, search.observed_scores, pvalues, strict=True):
            names = frozenset(search.variables[j].name for j in subset)
            found = Adjusted(float(score), min(1.0, len(searches) * float(own)))
            if names not in subsets or found.pvalue < subsets[names].pvalue:
                subsets[names] = found
    return SubsetTests(subsets, excesses)


def judge_subsets(
    search: Callable[[Schemes], SubsetTests], row_plan: RowPlan, alpha: float
) -> tuple[dict[Names, Adjusted], Verdict, tuple[str, ...]]:
    """Every subset, marked if it is dependent; the verdict on them all; and its notes."""
    search = cache(search)
    tests = search(row_plan.schemes)

    def survives(names: Names) -> bool:
        def pvalue(schemes: Schemes) -> float:
            return search(schemes).subsets.get(names, Adjusted(0.0, 1.0)).pvalue

        return row_plan.survives_trends(names, pvalue, alpha)

    subsets = dict(tests.subsets)
    found = [n for n, each in subsets.items() if verdict_of(each.pvalue, alpha) == "rejected"]
    if not found:
        return subsets, *row_plan.judge(tests, lambda other: search(other).pvalue, alpha)
    dependent = list(filter(survives, found))
    subsets |= {names: replace(subsets[names], dependent=True) for names in dependent}
    withheld = (only_trends(row_plan.trending),) if len(dependent) < len(found) else ()
    return subsets, "rejected" if dependent else "inconclusive", (*row_plan.notes, *withheld)
