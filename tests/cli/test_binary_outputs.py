"""-o FILE.xlsx and -o FILE.parquet, read back by other libraries than those that wrote them."""

import csv
import datetime
import uuid
from decimal import Decimal

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textsim import read_table
from textsim.cli import main
from textsim.writers import workbook

DAY = datetime.datetime(2024, 2, 1, 13, 5)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("a,b\nkitten,sitting\nx,\n")


def sheet_rows(name):
    return [list(row) for row in openpyxl.load_workbook(name).active.values]


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = ["00501", "=1+1", "{=A1}", "+44 20", "http://a.example", "<r>&</r>", " é ", "TRUE", "a\nb"]
    awkward = ["bell\x07", "_x0041_", "a\rb"]
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["=a", "b"], *([text, "x"] for text in texts + awkward)])
    assert main(["score", "t.csv", "-o", "o.xlsx"]) == 0
    sheet = openpyxl.load_workbook("o.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]][:-3] == [(t, "s") for t in ["=a", *texts]]
    assert (sheet.freeze_panes, sheet["C2"].value) == ("A2", 5)
    assert read_table("o.xlsx")["=a"][-3:] == awkward


def test_a_workbook_keeps_its_numbers_and_their_formats():
    book = openpyxl.Workbook()
    for row in ["name", "zip", "total", "day", "paid"], ["Ann", 501, 1.125, DAY, True], ["Bo"], ["Ann", 7]:
        book.active.append(row)
    book.active["B2"].number_format, book.active["C2"].number_format = "00000", "0.0"
    book.save("t.xlsx")
    for name in ("o.xlsx", "o.parquet"):
        assert main(["match", "t.xlsx", "--on", "name", "--threshold", "1", "-o", name]) == 0
    assert sheet_rows("o.xlsx")[1:3] == [["Ann", 501, 1.125, DAY, True, 1, 1], ["Bo", *[None] * 4, 2, None]]
    assert read_table("o.xlsx")["zip"] == ["00501", None, "7"]
    assert pl.read_parquet("o.parquet").row(0) == ("Ann", "00501", 1.125, DAY, True, 1, 1.0)


def test_parquet_types_stay_through_a_join():
    columns = {
        "name": pa.array(["Bo", "kitten"]).dictionary_encode(),
        "small": pa.array([1, 2], pa.int8()),
        "long": [0, 2**62 + 1],
        "price": [None, Decimal("1.10")],
        "at": [None, DAY],
        "id": pa.array([None, uuid.UUID(int=7).bytes], pa.uuid()),
        "tags": [[], ["x"]],
    }
    if int(pa.__version__.partition(".")[0]) >= 21:  # the first that writes views to Parquet
        columns["viewed"] = pa.array(["p", "q"], pa.string_view())
    pq.write_table(pa.table(columns), "t.parquet")
    join = ["match", "pairs.csv", "t.parquet", "--on", "a", "--right-on", "name", "--threshold", "1", "-o"]
    assert main([*join, "o.parquet"]) == main([*join, "o.xlsx"]) == 0
    given, written = pq.read_table("t.parquet"), pq.read_table("o.parquet").select(list(columns))
    assert written.schema == given.schema
    assert written.to_pylist() == [given.to_pylist()[1], dict.fromkeys(columns)]
    assert sheet_rows("o.xlsx")[1][3:7] == [2, str(2**62 + 1), 1.1, DAY]


def test_json_types_stay_where_a_column_has_one(tmp_path):
    (tmp_path / "t.jsonl").write_text(
        '{"a": "x", "n": 1, "ok": true, "mixed": 1, "huge": 100000000000000000001}\n{"a": "y", "mixed": "z"}'
    )
    assert main(["score", "t.jsonl", "--columns", "a", "a", "-o", "o.parquet"]) == 0
    assert pl.read_parquet("o.parquet").rows() == [
        ("x", 1, True, "1", "100000000000000000001", 0, 100.0),
        ("y", None, None, "z", None, 0, 100.0),
    ]


@pytest.mark.parametrize("name", ["o.xlsx", "o.parquet"])
def test_only_an_earlier_result_is_replaced(name, tmp_path, capsys):
    assert main(["score", "pairs.csv", "-o", name]) == main(["score", "pairs.csv", "-o", name]) == 0
    before = (tmp_path / name).read_bytes()
    assert main(["distance", "a", "b", "-o", name]) == 2
    assert main(["score", name, "--columns", "a", "b", "-o", name, "--force"]) == 2
    assert (tmp_path / name).read_bytes() == before
    (tmp_path / name).write_bytes(b"PK mine")
    assert main(["score", "pairs.csv", "-o", name]) == 2
    assert "would replace" in capsys.readouterr().err
    assert main(["score", "pairs.csv", "-o", name, "--force"]) == 0


def test_a_result_with_a_sheet_added_is_not_replaced():
    assert main(["score", "pairs.csv", "-o", "o.xlsx"]) == 0
    book = openpyxl.load_workbook("o.xlsx")
    book.create_sheet("mine")
    book.save("o.xlsx")
    assert main(["score", "pairs.csv", "-o", "o.xlsx"]) == 2


def test_excels_limits_are_errors(tmp_path, monkeypatch, capsys):
    (tmp_path / "long.csv").write_text(f"a,b\n{'😀' * 16_384},x\n", encoding="utf-8")
    assert main(["score", "long.csv", "-o", "o.xlsx"]) == 2
    assert "row 2 of column 'a' has 32,768 characters" in capsys.readouterr().err
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    assert main(["score", "pairs.csv", "-o", "o.xlsx"]) == 2
    assert "has 2 rows, and Excel's limit is 1" in capsys.readouterr().err
    assert not (tmp_path / "o.xlsx").exists()


def formatted_book(name, values, code):
    book = openpyxl.Workbook()
    book.active.append(["value", name])
    for row, value in enumerate(values, 2):
        book.active.append([value, f"row {row}"])
        book.active.cell(row, 1).number_format = code
    book.save(f"{name}.xlsx")
    return f"{name}.xlsx"


DAYS = [datetime.date(1961 + 3 * at, at, at % 12 + 1) for at in range(1, 13)]


@pytest.mark.parametrize(
    ("values", "left", "right", "options"),
    [
        (DAYS, "dd/mm/yyyy", "mm/dd/yyyy", ["--threshold", "1"]),
        (DAYS, "mmm-yy", "yy/mm/dd", []),
        ([12.5, 1300.25], "£#,##0", "0.00", ["--threshold", "1"]),
        ([501, 2138], "00000", "General", ["--threshold", "1"]),
    ],
)
def test_workbooks_match_whatever_their_formats(run, values, left, right, options):
    books = formatted_book("left", values, left), formatted_book("right", values, right)
    rows = list(csv.DictReader(run("match", *books, "--on", "value", *options).splitlines()))
    assert [row["right"] for row in rows] == [f"row {at + 2}" for at in range(len(values))]


def test_a_workbook_matches_the_csv_of_what_it_shows(run, saved):
    tables = formatted_book("left", DAYS[:1], "dd/mm/yyyy"), saved("value\n02/01/1964\n")
    run("match", *tables, "--on", "value", "--threshold", "1")
    assert "1 of 1 row matched" in run.notes


def test_amounts_that_are_only_shown_alike_are_no_duplicates(run):
    book = formatted_book("left", [12.6, 13.4], "[$$-1009]0")
    run("match", book, "--on", "value", "--threshold", "1", "-o", "out.parquet")
    assert pq.read_table("out.parquet").select(["value", "group"]).to_pydict() == {
        "value": [12.6, 13.4],
        "group": [1, 2],
    }
