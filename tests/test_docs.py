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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    for toml in blocks(page, "toml"):
        Path("known.toml").write_text(toml)
    for command in re.findall(r"^causalanm (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        result = CliRunner().invoke(main, shlex.split(command, comments=True))
        assert result.exit_code == 0, (command, result.stderr)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


def test_the_reference_has_every_name_and_option():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    options = {p.opts[0] for command in main.commands.values() for p in command.params} - {"data"}
    assert [name for name in [*causalanm.__all__, *options] if name not in text] == []
