"""Arrow tables."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._frames.base import NO_ROW, Frame


class ArrowFrame(Frame):
    library, table_type = "pyarrow", "Table"

    @property
    def names(self) -> list[Any]:
        return list(self.table.column_names)

    def take(self, rows: NDArray[np.int64]) -> Any:
        arrow = self.module
        indices = arrow.array(rows, mask=rows == NO_ROW)
        with suppress(arrow.ArrowNotImplementedError):
            return self.table.take(indices)
        columns = [self._take_column(column, indices) for column in self.table.columns]
        fields = (field.with_type(each.type) for field, each in zip(self.table.schema, columns, strict=True))
        return arrow.Table.from_arrays(columns, schema=arrow.schema(fields))

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        arrow = self.module
        added = [arrow_array(array) for array in arrays]
        columns = [column for table in tables for column in table.columns] + added
        # A field's metadata stays. That of the tables, such as a pandas index, is no longer true.
        fields = [field for table in tables for field in table.schema]
        fields += [arrow.field("", array.type) for array in added]
        named = (field.with_name(name).with_nullable(True) for field, name in zip(fields, names, strict=True))
        return arrow.Table.from_arrays(columns, schema=arrow.schema(named))

    def _take_column(self, column: Any, indices: Any) -> Any:
        arrow = self.module
        with suppress(arrow.ArrowNotImplementedError):
            return column.cast(self._without_views(arrow.field("", column.type)).type).take(indices)
        # Slow, but any type can be sliced: unions, run-end encodings and extensions too.
        whole, null = column.combine_chunks(), arrow.nulls(1, column.type)
        rows = (null if row is None else whole.slice(row, 1) for row in indices.to_pylist())
        return arrow.concat_arrays([whole[:0], *rows])

    def _without_views(self, field: Any) -> Any:
        """The field with large strings for string views, which polars exports and pyarrow cannot gather."""
        arrow, kind = self.module, field.type
        if arrow.types.is_struct(kind):
            return field.with_type(arrow.struct([self._without_views(member) for member in kind]))
        if arrow.types.is_map(kind):
            key, item = map(self._without_views, (kind.key_field, kind.item_field))
            return field.with_type(arrow.map_(key, item, kind.keys_sorted))
        if arrow.types.is_list(kind):
            return field.with_type(arrow.list_(self._without_views(kind.value_field)))
        if arrow.types.is_large_list(kind):
            return field.with_type(arrow.large_list(self._without_views(kind.value_field)))
        if arrow.types.is_fixed_size_list(kind):
            return field.with_type(arrow.list_(self._without_views(kind.value_field), kind.list_size))
        if arrow.types.is_binary_view(kind):
            return field.with_type(arrow.large_binary())
        return field.with_type(arrow.large_string()) if arrow.types.is_string_view(kind) else field


def arrow_array(array: NDArray[Any]) -> Any:
    is_null = np.isnan(array) if array.dtype.kind == "f" else np.ma.getmaskarray(array)
    return sys.modules["pyarrow"].array(np.asarray(array), mask=is_null if is_null.any() else None)
