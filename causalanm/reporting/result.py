"""How every result shows itself: as text, as a page, and in a notebook."""

from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.text import as_text


class Result:
    def blocks(self) -> list[Block]:
        """The report, before it is laid out."""
        raise NotImplementedError

    def page(self) -> Page:
        """What a page adds to the report."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def to_html(self) -> str:
        """One self-contained page for a colleague, with its figures inside. Save it as UTF-8."""
        from causalanm.reporting.html import as_page

        return as_page(self)

    def _repr_html_(self) -> str:
        from causalanm.reporting.html import as_fragment

        return as_fragment(self.blocks())
