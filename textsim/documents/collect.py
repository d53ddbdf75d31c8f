"""Collects the documents of a comparison from files, URLs, the rows of tables and saved corpora.

Two documents are the same if they have the same `Origin`, and then they are no match. Their ids cannot
tell: one file has many names, and every table has a row 1.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._table import ColumnsNotFound, Table, fold
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id
from textsim.errors import InputError, Note, Remedy, UsageError
from textsim.matches import SCORE_TOLERANCE, MatchArrays
from textsim.readers import Document, registry, streams
from textsim.readers.batch import read_many
from textsim.readers.discover import InputFile, find_sources
from textsim.readers.document import DocumentOptions

NOT_SAVED = -1
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")

Origin = tuple[str, str | None]
"""The real path or URL of a document's file, and the id of its row if that is a table."""


def find_sides(
    new_names: Iterable[str], old_names: Iterable[str], outputs: Iterable[str] = ()
) -> tuple[list[InputFile], list[InputFile]]:
    """The new files and the old, with none on both sides. `outputs` that lie in a folder are left out."""
    written = set(map(os.path.realpath, outputs))
    new, old = (
        {
            file.identity: file
            for file in find_sources(names)
            if not (file.in_folder and file.identity in written)
        }
        for names in (new_names, old_names)
    )
    # A shared file stays on the side that singles it out: by naming it, or else by being the smaller.
    new_count, old_count = len(new), len(old)
    for shared in new.keys() & old.keys():
        stays_old = (old[shared].in_folder, old_count) < (new[shared].in_folder, new_count)
        del (new if stays_old else old)[shared]
    return list(new.values()), list(old.values())


