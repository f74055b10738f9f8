"""A verification in words. It ends with what to do next."""

from typing import TYPE_CHECKING

from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, closing
from causalanm.reporting.mechanisms import fitted_blocks, target_blocks
from causalanm.reporting.structure import SLIGHT, size_text, statement_text
from causalanm.reporting.wording import (
    dag_line,
    edge_text,
    format_level,
    format_pvalue,
    headline,
    joint_method,
    other_causes,
)

if TYPE_CHECKING:
    from causalanm.verification.verify import Verification

_MOST_NAMED = 3


def _a_change_leads(result: "Verification") -> bool:
    changes = result.structure.unnamed_changes
    return bool(changes) and changes[0] is result.structure.violations[0]


def verification_headline(result: "Verification") -> str:
    if result.noise != "auto":
        return headline(result)
    verdict = f"Verdict: {result.verdict} at the {format_level(result.alpha)} level"
    if result.reason == "structure" and _a_change_leads(result):
        return f"{verdict}: a mechanism changes in an environment that should leave it alone."
    return {
        "structure": f"{verdict}: the DAG lacks a link that the data have.",
        "direction": f"{verdict}, for the direction of its arrows.",
        "form": "Verdict: inconclusive: no missing edge was found, but the arrows could not be "
        "checked.",
        None: f"{verdict}.",
    }[result.reason]


def _where(result: "Verification") -> str:
    pair = result.strongest_pair
    return f", most clearly in {quote(pair[0])} and {quote(pair[1])}" if pair else ""


def _missing_edge(result: "Verification") -> str:
    check = result.structure
    if _a_change_leads(result):
        worst = check.violations[0]
        return (
            f"Perhaps, or a target is. Given its causes, {quote(worst.x)} should be as usual where "
            f"{worst.y}. The difference is {size_text(worst.strength)}, with p = "
            f"{format_pvalue(worst.pvalue)}."
        )
    if check.rejected:
        worst, *others = check.violated_pairs.values()
        named = "; ".join(f"{quote(s.x)} and {quote(s.y)}" for s in others[:_MOST_NAMED])
        more = f"; and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        return (
            f"Yes. The DAG implies no link between {statement_text(worst)}, and the data have one "
            f"that is {size_text(worst.strength)}, with p = {format_pvalue(worst.pvalue)}."
            + f" Other such pairs: {named}{more}."
            * bool(others)
        )
    if result.reason == "structure":
        return (
            "Yes. No two columns stand out, but taken together they are related "
            f"(p = {format_pvalue(result.pvalue)})."
        )
    if check.verdict == "inconclusive":
        return "None was found, but a full test without a formula was not possible."
    if not (count := len(check.statements)):
        return "There is no telling: this DAG implies no independence that the data could fail."
    tested = "in the one independence" if count == 1 else f"among the {count:,} independences"
    return f"None was found {tested} that the DAG implies (p = {format_pvalue(check.pvalue)})."


def _steadied(result: "Verification") -> str:
    """The targets that change in fewer environments under the rival."""
    theirs = result.model.edited(result.rival_graph or result.graph).changes
    changes = result.model.changes.items()
    return " and ".join(quote(n) for n, own in changes if len(theirs.get(n, ())) < len(own))


def _arrows(result: "Verification") -> str:
    pvalue = f"p = {format_pvalue(result.pvalue)}"
    if not result.n_resamples and result.reason is None:
        return "That could not be checked; the note below says why."
    if not any(model.parents for model in result.models.values()):
        joint = f" The joint test of the columns gives {pvalue}." * bool(result.n_resamples)
        return f"It has none between columns.{joint}"
    if result.reason == "structure":
        return (
            "That cannot be told while a link is missing. A reversed arrow can look like a missing "
            "link too."
            + f" The joint test of the residuals gives {pvalue}."
            * bool(result.n_resamples)
        )
    if result.rival_graph and (steadied := _steadied(result)):
        return (
            f"No. As they stand, the mechanism of {steadied} must change between the environments. "
            f"With an arrow turned, it takes fewer changes: {edge_text(result.rival_graph)}."
        )
    if result.rival_graph:
        return (
            f"No. With some of them turned, the DAG passes and explains the data decisively "
            f"better: {edge_text(result.rival_graph)}. As it stands, the joint test of its "
            f"residuals gives {pvalue}."
            + " A flexible fit can hide a wrong arrow from that test."
            * (result.pvalue > result.alpha)
        )
    if result.reason == "form":
        return (
            "That could not be checked. What the fits leave unexplained is still related"
            f"{_where(result)} ({pvalue}), but of the arrows that could be turned, none "
            "was found to give a DAG that passes and does decisively better."
        )
    if result.verdict == "inconclusive":
        return "That could not be checked; the note below says why."
    return f"Nothing speaks against them: the residuals pass the joint test ({pvalue})."


def _advice(result: "Verification") -> str:
    if result.reason == "form":
        return (
            "Nothing here tells you to change the DAG, and nothing confirms its arrows: they rest "
            f"on your subject knowledge. The test of the residuals also fails if "
            f"{other_causes(result.noise)}."
        )
    if result.verdict == "inconclusive":
        return "These data cannot settle whether this DAG fits. Act on the note above, and retry."
    if not result.rejected:
        return (
            "The data are consistent with this DAG. That does not prove it: other DAGs may fit as "
            "well, and a weak effect can go unseen. You can keep it as a working model; rank it "
            "against its rivals before you rely on the direction of an arrow."
        )
    if result.reason == "direction":
        return "Do not rely on the directions as they stand, unless you know them to be right."
    if result.reason == "structure":
        strengths = [each.strength for each in result.structure.violations]
        slight = "Links so slight may not matter for your purpose. " * (
            max(strengths or [1]) < SLIGHT
        )
        return f"This rejection rests on no formula. {slight}The diagnosis says what to change."
    return (
        "The data contradict this DAG with the model that you named: what it leaves unexplained "
        f"is still related{_where(result)}. An edge may be missing or reversed. Or "
        f"{other_causes(result.noise)}. "
        "The diagnosis tells a wrong formula from a wrong DAG."
    )


def answers(result: "Verification") -> list[Block]:
    """The two parts of the verdict, unless a model was asserted."""
    if result.noise != "auto":
        return []
    return [
        Paragraph(f"Is an edge missing? {_missing_edge(result)}", role="finding"),
        Paragraph(f"Are the arrows the right way round? {_arrows(result)}", role="finding"),
    ]


def verification_report(result: "Verification") -> list[Block]:
    size = f"Data: {result.n_rows:,} rows, {len(result.graph.observed)} variables."
    return [
        dag_line(result.graph),
        Paragraph(size, attached=True),
        Paragraph(joint_method(result), attached=True, role="method"),
        Paragraph(verification_headline(result), attached=True, role="finding"),
        *answers(result),
        *target_blocks(result.model.nodes.environments, result.model.changes),
        *(fitted_blocks(result.model) if result.noise == "auto" else ()),
        Figure(result.plot),
        *closing(result.notes, _advice(result)),
    ]
