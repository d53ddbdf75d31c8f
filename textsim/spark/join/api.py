"""Fuzzy joins of Spark frames.

Unless a join in shards carries whole rows, only keys pass through Python. Spark's own equality joins then
fetch the rows of the keys that matched.
"""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import (
    ArrayType,
    BinaryType,
    DataType,
    DoubleType,
    IntegerType,
    StructField,
    StructType,
)

from textsim._util.validation import check_limits
from textsim.linkage.column_names import Names, joined_names, key_names
from textsim.linkage.join import NOT_GIVEN, exact_rules
from textsim.linkage.keys import JoinRules
from textsim.linkage.placeholders import PLACEHOLDERS, REAL_NAMES
from textsim.linkage.scoring import ModelOptions
from textsim.spark.block_pairs import first_rows
from textsim.spark.inputs import TEXT_TYPES, InputFrame
from textsim.spark.join.broadcast import small_right_side
from textsim.spark.join.broadcast_tasks import BroadcastKeys
from textsim.spark.join.ngram import ngram_matches
from textsim.spark.join.shard_join import ShardJoin, Side
from textsim.spark.linkage.api import link_frames
from textsim.spark.partitioning import check_block_rows
from textsim.spark.udf import column_function
from textsim.text.normalize import Ignore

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

    Given none of `threshold`, `measure` and `ignore`, this is `textsim.spark.link`. Given any of them, it is
    the exact join of `textsim.fuzzy_join`, with these differences:

    - Among equal scores an equal key wins. Then comes the right row that sorts first: by its key in code
      point order, and then by its other columns, with nulls last. Ties give no warning.
    - Column names that differ only in case clash, unless `spark.sql.caseSensitive` is on.
    - Collations play no part in matching. Use `ignore`.

    Args:
        left, right: the two Spark frames. In the exact join, `left` may be a stream if `right` has at most a
            million rows and 32 MB of keys, `how` is not "outer", and the measure is not "ngram".
        on, left_on, right_on, threshold, k, how, measure, ignore: as in `textsim.fuzzy_join`.
        block_rows: about the most keys of each side that a task holds. The default is 2 million, or for
            "ngram" an eighth of the larger side, within 100,000 to 2 million. A task never gets much more
            than 128 MB of a side.

    Returns:
        A frame with the columns of `textsim.fuzzy_join`. Its rows are in no order.

    Raises:
        ValueError: a column or an option is wrong, or a frame is a stream that this join cannot take.
        TypeError: an input is not a Spark frame.

    Example:
        >>> typed = session.createDataFrame([("Hamborg",)], "city string")
        >>> cities = session.createDataFrame([("Hamburg",), ("Edinburgh",)], "city string")
        >>> ts.fuzzy_join(typed, cities, "city", threshold=0.8).collect()
        [Row(city='Hamborg', city_right='Hamburg', score=0.857...)]
    """
    rules = exact_rules(threshold, k, how, measure, ignore)
    if rules is None:
        k, options = check_limits(None, k)[1], ModelOptions.checked(workers=1)
        return link_frames(left, right, (on, left_on, right_on), None, options, how, k, False, block_rows)
    block_rows = check_block_rows(block_rows)
    sides = InputFrame(left, "left", "left"), InputFrame(right, "right", "right")
    names = key_names(on, left_on, right_on, sides[0].names, sides[1].names)
    lefts, rights = _with_key(sides[0], names[0], "left"), _with_key(sides[1], names[1], "right")
    sides[1].refuse_stream("every one of its keys is needed before the first match")
    if how == "outer":
        sides[0].refuse_stream("an outer join needs all of its rows")

    if how == "anti":
        keys = Side(rights.rows.select("right"), "right", "right")
        joined = _join(sides[0], lefts, keys, rules._replace(how="left", k=1), block_rows)
        return joined.where(F.col("score").isNull()).select(*sides[0].types).toDF(*sides[0].names)
    joined = _join(sides[0], lefts, rights, rules, block_rows)
    header = joined_names(sides[0].names, sides[1].names, sides[0].name_fold())
    return joined.select(*sides[0].types, *sides[1].types, "score").toDF(*header)


def _join(given: InputFrame, left: Side, right: Side, rules: JoinRules, block_rows: int | None) -> DataFrame:
    """The columns of both sides and `score`, among others. `given` is the user's left frame."""
    lefts, rights = left.rows, right.rows.where(F.length("right") > 0)
    how = "inner" if rules.how == "inner" else "left"
    few_keys = None
    if rules.metric:
        rights, few_keys = small_right_side(lefts, rights, rules, block_rows)
    if few_keys is not None:
        small = BroadcastKeys(few_keys, rules)
        right_rows = _number_copies(rights, right, rules.k if small.has_copies else None)
        # In an inner join Spark might broadcast the matches, which it takes to be as few as the left rows.
        joined = _with_matches(lefts, small, how).join(right_rows, ["right", "copy"], "left")
    else:
        given.refuse_stream('the right side is large, or the measure is "ngram"')
        if rules.metric:
            shards = ShardJoin(left, right._replace(rows=rights), rules, block_rows)
            if shards.carries_rows:
                return shards.rows()
            matches = shards.matches()
        else:
            matches = ngram_matches(lefts, rights, rules, block_rows)
        # Spark takes the matches to be as few as the keys, and might broadcast them. The hint also has both
        # inputs of the last join come straight from a shuffle, without which it cannot split a common key.
        matches = matches.hint("merge").join(_number_copies(rights, right, rules.k), ["right", "copy"])
        joined = lefts.join(matches, "left", how)
    if rules.how != "outer":
        return joined
    copy = (
        F.row_number().over(Window.partitionBy("right").orderBy(*_tie_order(right))) if rules.k else F.lit(1)
    )
    spare = right.rows.withColumn("copy", copy).join(
        joined.select("right", "copy"), ["right", "copy"], "anti"
    )
    return joined.unionByName(spare, allowMissingColumns=True)


def _with_key(side: InputFrame, names: Sequence[str], name: str) -> Side:
    key = side.find(names[0], TEXT_TYPES, "strings") if len(names) == 1 else name
    return Side(side.frame.withColumn(name, _key(side, names)), name, key)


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


def _number_copies(rights: DataFrame, side: Side, k: int | None) -> DataFrame:
    """The right rows that can be among the best `k`, with their `copy` as `broadcast_tasks` defines it."""
    if k is None:
        return rights.withColumn("copy", F.lit(1))
    return first_rows(rights, "right", _tie_order(side), k, "copy")


def _tie_order(side: Side) -> list[Column]:
    def sortable(field: StructField) -> Column:
        """Strings sort as bytes, since a collation may leave different ones equal."""
        is_plain = _has_order(field.dataType) and not isinstance(field.dataType, TEXT_TYPES)
        return F.col(field.name) if is_plain else F.col(field.name).cast("string").cast("binary")

    return [F.col("right"), *(sortable(field).asc_nulls_last() for field in side.own_fields())]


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
