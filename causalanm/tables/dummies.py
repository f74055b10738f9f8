"""Columns of 0 and 1 that together code one categorical variable."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from causalanm.errors import listing
from causalanm.tables.checks import Column

# Real binary variables share these prefixes: is_male and is_pregnant.
_VERBS = {"is", "has", "had", "was", "did", "can", "ever", "no", "not", "any", "flag"}
# Independent columns that should overlap in this many rows fail to once in 1,000 times.
_FEWEST_EXPECTED_OVERLAPS = 7


def _is_binary(column: Column) -> bool:
    values = column.values[0]
    # The first rows rule out most columns at no cost.
    return all(np.all((part == 0) | (part == 1)) for part in (values[:50], values))


def are_one_hot(columns: Sequence[Column]) -> bool:
    """Whether exactly one of the columns is 1 in each row."""
    return all(map(_is_binary, columns)) and bool(np.all(sum(c.values[0] for c in columns) == 1))


def _exclude_each_other(columns: Sequence[Column]) -> bool:
    """Whether no two columns are 1 in the same row, and that is beyond chance."""
    total = np.sum([column.values[0] for column in columns], axis=0)
    counts = np.array([column.values[0].sum() for column in columns])
    expected_overlaps = (counts.sum() ** 2 - counts @ counts) / (2 * len(total))
    return bool(total.max() == 1 and expected_overlaps >= _FEWEST_EXPECTED_OVERLAPS)


def named_dummies(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """Sets of exclusive binary columns named like region_north and region_south.

    Once a dummy is dropped, the values of the rest could be those of real variables that exclude
    each other, so the names must say so too.
    """
    by_prefix: dict[str, list[Column]] = defaultdict(list)
    for column in filter(_is_binary, columns):
        name = str(column.name)
        for separator in re.finditer(r"[_.:=\[]", name):
            by_prefix[name[: separator.start()]].append(column)
    taken: set[Column] = set()
    for prefix in sorted(by_prefix, key=len):
        group = [column for column in by_prefix[prefix] if column not in taken]
        if len(group) > 1 and prefix.lower() not in _VERBS and _exclude_each_other(group):
            taken.update(group)
            yield group


def dummies_message(columns: Sequence[Column]) -> str:
    return (
        f"Columns {listing([column.name for column in columns])} are dummies (a one-hot coding) of "
        "one variable: no two are 1 in the same row, so they would seem to cause each other. "
        "Replace them by one categorical column that holds each row's label."
    )
