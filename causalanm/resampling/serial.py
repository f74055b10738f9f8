"""What the order of the rows shows of one column: autocorrelation, a trend, or a design."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import midranks
from causalanm.resampling.groups import Grouping

_LOOKED_AT = 50_000
# Autocorrelation counts beyond this many standard errors, if it is strong enough to matter.
_STANDARD_ERRORS, _WEAKEST = 3.0, 0.1
# Two series that are worth fewer independent rows than this act as trends.
_FEWEST_EFFECTIVE_ROWS = 10
# A trend lies in the slowest cosines. Their mean power must be this many times that of the next.
_SLOWEST, _NEXT, _TREND_RATIO = 3, 20, 3.3
# In null standard deviations: the least correlation that two such trends must be able to fake.
_FAKED = 0.5
# Beyond the log of the rows: how far the power of a season stands above that of its neighbours.
_SEASON_RATIO = 10
# A column is set by design if its place in the group explains this share of it; less will do if
# it has no more values than a group has rows, as when some subjects miss a dose.
_DESIGNED_SHARE, _DESIGNED_SHARE_OF_LEVELS = 0.98, 0.5
_FEWEST_REPEATS, _FEWEST_GROUPS_OF_A_DESIGN = 5, 2
# A sorted column's effect is taken out in stretches of this many rows.
_STRETCH = 10
# Centring hides some autocorrelation. A miss costs the level, and a false alarm only a verdict.
_STANDARD_ERRORS_BEYOND = 2.2
# Quarters, working days, weeks, months and hours, whose patterns are seldom one smooth wave.
_CALENDAR = (4, 5, 7, 12, 24)
_MOST_GROUPS_LOOKED_AT = 10


def _ranks_and_sizes(values: Floats) -> Floats:
    """Both are centred. The sizes show a spread that drifts or clusters."""
    ranks = midranks(values) - (len(values) + 1) / 2
    return np.array([ranks, np.abs(ranks) - np.abs(ranks).mean()])


def _prominence(power: Floats, peak: slice, neighbours: Floats, n: int) -> float:
    """`power` has a mean of one. `n` is the number of rows before any were skipped."""
    if not neighbours.size or power[peak].sum() / len(power) < _FAKED / math.sqrt(n):
        return 0.0
    return float(power[peak].mean()) / max(1.0, float(neighbours.mean()))


def _trend_strength(values: Floats) -> float:
    """How far a few slow waves, or one season, tower over similar waves; 1 is the threshold."""
    n, strengths = len(values), [0.0]
    for signal in _ranks_and_sizes(values[:: -(-n // _LOOKED_AT)]) if n > _SLOWEST + 4 else ():
        # The mirrored series has no jump at its ends, so its waves are the cosines.
        power = np.abs(np.fft.rfft(np.append(signal, signal[::-1]))[1:-1]) ** 2
        power /= power.mean() + 1e-9
        peak = int(power.argmax())
        around = np.append(power[: max(0, peak - 3)][-_NEXT:], power[peak + 4 :][:_NEXT])
        strengths += [
            _prominence(power, slice(_SLOWEST), power[_SLOWEST:][:_NEXT], n) / _TREND_RATIO,
            _prominence(power, slice(peak, peak + 1), around, n)
            / (2 * math.log(len(power)) + _SEASON_RATIO),
        ]
    return max(strengths)


def _period(codes: NDArray[np.intp]) -> int | None:
    """Of a schedule that repeats exactly, as each factor of a design in standard order does."""
    # The second round changes its value where the first did.
    first = int(np.argmax(codes != codes[0]))
    changes = np.flatnonzero((codes[:-1] == codes[0]) & (codes[1:] == codes[first])) + 1 - first
    for period in changes[(changes > 0) & (changes <= len(codes) // 2)][:200].tolist():
        if np.array_equal(codes[period:], codes[:-period]):
            return period
    return None


def _calendar_period(values: Floats) -> int | None:
    ranks, clearest = _ranks_and_sizes(values[:_LOOKED_AT])[0], {}
    for period in (each for each in _CALENDAR if len(ranks) >= _FEWEST_REPEATS * each):
        phases = np.arange(len(ranks)) % period
        explained = np.sum(np.bincount(phases, ranks) ** 2 / np.bincount(phases))
        # Chi-square under white noise, which exceeds this about once in 10,000 times.
        excess = explained / (ranks.var() + 1e-9) - (period + 5 * math.sqrt(2 * period) + 4)
        if excess > 0:
            clearest[period] = excess
    return max(clearest, key=clearest.__getitem__, default=None)


class Serial:
    """One column's values in the order of the rows, or in that within each of their groups.

    With a `design`, each of its levels has its mean taken out.
    """

    def __init__(
        self, values: Floats, groups: Grouping | None, design: Grouping | None = None
    ) -> None:
        self._values, self._groups, self._design = values, groups, design
        if design:
            self._values = design.centred(groups.centred(values) if groups else values)

    @cached_property
    def autocorrelation(self) -> float:
        """At lag one, of the ranks or of their sizes, whichever is stronger."""
        cells = self._groups or self._design
        if cells is None:
            signals = _ranks_and_sizes(self._values[:_LOOKED_AT])
            return max(abs(float(x[1:] @ x[:-1])) / (float(x @ x) + 1e-9) for x in signals)
        signals = _ranks_and_sizes(cells.centred(self._values))
        signals = cells.centred(self._design.centred(signals) if self._design else signals)
        # Centring leaves even exchangeable rows of one cell negatively correlated.
        bias = cells.means(signals**2) / np.maximum(cells.sizes[cells.labels] - 1, 1)
        order = self._groups.members if self._groups else np.arange(len(self._values))
        before, after = order[:-1], order[1:]
        together = cells.labels[before] == cells.labels[after]
        products = signals[:, before] * signals[:, after] + bias[:, after] * together
        sums = (products * together if self._groups else products).sum(axis=1)
        return float(np.max(np.abs(sums) / (np.sum(signals**2, axis=1) + 1e-9)))

    @property
    def autocorrelated(self) -> bool:
        bar = _STANDARD_ERRORS_BEYOND if self._design else _STANDARD_ERRORS
        return self.autocorrelation > max(
            _WEAKEST, bar / math.sqrt(min(len(self._values), _LOOKED_AT))
        )

    def beyond(self, design: Grouping) -> "Serial":
        return Serial(self._values, self._groups, design)

    def is_trending(self, n_columns: int) -> bool:
        """Whether it changes so slowly that shifted copies do not show what chance can do.

        The bar rises with the columns that are looked at, so false alarms stay as rare.
        """
        return self._trend_strength > 1 + math.log(n_columns / 2) / 4

    @cached_property
    def _trend_strength(self) -> float:
        if self.has_profile or self._rises_in_all_groups or self.season:
            return math.inf
        series = [self._values]
        if self._groups is not None:
            largest = np.argsort(-self._groups.sizes, kind="stable")[:_MOST_GROUPS_LOOKED_AT]
            series = [self._values[self._groups.rows_of(group)] for group in largest]
        length = min(len(series[0]), _LOOKED_AT)
        if self.autocorrelated:
            effective_rows = length * math.tanh(-math.log(self.autocorrelation))
            if effective_rows < _FEWEST_EFFECTIVE_ROWS:
                return math.inf
        return sorted(map(_trend_strength, series))[len(series) // 2]

    @cached_property
    def season(self) -> int | None:
        """The period of a pattern that follows the calendar, if there is one."""
        return None if self._groups else _calendar_period(self._values)

    @property
    def _rises_in_all_groups(self) -> bool:
        """A trend that is too short to see in any one group."""
        if self._groups is None or len(self._groups.sizes) < 2:
            return False
        ranks = self._groups.centred(midranks(self._groups.centred(self._values)))
        slope = self._groups.centred(self._groups.places / self._groups.sizes[self._groups.labels])
        noise = math.sqrt((ranks @ ranks) * (slope @ slope) / len(ranks))
        return bool(abs(ranks @ slope) > _STANDARD_ERRORS * noise)

    @cached_property
    def smooth(self) -> bool:
        """Whether even its changes from row to row have a drift or a pattern."""
        if self.season:
            return True
        pairs = (self._groups or Grouping(np.zeros(len(self._values), np.intp))).neighbours()
        second = pairs.members[pairs.places[pairs.members] == 1]
        signs = np.sign(pairs.centred(self._values)[second])
        noise = math.sqrt(np.count_nonzero(signs))
        return bool(max(abs(signs.sum()), abs(signs[1:] @ signs[:-1])) > _STANDARD_ERRORS * noise)

    @cached_property
    def share_within(self) -> float:
        """The share of the ranks' variance that lies within the groups."""
        ranks = _ranks_and_sizes(self._values)[0]
        within = ranks if self._groups is None else self._groups.centred(ranks)
        return float(within @ within / (ranks @ ranks + 1e-9))

    @cached_property
    def group_means(self) -> Floats:
        """Of the ranks, scaled so that the product of two columns' is their correlation."""
        ranks = _ranks_and_sizes(self._values)[0]
        means = self._groups.means(ranks) if self._groups else np.zeros_like(ranks)
        return means / (np.linalg.norm(means) + 1e-9)

    @cached_property
    def log_n_arrangements(self) -> float:
        """The log of the number of different tables that trading whole groups can give."""
        if self._groups is None or self.share_within > 0:
            return math.inf
        return self._groups.log_n_swaps(self._values)

    @cached_property
    def _by_place(self) -> tuple[float, float]:
        """The share of the variance within groups that a row's place explains, and chance's."""
        if self._groups is None or len(self._groups.sizes) < _FEWEST_GROUPS_OF_A_DESIGN:
            return 0.0, 1.0
        within = self._groups.centred(midranks(self._values))
        profile = Grouping(self._groups.places).means(within)
        places = int(self._groups.sizes.max()) - 1
        spare = max(1, len(within) - len(self._groups.sizes))
        by_chance = (places + (_STANDARD_ERRORS + 1) * math.sqrt(2 * places)) / spare
        return float(profile @ profile / (within @ within + 1e-9)), by_chance

    @property
    def has_profile(self) -> bool:
        """Whether it runs a similar course in all groups."""
        share, by_chance = self._by_place
        return share > min(by_chance, _DESIGNED_SHARE)

    @cached_property
    def changes(self) -> NDArray[np.bool_]:
        """Where a row differs from the one before it."""
        return np.diff(self._values) != 0

    @cached_property
    def levels(self) -> Grouping:
        return Grouping(np.unique(self._values, return_inverse=True)[1])

    @cached_property
    def design(self) -> Grouping | None:
        """The rows of each level, if their order sets this column: a sort key or a schedule."""
        levels = self.levels
        n, n_levels = len(self._values), len(levels.sizes)
        if self._groups is None:
            steps = np.diff(levels.labels)
            if np.count_nonzero(steps) < n_levels <= n // 2:
                return levels
            if steps.min() >= 0 or steps.max() <= 0:
                return Grouping(np.arange(n) // _STRETCH)
            return levels if n_levels <= n // _FEWEST_REPEATS and _period(levels.labels) else None
        share = self._by_place[0] if self.has_profile else 0.0
        if share > _DESIGNED_SHARE_OF_LEVELS and n_levels <= self._groups.sizes.max():
            return levels
        return Grouping(self._groups.places) if share > _DESIGNED_SHARE else None
