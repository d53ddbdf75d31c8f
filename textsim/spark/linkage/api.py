"""`link` and `dedupe` for Spark frames."""

import warnings
from collections.abc import Mapping, Sequence

from pyspark.sql import DataFrame

from textsim._table import added_names
from textsim._util.validation import check_choice, check_count
from textsim.errors import Note
from textsim.linkage.column_names import Names, dedupe_columns, joined_names, link_columns
from textsim.linkage.fields import source
from textsim.linkage.fields.synonyms import Synonyms
from textsim.linkage.rows import HOWS
from textsim.linkage.scoring import ModelOptions
from textsim.spark.inputs import InputFrame
from textsim.spark.linkage.pipeline import match_in_one_task, match_in_shards
from textsim.spark.linkage.results import Result
from textsim.spark.linkage.shards import Cache
from textsim.spark.linkage.tables import all_rows, choose_layout

_ONE_TASK_ROWS = 1_000_000
_SHARD_ROWS = 250_000


def link(
    left: DataFrame,
    right: DataFrame,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    exact: Names | Mapping[str, str] | None = None,
    relationship: str = "auto",
    min_probability: float = 0.5,
    how: str = "left",
    explain: bool = False,
    synonyms: Synonyms = None,
    decisions: object = None,
    block_rows: int | None = None,
) -> DataFrame:
    """Join each row of `left` to the rows of `right` that are the same thing, as `textsim.link` does.

    The job runs at once, and reads the inputs more than once. The columns to compare are chosen from 20,000
    rows of each table. You get the local warnings on columns and on lapsed decisions. The warning on a
    contradicted `relationship` comes only from a job that runs in shards.

    Args:
        left, right: the two Spark frames.
        on, left_on, right_on, exact: as in `textsim.link`.
        relationship, min_probability, how, explain, synonyms: as in `textsim.link`.
        decisions: as in `textsim.link`: a local file or table, and not a Spark frame.
        block_rows: the most rows that are matched in one task, and the size of a shard if there are more.
            The defaults are a million and 250,000.

    Returns:
        A frame with the columns of `textsim.link`. It is cached behind a temporary view, so call
        `unpersist()` when you have saved it. Its rows are in no order. A hash of the cells settles ties, so
        the rows do not depend on the partitioning.

    Raises:
        ValueError: a column or an option is wrong, or a frame is a stream.
        TypeError: an input is not a Spark frame.

    Example:
        >>> orders = session.createDataFrame([("Harbor Light Bakery",)], "name string")
        >>> shops = session.createDataFrame([("Harbour Light Bakery",), ("Tool Hire",)], "name string")
        >>> ts.link(orders, shops, "name").first()["name_right"]
        'Harbour Light Bakery'
    """
    options = ModelOptions.checked(relationship, min_probability, synonyms, decisions, workers=1)
    return link_frames(left, right, (on, left_on, right_on), exact, options, how, None, explain, block_rows)


def link_frames(
    left: DataFrame,
    right: DataFrame,
    named: tuple[Names | None, Names | None, Names | None],
    exact: Names | Mapping[str, str] | None,
    options: ModelOptions,
    how: str,
    k: int | None,
    explain: bool,
    block_rows: int | None,
) -> DataFrame:
    """`link`, with at most `k` matches for a left row. `named` is its `on`, `left_on` and `right_on`."""
    check_choice("how", how, HOWS)
    sides = InputFrame(left, "left", "left"), InputFrame(right, "right", "right")
    on, equal = link_columns(named, exact, sides[0].names, sides[1].names)
    return _match(sides, on, equal, options, explain, block_rows, how, k)


def dedupe(
    table: DataFrame,
    on: Names | None = None,
    *,
    exact: Names | None = None,
    min_probability: float = 0.5,
    explain: bool = False,
    synonyms: Synonyms = None,
    decisions: object = None,
    block_rows: int | None = None,
) -> DataFrame:
    """Group the rows of `table` that are the same thing, as `textsim.dedupe` does.

    Args:
        table: a Spark frame.
        on, exact, min_probability, explain, synonyms: as in `textsim.dedupe`.
        decisions, block_rows: as in `textsim.spark.link`.

    Returns:
        The rows of `table`, in no order, with the columns `group`, `score` and `keep`. Group numbers start
        at 1, and may have gaps. The frame is cached, as in `textsim.spark.link`.

    Raises:
        ValueError: a column or an option is wrong, or the frame is a stream.
        TypeError: `table` is not a Spark frame.

    Example:
        >>> names = [("Harbour Light Bakery",), ("Tool Hire",), ("Harbor Light Bakery",)]
        >>> ts.dedupe(session.createDataFrame(names, "name string")).where("keep").count()
        2
    """
    options = ModelOptions.checked("auto", min_probability, synonyms, decisions, workers=1)
    side = InputFrame(table, "table", "left")
    return _match([side], *dedupe_columns(on, exact, side.names), options, explain, block_rows)


def _match(
    sides: Sequence[InputFrame],
    on: source.Names | None,
    exact: source.Names | None,
    options: ModelOptions,
    explain: bool,
    block_rows: int | None,
    how: str = "left",
    k: int | None = None,
) -> DataFrame:
    block_rows = None if block_rows is None else check_count("block_rows", block_rows)
    for side in sides:
        side.refuse_stream("the model learns from every row")
    notes: list[Note] = []
    layout, count = choose_layout(sides, on, exact, options.clean, notes)
    rows, result = all_rows(sides, layout), Result(layout, options, explain, how, k)
    with Cache(rows.sparkSession) as cache:
        if not layout.fields or count <= (block_rows or _ONE_TASK_ROWS):
            matched = match_in_one_task(rows, count, result, block_rows or _ONE_TASK_ROWS, notes)
        else:
            matched = match_in_shards(rows, count, result, block_rows or _SHARD_ROWS, notes, cache)
        kept = cache.keep(matched.toDF(*_header(sides, result)))
    for note in notes:
        warnings.warn(str(note), stacklevel=3 + result.is_link)
    return kept


def _header(sides: Sequence[InputFrame], result: Result) -> list[str]:
    names, added, fold = sides[0].names, list(result.added_columns()), sides[0].name_fold()
    if result.is_link and added:
        return joined_names(names, sides[1].names, fold, added[1:])
    return names + added_names(names, added, fold)
