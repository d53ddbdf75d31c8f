"""Parquet, through pyarrow. Every value becomes the text that a CSV of it would hold."""

import json
import math
from typing import Any

import numpy as np
import pyarrow as arrow
from pyarrow import compute, parquet

from textsim._columns import as_column
from textsim._table import Cells, Table, check_size
from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.tables import TableOptions

_BATCH_CELLS = 1 << 17  # between two chances for Ctrl-C
_NESTED = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def parse_parquet(data: bytes, source: str, options: TableOptions) -> Table:
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        about, schema = file.metadata, file.schema_arrow
        check_size(source, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        if unpacked > streams.MAX_UNPACKED_BYTES:
            raise streams.too_large(source, streams.MAX_UNPACKED_BYTES, "unpacks to a size")
        batches = file.iter_batches(max(_BATCH_CELLS // max(len(schema), 1), 1024))
        texts = [[_as_text(values) for values in batch.columns] for batch in batches]
        columns = [
            _cells(kind, arrow.chunked_array([batch[at] for batch in texts], arrow.large_string()))
            for at, kind in enumerate(schema.types)
        ]
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(source, f"not a Parquet file that can be read ({error})") from None
    return Table(source, schema.names, columns)


def _as_text(values: Any) -> Any:
    if arrow.types.is_nested(values.type):
        spelled = [None if each is None else _as_json(each) for each in values.to_pylist()]
        return arrow.array(spelled, arrow.large_string())
    if arrow.types.is_floating(values.type) and (absent := values.is_null(nan_is_null=True)).true_count:
        values = compute.if_else(absent, None, values)
    text = values.cast(arrow.large_string())
    text.validate(full=True)  # that it is UTF-8
    return text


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


def _cells(kind: Any, text: Any) -> Cells:
    texts, types = as_column(text), arrow.types
    if types.is_floating(kind):  # JSON has no infinity, so that stays a string
        infinite = np.zeros(len(texts), np.bool_)
        infinite[compute.indices_nonzero(compute.ends_with(text, "inf")).to_pylist()] = True
        return Cells(texts, ~infinite)
    typed = (
        types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind) or types.is_nested(kind)
    )
    return Cells(texts, np.ones(len(texts), np.bool_) if typed else None)
