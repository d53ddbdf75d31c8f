"""Collects the documents of a comparison from files, URLs, the rows of tables and saved corpora."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from textsim._table import ColumnsNotFound, Table, fold
from textsim.documents.ids import Id
from textsim.documents.origins import Origin, digests_of, place_of, text_of
from textsim.errors import InputError, Note, Remedy, UsageError, without_login
from textsim.readers import Document, registry, streams
from textsim.readers.batch import read_many
from textsim.readers.discover import InputFile
from textsim.readers.document import BLOCK_BREAK, DocumentOptions
from textsim.text.inputs import Content, as_document, read_texts

_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")
_MISNAMED = Note("holds text or HTML, despite its name; a failed download, perhaps")


class TableLayout(NamedTuple):
    """Where in a table the documents are, as far as the user says."""

    text_columns: Sequence[str] = ()  # by default "text"
    id_column: str | None = None  # by default "id" if that can serve, or else the row number
    sheet: str | None = None


class Side(NamedTuple):
    """What the new or the old documents are read from."""

    files: list[InputFile]
    tables: list[InputFile]
    saved: str | None  # the path of a saved corpus, which the caller loads


def sort_inputs(sides: Sequence[list[InputFile]], layout: TableLayout) -> Iterator[Side]:
    """Tell each side's files, tables and saved corpus apart."""
    everything = [file for side in sides for file in side]
    corpora = set(filter(_is_saved_corpus, everything))
    column = "text_column" if layout.text_columns else "id_column" if layout.id_column else None
    others = [file for file in everything if file not in corpora]
    tables = {file.identity for file in _tables_among(others, bool(column))}
    if column and not tables:
        raise UsageError("columns need a table among the inputs", Remedy("add one, or drop {}", column))
    for side in sides:
        saved = [file.name for file in side if file in corpora]
        if len(saved) > 1:
            raise UsageError(f"{saved[0]} and {saved[1]} are both saved corpora; name one")
        files = [file for file in side if file.identity not in tables and file not in corpora]
        yield Side(files, [file for file in side if file.identity in tables], saved[0] if saved else None)


@dataclass
class DocumentSet:
    """Documents that have been read."""

    ids: list[Id] = field(default_factory=list)
    contents: list[Content] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    table: str | None = None  # the one that they all come from, whose name the ids leave out

    def full_ids(self) -> Sequence[Id]:
        """The ids under which the documents can join others: FILE:ID for every row of a table."""
        return [f"{self.table}:{id}" for id in self.ids] if self.table else self.ids

    def texts(self) -> list[str]:
        return list(map(text_of, self.contents))

    def extend(self, ids: Iterable[Id], contents: Iterable[Content], origins: Iterable[Origin]) -> None:
        self.ids += ids
        self.contents += contents
        self.origins += origins


@dataclass
class Collector:
    """Reads the sides of a comparison, and a file that is on both only once."""

    layout: TableLayout
    read_table: Callable[[str, Sequence[str]], Table]  # from a name and the columns that it must have
    options: DocumentOptions
    progress: bool = False
    notes: dict[Note, list[str]] = field(default_factory=dict)  # each with the files that it is about
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # files in folders that are no documents
    # By identity, what has been read; None for what could not be.
    _documents: dict[str, Document | None] = field(default_factory=dict)
    _rows: dict[str, DocumentSet | None] = field(default_factory=dict)

    def read(self, side: Side) -> DocumentSet:
        # Tables first: a mistyped column name should not wait for a folder to be read.
        for file in side.tables:
            if file.identity not in self._rows:
                self._read_rows(file)
        files = [file for file in side.tables if file.identity not in self._rows] + side.files
        self._read_files([file for file in files if file.identity not in self._documents])

        tables = [rows for file in side.tables if (rows := self._rows.get(file.identity))]
        # Every table may count from 1, so a row's own id will do only if no other document joins it.
        if len(side.tables) == len(tables) == 1 and not (files or side.saved):
            return tables[0]
        found = DocumentSet()
        for rows in tables:
            found.extend(rows.full_ids(), rows.contents, rows.origins)
        read = {file: document for file in files if (document := self._documents[file.identity])}
        documents = list(read.values())
        origins = zip(digests_of(documents), (place_of(file.identity) for file in read), strict=True)
        found.extend((without_login(file.name) for file in read), documents, origins)
        return found

    def _read_files(self, files: list[InputFile]) -> None:
        for file, outcome in zip(files, read_many(files, self.options, self.progress), strict=True):
            self._documents[file.identity] = outcome if isinstance(outcome, Document) else None
            if outcome is None:
                self.skipped.append(file.name)
            elif isinstance(outcome, streams.LockedError):
                cause = f"{outcome.cause}; save a copy without it, and use that"
                self.failures.append(InputError(file.name, cause))
            elif isinstance(outcome, InputError):
                self.failures.append(outcome)
            else:
                self._note(without_login(file.name), outcome.notes)
                if _is_misnamed_text(file):
                    self._note(without_login(file.name), [_MISNAMED])

    def _note(self, source: str, notes: Iterable[Note]) -> None:
        for problem, remedy in notes:
            self.notes.setdefault(Note(problem.removeprefix(f"{source}: "), remedy), []).append(source)

    def _read_rows(self, file: InputFile) -> None:
        """Read a table into `_rows`. A workbook with no column of documents is left to be one itself."""
        text_columns, id_column, sheet = self.layout
        wanted = text_columns or ["text"]
        try:
            table = self.read_table(file.name, [*wanted, *filter(None, [id_column])])
            positions = list(dict.fromkeys(map(table.position, wanted)))
            ids, notes = _row_ids(table, id_column)
        except InputError as error:
            self.failures.append(error)
            self._rows[file.identity] = None
        except ColumnsNotFound as error:
            if text_columns:
                raise
            if id_column or sheet or not registry.is_named_as_document(file.name):
                remedy = Remedy("name the one with the documents with {}", "text_column")
                raise UsageError(error.problem, remedy) from None
        else:
            self._note(table.source, notes)
            columns = [
                read_texts(table.columns[at].texts, "texts", None, self.options).contents()
                for at in positions
            ]
            contents: list[Content] = columns[0] if len(columns) == 1 else list(map(_joined, *columns))
            # What comes through a pipe is from nowhere that a later call could name again.
            path = os.urandom(16).hex() if file.name == "-" else file.identity
            place = place_of(path, sheet and fold(sheet), fold(id_column or "id"), *map(fold, wanted))
            origins = zip(digests_of(contents), (f"{place}:{id}" for id in ids), strict=True)
            self._rows[file.identity] = DocumentSet(list(ids), contents, list(origins), table.source)


