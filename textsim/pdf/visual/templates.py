"""Tells apart the pages of one template, which all have much the same fingerprint.

Each is laid over the first. A sample shows where they vary, and only those pixels are compared.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.visual.alignment import align
from textsim.pdf.visual.fingerprint import unit_rows
from textsim.pdf.visual.ink import HALF_SIDE, STAMP_MARGIN, Ink, Levels, box_mean, draw_ink, smoothed
from textsim.pdf.visual.peak_index import PeakIndex

_SAMPLE = 12
_PIXELS = 6000
_LEAST_VARIATION = 0.3  # of the greatest
_SCANS_FOR_A_MEAN = 6
_PER_TASK = 8
_SHORTLIST, _MATCHES = 48, 8
_LEAST_MATCH = 0.5  # the cosine of two pages' departures from the mean
_NOISE = 0.45  # a departure of this length at most, from a page of length 1, may be only the scanner's


def filled_alike(
    pages: Sequence[Page], pictures: Collection[Page], pool: PagePool
) -> Iterator[tuple[int, int, float]]:
    """The positions of two pages that depart from the rest in the same way, and how much so, up to 1."""
    departures, lengths = _departures(pages, pictures, pool)
    index = PeakIndex(departures)
    best = [_LEAST_MATCH] * len(pages)
    for at, page in enumerate(pages):
        if page in pictures:
            found = index.search(departures[at : at + 1].astype(np.float32), _SHORTLIST)
            for other, match in islice(found.items(), _MATCHES):
                if other != at and match >= _LEAST_MATCH:
                    best[at], best[other] = max(best[at], match), max(best[other], match)
                    yield at, other, match
    # Many scans of one page look like a template too. The first is tried beside a page's best match.
    plain = np.flatnonzero(lengths <= _NOISE).tolist()
    yield from (
        (plain[0], at, best[at]) for at in plain[1:] if pages[at] in pictures or pages[plain[0]] in pictures
    )


def _departures(
    pages: Sequence[Page], pictures: Collection[Page], pool: PagePool
) -> tuple[NDArray[np.int8], Levels]:
    """The direction in which each page departs from the mean of all, and how far."""
    texts = [page for page in pages if page not in pictures]
    first = (texts or pages)[0]
    (model,) = pool.map(partial(draw_ink, longest_side=HALF_SIDE), [first], "Drawing a template", 1).values()
    usual = texts if 2 * len(texts) > len(pages) else pages  # a scan may have a stamp, where no field is
    sample = usual[:: max(1, len(usual) // _SAMPLE)][:_SAMPLE]
    drawn = pool.map(partial(_strokes, model, slice(None)), sample, "Sampling a template", _PER_TASK // 2)
    stack = unit_rows(np.array(list(drawn.values())))
    typical = np.median(stack, axis=0)
    stack -= typical
    # Where the sample does not vary at all, its ink is compared.
    variation = np.abs(stack, out=stack).mean(axis=0) + 0.01 * np.abs(typical)
    variation = box_mean(variation.reshape(model.shape), 2)
    margin = int(STAMP_MARGIN * len(model))
    variation[:margin] = variation[len(model) - margin :] = 0
    variation = variation.ravel()
    places = np.flatnonzero(variation >= _LEAST_VARIATION * variation.max())
    places = np.random.default_rng(0).permutation(places)[:_PIXELS]
    weights = variation[places] / max(variation.max(), 1e-9)

    drawn = pool.map(partial(_strokes, model, places), pages, "Comparing pages of a template", _PER_TASK)
    rows, lengths = np.array([drawn.pop(page) for page in pages]), np.zeros(len(pages), np.float32)
    means = [rows.mean(axis=0)]
    scans = [at for at, page in enumerate(pages) if page in pictures]
    if _SCANS_FOR_A_MEAN <= len(scans) <= len(pages) - _SCANS_FOR_A_MEAN:
        means.append(rows[scans].mean(axis=0))  # or their blur would make all scans alike
    common = np.linalg.qr(np.transpose(np.array(means) * weights)).Q
    for at, row in enumerate(rows):
        unit = unit_rows(row * weights)
        departure = unit - common @ (unit @ common)
        lengths[at] = np.linalg.norm(departure) if unit.any() else 1
        row[:] = departure * (127 / max(np.abs(departure).max(), 1e-9))
    return rows, lengths


def _strokes(model: Ink, places: NDArray[np.intp] | slice, document: Any, page: Page) -> NDArray[np.int8]:
    """The fine detail of a page that lies over `model`, at these places of the flattened picture."""
    ink = draw_ink(document, page, HALF_SIDE)
    inked = model > 64
    if ink.shape != model.shape or 2 * np.count_nonzero(ink[inked] == model[inked]) < np.count_nonzero(inked):
        alignment = align(model, ink)
        ink = alignment.apply(ink, model.shape) if alignment else np.zeros_like(model)
    soft = smoothed(ink)
    fine = soft - smoothed(smoothed(soft.astype(np.uint8)).astype(np.uint8))
    return (2 * fine.ravel()[places]).clip(-127, 127).astype(np.int8)
