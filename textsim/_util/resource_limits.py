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
def allowance(file_size: int) -> Iterator[None]:
    """In a worker process, fail or die rather than pass the caps. Elsewhere, do nothing."""
    with ExitStack() as stack:
        if sys.platform != "win32" and processes.is_worker:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which ends the process
            signal.setitimer(signal.ITIMER_PROF, SECONDS * (1 + file_size / 2**20))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            with suppress(FileNotFoundError):  # only Linux has this cap, and /proc
                _cap_memory(stack)
        yield


def read_within_allowance(
    read: Callable[[bytes, str], Result], data: bytes, source: str, isolate: bool = False
) -> Result:
    """`read(data, source)`. With `isolate`, in a worker process unless this is one."""
    if not isolate or processes.is_worker:
        with allowance(len(data)):
            return read(data, source)
    task, refuse = partial(read_within_allowance, read, source=source), partial(refuse_exceeded, source)
    results: list[Result] = list(processes.map_in_processes(task, [data], on_crash=refuse, isolate=True))
    return results[0]


def refuse_exceeded(source: str, task: object) -> NoReturn:
    """With its `source` given, an `on_crash` for `map_in_processes`."""
    raise InputError(source, EXCEEDED)


def _cap_memory(stack: ExitStack) -> None:
    import resource

    with open("/proc/self/statm", "rb") as pages:  # noqa: PTH123
        cap = int(pages.read().split()[5]) * resource.getpagesize() + MEMORY_BYTES
    # A library that is refused memory aborts. That is expected here, and needs no core file or trace.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > cap:
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_DATA, (soft, hard))
