"""Work spread over threads, which scale because the kernels release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from causalanm.errors import InputError
from causalanm.spelling import ON_COMMAND_LINE, option

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Told the number of steps done and their total."""

# A pool queues all that it is given, at 2 KiB an item.
_WAVE = 10_000


def count_workers(workers: int) -> int:
    """The number of threads that the `workers` option asks for, at most one per core."""
    if not isinstance(workers, Integral) or (workers < 1 and workers != -1):
        raise InputError(
            f"{option('workers')} must be a positive whole number, or -1 for all cores, "
            f"not {workers!r}."
        )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) if workers == -1 else min(int(workers), cores or 1)


def _pool(workers: int) -> ThreadPoolExecutor:
    """Threads that word their messages as this one does."""
    return ThreadPoolExecutor(
        workers, initializer=ON_COMMAND_LINE.set, initargs=(ON_COMMAND_LINE.get(),)
    )


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    progress: Progress | None = None,
) -> list[Result]:
    """Apply `function` to each item, and return the results in the items' order."""
    # A pool per call leaves no thread behind, so the process can still fork safely.
    pool = _pool(workers)
    results = []
    try:
        apply = pool.map if workers > 1 and len(items) > 1 else map
        waves = (items[start : start + _WAVE] for start in range(0, len(items), _WAVE))
        for result in (each for wave in waves for each in apply(function, wave)):
            results.append(result)
            if progress:
                progress(len(results), len(items))
    finally:
        # After Ctrl-C, whatever is running finishes on its own.
        pool.shutdown(wait=len(results) == len(items), cancel_futures=True)
    return results


def interruptibly(function: Callable[[], Result]) -> Result:
    """Run one long kernel on a thread, as Python sees Ctrl-C only between its own steps."""
    pool = _pool(1)
    running = pool.submit(function)
    try:
        return running.result()
    finally:
        pool.shutdown(wait=running.done())


_thread_pools = cache(ThreadpoolController)


def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS on one thread: our matrices are small, and its idle threads spin on our cores."""
    return cast(AbstractContextManager[Any], _thread_pools().limit(limits=1, user_api="blas"))
