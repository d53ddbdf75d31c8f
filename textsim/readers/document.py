"""What the reader of a document format takes and returns."""

from collections.abc import Iterable
from typing import NamedTuple

BLOCK_BREAK = "\n\n"

TextBlock = tuple[str, bool]
"""A text, and whether it is a title or heading."""


class Document(NamedTuple):
    """A text whose blocks are separated by a blank line.

    `headings` holds the (start, end) offsets of its title and headings, in order.
    """

    text: str
    headings: tuple[tuple[int, int], ...] = ()


class Claim(NamedTuple):
    """What a file's name or a server says of some bytes. Their content has the last word."""

    format: str | None = None  # "text", "html" or "other"
    charset: str | None = None


class DocumentOptions(NamedTuple):
    """What the caller asks for; see `read_text`. A reader uses those that apply to its format."""

    format: str | None = None
    encoding: str | None = None
    workers: int | None = None
    isolate: bool = False
    claim: Claim = Claim()
    whole_page: bool = False
    ocr: bool | str = False


def join_blocks(blocks: Iterable[TextBlock]) -> Document:
    """Make a document of blocks, leaving out the blank ones."""
    texts = []
    headings = []
    start = 0
    for block, is_heading in blocks:
        if text := block.strip():
            texts.append(text)
            if is_heading:
                headings.append((start, start + len(text)))
            start += len(text) + len(BLOCK_BREAK)
    return Document(BLOCK_BREAK.join(texts), tuple(headings))
