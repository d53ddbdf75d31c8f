"""Runs GIL-free kernels on threads, a block of rows at a time.

Threads are made per call, since a lasting pool hangs in a forked child. A failure or Ctrl-C stops them
between blocks, which should take 5-50 ms, and wherever a kernel checks for signals.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim._util.progress import progress_bar
from textsim._util.validation import check_count

Result = TypeVar("Result")


class Abandoned(BaseException):
    """Ends a thread's block, whose result is no longer wanted."""


class _ThreadState(threading.local):
    failures: list[BaseException] | None = None  # of the call that this thread was started for


_this_thread = _ThreadState()


def stop_if_abandoned() -> None:
    """Stop a helper thread whose call has failed. Ctrl-C itself reaches only the main thread."""
    if _this_thread.failures:
        raise Abandoned


def try_start(thread: threading.Thread) -> bool:
    """Whether it started. Under a container's limit on threads it may not, and then the caller works."""
    try:
        thread.start()
    except RuntimeError:
        return False
    return True


def worker_count(workers: int | None) -> int:
    if workers is not None:
        return check_count("workers", workers)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_blocks(
    task: Callable[[int, int], Result],
    total: int,
    block: int,
    workers: int | None = None,
    label: str | None = None,
) -> list[Result]:
    """`task(start, stop)` for each `block` rows of `total`, in order. A `label` turns on a progress bar."""
    return _map_spans(task, [*range(0, total, max(1, block)), total], workers, label)


def map_sized_blocks(
    task: Callable[[int, int], Result],
    sizes: NDArray[np.int64],
    limits: tuple[int, int],
    workers: int | None = None,
    label: str | None = None,
) -> list[Result]:
    """`map_blocks` for rows of unequal `sizes`, in as few blocks as keep the workers equally busy.

    `limits` are the least and the most size that a block should have. No rows make one empty block.
    """
    total = int(sizes.sum())
    cuts = []
    if total > limits[0]:
        threads = worker_count(workers)
        count = min(-(-total // limits[0]), -(-total // (limits[1] * threads)) * threads)
        cuts = np.searchsorted(np.cumsum(sizes), np.arange(1, count) * (total / count)).tolist()
    return _map_spans(task, [0, *sorted(set(cuts) - {0}), len(sizes)], workers, label)


def _map_spans(
    task: Callable[[int, int], Result], edges: list[int], workers: int | None, label: str | None
) -> list[Result]:
    if len(edges) <= 2:
        if workers is not None:
            check_count("workers", workers)
        return [task(*edges)] if len(edges) == 2 else []

    waiting = pairwise(edges)
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    lock, finished = threading.Lock(), threading.Semaphore(0)

    def work(advance: Callable[[int], object]) -> None:
        try:
            while not failures:
                with lock:
                    span = next(waiting, None)
                if span is None:
                    return
                results[span[0]] = task(*span)
                with lock:
                    advance(span[1] - span[0])
        except BaseException as failure:
            failures.append(failure)

    def help_out(advance: Callable[[int], object]) -> None:
        _this_thread.failures = failures
        work(advance)
        finished.release()

    with progress_bar(edges[-1], label) as advance:
        others = min(worker_count(workers), len(edges) - 1) - 1
        threads = [threading.Thread(target=help_out, args=(advance,)) for _ in range(others)]
        try:
            started = sum(map(try_start, threads))
            work(advance)
            # In short waits, since Ctrl-C cannot break an endless one on Windows, or once polars is loaded.
            for _ in range(started):
                while not finished.acquire(timeout=0.05):
                    pass
        except BaseException as failure:
            failures.append(failure)
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
    if failures:
        raise failures[0]
    return [results[start] for start in edges[:-1]]


def interruptibly(call: Callable[[], Result]) -> Result:
    """Make a long call that releases the GIL but ignores Ctrl-C. After Ctrl-C it runs on unheeded."""
    results: list[Result] = []
    failures: list[BaseException] = []

    def work() -> None:
        try:
            results.append(call())
        except BaseException as failure:
            failures.append(failure)

    thread = threading.Thread(target=work, daemon=True)
    if not try_start(thread):
        return call()
    while thread.is_alive():  # Ctrl-C cannot break an endless wait on Windows, or once polars is loaded
        thread.join(0.05)
    if failures:
        raise failures.pop()
    return results.pop()
