"""Are the rows independent? Which schemes to resample them by."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import combinations
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.errors import check_choice, listing
from causalanm.reporting.notes import autocorrelated, few_groups, too_few_rows
from causalanm.resampling.groups import Grouping
from causalanm.resampling.row_plan import RowPlan, Schemes
from causalanm.resampling.schemes import PERMUTATIONS, SHIFTS, Scheme
from causalanm.resampling.serial import Serial

ROWS = ("auto", "independent", "series")
# With fewer rows, nearly every hypothesis passes that is tested on a fit's residuals.
ROWS_FOR_A_FIT = 30

# Groups trade places only if they can do so in this many times 1 / alpha ways.
_SWAPS_PER_LEVEL = 4
# Swaps test within groups too if there are this many, and this share of the rows takes part.
_MANY_GROUPS, _MOST_ROWS_TRADED = 10, 0.6
# Below this share of variance within the groups, a test within them misses most of a variable.
_LITTLE_WITHIN, _ALL = 0.25, 0.9999
# Groups that explain a tenth of two columns, with averages this correlated, suggest a link.
_MOSTLY_WITHIN, _IN_LINE = 0.9, 0.9
# In standard errors.
_UNSEEN_BIAS = 0.4
_MOST_TRENDS_IN_TURN, _ROWS_PER_CELL, _FEWEST_COMPARISONS = 4, 3, 8


class Series(Protocol):
    @property
    def name(self) -> Hashable: ...

    @property
    def traces(self) -> Floats:
        """Numbers, (k, n), that are alike in rows that are alike."""


Columns = Sequence[tuple[Hashable, Serial]]


def _those(columns: Columns, condition: Callable[[Serial], object]) -> tuple[Hashable, ...]:
    return tuple(dict.fromkeys(name for name, serial in columns if condition(serial)))


def _trending(columns: Columns) -> tuple[Hashable, ...]:
    return _those(columns, lambda serial: serial.is_trending(len(columns)))


def _design(columns: Columns) -> Grouping | None:
    """The cells of the design that the order of the rows follows, if it follows one."""
    designs = [serial.design for _, serial in columns if serial.design]
    return reduce(Grouping.crossed, designs) if designs else None


def _is_tabulated(columns: Columns) -> bool:
    """Whether equal rows all stand together, as when a table of counts is written out."""
    changes = np.any([serial.changes for _, serial in columns], axis=0)
    if (n_runs := np.count_nonzero(changes) + 1) > len(changes) // _ROWS_PER_CELL:
        return False
    return n_runs == len(reduce(Grouping.crossed, (serial.levels for _, serial in columns)).sizes)


def _line_up(columns: Columns) -> tuple[Hashable, ...]:
    """Two columns whose groups differ much, and in the same order, if there are two."""
    differing = [(n, serial) for n, serial in columns if serial.share_within < _MOSTLY_WITHIN]
    for (first, one), (second, other) in combinations(differing, 2):
        if first != second and abs(one.group_means @ other.group_means) > _IN_LINE:
            return first, second
    return ()


def _beyond_the_design(columns: Columns) -> Columns | None:
    """The other columns less the effect of a design, if that was all that made their rows alike."""
    if (design := _design(columns)) is None:
        return None
    rest = [(name, serial.beyond(design)) for name, serial in columns if not serial.design]
    return None if _those(rest, lambda serial: serial.autocorrelated) else rest


def are_long(groups: Grouping) -> bool:
    """Taking off a group's mean biases a lag by one over its length, which many rows would show."""
    return len(groups.sizes) < _UNSEEN_BIAS * math.sqrt(len(groups.labels))


