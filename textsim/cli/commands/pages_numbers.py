"""Page numbers as they are typed after --pages and --also."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from textsim.errors import UsageError
from textsim.pdf.files import Page, PdfFile, check_page

_RANGE = re.compile(r"(\d{1,18})(?:\s*([-–])\s*(\d{1,18})?)?")


def is_page_list(typed: str) -> bool:
    return all(_RANGE.fullmatch(part.strip()) for part in typed.split(","))


def parse_numbers(typed: str, file: PdfFile) -> set[int]:
    """``4,9-11,20-``: pages that `file` must have."""
    numbers: set[int] = set()
    for part in typed.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise UsageError(f"{typed!r} is not a list of pages; write it as 4,9-11")
        first = check_page(file, int(match[1]))
        last = check_page(file, int(match[3] or file.page_count)) if match[2] else first
        if last < first:
            raise UsageError(f"the page range {part.strip()} runs backwards")
        numbers.update(range(first, last + 1))
    return numbers


def parse_also(typed: Iterable[str], files: Sequence[PdfFile]) -> tuple[set[Page], set[PdfFile]]:
    """The pages that are named by number, and the files that lose all their similar pages."""
    picked: set[Page] = set()
    all_similar: set[PdfFile] = set()
    for pick in typed:
        name, _, pages = pick.rpartition(":")
        named = [_file_named(name, files)] if name else files
        if pages.strip().lower() == "similar":
            all_similar.update(named)
        elif len(named) == 1:
            picked.update(Page(named[0], number) for number in parse_numbers(pages, named[0]))
        else:
            raise UsageError(f"with several files, --also needs a file's name: --also FILE.pdf:{pages}")
    return picked, all_similar


def _file_named(name: str, files: Sequence[PdfFile]) -> PdfFile:
    with suppress(OSError):
        for file in files:
            if Path(name).samefile(file.path):
                return file
    matching = [file for file in files if Path(file.path).name == name]
    if len(matching) != 1:
        raise UsageError(f"--also names {name}, which is not one of the files")
    return matching[0]
