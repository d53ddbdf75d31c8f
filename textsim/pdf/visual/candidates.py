"""Finds, for each page, the few earlier ones that are worth a close comparison."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.visual.fingerprint import Fingerprint, fingerprint, has_marks, outline, skew, variants
from textsim.pdf.visual.ink import HALF_SIDE, draw_ink, is_sliver, reduced
from textsim.pdf.visual.peak_index import PeakIndex
from textsim.pdf.visual.templates import filled_alike
from textsim.pdf.visual.tones import has_tones, thumbnail

_PER_TASK = 16
_SHORTLIST = 48
# Cosines of fingerprints. A rescan has 0.55 or more, and another page of the same layout about 0.25.
_LEAST_MATCH, _TEMPLATE_MATCH, _CLEAR_LEAD = 0.33, 0.5, 0.1
_TONE_MATCH = 0.75
_SURE_FILLING = 0.65  # the cosine of what is filled into a template
_LAYOUTS = 3
_PAGES_OF_A_TEMPLATE = 6
_ASKED, _CANDIDATES = 4, 3


class LookAlikes(NamedTuple):
    candidates: dict[Page, list[Page]]  # the likeliest first
    template_sizes: dict[Page, int]  # how many pages have a page's template, if several do


class _Look(NamedTuple):
    fingerprint: Fingerprint
    thumbnail: Fingerprint | None


def look_alikes(pages: Sequence[Page], pictures: Collection[Page], pool: PagePool) -> LookAlikes:
    """Only pairs with one of `pictures` are sought."""
    looks = _looks([page for page in pages if page in pictures], True, pool)
    if not looks:
        return LookAlikes({}, {})
    looks |= _looks([page for page in pages if page not in pictures], False, pool)
    pages = [page for page in pages if page in looks]
    thumbnails = {at: small for at, page in enumerate(pages) if (small := looks[page].thumbnail) is not None}
    index = PeakIndex(np.array([looks.pop(page).fingerprint for page in pages]))
    matches: dict[int, dict[int, float]] = defaultdict(dict)
    sizes: dict[Page, int] = {}
    templates: list[set[int]] = [set() for _ in pages]  # each is named by the page that led to it

    def note(one: int, other: int, match: float) -> None:
        earlier, later = sorted((one, other))
        matches[later][earlier] = max(match, matches[later].get(earlier, 0))

    for one, other, match in _same_tones(thumbnails):
        if pages[one] in pictures or pages[other] in pictures:
            note(one, other, match)
    nearest: dict[int, list[tuple[int, float]]] = {}
    members: dict[int, set[int]] = {}
    for at, page in enumerate(pages):
        if page not in pictures:
            continue
        found = index.search(variants(index.rows[at]), _SHORTLIST if templates[at] else None)
        nearest[at] = [(other, match) for other, match in found.items() if other != at][:_PAGES_OF_A_TEMPLATE]
        if not templates[at] and (own := _template_of(found, index)):
            # Comparing a template's pages is slow, so it is done once for those that mostly overlap.
            name = next((name for name, of in members.items() if 2 * len(of & own) >= len(own)), at)
            members.setdefault(name, set()).update(own)
            for member in own:
                templates[member].add(name)
    for template in map(sorted, members.values()):
        for member in template:
            sizes[pages[member]] = max(len(template), sizes.get(pages[member], 0))
        texts = {member for member in template if pages[member] not in pictures}
        unmatched = set(template) - texts
        scans = sorted(unmatched)
        for group in chain([template], (each + scans for each in _other_layouts(unmatched, texts, index))):
            for one, other, match in filled_alike([pages[member] for member in group], pictures, pool):
                note(group[one], group[other], 1 + match)  # ahead of any match of fingerprints
                if match >= _SURE_FILLING and group[other] in texts:
                    unmatched.discard(group[one])
    for at, others in nearest.items():
        for rank, (other, match) in enumerate(others):
            if not templates[at]:
                is_likely = match >= _rival(others, _PAGES_OF_A_TEMPLATE - 1) + _CLEAR_LEAD
            elif templates[at] & templates[other]:
                is_likely = match >= _rival(others, 1) + _CLEAR_LEAD
            else:  # on the template's fringe, so not yet compared
                is_likely = rank < _CANDIDATES - 1
            if is_likely and match >= _LEAST_MATCH:
                note(at, other, match)
    return LookAlikes({pages[at]: [pages[each] for each in _best(of)] for at, of in matches.items()}, sizes)


def _template_of(found: dict[int, float], index: PeakIndex) -> set[int]:
    """The pages of one template with the page that `found` these, or none.

    A fax header or a large stamp weakens all of a page's matches, so some of them are asked for theirs.
    """
    likely = [other for other, match in found.items() if match >= _LEAST_MATCH]
    if len(likely) < _PAGES_OF_A_TEMPLATE:
        return set()
    members = {other for other in likely if found[other] >= _TEMPLATE_MATCH}
    for other in likely[1 :: len(likely) // _ASKED]:
        theirs = index.search(variants(index.rows[other]), None)
        members.update(each for each, match in theirs.items() if match >= _TEMPLATE_MATCH)
    return members if len(members) >= _PAGES_OF_A_TEMPLATE else set()


def _other_layouts(unmatched: set[int], texts: set[int], index: PeakIndex) -> Iterator[list[int]]:
    """For scans that are still unmatched, the pages of text of their layout, the likeliest first.

    An invoice with more rows than a template's first does not lie over it, so it needs another first page.
    """
    covered: set[int] = set()
    scans = (scan for scan in sorted(unmatched)[:_SHORTLIST] if scan in unmatched)
    for _ in range(_LAYOUTS if len(texts) > len(unmatched) else 0):
        for scan in scans:
            likely = [other for other in index.search(variants(index.rows[scan]), None) if other in texts]
            if likely and likely[0] not in covered:
                alike = index.search(index.rows[likely[:1]].astype(np.float32), None)
                layout = [other for other in alike if other in texts][: len(texts) // 2 + 1]
                covered.update(layout[: len(layout) // 2 + 1])
                yield layout
                break


def _rival(others: list[tuple[int, float]], rank: int) -> float:
    return others[rank][1] if rank < len(others) else 0.0


def _best(matches: dict[int, float]) -> list[int]:
    best = sorted(matches, key=lambda at: (-matches[at], at))[:_CANDIDATES]
    return [at for at in best if matches[at] > matches[best[0]] - _CLEAR_LEAD]


def _same_tones(thumbnails: dict[int, Fingerprint]) -> Iterator[tuple[int, int, float]]:
    """Each picture of soft tones with the earlier one that it matches best, if well enough."""
    if not thumbnails:
        return
    positions, index = list(thumbnails), PeakIndex(np.array(list(thumbnails.values())))
    for at, row in enumerate(index.rows):
        found = index.search(row[None].astype(np.float32), _SHORTLIST).items()
        earlier = [(other, match) for other, match in found if other < at and match >= _TONE_MATCH]
        yield from ((positions[at], positions[other], match) for other, match in earlier[:1])


def _looks(pages: Sequence[Page], is_picture: bool, pool: PagePool) -> dict[Page, _Look]:
    """Blank pages have none."""
    taken = pool.map(partial(_look, is_picture), pages, "Looking at pages", _PER_TASK)
    return {page: look for page, look in taken.items() if look}


def _look(is_picture: bool, document: Any, page: Page) -> _Look | None:
    # pdfium moves each letter to a whole pixel, so text is drawn finer than it is needed.
    zoom = 1 if is_picture else 3
    ink = reduced(draw_ink(document, page, zoom * HALF_SIDE // 2), zoom)
    if is_sliver(ink):
        return None
    levels, small = outline(ink), thumbnail(ink) if has_tones(ink) else None
    if not has_marks(levels) and (small is None or not has_marks(small)):
        return None
    return _Look(fingerprint(levels, skew(ink) if is_picture else 0), small)
