"""Columns of every type, and bad input, for `link` and `dedupe`."""

import random
import warnings
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from linkage_samples import LEFT, RIGHT, columns, groups, names, pairs, word

from textsim import dedupe, link
from textsim.errors import UsageError

pytestmark = pytest.mark.filterwarnings("error")

TYPED = {
    "integers": [2**62 + 1, -37],
    "floats": [19.99, 1e300],
    "decimals": [Decimal("1.50"), Decimal("20.00")],
    "dates": [date(2020, 1, 2), date(1815, 12, 10)],
    "timestamps": [datetime(2020, 1, 2, 3, 4), datetime(2021, 7, 8, 9, 10)],
    "times": [time(3, 4), time(19, 45)],
    "booleans": [True, False],
    "lists": [["oak", "ash"], ["elm"]],
    "bytes": [b"oak", b"\xff\xfe"],
}


@pytest.mark.parametrize("kind", TYPED)
def test_a_typed_column(table, kind):
    first, second = TYPED[kind]
    left = table({"v": [first, None, second]})
    right = table({"v": [second, first, None], "row": ["a", "b", "c"]})
    assert columns(link(left, right, on="v"))["row"] == ["b", None, "a"]
    assert groups(table({"v": [first, None, second, first, None]})) == [1, 2, 3, 1, 4]


def test_categoricals():
    values = ["Acme Ltd", None, "Hooli", "Acme"]
    assert groups(pd.DataFrame({"v": pd.Categorical(values)})) == [1, 2, 3, 1]
    assert groups(pl.DataFrame({"v": values}).cast(pl.Categorical)) == [1, 2, 3, 1]
    assert groups(pa.table({"v": pa.array(values).dictionary_encode()})) == [1, 2, 3, 1]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (250, 250.0),
        (250, "250"),
        (Decimal("1200.50"), "$1,200.5"),
        (date(2020, 1, 2), datetime(2020, 1, 2)),
        (date(2020, 1, 2), "2 January 2020"),
        (np.float32(19.99), 19.99),
        (datetime(2020, 1, 2, 23, tzinfo=UTC), datetime(2020, 1, 3, 8, tzinfo=timezone(timedelta(hours=9)))),
    ],
)
def test_one_value_in_two_types(left, right):
    assert pairs(pd.DataFrame({"v": [left]}), pd.DataFrame({"v": [right]})) == [(0, 0)]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (5, 5.0),
        (5, "5"),
        (Decimal("5.00"), 5),
        (date(2020, 1, 2), datetime(2020, 1, 2)),
    ],
)
def test_one_exact_value_in_two_types(left, right):
    assert pairs(names("Acme").assign(v=left), names("Acme").assign(v=right), exact="v") == [(0, 0)]


def test_placeholders_match_nothing():
    table = names("N/A", "-", "null", "Unknown", " ", "Acme")
    assert pairs(table, table) == [(5, 5)]


def test_odd_characters():
    table = pd.DataFrame({"name": ["oak\ud800ash", "elm\0yew", "fir\npine"] * 2}, dtype=object)
    assert groups(table) == [1, 2, 3, 1, 2, 3]


def test_empty_tables(table):
    full, empty = table(LEFT), table(LEFT)[:0]
    assert columns(link(full, empty, explain=True))["score"] == [None] * 3
    assert columns(link(empty, full, how="outer"))["name_right"] == LEFT["name"]
    assert columns(link(empty, empty))["runner_up"] == []
    assert columns(dedupe(table({}))) == {"group": [], "score": [], "keep": []}


def test_a_blank_column_is_passed_over(table):
    left, right = (table(side | {"note": [None] * 3}) for side in (LEFT, RIGHT))
    assert columns(link(left, right))["score"] == columns(link(table(LEFT), table(RIGHT)))["score"]
    with pytest.warns(UserWarning, match="nothing can match"):
        assert columns(link(left, right, on="note"))["score"] == [None] * 3
    with pytest.warns(UserWarning, match="nothing can match"):
        assert groups(left, on="note") == [1, 2, 3]


@pytest.mark.parametrize("count", [1, 3])
def test_one_value_in_every_row_is_no_evidence(count):
    constant = dict(list({"land": "UK", "kind": "x", "active": True}.items())[:count])
    assert groups(pd.DataFrame({"n": ["Acme Ltd", "Hooli", "Globex"], **constant})) == [1, 2, 3]


@pytest.fixture(scope="module")
def many():
    return pa.table({"name": ["Acme"] * 100_000})


@pytest.mark.compiled
def test_many_equal_rows_on_one_side(many):
    few = pa.table({"name": ["Acme Ltd", "Hooli"]})
    assert len(link(many, few, how="inner")) == len(link(few, many, how="inner")) == len(many)
    found = columns(dedupe(many))
    assert (set(found["group"]), sum(found["keep"])) == ({1}, 1)


@pytest.mark.compiled
def test_many_equal_rows_on_both_sides(many):
    with pytest.raises(UsageError, match=r"10,000,000,000 matches.*many_to_one"):
        link(many, many)
    assert len(link(many, many, how="anti")) == 0
    warnings.filterwarnings("ignore", "the relationship is declared")
    for relationship in ("one_to_one", "many_to_one", "one_to_many"):
        assert len(link(many, many, relationship=relationship, how="inner")) == len(many)


@pytest.mark.compiled
def test_megabyte_cells():
    rng = random.Random(7)
    first, second = (" ".join(rng.choices([word(rng) for _ in range(500)], k=130_000)) for _ in range(2))
    assert pairs(names(first, "x" * 10**6), names(second, "x" * 10**6, first.upper())) == [(0, 2), (1, 1)]


@pytest.mark.compiled
def test_hundreds_of_columns():
    rng = random.Random(8)
    table = pd.DataFrame({f"c{at}": [word(rng) for _ in range(3)] for at in range(200)})
    assert pairs(table, table) == [(0, 0), (1, 1), (2, 2)]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"on": "nme"}, UsageError, "no column 'nme'; its columns are 'name', 'city'"),
        ({"exact": ["city", "zip"]}, UsageError, "no column 'zip'"),
        ({"on": []}, UsageError, "at least one"),
        ({"exact": np.array(["name", "city"])}, TypeError, "name or a list of names, not ndarray"),
        ({"min_probability": 50}, UsageError, "min_probability runs from 0 to 1"),
        ({"synonyms": ["Bill", "William"]}, TypeError, "groups of strings"),
        ({"synonyms": {"Bill": "?"}}, UsageError, "must have a word"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        link(pd.DataFrame(LEFT), pd.DataFrame(RIGHT), **options)
    with pytest.raises(error, match=message):
        dedupe(pd.DataFrame(LEFT), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"left_on": "name"}, "both left_on= and right_on="),
        ({"how": "cross"}, "unknown how"),
        ({"relationship": "1:1"}, "unknown relationship"),
    ],
)
def test_bad_arguments_of_a_link(options, message):
    with pytest.raises(UsageError, match=message):
        link(pd.DataFrame(LEFT), pd.DataFrame(RIGHT), **options)


def test_bad_tables():
    with pytest.raises(TypeError, match="one kind"):
        link(pd.DataFrame(LEFT), pl.DataFrame(RIGHT))
    with pytest.raises(UsageError, match="several columns named 'x'"):
        dedupe(pd.DataFrame([["a", "b"]], columns=["x", "x"]))