@dataclass
class DocumentSet:
    """One side of a comparison. `read` fills in the fields from `ids` on."""

    files: list[InputFile]
    tables: list[InputFile]
    saved: str | None  # the path of a saved corpus, which the caller loads
    text_column: str | None = None  # by default "text"
    id_column: str | None = None  # by default "id" if that can serve, or else the row number
    ids: list[Id] = field(default_factory=list)
    contents: list[Document | str] = field(default_factory=list)  # a corpus takes plain strings in bulk
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # files in folders that are no documents
    _rows_read: list[tuple[InputFile, Sequence[Id | None]]] = field(default_factory=list)
    _lone_table: str | None = None  # its name, where the ids leave that out

    @classmethod
    def of_sides(
        cls, sides: Sequence[list[InputFile]], text_column: str | None = None, id_column: str | None = None
    ) -> Iterator[DocumentSet]:
        """Tell each side's files, tables and saved corpus apart."""
        everything = [file for side in sides for file in side]
        corpora = set(filter(_is_saved_corpus, everything))
        column = "text_column" if text_column else "id_column" if id_column else None
        tables = _tables_among([file for file in everything if file not in corpora], bool(column))
        if column and not tables:
            raise UsageError("columns need a table among the inputs", Remedy("add one, or drop {}", column))
        for side in sides:
            saved = [file.name for file in side if file in corpora]
            if len(saved) > 1:
                raise UsageError(f"{saved[0]} and {saved[1]} are both saved corpora; name one")
            files = [file for file in side if file not in tables and file not in corpora]
            own_tables = [file for file in side if file in tables]
            yield cls(files, own_tables, saved[0] if saved else None, text_column, id_column)

    def read(
        self,
        read_table: Callable[[str, Sequence[str]], Table],
        encoding: str | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> list[Note]:
        """Read the files, and each table by `read_table(name, columns)`. Return what the user should know."""
        notes = []
        columns = [self.text_column or "text", *filter(None, [self.id_column])]
        # Tables first: a mistyped column name should not wait for a folder to be read.
        for file in self.tables:
            try:
                notes += self._add_table(file, read_table(file.name, columns))
            except InputError as error:
                self.failures.append(error)
            except ColumnsNotFound as error:
                if self.text_column:
                    raise
                remedy = Remedy("name the one with the documents with {}", "text_column")
                raise UsageError(error.problem, remedy) from None
        outcomes = read_many(self.files, DocumentOptions(encoding=encoding, workers=workers), progress)
        for file, outcome in zip(self.files, outcomes, strict=True):
            if outcome is None:
                self.skipped.append(file.name)
            elif isinstance(outcome, streams.LockedError):
                cause = f"{outcome.cause}; save a copy without it, and compare that"
                self.failures.append(InputError(file.name, cause))
            elif isinstance(outcome, InputError):
                self.failures.append(outcome)
            else:
                if _is_misnamed_text(file):
                    notes.append(
                        Note(f"{file.name} holds text or HTML, despite its name; a failed download, perhaps")
                    )
                self.ids.append(file.name)
                self.contents.append(outcome)
                self._rows_read.append((file, [None]))
        return notes

    def _add_table(self, file: InputFile, table: Table) -> list[Note]:
        texts = table.column(self.text_column or "text").texts.to_list()
        ids, notes = _row_ids(table, self.id_column)
        # Every table may count from 1, so a row's own id will do only if no other document joins it.
        if len(self.tables) == 1 and not (self.files or self.saved):
            self._lone_table = table.source
            self.ids += ids
        else:
            self.ids += [f"{table.source}:{id}" for id in ids]
        self.contents += [text or "" for text in texts]
        self._rows_read.append((file, ids))
        return notes

    def full_ids(self) -> list[Id]:
        """The ids under which the documents can join others: FILE:ID for every row of a table."""
        return [f"{self._lone_table}:{id}" for id in self.ids] if self._lone_table else self.ids

    def add_to(self, corpus: Corpus, progress: bool = False) -> None:
        """Add the documents under `ids`. The corpus records the table that those leave out."""
        if self.saved:
            self.check_absent_from(corpus)
        corpus.add_many(self.contents, self.ids, progress=progress)
        if self._lone_table and self.tables[0].name != "-":
            corpus.source = self.tables[0].identity

    def check_absent_from(self, corpus: Corpus) -> None:
        for id, position in zip(self.full_ids(), self.positions_in(corpus).tolist(), strict=True):
            if position != NOT_SAVED or id in corpus:
                raise UsageError(f"the corpus already has a document named {id}; rename it or leave it out")

    def positions_in(self, corpus: Corpus) -> NDArray[np.int64]:
        """For each document, the position of the one with its origin in a saved corpus, or NOT_SAVED."""
        saved = dict(self._saved_origins(corpus))
        if not saved:
            return np.full(len(self.ids), NOT_SAVED)
        return np.array([saved.get(origin, NOT_SAVED) for origin in self._origins()], np.int64)

    def _origins(self) -> Iterator[Origin]:
        for file, rows in self._rows_read:
            yield from ((file.identity, None if row is None else str(row)) for row in rows)

    def _saved_origins(self, corpus: Corpus) -> Iterator[tuple[Origin, int]]:
        """A saved id is a file's name as it was typed, or FILE:ID, or a row's id in `corpus.source`."""
        resolve = cache(lambda name: name if streams.is_url(name) else os.path.realpath(name))
        # Resolving every id would take longer than the search, so its last part must be one of ours.
        files, tables = (
            {os.path.basename(name) for file in kind for name in (file.name, file.identity)}  # noqa: PTH119
            for kind in (self.files, self.tables)
        )
        source = corpus.source if corpus.source in {table.identity for table in self.tables} else None
        for position, id in enumerate(corpus.ids):
            if source:
                yield (source, str(id)), position
            if not isinstance(id, str) or "\0" in id:
                continue
            if files and os.path.basename(id) in files:  # noqa: PTH119  (a Path for each id is slow)
                yield (resolve(id), None), position
            for table in tables:
                folder, found, row = id.partition(f"{table}:")
                if found:
                    yield (resolve(folder + table), row), position


def drop_own_matches(found: MatchArrays, saved_at: NDArray[np.int64], k: int | None) -> MatchArrays:
    """Each query's `k` best, without its own unchanged copy at `saved_at[query]`, and each pair once."""
    found = found.take((saved_at[found.left] != found.right) | (found.score < 1 - SCORE_TOLERANCE)).ordered(k)
    # To find the repeats, number each query as its saved copy, or else after all documents.
    unused = max(found.right.max(initial=0), saved_at.max()) + 1
    numbers = np.where(saved_at == NOT_SAVED, unused + np.arange(len(saved_at)), saved_at)
    return found.take(np.sort(found._replace(left=numbers[found.left]).each_pair_once()))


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
        note = Note(f"{table.source}: documents are named by row number, since in its id column {fault}")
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
