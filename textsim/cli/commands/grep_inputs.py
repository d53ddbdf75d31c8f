"""The texts that `grep` searches, read a file at a time."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textsim._table import Table
from textsim.cli.document_notes import note_reading, note_unread
from textsim.cli.table_options import STANDARD_INPUT, load_table
from textsim.errors import InputError, Note, UsageError, without_login
from textsim.readers import registry, streams
from textsim.readers.batch import Outcome, read_many
from textsim.readers.discover import InputFile, find_sources
from textsim.readers.document import Document, DocumentOptions
from textsim.readers.read import parse_document


class Text(NamedTuple):
    """A document, or a cell of a table."""

    text: str
    page_starts: tuple[int, ...] = ()
    row: int | None = None
    column: str | None = None


class Inputs:
    """The files that a call names, and what went wrong in reading them."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._options = DocumentOptions(
            encoding=args.encoding, workers=args.workers, whole_page=True, ocr=args.ocr_language or args.ocr
        )
        # A result in a searched folder would match itself. One that the shell has opened is still empty.
        result = args.output and os.path.realpath(args.output)
        self.files = [
            file
            for file in find_sources(args.sources or ["-"])
            if not (file.in_folder and not file.fault and (file.identity == result or not file.size))
        ]
        self.are_several = len(args.sources) > 1 or any(file.in_folder for file in self.files)
        self.notes: dict[Note, list[str]] = {}
        self.failures: list[InputError] = []
        self.skipped: list[str] = []

    def read(self) -> Iterator[tuple[str, Iterable[Text]]]:
        """Yield each readable file's name and texts."""
        documents = read_many([file for file in self.files if _is_document(file)], self._options)
        for file in self.files:
            name = STANDARD_INPUT if file.name == "-" else without_login(file.name)
            outcome = next(documents) if _is_document(file) else self._read_here(file)
            if isinstance(outcome, Table):
                yield name, _cells(outcome)
            elif isinstance(outcome, Document):
                for problem, remedy in outcome.notes:
                    self.notes.setdefault(Note(problem.removeprefix(f"{name}: "), remedy), []).append(name)
                yield name, [Text(outcome.text, outcome.page_starts)]
            elif outcome is None:
                self.skipped.append(name)
            else:
                self.failures.append(outcome)
        next(documents, None)  # lets the workers go

    def _read_here(self, file: InputFile) -> Outcome | Table:
        try:
            if file.name != "-":
                return load_table(self._args, file.name, ())
            data = streams.read_open_file(sys.stdin.buffer, STANDARD_INPUT)
            return parse_document(data, STANDARD_INPUT, self._options)
        except InputError as error:
            return error
        except UsageError as error:  # a doubt about one table must not stop the search of the others
            return InputError(file.name, error.problem.removeprefix(f"{file.name}: "), error.remedy)
        except ImportError as error:
            return InputError(file.name, str(error))

    def note_problems(self) -> None:
        note_reading(self)
        note_unread(self)


def _is_document(file: InputFile) -> bool:
    """CSV is searched by lines, as grep would, and a workbook as the text of all its sheets."""
    if file.fault or registry.suffix_of(file.name) in (".csv", ".tsv"):
        return True
    is_table = registry.is_named_as_table(file.name) and not registry.is_named_as_document(file.name)
    return not (is_table or file.name == "-")


def _cells(table: Table) -> Iterator[Text]:
    for row, cells in enumerate(zip(*(column.texts.to_list() for column in table.columns), strict=True), 1):
        for name, cell in zip(table.names, cells, strict=True):
            if cell:
                yield Text(cell, row=row, column=name)
