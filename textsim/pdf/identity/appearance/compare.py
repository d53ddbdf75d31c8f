"""The steps of the appearance proof, from cheap to conclusive. None from a step proves nothing."""

import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim.pdf.files import Page, PdfFile
from textsim.pdf.identity.appearance.allowed import NotAllowedError
from textsim.pdf.identity.appearance.display_list import TOLERANCE, DisplayList
from textsim.pdf.identity.appearance.fonts import STANDARD_FONTS
from textsim.pdf.identity.appearance.interpreter import list_marks
from textsim.pdf.identity.appearance.resources import ResourceReader
from textsim.pdf.identity.groups import Groups, examine, split
from textsim.pdf.identity.structure import fingerprint
from textsim.pdf.objects import open_objects, pikepdf
from textsim.pdf.page_pool import PagePool
from textsim.pdf.render import drawn, loaded
from textsim.readers.pdf.pdfium import api, pdfium

Result = TypeVar("Result")

_DOTS_PER_INCH = 144
_COORDINATES_AT_ONCE = 8_000_000  # 64 MB


class _Summary(NamedTuple):
    """What is known of a page without unpacking a lossless picture or drawing a glyph."""

    outline: bytes
    marked_content: bytes | None
    codes: bytes  # of its text
    coded_pictures: bytes  # the lossless ones
    fax_coding: bytes | None  # of those pictures, if they are all faxes
    coordinates: bytes
    coordinate_sum: float
    coordinate_count: int


def same_appearance(groups: Groups, pool: PagePool) -> tuple[Groups, dict[Page, bytes | None]]:
    """Split the groups into pages that show the same. Also give a digest of each page's marked content."""
    summaries = _examine_marks(_summarize, chain.from_iterable(groups), pool)
    groups = split(groups, lambda page: summaries[page].outline if page in summaries else None)
    groups = [part for group in groups for part in _split_at_gaps(group, summaries)]
    groups = [part for group in groups for part in _split_faxes(group, summaries)]
    groups = _split_unless_stored_alike(groups, lambda page: summaries[page].coded_pictures, _samples, pool)
    groups = _split_unless_stored_alike(groups, lambda page: summaries[page].codes, DisplayList.glyphs, pool)
    groups = split(groups, examine(_pixels, chain.from_iterable(groups), pool).get)
    groups = list(_within_tolerance(groups, summaries, pool))
    return groups, {page: summaries[page].marked_content for page in chain.from_iterable(groups)}


def _split_at_gaps(group: list[Page], summaries: dict[Page, _Summary]) -> Groups:
    """Coordinates cannot all be close if their sums are not. That spares drawing a series of charts."""
    ordered = sorted(group, key=lambda page: summaries[page].coordinate_sum)
    parts = [ordered[:1]]
    for before, page in pairwise(ordered):
        gap = summaries[page].coordinate_sum - summaries[before].coordinate_sum
        if gap > TOLERANCE * summaries[page].coordinate_count:
            parts.append([])
        parts[-1].append(page)
    return [part for part in parts if len(part) > 1]


def _split_faxes(group: list[Page], summaries: dict[Page, _Summary]) -> Groups:
    """One fax coding gives equal samples equal bytes, which spares decoding a whole bundle of scans."""
    codings = {summaries[page].fax_coding for page in group}
    if len(codings) > 1 or None in codings:
        return [group]
    return split([group], lambda page: summaries[page].coded_pictures)


def _split_unless_stored_alike(
    groups: Groups, stored: Callable[[Page], bytes], unpack: Callable[[DisplayList], bytes], pool: PagePool
) -> Groups:
    unlike = (page for group in groups if len(set(map(stored, group))) > 1 for page in group)
    to_unpack = dict.fromkeys(unlike)
    unpacked = to_unpack | _examine_marks(unpack, to_unpack, pool)
    return split(groups, lambda page: unpacked.get(page, b""))


