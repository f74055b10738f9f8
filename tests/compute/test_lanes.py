import numba
import numpy as np
import pytest

from causalanm.compute import jit
from causalanm.compute.lanes import exp2_negative, load, store, total


@numba.njit
def powers(x, out):
    for start in range(0, len(x), 8):
        store(out, start, exp2_negative(load(x, start, 8)))


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 5e-6), (np.float64, 1e-14)])
def test_exponential_is_accurate(dtype, error):
    x = np.linspace(0, 120, 80_000, dtype=dtype)
    out = np.empty_like(x)
    powers(x, out)
    np.testing.assert_allclose(out, 2.0 ** -x.astype(float), rtol=error)


def test_exponential_vanishes_for_huge_distances():
    out = np.empty(8, np.float32)
    powers(np.float32([130, 200, 1e3, 1e6, 1e9, 1e30, 3e38, np.inf]), out)
    assert np.all((out > 0) & (out < 1e-36))


def test_arithmetic_is_lane_by_lane():
    @numba.njit
    def combine(x):
        return total((load(x, 0, 4) - x[7]) * load(x, 3, 4) + load(x, 1, 4))

    x = np.arange(8.0) ** 2
    assert combine(x) == np.sum((x[:4] - x[7]) * x[3:7] + x[1:5])


def test_kernel_compiles_where_nothing_can_be_cached():
    # Numba can no more cache a function without a source file than one in a read-only install.
    assert jit.compiled(eval("lambda x: x + 1"))(1) == 2
