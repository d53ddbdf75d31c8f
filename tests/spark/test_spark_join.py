import pickle
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pytest
from spark_samples import local_join, name_tables, rows

import textsim

PATHS = pytest.mark.parametrize("block_rows", [None, 2], ids=["small", "large"])
IGNORE_ALL = "case,accents,punctuation,order,spacing"


@pytest.fixture
def join(spark):
    return partial(spark.fuzzy_join, threshold=0.8)


@pytest.mark.parametrize("block_rows", [None, 70], ids=["small", "large"])
@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.9, "k": 2},
        {
            "k": 3,
            "threshold": 0.6,
            "how": "inner",
            "measure": "damerau",
            "ignore": lambda key: key[1:] or None,
        },
        {"k": None, "threshold": 0.9, "measure": "token_sort", "ignore": IGNORE_ALL, "how": "outer"},
        {"k": 2, "threshold": None, "measure": "token_set", "how": "outer"},
    ],
    ids=lambda options: options.get("measure", "defaults"),
)
def test_rows_are_those_of_the_local_join(join, frame, options, block_rows):
    left, right = name_tables()
    joined = join(frame(left), frame(right), "name", block_rows=block_rows, **options)
    expected = local_join(left, right, **options)
    assert joined.columns == expected.column_names
    assert rows(joined) == rows(expected)


@pytest.mark.parametrize(("k", "block_rows"), [(2, 110), (None, None)])
def test_ngram_frequencies_come_from_all_rows_of_both_sides(join, frame, k, block_rows):
    left, right = name_tables()
    options = {
        "measure": "ngram",
        "threshold": 0.5,
        "k": k,
        "ignore": None if k else lambda key: key[1:] or None,
    }
    joined = join(frame(left), frame(right), "name", block_rows=block_rows, **options)
    assert rows(joined) == rows(local_join(left, right, **options))


@pytest.mark.parametrize(
    "options",
    [
        {"k": 2, "threshold": None, "how": "anti"},
        {"k": None, "how": "outer"},
        {"threshold": 1, "how": "inner"},
    ],
)
def test_a_small_left_side_narrows_a_large_right_one(join, frame, monkeypatch, options):
    from textsim.spark.join import broadcast

    monkeypatch.setattr(broadcast, "_FEW_ROWS", 150)
    monkeypatch.delattr("textsim.spark.join.api.ShardJoin")
    left, right = name_tables()
    left = pa.table({"name": ["nothing like it", None]}) if "k" not in options else left[:12]
    joined = join(frame(left), frame(right), "name", **options)
    assert rows(joined) == rows(local_join(left, right, **options))


@pytest.mark.parametrize("measure", ["levenshtein", "ngram"])
def test_placeholders_and_lookalikes_are_treated_as_locally(join, frame, measure):
    left = pa.table({"a": ["1001000", "N/A", "Null", "Cher"], "b": [None, "-", "NULL", " n/a\u200b"]})
    right = pa.table({"a": ["1000100", "1001000", "N/A", "Null", "Cher"], "b": [None, None, "-", None, ""]})
    for on in ("a", ["a", "b"]):
        joined = join(frame(left), frame(right), on, measure=measure, how="inner")
        found = sorted(map(tuple, joined.select("a", "a_right", "score").collect()))
        assert found == [(key, key, 1.0) for key in ("1001000", "Cher", "Null")]


def test_a_few_long_keys_are_read_whole(join, frame):
    left, right = (pa.table({"name": ["é" * 400 + end for end in ends]}) for ends in (["b", "cc"], "abc"))
    assert rows(join(frame(left), frame(right), "name")) == rows(local_join(left, right))


def test_large_sides_stay_off_the_driver_and_a_common_key_is_matched_once(join, frame, monkeypatch):
    monkeypatch.setattr("textsim.spark.join.shard_join._SAMPLED_KEYS", (10, 50))
    left, right = (
        pa.table({"name": [common] * 3000 + [f"{n} street" for n in range(300)], "id": range(3300)})
        for common in ("unnamed", "Unnamed.")
    )
    lefts, rights = frame(left), frame(right)
    fetched = []

    def counting(fetch):
        def fetch_and_count(self):
            result = fetch(self)
            fetched.append(len(pickle.dumps(result)))
            return result

        return fetch_and_count

    with monkeypatch.context() as patch:
        for name in {"collect", "toArrow"} & set(dir(type(lefts))):
            patch.setattr(type(lefts), name, counting(getattr(type(lefts), name)))
        joined = join(lefts, rights, "name", k=2, block_rows=200)
    assert 0 < sum(fetched) < right["name"].nbytes / 5
    assert rows(joined) == rows(local_join(left, right, k=2))


def test_the_rows_of_a_common_key_are_split_among_tasks(classic, join, session, frame, configure, capsys):
    configure(
        {
            "spark.sql.autoBroadcastJoinThreshold": "-1",
            "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1k",
            "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1k",
        }
    )
    left = session.range(5000, numPartitions=4).selectExpr("id", "if(id < 20, string(id), 'unnamed') AS name")
    joined = join(left, frame({"name": ["unnamed.", "7", *"x" * 30]}), "name", k=11, block_rows=30)
    assert Counter(row.name_right for row in joined.collect()) == {"unnamed.": 4980, "7": 1, None: 19}
    joined.explain()
    plan = capsys.readouterr().out.partition("Initial Plan")[0]
    assert "skew=true" in plan


