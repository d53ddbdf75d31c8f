"""Seeded sets of documents with few copies, with many, and with shared paragraphs."""

import random
from functools import cache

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
    """Every eighth word and so on: equal texts stay equal, and no run of words is that of another turn."""
    words = text.split(" ")
    return " ".join(word for start in range(turn + 1) for word in words[start :: turn + 1])


def edited(text, rng, most=0.03):
    words = text.split()
    for _ in range(round(rng.uniform(0, most) * len(words))):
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
    return [edited(text, rng) for _ in range(count)]


def form_letters(count):
    """One text, each with words of its own at the end: too many for most to match, but not by far."""
    rng, form = random.Random(1), " ".join(vocabulary()[:150])
    return [" ".join([form, *rng.choices(vocabulary(), k=rng.randint(20, 35))]) for _ in range(count)]
