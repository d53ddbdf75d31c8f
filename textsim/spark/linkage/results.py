"""Makes the rows of the result, in tasks that each hold whole components of matches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.types import BooleanType, DataType, DoubleType, LongType, StructField, StructType

from textsim._frames import as_frame
from textsim.linkage.decisions import DecidedPairs
from textsim.linkage.groups import group_rows
from textsim.linkage.links import link_rows
from textsim.linkage.model.evidence import Evidence
from textsim.linkage.model.features import Describer, FieldWeights
from textsim.linkage.rows import joined_frame
from textsim.linkage.scoring import ModelOptions, Scored, evidence_names, score_records
from textsim.spark.linkage.census import Reader
from textsim.spark.linkage.records import Shard, clean_fields, make_records
from textsim.spark.linkage.tables import Layout, as_source


@dataclass(frozen=True)
class Result:
    """What the user has asked for."""

    layout: Layout
    options: ModelOptions
    explain: bool
    how: str = "left"
    k: int | None = None

    @property
    def is_link(self) -> bool:
        return len(self.layout.names) == 2

    def added_columns(self) -> dict[str, DataType]:
        if self.how == "anti":
            return {}
        own: dict[str, DataType] = {"score": DoubleType(), "runner_up": DoubleType()}
        if not self.is_link:
            own = {"group": LongType(), "score": DoubleType(), "keep": BooleanType()}
        return own | dict.fromkeys(evidence_names(self.layout.fields) if self.explain else (), DoubleType())

    def schema(self, rows: StructType) -> StructType:
        """With columns that are named by position."""
        sides = self.layout.columns[: 1 if self.how == "anti" else 2]
        types = [*(rows[name].dataType for side in sides for name in side), *self.added_columns().values()]
        return StructType([StructField(f"column{at}", kind) for at, kind in enumerate(types)])

    def of_whole_tables(self, shards: int, shard: int, rows: pa.Table) -> pa.Table:
        """The task for tables that need no other, or that have nothing to compare."""
        tables, scored = self.layout.split(rows.sort_by("order")), None
        if self.layout.fields:
            fields, blocks = clean_fields(self.layout, tables)
            scored = score_records(
                make_records(fields, list(map(len, tables)), blocks, None), self.options, []
            )
        return self._rows(scored, tables, shard, shards)

    def of_components(
        self,
        reader: Reader,
        weights: FieldWeights,
        evidence: Evidence,
        shards: int,
        shard: int,
        rows: pa.Table,
        pairs: pa.Table,
    ) -> pa.Table:
        held = reader.read(rows.sort_by("order"))
        describer = Describer(held.records, np.zeros(0, np.float32), weights)
        scored = Scored(describer, evidence, *_read_scores(held, pairs))
        return self._rows(scored, self.layout.split(held.table), shard, shards)

    def _rows(self, scored: Scored | None, tables: list[pa.Table], shard: int, shards: int) -> pa.Table:
        frames, options = [as_frame(table, "table") for table in tables], self.options
        if self.is_link:
            links = link_rows(
                scored, (len(tables[0]), len(tables[1])), options, self.how, self.k, self.explain
            )
            rows = joined_frame(frames[0], frames[1], links.rows, links.extra)
        else:
            columns = group_rows(scored, as_source(tables[0]), options.min_probability, self.explain, [])
            columns["group"] = (columns["group"] - 1) * shards + shard + 1
            rows = frames[0].with_columns(columns)
        return rows.rename_columns([f"column{at}" for at in range(rows.num_columns)])


def _read_scores(shard: Shard, pairs: pa.Table) -> tuple[Any, Any, Any, Any, DecidedPairs]:
    """The rest of a `Scored`. A pair whose right record is elsewhere is no match, but may be a runner-up."""
    left, right = shard.find_pairs(pairs)
    verdict = np.asarray(pairs["decided"].cast(pa.int8()).fill_null(-1))
    kept = np.flatnonzero((right >= 0) | shard.records.is_link)
    right = np.where(right < 0, left, right)
    kept = kept[np.lexsort((right[kept], left[kept], verdict[kept] >= 0))]
    last = kept[verdict[kept] >= 0]
    probability, strength = (
        np.asarray(pairs[name], np.float32)[kept] for name in ("probability", "strength")
    )
    return (
        left[kept],
        right[kept],
        probability,
        strength,
        DecidedPairs(left[last], right[last], verdict[last] == 1),
    )
