"""Gathers the documents of ``textsim compare``: from files and URLs, tables, or a saved corpus."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from textsim.cli import options
from textsim.cli.output import note, show_progress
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

    ids: list[str | int] = field(default_factory=list)
    contents: list[Document | str] = field(default_factory=list)
    saved: str | None = None
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, args: argparse.Namespace, *sides: list[Source]) -> list[Inputs]:
        """Read each side's sources."""
        tables = _tables_among([source for side in sides for source in side], args)
        return [cls._read_side(args, side, tables) for side in sides]

    @classmethod
    def _read_side(cls, args: argparse.Namespace, sources: list[Source], tables: set[Source]) -> Inputs:
        inputs = cls()
        saved = [source for source in sources if _is_saved_corpus(source)]
        if len(saved) > 1:
            raise ValueError(f"{saved[0].name} and {saved[1].name} are both saved corpora; name one")
        inputs.saved = saved[0].name if saved else None
        # Tables first: a mistyped column name should not wait for a folder to be read.
        for source in filter(tables.__contains__, sources):
            try:
                inputs._add_table(_load_table(source.name, args), args, alone=len(sources) == 1)
            except InputError as error:
                inputs.failures.append(error)
        files = [source for source in sources if source not in tables and source not in saved]
        outcomes = read_many(files, args.encoding, args.workers, show_progress())
        for source, outcome in zip(files, outcomes, strict=True):
            if outcome is None:
                inputs.skipped.append(source.name)
            elif isinstance(outcome, InputError):
                inputs.failures.append(outcome)
            else:
                inputs.ids.append(source.name)
                inputs.contents.append(outcome)
        return inputs

    def _add_table(self, table: Table, args: argparse.Namespace, alone: bool) -> None:
        texts = table.cells(args.text_column or "text")
        ids: Sequence[str | int] = _row_ids(table, args.id_column) or range(1, len(table) + 1)
        # Several tables may each count from 1.
        self.ids += ids if alone else [f"{table.source}:{row_id}" for row_id in ids]
        self.contents += [text or "" for text in texts]

    def add_to(self, corpus: Corpus) -> None:
        corpus.add_many(self.contents, self.ids, progress=show_progress())


def _tables_among(sources: list[Source], args: argparse.Namespace) -> set[Source]:
    """A table is text too, so here its name has to tell, or else the options."""
    asked = bool(args.text_column or args.id_column)
    tables = {
        source for source in sources if (asked or not source.in_folder) and _is_named_as_table(source.name)
    }
    if asked and not tables:
        tables = {source for source in sources if not source.in_folder and not _is_saved_corpus(source)}
        if not tables:
            raise ValueError("--text-column and --id-column need a table among the inputs")
    return tables


def _is_named_as_table(name: str) -> bool:
    path = re.split("[?#]", name)[0] if is_url(name) else name
    return name == "-" or suffix_of(path.lower().removesuffix(".gz")) in _TABLE_SUFFIXES


def _is_saved_corpus(source: Source) -> bool:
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
