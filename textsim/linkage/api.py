"""Record linkage for data frames: the rows that are the same thing."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

from textsim._frames import Frame, as_frame, as_frames
from textsim._util.validation import check_choice
from textsim.errors import Note
from textsim.linkage.column_names import Names, dedupe_columns, link_columns
from textsim.linkage.fields.source import Source
from textsim.linkage.fields.synonyms import Synonyms
from textsim.linkage.groups import group_rows
from textsim.linkage.links import link_rows
from textsim.linkage.rows import HOWS, joined_frame
from textsim.linkage.scoring import ModelOptions, score_pairs

AnyTable = TypeVar("AnyTable")


def link(
    left: AnyTable,
    right: AnyTable,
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
    workers: int | None = None,
    progress: bool = False,
) -> AnyTable:
    """Join each row of `left` to the rows of `right` that are the same thing. It needs no training or labels.

    The tables are pandas, polars, Arrow or DuckDB, and so is the result: the left's columns, the right's (a
    clashing name ends in ``_right``), ``score``, the probability that the two rows are the same thing, and
    ``runner_up``, that of the left row's best other candidate. The search for candidates is approximate.

    With no columns named, all that help are paired and compared. `exact` names columns that must be equal, or
    maps left names to right ones. `relationship` is "auto", "one_to_one", "many_to_one", "one_to_many" or
    "many_to_many". `how` is "left", "inner", "anti" or "outer". `explain` adds each column's evidence, in
    bits. `synonyms` holds equivalents, as in ``{"Bill": "William"}``. `decisions` is the CSV file that a
    report saves, or a table of it.
    """
    options = ModelOptions.checked(relationship, min_probability, synonyms, decisions, workers, progress)
    linked: AnyTable = link_frames(left, right, (on, left_on, right_on), exact, options, how, None, explain)
    return linked


def link_frames(
    left: object,
    right: object,
    named: tuple[Names | None, Names | None, Names | None],
    exact: Names | Mapping[str, str] | None,
    options: ModelOptions,
    how: str,
    k: int | None,
    explain: bool,
) -> Any:
    """`link`, with at most `k` matches for a left row. `named` is its `on`, `left_on` and `right_on`."""
    check_choice("how", how, HOWS)
    lefts, rights = as_frames(left, right)
    on, equal = link_columns(named, exact, lefts.names, rights.names)
    notes: list[Note] = []
    scored = score_pairs([_source(lefts), _source(rights)], on, equal, options, notes)
    links = link_rows(scored, (len(lefts), len(rights)), options, how, k, explain)
    for note in notes + links.notes:
        warnings.warn(str(note), stacklevel=3)
    return joined_frame(lefts, rights, links.rows, links.extra)


def dedupe(
    table: AnyTable,
    on: Names | None = None,
    *,
    exact: Names | None = None,
    min_probability: float = 0.5,
    explain: bool = False,
    synonyms: Synonyms = None,
    decisions: object = None,
    workers: int | None = None,
    progress: bool = False,
) -> AnyTable:
    """Group the rows of a pandas, polars, Arrow or DuckDB table that are the same thing.

    The result is the table, in order, with three more columns. ``group`` is a number from 1. ``score`` is the
    probability of the row's strongest match in its group, and null for a row that stands alone. ``keep`` is
    true for the most complete row of each group. Equal rows share a group, unless they are blank, and groups
    do not chain. The other arguments are those of `link`.
    """
    options = ModelOptions.checked("auto", min_probability, synonyms, decisions, workers, progress)
    frame = as_frame(table, "table")
    named, equal = dedupe_columns(on, exact, frame.names)
    notes: list[Note] = []
    source = _source(frame)
    scored = score_pairs([source], named, equal, options, notes)
    grouped: AnyTable = frame.with_columns(
        group_rows(scored, source, options.min_probability, explain, notes)
    )
    for note in notes:
        warnings.warn(str(note), stacklevel=2)
    return grouped


def _source(frame: Frame) -> Source:
    return Source(frame.names, frame.column, len(frame), frame.index_names)
