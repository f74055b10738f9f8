"""What the order of the rows shows of one column: autocorrelation, a trend, or a design."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.ranks import midranks
from causalanm.resampling.groups import Floats, Grouping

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
    longest = len(codes) // _FEWEST_REPEATS
    for period in np.flatnonzero(codes[1 : longest + 1] == codes[0])[:200].tolist():
        if np.array_equal(codes[period + 1 :], codes[: -period - 1]):
            return period + 1
    return None


class Serial:
    """One column's values in the order of the rows, or in that within each of their groups."""

    def __init__(
        self, values: Floats, groups: Grouping | None, standard_errors: float = _STANDARD_ERRORS
    ) -> None:
        self._values, self._groups, self._standard_errors = values, groups, standard_errors

    @cached_property
    def autocorrelation(self) -> float:
        """At lag one, of the ranks or of their sizes, whichever is stronger."""
        values = self._values
        if self._groups is None:
            signals = _ranks_and_sizes(values[:_LOOKED_AT])
            return max(abs(float(x[1:] @ x[:-1])) / (float(x @ x) + 1e-9) for x in signals)
        groups, strongest = self._groups, 0.0
        follows = groups.places[groups.members][1:] > 0
        for signal in groups.centred(_ranks_and_sizes(groups.centred(values))):
            x = signal[groups.members]
            # Centring leaves even exchangeable rows negatively correlated.
            product = x[1:] @ (x[:-1] * follows) + signal @ (signal / groups.sizes[groups.labels])
            strongest = max(strongest, abs(float(product)) / (float(x @ x) + 1e-9))
        return strongest

    @property
    def autocorrelated(self) -> bool:
        standard_error = 1 / math.sqrt(min(len(self._values), _LOOKED_AT))
        return self.autocorrelation > max(_WEAKEST, self._standard_errors * standard_error)

    def beyond(self, design: Grouping) -> "Serial":
        """What is left once each level of `design` has its mean taken out."""
        if self._groups is None:
            return Serial(design.centred(self._values), None)
        # Short groups show little autocorrelation. A miss costs the level, an alarm only power.
        return Serial(design.centred(self._groups.centred(self._values)), self._groups, 2.0)

    def is_trending(self, n_columns: int) -> bool:
        """Whether it changes so slowly that shifted copies do not show what chance can do.

        The bar rises with the columns that are looked at, so false alarms stay as rare.
        """
        return self._trend_strength > 1 + math.log(n_columns / 2) / 4

    @cached_property
    def _trend_strength(self) -> float:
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
    def smooth(self) -> bool:
        """Whether even its changes from row to row have a drift or a pattern."""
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
    def design(self) -> Grouping | None:
        """The rows of each level, if the order of the rows sets this column, as a schedule does."""
        levels = Grouping.of(np.unique(self._values, return_inverse=True)[1])
        n, n_levels = len(self._values), len(levels.sizes)
        if self._groups is None:
            if n_levels > n // _FEWEST_REPEATS:
                return None
            in_runs = np.count_nonzero(np.diff(levels.labels)) < n_levels
            return levels if in_runs or _period(levels.labels) else None
        share = self._by_place[0] if self.has_profile else 0.0
        if share > _DESIGNED_SHARE_OF_LEVELS and n_levels <= self._groups.sizes.max():
            return levels
        return Grouping(self._groups.places) if share > _DESIGNED_SHARE else None
