"""What a search for duplicate pages returns."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, overload

from textsim.pdf.files import Page, PdfFile

Kind = Literal["identical", "similar", "changed"]


class Duplicate(NamedTuple):
    """A page that repeats an earlier one. Pages count from 1."""

    file: str
    page: int
    original_file: str
    original_page: int
    score: float
    identical: bool
    """Proven apart from the score: pages that differ can score 1."""
    kind: Kind = "changed"
    """A "similar" page is the same under another Bates number, fax header, page number or scan. A "changed"
    page has other numbers, words or pictures, or may have."""


class Spot(NamedTuple):
    """Where a page differs from its original, as shares of the width and height of each."""

    x: float
    y: float
    original_x: float
    original_y: float


class Verdict(NamedTuple):
    """What a close look at two pages shows. The counts are of cells, each about a letter in size."""

    is_same: bool
    shared: int = 0  # with the same marks in both
    replaced: int = 0  # in which each clearly has other marks
    added: int = 0  # the rest of those that clearly differ
    spots: tuple[Spot, ...] | None = None


class Repeat(NamedTuple):
    """What a `Duplicate` says of a page, in the form that the rest of this package uses."""

    original: Page
    score: float
    kind: Kind
    spots: tuple[Spot, ...] | None = None  # the clearest first; None unless the pictures were aligned

    @property
    def identical(self) -> bool:
        return self.kind == "identical"


class Duplicates(Sequence[Duplicate]):
    """The `Duplicate`s of a search, in the order of the files and their pages."""

    def __init__(
        self, files: Sequence[PdfFile], texts: Mapping[Page, str], repeats: Mapping[Page, Repeat]
    ) -> None:
        self.files = files
        self.texts = texts  # of every page that was searched
        self.repeats = {page: repeats[page] for page in texts if page in repeats}
        self._rows = [
            Duplicate(
                page.file.path, page.number, first.file.path, first.number, score, kind == "identical", kind
            )
            for page, (first, score, kind, _) in self.repeats.items()
        ]
        self._firsts: dict[Page, Page] = {}
        for page, repeat in self.repeats.items():
            self._firsts[page] = self.first_of(repeat.original)

    @property
    def pages_searched(self) -> int:
        return len(self.texts)

    @property
    def pages_without_text(self) -> int:
        """How many pages had no words to score."""
        return sum(not has_words(text) for text in self.texts.values())

    def count_kinds(self) -> Counter[Kind]:
        return Counter(row.kind for row in self._rows)

    def first_of(self, page: Page) -> Page:
        """The page that heads `page`'s group: a copy's original may be a near-duplicate itself."""
        return self._firsts.get(page, page)

    @overload
    def __getitem__(self, index: int) -> Duplicate: ...
    @overload
    def __getitem__(self, index: slice) -> list[Duplicate]: ...
    def __getitem__(self, index: int | slice) -> Duplicate | list[Duplicate]:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        kinds = self.count_kinds()
        counts = (
            f"{kinds['identical']:,} identical, {kinds['similar']:,} similar and {kinds['changed']:,} changed"
        )
        return f"<Duplicates: {counts} of {len(self.texts):,} pages>"


def has_words(text: str) -> bool:
    """Specks on a blank scan may have been read as punctuation."""
    return any(map(str.isalnum, text))


def letter_sum(text: str) -> tuple[int, int]:
    """Equal for the same words in any order, and much quicker than splitting them: Adler-32's first sum."""
    letters = text.encode(errors="surrogatepass").translate(None, b" \t\r\n\f\v")
    return len(letters), zlib.adler32(letters) & 0xFFFF


def number_ranges(numbers: Iterable[int]) -> str:
    """``4, 9-11``."""
    runs = groupby(enumerate(sorted(numbers)), lambda ranked: ranked[1] - ranked[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
