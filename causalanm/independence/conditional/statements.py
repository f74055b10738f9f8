"""Statements of conditional independence, tested with one error rate for all of them.

The statistic is a weighted sum of the squared, studentised cross products of both sides' features.
Under the statement, each unit's share of a product is as likely to have either sign. So random
signs, which all statements share, give the null distribution of the largest.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats, Mask
from causalanm.compute.limits import affordable_workers, check_statements
from causalanm.compute.threads import Progress, map_threads
from causalanm.independence.conditional.features import Columns, Conditioning, Features
from causalanm.independence.conditional.layout import Layout
from causalanm.independence.kernels.variables import Points
from causalanm.reporting.notes import NO_LAGS, untested
from causalanm.resampling.groups import Grouping
from causalanm.resampling.plan import Plan
from causalanm.resampling.pvalues import max_t_pvalues
from causalanm.resampling.row_plan import Schemes
from causalanm.resampling.rows import RowModel
from causalanm.resampling.streams import bootstraps
from causalanm.resampling.verdicts import Verdict
from causalanm.tables.nodes import Nodes

# Rare levels seldom meet, which makes the observed variance too small. It counts as at least this
# share of what the two sides' own variances imply.
_LEAST_VARIANCE = 0.8
# A statement counts as untested if misfit alone could give its two sides this correlation.
_MOST_SHARED = 0.5
# Or if features that correlate this much would not be significant.
_STRONG_LINK = 0.8
_ROWS_FOR_A_PASS, _FEW_UNKNOWN = 30, 0.01
# Each thread's fit takes the room of this many columns of the table.
_CELLS_PER_ROW = 100


class Statement(NamedTuple):
    """`x` is independent of `y` given `given`; all by canonical position."""

    given: tuple[int, ...]
    x: int
    y: int


class _Measured(NamedTuple):
    score: float
    """The statistic on a scale that all statements share: about standard normal under the null."""
    statistic: float
    strength: float
    ceiling: float
    """The score that a strong link would get."""
    draws: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Findings:
    """A value for each statement, and the `largest` score of each resample."""

    scores: Floats
    statistics: Floats
    strengths: Floats
    ceilings: Floats
    largest: Floats

    @cached_property
    def pvalues(self) -> Floats:
        return max_t_pvalues(self.scores, self.largest)

    @property
    def pvalue(self) -> float:
        return float(self.pvalues.min(initial=1))

    def testable(self, alpha: float) -> Mask:
        return max_t_pvalues(np.maximum(self.scores, self.ceilings), self.largest) <= alpha

    def can_reject(self, alpha: float) -> bool:
        return bool(self.testable(alpha).any())


class Judgement(NamedTuple):
    """`pvalues` allow for all the statements, and for any trends."""

    findings: Findings
    pvalues: Floats
    verdict: Verdict
    notes: tuple[str, ...]


def _strength(correlations: Floats, variance: float) -> float:
    """The first canonical correlation, less what chance gives a matrix of this shape."""
    by_chance = variance * (float(np.sqrt(correlations.shape).sum()) - 1) ** 2
    return float(np.sqrt(np.clip(np.linalg.norm(correlations, 2) ** 2 - by_chance, 0, 1)))


class _Family:
    """Statements that differ only in `y`, and so share a fit. `signs` is (resamples, units)."""

    def __init__(
        self, conditioning: Conditioning, x: int, units: Grouping, signs: NDArray[np.float32]
    ) -> None:
        self._conditioning, self._units, self._signs = conditioning, units, signs
        self._own = own = conditioning.features(x, modified=True)
        self._nothing = _Measured(-np.inf, 0, 0, -np.inf, np.full(len(signs), -np.inf, np.float32))
        if len(own.weights):
            self._local, self._misfit = conditioning.local_variances(own), conditioning.misfit(own)
            self._inflation = conditioning.inflation(own)
            twin = conditioning.features(x)
            self._ceiling = self._compared(twin, np.array([1 - _STRONG_LINK]), -np.inf).score

    def measured(self, y: int) -> _Measured:
        if not len(self._own.weights) or not len((other := self._conditioning.features(y)).weights):
            return self._nothing
        shared = np.sqrt(np.outer(self._misfit, self._conditioning.misfit(other))).ravel()
        return self._compared(other, shared, self._ceiling if shared[0] < _MOST_SHARED else -np.inf)

    def _compared(self, other: Features, shared: Floats, ceiling: float) -> _Measured:
        """`shared` is the correlation that the two sides' misfits alone could give each product."""
        own = self._own
        sums = np.concatenate([self._units.sums(each * other.functions) for each in own.functions])
        totals, variances = sums.sum(axis=1), np.einsum("ij,ij->i", sums, sums) + 1e-300
        totals -= totals.clip(-shared, shared)
        least = _LEAST_VARIANCE * (self._local @ (other.functions**2).T).ravel()
        weights = np.outer(own.weights, other.weights).ravel()
        weights, safe = weights / weights.sum(), self._inflation * np.maximum(variances, least)
        scaled = sums * np.sqrt(weights / variances)[:, None]
        flipped = self._signs @ scaled.astype(np.float32).T
        # Cube roots make a sum of squares nearly normal (Wilson and Hilferty).
        draws = np.cbrt(np.einsum("ij,ij->i", flipped, flipped))
        statistic, centre, spread = weights @ (totals**2 / safe), draws.mean(), draws.std() + 1e-6
        strength = _strength(totals.reshape(len(own.weights), -1), float(safe.mean()))
        score = float((np.cbrt(statistic) - centre) / spread)
        return _Measured(score, float(statistic), strength, ceiling, (draws - centre) / spread)


