"""A diagnosis in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from causalanm.graphs.formats.arrow_text import quote
from causalanm.resampling.verdicts import NO_BREAK, format_pvalue, paragraph, verdict_of
from causalanm.verification.symptoms import Symptom

if TYPE_CHECKING:
    from causalanm.verification.diagnosis import Diagnosis, Edit

_MOST_SHOWN = 8
_LOCATION_SCALE = '--noise location-scale (noise="location-scale")'


def _table(title: str, rows: Sequence[tuple[float, str]]) -> list[str]:
    lines = [f"    p = {format_pvalue(pvalue):<8} {text}" for pvalue, text in rows[:_MOST_SHOWN]]
    more = [f"    ... and {len(rows) - len(lines)} more"] * (len(rows) > len(lines))
    return ["\n".join([paragraph(title), *lines, *more])] * bool(rows)


def _edits(title: str, edits: "Sequence[Edit]") -> list[str]:
    return _table(title, [(edit.pvalue, f"{edit}  ({edit.verdict})") for edit in edits])


def _symptom_text(symptom: Symptom) -> str:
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
    if looks_like in ("missing edge", "reversed edge"):
        rival = f"Or keep the DAG, which also passes with {_LOCATION_SCALE}. " * spread_passes
        return (
            f"This looks like a {looks_like}. If it makes sense in your field, "
            f"{_unbroken(repairs[0])}. {rival}The edit was chosen on these data, so confirm it on "
            "fresh ones."
        )
    if looks_like == "changing spread" and spread_passes:
        return (
            "This looks like changing spread, and not like a wrong arrow: the DAG passes once the "
            f"size of the noise may vary. Keep the DAG, and use {_LOCATION_SCALE}."
        )
    pair = diagnosis.dependences[0].nodes if diagnosis.dependences else ()
    who = " and ".join(map(quote, pair)) or "several of these variables"
    hidden = f"A hidden common cause of {who} is possible: measure and add what you suspect."
    if looks_like == "several faults":
        shape = (
            " As the additive form fails too, try logarithms of positive, skewed columns."
            if diagnosis.symptoms
            else ""
        )
        return (
            "No single edit repairs this DAG, so it has more than one fault. If it makes sense in "
            f"your field, {_unbroken(repairs[0])}, which helps most, and verify again."
            f"{shape} {hidden}"
        )
    if diagnosis.symptoms:
        return (
            f"No single edit helps. It looks as if {_symptom_text(diagnosis.symptoms[0])}, which "
            "can reject a DAG whose arrows are right. Try logarithms of positive, skewed columns, "
            f"or a regressor that allows for interactions. {hidden}"
        )
    return f"No single edit helps. {hidden}"


def diagnosis_report(diagnosis: "Diagnosis") -> str:
    if diagnosis.verification.verdict == "inconclusive":
        return "There is nothing to diagnose until the verdict is settled."
    if not diagnosis.verification.rejected:
        advice = (
            "Remove them one at a time, and verify again: two edges can stand in for each other."
        )
        needless = _edits("Edges that the DAG does not need:", diagnosis.needless)
        return "\n\n".join([*needless, advice]) if needless else "The DAG needs all of its edges."
    pairs = [(each.pvalue, " and ".join(map(quote, each.nodes))) for each in diagnosis.dependences]
    symptoms = [(each.pvalue, _symptom_text(each)) for each in diagnosis.symptoms]
    spread = [] if (p := diagnosis.location_scale_pvalue) is None else [(p, "the DAG as it stands")]
    return "\n\n".join(
        [
            *(
                _table("What the DAG leaves unexplained is related in these pairs:", pairs)
                or ["No pair stands out: the misfit is weak, or spread over several variables."]
            ),
            *_table("Signs that the additive form does not fit:", symptoms),
            *_table("With changing spread allowed for:", spread),
            *_edits("Single edits that help, each verified again:", diagnosis.repairs),
            paragraph(_advice(diagnosis)),
        ]
    )
