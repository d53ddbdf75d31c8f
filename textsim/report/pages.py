"""The page on which a user reviews duplicate PDF pages, and ticks the near-duplicates to delete."""

import os
import re
import shlex
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple, get_args

from textsim.errors import AnyPath
from textsim.pdf.files import Page
from textsim.pdf.near.stamps import without_stamps
from textsim.pdf.page_pool import PagePool, Pair
from textsim.pdf.results import Duplicates, Kind, Repeat, Spot, has_words, number_ranges
from textsim.report.page_diff import CloseUp, Picture, apart, changed_spots, take_close_ups, take_picture
from textsim.report.render import write_report
from textsim.report.word_diff import Change, changed_words

# Pictures shrink as they multiply, so that a large report opens at once. Close-ups stay legible.
_SIDE_TO_REVIEW, _SIDE_OF_COPY, _SMALLEST_SIDE = 1400, 700, 240
_PICTURES_AT_FULL_SIZE = 30
_CLOSE_UPS, _MOST_CLOSE_UPS_OF_A_PAGE = 300, 3
_DRAWN_PER_TASK = 8


class _ShownPage(NamedTuple):
    name: str
    file: int  # its rank among the files
    number: int
    picture: Picture | None  # None if its file is locked


class _NearDuplicate(NamedTuple):
    page: _ShownPage
    score: float
    reason: str
    changes: list[Change]
    spots: Sequence[Spot]
    close_ups: list[CloseUp]
    copies: str  # the names of its identical copies


def write_review(
    target: AnyPath, found: Duplicates, threshold: float, command: Sequence[str], pool: PagePool, unlock: bool
) -> None:
    """`command` is the one that deletes the identical pages; the report adds the ticked ones to it.

    The words and pictures of a file that needs a password are left out, unless `unlock` is set.
    """
    hidden = {file for file in found.files if file.password and not unlock}
    ranks = {file: rank for rank, file in enumerate(found.files)}
    groups: dict[Kind, dict[Page, list[Page]]] = {kind: defaultdict(list) for kind in get_args(Kind)}
    for page, repeat in found.repeats.items():
        groups[repeat.kind][repeat.original].append(page)
    pairs = [Pair(page, repeat.original) for page, repeat in found.repeats.items() if not repeat.identical]
    reviewed = set(chain.from_iterable(pairs))
    visible = [page for page in found.texts if page.file not in hidden]
    copied = [page for page in visible if page in groups["identical"] and page not in reviewed]
    shrink = min(1.0, _PICTURES_AT_FULL_SIZE / max(len(reviewed) + len(copied) / 4, 1)) ** 0.5
    pictures = _take_pictures([page for page in visible if page in reviewed], shrink * _SIDE_TO_REVIEW, pool)
    pictures |= _take_pictures(copied, shrink * _SIDE_OF_COPY, pool)

    changes, spots = {}, {}
    for page, original in pairs:
        if page in pictures and original in pictures:
            changes[page] = _changes(found.texts[original], found.texts[page], found.repeats[page])
            known = found.repeats[page].spots
            spots[page] = changed_spots(pictures[original], pictures[page]) if known is None else known
    unexplained = {
        page: places
        for page, places in spots.items()
        if places and found.repeats[page].kind == "changed" and not _body_differs(found, page)
    }
    close_ups = _take_close_ups(found, unexplained, pool)

    def names(pages: Sequence[Page]) -> str:
        named = []
        for file, run in groupby(pages, lambda page: page.file):
            numbers = [page.number for page in run]
            where = f" of {file.path}" if len(ranks) > 1 else ""
            named.append(f"page{'s' * (len(numbers) > 1)} {number_ranges(numbers)}{where}")
        return "; ".join(named)

    def shown(page: Page) -> _ShownPage:
        return _ShownPage(names([page]), ranks[page.file], page.number, pictures.get(page))

    def near_duplicate(page: Page) -> _NearDuplicate:
        reason = _reason(found, page, changes[page], spots[page]) if page in changes else ""
        details = changes.get(page, []), spots.get(page) or (), close_ups.get(page, [])
        copies = names(groups["identical"].get(page, []))
        return _NearDuplicate(shown(page), found.repeats[page].score, reason, *details, copies)

    def certainty(page: Page) -> tuple[bool, float]:
        """Least for a page that may not differ at all, and for a similar one that is not much alike."""
        repeat = found.repeats[page]
        if repeat.kind == "similar":
            return page in changes and repeat.spots is None, repeat.score
        return _body_differs(found, page), -repeat.score

    def doubtful_first(kind: Kind) -> list[tuple[_ShownPage, list[_NearDuplicate]]]:
        ranked = [(first, sorted(pages, key=certainty)) for first, pages in groups[kind].items()]
        ranked.sort(key=lambda group: certainty(group[1][0]))
        return [(shown(first), list(map(near_duplicate, pages))) for first, pages in ranked]

    write_report(
        target,
        "pages/report.html",
        found=found,
        threshold=threshold,
        counts=found.count_kinds(),
        is_locked=bool(hidden),
        changed=doubtful_first("changed"),
        similar=doubtful_first("similar"),
        copied=[(shown(first), names(pages)) for first, pages in groups["identical"].items()],
        data_url=lambda webp: f"data:image/webp;base64,{b64encode(webp).decode()}",
        settings={
            "command": " ".join(map(quote, command)),
            "also": [_around_pages(file.path if len(ranks) > 1 else None) for file in ranks],
        },
    )


