"""Random row orders, each from a stream of its own.

An order depends on the seed and on the numbers of its resample and variable alone, so neither
the batching nor the number of threads can change a result.
"""

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jit import compiled

Orders = NDArray[np.int32]
"""Row indices in the shape (n_resamples, n_variables, n)."""

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _mix(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64, which costs less to seed than one shuffle."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled
def _fill(
    seed: np.uint64, first_resample: int, first_variable: int, repeats: bool, orders: Orders
) -> None:
    n_resamples, n_variables, n = orders.shape
    for resample in range(n_resamples):
        for variable in range(n_variables):
            stream = ((first_resample + resample) << 24) + first_variable + variable
            state = _mix(seed + _mix(np.uint64(stream)))
            for row in range(n):
                state += _GOLDEN_GAMMA
                # 40 random bits leave room for the product below 2**24 rows.
                choices = np.uint64(n if repeats else row + 1)
                drawn = ((_mix(state) >> np.uint64(24)) * choices) >> np.uint64(40)
                if repeats:
                    orders[resample, variable, row] = drawn
                else:
                    orders[resample, variable, row] = orders[resample, variable, drawn]
                    orders[resample, variable, drawn] = row


def _draw(seed: int, resamples: range, variables: range, n: int, *, repeats: bool) -> Orders:
    orders = np.empty((len(resamples), len(variables), n), np.int32)
    _fill(np.uint64(seed), resamples.start, variables.start, repeats, orders)
    return orders


def permutations(seed: int, resamples: range, variables: range, n: int) -> Orders:
    """A uniform permutation of `n` rows for each of these resamples and variables."""
    return _draw(seed, resamples, variables, n, repeats=False)


def bootstraps(seed: int, resamples: range, variables: range, n: int) -> Orders:
    """`n` rows drawn with replacement for each of these resamples and variables."""
    return _draw(seed, resamples, variables, n, repeats=True)


def unchanged(n_variables: int, n: int) -> Orders:
    """The one resample that is the data themselves."""
    return np.tile(np.arange(n, dtype=np.int32), (1, n_variables, 1))
