import csv
import gzip
import io
import itertools
import json
import mailbox
import random
import sys
import zipfile
from pathlib import Path

import openpyxl
import pypdfium2
import pytest
from loopback import reply, serving
from made_files import STORY, pdf_of, story_docx, story_html, story_odt, story_pdf, story_rtf
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim import Corpus, read_text
from textsim.cli import main

TEXTS = {
    "a": "granite wall harbour storm",
    "b": "granite wall harbour ferry",
    "c": "harbour ferry ticket office",
    "d": "rye flour salt dough",
    "e": "rye flour oven",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with TEXTS as files in "old"."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    Path("old").mkdir()
    for name, text in TEXTS.items():
        Path("old", name).write_text(text)


@pytest.fixture
def compare(capsys):
    """Runs the command, and gives its (left, right, score) rows and its notes; .identical is the rest."""

    def run(*arguments, status=0):
        assert main(["compare", *arguments]) == status
        out, notes = capsys.readouterr()
        header, *rows = list(csv.reader(io.StringIO(out))) or [None]
        assert header == ["left", "right", "score", "identical"] or not out
        run.identical = [row[3] for row in rows]
        return [(Path(left).name, Path(right).name, float(score)) for left, right, score, _ in rows], notes

    return run


def names(rows):
    return " ".join(left + right for left, right, _ in rows)


def test_scores_are_scikit_learns_and_the_best_come_first(compare):
    vectors = TfidfVectorizer().fit_transform(TEXTS.values())
    scores = (vectors @ vectors.T).toarray()
    expected = {
        (left, right): scores[i, j] for (i, left), (j, right) in itertools.combinations(enumerate(TEXTS), 2)
    }
    rows, notes = compare("old", "--threshold", "0")
    assert {(left, right): score for left, right, score in rows} == pytest.approx(expected, abs=1e-4)
    assert [row[2] for row in rows] == sorted((row[2] for row in rows), reverse=True)
    assert "5 documents: 10 pairs" in notes


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ("", "ab de bc ac"),
        ("--top 1", "ab de bc"),
        ("--threshold 60%", "ab"),
        ("--top 1 --threshold .45", "ab de"),
    ],
)
def test_each_pair_is_listed_once(compare, options, pairs):
    assert names(compare("old", "old/a", *options.split())[0]) == pairs


def test_one_call_pairs_up_every_version_of_a_document(compare):
    versions = {"pdf": story_pdf, "docx": story_docx, "odt": story_odt, "rtf": story_rtf, "txt": STORY.encode}
    for suffix, make in versions.items():
        Path(f"old/story.{suffix}").write_bytes(make())
    with serving({"/story.html": reply(story_html())}) as url:
        rows, _ = compare("old", f"{url}/story.html", "--threshold", "1")
    everyone = sorted(f"story.{suffix}" for suffix in [*versions, "html"])
    assert sorted(tuple(sorted(row[:2])) for row in rows) == list(itertools.combinations(everyone, 2))


def test_failures_are_listed_last_and_the_rest_is_compared(compare):
    Path("old/photo.png").write_bytes(b"\x89PNG")
    Path("old/scan.pdf").write_bytes(pdf_of(""))
    Path("old/blank.txt").write_text("the of")
    rows, notes = compare("old", "absent\x1b.txt", status=1)
    assert names(rows) == "ab de bc ac"
    compared, empty, skipped, scan, absent = notes.splitlines()
    assert "6 documents" in compared
    assert empty.startswith("No words")
    assert empty.endswith("blank.txt")
    assert skipped.startswith("Skipped 1 file")
    assert "scan.pdf: the PDF has no text" in scan
    assert "no such file" in absent
    assert "\x1b" not in absent


