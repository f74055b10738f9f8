"""Every public function has a full docstring. Its examples run with the suite."""

import inspect
import re

import pytest

import causalanm
from causalanm import datasets

PUBLIC = {name: getattr(home, name) for home in (causalanm, datasets) for name in home.__all__}
FUNCTIONS = [each for each in PUBLIC.values() if inspect.isfunction(each)]
SECTIONS = ["Parameters", "Returns", "Raises", "See Also", "References", "Examples"]

pytestmark = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__name__)


def sections(function):
    _, *parts = re.split(r"^(.+)\n-{3,}\n", inspect.getdoc(function), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section):
    """The names on the lines that are not indented, before any colon."""
    heads = re.findall(r"^\w[^:\n]*", section, re.MULTILINE)
    return [name.strip() for head in heads for name in head.split(",")]


def test_the_sections_are_all_there_in_order(function):
    found = sections(function)
    optional = {"References"}
    if inspect.signature(function).return_annotation is None:
        optional.add("Returns")
    assert list(found) == [name for name in SECTIONS if name in found or name not in optional]
    assert all(text.strip() for text in found.values())
    assert f"{function.__name__}(" in found["Examples"]


def test_each_parameter_is_named_once(function):
    named = entries(sections(function)["Parameters"])
    assert sorted(named) == sorted(inspect.signature(function).parameters)


def test_see_also_names_other_public_things(function):
    assert set(entries(sections(function)["See Also"])) <= set(PUBLIC) - {function.__name__}
