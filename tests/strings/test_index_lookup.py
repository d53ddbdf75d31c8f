"""`best`, `complete`, `counts`, `add` and `remove`, against a plain list in which every pair is scored."""

import copy
import pickle
import random
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA, Levenshtein
from test_index_exact import ALPHABETS, COMPILED, edited, on_route, routes_of, strings

import textsim
from textsim import Choice, StringIndex
from textsim.errors import UsageError
from textsim.strings import index_parts
from textsim.strings.metrics import METRICS


class PlainList:
    """What an index should hold. A removed choice is a missing one."""

    def __init__(self, choices, counts, measure):
        self.choices, self.measure, self.has_counts = list(choices), measure, counts is not None
        self.counts = list(counts) if self.has_counts else [0] * len(choices)
        self.rows = {}

    def ranked(self, query, threshold=0, max_distance=None, k=None):
        """Each match as (rank, minus its count, position, score)."""
        key = query, len(self.choices)
        if key not in self.rows:
            edits = textsim.distances if METRICS[self.measure].has_distance else textsim.similarities
            pairs = [query or ""] * len(self.choices), [choice or "" for choice in self.choices]
            self.rows[key] = [
                call(*pairs, measure=self.measure).tolist() for call in (textsim.similarities, edits)
            ]
        by_edits = self.has_counts and max_distance is not None
        return sorted(
            (edits if by_edits else -score, -self.counts[position], position, score)
            for position, (score, edits) in enumerate(zip(*self.rows[key], strict=True))
            if query is not None and self.choices[position] is not None
            if score >= threshold and (score > 0 or not k) and (max_distance is None or edits <= max_distance)
        )

    def search(self, queries, show_ties=False, **limits):
        rows, k = [], limits.get("k")
        for left, query in enumerate(queries):
            found = self.ranked(query, **limits)
            is_tied = show_ties and k and len(found) > k and found[k][0] == found[k - 1][0]
            rows += [(left, right, score) for _, _, right, score in found[: k + 1 if is_tied else k]]
        return rows

    def pairs(self, **limits):
        rows, k = [], limits.get("k")
        for left, query in enumerate(self.choices):
            found = [(left, right, score) for _, _, right, score in self.ranked(query, **limits)]
            rows += [row for row in found if (row[1] != left if k else row[1] > left)][:k]
        return rows

    def best(self, query, **limits):
        rows = self.search([query], k=1, **limits)
        return (self.choices[rows[0][1]], rows[0][2], rows[0][1]) if rows else None

    def complete(self, prefix, max_distance, k):
        distance = (Levenshtein if self.measure in ("levenshtein", "indel", "hamming") else OSA).distance
        found, length = [], len(prefix) or 1
        for position, choice in enumerate(self.choices):
            if choice is not None:
                edits = min(distance(prefix, choice[:stop]) for stop in range(len(choice) + 1))
                if edits <= max_distance and edits < length:
                    found.append((edits, -self.counts[position], len(choice), position))
        return [(self.choices[at], (length - edits) / length, at) for edits, _, _, at in sorted(found)[:k]]


def some_limits(rng, measure):
    limits = [{}, {"threshold": 0.5}, {"threshold": 0.8}]
    if METRICS[measure].has_distance:
        limits += [{"max_distance": edits} for edits in (0, 1, 2, 5, 10**30)]
        limits += [{"max_distance": 3, "threshold": 0.6}]
    return rng.choice(limits)


def check_searches(rng, index, plain, queries):
    limits = some_limits(rng, plain.measure)
    assert index.best(queries[0], **limits) == plain.best(queries[0], **limits), limits
    limits |= {"k": rng.choice([1, 1, 2, 5] + [None] * bool(limits)), "show_ties": rng.random() < 0.5}
    for some in (queries[:1], queries):
        assert list(index.search(some, **limits)) == plain.search(some, **limits), limits


