"""Corpora of unlike shape. A target for documents counts on the worst of them."""

import csv
import gc
import gzip
import json
import random
import re
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path

from datasets import FOLDER, cities, load
from stop_words import get_stop_words

from textsim import Tokenizer


def _lines(name):
    return gzip.open(Path(FOLDER, name), "rt", encoding="utf-8", newline="")


def _abstracts_and_pages():
    if not FOLDER:
        return load("documents")
    texts = []
    for name in ["retrieval/scifact_documents", "passages/alignment_dev", "passages/alignment_test"]:
        with _lines(f"{name}.jsonl.gz") as lines:
            texts += [row["text"] for row in map(json.loads, lines) if "text" in row]
    return texts


def short_texts(count=60_000):
    """Product titles, records of CDs and the names of places: few words each, and many distinct ones."""
    texts = [" ".join(filter(str.isascii, [city["name"], *city["alternatenames"][:9]])) for city in cities()]
    if FOLDER:
        texts = texts[::20]
        for name in ["shopee/left", "walmart_amazon/right", "cddb/left"]:
            with _lines(f"linkage/{name}.csv.gz") as lines:
                texts += [f"{row['title']} {row.get('tracks', '')}"[:200] for row in csv.DictReader(lines)]
    return random.Random(1).sample(texts, count)


def long_texts(size=10_000):
    """Abstracts, web pages and articles, each run of them joined until it has `size` characters."""
    texts = [""]
    for text in _abstracts_and_pages() + load("documents"):
        if len(texts[-1]) >= size:
            texts.append("")
        texts[-1] += f"{text}\n\n"
    return texts


def cyrillic_texts():
    """Abstracts, web pages and articles, with a Russian stop word or place name for each distinct word."""
    texts, word = _abstracts_and_pages() + load("documents")[:8000], re.compile("[A-Za-z]+")
    common = [stop for stop in get_stop_words("russian") if Tokenizer(stop_words="russian")(stop) == []]
    names = {name.lower() for name in load("nonlatin") if re.fullmatch("[А-Яа-я]{4,}", name)}
    stems = random.Random(1).sample(sorted(names), len(names))
    spellings = [
        *sorted(common, key=len)[:100],
        *(stem + end for end in ["", *"аеуы", "ом"] for stem in stems),
    ]
    counts = Counter(word.findall(" ".join(texts).lower()))
    swap = {old: spellings[rank % len(spellings)] for rank, (old, _) in enumerate(counts.most_common())}

    def translate(found):
        new = swap[found[0].lower()]
        return new.capitalize() if found[0][0].isupper() else new

    return [word.sub(translate, text) for text in texts]


def source_code(count=20_000):
    """Functions and classes of Python's standard library. Nothing is profiled or tuned on this one."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py"))
    sources = (file.read_text("utf-8", "replace") for file in files if "site-packages" not in file.parts)
    parts = [
        part
        for source in sources
        for part in re.split(r"\n *(?:def|class) ", source)
        if 200 < len(part) < 20_000
    ]
    return random.Random(1).sample(parts, min(count, len(parts)))


CORPORA = {
    "news": lambda: load("documents"),
    "short": short_texts,
    "long": long_texts,
    "Cyrillic": cyrillic_texts,
    "code": source_code,
}


@cache
def corpus(name):
    texts = CORPORA[name]()
    gc.freeze()  # or the collection before each round would walk the whole data set
    return texts
