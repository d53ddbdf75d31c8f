"""The blocked product of two sets of documents: when it pays, and how threads share it."""

import math
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks, worker_count
from textsim._util.validation import check_result_size
from textsim.documents.scorers.base import MatchLimits
from textsim.documents.scorers.costs import nanoseconds
from textsim.matches import BYTES_PER_MATCH

_COMMON_SHARE = 1 / 50  # a term that more of the documents have is common
_MOST_TERMS = 1000  # in a mean document: sums of 16 bits cannot tell longer documents' scores apart
_FEWEST_ROWS = 256  # on either side
_DOCUMENTS_PER_MATCH = 16  # with fewer, verifying the best k is most of the work
# With no common term, a mean pair must share this many rare ones. Below that an inverted index wins, since it
# visits only the pairs that share any.
_FEWEST_SHARED_RARE_TERMS = 1 / 40
_BLOCK_STEP, _LARGEST_BLOCK = 256, 4096  # rows on a side of one task's block
_MATMUL_BLOCK_NANOSECONDS = 3e7


class MatmulPlan(NamedTuple):
    common_terms: NDArray[np.int64]
    shape: tuple[int, int]  # queries by documents
    symmetric: bool  # the queries are the documents, so each pair is summed once
    pair_nanoseconds: float

    @property
    def nanoseconds(self) -> float:
        return math.prod(self.shape) * self.pair_nanoseconds / (2 if self.symmetric else 1)


def pair_work(shares: NDArray[np.float64]) -> tuple[NDArray[np.int64], dict[str, float]]:
    """The common terms and one pair's units of work, from the share of the documents that has each term."""
    is_common = shares > _COMMON_SHARE
    work = {"pair": 1, "common_term": shares[is_common].sum(), "term": shares.sum()}
    return np.flatnonzero(is_common), work | {"shared_rare_term": np.square(shares[~is_common]).sum()}


def plan_matmul(
    frequencies: NDArray[np.int64], document_count: int, shape: tuple[int, int], limits: MatchLimits
) -> MatmulPlan | None:
    """A plan, unless an inverted index looks quicker."""
    if min(shape) < _FEWEST_ROWS or limits.k * _DOCUMENTS_PER_MATCH > shape[1]:
        return None
    common_terms, work = pair_work(frequencies / document_count)
    density = work["common_term"] + work["shared_rare_term"] / _FEWEST_SHARED_RARE_TERMS
    if work["term"] > _MOST_TERMS or density < 1:
        return None
    return MatmulPlan(common_terms, shape, limits.among != "all", nanoseconds("blocked_matmul", work))


def _block_pairs(rows: int, columns: int, symmetric: bool) -> Iterator[tuple[int, int]]:
    """Pairs of blocks, ordered so that neighbours seldom need the same lock."""
    if not symmetric:
        yield from ((row, column) for column in range(columns) for row in range(rows))
        return
    # Near blocks come first: they hold documents of like size, whose scores raise the floors soonest.
    for gap in range(rows):
        for turn in (0, 1):
            yield from ((row, row + gap) for row in range(rows - gap) if row // max(gap, 1) % 2 == turn)


def multiply(matmul: Any, plan: MatmulPlan, k: int, workers: int | None, label: str | None) -> None:
    """Run a `BlockedMatmul` over all pairs. A task locks the queries whose candidates it writes."""
    query_count, count = plan.shape
    width = min(math.sqrt(_MATMUL_BLOCK_NANOSECONDS / plan.pair_nanoseconds), _LARGEST_BLOCK)
    # Symmetric tasks take two locks, so they need more blocks to keep every worker busy.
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
            found = matmul.multiply(top, min(top + height, query_count), left, min(left + width, count))
        hits += found
        if not k:
            check_result_size(hits, BYTES_PER_MATCH)

    map_blocks(run, len(tasks), 1, workers, label)
