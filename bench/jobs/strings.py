"""Two strings, columns of pairs and matrices."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from samples import as_if_read, draw, excerpts, long_pairs, pairs_of

import textsim
from jobs import job

CASES = [
    *(("levenshtein", kind) for kind in ("names", "nonlatin", "companies", "sentences")),
    *((measure, "names") for measure in ("osa", "indel", "jaro_winkler")),
]
CONTAINERS = {
    "lists": list,
    "NumPy": partial(np.array, dtype=object),
    "pandas objects": partial(pd.Series, dtype=object),
    "pandas strings": pd.Series,
    "polars": pl.Series,
    "Arrow": pa.array,
}


def each(function, left, right):
    return lambda: list(map(function, left, right))


@job("Calls of {} on {}", *CASES)
def calls(measure, kind):
    return each(getattr(textsim, measure), *pairs_of(kind, 5000 if kind == "sentences" else 50_000))


@job("Calls of indel on unrelated paragraphs")
def unrelated_paragraphs():
    return each(textsim.indel, *(excerpts(2000, range(257, 513), seed) for seed in (1, 2)))


@job("Calls of levenshtein on equal paragraphs")
def equal_paragraphs():
    return each(textsim.levenshtein, *(excerpts(2000, [300], 1) for _ in range(2)))


@job("Calls of levenshtein with max_distance=40 on sentences")
def bounded_calls():
    return each(partial(textsim.levenshtein, max_distance=40), *pairs_of("sentences", 5000))


@job(
    "Calls of {} on long texts, share edited {}",
    ("levenshtein", None),
    ("levenshtein", 0.02),
    ("edits", 0.02),
)
def long_texts(function, share):
    return each(getattr(textsim, function), *long_pairs(share))


@job("Calls of edits on unrelated {}", ("names", 5000), ("sentences", 200))
def edits(kind, count):
    return each(textsim.edits, draw(kind, count, 1), draw(kind, count, 2))


@job("Column by {} of {}", *CASES)
def column(measure, kind):
    function = textsim.similarities if measure == "jaro_winkler" else textsim.distances
    return partial(
        function, *pairs_of(kind, 20_000 if kind == "sentences" else 200_000), measure=measure, workers=1
    )


@job(
    "Column of {:,} {} from {}, ignoring {}, workers={}",
    *((200_000, kind, "polars", None, 1) for kind in ("names", "nonlatin", "companies")),
    (1000, "names", "lists", None, 1),
    (10_000, "names", "pandas objects", None, 1),
    (10_000, "names", "pandas strings", None, 1),
    (10_000, "names", "lists", "case", 1),
    (1_000_000, "names", "NumPy", None, 1),
    (1_000_000, "names", "polars", "case", 1),
    (1_000_000, "companies", "lists", None, 2),
    (1_000_000, "companies", "Arrow", None, 2),
)
def column_of_any_size(count, kind, container, ignore, workers):
    sides = pairs_of(kind, min(count, 100_000))
    left, right = (CONTAINERS[container](as_if_read(side * (count // len(side)))) for side in sides)
    return partial(textsim.distances, left, right, ignore=ignore, workers=workers)


@job("Column of one string against 20,000 {}", ("names",), ("sentences",))
def column_against_one(kind):
    return partial(textsim.distances, draw(kind, 1, 1)[0], draw(kind, 20_000, 2), workers=1)


@job(
    "Matrix of {} by {}, {} of {}",
    *(
        (size, size, measure, kind)
        for measure, kind in CASES
        for size in [500 if kind == "sentences" else 2000]
    ),
    (100, 100, "indel", "companies"),
    (1, 20_000, "levenshtein", "nonlatin"),
    (10, 20_000, "indel", "names"),
    (20_000, 3, "osa", "companies"),
    (30, 30, "levenshtein", "sentences"),
    (150, 150, "osa", "sentences"),
    (150, "themselves", "levenshtein", "sentences"),
)
def matrix(height, width, measure, kind):
    function = textsim.similarity_matrix if measure == "jaro_winkler" else textsim.distance_matrix
    right = None if width == "themselves" else draw(kind, width, 2)
    return partial(function, draw(kind, height, 1), right, measure=measure, workers=1)


@job("Matrix of 4,000 by 4,000 companies, workers=2")
def matrix_on_two_threads():
    return partial(textsim.distance_matrix, *(draw("companies", 4000, seed) for seed in (1, 2)), workers=2)
