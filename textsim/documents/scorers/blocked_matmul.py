"""The blocked product of two sets of documents: when it pays, and how threads share it."""

import math
import threading
from collections import deque
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks, stop_if_abandoned, worker_count
from textsim._util.validation import check_result_size
from textsim.documents.scorers.base import MatchLimits, compiled
from textsim.documents.scorers.costs import nanoseconds
from textsim.matches import BYTES_PER_MATCH

_COMMON_SHARE = 1 / 32  # a term that more of the documents have is common
_MOST_TERMS = 1500  # in a mean document: sums of 16 bits cannot tell longer documents' scores apart
_MOST_BYTE_COLUMNS = 100  # of a mean query: with more, bytes cannot tell its best k from the next
_FEWEST_ROWS = 256  # on either side
_DOCUMENTS_PER_MATCH = 16  # with fewer, verifying the best k is most of the work
# With no common term, a mean pair must share this many rare ones. Below that an inverted index wins, since it
# visits only the pairs that share any.
_FEWEST_SHARED_RARE_TERMS = 1 / 100
_TILE_STEP, _LARGEST_TILE = 256, 8192  # documents
_TILE_BYTES = 1_800_000  # of a tile's index, whose busy half should fit the second-level cache
_TASKS_PER_WORKER = 6
_ROWS_PREPARED_AT_ONCE = 1024

Shares = NDArray[np.float64]  # by term: the share of some rows that have it


class MatmulPlan(NamedTuple):
    common_terms: NDArray[np.int64]
    fine_columns: bool  # of 16 bits, not 8
    tile_size: int
    work: dict[str, float]  # of the whole product

    @property
    def nanoseconds(self) -> float:
        return nanoseconds("blocked_matmul", self.work)


def may_multiply(shape: tuple[int, int], limits: MatchLimits) -> bool:
    return min(shape) >= _FEWEST_ROWS and limits.k * _DOCUMENTS_PER_MATCH <= shape[1]


def plan_matmul(
    queries: Shares, documents: Shares, shape: tuple[int, int], limits: MatchLimits
) -> MatmulPlan | None:
    """A plan, unless the documents are too long or too sparse for one."""
    common_terms = np.flatnonzero(documents > _COMMON_SHARE)
    terms, asked, asked_common = documents.sum(), queries.sum(), queries[common_terms].sum()
    shared_rare = (
        np.einsum("i,i", queries, documents) - (queries[common_terms] * documents[common_terms]).sum()
    )
    if min(terms, asked) > _MOST_TERMS or asked_common + shared_rare / _FEWEST_SHARED_RARE_TERMS < 1:
        return None
    is_fine = limits.k > 0 and asked_common > _MOST_BYTE_COLUMNS
    document_bytes = len(common_terms) * (1 + is_fine) + 4 * (terms - documents[common_terms].sum()) + 1
    tile_size = min(max(round(_TILE_BYTES / document_bytes / _TILE_STEP), 1) * _TILE_STEP, _LARGEST_TILE)
    pairs = math.prod(shape) / (1 if limits.among == "all" else 2)
    work = {"pair": pairs, "common_term": pairs * asked_common, "shared_rare_term": pairs * shared_rare}
    work |= {"lookup": pairs * asked / tile_size, "entry": shape[1] * terms}
    return MatmulPlan(common_terms, is_fine, tile_size, work)


def multiply(
    matmul: Any, tile_size: int, limits: MatchLimits, workers: int | None, label: str | None
) -> None:
    """Run a `BlockedMatmul` over all pairs.

    A task indexes a tile of documents, and takes blocks of queries past it. A block has a tile's size, and a
    lock for its candidates.
    """
    query_count, count = matmul.shape
    map_blocks(matmul.quantize, max(matmul.shape), _ROWS_PREPARED_AT_ONCE, workers)
    threads = worker_count(workers)
    if limits.k:
        parts = min(threads, count // _ROWS_PREPARED_AT_ONCE + 1)
        map_blocks(lambda part, _: matmul.rank_weights(part, parts), parts, 1, workers)
        map_blocks(matmul.raise_floors, query_count, _ROWS_PREPARED_AT_ONCE, workers)
    if threads > 1:
        share = max(matmul.shape) // (_TASKS_PER_WORKER * threads)
        tile_size = min(tile_size, (share // _TILE_STEP + 1) * _TILE_STEP)
    locks = [threading.Lock() for _ in range(0, query_count, tile_size)]
    tiles = range(-(-count // tile_size))
    if limits.among == "all":
        parts = min(len(locks), -(-2 * threads // len(tiles))) if threads > 1 else 1
        tasks = [(tile, range(part, len(locks), parts)) for tile in tiles for part in range(parts)]
    else:  # near blocks come first: theirs are often the best matches, which raise the floors soonest
        tasks = [(tile, range(tile, -1, -1)) for tile in tiles]
    hits = 0

    def run(task: int, _: int) -> None:
        nonlocal hits
        own, blocks = tasks[task]
        tile = compiled.sparse.ProductTile(matmul, own * tile_size, min((own + 1) * tile_size, count))
        waiting = deque(blocks)
        while waiting:
            stop_if_abandoned()
            for _ in range(min(len(waiting), threads) - 1):
                if locks[waiting[0]].locked():
                    waiting.rotate(-1)
            block = waiting.popleft()
            with locks[block], locks[own] if limits.among == "others" and block != own else nullcontext():
                found = tile.multiply(block * tile_size, min((block + 1) * tile_size, query_count))
            hits += found
            if not limits.k:
                check_result_size(hits, BYTES_PER_MATCH)

    map_blocks(run, len(tasks), 1, workers, label)
