import csv
import io
import json
import random
import re
import sys
from pathlib import Path

import pytest
from made_files import drawn, pdf_of

from textsim import Corpus, Tokenizer
from textsim.cli import main
from textsim.documents.excerpts import best_excerpt

ENGLISH = {
    "ferry": "The ferries are not leaving from the slipway. Tickets are sold in the café.",
    "hamlet": "To be, or not to be, that is the question.",
    "order": "Not to worry: be there or be square, to be sure, or not.",
    "kite": "A red kite was nesting in Wales.",
    "flag": "The kite had a red tail, and a kite needs one that is red.",
    "health": "The WHO report is out.",
    "sales": "A report on sales, and a report on costs.",
    "neumann": "Von Neumann did not die young.",
}
GERMAN = {
    "häuser": "Die Häuser der Stadt sind nicht alt, und die Not ist groß.",
    "hund": "Der Hund ist nicht in der Küche, sondern mit dem Kind im Garten.",
}


@pytest.fixture
def find(run, tmp_path):
    """find(texts, query, ...) is each hit's passage by its id. `saved` has a corpus's options."""

    def find(texts, query, *options, saved=None):
        source = tmp_path / ("texts.jsonl" if saved is None else "texts.textsim")
        if saved is None:
            source.write_text(
                "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items())
            )
        else:
            Corpus(texts.values(), texts, **saved).save(source)
        hits = json.loads(run("search", query, source, *options, "--format", "json"))
        return {hit["document"]: hit["passage"] for hit in hits}

    return find


KEPT = {"keep_text": True}


@pytest.mark.parametrize("saved", [None, {}], ids=str)
@pytest.mark.parametrize(
    ("texts", "query", "expected"),
    [
        (ENGLISH, "when does the ferry leave", ["ferry"]),
        (ENGLISH, "cafes", ["ferry"]),
        (ENGLISH, "von die", ["neumann"]),  # by itself, German
        (GERMAN, "das Haus", ["häuser"]),
        (GERMAN, "die Gärten", ["hund"]),
        ({"a": "L'ours ne vit pas dans les forêts.", "b": "Le chat n'est pas un chien."}, "ours", ["a"]),
        ({"a": "Я не видел этих кошек.", "b": "Это не собака."}, "кошка и собаки", ["b"]),
        (ENGLISH | {"a": "Это не собака."}, "собаки", ["a"]),
        ({"a": "北京大学的图书馆", "b": "东京的天气", "c": "上海的港口"}, "北京的大学", ["a", "b"]),
    ],
)
def test_it_goes_by_the_language_of_the_documents(find, texts, query, expected, saved):
    assert list(find(texts, query, saved=saved)) == expected


@pytest.mark.parametrize("saved", [None, KEPT], ids=str)
def test_phrases_and_stop_words(find, saved):
    assert find(ENGLISH, '"red kites" wales', saved=saved) == {
        "kite": "A **red kite** was nesting in **Wales**."
    }
    assert list(find(ENGLISH, "“kite red”", saved=saved)) == []
    assert find(ENGLISH, "to be or not to be", saved=saved) == {
        "hamlet": "**To be, or not to be**, that is the question."
    }
    assert next(iter(find(ENGLISH, "there to", saved=saved))) == "order"
    assert list(find(ENGLISH, "WHO costs", saved=saved)) == ["health", "sales"]
    assert list(find(ENGLISH, "who costs", saved=saved)) == ["sales"]


def test_a_phrase_does_not_run_into_the_next_document(find):
    texts = {str(number): "kite and red" for number in range(150)} | {"last": "a very big red kite, I say"}
    assert list(find(texts, '"red kite"')) == ["last"]


def test_chinese_marks(find):
    texts = {"a": "北方的猫住在北京大学。", "b": "京都"}
    assert find(texts, "北京 猫") == {"a": "北方的**猫**住在**北京**大学。", "b": "**京**都"}
    assert find(texts, '"京大学"') == {"a": "北方的猫住在北**京大学**。"}


def test_a_corpus_without_text_says_what_it_lacks(find, run):
    assert find(ENGLISH, '"red kite"', saved={}) == {"flag": None, "kite": None}
    assert "no passages, and phrases count as separate words" in run.notes
    assert find(ENGLISH, "the who", saved={}) == {}
    assert "counted without its words" in run.notes


@pytest.mark.parametrize(
    "options", [{"word_ngrams": (1, 2)}, {"word_ngrams": (2, 2)}, {"char_ngrams": 4}], ids=str
)
def test_saved_ngrams(find, options):
    found = find(ENGLISH, "red kite", "--top", 1, saved={"tokenizer": Tokenizer(**options), **KEPT})
    assert found == {"kite": "A **red** **kite** was nesting in Wales."}


def test_a_saved_corpus_of_sentences(find):
    assert list(find(ENGLISH, "the ferry", saved={"measure": "phrase"})) == ["ferry"]


def test_options(find):
    assert list(find(ENGLISH, "ferry", "--stem", "none")) == []
    assert len(find(ENGLISH, "the slipway", "--stop-words", "none")) == 4
    assert list(find(ENGLISH, "kite")) == ["flag", "kite"]
    assert list(find(ENGLISH, "kite", "--k1", 0)) == ["kite", "flag"]
    assert list(find(ENGLISH, "red kite nest", "--threshold", 1.7)) == ["kite"]


