"""Tables for the tests of `link` and `dedupe`, and ways to read their answers."""

import pandas as pd
import pyarrow as pa

from textsim import dedupe, link

LEFT = {"name": ["Acme Ltd", "Initech", "Globex Corp"], "city": ["Leeds", "Austin", "Springfield"]}
RIGHT = {"name": ["Globex", "Hooli", "ACME Limited"], "city": ["Springfield", "Palo Alto", "Leeds"]}


def names(*texts):
    return pd.DataFrame({"name": list(texts)})


def columns(table):
    """Any kind of table as lists, with None for what is missing."""
    if isinstance(table, pd.DataFrame):
        return table.astype(object).where(table.notna(), None).to_dict("list")
    return pa.table(table).to_pydict()


def scored_pairs(left, right, **options):
    """The scores of two pandas tables' matches, by their rows' labels."""
    found = link(left.rename_axis("left_row"), right.rename_axis("right_row"), how="inner", **options)
    return dict(zip(zip(found["left_row"], found["right_row"], strict=True), found["score"], strict=True))


def pairs(left, right, **options):
    return sorted(scored_pairs(left, right, **options))


def groups(table, **options):
    return columns(dedupe(table, **options))["group"]


def word(rng):
    return "".join(rng.choice("bcdfghklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(3, 4)))


def mistyped(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice("abcdefg") + text[at + 1 :]


def people(rng, count):
    """Distinct people, who share a few towns."""
    towns = [word(rng) for _ in range(6)]
    rows = [
        (
            f"{word(rng)} {word(rng)}",
            f"{rng.randint(1, 99)} {word(rng)} Road",
            rng.choice(towns),
            f"{rng.randint(1940, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        )
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["name", "address", "town", "born"])


def retyped(rng, table, rate=0.15):
    """A copy in which some cells have a slip and a few are blank."""
    return table.map(
        lambda cell: mistyped(rng, cell) if rng.random() < rate else cell * (rng.random() > rate / 3)
    )