class StatementTester:
    """Tests statements on one table. With `both_guide`, each fit suits y as well as x."""

    def __init__(self, nodes: Nodes, rows: str, plan: Plan, *, both_guide: bool = False) -> None:
        plan.require_reach()
        self._nodes, self._plan, self._columns = nodes, plan, Columns(nodes)
        # A shared fit would take the stand-ins of y for data.
        self._own_fit = both_guide | (nodes.outliers.mean(axis=1) > _FEW_UNKNOWN)
        model = RowModel(rows, nodes.groups, len(nodes.rows), plan.alpha, _ROWS_FOR_A_PASS)
        columns = zip(nodes.names, nodes.values[:, None], strict=True)
        self._row_plan = model.plan([Points(name, values, None) for name, values in columns])

    def _signs(self, n_units: int) -> NDArray[np.float32]:
        resamples, even = range(self._plan.n_resamples), n_units + n_units % 2
        drawn = bootstraps(self._plan.seed, resamples, range(1), even)[:, 0, :n_units]
        return (drawn & 1).astype(np.float32) * 2 - 1

    def _measured(
        self, layout: Layout, signs: NDArray[np.float32], statements: Sequence[Statement]
    ) -> tuple[Floats, Floats]:
        """Of one family: its statements' values, and their largest score in each resample."""
        given, x, y = statements[0]
        guides = (x, y) if self._own_fit[y] else (x,)
        family = _Family(Conditioning(self._columns, layout, given, guides), x, layout.units, signs)
        values, largest = [], np.full(len(signs), -np.inf)
        for statement in statements:
            *own, draws = family.measured(statement.y)
            values.append(own)
            np.maximum(largest, draws, out=largest)
        return np.array(values).T, largest

    def _findings(
        self, statements: Sequence[Statement], schemes: Schemes, progress: Progress | None = None
    ) -> Findings:
        """Each statement under the scheme that speaks most against it."""
        names, n = self._nodes.names, len(self._nodes.rows)
        best, largest = np.zeros((4, len(statements))), np.full(self._plan.n_resamples, -np.inf)
        best[[0, 3]] = -np.inf
        for scheme in schemes:
            families = defaultdict(list)
            for place, (given, x, y) in enumerate(statements):
                if scheme.omitted.isdisjoint([names[x], names[y]]):
                    families[given, x, self._own_fit[y] and y + 1].append(place)
            layout = Layout.of(scheme, self._nodes)
            measured = partial(self._measured, layout, self._signs(len(layout.units.sizes)))
            jobs = [[statements[place] for place in places] for places in families.values()]
            workers = affordable_workers(self._plan.workers, _CELLS_PER_ROW * n)
            results = map_threads(measured, jobs, workers, progress)
            for places, (values, draws) in zip(families.values(), results, strict=True):
                best[:3, places] = np.where(
                    values[0] > best[0, places], values[:3], best[:3, places]
                )
                best[3, places] = np.maximum(best[3, places], values[3])
                np.maximum(largest, draws, out=largest)
        return Findings(best[0], best[1], best[2], best[3], largest)

    def judged(
        self, statements: Sequence[Statement], progress: Progress | None = None
    ) -> Judgement:
        """The verdict on all of `statements` together."""
        widths = [coding.n_features for coding in self._nodes.codings]
        widest = max((sum(widths[node] for node in each.given) for each in statements), default=0)
        check_statements(len(self._nodes.rows), len(statements), widest, self._plan.n_resamples)
        plan, alpha = self._row_plan, self._plan.alpha
        under, findings = (
            cache(partial(self._findings, statements)),
            self._findings(statements, plan.schemes, progress),
        )
        pvalues = findings.pvalues
        if not statements:
            return Judgement(findings, pvalues, "not rejected", ())
        n_untested = int(np.count_nonzero(~findings.testable(alpha)))
        gaps = (untested(n_untested, len(statements)),) if n_untested else ()
        if n_untested == len(statements):
            return Judgement(
                findings, pvalues, "inconclusive", (plan.blind_spot,) if plan.blind_spot else gaps
            )
        verdict, notes = plan.judge(findings, lambda schemes: under(schemes).pvalue, alpha)
        if plan.trending and findings.pvalue <= alpha:
            pvalues = np.maximum(pvalues, under(plan.trend_free).pvalues)
        in_time = any(scheme.keeps_runs and not scheme.units for scheme in plan.schemes)
        return Judgement(findings, pvalues, verdict, (*notes, *gaps, *[NO_LAGS] * in_time))
