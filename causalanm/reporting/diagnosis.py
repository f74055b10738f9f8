"""A diagnosis in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import NO_BREAK, Block, Figure, Paragraph, Table
from causalanm.reporting.wording import (
    format_pvalue,
)
from causalanm.resampling.verdicts import verdict_of
from causalanm.spelling import option

if TYPE_CHECKING:
    from causalanm.verification.diagnosis import Diagnosis, Edit
    from causalanm.verification.symptoms import Symptom

_MOST_SHOWN = 8


def _table(title: str, rows: Sequence[tuple[float, *tuple[str, ...]]]) -> list[Block]:
    """Each row is a p-value and its other cells. Without rows, the title goes too."""
    if not rows:
        return []
    n_hidden = len(rows) - _MOST_SHOWN
    table = Table(
        [[f"p = {format_pvalue(pvalue)}", *cells] for pvalue, *cells in rows[:_MOST_SHOWN]],
        footer=f"... and {n_hidden} more" if n_hidden > 0 else "",
        align="<",
        first_width=len("p = 0.00012"),
        indented=True,
        attached=True,
    )
    return [Paragraph(title), table]


def _edits(title: str, edits: "Sequence[Edit]") -> list[Block]:
    return _table(title, [(edit.pvalue, str(edit), f"({edit.verdict})") for edit in edits])


def _symptom_text(symptom: "Symptom") -> str:
    node, parents = quote(symptom.node), " and ".join(map(quote, symptom.parents))
    if symptom.kind == "interaction":
        return f"{parents} interact in their effect on {node}"
    return f"the spread of {node} changes with {parents}"


def _unbroken(edit: "Edit") -> str:
    return str(edit).replace(" ", NO_BREAK)


def _advice(diagnosis: "Diagnosis") -> str:
    repairs, looks_like = diagnosis.repairs, diagnosis.looks_like
    pvalue, alpha = diagnosis.location_scale_pvalue, diagnosis.verification.alpha
    spread_passes = pvalue is not None and verdict_of(pvalue, alpha) != "rejected"
    flexible = option("noise", "location-scale")
    if looks_like in ("missing edge", "reversed edge"):
        rival = f"Or keep the DAG, which also passes with {flexible}. " if spread_passes else ""
        return (
            f"This looks like a {looks_like}. If it makes sense in your field, "
            f"{_unbroken(repairs[0])}. {rival}The edit was chosen on these data, so confirm it on "
            "fresh ones."
        )
    if looks_like == "changing spread" and spread_passes:
        return (
            "This looks like changing spread, and not like a wrong arrow: the DAG passes once the "
            f"size of the noise may vary. Keep the DAG, and use {flexible}."
        )
    pair = diagnosis.dependences[0].nodes if diagnosis.dependences else ()
    who = " and ".join(map(quote, pair)) or "several of these variables"
    hidden = f"A hidden common cause of {who} is possible: measure and add what you suspect."
    remedy = f" Let each node have its own family, with {option('noise', 'auto')}."
    if diagnosis.verification.noise == "auto" or not diagnosis.symptoms:
        remedy = ""
    if looks_like == "several faults":
        return (
            "No single edit repairs this DAG, so it has more than one fault. If it makes sense in "
            f"your field, {_unbroken(repairs[0])}, which helps most, and verify again."
            f"{remedy} {hidden}"
        )
    if diagnosis.symptoms:
        return (
            f"No single edit helps. It looks as if {_symptom_text(diagnosis.symptoms[0])}, which "
            f"can reject a DAG whose arrows are right.{remedy} {hidden}"
        )
    return f"No single edit helps. {hidden}"


def _faults(diagnosis: "Diagnosis") -> list[Block]:
    pairs = [(each.pvalue, " and ".join(map(quote, each.nodes))) for each in diagnosis.dependences]
    symptoms = [(each.pvalue, _symptom_text(each)) for each in diagnosis.symptoms]
    spread = [] if (p := diagnosis.location_scale_pvalue) is None else [(p, "the DAG as it stands")]
    no_pair = Paragraph("No pair stands out: the misfit is weak, or spread over several variables.")
    return [
        *(_table("What the DAG leaves unexplained is related in these pairs:", pairs) or [no_pair]),
        *_table("Signs that the fitted form does not suit the data:", symptoms),
        *_table("With changing spread allowed for:", spread),
        *_edits("Single edits that help, each verified again:", diagnosis.repairs),
    ]


def diagnosis_report(diagnosis: "Diagnosis") -> list[Block]:
    if diagnosis.verification.verdict == "inconclusive":
        return [Paragraph("There is nothing to diagnose until the verdict is settled.")]
    figure = Figure(diagnosis.plot)
    if diagnosis.verification.rejected:
        return [*_faults(diagnosis), figure, Paragraph(_advice(diagnosis))]
    if not diagnosis.needless:
        return [figure, Paragraph("The DAG needs all of its edges.")]
    advice = "Remove them one at a time, and verify again: two edges can stand in for each other."
    needless = _edits("Edges that the DAG does not need:", diagnosis.needless)
    return [*needless, figure, Paragraph(advice)]
