"""Seeded sets of documents with few copies, with many, and with shared paragraphs."""

import random
import re
from functools import cache
from string import ascii_lowercase

from datasets import load


@cache
def vocabulary():
    return " ".join(load("documents")[:2000]).split()


def prose(count):
    """The documents, again and again with their words in a new order, which keeps their share of copies."""
    documents, texts = load("documents"), []
    while len(texts) < count:
        turn = len(texts) // len(documents)
        texts += (reordered(text, turn) for text in documents[: count - len(texts)])
    return texts


def reordered(text, turn):
    """Every second word, or every third, and so on. Equal texts stay equal, and turns share few runs."""
    words = text.split(" ")
    return " ".join(word for start in range(turn + 1) for word in words[start :: turn + 1])


def edited(text, rng, changes=None):
    """By default, up to 3% of the words change."""
    words = text.split()
    for _ in range(changes or round(rng.uniform(0, 0.03) * len(words))):
        words[rng.randrange(len(words))] = rng.choice(vocabulary())
    return " ".join(words)


def many_copies(count):
    """Three in five are edited copies, in groups of very uneven size. Some 40% of all reach 0.8."""
    rng, originals = random.Random(1), prose(count * 2 // 5)
    sources = (originals[int(len(originals) ** rng.random()) - 1] for _ in range(count - len(originals)))
    texts = originals + [edited(text, rng) for text in sources]
    rng.shuffle(texts)
    return texts


def shared_paragraphs(count):
    """Each is five of the same 200 paragraphs."""
    rng = random.Random(1)
    stock = [" ".join(rng.choices(vocabulary(), k=rng.randint(20, 50))) for _ in range(200)]
    return ["\n\n".join(rng.sample(stock, 5)) for _ in range(count)]


def copies_of_one(count):
    rng = random.Random(1)
    text = " ".join(vocabulary()[:170])
    return [edited(text, rng, 1) for _ in range(count)]


def form_letters(count):
    """One text, each with words of its own at the end: too many for most to match, but not by far."""
    rng, form = random.Random(1), " ".join(vocabulary()[:150])
    return [" ".join([form, *rng.choices(vocabulary(), k=rng.randint(20, 35))]) for _ in range(count)]


def write_pairs(path, size):
    """JSON Lines whose second half repeats the first with one more word, so that no text is set aside early.

    Each half has the documents again and again, with their letters swapped in a new way.
    """
    lines = "\n".join(re.sub(r'[^ -~]|["\\]', " ", text) for text in load("documents")).lower().encode()
    letters, opening = ascii_lowercase.encode(), b'{"text": "'
    with path.open("wb") as file:
        for until, closing in [(size // 2, b'"}\n'), (size, b' again"}\n')]:
            rng = random.Random(1)
            while file.tell() < until:
                swapped = lines.translate(bytes.maketrans(letters, bytes(rng.sample(letters, len(letters)))))
                file.write(opening + swapped.replace(b"\n", closing + opening) + closing)
