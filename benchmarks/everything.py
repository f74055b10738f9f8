"""Every public function and command, on inputs that nothing was tuned on. Keep the machine quiet.

Goal: none under 10× its baseline, time inside a user's regressor or matplotlib aside. The baseline
is benchmarks/plain.py, which needs n×n matrices and so has no figure on many rows.
"""

import io
import re
import tempfile
from functools import partial
from pathlib import Path

from sklearn.linear_model import LinearRegression

import causalanm as ca
from benchmarks import plain
from benchmarks.peers import ratio, seconds, show
from benchmarks.simulation import arguments, print_header, print_row, seeded
from benchmarks.speed import command


def awkward(n, d):
    """A chain with skewed noise. From three variables up, one is tied and one has four values."""
    edges = [(node, node + 1) for node in range(d - 1)]
    data = ca.datasets.simulate(edges, n, noise="lognormal", rng=seeded(f"{n} {d}"))
    if d > 2:
        data[0] = data[0].round(1)
        data[d - 1] = (4 * data[d - 1].rank() - 1) // n
    return data, edges


def jobs(n, d):
    """(name, our call, the baseline's seconds if there is one)."""
    table, edges = awkward(n, d)
    x = table.to_numpy()
    data = table.astype({d - 1: "category"}) if d > 2 else table
    verifying = partial(plain.verify_seconds, x, edges)

    def once(function, *given):
        return partial(seconds, partial(function, x, *given), 3)

    yield "dhsic", partial(ca.dhsic, data), once(plain.measure)
    yield "cgkdm", partial(ca.cgkdm, x), once(plain.measure, True)
    if n <= 50_000:
        yield "multivariate_kendall", partial(ca.multivariate_kendall, x), once(plain.kendall)
        yield (
            "dependence_measures",
            partial(ca.dependence_measures, x),
            lambda: 14 * once(plain.measure)(),
        )
    yield (
        "independence_test",
        partial(ca.independence_test, data),
        partial(plain.permutation_seconds, x),
    )
    yield "cgkdm_test", partial(ca.cgkdm_test, x), partial(plain.permutation_seconds, x)
    yield (
        "pairwise_hsic_test",
        partial(ca.pairwise_hsic_test, data),
        partial(plain.permutation_seconds, x, plain.pairwise),
    )
    if d < 10:
        subsets = partial(plain.permutation_seconds, x, plain.pairs_and_triples)
        yield "dependent_subsets", partial(ca.dependent_subsets, data, max_size=3), subsets
    yield "verify_dag", partial(ca.verify_dag, data, edges), verifying
    verified = ca.verify_dag(data, edges, n_resamples=19)
    yield "to_html", verified.to_html, None
    yield "check_structure", partial(ca.check_structure, data, edges), None
    yield (
        "conditional test",
        partial(ca.conditional_independence_test, data, 0, 1, [2][: d - 2]),
        None,
    )
    yield "estimate_effect", partial(ca.estimate_effect, table, edges, 0, 1), None
    yield "discover", partial(ca.discover, data, verify=False), None
    if d <= 4:
        yield (
            "location-scale",
            partial(ca.verify_dag, data, edges, noise="location-scale"),
            lambda: 2 * verifying(),
        )
        yield (
            "diagnose",
            lambda: ca.verify_dag(data, edges[1:] or "0; 1").diagnose(),
            lambda: 3 * verifying(),
        )
    if d == 2:
        yield "orient", partial(ca.orient, *x.T), lambda: 6 * verifying()
        own = partial(ca.verify_dag, data, edges, regressor=LinearRegression())
        yield "scikit-learn regressor", own, partial(verifying, LinearRegression)


def functions():
    print_header("Function", "Rows", "Variables", "Ours, s", "Baseline, s", "Ratio")
    for n, d in ((50, 2), (1500, 4), (250, 30), (100_000, 3)):
        for name, job, baseline in jobs(n, d):
            # The first call may load compiled code.
            first = seconds(job)
            ours = first if first > 1.5 else seconds(job, 1 if first > 0.3 else 3)
            theirs = baseline() if baseline and n < 5000 else None
            compared = (show(theirs), ratio(theirs, ours)) if theirs else ("", "")
            print_row(name, f"{n:,}", d, show(ours), *compared)


def rankings():
    print_header("Job", "Ours, s", "Baseline, s", "Ratio")
    listing = [
        seconds(lambda f=f: sum(1 for _ in f(5))) for f in (ca.enumerate_dags, plain.enumerate_dags)
    ]
    print_row("list 29,281 DAGs", *map(show, listing), f"{listing[1] / listing[0]:.1f}×")
    for d, count in ((4, 543), (5, 29_281)):
        data = ca.datasets.simulate(
            [(i, i + 1) for i in range(d - 1)], 100, strength=(2, 4), rng=seeded("rank")
        )
        ranked = []
        ours = seconds(lambda data=data, ranked=ranked: ranked.append(ca.rank_dags(data)))
        theirs = count * plain.verify_seconds(
            data.to_numpy(), ranked[0].rows[count // 2].graph.edges
        )
        print_row(f"rank {count:,} DAGs on 100 rows", show(ours), show(theirs), ratio(theirs, ours))
        print_row(
            "its plot", show(seconds(lambda r=ranked: r[0].plot().savefig(io.BytesIO()))), "", ""
        )


def commands():
    print_header("Command, 400 rows", "First ever, s", "Later, s")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        awkward(400, 3)[0].set_axis(list("abc"), axis=1).to_csv(path, index=False)
        for name, *words in (
            ["test"],
            ["verify", "--dag=a->b->c"],
            ["rank"],
            ["discover"],
            ["orient", "--columns=a,b"],
            ["effect", "--dag=a->b->c", "--cause=a", "--outcome=c", f"--report={folder}/r.html"],
        ):
            run = command("-m", "causalanm", name, path, *words, NUMBA_CACHE_DIR=f"{folder}/{name}")
            print_row(name, show(seconds(run)), show(seconds(run)))


if __name__ == "__main__":
    only = arguments(__doc__).only
    for section in (functions, rankings, commands):
        if re.search(only, section.__name__):
            section()