@PATHS
def test_empty_sides(join, frame, block_rows):
    some, none = frame({"name": ["a", "b", "c", None]}), frame({"name": pa.array([], pa.string())})
    assert rows(join(none, some, "name", block_rows=block_rows)) == Counter()
    measure = "ngram" if block_rows else "levenshtein"  # which takes the large path even for no rows
    joined = join(some, none, "name", measure=measure)
    assert rows(joined) == Counter((name, None, None) for name in ["a", "b", "c", None])


def test_an_anti_join_of_sides_with_no_match(join, frame):
    left, right = frame({"name": ["a", "b", "c" * 9]}), frame({"name": ["a" * 50, "b" * 90, "c" * 90]})
    assert rows(join(left, right, "name", how="anti", block_rows=2)) == rows(left)


def test_a_key_of_several_columns(join, frame):
    left = pa.table({"first": ["Ann", None, "", "Bo", None], "last": ["Lee", "Ray", "Ray", "", None]})
    right = pa.table({"full": ["Ann Lee", "Bo", "Ray"]})
    options = {"left_on": ["first", "last"], "right_on": "full", "ignore": None, "threshold": 1}
    expected = textsim.fuzzy_join(left, right, **options)
    assert rows(join(frame(left), frame(right), block_rows=2, **options)) == rows(expected)


def test_carried_columns_keep_their_values_and_break_ties(join, frame):
    right = frame(
        {
            "name": ["anna"] * 3,
            "real": [float("nan"), 1.5, 1.5],
            "day": [date(1900, 1, 1), None, date(2020, 2, 29)],
            "time": [datetime(2020, 1, 1, 1, 1, 1, 7, UTC)] * 3,
            "price": [Decimal("1.50")] * 3,
            "bytes": [b"\xff"] * 3,
            "flag": [True] * 3,
        }
    )
    joined = join(frame({"key": ["Anna", "Bob"]}), right, left_on="key", right_on="name", block_rows=2)
    assert joined.dtypes[1:-1] == right.dtypes
    assert sorted(map(tuple, joined.collect())) == [  # PySpark 3.5 gives a bytearray, which has no hash
        ("Anna", *right.where("year(day) = 2020").first(), 1.0),
        ("Bob", *[None] * 8),
    ]


@PATHS
def test_a_frame_joins_itself_whatever_its_names_and_types(join, session, block_rows):
    table = session.sql(
        """SELECT name AS `a.b`, map(1, name) AS `left`, array(struct(map(2, 3))) AS `x``y`, 7 AS Score,
                  INTERVAL 1 DAY AS copy, NULL AS nothing
           FROM VALUES ('anna'), ('bert'), (concat('caf', cast(x'e9' AS string))) AS t(name)"""
    )
    joined = join(table, table, "a.b", block_rows=block_rows)
    assert joined.columns == [*table.columns, *(f"{name}_right" for name in table.columns), "score_2"]
    assert [kind for _, kind in joined.dtypes] == [kind for _, kind in table.dtypes] * 2 + ["double"]
    same = joined.selectExpr("`a.b` = `a.b_right` AND left_right[1] = `a.b`", "score_2")
    assert rows(same) == {(True, 1.0): 3}


@PATHS
def test_a_collation_does_not_merge_keys(join, session, block_rows):
    if session.version < "4":
        pytest.skip("collations came with Spark 4")
    table = session.sql(
        "SELECT name COLLATE UTF8_LCASE AS name FROM VALUES ('ab'), ('AB'), ('aB') AS t(name)"
    )
    joined = join(table, table, "name", ignore=None, k=None, block_rows=block_rows)
    assert rows(joined) == {(name, name, 1.0): 1 for name in ("ab", "AB", "aB")}


def test_a_stream_joins_a_small_side(join, session, frame, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "names.txt").write_text("Katherine\nBob\n")
    stream, known = session.readStream.text(str(tmp_path / "in")), frame({"value": ["Catherine", "Zed"]})
    writer = join(stream, known, "value").writeStream.format("memory").queryName("streamed")
    writer.trigger(availableNow=True).start().awaitTermination()
    assert rows(session.table("streamed")) == {("Katherine", "Catherine", 8 / 9): 1, ("Bob", None, None): 1}
    with pytest.raises(ValueError, match="left cannot be a stream"):
        join(stream, known, "value", block_rows=1)
    with pytest.raises(ValueError, match="right cannot be a stream"):
        join(known, stream, "value")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"on": "nmae"}, ValueError, "no column 'nmae'; its columns are 'name', 'id'"),
        ({"on": "id"}, TypeError, "column 'id' must hold strings, not int"),
        ({"on": "twice"}, ValueError, "several columns named 'twice'"),
        ({"on": None}, ValueError, "name the key column"),
        ({"threshold": 80}, ValueError, "did you mean 0.8"),
        ({"threshold": None, "k": None}, ValueError, "give threshold or k"),
        ({"measure": "soundex"}, ValueError, "choose from levenshtein"),
        ({"how": "cross"}, ValueError, "unknown how"),
        ({"block_rows": 0}, ValueError, "block_rows must be at least 1"),
        ({"right": pa.table({"name": ["a"]})}, TypeError, "right must be a Spark DataFrame, not Table"),
    ],
)
def test_mistakes_fail_on_the_driver(join, session, options, error, message):
    table = session.sql(
        "SELECT string(raise_error('a job ran')) AS name, 1 AS id, 'a' AS twice, 'b' AS twice"
    )
    with pytest.raises(error, match=message):
        join(**{"left": table, "right": table, "on": "name", **options})
