import csv
import io
import json
import random

import numpy as np
import pytest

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
        "a/long…t-1.txt",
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
