"""Every route of the index against scoring all pairs, on seeded inputs."""

import gzip
import random

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA, DamerauLevenshtein, Hamming, Indel, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.process import cdist

import textsim
from textsim import StringIndex
from textsim.matches import MatchArrays
from textsim.strings.metrics import METRICS, Metric

COMPILED = textsim.build_info()["backend"] == "compiled"
MEASURES = ["levenshtein", "osa", "indel", "jaro_winkler"]
DISTANCES = {"levenshtein": Levenshtein.distance, "osa": OSA.distance, "indel": Indel.distance}
# These share their filters with the measures above, and get fewer tests.
OTHER_DISTANCES = {"damerau": DamerauLevenshtein.distance, "hamming": Hamming.distance}
SIMILARITIES = {"jaro_winkler": JaroWinkler.similarity, "jaro": Jaro.similarity}
# Each route of the compiled index, and the traits that a metric needs for it. The fallback has the first.
ROUTES = {
    "linear_scan": set(),
    "matrix": set(),
    "count_filter": {"length_bound", "count_bound"},
    "bit_sliced": {"length_bound", "bit_parallel"},
    "pass_join": {"length_bound", "pass_join"},
}
ALPHABETS = {
    "two letters": "ab",
    "ascii": "abcdefghijklmnopqrstuvwxyz \0",
    "mixed widths": "abéñжщ雪山🍵\ud800",
    # More characters than there are classes, some of them common.
    "han": "".join(map(chr, range(0x4E00, 0x5200))) + "山" * 200 + "市镇" * 100,
}


