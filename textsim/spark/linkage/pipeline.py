"""The steps from the rows of large tables to those of the result."""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from textsim.errors import Note
from textsim.spark.linkage.candidates import find_candidates, with_keys
from textsim.spark.linkage.census import count_items, count_records
from textsim.spark.linkage.components import components
from textsim.spark.linkage.decisions import decided_pairs
from textsim.spark.linkage.records import cleaned_rows, distinct_records
from textsim.spark.linkage.results import Result
from textsim.spark.linkage.sample import Sample
from textsim.spark.linkage.scoring import score_duplicates, score_links
from textsim.spark.linkage.shards import Cache, in_shards, joined, map_shards, shard_count

_EDGES_FOR_A_ROW = 10  # take about as much of a task's memory


def match_in_one_task(
    rows: DataFrame, count: int, result: Result, block_rows: int, notes: list[Note]
) -> DataFrame:
    """With nothing to compare, any number of tasks will do."""
    layout = result.layout
    if layout.fields and result.options.decisions:  # for its note on those that have lapsed
        records = in_shards(distinct_records(cleaned_rows(rows, layout, 1), layout), "id", 1)
        decided_pairs(records, 1, layout, result.options.decisions, notes)
    shards = shard_count(count, block_rows)
    task = partial(result.of_whole_tables, shards)
    return map_shards([in_shards(rows, "order", shards)], shards, task, result.schema(rows.schema))


def match_in_shards(
    rows: DataFrame, count: int, result: Result, block_rows: int, notes: list[Note], cache: Cache
) -> DataFrame:
    layout, options, shards = result.layout, result.options, shard_count(count, block_rows)
    cleaned = cache.hold(cleaned_rows(rows, layout, shards))
    # An id's last bit is its side, so with an even count of shards each has records of one side.
    homes = shards + shards % 2 * result.is_link
    records = in_shards(distinct_records(cleaned, layout), "id", homes)
    reader, rare = count_items(records, homes, layout, count_records(records, layout), cache)
    decided = decided_pairs(records, homes, layout, options.decisions, notes)
    keyed = cache.hold(with_keys(records, rare, homes, reader))
    found = find_candidates(keyed, reader, block_rows, cache)
    sample = Sample(found, reader, cache)
    if result.is_link:
        scored = score_links(found, sample, reader, decided, block_rows, options.relationship, notes)
    else:
        scored = score_duplicates(found, sample, reader, decided, block_rows)
    pairs = cache.hold(scored.pairs)

    is_match = (F.col("probability") >= options.min_probability) & (F.col("probability") > 0)
    labels = components(pairs.where(is_match).select("left", "right"), _EDGES_FOR_A_ROW * block_rows, cache)

    def placed(frame: DataFrame, id_column: str) -> DataFrame:
        labelled = joined(frame, labels.toDF(id_column, "label"), id_column, "left")
        return in_shards(labelled, F.xxhash64(F.coalesce("label", id_column)), shards)

    if result.explain:  # which alone needs the frequencies again
        cleaned = joined(cleaned, keyed.select("id", "items", "totals"), "id")
    task = partial(result.of_components, reader, scored.weights, scored.evidence, shards)
    return map_shards(
        [placed(cleaned, "id"), placed(pairs, "left")], shards, task, result.schema(rows.schema)
    )
