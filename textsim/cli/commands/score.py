"""Examples:
  textsim score examples/name_pairs.csv
  textsim score people.xlsx --columns name alias --ignore case -o scored.csv

Compare two columns of a table, row by row. The result is the table with two
more columns: distance, the number of edits, and distance_similarity, a
percentage. A measure that is not an edit distance gives only the percentage.

Cells are trimmed and put in Unicode's NFC form for the comparison, but are
written back unchanged. A row with a blank cell is kept, and gets no score.
"""

import argparse
from typing import Any

import numpy as np

from textsim._columns import Column
from textsim._table import Table, added_names, fold
from textsim._util.edit_arguments import Weights, check_weights
from textsim._util.threads import map_blocks
from textsim.cli import options, table_options
from textsim.cli.output import Output, counted, note, show_progress
from textsim.errors import UsageError
from textsim.strings.metrics import METRICS, Metric, find_metric
from textsim.strings.pairwise import distances, similarities
from textsim.text.normalize import apply_ignore

_BLOCK_ROWS = 1 << 15  # few enough to stay in the cache


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help=table_options.TABLE_HELP)
    parser.add_argument(
        "--columns",
        nargs=2,
        metavar=("A", "B"),
        help="the columns to compare; needed if the table has more than two, or a title above its header",
    )
    table_options.add_no_header_option(parser)
    options.add_string_options(parser, METRICS, ignore=())
    add_weights_option(parser)
    options.add_workers_option(parser)
    table_options.add_table_options(parser)
    options.add_output_options(parser)


def add_weights_option(parser: argparse.ArgumentParser) -> None:
    def weights(text: str) -> Weights:
        try:
            return check_weights([int(part) for part in text.split(",")])
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        except ValueError:
            raise argparse.ArgumentTypeError(
                f"give three whole numbers, such as 1,1,2, not {text!r}"
            ) from None

    parser.add_argument(
        "--weights",
        type=weights,
        metavar="I,D,R",
        help="what an insertion, a deletion and a replacement cost, for levenshtein (default: 1,1,1)",
    )


def run(args: argparse.Namespace) -> int:
    metric = find_metric(args.measure, weights=args.weights)
    output = Output(args, [args.table])
    table = table_options.load_table(args, args.table, args.columns or ())
    positions = _compared_positions(table, args.columns)
    columns = map_blocks(lambda side, _: table.compared(positions[side]), 2, 1, args.workers)
    left, right = (apply_ignore(column, args.ignore) for column in columns)
    scores = score_columns(left, right, metric, args.workers)
    output.write(table.names + added_names(table.names, scores, fold), [*table.columns, *scores.values()])
    if blank := np.count_nonzero(np.isnan(scores["distance_similarity"])):
        note(f"No score for {counted(int(blank), 'row')} with a blank cell.")
    return 0


def score_columns(left: Column, right: Column, measure: Metric, workers: int | None) -> dict[str, Any]:
    """The distances, if the measure has any, and the percentages, by column name."""
    how: dict[str, Any] = {"measure": measure.name, "workers": workers, "progress": show_progress()}
    if not measure.has_distance:
        return {"distance_similarity": similarities(left, right, **how) * 100}
    weights = measure.weights if measure.name == "levenshtein" else None
    found = distances(left, right, weights=weights, **how)
    percentages = np.empty(len(found))

    def fill(start: int, stop: int) -> None:
        lengths = (column.part(start, stop).lengths() for column in (left, right))
        percentages[start:stop] = measure.percentage(np.asarray(found)[start:stop], *lengths)

    map_blocks(fill, len(found), _BLOCK_ROWS, workers)
    percentages[getattr(found, "mask", False)] = np.nan
    return {"distance": found, "distance_similarity": percentages}


def _compared_positions(table: Table, names: list[str] | None) -> list[int]:
    if names:
        return list(map(table.position, names))
    if len(table.names) != 2:
        listed = ", ".join(map(repr, table.names))
        fix = (
            "choose two with --columns"
            if len(table.names) > 2
            else "if that is a title, name the columns with --columns; if it is the header, give --separator"
        )
        raise UsageError(f"{table.source} has {counted(len(table.names), 'column')} ({listed}); {fix}")
    return [0, 1]
