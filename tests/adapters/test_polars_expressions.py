"""`textsim.polars`, against RapidFuzz, and lazy frames in the joins."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

import textsim
from textsim.polars import distance, similarity


def texts(seed, count=600):
    rng = random.Random(seed)
    return [
        None if rng.random() < 0.1 else "".join(rng.choices("abÉ東 ", k=rng.randrange(20)))
        for _ in range(count)
    ]


TABLE = pl.DataFrame({"a": texts(1), "b": texts(2)})


def expected(function, lefts=TABLE["a"], rights=TABLE["b"]):
    return [None if None in pair else function(*pair) for pair in zip(lefts, rights, strict=True)]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_lazy_query_in_small_batches(engine):
    query = TABLE.lazy().select(
        similarity("a", "b", measure="jaro_winkler"), distance("a", pl.col("b"), measure="osa")
    )
    assert query.collect_schema() == {"similarity": pl.Float64, "distance": pl.Int32}
    with pl.Config(streaming_chunk_size=50):
        found = query.collect(engine=engine)
    assert found["similarity"].to_list() == pytest.approx(expected(JaroWinkler.similarity))
    assert found["distance"].to_list() == expected(OSA.distance)


@pytest.mark.parametrize("rows", [0, 1, 5])
@pytest.mark.parametrize("text", ["ab", None])
def test_a_literal_stands_for_every_row(rows, text):
    table = TABLE.head(rows)
    found = table.with_columns(x=distance("a", pl.lit(text)), y=distance(pl.lit(text), "a"))
    assert (
        found["x"].to_list()
        == found["y"].to_list()
        == expected(Levenshtein.distance, table["a"], [text] * rows)
    )


def test_categories_filters_and_groups():
    table = TABLE.with_columns(pl.col("a").cast(pl.Categorical), group=pl.int_range(pl.len()) % 3)
    right = expected(lambda a, b: Levenshtein.distance(a.lower(), b.lower()))
    assert len(table.filter(distance("a", "b", ignore="case") < 5)) == sum(
        d < 5 for d in right if d is not None
    )
    sums = table.group_by("group", maintain_order=True).agg(distance("a", "b", ignore=str.lower).sum())
    assert sums["distance"].to_list() == [sum(filter(None, right[group::3])) for group in range(3)]


def test_a_wrong_option_is_refused_before_the_query_runs():
    with pytest.raises(ValueError, match="measure"):
        similarity("a", "b", measure="cosine")
    with pytest.raises(ValueError, match="only a similarity"):
        distance("a", "b", measure="jaro_winkler")


def test_a_column_of_numbers_is_refused():
    with pytest.raises(Exception, match="must hold strings"):
        TABLE.select(distance("a", pl.int_range(pl.len())))


@pytest.mark.parametrize(
    "call",
    [
        lambda table: textsim.dedupe(table),
        lambda table: textsim.link(table, table, how="anti"),
        lambda table: textsim.fuzzy_join(table, table, "name", threshold=0.8, how="outer"),
        lambda table: textsim.linkage.fuzzy_group(table, "name", how="inner"),
    ],
)
def test_a_lazy_frame_is_answered_lazily(call):
    table = pl.DataFrame({"name": ["Harbour Books Ltd", "Harbor Books Ltd", "Kestrel Air", None]})
    assert_frame_equal(call(table.lazy()), call(table).lazy())


def test_as_the_condition_of_a_join():
    names = pl.LazyFrame({"name": ["Steven", "Susan", None]})
    typed = pl.LazyFrame({"typed": ["Suzan", "Sam"]})
    assert names.join_where(typed, distance("name", "typed") <= 1).collect().rows() == [("Susan", "Suzan")]
    assert typed.select(distance(pl.lit("Sum"), "typed")).collect().to_dict(as_series=False) == {
        "distance": [3, 1]
    }
