"""JSON Lines and Parquet: formats that name their columns and type their values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

from textsim._columns import Column, as_column
from textsim._optional import require
from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.tables.table import JsonText, Table, check_size

# After comment lines too, so that the error is about them and not about a strange CSV header.
_JSON_START = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:(?:\[\s*)?\{\s*["}]|\[\s*\]\s*\Z)')
_BATCH_RECORDS = 256
_TEXT = re.compile(r"\S")
# Numbers keep their spelling: 1.10 stays 1.10, and a 30-digit id loses nothing.
_DECODER = json.JSONDecoder(
    parse_int=JsonText, parse_float=JsonText, parse_constant=lambda _: None, strict=False
)


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def read_json(text: str, source: str) -> Table:
    """Objects one after another, or one array of them. Each key is a column."""
    columns: dict[str, list[str | None]] = {}
    records, count = _records(text), 0
    try:
        while batch := list(islice(records, _BATCH_RECORDS)):
            new = [name for name in dict.fromkeys(chain.from_iterable(batch)) if name not in columns]
            check_size(source, count + len(batch), len(columns) + len(new))
            columns |= {name: [None] * count for name in new}
            for name, cells in columns.items():
                cells += _cells(list(map(dict.get, batch, repeat(name))))
            count += len(batch)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not a JSON record: {error.msg.removesuffix(' at')}"
        raise InputError(source, cause) from None
    except RecursionError:
        raise InputError(source, "its JSON is nested too deeply") from None
    if not columns:
        raise InputError(source, "the table is empty")
    return Table(source, list(columns), list(columns.values()))


def _records(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    while found := _TEXT.search(text, end):
        is_first = not end
        value, end = _DECODER.raw_decode(text, found.start())
        for record in value if is_first and type(value) is list else (value,):
            if type(record) is not dict:
                raise json.JSONDecodeError("Expecting objects", text, found.start())
            yield record


def _cells(values: list[Any]) -> list[str | None]:
    if set(map(type, values)) <= {str, JsonText, NoneType}:
        return values
    return [value if isinstance(value, str) or value is None else JsonText(_spell(value)) for value in values]


def _spell(value: Any) -> str:
    if isinstance(value, JsonText):
        return value
    if isinstance(value, dict):
        members = (f"{_spell(str(key))}: {_spell(item)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_spell, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def read_parquet(data: bytes, source: str) -> Table:
    arrow = require("pyarrow", "reading Parquet")
    parquet = require("pyarrow.parquet", "reading Parquet")
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        about = file.metadata
        check_size(source, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        if unpacked > raw.MAX_UNPACKED_BYTES:
            raise raw.too_large(source, raw.MAX_UNPACKED_BYTES, "unpacks to a size")
        table = file.read()
        columns = [_arrow_cells(arrow, column) for column in table.columns]
    except InputError:
        raise
    except (arrow.ArrowException, OSError) as error:
        raise InputError(source, f"not a Parquet file that can be read ({error})") from None
    return Table(source, table.column_names, columns)


def _arrow_cells(arrow: Any, column: Any) -> Column | list[str | None]:
    kind, types = column.type, arrow.types
    if types.is_nested(kind):
        return _cells(column.to_pylist())
    text = column.cast(arrow.large_string())
    if types.is_floating(kind):
        special = {None: None, "nan": None, "inf": "inf", "-inf": "-inf"}
        return [special[cell] if cell in special else JsonText(cell) for cell in text.to_pylist()]
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind):
        return [cell and JsonText(cell) for cell in text.to_pylist()]
    text.validate(full=True)  # that it is UTF-8
    return as_column(text)
