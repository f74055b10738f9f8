"""The tests by name: which statistics each computes, and how it turns them into one p-value."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, TypeVar, cast

from causalanm.compute.arrays import Floats
from causalanm.independence.kernels.variables import Variable, with_rare_levels
from causalanm.independence.statistics.blocks import (
    Block,
    RegroupedHSIC,
    Remembering,
    merged,
    pooled,
)
from causalanm.independence.statistics.copula import BANDWIDTHS, Sigma, rankable, resolve_sigma
from causalanm.independence.statistics.dhsic import DHSIC, DHSICFamily, Statistic
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.independence.statistics.low_rank import LowRankDHSIC
from causalanm.resampling.pvalues import combined_pvalue, count_pvalue
from causalanm.resampling.schemes import Scheme

TESTS = ("auto", "dhsic", "pairwise", "cgkdm")

# Beyond this, dHSIC with median bandwidths loses sight of a dependent pair.
MOST_VARIABLES_FOR_DHSIC = 4
_MOST_KEPT = 32

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Engine:
    """How statistics are computed, and what the resamples will do to the rows."""

    n_features: int | None = None
    """For the low-rank statistic; None is the exact one."""
    repeats: bool = False
    """Whether rows are drawn with replacement."""
    regrouped: bool = False
    """Whether all variables' rows must be followed, as under a refit null."""
    shared: dict[Hashable, Any] | None = None
    """If given, tests that begin with the same two variables share their work through this."""

    def _kept(self, key: Hashable, build: Callable[[], Kept]) -> Kept:
        assert self.shared is not None
        if (found := self.shared.get(key)) is None:
            if len(self.shared) >= _MOST_KEPT:
                self.shared.clear()
            found = self.shared.setdefault(key, build())
        return cast(Kept, found)

    def dhsic(
        self, variables: Sequence[Variable], label: str = "all variables jointly"
    ) -> DHSICFamily:
        if self.n_features:
            return LowRankDHSIC(variables, label, self.n_features)
        return DHSIC(variables, label, self.repeats)

    def last_against_rest(self, variables: Sequence[Variable]) -> Statistic:
        *block, last = variables
        label = f"{last.name} against {', '.join(str(variable.name) for variable in block)}"
        if len(block) == 1 and self.shared is not None:
            return self._kept(
                ("pair", *variables), lambda: Remembering(self.dhsic(variables, label))
            )
        if len(block) == 1 or not self.regrouped:
            return self.dhsic([merged(block), last], label)
        return self.between(block, [last], label)

    def between(self, rest: Sequence[Variable], last: Sequence[Variable], label: str) -> Statistic:
        """HSIC of two vectors, each of whose variables has a row order of its own."""
        if self.n_features:
            return LowRankDHSIC([*pooled(rest), *pooled(last)], label, self.n_features, len(last))
        if len(rest) == 2 and self.shared is not None:
            first = self._kept(("block", *rest), lambda: Block(rest, remember=True))
        else:
            first = Block(rest)
        return RegroupedHSIC(first, Block(last, len(rest)), label)


@dataclass(frozen=True, eq=False)
class Procedure:
    """Statistics computed on the same resamples, and calibrated together."""

    name: str
    parts: Sequence[Statistic]

    @property
    def n_comparisons(self) -> int:
        """The Bonferroni factor of the p-value from resamples."""
        return 1

    def pvalue(self, excess: Floats) -> float:
        return count_pvalue(excess[:, 0]) if len(self.parts) == 1 else combined_pvalue(excess)

    def reported_part(self, standings: Sequence[tuple[float, float]]) -> int:
        """The part whose statistic stands for the test, given each one's (p-value, tie-break)."""
        return 0

    @property
    def labels(self) -> list[str]:
        return [part.label for part in self.parts]


@dataclass(frozen=True, eq=False)
class _OverSchemes(Procedure):
    """One test under several schemes, which reports its most significant part."""

    suffixes: Sequence[str]

    @property
    def labels(self) -> list[str]:
        return [f"{part.label}, {s}" for part, s in zip(self.parts, self.suffixes, strict=True)]

    def reported_part(self, standings: Sequence[tuple[float, float]]) -> int:
        return standings.index(min(standings))


