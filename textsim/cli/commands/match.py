"""Examples:
  textsim match examples/shop/orders.csv examples/shop/customers.csv -o linked.csv
  textsim match examples/shop/customers.csv --report review.html
  textsim match examples/shop/customers.csv --keep-only -o clean.csv
  textsim match examples/shop/customers.csv --on name --threshold 90%

Link the rows of two tables that are the same thing, or find the duplicates in one.

With two tables, each row of LEFT is followed by its match in RIGHT and a score.
With one table, each row gets a group number, and duplicates share a group.

By default a model chooses the columns, and the score is the probability of a
match. The model compares only likely candidates, so it can miss a pair.
--threshold, --measure or --ignore switches to the exact search, which scores
how alike the --on cells are and misses no pair above the threshold.
"""

import argparse

from textsim._util.files import place_of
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
    parser.add_argument(
        "right",
        metavar="RIGHT",
        nargs="?",
        help="the table to search for LEFT's rows; leave it out to find LEFT's duplicates",
    )
    parser.add_argument("surplus", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--on",
        metavar="COLUMN",
        action="append",
        help="a column to compare; repeat the option for several (default: the model chooses)",
    )
    parser.add_argument(
        "--right-on",
        metavar="COLUMN",
        action="append",
        help="the column of RIGHT to compare, if its name differs from --on; may be repeated",
    )
    parser.add_argument(
        "--top",
        type=_count_or_all,
        default=1,
        metavar="N",
        help="how many matches to keep for each row of LEFT: a number, or all (default: 1)",
    )
    parser.add_argument(
        "--how",
        choices=HOWS,
        default="left",
        help="which rows to write: left is every row (the default), inner is those with a match, anti is "
        "those without, and outer is left plus RIGHT's unmatched rows; anti and outer need two tables",
    )
    parser.add_argument(
        "--keep-only", action="store_true", help="write one table without its duplicates, and add no columns"
    )
    table_options.add_no_header_option(parser)
    options.add_workers_option(parser)
    _add_model_options(parser.add_argument_group("the model (the default)"))
    exact = parser.add_argument_group("the exact search (needs --on, and takes none of the model's options)")
    exact.add_argument(
        "--threshold",
        type=options.threshold,
        metavar="SCORE",
        help=f"the lowest score that is a match, as 0.8 or 80%% (default: {DEFAULT_THRESHOLD})",
    )
    options.add_string_options(exact, MEASURES, DEFAULT_IGNORE)
    parser.set_defaults(measure=None, ignore=None)
    table_options.add_table_options(parser).add_argument(
        "--right-sheet", metavar="NAME", help="the sheet of RIGHT (default: the same as --sheet)"
    )
    options.add_output_options(parser)


def _add_model_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--exact",
        metavar="COLUMN",
        action="append",
        help="a column that must be equal, apart from case and spacing; may be repeated",
    )
    group.add_argument(
        "--relationship",
        type=options.choice,
        choices=list(RELATIONSHIPS),
        metavar="KIND",
        help=f"how LEFT's rows relate to RIGHT's: {', '.join(RELATIONSHIPS).replace('_', '-')} "
        "(default: auto); one-to-many keeps every match of a row, and many-to-many keeps as many as --top",
    )
    group.add_argument(
        "--min-probability",
        type=options.threshold,
        metavar="P",
        help="the lowest probability that is a match, as 0.9 or 90%% (default: 0.5)",
    )
    group.add_argument(
        "--explain",
        action="store_true",
        default=None,
        help="show how much each column speaks for the match, in bits",
    )
    group.add_argument(
        "--synonyms",
        metavar="FILE",
        help="a table whose rows list words that mean the same, such as William,Bill,Will",
    )
    group.add_argument("--report", metavar="FILE.html", help="write a page for reviewing the doubtful pairs")
    group.add_argument(
        "--decisions", metavar="FILE", help="apply the decisions that you saved from a --report page"
    )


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
        if args.output and place_of(args.output) == place_of(args.report):
            raise UsageError("-o and --report each need a file of their own")
    output = Output(args, inputs)
    if args.keep_only or args.how == "anti":
        output.expect_new_file()  # the result has LEFT's header, as the user's other tables may
    return output
