"""A bounded sample of whole neighbourhoods, from which the driver learns the model."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from textsim.linkage.model.candidates import Neighbourhoods
from textsim.linkage.model.features import FirstGuess
from textsim.spark.block_pairs import first_rows
from textsim.spark.linkage.candidates import Found, ends_of, read_candidates
from textsim.spark.linkage.census import Reader
from textsim.spark.linkage.shards import Cache, collect_table, joined

# The pairs that the model is fitted to. In `link` their rivals come too, which are ten times as many or more.
_LINK_PAIRS, _DEDUPE_PAIRS = 20_000, 100_000
_MOST_RIVALS = 32  # of a record
_RANDOM_RECORDS = 20_000  # which show how often unrelated records agree
_LOW_BITS = 2**32  # of an id, which decide whether its record is drawn


class Sample:
    """The pairs of a `share` of the records. In `link` it has every rival of those pairs too."""

    def __init__(self, found: Found, reader: Reader, cache: Cache) -> None:
        is_link, pairs = reader.whole.is_link, found.pairs
        self.share = share = min((_LINK_PAIRS if is_link else _DEDUPE_PAIRS) / max(found.pair_count, 1), 1)
        if share < 1:
            pairs = cache.hold(
                _neighbourhoods(pairs, share) if is_link else pairs.where(_is_drawn("left", share))
            )
        records = joined(found.records, ends_of(pairs).withColumn("has_pair", F.lit(True)), "id", "left")
        is_random = _is_drawn("id", _RANDOM_RECORDS / reader.whole.count)
        shard = reader.read(collect_table(records.where(F.col("has_pair") | is_random)))
        self.records, self.crowd = shard.records, shard.by_record("crowd")
        self.pairs = read_candidates(shard, collect_table(pairs))
        self.drawn = shard.by_record("id") % _LOW_BITS < share * _LOW_BITS
        fair = self.pairs.take(self.drawn[self.pairs.left]) if is_link else self.pairs
        self.guess = FirstGuess(
            self.records, Neighbourhoods(fair, shard.by_record("best"), self.crowd), 1, share
        )


def _is_drawn(id_column: str, share: float) -> Column:
    return F.pmod(id_column, F.lit(_LOW_BITS)) < share * _LOW_BITS


def _neighbourhoods(pairs: DataFrame, share: float) -> DataFrame:
    """The pairs of each drawn record, and those of the records that it is paired with."""
    for end, other in (("left", "right"), ("right", "left")):
        pairs = first_rows(pairs, end, [F.col("cosine").desc(), F.col(other)], _MOST_RIVALS, "rank").drop(
            "rank"
        )
    is_own = _is_drawn("left", share) | _is_drawn("right", share)
    by_right, by_left = (F.max(is_own).over(Window.partitionBy(end)) for end in ("right", "left"))
    return pairs.withColumn("is_near", by_right | by_left).where("is_near").drop("is_near")
