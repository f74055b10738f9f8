"""Which environments change a node's mechanism, by conditional tests that assume no formula."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from causalanm.independence.conditional.statements import Statement, StatementTester
from causalanm.resampling.groups import Grouping
from causalanm.resampling.plan import Plan
from causalanm.resampling.rows import are_long
from causalanm.tables.nodes import Family, Nodes

# A score needs only the centre and the spread of its null distribution.
_N_RESAMPLES, _LEVEL = 299, 0.05
# The chance that a table gets a false change.
_FALSE_CHANGE = 0.01
# Changes are sparse up to so many targets for each environment, or this share of the nodes.
_FEW_TARGETS, _MOST_TARGETS = 2, 0.25


class ChangeFinder:
    """A node's parents beyond the graph's: environments, and in a short panel the groups' levels.

    Environments are taken one by one, while the node depends on another given those so far.
    """

    def __init__(self, nodes: Nodes, rows: str, plan: Plan) -> None:
        self._nodes, self._rows = nodes, rows
        self._plan = replace(plan, n_resamples=_N_RESAMPLES, alpha=_LEVEL, workers=1)
        self._found: dict[Family, tuple[int, ...]] = {}

    @cached_property
    def _tester(self) -> StatementTester:
        return StatementTester(self._nodes, self._rows, self._plan)

    def __call__(self, family: Family) -> tuple[int, ...]:
        if family not in self._found:
            (node, parents), nodes = family, self._nodes
            found = nodes.named_changes(node)
            if nodes.groups is not None and not are_long(Grouping(nodes.groups)):
                found += nodes.levels_of((node, *parents))
            if nodes.indicators and not nodes.targets_are_named:
                found = self._grown(family, found)
            self._found[family] = tuple(sorted(found))
        return self._found[family]

    def _grown(self, family: Family, found: list[int]) -> list[int]:
        (node, parents), among = family, self._nodes.indicators
        most = max(1, len(among) - 1)
        bar = NormalDist().inv_cdf(1 - _FALSE_CHANGE / (self._nodes.n_free * len(among)))
        while len(among) - len(rest := [each for each in among if each not in found]) < most:
            given = tuple(sorted((*parents, *found)))
            findings = self._tester.each_alone([Statement(given, node, y) for y in rest])
            if findings.scores.max() < bar:
                break
            # A change in one environment shows in all the others too, if more faintly.
            found = [*found, rest[int(np.lexsort((findings.scores, findings.strengths))[-1])]]
        return found


def with_changes(nodes: Nodes, rows: str, plan: Plan, *, trusting: bool = True) -> Nodes:
    """`nodes`, whose families now take their parents from outside the graph too."""
    nodes.targets_are_named = trusting and bool(nodes.environments and nodes.environments.named)
    if nodes.indicators or nodes.levels:
        nodes.changes = ChangeFinder(nodes, rows, plan)
    return nodes


def are_sparse(nodes: Nodes, families: Iterable[Family]) -> bool:
    """Where most mechanisms change, some changes cancel by chance, and the rest settle nothing."""
    count = sum(parent in nodes.indicators for _, parents in families for parent in parents)
    each = min(nodes.n_free / 2, max(_FEW_TARGETS, _MOST_TARGETS * nodes.n_free))
    return count <= each * max(1, len(nodes.indicators) - 1)