def _within_tolerance(
    groups: Groups, summaries: dict[Page, _Summary], pool: PagePool
) -> Iterator[list[Page]]:
    """Of each group, the pages that are close to its first, and the sets of equal ones among the rest."""
    equal_sets = [split([group], lambda page: summaries[page].coordinates, smallest=1) for group in groups]
    leading = [each[0] for sets in equal_sets if len(sets) > 1 for each in sets]
    coordinates = _coordinates_of(leading, summaries, pool)
    for first, *others in equal_sets:
        own = next(coordinates) if others else None
        for other in others:
            theirs = next(coordinates)
            if own is not None and theirs is not None and np.abs(own - theirs).max() <= TOLERANCE:
                first += other
            elif len(other) > 1:
                yield other
        if len(first) > 1:
            yield first


def _coordinates_of(
    pages: list[Page], summaries: dict[Page, _Summary], pool: PagePool
) -> Iterator[NDArray[np.float64] | None]:
    """In batches, so that memory does not grow with the number of pages."""
    size = 1 + _COORDINATES_AT_ONCE // max((summaries[page].coordinate_count for page in pages), default=1)
    for start in range(0, len(pages), size):
        batch = pages[start : start + size]
        yield from map(_examine_marks(_coordinates, batch, pool).get, batch)


class _OpenFile(threading.local):
    """Keeps a file's objects open from page to page, as `PagePool` keeps pdfium's document."""

    file: PdfFile | None = None
    reader: ResourceReader
    stack: ExitStack

    def marks_on(self, page: Page) -> DisplayList:
        if page.file != self.file:
            self.close()
            self.stack, self.file = ExitStack(), page.file
            self.reader = ResourceReader(self.stack.enter_context(open_objects(page.file)))
        return list_marks(self.reader, self.reader.pages[page.number - 1])

    def close(self) -> None:
        if self.file is not None:
            self.stack.close()
            vars(self).clear()


_current = _OpenFile()


def _examine_marks(
    test: Callable[[DisplayList], Result], pages: Iterable[Page], pool: PagePool
) -> dict[Page, Result]:
    """`test` of each page that the proof applies to."""
    try:
        results = examine(partial(_test_marks, test), pages, pool)
    finally:
        _current.close()
    return {page: result for page, result in results.items() if result is not None}


def _test_marks(test: Callable[[DisplayList], Result], _: Any, page: Page) -> Result | None:
    try:
        return test(_current.marks_on(page))
    except (NotAllowedError, pikepdf.PikepdfError, pdfium.PdfiumError, RecursionError):
        return None


def _summarize(marks: DisplayList) -> _Summary:
    lossless = [picture for picture in marks.pictures if not picture.is_lossy]
    codings = [(picture.filters, picture.parameters_digest) for picture in lossless]
    return _Summary(
        marks.outline(),
        fingerprint(marks.marked_content) if marks.marked_content else None,
        marks.codes(),
        fingerprint((codings, [picture.coded() for picture in lossless])),
        fingerprint(codings) if all(picture.is_fax for picture in lossless) else None,
        sha256(marks.coordinates).digest(),
        sum(marks.coordinates),
        len(marks.coordinates),
    )


def _samples(marks: DisplayList) -> bytes:
    return fingerprint([picture.unpacked() for picture in marks.pictures if not picture.is_lossy])


def _coordinates(marks: DisplayList) -> NDArray[np.float64]:
    return np.array(marks.coordinates)


def _pixels(document: Any, page: Page) -> bytes | None:
    with loaded(document, page) as pdf_page:
        if any(map(_has_substitute_font, pdf_page.get_objects([api.FPDF_PAGEOBJ_TEXT], max_depth=100))):
            return None
        with drawn(pdf_page, _DOTS_PER_INCH) as pixels:
            inked = pixels.min(axis=(1, 2)) < 255  # hashing is slow, and most rows are white
            hasher = sha256(inked.tobytes())
            for start, stop in np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2):
                hasher.update(np.ascontiguousarray(pixels[start:stop]).data)
            hasher.update(repr(pixels.shape).encode())
            return hasher.digest()


def _has_substitute_font(text: Any) -> bool:
    """pdfium also substitutes for a font that is embedded but broken. A drawn (Type 3) font has no data."""
    font, size = text.get_font(), ctypes.c_size_t()
    if api.FPDFFont_GetIsEmbedded(font) or font.get_base_name() in STANDARD_FONTS:
        return False
    return bool(api.FPDFFont_GetFontData(font, None, 0, size) and size.value)
