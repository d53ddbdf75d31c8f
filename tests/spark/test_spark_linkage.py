"""`link` and `dedupe` on Spark, against the local calls."""

import datetime
import random
import warnings
from collections import defaultdict
from decimal import Decimal

import pyarrow as pa
import pytest
from spark_samples import people_tables, rows, same_things

import textsim

pytestmark = pytest.mark.filterwarnings("ignore:row numbers")


@pytest.mark.parametrize("options", [{"how": "outer", "explain": True}, {"how": "anti", "exact": "town"}])
def test_one_task_gives_the_local_links(spark, frame, options):
    left, right = people_tables(60)
    linked, local = spark.link(frame(left), frame(right), **options), textsim.link(left, right, **options)
    assert linked.columns == local.column_names
    assert rows(linked) == rows(local)


def test_the_join_links_unless_it_is_given_a_threshold(spark, frame):
    left, right = {"name": ["Oak Fund II", "I.B.M."]}, {"name": ["Oak Fund III", "IBM Corp"]}
    joined = spark.fuzzy_join(frame(left), frame(right), "name", how="inner")
    assert rows(joined) == rows(textsim.fuzzy_join(pa.table(left), pa.table(right), "name", how="inner"))
    assert [row[:2] for row in rows(joined)] == [("I.B.M.", "IBM Corp")]


def test_other_columns_pass_through_and_only_the_result_stays_cached(spark, session, frame):
    table = pa.table(
        {
            "na.me": ["Kestrel Air", "KESTREL AIR", None],
            "Score": [Decimal("1.50"), None, Decimal("2.00")],
            "days": [[datetime.date(2020, 1, 2)], [], None],
            "pair": [{"n": 2**62 + 1}, None, {"n": None}],
        }
    )
    views, source = len(session.catalog.listTables()), frame(table)
    grouped = spark.dedupe(source, "na.me")
    assert grouped.schema.fields[:4] == source.schema.fields
    assert grouped.columns[4:] == ["group", "score_2", "keep"]
    found = sorted(grouped.collect(), key=lambda row: str(row[0]))
    assert [row[:4] for row in found] == sorted(map(tuple, source.collect()), key=lambda row: str(row[0]))
    assert found[0].group == found[1].group != found[2].group
    assert [row.keep for row in found] == [False, True, True]
    assert grouped.is_cached and len(session.catalog.listTables()) == views + 1


def test_an_empty_side(spark, frame):
    left, right = people_tables(5)
    linked = spark.link(frame(left), frame(right).limit(0), block_rows=2)
    assert rows(linked) == rows(textsim.link(left, right[:0]))


def test_mistakes_are_refused_on_the_driver(spark, session, frame):
    table = frame({"name": ["a"]})
    with pytest.raises(ValueError, match="has no column 'nom'"):
        spark.dedupe(table, "nom")
    with pytest.raises(ValueError, match="block_rows"):
        spark.dedupe(table, block_rows=0)
    with pytest.raises(ValueError, match="right cannot be a stream"):
        spark.link(table, session.readStream.format("rate").load())


def test_shards_give_the_local_groups(spark, frame, monkeypatch):
    """With a sample for each choice, totals that travel with their records, copies, nulls and decisions."""
    monkeypatch.setattr("textsim.spark.linkage.tables._SAMPLE_ROWS", 150)
    monkeypatch.setattr("textsim.spark.linkage.census._COMMON_ITEMS", 50)
    left, right = people_tables(150)
    copies, blanks = left.take([0] * 40), left.take(pa.array([None] * 3, pa.int64()))
    table = pa.concat_tables([left, right, copies, blanks])
    table = table.set_column(0, "id", [range(len(table))])
    cells = [" | ".join(row.values()).replace("-", "") for row in left.drop_columns("id")[1:3].to_pylist()]
    options = {
        "explain": True,
        "decisions": pa.table({"left": [cells[0], "x"], "right": [cells[1], "y"], "decision": ["yes"] * 2}),
    }
    with warnings.catch_warnings(record=True, action="always") as notes:
        found = pa.Table.from_pylist(
            [row.asDict() for row in spark.dedupe(frame(table), block_rows=250, **options).collect()]
        )
        local = textsim.dedupe(table, **options)
    messages = [str(note.message) for note in notes if note.category is UserWarning]
    assert len(messages) == 4 and messages[:2] == messages[2:]
    found = found.sort_by("id")
    assert found.column_names == local.column_names
    assert same_things(found) == same_things(local)
    assert any({1, 2} <= group for group in same_things(found))
    assert sum(found["keep"].to_pylist()) == len(same_things(local))
    assert found["score"].to_pylist() == pytest.approx(local["score"].to_pylist(), abs=0.02)


def test_components_of_a_graph_that_one_task_cannot_hold(spark, session):
    from textsim.spark.linkage.components import components
    from textsim.spark.linkage.shards import Cache

    rng = random.Random(1)
    chains = [range(start, start + rng.randint(2, 30)) for start in range(0, 1000, 100)]
    edges = [(node, node + 1) for chain in chains for node in chain[:-1]]
    with Cache(session) as cache:
        labels = components(
            session.createDataFrame(edges, "`left` long, `right` long"), len(edges) // 3, cache
        ).collect()
    members = defaultdict(set)
    for node, label in labels:
        members[label].add(node)
    assert sorted(members.values(), key=min) == list(map(set, chains))
