"""The words of a PDF's pages, through pdfium.

For each page: `text_page` loads its characters without any `overprint`, `bidi` spells right-to-left words,
`typography` mends accents, initials and spacing from the places of its `glyphs`, `reading_order` sorts
letters that were drawn shuffled, and `fields` adds what was filled in.

For the document: `damage` checks for `lost_pages`, `scans` finds the pages that need `ocr`, `paragraphs`
groups lines, and `hyphens` joins words across them.
"""

import ctypes
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from textsim._util.processes import map_in_processes
from textsim._util.resource_limits import allowance, refuse_exceeded
from textsim._util.threads import worker_count
from textsim.errors import InputError, Note, Remedy
from textsim.readers.document import BLOCK_BREAK, Document, DocumentOptions, join_pages
from textsim.readers.pdf.bidi import spell_from_the_right
from textsim.readers.pdf.damage import refuse_damage
from textsim.readers.pdf.fields import filled_in
from textsim.readers.pdf.glyphs import Glyphs
from textsim.readers.pdf.hyphens import join_halves, mark_every_hyphen
from textsim.readers.pdf.ocr import Tesseract
from textsim.readers.pdf.paragraphs import Line, blocks_of, measure_lines
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, api, open_pdf
from textsim.readers.pdf.reading_order import mend_words
from textsim.readers.pdf.scans import Scans, find_scans, is_mostly_scans
from textsim.readers.pdf.text_page import TextPage, text_page
from textsim.readers.pdf.typography import edited, find_edits

Result = TypeVar("Result")

_PAGES_PER_PROCESS = 100  # at least
_COPIES_BYTES = 2**29  # for all processes together, since each gets its own copy of the file
_USE_OCR = Remedy("read them with {}", "ocr", True)


class _Page(NamedTuple):
    lines: list[Line]
    values: list[str]  # of its fields
    has_picture: bool
    is_unmapped: bool

    @property
    def text(self) -> str:
        return "\n".join([line.text for line in self.lines] + self.values)


def text_of(document: Any, loaded: TextPage) -> str:
    """Return the words of a page, whatever order they were drawn in, and its fields."""
    glyphs = Glyphs(_drawn_text(loaded.characters), loaded.characters)
    text = mend_words(edited(glyphs.text, find_edits(glyphs, loaded.text_objects)), loaded.characters)
    return "\n".join(join_halves([text]) + filled_in(document, loaded.page))


def parse_pdf(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read a whole PDF, as paragraphs and headings."""
    with PDFIUM_LOCK, open_pdf(data, source=source) as pdf:
        each = partial(_for_each_page, pdf, data, source, options.workers)
        pages = each(_read_page, range(len(pdf)), _PAGES_PER_PROCESS)
        texts = [page.text for page in pages]
        refuse_damage(pdf, data, source, not all(page.lines for page in pages))
        scans = find_scans(pdf, texts, [page.has_picture for page in pages])
        unmapped = [at for at, page in enumerate(pages) if page.is_unmapped]
        recognised: dict[int, str] = {}
        if not options.ocr:
            _refuse_unread(pdf, source, texts, scans, unmapped)
        elif unread := sorted({*scans.all, *unmapped}):
            read = partial(_recognise, Tesseract.find(options.ocr), len(data))
            recognised = dict(zip(unread, each(read, unread, 1), strict=True))
    blocks = blocks_of([page.lines for page in pages])
    for at, page in enumerate(pages):
        seen = recognised.get(at, "")
        if len(seen) > len(texts[at]) or (seen and page.is_unmapped):  # OCR sees stamps and fields too
            blocks[at] = [(text, False) for text in join_halves(seen.split(BLOCK_BREAK))]
        else:
            blocks[at] += [(value, False) for value in page.values]
    document = join_pages(blocks)
    if not document.text:
        raise InputError(source, "the PDF has no text")
    if not options.ocr and (count := len({*scans.wordless, *unmapped})):
        problem = f"no text could be read on {count} of its {len(pages)} pages"
        return document._replace(notes=(Note(problem, _USE_OCR),))
    return document


def _refuse_unread(document: Any, source: str, texts: list[str], scans: Scans, unmapped: list[int]) -> None:
    """Refuse a PDF of which most can be read only by OCR."""
    if scans.all and not any(texts):
        raise InputError(source, "the PDF has no text, only scans or pictures", _USE_OCR)
    if is_mostly_scans(document, texts, scans):
        raise InputError(source, "its pages are mostly scans, with no text or only a stamp", _USE_OCR)
    if unmapped and 2 * len(unmapped) >= sum(map(bool, texts)):
        raise InputError(source, "the fonts of its pages do not say which letters they draw", _USE_OCR)


def _for_each_page(
    document: Any,
    data: bytes,
    source: str,
    workers: int | None,
    read: Callable[[Any, int, str], Result],
    indexes: Sequence[int],
    per_process: int,
) -> list[Result]:
    """`read(document, index, source)` for each index, in several processes if each gets `per_process`."""
    parts = min(worker_count(workers), len(indexes) // per_process, _COPIES_BYTES // len(data))
    if parts <= 1:
        return [read(document, index, source) for index in indexes]
    shares = [indexes[first::parts] for first in range(parts)]
    task, refuse = partial(_read_share, read, data, source), partial(refuse_exceeded, source)
    results: list[list[Result]] = list(map_in_processes(task, shares, parts, refuse))
    return [results[at % parts][at // parts] for at in range(len(indexes))]


def _read_share(
    read: Callable[[Any, int, str], Result], data: bytes, source: str, indexes: Sequence[int]
) -> list[Result]:
    with allowance(len(data)), PDFIUM_LOCK, open_pdf(data, source=source) as pdf:
        return [read(pdf, index, source) for index in indexes]


def _read_page(document: Any, index: int, source: str) -> _Page:
    with text_page(document, index, source) as loaded:
        glyphs = Glyphs(_drawn_text(loaded.characters), loaded.characters)
        edits = find_edits(glyphs, loaded.text_objects)
        drawn = edited(glyphs.text, edits)
        mended = mend_words(drawn, loaded.characters)
        lines = measure_lines(glyphs, edits) if mended is drawn else [Line(mended, 0.0, 0.0)]
        return _Page(lines, filled_in(document, loaded.page), loaded.has_picture, glyphs.are_unmapped())


def _recognise(tesseract: Tesseract, file_size: int, document: Any, index: int, source: str) -> str:
    with allowance(file_size):  # anew for each page: a scan takes longer to draw than its size suggests
        return mark_every_hyphen(tesseract.read(document, index, source).strip())


def _drawn_text(page: Any) -> str:
    count = api.FPDFText_CountChars(page)
    if count <= 0:
        return ""
    units = (ctypes.c_ushort * (2 * count + 1))()
    written = api.FPDFText_GetText(page, 0, count, units)
    return spell_from_the_right(_decoded(memoryview(units)[: max(written - 1, 0)]), page)


def _decoded(units: memoryview) -> str:
    """In a right-to-left run, pdfium may also reverse the two UTF-16 units of an emoji."""

    def in_order(run: re.Match[str]) -> str:
        return run[0].encode("utf-16-le", "surrogatepass")[::-1].decode("utf-16-be")

    with suppress(UnicodeDecodeError):
        return str(units, "utf-16-le")
    text = str(units, "utf-16-le", "surrogatepass")
    text = re.sub("[\udc00-\udfff][\U00010000-\U0010ffff]*[\ud800-\udbff]", in_order, text)
    return re.sub("[\ud800-\udfff]", "", text)
