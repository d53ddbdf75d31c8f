"""The executors' part of a join in shards: they send keys, match them, and give the left rows their matches.

`copy` is as in `broadcast_tasks`. The right rows are tables of a key, named by `right_key`, and any other
columns. Until the shards' matches are merged, an equal key that must win a tie scores 2.

Spark may fail a job if a task that is run again writes other rows. So no pack may depend on the order in
which a task's input arrived.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from textsim._frames import NO_ROW
from textsim.linkage.keys import JoinRules, KeyIndex
from textsim.linkage.rows import join_rows
from textsim.matches import MatchArrays
from textsim.spark.block_pairs import RecordBatches, search_in_slices
from textsim.spark.join.packing import in_runs, pack, unpack
from textsim.spark.join.routing import Router
from textsim.spark.udf import as_text

_ROWS_SENT = 10_000


@dataclass(frozen=True)
class ShardTasks:
    rules: JoinRules
    router: Router
    right_key: str

    def send_left(self, batches: RecordBatches) -> RecordBatches:
        """From the columns `left` and `hash`."""
        for run in in_runs(batches):
            table = _distinct_keys(run).sort_by("left")
            yield from pack(table, *self.router.route(_array(table, "left"), table["hash"].to_numpy(), True))

    def send_right(self, batches: RecordBatches) -> RecordBatches:
        """From the right rows and their keys' `hash`."""
        for run in in_runs(batches):
            table, _ = self._first_copies(run)
            routes = self.router.route(_array(table, self.right_key), table["hash"].to_numpy(), False)
            yield from pack(table.drop_columns(["hash"]), *routes)

    def match_keys(self, _shard: int, packs: pa.Table) -> RecordBatches:
        """A shard's matches, as `left`, `right`, `copy` and `score`."""
        for matches in self._matches(packs):
            yield from matches.drop_columns(["hash"]).to_batches()

    def match_rows(self, parts: int, _shard: int, packs: pa.Table) -> RecordBatches:
        """A shard's matches, packed for the one of `parts` that has their left key's rows."""
        for matches in in_runs(batch for table in self._matches(packs) for batch in table.to_batches()):
            shards = matches["hash"].to_numpy() % parts
            rows = shards.argsort(kind="stable")
            yield from pack(matches.drop_columns(["hash"]), shards[rows], rows)

    def assemble(self, left_key: str, columns: list[str], batches: RecordBatches) -> RecordBatches:
        """The result's `columns`, from rows that hold a `pack` of matches and then from the left rows.

        The left rows have the right's columns too, as nulls. They are never all held, however common a key.
        """
        packs: list[pa.BinaryScalar] = []
        for batch in batches:
            packs += batch["pack"].drop_null()
            if rest := batch["pack"].null_count:
                break
        else:
            return
        first = batch[len(batch) - rest :]
        carried = [name for name in columns if name.startswith("right")]
        if packs:
            matches = unpack(packs)
            keys, best = self._best(matches)
        else:
            matches, keys, best = pa.table(first).select(carried), pa.array([], pa.binary()), _NO_MATCHES
        starts = best.left.searchsorted(np.arange(len(keys) + 2))
        for lefts in in_runs(chain([first], batches)):
            numbers = pc.index_in(lefts[left_key].cast(keys.type), keys).fill_null(len(keys)).to_numpy()
            counts = starts[numbers + 1] - starts[numbers]
            own = best.take(
                np.arange(counts.sum()) + (starts[numbers] - counts.cumsum() + counts).repeat(counts)
            )
            own = own._replace(left=np.arange(len(lefts)).repeat(counts))
            rows = join_rows(own, self.rules.how, len(lefts), len(matches))
            is_alone = rows.right == NO_ROW
            right_rows = pa.array(rows.right, mask=is_alone)
            result = {
                name: matches[name].take(right_rows) if name in carried else lefts[name].take(rows.left)
                for name in columns[:-1]
            }
            yield from pa.table(
                result | {"score": pa.array(np.minimum(rows.score, 1), mask=is_alone)}
            ).to_batches(_ROWS_SENT)

    def _first_copies(self, rights: pa.Table) -> tuple[pa.Table, NDArray[np.int32]]:
        """The rows that can be among the best `k`, in the order that breaks ties, and the `copy` of each."""
        others = (name for name in rights.column_names if name != self.right_key)
        rights = rights.sort_by([(name, "ascending") for name in (self.right_key, *others)])
        places = np.arange(len(rights), dtype=np.int32)
        copy = (
            places + 1 - np.maximum.accumulate(np.where(_is_new(_array(rights, self.right_key)), places, 0))
        )
        is_kept = copy <= min(self.rules.k or 1, len(rights))
        return (rights, copy) if is_kept.all() else (rights.filter(is_kept), copy[is_kept])

    def _matches(self, packs: pa.Table) -> Iterator[pa.Table]:
        packs = packs.sort_by("pack")
        sides = [packs["pack"].filter(pc.equal(packs["side"], side)) for side in (0, 1)]
        if not all(map(len, sides)):
            return
        lefts, (rights, copy) = _distinct_keys(unpack(sides[0])), self._first_copies(unpack(sides[1]))
        keys = as_text(_array(lefts, "left"))
        index = KeyIndex(as_text(_array(rights, self.right_key)), self.rules, workers=1)
        most_each = min(self.rules.k or len(rights), len(rights))

        def search(start: int, stop: int) -> MatchArrays:
            found, is_preferred = index.match_preferring_equals(keys[start:stop])
            return found._replace(score=found.score + is_preferred)

        for found in search_in_slices(search, len(keys), most_each):
            left, right = lefts.take(found.left), rights.take(found.right)
            columns = [*left.columns, *right.columns, copy[found.right], found.score]
            yield pa.table(columns, [*left.column_names, *right.column_names, "copy", "score"])

    def _best(self, matches: pa.Table) -> tuple[pa.Array, MatchArrays]:
        """The distinct left keys, and for each of them its best rows of `matches`, without repeats."""
        left = _array(matches, "left").dictionary_encode()
        ranked = matches.select(["score", self.right_key, "copy"]).append_column("left", left.indices)
        ties = [(self.right_key, "ascending"), ("copy", "ascending")]
        order = pc.sort_indices(ranked, [("left", "ascending"), ("score", "descending"), *ties])
        ranked = ranked.take(order)
        is_new = [_is_new(_array(ranked, name)) for name in ("left", self.right_key, "copy")]
        found = MatchArrays(
            ranked["left"].to_numpy(), order.to_numpy().astype(np.int64), ranked["score"].to_numpy()
        )
        found = found.take(np.logical_or.reduce(is_new))
        return left.dictionary, found.take(~found.after_best(self.rules.k or len(matches)))


_NO_MATCHES = MatchArrays(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def _array(table: pa.Table, name: str) -> pa.Array:
    return table[name].chunk(0) if table[name].num_chunks == 1 else table[name].combine_chunks()


def _is_new(values: pa.Array) -> NDArray[np.bool_]:
    """Which of one or more values differ from the one before."""
    return np.append(True, pc.not_equal(values[1:], values[:-1]).to_numpy(zero_copy_only=False))


def _distinct_keys(lefts: pa.Table) -> pa.Table:
    numbers = _array(lefts, "left").dictionary_encode().indices.to_numpy()  # in order of first appearance
    is_first = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
    return lefts if is_first.all() else lefts.filter(is_first)
