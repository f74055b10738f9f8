"""A column's labels: their order, and variants of one label that would pass for two."""

import html
import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from causalanm.errors import InputError

_TAGS = "a|b|i|u|s|p|br|em|strong|span|div|font|sub|sup|code|mark|small|big|del|ins|td|th|li|h[1-6]"
# HTML tags, terminal colours, Excel's escapes and variation selectors.
_MARKUP = re.compile(
    rf"</?(?:{_TAGS})(?:\s[^<>]*)?/?>|\x1b\[[\d;]*[A-Za-z]|_x00[01][\dA-F]_|[\ufe00-\ufe0f]",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`|~~)([^*_`~\s][^*`~]*?)\1(?!\w)")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()]*\)")
_BREAK = re.compile(r"[\t\n\r]")
_ENTITY = re.compile(r"&#?\w+;")


def _without_markup(label: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), label)
    # A label that is one tag, such as <a>, is not markup round anything.
    if not re.fullmatch("<[^<>]*>", text):
        text = _MARKUP.sub("", text)
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", text))
    shown = (char for char in text if unicodedata.category(char) not in ("Cc", "Cf"))
    return " ".join("".join(shown).split())


def sorted_positions(levels: Sequence[Hashable]) -> list[int]:
    """Where the labels stand, in sorted order. Labels of unlike types sort as text."""
    try:
        return np.argsort(np.fromiter(levels, object), kind="stable").tolist()
    except TypeError:
        return sorted(range(len(levels)), key=lambda position: repr(levels[position]))


def check_labels(
    name: Hashable,
    codes: NDArray[np.intp],
    levels: Sequence[Hashable],
    rows: NDArray[np.intp],
    declared: bool,
) -> None:
    """Refuse two labels that differ by markup alone or, unless `declared`, by a slip."""

    def located(level: int) -> str:
        return f"in row {rows[np.argmax(codes == level)] + 1}, {levels[level]!r}"

    by_look: dict[str, int] = {}
    by_spelling: dict[str, int] = {}
    marked: set[int] = set()
    known = set(levels)
    counts = np.bincount(codes)
    for level in np.argsort(-counts, kind="stable").tolist():
        label = str(levels[level])
        shown = _without_markup(label)
        if shown != label:
            marked.add(level)
        if label and not shown:
            raise InputError(
                f"Column {name!r} has, {located(level)}, which is only markup or invisible "
                "characters. Empty that cell, or give it a label."
            )
        first_line = _BREAK.split(label)[0]
        if first_line != label and first_line in known:
            raise InputError(
                f"Column {name!r} has both {first_line!r} and, {located(level)}, which goes on "
                "after a line break or tab. Remove those control characters, and any text that is "
                "no part of the label."
            )
        shown = unicodedata.normalize("NFKC", shown)
        first = by_look.setdefault(shown.replace(" ", ""), level)
        if first != level and marked & {first, level}:
            raise InputError(
                f"Column {name!r} has both {levels[first]!r} and, {located(level)}, which differ "
                "only by markup, spaces or invisible control characters. Remove those."
            )
        spelling = shown.casefold().rstrip(".")
        first = by_spelling.setdefault(spelling, level)
        # Short labels may be meant to differ by case: genotypes such as Aa, or any that recurs.
        meant = len(shown) <= 2 and (len(set(spelling)) < 2 or counts[level] > 1)
        if first != level and not (declared or meant):
            raise InputError(
                f"Column {name!r} has both {levels[first]!r} and, {located(level)}. Spell them "
                "alike if they are one category, and more differently if they are two."
            )
