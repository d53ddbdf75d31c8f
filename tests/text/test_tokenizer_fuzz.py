import random
import re
import unicodedata
from collections import Counter

import pyarrow as pa
import pytest

from textsim import Tokenizer
from textsim._columns import as_column
from textsim.text import tokenizer as tokenizer_module
from textsim.text.tokenizer import to_counts, to_sequences

KEEP_ALL = Tokenizer(stop_words=None, keep_signs=False, split_apostrophes=False, han_characters=False)
ALPHABETS = [
    "abZ 019'.,-_\n\0",
    "c 1.,-+#$%<=>€−",
    "abcdefghijklmnopqrstuvwxyz ",
    "aé\u0301Éßİ 1’'.\u00ad\u200d™ﬁＡ½—\xa0",
    "aЯя天气カｶﾞก้१क ा1,。\U00020000\U0001d400🍵\ud800",
]


def kinds(text):
    def kind(character):
        category = unicodedata.category(character)[0]
        if category == "L" and re.search("CJK|KATAKANA|THAI", unicodedata.name(character)):
            return "U"
        return category if category in "LMN" else {"'": "'", ".": ".", ",": "."}.get(character, " ")

    return "".join(map(kind, text))


def by_regular_expression(text):
    """What KEEP_ALL should give, found without a state machine."""

    def runs(text):
        for run in re.finditer(r"U[UM]*|(?:LM*'(?=L)|NM*\.(?=N)|[LMN])+", kinds(text)):
            yield text[run.start() : run.end()], run

    text = re.sub("[\u00ad\u200d]", "", text).replace("’", "'")
    kept = [" "] * len(text)
    for word, run in runs(text):
        kept[run.start() : run.end()] = word
    folded = unicodedata.normalize("NFKC", "".join(kept)).casefold().replace("i\u0307", "i")
    terms = []
    for word, run in runs(unicodedata.normalize("NFKC", folded)):
        terms += [word[i : i + 2] for i in range(max(len(word) - 1, 1))] if run[0][0] == "U" else [word]
    return terms


def terms_by_row(tokenizer, column, workers=None):
    (offsets, numbers), terms = to_sequences(tokenizer, as_column(column), workers)
    return [
        [terms[number] for number in numbers[offsets[i] : offsets[i + 1]]] for i in range(len(offsets) - 1)
    ]


def test_random_text_against_a_regular_expression(fuzz_rounds):
    for rng in fuzz_rounds(40):
        # One alphabet outweighs the other, so that rare foreign words are met too.
        alphabet = rng.choice(ALPHABETS) * rng.choice([1, 30]) + rng.choice(ALPHABETS)
        sizes = [rng.randrange(20) for _ in range(12)] + [63, 64, 65, 128, rng.randrange(2040, 2060)]
        texts = ["".join(rng.choices(alphabet, k=size)) for size in sizes]
        expected = list(map(by_regular_expression, texts))
        assert terms_by_row(KEEP_ALL, texts) == list(map(KEEP_ALL, texts)) == expected
        for text, terms in zip(texts, expected, strict=True):
            (_, numbers, counts), names = to_counts(KEEP_ALL, as_column([text]))
            assert dict(zip([names[number] for number in numbers], counts, strict=True)) == Counter(terms)


@pytest.mark.parametrize("options", [{}, {"stop_words": None, "lowercase": False}, {"keep_numbers": False}])
def test_chunks_give_the_words_of_the_whole_text(options, fuzz_rounds):
    tokenizer = Tokenizer(**options)
    pieces = [*"cls1 .,-+#$%<=>'()A", "USD", "1.00", "der ", "und ", "< ", "'s", "l'"]
    for rng in fuzz_rounds(40):
        alphabet = pieces * rng.choice([1, 20]) + list(rng.choice(["", "€−’é\u0301猫の½²\xa0", *ALPHABETS]))
        texts = ["".join(rng.choices(alphabet, k=size)) for size in [*range(12), 60, 130, 2100]]
        assert terms_by_row(tokenizer, texts) == list(map(tokenizer, texts))


def test_random_bytes_read_as_their_decoding(fuzz_rounds):
    pieces = [character.encode(errors="surrogatepass") for character in "".join(ALPHABETS)]
    for rng in fuzz_rounds(40):
        rows = [
            b"".join(
                piece[: rng.choice([1, 2, 4, 4, 4])] for piece in rng.choices(pieces, k=rng.randrange(90))
            )
            for _ in range(10)
        ]
        expected = [by_regular_expression(row.decode(errors="replace")) for row in rows]
        assert terms_by_row(KEEP_ALL, pa.array(rows).view(pa.string())) == expected


@pytest.mark.parametrize("char_ngrams", [None, 3])
def test_blocks_workers_and_arrow_change_nothing(char_ngrams, monkeypatch):
    rng = random.Random(1)
    texts = [None, *("".join(rng.choices(ALPHABETS[3], k=rng.randrange(80))) for _ in range(100))]
    tokenizer = Tokenizer(char_ngrams=char_ngrams)
    expected = list(map(tokenizer, texts))
    monkeypatch.setattr(tokenizer_module, "_BLOCK_SIZES", (50, 300))
    assert terms_by_row(tokenizer, pa.array(texts), workers=3) == expected


@pytest.mark.parametrize("options", [{}, {"stem": "english"}, {"word_ngrams": (1, 2)}, {"stop_words": None}])
def test_workers_change_neither_counts_nor_the_order_of_terms(options, monkeypatch):
    rng = random.Random(2)
    words = ["der", "und", "die", "the", "war", "wars", "und-der", *(f"w{number}s" for number in range(60))]
    texts = as_column([" ".join(rng.choices(words, k=rng.randrange(25))) for _ in range(60)])
    counts, terms = to_counts(Tokenizer(**options), texts, 1)
    monkeypatch.setattr(tokenizer_module, "_BLOCK_SIZES", (50, 300))
    in_blocks, their_terms = to_counts(Tokenizer(**options), texts, 3)
    assert list(their_terms) == list(terms)
    assert [part.tolist() for part in in_blocks] == [part.tolist() for part in counts]


@pytest.mark.parametrize("options", [{}, {"lowercase": False, "keep_signs": False}])
def test_chunks_of_any_script_are_normalised_as_the_whole_text(options, fuzz_rounds):
    """Characters that compose, or are reordered, mostly lie near each other."""
    tokenizer = Tokenizer(stop_words=None, **options)
    for rng in fuzz_rounds(60):
        first = rng.choice(
            [rng.randrange(0x80, 0x3400), rng.randrange(0x900, 0xF00), rng.randrange(0xF900, 0x12000)]
        )
        near = "".join(map(chr, range(first, first + 30)))
        alphabet = near + unicodedata.normalize("NFD", near) + "1A- "
        texts = ["".join(rng.choices(alphabet, k=size)) for size in [2, 3, 4, 5] * 10 + [40]]
        assert terms_by_row(tokenizer, texts) == list(map(tokenizer, texts))
