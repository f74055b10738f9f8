"""A quick look at which of many columns may be a node's parents."""

from collections.abc import Collection

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.compute.ranks import scaled_ranks
from causalanm.mechanisms.sample import Sample
from causalanm.smoothers.series import COEFFICIENT_PENALTY

_MOST_COPIED_BYTES = 32 * 2**20
_MOST_STEPWISE, _MOST_MARGINAL, _MOST_BY_SPREAD = 9, 3, 2
# The columns that are tried for a link with a fit's noise, and as many for one with its size.
_MOST_LINKED = 2


class _Links:
    """What each of `others`, alone, would gain in explaining a response."""

    def __init__(self, sample: Sample, among: Collection[int]) -> None:
        self.others = [other for other in among if len(sample.functions(other))]
        self._blocks = blocks = [sample.functions(other) for other in self.others]
        self._sizes = np.array([len(block) for block in blocks], np.intp)
        # One product is quicker than many small ones, but each thread would hold its own copy.
        if 0 < sum(block.nbytes for block in blocks) <= _MOST_COPIED_BYTES:
            self._blocks = [np.concatenate(blocks)]

    def gains(self, response: Floats) -> Floats:
        response = response.clip(*np.quantile(response, [0.01, 0.99]))
        products = np.concatenate([block @ response for block in self._blocks])
        each = products**2 / (2 * len(response) * response.var() + 1e-12)
        running, starts = (
            np.cumsum(each - COEFFICIENT_PENALTY),
            np.cumsum(self._sizes) - self._sizes,
        )
        return np.maximum.reduceat(running, starts) - np.append(0, running)[starts]


def screen(sample: Sample, node: int, among: Collection[int]) -> list[int]:
    """Likely parents: by forward selection, by their link alone, and by a link with the spread."""
    if len(among) <= _MOST_STEPWISE:
        return list(among)
    links = _Links(sample, among)
    if not links.others or not len(sample.functions(node)):
        return []
    chosen: set[int] = set()
    # A label's codes have no order, so each of its commonest levels is looked at.
    categorical = sample.codings[node].support is not None
    for residual in sample.functions(node)[: _MOST_MARGINAL if categorical else 1]:
        chosen.update(np.argsort(-links.gains(residual))[:_MOST_MARGINAL].tolist())
        steps: list[int] = []
        axes = np.empty((0, sample.n))
        for _ in range(_MOST_MARGINAL if categorical else _MOST_STEPWISE):
            gain = links.gains(residual)
            gain[steps] = -np.inf
            if gain[best := int(gain.argmax())] < 0:
                break
            steps.append(best)
            block = sample.functions(links.others[best])
            axes = np.concatenate([axes, np.linalg.qr((block - block @ axes.T @ axes).T)[0].T])
            residual = residual - axes @ residual @ axes
        chosen.update(steps)
    chosen.update(np.argsort(-links.gains(np.abs(residual)))[:_MOST_BY_SPREAD].tolist())
    return [links.others[place] for place in chosen]


def linked_to(
    sample: Sample, noise: Floats, among: Collection[int], least: float = 1.0
) -> set[int]:
    """The few columns that best follow the ranks of `noise`, or their distance from the middle.

    Least squares misses these if the noise has heavy tails, or if only its size changes. They must
    gain at `least` so many nats.
    """
    links, ranks = _Links(sample, among), scaled_ranks(noise) - 0.5
    if not links.others:
        return set()
    found = set()
    for gains, bar in ((links.gains(ranks), least), (links.gains(np.abs(ranks)), least + 2)):
        found |= {links.others[i] for i in np.argsort(-gains)[:_MOST_LINKED] if gains[i] > bar}
    return found
