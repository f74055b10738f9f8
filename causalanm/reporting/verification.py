"""Verifications and rankings in words. Each report ends with what to do next."""

from typing import TYPE_CHECKING

from causalanm.graphs.dag import Dag
from causalanm.graphs.formats import arrow_text
from causalanm.independence.nulls.outcomes import Evidence
from causalanm.independence.procedures import TEST_NAMES
from causalanm.resampling.verdicts import NO_BREAK, format_level, format_pvalue, paragraph, sections

if TYPE_CHECKING:
    from causalanm.verification.ranking import Ranking
    from causalanm.verification.verify import Verification

_MOST_ROWS_SHOWN = 25
_REJECTED_ROWS_SHOWN = 5

OTHER_CAUSES = (
    "an unmeasured variable drives several of these; two causes interact; the spread of an effect "
    "changes with its causes; or the rows are not independent, as with neighbouring places or times"
)


def edge_text(dag: Dag) -> str:
    return arrow_text.write(dag.edges) or "(no edges)"


def _method(result: "Verification | Ranking") -> str:
    how = "with refitting" if result.null == "refit" else "of the residuals"
    spread = " with changing spread" * (result.noise == "location-scale")
    return (
        f"Method: {TEST_NAMES[result.test]} on the residuals of a {result.regressor}{spread}, "
        f"{result.n_resamples:,} resamples {how}."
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
    where = ""
    if result.strongest_pair:
        where = ", most clearly in {} and {}".format(*map(arrow_text.quote, result.strongest_pair))
    return (
        "The data contradict this DAG: what it leaves unexplained in its variables is still "
        f"related{where}. An edge may be missing or reversed. Or {OTHER_CAUSES}. Do not rely on "
        "it as it stands; its diagnosis says what to change."
    )


def verification_report(result: "Verification") -> str:
    summary = [
        paragraph("DAG: " + str(result.graph).replace(" ", NO_BREAK).replace(f";{NO_BREAK}", "; ")),
        f"Data: {result.n_rows:,} rows, {len(result.graph.nodes)} variables.",
        paragraph(_method(result)),
        result.headline,
    ]
    return sections("\n".join(summary), result.notes, _verification_advice(result))


def _table(ranking: "Ranking") -> str:
    def pvalue(evidence: Evidence) -> str:
        return format_pvalue(evidence.pvalue)

    def estimate(evidence: Evidence) -> str:
        exponent = evidence.log10_tail_estimate
        return "" if exponent is None else f"~1e{round(exponent)}"

    shown = len(ranking.rows)
    if shown > _MOST_ROWS_SHOWN:
        shown = min(len(ranking.surviving_rows) + _REJECTED_ROWS_SHOWN, _MOST_ROWS_SHOWN)
    leaders = ranking.leading(shown)
    cells = [["rank", "p-value", "estimate", "pairwise", "verdict", "DAG"]] + [
        [
            f"{'*' if row is ranking.best_row else ''}{rank}",
            pvalue(row.joint),
            estimate(row.joint),
            pvalue(row.pairwise),
            row.verdict,
            edge_text(row.graph),
        ]
        for rank, row in leaders
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join([*map(str.rjust, row[:4], widths), row[4].ljust(widths[4]), row[5]])
        for row in cells
    ]
    if hidden := len(ranking.rows) - len(leaders):
        lines.append(f"... and {hidden:,} more, listed by to_frame() or --json.")
    key = "* marks the simplest DAG that is not rejected." if ranking.surviving_rows else ""
    key = key or "* marks the closest DAG."
    if any(estimate(row.joint) for _, row in leaders):
        key += (
            " Where a p-value is the smallest that its resamples can give, a rough estimate of "
            "the true one breaks the tie."
        )
    if stopped := [row for row in ranking.rows if row.n_resamples < ranking.n_resamples]:
        key += (
            f" {len(stopped):,} DAGs stopped after {stopped[0].n_resamples} resamples, "
            "when their verdict was settled."
        )
    return "\n".join([*lines, "", paragraph(key)])


def _ranking_advice(ranking: "Ranking") -> list[str]:
    best, n_left = ranking.best_row, len(ranking.surviving_rows)
    shown = f"    {edge_text(best.graph)}  (p = {format_pvalue(best.joint.pvalue)})"
    level = format_level(ranking.alpha)
    if not n_left:
        unlisted = "" if ranking.exhaustive else "the right DAG is not on the list; "
        return [
            f"No DAG fits: all {len(ranking.rows):,} are rejected at the {level} level. "
            f"The closest is\n{shown}",
            f"This can mean that {unlisted}{OTHER_CAUSES}. Treat the closest DAG as a lead and "
            "not as a finding: add the variables that you suspect are missing, and rank again.",
        ]
    if best.verdict == "inconclusive":
        return ["These data cannot settle which DAG fits. Act on the note above, and rank again."]
    count = f"{n_left:,} of the {len(ranking.rows):,} DAGs"
    if n_left == 1:
        return [
            f"{count} is not rejected at the {level} level:\n{shown}",
            "Use it as your working model. It is consistent with the data, which is not proof: "
            "the ranking assumes that no unmeasured variable drives several of these.",
        ]
    simplest = f"{count} are not rejected at the {level} level. The simplest is\n{shown}"
    if not best.graph.edges:
        advice = "These data give no reason to draw any edge; a weak one would take more rows."
    elif len(ranking.shared_edges) == len(best.graph.edges):
        advice = "Use it as your working model: the others only add edges that it does not need."
    elif ranking.shared_edges:
        advice = (
            f"All of them contain {arrow_text.write(ranking.shared_edges)}. Build on that, and "
            "settle the other edges with subject knowledge, an experiment or more rows."
        )
    else:
        advice = (
            "They have no edge in common, so these data settle no arrow. Choose among them with "
            "subject knowledge, an experiment or more rows."
        )
    return [simplest, advice]


def ranking_report(ranking: "Ranking") -> str:
    nodes = ", ".join(map(arrow_text.quote, ranking.best_row.graph.nodes))
    title = f"{len(ranking.rows):,} DAGs on {nodes}, ranked on {ranking.n_rows:,} rows."
    *finding, advice = _ranking_advice(ranking)
    body = "\n\n".join(
        [f"{paragraph(title)}\n{paragraph(_method(ranking))}", _table(ranking), *finding]
    )
    return sections(body, ranking.notes, advice)
