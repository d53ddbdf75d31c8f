"""JSON Lines and Parquet: formats that name their columns and type their values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from textsim._optional import require
from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.tables.table import JsonText, Table, check_size

# After comment lines too, so that the error is about them and not about a strange CSV header.
_JSON_START = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:(?:\[\s*)?\{\s*["}]|\[\s*\]\s*\Z)')
_TEXT = re.compile(r"\S")
# Numbers keep their spelling: 1.10 stays 1.10, and a 30-digit id loses nothing.
_DECODER = json.JSONDecoder(
    parse_int=JsonText, parse_float=JsonText, parse_constant=lambda _: None, strict=False
)


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def read_json(text: str, source: str) -> Table:
    """Objects one after another, or one array of them. Each key is a column."""
    records: list[dict[str, Any]] = []
    names: dict[str, Any] = {}
    try:
        for start, value in _values(text):
            for record in value if type(value) is list and not records else (value,):
                if type(record) is not dict:
                    raise json.JSONDecodeError("Expecting objects", text, start)
                names.update(record)
                records.append(record)
        check_size(source, len(records), len(names))
        columns = [_cells([record.get(name) for record in records]) for name in names]
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not a JSON record: {error.msg.removesuffix(' at')}"
        raise InputError(source, cause) from None
    except RecursionError:
        raise InputError(source, "its JSON is nested too deeply") from None
    if not names:
        raise InputError(source, "the table is empty")
    return Table(source, list(names), [*columns])


def _values(text: str) -> Iterator[tuple[int, Any]]:
    end = 0
    while found := _TEXT.search(text, end):
        value, end = _DECODER.raw_decode(text, found.start())
        yield found.start(), value


def _cells(values: list[Any]) -> list[str | None]:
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
    return Table(source, table.column_names, [*columns])


def _arrow_cells(arrow: Any, column: Any) -> list[str | None]:
    kind = column.type
    if arrow.types.is_nested(kind):
        return _cells(column.to_pylist())
    cells: list[str | None] = column.cast(arrow.large_string()).to_pylist()
    if arrow.types.is_floating(kind):
        special = {None: None, "nan": None, "inf": "inf", "-inf": "-inf"}
        return [special[cell] if cell in special else JsonText(cell) for cell in cells]
    if arrow.types.is_integer(kind) or arrow.types.is_boolean(kind) or arrow.types.is_decimal(kind):
        return [cell and JsonText(cell) for cell in cells]
    return cells
