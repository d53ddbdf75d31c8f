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

    The result is computed at once and cached; its rows are in no order. Up to a million rows in all are
    matched in one task, and more in tasks of 250,000. `block_rows` sets both numbers.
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
    """Group the rows that are the same thing, as `textsim.dedupe` does: it adds `group`, `score` and `keep`.

    The result and `block_rows` are as in `link`.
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
