"""Partition refinement: each test only splits groups, so a cheap one spares most pages the costly ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool

Groups = list[list[Page]]
Result = TypeVar("Result")

_DRAWN_PER_TASK = 4


def split(groups: Groups, key: Callable[[Page], Hashable], smallest: int = 2) -> Groups:
    """Split each group by `key`. A page whose key is None is like no other."""
    parts = defaultdict(list)
    for rank, group in enumerate(groups):
        for page in group:
            if (value := key(page)) is not None:
                parts[rank, value].append(page)
    return [part for part in parts.values() if len(part) >= smallest]


def in_file_order(pages: Iterable[Page]) -> list[Page]:
    return sorted(pages, key=lambda page: (page.file.path, page.number))


def examine(test: Callable[[Any, Page], Result], pages: Iterable[Page], pool: PagePool) -> dict[Page, Result]:
    return pool.map(test, in_file_order(pages), "Checking look-alikes", _DRAWN_PER_TASK)
