"""Where an effect steps, which no smooth curve can follow."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causalanm.compute.arrays import Floats, Indices
from causalanm.smoothers.entropy import entropy
from causalanm.smoothers.fit import Fit, Fitter
from causalanm.smoothers.terms import Terms

_MOST_JUMPS, _FEWEST_ROWS_BESIDE = 12, 4
# In nats, beyond the log of the rows: what a step must gain.
_JUMP_PENALTY = 5.0
# In mean absolute residuals. Larger ones count as this, so that no outlier passes for a step.
_CAP = 1.5
# In ninth deciles of the absolute residuals. The rows beside a step stay within this.
_OUTLYING, _WINSORISINGS = 4.0, 6


def jump_penalty(n: int) -> float:
    return _JUMP_PENALTY + math.log(n)


class JumpFinder:
    """Scores a step between each two neighbouring values of `x`, beyond its smooth `functions`."""

    def __init__(self, x: Floats, functions: Floats) -> None:
        n = len(x)
        self._order: Indices = np.argsort(x, kind="stable")
        self._x = x[self._order]
        self._axes = np.vstack([np.ones(n), functions[:, self._order]]) / math.sqrt(n)
        # What is left of each step once the functions have taken their part of it.
        self._room = np.arange(1.0, n) - np.sum(np.cumsum(self._axes, axis=1)[:, :-1] ** 2, axis=0)
        self._room[np.diff(self._x) == 0] = 0
        self._room[: _FEWEST_ROWS_BESIDE - 1] = self._room[1 - _FEWEST_ROWS_BESIDE :] = 0

    def positions(self, y: Floats) -> list[float]:
        """Greedily, the steps that would gain more than their penalty."""
        axes, room, y, found = self._axes, self._room, y[self._order], list[float]()

        def gains(values: Floats) -> Floats:
            values = values - axes @ values @ axes
            sums = np.cumsum(values)[:-1]
            return sums**2 / np.where(room > 0.25, room, np.inf) / (2 * values.var() + 1e-30)

        # An outlier would bend the least-squares curve, and leave a false step beside it.
        for _ in range(_WINSORISINGS):
            residuals = y - axes @ y @ axes
            ordered = np.sort(np.abs(residuals))
            if ordered[-1] < (reach := _OUTLYING * ordered[9 * len(y) // 10]):
                break
            y = y - residuals + residuals.clip(-reach, reach)
        while len(found) < _MOST_JUMPS:
            residuals = y - axes @ y @ axes
            cap = _CAP * np.abs(residuals).mean()
            capped = gains(residuals.clip(-cap, cap))
            if capped.max() < jump_penalty(len(y)):
                break
            # The capped values show that there is a step, and the plain ones exactly where.
            at = int(np.argmax(gains(residuals) * (capped > capped.max() / 2)))
            found.append(float(self._x[at] + self._x[at + 1]) / 2)
            step = (np.arange(len(y)) <= at) - axes[:, : at + 1].sum(axis=1) @ axes
            axes = np.vstack([axes, step / np.linalg.norm(step)])
            room = room - np.cumsum(axes[-1])[:-1] ** 2
        return sorted(found)


def with_jumps(
    fitter: Fitter, parents: Floats, y: Floats, terms: Terms, jumps: Sequence[tuple[int, float]]
) -> tuple[Fit, Terms]:
    """The fit with those of `jumps` that stand out from its noise, if they beat a rougher curve."""

    def loss(fit: Fit) -> float:
        return len(y) * float(entropy(fit.residuals)) + fit.dof

    def height(fit: Fit, feature: int, at: float) -> float:
        sides = np.zeros((len(parents), 2))
        sides[feature] = at, np.nextafter(at, np.inf)
        return float(np.ptp(fit.predict(sides)))

    smooth = fitter(parents, y, terms=terms)
    while jumps:
        stepped = replace(terms, jumps=tuple(jumps))
        fit = fitter(parents, y, terms=stepped)
        noise = np.median(np.abs(fit.residuals))
        high = [jump for jump in jumps if height(fit, *jump) > 2 * noise]
        if len(high) == len(jumps):
            better = loss(fit) + len(jumps) * _JUMP_PENALTY < loss(smooth)
            return (fit, stepped) if better else (smooth, terms)
        jumps = high
    return smooth, terms
