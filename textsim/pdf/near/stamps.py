"""Recognises what is added to a page without changing it: Bates numbers, fax headers and page numbers.

The score leaves out whatever reads like one of them. To call two pages similar, it must also read like
nothing else, and lie where stamps do, apart from other text: an order number or a total is much alike.
"""

import ctypes
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.pdf.near.fax_header import fax_header_names
from textsim.readers.pdf.pdfium import api, call_each
from textsim.readers.pdf.text_page import TextPage

Boxes = NDArray[np.float64]
"""Rows of left, top, right and bottom, as shares of the width and height of the page as it is shown."""

_DOCUMENT_WORDS = (
    "inv|invoice|bill|ord|order|rec|rcpt|receipt|ref|acc|acct|account|chq|chk|check|cheque|tkt|ticket|pol"
    "|policy|clm|claim|case|cust|mrn|ser|serial|lot|batch|job|quo|quote|est|crn|txn|trx|fac|fact|total|no|nr"
    "|num|number|id|code|reference|amount|balance|due"
)
_BATES = (
    rf"(?!(?i:{_DOCUMENT_WORDS})[^A-Za-z])"
    r"(?:[A-Z][A-Za-z&]{2,}(?:[-_.][A-Z]+)*[-_ ]?(?:0\d{3,9}|\d{6,9})|[A-Z]{2}[-_ ]?00\d{4,8}|00\d{4,8})"
)
# An amount has no leading zero, and a document's own number often has a shorter prefix or none.
_SURE_BATES = re.compile(r"[A-Za-z&]{3,}(?:[-_.][A-Z]+)*[-_ ]?0\d+")
_OF_A_DOCUMENT = re.compile(
    rf"(?i)(?<![a-z])(?:{_DOCUMENT_WORDS}|po|so|wo|rma|grn|rfq|req|sku|awb|bol|vch|voucher|cert|permit|contract"
    r"|loan|member|patient|emp|item|part|pay|pmt|stmt|usd|eur|gbp|chf|cad|aud|jpy|cny|inr"
    r"|paid|unpaid|void|approved|rejected|cancell?ed|draft|final)(?![a-z])"
)
_PAGE = (
    r"(?i:(?:page|pg\.?|seite|p[aá]gina|side|sida|strona) ?\d{1,5}(?: ?(?:/|of|von|de|sur|di|van) ?\d{1,5})?)"
)
_AT_START = re.compile(rf"(?:{_BATES}|{_PAGE})(?!\S)")
_AT_END = re.compile(rf"(?<!\S)(?:{_BATES}|{_PAGE})$")
_BARE_NUMBER = re.compile(
    r"[-–—] ?\d{1,5} ?[-–—]|[1-9]\d{0,3}|\d{1,4} (?:of|/) \d{1,4}|p\. ?\d{1,4}|[ivx]{2,6}|[iv]"
)
_TIME = re.compile(r"\b\d\d?:\d\d")
_SCANNER_APP = re.compile(r"(?i)scanned (?:with|by) \w*scan\w*")
_LABEL = re.compile(rf"(?i)(?:[:#№]|\b(?:{_DOCUMENT_WORDS})\.?)\s*$")
_LEGEND = re.compile(r"(?i)confidential|privileged|eyes only|protective order|bates")

_OUTER_LINES = 4  # stamps are drawn before or after the rest
_HIGHEST_PAGE = 99  # in a shorter file, a larger number is rather an amount or a year
_TOP, _BOTTOM = 0.07, 0.88  # where the margins end and start
_FAX_EDGE, _HEAD, _FOOT = 0.05, 0.035, 0.915  # and their outer parts
_TALLEST_NUMBER, _OFF_CENTRE = 0.02, 0.05  # of the page


class Stamps(NamedTuple):
    characters: list[int]  # their indexes in the text page
    boxes: Boxes


def without_stamps(text: str, is_in_margin: Callable[[int, int], bool] = lambda *_: True) -> str:
    """The lines of a page's text, less what reads like a stamp.

    A bare number goes only if its line `is_in_margin`, which has the arguments of `reaches_margin`.
    """
    whole = list(filter(None, map(str.strip, text.splitlines())))
    lines = whole.copy()
    for at in {*range(len(lines))[:_OUTER_LINES], *range(len(lines))[-_OUTER_LINES:]}:
        for start, stop in _spans(lines[at]):
            lines[at] = (lines[at][:start] + lines[at][stop:]).strip()
    kept = list(filter(None, lines))
    for end in (-1, 0):
        if len(kept) > 1 and _BARE_NUMBER.fullmatch(kept[end]):
            inwards = zip(whole[:: end or 1], lines[:: end or 1], strict=True)
            stamps = "".join(line for line, _ in takewhile(lambda both: not both[1], inwards))
            if is_in_margin(end, len("".join(stamps.split()))):
                del kept[end]
                break
    return "\n".join(kept)


def reaches_margin(loaded: TextPage, end: int, skipped: int) -> bool:
    """Whether the first letter (0) or the last (-1), but for `skipped`, lies where page numbers do."""
    box, x, y = api.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    api.FPDF_GetPageBoundingBox(loaded.page, box)
    inwards = range(api.FPDFText_CountChars(loaded.characters))[:: end or 1]
    letters = (at for at in inwards if api.FPDFText_GetUnicode(loaded.characters, at) > ord(" "))
    api.FPDFText_GetCharOrigin(loaded.characters, next(islice(letters, skipped, None), 0), x, y)
    height = box.top - box.bottom
    return not _TOP * height < box.top - y.value < _BOTTOM * height


