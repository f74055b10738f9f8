"""The features of a node's fit that a reader would name, in the user's units."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.tables.coding import Coding

# A curve is monotone if its setback is below this share of its spread.
_SETBACK = 0.15
# In standard errors of the mean: the spread, the slope and the setback that chance gives a curve.
_FLAT_ERRORS, _SLOPE_ERRORS, _SETBACK_ERRORS = 4.0, 2.8, 2.5
# A bound holds this share of the rows, and this many times as many as a usual value.
_BOUND_SHARE, _BOUND_RATIO = 0.02, 5
# Slopes of a transformation that differ by this factor show its shape.
_STEEPER = 1.4
_GRID = np.linspace(0.05, 0.95, 13)


@dataclass(frozen=True)
class Summary:
    kind: str
    trends: Mapping[Hashable, str]
    """By parent: "rising", "falling", "peak", "trough", "flat", or "mixed" if no one curve."""
    scale: str = ""
    floor: float | None = None
    ceiling: float | None = None
    lump: float | None = None
    jumps: Mapping[Hashable, list[float]] = field(default_factory=dict)
    pairs: tuple[tuple[Hashable, Hashable], ...] = ()
    link: bool = False
    spread: bool = False
    strata: bool = False
    level: Hashable | None = None
    """Of two labels, the one whose chance the trends describe."""


def _kind(coding: Coding, values: Floats, mechanism: Mechanism) -> str:
    if coding.support is not None:
        if len(coding.support) == 2:
            return "two levels"
        return "categories" if coding.levels and not coding.ordered else "ordered levels"
    raw = coding.restore(values)
    from_zero = raw.min() == 0 and coding.whole and raw.mean() > np.median(raw)
    likely = from_zero and _bound(coding, values, -1) is None and mechanism.form.scale != "identity"
    return "counts" if likely or mechanism.form.scale == "counts" else "measurements"


def _setback(curve: Floats) -> float:
    """The root mean square distance from a curve that only rises."""
    rising = (np.maximum.accumulate(curve) + np.minimum.accumulate(curve[::-1])[::-1]) / 2
    return float(np.sqrt(np.mean((curve - rising) ** 2)))


def _trend(curve: Floats, error: float) -> str:
    """`error` is the standard error of the node's mean, by which chance wiggles are judged."""
    slope = np.mean(curve * (_GRID - _GRID.mean())) / _GRID.std()
    if curve.std() < _FLAT_ERRORS * error and abs(slope) < _SLOPE_ERRORS * error:
        return "flat"
    not_rising, not_falling = _setback(curve), _setback(-curve)
    if min(not_rising, not_falling) > max(_SETBACK_ERRORS * error, _SETBACK * curve.std()):
        high, low = (
            end if 0 < end < len(curve) - 1 else len(curve)
            for end in (curve.argmax(), curve.argmin())
        )
        return "peak" if high < low else "trough"
    return "rising" if not_rising < not_falling else "falling"


def _scale(values: Floats, mechanism: Mechanism) -> str:
    if mechanism.form.scale != "monotone":
        return "log" if mechanism.form.scale == "log" else ""
    inner = np.unique(values)[1:-1]
    points = np.quantile(inner, [0.03, 0.25, 0.75, 0.97])
    low, middle, high = np.diff(mechanism.transformed(points)) / np.diff(points)
    if min(low, high) > _STEEPER * middle:
        return "saturating"
    if max(low, high) > _STEEPER**2 * min(low, high):
        return "log-like" if low > high else "concave"
    return "" if len(inner) < len(values) - 2 else "other"


def _bound(coding: Coding, values: Floats, end: int) -> float | None:
    distinct, counts = np.unique(values, return_counts=True)
    beside = np.median(counts[1:4] if end == 0 else counts[-4:-1])
    is_bound = counts[end] >= max(_BOUND_SHARE * len(values), _BOUND_RATIO * beside)
    return float(coding.restore(distinct)[end]) if is_bound else None


def summarise(
    mechanism: Mechanism,
    coding: Coding,
    values: Floats,
    parents: Mapping[Hashable, tuple[Coding, Floats]],
    curve: Callable[[Hashable, Floats], Floats],
    noise: float,
) -> Summary:
    """`parents` come in the mechanism's order. `curve` is the mean at standard values of one.

    `noise` is the standard deviation round that mean.
    """
    form, names, kind = mechanism.form, list(parents), _kind(coding, values, mechanism)
    pairs = tuple((names[a], names[b]) for a, b in dict.fromkeys(form.pairs + form.lump_pairs))
    trends = {
        name: "mixed"
        if theirs.levels or kind == "categories" or any(name in pair for pair in pairs)
        else _trend(
            curve(name, np.quantile(own if theirs.support is None else np.unique(own), _GRID)),
            noise / math.sqrt(len(values)),
        )
        for name, (theirs, own) in sorted(parents.items(), key=lambda item: item[1][0].column)
    }
    jumps: dict[Hashable, list[float]] = {}
    for place, at in form.jumps:
        scale = parents[names[place]][0].scale
        digits = 2 - math.floor(math.log10(scale.spread))
        jumps.setdefault(names[place], []).append(round(float(scale.restore(np.array(at))), digits))
    lump = None if form.lump is None else float(coding.restore(np.array(form.lump)))
    bounded = form.scale == "monotone" and coding.support is None
    floor, ceiling = (_bound(coding, values, end) if bounded else None for end in (0, -1))
    return Summary(
        kind,
        trends,
        _scale(values, mechanism) if kind == "measurements" else "",
        None if floor == lump else floor,
        None if ceiling == lump else ceiling,
        lump,
        jumps,
        pairs,
        form.link,
        form.spread,
        form.scale == "strata",
        coding.levels[1] if len(coding.levels) == 2 else None,
    )
