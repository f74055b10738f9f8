"""What was fitted to a node, in plain words."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Paragraph, Table
from causalanm.reporting.wording import more_rows

if TYPE_CHECKING:
    from causalanm.model.structural import StructuralModel
    from causalanm.model.summary import Summary
    from causalanm.tables.environments import Environments

_MOST_SHOWN = 30
_SCALES = {
    "log": "on a log scale",
    "log-like": "on a log-like scale",
    "saturating": "levelling off at both ends",
    "concave": "levelling off towards the top",
    "other": "on a rescaled axis",
}
_TRENDS = {
    "rising": "rising with",
    "falling": "falling with",
    "peak": "rising and then falling with",
    "trough": "falling and then rising with",
    "mixed": "depending on",
    "flat": "on average not clearly changing with",
}


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _phrases(summary: "Summary") -> Iterator[str]:
    if summary.kind != "measurements":
        yield summary.kind
    subject = "" if summary.level is None else f"with the chance of {quote(summary.level)} "
    for trend, words in _TRENDS.items():
        if names := [quote(name) for name, own in summary.trends.items() if own == trend]:
            yield f"{subject}{words} {_and(names)}"
            subject = ""
    if summary.scale:
        yield _SCALES[summary.scale]
    for words, value in (("a floor", summary.floor), ("a ceiling", summary.ceiling)):
        if value is not None:
            yield f"with {words} at {value:.10g}"
    if summary.lump is not None:
        yield "with excess zeros" if summary.lump == 0 else f"with a lump at {summary.lump:.10g}"
    for name, places in summary.jumps.items():
        at = _and([f"{place:.10g}" for place in places])
        yield f"with {'a jump' if len(places) == 1 else 'jumps'} at {quote(name)} = {at}"
    if summary.pairs:
        yield "where " + _and([f"{quote(a)} interacts with {quote(b)}" for a, b in summary.pairs])
    elif summary.link:
        yield "where the causes' effects do not simply add up"
    if summary.spread:
        yield "with noise that changes in size"
    if summary.strata:
        yield "with a distribution of its own at each level"


def describe(summary: "Summary") -> str:
    return ", ".join(_phrases(summary)) if summary.trends else f"{summary.kind}, with no parents"


def fitted_blocks(model: "StructuralModel") -> list[Block]:
    """A line for each node that has parents."""
    effects = [each for each in model.models.values() if each.parents]
    if not effects:
        return []
    rows = [[f"{quote(each.node)}:", each.description] for each in effects[:_MOST_SHOWN]]
    footer = more_rows(len(effects) - len(rows))
    table = Table(rows, footer=footer, align="<", indented=True, attached=True, wrapped=True)
    return [Paragraph("What was fitted:"), table]


def target_blocks(
    environments: "Environments | None", changes: Mapping[Hashable, Sequence[Hashable]]
) -> list[Block]:
    """A line for each node whose mechanism differs between the environments."""
    if not environments:
        return []
    among = f"the {len(environments.column.levels)} environments of {quote(environments.name)}"
    if not changes:
        return [Paragraph(f"No mechanism was found to differ between {among}.")]
    rows = [[f"{quote(n)}:", f"in {_and(list(map(quote, own)))}"] for n, own in changes.items()]
    table = Table(rows, align="<", indented=True, attached=True, wrapped=True)
    return [Paragraph(f"Targets, whose mechanism differs between {among}:"), table]
