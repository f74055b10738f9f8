"""Verdicts and advice on public studies, reported as they come out. Usage: --folder FOLDER.

The folder may hold, in any subfolder, the tables that STUDIES names, and light-tunnel/ with
data.csv and graph.txt (Gamella, Peters and Bühlmann 2025). What is absent is skipped.

Goals: advice, followed to its end, never leads to an arrow into a column that nothing here can
cause. The light tunnel's true graphs are not rejected, and are without a strong edge.
"""

import argparse
from pathlib import Path

import networkx as nx

from benchmarks.simulation import print_header, print_row
from causalanm import read_dag, read_table, verify_dag

# A plausible DAG, model-written from each study's description; what nothing in it causes; options.
STUDIES = {
    "rand-insurance": ("lncoins -> mdvis; disea -> mdvis; disea -> physlm -> mdvis", "lncoins", {}),
    "yacht": ("froude -> resist", "froude", {"groups": "hull"}),
    "airfoil": (
        "Chord -> Displacement -> Pressure; Attack -> Displacement; Velocity -> Displacement;"
        "Chord -> Pressure; Attack -> Pressure; Velocity -> Pressure; Frequency -> Pressure",
        "Chord Attack Velocity Frequency",
        {},
    ),
    "pima": (
        "Age -> Pregnancies; Age -> BMI -> BP; Age -> Glucose -> Insulin; Age -> BP;"
        "BMI -> Glucose -> Outcome; BMI -> Insulin; BMI -> Outcome; Age -> Outcome;"
        "Pedigree -> Outcome",
        "Age",
        {"missing": "drop"},
    ),
    "seoul-bikes": ("temp -> bikes; rain -> bikes", "temp rain", {}),
}
TUNNEL_SETS = (
    "red green blue current",
    "red green blue ir_1 pol_1 angle_1",
    "red green blue pol_1 pol_2 ir_3 angle_1 angle_2",
)


def outcome(result):
    return result.verdict + (f" ({result.reason})" if result.reason else "")


def followed(data, dag, **options):
    """The first verification, the edits that come first in turn, and the last verification."""
    first = last = verify_dag(data, dag, rng=0, **options)
    edits = []
    while len(edits) < 20 and (repairs := last.diagnose().repairs):
        edits.append(repairs[0])
        last = verify_dag(data, repairs[0].dag, rng=0, **options)
    return first, edits, last


def studies(root):
    print_header("Study", "Option", "Verdict", "Advice", "Verdict then", "Arrows into inputs")
    for name, (dag, inputs, options) in STUDIES.items():
        if not (path := next(root.rglob(f"{name}.csv"), None)):
            print_row(name, "", "skipped", "", "", "")
            continue
        for rows in ("auto", "series" if name == "seoul-bikes" else "independent"):
            first, edits, last = followed(read_table(path), dag, rows=rows, **options)
            wrong = [parent for node in inputs.split() for parent in last.models[node].parents]
            advice = "; then ".join(map(str, edits)) or "none"
            print_row(name, f"rows={rows}", outcome(first), advice, outcome(last), len(wrong))


def light_tunnel(folder):
    data, truth = read_table(folder / "data.csv").head(1000), read_dag(folder / "graph.txt")
    print_header("Light tunnel, 1,000 rows", "True graph", "Without an edge from red")
    for columns in TUNNEL_SETS:
        dag = nx.DiGraph(truth.subgraph(columns.split()))
        lacking = nx.restricted_view(dag, [], list(dag.out_edges("red"))[:1])
        print_row(columns, *(outcome(verify_dag(data, each, rng=0)) for each in (dag, lacking)))
    whole = verify_dag(data, truth, rng=0)
    pairs = ", ".join(" and ".join(pair) for pair in whole.structure.violated_pairs)
    print_row("all 20 columns", f"{outcome(whole)}: {pairs}", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    studies(root := parser.parse_args().folder)
    if tunnel := next(root.rglob("light-tunnel"), None):
        light_tunnel(tunnel)
