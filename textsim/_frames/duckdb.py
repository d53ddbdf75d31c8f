"""DuckDB relations, by way of Arrow."""

import sys
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from textsim._frames.arrow import ArrowFrame
from textsim._util.optional import require
from textsim.errors import UsageError


class RelationFrame(ArrowFrame):
    """A DuckDB relation, run once into an Arrow table. The result is a relation on the same connection.

    A column whose type Arrow would change, such as a UUID or a HUGEINT, travels as text.
    """

    library, table_type = "duckdb", "DuckDBPyRelation"
    _OWN_TYPE = b"duckdb_type"  # in the metadata of such a column's field

    def __init__(self, table: Any) -> None:
        arrow, self._relation = require("pyarrow", "matching a DuckDB relation"), table
        types_after = self._select("*", table.limit(0).to_arrow_table()).types
        own = [
            None if kind == after else str(kind) for kind, after in zip(table.types, types_after, strict=True)
        ]
        casts = ["VARCHAR" if kind else None for kind in own]
        rows = table.project(_select_list(table.columns, casts)).to_arrow_table()
        fields = [
            field.with_name(name).with_metadata({self._OWN_TYPE: kind} if kind else {})
            for field, name, kind in zip(rows.schema, table.columns, own, strict=True)
        ]
        super().__init__(arrow.Table.from_arrays(rows.columns, schema=arrow.schema(fields)))
        self.module = arrow

    @staticmethod
    def fold(name: str) -> str:
        return name.lower()

    def column(self, name: Any) -> Any:
        """An infinite date or time, which Python cannot hold, counts as missing."""
        arrow, column = self.module, super().column(name)
        if not (arrow.types.is_date(column.type) or arrow.types.is_timestamp(column.type)):
            return column
        import pyarrow.compute

        numbers, infinity = column.cast(f"int{column.type.bit_width}"), 2 ** (column.type.bit_width - 1) - 1
        return pyarrow.compute.if_else(
            pyarrow.compute.equal(pyarrow.compute.abs(numbers), infinity), None, column
        )

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        stacked = super().hstack(tables, arrays, names)
        casts = [(field.metadata or {}).get(self._OWN_TYPE, b"").decode() for field in stacked.schema]
        return self._select(_select_list(names, casts), stacked)

    def _select(self, columns: str, textsim_rows: Any) -> Any:
        """DuckDB finds an Arrow table by the name of its variable."""
        duckdb = sys.modules[self.library]
        try:
            return self._relation.query("textsim_input", f"SELECT {columns} FROM textsim_rows")
        except duckdb.CatalogException as error:
            if "textsim_rows does not exist" not in str(error):
                raise
            raise UsageError(
                "this DuckDB connection may not read Python's tables, so it cannot take the result; pass "
                "relation.to_arrow_table(), or turn on enable_external_access and python_enable_replacements"
            ) from error


def _select_list(names: Sequence[str], casts: Sequence[str | None]) -> str:
    """SQL for every column by its position, cast to its type if it has one."""
    return ", ".join(
        (f"CAST(#{number} AS {kind})" if kind else f"#{number}") + ' AS "' + name.replace('"', '""') + '"'
        for number, (name, kind) in enumerate(zip(names, casts, strict=True), 1)
    )
