"""The one pass over all pages, which takes from each what the later steps would have to load it again for."""

from functools import partial
from typing import Any, NamedTuple

from textsim.pdf.files import Page
from textsim.pdf.near.content import is_scan
from textsim.pdf.near.stamps import reaches_margin, without_stamps
from textsim.readers.pdf import text_of
from textsim.readers.pdf.text_page import text_page


class PageText(NamedTuple):
    text: str
    body: str  # without what reads like a stamp
    is_scan: bool


def read_page(document: Any, page: Page) -> PageText:
    with text_page(document, page.number - 1, page.file.path) as loaded:
        text = text_of(document, loaded)
        body = without_stamps(text, partial(reaches_margin, loaded))
        return PageText(text, body, loaded.has_picture and is_scan(loaded.page))
