"""Tetrad's knowledge files."""

import re
from itertools import permutations, product
from typing import Any

from causalanm.errors import InputError

_SECTIONS = {"addtemporal": "tiers", "forbiddirect": "forbidden", "requiredirect": "required"}


def recognises(text: str) -> bool:
    return bool(re.match(r"\s*/knowledge\b", text))


def parse(text: str) -> dict[str, Any]:
    """The arguments of `Knowledge`.

    A star after a tier's number forbids edges within it, and a dash those that skip the next tier.
    """
    edges: dict[str, list[tuple[str, ...]]] = {"forbidden": [], "required": []}
    tiers: dict[int, tuple[str, list[str]]] = {}
    section = None
    for line in text.strip().splitlines()[1:]:
        words = line.partition("//")[0].split()
        tier = words and re.fullmatch(r"(\d+)([-*]*)", words[0])
        if len(words) == 1 and words[0].lower() in _SECTIONS:
            section = _SECTIONS[words[0].lower()]
        elif section == "tiers" and tier:
            tiers.setdefault(int(tier[1]), (tier[2], []))[1].extend(words[1:])
        elif section in edges and len(words) == 2:
            edges[str(section)].append(tuple(words))
        elif words:
            raise InputError(
                f"Cannot read {line.strip()[:80]!r} as Tetrad's knowledge, whose sections are "
                f"{', '.join(_SECTIONS)}."
            )
    ordered = [tiers[number] for number in sorted(tiers)]
    for place, (marks, names) in enumerate(ordered):
        later = [name for _, own in ordered[place + 2 :] for name in own]
        edges["forbidden"] += permutations(names if "*" in marks else (), 2)
        edges["forbidden"] += product(names if "-" in marks else (), later)
    return {**edges, "tiers": [names for _, names in ordered if names]}
