"""The two outputs of `textsim uniq`. Each refuses, before the work starts, a file that it must not write."""

import argparse
import gzip
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column, as_column
from textsim._table import Cells
from textsim._util.files import STANDARD_OUTPUT, atomic_write, names_descriptor, naming_errors
from textsim.cli.output import Output, check_target, refuse_foreign
from textsim.duplicates import NearDuplicates
from textsim.errors import UsageError
from textsim.readers import registry
from textsim.readers.streamed.base import StreamedTable
from textsim.readers.streamed.file import OTHER_PACKINGS, unpacked_suffix
from textsim.writers.values import Values

_GZIP_LEVEL = 4  # half the time of the usual 6, for a file that is a twentieth larger
_REMOVED_COLUMNS = ["file", "row", "id", "duplicate_of_file", "duplicate_of_row", "duplicate_of_id", "score"]


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    """Buffered even under PYTHONUNBUFFERED, where a write may stop short."""
    with naming_errors(STANDARD_OUTPUT), open(sys.stdout.fileno(), "wb", closefd=False) as file:
        yield file


class KeptRows:
    def __init__(self, args: argparse.Namespace, inputs: Sequence[str]) -> None:
        self._path = path = None if args.output in (None, "-") else Path(args.output)
        self.folder: Path | None = None
        """Where temporary files go. The system's own folder may be small, or held in memory."""
        if path is None:
            return
        check_target(args.output, inputs)
        if not args.force:
            refuse_foreign(path, "-o", "known to be an earlier result", lambda head: False)
        if not path.exists() or (path.is_file() and not names_descriptor(path)):
            self.folder = path.resolve().parent

    def expect(self, tables: Sequence[StreamedTable]) -> None:
        """Refuse tables that cannot make one file of this name."""
        for table in tables[1:]:
            table.check_follows(tables[0])
        for first in tables[:1]:
            if self._path is None:
                if first.format == "Parquet" and sys.stdout.isatty():
                    raise UsageError("Parquet cannot be shown on a terminal; name a file with -o")
                return
            suffix = unpacked_suffix(self._path.name)
            is_taken = registry.format_of_name(f"name{suffix}") not in (None, registry.TEXT)
            if suffix not in first.suffixes and (is_taken or suffix in (".json", *OTHER_PACKINGS)):
                raise UsageError(
                    f"rows are written unchanged, so -o must name a {first.format} file "
                    f"({' or '.join(first.suffixes[:2])}, with or without .gz), not {self._path}"
                )

    @contextmanager
    def writing(self, parts: Sequence[tuple[StreamedTable, NDArray[np.bool_]]]) -> Iterator[None]:
        """Write each table's marked rows. The file takes its name only if the block then succeeds too."""
        with atomic_write(self._path) if self._path else _standard_output() as file:
            with ExitStack() as packing:
                out = file
                if self._path and self._path.suffix.lower() == ".gz":
                    out = cast(
                        "BinaryIO", packing.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, 0))
                    )
                if parts:
                    parts[0][0].write(parts, out)
            file.flush()
            yield


class RemovedRows:
    def __init__(self, args: argparse.Namespace, inputs: Sequence[str]) -> None:
        if Path(args.removed).resolve() == Path(args.output or "-").resolve():
            raise UsageError("--removed and -o must name different files")
        settings = {"output": args.removed, "format": None, "raw": False}
        self._output = Output(argparse.Namespace(**vars(args) | settings), inputs, "--removed")
        self._output.expect(_REMOVED_COLUMNS)

    def write(self, found: NearDuplicates, sources: list[str], starts: list[int], ids: Column) -> None:
        """`starts` has the position of each source's first row, and then the number of rows in all."""

        def describe(positions: NDArray[np.int64]) -> list[Values]:
            files = np.searchsorted(starts, positions, "right") - 1
            rows = positions - np.array(starts)[files] + 1
            return [Cells(as_column(sources).take(files)), rows, Cells(ids.take(positions))]

        dropped = np.flatnonzero(~found.keep)
        own, matched = describe(dropped + starts[-1] - len(found.keep)), describe(found.duplicate_of[dropped])
        self._output.write(_REMOVED_COLUMNS, [*own, *matched, found.score[dropped]])
