"""Run every benchmark in turn, passing on --scale and --only."""

import subprocess
import sys

TIMINGS = ("speed", "release_speed", "scale", "memory", "everything")
SIMULATIONS = (
    "search",
    "networks",
    "effects",
    "environments",
    "lags",
    "hidden_causes",
    "real_tables",
    "designs",
    "mechanisms",
    "structure",
    "verdicts",
    "independence_level",
    "level",
)

if __name__ == "__main__":
    for name in TIMINGS + SIMULATIONS:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=True)
