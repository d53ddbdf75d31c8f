"""Link the rows of two tables that are the same thing, or group the duplicates in one.

With two tables, each row of LEFT is followed by its match in RIGHT. With one, each row gets a group number.
A model chooses the columns and learns from them, and the score is its probability. Its search is approximate.
Any of --threshold, --measure and --ignore asks instead for the exact search for similar text in --on.

examples:
  textsim match examples/orders.csv examples/customers.csv --report review.html
  textsim match examples/orders.csv --on customer --keep-only
  textsim match people.xlsx --on "given name" --on surname --measure jaro_winkler --threshold 90%
"""

import argparse
import os

from textsim.cli import options, table_options
from textsim.cli.commands import match_exact, match_model
from textsim.cli.commands.match_tables import REPEAT_ON, load_tables
from textsim.cli.output import Output, check_own_target
from textsim.errors import UsageError
from textsim.linkage.keys import DEFAULT_IGNORE, DEFAULT_THRESHOLD, GROUP_HOWS, MEASURES
from textsim.linkage.rows import HOWS
from textsim.linkage.scoring import RELATIONSHIPS

# Each is None unless it is given.
_EXACT_OPTIONS = ("threshold", "measure", "ignore")
_MODEL_OPTIONS = ("exact", "relationship", "min_probability", "explain", "synonyms", "decisions", "report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("left", metavar="LEFT", help=table_options.TABLE_HELP)
    parser.add_argument("right", metavar="RIGHT", nargs="?", help="the table in which to look for its rows")
    parser.add_argument("surplus", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--on",
        metavar="COLUMN",
        action="append",
        help="a column to compare; repeat the option for several (default: all that help)",
    )
    parser.add_argument(
        "--right-on", metavar="COLUMN", action="append", help="RIGHT's column, if it has another name"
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
    parser.add_argument(
        "--keep-only", action="store_true", help="write one row of each group, in the table's own columns"
    )
    table_options.add_no_header_option(parser)
    options.add_workers_option(parser)
    _add_model_options(parser.add_argument_group("the model"))
    exact = parser.add_argument_group("the exact search, which any of these chooses")
    exact.add_argument(
        "--threshold",
        type=options.threshold,
        metavar="SCORE",
        help=f"the lowest score that is a match, as 0.8 or 80%% (default: {DEFAULT_THRESHOLD})",
    )
    options.add_string_options(exact, MEASURES, DEFAULT_IGNORE)
    parser.set_defaults(measure=None, ignore=None)
    table_options.add_table_options(parser).add_argument(
        "--right-sheet", metavar="NAME", help="RIGHT's sheet, if it is not that of --sheet"
    )
    options.add_output_options(parser)


def _add_model_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--exact", metavar="COLUMN", action="append", help="a column that must be equal; may be repeated"
    )
    group.add_argument(
        "--relationship",
        type=options.choice,
        choices=list(RELATIONSHIPS),
        metavar="KIND",
        help=f"LEFT's rows to RIGHT's: {', '.join(RELATIONSHIPS).replace('_', '-')} (default: auto)",
    )
    group.add_argument(
        "--min-probability",
        type=options.threshold,
        metavar="P",
        help="the lowest probability that is a match, as 0.9 or 90%% (default: 0.5)",
    )
    group.add_argument("--explain", action="store_true", default=None, help="add each column's evidence")
    group.add_argument("--synonyms", metavar="FILE", help="a table in which each row lists equivalents")
    group.add_argument("--report", metavar="FILE.html", help="write a page for reviewing the doubtful pairs")
    group.add_argument("--decisions", metavar="FILE", help="obey the decisions that such a page saved")


def _count_or_all(text: str) -> int | None:
    return None if text.lower() == "all" else options.count(text)


def run(args: argparse.Namespace) -> int:
    _check_tables(args)
    search = match_exact if _is_exact(args) else match_model
    output = _check_outputs(args)
    search.run(args, load_tables(args), output)
    return 0


def _check_tables(args: argparse.Namespace) -> None:
    if args.surplus:
        raise UsageError(f"{args.surplus[0]} would be a third table; {REPEAT_ON}")
    if args.right is None:
        if args.right_on or args.right_sheet or args.relationship or args.top != 1:
            raise UsageError("--right-on, --right-sheet, --relationship and --top need a second table")
        if args.how not in GROUP_HOWS:
            raise UsageError(f"--how {args.how} needs a second table")
        if args.keep_only and (args.explain or args.how != "left"):
            raise UsageError("--keep-only writes one row of every group, so it takes no --how or --explain")
    elif args.keep_only:
        raise UsageError("--keep-only is for one table; for the rows that RIGHT lacks, give --how anti")
    elif args.left == args.right == "-":
        raise UsageError("only one table can come from standard input")
    elif args.relationship == "one_to_many" and args.top not in (1, None):
        raise UsageError("--relationship one-to-many keeps every match of a left row, so it takes no --top")
    elif args.right_on and not args.on:
        raise UsageError("--right-on needs --on, for LEFT's column")


def _is_exact(args: argparse.Namespace) -> bool:
    exact, model = (
        [f"--{name.replace('_', '-')}" for name in names if getattr(args, name) is not None]
        for names in (_EXACT_OPTIONS, _MODEL_OPTIONS)
    )
    if exact and model:
        hint = "; the model's cut-off is --min-probability" * (args.threshold is not None)
        raise UsageError(f"{model[0]} is for the model, but {exact[0]} asks for the exact search{hint}")
    if exact and not args.on:
        raise UsageError(f"{exact[0]} asks for the exact search, which needs --on COLUMN")
    return bool(exact)


def _check_outputs(args: argparse.Namespace) -> Output:
    inputs = [name for name in (args.left, args.right, args.synonyms, args.decisions) if name]
    if args.report is not None:
        check_own_target(args.report, inputs, "--report", "report", args.force)
        if args.output and os.path.realpath(args.output) == os.path.realpath(args.report):
            raise UsageError("-o and --report each need a file of their own")
    output = Output(args, inputs)
    if args.keep_only or args.how == "anti":
        output.expect_new_file()  # the result has LEFT's header, as the user's other tables may
    return output
