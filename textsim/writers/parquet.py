"""Results as Parquet, through pyarrow. A column keeps the type that it came with."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as arrow
from numpy.typing import NDArray
from pyarrow import parquet

from textsim._table import Cells, distinct_names
from textsim.writers.values import Values, encode, is_absent, spell


def write(names: Sequence[str], columns: Sequence[Values]) -> bytes:
    table = arrow.Table.from_arrays(list(map(_as_arrow, columns)), _valid_names(names))
    parquet.write_table(table, file := arrow.BufferOutputStream())
    return bytes(file.getvalue())


def has_columns(names: Sequence[str], path: Path) -> bool:
    """Whether `path` is a Parquet file with just these columns."""
    with suppress(arrow.ArrowException, OSError), path.open("rb") as file:
        return bool(parquet.read_schema(file).names == _valid_names(names))
    return False


def _valid_names(names: Sequence[str]) -> list[str]:
    return [encode(name).decode() for name in distinct_names(names)]


def _as_arrow(values: Values) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return arrow.array(np.asarray(values), mask=is_absent(values))
    cells = spell(values)
    if cells.stored and isinstance(cells.stored.values, arrow.ChunkedArray):
        return _take(cells.stored.values, cells.stored.rows)
    texts = cells.texts.to_list()
    if typed := _typed_values(cells, texts):
        # Parquet has one type for a column. Values that it would change stay text.
        with suppress(arrow.ArrowException, ValueError, OverflowError):
            array = arrow.array(typed)
            if array.to_pylist() == typed and "struct<>" not in str(array.type):
                return array
    try:
        return arrow.array(texts, arrow.string())
    except UnicodeError:
        return arrow.array([text and encode(text).decode() for text in texts], arrow.string())


def _take(column: Any, rows: NDArray[np.int64]) -> Any:
    try:
        return column.take(arrow.array(rows, mask=rows < 0))
    except arrow.ArrowNotImplementedError:  # as for string views
        values = [*column.to_pylist(), None]
        return arrow.array([values[row] for row in rows.tolist()], column.type)


def _typed_values(cells: Cells, texts: list[str | None]) -> list[Any] | None:
    """The values behind the texts, unless some cell is only text or is a code."""
    if not any(texts):
        return None
    if cells.is_json is not None and (cells.is_json | cells.texts.missing()).all():
        with suppress(ValueError, RecursionError):
            return list(json.loads(f"[{','.join([text or 'null' for text in texts])}]"))
    if cells.stored and isinstance(cells.stored.values, list):
        stored = cells.stored.formatted()
        if all(not text or (each and each.keeps_type) for text, each in zip(texts, stored, strict=True)):
            return [each and each.value for each in stored]
    return None
