"""Two strings, columns of pairs and matrices."""

import random
from collections import deque

import edlib
import lev
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa
import pytest
from datasets import misspelt
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, JaroWinkler, Levenshtein

import textsim

SCORERS = {
    "levenshtein": Levenshtein.distance,
    "osa": OSA.distance,
    "indel": Indel.distance,
    "jaro_winkler": JaroWinkler.similarity,
}
OTHER_MEASURES = ["osa", "indel", "jaro_winkler"]
LABELS = {
    "names": "place names",
    "nonlatin": "non-Latin names",
    "companies": "company names",
    "sentences": "texts of 65-500 characters",
}


@pytest.fixture(scope="module")
def prose(dataset):
    return " ".join(" ".join(dataset("documents")[:5000]).split())


@pytest.fixture(scope="module")
def draw(dataset, prose):
    """draw(kind, count, seed) is that many strings, picked at random."""

    def pick(kind, count, seed):
        rng = random.Random(seed)
        if kind == "sentences":
            return [excerpt(rng, prose, rng.randint(65, 500)) for _ in range(count)]
        return as_if_read(rng.choices(dataset(kind), k=count))

    return pick


def excerpt(rng, text, length):
    start = rng.randrange(len(text) - length)
    return text[start : start + length]


def as_if_read(strings):
    """New objects, one after another in memory."""
    return "\n".join(strings).split("\n")


def pairs_of(draw, kind, count):
    """Half are a string and its misspelling, half unrelated, in random order."""
    left, others = draw(kind, count, 1), draw(kind, count, 2)
    rng = random.Random(3)
    return left, as_if_read(map(rng.choice, zip(misspelt(left), others, strict=True)))


def each(function, left, right):
    """Calls it for every pair, with the least that a Python loop can cost."""

    def call():
        deque(map(function, left, right), maxlen=0)
        return function

    return call


def race_calls(race, job, ours, peers, left, right, target):
    race(
        job,
        each(ours, left, right),
        {name: each(peer, left, right) for name, peer in peers.items()},
        target=target,
        agree=lambda a, b: list(map(a, left, right)) == list(map(b, left, right)),
        rounds=9,
    )


def functions_for(measure):
    if measure == "jaro_winkler":
        return textsim.similarities, textsim.similarity_matrix, np.float64
    return textsim.distances, textsim.distance_matrix, np.int32


def cases(target, kinds):
    return [
        *(("levenshtein", kind, 1 if kind == "sentences" else target) for kind in kinds),
        *((measure, "names", 2) for measure in OTHER_MEASURES),
    ]


@pytest.mark.parametrize(("measure", "kind", "target"), cases(1.25, LABELS))
def test_one_call(race, draw, measure, kind, target):
    count = 5000 if kind == "sentences" else 50_000
    peers = {"RapidFuzz": SCORERS[measure]} | ({"lev-rs": lev.distance} if measure == "levenshtein" else {})
    job = f"{count:,} `{measure}` calls, {LABELS[kind]}"
    race_calls(race, job, getattr(textsim, measure), peers, *pairs_of(draw, kind, count), target)


@pytest.mark.parametrize(("measure", "kind", "target"), cases(3, LABELS))
def test_column_from_lists(race, draw, measure, kind, target):
    count = 20_000 if kind == "sentences" else 200_000
    left, right = pairs_of(draw, kind, count)
    function, _, dtype = functions_for(measure)
    race(
        f"Column of {count:,} pairs from lists, {measure}, {LABELS[kind]}",
        lambda: function(left, right, measure=measure, workers=1),
        {"RapidFuzz cpdist": lambda: process.cpdist(left, right, scorer=SCORERS[measure], dtype=dtype)},
        target=target,
        agree=np.array_equal,
    )


@pytest.mark.parametrize("kind", ["names", "nonlatin", "companies"])
def test_column_from_arrow(race, draw, kind):
    table = pl.DataFrame(pairs_of(draw, kind, 200_000), ["left", "right"], orient="col")
    # The in-memory engine gives one expression on one chunk to one thread.
    query = table.lazy().select(polars_ds.str_leven("left", "right"))
    race(
        f"Column of 200,000 pairs from polars, levenshtein, {LABELS[kind]}",
        lambda: textsim.distances(table["left"], table["right"], workers=1),
        {"polars-ds": lambda: query.collect(engine="in-memory").to_series()},
        target=3,
        agree=np.array_equal,
    )


