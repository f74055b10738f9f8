"""The one way in which kernels are compiled."""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add only: full fastmath would optimise away the rounding in `exp2_negative`.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}
_CHECKSUM_BYTES = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code still unpickles, and then crashes the process or computes wrongly."""

    def _dump(self, content: object) -> bytes:
        # Unpickling ignores what follows the pickle.
        pickled = super()._dump(content)
        return pickled + _checksum(pickled)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        pickled, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
        return pickle.loads(pickled) if _checksum(pickled) == checksum else None

    def remove_index(self) -> None:
        with suppress(OSError):
            os.remove(self._index_path)


class _HealingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with a failure to read or write it costing only a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:
            # Unpickling a damaged index can raise anything, and saving would read it again.
            self._cache_file.remove_index()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            # The index is written first, and may now point at code that was compiled earlier.
            self._cache_file.remove_index()


def compiled(function: Function) -> Function:
    """Compile `function` on first use, free of the GIL, and keep the code on disk.

    Numba notices edits to the kernel's own file only. After editing something that a kernel
    calls from another file, delete the `__pycache__` folders.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    # A read-only install without a home directory has nowhere to cache.
    with suppress(RuntimeError):
        dispatcher._cache = _HealingCache(function)
    return cast(Function, dispatcher)
