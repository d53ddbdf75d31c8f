"""What a search for duplicate pages returns."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, overload

from textsim.pdf.files import Page, PdfFile


class Duplicate(NamedTuple):
    """A page that repeats an earlier one. Pages count from 1."""

    file: str
    page: int
    original_file: str
    original_page: int
    score: float
    identical: bool
    """Proven apart from the score: pages that differ can score 1."""


class Repeat(NamedTuple):
    """What a `Duplicate` says of a page, in the form that the rest of this package uses."""

    original: Page
    score: float
    identical: bool


class Duplicates(Sequence[Duplicate]):
    """The `Duplicate`s of a search, in the order of the files and their pages."""

    def __init__(
        self, files: Sequence[PdfFile], texts: Mapping[Page, str], repeats: Mapping[Page, Repeat]
    ) -> None:
        self.files = files
        self.texts = texts  # of every page that was searched
        self.repeats = {page: repeats[page] for page in texts if page in repeats}
        self._rows = [
            Duplicate(page.file.path, page.number, original.file.path, original.number, score, identical)
            for page, (original, score, identical) in self.repeats.items()
        ]

    @property
    def pages_searched(self) -> int:
        return len(self.texts)

    @property
    def pages_without_text(self) -> int:
        """How many pages had nothing to score, so that only their identical copies could be found."""
        return sum(not has_words(text) for text in self.texts.values())

    def count_identical(self) -> int:
        return sum(row.identical for row in self._rows)

    def first_of(self, page: Page) -> Page:
        """The page that heads `page`'s group: a copy's original may be a near-duplicate itself."""
        while page in self.repeats:
            page = self.repeats[page].original
        return page

    @overload
    def __getitem__(self, index: int) -> Duplicate: ...
    @overload
    def __getitem__(self, index: slice) -> list[Duplicate]: ...
    def __getitem__(self, index: int | slice) -> Duplicate | list[Duplicate]:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        identical = self.count_identical()
        similar = len(self) - identical
        return f"<Duplicates: {identical:,} identical and {similar:,} similar of {len(self.texts):,} pages>"


def has_words(text: str) -> bool:
    """Specks on a blank scan may have been read as punctuation."""
    return any(map(str.isalnum, text))


def number_ranges(numbers: Iterable[int]) -> str:
    """``4, 9-11``."""
    runs = groupby(enumerate(sorted(numbers)), lambda ranked: ranked[1] - ranked[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
