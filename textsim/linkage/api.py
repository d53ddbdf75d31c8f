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
    """Join each row of `left` to the rows of `right` that are the same person, company or thing.

    A model learns from the two tables how much each column says. It needs no threshold or labelled pairs.
    It compares only each row's nearest candidates, so it can miss a true pair even at `min_probability=0`.

    Args:
        left, right: A pandas, polars, Arrow or DuckDB table, or a dict of columns such as `read_table`
            returns. Both must be of one kind. Columns may hold text, numbers, dates, booleans, categories or
            lists.
        on: The column or columns to compare. By default `link` chooses them, as described below.
        left_on, right_on: Replaces `on` for this table, if the tables name the columns differently. Lists of
            equal length are paired in order. Other lists are paired automatically.
        exact: Columns that must be equal, apart from case and spacing. Give a name, a list, or
            ``{left name: right name}``. A row with a missing cell in these columns matches nothing.
        relationship: How many matches a row may have. `"auto"` lets the data decide. `"many_to_one"` gives a
            left row at most one, `"one_to_many"` gives a right row at most one, `"one_to_one"` does both, and
            `"many_to_many"` does neither. The result always obeys it, and you get a warning if the data
            contradict it.
        min_probability: The lowest score that counts as a match, from 0 to 1.
        how: `"left"` keeps every left row. `"inner"` keeps those with a match, and `"anti"` those without.
            `"outer"` is the left join, followed by the right rows that nothing matched.
        explain: Add a column `evidence_NAME` for each compared column.
        synonyms: Words or phrases that mean the same, as ``{"Bill": "William"}`` or
            ``[["IBM", "Big Blue"]]``.
        decisions: Pairs that you have reviewed. Give the path of the CSV file that the report of
            `textsim match` saves, or a table with the columns `left`, `right` and `decision`.
        workers: How many cores to use. The default is all.
        progress: Show progress bars on standard error.

    Returns:
        A table of the same kind, laid out as in `fuzzy_join`. A left row with several matches is repeated,
        best match first. These columns come last.

        - `score` is the probability that the two rows are the same thing. It is null without a match.
        - `runner_up` is the probability of the left row's best other candidate, or null. It equals `score` in
          a tie. For an unmatched row, it shows how close the row came.
        - `evidence_NAME` is in bits: log2 of how much likelier the two cells' agreement is in a match than in
          other pairs. It is above 0 for the match, below 0 against it, and 0 if a cell is missing. The
          evidence does not add up to the score, which also weighs clashing numbers and rival candidates.

    Raises:
        ValueError: A column is missing, an option has a wrong value, or the tables are past a limit.
        TypeError: The tables are not of one supported kind.
        InputError: The file of decisions cannot be read.

    Example:
        >>> import pandas as pd
        >>> held = pd.DataFrame({"name": ["I.B.M.", "Oak Fund II", "Nestlé S.A."]})
        >>> listed = pd.DataFrame({"company": ["Nestle", "Oak Fund III", "IBM Corp"]})
        >>> textsim.link(held, listed, how="inner")[["name", "company"]]
                  name   company
        0       I.B.M.  IBM Corp
        1  Nestlé S.A.    Nestle

    **Which columns are compared.** If you name none, `link` uses all columns except these:

    - blank columns, the `exact` columns and a pandas index;
    - bookkeeping columns such as `created_at`, `status` and `notes`;
    - row numbers and ids, with a warning;
    - a date that seldom agrees where the names agree, with a warning;
    - a column that has no counterpart in the other table.

    Columns are paired by name, and then by the words in their cells. Several columns may be paired with one,
    such as `first` and `last` with `name`. A name such as `surname`, `dob`, `email`, `phone` or `price` also
    tells the model what the column holds.

    **What a score depends on.** A pair's score depends on the other rows, because the model learns from them.
    Apart from exact ties, it does not depend on the order of the rows or on `workers`. If a row may have only
    one match, its candidates share the probability. Two different but equally good candidates may then both
    score under 0.5, which shows in `runner_up`.

    **Decisions.** A `decision` is `accept` or `reject`. An accepted pair scores 1, and a rejected pair never
    matches. A decision cannot overrule `exact` or `relationship`. `left` and `right` each name a row by its
    compared cells, joined by `|`. Dates, amounts, phone numbers and synonyms must be spelled as the report
    saves them. A decision applies to all equal rows, and survives sorting and new rows. It is ignored, with a
    warning, if those cells, their synonyms or the choice of columns change.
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
    """Group the rows of one table that are the same person, company or thing.

    It uses the model of `link`, and so it too can miss a pair. Two groups merge only if the pairs between
    them match well on average. So `John Smith` does not join `John A Smith` to `John B Smith`. Rows that are
    equal in the compared columns always share a group, unless all those cells are blank.

    Args:
        table: A pandas, polars, Arrow or DuckDB table, or a dict of columns.
        on: The column or columns to compare. By default they are chosen as in `link`.
        exact: A column or columns that must be equal, apart from case and spacing. A row with a missing cell
            in these columns is grouped only with equal rows.
        decisions: Reviewed pairs, as in `link`. A rejected pair never shares a group, but a decision cannot
            separate equal rows.
        min_probability, explain, synonyms, workers, progress: As in `link`.

    Returns:
        The table, in its order and with its index, and three more columns.

        - `group` is a number from 1, in the order of the groups' first rows. A row with no duplicate has a
          group of its own.
        - `score` is the probability of the row's strongest match in its group. It is 1 if the group has an
          equal row, and null for a row with no duplicate.
        - `keep` is true for one row of each group: the row with the most filled cells. A tie goes to the most
          frequent row, then to the row whose cells the group repeats most, and then to the longest. Between
          two spellings that each occur once, it cannot tell which is right.

    Raises:
        ValueError: A column is missing, an option has a wrong value, or the table is past a limit.
        TypeError: The table is not of a supported kind.
        InputError: The file of decisions cannot be read.

    Example:
        >>> import pandas as pd
        >>> customers = pd.read_csv("examples/shop/customers.csv", index_col="id")
        >>> grouped = textsim.dedupe(customers)
        >>> grouped.loc[[103, 104, 147], ["name", "address", "group", "keep"]]
                  name      address  group   keep
        id
        103  Mark Dunn  3 Mill Lane      3   True
        104  Lucy Dunn  3 Mill Lane      4   True
        147    M. Dunn    3 Mill Ln      3  False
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
