"""The statements that a DAG implies, and their test."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, starmap

import numpy as np

from causalanm.compute.limits import MOST_SIGN_FLIPS, most_statements
from causalanm.compute.threads import Progress
from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import implied_independences
from causalanm.independence.conditional.statements import Statement, StatementTester
from causalanm.reporting.notes import TOO_MANY_STATEMENTS, rows_by_statement
from causalanm.resampling.plan import Plan, fewest_resamples
from causalanm.tables.nodes import Nodes
from causalanm.verification.structure_check import Implication, StructureCheck

# A verdict can err in several ways. These shares of its level go to the check of all pairs, and to
# each closer look. Those follow only if the joint test fails, which leaves room for a false rival.
_FIRST_SHARE, SECOND_SHARE = 0.8, 0.2
# With environments, a false target or a rival that needs fewer is one more way.
_FIRST_SHARE_WITH_ENVIRONMENTS = 0.5
_MOST_TRIPLES = 2000


def _implied(nodes: Nodes, dag: Dag) -> Iterator[Statement]:
    parents = [own for _, own in nodes.families(dag)]
    implied = starmap(
        Statement, implied_independences(parents, nodes.confounded(dag), nodes.n_free)
    )
    indicators = set(nodes.indicators)

    def is_claimed(statement: Statement) -> bool:
        """Changes that were found are no claim, and all indicators but one fix the last."""
        if statement.y in indicators and nodes.targets_are_named:
            return len(indicators.difference(statement.given)) > 1 or len(indicators) == 1
        return statement.y < len(nodes.table_order)

    return filter(is_claimed, implied)


def statements_of(nodes: Nodes, dag: Dag) -> list[Statement]:
    """Past the limit, only enough of them to show that."""
    return list(islice(_implied(nodes, dag), most_statements(len(nodes.rows)) + 1))


def _on_triples(statements: Iterable[Statement]) -> list[Statement]:
    """A node that is independent of two others is so of each, also when the other is given."""
    others = defaultdict(list)
    for given, x, y, _ in statements:
        others[given, x].append(y)
    triples = (
        Statement(tuple(sorted((*given, first))), x, second)
        for (given, x), own in others.items()
        for first, second in combinations(own, 2)
    )
    return list(islice(triples, _MOST_TRIPLES + 1))


def checked(
    tester: StatementTester,
    dag: Dag,
    statements: Sequence[Statement],
    alpha: float,
    progress: Progress | None = None,
) -> StructureCheck:
    nodes, names = tester.nodes, tester.nodes.names
    findings, pvalues, verdict, notes = tester.judged(statements, alpha, progress)
    testable = findings.testable(alpha).tolist()
    order = np.lexsort((-findings.strengths, pvalues)).tolist()

    def implication(place: int) -> Implication:
        given, x, y, _ = statements[place]
        listed = sorted(given, key=lambda node: nodes.codings[node].column)
        pvalue, strength = float(pvalues[place]), float(findings.strengths[place])
        named, n_rows = tuple(names[n] for n in listed), nodes.n_complete([x, y, *given])
        return Implication(names[x], names[y], named, pvalue, strength, testable[place], n_rows)

    found = tuple(map(implication, order))
    counts = [each.n_rows for each in found]
    gaps = [rows_by_statement(counts, len(nodes.rows))] if nodes.has_gaps and found else []
    return StructureCheck(
        statistic=float(findings.statistics[order[0]]) if order else 0.0,
        pvalue=float(pvalues.min(initial=1)),
        verdict=verdict,
        notes=(*notes, *nodes.notes, *gaps),
        test="conditional",
        alpha=alpha,
        n_rows=len(nodes.rows),
        n_resamples=len(findings.largest),
        seed=tester.plan.rng,
        graph=dag,
        statements=found,
    )


class StructureChecker:
    """The first part of a verdict at the level of `plan`, for any DAG on `nodes`."""

    def __init__(self, nodes: Nodes, rows: str, plan: Plan) -> None:
        enough = max(plan.n_resamples, fewest_resamples(SECOND_SHARE * plan.alpha))
        plan = replace(plan, n_resamples=min(enough, MOST_SIGN_FLIPS))
        self._nodes, self._alpha = nodes, plan.alpha
        share = _FIRST_SHARE_WITH_ENVIRONMENTS if nodes.environments else _FIRST_SHARE
        self._level = share * plan.alpha
        self.tester = StatementTester(nodes, rows, plan, remember=True)

    def _statements(self, dag: Dag) -> list[Statement] | None:
        """None past the limit, where the verdict is left to the joint test and a closer look."""
        statements = statements_of(self._nodes, dag)
        return statements if len(statements) <= most_statements(len(self._nodes.rows)) else None

    def pairs(self, dag: Dag) -> StructureCheck:
        check = checked(self.tester, dag, (statements := self._statements(dag)) or (), self._level)
        if statements is None:
            return replace(check, verdict="inconclusive", notes=(TOO_MANY_STATEMENTS, *check.notes))
        return check

    def rules_out(self, dag: Dag) -> bool:
        statements = self._statements(dag) or ()
        return self.tester.judged(statements, self._level).verdict == "rejected"

    def prepare(self, dags: Sequence[Dag], progress: Progress | None) -> list[list[Statement]]:
        """The statements of each DAG, all measured in one go."""
        distinct: dict[Statement, Statement] = {}
        implied = [[distinct.setdefault(s, s) for s in self._statements(d) or ()] for d in dags]
        self.tester.prepare(distinct, progress)
        return implied

    def screened(self, dags: Sequence[Dag], progress: Progress | None) -> dict[Dag, float]:
        """Those of `dags` that are ruled out, with their p-values."""
        judgements = (self.tester.judged(own, self._level) for own in self.prepare(dags, progress))
        return {
            dag: float(each.pvalues.min())
            for dag, each in zip(dags, judgements, strict=True)
            if each.verdict == "rejected"
        }

    def direct(self, dag: Dag, pair: Collection[Hashable], share: float) -> StructureCheck:
        """The check of one pair alone, at this `share` of the level."""
        ends = set(map(self._nodes.position.__getitem__, pair))
        statements = [s for s in _implied(self._nodes, dag) if {s.x, s.y} == ends]
        return checked(self.tester, dag, statements, share * self._alpha)

    def closely(self, dag: Dag) -> StructureCheck:
        """The check of links whose sign keeps changing, and of causes that act only together."""
        pairs = self._statements(dag) or []
        statements = [each._replace(closely=True) for each in pairs if each.given]
        if len(triples := _on_triples(pairs)) <= _MOST_TRIPLES:
            statements = (statements + triples)[: most_statements(len(self._nodes.rows))]
        return checked(self.tester, dag, statements, SECOND_SHARE * self._alpha)
