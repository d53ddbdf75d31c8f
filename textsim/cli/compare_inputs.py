"""Gathers the documents of ``textsim compare``: from files and URLs, tables, or a saved corpus."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsim._table import ColumnsNotFound, Table, fold
from textsim.cli import table_options
from textsim.cli.output import note, show_progress
from textsim.errors import InputError, UsageError
from textsim.readers import Document, streams
from textsim.readers.batch import read_many
from textsim.readers.discover import InputFile, find_sources
from textsim.readers.read import is_url
from textsim.readers.registry import signature, suffix_of

if TYPE_CHECKING:
    from textsim.documents.corpus import Corpus

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")
_NEVER_TEXT_SUFFIXES = {".pdf", ".docx", ".odt"}  # Word does save HTML as .doc

Place = tuple[str, str | None]
"""The identity of a file or URL, and the id of a row if it is a table."""


def find_sides(args: argparse.Namespace) -> tuple[list[InputFile], list[InputFile]]:
    """The new sources and the old. No file is on both sides, where it would be its own match."""
    # What an earlier run wrote into a folder is no document of that folder.
    targets = {os.path.realpath(name) for name in (args.output, args.save, args.report) if name}
    new, old = (
        {
            each.identity: each
            for each in find_sources(names)
            if not (each.in_folder and each.identity in targets)
        }
        for names in (args.sources, args.against)
    )
    # The side that singles a file out keeps it: by naming it outright, or else by being the smaller.
    new_count, old_count = len(new), len(old)
    for shared in new.keys() & old.keys():
        stays_old = (old[shared].in_folder, old_count) < (new[shared].in_folder, new_count)
        del (new if stays_old else old)[shared]
    return list(new.values()), list(old.values())


@dataclass
class Inputs:
    """One side of a comparison. A table's cells stay strings, which a corpus takes in bulk."""

    files: list[InputFile]
    tables: list[InputFile]
    saved: str | None
    ids: list[str | int] = field(default_factory=list)
    contents: list[Document | str] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    _origins: list[tuple[InputFile, Sequence[str | int | None]]] = field(default_factory=list)

    @classmethod
    def sorted_from(cls, args: argparse.Namespace, *sides: list[InputFile]) -> Iterator[Inputs]:
        """Tell each side's files, tables and saved corpus apart."""
        everything = [source for side in sides for source in side]
        corpora = set(filter(_is_saved_corpus, everything))
        tables = _tables_among([source for source in everything if source not in corpora], args)
        for side in sides:
            saved = [source.name for source in side if source in corpora]
            if len(saved) > 1:
                raise UsageError(f"{saved[0]} and {saved[1]} are both saved corpora; name one")
            files = [source for source in side if source not in tables and source not in corpora]
            yield cls(files, [source for source in side if source in tables], saved[0] if saved else None)

    @property
    def _is_one_table(self) -> bool:
        """Every table may count from 1, so a row's own id will do only if no other document joins it."""
        return len(self.tables) == 1 and not (self.files or self.saved)

    @property
    def full_ids(self) -> list[str | int]:
        """The ids under which the documents can join others."""
        if not self._is_one_table:
            return self.ids
        name = self.tables[0].name
        return [f"{table_options.STANDARD_INPUT if name == '-' else name}:{row_id}" for row_id in self.ids]

    def read(self, args: argparse.Namespace) -> None:
        # Tables first: a mistyped column name should not wait for a folder to be read.
        for source in self.tables:
            try:
                self._add_table(source, _load_table(source.name, args), args)
            except InputError as error:
                self.failures.append(error)
        outcomes = read_many(self.files, args.encoding, args.workers, show_progress())
        for source, outcome in zip(self.files, outcomes, strict=True):
            if outcome is None:
                self.skipped.append(source.name)
            elif isinstance(outcome, InputError):
                self.failures.append(_with_remedy(outcome))
            else:
                if _is_misnamed_text(source):
                    note(f"{source.name} holds text or HTML, despite its name; a failed download, perhaps.")
                self.ids.append(source.name)
                self.contents.append(outcome)
                self._origins.append((source, [None]))

    def _add_table(self, source: InputFile, table: Table, args: argparse.Namespace) -> None:
        texts = table.column(args.text_column or "text").texts.to_list()
        ids: Sequence[str | int] = _row_ids(table, args.id_column) or range(1, len(table) + 1)
        self.ids += ids if self._is_one_table else [f"{table.source}:{row_id}" for row_id in ids]
        self.contents += [text or "" for text in texts]
        self._origins.append((source, ids))

    def places(self) -> Iterator[Place]:
        for source, row_ids in self._origins:
            yield from ((source.identity, None if row is None else str(row)) for row in row_ids)

    @staticmethod
    def check_unknown_to(corpus: Corpus, ids: list[str | int]) -> None:
        for name in filter(corpus.__contains__, ids if len(corpus) else ()):
            raise UsageError(
                f"the saved corpus already has a document named {name}; rename it or leave it out"
            )

    def add_to(self, corpus: Corpus, ids: list[str | int]) -> None:
        self.check_unknown_to(corpus, ids)
        corpus.add_many(self.contents, ids, progress=show_progress())
        if self._is_one_table and ids is self.ids and self.tables[0].name != "-":
            corpus.source = self.tables[0].identity


