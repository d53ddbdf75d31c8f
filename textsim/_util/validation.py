"""Checks of the arguments that many calls share."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from numbers import Integral, Real

from textsim.errors import UsageError

DEFAULT_SEARCH_K = 10


def check_threshold(threshold: object, name: str = "threshold") -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, Real):
        raise TypeError(f"{name} must be a number from 0 to 1, not {threshold!r}")
    try:
        value = float(threshold)
    except OverflowError:
        value = float("inf")
    if not 0 <= value <= 1:
        hint = f"; did you mean {value / 100:g}?" if 1 < value <= 100 else ""
        raise UsageError(f"{name} runs from 0 to 1, not {value:g}{hint}")
    return value


def check_count(name: str, value: object, least: int = 1) -> int:
    """A whole number such as `k`, `workers` or `max_distance`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        swapped = name == "k" and isinstance(value, float) and 0 < value < 1
        hint = f"; did you mean threshold={value}?" if swapped else ""
        raise TypeError(f"{name} must be a whole number, not {value!r}{hint}")
    if int(value) < least:
        raise UsageError(f"{name} must be at least {least}, not {value}")
    return int(value)


def check_limits(threshold: object, k: object, searching: bool = False) -> tuple[float | None, int | None]:
    """The `threshold` and `k` of a call. A search with neither gives the best few."""
    if searching and threshold is None and k is None:
        return None, DEFAULT_SEARCH_K
    least = None if threshold is None else check_threshold(threshold)
    return least, None if k is None else check_count("k", k)


def check_choice(name: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise UsageError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
    return value


@cache
def memory_limit() -> int:
    """The bytes of memory that the machine, or the container, has."""
    if sys.platform == "win32":
        from textsim._util import windows

        return windows.physical_memory()
    limit = sys.maxsize
    with suppress(AttributeError, ValueError):  # not every system has these
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # There may be no cgroup, or it may say "max". Importing pathlib would add a fifth to textsim's own time.
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as file:  # noqa: PTH123
        limit = min(limit, int(file.read()))
    return limit


def check_result_size(
    count: int,
    bytes_each: int,
    items: str = "scores",
    advice: str = "ask a search for fewer, with threshold= or k=",
) -> None:
    """Refuse a result of `count` items before it is allocated, if memory cannot hold it."""
    if count * bytes_each > memory_limit():
        raise MemoryError(
            f"a result of {count:,} {items} needs {count * bytes_each / 1e9:,.1f} GB, and there is "
            f"{memory_limit() / 1e9:,.1f} GB of memory; {advice}"
        )
