"""Fuzzy joins of Spark frames.

Only keys pass through Python. Spark's own equality joins then fetch the rows of the keys that matched.
"""

from collections.abc import Sequence
from functools import partial

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, BinaryType, DataType, DoubleType, IntegerType, StructType

from textsim._util.validation import check_limits
from textsim.linkage.column_names import Names, joined_names, key_names
from textsim.linkage.join import NOT_GIVEN, exact_rules
from textsim.linkage.keys import JoinRules
from textsim.linkage.placeholders import PLACEHOLDERS, REAL_NAMES
from textsim.linkage.scoring import ModelOptions
from textsim.spark.block_pairs import best_matches, first_rows, list_block_pairs, map_groups, replicate
from textsim.spark.broadcast import small_right_side
from textsim.spark.inputs import TEXT_TYPES, InputFrame
from textsim.spark.join_tasks import BlockPairJoin, BroadcastKeys, cleaned_lengths, ngram_vectorizer
from textsim.spark.linkage.api import link_frames
from textsim.spark.partitioning import (
    LengthBin,
    LengthHistogram,
    LengthRange,
    block_of,
    check_block_rows,
    cut_ranges,
    default_block_rows,
    pairs_to_match,
)
from textsim.spark.udf import column_function
from textsim.text.normalize import Ignore

_BLOCK_ROWS = (100_000, 2_000_000)  # the least and the most by default
_MATCH = StructType().add("right", BinaryType()).add("copy", IntegerType()).add("score", DoubleType())


def fuzzy_join(
    left: DataFrame,
    right: DataFrame,
    on: Names | None = None,
    left_on: Names | None = None,
    right_on: Names | None = None,
    threshold: float | None = NOT_GIVEN,
    k: int | None = 1,
    how: str = "left",
    *,
    measure: str = NOT_GIVEN,
    ignore: Ignore = NOT_GIVEN,
    block_rows: int | None = None,
) -> DataFrame:
    """Join each row of `left` to the `k` rows of `right` whose key is most like its own.

    Given none of `threshold`, `measure` and `ignore`, this is `link`. Given any of them the search is exact,
    and the rows are those of `textsim.fuzzy_join` with `right` sorted by its key and then its other columns.

    A right side of up to a million rows, or `block_rows`, is indexed on every executor, as is what a small
    left side can match of a larger one. Otherwise both sides are cut into blocks of about `block_rows` keys,
    and a task holds two of them.
    """
    rules = exact_rules(threshold, k, how, measure, ignore)
    if rules is None:
        k, options = check_limits(None, k)[1], ModelOptions.checked(workers=1)
        return link_frames(left, right, (on, left_on, right_on), None, options, how, k, False, block_rows)
    how = rules.how
    rules = rules._replace(how="inner" if how == "inner" else "left", k=1 if how == "anti" else rules.k)
    block_rows = check_block_rows(block_rows)
    sides = InputFrame(left, "left", "left"), InputFrame(right, "right", "right")
    names = key_names(on, left_on, right_on, sides[0].names, sides[1].names)
    lefts = sides[0].frame.withColumn("left", _key(sides[0], names[0]))
    all_rights = sides[1].frame.withColumn("right", _key(sides[1], names[1]))
    rights = all_rights.where(F.length("right") > 0)
    if how == "outer":
        sides[0].refuse_stream("an outer join needs all of its rows")
    sides[1].refuse_stream("every one of its keys is needed before the first match")

    few_keys = None
    if rules.metric:
        rights, few_keys = small_right_side(lefts, rights, rules, block_rows)
    small = None if few_keys is None else BroadcastKeys(few_keys, rules)
    has_copies = small is None or small.has_copies
    right_rows = _number_copies(rights, sides[1], rules.k if has_copies else None)
    if small is not None:
        # In an inner join Spark might broadcast the matches, which it takes to be as few as the left rows.
        joined = _with_matches(lefts, small, rules.how).join(right_rows, ["right", "copy"], "left")
    else:
        sides[0].refuse_stream('the right side is large, or the measure is "ngram"')
        keys = lefts.select(F.col("left").alias("text")), rights.select(F.col("right").alias("text"))
        # Spark takes the matches to be as few as the keys, and might broadcast them. The hint also has both
        # inputs of the last join come straight from a shuffle, without which it cannot split a common key.
        matches = _match_in_blocks(*keys, rules, block_rows).hint("merge")
        joined = lefts.join(matches.join(right_rows, ["right", "copy"]), "left", rules.how)

    if how == "anti":
        return joined.where(F.col("score").isNull()).select(*sides[0].types).toDF(*sides[0].names)
    if how == "outer":
        numbered = all_rights.withColumn("copy", _copy(sides[1]) if rules.k else F.lit(1))
        spare = numbered.join(joined.select("right", "copy"), ["right", "copy"], "anti")
        joined = joined.unionByName(spare, allowMissingColumns=True)
    header = joined_names(sides[0].names, sides[1].names, sides[0].name_fold())
    return joined.select(*sides[0].types, *sides[1].types, "score").toDF(*header)


