import pandas as pd
import pytest

from causalanm import InputError, independence_test, read_table

CLEAN = pd.DataFrame({"soil moisture": [1.5, -2.25, 30.0], "site": ["a", "b", "a"], "n": [4, 9, 2]})


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "soil moisture,site,n\n1.5,a,4\n-2.25,b,9\n30,a,2",
        "\ufeffsoil moisture;site;n\r\n1,5;a;4\r\n-2,25;b;9\r\n30;a;2\r\n",
        "soil moisture\tsite\tn\n1.5\ta\t4\n-2.25\tb\t9\n30\ta\t2\n",
        '"soil moisture"  site n\n  1.5 a 4\n-2.25 b 9\n   30 a 2\n',
        "Field trial,,\n\n soil moisture , site , n\n1.5, a ,4\n,,\n-2.25, b, 9\n\n30,a,2\n,,\n",
        '"Field\ntrial"\n\nsoil moisture,site,n\r1.5,a,4\r\N{MINUS SIGN}2.25,b,9\r30,a,2\r',
        "soil moisture,site,n,\n1.5,a,4,\n-2.25,b,9,\n30,a,2,\n",
        ",soil moisture,site,n\n0,1.5,a,4\n1,-2.25,b,9\n2,30,a,2\n",
        '"soil moisture" "site" "n"\n"1" 1.5 "a" 4\n"2" -2.25 "b" 9\n"3" 30 "a" 2\n',
        'soil moisture,site,n\n"1,5",a,4\n"-2,25",b,9\n30,a,2\n',
    ],
)
def test_files_as_people_save_them(read, text):
    pd.testing.assert_frame_equal(read(text), CLEAN, check_dtype=False)


def test_missing_values_stay_missing(read):
    assert read("a,b\n1,NA\n,2\nn/a,-\n3,4\n5,6\n").isna().sum().tolist() == [2, 2]


def test_another_encoding_must_be_named(read):
    content = "Höhe,b\n1,2\n".encode("cp1252")
    with pytest.raises(InputError, match='encoding="cp1252"'):
        read(content)
    assert list(read(content, encoding="cp1252")) == ["Höhe", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("a\n1\n2\n", "no table"),
        ("a,b\n", "no rows"),
        ("a,b\n1,5\n2,6\n4,1\n7,12\n", "totals"),
        ("a,b\nx,5\ny,6\nx,1\nMean,4\n", "totals"),
        ("a,b\nx,5\ny,6\nx,1\nMean,4\nSD,2\n", "Row 4 .* totals"),
        ("a,b\nTotal,14\nx,5\ny,6\nx,1\ny,2\n", "Row 1 .* totals"),
        ("a;b\n50;1.279\n21;245\n86;3.700\n", "1.279 could mark decimals or thousands"),
        ("1.5,2\n3,4\n", "header"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n1,2\n3,4\n", "line 4"),
        ('a,b\n"1,234",2\n"12,000",3\n', "decimals or thousands"),
        ("a,b\n7,5,1\n8,5,2\n", "one cell more"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_excel_and_parquet(tmp_path):
    CLEAN.to_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Field trial"
        CLEAN.to_excel(book, sheet_name="old")
    for name, options in (("table.parquet", {}), ("table.xlsx", {"sheet": "data"})):
        pd.testing.assert_frame_equal(read_table(tmp_path / name, **options), CLEAN)
    with pytest.raises(InputError, match="'data', 'old'"):
        read_table(tmp_path / "table.xlsx")
    (tmp_path / "text.xlsx").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not a valid Excel"):
        read_table(tmp_path / "text.xlsx")


def test_none_is_a_category_among_words_and_missing_among_numbers(read):
    table = read(
        "dose;y\n" + "".join(f"{('None', 'low')[i % 2]};{i},5\n" for i in range(20)) + "low;None"
    )
    with pytest.raises(InputError, match=r"^Column 'y' is missing 1 of 21"):
        independence_test(table)
    assert independence_test(table, missing="drop").n_rows == 20


def test_a_stray_word_far_down_is_named(read):
    rows = [f"{i % 7},5;{i % 11},25" for i in range(400_000)]
    with pytest.raises(InputError, match="row 400001 has 'oops'"):
        independence_test(read("\n".join(["a;b", *rows, "oops;1"])))
