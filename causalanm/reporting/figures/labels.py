"""Users' names and labels as text that a figure can show."""

import re
import unicodedata
import warnings

from matplotlib.figure import Figure
from matplotlib.text import Text

from causalanm.reporting.figures.fonts import fallback_family, in_default_font

# Persian and Indic scripts need these two invisible characters.
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\U(000[0-9a-f]{5})")
_MOST_CHARACTERS_NAMED = 8


def _is_control(character: str) -> bool:
    """Such characters are invisible, reorder their neighbours, or are not allowed in SVG."""
    category = unicodedata.category(character)
    return category in ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp") and character not in _JOINERS


def _has_font(character: str) -> bool:
    return in_default_font(character) or fallback_family(character) is not None


def _visible(text: str) -> str:
    """What cannot be drawn is spelled as Python escapes it, so that names stay distinct."""
    return "".join(
        each.encode("unicode_escape").decode() if _is_control(each) or not _has_font(each) else each
        for each in text
    )


def plain(text: object) -> str:
    """Lines of text that can be drawn, with matplotlib's mathematics turned off."""
    return "\n".join(map(_visible, str(text).split("\n"))).replace("$", r"\$")


def display_width(text: str) -> int:
    """The length of `text` in Latin letters, of which an East Asian character is two wide."""
    return sum(2 if unicodedata.east_asian_width(each) in ("W", "F") else 1 for each in text)


def fitting(text: str, width: int) -> int:
    """About how many of the characters of `text` fit into `width` Latin letters."""
    return width * len(text) // display_width(text) if text else width


def shortened(text: object, width: int) -> str:
    """One line of about `width` at most. The end is kept, as that is where similar names differ."""
    line = _visible(re.sub(r"[\t\r\n]+", " ", str(text)))
    most = fitting(line, width)
    return line if len(line) <= most else f"{line[: most - most // 3 - 1]}…{line[-(most // 3) :]}"


def with_fonts(figure: Figure) -> Figure:
    """Give each text the fonts that it needs, and warn once of characters that no font has."""
    missing: dict[str, None] = {}
    for text in figure.findobj(Text):
        content = text.get_text()
        needed = (fallback_family(each) for each in content if not in_default_font(each))
        text.set_fontfamily([*text.get_fontfamily(), *filter(None, dict.fromkeys(needed))])
        # Whatever the user's settings, names are not TeX, and `plain`'s escapes are undone.
        text.set(usetex=False, parse_math=True)
        escaped = (chr(int(short or long, 16)) for short, long in _ESCAPE.findall(content))
        missing |= {each: None for each in escaped if not (_is_control(each) or _has_font(each))}
    if missing:
        shown = "".join(missing)[:_MOST_CHARACTERS_NAMED]
        shown += "…" if len(missing) > len(shown) else ""
        warnings.warn(
            f"No installed font has the characters {shown}, so the figure shows their codes. "
            "Install a font that has them, such as one of the Noto family, or rename the columns.",
            stacklevel=2,
        )
    return figure
