"""The documents that `compare` and `copies` read: the options for that, and which input is on which side."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textsim.cli import options, table_options
from textsim.cli.document_outputs import Targets
from textsim.cli.output import show_progress
from textsim.documents.collect import Collector, DocumentSet, Side, TableLayout, sort_inputs
from textsim.errors import UsageError
from textsim.readers.discover import InputFile, find_sources
from textsim.text.tokenizer import Tokenizer, reading_options

RULES = """\
how inputs are read:
  A folder is read with its subfolders and links, in order of name. Names that
  start with . or ~$ are skipped. So are files of unknown kinds, and textsim's
  own reports and saved corpora. A zip archive or a mailbox counts as a folder.
  An input that cannot be read is named at the end, and the exit status is 1.

  Each row of a table is a document. A table is - (standard input) or a file
  named .csv, .tsv, .jsonl, .ndjson, .xlsx, .xlsm, .xls, .ods or .parquet, with
  or without .gz. In a folder, a CSV file or a workbook is one document unless
  you give --text-column or --id-column. So is a workbook that you name, if it
  has no "text" column. If you give either option and no input is named like a
  table, the files that you name are read as tables. Where rows are compared
  with other documents, their ids are FILE:ID."""


class Inputs(NamedTuple):
    new: Side | None  # what stands before --against
    old: Side  # what stands after it, or else everything
    files: list[InputFile]  # of both


def add_inputs(parser: argparse.ArgumentParser, against_help: str) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="PATH_OR_URL",
        help="files, folders, zip archives, mailboxes, URLs or tables; - reads a table from standard input",
    )
    parser.add_argument(
        "--against", nargs="+", action="extend", default=[], metavar="PATH", help=against_help
    )


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """The options that `make_collector` reads."""
    options.add_ocr_options(parser)
    options.add_workers_option(parser)

    group = parser.add_argument_group("tables of documents")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="the column that holds the documents; repeat it to join several columns (default: text)",
    )
    group.add_argument(
        "--id-column",
        metavar="NAME",
        help="the column that names the documents (default: id if its values are distinct, or else the row"
        " number, from 1)",
    )
    table_options.add_table_options(parser)


def find_inputs(args: argparse.Namespace, targets: Targets, set_aside: Sequence[InputFile] = ()) -> Inputs:
    """The files that the call names, but for its own earlier outputs and those `set_aside`."""
    if args.against and not args.sources:
        raise UsageError("name the new documents before --against")
    if not args.sources:
        raise UsageError("name the files, folders or URLs to compare")
    aside = {file.identity for file in set_aside}
    before, after = (
        [file for file in targets.leave_out(find_sources(names)) if file.identity not in aside]
        for names in (args.sources, args.against)
    )
    new, old = sort_inputs([before, after], _layout(args))
    if args.against and new.saved:
        raise UsageError(f"{new.saved} is a saved corpus; name it after --against")
    return Inputs(new, old, before + after) if args.against else Inputs(None, new, before)


def make_collector(args: argparse.Namespace, tokenizer: Tokenizer) -> Collector:
    """`tokenizer` says how much of a web page counts."""
    reading = reading_options(tokenizer)._replace(
        encoding=args.encoding, workers=args.workers, ocr=args.ocr_language or args.ocr
    )
    return Collector(_layout(args), partial(table_options.load_table, args), reading, show_progress())


def _layout(args: argparse.Namespace) -> TableLayout:
    return TableLayout(args.text_column, args.id_column, args.sheet)


def has_work(
    args: argparse.Namespace,
    collector: Collector,
    new: DocumentSet | None,
    old_count: int,
    one_will_do: bool = False,
) -> bool:
    """Too few documents are a wrong call, unless the others failed to be read."""
    if new and not (new.ids and old_count):
        lack = f"no document {'after' if new.ids else 'before'} --against"
    elif not old_count:
        lack = "no document"
    elif old_count == 1 and not (new or one_will_do):
        twice = len(args.sources) > len(set(map(os.path.realpath, args.sources)))
        cause = "one file is named twice" if twice else "if it is a table of documents, give --text-column"
        lack = f"1 document; {cause}"
    else:
        return True
    if not collector.failures:
        raise UsageError(f"nothing to compare: found {lack}")
    return False
