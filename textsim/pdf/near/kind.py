"""Decides whether a page is another one again, or a changed version of it. In doubt, it is changed."""

import hashlib
from typing import Any

import numpy as np

from textsim.pdf.files import Page
from textsim.pdf.near.content import Content, unstamped
from textsim.pdf.page_pool import Pair
from textsim.pdf.results import Verdict
from textsim.readers.pdf.pixels import Pixels, drawn

_DOTS_PER_INCH = 72  # each pixel's shade shows what covers any part of it
_CLEAR_CHANGE = 14  # shades, on average over five by five pixels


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
    from textsim.pdf.visual.ink import box_mean

    with drawn(pdf_page, _DOTS_PER_INCH) as pixels, drawn(other_page, _DOTS_PER_INCH) as others:
        if pixels.shape != others.shape:
            return False
        inked = np.minimum(pixels, others) < 255
        if 2 * np.count_nonzero(pixels != others) > np.count_nonzero(inked):
            return False
        change = np.moveaxis(pixels.astype(np.int16) - others, -1, 0)
    return bool(np.abs(box_mean(change, 2)).max() > _CLEAR_CHANGE)
