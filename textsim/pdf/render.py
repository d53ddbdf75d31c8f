"""Draws the pages of a bundle."""

from contextlib import AbstractContextManager
from typing import Any

from textsim.pdf.files import Page
from textsim.readers.pdf import pixels
from textsim.readers.pdf.pixels import drawn as drawn


def loaded(document: Any, page: Page) -> AbstractContextManager[Any]:
    return pixels.loaded(document, page.number - 1)


def looks_blank(document: Any, page: Page) -> bool:
    return pixels.is_blank(pixels.draw(document, page.number - 1, longest_side=pixels.SIDE_TO_SEE_INK))
