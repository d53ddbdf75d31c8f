import gc
import pickle
import random
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from textsim._backend import kernels
from textsim._columns import as_column
from textsim.errors import UsageError

VALUES = ["Steven", None, "", "rosé", "雪山", "tea🍵", "k\0x", "longer than an inline view", None, "Steven"]


class Capsule:
    """Something that speaks the Arrow interface and nothing else."""

    def __init__(self, values):
        self.__arrow_c_array__ = pa.array(values).__arrow_c_array__


def sliced(kind):
    return lambda values: pa.array([None, "pad", None, *values, "pad"], kind).slice(3, len(values))


def chunked(values):
    parts = [[], values[:3], [], [], values[3:4], values[4:], []]
    return pa.chunked_array(parts, pa.string())


def dictionary(key):
    return lambda values: (
        sliced(pa.string())(values).dictionary_encode().cast(pa.dictionary(key, pa.string()))
    )


def numpy_strings():
    return getattr(np.dtypes, "StringDType", lambda **_: pytest.skip("needs NumPy 2"))(na_object=None)


KINDS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "subclass": lambda values: [value if value is None else np.str_(value) for value in values],
    "nan": lambda values: [float("nan") if value is None else value for value in values],
    "numpy object": lambda values: np.array(values, dtype=object),
    "numpy strings": lambda values: np.array(values, dtype=numpy_strings()),
    "numpy masked": lambda values: np.ma.array([v or "" for v in values], mask=[v is None for v in values]),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas object": lambda values: pd.Series(values, dtype=object),
    "pandas python": lambda values: pd.Series(values, dtype="string[python]"),
    "pandas arrow": lambda values: pd.Series(values, dtype=pd.ArrowDtype(pa.string())),
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "pandas index": pd.Index,
    "pandas array": lambda values: pd.array(values, dtype="string"),
    "polars": pl.Series,
    "polars sliced": lambda values: pl.Series(["pad", None, *values])[2:],
    "polars category": lambda values: pl.Series(values, dtype=pl.Categorical),
    "polars object": lambda values: pl.Series(values, dtype=pl.Object),
    "arrow": sliced(pa.string()),
    "arrow large": sliced(pa.large_string()),
    "arrow view": sliced(pa.string_view()),
    "arrow chunked": chunked,
    "arrow null in dictionary": lambda values: pa.array(values).dictionary_encode(null_encoding="encode"),
    "capsule": Capsule,
    **{
        f"arrow {key} keys": dictionary(key)
        for key in ("int8", "uint8", "int16", "uint16", "uint32", "int64")
    },
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column_reads_the_same(kind):
    column = as_column(KINDS[kind](VALUES))
    gc.collect()
    assert len(column) == len(VALUES)
    assert column.to_list() == list(column) == VALUES
    assert {type(value) for value in column} == {str, type(None)}
    assert column[-1] == "Steven"
    assert column.missing().tolist() == [value is None for value in VALUES]
    assert column.lengths().tolist() == [len(value or "") for value in VALUES]
    assert (column.sizes() >= column.lengths()).all()
    assert column.take([7, 1, 4, 4]).take([2, 0, 1]).to_list() == ["雪山", VALUES[7], None]
    assert column.take([]).to_list() == []
    assert pickle.loads(pickle.dumps(column)).to_list() == VALUES
    assert as_column(column) is column


@pytest.mark.parametrize("kind", KINDS)
def test_longer_columns_read_the_same(kind):
    column = as_column(KINDS[kind](VALUES * 9))
    assert column.to_list() == VALUES * 9
    assert column.has_missing() and not column.part(2, 8).has_missing()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("values", [[], [None, None], ["", ""]])
def test_columns_with_no_text(kind, values):
    assert as_column(KINDS[kind](values)).to_list() == values


@pytest.mark.parametrize("dtype", ["U1", "<U16", ">U37", "U200"])
def test_numpy_columns_of_fixed_width(dtype):
    texts = [*filter(None, VALUES), "", "\ud800", "a" + "\0" * 35 + "b", *("x" * size for size in range(40))]
    array = np.array(texts, dtype)
    unaligned = np.frombuffer(b" " + array.tobytes(), dtype, offset=1)
    for values in (array, array[::-3], array[:0], unaligned):
        assert as_column(values).to_list() == values.tolist()


def test_initials():
    texts = ["ab", "", None, "éa", "Ān", "🍵", " 🍵"]
    for source in (texts, pa.array(texts)):
        assert as_column(source).initials().tolist() == [97, 0, 0, 128, 128, 128, 32]


def test_every_marker_of_a_missing_value():
    markers = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.ma.masked]
    assert as_column(markers).missing().all()
    assert as_column(pd.Series([np.nan, np.nan])).to_list() == [None, None]


@pytest.mark.parametrize(
    "values",
    [
        ["a", None, 7],
        ["a", float("nan"), 1.5],
        ("a", "b", b"c"),
        pd.Series(["a", "b", 7], index=[5, 6, 7]),
        pl.Series([None, None, 7]),
        pl.Series([None, None, 7] * 30),
        pd.Series([None, None, 7], dtype="Int64"),
        pd.Series([None, None, 7], dtype="int64[pyarrow]"),
        pa.array([None, None, b"c"]),
        pa.array([None, None, 7]).dictionary_encode(),
        pd.Series([None, None, 7], dtype="datetime64[s]"),
    ],
)
def test_a_non_string_is_named_by_position(values):
    with pytest.raises(TypeError, match=r"names must hold strings.*position 2 holds"):
        as_column(values, "names")


