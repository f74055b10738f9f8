"""The cost of a node given its parents: the entropy of its residuals, plus penalties, in nats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.mechanisms.discrete import splits
from causalanm.smoothers.entropy import entropy
from causalanm.smoothers.logistic import expit
from causalanm.smoothers.series import SeriesFits, smooth_to_rough
from causalanm.tables.coding import Coding
from causalanm.tables.nodes import Nodes

Parents = tuple[int, ...]
"""Canonical positions, in rising order."""

# More rows would mostly resolve the error of the basis, as spurious edges.
MOST_ROWS = 10_000
# In nats, beyond the log of the number of possible edges.
_EDGE_PENALTY = 3.0
_RARE_OUTLIERS, _FEWEST_KNOWN_ROWS = 0.02, 30
_BATCH_CELLS = 250_000
_CALIBRATION_STEPS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that a search sees. `targets` are the values, jittered where they were rounded."""

    values: Floats
    targets: Floats
    codings: Sequence[Coding]
    groups: NDArray[np.intp] | None

    @classmethod
    def of(cls, nodes: Nodes, rows: NDArray[np.intp]) -> "Sample":
        # A stand-in passes for noise only while it is rare. Many would open false paths round it.
        unknown = nodes.outliers[nodes.outliers.mean(axis=1) > _RARE_OUTLIERS][:, rows].any(axis=0)
        if np.count_nonzero(~unknown) >= max(_FEWEST_KNOWN_ROWS, 2 * len(nodes.names)):
            rows = rows[~unknown]
        if len(rows) > MOST_ROWS:
            # Every k-th row could fall in step with a treatment that alternates.
            rows = np.sort(nodes.generator(0, "search").choice(rows, MOST_ROWS, replace=False))
        jitter = [c.step * (nodes.uniforms(j)[0, rows] - 0.5) for j, c in enumerate(nodes.codings)]
        groups = None if nodes.groups is None else nodes.groups[rows]
        return cls(nodes.values[:, rows], nodes.values[:, rows] + jitter, nodes.codings, groups)

    @cached_property
    def functions(self) -> list[Floats]:
        return [
            smooth_to_rough(v, bool(c.levels))
            for v, c in zip(self.values, self.codings, strict=True)
        ]

    @property
    def edge_penalty(self) -> float:
        d = len(self.values)
        return _EDGE_PENALTY + math.log(d * (d - 1))


def _binary_loss(outcome: Floats, residuals: NDArray[np.float32]) -> Floats:
    """Minus the log likelihood of a logistic curve through each least-squares fit's values."""
    share = outcome.mean()
    index = outcome - residuals
    index -= index.mean(axis=1, keepdims=True)
    logits = np.full(index.shape, math.log(share / (1 - share)))
    for _ in range(_CALIBRATION_STEPS):
        chance = expit(logits)
        weights, errors = chance * (1 - chance) + 1e-6, outcome - chance
        total = weights.sum(axis=1, keepdims=True)
        centred = index - (weights * index).sum(axis=1, keepdims=True) / total
        slope = (errors * centred).sum(axis=1) / ((weights * centred**2).sum(axis=1) + 1e-3)
        logits += errors.sum(axis=1, keepdims=True) / total + slope[:, None] * centred
    return np.logaddexp(0, (1 - 2 * outcome) * logits).sum(axis=1)


class NodeScore:
    """Costs of one node with parents among `candidates`. A set's cost ignores the other ones."""

    def __init__(self, sample: Sample, node: int, candidates: Parents) -> None:
        self._sample, self._candidates = sample, np.array(candidates, np.intp)
        functions = [sample.functions[parent] for parent in candidates]
        self._parts: list[tuple[SeriesFits, Floats | None]] = []
        if sample.codings[node].support is None:
            fits = SeriesFits(functions, sample.targets[node], robust=True, interactions=True)
            self._parts.append((fits, None))
            return
        _, levels, counts = np.unique(sample.values[node], return_inverse=True, return_counts=True)
        for low, middle, high in splits(counts, 0, len(counts)):
            rows = (low <= levels) & (levels < high)
            outcome, own = (
                (levels[rows] >= middle).astype(np.float64),
                [each[:, rows] for each in functions],
            )
            self._parts.append(
                (SeriesFits(own, outcome, robust=False, interactions=False), outcome)
            )

    def costs(self, sets: Sequence[Parents]) -> list[float]:
        """The cost of each of `sets`, which are all of one size."""
        n, size = self._sample.values.shape[1], len(sets[0])
        local = np.searchsorted(self._candidates, np.array(sets, np.intp).reshape(len(sets), size))
        costs, step = np.full(len(sets), size * self._sample.edge_penalty), _BATCH_CELLS // n
        for start in range(0, len(sets), step):
            for fits, outcome in self._parts:
                residuals, penalties = fits.fit(local[start : start + step])
                fit = (
                    n * entropy(residuals) if outcome is None else _binary_loss(outcome, residuals)
                )
                costs[start : start + step] += fit + penalties
        return costs.tolist()
