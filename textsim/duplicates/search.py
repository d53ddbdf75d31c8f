"""Drives the search for near-duplicates. `textsim._kernels.near_duplicates` has the overview."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.progress import progress_bar
from textsim._util.threads import map_blocks, stop_if_abandoned, worker_count
from textsim._util.validation import check_count, check_threshold
from textsim.duplicates.shingles import Hashes
from textsim.duplicates.store import Block, ShingleStore
from textsim.duplicates.tokens import common_tokens, sample_share
from textsim.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORDS = 100
_SHINGLES_PER_CELL = 8  # of the repeat filter, which then takes a tenth of the lone ones for repeated
_MOST_MARKING_THREADS = 8  # each reads every shingle
_BLOCKS_PER_THREAD = 4  # whose prefixes are held at once


class NearDuplicates(NamedTuple):
    """The result of `near_duplicates`: three NumPy arrays with an entry for each text.

    Attributes:
        keep: True for a text to keep, and False for a text to drop.
        duplicate_of: For a dropped text, the position of the first kept text that reaches the threshold.
            With `against`, it is a position in `against`: that of the first text that scores 1, or else
            of the first that reaches the threshold. A kept text has -1.
        score: The Jaccard index of a dropped text and the text at `duplicate_of`. A kept text has 0.

    Example:
        >>> found = textsim.near_duplicates(["The cat sat on the mat.", "A dog.", "the cat sat on the mat"])
        >>> found.duplicate_of, found.score
        (array([-1, -1,  0]), array([0., 0., 1.]))
    """

    keep: NDArray[np.bool_]
    duplicate_of: NDArray[np.int64]
    score: NDArray[np.float64]


class _Survivors(NamedTuple):
    block: Block
    rows: NDArray[np.int64]
    lengths: NDArray[np.int32]  # of their prefixes
    lone_bits: NDArray[np.uint8]


def check_settings(threshold: object, words: object) -> tuple[float, int]:
    if (least := check_threshold(threshold)) == 0:
        raise UsageError("threshold must be above 0, at which every text would match every other")
    if (width := check_count("words", words)) > MOST_WORDS:
        raise UsageError(f"words must be at most {MOST_WORDS}, not {width}")
    return least, width


def find_duplicates(
    store: ShingleStore, threshold: float, against: int | None, workers: int | None, progress: bool
) -> NearDuplicates:
    """Compare the texts with each other or, if the first so many are to be searched `against`, with those."""
    firsts = kernels.near_duplicates.first_equal(store.take_digests())
    is_first = firsts == np.arange(len(firsts), dtype=np.int32)
    survivors = _screen(store, is_first, threshold, workers, "Screening" if progress else None)
    matches, scores = _join(store, survivors, threshold, against, workers, "Comparing" if progress else None)

    # A copy matches what its original does, or else the original, if that can be matched.
    copies = np.flatnonzero(~is_first)
    originals = firsts[copies]
    matches[copies], scores[copies] = matches[originals], scores[originals]
    direct = copies[matches[copies] < 0 if against is None else originals < against]
    matches[direct], scores[direct] = firsts[direct], 1
    return NearDuplicates(matches[against:] < 0, matches[against:], scores[against:])


def _each(
    task: Callable[[Item], Result], items: Sequence[Item], workers: int | None, label: str | None = None
) -> list[Result]:
    return map_blocks(lambda at, _: task(items[at]), len(items), 1, workers, label)


def _screen(
    store: ShingleStore, is_first: NDArray[np.bool_], threshold: float, workers: int | None, label: str | None
) -> list[_Survivors]:
    """The texts that may match another, copies apart."""

    def rows_of(block: Block) -> NDArray[np.int64]:
        return np.flatnonzero(is_first[block.positions] & (np.diff(block.offsets) > 0))

    total = sum(int(np.diff(block.offsets)[is_first[block.positions]].sum()) for block in store.blocks)
    cells = np.zeros(total // _SHINGLES_PER_CELL + 1, np.uint64)
    parts = min(worker_count(workers), len(store.blocks), _MOST_MARKING_THREADS)

    def mark(part: int) -> None:
        for block in store.blocks:
            stop_if_abandoned()
            shingles = store.shingles(block)
            kernels.near_duplicates.mark_rows(cells, block.offsets, shingles, rows_of(block), part, parts)

    def screen(block: Block) -> _Survivors:
        rows, shingles = rows_of(block), store.shingles(block)
        lengths, bits = kernels.near_duplicates.screen_rows(cells, block.offsets, shingles, rows, threshold)
        return _Survivors(block, rows[lengths > 0], lengths[lengths > 0], bits)

    _each(mark, range(parts), workers)
    return [each for each in _each(screen, store.blocks, workers, label) if len(each.rows)]


def _sample(store: ShingleStore, survivors: list[_Survivors]) -> tuple[Hashes, NDArray[np.int64]]:
    """The shingles of some survivors, end to end, and how many each has."""
    share = sample_share(sum(int(np.diff(each.block.offsets)[each.rows].sum()) for each in survivors))
    random = np.random.default_rng(0)
    shingles, sizes = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    for block, rows, *_ in survivors:
        chosen = rows[random.random(len(rows)) < share]
        sizes.append(block.offsets[chosen + 1] - block.offsets[chosen])
        skipped = np.repeat(block.offsets[chosen + 1] - np.cumsum(sizes[-1]), sizes[-1])
        shingles.append(store.shingles(block)[skipped + np.arange(len(skipped))])
    return np.concatenate(shingles), np.concatenate(sizes)


def _join(
    store: ShingleStore,
    survivors: list[_Survivors],
    threshold: float,
    against: int | None,
    workers: int | None,
    label: str | None,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each text, the first member of the index that it matches and their score, or -1 and 0."""
    members_before = store.text_count if against is None else against
    lengths = [each.lengths for each in survivors if each.block.first < members_before]
    members, room = sum(map(len, lengths)), sum(int(each.sum()) for each in lengths)
    common, tokens = common_tokens(*_sample(store, survivors))
    index = kernels.near_duplicates.Index(threshold, common, tokens, members, room, store.read)

    def prefixes(each: _Survivors) -> Any:
        block, rows, lengths, lone_bits = each
        return index.prefixes(block.offsets, store.shingles(block), rows, lengths, lone_bits)

    matches, scores = np.full(store.text_count, -1, np.int64), np.zeros(store.text_count)
    step = _BLOCKS_PER_THREAD * worker_count(workers)
    with progress_bar(sum(len(each.rows) for each in survivors), label) as advance:
        for start in range(0, len(survivors), step):
            batch = survivors[start : start + step]
            for (block, rows, *_), prepared in zip(batch, _each(prefixes, batch, workers), strict=True):
                adds = block.first < members_before
                found = index.join(prepared, block.first, block.stored_at, against is None or not adds, adds)
                matches[block.first + rows], scores[block.first + rows] = found
                advance(len(rows))
    return matches, scores
