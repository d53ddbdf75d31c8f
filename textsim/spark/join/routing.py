"""Decides which shards of a join get each key, so that any two keys that match meet in at least one.

A key goes to the shard of each of its signatures. A frequent signature has a grid of shards instead, in
which a left key goes to one row and a right key to one column. Keys that have no segments all have one
signature, so that their whole join is one grid.

Invariant: keys that share a signature meet, whatever the sample was. A poor one only makes shards uneven.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from textsim.linkage.keys import JoinRules, clean_keys
from textsim.spark.block_pairs import check_task_count
from textsim.spark.join.segments import Segmenter, Signatures
from textsim.spark.udf import as_text
from textsim.text.normalize import IgnoreRules


class KeySample(NamedTuple):
    keys: pa.Array  # distinct
    weight: float  # the keys of the whole side that each one stands for


@dataclass(frozen=True)
class Router:
    ignore: IgnoreRules
    segmenter: Segmenter | None
    hashed_shards: int  # which the signatures that are not frequent share
    frequent: NDArray[np.uint64]  # ascending
    grids: NDArray[np.int64]  # of each frequent signature: its first shard, its rows and its columns

    @property
    def shard_count(self) -> int:
        return self.hashed_shards + int(self.grids[:, 1] @ self.grids[:, 2])

    def route(
        self, keys: pa.Array, hashes: NDArray[np.integer], is_left: bool
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each shard and row that it gets, once and in order. Equal keys must have equal `hashes`."""
        return self.place(_signatures(keys, self.ignore, self.segmenter, is_left), hashes, is_left)

    def place(
        self, signed: Signatures, hashes: NDArray[np.integer], is_left: bool
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        rows, signatures = signed
        shards = signatures.view(np.int64) % self.hashed_shards
        if len(self.frequent):
            places = self.frequent.searchsorted(signatures) % len(self.frequent)
            in_grid = self.frequent[places] == signatures
            first, height, width = self.grids[places[in_grid]].T
            own = hashes[rows[in_grid]]
            first = first + (own % height * width if is_left else own % width)
            copies, step = (width, np.ones_like(width)) if is_left else (height, width)
            nth = np.arange(copies.sum()) - (copies.cumsum() - copies).repeat(copies)
            shards = np.append(shards[~in_grid], first.repeat(copies) + nth * step.repeat(copies))
            rows = np.append(rows[~in_grid], rows[in_grid].repeat(copies))
        both = np.sort(shards << 32 | rows)
        both = both[np.diff(both, prepend=-1) > 0]
        return both >> 32, both & 0xFFFFFFFF


def plan_routes(left: KeySample, right: KeySample, rules: JoinRules, block_rows: int, tasks: int) -> Router:
    """By segments or as one grid, whichever sends fewer keys.

    There are about `tasks` shards, or more if one would get over `block_rows` keys of each side.
    """
    plans = [_plan(left, right, rules.ignore, None, block_rows, tasks)]
    if segmenter := Segmenter.of(rules):
        plans.append(_plan(left, right, rules.ignore, segmenter, block_rows, tasks))
    router = min(plans, key=lambda plan: plan[0])[1]
    check_task_count(router.shard_count)
    return router


def _plan(
    left: KeySample,
    right: KeySample,
    ignore: IgnoreRules,
    segmenter: Segmenter | None,
    block_rows: int,
    tasks: int,
) -> tuple[float, Router]:
    """The number of keys that would be sent, and the router."""
    signed = [_signatures(side.keys, ignore, segmenter, side is left) for side in (left, right)]
    distinct, numbers = np.unique(np.append(signed[0][1], signed[1][1]), return_inverse=True)
    lefts, rights = (
        np.bincount(own, minlength=len(distinct)) * side.weight
        for own, side in zip(np.split(numbers, [len(signed[0][1])]), (left, right), strict=True)
    )
    loads = lefts + rights
    total = max(loads.sum(), 1)
    is_frequent = loads > min(block_rows, total / tasks / 2)
    rest = loads[~is_frequent].sum()
    hashed_shards = max(math.ceil(rest / block_rows / 2), round(tasks * rest / total), 1)
    first, grids = hashed_shards, []
    for m, n in zip(lefts[is_frequent], rights[is_frequent], strict=True):
        height, width = _grid(m, n, block_rows, tasks * (m + n) / total)
        grids.append((first, height, width))
        first += height * width
    router = Router(
        ignore, segmenter, hashed_shards, distinct[is_frequent], np.array(grids, np.int64).reshape(-1, 3)
    )
    sent = sum(
        len(router.place(own, np.arange(len(side.keys)), side is left)[0]) * side.weight
        for own, side in zip(signed, (left, right), strict=True)
    )
    return sent, router


def _grid(lefts: float, rights: float, block_rows: int, tasks: float) -> tuple[int, int]:
    """The rows and columns. The fewest keys are sent when a shard has as many of one side as of the other."""
    side = min(block_rows, max(math.sqrt(lefts * rights / tasks), max(lefts, rights) / tasks))
    return max(round(lefts / side), 1), max(round(rights / side), 1)


def _signatures(
    keys: pa.Array, ignore: IgnoreRules, segmenter: Segmenter | None, is_left: bool
) -> Signatures:
    """A blank key has none."""
    cleaned, rows = clean_keys(as_text(keys), ignore)
    if segmenter is None:
        return rows, np.zeros(len(rows), np.uint64)
    own, signatures = segmenter.signatures(cleaned, is_left)
    return rows[own], signatures
