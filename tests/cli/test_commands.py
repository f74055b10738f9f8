import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from causalanm import verify_dag
from causalanm.cli.commands import main


@pytest.fixture
def run(chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain.to_csv("chain.csv", index=False)
    return lambda *arguments, **options: CliRunner().invoke(main, arguments, **options)


def test_the_readme_command(run, tmp_path):
    result = run("rank", "example:weather", "--plot", "weather.png")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.count(" rejected ") == 25 + 1
    assert "closest is\n    Altitude -> Temperature; Altitude -> Sunshine; Temp" in result.stdout
    assert (tmp_path / "weather.png").read_bytes().startswith(b"\x89PNG")


def test_verify_matches_python_from_a_file_or_standard_input(run, chain, tmp_path):
    (tmp_path / "dag.txt").write_text("a -> b\nb -> c\n")
    expected = verify_dag(chain, "a -> b -> c", rng=0).pvalue
    from_file = run("verify", "chain.csv", "--dag", "a->b->c", "--json", "--plot", "dag.svg")
    piped = run("verify", "-", "--dag", "dag.txt", "--json", input=chain.to_csv(sep="\t"))
    assert json.loads(from_file.stdout)["pvalue"] == json.loads(piped.stdout)["pvalue"] == expected


def test_rank_json_for_chosen_columns_and_dags(run):
    arguments = ["--columns", "a, b", "--dag", "a -> b", "--dag", "b -> a", "--json"]
    ranking = json.loads(run("rank", "chain.csv", *arguments).stdout)
    assert ranking["best"] == [["a", "b"]]
    assert [dag["verdict"] for dag in ranking["dags"]] == ["not rejected", "rejected"]
    assert {"edges", "statistic", "pvalue", "pairwise_pvalue"} <= ranking["dags"][0].keys()


def test_a_rejection_is_not_a_failure(run):
    result = run("test", "chain.csv", "--test", "pairwise")
    assert result.exit_code == 0
    assert "Verdict: rejected" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("test nothing.csv", "Cannot read nothing.csv"),
        ("test example:wether", "example:weather"),
        ("test chain.csv --columns a,z", "'z' is not a column"),
        ("test chain.csv --alpha much", "--alpha"),
        ("test chain.csv --encoding klingon", "klingon"),
        ("rank example:weather-extended", "3,781,503"),
        ("rank chain.csv --plot out.docx", ".png"),
        ("rank chain.csv --plot nowhere/out.png", "does not exist"),
        ("verify chain.csv --dag dag.txt", "Cannot read dag.txt"),
        ("verify chain.csv --dag a->b->a", "cycle"),
        ("verify chain.csv --dag a->b --null refti", "Did you mean 'refit'"),
    ],
)
def test_bad_input_is_one_message_and_status_2(run, arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_help_loads_no_numerical_library():
    code = "import sys, causalanm.cli.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "matplotlib", "pandas", "pygam"} & set(loaded)