@pytest.mark.parametrize(
    ("options", "score"),
    [
        ("", 2 / 3),
        ("--keep-case", 1 / 3),
        ("--stem English", 1),
        ("--no-keep-numbers", 0.5),
        ("--stop-words none", 3 / 4),
        ("--stop-words German", 3 / 4),
        ("--stop-words stops.txt", 1),
        ("--measure jaccard", 1 / 2),
        ("--measure modified-cosine", 3 / 4),
        ("--measure modified_cosine --no-keep-numbers --stem english", 1),
        ("--char-ngrams 5 --no-keep-numbers", 5 / (6 * 7) ** 0.5),
    ],
)
def test_scoring_options(compare, options, score):
    Path("x").write_text("the 7 Red boats")
    Path("y").write_text("the 7 red boat")
    Path("stops.txt").write_text("Boat,\nboats\n")
    rows, _ = compare("x", "y", "--threshold", "0", "--weighting", "tf", *options.split())
    assert rows == [("x", "y", pytest.approx(score, abs=1e-4))]


def test_tables_of_documents(compare, monkeypatch):
    lines = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in TEXTS.items())
    cells = "Export\n\nKey;Body\n" + "".join(f"{name};<p>{text}</p>\n" for name, text in TEXTS.items())
    Path("t.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    Path("t.txt").write_text(cells)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Path("t.jsonl.gz").open("rb")))  # noqa: SIM115
    expected = compare("old")[0]
    assert compare("t.jsonl.gz")[0] == expected
    assert compare("-")[0] == expected
    assert compare("t.txt", "--text-column", "body", "--id-column", "key")[0] == expected
    assert names(compare("t.txt", "--text-column", "body")[0]) == "12 45 23 13"
    with serving({"/t.jsonl?v=1.0": reply(lines.encode())}) as url:
        assert compare(f"{url}/t.jsonl?v=1.0")[0] == expected
    assert compare("t.jsonl.gz", "old/e", "--threshold", "1")[0] == [("t.jsonl.gz:e", "e", 1)]
    sys.stdin.close()


@pytest.mark.parametrize("ids", [[7, -8], ["7", "007"]])
def test_ids_keep_their_type_in_json(capsys, ids):
    Path("t.jsonl").write_text("".join(json.dumps({"id": id, "text": "rye"}) + "\n" for id in ids))
    assert main(["compare", "t.jsonl", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out) == [
        {"left": ids[0], "right": ids[1], "score": 1, "identical": True}
    ]


def test_ids_that_cannot_name_the_rows(compare):
    Path("t.csv").write_text("id,text\n7,rye\n8,\n7,rye\n")
    rows, notes = compare("t.csv")
    assert rows == [("1", "3", 1)]
    assert "named by row number" in notes
    assert "rows 1 and 3 are both '7'" in compare("t.csv", "--id-column", "id", status=1)[1]


def test_new_against_old(compare):
    Path("old/new").write_text("rye flour oven")
    Path("twin").write_text("rye flour oven")
    Path("blank").write_text("the")
    rows, notes = compare("old/new", "twin", "blank", "--against", "old", "--top", "1")
    assert rows == [("new", "e", 1), ("twin", "e", 1)]
    assert "3 documents with 6" in notes
    assert notes.endswith("No words to compare in 1 document: blank\n")


@pytest.mark.parametrize("options", ["", "--measure phrase --stem english", "--measure modified_cosine"])
def test_a_saved_corpus_stands_for_its_documents_and_settings(compare, options):
    Path("new").write_text("the granite walls of the harbour")
    Path("old/blank").touch()
    among_old, notes = compare("old", "--save", "saved", *options.split())
    assert "Saved 6 documents to saved" in notes
    assert "blank" in notes
    assert "blank" not in compare("new", "--against", "saved")[1]
    assert compare("saved")[0] == compare("saved", *options.split())[0] == among_old
    against_old = compare("new", "--against", "old", *options.split())[0]
    assert len(against_old) == 3
    assert compare("new", "--against", "saved", "--save", "more")[0] == against_old
    assert compare("more")[0] == compare("saved", "new")[0] == compare("old", "new", *options.split())[0]


def test_a_saved_corpus_in_a_folder_is_skipped_and_a_damaged_one_named(compare):
    Corpus([" ".join(f"word{number}" for number in range(2000))]).save("old/saved")
    assert "Skipped 1 file" in compare("old")[1]
    Path("cut").write_bytes(Path("old/saved").read_bytes()[:-9])
    assert "cut: the saved corpus is damaged" in compare("old/a", "--against", "cut", status=1)[1]


def test_text_is_saved_and_reported_only_when_asked_for(compare):
    Path("new").write_text("a granite wall harbour")
    for option, has_text in (([], False), (["--keep-text"], True), (["--report", "own.html"], True)):
        compare("old", "--save", "saved", *option)
        assert (TEXTS["a"].encode() in Path("saved").read_bytes()) == has_text
        rows, notes = compare("new", "--against", "saved", "--report", "new.html")
        assert names(rows) == "newb newa newc"
        assert (TEXTS["a"] in Path("new.html").read_text("utf-8")) == has_text
        assert ("without passages" in notes) != has_text
    assert TEXTS["d"] in Path("own.html").read_text("utf-8")


def test_the_phrase_measure_gets_a_files_headings(compare):
    pages = ["<h1>rye flour</h1><p>salt dough oven</p>", "<p>rye flour</p><p>granite wall</p>"]
    for name, page in zip("xy", pages, strict=True):
        Path(name).write_text(page)
    with_headings = Corpus(pages, measure="phrase").similarity(0, 1)
    assert with_headings > Corpus([read_text("x"), read_text("y")], measure="phrase").similarity(0, 1)
    assert compare("x", "y", "--measure", "phrase")[0] == [("x", "y", with_headings)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("old/a", "found 1 document"),
        ("old --against empty", "no document after --against"),
        ("--against old old/a", "new documents before --against"),
        ("", "name the files"),
        ("old/a ./old/a", "named twice"),
        ("old --stop-words klingon", "none, a file or one of auto, english"),
        ("old/a old/b -o old/a", "is an input"),
        ("old --threshold 80", "80%"),
        ("old --stem klingon", "unknown stem language"),
        ("old --encoding nonsense", "unknown encoding"),
        ("old --text-column body", "need a table"),
        ("t.csv", "--text-column"),
        ("old --report absent/r.html", "no folder absent"),
        ("old --save x --report ./x", "a file of their own"),
        ("old/a --against saved -o saved --force", "is an input"),
        ("saved --against old", "name it after --against"),
        ("old/a --against saved --measure dice", "another --measure"),
        ("old/a --against saved --keep-case", "another --keep-case"),
        ("old/a --against saved --stop-words none", "another --stop-words"),
        ("old/a --against saved --keep-text", "without --keep-text"),
        ("t.csv --against saved --save more --text-column body", "already has a document named t.csv:1"),
    ],
)
def test_a_wrong_call_gets_one_line(compare, arguments, cause):
    Path("t.csv").write_text("name,body\n1,rye\n")
    Path("empty").mkdir()
    Corpus(["rye"], ["t.csv:1"]).save("saved")
    rows, notes = compare(*arguments.split(), status=2)
    assert (rows, notes.count("\n")) == ([], 1)
    assert cause in notes
    assert Path("old/a").read_text() == TEXTS["a"]


def test_the_examples_pair_up(compare):
    rows, _ = compare(str(Path(__file__).parents[2] / "examples/documents"))
    assert [row[:2] for row in rows[:2]] == [
        ("harbour-news.html", "harbour-notice.txt"),
        ("rye-bread-retold.txt", "rye-bread.md"),
    ]


def test_real_word_files_match_their_twins_in_the_other_format(data_dir):
    twins = [(doc, doc.parents[1] / "docx" / f"{doc.name}x") for doc in data_dir.glob("formats/doc/*.doc")]
    scores = {
        doc.name: Corpus([read_text(doc), read_text(docx)], weighting="tf").similarity(0, 1)
        for doc, docx in twins
        if docx.exists()
    }
    assert len(scores) >= 10
    assert {name: score for name, score in scores.items() if score <= 0.95} == {}


@pytest.mark.compiled
def test_the_repeated_reuters_articles_are_found(compare, data_dir):
    articles = data_dir / "reuters21578.jsonl.gz"
    first_with, repeats = {}, set()
    for article in map(json.loads, gzip.decompress(articles.read_bytes()).splitlines()):
        repeats.add((first_with.setdefault(article["text"], str(article["id"])), str(article["id"])))
    repeats = {(first, later) for first, later in repeats if first != later}
    assert len(repeats) > 250
    assert repeats <= {(left, right) for left, right, _ in compare(str(articles), "--threshold", "1")[0]}


@pytest.mark.parametrize("option", ["--report", "--save", "-o"])
@pytest.mark.parametrize(
    "content", [b"rye flour", b"<!doctype html>\n<p>rye</p>", b"left,right,score,identical,note\n"]
)
def test_a_forgotten_output_name_costs_no_document(compare, option, content):
    Path("first").write_bytes(content)
    assert "would replace first" in compare(option, "first", "old/a", "old/b", status=2)[1]
    assert Path("first").read_bytes() == content


def test_a_report_is_no_document(compare):
    compare("old", "--report", "old/r.html")
    assert "5 documents" in compare("old")[1]
    assert "is a textsim report" in compare("old/a", "old/b", "old/r.html", status=1)[1]


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "table"])
@pytest.mark.parametrize("threshold", ["0.1", "1"])
def test_a_call_can_be_repeated_with_its_outputs_in_the_folder(compare, format, threshold):
    call = f"old -o old/out --report old/r.html --save old/saved --format {format} --threshold {threshold}"
    first = compare(*call.split()), Path("old/out").read_bytes()
    assert (compare(*call.split()), Path("old/out").read_bytes()) == first


