"""Awkward inputs, each with the outcome that a user should get. Names with "field" share one model:

rain -> soil moisture, rain -> weeds, and both of those -> crop yield.
"""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from causalanm import InputError, read_dag, read_table, verify_dag
from causalanm.cli.commands import main

FIELD = 'rain -> "soil moisture" -> "crop yield"; rain -> weeds -> "crop yield"'
TRIAL = "site -> response; treated -> response; dose -> response"
SENSORS = "sensor_a; sensor_b; sensor_c"


@pytest.fixture(autouse=True)
def in_cases(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "cases")


def run(table, dag, *options):
    return CliRunner().invoke(main, ["verify", table, "--dag", dag, "--no-diagnose", *options])


def verify(table, dag=FIELD, *options):
    return json.loads(run(table, dag, "--json", *options).stdout)


@pytest.mark.parametrize(
    ("table", "dag"),
    [
        ("field_units.csv", FIELD),
        ("field_semicolon.csv", FIELD),
        ("field_extra_columns.csv", FIELD),
        ("field.csv", "field_arrows.txt"),
        ("field.csv", "field.dagitty"),
        ("field.csv", "field.dot"),
    ],
)
def test_same_pvalue(table, dag):
    clean, result = verify("field.csv"), verify(table, dag)
    assert (result["verdict"], result["notes"]) == ("not rejected", [])
    assert result["pvalue"] == clean["pvalue"]
    assert sorted(result["edges"]) == sorted(clean["edges"])
    graph = read_dag(dag) if Path(dag).exists() else dag
    assert verify_dag(read_table(table), graph, rng=0).pvalue == clean["pvalue"]


@pytest.mark.parametrize(
    ("table", "dag", "options", "verdict", "words"),
    [
        ("field.csv", FIELD.replace('rain -> "s', 'rain <- "s'), "", "rejected", ""),
        ("field.csv", FIELD.replace('" -> "crop yield"', '"'), "", "rejected", ""),
        ("field_missing.csv", FIELD, "--missing drop", "not rejected", "293 300"),
        ("field_outlier.csv", FIELD, "", "not rejected", "outlier weeds 137"),
        ("field_12_rows.csv", FIELD, "", "inconclusive", "12"),
        ("trial_mixed.csv", TRIAL, "", "not rejected", ""),
        ("trial_mixed.csv", TRIAL.replace("dose -> response", "dose"), "", "rejected", ""),
        ("trial_mixed.csv", TRIAL + " -> recovered", "", "not rejected", ""),
        ("trial_mixed.csv", "treated -> site <- dose", "", "not rejected", ""),
        ("ar1_independent.csv", SENSORS, "", "inconclusive", "autocorrelation _a _b _c --rows"),
        ("ar1_independent.csv", SENSORS, "--rows series", "not rejected", "autocorrelation _a _c"),
        ("ar1_independent.csv", SENSORS, "--rows independent", "rejected", ""),
    ],
)
def test_verdicts(table, dag, options, verdict, words):
    result = verify(table, dag, *options.split())
    assert result["verdict"] == verdict
    assert all(word in " ".join(result["notes"]).lower() for word in words.split())


def test_an_outliers_row_is_kept():
    result = verify_dag(read_table("field_outlier.csv"), FIELD, n_resamples=19)
    assert result.n_rows == 300
    assert result.residuals["weeds"][136] == pytest.approx(9999, abs=5)


@pytest.mark.parametrize(
    ("table", "dag", "words"),
    [
        ("field.csv", "rian -> weeds", ["rian"]),
        ("field_missing.csv", FIELD, ["'weeds' is missing 5", "moisture' is missing 3", "drop"]),
        ("field_extra_columns.csv", FIELD + "; plot_id", ["plot_id"]),
        ("field_extra_columns.csv", FIELD + "; date", ["date"]),
        ("field_extra_columns.csv", FIELD + "; depth", ["constant", "depth"]),
        ("field_extra_columns.csv", FIELD + "; rain_copy", ["'rain'", "'rain_copy'"]),
        ("field_extra_columns.csv", FIELD + "; weeds_pct", ["'weeds'", "'weeds_pct'"]),
        ("field.csv", "cycle.txt", ["cycle", '"soil moisture" -> "crop yield"', "weeds ->"]),
    ],
)
def test_errors(table, dag, words):
    result = run(table, dag)
    assert (result.exit_code, result.stdout) == (2, "")
    assert all(word in result.stderr for word in words)


@pytest.mark.parametrize("dag", ["bidirected.dagitty", "latent.dagitty"])
def test_hidden_causes_are_verified(dag):
    result = verify("field.csv", dag)
    assert (result["rejected"], result["structure"]["rejected"]) == (False, False)
    assert len(result["latent"]) == 1


def test_all_five_problems_at_once():
    with pytest.raises(InputError) as error:
        verify_dag(read_table("field_extra_columns.csv"), [])
    for name in ("plot_id", "date", "depth", "rain_copy", "weeds_pct"):
        assert repr(name) in str(error.value)


def test_the_plain_tests_see_autocorrelation_too():
    def verdict(*options):
        result = CliRunner().invoke(main, ["test", "ar1_independent.csv", "--json", *options])
        return json.loads(result.stdout)["verdict"]

    assert verdict() == verdict("--test=cgkdm") == verdict("--method=gamma") == "inconclusive"
    assert verdict("--rows=series") == "not rejected"