def _spans(line: str) -> list[tuple[int, int]]:
    """Where a line has what reads like a stamp, the last place first."""
    if (":" in line and _TIME.search(line) and _is_fax_header(line)) or _SCANNER_APP.fullmatch(line):
        return [(0, len(line))]
    first = _AT_START.match(line)
    last = _AT_END.search(line, first.end() if first else 0) if line[-1].isdigit() else None
    return [found.span() for found in (last, first) if found and not _is_labelled(line, found.start())]


def _is_fax_header(line: str) -> bool:
    names = fax_header_names(line)
    return names is not None and not any(map(_OF_A_DOCUMENT.fullmatch, names))


def _is_labelled(text: str, start: int) -> bool:
    before = text[max(start - 24, 0) : start]
    return bool(_LABEL.search(before)) and not _LEGEND.search(before)


def find_stamps(pdf_page: Any, text_page: Any, text: str, page_count: int) -> Stamps:
    """The stamps in the margins of a page. `text` has an element for each character of `text_page`."""
    suspects = {}
    for span, is_bare in _suspects(text, page_count):
        own = _character_boxes(pdf_page, text_page, [at for at in span if not text[at].isspace()])
        box = np.concatenate([own[:, :2].min(axis=0), own[:, 2:].max(axis=0)])
        if _is_in_place(box, text[span.start : span.stop]):
            suspects[span] = box, is_bare
    if not suspects:
        return Stamps([], np.zeros((0, 4)))
    legends = (range(*legend.span()) for legend in _LEGEND.finditer(text))
    rest = {at for at, character in enumerate(text) if not character.isspace()}.difference(
        *suspects, *legends
    )
    others = _character_boxes(pdf_page, text_page, list(rest))
    stamps = {
        span: box
        for span, (box, is_bare) in suspects.items()
        if _ends_footer(text[span.start : span.stop]) or _stands_apart(box, others, is_bare)
    }
    return Stamps(list(chain.from_iterable(stamps)), np.array(list(stamps.values())).reshape(-1, 4))


def _suspects(text: str, page_count: int) -> Iterator[tuple[range, bool]]:
    """The characters of each thing that reads like a stamp, and whether it is a bare number."""
    for line in re.finditer(r"\S(?:[^\r\n]*\S)?", text):
        is_bare = bool(_BARE_NUMBER.fullmatch(line[0]))
        if is_bare and line[0].isdigit() and int(line[0]) > max(page_count, _HIGHEST_PAGE):
            continue
        for start, stop in [(0, len(line[0]))] if is_bare else _spans(line[0]):
            if not _is_labelled(text, line.start() + start):
                yield range(line.start() + start, line.start() + stop), is_bare


def _ends_footer(stamp: str) -> bool:
    """A page number may follow a title closely, but "on page 4" is part of a sentence."""
    return bool(re.fullmatch(_PAGE, stamp)) and not re.fullmatch(r"[a-z.]+ ?\d+", stamp)


def _is_in_place(box: Boxes, stamp: str) -> bool:
    """Whether it lies where a stamp of its kind does, and nothing else is likely to."""
    left, top, right, bottom = box.tolist()
    if _TIME.search(stamp):  # a fax machine writes at the very edge
        return bool(bottom < _FAX_EDGE or top > 1 - _FAX_EDGE)
    if re.fullmatch(_BATES, stamp):  # a document's own number is often at its head
        is_sure = _SURE_BATES.fullmatch(stamp) and not _OF_A_DOCUMENT.search(stamp)
        return bool(is_sure and (bottom < _HEAD or top > _FOOT))
    if _BARE_NUMBER.fullmatch(stamp):  # a total stands to one side, and a divider's number is large
        foot = _BOTTOM if abs((left + right) / 2 - 0.5) < _OFF_CENTRE else _FOOT
        return bool(bottom - top < _TALLEST_NUMBER and (bottom < _TOP or top > foot))
    return bool(bottom < _TOP or top > _BOTTOM)


def _stands_apart(box: Boxes, others: Boxes, is_bare: bool) -> bool:
    """A bare number must have its row to itself, and not follow a column of figures."""
    left, top, right, bottom = box
    height = bottom - top
    beside = (others[:, 1] < bottom) & (others[:, 3] > top)
    close = (others[:, 0] < right + 2 * height) & (others[:, 2] > left - 2 * height)
    above = (others[:, 3] > top - 1.2 * height) & (others[:, 3] <= top)
    return not (beside | above & close if is_bare else beside & close).any()


def _character_boxes(pdf_page: Any, text_page: Any, indexes: list[int]) -> Boxes:
    left, right, bottom, top = np.zeros((4, len(indexes)))
    call_each(api.FPDFText_GetCharBox, text_page, indexes, left, right, bottom, top)
    shown = np.zeros((3, 2))  # the top left, top right and bottom left corners, after /Rotate and /CropBox
    for corner, (across, down) in zip(shown, ((0, 0), (1, 0), (0, 1)), strict=True):
        x, y = ctypes.c_double(), ctypes.c_double()
        api.FPDF_DeviceToPage(pdf_page, 0, 0, 1, 1, 0, across, down, x, y)
        corner[:] = x.value, y.value
    to_shares = np.linalg.pinv((shown[1:] - shown[0]).T)
    corners = [
        (np.stack(corner, axis=1) - shown[0]) @ to_shares.T for corner in ((left, top), (right, bottom))
    ]
    return np.hstack([np.minimum(*corners), np.maximum(*corners)])
