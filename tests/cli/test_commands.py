import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from causalanm import (
    cgkdm,
    cgkdm_test,
    conditional_independence_test,
    dhsic_test,
    read_table,
    verify_dag,
)
from causalanm.cli.commands import main


@pytest.fixture
def run(chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain.to_csv("chain.csv", index=False)
    return lambda *arguments, **options: CliRunner().invoke(main, arguments, **options)


def test_the_readme_command(run, tmp_path):
    result = run("rank", "example:weather", "--plot", "weather.png")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.count("  lacks a link  ") == 19
    assert result.stdout.count("  inconclusive  ") == 6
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


@pytest.mark.parametrize("method", ["permutation", "bootstrap", "gamma", "eigenvalue"])
def test_methods_vectors_and_bandwidths_match_python(run, chain, method):
    arguments = f"test chain.csv --columns a+b,c --bandwidth c=0.5 --method {method} --json"
    result = json.loads(run(*arguments.split()).stdout)
    variables = [chain[["a", "b"]], chain["c"]]
    expected = dhsic_test(variables, method=method, bandwidth=[None, 0.5], rng=0)
    assert result["method"] == method
    assert result["critical_value"] == pytest.approx(expected.critical_value)


def test_a_gram_matrix_is_a_variable(run, chain):
    np.save("b.npy", np.exp(-(np.subtract.outer(*[chain["b"].to_numpy()] * 2) ** 2) / 2))
    result = json.loads(
        run(*["test", "chain.csv", "--columns", "a", "--gram", "b.npy", "--json"]).stdout
    )
    expected = dhsic_test(chain[["a", "b"]], bandwidth={"b": 1.0})
    assert result["statistic"] == pytest.approx(expected.statistic)


def test_copula_test_with_measures_and_subsets(run, chain, tmp_path):
    arguments = "test chain.csv --test cgkdm --sigma 0.3 --measures --plot subsets.png --json"
    result = json.loads(run(*arguments.split()).stdout)
    assert result["statistic"] == pytest.approx(cgkdm_test(chain, sigma=0.3).statistic)
    measured = result["measures"]["values"]["CGKDM, sigma 0.3"]
    assert measured == pytest.approx(cgkdm(chain, sigma=0.3))
    assert ["a", "b"] in result["subsets"]["subsets"]
    assert (tmp_path / "subsets.png").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("test nothing.csv", "Cannot read nothing.csv"),
        ("test example:wether", "example:weather"),
        ("test chain.csv --columns a,z", "'z' is not a column"),
        ("test chain.csv --bandwidth wide", "positive number"),
        ("test chain.csv --gram chain.csv", "numpy.save"),
        ("test chain.csv --alpha much", "--alpha"),
        ("test chain.csv --encoding klingon", "klingon"),
        ("rank example:weather-extended", "3,781,503"),
        ("discover chain.csv --output chain.csv", "overwrite"),
        ("discover chain.csv --tier a --tier z", "'z'"),
        ("orient chain.csv", "two columns"),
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


@pytest.mark.parametrize("method", ["score", "resit"])
def test_discover_with_knowledge_from_a_file_and_options(run, tmp_path, method):
    (tmp_path / "known.toml").write_text('required = "a -> c"\ntiers = [["a"], ["b", "c"]]')
    options = ["--knowledge=known.toml", "--forbid=c -> b", "--output=dag.dot", "--plot=dag.png"]
    found = json.loads(run("discover", "chain.csv", "--method", method, "--json", *options).stdout)
    assert found["edges"] == [["a", "b"], ["a", "c"], ["b", "c"]]
    assert (
        json.loads(run("verify", "chain.csv", "--dag=dag.dot", "--json").stdout)
        == found["verification"]
    )


def test_orient(run):
    assert "Verdict: b causes c" in run("orient", "chain.csv", "--columns", "c,b").stdout


def test_names_may_be_on_lines_of_their_own(run):
    arguments = ["--columns", "a\r\nb\n", "--tier", "b\n", "--tier", "\na", "--json"]
    ranking = json.loads(run("rank", "chain.csv", *arguments).stdout)
    assert sorted(dag["edges"] for dag in ranking["dags"]) == [[], [["b", "a"]]]


def test_a_marked_edge_is_not_taken_for_a_file_name(run):
    assert "edge a o-o b" in run("verify", "chain.csv", "--dag", "a o-o b").stderr


@pytest.mark.parametrize(
    "command", ["test", "rank", "verify --dag a->b", "discover --no-verify", "orient"]
)
def test_markers_of_missing_values(run, chain, command):
    marked = chain[["a", "b"]][:60].astype(str)
    marked.loc[3, "a"], marked.loc[5, "b"] = "-7", "lost"
    arguments = [*command.split(), "-", "--na", "-7", "--na", "lost"]
    refusal = run(*arguments, input=marked.to_csv(index=False)).stderr
    assert "'a' is missing 1" in refusal
    assert "'b' is missing 1" in refusal


def test_a_conditional_test_matches_python(run, chain):
    expected = conditional_independence_test(
        read_table("chain.csv"), "a", "c", ["b"], rng=0
    ).to_dict()
    for columns in ([], ["--columns", "a, c"]):
        assert (
            json.loads(run("test", "chain.csv", "--given", "b", "--json", *columns).stdout)
            == expected
        )
    assert "not 1" in run("test", "chain.csv", "--given", "b", "--given", "c").stderr
    refused = run("test", "chain.csv", "--given", "b", "--subsets")
    assert (refused.exit_code, "--subsets does not go with --given" in refused.stderr) == (2, True)


def test_no_advice_leads_into_an_exogenous_column(run):
    def repairs(*knowledge):
        result = run("verify", "chain.csv", "--dag", "b -> a; b -> c", "--json", *knowledge)
        return json.loads(result.stdout)["diagnosis"]["repairs"]

    reversal = {"action": "reverse", "edge": ["b", "a"]}
    assert reversal.items() <= repairs()[0].items()
    assert all(
        each["action"] == "add" and each["edge"][1] != "b" for each in repairs("--exogenous", "b")
    )
    refused = run("verify", "chain.csv", "--dag", "a -> b", "--exogenous", "b")
    assert "has a -> b, against the knowledge" in refused.stderr


def test_environments_lags_and_hidden_causes(run, chain):
    days = np.datetime64("2020-01-01") + np.arange(200)
    table = chain.assign(site=np.repeat(["old", "new"], 100), day=days)
    table["c"] += 3 * (table["site"] == "new") + 2 * table["a"].shift(fill_value=0)
    table[::-1].to_csv("sites.csv", index=False)
    shared = "sites.csv", "--environments", "site", "--time", "day", "--n-resamples", "99", "--json"
    found = run("discover", *shared, "--lags", "1", "--hidden", "--output", "found.txt")
    found = json.loads(found.stdout)
    assert [cause for cause, effect in found["edges"] if effect == "c"] == ["b", "a[t-1]"]
    assert [each["column"] for each in found["targets"]] == ["c"]
    checked = run("verify", *shared, "--dag", "found.txt", "--target", "new=c")
    assert not json.loads(checked.stdout)["rejected"]
    tested = run("test", "sites.csv", "--columns", "a,b", "--time", "day", "--lags", "2")
    assert "in the 2 rows before" in tested.stdout
    assert "ENVIRONMENT=COLUMNS" in run("rank", *shared, "--target", "c").stderr
    assert (
        "--lags does not go with"
        in run("discover", "chain.csv", "--method=resit", "--lags=1").stderr
    )


def test_an_effect_and_its_report(run, tmp_path):
    (tmp_path / "lingam.csv").write_text(",a,b,c\na,0,0,0\nb,1.2,0,0\nc,0,-2,0")
    graph = "--dag", "lingam.csv", "--matrix-rows", "effects", "--n-resamples", "99"
    asked = "effect", "chain.csv", *graph, "--cause", "a", "--outcome", "b", "--values", "-1.5", "0"
    found = json.loads(run(*asked, "--json", "--report", "effect.html").stdout)
    assert found["interval"][0] < -2.25 < found["interval"][1]
    assert "Setting a from -1.5 to 0" in (tmp_path / "effect.html").read_text("utf-8")
    assert "ends in one of '.html'" in run(*asked, "--report", "chain.csv").stderr


def test_a_report_has_the_diagnosis_too(run, tmp_path):
    run("verify", "chain.csv", "--dag", "a -> b; c", "--n-resamples", "99", "--report", "r.html")
    assert "add b -&gt; c" in (tmp_path / "r.html").read_text("utf-8")
