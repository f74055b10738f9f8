"""Timing the peers that are installed. Each timer returns seconds, or None if it is absent."""

import importlib.util
import multiprocessing
import resource
import shutil
import subprocess
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np


def seconds(function, repeats=1):
    """The median wall time of `function()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return median(times)


def _measure(warm_up, job):
    warm_up()()
    took = seconds(job())
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def alone(warm_up, job):
    """Seconds and peak GiB, in a fresh process, of the function that `job()` returns."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (warm_up, job))


def installed(module):
    return importlib.util.find_spec(module) is not None


def ratio(theirs, ours):
    return "skipped" if theirs is None else f"{theirs / ours:,.{2 * (theirs < 3 * ours)}f}×"


def show(time, unit=1):
    return "not installed" if time is None else f"{time / unit:.3g}"


def hyppo_per_permutation(data, permutations):
    """The better of one worker and all cores; the observed statistic counts as a permutation."""
    if not installed("hyppo"):
        return None
    from hyppo.d_variate import dHsic

    columns = [column[:, None] for column in data.T]
    with warnings.catch_warnings(action="ignore"):
        dHsic().test(*(column[:50] for column in columns), reps=8, workers=-1)
        times = [
            seconds(lambda w=workers: dHsic().test(*columns, reps=permutations, workers=w))
            for workers in (1, -1)
        ]
    return min(times) / (permutations + 1)


@cache
def _has_r(package):
    command = ["Rscript", "-e", f"library({package}); library(mgcv)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def r_output(data, code, package):
    """The numbers that R code prints after the word RESULT, given the matrix `x`."""
    if not _has_r(package):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "x.txt"), data)
        Path(folder, "run.R").write_text(
            f"suppressMessages({{library({package}); library(mgcv)}})\n"
            f'x <- as.matrix(read.table("x.txt"))\n{code}\n'
        )
        printed = subprocess.check_output(["Rscript", "run.R"], cwd=folder, text=True)
    return list(map(float, printed.rpartition("RESULT")[2].split()))


def r_seconds(data, code, package="dHSIC"):
    """The time that R code takes, start-up and reading aside."""
    printed = r_output(
        data, f"took <- system.time({{\n{code}\n}}); cat('RESULT', took[3])", package
    )
    return printed and printed[0]


def r_ranking(data, dags, permutations):
    """The published procedure with both tests on each DAG, fitting each family once."""
    lines = ["frame <- as.data.frame(x)"]
    names = {}
    for dag in dags:
        families = [(node, tuple(sorted(dag.predecessors(node)))) for node in sorted(dag)]
        for node, parents in set(families) - names.keys():
            names[node, parents] = name = f"r{len(names)}"
            terms = " + ".join(f"s(V{parent + 1})" for parent in parents) or "1"
            lines.append(f"{name} <- residuals(gam(V{node + 1} ~ {terms}, data = frame))")
        residuals = ", ".join(names[family] for family in families)
        lines += [
            f"dhsic.test(list({residuals}), B = {permutations}, pairwise = {pairwise})"
            for pairwise in ("FALSE", "TRUE")
        ]
    return r_seconds(data, "\n".join(lines))
