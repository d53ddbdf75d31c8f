"""The page on which a user reviews duplicate PDF pages, and ticks the near-duplicates to delete."""

import os
import re
import shlex
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from textsim.errors import AnyPath
from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.results import Duplicates, number_ranges
from textsim.report.page_diff import Picture, changed_areas, take_picture
from textsim.report.render import write_report
from textsim.report.word_diff import Change, changed_words

# Pictures shrink as they multiply, so that a large report still opens.
_SIDE_TO_REVIEW, _SIDE_OF_COPY, _SMALLEST_SIDE = 1400, 700, 400
_PICTURES_AT_FULL_SIZE = 500
_DRAWN_PER_TASK = 4


class _ShownPage(NamedTuple):
    """A page with a picture of its own. Its identical copies need none."""

    name: str
    file: int  # its rank among the files
    number: int
    picture: Picture | None  # None if its file is locked
    copies: str  # the names of its identical copies


class _NearDuplicate(NamedTuple):
    page: _ShownPage
    score: float
    changes: list[Change]
    areas: str | None  # see `changed_areas`


def write_review(
    target: AnyPath, found: Duplicates, threshold: float, command: Sequence[str], pool: PagePool, unlock: bool
) -> None:
    """`command` is the one that deletes the identical pages; the report adds the ticked ones to it.

    The words and pictures of a file that needs a password are left out, unless `unlock` is set.
    """
    hidden = {file for file in found.files if file.password and not unlock}
    copies: dict[Page, list[Page]] = defaultdict(list)
    similar: dict[Page, list[Page]] = defaultdict(list)
    for page, repeat in found.repeats.items():
        (copies if repeat.identical else similar)[repeat.original].append(page)
    reviewed = {*similar, *(page for pages in similar.values() for page in pages)}
    only_copied = [page for page in found.texts if page in copies and page not in reviewed]
    visible = [page for page in found.texts if page.file not in hidden]
    pictures = _take_pictures([page for page in visible if page in reviewed], _SIDE_TO_REVIEW, pool)
    pictures |= _take_pictures([page for page in only_copied if page.file not in hidden], _SIDE_OF_COPY, pool)
    ranks = {file: rank for rank, file in enumerate(found.files)}

    def names(pages: Sequence[Page]) -> str:
        named = []
        for file, run in groupby(pages, lambda page: page.file):
            numbers = [page.number for page in run]
            where = f" of {file.path}" if len(ranks) > 1 else ""
            named.append(f"page{'s' * (len(numbers) > 1)} {number_ranges(numbers)}{where}")
        return "; ".join(named)

    def shown(page: Page) -> _ShownPage:
        return _ShownPage(
            names([page]), ranks[page.file], page.number, pictures.get(page), names(copies[page])
        )

    def near_duplicates(first: Page) -> Iterator[_NearDuplicate]:
        for page in similar[first]:
            if hidden & {first.file, page.file}:
                yield _NearDuplicate(shown(page), found.repeats[page].score, [], None)
                continue
            changes = changed_words(found.texts[first], found.texts[page])
            areas = changed_areas(pictures[first], pictures[page])
            yield _NearDuplicate(shown(page), found.repeats[page].score, changes, areas)

    write_report(
        target,
        "pages.html",
        found=found,
        threshold=threshold,
        identical=found.count_identical(),
        to_review=[(shown(first), near_duplicates(first)) for first in found.texts if first in similar],
        copied=list(map(shown, only_copied)),
        data_url=lambda picture: f"data:image/webp;base64,{b64encode(picture.webp).decode()}",
        settings={
            "command": " ".join(map(quote, command)),
            "also": [_around_pages(file.path if len(ranks) > 1 else None) for file in ranks],
        },
    )


def _take_pictures(pages: Sequence[Page], full_side: int, pool: PagePool) -> dict[Page, Picture]:
    shrink = min(1.0, _PICTURES_AT_FULL_SIZE / max(len(pages), 1)) ** 0.5
    draw = partial(take_picture, max(_SMALLEST_SIDE, int(full_side * shrink)))
    return pool.map(draw, pages, "Drawing pages", _DRAWN_PER_TASK)


def _around_pages(path: str | None) -> list[str]:
    """What stands before and after a list of pages in the value of --also."""
    before, _, after = quote(f"{Path(path).absolute()}:0" if path else "0").rpartition("0")
    return [before, after]


def quote(word: str) -> str:
    """`word` as one argument for the user's shell: PowerShell on Windows, and otherwise bash or zsh."""
    if os.name == "nt":
        plain = re.fullmatch("[-a-z]+", word)
        return word if plain else "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
    if word.isprintable():
        return shlex.quote(word)
    # A control code would not survive copying and pasting, and an undecodable byte cannot be shown.
    return "$'" + "".join(_escaped(character) for character in word) + "'"


def _escaped(character: str) -> str:
    if character.isprintable() and character not in "'\\!":
        return character
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
