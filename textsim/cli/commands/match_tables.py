"""The tables that ``textsim match`` reads and writes, whichever search matches their rows."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column, as_column
from textsim._frames import NO_ROW
from textsim._table import Cells, ColumnsNotFound, Table, added_names, fold
from textsim.cli.output import Output, counted
from textsim.cli.table_options import load_table
from textsim.errors import Remedy, UsageError
from textsim.linkage.column_names import joined_names
from textsim.linkage.rows import JoinRows, listed_rows
from textsim.readers.tables.display import show
from textsim.writers.values import Values

REPEAT_ON = "for several columns, repeat the option: --on A --on B"

Added = Mapping[str, NDArray[Any]]  # our columns, by name


def load_tables(args: argparse.Namespace) -> list[Table]:
    """LEFT, and RIGHT if there is one."""
    left = _load(args, args.left, args.on)
    if args.right is None:
        return [left]
    if fold(args.right) in map(fold, left.names) and not Path(args.right).exists():
        raise UsageError(f"{args.right} is a column, not a table; {REPEAT_ON}")
    try:
        return [left, _load(args, args.right, args.right_on or args.on, args.right_sheet)]
    except ColumnsNotFound as error:
        if args.right_on or args.exact:
            raise
        raise UsageError(error.problem, Remedy("name the one to compare with {}", "right_on")) from None


def _load(args: argparse.Namespace, name: str, on: list[str] | None, sheet: str | None = None) -> Table:
    try:
        return load_table(args, name, [*(on or ()), *(args.exact or ())], sheet, skip_titles=True)
    except UsageError as error:
        if error.remedy and error.remedy.parameter == "columns":
            raise UsageError(error.problem, error.remedy._replace(parameter="on")) from None
        raise


def unformatted(table: Table, position: int, codes_too: bool = False) -> Column:
    """A column as it is compared, with a workbook's dates and amounts as if they had no number format.

    Two workbooks may show one day as 01/02/2024 and 02/01/2024, and one amount as £13 and 12.50.
    """
    shown, stored = table.compared(position), table.columns[position].stored
    if not (stored and isinstance(stored.values, list)):
        return shown
    cells = zip(shown.to_list(), stored.formatted(), strict=True)
    return as_column(
        [show(each.value, None) if each and (codes_too or each.keeps_type) else text for text, each in cells]
    )


def result_names(args: argparse.Namespace, tables: Sequence[Table], added: Iterable[str]) -> list[str]:
    """`added` names our columns: those after a join's score, or all those of a grouping."""
    names = tables[0].names
    if args.keep_only or args.how == "anti":
        return names
    if len(tables) == 1:
        return names + added_names(names, added, fold)
    return joined_names(names, tables[1].names, fold, list(added))


def write_join(
    args: argparse.Namespace, output: Output, tables: Sequence[Table], rows: JoinRows, added: Added
) -> None:
    lefts = _take(tables[0], rows.left)
    rest: list[Values] = (
        [] if rows.how == "anti" else [*_take(tables[1], rows.right), rows.score, *added.values()]
    )
    output.write(result_names(args, tables, added), [*lefts, *rest])


def write_groups(
    args: argparse.Namespace, output: Output, table: Table, added: Added, keep: NDArray[np.bool_]
) -> None:
    """`added` and `keep` have a value for each of the table's rows."""
    if args.keep_only:
        rows, added = np.flatnonzero(keep), {}
    else:
        rows = listed_rows(added["group"], args.how)
    columns: list[Values] = [*_take(table, rows), *(column[rows] for column in added.values())]
    output.write(result_names(args, [table], added), columns)


def join_summary(matched: int, total: int, least: str) -> str:
    return (
        f"{matched:,} of {counted(total, 'row')} matched at {least} or more; {total - matched:,} unmatched."
    )


def group_summary(args: argparse.Namespace, group: NDArray[np.int64], least: str) -> str:
    sizes = np.bincount(group)
    matched, groups = int(sizes[sizes > 1].sum()), int(np.count_nonzero(sizes > 1))
    kept = f" Kept {counted(len(group) - matched + groups, 'row')}." * args.keep_only
    return (
        f"{matched:,} of {counted(len(group), 'row')} matched at {least} or more, "
        f"in {counted(groups, 'group')}; {len(group) - matched:,} unmatched.{kept}"
    )


def _take(table: Table, rows: NDArray[np.int64]) -> list[Cells]:
    """The cells of these rows, which are missing where a row is NO_ROW."""
    matched = rows != NO_ROW
    if matched.all():
        return [cells.take(rows) for cells in table.columns]
    used, places = np.unique(rows[matched], return_inverse=True)
    rows = np.full(len(rows), len(used))
    rows[matched] = places
    return [cells.take(used).with_missing_row().take(rows) for cells in table.columns]
