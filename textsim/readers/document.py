"""What every reader returns."""

from collections.abc import Iterable
from typing import NamedTuple

BLOCK_BREAK = "\n\n"

Block = tuple[str, bool]
"""A text, and whether it is a title or heading."""


class Document(NamedTuple):
    """A text whose blocks are separated by a blank line.

    `headings` holds the (start, end) offsets of its title and headings, in order.
    """

    text: str
    headings: tuple[tuple[int, int], ...] = ()


def join_blocks(blocks: Iterable[Block]) -> Document:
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