@pytest.mark.parametrize(
    ("call", "pairs"),
    [
        ("old --against old/a", "ba ca"),
        ("old --against old/a old/d", "ba ed ca"),
        ("old --against old", "ab ac bc de"),
        ("old/a old/b --against old", "ab ac bc"),
        ("old/a old/b old/c --against old/a", "ba ca"),
        ("old/a --against old/a old/b old/c", "ab ac"),
        ("old/a --against old", "ab ac"),
    ],
)
def test_a_file_on_both_sides_meets_all_but_itself(compare, call, pairs):
    assert sorted(names(compare(*call.split())[0]).split()) == sorted(pairs.split())


@pytest.mark.parametrize("measure", ["cosine", "phrase", "modified_cosine", "jaccard", "euclidean"])
def test_a_file_does_not_match_its_saved_self(compare, measure):
    compare("old", "--save", "saved", "--measure", measure)
    every_pair = compare("old", "--threshold", "0.01", "--measure", measure)[0]
    assert compare("./old/a", "--against", "saved")[0] == [row for row in every_pair if row[0] == "a"]
    assert compare("old", "--against", "saved", "--threshold", "0.01")[0] == every_pair
    Path("old/a").write_text("granite wall storm")
    assert "aa" in names(compare("old/a", "--against", "saved")[0])


