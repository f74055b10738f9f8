"""Coarse work through joblib: on threads, or on the cluster that `parallel_config` names."""

import sys
from collections.abc import Callable, Sequence

from causalanm.compute.threads import Item, Progress, Result, map_threads, serial_blas
from causalanm.spelling import ON_COMMAND_LINE, command_line

# Few enough to send the data only now and then, and enough to lose little with a worker.
_CHUNKS_PER_WORKER = 8


def _each(function: Callable[[Item], Result], chunk: Sequence[Item], flags: bool) -> list[Result]:
    # BLAS on one thread also adds in the same order on every machine.
    with serial_blas(), command_line(flags):
        return [function(item) for item in chunk]


def map_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    progress: Progress | None = None,
) -> list[Result]:
    """Apply `function`, which can be pickled, and return the results in the items' order."""
    # No cluster can have been named without importing joblib, which is slow to import.
    if not items or "joblib" not in sys.modules:
        with serial_blas():
            return map_threads(function, items, workers, progress)
    import joblib

    backend, n_jobs = joblib.parallel.get_active_backend(prefer="threads")
    size = 1
    if not getattr(backend, "supports_sharedmem", False):
        workers = n_jobs if n_jobs and n_jobs > 1 else -1
        size = -(-len(items) // (_CHUNKS_PER_WORKER * max(1, joblib.effective_n_jobs(workers))))
    run = joblib.Parallel(workers, prefer="threads", return_as="generator", batch_size=1)
    chunks = (items[start : start + size] for start in range(0, len(items), size))
    # Read here, as joblib draws the later chunks on threads of its own.
    flags = ON_COMMAND_LINE.get()
    results: list[Result] = []
    with serial_blas():
        for done in run(joblib.delayed(_each)(function, chunk, flags) for chunk in chunks):
            results += done
            if progress:
                progress(len(results), len(items))
    return results
