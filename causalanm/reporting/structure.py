"""Conditional tests and structure checks in words."""

from typing import TYPE_CHECKING

from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing
from causalanm.reporting.wording import (
    TEST_NAMES,
    UNSETTLED,
    dag_line,
    format_pvalue,
    headline,
    more_rows,
)

if TYPE_CHECKING:
    from causalanm.independence.conditional.testing import ConditionalResult
    from causalanm.verification.structure_check import Implication, StructureCheck

_MOST_SHOWN, _HOLDING_SHOWN = 25, 8
SLIGHT, STRONG = 0.1, 0.3


def _given(statement: "ConditionalResult | Implication") -> str:
    return f" given {', '.join(map(quote, statement.given))}" if statement.given else ""


def statement_text(statement: "ConditionalResult | Implication") -> str:
    return f"{quote(statement.x)} and {quote(statement.y)}{_given(statement)}"


def size_text(strength: float) -> str:
    word = "slight" if strength < SLIGHT else "moderate" if strength < STRONG else "strong"
    return f"{word} (strength {strength:.2f}, on a scale of 0 to 1)"


def _method(result: "ConditionalResult | StructureCheck") -> Paragraph:
    return Paragraph(
        f"Method: {TEST_NAMES[result.test]}, on {result.n_rows:,} rows, with "
        f"{result.n_resamples:,} resamples.",
        attached=True,
        role="method",
    )


def _conditional_advice(result: "ConditionalResult") -> str:
    if result.verdict == "inconclusive":
        return UNSETTLED
    among = " among rows that are alike in what is given" if result.given else ""
    if not result.rejected:
        return f"No link was found{among}. A weak one could still show with more rows."
    both = " or the two both cause a column that is given," if result.given else ""
    return (
        f"The two are related{among}, and the link is {size_text(result.strength)}. One may cause "
        f"the other,{both} or something that is not given may cause both."
    )


def conditional_report(result: "ConditionalResult") -> list[Block]:
    pair = f"{quote(result.x)} and {quote(result.y)}"
    return [
        Paragraph(f"Hypothesis: {pair} are independent{_given(result)}."),
        _method(result),
        Paragraph(headline(result), attached=True, role="finding"),
        *closing(result.notes, _conditional_advice(result)),
    ]


def _structure_advice(check: "StructureCheck") -> str:
    if check.verdict == "inconclusive":
        return UNSETTLED
    if not check.rejected:
        return (
            "No missing edge was found. A weak one could show with more rows, and causes that act "
            "only together would not show in these pairs. This says little "
            "of the arrows' directions: DAGs with the same links often imply the same."
        )
    worst = check.violations[0]
    trivial = " A link so slight may not matter for your purpose." * all(
        each.strength < SLIGHT for each in check.violations
    )
    return (
        "The DAG lacks a link; no formula was assumed to find that. It implies no link between "
        f"{statement_text(worst)}, and the data have one that is {size_text(worst.strength)}."
        f"{trivial} An edge may be missing between them, a hidden cause may drive both, or an "
        "arrow on a path between them may point the wrong way."
    )


def structure_report(check: "StructureCheck") -> list[Block]:
    if not check.statements and check.verdict == "inconclusive":
        advice = "Check a part of this DAG at a time."
        return [dag_line(check.graph), *closing(check.notes, advice)]
    if not check.statements:
        nothing = (
            "This DAG implies no independence, as no set of columns separates any two of its "
            "nodes. So no data could fail this check."
        )
        return [dag_line(check.graph), *closing(check.notes, nothing)]
    n_failing, n_statements = len(check.violations), len(check.statements)
    shown = check.statements[: min(_MOST_SHOWN, n_failing + _HOLDING_SHOWN)]
    rows = [
        [
            format_pvalue(s.pvalue),
            f"{s.strength:.2f}",
            "fails" if i < n_failing else "" if s.tested else "untested",
            statement_text(s),
        ]
        for i, s in enumerate(shown)
    ]
    table = Table(
        rows,
        header=["p-value", "strength", "", "should be unrelated"],
        footer=more_rows(n_statements - len(shown)),
        align=">><",
    )
    allowance = Paragraph(f"Each p-value allows for there being {n_statements:,} statements.")
    return [
        dag_line(check.graph),
        _method(check),
        Paragraph(headline(check), attached=True, role="finding"),
        table,
        *([allowance] if n_statements > 1 else []),
        Figure(check.plot),
        *closing(check.notes, _structure_advice(check)),
    ]
