"""`textsim.read_table`, as a caller sees it. test_tables.py has the rules of each format."""

import pickle

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from loopback import reply, serving

import textsim
from textsim import InputError, read_table
from textsim.errors import UsageError

PEOPLE = "id;Name;alias\n007; Zoe\u0308 Ball ;Zoë Bell\n008;NA;\n"
COLUMNS = {"id": ["007", "008"], "Name": ["Zoë Ball", "NA"], "alias": ["Zoë Bell", None]}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return save


def test_a_path_is_enough(saved):
    table = read_table(saved(PEOPLE))
    assert type(table) is textsim.TableColumns
    assert table == read_table(str(saved(PEOPLE))) == COLUMNS
    assert pickle.loads(pickle.dumps(table)).notes == table.notes


def test_a_url_is_read(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with serving({"/": reply(PEOPLE.encode())}) as url:
        assert read_table(f"{url}/") == COLUMNS


def test_columns_go_straight_into_the_other_calls(saved):
    table = read_table(saved(PEOPLE))
    assert textsim.distances(table["Name"], table["alias"])[0] == 1
    assert textsim.StringIndex(table["alias"]).search(table["Name"], threshold=0.8).right.tolist() == [0]
    assert textsim.Corpus(table["alias"], table["id"]).search("bell").right.tolist() == ["007"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_table_goes_into_a_frame_and_a_join(saved, frame):
    table = frame(read_table(saved(PEOPLE)))
    joined = textsim.fuzzy_join(table, table, left_on="Name", right_on="alias", threshold=0.8, how="inner")
    assert pa.table(joined).select(["id", "id_right"]).to_pylist() == [{"id": "007", "id_right": "007"}]


@pytest.mark.parametrize("columns", ["name", ["name", "id"]])
def test_named_columns_find_the_header_and_keep_the_callers_spelling(saved, columns):
    path = saved(f"Members\n\n{PEOPLE}")
    table = read_table(path, columns)
    assert table == {"id": COLUMNS["id"], "name": COLUMNS["Name"], "alias": COLUMNS["alias"]}
    assert table.notes == [f"{path}: skipped 1 row above the header"]


def test_no_column_is_lost_to_a_repeated_name(saved):
    table = read_table(saved("a,a,a_2,a\n1,2,3,4\n"))
    assert list(table.items()) == [("a", ["1"]), ("a_3", ["2"]), ("a_2", ["3"]), ("a_4", ["4"])]


def test_options_overrule_what_is_detected(saved, tmp_path):
    path = saved("é,b:c\n", "cp850")
    assert read_table(path, header=False, encoding="cp850", separator=":") == {"1": ["é,b"], "2": ["c"]}
    book = openpyxl.Workbook()
    book.active.append(["first"])
    book.create_sheet("Later").append(["second"])
    book.save(path := tmp_path / "book.xlsx")
    assert [list(read_table(path, sheet=sheet)) for sheet in (1, 2, "later")] == [
        ["first"],
        *[["second"]] * 2,
    ]


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("Title\n\na,b\n", {}, UsageError, "name the columns with columns=$"),
        ("a,b\n", {"columns": "c"}, UsageError, "no column 'c'; its columns are 'a', 'b'"),
        ("a,b\n", {"columns": [1]}, TypeError, "columns must be a name or a list of names"),
        ("a,b\n", {"separator": "::"}, UsageError, "'::' is no separator"),
        ("a,b\n", {"encoding": "undefined"}, UsageError, "unknown encoding"),
        ("a,b\n", {"encoding": "utf\0"}, UsageError, "unknown encoding"),
        ("a,b\n", {"encoding": "punycode"}, InputError, "is not punycode text"),
        ('a\n"Al\nAnn\nTV 32"\n', {}, InputError, "confirm it with separator=','$"),
    ],
)
def test_errors_speak_of_parameters(saved, text, options, error, message):
    with pytest.raises(error, match=message):
        read_table(saved(text), **options)


@pytest.mark.parametrize("name", ["absent.csv", "a\0.csv"])
def test_a_missing_file(name):
    with pytest.raises(FileNotFoundError, match="no such file"):
        read_table(name)


def test_the_error_for_a_missing_column_can_cross_to_another_process(saved):
    with pytest.raises(UsageError, match="no column 'age'") as caught:
        read_table(saved(PEOPLE), "age")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (caught.type, str(caught.value))
