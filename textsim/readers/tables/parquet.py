"""Parquet, through pyarrow. Every value becomes the text that a CSV of it would hold."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as arrow
from pyarrow import compute, parquet

from textsim._columns import as_column
from textsim._table import Cells, Stored, Table, check_size
from textsim._util.resource_limits import read_within_allowance, table_memory
from textsim.errors import InputError
from textsim.readers.tables import TableOptions
from textsim.readers.tables.parquet_size import check_unpacked, safe_batch_rows

_BATCH_CELLS = 1 << 17  # between two chances for Ctrl-C


def _as_hex_or_plain(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


_NESTED = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_hex_or_plain)


def parse_parquet(data: bytes, source: str, options: TableOptions) -> Table:
    # Arrow buffers leave the worker much faster than cells would.
    table = read_within_allowance(_read_arrow, data, source, more_memory=table_memory(len(data)))
    check_size(source, table.num_rows, table.num_columns)
    columns, size = [], 0
    with refusing_damage(source):
        for column in table.columns:
            text = column_as_text(column)
            check_unpacked(source, size := size + text.nbytes)  # digits take more room than numbers
            columns.append(_cells(column, text))
    return Table(source, table.column_names, columns)


def _read_arrow(data: bytes, source: str) -> Any:
    with refusing_damage(source):
        file = parquet.ParquetFile(arrow.BufferReader(data))
        about, schema = file.metadata, file.schema_arrow
        height = min(max(_BATCH_CELLS // max(len(schema), 1), 1024), safe_batch_rows(data, about, source))
        batches, size = [], 0
        for batch in file.iter_batches(height, use_threads=False):
            batches.append(batch)
            check_unpacked(source, size := size + batch.nbytes)
        return arrow.Table.from_batches(batches, schema)


@contextmanager
def refusing_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(source, f"not a Parquet file that can be read ({error})") from None


def column_as_text(column: Any) -> Any:
    """A column of bytes is text if all are UTF-8, and otherwise hexadecimal."""
    try:
        chunks = list(map(_as_text, column.chunks))
    except (arrow.ArrowInvalid, arrow.ArrowNotImplementedError):
        chunks = [_spelled(values, _as_hex_or_plain) for values in column.chunks]
    return arrow.chunked_array(chunks, arrow.large_string())


def _as_text(values: Any) -> Any:
    if isinstance(values.type, arrow.UuidType):
        return _spelled(values, str)
    if isinstance(values.type, arrow.BaseExtensionType):
        return _as_text(values.storage)
    if arrow.types.is_nested(values.type):
        return _spelled(values, _as_json)
    if arrow.types.is_floating(values.type) and (absent := values.is_null(nan_is_null=True)).true_count:
        values = compute.if_else(absent, None, values)
    text = values.cast(arrow.large_string())
    text.validate(full=True)  # that it is UTF-8
    return text


def _spelled(values: Any, spell: Callable[[Any], str]) -> Any:
    texts = [None if each is None else spell(each) for each in values.to_pylist()]
    return arrow.array(texts, arrow.large_string())


def _as_json(value: Any) -> str:
    try:
        return _NESTED.encode(value)
    except ValueError:
        return _NESTED.encode(_finite(value))


def _finite(value: Any) -> Any:
    """With null for NaN and a string for an infinity, as in a flat column."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _cells(column: Any, text: Any) -> Cells:
    kind, stored = column.type, Stored.of(column)
    texts, types = as_column(text), arrow.types
    if types.is_floating(kind):  # JSON has no infinity, so that stays a string
        infinite = np.zeros(len(texts), np.bool_)
        infinite[compute.indices_nonzero(compute.ends_with(text, "inf")).to_pylist()] = True
        return Cells(texts, ~infinite, stored)
    typed = (
        types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind) or types.is_nested(kind)
    )
    return Cells(texts, np.ones(len(texts), np.bool_) if typed else None, stored)