def _joined(*cells: Content) -> Document:
    """One document of a row's cells, each a block of its own."""
    text, headings = "", []
    for cell in map(as_document, cells):
        text += BLOCK_BREAK if text and cell.text else ""
        headings += [(len(text) + start, len(text) + end) for start, end in cell.headings]
        text += cell.text
    return Document(text, tuple(headings))


def _tables_among(files: list[InputFile], has_columns: bool) -> set[InputFile]:
    """A table is text too, so its name has to tell, or else the fact that columns are asked for."""
    tables = {
        file
        for file in files
        if (has_columns or not file.in_folder) and (file.name == "-" or registry.is_named_as_table(file.name))
    }
    return tables or {file for file in files if has_columns and not file.in_folder}


def _is_saved_corpus(file: InputFile) -> bool:
    return not file.in_folder and registry.format_of_head(_head(file)) is registry.CORPUS


def _is_misnamed_text(file: InputFile) -> bool:
    """Whether a file holds plain text or HTML, though it is named as a binary format."""
    is_word_html = registry.suffix_of(file.name) == ".doc"  # Word does save HTML under that name
    head = _head(file) if registry.is_named_as_binary(file.name) and not is_word_html else b""
    return bool(head) and registry.format_of_head(head) is registry.TEXT


def _head(file: InputFile) -> bytes:
    if file.size:  # a pipe has no size, and can be read only once
        with suppress(OSError), Path(file.name).open("rb") as stream:
            return stream.read(streams.HEAD_BYTES)
    return b""


def _row_ids(table: Table, column: str | None) -> tuple[Sequence[Id], list[Note]]:
    """The ids in the named column; or in one called "id", if they can serve; or else the row numbers."""
    numbers = range(1, len(table) + 1)
    if not column and list(map(fold, table.names)).count("id") != 1:
        return numbers, []
    position = table.position(column or "id")
    ids: list[Any] = table.compared(position).to_list()
    if fault := _blank_or_repeat(ids):
        if column:
            raise InputError(table.source, f"column {column!r} cannot name the documents: {fault}")
        note = Note(f"documents are named by row number, since in its id column {fault}")
        return numbers, [note]
    # A typed format's whole numbers stay numbers. A cell of CSV is text, whatever it looks like.
    is_json = table.columns[position].is_json
    typed = is_json is not None and is_json.all()
    return list(map(int, ids)) if typed and all(map(_WHOLE_NUMBER.fullmatch, ids)) else ids, []


def _blank_or_repeat(ids: list[str | None]) -> str | None:
    if len({*ids, None}) > len(ids):  # the usual case, without a loop in Python
        return None
    rows: dict[str, int] = {}
    for row, name in enumerate(ids, 1):
        if name is None:
            return f"row {row:,} is blank"
        if rows.setdefault(name, row) != row:
            return f"rows {rows[name]:,} and {row:,} are both {name!r}"
    return None