@pytest.mark.parametrize("header", ["id,text", "name,text"])
@pytest.mark.parametrize("beside", [[], ["old/a"]], ids=["own ids", "full ids"])
def test_a_row_does_not_match_its_saved_self(compare, header, beside):
    def pairs(table, *more):
        rows = compare(table, "--against", "saved", "--top", "1", *more)[0]
        return sorted((left, right.removeprefix("t.csv:")) for left, right, _ in rows)

    Path("t.csv").write_text(f"{header}\n1,rye flour\n2,rye flour\n3,ticket office\n4,salt dough\n")
    compare("t.csv", *beside, "--save", "saved")
    assert pairs("./t.csv") == [("1", "2")]
    compare("t.csv", "--against", "saved", "--save", "more")
    assert Corpus.load("more").ids == Corpus.load("saved").ids
    Path("other.csv").write_bytes(Path("t.csv").read_bytes())
    assert pairs("other.csv") == [("1", "1"), ("2", "1"), ("3", "3"), ("4", "4")]
    Path("t.csv").write_text(Path("t.csv").read_text().replace("salt", "sour") + "5,ticket office\n")
    assert pairs("t.csv") == [("1", "2"), ("4", "4"), ("5", "3")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_does_not_match_its_saved_target(compare):
    compare("old", "--save", "saved")
    Path("link").symlink_to("old/a")
    assert names(compare("link", "--against", "saved")[0]) == "linkb linkc"
    assert compare("saved", "link")[0] == compare("old")[0]
    assert names(compare("link", "--against", "old")[0]) == "linkb linkc"


def test_files_of_one_name_in_two_folders_are_compared(compare):
    compare("old", "--save", "saved")
    Path("new").mkdir()
    Path("new/a").write_text(TEXTS["a"])
    for old in ("old", "saved"):
        assert compare("new", "--against", old, "--top", "1")[0] == [("a", "a", 1)]


def test_saving_does_not_change_the_results_ids(compare):
    for name in ("new.csv", "old.csv"):
        Path(name).write_text("text\nrye\n")
    assert compare("new.csv", "--against", "old.csv", "--save", "saved")[0] == [("1", "1", 1)]
    assert Corpus.load("saved").ids == [1, "new.csv:1"]


def write(folder=".", **texts):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        Path(folder, name).write_text(text, "utf-8")


@pytest.mark.parametrize("measure", ["cosine", "phrase", "modified_cosine", "euclidean"])
@pytest.mark.parametrize("limit", ["", "--threshold 1", "--top 1"])
def test_identical_means_equal_but_for_white_space(compare, measure, limit):
    write("in", a="Red kite café flies", b="red kite café flies", c=" Red\n\nkite\xa0cafe\u0301\r\n\nflies")
    write("in", d="?!", e="?!\n", f="", g=" \n", h="Redkite café flies")
    rows, notes = compare("in", "--measure", measure, *limit.split())
    assert rows[:2] == [("a", "c", 1), ("d", "e", 1)]
    assert compare.identical == ["true"] * 2 + ["false"] * (len(rows) - 2)
    assert "2 of them identical" in notes
    assert "No words to compare in 2 documents" in notes
    compare("in", "--save", "saved", "--measure", measure)
    write("new", c="Red kite  café flies", d="?!", f=" ")
    for old in ("in", "saved"):
        rows, _ = compare("new", "--against", old, "--measure", measure, *limit.split())
        copies = "ca dd" if "top" in limit else "ca cc dd de"
        assert names(itertools.compress(rows, map("true".__eq__, compare.identical))) == copies
        assert compare.identical == sorted(compare.identical, reverse=True)


def test_copies_are_not_lost_to_the_default_top(compare):
    write("in", a="RYE flour", b="Rye flour", c="rye FLOUR", d="rye Flour")
    write("in", **dict.fromkeys("uvwxyz", "rye flour"))
    rows, _ = compare("in")
    assert names(rows[:15]) == " ".join(map("".join, itertools.combinations("uvwxyz", 2)))
    assert compare.identical.count("true") == 15
    assert names(compare("in/u", "--against", "in")[0]) == "uv uw ux uy uz"


@pytest.mark.parametrize("seed", range(5))
def test_the_listed_pairs_are_those_that_scoring_every_pair_gives(compare, seed):
    choose = random.Random(seed)
    words = ["rye", "Rye", "flour", "salt"]
    texts = {name: " ".join(choose.choices(words, k=choose.randrange(3))) for name in "abcdefghijklmnop"}
    write("in", **texts)
    corpus = Corpus(texts.values(), texts)

    def best(name, top):
        ranks = {
            other: (-corpus.similarity(name, other), texts[other] != texts[name])
            for other in texts
            if other != name and corpus.similarity(name, other)
        }
        return sorted(ranks, key=ranks.get)[:top]

    for option, top in (("--top=1", 1), ("--top=2", 2), ("--threshold=0.01", None)):
        expected = sorted({tuple(sorted((name, other))) for name in texts for other in best(name, top)})
        for against in ([], ["--against", "in"]):
            rows, _ = compare("in", option, *against)
            assert sorted(tuple(sorted(row[:2])) for row in rows) == expected
            assert compare.identical == [str(texts[a] == texts[b]).lower() for a, b, _ in rows]


def test_very_many_copies_are_all_named_but_not_all_paired(compare):
    Path("t.csv").write_text("text\n" + "n/a\n" * 100)
    rows, notes = compare("t.csv")
    assert {(left, right) for left, right, _ in rows} == {
        (str(left), str(right)) for left in range(1, 21) for right in range(left + 1, 101)
    }
    assert "--threshold 1 lists them all" in notes
    assert len(compare("t.csv", "--threshold", "1")[0]) == 100 * 99 // 2


def test_a_web_page_in_a_cell_is_identical_to_its_text(compare):
    Path("t.csv").write_text("text\n<p>rye <b>flour</b></p>\nrye flour\n")
    assert (compare("t.csv")[0], compare.identical) == ([("1", "2", 1)], ["true"])


@pytest.mark.parametrize(("keep_text", "identical"), [(False, ""), (True, "true")])
def test_a_corpus_without_origins_hides_nothing(compare, capsys, keep_text, identical):
    ids = [str(Path("old", name).resolve()) for name in TEXTS]
    Corpus(TEXTS.values(), ids, keep_text=keep_text).save("saved")
    rows, notes = compare(ids[0], "--against", "saved")
    assert (names(rows), compare.identical) == ("aa ab ac", [identical, "false", "false"])
    assert "does not record where" in notes
    assert main(["compare", ids[0], "--against", "saved", "--format", "json"]) == 0
    assert [row["identical"] for row in json.loads(capsys.readouterr().out)] == [
        keep_text or None,
        False,
        False,
    ]


def test_itself_is_the_same_from_any_working_folder(compare, monkeypatch):
    compare("old", "--save", "saved")
    write("later/old", a=TEXTS["a"])
    monkeypatch.chdir("later")
    assert names(compare("old/a", "--against", "../saved")[0]) == "aa ab ac"
    assert names(compare("../old/a", "--against", "../saved")[0]) == "ab ac"


def test_a_changed_file_is_listed_even_at_1(compare):
    compare("old", "--save", "saved")
    write("old", a=TEXTS["a"].upper())
    rows, notes = compare("old/a", "--against", "saved", "--threshold", "1")
    assert (rows, compare.identical) == ([("a", "a", 1)], ["false"])
    assert "Changed since they were saved in saved: old" in notes


def test_two_new_files_in_the_old_folder_find_each_other(compare):
    write("old", x="leek soup", y="leek soup")
    assert compare("old/x", "old/y", "--against", "old")[0] == [("x", "y", 1)]


def test_another_column_or_a_later_pipe_is_not_itself(compare, monkeypatch):
    Path("t.csv").write_text("text,body\nrye,rye\n")
    compare("t.csv", "--save", "saved")
    assert compare("t.csv", "--text-column", "TEXT", "--against", "saved")[0] == []
    assert compare("t.csv", "--text-column", "body", "--against", "saved")[0] == [("1", "1", 1)]
    for option in ("--save", "--against"):
        with Path("t.csv").open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            rows, _ = compare("-", option, "piped")
    assert rows == [("1", "1", 1)]


def test_an_archive_grows_in_place_and_keeps_earlier_versions(compare):
    compare("old", "--save", "saved", "--keep-text")
    write("old", a="granite wall storm", f=TEXTS["e"])
    for _ in range(2):
        rows, _ = compare("old", "--against", "saved", "--save", "saved", "--threshold", "1")
        saved = Corpus.load("saved")
        assert len(rows) == 1
        assert {Path(id).name: saved.text(id) for id in saved.ids} == {
            **TEXTS,
            "a (2)": "granite wall storm",
            "f": TEXTS["e"],
        }


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("old/a --keep-text", "would lose 4 documents of saved"),
        ("many.csv --keep-text", "would lose 6 documents of saved"),
        ("old/a old/b old/c old/d old/e --keep-text", "replace the 6 documents of saved by 5"),
        ("old", "would lose the text"),
        ("old/b --against old/a --keep-text", "would lose 3 documents"),
    ],
)
def test_an_archive_is_not_replaced_by_less(compare, call, cause):
    write("old", f=TEXTS["a"])
    Path("many.csv").write_text("text\n" + "leek\n" * 9)
    compare("old", "--save", "saved", "--keep-text")
    before = Path("saved").read_bytes()
    rows, notes = compare(*call.split(), "--save", "saved", status=2)
    assert (rows, Path("saved").read_bytes()) == ([], before)
    assert cause in notes
    compare(*call.split(), "--save", "saved", "--force")
    assert Path("saved").read_bytes() != before


