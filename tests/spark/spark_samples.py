"""Seeded tables full of ties, copies and gaps, and the local answers for them."""

import random
from collections import Counter

import pyarrow as pa

import textsim

ODD_KEYS = [
    None,
    None,
    "",
    "  ",
    "?!",
    "ÉLAN  Vital",
    "élan vital",
    "Ёлка",
    "елка",
    "🍵🍵 tea",
    "a\0b",
    "x" * 300,
]


def names(seed, count):
    """Few letters and many lengths, so that matches tie and cross every boundary between blocks."""
    stems = ["".join(random.Random(n).choices("abcA ", k=2 + n % 19)) for n in range(40)]
    rng = random.Random(seed)

    def slip(stem):
        at = rng.randrange(len(stem))
        return stem[:at] + rng.choice(["", "a", "bc", stem[at]]) + stem[at + 1 :]

    keys = [slip(rng.choice(stems)) for _ in range(count)] + ODD_KEYS + [stems[9]] * 20
    rng.shuffle(keys)
    return keys


def name_tables(count=200):
    left, right = names(1, count), names(2, count)
    rng = random.Random(3)
    extra = [rng.choice([None, "p", "q"]) for _ in right]
    return (
        pa.table({"id": range(len(left)), "name": left}),
        pa.table({"town": extra, "name": right, "id": rng.sample(range(len(right)), len(right))}),
    )


def local_join(left, right, **options):
    order = ["name", *(name for name in right.column_names if name != "name")]
    ordered = right.sort_by([(name, "ascending") for name in order])
    return textsim.fuzzy_join(left, ordered, "name", **{"threshold": 0.8} | options)


def documents(count=90):
    rng = random.Random(4)
    words = [f"{a}{b}o" for a in "bcdfgh" for b in "aeiulr"] + ["the", "2020", "Straße", "東京都"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [" ".join(rng.choices(words, weights, k=rng.randrange(1, 25))) for _ in range(count)]
    texts += [texts[0]] * 5 + [None, "", "the", f"<p>{texts[1]}</p><script>hidden</script>"]
    return pa.table({"id": rng.sample(range(-50, 500), len(texts)), "text": texts})


def local_pairs(table, threshold=None, k=None, **options):
    ordered = table.sort_by("id")
    return Counter(map(tuple, textsim.Corpus(ordered["text"], ordered["id"], **options).pairs(threshold, k)))


def rows(table):
    """The rows of an Arrow table or a Spark frame, in no order but with repeats counted."""
    if isinstance(table, pa.Table):
        return Counter(zip(*table.to_pydict().values(), strict=True))
    return Counter(map(tuple, table.collect()))


def people_tables(count):
    """Two tables of people with row numbers. Two in three are in both, with a slip here and there."""
    rng = random.Random(1)

    def word():
        return "".join(rng.choice("bcdfghklmnprstvz") + rng.choice("aeiou") for _ in range(3))

    towns = [word() for _ in range(5)]
    people = [
        {
            "name": f"{word()} {word()}",
            "address": f"{rng.randint(1, 99)} {word()} Road",
            "town": rng.choice(towns),
            "born": f"{rng.randint(1940, 2005)}-{rng.randint(10, 12)}-{rng.randint(10, 28)}",
        }
        for _ in range(count * 4 // 3)
    ]
    retyped = [
        {name: cell[:-1] if name != "born" and rng.random() < 0.2 else cell for name, cell in person.items()}
        for person in rng.sample(people[-count:], count)
    ]
    return [
        pa.Table.from_pylist(rows).add_column(0, "id", [range(count)]) for rows in (people[:count], retyped)
    ]


def same_things(grouped):
    """The groups of a result of `dedupe`, as sets of ids."""
    return set(map(frozenset, grouped.group_by("group").aggregate([("id", "list")])["id_list"].to_pylist()))
