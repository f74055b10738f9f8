"""Verifications and rankings in words. Each report ends with what to do next."""

from typing import TYPE_CHECKING

from causalanm.graphs.formats import arrow_text
from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing, listed
from causalanm.reporting.mechanisms import fitted_blocks
from causalanm.reporting.wording import (
    TEST_NAMES,
    dag_line,
    format_level,
    format_pvalue,
    headline,
    more_rows,
    other_causes,
)

if TYPE_CHECKING:
    from causalanm.graphs.dag import Dag
    from causalanm.independence.nulls.outcomes import Evidence
    from causalanm.verification.ranking import Ranking
    from causalanm.verification.verify import Verification

_MOST_ROWS_SHOWN = 25
_REJECTED_ROWS_SHOWN = 5


def edge_text(dag: "Dag") -> str:
    return arrow_text.write(dag.edges) or "(no edges)"


def _method(result: "Verification | Ranking") -> str:
    how = "with refitting" if result.null == "refit" else "of the residuals"
    spread = " with changing spread" if result.noise == "location-scale" else ""
    spread = ", in the family that suits each node" if result.noise == "auto" else spread
    return (
        f"Method: {TEST_NAMES[result.test]} on the residuals of a {result.regressor}{spread}, "
        f"{result.n_resamples:,} resamples {how}."
    )


def verification_headline(result: "Verification") -> str:
    if not result.rival_graph:
        return headline(result)
    return (
        "Verdict: rejected for the direction of its arrows (its residuals pass, with "
        f"p = {format_pvalue(result.pvalue)})."
    )


def _verification_advice(result: "Verification") -> str:
    if result.verdict == "inconclusive":
        return "These data cannot settle whether this DAG fits. Act on the note above, and retry."
    if not result.rejected:
        return (
            "The data are consistent with this DAG. That does not prove it: other DAGs may fit as "
            "well, and a weak effect can go unseen. You can keep it as a working model; rank it "
            "against its rivals before you rely on the direction of an arrow."
        )
    if result.rival_graph:
        return (
            "The residuals of this DAG pass, but only as flexible families allow. With some arrows "
            "turned it passes too, and explains the data clearly better: "
            f"{edge_text(result.rival_graph)}. Do not rely on the directions as they stand."
        )
    where = ""
    if result.strongest_pair:
        where = ", most clearly in {} and {}".format(*map(quote, result.strongest_pair))
    return (
        "The data contradict this DAG: what it leaves unexplained in its variables is still "
        f"related{where}. An edge may be missing or reversed. Or {other_causes(result.noise)}. "
        "Do not rely on it as it stands; its diagnosis says what to change."
    )


def verification_report(result: "Verification") -> list[Block]:
    size = f"Data: {result.n_rows:,} rows, {len(result.graph.nodes)} variables."
    return [
        dag_line(result.graph),
        Paragraph(size, attached=True),
        Paragraph(_method(result), attached=True),
        Paragraph(verification_headline(result), attached=True),
        *(fitted_blocks(result.model) if result.noise == "auto" else ()),
        Figure(result.plot),
        *closing(result.notes, _verification_advice(result)),
    ]


def _estimate(evidence: "Evidence") -> str:
    exponent = evidence.log10_tail_estimate
    return "" if exponent is None else f"~1e{round(exponent)}"


