"""The tasks of `similar_documents` on prefix shards, with a dict for the shuffle."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from spark_samples import documents, local_pairs, rows

from textsim import Corpus

pytestmark = pytest.mark.usefixtures("spark")


def shuffled(batches):
    groups = defaultdict(list)
    for batch in batches:
        groups[batch["to"][0].as_py()].append(batch)
    return {to: pa.Table.from_batches(parts[::-1]) for to, parts in groups.items()}


def shards_of(table, weighting, measure, threshold, shard_count, block_count=3):
    from textsim.spark import tfidf
    from textsim.spark.documents import api as documents
    from textsim.spark.documents import prefix_shards

    count_terms = partial(documents._count_terms, Corpus(measure=measure).tokenizer, None)
    vectorizer, floor = tfidf.Vectorizer(count_terms, "id"), documents._least_cosine(measure, threshold)
    send = prefix_shards.PrefixShards(weighting, floor, shard_count, 1).send_block
    blocks = np.arange(len(table)) % block_count
    items = pa.table({"id": table["id"], "text": table["text"].cast(pa.binary()), "block": blocks})
    items = items.append_column("count", [np.ones(len(table), int)])
    groups = {block: items.filter(blocks == block) for block in range(block_count)}
    for task in (
        partial(vectorizer._send_terms, block_count),
        partial(tfidf._add_frequencies, block_count),
        partial(tfidf._complete, send),
    ):
        groups = shuffled(batch for group in groups.items() for batch in task(*group))
    return groups


def pairs_of(table, weighting, measure, threshold, k=None):
    from textsim.spark.documents.prefix_shards import _run
    from textsim.spark.documents.search import DocumentSearch

    found = Counter()
    for shard, parcels in shards_of(table, weighting, measure, threshold, 11).items():
        for name, value in {"first": 0, "second": 0, "blocks": 1}.items():
            parcels = parcels.append_column(name, [[value] * len(parcels)])
        for batch in _run(DocumentSearch(weighting, measure, threshold, k), shard, parcels):
            found += rows(pa.table(batch))
    return found


@pytest.mark.parametrize(
    ("weighting", "measure", "threshold"),
    [
        ("tfidf", "cosine", 0.8),
        ("tfidf", "cosine", 1),
        ("binary", "cosine", 0.5),  # many pairs score exactly this
        ("binary", "jaccard", 0.5),
        ("tf", "dice", 0.7),
        ("tf", "euclidean", 0.5),
        ("log_tfidf", "modified_cosine", 0.6),
    ],
)
def test_each_pair_comes_from_one_shard(monkeypatch, weighting, measure, threshold):
    monkeypatch.setattr("textsim.spark.parcels._PART_BYTES", 2000)
    monkeypatch.setattr("textsim.spark.block_pairs._MATCHES_HELD", 50)
    table = documents(200)
    expected = local_pairs(table, threshold, weighting=weighting, measure=measure)
    assert pairs_of(table, weighting, measure, threshold) == expected


def test_the_best_k_are_among_what_the_shards_report():
    found = pairs_of(documents(200), "tfidf", "cosine", 0.6, k=2)
    assert found >= local_pairs(documents(200), 0.6, k=2)
    assert set(found.values()) == {1}


def test_a_document_goes_only_to_the_shards_of_its_rare_shared_terms():
    texts = [f"everywhere pair{'abcdefghij'[at // 2]} alone{chr(97 + at)}" for at in range(20)]
    shards = shards_of(pa.table({"id": range(20), "text": texts}), "tfidf", "cosine", 0.5, 1000)
    assert [sum(parcels["rows"].to_pylist()) for parcels in shards.values()] == [2] * 10