def _key(side: InputFrame, names: Sequence[str]) -> Column:
    """What `textsim.linkage.keys.combine_keys` makes of these columns, as bytes."""
    cells = [side.text(name) for name in names]
    if len(cells) == 1:
        return cells[0]
    filled = (F.when((F.length(cell) > 0) & ~_is_placeholder(cell), cell.cast("string")) for cell in cells)
    return F.concat_ws(" ", *filled).cast("binary")


def _is_placeholder(cell: Column) -> Column:
    """`textsim.linkage.placeholders.is_placeholder`, without a trip to Python."""
    visible = F.regexp_replace(cell.cast("string"), r"\p{Cf}", "")
    text = F.trim(F.regexp_replace(visible, r"(?U)\s+", " "))
    return F.lower(text).isin(sorted(PLACEHOLDERS)) & ~text.isin(sorted(REAL_NAMES))


def _number_copies(rights: DataFrame, side: InputFrame, k: int | None) -> DataFrame:
    """The right rows that can be among the best `k`, with their `copy` as `join_tasks` defines it."""
    if k is None:
        return rights.withColumn("copy", F.lit(1))
    return first_rows(rights, "right", _tie_order(side), k, "copy")


def _copy(side: InputFrame) -> Column:
    return F.row_number().over(Window.partitionBy("right").orderBy(*_tie_order(side)))


def _tie_order(side: InputFrame) -> list[Column]:
    """Strings sort as bytes, since a collation may leave different ones equal."""
    return [
        (
            F.col(name)
            if _has_order(kind) and not isinstance(kind, TEXT_TYPES)
            else F.col(name).cast("string").cast("binary")
        ).asc_nulls_last()
        for name, kind in side.types.items()
    ]


def _has_order(kind: DataType) -> bool:
    if isinstance(kind, StructType):
        return all(_has_order(field.dataType) for field in kind.fields)
    if isinstance(kind, ArrayType):
        return _has_order(kind.elementType)
    return kind.typeName() not in ("map", "variant", "interval", "calendarinterval", "geometry", "geography")


def _with_matches(lefts: DataFrame, small: BroadcastKeys, how: str) -> DataFrame:
    """Each left row once for each of its matches, or in a left join once with nulls."""
    matches = column_function(small, ArrayType(_MATCH), "matches")("left")
    rows = lefts.select("*", F.inline_outer(matches))
    return rows if how == "left" else rows.where(F.col("score").isNotNull())


def _match_in_blocks(
    left: DataFrame, right: DataFrame, rules: JoinRules, block_rows: int | None
) -> DataFrame:
    """The matches of two frames of keys, in the columns `left`, `right`, `copy` and `score`."""
    length = column_function(partial(cleaned_lengths, rules.ignore), IntegerType(), "cleaned_length")("text")
    both = left.withColumn("side", F.lit(0)).union(right.withColumn("side", F.lit(1)))
    histograms = _length_histograms(both.withColumn("length", length))
    most_rows = max(sum(entry.rows for entry in histogram) for histogram in histograms)
    block_rows = block_rows or default_block_rows(most_rows, *_BLOCK_ROWS)
    left_ranges = cut_ranges(histograms[0], block_rows)
    right_ranges = cut_ranges(histograms[1], block_rows, left_ranges[-1].blocks.stop)
    block_count = right_ranges[-1].blocks.stop
    block_pairs = list_block_pairs(pairs_to_match(left_ranges, right_ranges, rules))

    def in_blocks(keys: DataFrame, ranges: Sequence[LengthRange]) -> DataFrame:
        distinct = keys.groupBy("text").count().withColumn("length", length)
        if not rules.metric:  # blank keys must not count in the frequencies
            distinct = distinct.where(F.col("length").isNotNull())
        return distinct.select("text", "count", block_of(ranges, "text", "length").alias("block"))

    send = replicate if rules.metric else ngram_vectorizer(rules).replicate
    rows = send(in_blocks(left, left_ranges).union(in_blocks(right, right_ranges)), block_pairs, block_count)
    schema = "`left` binary, `right` binary, copy int, score double"
    matches = map_groups(rows, "block_pair", len(block_pairs), BlockPairJoin(block_pairs, rules), schema)
    return best_matches(matches, rules.k, "right", "copy")


def _length_histograms(keys: DataFrame) -> list[LengthHistogram]:
    """The distinct keys of side 0 and of side 1 by length, estimated in one job."""
    totals = keys.groupBy("side", "length").agg(F.approx_count_distinct("text"), F.avg(F.length("text")))
    histograms: list[LengthHistogram] = [[], []]
    for side, length, rows, size in totals.collect():
        if length is not None:
            histograms[side].append(LengthBin(length, rows, rows * size))
    return histograms
