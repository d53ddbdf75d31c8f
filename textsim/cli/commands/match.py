"""Join two tables on similar text, or group the duplicates in one.

With two tables, each row of LEFT is followed by the row of RIGHT that is most like it, and their score.
With one, each row gets a group number and its score against the first row of its group.

examples:
  textsim match examples/orders.csv examples/customers.csv --on customer --right-on name
  textsim match examples/orders.csv --on customer --how inner
  textsim match people.xlsx --on "given name" --on surname --measure jaro_winkler --threshold 90%
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim._frames import NO_ROW
from textsim._table import Cells, ColumnsNotFound, Table, added_names, fold
from textsim.cli import options, table_options
from textsim.cli.output import Output, counted, note, show_progress
from textsim.errors import Remedy, UsageError
from textsim.linkage.column_names import joined_names
from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_THRESHOLD,
    GROUP_HOWS,
    MEASURES,
    JoinRules,
    combine_keys,
    group_keys,
    match_keys,
)
from textsim.linkage.rows import HOWS, join_rows

_REPEAT_ON = "for several columns, repeat the option: --on A --on B"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("left", metavar="LEFT", help=table_options.TABLE_HELP)
    parser.add_argument("right", metavar="RIGHT", nargs="?", help="the table in which to look for its rows")
    parser.add_argument("surplus", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--on",
        metavar="COLUMN",
        action="append",
        required=True,
        help="the column to compare; repeat the option to compare several as one text",
    )
    parser.add_argument(
        "--right-on", metavar="COLUMN", action="append", help="RIGHT's column, if it has another name"
    )
    parser.add_argument(
        "--threshold",
        type=options.threshold,
        default=DEFAULT_THRESHOLD,
        metavar="SCORE",
        help="the lowest score that is a match, as 0.8 or 80%% (default: %(default)s)",
    )
    parser.add_argument(
        "--top", type=_count_or_all, default=1, metavar="N", help="matches for each row, or all (default: 1)"
    )
    parser.add_argument(
        "--how",
        choices=HOWS,
        default="left",
        help="left (the default) keeps every row; inner drops those that match nothing; with two tables, "
        "anti keeps only those, and outer adds the rows of RIGHT that nothing matched",
    )
    table_options.add_no_header_option(parser)
    options.add_string_options(parser, MEASURES, DEFAULT_IGNORE)
    options.add_workers_option(parser)
    table_options.add_table_options(parser).add_argument(
        "--right-sheet", metavar="NAME", help="RIGHT's sheet, if it is not that of --sheet"
    )
    options.add_output_options(parser)


def _count_or_all(text: str) -> int | None:
    return None if text.lower() == "all" else options.count(text)


def run(args: argparse.Namespace) -> int:
    rules = JoinRules.checked(args.threshold, args.top, args.how, args.measure, args.ignore)
    if args.surplus:
        raise UsageError(f"{args.surplus[0]} would be a third table; {_REPEAT_ON}")
    if args.right is None:
        if args.right_on or args.right_sheet or args.top != 1:
            raise UsageError("--right-on, --right-sheet and --top need a second table")
        if args.how not in GROUP_HOWS:
            raise UsageError(f"--how {args.how} needs a second table")
        _group(args, rules, Output(args, [args.left]))
    elif args.left == args.right == "-":
        raise UsageError("only one table can come from standard input")
    else:
        _join(args, rules, Output(args, [args.left, args.right]))
    return 0


def _join(args: argparse.Namespace, rules: JoinRules, output: Output) -> None:
    right_on = args.right_on or args.on
    left = table_options.load_table(args, args.left, args.on)
    if fold(args.right) in map(fold, left.names) and not Path(args.right).exists():
        raise UsageError(f"{args.right} is a column, not a table; {_REPEAT_ON}")
    try:
        right = table_options.load_table(args, args.right, right_on, args.right_sheet)
    except ColumnsNotFound as error:
        if args.right_on:
            raise
        raise UsageError(error.problem, Remedy("name the one to compare with {}", "right_on")) from None
    is_anti = rules.how == "anti"
    if is_anti:
        output.expect_new_file()  # its result has LEFT's header, as the user's other tables may
    output.expect(names := left.names if is_anti else joined_names(left.names, right.names, fold))
    found = match_keys(_keys(left, args.on), _keys(right, right_on), rules, args.workers, show_progress())
    rows = join_rows(found.pairs, rules.how, len(left), len(right))
    lefts = _take(left, rows.left)
    output.write(names, lefts if is_anti else [*lefts, *_take(right, rows.right), rows.score])
    if ties := found.tie_note("top"):
        note(ties)
    matched = int(np.count_nonzero(np.bincount(found.pairs.left)))
    note(
        f"{matched:,} of {counted(len(left), 'row')} matched at {rules.threshold:g} or more; "
        f"{len(left) - matched:,} unmatched."
    )


def _group(args: argparse.Namespace, rules: JoinRules, output: Output) -> None:
    table = table_options.load_table(args, args.left, args.on)
    output.expect(names := table.names + added_names(table.names, ["group", "score"], fold))
    rows, group, score = group_keys(_keys(table, args.on), rules, args.workers, show_progress())
    output.write(names, [*_take(table, rows), group, score])
    grouped = group[~np.isnan(score)]
    matched, groups = len(grouped), int(np.count_nonzero(np.bincount(grouped)))
    note(
        f"{matched:,} of {counted(len(table), 'row')} matched at {rules.threshold:g} or more, "
        f"in {counted(groups, 'group')}; {len(table) - matched:,} unmatched."
    )


def _keys(table: Table, names: Sequence[str]) -> Column:
    return combine_keys([table.compared(table.position(name)) for name in names], names)


def _take(table: Table, rows: NDArray[np.int64]) -> list[Cells]:
    """The cells of these rows, which are missing where a row is NO_ROW."""
    matched = rows != NO_ROW
    if matched.all():
        return [cells.take(rows) for cells in table.columns]
    used, places = np.unique(rows[matched], return_inverse=True)
    rows = np.full(len(rows), len(used))
    rows[matched] = places
    return [cells.take(used).with_missing_row().take(rows) for cells in table.columns]
