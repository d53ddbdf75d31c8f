"""The user's tables as one frame of rows, and the choice of the fields to compare."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from textsim.errors import Note
from textsim.linkage.fields.cells import Cells
from textsim.linkage.fields.choice import choose_fields
from textsim.linkage.fields.field import Field
from textsim.linkage.fields.source import Names, Source
from textsim.linkage.fields.words import Cleaner
from textsim.spark.inputs import InputFrame
from textsim.spark.linkage.shards import collect_table, joined, select_rows

_SAMPLE_ROWS = 20_000  # of each table


@dataclass(frozen=True)
class Layout:
    """What a task must know to read its rows. A row has nulls in the other table's columns."""

    names: Names  # the user's, for each table
    columns: Names  # what the frame of rows calls them
    fields: list[Field]  # without their cells
    exact: Names | None
    clean: Cleaner
    # Or Spark would answer a later call from the cached result of this one, even if the input has changed.
    call: uuid.UUID = field(default_factory=uuid.uuid4)

    def split(self, rows: pa.Table) -> list[pa.Table]:
        """Each table's rows under the user's names."""
        sides = rows["side"].to_numpy()
        return [
            select_rows(rows.select(own), sides == side).rename_columns(self.names[side])
            for side, own in enumerate(self.columns)
        ]

    def compared_columns(self, side: int) -> list[str]:
        names = {name for field in self.fields for name in field.names[side]}
        names.update(self.exact[side] if self.exact else ())
        return [
            column for name, column in zip(self.names[side], self.columns[side], strict=True) if name in names
        ]


def as_source(table: pa.Table) -> Source:
    return Source(table.column_names, table.column, len(table))


def row_hash(columns: Sequence[str]) -> Column:
    """By way of text, which every type has. Spark's hash would skip a null."""
    return F.xxhash64(F.lit(0), *(F.coalesce(F.col(name).cast("string"), F.lit("\0")) for name in columns))


def all_rows(sides: Sequence[InputFrame], layout: Layout) -> DataFrame:
    """With `side`, `content`, a hash of the compared cells, and `order`, one of all, which breaks ties."""
    parts = [
        side.frame.withColumns(
            {
                "side": F.lit(at),
                "content": row_hash(layout.compared_columns(at)),
                "order": row_hash(layout.columns[at]),
            }
        )
        for at, side in enumerate(sides)
    ]
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), parts)


def choose_layout(
    sides: Sequence[InputFrame], on: Names | None, exact: Names | None, clean: Cleaner, notes: list[Note]
) -> tuple[Layout, int]:
    """The layout, and the number of rows in all."""
    samples = [_Sample(side, on[at] if on else None) for at, side in enumerate(sides)]
    chosen = choose_fields(samples, on, exact, clean)
    notes += chosen.notes
    no_cells = Cells(np.zeros(0, np.int32), [""])
    fields = [field._replace(cells=no_cells, positions=np.zeros(0)) for field in chosen.fields]
    layout = Layout(
        [side.names for side in sides], [list(side.types) for side in sides], fields, exact, clean
    )
    return layout, sum(sample.total for sample in samples)


class _Sample(Source):
    """Some rows of a table. What a sample cannot show, it asks Spark."""

    def __init__(self, side: InputFrame, named: list[str] | None) -> None:
        self._frame, self._columns = side.frame, dict(zip(side.names, side.types, strict=True))
        total, rows = side.frame.count(), side.frame
        if total > _SAMPLE_ROWS:
            if named:  # which may be filled in few rows
                rows = rows.where(reduce(or_, (self._text(name) != "" for name in named)))
            rows = _distinct_sample(rows, total)
        table = collect_table(rows).rename_columns(side.names)
        super().__init__(side.names, table.column, len(table))
        self.total = total

    def _text(self, name: Any) -> Column:
        return F.col(self._columns[name]).cast("string")

    def _values(self, name: Any) -> DataFrame:
        return self._frame.select(self._text(name).alias("value")).where("value != ''")

    def is_unique(self, name: Any) -> bool:
        return self.count == self.total or self._values(name).distinct().count() == self.total

    def is_disjoint(self, other: Source, name: Any) -> bool:
        assert isinstance(other, _Sample)
        if not super().is_disjoint(other, name):
            return False
        is_whole = self.count + other.count == self.total + other.total
        return is_whole or joined(self._values(name), other._values(name), "value", "semi").isEmpty()


def _distinct_sample(rows: DataFrame, total: int) -> DataFrame:
    """The distinct rows with the lowest hashes. Most tables need only a few of their rows sorted for that."""
    hashed = rows.withColumn("order", row_hash(rows.columns))
    low = hashed.where(F.col("order") < -(2**63) + min(2**64 * 2 * _SAMPLE_ROWS // total, 2**64 - 1))
    enough = low.select("order").distinct().count() > _SAMPLE_ROWS // 2
    return (
        (low if enough else hashed)
        .dropDuplicates(["order"])
        .orderBy("order")
        .limit(_SAMPLE_ROWS)
        .drop("order")
    )
