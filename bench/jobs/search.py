"""StringIndex, with its building unless the job says otherwise, and joins of data frames."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from datasets import load
from samples import draw, million_names, names_and_keys, some, typos

from jobs import job
from textsim import StringIndex, fuzzy_join

ALL = 1_000_000
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "Arrow": pa.table}


@job(
    "Join of {1:,} to at most {2:,} {0} by {3} at {4}",
    *product(["names", "nonlatin", "companies"], [20_000], [ALL], ["levenshtein"], [0.9, 0.8, 0.7]),
    *product(["names"], [20_000], [ALL], ["osa", "indel", "jaro_winkler"], [0.9]),
    *product(["companies"], [2000], [10_000], ["levenshtein"], [0.5, 0.3]),
    *product(["sentences"], [200], [2000], ["levenshtein"], [0.8, 0.4]),
    *product(["sentences", "companies"], [100], [100], ["levenshtein", "indel"], [0.8, 0.5]),
    ("companies", 30_000, 30_000, "levenshtein", 0.8),
    ("names", 10, 10_000, "levenshtein", 0.8),
    ("names", 5000, 10, "levenshtein", 0.8),
    ("names", 1_000_000, 10, "levenshtein", 0.8),
    ("companies", 1, 10_000, "jaro_winkler", 0.7),
    ("companies", 3, 10_000, "indel", 0.5),
    ("companies", 5000, 10, "indel", 0.8),
    ("sentences", 1, 1000, "indel", 0.5),
)
def join(kind, query_count, count, measure, threshold):
    pool = draw(kind, count, 1) if kind == "sentences" else load(kind)
    choices = some(pool, count)
    queries = typos(choices if query_count <= count else pool, query_count)
    return lambda: StringIndex(choices, measure=measure, workers=1).search(queries, threshold=threshold)


@job(
    "Best {} of {:,} misspelt names among at most {:,}, workers={}",
    (1, 20_000, ALL, 1),
    (10, 20_000, ALL, 2),
    (1, 100_000, 50, 1),
    (1, 1, 10_000, 1),
    (1, 1, ALL, 1),
)
def best_matches(k, query_count, count, workers):
    queries, choices = typos(load("names"), query_count), some(load("names"), count)
    return lambda: StringIndex(choices, workers=workers).search(queries, k=k)


@job("Best match of misspelt words")
def spelling():
    rows = [line.split(",") for line in load("misspellings")[1:]]
    queries, choices = [row[0] for row in rows], sorted({row[1].strip('"') for row in rows})
    return lambda: StringIndex(choices, workers=1).search(queries, k=1)


@job("Best {} of one name at a time, in a ready index", (1,), (10,))
def one_query_at_a_time(k):
    choices = load("names")
    queries, index = typos(choices, 20), StringIndex(choices, workers=1)
    index.search(choices[:1000], k=1)  # enough to make it build its tables
    return lambda: [index.search(query, k=k) for query in queries]


@job("Groups of 2,000 names")
def groups():
    names = some(load("names"), 1000)
    names += typos(names, 1000)
    return lambda: StringIndex(names, workers=1).groups(0.8)


@job("All pairs of {:,} names at 0.9, workers={}", (10_000, 1), (100_000, 1), (ALL, 1), (ALL, 2))
def self_join(count, workers):
    names = some(million_names(), count)
    return lambda: StringIndex(names, workers=workers).pairs(0.9)


@job(
    "fuzzy_join of {} tables, {:,} by {:,} rows",
    *((library, *sizes) for library in FRAMES for sizes in [(10_000, 10), (10_000, 10_000)]),
    ("pandas", 10, 1_000_000),
    ("polars", 1_000_000, 20_000),
)
def join_of_tables(library, count, key_count):
    names, keys = names_and_keys(count, key_count)
    left = FRAMES[library]({"name": names, "order": np.arange(count)})
    right = FRAMES[library]({"key": keys, "id": np.arange(key_count)})
    return partial(fuzzy_join, left, right, left_on="name", right_on="key", threshold=0.8, workers=1)


@job("fuzzy_join of companies to themselves by n-grams")
def ngram_join():
    table = pd.DataFrame({"name": load("companies")})
    return partial(fuzzy_join, table, table, "name", k=20, how="inner", measure="ngram", workers=1)
