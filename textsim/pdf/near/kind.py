"""Decides whether a page is another one again, or a changed version of it. In doubt, it is changed."""

import hashlib
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from textsim.pdf.files import Page
from textsim.pdf.near.content import Content, unstamped
from textsim.pdf.page_pool import Pair
from textsim.pdf.results import Verdict
from textsim.readers.pdf.pixels import Pixels, drawn

_DOTS_PER_INCH = 72  # each pixel's shade shows what covers any part of it
_CLEAR_CHANGE, _REACH = 6, 2  # shades, and pixels


def digest_look(document: Any, page: Page) -> bytes:
    """Equal for pages that differ only in their stamps, and in where the rest lies on the sheet."""
    with unstamped(document, page) as (pdf_page, content), drawn(pdf_page, _DOTS_PER_INCH) as pixels:
        inked = _inked(pixels)
        held = content.letters, content.shapes, sorted(map(repr, content.notes)), inked.shape
        return hashlib.sha256(ascii(held).encode() + inked.tobytes()).digest()


def _inked(pixels: Pixels) -> Pixels:
    lines = pixels.reshape(len(pixels), -1)
    rows, columns = np.flatnonzero(lines.min(axis=1) < 255), np.flatnonzero(lines.min(axis=0) < 255) // 3
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else pixels[:0, :0]


def judge(document: Any, other_document: Any, pair: Pair) -> Verdict:
    from textsim.pdf.visual.comparison import compare, take_view

    with (
        unstamped(document, pair.page) as (pdf_page, content),
        unstamped(other_document, pair.original) as (other_page, other_content),
    ):
        may_repeat = content.may_repeat(other_content)
        if not _needs_score(content, other_content) and (
            not may_repeat or _clearly_differ(pdf_page, other_page)
        ):
            return Verdict(False)
        # On a scan, the stamps of a page of text are part of the picture.
        mixed = content.is_scan != other_content.is_scan
        views = [
            take_view(each, held.is_scan, held.stamps[: None if mixed and not held.is_scan else 0])
            for each, held in ((pdf_page, content), (other_page, other_content))
        ]
    verdict = compare(*views)
    return verdict._replace(is_same=verdict.is_same and may_repeat)


def _needs_score(*contents: Content) -> bool:
    return any(content.is_picture for content in contents)


def _clearly_differ(pdf_page: Any, other_page: Any) -> bool:
    """Whether most of the two is alike pixel for pixel, and some part is not. That needs no alignment."""
    with drawn(pdf_page, _DOTS_PER_INCH) as pixels, drawn(other_page, _DOTS_PER_INCH) as others:
        if pixels.shape != others.shape:
            return False
        differs = pixels != others
        if 2 * np.count_nonzero(differs) > np.count_nonzero(np.minimum(pixels, others) < 255):
            return False
        places = np.unravel_index(np.flatnonzero(differs), differs.shape)
        return _stands_out(pixels, others, places) or _stands_out(others, pixels, places)


def _stands_out(pixels: Pixels, others: Pixels, places: tuple[NDArray[np.intp], ...]) -> bool:
    """Whether a shade is unlike all near its place in `others`. Exporting may move letters a little."""
    padded = np.pad(others, ((_REACH, _REACH), (_REACH, _REACH), (0, 0)), "edge")
    around = sliding_window_view(padded, (2 * _REACH + 1,) * 2, axis=(0, 1))[places]
    darkest, lightest = around.min(axis=(1, 2)).astype(int), around.max(axis=(1, 2)).astype(int)
    beyond = np.maximum(darkest - pixels[places], pixels[places] - lightest)
    return bool((beyond > _CLEAR_CHANGE + lightest - darkest).any())
