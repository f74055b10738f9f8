"""A ranking in words. It ends with what to do next."""

from collections import Counter
from typing import TYPE_CHECKING

from causalanm.graphs.formats import arrow_text
from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing, listed
from causalanm.reporting.mechanisms import fitted_blocks, target_blocks
from causalanm.reporting.wording import (
    REASONS,
    edge_text,
    format_level,
    format_pvalue,
    joint_method,
    more_rows,
    other_causes,
)

if TYPE_CHECKING:
    from causalanm.independence.nulls.outcomes import Evidence
    from causalanm.verification.ranking import RankedDag, Ranking

_MOST_ROWS_SHOWN = 25
_REJECTED_ROWS_SHOWN = 5
_KEYS = {
    "structure": ' "Lacks a link" is a rejection that assumes no formula, whatever the p-value.',
    "direction": ' "Wrong arrow" is a rejection for a decisively better DAG with arrows turned.',
    "form": ' With a small p-value, "inconclusive" means that no missing link was found, but no '
    "formula fits to check the arrows by.",
}


def _estimate(evidence: "Evidence") -> str:
    exponent = evidence.log10_tail_estimate
    return "" if exponent is None else f"~1e{round(exponent)}"


def _pvalue(row: "RankedDag", evidence: "Evidence") -> str:
    return "" if row.estimated or row.untested else format_pvalue(evidence.pvalue)


def star(ranking: "Ranking") -> str:
    """What the best DAG is."""
    if ranking.best_row.verdict == "not rejected":
        return "the simplest DAG that passes"
    return "the closest DAG"


def tally(ranking: "Ranking") -> str:
    """How many DAGs got each verdict."""
    counts = Counter[str](row.verdict for row in ranking.rows)
    words = {"not rejected": "passed", "inconclusive": "inconclusive", "rejected": "rejected"}
    parts = ", ".join(f"{counts[own]:,} {word}" for own, word in words.items() if counts[own])
    return f"{len(ranking.rows):,} DAGs at the {format_level(ranking.alpha)} level: {parts}"


def _table_and_key(ranking: "Ranking") -> list[Block]:
    shown = len(ranking.rows)
    if shown > _MOST_ROWS_SHOWN:
        shown = min(len(ranking.surviving_rows) + _REJECTED_ROWS_SHOWN, _MOST_ROWS_SHOWN)
    leaders = ranking.leading(shown)
    cells = [
        [
            f"{'*' if row is ranking.best_row else ''}{rank}",
            _pvalue(row, row.joint),
            _estimate(row.joint),
            _pvalue(row, row.pairwise),
            REASONS[row.reason] if row.reason and row.verdict == "rejected" else row.verdict,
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
    key = f"* marks {star(ranking)}."
    if any(_estimate(row.joint) and not row.estimated for _, row in leaders):
        key += (
            " Where a p-value is the smallest that its resamples can give, a rough estimate of "
            "the true one breaks the tie."
        )
    key += "".join(text for own, text in _KEYS.items() if any(r.reason == own for _, r in leaders))
    if stopped := sum(0 < row.n_resamples < ranking.n_resamples for row in ranking.rows):
        key += f" Resampling stopped early for {stopped:,}, once the verdict was clear."
    if estimated := sum(row.estimated for row in ranking.rows):
        key += f" {estimated:,} were rejected without resampling, and have only an estimate."
    return [table, Paragraph(key)]


def _finding(ranking: "Ranking") -> list[Block]:
    best, n_left = ranking.best_row, len(ranking.surviving_rows)
    if best.verdict == "inconclusive" and not best.reason:
        return []
    n_dags, level = len(ranking.rows), f"at the {format_level(ranking.alpha)} level"
    if not n_left:
        title = f"No DAG fits: all {n_dags:,} are rejected {level}. The closest is"
    elif best.reason:
        some = ranking.rows[0].verdict == "not rejected"
        why = (
            "Those that pass take more edges, or turn arrows for no gain."
            if some
            else "No DAG fits."
        )
        title = f"{tally(ranking)}. {why} The closest is"
    elif any(row.verdict == "inconclusive" for row in ranking.rows):
        title = f"{tally(ranking)}. The simplest that passes is"
    elif n_left == 1:
        title = f"1 of the {n_dags:,} DAGs is not rejected {level}:"
    else:
        title = f"{n_left:,} of the {n_dags:,} DAGs are not rejected {level}. The simplest is"
    pvalue = _pvalue(best, best.joint)
    return listed(title, [[edge_text(best.graph), f"(p = {pvalue})" if pvalue else ""]])


def _ranking_advice(ranking: "Ranking") -> str:
    best = ranking.best_row
    if not ranking.surviving_rows and best.rival:
        return (
            "With some arrows turned, the closest DAG passes and explains the data clearly better: "
            f"{edge_text(best.rival)}. Add that DAG to the list, and rank again."
        )
    if best.reason == "structure":
        return "Each of them lacks a link. Verify the closest, whose diagnosis says what to change."
    if not ranking.surviving_rows:
        unlisted = "" if ranking.exhaustive else "the right DAG is not on the list; "
        return (
            f"This can mean that {unlisted}{other_causes(ranking.noise)}. Treat the closest DAG as "
            "a lead and not as a finding: add the variables that you suspect are missing, and "
            "rank again."
        )
    if best.reason == "form":
        return (
            "No link was found missing in it, but its arrows could not be checked. This can mean "
            f"that {other_causes(ranking.noise)}. Treat its arrows as a lead and not as a finding."
        )
    if best.verdict == "inconclusive":
        return "These data cannot settle which DAG fits. Act on the note above, and rank again."
    if best.untested:
        return (
            "The other DAGs are rejected, but this one could hardly have been. Treat it as a lead."
        )
    if len(ranking.surviving_rows) == 1:
        return (
            "Use it as your working model. It is consistent with the data, which is not proof: "
            "the ranking assumes that no unmeasured variable drives several of these, unless drawn."
        )
    if not best.graph.edges:
        return "These data give no reason to draw any edge; a weak one would take more rows."
    if len(ranking.shared_edges) == len(best.graph.edges):
        return "Use it as your working model: the others only add edges that it does not need."
    if ranking.shared_edges:
        hidden = sorted(best.graph.latent.intersection(dict(ranking.shared_edges)), key=str)
        shared = arrow_text.write(ranking.shared_edges, hidden, latent=hidden)
        return (
            f"All these DAGs contain {shared}. Build on that, and "
            "settle the other edges with subject knowledge, an experiment or more rows."
        )
    return (
        "These DAGs have no edge in common, so the data settle no arrow. Choose among them with "
        "subject knowledge, an experiment or more rows."
    )


def ranking_report(ranking: "Ranking") -> list[Block]:
    nodes = ", ".join(map(quote, ranking.best_row.graph.observed))
    return [
        Paragraph(f"{len(ranking.rows):,} DAGs on {nodes}, ranked on {ranking.n_rows:,} rows."),
        Paragraph(joint_method(ranking), attached=True, role="method"),
        *_table_and_key(ranking),
        Figure(ranking.plot),
        *_finding(ranking),
        *target_blocks(ranking.model.nodes.environments, ranking.model.changes),
        *(fitted_blocks(ranking.model) if ranking.noise == "auto" else ()),
        *closing(ranking.notes, _ranking_advice(ranking)),
    ]
