"""The features of a node's fit that a reader would name, in the user's units."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.tables.coding import Coding

# A curve is monotone if it goes against its trend for less than this share of its way.
_SETBACK = 0.12
# A bound holds this share of the rows, and this many times as many as a usual value.
_BOUND_SHARE, _BOUND_RATIO = 0.02, 5
# Slopes of a transformation that differ by this factor show its shape.
_STEEPER = 1.4
_GRID = np.linspace(0.05, 0.95, 13)


@dataclass(frozen=True)
class Summary:
    kind: str
    trends: Mapping[Hashable, str]
    """For each parent "rising", "falling", "curved" or "levels"."""
    scale: str = ""
    floor: float | None = None
    ceiling: float | None = None
    lump: float | None = None
    jumps: Mapping[Hashable, list[float]] = field(default_factory=dict)
    pairs: tuple[tuple[Hashable, Hashable], ...] = ()
    link: bool = False
    spread: bool = False


def _kind(coding: Coding, values: Floats, mechanism: Mechanism) -> str:
    if coding.support is not None:
        if len(coding.support) == 2:
            return "two levels"
        return "categories" if coding.levels and not coding.ordered else "ordered levels"
    raw = coding.restore(values)
    whole = raw.min() >= 0 and np.array_equal(raw, np.rint(raw))
    return "counts" if whole and mechanism.form.scale == "monotone" else "measurements"


def _trend(curve: Floats) -> str:
    steps = np.diff(curve)
    up, down = steps.clip(min=0).sum(), -steps.clip(max=0).sum()
    if min(up, down) > _SETBACK * (up + down):
        return "curved"
    return "rising" if up > down else "falling"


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
) -> Summary:
    """`parents` come in the mechanism's order. `curve` is the mean at standard values of one."""
    form, names, kind = mechanism.form, list(parents), _kind(coding, values, mechanism)
    trends = {
        name: "levels"
        if theirs.levels or kind == "categories"
        else _trend(
            curve(name, np.quantile(own if theirs.support is None else np.unique(own), _GRID))
        )
        for name, (theirs, own) in sorted(parents.items(), key=lambda item: item[1][0].column)
    }
    jumps: dict[Hashable, list[float]] = {}
    for place, at in form.jumps:
        jumps.setdefault(names[place], []).append(
            float(parents[names[place]][0].restore(np.array(at)))
        )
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
        tuple((names[a], names[b]) for a, b in form.pairs),
        form.link,
        form.spread,
    )
