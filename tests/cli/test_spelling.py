"""Python's messages name arguments, and the command line's name flags."""

import ast
import json
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import causalanm as ca
from causalanm.cli.commands import main
from causalanm.compute.jobs import map_jobs
from causalanm.compute.threads import interruptibly, map_threads
from causalanm.spelling import command_line, option

FLAG = re.compile(r"--[a-z]")
ARGUMENT = re.compile(r"[a-z]_[a-z]|\w=|\w\(\)|Python|Generator")


def run(command, data, *arguments):
    result = CliRunner().invoke(main, [command, "-", *arguments], input=data.to_csv(index=False))
    return " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize(
    ("function", "command", "name", "value"),
    [
        (ca.independence_test, "test", "n_resamples", 0),
        (ca.independence_test, "test", "n_resamples", 5),
        (ca.independence_test, "test", "alpha", 2),
        (ca.independence_test, "test", "rng", -1),
        (ca.independence_test, "test", "workers", 0),
        (ca.independence_test, "test", "rows", "serial"),
        (ca.independence_test, "test", "sigma", 1),
        (ca.dependent_subsets, "test", "max_size", 9),
        (ca.discover, "discover", "stability", -1),
        (ca.rank_dags, "rank", "noise", "loud"),
    ],
)
def test_an_error_names_the_option_as_it_was_given(chain, function, command, name, value):
    with pytest.raises(ca.InputError, match=name) as error:
        function(chain, **{name: value})
    assert not FLAG.search(str(error.value))
    flag = "--" + name.replace("_", "-")
    message = run(command, chain, f"{flag}={value}")
    assert flag in message
    assert not ARGUMENT.search(message)


@pytest.mark.parametrize("name", ["n_resamples", "--rows series", 'missing="drop"'])
def test_a_column_named_like_an_option_keeps_its_name(chain, name):
    data = chain.rename(columns={"a": name})
    data.loc[3, name] = np.nan
    with pytest.raises(ca.InputError) as error:
        ca.independence_test(data)
    start = f"Column {name!r} is missing 1 of 200 values, the first in row 4. To drop the "
    start += "incomplete rows, 1 in all, use"
    assert str(error.value) == f'{start} missing="drop".'
    assert run("test", data) == f"Error: {start} --missing drop."


def test_notes_in_reports_and_in_json(rng):
    data = pd.DataFrame(np.arange(200)[:, None] + rng.normal(0, 5, (200, 2)), columns=["a", "b"])
    note, hint = ca.independence_test(data, n_resamples=99, rng=0).notes
    assert 'rows="independent"' in note
    assert not FLAG.search(note)
    expected = note.replace('rows="independent"', "--rows independent")
    assert json.loads(run("test", data, "--n-resamples=99", "--json"))["notes"] == [
        expected,
        hint.replace("lags=1", "--lags 1"),
    ]
    assert expected in run("test", data, "--n-resamples=99")


def test_advice_and_long_tables(rng, chain):
    data = chain.assign(d=rng.normal(size=200))[:60]
    assert "(--subsets)" in run("test", data)
    assert "(dependent_subsets)" in str(ca.independence_test(data, rng=0))
    options = {"n_resamples": 19, "null": "residuals", "regressor": "linear"}
    assert "listed by to_frame()." in str(ca.rank_dags(data, rng=0, **options))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert "listed by --json." in run("rank", data, *flags)


@pytest.mark.parametrize("active", [True, False])
def test_threads_and_processes_spell_as_their_caller_does(active):
    names, expected = ["rows"] * 40, "--rows" if active else "rows"
    with command_line(active):
        assert interruptibly(lambda: option("rows")) == expected
        assert set(map_threads(option, names, 2)) == {expected}
        assert set(map_jobs(option, names, 2)) == {expected}
        with joblib.parallel_config(backend="loky", n_jobs=2):
            assert set(map_jobs(option, names, 2)) == {expected}
    assert option("rows") == "rows"


def test_the_library_writes_a_flag_only_for_the_command_line():
    root, stray = Path(ca.__file__).parent, []
    for path in set(root.glob("*/**/*.py")) - set(root.glob("cli/*.py")) | {root / "errors.py"}:
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        meant = [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "command"]
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in meant]
        stray += [text for text in texts if re.search(r"(^|[ (])--[a-z]{2}", str(text))]
    assert stray == []
