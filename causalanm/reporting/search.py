"""Searches and orientations in words."""

from typing import TYPE_CHECKING

from causalanm.graphs.formats.arrow_text import write_path
from causalanm.graphs.formats.listing import common_cause
from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing, listed
from causalanm.reporting.mechanisms import fitted_blocks, target_blocks
from causalanm.reporting.verification import answers
from causalanm.reporting.wording import (
    format_pvalue,
    noise_name,
    other_causes,
    verdict_text,
)
from causalanm.spelling import spelled

if TYPE_CHECKING:
    from causalanm.graphs.dag import Edge
    from causalanm.search.discovery import Discovery
    from causalanm.search.findings import EdgeFinding
    from causalanm.search.orientation import Orientation

_METHODS = {
    "exact": "exact search for the best order",
    "local": "local search for the best order",
    "resit": "RESIT",
}
_GROUNDS = {
    "knowledge": "knowledge",
    "time": "time",
    "environment": "an environment",
    "collider": "a collider",
    "noise": "its noise",
}
_MEANINGS = {
    "environment": "An environment settles an edge if its change reaches the effect but not the "
    "cause, or reaches the effect only through the cause.",
    "collider": "In a collider, two causes are unrelated until their common effect is held fixed.",
    "noise": "Noise settles an edge if only that direction explains the scatter well, provided "
    "that nothing unmeasured drives both ends.",
}
# Edges outside the DAG are listed if at least this share of the subsamples has them.
_NOTABLE_SHARE = 0.3


def _edge_cells(edge: "Edge", finding: "EdgeFinding") -> list[str]:
    strength = f"{finding.strength:.2f}"
    if finding.ground is None:
        return [" -- ".join(map(quote, edge)), strength, f"undecided, leans {write_path(edge)}"]
    direction = f"settled by {_GROUNDS[finding.ground]}"
    if finding.follows_from:
        direction = f"settled, as it follows from {write_path(finding.follows_from)}"
    return [write_path(edge), strength, direction]


def _edge_table(result: "Discovery") -> Table:
    rows = []
    for edge in result.all_edges:
        share = result.support(edge)
        if edge in result.edges:
            cells = _edge_cells(edge, result.edges[edge])
        elif share >= _NOTABLE_SHARE and edge[::-1] not in result.undecided:
            cells = [write_path(edge), "", "not in the DAG"]
        else:
            continue
        rows.append([*cells, f"{share:.0%}"] if result.n_subsamples else cells)
    for pair in result.confounded:
        cells = [" <-> ".join(map(quote, pair)), "", "a hidden common cause"]
        share = result.stability.get((common_cause(pair), pair[0]), 0.0)
        rows.append([*cells, f"{share:.0%}"] if result.n_subsamples else cells)
    if not rows:
        return Table([["(no edges)"]], indented=True)
    header = ["edge", "strength", "direction"]
    if result.n_subsamples:
        header.append(f"in {result.n_subsamples} halves")
    return Table(rows, header=header, align="<><", indented=True)


def _key(result: "Discovery") -> list[Block]:
    grounds = {finding.ground for finding in result.edges.values() if not finding.follows_from}
    meanings = [meaning for ground, meaning in _MEANINGS.items() if ground in grounds]
    strength = (
        "Strength runs from 0 to 1, like a correlation with the other causes held fixed. Only a "
        "direction is ever settled: the link itself may still be indirect."
    )
    sentences = [strength, *meanings] if result.edges else []
    if result.confounded:
        sentences.append(
            "A double arrow joins two columns that are related in a way that an arrow explains "
            "worse than something unmeasured does. It is a lead, and never settled."
        )
    elif result.hidden:
        sentences.append("No hidden common cause was found, though not every one can show.")
    return [Paragraph(" ".join(sentences))] if sentences else []


def _discovery_advice(result: "Discovery") -> str:
    settle = " Settle the undecided edges with subject knowledge or an experiment."
    checked, flag = result.verification, spelled(python="hidden=True", command="--hidden")
    misfit = checked and checked.fails_a_test and checked.reason != "direction"
    look = f" To look for hidden common causes, use discover with {flag}."
    return "".join(
        [
            _advice_on_the_verdict(result),
            look if misfit and not result.hidden else "",
            settle if result.undecided else "",
        ]
    )


