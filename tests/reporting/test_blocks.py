import subprocess
import sys
from pathlib import Path

import pytest

import causalanm as ca
from causalanm.reporting import diagnosis, independence, ranking, search, verification
from causalanm.reporting.blocks import Figure, Paragraph, Table
from causalanm.reporting.text import as_text

QUICK = {"n_resamples": 39, "rng": 0}


def test_a_table_is_aligned_by_the_renderer():
    table = Table(
        [["1", "a", "x", "(one)"], ["100", "bcd", "yz", ""]],
        header=["n", "name", "rest", "why"],
        footer="... and more",
        align="><",
        first_width=4,
        indented=True,
    )
    assert as_text([table]).splitlines() == [
        "       n  name  rest  why",
        "       1  a     x  (one)",
        "     100  bcd   yz",
        "    ... and more",
    ]


def test_blocks_stand_apart_unless_attached_and_text_draws_no_figure():
    blocks = [Figure(pytest.fail), Paragraph("a"), Paragraph("b", attached=True), Table([["c"]])]
    assert as_text(blocks) == "a\nb\n\nc"


def test_wrapping_leaves_an_edge_whole():
    assert as_text([Paragraph("x" * 85 + " rain -> crop")]) == "x" * 85 + "\nrain -> crop"


@pytest.mark.parametrize(
    ("run", "report"),
    [
        (lambda d: ca.pairwise_hsic_test(d, **QUICK), independence.independence_report),
        (lambda d: ca.dependent_subsets(d, **QUICK), independence.subsets_report),
        (lambda d: ca.dependence_measures(d, rng=0), independence.measures_report),
        (lambda d: ca.verify_dag(d, "a -> b", **QUICK), verification.verification_report),
        (lambda d: ca.verify_dag(d, "a; b", **QUICK).diagnose(), diagnosis.diagnosis_report),
        (lambda d: ca.rank_dags(d[["a", "b"]], **QUICK), ranking.ranking_report),
        (lambda d: ca.discover(d, stability=2, **QUICK), search.discovery_report),
        (lambda d: ca.orient(d["a"], d["b"], **QUICK), search.orientation_report),
    ],
)
def test_every_result_shows_itself_by_blocks_that_hold_no_layout(chain, run, report):
    blocks = report(result := run(chain))
    assert repr(result) == as_text(blocks)
    texts = [block.text for block in blocks if isinstance(block, Paragraph)]
    for table in (block for block in blocks if isinstance(block, Table)):
        texts += [cell for row in [table.header, *table.rows] for cell in row]
    assert [text for text in texts if text != text.strip() or "  " in text or "\n" in text] == []


def test_the_text_modules_load_no_numerical_library():
    names = [path.stem for path in (Path(ca.__file__).parent / "reporting").glob("[a-z]*.py")]
    names.remove("pages")
    code = f"import sys; from causalanm.reporting import {', '.join(names)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "matplotlib", "pandas", "networkx"} & set(loaded)
