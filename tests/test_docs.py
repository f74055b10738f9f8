"""The examples in the manual run, and its reference is complete."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import causalanm
from causalanm.cli.commands import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def run_examples(page):
    """In the current folder. Returns their number."""
    exec("\n".join(programs := blocks(page, "python")), {})
    for toml in blocks(page, "toml"):
        Path("known.toml").write_text(toml)
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for command in (commands := re.findall(r"^causalanm (.*)", script, re.MULTILINE)):
        result = CliRunner().invoke(main, shlex.split(command, comments=True))
        assert result.exit_code == 0, (command, result.stderr)
    return len(programs) + len(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
PARAMETERS = [parameter for command in main.commands.values() for parameter in command.params]
OPTIONS = {name for each in PARAMETERS for name in each.opts + each.secondary_opts} - {"data"}


def undocumented(text):
    """The public names and options that are not whole words in the code spans of `text`."""
    words = set(re.findall(r"[-\w]+", " ".join(re.findall(r"`([^`]*)`", text))))
    return {*causalanm.__all__, *OPTIONS} - words


def test_the_reference_has_every_name_and_option():
    assert undocumented(REFERENCE) == set()


@pytest.mark.parametrize("name", ["dhsic", "cgkdm", "discover", "--dag", "--no-verify", "--verify"])
def test_a_name_is_missed_although_longer_ones_contain_it(name):
    without = re.sub(rf"(?<![-\w]){name}(?![-\w])", f"{name}_other", REFERENCE)
    assert undocumented(without) - undocumented(REFERENCE) == {name}
