"""What every reader returns."""

from collections.abc import Iterable
from typing import NamedTuple

BLOCK_BREAK = "\n\n"


class Document(NamedTuple):
    """A text whose blocks are separated by a blank line.

    `headings` holds the (start, end) offsets of its title and headings, in order.
    """

    text: str
    headings: tuple[tuple[int, int], ...] = ()


def join_blocks(blocks: Iterable[tuple[str, bool]]) -> Document:
    """Make a document of (text, is a heading) blocks, leaving out the blank ones."""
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
