import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rapidfuzz import process
from string_samples import (
    ALPHABETS,
    DISTANCES,
    MEASURES,
    edited,
    expected_similarity,
    random_pair,
    random_text,
)

from textsim import build_info, distance_matrix, distances, similarities, similarity_matrix

COMPILED = build_info()["backend"] == "compiled"
ENCODABLE = [alphabet.replace("\ud800", "") for alphabet in ALPHABETS]
LARGEST = np.iinfo(np.int32).max

# Lanes are used only when many pairs have one shape, so most of these are narrow.
LENGTHS = {
    "tiny": range(4),
    "one word": [5, 8, 15, 16],
    "two words": [16, 17, 31, 32],
    "past short": [32, 33, 48, 49],
    "past a machine word": [63, 64, 65, 80],
    "longest for jaro": [127, 128, 129],
    "longest in a batch": [250, 256, 257],
    "anything": range(70),
}
KINDS = {
    "tuple": tuple,
    "iterator": iter,
    "numpy": lambda values: np.array(values, dtype=object),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1), dtype="string"),
    "polars": lambda values: pl.Series(values, dtype=pl.String),
    "arrow": lambda values: pa.array(values, pa.string()),
    "chunks": lambda values: pa.chunked_array([values[:7], [], values[7:]], pa.large_string()),
    "dictionary": lambda values: pa.array(values, pa.string()).dictionary_encode(),
}


