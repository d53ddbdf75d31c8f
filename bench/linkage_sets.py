"""Labelled tables for `link` and `dedupe`: public ones, harder variants of those, and generated ones."""

import random
import re
from datetime import date, timedelta
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

import datasets
import numpy as np
import pandas as pd

FOLDER = Path(datasets.FOLDER or ".", "linkage")
SMALL_TABLES = Path(__file__).parent.parent / "tests" / "cases" / "small_tables.txt"
# The sets that `fit_linkage.py` fits the starting weights on. It never sees the others.
FITTED_ON = {
    *("abt_buy", "amazon_google_dm", "dblp_acm", "febrl4", "titles", "people", "companies"),
    *("cddb", "chicago_sites", "cora", "fake_1000", "historical_50k", "shopee"),
}


class Labelled(NamedTuple):
    left: pd.DataFrame
    right: pd.DataFrame | None  # None for a table to deduplicate
    pairs: np.ndarray  # the true ones, as row numbers, a pair in each row

    @property
    def tables(self):
        return [self.left] if self.right is None else [self.left, self.right]

    def keeping(self, left_rows, right_rows=None):
        """The set with only these rows."""
        kept = [left_rows, left_rows if self.right is None else right_rows]
        pairs = np.stack([pd.Index(rows).get_indexer(self.pairs[:, at]) for at, rows in enumerate(kept)], 1)
        tables = [
            table.iloc[rows].reset_index(drop=True) for table, rows in zip(self.tables, kept, strict=False)
        ]
        return Labelled(*[*tables, None][:2], pairs[(pairs >= 0).all(axis=1)])

    def without_partners(self, share):
        """With this share of the right rows that have a partner taken out."""
        partners = np.random.default_rng(1).permutation(np.unique(self.pairs[:, 1]))
        removed = partners[: round(share * len(partners))]
        return self.keeping(np.arange(len(self.left)), np.setdiff1d(np.arange(len(self.right)), removed))

    def with_overlap(self, share):
        """Tables of half the size, in which only this share of the pairs has kept both of its rows."""
        rng = np.random.default_rng(1)
        broken = rng.permutation(self.pairs)[round(share * len(self.pairs)) :]
        lefts = np.setdiff1d(np.arange(len(self.left)), broken[::2, 0])
        orphans = broken[np.isin(broken[:, 0], lefts), 1]
        return self.keeping(lefts, np.setdiff1d(np.arange(len(self.right)), orphans))


def public(name):
    """A set in FOLDER. Its ids are left out, since some give the answer away."""
    tables = {
        path.name.partition(".")[0]: pd.read_csv(path, dtype=str, keep_default_na=False)
        for path in (FOLDER / name).glob("*.csv.gz")
    }
    gold, left = tables["gold"], tables["left"]
    ids = pd.Index(left.pop("id"))
    right_ids = pd.Index(tables["right"].pop("id")) if "right" in tables else ids
    pairs = np.stack([ids.get_indexer(gold["left_id"]), right_ids.get_indexer(gold["right_id"])], axis=1)
    return Labelled(left, tables.get("right"), pairs[(pairs >= 0).all(axis=1)])


def titles():
    return sorted(f"titles/{folder.name}" for folder in (FOLDER / "titles").iterdir())


def pairs_in_groups(groups):
    rows = pd.DataFrame({"group": np.asarray(groups), "row": np.arange(len(groups))})
    pairs = rows.merge(rows, on="group")[["row_x", "row_y"]].to_numpy()
    return pairs[pairs[:, 0] < pairs[:, 1]]


def small_cases():
    """Each model-labelled pair of rows, as two tables of one row."""
    for line in SMALL_TABLES.read_text("utf-8").splitlines():
        if line.startswith("@"):
            names = line[2:].split(";")
        elif line and not line.startswith("#"):
            left, sign, right = re.split(" ([=!]) ", line)
            tables = (pd.DataFrame([row.split(";")], columns=names) for row in (left, right))
            yield Labelled(*tables, np.zeros((int(sign == "="), 2), int))


