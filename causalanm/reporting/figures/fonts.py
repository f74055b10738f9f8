"""Installed fonts for the characters that matplotlib's default font lacks."""

import logging
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_fallbacks: set[str] = set()


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A fallback font often has only one weight, of which matplotlib complains at each size."""
    message = record.getMessage()
    return "font weight" not in message or not any(name in message for name in _fallbacks)


logging.getLogger(font_manager.__name__).addFilter(_is_worth_logging)


@cache
def _code_points(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()


@cache
def _installed() -> list[tuple[str, str]]:
    """Each upright font's family and file, with plain sans-serif ones first."""
    manager = font_manager.fontManager
    # Matplotlib lists the fonts once and keeps the list, so it misses those installed since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            manager.addfont(path)
    fonts = sorted(
        manager.ttflist,
        key=lambda font: (font.weight not in (400, "normal"), "Sans" not in font.name, font.name),
    )
    # Last Resort has a placeholder box for every character.
    return [
        (font.name, font.fname)
        for font in fonts
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    ]


def in_default_font(character: str) -> bool:
    if character.isascii():
        return True
    return ord(character) in _code_points(font_manager.findfont(font_manager.FontProperties()))


@cache
def fallback_family(character: str) -> str | None:
    """The family of an installed font that has `character`, if there is one."""
    for family, path in _installed():
        if ord(character) in _code_points(path):
            _fallbacks.add(family)
            return family
    return None
