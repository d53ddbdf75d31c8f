"""Cleans rows into records, and rebuilds the model's `Records` from any shard of those.

A cleaned row has `side`; `id`, a hash of its cleaned cells whose last bit is the side; `block`, a hash of its
`exact` cells; and for field i `cell{i}` and `position{i}`.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, LongType, StringType, StructType

from textsim._columns import as_column
from textsim.linkage.fields.cells import Cells
from textsim.linkage.fields.choice import exact_cells
from textsim.linkage.fields.field import Field, make_field
from textsim.linkage.model.census import Census
from textsim.linkage.model.hashes import Hashes, hash_texts, mixed
from textsim.linkage.model.records import Records, Rows
from textsim.spark.linkage.shards import in_shards, map_shards
from textsim.spark.linkage.tables import Layout, as_source


class Shard(NamedTuple):
    """Some records, as the model holds them."""

    records: Records
    table: pa.Table  # the rows that they came from, in the order of `records.of_row`

    def by_record(self, column: str) -> NDArray[Any]:
        values: NDArray[Any] = self.table[column].to_numpy()
        out = np.empty(self.records.count, values.dtype)
        out[self.records.of_row] = values
        return out

    def find_pairs(self, pairs: pa.Table) -> tuple[Rows, Rows]:
        """The records of `left` and `right`, in the model's order. A right one that is elsewhere is -1."""
        ids = pa.array(self.by_record("id"))
        found = (pc.index_in(pairs[end].cast(pa.int64()), ids).fill_null(-1) for end in ("left", "right"))
        left, right = (np.array(each, np.int32) for each in found)
        is_swapped = (right >= 0) & (right < left) & (not self.records.is_link)
        return np.where(is_swapped, right, left), np.where(is_swapped, left, right)

    def pair_ids(self, left: Rows, right: Rows) -> dict[str, Hashes]:
        """The columns `left` and `right`. Within one table, the lower id is on the left."""
        ids = self.by_record("id")[[left, right]]
        return dict(
            zip(("left", "right"), ids if self.records.is_link else np.sort(ids, axis=0), strict=True)
        )


def _measured(layout: Layout) -> list[int]:
    return [at for at, field in enumerate(layout.fields) if field.kind in ("date", "amount")]


def cleaned_rows(rows: DataFrame, layout: Layout, shards: int) -> DataFrame:
    """Equal rows share a shard, since a date's reading may depend on the others of its shard."""
    schema = StructType(list(rows.schema)).add("id", LongType()).add("block", LongType())
    for at in range(len(layout.fields)):
        schema.add(f"cell{at}", StringType())
    for at in _measured(layout):
        schema.add(f"position{at}", DoubleType())
    return map_shards([in_shards(rows, "content", shards)], shards, partial(_clean, layout), schema)


def distinct_records(cleaned: DataFrame, layout: Layout) -> DataFrame:
    cells = [f"cell{at}" for at in range(len(layout.fields))]
    positions = [F.min(f"position{at}").alias(f"position{at}") for at in _measured(layout)]
    return cleaned.groupBy("id", *cells).agg(
        F.min("side").alias("side"), F.min("block").alias("block"), *positions
    )


def clean_fields(layout: Layout, tables: list[pa.Table]) -> tuple[list[Field], Hashes]:
    """The fields and the blocks of the tables' rows."""
    sources = list(map(as_source, tables))
    fields = []
    for field in layout.fields:
        columns = [
            {name: source.cells(name) for name in own}
            for source, own in zip(sources, field.names, strict=True)
        ]
        fields.append(make_field(columns, field.names, layout.clean, like=field))
    blocks = np.ones(sum(map(len, tables)), np.int64)
    for rows, texts in exact_cells(sources, layout.exact or [[] for _ in sources]):
        blocks = mixed(hash_texts(texts, salt=0)[rows], blocks) * (blocks != 0) * (rows > 0)
    return fields, blocks


def _clean(layout: Layout, _: int, rows: pa.Table) -> pa.Table:
    rows = rows.drop_columns("shard").sort_by("side")
    fields, blocks = clean_fields(layout, layout.split(rows))
    ids = mixed(rows["side"].to_numpy(), blocks)
    for at, field in enumerate(fields):
        ids = mixed(hash_texts(field.cells.texts, at)[field.cells.rows], ids)
    added = {"id": ids & ~1 | rows["side"].to_numpy(), "block": blocks}
    added |= {
        f"cell{at}": pa.array(field.cells.texts).take(field.cells.rows) for at, field in enumerate(fields)
    }
    added |= {f"position{at}": fields[at].positions[fields[at].cells.rows] for at in _measured(layout)}
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | added)


def make_records(fields: list[Field], counts: list[int], blocks: Hashes, census: Census | None) -> Records:
    # Block 0 keeps its number, since nothing in it matches.
    numbers = np.unique(np.append(0, blocks).view(np.uint64), return_inverse=True)[1][1:]
    return Records(fields, counts, numbers.astype(np.int32), census)


def read_shard(layout: Layout, table: pa.Table, census: Census | None) -> Shard:
    """From cleaned rows, or distinct records."""
    table = table.sort_by("side") if len(layout.names) == 2 else table
    fields = []
    for at, field in enumerate(layout.fields):
        cells = Cells.of(as_column(table[f"cell{at}"]))
        positions = np.full(len(cells.texts), np.nan)
        if at in _measured(layout):
            np.fmin.at(positions, cells.rows, table[f"position{at}"].to_numpy())
        fields.append(field._replace(cells=cells, positions=positions))
    counts = np.bincount(table["side"].to_numpy(), minlength=len(layout.names)).tolist()
    return Shard(make_records(fields, counts, table["block"].to_numpy(), census), table)
