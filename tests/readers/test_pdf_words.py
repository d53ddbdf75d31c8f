"""Words come out whole, however they are typeset."""

import pytest
from made_files import drawn, first_page_text, pdf_of

from textsim.readers.document import DocumentOptions
from textsim.readers.pdf import parse_pdf
from textsim.readers.pdf.pdfium import open_pdf


def read(*pages):
    return " ".join(parse_pdf(pdf_of(*pages), "a.pdf", DocumentOptions(workers=1)).text.split())


def read_both_ways(page):
    text = read(page)
    with open_pdf(pdf_of(page)) as pdf:
        assert " ".join(first_page_text(pdf).split()) == text
    return text


def lines(*texts, x=50, y=700):
    return " ".join(drawn(text, x, y - 12 * row) for row, text in enumerate(texts))


def shown(operands):
    return f"BT /F 10 Tf 50 700 Td {operands} ET"


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("a long-term rent and a long-", "term lease", "a long-term rent and a long-term lease"),
        (
            "for the good of a good-",
            "natured and natured man",
            "for the good of a good-natured and natured man",
        ),
        ("with or without, in or out, with-", "out end", "with or without, in or out, without end"),
        ("a good and good-", "looking wall", "a good and good-looking wall"),
        ("this and a cut-and-", "paste job", "this and a cut-and-paste job"),
        ("the old Anglo-", "Saxon wall", "the old Anglo-Saxon wall"),
        ("a case of COVID-", "19 here", "a case of COVID-19 here"),
        ("a London-", "based firm", "a London-based firm"),
        ("a self-", "employed cook", "a self-employed cook"),
        ("send an e-", "mail today", "send an e-mail today"),
        ("for four-", "teen days", "for fourteen days"),
        ("THE OLD HAR-", "BOUR WALL", "THE OLD HARBOUR WALL"),
        ("both the pre-", "and post-war years", "both the pre- and post-war years"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(first, second, whole):
    assert read_both_ways(lines(first, second)) == whole


@pytest.mark.parametrize("hyphen", ["2010", "00AD"])
def test_other_hyphen_characters(hyphen):
    end = f"/Span<</ActualText<FEFF{hyphen}>>>BDC {drawn('-', 116, 700)} EMC"
    assert read_both_ways(f"{drawn('the old har', 50, 700)} {end} {drawn('bour wall', 50, 688)}") == (
        "the old harbour wall"
    )


def test_a_word_across_pages_and_their_footers_and_headers():
    first, second = lines("works on the har-", y=90), lines("bour wall start")
    assert read(first, second) == "works on the harbour wall start"
    assert read(f"{first} {drawn('12', 300, 40)}", f"{drawn('Annual report', 50, 760)} {second}") == (
        "works on the harbour 12 Annual report wall start"
    )
    assert (
        read(f"{first} {drawn('12', 300, 40)}", lines("Next chapter")) == "works on the har- 12 Next chapter"
    )


@pytest.mark.parametrize("tracking", [180, 300, 500])
@pytest.mark.parametrize("text", ["Work experience", "SKILLS", "Name", "Top of the bill in 2019"])
def test_letter_spacing(text, tracking):
    spaced = f" -{tracking} ".join(f"({letter})" for letter in text)
    assert read_both_ways(shown(f"[{spaced}] TJ")) == text


@pytest.mark.parametrize(
    ("words", "gap"),
    [("from a t distribution", 333), ("a b c d e", 333), ("1 2 3 4 5", 400), ("A B C D E", 1200)],
)
def test_single_letters_that_are_words_stay_apart(words, gap):
    spaced = f" -{gap} ".join(f"({word})" for word in words.split())
    assert read_both_ways(shown(f"[{spaced}] TJ")) == words


def test_the_letters_of_a_narrow_table_stay_apart():
    rows = ["ABCDEH", "YNYYNY"]
    cells = [
        drawn(cell, 50 + 11 * at, 700 - 12 * rows.index(row)) for row in rows for at, cell in enumerate(row)
    ]
    caption = "The grades of the pupils in the class were as follows"
    assert read_both_ways(" ".join([drawn(caption, 50, 720), *cells])) == " ".join([caption, *"".join(rows)])


@pytest.mark.parametrize("shift", [(0.3, 0), (0.6, -0.6), (0, 0)])
@pytest.mark.parametrize("pattern", ["{}", "{} is the next item on the list"])
def test_overprinted_text_counts_once(shift, pattern):
    texts = [
        pattern.format(item)
        for item in ["Agenda", "Apologies", "Minutes", "Wall", "Ferry", "Budget", "Agenda", "Close"]
    ]
    assert read_both_ways(f"{lines(*texts)} {lines(*texts, x=50 + shift[0], y=700 + shift[1])}") == " ".join(
        texts
    )


def test_other_text_at_the_same_place_is_no_overprint():
    texts = [f"the total is 1{digit}4 pounds" for digit in "2222222"]
    assert read(f"{lines(*texts)} {lines('the total is 134 pounds')}").count("134") == 1


def test_accents_that_are_drawn_apart():
    words = shown(r"[(Herr M\250) 600 (uller pr\264) 600 (efe) 600 (`re)] TJ")
    assert read_both_ways(words) == "Herr Müller préfère"
    raised = shown(r"2.5 Ts (\264) Tj 0 Ts 0 0 Td (Ecole normale) Tj")
    assert read_both_ways(raised) == "École normale"
    assert read_both_ways(lines("use `ls` or x^y")) == "use `ls` or x^y"


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        ("Harbour dues", " rose", "Harbour dues 12 rose"),
        ("in 2019", " they rose", "in 2019 12 they rose"),
        ("", "See the minutes", "12 See the minutes"),
        ("an area in km", " or so", "an area in km12 or so"),
    ],
)
def test_a_raised_number(before, after, whole):
    assert read_both_ways(shown(f"({before}) Tj /F 7 Tf 4 Ts (12) Tj /F 10 Tf 0 Ts ({after}) Tj")) == whole


def test_a_number_in_another_font_stays_in_its_word():
    assert read(shown("(the model) Tj /F 7 Tf (12) Tj /F 10 Tf ( sold well) Tj")) == "the model12 sold well"


@pytest.mark.parametrize("drawn_first", [True, False])
@pytest.mark.parametrize(
    ("initial", "rest", "whole"),
    [
        ("H", "arbour dues", "Harbour dues"),
        ("A", "nother rate", "Another rate"),
        ("A", "council tax", "A council tax"),
    ],
)
def test_a_drop_cap(initial, rest, whole, drawn_first):
    body = ["rose in the spring, when the", "council met to talk about it", "and about the old sea wall"]
    parts = [drawn(initial, 50, 676, 44), f"{lines(rest, *body[:2], x=78)} {lines(body[2], y=664)}"]
    assert read_both_ways(" ".join(parts if drawn_first else parts[::-1])) == " ".join([whole, *body])


@pytest.mark.parametrize(("gap", "text"), [(1.75, "جدًا"), (3, "ج دًا")])
def test_a_letter_with_a_vowel_mark_stays_in_its_word(gap, text):
    """As Chrome prints it: on its own, and a little off the baseline."""
    glyphs = [("ا", 50, 700), ("دً", 56, 699), ("ج", 62 + gap, 700)]
    page = " ".join(
        f"/Span<</ActualText<FEFF{letters.encode('utf-16-be').hex()}>>>BDC {drawn('n', x, y)} EMC"
        for letters, x, y in glyphs
    )
    assert read_both_ways(page) == text
