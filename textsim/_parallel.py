"""Runs GIL-free kernels on threads, a block of rows at a time.

Threads are made per call, since a lasting pool hangs in a forked child. Ctrl-C is seen between blocks,
so a block should take 5-50 ms.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from textsim._checks import check_count

Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    if workers is not None:
        return check_count("workers", workers)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def progress_bar(total: int | None, label: str | None) -> Iterator[Callable[[int], object]]:
    """Yields a function that advances a bar on standard error. With no label there is no bar."""
    if label is None:
        yield lambda steps: None
        return
    from tqdm import tqdm

    with tqdm(total=total, desc=label, unit="", unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update


def map_blocks(
    task: Callable[[int, int], Result],
    total: int,
    block: int,
    workers: int | None = None,
    label: str | None = None,
) -> list[Result]:
    """`task(start, stop)` for each `block` rows of `total`, in order. A `label` turns on a progress bar."""
    block = max(1, block)
    if total <= block:
        if workers is not None:
            check_count("workers", workers)
        return [task(0, total)] if total else []

    starts = range(0, total, block)
    waiting = iter(starts)
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    lock = threading.Lock()

    def work(advance: Callable[[int], object]) -> None:
        try:
            while not failures:
                with lock:
                    start = next(waiting, None)
                if start is None:
                    return
                stop = min(start + block, total)
                results[start] = task(start, stop)
                with lock:
                    advance(stop - start)
        except BaseException as failure:
            failures.append(failure)

    with progress_bar(total, label) as advance:
        others = min(worker_count(workers), len(starts)) - 1
        threads = [threading.Thread(target=work, args=(advance,)) for _ in range(others)]
        try:
            for thread in threads:
                thread.start()
        except BaseException as failure:
            failures.append(failure)
        work(advance)
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
    if failures:
        raise failures[0]
    return [results[start] for start in starts]
