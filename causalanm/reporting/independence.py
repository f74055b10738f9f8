"""Independence tests, dependent subsets and measures of dependence in words."""

from typing import TYPE_CHECKING

from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing
from causalanm.reporting.wording import (
    TEST_NAMES,
    UNSETTLED,
    format_level,
    format_pvalue,
    headline,
    more_rows,
)
from causalanm.spelling import spelled

if TYPE_CHECKING:
    from causalanm.independence.measures.overview import DependenceMeasures
    from causalanm.independence.results import IndependenceResult
    from causalanm.independence.subsets import DependentSubsets, Subset

_MOST_SUBSETS_SHOWN = 25


def _independence_advice(result: "IndependenceResult") -> str:
    if result.verdict == "inconclusive":
        return UNSETTLED
    if not result.rejected:
        return (
            "No dependence was found. You can go on treating these variables as unrelated, "
            "though a weak link could still show with more rows."
        )
    clearest = ""
    if result.strongest_pair:
        clearest = ", most clearly {} and {}".format(*result.strongest_pair)
    subsets = spelled(python="dependent_subsets", command="--subsets")
    return (
        f"These variables are related{clearest}. Do not treat them as independent; to learn "
        f"which ones, look for dependent subsets ({subsets}), and for what may cause what, "
        "rank the DAGs on them."
    )


def independence_report(result: "IndependenceResult") -> list[Block]:
    null = f"{result.method} approximation"
    if result.n_resamples:
        null = f"{result.n_resamples:,} {result.method} resamples"
    method = f"Method: {TEST_NAMES[result.test]} on {result.n_rows:,} rows, {null}."
    blocks: list[Block] = [
        Paragraph(f"Hypothesis: {', '.join(map(str, result.variables))} are jointly independent."),
        Paragraph(method, attached=True, role="method"),
        Paragraph(headline(result), attached=True, role="finding"),
    ]
    if len(result.steps) > 1:
        steps = [[f"p = {format_pvalue(step.pvalue)}", step.label] for step in result.steps]
        blocks.append(Table(steps, indented=True, attached=True))
    return [*blocks, *closing(result.notes, _independence_advice(result))]


def _subsets_advice(found: "list[Subset]") -> str:
    if not found:
        return (
            "No subset stands out. Any dependence is weak or spread over many variables, and "
            "locating it would take more rows."
        )
    advice = f"The clearest dependence is among {found[0]}; start by looking at those together."
    if joint := [row for row in found if len(row.variables) > 2]:
        advice += (
            f" No link shows between any two of {joint[0]}, only when all are taken together, "
            "so checking them in pairs would mislead."
        )
    return advice


def subsets_report(result: "DependentSubsets") -> list[Block]:
    searched = Paragraph(
        f"Subsets of up to {result.max_size} variables searched: {len(result.rows):,}. The chance "
        f"of any false finding is at most {format_level(result.alpha)}."
    )
    if result.verdict == "inconclusive":
        return [searched, *closing(result.notes, UNSETTLED)]
    blocks: list[Block] = [searched]
    if found := [row for row in result.rows if row.smallest]:
        shown = found[:_MOST_SUBSETS_SHOWN]
        table = Table(
            [[format_pvalue(row.pvalue), str(len(row.variables)), str(row)] for row in shown],
            header=["p-value", "size", "smallest dependent subsets"],
            footer=more_rows(len(found) - len(shown)),
            align=">>",
        )
        blocks.append(table)
    return [*blocks, Figure(result.plot), *closing(result.notes, _subsets_advice(found))]


def measures_report(result: "DependenceMeasures") -> list[Block]:
    rows = [[f"{value:.4f}", name] for name, value in result.values.items()]
    advice = "All are near 0 under independence. They measure strength, and are not tests."
    return [Table(rows, align=">", first_width=9), *closing(result.notes, advice)]
