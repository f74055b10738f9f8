"""The blocks that a report is a list of. They hold content, and a renderer lays it out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import matplotlib.figure

NO_BREAK = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class Paragraph:
    """Unwrapped text. An `attached` block follows the one before it without a gap.

    A page puts a block with a `role` in a place of its own.
    """

    text: str
    _: KW_ONLY
    attached: bool = False
    role: Literal["finding", "method", "note", "advice"] | None = None


@dataclass(frozen=True)
class Table:
    """Rows of unpadded cells."""

    rows: Sequence[Sequence[str]]
    _: KW_ONLY
    header: Sequence[str] = ()
    footer: str = ""
    align: str = ""
    """A "<" or ">" for each of the leading columns. The cells of the other columns run on."""
    first_width: int = 0
    """The least width of the first column in characters, so that several tables line up."""
    wrapped: bool = False
    """Whether the last column holds prose, which may take several lines."""
    indented: bool = False
    attached: bool = False


@dataclass(frozen=True)
class Figure:
    """A figure, drawn only by a renderer that can show it."""

    draw: "Callable[[], matplotlib.figure.Figure]"
    caption: str = ""


Block = Paragraph | Table | Figure


@dataclass(frozen=True)
class Page:
    """What a page has beside a report's blocks. `sections` go by their headings."""

    title: str
    data: str
    """The rows and columns that were used."""
    methods: str
    seed: int | None
    findings: Sequence[str] = ()
    """For a report that has no block with that role."""
    sections: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    notes: Sequence[str] = ()


def listed(title: str, rows: Sequence[Sequence[str]]) -> list[Block]:
    """A sentence, and the rows that it introduces."""
    return [Paragraph(title), Table(rows, indented=True, attached=True)]


def closing(notes: Sequence[str], advice: str) -> list[Block]:
    """How a report ends: any notes, and last what to do."""
    return [*(Paragraph(note, role="note") for note in notes), Paragraph(advice, role="advice")]
