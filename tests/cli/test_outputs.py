"""No input is overwritten, and no failure of printing, plotting or saving loses the others."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import causalanm
from causalanm import InputError, read_dag, write_dag
from causalanm.cli.commands import main
from causalanm.cli.targets import check_targets

CASES = Path(__file__).parents[1] / "cases" / "more"
CHAIN = [("a", "b"), ("b", "c")]
DISCOVER = "discover in.csv --no-verify --output g.dot --plot g.svg"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


@pytest.fixture(autouse=True)
def in_folder(chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain.to_csv("in.csv", index=False)


def run(arguments, charset="utf-8", **options):
    return CliRunner(charset=charset).invoke(main, arguments, **options)


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_piped_data_are_not_overwritten():
    before = Path("in.csv").read_bytes()
    result = run("discover - --output in.csv", input=before)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "would overwrite in.csv" in result.stderr
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize(("stream", "message"), [("stdin", "input"), ("stdout", "report")])
def test_a_redirected_stream_is_not_overwritten(monkeypatch, stream, message):
    with open("g.dot", "w+") as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        with pytest.raises(InputError, match=f"overwrite the {message}"):
            check_targets(["-"], None, "g.dot")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "cause,effect\n0.5,1.5\n0.25,2.5\n"),
        ("t.csv", "cause,effect\nsun,warm\nsun,warm\n"),
        ("t.csv", "from,to,amount\nAnn,Bo,3\nBo,Cy,4\n"),
        ("t.csv", "x,y,z\n0,1,1\n0,0,1\n0,0,0\n"),
        ("t.txt", "x y\n1 2\n3 4\n"),
        ("t.txt", "x;y\n1;2\n3;4\n"),
        ("t.txt", "x\ty\n1\t<-5\n3\t4\n5\t6\n7\t8\n"),
    ],
)
def test_a_table_that_parses_as_a_graph_is_not_overwritten(name, text):
    Path(name).write_text(text)
    with pytest.raises(InputError, match="looks like data"):
        check_targets(["-"], None, name)


@pytest.mark.parametrize("name", ["g.csv", "g.txt", "g.dot"])
@pytest.mark.parametrize("earlier", ["c -> b -> a", 'x; "soil moisture"; z'])
def test_an_earlier_graph_is_replaced(name, earlier):
    write_dag(earlier, name)
    result = run(f"discover - --no-verify --output {name}", input=Path("in.csv").read_bytes())
    assert (result.exit_code, list(read_dag(name).edges)) == (0, CHAIN)


@posix_only
@pytest.mark.parametrize(
    "arguments",
    [
        "verify in.csv --dag kept --plot link.svg",
        "rank in.csv --dag a->b --dag kept --plot link.svg",
        "rank in.csv --knowledge kept --plot link.svg",
        "test in.csv --gram kept --plot link.svg",
        "orient kept --plot link.svg",
        "discover in.csv --knowledge kept --output hard.dot",
        "discover in.csv --output new.dot --plot dangling.svg",
    ],
)
def test_links_to_inputs_and_to_the_other_output(arguments):
    Path("kept").write_text("a -> b")
    os.symlink("kept", "link.svg")
    os.link("kept", "hard.dot")
    os.symlink("new.dot", "dangling.svg")
    result = run(arguments)
    assert (result.exit_code, Path("kept").read_text()) == (2, "a -> b")
    assert "would overwrite" in result.stderr


@pytest.mark.parametrize("blocked", [["g.svg"], ["g.dot"], ["g.dot", "g.svg"]])
def test_a_file_that_cannot_be_saved_loses_nothing_else(blocked):
    for name in blocked:
        os.mkdir(name)
    result = run(DISCOVER)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "a -> b" in result.stdout
    for name in ("g.dot", "g.svg"):
        assert f"Cannot write {name}" in result.stderr if name in blocked else os.path.getsize(name)


@pytest.mark.parametrize("error", [ValueError("Image too large"), MemoryError(), KeyError()])
def test_a_figure_that_cannot_be_drawn_loses_nothing_else(monkeypatch, error):
    monkeypatch.setattr(causalanm.Discovery, "plot", raising(error))
    result = run(DISCOVER)
    assert result.exit_code
    assert "a -> b" in result.stdout
    assert list(read_dag("g.dot").edges) == CHAIN


def test_a_search_for_the_figure_alone_does_not_lose_the_test(monkeypatch):
    monkeypatch.setattr(
        "causalanm.independence.subsets.dependent_subsets", raising(InputError("Too many."))
    )
    result = run("test in.csv --plot g.svg --json")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (2, "rejected")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(28, "Disk full"), 2, "Error: Cannot write to standard output: Disk full.\n"),
        (BrokenPipeError(), 0, ""),
    ],
)
def test_a_failure_to_print_loses_neither_file(monkeypatch, error, status, message):
    echo = click.echo
    monkeypatch.setattr(
        click, "echo", lambda text, err=False: (echo if err else raising(error))(text, err=err)
    )
    monkeypatch.setattr("causalanm.cli.console._discard", lambda stream: None)
    result = run(DISCOVER)
    assert (result.exit_code, result.stderr) == (status, message)
    assert list(read_dag("g.dot").edges) == CHAIN
    assert "<svg" in Path("g.svg").read_text("utf-8")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_standard_output_is_one_line_to_the_end():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "causalanm", "--help"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left" in result.stderr


def test_running_out_of_memory_is_one_line(monkeypatch):
    monkeypatch.setattr("causalanm.tables.files.reading.read_table", raising(MemoryError()))
    result = run("test in.csv")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "not enough memory" in result.stderr


def test_names_beyond_the_encoding_are_printed_and_saved():
    greek = str(CASES / "greek.csv")
    result = run(["discover", greek, "--no-verify", "--output", "g.dot"], charset="cp1252")
    assert result.exit_code == 0
    assert r"\u0394t" in result.stdout
    assert set(read_dag("g.dot")) == {"CO₂", "Δt", "z"}
    assert r"\u0394t" in run(["test", greek, "--columns", "z,t"], charset="cp1252").stderr


def test_a_missing_font_is_one_note(monkeypatch):
    monkeypatch.setattr(
        "causalanm.reporting.figures.labels.fallback_family", lambda character: None
    )
    result = run(["discover", str(CASES / "cjk.csv"), "--no-verify", "--plot", "g.png"])
    assert (result.exit_code, result.stderr.count("\n")) == (0, 1)
    assert result.stderr.startswith("Note: No installed font has the characters")


@posix_only
def test_saving_keeps_a_named_pipe_and_a_files_permissions():
    os.mkfifo("pipe.txt")
    with open(os.open("pipe.txt", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_dag("a -> b", "pipe.txt")
        assert pipe.read() == "a -> b\n"
    private = Path("g" * 250 + ".txt")
    private.touch(0o600)
    write_dag("a -> b", private)
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == ("a -> b\n", 0o600)
