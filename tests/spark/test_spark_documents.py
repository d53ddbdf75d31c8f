from collections import Counter

import pyarrow as pa
import pytest
from spark_samples import documents, local_pairs, rows

from textsim import Tokenizer


@pytest.mark.parametrize(
    ("options", "block_rows"),
    [
        ({"k": 3, "tokenizer": Tokenizer(word_ngrams=(1, 2))}, 35),
        ({"threshold": 0, "weighting": "binary", "measure": "jaccard", "format": "text"}, 50),
        ({"threshold": 0.3, "k": 2, "weighting": "log_tfidf", "measure": "modified_cosine"}, None),
    ],
)
def test_pairs_and_scores_are_those_of_a_corpus(spark, frame, options, block_rows):
    table = documents()
    found = spark.similar_documents(frame(table), "id", "text", block_rows=block_rows, **options)
    assert found.dtypes == [("left", "bigint"), ("right", "bigint"), ("score", "double")]
    assert rows(found) == local_pairs(table, **options)


def test_crowded_shards_give_the_same_pairs_and_no_text_is_tokenized_again(
    spark, frame, monkeypatch, tmp_path
):
    """Each text has the term "all", and a third of them have nothing else."""
    texts = (
        [f"all {text}" for text in documents(40)["text"].to_pylist()] + ["all"] * 25 + ["all unique", None]
    )
    table, log = pa.table({"id": range(len(texts), 0, -1), "text": texts}), tmp_path / "calls"

    def logged(term):
        if term == "unique":
            with log.open("a") as file:
                file.write("x")
        return term

    # So few documents would go by pairs of blocks.
    monkeypatch.setattr("textsim.spark.documents.api._prefix_terms_per_byte", lambda *_: 0)
    monkeypatch.setattr("textsim.spark.documents.api._SHARD_FILL", 1)
    options = {"threshold": 0.8, "tokenizer": Tokenizer(stop_words=None, filters=[logged])}
    found = spark.similar_documents(frame(table), "id", "text", block_rows=16, **options)
    found = rows(found)
    assert log.read_text() == "x"
    assert found == local_pairs(table, **options)


def test_string_ids_break_ties_by_code_point(spark, frame):
    table = pa.table({"id": ["é", "b", "B", "🍵", "\uffee", "10", "9", ""], "text": ["green tea"] * 8})
    found = spark.similar_documents(frame(table), "id", "text", k=6, block_rows=4)
    assert rows(found) == local_pairs(table, k=6)


def test_a_file_in_another_encoding_does_not_end_the_job(spark, session, tmp_path):
    (tmp_path / "old.txt").write_bytes("café au lait\nau lait, café\n".encode("cp1252"))
    lines = session.read.text(str(tmp_path / "old.txt")).selectExpr(
        "int(startswith(value, 'au')) AS id", "value"
    )
    assert rows(spark.similar_documents(lines, "id", "value", 0.9)) == {(0, 1, 1.0): 1}


def test_no_documents_and_no_terms(spark, frame):
    table = pa.table({"id": pa.array([1, 2], pa.int32()), "text": [None, "the"]})
    for part in (table[:0], table):
        found = spark.similar_documents(frame(part), "id", "text", k=1)
        assert found.dtypes[0] == ("left", "int")
        assert rows(found) == Counter()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"id_column": "copied"}, ValueError, "the id 'x' is given twice"),
        ({"id_column": "gappy"}, TypeError, "column 'gappy' holds a null"),
        ({"id_column": "price"}, TypeError, "must hold whole numbers or strings, not decimal"),
        ({"text_column": "id"}, TypeError, "column 'id' must hold strings"),
        ({"text_column": "body"}, ValueError, "no column 'body'"),
        ({"threshold": None}, ValueError, "give threshold or k"),
        ({"threshold": 80}, ValueError, "did you mean 0.8"),
        ({"weighting": "bm25"}, ValueError, "unknown weighting"),
        ({"measure": "phrase"}, ValueError, "choose from cosine"),
        ({"measure": "semantic"}, ValueError, "the semantic measure does not run on Spark"),
        ({"format": "pdf"}, ValueError, "format"),
        ({"tokenizer": str.split}, TypeError, "must be a textsim.Tokenizer"),
    ],
)
def test_mistakes_fail_on_the_driver(spark, session, options, error, message):
    table = session.sql(
        "VALUES (1, 'a', 'x', 1, 0.5), (2, 'b', 'x', NULL, 1.5) AS t(id, text, copied, gappy, price)"
    )
    with pytest.raises(error, match=message):
        spark.similar_documents(
            table, **{"id_column": "id", "text_column": "text", "threshold": 0.5, **options}
        )