def test_an_archive_is_replaced_by_its_changed_or_moved_documents(compare):
    compare("old", "--save", "saved")
    write("old", a="leek soup", f="pea soup")
    assert "Saved 6" in compare("old", "--save", "saved")[1]
    Path("old").rename("moved")
    assert "Saved 6" in compare("moved", "--save", "saved")[1]


def test_a_tables_next_export_does_not_replace_the_archive(compare):
    Path("t.csv").write_text("text\nred kite\nblue boat\n")
    compare("t.csv", "--save", "saved")
    Path("t.csv").write_text("text\nleek soup\nrye bread\n")
    assert "would lose 2 documents" in compare("t.csv", "--save", "saved", status=2)[1]


def test_an_archive_that_cannot_be_checked_is_kept(compare):
    Corpus(["leek soup"]).save("saved")
    assert "might lose 1 document" in compare("old", "--save", "saved", status=2)[1]
    Path("saved").write_bytes(Path("saved").read_bytes()[:-9])
    assert "damaged" in compare("old", "--save", "saved", status=2)[1]


@pytest.mark.parametrize("option", ["-o", "--save", "--report"])
@pytest.mark.parametrize("call", ["old", "old --force", "old/b --against old --force"])
def test_no_document_in_a_folder_is_overwritten(compare, option, call):
    assert "is an input" in compare(*call.split(), option, "old/../old/a", status=2)[1]
    assert Path("old/a").read_text() == TEXTS["a"]


