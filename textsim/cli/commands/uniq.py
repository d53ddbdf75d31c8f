"""Examples:
  textsim uniq crawl/*.jsonl.gz -o clean.jsonl.gz --removed removed.csv
  textsim uniq posts.parquet --text-column body --threshold 0.7 -o clean.parquet
  textsim uniq train.jsonl --against test.jsonl -o train_clean.jsonl

Remove the rows of a large table whose text nearly repeats an earlier row's.

Texts are compared by their runs of five words, ignoring case and punctuation.
The kept rows are written unchanged, in the format that they came in. The files
are read twice, so they can be larger than memory.
"""

import argparse
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from textsim._backend import kernels
from textsim._table import ColumnsNotFound
from textsim._util.progress import progress_bar
from textsim.cli import options, table_options
from textsim.cli.commands.uniq_outputs import KeptRows, RemovedRows
from textsim.cli.output import counted, note, show_progress
from textsim.duplicates.search import check_settings, find_duplicates
from textsim.duplicates.store import ShingleStore
from textsim.errors import InputError, Remedy, UsageError
from textsim.readers.discover import find_sources
from textsim.readers.registry import is_named_as_table
from textsim.readers.streamed import open_table
from textsim.readers.streamed.base import StreamedTable, StreamOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="JSON Lines, Parquet or CSV files, gzipped or not; folders of them; or - for standard input",
    )
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="remove only the rows that are near a row of these files, such as a test set; "
        "their format may differ from the inputs'",
    )
    parser.add_argument(
        "--threshold",
        type=options.threshold,
        default=0.8,
        metavar="SCORE",
        help="remove a row from this score on; the score is the runs that both texts have, "
        "divided by the runs that either has (default: 0.8)",
    )
    parser.add_argument(
        "--words",
        type=options.count,
        default=5,
        metavar="N",
        help="how many words make a run, from 1 to 100; lower it for short texts (default: 5)",
    )
    options.add_workers_option(parser)

    group = parser.add_argument_group("input")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="the column with the texts; repeat it to join several. "
        "If a cell is a list or an object, the values in it are used (default: text)",
    )
    group.add_argument("--id-column", metavar="NAME", help="the column of ids for --removed (default: id)")
    group.add_argument(
        "--separator",
        type=table_options.separator,
        metavar="CHAR",
        help="what separates the cells of a CSV file (default: detected)",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        help="the encoding of text files (default: detected from the first megabyte)",
    )

    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="a new file for the kept rows, gzipped if its name ends in .gz (default: standard output)",
    )
    group.add_argument(
        "--removed",
        metavar="FILE",
        help="list each removed row with the row that it repeats, in the format of FILE's extension. "
        "Rows count from 1 in each file, without headers and blank lines",
    )
    group.add_argument(
        "--force", action="store_true", help="let an output replace any file that is not an input"
    )


def run(args: argparse.Namespace) -> int:
    if not args.inputs:
        raise UsageError(f"name the files to clean{' before --against' if args.against else ''}")
    threshold, width = check_settings(args.threshold, args.words)
    inputs, against = _table_files(args.inputs), _table_files(args.against)
    if both := [name for path, name in against.items() if path in inputs]:
        raise UsageError(f"{both[0]} is also after --against, so all its rows would be removed")
    names = [*inputs.values(), *against.values()]
    kept = KeptRows(args, names)
    removed = RemovedRows(args, names) if args.removed else None
    reading = StreamOptions(
        args.text_column or ["text"],
        args.id_column,
        bool(removed),
        args.encoding,
        args.separator,
        kept.folder,
    )
    with ExitStack() as temporary:
        tables, others = (_open_tables(files.values(), reading, temporary) for files in (inputs, against))
        kept.expect(tables)
        store = ShingleStore(width, args.workers, temporary.enter_context(TemporaryFile(dir=kept.folder)))
        ids = kernels.table_cells.Packer()
        starts = [0]
        with progress_bar(None, "Reading" if show_progress() else None) as advance:
            for table in others + tables:
                for batch in table.batches():
                    store.add(batch.texts)
                    ids.extend(batch.ids if removed else ())
                    advance(len(batch.texts))
                starts.append(store.text_count)
        first = starts[len(others)]
        found = find_duplicates(store, threshold, first if against else None, args.workers, show_progress())
        del store
        keeps = np.split(found.keep, np.array(starts[len(others) + 1 : -1], np.int64) - first)
        with kept.writing(list(zip(tables, keeps, strict=False))):
            if removed:
                removed.write(found, [table.file.source for table in others + tables], starts, ids.column())
    total, left = len(found.keep), int(found.keep.sum())
    note(f"Kept {left:,} of {counted(total, 'row')}, and removed {counted(total - left, 'near-duplicate')}.")
    return 0


def _table_files(names: Sequence[str]) -> dict[str, str]:
    """The files that are named and the tables in the folders, each once, by real path."""
    files: dict[str, str] = {}
    for name in names:
        found = [name]
        if name != "-" and Path(name).is_dir():
            listed = find_sources([name])
            found = [file.name for file in listed if file.fault or _is_named_as_streamed(file.name)]
        if not found:
            raise InputError(name, "holds no JSON Lines, Parquet or CSV file")
        for each in found:
            files.setdefault(os.path.realpath(each), each)
    return files


def _is_named_as_streamed(name: str) -> bool:
    """In a folder, a plain .json file is more likely to describe the data than to hold it."""
    return is_named_as_table(name) or name.lower().endswith(".json.gz")


def _open_tables(names: Iterable[str], reading: StreamOptions, temporary: ExitStack) -> list[StreamedTable]:
    tables = []
    for name in names:
        try:
            table = open_table(name, reading, temporary)
        except ColumnsNotFound as error:
            if reading.text_columns != ["text"] or reading.id_column:
                raise
            raise UsageError(
                error.problem, Remedy("name the one with the texts with {}", "text_column")
            ) from None
        for each in table.notes if table else [f"{name} is empty."]:
            note(each)
        tables += [table] if table else []
    return tables
