"""Arbitrary bytes and damaged Arrow arrays, through everything that reads a column."""

import struct

import numpy as np
import pyarrow as pa
import pytest
from string_samples import DISTANCES, MEASURES, expected_similarity

from textsim import distance_matrix, distances, similarities
from textsim._columns import as_column

GOOD = [
    character.encode("utf-8", "surrogatepass")
    for character in "ab\0\x7f\x80é\u07ff\u0800\u0e01語\ud800\uffff\U00010000\U0001f375\U0010ffff"
]
BAD = [
    bytes.fromhex(digits)
    for digits in "80 bf c080 c1bf c3 e09fbf e8aa f08fbfbf f09f8d f4908080 f5808080 f8908080 ff".split()  # noqa: SIM905
]


def decoded(data):
    """Each byte that starts no well-formed sequence is one U+FFFD."""
    text, at = "", 0
    while at < len(data):
        size = 1 + (data[at] >= 0xC0) + (data[at] >= 0xE0) + (data[at] >= 0xF0)
        try:
            text += data[at : at + size].decode("utf-8", "surrogatepass")
            at += size
        except UnicodeDecodeError:
            text += "\ufffd"
            at += 1
    return text


def random_rows(rng, count):
    pieces = rng.sample(GOOD, rng.randint(1, 6))
    longest = rng.choice([4, 12, 40, 150])

    def row():
        parts = rng.choices(pieces, k=rng.randrange(longest))
        if rng.random() < 0.3:
            parts.insert(rng.choice([0, len(parts), rng.randint(0, len(parts))]), rng.choice(BAD))
        if rng.random() < 0.05:
            parts.append(rng.randbytes(3))
        return None if rng.random() < 0.1 else b"".join(parts)

    return [row() for _ in range(count)]


def exact(buffer):
    """A copy in an allocation of its own, so that a sanitizer sees a read past either end."""
    return buffer and pa.py_buffer(np.frombuffer(buffer, np.uint8).copy())


def unchecked_strings(rng, rows):
    layouts = [(pa.binary(), pa.string()), (pa.large_binary(), pa.large_string())]
    if not pa.__version__.startswith("18."):  # which makes no views from buffers
        layouts.append((pa.binary_view(), pa.string_view()))
    binary, string = rng.choice(layouts)
    skipped = rng.choice([0, 0, 1, 9])
    buffers = pa.array([b"\xe2"] * skipped + rows, binary).buffers()
    return pa.Array.from_buffers(string, len(rows), list(map(exact, buffers)), offset=skipped)


def any_layout(rng, rows):
    array = unchecked_strings(rng, rows)
    if rng.random() < 0.2:
        keys = pa.array(range(len(rows))[::-1], rng.choice([pa.int8(), pa.uint16(), pa.int64()]))
        array = pa.DictionaryArray.from_arrays(keys, unchecked_strings(rng, rows[::-1]), safe=False)
    cut = rng.randint(0, len(rows))
    return pa.chunked_array([array[:cut], array[cut:]]) if rng.random() < 0.5 else array


def test_each_back_end_reads_stray_bytes_alike(fuzz_rounds):
    for rng in fuzz_rounds(60):
        rows = random_rows(rng, 40)
        assert as_column(any_layout(rng, rows)).to_list() == [
            None if row is None else decoded(row) for row in rows
        ]


@pytest.mark.compiled
def test_any_bytes_are_scored_as_their_decoded_text(fuzz_rounds):
    for rng in fuzz_rounds(150):
        rows = [random_rows(rng, 40) for _ in range(2)]
        left, right = (any_layout(rng, side) for side in rows)
        a, b = ([None if row is None else decoded(row) for row in side] for side in rows)
        assert as_column(left).lengths().tolist() == [len(text or "") for text in a]
        assert np.nansum(np.asarray(distances(left, a))) == np.nansum(np.asarray(distances(b, right))) == 0

        measure = rng.choice(MEASURES)
        expected = [
            np.nan if None in pair else expected_similarity(measure, *pair) for pair in zip(a, b, strict=True)
        ]
        copies = rng.choice([1, 64])
        many = (pa.chunked_array(getattr(side, "chunks", [side]) * copies) for side in (left, right))
        np.testing.assert_array_equal(similarities(*many, measure=measure), expected * copies)
        expected = [[None if None in (x, y) else DISTANCES["levenshtein"](x, y) for y in b] for x in a]
        assert distance_matrix(left, right).tolist() == expected


@pytest.mark.compiled
def test_damaged_views_and_offsets_are_refused_or_read_inside_their_buffers(fuzz_rounds):
    outcomes = set()
    for rng in fuzz_rounds(500):
        array = unchecked_strings(rng, random_rows(rng, 12))
        # The interface does not say how large the data is, so the last offset has to be true.
        places = np.frombuffer(array.buffers()[1], np.int32)
        places = places[: 4 * (array.offset + 12)] if array.type == pa.string_view() else places[:-2]
        places[rng.randrange(len(places))] = rng.choice(
            [-1, 0, 1, 12, 13, -(2**31), 2**31 - 1, rng.randrange(300), *struct.unpack("i", rng.randbytes(4))]
        )
        try:
            texts = as_column(array).to_list()
        except ValueError as error:
            outcomes.add(str(error))
        else:
            outcomes.add("read")
            assert np.nansum(np.asarray(distances(array, texts))) == 0
    assert outcomes == {"read", "the Arrow array is malformed: it points outside its own data"}