def test_zips_and_mailboxes_are_folders(compare):
    Path("in").mkdir()
    with zipfile.ZipFile("in/a.zip", "w") as archive:
        archive.writestr("deep/x.txt", TEXTS["a"])
        archive.writestr("y.txt", "leek soup")
    box = mailbox.mbox("in/box.mbox")
    for body in ("pea pods", "leek soup"):
        box.add(f"MIME-Version: 1.0\n\n{body}\n")
    box.close()
    rows, _ = compare("in", "old", "--threshold", "1", "--save", "saved")
    assert rows == [("x.txt", "a", 1), ("y.txt", "2", 1)]
    assert compare("in/a.zip", "--against", "saved", "--threshold", "1")[0] == rows
    for source, target in (("in", "in/a.zip"), ("in/box.mbox", "in/box.mbox")):
        assert "is an input" in compare(source, "--report", target, "--force", status=2)[1]


def test_a_workbook_is_a_table_only_with_a_column_of_documents(compare):
    for name, header in (("a", "price"), ("b", "price"), ("c", "text")):
        book = openpyxl.Workbook()
        for cell in (header, "rye", "rye"):
            book.active.append([cell])
        book.save(f"{name}.xlsx")
    rows, _ = compare("a.xlsx", "b.xlsx", "c.xlsx", "--threshold", "1")
    assert rows == [("c.xlsx:1", "c.xlsx:2", 1), ("a.xlsx", "b.xlsx", 1)]
    assert "has no column" in compare("a.xlsx", "b.xlsx", "--text-column", "body", status=2)[1]


