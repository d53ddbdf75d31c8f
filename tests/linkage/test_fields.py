"""Cleaning: words, dates, amounts and phone numbers."""

import random
from datetime import date, timedelta

import pytest

from textsim.linkage.fields.cells import Cells
from textsim.linkage.fields.field import make_field
from textsim.linkage.fields.formats import read_amounts, read_dates, read_phones
from textsim.linkage.fields.synonyms import cleaner
from textsim.linkage.fields.words import clean_texts


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("  Café\tMÜLLER\n", "cafe muller"),
        ("Straße", "strasse"),
        ("I.B.M.", "ibm"),
        ("I B M Corp", "ibm corp"),
        ("O’Neill's", "oneills"),
        ("Smith &amp; Sons™", "smith and sons"),
        ("Anne-Marie", "anne marie"),
        ("Ac\u200bme\u00ad\ufeff", "acme"),
        ("ＡＢＣ１２３", "abc123"),
        ("٤٢", "42"),
        ("500 MG", "500mg"),
        ("1,200.50", "1200.5"),
        ("1,5 l", "1.5l"),
        ("-5", "-5"),
        ("WH-1000XM5", "wh1000xm5"),
        ("C++ C#", "c++ c#"),
        ("Ёлка", "елка"),
        ("山田株式会社", "山 田"),
        ("!?", ""),
    ],
)
def test_words(text, cleaned):
    assert clean_texts(["a", text, "b"]) == ["a", cleaned, "b"]


def test_synonyms_replace_whole_words_and_the_longest_phrase_first():
    clean = cleaner({"NY": "New York", "NY Times": "Gray Lady Paper"})
    assert clean(["N.Y. Times", "NY Post", "Sony"]) == ["gray lady paper", "new york post", "sony"]


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%a, %b %d, %Y"]
)
def test_a_column_of_dates(layout):
    rng = random.Random(1)
    days = [date(1950, 1, 1) + timedelta(rng.randrange(27_000)) for _ in range(200)]
    assert read_dates([[f"{day:{layout}}".lower() for day in days]]) == [[f"{day:%Y%m%d}" for day in days]]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("3rd of april 2021", "20210403"),
        ("3 de abril de 2021", "20210403"),
        ("1er juillet 2021", "20210701"),
        ("03/04/2021", "20210403"),
        ("2021-04-03 00:00:00", "20210403"),
        ("2021-04-03 2:05 pm", "20210403140500"),
        ("2021-02-29", ""),
        ("13/13/2021", ""),
        ("2021", ""),
    ],
)
def test_a_date(text, read):
    assert read_dates([[text]]) == [[read]]


def test_the_other_table_settles_an_ambiguous_date():
    assert read_dates([["03/04/2021"], ["2021-03-04"]]) == [["20210304"], ["20210304"]]
    assert read_dates([["03/04/2021"], ["04/03/2021"]]) == [["20210403"], ["20210403"]]


@pytest.mark.parametrize(
    ("texts", "read"),
    [
        (["$1,200.50", "1.200,50 eur", "1 200.5", "1'200.50"], ["1200.5"] * 4),
        (["(45.00)", "-45", "$-45"], ["-45"] * 3),
        (["0.00", ".5", "100", "12,34,567"], ["0", "0.5", "100", "1234567"]),
        (["1.200", "3,50"], ["1200", "3.5"]),
        (["1.200", "3.50"], ["1.2", "3.5"]),
        (["free", "1.2.3", "12 apples"], [""] * 3),
    ],
)
def test_amounts(texts, read):
    assert read_amounts(texts) == read


@pytest.mark.parametrize(
    ("texts", "read"),
    [
        (["+1 303 555 0147", "(303) 555-0147", "1-303-555-0147", "303.555.0147 ext. 12"], "3035550147"),
        (["+44 20 7946 0958", "0044 (0)20 7946 0958", "020 7946 0958"], "2079460958"),
        (["+353 1 234 5678", "01 234 5678"], "12345678"),
        (["12345", "call me", "1" * 20], ""),
    ],
)
def test_phone_numbers(texts, read):
    assert read_phones(texts) == [read] * len(texts)


@pytest.mark.parametrize(
    "others",
    [[f"19{number}-1-45" for number in range(100, 500)], ["not given"] * 20_000],
    ids=["more distinct mistakes than dates", "a filler in most rows"],
)
def test_a_column_of_dates_is_known_despite(others):
    dates = [str(date(1980, 1, 1) + timedelta(days)) for days in range(300)] * 20
    assert make_field([{"born": Cells.of(dates + others)}], [["born"]], clean_texts).kind == "date"
