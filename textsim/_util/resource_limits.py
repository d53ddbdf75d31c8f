"""Caps on the time and memory that reading one file may take.

A few kilobytes of PDF can describe a billion letters, and the libraries that read such formats can be
neither metered nor stopped. So the system enforces the caps, on a worker process that may be lost.
"""

import faulthandler
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import NoReturn, TypeVar

from textsim._util import processes
from textsim.errors import InputError

Result = TypeVar("Result")

SECONDS = 30.0  # of processor time, and as much again for each MiB of the file
MEMORY_BYTES = 2 * 2**30

EXCEEDED = "reading it failed: it is damaged, or needs more memory or time than a file is allowed"


def allowance(file_size: int, more_memory: int = 0) -> AbstractContextManager[None]:
    """In a worker process, fail or die rather than pass the caps. Elsewhere, do nothing."""
    if not processes.is_worker:
        return nullcontext()
    seconds, memory = SECONDS * (1 + file_size / 2**20), MEMORY_BYTES + more_memory
    if sys.platform == "win32":
        from textsim._util import windows

        return windows.capped(seconds, memory)
    return _capped(seconds, memory)


@contextmanager
def _capped(seconds: float, memory: int) -> Iterator[None]:
    import resource

    _prepare_to_die()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        if pages := _data_pages():
            cap = pages * resource.getpagesize() + memory
            if soft == resource.RLIM_INFINITY or soft > cap:
                resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        signal.setitimer(signal.ITIMER_PROF, 0)


def table_memory(file_size: int) -> int:
    """The `more_memory` for a compressed table, all of whose cells are held at once."""
    return 100 * file_size


def read_within_allowance(
    read: Callable[[bytes, str], Result], data: bytes, source: str, isolate: bool = True, more_memory: int = 0
) -> Result:
    """`read(data, source)`, in a worker process unless this is one or `isolate` is off."""
    task = partial(_read_capped, read, source, more_memory)
    if not isolate or processes.is_worker:
        return task(data)
    return processes.call_in_worker(task, data, partial(refuse_exceeded, source))


def _read_capped(read: Callable[[bytes, str], Result], source: str, more_memory: int, data: bytes) -> Result:
    try:
        with allowance(len(data), more_memory):
            return read(data, source)
    except RecursionError:
        raise InputError(source, "its content is nested too deeply") from None
    except MemoryError:
        refuse_exceeded(source, data)


def refuse_exceeded(source: str, task: object) -> NoReturn:
    """With its `source` given, an `on_crash` for `map_in_processes`."""
    raise InputError(source, EXCEEDED)


@cache
def _prepare_to_die() -> None:
    import resource

    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which ends the process
    # A library that is refused memory aborts. That is expected here, and needs no core file or trace.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()


def _data_pages() -> int:
    """The size of this process's data. 0 but on Linux, which alone has a cap on it."""
    try:
        file = os.open("/proc/self/statm", os.O_RDONLY)  # `open` takes three times as long
    except FileNotFoundError:
        return 0
    try:
        return int(os.read(file, 256).split()[5])
    finally:
        os.close(file)
