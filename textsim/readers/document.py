"""What the reader of a document format takes and returns."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from textsim.errors import Note
from textsim.readers import registry

BLOCK_BREAK = "\n\n"

TextBlock = tuple[str, bool]
"""A text, and whether it is a title or heading."""


class Document(NamedTuple):
    """A text whose blocks are separated by a blank line.

    `headings` holds the (start, end) offsets of its title and headings, in order. `notes` says what the
    reader had to guess. `page_starts` holds the offset of each page of a PDF.
    """

    text: str
    headings: tuple[tuple[int, int], ...] = ()
    notes: tuple[Note, ...] = ()
    page_starts: tuple[int, ...] = ()

    def blocks(self) -> Iterator[TextBlock]:
        """The headings, and the stretches of text between them."""
        done = 0
        for start, end in self.headings:
            yield self.text[done:start], False
            yield self.text[start:end], True
            done = end
        yield self.text[done:], False


class Claim(NamedTuple):
    """What a file's name or a server says of some bytes. Their content has the last word."""

    format: str | None = None  # "text", "html" or "other"
    charset: str | None = None

    @classmethod
    def of_name(cls, name: str) -> "Claim":
        named = registry.format_of_name(name)
        if named is None and not registry.suffix_of(name):
            return cls()
        return cls("text" if named is registry.TEXT else "html" if named is registry.HTML else "other")


class DocumentOptions(NamedTuple):
    """What the caller asks for; see `read_text`. A reader uses those that apply to its format."""

    format: str | None = None
    encoding: str | None = None
    workers: int | None = None
    isolate: bool = True
    claim: Claim = Claim()
    whole_page: bool = False
    ocr: bool | str = False
    keep_stray_tags: bool = True  # in a string that is only guessed to be HTML
    with_subject: bool = False  # start a message's text with its subject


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


def join_pages(pages: Iterable[Iterable[TextBlock]]) -> Document:
    """Make a document of each page's blocks. A blank page starts where the next does."""
    parts = list(map(join_blocks, pages))
    sizes = [len(part.text) + len(BLOCK_BREAK) if part.text else 0 for part in parts]
    return join_documents(parts)._replace(page_starts=tuple(accumulate(sizes[:-1], initial=0)))


def join_documents(parts: Iterable[Document]) -> Document:
    """Make one document of several, such as a book's chapters."""
    parts = list(parts)
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    return join_blocks(block for part in parts for block in part.blocks())._replace(notes=notes)
