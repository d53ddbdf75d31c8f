"""Two strings, columns of pairs and matrices."""

from collections import deque
from functools import partial

import edlib
import lev
import numpy as np
import polars as pl
import polars_ds
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from samples import draw, long_pairs, pairs_of

import textsim

KINDS = ["names", "companies", "nonlatin"]
PEERS = {"RapidFuzz": Levenshtein.distance, "lev-rs": lev.distance}


def race_calls(race, job, peers, left, right, **options):
    def each(function):
        def call():
            deque(map(function, left, right), maxlen=0)  # the least that a Python loop can cost
            return function

        return call

    race(
        job,
        each(textsim.levenshtein),
        {name: each(peer) for name, peer in peers.items()},
        agree=lambda a, b: list(map(a, left, right)) == list(map(b, left, right)),
        rounds=9,
        **options,
    )


def test_one_call(race):
    job = "50,000 `levenshtein` calls on place names"
    race_calls(race, job, PEERS, *pairs_of("names", 50_000), target=1.25, in_readme=True)


def test_long_texts(race):
    peers = PEERS | {
        "RapidFuzz with score_hint": lambda a, b: Levenshtein.distance(a, b, score_hint=200),
        "edlib": lambda a, b: edlib.align(a, b)["editDistance"],
    }
    race_calls(race, "10 pairs of 10,000-character texts, 2% apart", peers, *long_pairs(0.02), target=2)


def test_column_from_lists(race):
    def case(left, right):
        peer = partial(process.cpdist, left, right, scorer=Levenshtein.distance, dtype=np.int32)
        ours = partial(textsim.distances, left, right, workers=1)
        return {"ours": ours, "peers": {"RapidFuzz": peer}, "agree": np.array_equal}

    cases = {kind: case(*pairs_of(kind, 200_000)) for kind in KINDS}
    race.worst("A column of 200,000 pairs of names, from lists", cases, target=5, rounds=5, in_readme=True)


def test_column_from_polars(race):
    def case(kind):
        table = pl.DataFrame(pairs_of(kind, 200_000), ["left", "right"], orient="col")
        # The in-memory engine gives one expression on one chunk to one thread.
        query = table.lazy().select(polars_ds.str_leven("left", "right"))
        return {
            "ours": lambda: textsim.distances(table["left"], table["right"], workers=1),
            "peers": {"polars-ds": lambda: query.collect(engine="in-memory").to_series()},
            "agree": np.array_equal,
        }

    cases = {kind: case(kind) for kind in KINDS}
    race.worst("A column of 200,000 pairs of names, from polars", cases, target=5, rounds=5)


def test_matrix(race):
    def case(left, right):
        peer = partial(process.cdist, left, right, scorer=Levenshtein.distance, dtype=np.int32)
        ours = partial(textsim.distance_matrix, left, right, workers=1)
        return {"ours": ours, "peers": {"RapidFuzz": peer}, "agree": np.array_equal}

    cases = {kind: case(draw(kind, 3000, 1), draw(kind, 3000, 2)) for kind in KINDS}
    race.worst("A distance matrix of 3,000 by 3,000 names", cases, target=10, rounds=5, in_readme=True)
