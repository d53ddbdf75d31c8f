"""`textsim copies`. What it reads, it reads through the code of `compare`, whose tests cover the formats."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest
from made_essays import prose

from textsim.cli import main

LIFTED, SHEET = prose("lifted", 40), prose("sheet", 40)
ESSAYS = {
    "ann.txt": f"{prose('ann', 40)} {LIFTED}",
    "bob.txt": f"{LIFTED} {prose('bob', 120)}",
    "cy.txt": prose("cy", 40),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("class", ESSAYS)


def write(folder, texts):
    Path(folder).mkdir(exist_ok=True)
    for name, text in texts.items():
        Path(folder, name).write_text(text, encoding="utf-8")


@pytest.fixture
def copies(capsys):
    """copies(...) is the listed pairs of names; copies.rows has all columns, and copies.notes the rest."""

    def run(*argv, status=0):
        assert main(["copies", *argv]) == status
        out, run.notes = capsys.readouterr()
        run.rows = list(csv.DictReader(io.StringIO(out)))
        return [(Path(row["left"]).name, Path(row["right"]).name) for row in run.rows]

    return run


def test_a_pair_has_both_shares_and_a_count(copies):
    assert copies("class") == [("ann.txt", "bob.txt")]
    [row] = copies.rows
    assert list(row) == ["left", "right", "left_share", "right_share", "passages"]
    assert float(row["left_share"]) == pytest.approx(len(LIFTED) / len(ESSAYS["ann.txt"]), abs=0.01)
    assert float(row["right_share"]) == pytest.approx(len(LIFTED) / len(ESSAYS["bob.txt"]), abs=0.01)
    assert row["passages"] == "1"
    assert copies.notes == "Compared 3 documents: 1 pair, and copied passages in 2 documents.\n"


def test_tables_archives_and_pages_are_read(copies):
    rows = [{"who": name, "essay": f"<p>{text}</p>"} for name, text in ESSAYS.items()]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert copies("t.jsonl", "--text-column", "essay", "--id-column", "who") == [("ann.txt", "bob.txt")]
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("page.html", f"<html><nav>{LIFTED}</nav><main>{ESSAYS['cy.txt']}</main></html>")
    assert copies("in.zip", "--against", "class") == [("page.html", "cy.txt")]
    assert len(copies("in.zip", "--against", "class", "--whole-page")) == 3


def test_no_document_is_its_own_source_and_no_pair_comes_twice(copies):
    assert copies("class", "--against", "class/bob.txt") == [("ann.txt", "bob.txt")]
    assert copies.notes == "Compared 3 documents with 1 source: 1 pair, and copied passages in 1 document.\n"
    assert len(copies("class", "--against", "./class")) == 1
    assert "1 pair, and copied passages in 2 documents" in copies.notes
    write("old", {"cy.txt": ESSAYS["cy.txt"]})
    assert copies("class/cy.txt", "--against", "class", "old") == [("cy.txt", "cy.txt")]
    assert copies.rows[0]["right"] == "old/cy.txt"


def test_a_saved_corpus_serves_if_it_keeps_its_texts(copies, capsys):
    assert main(["compare", "class", "--save", "bare.textsim"]) == 0
    assert main(["compare", "class", "--save", "full.textsim", "--keep-text"]) == 0
    capsys.readouterr()
    copies("class/ann.txt", "--against", "bare.textsim", status=2)
    assert "save it again with --keep-text" in copies.notes
    assert copies("class/ann.txt", "--against", "full.textsim") == [("ann.txt", "bob.txt")]
    write("late", {"di.txt": ESSAYS["cy.txt"]})
    assert copies("full.textsim", "class", "late") == [("cy.txt", "di.txt"), ("ann.txt", "bob.txt")]


def test_a_given_template_does_not_count_and_is_no_document(copies):
    write("class", {name: f"{SHEET}\n\n{text}" for name, text in ESSAYS.items()} | {"sheet.txt": SHEET})
    assert len(copies("class")) == 6
    assert copies("class", "--template", "class/sheet.txt") == [("ann.txt", "bob.txt")]
    assert copies.notes == "Compared 3 documents: 1 pair, and copied passages in 2 documents.\n"
    write("given", {"quote.txt": LIFTED, "other.txt": prose("other", 30)})
    assert copies("class", "--template", "class/sheet.txt", "--template", "given") == []
    copies("class", "--template", "given/other.txt")
    assert "No document has any of the template." in copies.notes


def test_an_inferred_template_is_named_and_can_be_counted(copies):
    write("eight", {f"{number}.txt": f"{SHEET}\n\n{prose(number, 40)}" for number in range(8)})
    assert copies("eight") == []
    assert f'8 documents have was taken for a template, and does not count: "{SHEET[:50]}' in copies.notes
    assert "--no-template" in copies.notes
    assert len(copies("eight", "--no-template")) == 28
    assert "template" not in copies.notes


def test_documents_that_are_sources_too_count_once_toward_a_template(copies):
    write("class", {"di.txt": f"{prose('di', 40)} {LIFTED}", "ed.txt": prose("ed", 40)})
    assert len(copies("class", "--against", "class")) == 3
    write("eight", {f"{number}.txt": f"{SHEET}\n\n{prose(number, 40)}" for number in range(8)})
    write("readings", {f"{number}.txt": prose(number, 40) for number in range(7, 30)})
    assert copies("eight", "--against", "eight", "readings") == [("7.txt", "7.txt")]


def test_min_words_sets_the_shortest_passage(copies):
    write("short", {"a.txt": prose("same", 8), "b.txt": prose("same", 8), "c.txt": "长江" * 20})
    assert copies("short") == []
    assert "no copied passage of 14 words or more" in copies.notes
    assert "Fewer words than --min-words in 2 documents" in copies.notes
    assert copies("short", "--min-words", "8") == [("a.txt", "b.txt")]
    assert "Fewer" not in copies.notes


def test_an_unread_file_stops_nothing(copies):
    assert copies("class", "gone.txt", "--report", "r.html", status=1) == [("ann.txt", "bob.txt")]
    assert "gone.txt: no such file" in copies.notes
    assert "gone.txt: no such file" in Path("r.html").read_text("utf-8")


def test_earlier_outputs_in_the_folder_are_no_inputs(copies):
    for _ in range(2):
        copies("class", "-o", "class/pairs.csv", "--report", "class/report.html")
        assert copies.notes.startswith("Compared 3 documents: 1 pair")


@pytest.mark.parametrize(
    ("argv", "status", "cause"),
    [
        ("", 2, "name the files"),
        ("class/ann.txt", 2, "found 1 document"),
        ("class --min-words 2", 2, "--min-words must be at least 3"),
        ("class --template sheet.txt --no-template", 2, "not allowed with"),
        ("class --template gone.txt --report r.html", 1, "gone.txt: no such file"),
        ("class --template blank.txt", 1, "blank.txt: the template has no text"),
        ("class --template sheet.txt --report sheet.txt --force", 2, "is an input"),
        ("class --template sheet.txt -o sheet.txt --force", 2, "is an input"),
        ("class --report class/cy.txt --force", 2, "is an input"),
        ("class --report sheet.txt", 2, "not a textsim report"),
        ("class --report out -o out", 2, "-o and --report each need a file of their own"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(argv, status, cause, copies):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    write(".", {"sheet.txt": SHEET, "blank.txt": " \n"})
    before = files()
    assert copies(*argv.split(), status=status) == []
    assert cause in copies.notes and copies.notes.count("\n") == 1
    assert files() == before
