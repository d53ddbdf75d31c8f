"""Page numbers as they are typed, and which pages `textsim pages --delete` takes out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from textsim.errors import UsageError
from textsim.pdf.files import Page, Source
from textsim.pdf.find import check_page
from textsim.pdf.results import Duplicates

_RANGE = re.compile(r"(\d{1,18})(?:\s*([-–])\s*(\d{1,18})?)?")


def is_page_list(typed: str) -> bool:
    return all(_RANGE.fullmatch(part.strip()) for part in typed.split(","))


def parse_numbers(typed: str, source: Source) -> set[int]:
    """``4,9-11,20-``: pages that `source` must have."""
    numbers: set[int] = set()
    for part in typed.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise UsageError(f"{typed!r} is not a list of pages; write it as 4,9-11")
        first = check_page(source, int(match[1]))
        last = check_page(source, int(match[3] or source.page_count)) if match[2] else first
        if last < first:
            raise UsageError(f"the page range {part.strip()} runs backwards")
        numbers.update(range(first, last + 1))
    return numbers


class Picks:
    """What `--also` names: pages by number, and files that lose all their near-duplicates."""

    def __init__(self, typed: Iterable[str], sources: Sequence[Source]) -> None:
        self.pages: set[Page] = set()
        self._all_similar: set[Source] = set()
        for pick in typed:
            name, _, pages = pick.rpartition(":")
            named = [_source_named(name, sources)] if name else sources
            if pages.strip().lower() == "similar":
                self._all_similar.update(named)
            elif len(named) == 1:
                self.pages.update(Page(named[0], number) for number in parse_numbers(pages, named[0]))
            else:
                raise UsageError(f"with several files, --also needs a file's name: --also FILE.pdf:{pages}")

    def pages_to_delete(self, found: Duplicates) -> set[Page]:
        deleted = set(self.pages)
        # A copy may go only because its original stays, or was itself reviewed as a near-duplicate.
        needing_heir = self.pages - found.repeats.keys()
        for page, repeat in found.repeats.items():
            if repeat.identical and repeat.original in needing_heir and page not in self.pages:
                needing_heir.remove(repeat.original)
            elif repeat.identical or page.source in self._all_similar:
                deleted.add(page)
        return deleted


def _source_named(name: str, sources: Sequence[Source]) -> Source:
    with suppress(OSError):
        for source in sources:
            if Path(name).samefile(source.path):
                return source
    matching = [source for source in sources if Path(source.path).name == name]
    if len(matching) != 1:
        raise UsageError(f"--also names {name}, which is not one of the files")
    return matching[0]