def test_a_guessed_encoding_is_told_once(compare):
    for name in "uvwxyz":
        Path("old", name).write_text("Le café coûte très cher à Genève, même en été.", "cp1252")
    guess, _ = compare("old")[1].splitlines()
    assert guess.startswith("6 files (old")
    assert guess.endswith("read as windows-1252, not UTF-8; --encoding changes that.")


def test_repeated_text_columns_combine(compare):
    Path("t.csv").write_text("title,body\n<h1>red kite</h1>,news\nleek soup,news\n,red kite news\n")
    rows, _ = compare("t.csv", "--text-column", "title", "--text-column", "body", "--weighting", "tf")
    assert rows == [("1", "3", 1), ("1", "2", pytest.approx(1 / 3)), ("2", "3", pytest.approx(1 / 3))]
    assert compare.identical == ["true", "false", "false"]


def test_many_failures_of_one_kind_share_a_line(compare, monkeypatch):
    absent = [f"absent{number}" for number in range(30)]
    _, failures = compare("old", *absent, status=1)[1].splitlines()
    assert failures.endswith(", ".join(absent))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert compare("old", *absent, status=1)[1].endswith("absent4, ...\n")


def save_scan(name):
    with pypdfium2.PdfDocument(story_pdf()) as pdf:
        pdf[0].render(scale=2, grayscale=True).to_pil().save(name, resolution=144)