@pytest.mark.parametrize("measure", METRICS)
@pytest.mark.parametrize("has_counts", [False, True])
def test_changes_in_any_order(monkeypatch, measure, has_counts):
    monkeypatch.setattr(index_parts, "_SIZE_RATIO", 2)  # so that few strings make many parts
    monkeypatch.setattr(index_parts, "_MOST_WAITING", 3)
    rng = random.Random(f"{measure} {has_counts}")
    pool = [*strings(rng, 20, [0, 2, 4, 5, 7], "abcé雪 "), None]

    def draw(size):
        return rng.choices(pool, k=size), rng.choices([0, 1, 1, 7.5], k=size) if has_counts else None

    plain = PlainList(*draw(30), measure)
    index, live = (
        StringIndex(plain.choices, measure=measure, counts=plain.counts if has_counts else None),
        [*range(30)],
    )
    for step in range(36 if COMPILED else 10):
        start, action = len(plain.choices), rng.choice(["one", "one", "many", "remove", "remove best"])
        if action in ("one", "many"):
            choices, counts = draw(1 if action == "one" else rng.randrange(6))
            added = range(start, start + len(choices))
            if action == "one":
                assert index.add(choices[0], counts and counts[0]) == start
            else:
                assert index.add(choices, counts) == added
            plain.choices += choices
            plain.counts += counts or [0] * len(choices)
            live += added
        else:
            gone = (
                rng.sample(live, min(2, len(live)))
                if action == "remove"
                else index.search(pool[0], k=3).right
            )
            index.remove(gone)
            for position in gone:
                plain.choices[position] = None
                live.remove(position)
        assert len(index) == len(live)
        check_searches(rng, index, plain, [*rng.sample(pool, 2), pool[0]])
        arguments = (rng.choice(pool) or "")[: rng.randrange(5)], rng.randrange(3), rng.choice([1, 4])
        assert index.complete(*arguments) == plain.complete(*arguments), arguments
        if step % 18 == 9:
            limits = some_limits(rng, measure) | {"k": rng.choice([None, 2])}
            assert list(index.pairs(**limits)) == plain.pairs(**limits), limits
            np.testing.assert_equal(
                index.leaders(0.6), StringIndex(plain.choices, measure=measure).leaders(0.6)
            )
            index = pickle.loads(pickle.dumps(index))


@pytest.mark.parametrize("measure", METRICS)
@pytest.mark.parametrize("alphabet", ["two letters", "han"])
def test_counts_by_every_route(measure, alphabet):
    rng = random.Random(measure + alphabet)
    texts = strings(rng, 900 if COMPILED else 30, [1, 4, 8, 8, 8, 9], ALPHABETS[alphabet])
    queries, choices = texts[:6], texts[6:]
    plain = PlainList(choices, rng.choices(range(5), k=len(choices)), measure)
    for route in [*routes_of(measure), None]:
        index = on_route(route, choices, measure=measure, counts=plain.counts)
        for _ in range(4):
            check_searches(rng, index, plain, queries)
    index.search(choices[:100], threshold=0.8)  # which builds the tables, in which `best` has its own path
    for query in queries * 2:
        limits = some_limits(rng, measure)
        assert index.best(query, **limits) == plain.best(query, **limits), limits


@pytest.mark.parametrize("measure", ["levenshtein", "osa"])
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_completions(measure, alphabet):
    rng, letters = random.Random(measure + alphabet), ALPHABETS[alphabet]
    choices = strings(rng, 300 if COMPILED else 60, [0, 1, 3, 6, 9], letters)
    stem = "".join(rng.choices(letters, k=20))
    choices += [edited(rng, stem, letters) for _ in range(30)] + [stem[:4]] * 12
    plain = PlainList(choices, rng.choices(range(3), k=len(choices)), measure)
    column = pa.array(choices) if alphabet == "han" else choices
    index = StringIndex(column, measure=measure, counts=plain.counts)
    for _ in range(30):
        prefix = edited(rng, (rng.choice([stem, rng.choice(choices)]) or "")[: rng.randrange(22)], letters)
        arguments = prefix, rng.choice([0, 1, 1, 2, 3, 10**30]), rng.choice([1, 10, 10**30])
        assert index.complete(*arguments) == plain.complete(*arguments), arguments


def test_choices_come_back_as_they_were_given():
    index = StringIndex(["GARCÍA, José", None, "Smith Anna"], ignore="case,accents,punctuation,order")
    index.add("Zoë Adams")
    assert index.best("jose garcia") == Choice("GARCÍA, José", 1.0, 0)
    assert index.best("adams zoe").choice == "Zoë Adams"
    assert index.complete("smith a") == [Choice("Smith Anna", 1.0, 2)]
    assert index.best("qqq") is index.best(None) is index.best("jose", 0.9) is None
    assert index.complete(None) == StringIndex([]).complete("a") == StringIndex([None]).complete("") == []


@pytest.mark.parametrize("ignore", ["case", "case,spacing", "case,punctuation,order,spacing"])
def test_a_space_after_the_prefix_ends_the_word(ignore):
    index = StringIndex(["Santa Fe", "San  Jose"], ignore=ignore)
    assert index.complete("san ") == [Choice("San  Jose", 1.0, 1), Choice("Santa Fe", 0.75, 0)]