@pytest.mark.parametrize(("measure", "kind", "target"), cases(4, LABELS))
def test_matrix(race, draw, measure, kind, target):
    count = {"sentences": 500, "companies": 2000}.get(kind, 3000)
    left, right = draw(kind, count, 1), draw(kind, count, 2)
    _, function, dtype = functions_for(measure)
    race(
        f"Matrix of {count:,} by {count:,}, {measure}, {LABELS[kind]}",
        lambda: function(left, right, measure=measure, workers=1),
        {"RapidFuzz cdist": lambda: process.cdist(left, right, scorer=SCORERS[measure], dtype=dtype)},
        target=target,
        agree=np.array_equal,
    )


CONTAINERS = {
    "lists": (list, lambda values: values),
    "NumPy": (lambda values: np.array(values, dtype=object), np.ndarray.tolist),
    "pandas objects": (lambda values: pd.Series(values, dtype=object), pd.Series.tolist),
    "pandas strings": (pd.Series, pd.Series.tolist),
    "polars": (pl.Series, pl.Series.to_list),
    "Arrow": (pa.array, pa.StringArray.to_pylist),
}


def repeated(call, times):
    def repeat():
        for _ in range(times - 1):
            call()
        return call()

    return repeat


@pytest.mark.parametrize(
    ("count", "container", "ignore"),
    [
        *((10, container, None) for container in CONTAINERS),
        (10, "lists", "case"),
        (10_000, "pandas strings", None),
        (10_000, "lists", "case"),
        (1_000_000, "NumPy", None),
        (1_000_000, "polars", "case"),
    ],
)
def test_column_of_any_size(race, draw, count, container, ignore):
    make, as_list = CONTAINERS[container]
    names = pairs_of(draw, "names", min(count, 100_000))
    if ignore:  # the two sides fold other letters by slightly different rules
        names = [[name.encode("ascii", "replace").decode() for name in side] for side in names]
    left, right = (make(as_if_read(side * (count // len(side)))) for side in names)
    scorer, fold, times = Levenshtein.distance, ignore and str.casefold, max(5000 // count, 1)
    race(
        f"{f'{times} columns' if times > 1 else 'Column'} of {count:,} pairs from {container}"
        + (", ignoring case" if ignore else ""),
        repeated(lambda: textsim.distances(left, right, ignore=ignore, workers=1), times),
        {
            "RapidFuzz cpdist": repeated(
                lambda: process.cpdist(as_list(left), as_list(right), scorer=scorer, processor=fold), times
            )
        },
        target=1,
        agree=np.array_equal,
        rounds=3 if count > 10_000 else 9,
    )


@pytest.mark.parametrize(
    ("height", "width", "measure", "kind"),
    [
        (3, 3, "levenshtein", "names"),
        (10, 10, "levenshtein", "names"),
        (10, 10, "jaro_winkler", "companies"),
        (100, 100, "indel", "companies"),
        (1, 20_000, "levenshtein", "nonlatin"),
        (10, 20_000, "indel", "names"),
        (20_000, 3, "osa", "companies"),
        (30, 30, "levenshtein", "sentences"),
        (150, 150, "osa", "sentences"),
        (150, None, "levenshtein", "sentences"),
    ],
)
def test_small_or_thin_matrix(race, draw, height, width, measure, kind):
    left, right = draw(kind, height, 1), width and draw(kind, width, 2)
    _, function, dtype = functions_for(measure)
    scorer, times = SCORERS[measure], 200 if height * (width or height) <= 100 else 1
    shape = f"{height:,} by {width:,}" if width else f"{height} against themselves"
    race(
        f"{f'{times} matrices' if times > 1 else 'Matrix'} of {shape}, {measure}, {LABELS[kind]}",
        repeated(lambda: function(left, right, measure=measure, workers=1), times),
        {
            "RapidFuzz cdist": repeated(
                lambda: process.cdist(left, right or left, scorer=scorer, dtype=dtype), times
            )
        },
        target=1,
        agree=np.array_equal,
        rounds=9,
    )


def excerpts(prose, count, lengths, seed):
    rng = random.Random(seed)
    return [excerpt(rng, prose, rng.choice(lengths)) for _ in range(count)]


def test_indel_of_unrelated_paragraphs(race, prose):
    left, right = (excerpts(prose, 2000, range(257, 513), seed) for seed in (1, 2))
    job = "2,000 `indel` calls, unrelated texts of 257-512 characters"
    race_calls(race, job, textsim.indel, {"RapidFuzz": Indel.distance}, left, right, target=1)


def test_equal_paragraphs(race, prose):
    left, right = (excerpts(prose, 2000, [300], 1) for _ in range(2))
    peers = {"RapidFuzz": Levenshtein.distance, "lev-rs": lev.distance}
    job = "2,000 `levenshtein` calls, equal texts of 300 characters"
    race_calls(race, job, textsim.levenshtein, peers, left, right, target=1)


def test_max_distance(race, draw):
    pairs = list(zip(*pairs_of(draw, "sentences", 5000), strict=True))
    race(
        f"5,000 `levenshtein` calls with `max_distance=40`, {LABELS['sentences']}",
        lambda: [textsim.levenshtein(a, b, max_distance=40) for a, b in pairs],
        {"RapidFuzz": lambda: [Levenshtein.distance(a, b, score_cutoff=40) for a, b in pairs]},
        target=1,
        agree=list.__eq__,
    )


@pytest.mark.parametrize(("kind", "count"), [("names", 5000), ("sentences", 200)])
def test_edits_of_unrelated_strings(race, draw, kind, count):
    left, right = draw(kind, count, 1), draw(kind, count, 2)
    race(
        f"`edits` of {count:,} unrelated pairs, {LABELS[kind]}",
        lambda: [len(textsim.edits(a, b)) for a, b in zip(left, right, strict=True)],
        {
            "RapidFuzz, as tuples": lambda: [
                len(Levenshtein.editops(a, b).as_list()) for a, b in zip(left, right, strict=True)
            ]
        },
        target=1,
        agree=list.__eq__,
    )


def edited(rng, text, share):
    characters = list(text)
    for at in rng.sample(range(len(text)), round(share * len(text))):
        other = rng.choice(text)
        characters[at] = rng.choice(["", other, other + text[at]])
    return "".join(characters)


def long_pairs(prose, share):
    rng = random.Random(4)
    left = [excerpt(rng, prose, 10_000) for _ in range(10)]
    return left, [edited(rng, text, share) if share else excerpt(rng, prose, 10_000) for text in left]


@pytest.mark.parametrize(("label", "share"), [("unrelated", None), ("2% apart", 0.02)])
def test_long_texts(race, prose, label, share):
    hint = int(10_000 * (share or 1))
    peers = {
        "RapidFuzz": Levenshtein.distance,
        "RapidFuzz with score_hint": lambda a, b: Levenshtein.distance(a, b, score_hint=hint),
        "lev-rs": lev.distance,
        "edlib": lambda a, b: edlib.align(a, b)["editDistance"],
    }
    job = f"10 pairs of 10,000-character texts, {label}"
    race_calls(race, job, textsim.levenshtein, peers, *long_pairs(prose, share), target=2)


def test_edits_of_long_texts(race, prose):
    left, right = long_pairs(prose, 0.02)
    race(
        "`edits` of 10 pairs of 10,000-character texts, 2% apart",
        lambda: list(map(textsim.edits, left, right)),
        {
            "RapidFuzz with score_hint": lambda: [
                Levenshtein.editops(a, b, score_hint=200).as_list() for a, b in zip(left, right, strict=True)
            ]
        },
        target=1,
        agree=lambda ours, theirs: list(map(len, ours)) == list(map(len, theirs)),
    )


@pytest.mark.parametrize("job", ["Column from lists", "Column from Arrow", "Matrix"])
def test_two_threads(race, draw, job):
    if job == "Matrix":
        function, columns = textsim.distance_matrix, [draw("companies", 4000, seed) for seed in (1, 2)]
    else:
        kind = pa.array if "Arrow" in job else as_if_read
        function, columns = (
            textsim.distances,
            [kind(side * 10) for side in pairs_of(draw, "companies", 100_000)],
        )
    race(
        f"{job} of company names, two threads",
        lambda: function(*columns, workers=2),
        {"one thread": lambda: function(*columns, workers=1)},
        target=1.7,
        agree=np.array_equal,
        rounds=9,
    )