def test_a_scan_is_unread_without_ocr(compare, need_program):
    save_scan("scan.pdf")
    write("old", story=STORY)
    rows, notes = compare("old", "scan.pdf", status=1)
    assert "scan" not in names(rows)
    assert notes.endswith("scan.pdf: the PDF has no text, only scans or pictures; read them with --ocr\n")
    need_program("tesseract")
    rows, _ = compare("scan.pdf", "--against", "old", "--ocr", "--threshold", "0.8")
    assert names(rows) == "scan.pdfstory"
    assert "no language 'xyz'" in compare("old", "scan.pdf", "--ocr-language", "xyz", status=2)[1]


def test_a_saved_corpus_says_whether_pages_are_read_whole(compare):
    page = f"<html><nav>Home Contact</nav><main><p>{TEXTS['a']}</p></main></html>"
    write(x=page, y=page)
    assert compare("x", "old/a")[0] == [("x", "a", 1)]
    assert compare("x", "old/a", "--whole-page", "--save", "saved")[0][0][2] < 1
    assert compare("y", "--against", "saved", "--threshold", "1")[0] == [("y", "x", 1)]


def invoice(number):
    choose = random.Random(number)
    hours, rate = choose.randint(1, 40), choose.choice([60, 75, 90])
    return (
        f"Invoice {20_000 + number}\nDate: 2024-{choose.randint(1, 12):02}-{choose.randint(1, 28):02}\n"
        f"Consulting, {hours} hours at {rate} EUR\nTotal: {hours * rate:,}.00 EUR\n"
        "Please pay within 30 days, and quote the number of this invoice. Thank you for your custom."
    )


def test_invoices_that_were_sent_twice_come_first(compare):
    twice = range(7, 500, 25)
    write("invoices", **{f"{number:03}.txt": invoice(number) for number in range(500)})
    write("invoices", **{f"resent {number:03}.txt": invoice(number) for number in twice})
    rows, _ = compare("invoices")
    assert rows[:20] == [(f"{number:03}.txt", f"resent {number:03}.txt", 1) for number in twice]
    assert compare.identical == ["true"] * 20 + ["false"] * (len(rows) - 20)
    assert 0 < max(score for _, _, score in rows[20:]) < 0.9999


def test_a_failed_download_is_pointed_out(compare):
    Path("old/x.pdf").write_text("<html>403 Forbidden</html>")
    Path("old/real.pdf").write_bytes(story_pdf())
    notes = compare("old")[1]
    assert "x.pdf: holds text or HTML" in notes
    assert "real.pdf" not in notes


def test_a_locked_file_gets_a_remedy(compare):
    Path("old/x.docx").write_bytes(
        bytes.fromhex("d0cf11e0a1b11ae1") + "EncryptedPackage\0".encode("utf-16-le")
    )
    assert "save a copy without it, and use that" in compare("old", status=1)[1]


@pytest.mark.parametrize("name", ["a.py", "a.log", "a.csv"])
def test_tags_quoted_in_code_or_logs_stay_text(name):
    Path(name).write_text(code := 'if a <b and c> d: print("<p>rye</p>")')
    assert read_text(name) == code
