"""Statements of conditional independence, tested with one error rate for all of them.

The statistic is a weighted sum of the squared, studentised cross products of both sides' features.
Under the statement, each unit's share of a product is as likely to have either sign. So random
signs, which all statements share, give the null distribution of the largest.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from causalanm.reporting.notes import lag_hint, untested
from causalanm.resampling.groups import Grouping
from causalanm.resampling.plan import Plan
from causalanm.resampling.pvalues import max_t_pvalues
from causalanm.resampling.row_plan import Schemes
from causalanm.resampling.rows import ROWS_FOR_A_FIT, RowModel
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import bootstraps
from causalanm.resampling.verdicts import Verdict, cutoff, verdict_of
from causalanm.tables.nodes import Nodes
from causalanm.tables.traces import Trace, column_traces

# Rare levels seldom meet, which makes the observed variance too small. It counts as at least this
# share of what the two sides' own variances imply.
_LEAST_VARIANCE = 0.8
# A statement counts as untested if misfit alone could give its two sides this correlation.
_MOST_SHARED = 0.5
# Or if features that correlate this much would not be significant.
_STRONG_LINK = 0.8
_FEW_UNKNOWN = 0.01
# Resamples times statements whose draws may be remembered.
_MOST_REMEMBERED = 20_000_000
# Each thread's fit takes the room of this many columns of the table.
_CELLS_PER_ROW = 100


class Statement(NamedTuple):
    """`x` is independent of `y` given `given`; all by canonical position."""

    given: tuple[int, ...]
    x: int
    y: int
    closely: bool = False
    """Whether to look above all for a link whose sign keeps changing with what is given."""


class _Measured(NamedTuple):
    score: float
    """The statistic on a scale that all statements share: about standard normal under the null."""
    statistic: float
    strength: float
    ceiling: float
    """The score that a strong link would get."""
    draws: NDArray[np.float32]


_Summed = tuple[Floats, Floats]
"""The values of several statements, (4, k), and their largest score in each resample."""


def _summed(measured: Iterable[_Measured]) -> _Summed:
    values, largest = [], np.full(1, -np.inf)
    for *own, draws in measured:
        values.append(own)
        largest = np.maximum(largest, draws)
    return np.array(values).T, largest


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
        return max_t_pvalues(np.maximum(self.scores, self.ceilings), self.largest) <= cutoff(alpha)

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
        self,
        conditioning: Conditioning,
        first: Statement,
        units: Grouping,
        signs: NDArray[np.float32],
    ) -> None:
        self._conditioning, self._units, self._signs = conditioning, units, signs
        twin = conditioning.features(first.x)
        self._own = own = conditioning.modified(twin, closely=first.closely)
        self._nothing = _Measured(-np.inf, 0, 0, -np.inf, np.full(len(signs), -np.inf, np.float32))
        if len(own.weights):
            self._local, self._misfit = conditioning.local_variances(own), conditioning.misfit(own)
            self._inflation = conditioning.inflation(own)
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
    """Tests statements on one table. With `both_guide`, each fit suits y as well as x.

    With `remember`, a statement that comes up again is not measured again, as far as a fixed
    amount of memory allows.
    """

    def __init__(
        self,
        nodes: Nodes,
        rows: str,
        plan: Plan,
        *,
        both_guide: bool = False,
        remember: bool = False,
    ) -> None:
        plan.require_reach()
        self.nodes, self.plan, self._columns = nodes, plan, Columns(nodes)
        self._room = _MOST_REMEMBERED // plan.n_resamples if remember else 0
        self._remembered: dict[tuple[Scheme, Statement], _Measured] = {}
        self._layouts: dict[Scheme, tuple[Layout, NDArray[np.float32]]] = {}
        # A shared fit would take the stand-ins of y for data.
        self._own_fit = both_guide | (nodes.outliers.mean(axis=1) > _FEW_UNKNOWN)
        lagged = bool(nodes.lagged) and not both_guide
        model = RowModel(
            rows, nodes.groups, len(nodes.rows), plan.alpha, ROWS_FOR_A_FIT, lagged=lagged
        )
        # One statement alone does not say that the lags explain why the rows are alike.
        plain = map(Trace, nodes.names, nodes.values[:, None])
        self.row_plan = model.plan(list(plain) if both_guide else column_traces(nodes))

    def _layout_and_signs(self, scheme: Scheme) -> tuple[Layout, NDArray[np.float32]]:
        if scheme not in self._layouts:
            n_units = len((layout := Layout.of(scheme, self.nodes)).units.sizes)
            resamples, even = range(self.plan.n_resamples), n_units + n_units % 2
            drawn = bootstraps(self.plan.seed, resamples, range(1), even)[:, 0, :n_units]
            self._layouts[scheme] = layout, (drawn & 1).astype(np.float32) * 2 - 1
        return self._layouts[scheme]

    def _measured(self, scheme: Scheme, statements: Sequence[Statement]) -> _Summed:
        """Of statements that share their fit."""
        (given, x, y, _), (layout, signs) = statements[0], self._layout_and_signs(scheme)
        guides = (x, y) if self._own_fit[y] else (x,)
        conditioning = Conditioning(self._columns, layout, given, guides)
        family = _Family(conditioning, statements[0], layout.units, signs)

        def measured(statement: Statement) -> _Measured:
            found = family.measured(statement.y)
            if len(self._remembered) < self._room:
                self._remembered[scheme, statement] = found
            return found

        return _summed(map(measured, statements))

    def _under(
        self, scheme: Scheme, statements: Sequence[Statement], progress: Progress | None
    ) -> Iterator[tuple[list[int], _Summed]]:
        """The places of some of `statements` at a time, with what was measured of them."""
        names, families, known = self.nodes.names, defaultdict(list), {}
        for place, statement in enumerate(statements):
            given, x, y, closely = statement
            if found := self._remembered.get((scheme, statement)):
                known[place] = found
            elif scheme.omitted.isdisjoint([names[x], names[y]]):
                families[given, x, closely, self._own_fit[y] and y + 1].append(place)
        if known:
            yield list(known), _summed(known.values())
        if jobs := [[statements[place] for place in places] for places in families.values()]:
            self._layout_and_signs(scheme)
            workers = affordable_workers(self.plan.workers, _CELLS_PER_ROW * len(self.nodes.rows))
            results = map_threads(partial(self._measured, scheme), jobs, workers, progress)
            yield from zip(families.values(), results, strict=True)

    def _findings(
        self, statements: Sequence[Statement], schemes: Schemes, progress: Progress | None = None
    ) -> Findings:
        """Each statement under the scheme that speaks most against it."""
        best, largest = np.zeros((4, len(statements))), np.full(self.plan.n_resamples, -np.inf)
        best[0] = best[3] = -np.inf
        for scheme in schemes:
            for places, (values, draws) in self._under(scheme, statements, progress):
                earlier = best[:, places]
                better = np.where(values[0] > earlier[0], values, earlier)
                better[3] = np.maximum(earlier[3], values[3])
                best[:, places] = better
                np.maximum(largest, draws, out=largest)
        return Findings(best[0], best[1], best[2], best[3], largest)

    def each_alone(self, statements: Sequence[Statement]) -> Findings:
        """Their scores are about standard normal where they hold."""
        self._check_size(statements)
        return self._findings(statements, self.row_plan.schemes)

    def prepare(self, statements: Collection[Statement], progress: Progress | None) -> None:
        """Measure these now if they can be remembered, so that each fit is made once."""
        if len(statements) * len(self.row_plan.schemes) <= self._room:
            self._check_size(statements)
            self._findings(sorted(statements), self.row_plan.schemes, progress)

    def _check_size(self, statements: Collection[Statement]) -> None:
        widths = [coding.n_features for coding in self.nodes.codings]
        widest = max((sum(widths[node] for node in each.given) for each in statements), default=0)
        check_statements(len(self.nodes.rows), len(statements), widest, self.plan.n_resamples)

    def judged(
        self, statements: Sequence[Statement], alpha: float, progress: Progress | None = None
    ) -> Judgement:
        """The verdict on all of `statements` together, at the level `alpha`."""
        self._check_size(statements)
        plan, under = self.row_plan, cache(partial(self._findings, statements))
        findings = self._findings(statements, plan.schemes, progress)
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
        if plan.trending and verdict_of(findings.pvalue, alpha) == "rejected":
            pvalues = np.maximum(pvalues, under(plan.trend_free).pvalues)
        hint = (lag_hint(),) if plan.in_time and not self.nodes.lagged else ()
        return Judgement(findings, pvalues, verdict, (*notes, *gaps, *hint))
