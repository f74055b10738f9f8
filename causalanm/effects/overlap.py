"""Whether rows of every kind were seen at a value of the cause."""

from collections.abc import Sequence

import numpy as np

from causalanm.smoothers.series import smooth_to_rough
from causalanm.tables.checks import Column
from causalanm.tables.scaling import Scale

_MOST_ROWS, _N_FUNCTIONS, _FEW_VALUES = 5000, 4, 7
# A row has no like if, among those near it, fewer than this share come near the value.
_RARE, _N_BINS = 0.01, 10


def unsupported_share(cause: Column, covariates: Sequence[Column], value: float) -> float:
    """The share of the rows whose `covariates` all but rule out this value of the cause."""
    x = cause.values[0, :: (step := -(-cause.values.shape[1] // _MOST_ROWS))]
    discrete = cause.categorical or len(np.unique(x)) <= _FEW_VALUES
    if not covariates:
        return 0.0
    target = (x == x[np.abs(x - value).argmin()]).astype(np.float64) if discrete else x
    functions = [np.ones((1, len(x)))]
    for column in covariates:
        own = Scale.of(column.values[0]).apply(column.values[0, ::step])
        functions.append(smooth_to_rough(own, column.categorical, _N_FUNCTIONS))
    design = np.concatenate(functions).T
    expected = design @ np.linalg.lstsq(design, target, rcond=1e-8)[0]
    bins = np.array_split(np.argsort(expected), min(_N_BINS, max(2, len(x) // 30)))
    if discrete:
        return float(np.mean([target[rows].mean() < _RARE * target.mean() for rows in bins]))
    return float(
        np.mean(
            [
                not x[rows].min() - x[rows].std() <= value <= x[rows].max() + x[rows].std()
                for rows in bins
            ]
        )
    )