def pooled_over(schemes: Sequence[Scheme], procedures: Sequence[Procedure]) -> Procedure:
    """The test that calibrates each scheme's procedure together with the others."""
    if len(schemes) == 1:
        return procedures[0]
    pairs = [(p, s.label) for s, own in zip(schemes, procedures, strict=True) for p in own.parts]
    return _OverSchemes(procedures[0].name, *zip(*pairs, strict=True))


class _Bonferroni(Procedure):
    """The published comparator, which reports its most significant step."""

    @property
    def n_comparisons(self) -> int:
        return len(self.parts)

    def pvalue(self, excess: Floats) -> float:
        return min(1.0, len(self.parts) * min(map(count_pvalue, excess.T)))

    def reported_part(self, standings: Sequence[tuple[float, float]]) -> int:
        return standings.index(min(standings))


def resolve_test(test: str, n_variables: int) -> str:
    """The test that runs for `test`, one of `TESTS`: "auto" stands for "dhsic" or "combined"."""
    if test != "auto":
        return test
    return "combined" if n_variables > MOST_VARIABLES_FOR_DHSIC else "dhsic"


def n_comparisons(test: str, n_variables: int) -> int:
    """Among how many steps the named test shares its level."""
    return n_variables - 1 if test == "pairwise" else 1


def copula_bandwidths(sigma: Sigma | None, n_variables: int) -> list[float]:
    """The one given, or both of the published ones."""
    return [resolve_sigma(each, n_variables) for each in (BANDWIDTHS if sigma is None else [sigma])]


def jointly(test: str, variables: Sequence[Variable], engine: Engine) -> DHSICFamily:
    """dHSIC of all the variables, at the bandwidths that `test` gives them."""
    if resolve_test(test, d := len(variables)) == "combined":
        variables = [variable.widened(math.sqrt(d / 2)) for variable in variables]
    return engine.dhsic(variables)


def procedure(
    test: str,
    variables: Sequence[Variable],
    engine: Engine,
    sigma: Sigma | None = None,
    *,
    permuted: bool = True,
) -> Procedure:
    """The named test on these variables. No law in closed form holds for their rare levels."""
    marked = with_rare_levels(variables) if test == "auto" and permuted else []
    rare = [LargestInteraction(marked, 2, "rare levels")] if marked else []
    d = len(variables)
    name = resolve_test(test, d)
    if name == "pairwise":
        return _Bonferroni(
            name, [engine.last_against_rest(variables[:stop]) for stop in range(d, 1, -1)]
        )
    if name == "combined":
        pair = LargestInteraction(variables, 2, "the most dependent pair")
        return Procedure(name, [jointly(test, variables, engine), pair, *rare])
    if name == "cgkdm":
        points = rankable(variables)
        parts = [
            engine.dhsic([each.ranked(width) for each in points], f"ranks at bandwidth {width:.3g}")
            for width in copula_bandwidths(sigma, d)
        ]
        return Procedure(name, parts)
    return Procedure(name, [engine.dhsic(variables), *rare])


def procedure_on_sets(
    test: str, variables: Sequence[Variable], engine: Engine, sets: Mapping[Hashable, int]
) -> Procedure:
    """The named test, where variables with one label in `sets` may depend on each other.

    Those that stand alone come first, and get the test as it is. Each set is then one vector,
    which is tested against all the variables before it.
    """
    labels = [sets[variable.name] for variable in variables]
    sizes = list(Counter(labels).values())
    if (n_alone := sizes.count(1)) == len(variables):
        return procedure(test, variables, engine)
    parts = list(procedure(test, variables[:n_alone], engine).parts) if n_alone > 1 else []
    for start, stop in pairwise(accumulate(sizes)):
        if stop - start > 1:
            parts.append(engine.between(variables[:start], variables[start:stop], "a set"))
    if (name := resolve_test(test, len(variables))) == "combined":
        parts.append(LargestInteraction(variables, 2, "the most dependent pair", labels))
    return (_Bonferroni if name == "pairwise" else Procedure)(name, parts)