def test_ignored_spacing_leaves_one_space_after_a_word_and_none_alone():
    index = StringIndex(["Santa Fe", "San Jose"], ignore="spacing")
    assert index.complete(" San \t", max_distance=0) == [Choice("San Jose", 1.0, 1)]
    assert index.complete("  ") == index.complete("")
    assert index.complete(float("nan")) == []


def test_a_corrector_takes_the_fewest_edits_and_then_the_count():
    counts = Counter(the=500, tech=20, ten=30, tether=9999)
    index = StringIndex(counts.keys(), measure="osa", counts=counts)
    assert index.best("teh", max_distance=3).choice == "the"
    assert index.search("teh", max_distance=3).right.tolist() == [0, 2, 1, 3]
    assert index.best("teh").choice == "tech"


def test_pandas_counts_go_by_label_if_the_labels_are_the_choices():
    words = pd.Series(["bat", "cat", "cat"])
    assert StringIndex(words.unique(), counts=words.value_counts()).best("hat").choice == "cat"
    for labels in ([1, 0], ["x", "bat"], ["bat", "bat"]):
        assert StringIndex(["bat", "cat"], counts=pd.Series([1, 2], labels)).best("hat").choice == "cat"
    with pytest.raises(TypeError, match=r"not a Counter: pass its \.keys\(\)"):
        StringIndex(Counter(words))


def test_removing_a_string_removes_its_exact_copies():
    index = StringIndex(["Rome", "ROME", "Oslo", "Rome"], ignore="case")
    index.add("Rome")
    index.remove("Rome")
    assert (len(index), index.search("rome", threshold=1).right.tolist()) == (2, [1])
    with pytest.raises(KeyError, match="no choice 'Rome'"):
        index.remove("Rome")


def test_a_copy_changes_apart():
    index = StringIndex(list("abcdefgh"))
    other = copy.copy(index)
    other.remove(0)
    index.remove(1)
    assert (index.best("a").position, other.best("b").position, other.best("a")) == (0, 1, None)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda index: index.remove([0, 1]), KeyError, "no choice at position 1"),
        (lambda index: index.remove([0, 99]), KeyError, "no choice at position 99"),
        (lambda index: index.remove(-1), KeyError, "no choice at position -1"),
        (lambda index: index.remove(0.5), TypeError, "takes a position"),
        (lambda index: index.remove([True, False]), TypeError, "takes a position"),
        (lambda index: index.add(["x", 3]), TypeError, "position 1 holds int"),
        (lambda index: index.add(["x", "y"], [1]), UsageError, "1 counts for 2 choices"),
        (lambda index: index.add("x", -1), UsageError, "at least 0"),
        (lambda index: index.add(["x", "y"], [1, np.nan]), UsageError, "position 1 holds nan"),
        (lambda index: index.add(["x"], ["7"]), TypeError, "column of numbers"),
        (lambda index: index.best(["a"]), TypeError, "one string"),
        (lambda index: index.best("a", 80), UsageError, "did you mean 0.8"),
        (lambda index: index.complete("a", -1), UsageError, "max_distance must be at least 0"),
        (lambda index: index.complete("a" * 10**5, 10**5), UsageError, "at most 100$"),
    ],
)
def test_bad_input_changes_nothing(call, error, message):
    index = StringIndex(list("abcdefgh"))
    index.remove(1)
    with pytest.raises(error, match=message):
        call(index)
    index.remove(2)
    assert (len(index), index.best("a"), index.add("z")) == (6, ("a", 1, 0), 8)


def test_searches_see_each_change_whole():
    """Two writers add and remove twins, so a reader must always find an even number of them."""
    index, failures, positions = StringIndex([f"name {i}" for i in range(100)]), [], []

    def write():
        for i in range(60):
            twins = index.add(["twin", "twin"])
            positions.extend([*twins, index.add(f"other {i}")])
            if i % 3:
                index.remove(twins)

    writers = [threading.Thread(target=write) for _ in range(2)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        failures += [len(found) for found in (index.search("twin", threshold=1),) if len(found) % 2]
    assert not failures
    assert sorted(positions) == [*range(100, 460)]
    assert len(index.search("twin", threshold=1)) == 80


def test_a_string_is_copied_a_few_times(monkeypatch):
    merged, copied = index_parts.Part.merged, []
    monkeypatch.setattr(
        index_parts.Part,
        "merged",
        lambda parts, version: copied.extend(map(len, parts)) or merged(parts, version),
    )
    index = StringIndex([])
    for i in range(20_000):
        index.add(str(i))
    assert sum(copied) < 25 * len(index)
    assert len(index._snapshot.parts()) <= 5
