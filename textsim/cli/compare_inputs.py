"""Gathers the documents of ``textsim compare``: from files and URLs, tables, or a saved corpus."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsim.cli import options
from textsim.cli.output import note, show_progress
from textsim.documents.store import is_saved_corpus
from textsim.errors import InputError
from textsim.readers import Document
from textsim.readers.batch import read_many
from textsim.readers.folders import Source
from textsim.readers.sources import is_url, suffix_of

if TYPE_CHECKING:
    from textsim.documents.corpus import Corpus
    from textsim.readers.tables import Table

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")


@dataclass
class Inputs:
    """One side of a comparison. A table's cells stay strings, which a corpus takes in bulk."""

    files: list[Source]
    tables: list[Source]
    saved: str | None
    ids: list[str | int] = field(default_factory=list)
    contents: list[Document | str] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @classmethod
    def sorted_from(cls, args: argparse.Namespace, *sides: list[Source]) -> Iterator[Inputs]:
        """Tell each side's files, tables and saved corpus apart."""
        everything = [source for side in sides for source in side]
        corpora = set(filter(_is_saved_corpus, everything))
        tables = _tables_among([source for source in everything if source not in corpora], args)
        for side in sides:
            saved = [source.name for source in side if source in corpora]
            if len(saved) > 1:
                raise ValueError(f"{saved[0]} and {saved[1]} are both saved corpora; name one")
            files = [source for source in side if source not in tables and source not in corpora]
            yield cls(files, [source for source in side if source in tables], saved[0] if saved else None)

    def read(self, args: argparse.Namespace) -> None:
        # Every table may count from 1, so a row's id will do only if no other joins it in a corpus.
        alone = len(self.tables) == 1 and not (self.files or self.saved or (args.against and args.save))
        # Tables first: a mistyped column name should not wait for a folder to be read.
        for source in self.tables:
            try:
                self._add_table(_load_table(source.name, args), args, alone)
            except InputError as error:
                self.failures.append(error)
        outcomes = read_many(self.files, args.encoding, args.workers, show_progress())
        for source, outcome in zip(self.files, outcomes, strict=True):
            if outcome is None:
                self.skipped.append(source.name)
            elif isinstance(outcome, InputError):
                self.failures.append(outcome)
            else:
                self.ids.append(source.name)
                self.contents.append(outcome)

    def _add_table(self, table: Table, args: argparse.Namespace, alone: bool) -> None:
        texts = table.cells(args.text_column or "text")
        ids: Sequence[str | int] = _row_ids(table, args.id_column) or range(1, len(table) + 1)
        self.ids += ids if alone else [f"{table.source}:{row_id}" for row_id in ids]
        self.contents += [text or "" for text in texts]

    def check_unknown_to(self, corpus: Corpus) -> None:
        for name in filter(corpus.__contains__, self.ids if len(corpus) else ()):
            raise ValueError(
                f"the saved corpus already has a document named {name}; rename it or leave it out"
            )

    def add_to(self, corpus: Corpus) -> None:
        self.check_unknown_to(corpus)
        corpus.add_many(self.contents, self.ids, progress=show_progress())


def _tables_among(sources: list[Source], args: argparse.Namespace) -> set[Source]:
    """A table is text too, so here its name has to tell, or else the options."""
    asked = bool(args.text_column or args.id_column)
    tables = {
        source for source in sources if (asked or not source.in_folder) and _is_named_as_table(source.name)
    }
    if asked and not tables:
        tables = {source for source in sources if not source.in_folder}
        if not tables:
            raise ValueError("--text-column and --id-column need a table among the inputs")
    return tables


def _is_named_as_table(name: str) -> bool:
    path = re.split("[?#]", name)[0] if is_url(name) else name
    return name == "-" or suffix_of(path.lower().removesuffix(".gz")) in _TABLE_SUFFIXES


def _is_saved_corpus(source: Source) -> bool:
    if source.size and not source.in_folder:  # a pipe has no size, and can be read only once
        with suppress(OSError), Path(source.name).open("rb") as file:
            return is_saved_corpus(file.read(64))
    return False


def _load_table(name: str, args: argparse.Namespace) -> Table:
    from textsim.readers.tables import parse_table
    from textsim.readers.tables.table import ColumnsNotFound

    columns = [args.text_column or "text", *filter(None, [args.id_column])]
    try:
        if not is_url(name):
            return options.load_table(args, name, columns)
        from textsim.readers.web import download

        data, _ = download(name)
        return parse_table(
            data, name, columns, sheet=args.sheet, encoding=args.encoding, separator=args.separator
        )
    except ColumnsNotFound as error:
        if args.text_column:
            raise
        raise ValueError(f"{error}; name the one with the documents with --text-column") from None


def _row_ids(table: Table, column: str | None) -> Sequence[str | int] | None:
    """The ids in the named column, or in one called "id" if they can serve."""
    from textsim.readers.tables.table import JsonText, fold

    if column is None and list(map(fold, table.names)).count("id") != 1:
        return None
    ids: list[Any] = table.values(column or "id")
    fault = _why_unfit(ids)
    if fault and column:
        raise InputError(table.source, f"column {column!r} cannot name the documents: {fault}")
    if fault:
        note(f"{table.source}: documents are named by row number, since in its id column {fault}")
    if fault:
        return None
    # A typed format's whole numbers stay numbers. A cell of CSV is text, whatever it looks like.
    typed = all(isinstance(cell, JsonText) for cell in table.columns[table.position(column or "id")])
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