def small_tables():
    """Model-labelled tables of up to twenty rows."""
    for line in SMALL_TABLES.with_name("labelled_tables.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            parts, tables, labels = line.split(" # "), [], []
            for names, body in zip(parts[::2], parts[1::2], strict=True):
                rows = [re.fullmatch("(?:(.):)?(.*)", row) for row in body.split(" / ")]
                labels.append([row[1] for row in rows])
                tables.append(pd.DataFrame([row[2].split(";") for row in rows], columns=names.split(";")))
            pairs = [
                (i, j)
                for (i, a), (j, b) in product(enumerate(labels[0]), enumerate(labels[-1]))
                if a and a == b and (len(tables) == 2 or i < j)
            ]
            yield Labelled(*[*tables, None][:2], np.array(pairs, int).reshape(-1, 2))


def _typo(rng, text):
    at, letter = rng.randrange(len(text)), rng.choice(text)
    swapped = text[at + 1 : at + 2] + text[at] + text[at + 2 :]
    return text[:at] + rng.choice([letter + text[at:], text[at + 1 :], letter + text[at + 1 :], swapped])


def people(count, seed=1):
    """Households of one to four, who share a surname, a home and a phone. A third of people have copies.

    A copy's cells are at times mistyped, missing or shortened, and one in ten has moved house.
    """
    rng = random.Random(seed)
    words = sorted({name for name in datasets.load("names") if name.isascii() and name.isalpha()})
    rng.shuffle(words)

    def by_zipf(choices, flatness):
        weights = list(accumulate(1 / (rank + flatness) for rank in range(len(choices))))
        return lambda: rng.choices(choices, cum_weights=weights)[0]

    given, surname = by_zipf(words[:3000], 10), by_zipf(words[3000:53000], 20)
    town, street = by_zipf(words[53000:55000], 2), by_zipf(words[55000:65000], 10)

    def home():
        address = f"{rng.randint(1, 200)} {street()} {rng.choice(['Road', 'Street', 'Lane', 'Avenue'])}"
        return [address, town(), f"0{rng.randrange(10**9, 2 * 10**9)}"]

    def copy_of(person):
        row = person[:4] + (home() if rng.random() < 0.1 else person[4:])
        row[0] = row[0][0] if rng.random() < 0.05 else row[0]
        return [
            "" if rng.random() < 0.1 else _typo(rng, cell) if rng.random() < 0.1 else cell for cell in row
        ]

    rows = []
    while len(rows) < count:
        family, place = surname(), home()
        for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
            first, born = given(), date(1935, 1, 1) + timedelta(rng.randrange(27_000))
            email = f"{first[: rng.choice([1, 20])]}.{family}{rng.choice(['', born.year % 100])}@example.com"
            person, number = [first, family, str(born), email.lower(), *place], len(rows)
            rows.append([*person[:3], person[3] * (rng.random() < 0.7), *place, number])
            rows += ([*copy_of(person), number] for _ in range(rng.choice([0, 0, 0, 0, 0, 0, 1, 1, 3])))
    del rows[count:]
    rng.shuffle(rows)
    table = pd.DataFrame(
        rows, columns=["first_name", "surname", "dob", "email", "address", "city", "phone", "is"]
    )
    return Labelled(table, None, pairs_in_groups(table.pop("is")))


def companies(count, overlap, seed=1):
    """Real names of companies and funds, of which a share is copied as people retype them.

    Names that agree but for their legal form and word order are taken for one, and used once.
    """
    rng = random.Random(seed)
    forms = "co|corp|corporation|company|inc|ltd|limited|plc|ag|s\\.?a|llc|n\\.?v"
    form = re.compile(rf"[ ,]+(?:(?:{forms})\b[., ]*)+$", re.I)
    filler = re.compile(rf"\b(?:{forms}|the|and|ab|as|asa|oyj|se|spa|bhd|berhad|aktiengesellschaft)\b")

    def key(name):
        return " ".join(sorted(re.findall(r"\w+", filler.sub("", name.lower().replace(".", "")))))

    names = list({key(name): name for name in datasets.load("companies")}.values())
    # Neighbours in the alphabet, so that a fund's siblings come with it.
    names.sort(key=str.lower)
    starts = rng.sample(range(0, len(names) - 20, 20), count // 5)
    chosen = [name for start in starts for name in rng.sample(names[start : start + 20], 10)]
    rng.shuffle(chosen)
    left, right = chosen[:count], chosen[count:]

    def retyped(name):
        if form.search(name) and rng.random() < 0.7:
            name = form.sub(rng.choice(["", "", " Ltd", " Inc.", " Corporation"]), name)
        words = name.split()
        at = rng.randrange(len(words))
        if len(words[at]) > 4 and words[at].isalpha():
            words[at] = rng.choice([words[at], _typo(rng, words[at]), words[at][:4] if at else words[at]])
        return " ".join(words).upper()

    shared = round(count * overlap)
    left[:shared] = map(retyped, right[:shared])
    return Labelled(
        *(pd.DataFrame({"name": side}) for side in (left, right)), np.stack([np.arange(shared)] * 2, 1)
    )


def retyped_list(kind, things, rows, seed=1):
    """Names that each occur once, and then more rows of them by Zipf's law, of which a third are mistyped."""
    rng = random.Random(seed)
    names = rng.sample(sorted(set(datasets.load(kind))), things)
    more = rng.choices(range(things), [1 / (rank + 1) for rank in range(things)], k=rows - things)
    names += [_typo(rng, names[at]) if rng.random() < 1 / 3 else names[at] for at in more]
    return Labelled(pd.DataFrame({"name": names}), None, pairs_in_groups([*range(things), *more]))


def as_one_table(labelled):
    """Two tables with the same columns, stacked, to be deduplicated."""
    table = pd.concat(labelled.tables, ignore_index=True)
    return Labelled(table, None, labelled.pairs + np.array([0, len(labelled.left)]))


def as_two_tables(labelled):
    """A table's first row of each thing on the right, and all the others on the left."""
    rows = np.arange(len(labelled.left))
    pairs = np.sort(labelled.pairs, axis=1)
    is_right = ~np.isin(rows, pairs[:, 1]) & (np.isin(rows, pairs[:, 0]) | (rows % 2 == 0))
    return Labelled(labelled.left, labelled.left, pairs[:, ::-1]).keeping(rows[~is_right], rows[is_right])


def quality(found, labelled):
    """Pairwise precision, recall and F1."""
    if labelled.right is None:
        found, true = np.sort(found, axis=1), np.sort(labelled.pairs, axis=1)
    else:
        true = labelled.pairs
    found, true = (np.unique(pairs.astype(np.int64) @ [2**32, 1]) for pairs in (found, true))
    right = np.isin(found, true).sum()
    return right / max(len(found), 1), right / max(len(true), 1), 2 * right / max(len(found) + len(true), 1)
