"""Each group's own level in a node, apart from what the parents explain within the groups."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.resampling.groups import Grouping
from causalanm.smoothers.series import smooth_to_rough
from causalanm.tables.scaling import robust_spread

# Relative to the number of rows. It settles the functions that do not vary within the groups.
_RIDGE = 1e-6
_MOST_CONTRASTS = 3
# In robust standard deviations: the residual at which a row has half its weight.
_CAUCHY_WIDTH, _REWEIGHTINGS = 1.5, 8


def _within_fit(
    functions: Floats, effect: Floats, groups: Grouping, weights: Floats
) -> tuple[Floats, Floats]:
    """The groups' levels and the residuals, by weighted least squares."""
    both = np.concatenate([functions, effect])
    means = groups.means(both * weights) / np.maximum(groups.means(weights), 1e-12)
    x, y = np.split(both - means, [len(functions)])
    cross = (x * weights) @ x.T + _RIDGE * weights.sum() * np.eye(len(x))
    slopes = np.linalg.solve(cross, (x * weights) @ y.T).T
    return means[len(functions) :] - slopes @ means[: len(functions)], y - slopes @ x


def group_levels(
    effect: Floats,
    causes: Sequence[tuple[Floats, bool]],
    groups: Grouping,
    known: NDArray[np.bool_],
    *,
    robust: bool,
) -> Floats:
    """Fixed effects, (k, n), for the features of `effect`, estimated from the `known` rows.

    Each cause comes with whether it is categorical. As regressors, these few columns do the work
    of a dummy for every group.
    """
    functions = np.concatenate([smooth_to_rough(*cause) for cause in causes])
    effect, informative = effect[:_MOST_CONTRASTS], known & (groups.sizes[groups.labels] > 1)
    levels, residuals = _within_fit(functions, effect, groups, known.astype(np.float64))
    # Refits hold these levels fixed, so their error must be small beside what the test can see.
    for _ in range(_REWEIGHTINGS if robust and informative.any() else 0):
        spread = robust_spread(residuals[0, informative]) + 1e-12
        weights = known / (1 + (residuals[0] / (_CAUCHY_WIDTH * spread)) ** 2)
        levels, residuals = _within_fit(functions, effect, groups, weights)
    return levels
