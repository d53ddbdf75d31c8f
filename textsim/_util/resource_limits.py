"""Caps on the time and memory that reading one file may take.

A few kilobytes of PDF can describe a billion letters, and the libraries that read such formats can be
neither metered nor stopped. So the system enforces the caps, on a worker process that may be lost.
"""

import faulthandler
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import NoReturn, TypeVar

from textsim._util import processes
from textsim.errors import InputError

Result = TypeVar("Result")

SECONDS = 30.0  # of processor time, and as much again for each MiB of the file
MEMORY_BYTES = 2 * 2**30

EXCEEDED = "reading it failed: it is damaged, or needs more memory or time than a file is allowed"


@contextmanager
def allowance(file_size: int, more_memory: int = 0) -> Iterator[None]:
    """In a worker process, fail or die rather than pass the caps. Elsewhere, do nothing."""
    with ExitStack() as stack:
        if sys.platform != "win32" and processes.is_worker:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which ends the process
            signal.setitimer(signal.ITIMER_PROF, SECONDS * (1 + file_size / 2**20))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            with suppress(FileNotFoundError):  # only Linux has this cap, and /proc
                _cap_memory(stack, MEMORY_BYTES + more_memory)
        yield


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


def _cap_memory(stack: ExitStack, size: int) -> None:
    import resource

    with open("/proc/self/statm", "rb") as pages:  # noqa: PTH123
        cap = int(pages.read().split()[5]) * resource.getpagesize() + size
    # A library that is refused memory aborts. That is expected here, and needs no core file or trace.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > cap:
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_DATA, (soft, hard))
