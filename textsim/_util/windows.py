"""What textsim needs of Windows and Python's library does not offer. Import it only there.

The structures and flags have the names of Microsoft's documentation.
"""

import ctypes
import msvcrt
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int64, c_size_t, c_uint64, sizeof
from ctypes.wintypes import DWORD, HANDLE
from functools import cache

assert sys.platform == "win32"  # which also tells mypy

_kernel32 = ctypes.WinDLL("kernel32")
_kernel32.CreateJobObjectW.restype = HANDLE
_THIS_PROCESS = HANDLE(-1)

_ENABLE_PROCESSED_OUTPUT = 0x1
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4
_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_JOB_OBJECT_LIMIT_PROCESS_TIME = 0x2
_JOB_OBJECT_LIMIT_PROCESS_MEMORY = 0x100
_JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x400  # rather than wait on a dialog
_JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK = 0x1000  # Tesseract and a worker's own workers stay outside
_TICKS_PER_SECOND = 10**7
_SECONDS_BETWEEN_LOOKS = 0.1


class _MemoryStatusEx(ctypes.Structure):
    _fields_ = (("Length", DWORD), ("MemoryLoad", DWORD), ("TotalPhys", c_uint64), ("others", c_uint64 * 6))


class _ProcessMemoryCounters(ctypes.Structure):
    _fields_ = (
        ("size_and_faults", DWORD * 2),
        ("working_set_and_pools", c_size_t * 6),
        ("PagefileUsage", c_size_t),
        ("PeakPagefileUsage", c_size_t),
    )


class _JobLimits(ctypes.Structure):
    _fields_ = (
        ("PerProcessUserTimeLimit", c_int64),
        ("PerJobUserTimeLimit", c_int64),
        ("LimitFlags", DWORD),
        ("working_set_sizes", c_size_t * 2),
        ("ActiveProcessLimit", DWORD),
        ("Affinity", c_size_t),
        ("priority_and_scheduling", DWORD * 2),
        ("IoInfo", c_uint64 * 6),
        ("ProcessMemoryLimit", c_size_t),
        ("job_memory_and_peaks", c_size_t * 3),
    )


def physical_memory() -> int:
    status = _MemoryStatusEx(sizeof(_MemoryStatusEx))
    return int(status.TotalPhys) if _kernel32.GlobalMemoryStatusEx(byref(status)) else sys.maxsize


def enable_colour(descriptor: int) -> bool:
    """Ask a console to obey colour codes, and tell whether it will. An old one would print them."""
    console, mode = HANDLE(msvcrt.get_osfhandle(descriptor)), DWORD()
    wanted = _ENABLE_PROCESSED_OUTPUT | _ENABLE_VIRTUAL_TERMINAL_PROCESSING
    is_console = _kernel32.GetConsoleMode(console, byref(mode))
    return bool(is_console and _kernel32.SetConsoleMode(console, mode.value | wanted))


def _committed_memory() -> int:
    counters = _ProcessMemoryCounters()
    _kernel32.K32GetProcessMemoryInfo(_THIS_PROCESS, byref(counters), sizeof(counters))
    return int(counters.PagefileUsage)


class _Caps:
    """The processor time and the memory, both in all, that this process must not pass.

    A job object enforces them even on a library that holds the GIL. But Windows checks a job's time only
    now and then, and Wine ignores a job's limits, so a thread watches too.
    """

    def __init__(self) -> None:
        self._limits: tuple[float, int] | None = None
        self._job = HANDLE(_kernel32.CreateJobObjectW(None, None))
        _kernel32.AssignProcessToJobObject(self._job, _THIS_PROCESS)  # if refused, the thread is left
        threading.Thread(target=self._watch, daemon=True).start()

    def set(self, limits: tuple[float, int] | None) -> None:
        self._limits, job = limits, _JobLimits()
        job.LimitFlags = _JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION | _JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
        if limits:
            job.LimitFlags |= _JOB_OBJECT_LIMIT_PROCESS_TIME | _JOB_OBJECT_LIMIT_PROCESS_MEMORY
            job.PerProcessUserTimeLimit, job.ProcessMemoryLimit = (
                int(limits[0] * _TICKS_PER_SECOND),
                limits[1],
            )
        _kernel32.SetInformationJobObject(
            self._job, _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION, byref(job), sizeof(job)
        )

    def _watch(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            if (limits := self._limits) and (
                time.process_time() > limits[0] or _committed_memory() > limits[1]
            ):
                os._exit(1)


_caps = cache(_Caps)


@contextmanager
def capped(seconds: float, memory: int) -> Iterator[None]:
    """Fail or die rather than take this much more processor time, or this many more bytes."""
    _caps().set((time.process_time() + seconds, _committed_memory() + memory))
    try:
        yield
    finally:
        _caps().set(None)
