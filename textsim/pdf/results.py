"""What a search for duplicate pages returns."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, overload

from textsim.pdf.files import Page, PdfFile

Kind = Literal["identical", "similar", "changed"]


class Duplicate(NamedTuple):
    """A page that repeats an earlier page, as a named tuple.

    The original of an identical page is the first page that it is identical to. The original of a similar
    or changed page is its best match among the earlier pages that are not themselves identical or similar
    to another. So deleting all the similar pages never deletes the original of one.

    Attributes:
        file: The path of the page's PDF.
        page: The page's number, counted from 1.
        original_file: The path of the earlier page's PDF.
        original_page: The earlier page's number.
        score: How alike the two pages are, from 0 to 1. Pages that differ can score 1.
        identical: Whether the two pages are proven to be the same.
        kind: `"identical"`, `"similar"` or `"changed"`. A similar page differs only in a Bates number, a fax
            header or a page number, or was scanned again. A changed page differs in another way, or may.

    Example:
        >>> import runpy
        >>> from textsim import pdf
        >>> runpy.run_path("examples/make_bundle.py")["main"]("bundle.pdf")
        Wrote bundle.pdf
        >>> row = pdf.find_duplicates("bundle.pdf")[-1]
        >>> row.page, row.original_page, row.score, row.kind
        (10, 1, 1.0, 'similar')
    """

    file: str
    page: int
    original_file: str
    original_page: int
    score: float
    identical: bool
    kind: Kind = "changed"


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
    """The result of `find_duplicates`: a sequence of `Duplicate` rows, in the order of the pages.

    `pandas.DataFrame(found)` turns it into a table.

    Example:
        >>> import runpy
        >>> from textsim import pdf
        >>> runpy.run_path("examples/make_bundle.py")["main"]("bundle.pdf")
        Wrote bundle.pdf
        >>> found = pdf.find_duplicates("bundle.pdf")
        >>> len(found), found.pages_searched, found.pages_without_text
        (6, 10, 2)
        >>> [row.page for row in found if row.kind == "changed"]
        [4, 7, 8]
    """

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
        """How many pages were searched, in all the files."""
        return len(self.texts)

    @property
    def pages_without_text(self) -> int:
        """How many of the searched pages had no words, such as blank pages and scans."""
        return sum(not has_words(text) for text in self.texts.values())

    def count_kinds(self) -> Counter[Kind]:
        """How many rows there are of each kind.

        :meta private:
        """
        return Counter(row.kind for row in self._rows)

    def first_of(self, page: Page) -> Page:
        """The page that heads `page`'s group: a copy's original may be a near-duplicate itself.

        :meta private:
        """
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