def test_a_multi_index_holds_no_strings():
    with pytest.raises(TypeError, match="position 0 holds tuple"):
        as_column(pd.MultiIndex.from_tuples([("a", "b")]))


@pytest.mark.parametrize(
    "values",
    [
        "abc",
        b"abc",
        7,
        None,
        {"a": "b"},
        np.array([["a"], ["b"]]),
        pd.DataFrame({"a": ["b"]}),
        pl.DataFrame({"a": ["b"]}),
        pa.table({"a": ["b"]}),
    ],
)
def test_what_is_no_column_is_refused(values):
    with pytest.raises(TypeError, match="column of strings"):
        as_column(values)


@pytest.mark.parametrize("position", [-1, 2])
def test_take_checks_positions(position):
    with pytest.raises(IndexError):
        as_column(["a", "b"]).take([position])


def test_a_column_outlives_changes_to_its_list():
    values = [f"name {i}" for i in range(1000)]
    column = as_column(values)
    values[:] = [f"other {i}" for i in range(5000)]
    assert column.to_list() == [f"name {i}" for i in range(1000)]


def test_a_list_emptied_while_it_is_checked():
    class Saboteur(float):
        def __ne__(self, other):
            values.clear()
            return True

    values = [Saboteur(), *(f"name {i}" for i in range(100))]
    assert as_column(values).to_list() == [None, *(f"name {i}" for i in range(100))]


def test_nothing_stays_held():
    name = "".join(["na", "me"])
    references, allocated = sys.getrefcount(name), pa.total_allocated_bytes()
    as_column([name] * 10).take([1])
    with pytest.raises(TypeError):
        as_column([name, 7, name])
    as_column(chunked(VALUES))
    as_column(Capsule(VALUES))
    gc.collect()
    assert (sys.getrefcount(name), pa.total_allocated_bytes()) == (references, allocated)


def from_bytes(rows, missing=None):
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return kernels.column.from_utf8(np.frombuffer(b"".join(rows), np.uint8).copy(), offsets, missing)


def test_utf8_holds_every_code_point():
    text = "".join(map(chr, range(0x110000)))
    column = from_bytes([text.encode("utf-8", "surrogatepass"), b"", b"x"], np.array([False, False, True]))
    assert column.to_list() == [text, "", None]


def decoded_leniently(data):
    """One U+FFFD for each byte that starts no character."""
    characters, at = [], 0
    while at < len(data):
        for size in (1, 2, 3, 4):
            try:
                characters.append(data[at : at + size].decode("utf-8", "surrogatepass"))
                break
            except UnicodeDecodeError:
                continue
        else:
            characters.append("\ufffd")
            size = 1
        at += size
    return "".join(characters)


def test_fuzzed_utf8_stays_inside_its_row():
    rng = random.Random(1)
    edges = bytes.fromhex("00 41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 ed ef f0 f4 f5 ff")
    rows = [bytes(rng.choices(edges, k=rng.randrange(12))) for _ in range(5000)]
    expected = [decoded_leniently(row) for row in rows]
    assert from_bytes(rows).to_list() == expected
    assert from_bytes(rows).lengths().tolist() == [len(text) for text in expected]
    # Alone, a row ends where its allocation does, so a sanitizer sees any step too far.
    assert [from_bytes([row])[0] for row in rows[:500]] == expected[:500]


def test_fuzzed_arrow_layouts():
    rng = random.Random(2)
    for _ in range(200):
        kind = rng.choice([pa.string(), pa.large_string(), pa.string_view()])
        encode = kind != pa.string_view() and rng.random() < 0.4
        parts = []
        for _ in range(rng.randrange(1, 5)):
            words = ["".join(rng.choices("aé雪🍵", k=rng.randrange(15))) for _ in range(rng.randrange(30))]
            part = pa.array([None if rng.random() < 0.2 else word for word in words], kind)
            part = part.dictionary_encode() if encode else part
            parts.append(part.slice(rng.randint(0, len(part)), rng.randrange(30)))
        array = pa.chunked_array(parts)
        assert as_column(array).to_list() == array.to_pylist()


@pytest.mark.compiled
@pytest.mark.parametrize("kind", [pa.string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())])
def test_fuzzed_arrow_damage_is_refused_or_harmless(kind):
    rng = random.Random(3)
    refused = 0
    for _ in range(300):
        array = pa.array([f"{'name ' * rng.randrange(6)}{i}" for i in range(8)], kind)
        numbers = np.frombuffer(array.buffers()[1], np.int32)
        # The last offset is the only record of the data's size, so no reader can check it.
        numbers[rng.randrange(4 * 8 if kind == pa.string_view() else 8)] = rng.choice(
            [-1, 1, 13, 40, 2**31 - 1, -(2**31)]
        )
        try:
            assert len(as_column(array).to_list()) == 8
        except UsageError as error:
            assert "malformed" in str(error)
            refused += 1
    assert refused > 50
