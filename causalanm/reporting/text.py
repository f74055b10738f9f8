"""A report's blocks as plain text."""

import textwrap
from collections.abc import Iterable

from causalanm.reporting.blocks import NO_BREAK, Block, Figure, Paragraph, Table

_WIDTH = 92
_INDENT, _GAP = "    ", "  "


def _paragraph(paragraph: Paragraph) -> str:
    """Wrapped, with names and arrows left whole."""
    text = f"Note: {paragraph.text}" if paragraph.role == "note" else paragraph.text
    text = text.replace(" -> ", f"{NO_BREAK}->{NO_BREAK}")
    lines = textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)
    return lines.replace(NO_BREAK, " ")


def _table(table: Table) -> str:
    rows = [table.header, *table.rows] if table.header else table.rows
    columns = [list(column) for column in zip(*rows, strict=True)]
    for index, (column, side) in enumerate(zip(columns, table.align, strict=False)):
        width = max(table.first_width if index == 0 else 0, *map(len, column))
        columns[index] = [f"{cell:{side}{width}}" for cell in column]
    lines = [_GAP.join(row).rstrip() for row in zip(*columns, strict=True)]
    if table.wrapped:
        hanging = " " * sum(len(column[0] + _GAP) for column in columns[:-1])
        wrap = textwrap.TextWrapper(
            _WIDTH - len(_INDENT), subsequent_indent=hanging[: _WIDTH // 3], break_on_hyphens=False
        )
        lines = [part.replace(NO_BREAK, " ") for line in lines for part in wrap.wrap(line)]
    if table.footer:
        lines.append(table.footer)
    return "\n".join(_INDENT + line if table.indented else line for line in lines)


def as_text(report: Iterable[Block]) -> str:
    """The paragraphs and tables of `report`. Figures are left out."""
    text = ""
    for block in report:
        if isinstance(block, Figure):
            continue
        if text:
            text += "\n" if block.attached else "\n\n"
        text += _paragraph(block) if isinstance(block, Paragraph) else _table(block)
    return text
