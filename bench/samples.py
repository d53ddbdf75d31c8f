"""Seeded samples of the data sets, in the shapes that the jobs take."""

import random
import unicodedata
from functools import cache

from datasets import cities, load, misspelt


def some(items, count):
    """A sample, in its old order."""
    return [items[at] for at in sorted(random.Random(1).sample(range(len(items)), min(count, len(items))))]


def typos(names, count):
    return misspelt(random.Random(2).choices(names, k=count))


def as_if_read(strings):
    """New objects, one after another in memory."""
    return "\n".join(strings).split("\n")


@cache
def prose():
    return " ".join(" ".join(load("documents")[:5000]).split())


def excerpts(count, lengths, seed):
    rng = random.Random(seed)
    spans = [(rng.randrange(len(prose()) - max(lengths)), rng.choice(lengths)) for _ in range(count)]
    return [prose()[start : start + length] for start, length in spans]


def draw(kind, count, seed):
    """Strings of a data set, or "sentences" of 65 to 500 characters."""
    if kind == "sentences":
        return excerpts(count, range(65, 501), seed)
    return as_if_read(random.Random(seed).choices(load(kind), k=count))


def pairs_of(kind, count):
    """Half are a string and its misspelling, half unrelated, in random order."""
    left, others = draw(kind, count, 1), draw(kind, count, 2)
    rng = random.Random(3)
    return left, as_if_read(map(rng.choice, zip(misspelt(left), others, strict=True)))


def long_pairs(share):
    """Ten pairs of 10,000 characters, with this share of them edited, or unrelated if it is None."""
    rng, left = random.Random(4), excerpts(10, [10_000], 1)

    def edited(text):
        characters = list(text)
        for at in rng.sample(range(len(text)), round(share * len(text))):
            other = rng.choice(text)
            characters[at] = rng.choice(["", other, other + text[at]])
        return "".join(characters)

    return left, list(map(edited, left)) if share else excerpts(10, [10_000], 2)


@cache
def million_names():
    names = (name for city in cities() for name in (city["name"], *city["alternatenames"]))
    return some(list(dict.fromkeys(filter(None, names))), 1_000_000)


def many_texts(count):
    """Each is halves of two documents, so that few are copies."""
    texts, rng = load("documents"), random.Random(1)
    pairs = (rng.choices(texts, k=2) for _ in range(count))
    return [f"{first[: len(first) // 2]} {second[len(second) // 2 :]}" for first, second in pairs]


def names_and_keys(count, key_count):
    """The two sides of a join: misspelt names, and the keys that they come from."""
    rng = random.Random(1)
    names = [name for name in load("names") if name.strip() and unicodedata.is_normalized("NFKC", name)]
    keys = rng.sample(names, min(key_count, len(names)))
    keys += misspelt(rng.choices(names, k=key_count - len(keys)))
    return misspelt(rng.choices(keys, k=count)), keys