def _changes(old: str, new: str, repeat: Repeat) -> list[Change]:
    """There are none between a page of text and its scan, where every word would seem to differ."""
    return changed_words(old, new) if _both_or_neither_has_text(old, new) or repeat.spots is None else []


def _both_or_neither_has_text(*texts: str) -> bool:
    return len({has_words(without_stamps(text)) for text in texts}) == 1


def _body_differs(found: Duplicates, page: Page) -> bool:
    old, new = (without_stamps(found.texts[each]).split() for each in (found.repeats[page].original, page))
    return bool(old and new) and old != new


def _reason(found: Duplicates, page: Page, changes: list[Change], spots: Sequence[Spot] | None) -> str:
    repeat = found.repeats[page]
    if repeat.kind == "similar":
        if _body_differs(found, page):
            return "It looks the same, but its words were read differently."
        if changes:
            return "Only a Bates number, fax header or page number differs."
        return "It looks the same, scanned or written out again."
    if _body_differs(found, page):
        return "The words differ."
    if changes:
        return "These words may be more than a stamp, or something else differs too."
    if repeat.spots:
        return "The marked places look different. On a scan, that may be only dirt or poor print."
    if spots is None or spots:
        return "The words are the same, but the pages look different."
    return "The pages look the same, but may differ in fine detail, a note, a link, a field or a layer."


def _take_pictures(pages: Sequence[Page], side: float, pool: PagePool) -> dict[Page, Picture]:
    draw = partial(take_picture, max(_SMALLEST_SIDE, int(side)))
    return pool.map(draw, pages, "Drawing pages", _DRAWN_PER_TASK)


def _take_close_ups(
    found: Duplicates, spots: Mapping[Page, Sequence[Spot]], pool: PagePool
) -> dict[Page, list[CloseUp]]:
    most = min(_MOST_CLOSE_UPS_OF_A_PAGE, max(1, _CLOSE_UPS // max(len(spots), 1)))
    places = {page: apart(of_page, most) for page, of_page in spots.items()}
    pairs = [Pair(page, found.repeats[page].original) for page in spots]
    taken = pool.map_pairs(partial(take_close_ups, places), pairs, "Drawing close-ups", _DRAWN_PER_TASK)
    return {pair.page: close_ups for pair, close_ups in taken.items()}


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