class RowModel:
    """What the user has said about the rows. A scheme is built once, so fits can be kept by it."""

    def __init__(
        self,
        rows: str,
        groups: NDArray[np.intp] | None,
        n: int,
        alpha: float,
        enough: int = 20,
        *,
        lagged: bool = False,
    ) -> None:
        """With fewer rows than `enough`, nearly every hypothesis passes.

        In a `lagged` panel, a group's own level links each node to the lags. Long groups are tested
        within. Short ones only trade places, and the fits must allow for their levels.
        """
        check_choice("rows", rows, ROWS)
        self._rows, self._n, self._alpha, self._enough = rows, n, alpha, enough
        self.groups = None if groups is None else Grouping(groups)
        self._whole: Grouping | None = None
        self._within_only = bool(lagged and self.groups and are_long(self.groups))
        if lagged and self.groups and not self._within_only:
            many = self.groups.log_n_swaps() >= math.log(_SWAPS_PER_LEVEL / alpha)
            self._whole, self.groups = self.groups if many else None, None
        self._serials: dict[Series, list[Serial]] = {}
        self._schemes: dict[Hashable, Scheme] = {}

    def plan(self, variables: Sequence[Series]) -> RowPlan:
        plan = self._plan(variables)
        if self._n >= self._enough:
            return plan
        return replace(plan, blind_spot=too_few_rows(self._n, self._enough))

    def _plan(self, variables: Sequence[Series]) -> RowPlan:
        if self.groups and self._within_only:
            return RowPlan((self._scheme("shuffles", self.groups),))
        if self._whole:
            return RowPlan((self._scheme("between", self._whole),))
        if self.groups is None and self._rows == "independent":
            return RowPlan((PERMUTATIONS,))
        for variable in variables:
            if variable not in self._serials:
                self._serials[variable] = [Serial(x, self.groups) for x in variable.traces]
        columns = [(each.name, serial) for each in variables for serial in self._serials[each]]
        if self.groups is None:
            return self._as_series(columns, PERMUTATIONS, SHIFTS)
        return self._in_groups(columns, self.groups)

    def _as_series(self, columns: Columns, plain: Scheme, series: Scheme) -> RowPlan:
        """Choose between a scheme for exchangeable rows and one for long series."""
        alike = _those(columns, lambda serial: serial.autocorrelated)
        suspect = len(alike) > 1 or len(_trending(columns)) > 1
        if suspect and self._rows == "auto":
            if _is_tabulated(columns) and _design(columns):
                return RowPlan((plain,))
            if (rest := _beyond_the_design(columns)) is not None:
                columns, alike = rest, ()
        found = autocorrelated(alike)
        # One dependent series among independent ones leaves a permutation test valid.
        if len(alike) < 2:
            plan = RowPlan((series if self._rows == "series" else plain,))
        elif self._rows == "series":
            plan = RowPlan((series,), notes=(f"The rows were resampled as a series. {found}",))
        else:
            plan = RowPlan((series,), notes=(f"{found} The test allows for it.",))
            plan = replace(plan, naive=plain, doubt=found)
        trending = _trending(columns)
        if len(trending) < 2:
            return plan
        others = [frozenset(trending) - {name} for name in trending[:_MOST_TRENDS_IN_TURN]]
        return replace(
            plan,
            trending=trending,
            changes=self._trend_free([each for each in columns if each[0] in trending]),
            one_trend_each=tuple(self._omitting(plan.schemes[0], names) for names in others),
        )

    def _trend_free(self, trending: Columns) -> Schemes:
        """A scheme that compares only neighbours, or only rows of one season, if either will do."""
        if len(_those(trending, lambda serial: serial.smooth)) < 2:
            return (self._changes,)
        period = math.lcm(*(serial.season or 1 for _, serial in trending))
        seasons = Grouping(np.arange(self._n) % period)
        rest = [(name, serial.beyond(seasons)) for name, serial in trending]
        alike = {*_those(rest, lambda serial: serial.autocorrelated), *_trending(rest)}
        if self.groups or len(alike) > 1 or not 1 < period <= self._n // _ROWS_PER_CELL:
            return ()
        return (self._schemes.setdefault(period, Scheme(seasons.shuffles, within=seasons)),)

    def _omitting(self, scheme: Scheme, names: frozenset[Hashable]) -> Scheme:
        return self._schemes.setdefault((scheme, names), replace(scheme, omitted=names))

    @cached_property
    def _changes(self) -> Scheme:
        pairs = (self.groups or Grouping(np.zeros(self._n, np.intp))).neighbours()
        return Scheme(pairs.shuffles, within=pairs, seen=pairs.sizes[pairs.labels] > 1)

    def _scheme(self, kind: str, groups: Grouping) -> Scheme:
        if kind not in self._schemes:
            shared = groups.sizes[groups.labels] > 1
            within = partial(Scheme, label="within groups", within=groups, keeps_runs=True)
            self._schemes[kind] = {
                "between": Scheme(
                    groups.swaps, "between groups", True, seen=groups.traded, units=groups
                ),
                "shuffles": within(groups.shuffles, seen=shared, keeps_runs=False),
                "rotations": within(groups.rotations, seen=shared),
                "swaps": within(groups.swaps, seen=groups.traded, units=groups),
                "reversals": within(
                    partial(groups.swaps, reversing=True), seen=groups.traded, units=groups
                ),
            }[kind]
        return self._schemes[kind]

    def _within_groups(self, columns: Columns, groups: Grouping) -> RowPlan:
        shuffles = self._scheme("shuffles", groups)
        if self._rows == "independent":
            return RowPlan((shuffles,))
        shared = groups.sizes > 1
        traded = groups.traded[shared[groups.labels]].mean()
        if shared.sum() < _MANY_GROUPS or traded < _MOST_ROWS_TRADED:
            return self._as_series(columns, shuffles, self._scheme("rotations", groups))
        # Swaps hold whatever goes on within a group, but cannot see what all groups have in common.
        design = _design(columns)
        if self._rows == "auto" and _beyond_the_design(columns) is not None:
            return RowPlan((shuffles,))
        plan = RowPlan((self._scheme("reversals" if design else "swaps", groups),))
        alike = _those(columns, lambda serial: serial.has_profile)
        if len(alike) < 2 or not (design or self._rows == "auto"):
            return plan
        return replace(plan, naive=shuffles, doubt=f"{listing(alike)} run alike in every group.")

    def _in_groups(self, columns: Columns, groups: Grouping) -> RowPlan:
        varying = [(name, serial) for name, serial in columns if serial.share_within > 0]
        testable = len(dict(varying)) > 1 and self._n - len(groups.sizes) >= _FEWEST_COMPARISONS
        plan = self._within_groups(varying, groups) if testable else RowPlan(())
        between, needed = self._scheme("between", groups), math.log(_SWAPS_PER_LEVEL / self._alpha)
        if groups.log_n_swaps() >= needed:
            # Trading groups leaves a schedule that they all share where it is.
            shared = _those(columns, lambda serial: serial.design and serial.share_within > _ALL)
            if shared and plan.schemes:
                between = self._omitting(between, frozenset(shared))
            plan = replace(plan, schemes=(between, *plan.schemes))
            unseen = _those(columns, lambda serial: serial.log_n_arrangements < needed)
        else:
            note = few_groups(len(groups.sizes))
            plan = replace(plan, schemes=plan.schemes or (between,), notes=(*plan.notes, note))
            mostly = _those(columns, lambda serial: serial.share_within < _LITTLE_WITHIN)
            unseen = mostly if len(mostly) > 1 or len(varying) < len(columns) else _line_up(columns)
        if not unseen:
            return plan
        return replace(plan, blind_spot=few_groups(len(groups.sizes), unseen))
