"""Tables as other programs save them, and labels and numbers as people write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from causalanm import InputError, read_table
from causalanm.tables.columns import Table

CASES = Path(__file__).parents[1] / "cases" / "more"
XYZ = pd.read_csv(CASES / "xyz.csv")


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "table.csv", **options)

    return write_and_read


@pytest.fixture(params=["csv", "xlsx", "parquet"])
def saved(request, tmp_path):
    """Save a frame with its index and its text quoted or typed, and read it again."""

    def save_and_read(frame, **options):
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            frame.to_csv(path, quoting=2)
        elif request.param == "xlsx":
            frame.to_excel(path)
        else:
            frame.to_parquet(path)
        return read_table(path, **options)

    return save_and_read


def checked(data):
    table = Table(data)
    return table.select(table.names, fewest_rows=2, distinct=True).columns


def column_of(values):
    return checked({"v": values, "noise": np.sin(np.arange(len(values)))})[0]


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def test_a_header_that_starts_with_a_hash():
    assert_frame_equal(read_table(CASES / "savetxt.csv"), XYZ)
    kids = read_table(CASES / "hash_header.csv")
    assert list(kids) == ["# of kids", "region", "y"]
    assert_frame_equal(kids, pd.read_csv(CASES / "hash_header.csv"))


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("header", ["x y z", "x,y,z", "x, y, z", "Run 4, made today\nx\ty\tz"])
def test_savetxt(tmp_path, delimiter, header):
    np.savetxt(tmp_path / "table.txt", XYZ, delimiter=delimiter, header=header)
    assert_frame_equal(read_table(tmp_path / "table.txt"), XYZ)


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize(
    "comment", ["# one, two, three", "# one two three", "# a b", "#made by me, at home, today", "#"]
)
def test_comments_above_a_header_are_skipped(read, separator, comment):
    assert_frame_equal(read(f"{comment}\n{comment}\n{XYZ.to_csv(sep=separator, index=False)}"), XYZ)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# a comment\n# of kids,age\n1,30\n2,41\n0,25\n", ["# of kids", "age"]),
        ("# of kids,site\nfew,a\nmany,b\nfew,a\n", ["# of kids", "site"]),
        ("#,x\n1,0.5\n2,0.7\n3,0.1\n", ["#", "x"]),
        ("#id,x\n#1,0.5\n#2,0.7\n#3,0.1\n", ["#id", "x"]),
        (
            "# by site, in tons, dry\nsite,2019,2020\na,1,2\nb,3,5\na,2,2\n",
            ["site", "2019", "2020"],
        ),
        ("# x,y\n0,1\n5,7\n4,9\n", ["x", "y"]),
        ("# x,y\n1.5,inf\n5,7\n4,9\n", ["x", "y"]),
        ("# doses, by weight\n10 mg,20 mg\n1,2\n5,7\n4,9\n", ["10 mg", "20 mg"]),
        ("# of kids,site,y\n1,a,oops\n1,a,7\n4,b,9\n", ["# of kids", "site", "y"]),
        ("# x,y\n-,-\n5,7\n4,9\n", ["x", "y"]),
        ("# sites, kinds\nsite,kind\na,u\nb,v\na,u\n", ["site", "kind"]),
    ],
)
def test_hash_as_name_or_comment(read, text, names):
    table = read(text)
    assert (list(table), len(table)) == (names, 3)


@pytest.mark.parametrize("name", ["sorted_filtered_index.csv", "r_sub.txt"])
def test_saved_index_cases(name):
    expected = pd.read_csv(CASES / name, sep="[, ]", engine="python", index_col=0)
    table = read_table(CASES / name)
    assert list(table) == ["x", "y", "z"]
    np.testing.assert_array_equal(table, expected)


INDEXED = {
    "filtered": XYZ[XYZ.x > 1],
    "sorted": XYZ.sort_values("y"),
    "few": XYZ.sample(15, random_state=0),
    "from a large table": XYZ.set_axis(np.random.default_rng(0).choice(10**7, 300, replace=False)),
    "stacked": pd.concat([XYZ[:100], XYZ[100:].reset_index(drop=True)]),
}


@pytest.mark.parametrize("frame", INDEXED.values(), ids=INDEXED)
def test_a_saved_index_is_no_variable(saved, frame):
    assert_frame_equal(saved(frame), frame.reset_index(drop=True))
    twice = frame.rename_axis("Unnamed: 0").reset_index().sample(frac=1, random_state=0)
    if frame.index.is_unique:
        assert_frame_equal(saved(twice), twice[["x", "y", "z"]].reset_index(drop=True))


@pytest.mark.parametrize("row_name", ['"car {}"', '"{}.1"', '"9{}77777"', "car{}", "{}"])
@pytest.mark.parametrize("header", ['"x" "y" "z"', '"x","y","z"', '"","x","y","z"'])
def test_row_names_from_r(read, header, row_name):
    separator = "," if "," in header else " "
    rows = [[row_name.format(3 * i + 2), *map(str, row)] for i, row in enumerate(XYZ.to_numpy())]
    assert_frame_equal(read("\n".join([header, *map(separator.join, rows)])), XYZ)


@pytest.mark.parametrize(
    "values", [XYZ.x, np.arange(300) * 7 % 50 + 20, np.arange(300) % 24, list("abc" * 100)]
)
def test_an_unnamed_variable_is_kept(read, values):
    table = read(XYZ[["y", "z"]].set_axis(list(values)).to_csv())
    assert table["column 1"].tolist() == list(values)


def test_distinct_measurements_without_a_name_are_not_lost(read, rng):
    incomes = 20_000 + rng.choice(70_000, 300, replace=False)
    with pytest.raises(InputError, match="row index or measurements"):
        read(XYZ.set_axis(incomes).to_csv())


@pytest.mark.parametrize("name", ["index", "Unnamed: 0"])
def test_an_index_in_a_frame_is_named(name):
    with pytest.raises(InputError, match="numbers the rows"):
        checked(INDEXED["filtered"].rename_axis(name).reset_index())


def test_quoted_na_is_a_label():
    region = read_table(CASES / "region_NA_quoted.csv").region
    assert column_of(region).levels == ("AS", "EU", "NA")
    named = read_table(CASES / "region_NA_quoted.csv", na="NA").region
    assert named.isna().equals(region == "NA")


def test_text_typed_na_is_a_label(saved):
    frame = pd.DataFrame({"region": ["EU", "NA", None, "null"], "y": [1.5, np.nan, 2.5, 0.1]})
    assert cells(saved(frame).region) == ["EU", "NA", None, "null"]
    assert cells(saved(frame, na="null").region) == ["EU", "NA", None, None]


def test_r_keeps_both_meanings_of_na_apart(read):
    table = read('"","region","y"\n"1","EU",NA\n"2","NA",1\n"3",NA,"NA"\n"4","AS",2\n')
    assert cells(table.region) == ["EU", "NA", None, "AS"]
    assert cells(table.y) == [None, 1, None, 2]
    assert cells(read('"region","y"\n"EU",1\nNA,2\n"AS",7\n').region) == ["EU", None, "AS"]


def test_bare_na_among_codes_is_ambiguous(read):
    text = "region,y\nEU,1\nNA,2\nAS,7\n"
    with pytest.raises(InputError, match=r"'region'.*'AS', 'EU'.*na=\"NA\""):
        read(text)
    assert cells(read(text, na="NA").region) == ["EU", None, "AS"]
    assert cells(read(text, na="").region) == cells(read(text, na=[]).region) == ["EU", "NA", "AS"]


@pytest.mark.parametrize("labels", [("M", "F"), ("YES", "NO"), ("north", "south"), ("LOW", "HIGH")])
def test_bare_na_among_other_labels_is_missing(read, labels):
    table = read("a,y\n{},1\nNA,2\n{},7\n".format(*labels))
    assert cells(table.a) == [labels[0], None, labels[1]]


def test_missing_labels_under_a_header_with_a_trailing_separator(read):
    assert cells(read("site,y,\nnorth,1\nNA,2\nsouth,7\n").site) == ["north", None, "south"]


def test_numeric_markers_match_by_value(saved, read):
    frame = pd.DataFrame({"a": [-999, 1, 2], "b": [0.5, -999.0, 1], "c": ["?", "u", "-999.0"]})
    table = saved(frame, na=["-999"])
    assert [cells(table[c]) for c in table] == [[None, 1, 2], [0.5, None, 1], ["?", "u", None]]
    assert cells(read("a;b\n-999,0;1\n0,5;2\n", na="-999").a) == [None, 0.5]


@pytest.mark.parametrize("name", ["tetrad_star.txt", "tetrad_star_cat.txt"])
def test_a_star_is_missing(name):
    expected = pd.read_csv(CASES / name, sep="\t", na_values="*")
    assert expected.isna().any(axis=None)
    assert_frame_equal(read_table(CASES / name), expected)


def test_stars_can_be_ratings(read):
    assert read("a,b\n*,1\n**,2\n***,7\n").a.tolist() == ["*", "**", "***"]


def test_percentages_are_numbers():
    raw = pd.read_csv(CASES / "percent.csv").share
    expected = raw.str.rstrip("%").astype(float).tolist()
    assert read_table(CASES / "percent.csv").share.tolist() == expected
    assert column_of(raw).values[0].tolist() == expected


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["12 kg", "7.5kg", "0"], [12, 7.5, 0]),
        (["-3°C", "\N{MINUS SIGN}1.5 °C", "20°C"], [-3, -1.5, 20]),
        (["$1,200", "-$5", "($7)"], [1200, -5, -7]),
        (["12,5 %", "3 %", "0,25 %"], [12.5, 3, 0.25]),
        (["1 visit", "2 visits", "5 visits"], [1, 2, 5]),
        (["1.234,56 €", "999,00 €", "2.000 €"], [1234.56, 999, 2000]),
        (["1.234,56", "12,5", "1.000"], [1234.56, 12.5, 1000]),
        (["1 234,56", "12,5", "1\u202f000"], [1234.56, 12.5, 1000]),
        (["1'234.56", "12.5", "1'000"], [1234.56, 12.5, 1000]),
        (["1,234.56", "12.5", "1,000"], [1234.56, 12.5, 1000]),
        (["1,234,567", "12", "1,000"], [1234567, 12, 1000]),
    ],
)
def test_units_and_separators(read, texts, numbers):
    assert column_of(texts * 2).values[0].tolist() == numbers * 2
    for separator in ",;\t":
        frame = pd.DataFrame({"v": [*texts, "n/a"], "site": list("abab")})
        assert cells(read(frame.to_csv(sep=separator, index=False)).v) == [*numbers, None]


def test_other_columns_settle_a_thousands_separator(read):
    assert read("a;b\n1.234;0,5\n950;1,5\n").a.tolist() == [1234, 950]
    assert read('a,b\n"1,234",0.5\n950,1.5\n').a.tolist() == [1234, 950]


def test_a_workbook_keeps_its_decimal_points(tmp_path):
    pd.DataFrame({"a": [1.234, 950], "b": ["0,5", "1,5"]}).to_excel(tmp_path / "table.xlsx")
    assert read_table(tmp_path / "table.xlsx").a.tolist() == [1.234, 950]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["12 kg", "30 lb", "14 kg"], "mixes units.*'kg', 'lb'"),
        (["$5", "€7", "$9"], r"mixes units.*'\$', '€'"),
        (["85%", "0.4", "20%"], "'%' and numbers without a unit"),
        (["1,234", "950", "12,000"], "decimals or thousands"),
        (["1.234,5", "1,234.5", "1,000"], "decimals or thousands"),
        ([f"1.{i}.5,2" for i in range(100, 130)], "thousands separators"),
        ([*(f"{i}%" for i in range(30)), "oops"], "row 31 has 'oops'"),
        ([*(f"{i}%" for i in range(30)), "-"], "missing 1 of 31"),
    ],
)
def test_unclear_numbers_are_named(texts, message):
    with pytest.raises(InputError, match=message):
        column_of(texts)


@pytest.mark.parametrize(
    "labels",
    [
        ["1st", "2nd", "3rd"],
        ["4th", "5th"],
        ["2a", "3a"],
        ["1a", "1b", "2a"],
        ["T1", "T2"],
        ["1 low", "2 high"],
        ["none", "10 mg", "20 mg"],
        ["placebo", "10 mg", "20 mg", "40 mg"],
        ["1,2", "1,3", "2,3"],
        ["0-9", "10-19", "20+"],
        [f"({i},{j})" for i in range(4) for j in range(4)],
        ["AA", "Aa", "aa"],
        ["<5", ">5", "a*", "a", "<a>", "<b>"],
        [f"{year} {term}" for year in range(2010, 2020) for term in ("spring", "fall")],
    ],
)
def test_labels_stay_labels(read, labels):
    frame = pd.DataFrame({"v": labels * 4, "y": np.sin(np.arange(4 * len(labels)))})
    for data in (frame, read(frame.to_csv(index=False))):
        assert checked(data)[0].levels == tuple(sorted(labels))


def test_nan_in_parquet_is_missing():
    with pytest.raises(InputError, match="'x' is missing"):
        checked(read_table(CASES / "nan_arrow.parquet"))


@pytest.mark.parametrize(("value", "message"), [(np.nan, "missing 1 of 9"), (np.inf, "infinite")])
@pytest.mark.parametrize(
    "container",
    [
        lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v))),
        lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v.astype(np.float32)))),
        lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v).dictionary_encode())),
        lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(list(map(str, v))))),
        lambda v: pd.Series(pd.arrays.FloatingArray(v, np.zeros(9, bool))),
        np.ma.masked_array,
        pl.Series,
    ],
)
def test_nan_and_infinity_in_any_container(container, value, message):
    with pytest.raises(InputError, match=message):
        column_of(container(np.array([*range(8), value])))


def test_one_hot_columns():
    table = read_table(CASES / "onehot.csv")
    for data in (table, table.astype(dict.fromkeys("pqr", bool))):
        with pytest.raises(InputError, match=r"'p', 'q', 'r' are dummies.*one categorical column"):
            checked(data)


@pytest.mark.parametrize("drop_first", [False, True])
def test_named_dummies(drop_first):
    frame = pd.DataFrame({"home_region": list("abc" * 100), "home_owner": XYZ.x > 0})
    with pytest.raises(InputError, match=r"^Columns [^\n]*'home_region_c' are dummies[^\n]*$"):
        checked(pd.get_dummies(frame, drop_first=drop_first))


def test_real_binary_variables_may_exclude_each_other():
    i = np.arange(300)
    for data in (
        {"male": i % 2 == 0, "pregnant": i % 6 == 1},
        {"is_male": i % 2 == 0, "is_pregnant": i % 6 == 1},
        {"gene_a": i < 10, "gene_b": i > 290},
    ):
        assert [column.name for column in checked(data)] == list(data)


def test_levels_do_not_depend_on_the_order_of_rows():
    doses = ["high", "low", "mid"] * 3
    scale = pd.Series(pd.Categorical(doses, ["low", "unused", "mid", "high"], ordered=True))
    arrow = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(scale)))
    for series, levels, ordered in (
        (scale, ("low", "mid", "high"), True),
        (arrow, ("low", "mid", "high"), True),
        (scale.cat.as_unordered(), ("low", "mid", "high"), False),
        (pd.Series(doses), ("high", "low", "mid"), False),
        (pd.Series([True, False, False] * 3), (False, True), False),
    ):
        for rows in (series, series[::-1]):
            column = column_of(rows)
            assert (column.levels, column.ordered) == (levels, ordered)
            assert list(column.as_given()) == list(rows)


@pytest.mark.parametrize("label", ["north", "N"])
@pytest.mark.parametrize(
    "form",
    [
        "<b>{}</b>",
        '<span class="x">{}</span><br/>',
        "&lt;i&gt;{}&lt;/i&gt;",
        "{}&nbsp;",
        "**{}**",
        "_{}_",
        "`{}`",
        "[{}](page.html)",
        "{}\u200b",
        "\ufeff{}",
        "{}\x00",
        "{}\x07",
        "\x1b[31m{}\x1b[0m",
    ],
)
def test_markup_makes_no_new_category(read, label, form):
    labels = pd.Series([label, "south"] * 5 + [form.format(label)])
    quoted = labels.str.replace('"', '""')
    from_file = read("v,y\n" + "".join(f'"{cell}",0.5\n' for cell in quoted)).v
    for values in (labels, labels.astype(object), labels.astype("category"), from_file):
        try:
            outcome = column_of(values).levels
        except InputError as error:
            outcome = str(error)
        assert outcome == (label, "south") or "markup" in outcome


@pytest.mark.parametrize("label", ["north\nsee notes", "north\tmore", "nor\nth"])
def test_a_break_inside_a_label_is_named(label):
    with pytest.raises(InputError, match=r"'north' and, in row 11.*control characters"):
        column_of(["north", "south"] * 5 + [label])


@pytest.mark.parametrize("slip", ["eu", "EU."])
def test_a_slip_in_a_short_label_is_named(slip):
    with pytest.raises(InputError, match=f"'EU' and, in row 11, '{slip}'"):
        column_of(["EU", "AS"] * 5 + [slip])


def test_accents_match_however_they_are_stored(read):
    assert read("a,b\ncaf\xe9,1\ncafe\u0301,2\n").a.tolist() == ["caf\xe9"] * 2


@pytest.mark.parametrize(("above", "below"), [("```csv\n", "```\n"), ("", "# end of run\n")])
def test_a_fence_or_footer_is_no_row(read, above, below):
    assert_frame_equal(read(above + XYZ.to_csv(index=False) + below), XYZ)
