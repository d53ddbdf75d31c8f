"""The executors' part of a fuzzy join with a small side: matching keys with keys.

A match names a right row by its key and its `copy`: 1 for the first row with that key, 2 for the next.
Without a `k` no row of a key is preferred to another, and all of them are copy 1.
"""

from __future__ import annotations

import uuid
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textsim._columns import as_column
from textsim.linkage.keys import JoinRules, KeyIndex
from textsim.matches import MatchArrays
from textsim.spark.block_pairs import RecordBatches, search_in_slices
from textsim.spark.udf import as_text

KEY_MATCHES = "`left` binary, `right` binary, copy int, score double"

# The small sides that this process has indexed, the last used last. A plan may have several joins.
_indexed: dict[uuid.UUID, tuple[RightKeys, KeyIndex]] = {}
_INDEXES_KEPT = 4
_HELD_BYTES = 8 << 20  # of right keys, which `candidate_keys` indexes at once


class RightKeys:
    """Distinct keys in the order that breaks ties, each as often as it can be among the best `k`."""

    def __init__(self, keys: pa.Table, k: int | None) -> None:
        self.keys = keys.sort_by("text") if k else keys
        copies = np.minimum(self.keys["count"].to_numpy(), min(k or 1, 2**31 - 1))
        self.rows = np.repeat(np.arange(len(keys)), copies)
        firsts = np.cumsum(copies) - copies
        self._copy = (np.arange(1, len(self.rows) + 1) - firsts[self.rows]).astype(np.int32)
        self._texts = self.keys["text"].combine_chunks()

    def index(self, rules: JoinRules) -> KeyIndex:
        return KeyIndex(as_column(as_text(self._texts)).take(self.rows), rules, workers=1)

    def describe(self, found: MatchArrays) -> dict[str, Any]:
        right = self._texts.take(self.rows[found.right])
        return {"right": right, "copy": self._copy[found.right], "score": found.score}


class BroadcastKeys:
    """A right side's keys, which go to every executor. Called with left keys, it gives each one's matches."""

    def __init__(self, keys: pa.Array, rules: JoinRules) -> None:
        self._keys = pa.Table.from_struct_array(pc.value_counts(keys))
        self.has_copies = len(self._keys) < len(keys)
        self._rules = rules
        self._identity = uuid.uuid4()

    def __call__(self, keys: pa.Array) -> pa.Array:
        built = _indexed.pop(self._identity) if self._identity in _indexed else self._build()
        choices, index = _indexed[self._identity] = built
        for stale in list(_indexed)[:-_INDEXES_KEPT]:
            del _indexed[stale]
        found = index.match(as_text(keys))
        matches = pa.RecordBatch.from_pydict(choices.describe(found)).to_struct_array()
        return pa.ListArray.from_arrays(np.searchsorted(found.left, np.arange(len(keys) + 1)), matches)

    def _build(self) -> tuple[RightKeys, KeyIndex]:
        choices = RightKeys(self._keys.rename_columns(["text", "count"]), self._rules.k)
        return choices, choices.index(self._rules)


def candidate_keys(queries: pa.Array, rules: JoinRules, batches: RecordBatches) -> RecordBatches:
    """The right keys that match a left key best within their own run of batches, so perhaps overall."""
    held: list[pa.Array] = []
    size = 0
    for batch in batches:
        held.append(batch.column(0))
        size += batch.nbytes
        if size > _HELD_BYTES:
            yield _matched_keys(queries, rules, held)
            held, size = [], 0
    if held:
        yield _matched_keys(queries, rules, held)


def _matched_keys(queries: pa.Array, rules: JoinRules, held: list[pa.Array]) -> pa.RecordBatch:
    keys = pa.concat_arrays(held).unique().sort()  # in the order that breaks ties
    index, is_matched = KeyIndex(as_text(keys), rules, workers=1), np.zeros(len(keys), bool)

    def search(start: int, stop: int) -> MatchArrays:
        return index.match(as_text(queries[start:stop]))

    for found in search_in_slices(search, len(queries), rules.k or len(keys)):
        is_matched[found.right] = True
    return pa.RecordBatch.from_pydict({"right": keys.filter(is_matched)})
