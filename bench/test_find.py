"""Approximate occurrences in a text. The peers get UTF-8 bytes, made off the clock."""

from functools import cache, partial

import edlib
import pytest
import sassy
from corpora import corpus

from textsim import find

SIZE = 8_000_000  # bytes
SASSY = sassy.Searcher("ascii", rc=False)  # it ignores ASCII's case


@cache
def prose(name="news"):
    data = " ".join(corpus(name)).encode("utf-8" if name == "Cyrillic" else "ascii", "ignore")
    return (data * (SIZE // len(data) + 1))[:SIZE].decode("utf-8", "ignore")


def by_sassy(pattern, data, limit):
    return [(each.text_start, each.text_end, each.cost) for each in SASSY.search(pattern, data, limit)]


def by_edlib(pattern, data, limit):
    """Only the closest occurrences."""
    found = edlib.align(pattern, data, "HW", "locations", limit)
    return [(start, end + 1, found["editDistance"]) for start, end in found["locations"]]


def case(text, length=20, limit=2, ignore=None, peer=("sassy-rs", by_sassy)):
    """Five patterns from the text, each with one mistake."""
    starts = range(len(text) // 7, len(text) - length, len(text) // 6)[:5]
    patterns = [text[at : at + length // 2] + "z" + text[at + length // 2 + 1 : at + length] for at in starts]
    data, (name, search) = text.encode(), peer

    def agree(ours, theirs):
        # The peers count bytes, and have other rules for ties and case. Our closest must overlap theirs.
        for own, other in zip(ours, theirs, strict=True):
            best = min(own, key=lambda each: each.distance)
            start, end = (len(text[:at].encode()) for at in best[:2])
            assert any(low < end and start < high for low, high, _ in other)

    return {
        "ours": lambda: [find(pattern, text, max_distance=limit, ignore=ignore) for pattern in patterns],
        "peers": {name: lambda: [search(pattern.encode(), data, limit) for pattern in patterns]},
        "agree": agree,
    }


@pytest.mark.parametrize(("peer", "target"), [(("sassy-rs", by_sassy), 2), (("edlib", by_edlib), 10)])
def test_prose(race, peer, target):
    cases = {name: case(prose(name), peer=peer) for name in ["news", "long", "Cyrillic"]}
    race.worst("`find`: 20 characters, 2 edits, 8 MB of prose", cases, target=target, rounds=2)


def test_other_texts_and_patterns(race):
    text = prose()
    cases = {
        "a curly quote": case(text + "’"),
        "an emoji": case(text + "😀"),
        "ignoring case": case(text + "ß", ignore="case"),
        "8 characters": case(text, 8, 1),
        "6 edits": case(text, limit=6),
        "200 characters": case(text, 200, 20),
    }
    race.worst("`find` in 8 MB, with other texts and patterns", cases, target=2)


def test_many_texts(race):
    texts = [text.lower() for text in corpus("news") if text.isascii()]
    encoded, pattern = [text.encode() for text in texts], "international market"
    search = partial(SASSY.search, pattern.encode())
    race(
        f"`find` in each of {len(texts):,} documents",
        lambda: [find(pattern, text, max_distance=2) for text in texts],
        {"sassy-rs": lambda: [search(data, 2) for data in encoded]},
        target=2,
        agree=lambda ours, theirs: list(map(bool, ours)) == list(map(bool, theirs)),
    )