def edited(rng, text, alphabet):
    letters = list(text)
    for _ in range(rng.choice([0, 1, 1, 2, 3, len(text) // 5, len(text) // 2])):
        at = rng.randrange(len(letters) + 1)
        swapped = letters[at : at + 2][::-1]
        new = [rng.choice(alphabet)]
        width, put = rng.choice([(0, new), (1, new), (1, []), (2, swapped)])
        letters[at : at + width] = put
    return "".join(letters)


def strings(rng, count, lengths, alphabet):
    """Random strings, edited and exact copies of earlier ones, and a few missing values."""
    made = []
    for _ in range(count):
        if made and rng.random() < 0.6:
            made.append(edited(rng, rng.choice(made), alphabet))
        else:
            made.append("".join(rng.choices(alphabet, k=rng.choice(lengths))))
    rng.shuffle(made)
    return [None if rng.random() < 0.01 else text for text in made]


class BruteForce:
    def __init__(self, queries, choices, measure, span=None):
        self.present = np.outer(*([text is not None for text in side] for side in (queries, choices)))
        queries, choices = ([text or "" for text in side] for side in (queries, choices))
        if measure in SIMILARITIES:
            # Ties and thresholds turn on the last bit, so the scores are those of our two-string function.
            score = getattr(textsim, measure)
            self.scores = np.array([[score(a, b) for b in choices] for a in queries])
            peer = cdist(queries, choices, scorer=SIMILARITIES[measure], dtype=np.float64)
            np.testing.assert_allclose(self.scores, peer, atol=1e-12)
        else:
            self.distances = cdist(
                queries, choices, scorer=(DISTANCES | OTHER_DISTANCES)[measure], dtype=np.int64
            )
            combine = np.add if measure == "indel" or span == "sum" else np.maximum
            span = combine.outer(list(map(len, queries)), list(map(len, choices))).clip(1)
            self.scores = (span - self.distances) / span

    def find(self, threshold=0, k=None, max_distance=None, pairs=False):
        kept = self.present & (self.scores >= threshold)
        if max_distance is not None:
            kept &= self.distances <= max_distance
        if k:
            kept &= self.scores > 0
        if pairs:
            kept = kept & ~np.eye(len(kept), dtype=bool) if k else np.triu(kept, 1)
        rows = [np.flatnonzero(row) for row in kept]
        rows = [row[np.argsort(-self.scores[left, row], kind="stable")][:k] for left, row in enumerate(rows)]
        left, right = np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)
        return left, right, self.scores[left, right]

    def leaders(self, threshold):
        leaders, chosen = [], []
        for item in range(len(self.scores)):
            scores = np.where(self.present[item, leaders], self.scores[item, leaders], -1)
            if len(copies := np.flatnonzero(self.present[item, :item] & (self.scores[item, :item] == 1))):
                chosen.append(chosen[copies[0]])
            elif leaders and scores.max() >= threshold:
                chosen.append(leaders[scores.argmax()])
            else:
                leaders.append(item)
                chosen.append(item)
        return chosen


def assert_same(matches, expected, limits):
    for found, wanted in zip((matches.left, matches.right, matches.score), expected, strict=True):
        assert np.array_equal(found, wanted), limits


def some_limits(rng, brute, measure):
    on_a_score = float(rng.choice(np.unique(brute.scores)))
    limits = [{"threshold": threshold} for threshold in (1, 0.9, 0.8, 0.6, 0, on_a_score)]
    limits += [{"k": 1}, {"k": rng.choice([2, 10, 100, 10**30])}, {"k": 3, "threshold": rng.random()}]
    if measure not in SIMILARITIES:
        limits += [{"max_distance": rng.randrange(4)}, {"max_distance": 5, "k": 2, "threshold": 0.3}]
    return limits if COMPILED else rng.sample(limits, 4)


def routes_of(measure):
    metric = METRICS[measure]
    served = [route for route, traits in ROUTES.items() if all(getattr(metric, trait) for trait in traits)]
    if measure in OTHER_DISTANCES:
        served.remove("bit_sliced")
    return served if COMPILED else served[:1]


def on_route(route, choices, **options):
    """An index that takes this route, or for None the cheapest, and records those that ran."""
    index = StringIndex(choices, **options)
    index._forced_route, index._routes_taken = route, set()
    return index


def check_search(seed, measure, alphabet, lengths, choice_count, query_count):
    """Search by every route, and return those that ran when they were forced."""
    rng = random.Random(str(seed))
    texts = strings(rng, choice_count + query_count, lengths, ALPHABETS[alphabet])
    choices, queries = texts[:choice_count], [*texts[choice_count:], "", "~", f"{texts[0]}~"]
    options = {"measure": measure, "workers": rng.choice([1, 3])}
    brute, ran = BruteForce(queries, choices, measure), set()
    index = on_route("count_filter", choices, **options)
    index.search("", k=1)  # which builds its tables
    for limits in some_limits(rng, brute, measure):
        left, right, score = expected = brute.find(**limits)
        for route in [*routes_of(measure), None] if COMPILED else [None]:
            index._forced_route, index._routes_taken = route, set()
            assert_same(index.search(queries, **limits), expected, (route, limits))
            ran |= index._routes_taken & {route}
            if k := limits.get("k"):
                more = MatchArrays(*brute.find(**limits | {"k": k + 1}))
                tied = more.take(~more.after_best(k) | (more.score == np.roll(more.score, 1)))
                assert_same(index.search(queries, **limits, show_ties=True), tied, (route, limits))
        for route in ("linear_scan", "matrix", None) if COMPILED else ():  # a new index has no tables
            few = rng.choice([1, 2, 5, len(queries)])
            found = on_route(route, choices, **options).search(queries[:few], **limits)
            assert_same(found, (left[left < few], right[left < few], score[left < few]), (route, limits))
    return ran


def check_self_join(seed, measure, alphabet, count, span=None):
    """Pair, search and group by every route, and check that it ran."""
    rng = random.Random(seed)
    texts = strings(rng, count if COMPILED else 40, [0, 1, 2, 6, 6, 6, 6, 7, 12, 30], ALPHABETS[alphabet])
    # Near copies of one length, far from the others', get a bucket of their own, which Pass-Join needs.
    long = "".join(rng.choices(ALPHABETS[alphabet], k=80))
    texts += [(edited(rng, long, ALPHABETS[alphabet]) + long)[:80] for _ in range(20 if COMPILED else 2)]
    brute = BruteForce(texts, texts, measure, span)
    indexes = {route: on_route(route, texts, measure=measure) for route in [*routes_of(measure), None]}
    for limits in some_limits(rng, brute, measure):
        pairs, matches = brute.find(**limits, pairs=True), MatchArrays(*brute.find(**limits))
        for route, index in indexes.items():
            assert_same(index.pairs(**limits), pairs, (route, limits))
            assert_same(index.search(texts[:20], **limits), matches.take(matches.left < 20), (route, limits))
    for threshold in (0, 0.5, 0.8, 1):
        leaders = brute.leaders(threshold)
        for index in indexes.values():
            assert index.leaders(threshold).leader.tolist() == leaders
    for route in routes_of(measure):
        taken = indexes[route]._routes_taken
        assert taken == {route} if route in ("linear_scan", "matrix") else route in taken, route
    return indexes[None]._routes_taken


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_pairs_and_groups(measure, alphabet):
    check_self_join(measure + alphabet, measure, alphabet, 600)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", ["levenshtein", "osa", "indel", "damerau"])
@pytest.mark.parametrize("shape", ["{0}{1}{2}", "{1}{2}{0}", "{1}{0}{2}"], ids=["prefix", "suffix", "middle"])
def test_keys_that_share_most_characters(measure, shape):
    """Pass-Join moves its cuts out of the shared part, and the best k are found in rounds."""
    rng = random.Random(measure + shape)
    shared = "".join(rng.choices("abcdefgh", k=24))
    choices = [shape.format(shared, *("".join(rng.choices("abcd", k=4)) for _ in "12")) for _ in range(1000)]
    queries = [edited(rng, text, "abcd") for text in choices[:20]]
    brute, index = BruteForce(queries, choices, measure), on_route("pass_join", choices, measure=measure)
    for limits in ({"k": 1}, {"k": 3, "threshold": 0.8}, {"max_distance": 2}, {"max_distance": 5}):
        assert_same(index.search(queries, **limits), brute.find(**limits), limits)
    assert "pass_join" in index._routes_taken


@pytest.mark.compiled
def test_keys_too_long_for_the_other_tables_are_cut_into_segments():
    choices = [f"{'shared ' * 700}{number:03}" for number in range(400)]
    index = on_route("pass_join", choices)
    assert index.search([key[1:] for key in choices[:9]], k=1).right.tolist() == [*range(9)]
    assert index._routes_taken == {"pass_join"}


@pytest.mark.parametrize("measure", [*OTHER_DISTANCES, "jaro"])
@pytest.mark.parametrize("alphabet", ["two letters", "han"])
def test_other_measures(measure, alphabet):
    check_self_join(measure + alphabet, measure, alphabet, 150)


@pytest.mark.parametrize(
    ("measure", "span"), [*((name, METRICS[name].span) for name in MEASURES), ("osa", "sum")]
)
def test_a_metric_with_no_traits_is_scored_pair_by_pair(monkeypatch, measure, span):
    """OSA over the sum of the lengths is a metric of its own, whose matches the count filter would lose."""
    known = METRICS[measure]
    monkeypatch.setitem(METRICS, measure, Metric(measure, known.code, known.has_distance, span))
    assert check_self_join(measure, measure, "mixed widths", 200, span) == {"linear_scan"}


@pytest.mark.compiled
@pytest.mark.parametrize("measure", DISTANCES)
@pytest.mark.parametrize("lacking", ["bit_parallel", "length_bound", "count_bound", "pass_join"])
def test_each_trait_may_be_lacking(monkeypatch, measure, lacking):
    monkeypatch.setitem(METRICS, measure, METRICS[measure]._replace(**{lacking: False}))
    assert check_self_join(lacking, measure, "ascii", 200) <= set(routes_of(measure))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("size", [1, 15, 16, 40])
def test_small_indexes(measure, alphabet, size):
    check_search((measure, alphabet, size), measure, alphabet, [5, 6], size, 6)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(
    ("lengths", "choice_count", "query_count"),
    [
        ([3, 7, 8, 9, 15, 16, 17], 5000, 20),
        ([31, 32, 33], 900, 20),
        ([63, 64, 65, 127, 128, 129], 500, 10),
        (range(200, 400), 120, 6),
    ],
    ids=["short", "32", "64 and 128", "long"],
)
def test_lengths(measure, alphabet, lengths, choice_count, query_count):
    ran = check_search((measure, alphabet, lengths), measure, alphabet, lengths, choice_count, query_count)
    # A segment table needs a bucket of one length, which only the short strings are sure to fill.
    assert ran >= set(routes_of(measure)) - (set() if max(lengths) < 20 else {"pass_join"})


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(
    ("lengths", "choice_count", "query_count"),
    [(range(20), 3, 1500), (range(40), 90, 300), (range(5, 12), 400, 150), ([70, 250, 260, 1020], 12, 60)],
)
def test_many_queries_against_few_choices(measure, alphabet, lengths, choice_count, query_count):
    check_search((measure, alphabet, choice_count), measure, alphabet, lengths, choice_count, query_count)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("query_count", [1, 3])
def test_a_few_queries_against_many_parts_of_a_new_index(measure, query_count):
    check_search(query_count, measure, "ascii", (14, 22), 10_000, query_count)


@pytest.mark.parametrize("measure", MEASURES)
def test_queries_and_choices_from_arrow_chunks(measure):
    count = 1200 if COMPILED else 50  # more than one block of a linear scan
    texts = strings(random.Random(2), count + 100, range(12), "abéжщ雪山🍵")
    choices, queries = (pa.chunked_array([part[:9], part[9:]]) for part in (texts[:count], texts[count:]))
    index, brute = StringIndex(choices, measure=measure), BruteForce(texts[count:], texts[:count], measure)
    for limits in ({"threshold": 0.8}, {"threshold": 0.1}, {"k": 2}):
        expected = brute.find(**limits)
        assert_same(index.search(queries, **limits), expected, limits)
        found = StringIndex(choices, measure=measure).search(queries[:2], **limits)
        assert_same(found, [column[expected[0] < 2] for column in expected], limits)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", DISTANCES)
@pytest.mark.parametrize(("alphabet", "length"), [("ascii", 12), ("mixed widths", 21), ("han", 10)])
def test_pass_join_on_a_full_bucket(measure, alphabet, length):
    rng, letters = random.Random(measure), ALPHABETS[alphabet]
    count, checked = 3000, 60
    texts = ["".join(rng.choices(letters, k=length)) for _ in range(count)]
    # The first few have many near copies, some on the full bucket and some of other lengths.
    texts[:checked] = [edited(rng, texts[at // 4], letters) for at in range(checked)]
    texts += [edited(rng, rng.choice(texts[:checked]), letters) for _ in range(3000)]
    index, brute = on_route("pass_join", texts, measure=measure), BruteForce(texts[:checked], texts, measure)
    queries = texts[:checked] + texts[count // 2 :]
    for limits in ({"threshold": 0.9}, {"max_distance": rng.choice([0, 2, 3])}, {"threshold": 0.85, "k": 3}):
        found = index.search(queries, **limits).positions
        assert_same(found.take(found.left < checked), brute.find(**limits), limits)
        assert "pass_join" in index._routes_taken
        index._routes_taken.clear()
    found = index.pairs(0.9).positions
    assert_same(found.take(found.left < checked), brute.find(0.9, pairs=True), "pairs")
    assert "pass_join" in index._routes_taken


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_lengths_around_the_longest_that_is_sliced(measure):
    rng = random.Random(1)
    text = "".join(rng.choices("abcdefgh", k=4096))
    choices = [text[:at] + "x" + text[at + 1 : 4096 - at % 3] for at in range(0, 4000, 40)]
    queries = [text, text + "y", text[:9]]
    brute = BruteForce(queries, choices, measure)
    for limits in ({"threshold": 0.999}, {"k": 2}):
        for route in routes_of(measure):
            found = on_route(route, choices, measure=measure).search(queries, **limits)
            assert_same(found, brute.find(**limits), (route, limits))


@pytest.mark.parametrize(("measure", "route"), [(name, way) for name in DISTANCES for way in routes_of(name)])
def test_a_score_exactly_on_the_threshold_is_kept(measure, route):
    for length in [*range(1, 70), 100, 130, 200] if COMPILED else (5, 10, 20, 50):
        choices = ["a" * same + "b" * (length - same) for same in range(length + 1)]
        index = on_route(route, choices, measure=measure)
        for same in reversed(range(length + 1)):
            assert len(index.search("a" * length, threshold=same / length)) == length + 1 - same


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("name", ["geonames_cities", "companies_funds", "nonlatin"])
def test_real_names(data_dir, measure, name):
    with gzip.open(data_dir / f"names_{name}.txt.gz", "rt", encoding="utf-8") as lines:
        names = lines.read().splitlines()
    choices, queries = names[::25], names[1::6000]
    index = StringIndex(choices, measure=measure)
    brute = BruteForce(queries, choices, measure)
    for limits in ({"threshold": 0.85}, {"threshold": 0.6}, {"k": 1}, {"k": 10}):
        assert_same(index.search(queries, **limits), brute.find(**limits), limits)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_blocks_on_threads_give_the_same_result(measure):
    texts = strings(random.Random(1), 6000, [20, 21, 30], ALPHABETS["ascii"])
    alone, shared = (StringIndex(texts, measure=measure, workers=workers) for workers in (1, 4))
    for limits in ({"threshold": 0.8}, {"k": 2, "threshold": 0.7}):
        assert_same(shared.pairs(**limits), alone.pairs(**limits).positions, limits)


@pytest.mark.compiled
@pytest.mark.parametrize("alphabet", ["ascii", "han"])
def test_threads_build_the_tables_together(alphabet):
    texts = strings(random.Random(1), 30_000, [30, 31, 60], ALPHABETS[alphabet])
    index, brute = on_route("count_filter", texts, workers=4), BruteForce(texts[::600], texts, "levenshtein")
    for limits in ({"threshold": 0.7}, {"k": 3}):
        assert_same(index.search(texts[::600], **limits), brute.find(**limits), limits)
