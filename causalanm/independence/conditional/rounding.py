"""What the rounding of a given column leaves in every column that it drives."""

from collections.abc import Mapping

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.tables.nodes import Nodes

# A column with fewer values is taken for what it says, as the arms of a trial are.
_FEWEST_VALUES = 5
# A column whose rounding would explain this many times the noise was never rounded.
_IMPOSSIBLE = 1.7
# Slopes are estimated from rounded values, which flattens them.
_CAUTION = 1.2
_MOST_FUNCTIONS = 6


class Rounding:
    """`blocks` has each given column's functions, from smooth to rough."""

    def __init__(self, nodes: Nodes, blocks: Mapping[int, Floats]) -> None:
        self._nodes = nodes
        self._blocks = {node: block[:_MOST_FUNCTIONS] for node, block in blocks.items()}
        self._rounded = [
            node
            for node in blocks
            if (coding := nodes.codings[node]).step
            and (coding.support is None or len(coding.support) >= _FEWEST_VALUES)
        ]

    def blur(self, values: Floats, residuals: Floats | None) -> float:
        """The share of the noise in `values` that the lost digits of given columns could explain.

        Without `residuals`, the noise is what an additive fit leaves.
        """
        if not self._rounded:
            return 0.0
        design, centred = np.concatenate(list(self._blocks.values())), values - values.mean()
        weights = np.linalg.lstsq(design @ design.T, design @ centred, rcond=1e-9)[0]
        noise = (centred - weights @ design if residuals is None else residuals).var() + 1e-300
        ends = np.cumsum([len(block) for block in self._blocks.values()])
        own = dict(zip(self._blocks, np.split(weights, ends[:-1]), strict=True))
        shares = [self._error(node, own[node]) / noise for node in self._rounded]
        return min(1.0, _CAUTION * sum(share for share in shares if share < _IMPOSSIBLE))

    def _error(self, node: int, weights: Floats) -> float:
        """The variance that an even error across the node's step gives its curve."""
        grid, rows, counts = np.unique(
            self._nodes.values[node], return_index=True, return_counts=True
        )
        slopes = np.gradient(weights @ self._blocks[node][:, rows], grid)
        return float(
            np.average(slopes**2, weights=counts) * self._nodes.codings[node].step ** 2 / 12
        )
