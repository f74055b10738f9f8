"""Random row orders, each from a stream of its own.

An order depends on the seed and on the numbers of its resample and variable alone, so neither
the batching nor the number of threads can change a result.
"""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import kernel

Orders = NDArray[np.int32]
"""Row indices in the shape (n_resamples, n_variables, n)."""

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _mix(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64, which costs less to seed than one shuffle."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _shuffle(seed: np.uint64, first_resample: int, first_variable: int, orders: Orders) -> None:
    n_resamples, n_variables, n = orders.shape
    for resample in range(n_resamples):
        for variable in range(n_variables):
            stream = ((first_resample + resample) << 24) + first_variable + variable
            state = _mix(seed + _mix(np.uint64(stream)))
            for row in range(n):
                state += _GOLDEN_GAMMA
                # 40 random bits leave room for the product below 2**24 rows.
                swap = ((_mix(state) >> np.uint64(24)) * np.uint64(row + 1)) >> np.uint64(40)
                orders[resample, variable, row] = orders[resample, variable, swap]
                orders[resample, variable, swap] = row


def permutations(seed: int, resamples: range, variables: range, n: int) -> Orders:
    """A uniform permutation of `n` rows for each of these resamples and variables."""
    orders = np.empty((len(resamples), len(variables), n), np.int32)
    _shuffle(np.uint64(seed), resamples.start, variables.start, orders)
    return orders


def unchanged(n_variables: int, n: int) -> Orders:
    """The one resample that is the data themselves."""
    return np.tile(np.arange(n, dtype=np.int32), (1, n_variables, 1))