def columns_of(rng, lengths, alphabets, count):
    pairs = [random_pair(rng, lengths, alphabets) for _ in range(count if COMPILED else count // 30 + 2)]
    return [a for a, _ in pairs], [b for _, b in pairs]


def check_rows(measure, left, right, kind=list, copies=1):
    """Many copies fill the kernel's batches."""
    columns = kind(left * copies), kind(right * copies)
    expected = [expected_similarity(measure, a, b) for a, b in zip(left, right, strict=True)]
    assert similarities(*columns, measure=measure, workers=1).tolist() == expected * copies
    if measure in DISTANCES:
        expected = list(map(DISTANCES[measure], left, right))
        assert distances(*columns, measure=measure, workers=1).tolist() == expected * copies


def check_matrix(measure, left, right, kind=list):
    expected = [[expected_similarity(measure, a, b) for b in right] for a in left]
    assert similarity_matrix(kind(left), kind(right), measure=measure).tolist() == expected
    if measure in DISTANCES:
        expected = [[DISTANCES[measure](a, b) for b in right] for a in left]
        assert distance_matrix(kind(left), kind(right), measure=measure).tolist() == expected


@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_rows_match_rapidfuzz(lengths):
    rng = random.Random(1)
    for alphabets, kind in [*(([alphabet], list) for alphabet in ALPHABETS), (ENCODABLE, pa.array)]:
        left, right = columns_of(rng, lengths, alphabets, 150)
        for measure in MEASURES:
            check_rows(measure, left, right, kind)
            if COMPILED:
                check_rows(measure, left, right, kind, copies=40)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_matrices_match_rapidfuzz(measure, lengths):
    rng = random.Random(2)
    for alphabet in ALPHABETS:
        left, right = columns_of(rng, lengths, [alphabet], 70)
        check_matrix(measure, left, right[:11])
    left, right = columns_of(rng, lengths, ENCODABLE, 150)
    check_matrix(measure, left, right[:19], kind=pa.array)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("shape", [(1, 2100), (2100, 1), (3, 1025), (70, 1040), (2400, 9)])
def test_matrices_of_every_shape(measure, shape):
    rng = random.Random(3)
    left, right = ([random_text(rng, "abcdя", rng.randrange(20)) for _ in range(count)] for count in shape)
    check_matrix(measure, left, right)


@pytest.mark.compiled
@pytest.mark.parametrize("measure", DISTANCES)
@pytest.mark.parametrize("lengths", [range(12), range(15, 35), range(120, 130), range(245, 255)])
def test_matrices_with_a_row_in_each_bit(measure, lengths):
    rng = random.Random(10)
    for alphabet in ALPHABETS[::2]:
        left, right = columns_of(rng, lengths, [alphabet], 270)
        right = [text[: rng.choice([0, 1, 2, 3, 9, 999])] for text in right[: rng.choice([64, 70])]]
        expected = process.cdist(left, right, scorer=DISTANCES[measure])
        assert (distance_matrix(left, right, measure=measure) == expected).all()


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("words", [1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 21])
def test_matrices_of_few_rows_match_rapidfuzz(measure, words):
    rng = random.Random(11)
    for height in range(1, 20):
        lengths = [64 * words, 64 * words - 63, rng.randrange(64 * words), 0]
        left, right = columns_of(rng, lengths, [rng.choice(ALPHABETS)], 19)
        check_matrix(measure, left[:height], right[: rng.choice([1, 3, 4, 7])])


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_rows_of_too_many_distinct_characters_for_narrow_lanes(measure):
    rng = random.Random(12)
    alphabet = "".join(map(chr, range(0x10000, 0x60000)))
    for length in (60, 250, 1000):
        left = [random_text(rng, alphabet, length) for _ in range(256)]
        check_matrix(measure, left, [text[5:9] + text[:3] for text in left[:64]])


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("count", "lengths"), [(530, range(110, 160)), (70, range(500)), (9, range(900, 2500))]
)
def test_long_texts_against_themselves(measure, count, lengths):
    texts = columns_of(random.Random(14), lengths, ENCODABLE, count)[0]
    texts[3] = None
    found = similarity_matrix(pa.array(texts), measure=measure, workers=2)
    np.testing.assert_array_equal(found, similarity_matrix(texts, texts.copy(), measure=measure, workers=1))
    assert found[-1, 4:].tolist() == [expected_similarity(measure, texts[-1], b) for b in texts[4:]]
    with pytest.raises(ValueError, match="does not fit in int8"):
        distance_matrix(texts, dtype=np.int8)


@pytest.mark.compiled
@pytest.mark.parametrize(
    "alphabet", ["abcя", "".join(map(chr, range(0x10000, 0x20000)))], ids=["few", "many"]
)
def test_matrices_of_long_texts_alike_or_not(alphabet):
    rng = random.Random(15)
    texts = [random_text(rng, alphabet, 4000) for _ in range(5)]
    versions = [edited(rng, texts[0], alphabet, 20) for _ in range(5)]
    check_matrix("osa", versions, versions[::-1], pa.array)
    check_matrix("levenshtein", texts, versions[:3])


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_short_strings_against_long_ones(measure):
    rng = random.Random(16)
    short = [random_text(rng, "abcdefgh", rng.randrange(33)) for _ in range(70)]
    # A match is found only at the far edge of Jaro's window.
    long = [
        "." * (length // 2 + shift) + "abcdefgh" * (length // 16)
        for length in (96, 640)
        for shift in range(50)
    ]
    check_matrix(measure, short, long)
    check_matrix(measure, long, short)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8", "f4", "f8"])
def test_a_thin_matrix_is_the_same_either_way_round(dtype):
    many, few = columns_of(random.Random(13), range(20), ALPHABETS, 1200)
    many[5] = few[1] = None
    expected = [[None if None in (a, b) else DISTANCES["levenshtein"](a, b) for b in few[:4]] for a in many]
    tall, wide = distance_matrix(many, few[:4], dtype), distance_matrix(few[:4], many, dtype)
    assert tall.tolist() == wide.T.tolist() == expected
    assert tall.flags.c_contiguous and wide.flags.c_contiguous
    if dtype[0] == "f":
        np.testing.assert_array_equal(
            similarity_matrix(many, few[:4], dtype), similarity_matrix(few[:4], many, dtype).T
        )


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_long_strings_among_short_ones(measure):
    rng = random.Random(4)
    left = [
        random_text(rng, "abc", length) for length in [9] * 70 + [1024] * 30 + [1025, 20_000, 20_001, 31_000]
    ]
    right = [random_text(rng, "abc", length) for length in [0, 9, 300, 30_000, 30_001]]
    check_matrix(measure, left[:-1], right)
    check_matrix(measure, right[:3], left)
    check_rows(measure, left, left[::-1])


def listed(column):
    return next(
        getattr(column, name) for name in ("to_pylist", "to_list", "tolist") if hasattr(column, name)
    )()


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_of_column_with_missing_values(kind):
    left, right = columns_of(random.Random(5), range(12), ENCODABLE, 300)
    expected = list(map(DISTANCES["levenshtein"], left, right))
    left[1] = right[3] = left[4] = right[4] = expected[1] = expected[3] = expected[4] = None
    found = distances(kind(left), kind(right))
    assert listed(found) == expected
    if isinstance(found, np.ndarray):
        assert found.dtype == np.int32
        assert found.data[[1, 3, 4]].tolist() == found.filled()[[1, 3, 4]].tolist() == [LARGEST] * 3
    assert np.flatnonzero(np.isnan(np.asarray(similarities(kind(left), right)))).tolist() == [1, 3, 4]
    matrix = distance_matrix(kind(left), kind(right))
    assert matrix.diagonal().tolist() == expected
    missing = [[a is None or b is None for b in right] for a in left]
    assert matrix.mask.tolist() == (matrix.data == LARGEST).tolist() == missing
    assert np.isnan(similarity_matrix(kind(left), kind(right))).tolist() == missing


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_columns_of_several_blocks(kind):
    copies = 25_000 if COMPILED else 900
    left, right = (
        ["Zürich", None, "Steven", "", "МОСКВА "] * copies,
        ["zürich", "a", "Stephen", "ab", "москва"] * copies,
    )
    assert listed(distances(kind(left), kind(right), ignore="case")) == [0, None, 2, 2, 1] * copies
    assert listed(distances("ab", kind(right))) == [6, 1, 7, 0, 6] * copies


@pytest.mark.parametrize(
    "odd", [None, float("nan"), np.str_("b"), "b" * 300], ids=["None", "NaN", "subclass", "long"]
)
def test_two_lists_with_an_odd_value_anywhere(odd):
    """Lists of short strings are read in place, up to the first value of another kind."""
    count = 2000 if COMPILED else 30
    expected = len(odd) if isinstance(odd, str) else None
    for at in (0, 9, count - 1):
        left, right = ["a" * (i % 5) for i in range(count)], ["aa"] * count
        answers = [abs(len(text) - 2) for text in left]
        left[3] = answers[3] = None
        left[at], right[at], answers[at] = odd, "a", expected
        assert distances(left, right, workers=1).tolist() == distances(right, tuple(left)).tolist() == answers


def test_a_wrong_value_in_a_late_block_is_named_by_its_position():
    with pytest.raises(TypeError, match="position 199999 holds bytes"):
        distances([""] * 200_000, [""] * 199_999 + [b"a"])


def test_a_list_that_shrinks_during_the_call_is_an_error():
    class Shrinking(float):
        def __ne__(self, other):
            del names[10:]
            return True

    names = [Shrinking()] + ["a"] * 200_000
    with pytest.raises(RuntimeError, match="left changed size"):
        distances(names, "a", workers=1)


def test_complete_columns_give_plain_arrays():
    assert type(distances(["a"], ["b"])) is type(distance_matrix(["a"])) is np.ndarray


@pytest.mark.parametrize("measure", MEASURES)
def test_one_string_stands_for_every_row(measure):
    rng = random.Random(6)
    for one in ["", "abca", "aя" * 20, "abc" * 100]:
        column = columns_of(rng, range(40), ["abc", "abя"], 1500)[0]
        expected = [expected_similarity(measure, one, other) for other in column]
        assert similarities(one, column, measure=measure).tolist() == expected
        assert similarities(pa.array(column), one, measure=measure).tolist() == expected


@pytest.mark.parametrize("one", ["ab", "ab" * 50], ids=["short", "long"])
@pytest.mark.parametrize("count", [3, 600])
def test_one_string_against_missing_values(one, count):
    column = [one + "c", None, "b"] * count
    for found in (distances(one, column), distances(column, one)):
        assert found.tolist() == [1, None, len(one) - 1] * count
        assert found.filled()[1] == found.data[1] == LARGEST
    expected = [len(one) / (len(one) + 1), np.nan, 1 / len(one)]
    np.testing.assert_array_equal(similarities(column, one), expected * count)


def test_empty_and_single_inputs():
    assert distances("flaw", "lawn").tolist() == [2]
    assert distances([], []).shape == distances("a", []).shape == similarities([], "a").shape == (0,)
    assert distance_matrix([], ["a"]).shape == (0, 1)
    assert similarity_matrix(["a"], []).shape == (1, 0)
    assert distance_matrix([None]).tolist() == [[None]]
    assert similarities([""], [""]).tolist() == [1]
    assert distance_matrix(iter(["a", "abc"])).tolist() == [[0, 2], [2, 0]]


def test_ignore_applies_before_lengths_are_measured():
    rules = ["case", "accents", "spacing"]
    assert distances([" Zürich "], ["ZURICH"], ignore=rules).tolist() == [0]
    assert similarities(" Zürich ", ["ZURIC"], ignore=iter(rules)).tolist() == [5 / 6]
    assert similarity_matrix([" Zürich "], ["ZURIC"], ignore=iter(rules)).tolist() == [[5 / 6]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_distance_dtypes(dtype):
    names = columns_of(random.Random(7), range(40), ALPHABETS, 100)[0]
    found = distance_matrix(names, dtype=dtype)
    assert found.dtype == dtype
    assert (found == distance_matrix(names)).all()
    hidden = distance_matrix([None, "a"], dtype=dtype).data[0, 0]
    assert hidden == (np.finfo if dtype[0] == "f" else np.iinfo)(dtype).max


def test_float32_similarities_are_rounded_float64_ones():
    names = columns_of(random.Random(8), range(40), ALPHABETS, 100)[0]
    for measure in MEASURES:
        wide = similarity_matrix(names, measure=measure)
        assert (similarity_matrix(names, dtype=np.float32, measure=measure) == wide.astype(np.float32)).all()


@pytest.mark.parametrize("rows", [1, 70])
@pytest.mark.parametrize(("dtype", "largest"), [(np.int8, 127), (np.uint8, 255)])
def test_a_distance_never_wraps_round(rows, dtype, largest):
    assert (distance_matrix(["b"] * rows, ["a" * largest], dtype) == largest).all()
    with pytest.raises(ValueError, match=f"{largest + 1} does not fit in"):
        distance_matrix(["b"] * rows, ["a" * (largest + 1)], dtype)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="left has 1 rows and right has 2"):
        distances(["a"], ["a", "b"])
    with pytest.raises(TypeError, match=r"right must hold strings .* position 1 holds int"):
        similarities(["a", "b"], ["a", 7])
    with pytest.raises(ValueError, match="choose from levenshtein, osa, indel, jaro_winkler"):
        similarities("a", "b", measure="cosine")
    for function in (distances, distance_matrix):
        with pytest.raises(ValueError, match="only a similarity"):
            function(["a"], ["b"], measure="jaro_winkler")
        with pytest.raises(ValueError, match="workers must be at least 1"):
            function(["a"], ["b"], workers=0)
        function(["a"], ["b"], workers=1)
        with pytest.raises(TypeError, match="workers must be a whole number"):
            function(["a"], ["b"], workers=True)
        with pytest.raises(ValueError, match=r"unknown measure \['osa'\]"):
            function(["a"], ["b"], measure=["osa"])
    with pytest.raises(ValueError, match="float64 or float32"):
        similarity_matrix(["a"], dtype=np.uint8)
    with pytest.raises(ValueError, match="integer type"):
        distance_matrix(["a"], dtype=bool)
    with pytest.raises(MemoryError, match="threshold= or k="):
        distance_matrix(["a"] * 2_000_000)


@pytest.mark.compiled
def test_workers_and_progress_change_nothing():
    left, right = columns_of(random.Random(9), range(30), ALPHABETS, 3000)
    assert (distance_matrix(left, right, workers=1) == distance_matrix(left, right, workers=3)).all()
    expected = list(map(DISTANCES["levenshtein"], left, right)) * 200
    assert distances(left * 200, right * 200, workers=3, progress=True).tolist() == expected


@pytest.mark.parametrize("kind", ["polars", "array", "chunked"])
def test_polars_and_arrow_columns_are_answered_in_kind(kind):
    make = {"polars": pl.Series, "array": pa.array, "chunked": lambda texts: pa.chunked_array([texts])}[kind]
    column = make(["Bern", None])
    for found, values, type_name in [
        (similarities(column, "Berne"), [0.8, None], "double"),
        (distances(["Berne", "Zug"], column), [1, None], "int32"),
        (distances(column, "Bern" + "e" * 100), [100, None], "int32"),
        (distances(column[:1], column[:1]), [0], "int32"),
        (similarities(column[:0], "a"), [], "double"),
    ]:
        assert isinstance(found, pa.Array if kind == "array" else type(column))
        found = found.to_arrow() if kind == "polars" else found
        assert (found.to_pylist(), str(found.type)) == (values, type_name)
