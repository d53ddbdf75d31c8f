import gzip
import json
import sys

import pytest
from made_files import docx_of, drawn, pdf_of, word_paragraph, zip_of

from textsim import read_text
from textsim.cli import main

PDF = pdf_of(
    drawn("Nothing here.", 72, 700),
    "",
    drawn("The harbor", 72, 700) + drawn("wall in May, and the old harbour", 72, 688),
    drawn("wall too. A harbour wall.", 72, 700),
)


@pytest.fixture
def grep(capsys, tmp_path, monkeypatch):
    """grep(files, ...) is the exit status and the lines printed, in a folder with those files."""
    monkeypatch.chdir(tmp_path)

    def grep(files, *argv):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(["grep", "harbour wall", *(argv or files), "-k", "1"])
        out, grep.notes = capsys.readouterr()
        return status, out.replace("in\\", "in/").splitlines()

    return grep


def test_lines_are_shown_once_with_their_numbers(grep):
    text = "none\r\nharbor wall, harbour walk\r\n\r\nthe harbour\r\n   wall\r\nHARBOUR WALL\r\nharbour wall"
    lines = ["2:harbor wall, harbour walk", "4:the harbour wall", "7:harbour wall"]
    assert grep({"a.txt": text}) == (0, lines)
    assert grep({}, "-rn", "a.txt", "--ignore", "none") == (0, [lines[0], lines[2]])
    assert grep({}, "-ic", "a.txt") == (0, ["4"])


def test_every_kind_of_input(grep):
    files = {
        "in/a.csv": "harbour wall,b\n1,harbor wall\n",
        "in/b.jsonl": '{"id": 1, "text": null}\n{"id": 2, "text": "one\\nharbour\\nwall"}\n',
        "in/c.csv.gz": gzip.compress(b"id,note\n1,harbor wall\n"),
        "in/d.pdf": PDF,
        "in/e.zip": zip_of({"f.docx": docx_of(word_paragraph("Title") + word_paragraph("A harbor wall"))}),
        "in/g.html": "<html><body><footer>harbour <b>wall</b></footer><main><p>Text</p></main></body></html>",
        "in/h.png": b"\x89PNG harbour wall",
    }
    assert grep(files, "in") == (
        0,
        [
            "in/a.csv:1:harbour wall,b",
            "in/a.csv:2:1,harbor wall",
            "in/b.jsonl:row 2, text:harbour wall",
            "in/c.csv.gz:row 1, note:harbor wall",
            "in/d.pdf:page 3:The harbor wall in May, and the old harbour wall too. A harbour wall.",
            "in/e.zip/f.docx:3:A harbor wall",
            "in/g.html:1:harbour wall",
        ],
    )
    assert "Skipped 1 file" in grep.notes


def test_a_table_of_matches(grep):
    _, lines = grep({"a.pdf": PDF}, "a.pdf", "--format", "jsonl")
    rows, text = list(map(json.loads, lines)), read_text("a.pdf")
    assert [(row["page"], row["line"], row["distance"]) for row in rows] == [
        (3, None, 1),
        (3, None, 0),
        (4, None, 0),
    ]
    assert all(text[row["start"] : row["end"]] == row["match"] for row in rows)


def test_a_result_replaces_only_a_result_and_is_not_searched(grep, tmp_path):
    for _ in range(2):
        assert grep({"in/a.txt": "harbor wall"}, "in", "-o", "in/found.csv") == (0, [])
        assert len((tmp_path / "in/found.csv").read_text().splitlines()) == 2
    assert grep({}, "in", "-o", "in/a.txt") == (2, [])
    assert (tmp_path / "in/a.txt").read_text() == "harbor wall"


def test_exit_statuses(grep):
    assert grep({"yes.txt": "harbor wall", "no.txt": "harbour"}, "-c", "yes.txt", "no.txt") == (
        0,
        ["yes.txt:1", "no.txt:0"],
    )
    assert grep({}, "-c", "no.txt") == (1, ["0"])
    assert grep({}, "no.txt") == (1, [])
    assert grep({}, "-q", "no.txt", "yes.txt") == (0, [])
    assert grep({}, "-q", "no.txt") == (1, [])
    assert grep({}, "-l", "lost.txt", "lost.jsonl", "no.txt", "yes.txt") == (2, ["yes.txt"])
    assert "lost.txt" in grep.notes and "lost.jsonl" in grep.notes


def test_a_wrong_call_names_the_flag(capsys):
    assert main(["grep", "ab", "lost.txt", "--max-distance", "2"]) == 2
    assert "keep --max-distance below 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "place"), [(b"a\nharbor wall\n", "2:"), (PDF, "page 3:")], ids=["text", "PDF"]
)
def test_standard_input(grep, monkeypatch, tmp_path, data, place):
    (tmp_path / "piped").write_bytes(data)
    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        status, [line] = grep({})
    assert status == 0 and line.startswith(place)


def test_a_terminal_gets_colour_short_lines_and_no_control_characters(grep, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    files = {"a.txt": "x" * 500 + "\x1b[2J harbour\x07wall \x9b\u202e\r" + "y" * 500}
    before, after = "…" + "x" * 75 + "\\u001b[2J ", " \\u009b\\u202e\\r" + "y" * 76 + "…"
    assert grep(files) == (0, [f"\x1b[32m1\x1b[m:{before}\x1b[1;31mharbour\\u0007wall\x1b[m{after}"])
    monkeypatch.setenv("NO_COLOR", "1")
    assert grep(files) == (0, [f"1:{before}harbour\\u0007wall{after}"])
