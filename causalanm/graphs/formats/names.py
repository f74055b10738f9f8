"""How a node's name is spelled in graph text."""

import re
from collections.abc import Hashable

_PLAIN_NAME = re.compile(r"[\w.]+(\[t-\d+\])?")


def in_quotes(name: Hashable) -> str:
    """`name` in double quotes, as arrow text, DOT and dagitty code all read it."""
    return '"' + re.sub(r'(["\\])', r"\\\1", str(name)) + '"'


def quote(name: Hashable) -> str:
    """`name` as arrow text spells it."""
    return str(name) if _PLAIN_NAME.fullmatch(str(name)) else in_quotes(name)