def _advice_on_the_verdict(result: "Discovery") -> str:
    if result.verification is None:
        return "This DAG has not been tested. Verify it before you rely on it."
    if result.verification.reason == "structure":
        return (
            "Even the best DAG that the search found lacks a link, which may be a hidden common "
            "cause. Treat the edges of the columns named above as leads and not as findings, and "
            "verify this DAG for a diagnosis of what to change."
        )
    if result.verification.reason == "direction":
        return (
            "The DAG that the search found is rejected for some of its arrows. Treat those as "
            "leads and not as findings, and verify this DAG for a diagnosis of what to change."
        )
    if result.verification.reason == "form":
        return (
            "No missing link was found, but some node's formula does not fit. This can mean that "
            f"{other_causes(result.verification.noise)}. An edge is settled by its noise only "
            "where its own fit passes."
        )
    if result.verification.rejected:
        return (
            "Nothing that the search found fits: even its best DAG is rejected. This can mean "
            f"that {other_causes(result.verification.noise)}. Treat the edges as leads and not as "
            "findings, and verify this DAG for a diagnosis of where it fails."
        )
    if result.verification.verdict == "inconclusive":
        return "These data cannot settle whether this DAG fits. Act on the note above."
    return (
        "The data are consistent with this DAG, but a p-value after a search is optimistic. "
        "Use it as a working model, and confirm it on fresh data."
    )


def discovery_report(result: "Discovery") -> list[Block]:
    n_edges, n_columns = len(result.edges) + len(result.confounded), len(result.summary)
    lags = f", with lags up to {result.lags}" if result.lags else ""
    title = Paragraph(
        f"{n_edges} {'edge' if n_edges == 1 else 'edges'} among {n_columns} "
        f"{'variable' if n_columns == 1 else 'variables'}{lags}, found on {result.n_rows:,} rows "
        f"by {_METHODS[result.method]}.",
        role="finding",
    )
    blocks: list[Block] = [title, _edge_table(result), *_key(result), Figure(result.plot)]
    blocks += target_blocks(result.environments, result.changes)
    if result.verification:
        if result.verification.noise == "auto":
            blocks += fitted_blocks(result.verification.model)
        blocks += [
            Paragraph(result.verification.headline, role="finding"),
            *answers(result.verification),
        ]
    return [*blocks, *closing(result.all_notes, _discovery_advice(result))]


def orientation_report(result: "Orientation") -> list[Block]:
    verdict = result.verdict
    leaning = f"The data lean towards {write_path(result.edge)}, which is only a hint."
    if verdict == "both fit":
        advice = (
            f"These data cannot tell cause from effect. {leaning} Decide with subject "
            "knowledge, an experiment or more rows."
        )
    elif verdict == "neither fits":
        advice = (
            "A third variable may drive both, or the noise may enter in another way. "
            f"{leaning} Add the variables that you suspect, and search again."
        )
    elif verdict == "inconclusive":
        advice = (
            f"{leaning} See the note above, and decide with subject knowledge or an experiment."
        )
    else:
        verdict = " causes ".join(map(quote, result.edge))
        advice = "Only this direction fits. Rely on it if no third variable drives both."
        if any(
            test.pvalue > test.alpha
            for (own, _), test in result.verifications.items()
            if own != result.cause
        ):
            advice = (
                "A flexible fit gives the reverse a high p-value too, but explains the data "
                "clearly worse. Rely on this direction if no third variable drives both."
            )
    tests = [
        [
            f"p = {format_pvalue(test.pvalue)}",
            f"{test.graph}, {noise_name(test)}",
            f"({verdict_text(test.verdict, test.reason)})",
        ]
        for _, test in sorted(result.verifications.items())
    ]
    return [
        *listed(f"Verdict: {verdict}.", tests),
        Figure(result.plot),
        *closing(result.notes, advice),
    ]
