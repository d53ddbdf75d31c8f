"""Parquet, through pyarrow."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as arrow
from numpy.typing import NDArray
from pyarrow import parquet

from textsim._columns import Column, as_column
from textsim.readers.streamed.base import BATCH_ROWS, BATCH_SIZE, Batch, StreamedTable, StreamOptions, as_text
from textsim.readers.streamed.file import TableFile
from textsim.readers.tables.parquet import column_as_text, refusing_damage

_ROWS_AT_ONCE = 1024
_BUFFER_BYTES = 1 << 20  # for each column; without a buffer, a row group is read whole
_GROUP_SIZE, _GROUP_ROWS = 1 << 26, 1 << 20  # of the row groups that are written
_WRITTEN_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "LZ4"}


class ParquetTable(StreamedTable):
    format, suffixes = "Parquet", (".parquet",)

    def __init__(self, file: TableFile, options: StreamOptions) -> None:
        super().__init__(file, options)
        file.unpack()
        with self._open() as opened:
            self._schema, about = opened.schema_arrow, opened.metadata
            codec = about.row_group(0).column(0).compression if about.num_row_groups else "SNAPPY"
            self._codec = _WRITTEN_CODECS.get(codec, codec)
        names = self._schema.names
        texts, ids = self._locate(names)
        self._text_names = [names[at] for at in texts]
        self._id_names = [] if ids is None else [names[ids]]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self.file.open() as stream, refusing_damage(self.file.source):
            yield parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)

    def _read(self, columns: list[str] | None) -> Iterator[Any]:
        with self._open() as opened:
            rows, size = 1, 1
            for group in map(opened.metadata.row_group, range(opened.num_row_groups)):
                rows, size = rows + group.num_rows, size + group.total_byte_size
            height = min(max(BATCH_SIZE * rows // size, 1), _ROWS_AT_ONCE)
            yield from opened.iter_batches(height, columns=columns, use_threads=False)

    def _difference(self, other: Self) -> str | None:
        return None if self._schema.equals(other._schema) else "columns or their types"

    def batches(self) -> Iterator[Batch]:
        names = list(dict.fromkeys(self._text_names + self._id_names))
        for table in _gathered(self._read(names), BATCH_SIZE, BATCH_ROWS):
            with refusing_damage(self.file.source):
                columns = {name: _texts_of(table[name]) for name in names}
            texts = [columns[name] for name in self._text_names]
            if len(texts) > 1:
                texts = [as_column(list(map(as_text, zip(*texts, strict=True))))]
            yield Batch(
                texts[0], columns[self._id_names[0]].to_list() if self._id_names else [None] * len(table)
            )

    def _kept(self, keep: NDArray[np.bool_]) -> Iterator[Any]:
        done = 0
        for batch in self._read(None):
            # Slices work for every type, as filters do not.
            edges = np.flatnonzero(np.diff(keep[done : done + len(batch)], prepend=False, append=False))
            runs = [batch[start:stop] for start, stop in edges.reshape(-1, 2).tolist()]
            done += len(batch)
            if runs:
                yield from arrow.Table.from_batches(runs).combine_chunks().to_batches()

    @classmethod
    def write(cls, parts: Sequence[tuple[Self, NDArray[np.bool_]]], out: BinaryIO) -> None:
        first = parts[0][0]
        batches = chain.from_iterable(table._kept(keep) for table, keep in parts)
        with parquet.ParquetWriter(out, first._schema, compression=first._codec) as writer:
            for group in _gathered(batches, _GROUP_SIZE, _GROUP_ROWS):
                writer.write_table(group)


def _texts_of(column: Any) -> Column:
    if arrow.types.is_nested(column.type):
        return as_column(list(map(as_text, column.to_pylist())))
    return as_column(column_as_text(column))


def _gathered(batches: Iterable[Any], most_bytes: int, most_rows: int) -> Iterator[Any]:
    """Tables of about so many bytes or rows."""
    held, size, rows = [], 0, 0
    for batch in batches:
        held.append(batch)
        size, rows = size + batch.get_total_buffer_size(), rows + len(batch)
        if size >= most_bytes or rows >= most_rows:
            yield arrow.Table.from_batches(held)
            held, size, rows = [], 0, 0
    if held:
        yield arrow.Table.from_batches(held)
