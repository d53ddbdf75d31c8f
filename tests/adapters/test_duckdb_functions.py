"""`textsim.duckdb`, against DuckDB's own functions, and relations in the joins."""

import gc

import duckdb
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA, Indel

import textsim
import textsim.duckdb


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as connection:
        textsim.duckdb.register(connection)
        connection.sql("""CREATE TABLE pairs AS SELECT
            if(i % 7 = 0, NULL, md5(i::text)[:i % 30]) AS a, md5((i // 2)::text)[:i % 19] AS b,
            ['osa', 'indel', NULL][i % 3 + 1] AS measure FROM range(5000) t(i)""")
        yield connection


def test_distances_equal_those_of_duckdb(connection):
    rows = connection.sql("""SELECT textsim_distance(a, b, 'levenshtein'), levenshtein(a, b),
        textsim_similarity(a, b, 'levenshtein'), 1 - levenshtein(a, b) / greatest(len(a), len(b), 1)
        FROM pairs""").fetchall()
    ours, theirs, our_scores, their_scores = zip(*rows, strict=True)
    assert ours == theirs
    assert our_scores == pytest.approx(their_scores)


def test_the_measure_may_differ_by_row(connection):
    rows = connection.sql("SELECT a, b, measure, textsim_distance(a, b, measure) FROM pairs").fetchall()
    peers = {"osa": OSA.distance, "indel": Indel.distance}
    assert [row[3] for row in rows] == [None if None in (a, m) else peers[m](a, b) for a, b, m, _ in rows]


def test_characters_count_and_not_bytes(connection):
    assert connection.sql("SELECT textsim_distance('東京', 'é京', 'levenshtein')").fetchall() == [(1,)]


def test_a_batch_of_nulls_alone(connection):
    found = connection.sql("SELECT DISTINCT textsim_similarity(a, b, 'osa') FROM pairs WHERE a IS NULL")
    assert found.fetchall() == [(None,)]


def test_registering_again_changes_nothing(connection):
    textsim.duckdb.register(connection)
    textsim.duckdb.register(cursor := connection.cursor())
    assert cursor.sql("SELECT textsim_distance('a', 'bc', 'indel')").fetchall() == [(3,)]


def test_an_unknown_measure_is_named(connection):
    with pytest.raises(duckdb.Error, match="cosine"):
        connection.sql("SELECT textsim_similarity(a, b, 'cosine') FROM pairs").fetchall()


NAMES = "(VALUES ('Harbour Books Ltd'), ('Harbor Books Ltd'), ('Kestrel Air'), (NULL)) t(name)"


@pytest.mark.parametrize(
    "call",
    [
        lambda table: textsim.dedupe(table),
        lambda table: textsim.link(table, table),
        lambda table: textsim.fuzzy_join(table, table, "name", threshold=0.8, how="anti"),
    ],
)
def test_a_relation_is_answered_on_its_connection(connection, call):
    relation = connection.sql(f"FROM {NAMES}")
    answer = call(relation)
    gc.collect()
    assert isinstance(answer, duckdb.DuckDBPyRelation)
    assert (
        connection.sql("FROM answer").to_arrow_table().to_pylist()
        == call(relation.to_arrow_table()).to_pylist()
    )


def test_types_that_arrow_lacks_come_back_whole(connection):
    relation = connection.sql(f"""SELECT name, {2**128 - 1}::UHUGEINT AS "a ""big"".number",
        '101'::BIT AS bits,
        md5('a')::UUID AS id, [{{'at': '10:00:00+02'::TIMETZ}}] AS times, 'it''s'::ENUM('it''s', 'b') AS kind
        FROM {NAMES} WHERE name ^@ 'K'""")
    joined = textsim.fuzzy_join(relation, relation, "name", threshold=0.9)
    assert joined.types[:-1] == relation.types * 2
    assert joined.columns[:6] == relation.columns
    as_text = "COLUMNS(*)::VARCHAR"
    assert joined.project(as_text).fetchall() == [(*relation.project(as_text).fetchall()[0] * 2, "1.0")]


def test_a_stream_is_read_once(connection):
    stream = pa.table({"name": ["Kestrel Air"] * 2}).to_reader()
    assert textsim.dedupe(connection.from_arrow(stream)).project('"group"').fetchall() == [(1,), (1,)]


def test_names_that_differ_only_in_case_stay_apart(connection):
    left = connection.sql("""SELECT 'Kestrel Air' AS name, 7 AS Score, 8 AS "Group" """)
    right = connection.sql("SELECT 'Kestrel Air' AS NAME")
    joined = textsim.fuzzy_join(left, right, left_on="name", right_on="NAME", threshold=0.9)
    assert joined.columns == ["name", "Score", "Group", "NAME_right", "score_2"]
    assert textsim.dedupe(left, on="name").columns[3] == "group_2"


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS"])
def test_infinite_dates_are_missing_values_and_come_back(connection, kind):
    days = "VALUES ('infinity'), ('-infinity'), ('2020-01-02'), ('2021-03-04')"
    relation = connection.sql(f"SELECT 'Kestrel Air' AS name, day::{kind} AS day FROM ({days}) t(day)")
    as_text = "day::VARCHAR"
    assert textsim.dedupe(relation).project(as_text).fetchall() == relation.project(as_text).fetchall()


def test_a_connection_that_may_not_read_python_tables_is_named():
    relation = duckdb.connect(config={"enable_external_access": False}).sql(f"FROM {NAMES}")
    with pytest.raises(ValueError, match="to_arrow_table"):
        textsim.dedupe(relation)
