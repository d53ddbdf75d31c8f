"""`ignore=` with a user's own function."""

import pickle
import threading
from collections import Counter

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.utils import default_process

import textsim

LEFT = ["ACME, Inc.", "acme inc", None, "Zed!", "ACME, Inc."]
RIGHT = ["acme inc", "Zed!", "ACME, Inc.", "zed", "zed"]


def test_the_scores_are_those_of_the_cleaned_strings():
    right = [[Levenshtein.distance(a, b, processor=default_process) for b in RIGHT] for a in LEFT[:2]]
    assert textsim.distance_matrix(LEFT[:2], RIGHT, ignore=default_process).tolist() == right
    index = pickle.loads(pickle.dumps(textsim.StringIndex(RIGHT, ignore=default_process)))
    assert index.search("ZED?", max_distance=0).right.tolist() == [1, 3, 4]


@pytest.mark.parametrize(
    "call",
    [
        lambda clean: textsim.distances(LEFT * 30_000, RIGHT * 30_000, ignore=clean, workers=2),
        lambda clean: textsim.similarity_matrix(LEFT, RIGHT, ignore=clean),
        lambda clean: textsim.StringIndex(LEFT + RIGHT, ignore=clean).pairs(0.5),
        lambda clean: textsim.fuzzy_join(
            pl.DataFrame({"n": LEFT}), pl.DataFrame({"n": RIGHT}), "n", ignore=clean
        ),
    ],
)
def test_it_is_called_once_for_each_distinct_string_on_the_callers_thread(call):
    calls = Counter()
    call(lambda text: calls.update([(text, threading.get_ident())]) or text.lower())
    assert calls == {(text, threading.get_ident()): 1 for text in LEFT + RIGHT if text}


def test_functions_go_before_the_named_rules():
    rules = ["case", lambda text: text.removesuffix(" Ltd")]
    assert textsim.distances(["ACME Ltd"], ["acme"], ignore=rules).tolist() == [0]


def test_none_is_missing_and_anything_else_is_refused():
    assert np.isnan(textsim.similarities(["a"], ["a"], ignore=lambda text: None)[0])
    with pytest.raises(TypeError, match=r"must return a string, but gave \['a'\] for 'a'"):
        textsim.similarities(["a"], ["a"], ignore=str.split)
