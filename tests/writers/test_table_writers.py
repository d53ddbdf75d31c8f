import csv
import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest

from textsim._columns import as_column
from textsim._table import Cells
from textsim.readers.tables import TableOptions, parse_table
from textsim.writers import tables
from textsim.writers.tables import FORMATS, Style, format_of_suffix, has_header


def render(format, names, columns, **style):
    return b"".join(FORMATS[format].write(names, columns, Style(**style))).decode()


def test_csv_and_json_carry_any_text_unchanged():
    rng = random.Random(1)
    pieces = [*'a é漢😀,;\t"\r\n\0\\%=', "\r\n", "plain text"]
    columns = [["".join(rng.choices(pieces, k=rng.randrange(4))) for _ in range(5000)] for _ in range(2)]
    names, rows = ["a%s", 'b"'], [list(row) for row in zip(*columns, strict=True)]
    for format, separator in (("csv", ","), ("tsv", "\t")):
        text = render(format, names, columns, guard_formulas=False)
        assert list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) == [names, *rows]
    assert json.loads(render("json", names, columns)) == [dict(zip(names, row, strict=True)) for row in rows]


def test_a_lone_surrogate_is_written_as_an_escape():
    assert render("csv", ["file"], [["한\udc80"]]) == "file\n한\\udc80\n"


def test_json_loses_no_cell_to_a_repeated_name():
    text = render("json", ["a", "a", "a_2"], [["x"], ["y"], ["z"]])
    assert json.loads(text) == [{"a": "x", "a_3": "y", "a_2": "z"}]
    assert json.loads(render("json", ["a"], [[]])) == []


def test_a_table_lines_up_and_fits_the_terminal():
    columns = [["漢字", "e\u0301", "a/long/path/to/report-1.txt"], np.array([1, 0.99999, np.nan])]
    assert render("table", ["name", "score"], columns, width=22).splitlines() == [
        "name             score",
        "--------------  ------",
        "漢字            1.0000",
        "e\u0301               0.9999",
        "…/report-1.txt",
    ]


def test_a_table_is_as_wide_as_its_widest_cell_however_far_down():
    names = ["a"] * 40_000 + ["😀\n漢", None]
    lines = render("table", ["name", "n"], [names, np.arange(len(names))]).splitlines()
    assert lines[:3] == ["name        n", "------  -----", "a           0"]
    assert lines[-2:] == ["😀\\n漢  40000", "        40001"]


@pytest.mark.parametrize("format", [name for name in FORMATS if not FORMATS[name].load])
def test_a_result_is_known_by_its_header(format):
    written = render(format, ["=a", "b"], [["x"], np.array([0.5])]).encode()
    assert has_header(["=a", "b"], written) and not has_header(["=a", "c"], written)


def test_a_suffix_chooses_the_format():
    assert list(map(format_of_suffix, [".ndjson", ".tsv", ".txt", ""])) == ["jsonl", "tsv", "csv", "csv"]


def test_only_a_perfect_score_or_percentage_prints_as_perfect():
    lines = render("table", ["n"], [np.array([0.99996, 1, 99.99996, 100])]).split()
    assert lines[2:] == ["0.9999", "1.0000", "99.9999", "100.0000"]


@pytest.mark.parametrize("flags", [np.ma.array([True, False, True], mask=[0, 0, 1]), [np.True_, False, None]])
def test_truth_values_may_be_missing(flags):
    assert render("csv", ["n", "same"], [list("abc"), flags]) == "n,same\na,true\nb,false\nc,\n"
    assert [row["same"] for row in json.loads(render("json", ["same"], [flags]))] == [True, False, None]
    assert render("table", ["same"], [flags]).splitlines()[2:] == ["true", "false", ""]


def test_many_blocks_of_packed_cells_and_numbers_keep_their_order(monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK_CELLS", 1)
    rng = random.Random(2)
    texts = ["".join(rng.choices('aé,"\n', [40, 5, 1, 1, 1], k=rng.randrange(40))) for _ in range(1500)]
    numbers = np.array([rng.choice([0.5, -0.0, 0.0, rng.random()]) for _ in texts])
    text = render("csv", ["a", "b"], [Cells(as_column(pa.array(texts))), numbers], workers=2)
    expected = [[a, repr(b)] for a, b in zip(texts, numbers.tolist(), strict=True)]
    assert list(csv.reader(io.StringIO(text, newline="")))[1:] == expected


def test_phone_numbers_stay_and_our_apostrophes_come_off_again():
    phones = ["+44 20 7946 0958", "+1 (202) 555-0123", "+1-202-555-0123 x12", "+49 30/901820"]
    formulas = [
        "=1+1",
        "+1+1",
        "+44 20 7946 0958+A1",
        "-2+3",
        "@SUM(A1)",
        " =1",
        "'=1",
        "''-x",
        "+cmd|' /C x'!A0",
    ]
    cells = [*phones, "'t Hooft", "'-5", *formulas]
    text = render("csv", ["=a", "b"], [cells, cells])
    assert [row[0] for row in csv.reader(io.StringIO(text))][1:] == cells[:6] + [
        "'" + each for each in formulas
    ]
    table = parse_table(text.encode(), "t", TableOptions(["=a"]))
    assert (table.names, table.columns[1].texts.to_list()) == (["=a", "b"], cells)


@pytest.mark.parametrize(("format", "separator"), [("csv", ","), ("tsv", "\t")])
def test_cells_that_look_like_rows_are_read_again(format, separator):
    rng = random.Random(2)
    pieces = ["ab", "12", separator, separator, "\n", "\n", "\r\n", "\r", '"', "'", "=", " "]
    for _ in range(600):
        names, height = ["a", "b", "c"][: rng.randint(1, 3)], rng.randint(1, 3)
        columns = [
            ["".join([*rng.choices(pieces, k=rng.choice([0, 0, 3, 6])), "7"]) for _ in range(height)]
            for _ in names
        ]
        data = render(format, names, columns).encode()
        table = parse_table(data, "out", TableOptions(names))
        assert ([cells.texts.to_list() for cells in table.columns], table.notes) == (columns, []), data
        assert has_header(names, data)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("examples/office/old/expenses.txt", "exa…old/expenses.txt"),
        ("examples/office/inbox.mbox/12", "ex…ice/inbox.mbox/12"),
        ("examples/expenses-of-the-year-2024.txt", "…/expenses…-2024.txt"),
        ("either this and/or something else", "either th…thing else"),
    ],
)
def test_a_path_loses_its_folders_first(text, shown):
    assert render("table", ["name"], [[text]], width=20).splitlines()[-1] == shown
