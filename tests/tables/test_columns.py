import numpy as np
import pandas as pd
import polars as pl
import pytest

from causalanm import InputError, dhsic
from causalanm.tables.columns import Table

X = np.sin(np.arange(30.0))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.where(np.arange(30) % 10 == 4, np.nan, X), "'y' is missing 3 of 30 values.*row 5"),
        (pd.array([None, *range(29)], dtype="Int64"), "missing 1 of 30"),
        (pl.Series([None, *"ab" * 14, "a"]), "missing 1 of 30"),
        (np.ma.masked_greater(X, 0.99), "missing"),
        (np.where(np.arange(30) == 6, np.inf, X), "infinite.*row 7"),
        (np.full(30, 0.3), "constant"),
        ([0.3, 0.1 + 0.2] * 15, "constant"),
        ([*map(str, X[:-1]), "oops"], "row 30 has 'oops'"),
        ([f"plot {i}" for i in range(30)], "ID"),
        (pd.date_range("2020-01-01", periods=30), "dates"),
        (["north", "south"] * 14 + ["north", "South."], "'south' and, in row 30, 'South.'"),
        (X + 1j, "complex"),
        (["2020-01-01", "2020-01-02"] * 15, "dates"),
        ([*"01" * 14, "yes", "no"], "row 29 has .yes"),
        (X[:20], "30 rows but 'y' has 20"),
        (3.0, "column of values"),
    ],
)
def test_bad_columns(column, message):
    with pytest.raises(InputError, match=message):
        dhsic({"x": X, "y": column})


def test_all_problems_are_reported_at_once():
    with pytest.raises(InputError, match=r"(?s)'b' is missing.*'a' is constant"):
        dhsic({"a": np.ones(30), "b": np.full(30, np.nan), "c": X})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X, "2-D array"),
        ("data.csv", "read_table"),
        (X[:, None], "At least two"),
        (np.ones((5, 3)), "at least 6 rows"),
        (pd.DataFrame(np.c_[X, X, X**2], columns=["a", "a", "b"]), "named 'a'"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(InputError, match=message):
        dhsic(data)


def test_every_container_gives_the_same_statistic():
    columns = {"x": list(X), "flag": list(map(bool, X > 0.3)), "site": list("abc" * 10)}
    frame = pd.DataFrame(columns)
    typed = frame.astype({"x": "Float64", "flag": "boolean", "site": "category"})
    for data in (frame, typed, pl.DataFrame(columns), frame.to_numpy(), list(columns.values())):
        assert dhsic(data) == pytest.approx(dhsic(columns))


def test_a_polars_enum_keeps_its_order():
    grades = pl.Series(["low", "high", "mid"] * 10, dtype=pl.Enum(["low", "mid", "high"]))
    table = Table(pl.DataFrame({"x": X, "grade": grades}))
    assert table.select(table.names, fewest_rows=2).columns[1].levels == ("low", "mid", "high")