def _tables_among(sources: list[InputFile], args: argparse.Namespace) -> set[InputFile]:
    """A table is text too, so here its name has to tell, or else the options."""
    asked = bool(args.text_column or args.id_column)
    tables = {
        source for source in sources if (asked or not source.in_folder) and _is_named_as_table(source.name)
    }
    if asked and not tables:
        tables = {source for source in sources if not source.in_folder}
        if not tables:
            raise UsageError("--text-column and --id-column need a table among the inputs")
    return tables


def _is_named_as_table(name: str) -> bool:
    path = re.split("[?#]", name)[0] if is_url(name) else name
    return name == "-" or suffix_of(path.lower().removesuffix(".gz")) in _TABLE_SUFFIXES


def _is_saved_corpus(source: InputFile) -> bool:
    return not source.in_folder and signature(_head(source)) == "corpus"


def _is_misnamed_text(source: InputFile) -> bool:
    head = suffix_of(source.name) in _NEVER_TEXT_SUFFIXES and _head(source)
    return bool(head and signature(head) == "text")


def _head(source: InputFile) -> bytes:
    if source.size:  # a pipe has no size, and can be read only once
        with suppress(OSError), Path(source.name).open("rb") as file:
            return file.read(streams.HEAD_BYTES)
    return b""


def _with_remedy(error: InputError) -> InputError:
    if error.cause.endswith("locked with a password"):
        return InputError(error.source, f"{error.cause}; save a copy without it, and compare that")
    return error


def _load_table(name: str, args: argparse.Namespace) -> Table:
    columns = [args.text_column or "text", *filter(None, [args.id_column])]
    try:
        return table_options.load_table(args, name, columns)
    except ColumnsNotFound as error:
        if args.text_column:
            raise
        raise UsageError(f"{error}; name the one with the documents with --text-column") from None


def _row_ids(table: Table, column: str | None) -> Sequence[str | int] | None:
    """The ids in the named column, or in one called "id" if they can serve."""
    if column is None and list(map(fold, table.names)).count("id") != 1:
        return None
    position = table.position(column or "id")
    ids: list[Any] = table.compared(position).to_list()
    fault = _why_unfit(ids)
    if fault and column:
        raise InputError(table.source, f"column {column!r} cannot name the documents: {fault}")
    if fault:
        note(f"{table.source}: documents are named by row number, since in its id column {fault}")
        return None
    # A typed format's whole numbers stay numbers. A cell of CSV is text, whatever it looks like.
    is_json = table.columns[position].is_json
    typed = is_json is not None and is_json.all()
    return list(map(int, ids)) if typed and all(map(_WHOLE_NUMBER.fullmatch, ids)) else ids


def _why_unfit(ids: list[str | None]) -> str | None:
    if len({*ids, None}) > len(ids):
        return None
    rows: dict[str, int] = {}
    for row, name in enumerate(ids, 1):
        if name is None:
            return f"row {row:,} is blank"
        if rows.setdefault(name, row) != row:
            return f"rows {rows[name]:,} and {row:,} are both {name!r}"
    return None
