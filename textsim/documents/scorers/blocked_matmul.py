"""The blocked product of two sets of documents: when it pays, and how threads share it."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textsim._util.threads import map_blocks, worker_count
from textsim._util.validation import check_result_size
from textsim.matches import BYTES_PER_MATCH

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.sparse import Shortlists

_COMMON_SHARE = 1 / 50
# Sums of 16 bits cannot tell longer documents' scores apart.
_MOST_TERMS = 1000
_FEWEST_QUERIES = 256
_BLOCK_STEP, _LARGEST_BLOCK, _BLOCK_NANOSECONDS = 256, 4096, 3e7


class Plan(NamedTuple):
    common_terms: NDArray[np.int64]
    shape: tuple[int, int]
    symmetric: bool
    pair_cost: float  # in nanoseconds

    @property
    def cost(self) -> float:
        return math.prod(self.shape) * self.pair_cost / (2 if self.symmetric else 1)


def plan_product(
    frequencies: NDArray[np.int64], document_count: int, shape: tuple[int, int], symmetric: bool, k: int
) -> Plan | None:
    """A plan for `shape` queries by documents, unless sweeping one query at a time looks quicker."""
    if min(shape) < _FEWEST_QUERIES or k * 16 > shape[1]:
        return None
    shares = frequencies / document_count
    common_terms = np.flatnonzero(shares > _COMMON_SHARE)
    common, terms = shares[common_terms].sum(), shares.sum()
    shares[common_terms] = 0
    shared_rare = np.square(shares).sum()
    # With no common term and few shared ones, a sweep visits only the pairs that share any.
    if terms > _MOST_TERMS or common + 40 * shared_rare < 1:
        return None
    return Plan(common_terms, shape, symmetric, 0.08 + 0.026 * common + 0.004 * terms + 1.1 * shared_rare)


def _block_pairs(rows: int, columns: int, symmetric: bool) -> Iterator[tuple[int, int]]:
    """Pairs of blocks, ordered so that neighbours seldom need the same lock."""
    if not symmetric:
        yield from ((row, column) for column in range(columns) for row in range(rows))
        return
    # Near blocks come first: they hold documents of like size, whose scores raise the floors soonest.
    for gap in range(rows):
        for turn in (0, 1):
            yield from ((row, row + gap) for row in range(rows - gap) if row // max(gap, 1) % 2 == turn)


def multiply(shortlists: Shortlists, plan: Plan, k: int, workers: int | None, label: str | None) -> None:
    query_count, count = plan.shape
    width = min(math.sqrt(_BLOCK_NANOSECONDS / plan.pair_cost), _LARGEST_BLOCK)
    height = min(width, query_count / worker_count(workers) / (3 if plan.symmetric else 1))
    height, width = (max(int(side) // _BLOCK_STEP, 1) * _BLOCK_STEP for side in (height, width))
    width = height if plan.symmetric else width
    locks = [threading.RLock() for _ in range(0, query_count, height)]
    tasks = list(_block_pairs(len(locks), -(-count // width), plan.symmetric))
    hits = 0

    def run(task: int, _: int) -> None:
        nonlocal hits
        row, column = tasks[task]
        top, left = row * height, column * width
        with locks[row], locks[column if plan.symmetric else row]:
            found = shortlists.multiply(top, min(top + height, query_count), left, min(left + width, count))
        hits += found
        if not k:
            check_result_size(hits, BYTES_PER_MATCH)

    map_blocks(run, len(tasks), 1, workers, label)