def test_files_join_a_saved_corpus_and_name_their_page(run, tmp_path):
    Corpus(["a kite"], ["old"], keep_text=True).save(tmp_path / "old.textsim")
    pages = drawn("Nothing here.", 72, 700), "", drawn("=Red kites nest.", 72, 700)
    (tmp_path / "new.pdf").write_bytes(pdf_of(*pages))
    rows = list(csv.DictReader(io.StringIO(run("search", "red kite", *sorted(tmp_path.iterdir())))))
    assert [(Path(row["document"]).name, row["page"]) for row in rows] == [("new.pdf", "3"), ("old", "")]
    run("compare", tmp_path / "new.pdf", "--keep-text", "--save", tmp_path / "new.textsim")
    assert json.loads(run("search", "nest", tmp_path / "new.textsim", "--format", "json"))[0]["page"] == 3


def test_a_terminal_gets_colour_and_none_of_the_documents_codes(run, saved, monkeypatch):
    table = saved('id,text\n\x1b[2Ja,"A kite \x1b]0;x\x07\u202e flies\r\n' + "far and wide " * 12 + '"\n')
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm"), monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = run("search", "kites", table)
    assert "\x1b[1;31mkite\x1b[m" in shown
    lines = re.sub("\x1b\\[(1;31|35|)m", "", shown).splitlines()
    assert len(lines) > 3 and all(line.isprintable() and len(line) <= 60 for line in lines)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "A **kite** " in run("search", "kites", table)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["?!", "."], "has no word"),
        (["red", "kite", "."], 'in quotes: "red kite"'),
        (["kite", ".", "--b", "2"], "b must be a number from 0 to 1"),
        (["kite", ".", "--stem", "klingon"], "unknown stem language"),
        (["kite", "."], "found no document"),
    ],
)
def test_wrong_calls(argv, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["search", *argv]) == 2
    assert message in capsys.readouterr().err


def test_the_best_passage_has_the_most_different_words():
    filler = "Nothing much happens here. " * 20
    text = f"Kite, kite, kite, kite. {filler}A kite is red. {filler}The red kite flies over Wales. {filler}"
    excerpt = best_excerpt(text, "the red kite", Tokenizer())
    assert excerpt.text.startswith("The red kite flies") and excerpt.is_cut == (False, False)
    assert [excerpt.text[start:end] for start, end in excerpt.marks] == ["red", "kite"]


def test_a_passage_is_a_short_part_of_its_text():
    rng = random.Random(1)
    parts = [
        "kite",
        "red",
        " ",
        " ",
        ". ",
        "\n\n",
        "x" * 300,
        "北京",
        "é",
        "\ud800",
        "l'eau",
        "and so on " * 9,
    ]
    for _ in range(100):
        text = "".join(rng.choices(parts, k=rng.randrange(40)))
        excerpt = best_excerpt(text, "kite 北京", Tokenizer())
        assert excerpt.text == text[slice(*excerpt.span)] and len(excerpt.text) <= 220
        assert bool(excerpt.marks) == bool({"kite", "北京"} & set(Tokenizer()(text)))
        assert all(0 <= start < end <= len(excerpt.text) for start, end in excerpt.marks)


def test_capitals_count_in_abbreviations_but_not_in_operators(find):
    assert list(find({"t": "Harvey T. Lyon", "att": "AT&T said so today"}, "AT&T")) == ["att", "t"]
    assert list(find(ENGLISH, "slipway AND tickets OR ferry")) == ["ferry"]
    assert list(find(ENGLISH, "WHERE IS THE FERRY")) == ["ferry"]


@pytest.mark.parametrize(
    ("query", "operator"),
    [("kite -red", "-red"), ("kite NOT red", "NOT"), ("kit*", "kit*"), ('x-ray -5 C++ "a AND b" 2*3', None)],
)
def test_operators_of_other_engines_get_a_note(query, operator, tmp_path, capsys):
    (tmp_path / "kite.txt").write_text(ENGLISH["kite"])
    assert not main(["search", query, str(tmp_path)])
    assert re.findall(r"so (\S+) is a plain word", capsys.readouterr().err) == [operator] * bool(operator)


def test_runs_of_characters_are_not_called_stems(tmp_path, capsys):
    (tmp_path / "kite.txt").write_text(ENGLISH["kite"])
    assert not main(["search", "kite", str(tmp_path), "--char-ngrams", "3"])
    assert "Searched 1 document.\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    "subject", ["Caf\u00e9 rota", "=?iso-8859-1?q?Caf=E9?=\n rota", "=?x?q?=FF?= =?utf-7?q?+2AA-?= cafe"]
)
def test_a_subject_is_searched_but_not_compared(run, saved, tmp_path, subject):
    mails = [
        saved(f"To: b\nSubject: {each}\n\nSee you there.", f"{at}.eml")
        for at, each in enumerate([subject, "Lunch"])
    ]
    found = run("search", "cafe", *mails)
    assert "1.eml" not in found and ("0.eml" in found or "utf-7" in subject)
    corpus = tmp_path / "mail.textsim"
    assert run("compare", *mails, "--keep-text", "--save", corpus).endswith("true\n")
    run("search", "see", corpus, *mails)
    assert "Searched 2 documents" in run.notes


def test_finding_nothing_points_to_grep(run, saved):
    letter = saved("The ferry is late.", "letter.txt")
    for query, has_hint in [("fery", True), ("ferry", False)]:
        run("search", query, letter)
        assert ("textsim grep" in run.notes) == has_hint


def test_a_word_that_no_document_has_is_named(run, saved):
    letter = saved("The coffee quota was raised.", "letter.txt")
    assert "letter.txt" in run("search", "the cofee quotas?", letter)
    assert "No document has 'cofee'." in run.notes
    run("search", "the coffee quotas?", letter)
    assert "No document" not in run.notes
