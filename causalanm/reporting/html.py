"""A report's blocks as HTML. The templates escape all text."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

import jinja2

import causalanm
from causalanm.reporting.blocks import NO_BREAK, Block, Figure, Paragraph

if TYPE_CHECKING:
    from causalanm.reporting.result import Result

# Twice a screen's usual dots to the inch, unless a side would then pass so many.
_DPI, _SCREEN_DPI, _MOST_DOTS = 170, 85, 4000
# These cannot be encoded, cannot be seen, or turn the text round them back to front.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _image(block: Figure) -> dict[str, Any]:
    figure, image = block.draw(), io.BytesIO()
    width, height = figure.get_size_inches()
    figure.savefig(image, format="png", dpi=min(_DPI, _MOST_DOTS / max(width, height)))
    return {
        "data": base64.b64encode(image.getvalue()).decode(),
        "width": round(_SCREEN_DPI * width),
        "caption": block.caption,
        "title": block.caption or figure.get_suptitle() or "A figure of the result",
    }


def _visible(value: object) -> object:
    if type(value) is not str:
        return value
    text = value.replace(NO_BREAK, " ")
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _runs(blocks: Iterable[Block]) -> list[tuple[str, list[Block]]]:
    return [(kind.__name__, list(own)) for kind, own in groupby(blocks, type)]


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("causalanm.reporting"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"image": _image, "runs": _runs}
    return templates


def _texts(blocks: Iterable[Block], role: str) -> list[str]:
    return [each.text for each in blocks if isinstance(each, Paragraph) and each.role == role]


def _body(blocks: Iterable[Block], but: Sequence[str]) -> list[Block]:
    return [each for each in blocks if not (isinstance(each, Paragraph) and each.role in but)]


def as_fragment(blocks: Iterable[Block]) -> str:
    """For a notebook, in the order of the text."""
    return _templates().get_template("fragment.html").render(blocks=list(blocks))


def as_page(result: "Result", **extras: "Result") -> str:
    """The findings come first. Each of `extras` gets a section under its name."""
    blocks, page = result.blocks(), result.page()
    further = {name.capitalize(): extra.blocks() for name, extra in extras.items()}
    everything = [*blocks, *(block for own in further.values() for block in own)]
    sections = {
        "The result in detail": _body(blocks, ("finding", "method", "note", "advice")),
        **{name: _body(own, ("note",)) for name, own in further.items()},
        **page.sections,
    }
    return (
        _templates()
        .get_template("page.html")
        .render(
            page=page,
            findings=[*page.findings, *_texts(blocks, "finding")],
            advice=_texts(blocks, "advice"),
            sections={heading: own for heading, own in sections.items() if own},
            notes=list(dict.fromkeys([*page.notes, *_texts(everything, "note")])),
            methods=_texts(blocks, "method"),
            version=causalanm.__version__,
        )
    )
