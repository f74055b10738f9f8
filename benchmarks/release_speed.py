"""A default verification beside the released one, which git supplies. Keep the machine quiet.

Goals: at most 1.5 times the release's time on additive data, and 4 times on the other forms.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.mechanisms import IN_FAMILY, true_model
from benchmarks.simulation import arguments, print_header, print_row, seeded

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


def timed(package_folder, jobs):
    """The better of two runs of each job, of which the first may compile."""
    command = [sys.executable, "-c", TIMER]
    return json.loads(
        subprocess.check_output(command, cwd=package_folder, input=json.dumps(jobs), text=True)
    )


def main():
    only = arguments(__doc__).only
    forms = [form for form in IN_FAMILY if re.search(only, f"release {form}")]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "causalanm"], cwd=ROOT)
        subprocess.run(["tar", "x"], cwd=folder, input=archive, check=True)
        jobs = []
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


if __name__ == "__main__":
    main()
