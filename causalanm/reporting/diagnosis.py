"""A diagnosis in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import NO_BREAK, Block, Figure, Paragraph, Table
from causalanm.reporting.wording import (
    format_pvalue,
    verdict_text,
)
from causalanm.resampling.verdicts import verdict_of
from causalanm.spelling import option, spelled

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
    if not edits:
        return []
    rows = [[verdict_text(edit.verdict, edit.reason), _unbroken(edit)] for edit in edits]
    return [Paragraph(title), Table(rows, align="<", indented=True, attached=True, wrapped=True)]


def _symptom_text(symptom: "Symptom") -> str:
    node, parents = quote(symptom.node), " and ".join(map(quote, symptom.parents))
    if symptom.kind == "interaction":
        return f"{parents} interact in their effect on {node}"
    return f"the spread of {node} changes with {parents}"


def _unbroken(edit: "Edit") -> str:
    return ", ".join(str(change).replace(" ", NO_BREAK) for change in edit.changes)


def _outcome(edit: "Edit") -> str:
    if edit.verdict == "not rejected":
        return "The DAG then passes."
    if edit.reason == "form":
        return "No link is then found missing, though the arrows cannot be checked."
    if edit.verdict == "inconclusive":
        return "The verdict is then inconclusive, and its note will say why."
    return "The DAG is then still rejected, so verify and diagnose it again."


def _repair_advice(diagnosis: "Diagnosis") -> str:
    barred = "".join(
        f" Your knowledge allows no link between {' and '.join(map(quote, pair))}, yet the data "
        "have one: check the knowledge, and how the rows were chosen."
        for pair in diagnosis.barred[:1]
    )
    if diagnosis.looks_like == "missing target":
        worst = diagnosis.unnamed_changes[0]
        return (
            f"This looks like a missing target: {quote(worst.x)} behaves differently where "
            f"{worst.y}, beyond what its causes explain. Name it as a target there, add any cause "
            "of it that the DAG lacks, or leave the targets out, so that they are found."
        )
    if not diagnosis.repairs:
        return barred.strip() or "No edit was found that helps. Search with discover."
    best, *others = diagnosis.repairs
    article = "" if diagnosis.looks_like == "several faults" else "a "
    opening = f"This looks like {article}{diagnosis.looks_like}."
    actions, remarks = {change.action for change in best.changes}, ""
    if "confound" in actions:
        remarks += (
            " A double arrow says only that two columns are related, by a hidden cause or by the "
            "design. If you know that one causes the other, draw that."
        )
    if "add" in actions and (best.verdict != "not rejected" or others or len(best.changes) > 1):
        remarks += (
            " A new arrow only points the way that the data lean; turn it if you know better."
        )
    models = diagnosis.verification.models
    drawn = (each.arrow[1] for each in best.changes if each.action in ("add", "reverse"))
    if roots := [name for name in dict.fromkeys(drawn) if not models[name].parents]:
        exogenous = spelled(python="Knowledge(exogenous=)", command="--exogenous")
        remarks += (
            f" This gives {' and '.join(map(quote, roots))} a cause. If none is possible, as with "
            f"an age or a randomised input, say so with {exogenous}."
        )
    return (
        f"{opening} If it makes sense in your field, {_unbroken(best)}. {_outcome(best)}{remarks} "
        f"The edit was chosen on these data, so confirm it on fresh ones.{barred}"
    )


def _form_advice(diagnosis: "Diagnosis") -> str:
    default, symptoms = diagnosis.by_default, diagnosis.symptoms
    cause = f" It looks as if {_symptom_text(symptoms[0])}." if symptoms else ""
    if default is None:
        return (
            f"No edit is called for.{cause} An effect that none of the fitted families follows "
            "would look like this, and so would a hidden cause of two nodes that the DAG joins."
        )
    pvalue, alpha = diagnosis.location_scale_pvalue, diagnosis.verification.alpha
    spread = ""
    if pvalue is not None and verdict_of(pvalue, alpha) != "rejected":
        spread = f" The DAG passes with {option('noise', 'location-scale')}."
    defaults = (
        f"With the defaults for {option('noise')}, {option('regressor')} and {option('null')}"
    )
    outcome = "the DAG passes, which does not prove its arrows"
    if default.verdict != "not rejected":
        outcome = "the verdict is inconclusive"
    return (
        f"The formula may be at fault, so no edit is called for.{cause}{spread} {defaults}, "
        f"{outcome}."
    )


def _faults(diagnosis: "Diagnosis") -> list[Block]:
    pairs = [(each.pvalue, " and ".join(map(quote, each.nodes))) for each in diagnosis.dependences]
    changes = [(s.pvalue, f"{quote(s.x)}, where {s.y}") for s in diagnosis.unnamed_changes]
    symptoms = [(each.pvalue, _symptom_text(each)) for each in diagnosis.symptoms]
    spread = [] if (p := diagnosis.location_scale_pvalue) is None else [(p, "the DAG as it stands")]
    return [
        *_table("What the DAG leaves unexplained is related in these pairs:", pairs),
        *_table("Mechanisms that change where they should not:", changes),
        *_table("Signs that the fitted form does not suit the data:", symptoms),
        *_table("With changing spread allowed for:", spread),
        *_edits("Edits to choose from, each after the verdict that it gets:", diagnosis.repairs),
    ]


def diagnosis_report(diagnosis: "Diagnosis") -> list[Block]:
    if diagnosis.verification.verdict == "inconclusive" and not diagnosis.looks_like:
        return [Paragraph("There is nothing to diagnose until the verdict is settled.")]
    needless = _edits("Edges of which a direct test finds no sign:", diagnosis.needless)
    advice = []
    if diagnosis.looks_like:
        of_form = diagnosis.looks_like in ("form", "changing spread", "interaction")
        advice.append(_form_advice(diagnosis) if of_form else _repair_advice(diagnosis))
    if needless:
        advice.append(
            "You may remove those edges one at a time, verifying again: two can stand in for each "
            "other. A weak effect can go unseen, so keep any that you have reason to expect."
        )
    closing = " ".join(advice) or "No edge of the DAG was found needless."
    return [
        *_faults(diagnosis),
        *needless,
        Figure(diagnosis.plot),
        Paragraph(closing, role="advice"),
    ]
