"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add only: full fastmath would optimise away the rounding in `exp2_negative`.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, free of the GIL, and keep the code on disk.

    Numba notices edits to the kernel's own file only. After editing something that a kernel
    calls from another file, delete the `__pycache__` folders.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        # A read-only install without a home directory has nowhere to cache.
        return cast(Function, numba.njit(**_OPTIONS)(function))
