"""Loads the tables that a command is given: the options for that, and notes on what the reader chose."""

import argparse
import sys
from collections.abc import Sequence

from textsim._table import Table
from textsim.cli.output import note
from textsim.readers import streams
from textsim.readers.registry import TABLE_FORMATS, list_names
from textsim.readers.tables import TableOptions, is_separator, parse_table

TABLE_HELP = f"a {list_names(TABLE_FORMATS, 'or')} file or URL, or - for standard input"
STANDARD_INPUT = "standard input"


def separator(text: str) -> str:
    """One character, or a name for the tab, which is hard to type."""
    character = "\t" if text.lower() in ("tab", r"\t") else text
    if not is_separator(character):
        raise argparse.ArgumentTypeError(f"{text!r} is no separator; give one character, or tab")
    return character


def add_table_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The options that `load_table` reads."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--separator",
        type=separator,
        metavar="CHAR",
        help="the character between a table's cells, or tab (default: detected among , ; | and tab)",
    )
    group.add_argument(
        "--sheet",
        metavar="NAME",
        help="a workbook's sheet, by name or number from 1 (default: the first that has the columns)",
    )
    group.add_argument("--encoding", metavar="NAME", help="the encoding of text files (default: detected)")
    parser.set_defaults(no_header=False)
    return group


def add_no_header_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-header",
        action="store_true",
        help="treat the first row as data, and name the columns 1, 2 and so on",
    )


def load_table(
    args: argparse.Namespace,
    name: str,
    columns: Sequence[str],
    sheet: str | None = None,
    skip_titles: bool = False,
) -> Table:
    """Read a file, a URL or "-" as the options say. `sheet` overrules --sheet."""
    if name == "-":
        name, data = STANDARD_INPUT, streams.read_open_file(sys.stdin.buffer, STANDARD_INPUT)
    else:
        data = streams.read_bytes(name)
    options = TableOptions(
        columns, not args.no_header, sheet or args.sheet, args.encoding, args.separator, skip_titles
    )
    table = parse_table(data, name, options._replace(workers=args.workers))
    for each in table.notes:
        note(each)
    return table