def _table_and_key(ranking: "Ranking") -> list[Block]:
    shown = len(ranking.rows)
    if shown > _MOST_ROWS_SHOWN:
        shown = min(len(ranking.surviving_rows) + _REJECTED_ROWS_SHOWN, _MOST_ROWS_SHOWN)
    leaders = ranking.leading(shown)
    cells = [
        [
            f"{'*' if row is ranking.best_row else ''}{rank}",
            format_pvalue(row.joint.pvalue),
            _estimate(row.joint),
            format_pvalue(row.pairwise.pvalue),
            row.verdict,
            edge_text(row.graph),
        ]
        for rank, row in leaders
    ]
    table = Table(
        cells,
        header=["rank", "p-value", "estimate", "pairwise", "verdict", "DAG"],
        footer=more_rows(len(ranking.rows) - len(leaders)),
        align=">>>><",
    )
    key = "* marks the simplest DAG that is not rejected." if ranking.surviving_rows else ""
    key = key or "* marks the closest DAG."
    if any(_estimate(row.joint) for _, row in leaders):
        key += (
            " Where a p-value is the smallest that its resamples can give, a rough estimate of "
            "the true one breaks the tie."
        )
    if any(row.rival for _, row in leaders):
        key += (
            " A DAG that is rejected despite its p-value explains the data clearly worse than one "
            "with some arrows turned."
        )
    if stopped := [row for row in ranking.rows if row.n_resamples < ranking.n_resamples]:
        key += (
            f" {len(stopped):,} DAGs stopped after {stopped[0].n_resamples} resamples, "
            "when their verdict was settled."
        )
    return [table, Paragraph(key)]


def _finding(ranking: "Ranking") -> list[Block]:
    best, n_left = ranking.best_row, len(ranking.surviving_rows)
    if best.verdict == "inconclusive":
        return []
    n_dags, level = len(ranking.rows), f"at the {format_level(ranking.alpha)} level"
    if not n_left:
        title = f"No DAG fits: all {n_dags:,} are rejected {level}. The closest is"
    elif n_left == 1:
        title = f"1 of the {n_dags:,} DAGs is not rejected {level}:"
    else:
        title = f"{n_left:,} of the {n_dags:,} DAGs are not rejected {level}. The simplest is"
    return listed(title, [[edge_text(best.graph), f"(p = {format_pvalue(best.joint.pvalue)})"]])


def _ranking_advice(ranking: "Ranking") -> str:
    best = ranking.best_row
    if not ranking.surviving_rows and best.rival:
        return (
            "With some arrows turned, the closest DAG passes and explains the data clearly better: "
            f"{edge_text(best.rival)}. Add that DAG to the list, and rank again."
        )
    if not ranking.surviving_rows:
        unlisted = "" if ranking.exhaustive else "the right DAG is not on the list; "
        return (
            f"This can mean that {unlisted}{other_causes(ranking.noise)}. Treat the closest DAG as "
            "a lead and not as a finding: add the variables that you suspect are missing, and "
            "rank again."
        )
    if best.verdict == "inconclusive":
        return "These data cannot settle which DAG fits. Act on the note above, and rank again."
    if len(ranking.surviving_rows) == 1:
        return (
            "Use it as your working model. It is consistent with the data, which is not proof: "
            "the ranking assumes that no unmeasured variable drives several of these."
        )
    if not best.graph.edges:
        return "These data give no reason to draw any edge; a weak one would take more rows."
    if len(ranking.shared_edges) == len(best.graph.edges):
        return "Use it as your working model: the others only add edges that it does not need."
    if ranking.shared_edges:
        return (
            f"All these DAGs contain {arrow_text.write(ranking.shared_edges)}. Build on that, and "
            "settle the other edges with subject knowledge, an experiment or more rows."
        )
    return (
        "These DAGs have no edge in common, so the data settle no arrow. Choose among them with "
        "subject knowledge, an experiment or more rows."
    )


def ranking_report(ranking: "Ranking") -> list[Block]:
    nodes = ", ".join(map(quote, ranking.best_row.graph.nodes))
    return [
        Paragraph(f"{len(ranking.rows):,} DAGs on {nodes}, ranked on {ranking.n_rows:,} rows."),
        Paragraph(_method(ranking), attached=True),
        *_table_and_key(ranking),
        Figure(ranking.plot),
        *_finding(ranking),
        *(fitted_blocks(ranking.model) if ranking.noise == "auto" else ()),
        *closing(ranking.notes, _ranking_advice(ranking)),
    ]
