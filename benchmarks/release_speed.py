"""A default verification, ranking and search beside the release, which git supplies. Keep it quiet.

Goals: at most 1.5 times the release's time on additive data, and 4 times on the other forms.
Ranking 543 and 29,281 DAGs is 10× as quick. A search is 3× as quick on 15 variables and on a dense
table, and takes at most twice as long on 100 × 1,000. CAUSALANM_DENSE_TABLE may name a CSV file
whose numeric columns serve as one more dense table.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measured_models import random_model
from benchmarks.mechanisms import IN_FAMILY, true_model
from benchmarks.search import FAMILIES, model
from benchmarks.simulation import arguments, print_header, print_row, seeded
from causalanm import read_table
from causalanm.datasets import simulate

RELEASE = "31be86d"
ROOT = Path(__file__).parents[1]
SIZES = (300, 2000)
TIMER = """
import json, sys, time
import pandas as pd
from causalanm import verify_dag

def seconds(path, dag):
    data, start = pd.read_csv(path), time.perf_counter()
    verify_dag(data, dag, rng=0)
    return time.perf_counter() - start

jobs = json.load(sys.stdin)
print(json.dumps([min(seconds(*job), seconds(*job)) for job in jobs]))
"""
RANKING_TIMER = """
import json, sys, time
import pandas as pd
from causalanm import rank_dags

def seconds(data):
    start = time.perf_counter()
    rank_dags(data, rng=0)
    return time.perf_counter() - start

tables = list(map(pd.read_csv, json.load(sys.stdin)))
print(json.dumps([(seconds(data.iloc[:, :3]), seconds(data))[1] for data in tables]))
"""
SEARCH_TIMER = """
import json, sys, time
import pandas as pd
from causalanm import discover

def seconds(data):
    start = time.perf_counter()
    discover(data, verify=False, rng=0)
    return time.perf_counter() - start

tables = list(map(pd.read_csv, json.load(sys.stdin)))
print(json.dumps([(seconds(data.iloc[:200, :5]), seconds(data))[1] for data in tables]))
"""


def timed(package_folder, jobs, timer=TIMER):
    """Each job is timed after a first run, which may compile."""
    command = [sys.executable, "-c", timer]
    return json.loads(
        subprocess.check_output(command, cwd=package_folder, input=json.dumps(jobs), text=True)
    )


def verifications(folder, only):
    forms, jobs = [form for form in IN_FAMILY if re.search(only, f"release {form}")], []
    for form in forms:
        for n in SIZES:
            data, dag = true_model(form, n, seeded(f"release {form} {n}"))
            data.to_csv(path := f"{folder}/{form} {n}.csv", index=False)
            chains = [*(f'"{a}" -> "{b}"' for a, b in dag.edges), *(f'"{a}"' for a in dag)]
            jobs.append((path, "; ".join(chains)))
    times = iter(zip(timed(ROOT, jobs), timed(folder, jobs), strict=True))
    print_header("Form", *(f"{n:,} rows" for n in SIZES))
    for form in forms:
        cells = (next(times) for _ in SIZES)
        print_row(form, *(f"{now:.2f} s, {now / then:.2f}×" for now, then in cells))


def rankings(folder, only):
    print_header("Ranking all DAGs on a chain", "Ours, s", "Release, s", "Ratio")
    for d, n in ((4, 100), (4, 400), (5, 100)):
        if re.search(only, f"ranking {d} {n}"):
            chain = [(node, node + 1) for node in range(d - 1)]
            data = simulate(chain, n, strength=(2, 4), rng=seeded("rank"))
            data.to_csv(path := f"{folder}/chain.csv", index=False)
            (now,), (then,) = (timed(each, [path], RANKING_TIMER) for each in (ROOT, folder))
            print_row(f"{d} × {n}", f"{now:.3g}", f"{then:.3g}", f"{then / now:.1f}×")


def _search_tables():
    for d, n, family in ((15, 500, FAMILIES[2]), (15, 500, FAMILIES[1]), (100, 1000, FAMILIES[0])):
        yield f"{d} × {n:,}, {', '.join(family)}", model(seeded(f"cliff {d}"), d, n, *family)[0]
    yield "11 × 2,000, 30 edges", random_model("multiplicative", seeded("dense"), 11, 30, 2000)[0]
    if path := os.environ.get("CAUSALANM_DENSE_TABLE"):
        yield "your table", read_table(path).select_dtypes("number").sample(2000, random_state=0)


def searches(folder, only):
    print_header("discover", "Ours, s", "Release, s", "Ratio")
    for name, data in _search_tables():
        if re.search(only, f"search {name}"):
            data.to_csv(path := f"{folder}/search.csv", index=False)
            (now,), (then,) = (timed(each, [path], SEARCH_TIMER) for each in (ROOT, folder))
            print_row(name, f"{now:.3g}", f"{then:.3g}", f"{then / now:.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE, "causalanm"], cwd=ROOT)
        subprocess.run(["tar", "x"], cwd=release, input=archive, check=True)
        for section in (verifications, rankings, searches):
            section(release, arguments(__doc__).only)
