"""Finds the pages that repeat an earlier one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textsim._util.validation import check_threshold
from textsim.documents.corpus import Corpus
from textsim.errors import AnyPath
from textsim.pdf.files import Page, PdfFile, check_page, open_files
from textsim.pdf.identity import identical_groups
from textsim.pdf.ocr import Tesseract
from textsim.pdf.page_pool import PagePool
from textsim.pdf.results import Duplicates, Repeat, has_words
from textsim.readers.pdf import page_text

DEFAULT_THRESHOLD = 0.95
_READ_PER_TASK = 32


def find_duplicates(
    paths: AnyPath | Iterable[AnyPath],
    threshold: float = DEFAULT_THRESHOLD,
    password: str | None = None,
    ocr: bool | str = False,
    *,
    pages: Iterable[int] | None = None,
    adjacent: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Duplicates:
    """Find the pages of one or several PDFs that repeat an earlier page.

    A page that is proven identical to an earlier one names the first such page. Any other names the page
    that it scores best against, at `threshold` or more, among the earlier ones that are no duplicates.

    `ocr` reads scans through Tesseract: True for English, or a language such as "deu+eng".
    `pages` limits the search to these numbers, in each file. `adjacent` finds only unbroken runs of repeats.
    """
    threshold = check_threshold(threshold)
    files = open_files(paths, password)
    return search(files, choose_pages(files, pages), PagePool(workers, progress), threshold, ocr, adjacent)


def choose_pages(files: Sequence[PdfFile], numbers: Iterable[int] | None) -> list[Page]:
    """Those pages of each file that have one of `numbers`, or all for None."""
    wanted = None
    if numbers is not None and files:
        longest = max(files, key=lambda file: file.page_count)
        wanted = {check_page(longest, number) for number in numbers}
    return [page for file in files for page in file.pages() if wanted is None or page.number in wanted]


def search(
    files: Sequence[PdfFile],
    pages: Sequence[Page],
    pool: PagePool,
    threshold: float = DEFAULT_THRESHOLD,
    ocr: bool | str = False,
    adjacent: bool = False,
) -> Duplicates:
    """`find_duplicates` for files and pages that are already checked."""
    tesseract = Tesseract.find(ocr if isinstance(ocr, str) else "eng") if ocr else None
    texts = pool.map(_text, pages, "Reading pages", _READ_PER_TASK)
    first_copy = _first_copies(texts, pool)
    distinct = [page for page in pages if first_copy[page] == page]
    if tesseract:
        texts.update(tesseract.read_scans({page: texts[page] for page in distinct}, pool))
        texts = {page: texts[first_copy[page]] for page in pages}

    scored = [page for page in distinct if has_words(texts[page])]
    corpus = Corpus(weighting="tf", measure="modified_cosine", workers=pool.workers)
    corpus.add_many([texts[page] for page in scored], format="text")
    if adjacent:
        return Duplicates(files, texts, _repeats_in_runs(first_copy, scored, corpus, threshold))
    repeats = {page: Repeat(first, 1.0, True) for page, first in first_copy.items() if first != page}
    leaders = corpus.leaders(threshold, progress=pool.progress)
    for page, leader, score in zip(scored, leaders.leader.tolist(), leaders.score.tolist(), strict=True):
        if scored[leader] != page:
            repeats[page] = Repeat(scored[leader], score, False)
    return Duplicates(files, texts, repeats)


def _text(document: Any, page: Page) -> str:
    return page_text(document, page.number - 1, page.file.path)


def _first_copies(texts: Mapping[Page, str], pool: PagePool) -> dict[Page, Page]:
    """For each page in order, the first page that is identical to it, which may be the page itself."""
    rank = {page: position for position, page in enumerate(texts)}
    first_copy = {page: page for page in texts}
    for group in identical_groups(texts, pool):
        first_copy.update(dict.fromkeys(group, min(group, key=rank.__getitem__)))
    return first_copy


def _repeats_in_runs(
    first_copy: Mapping[Page, Page], scored: Sequence[Page], corpus: Corpus, threshold: float
) -> dict[Page, Repeat]:
    """A run goes on while each next page is identical to one of its pages, or similar to its first."""
    ids = {page: position for position, page in enumerate(scored)}
    repeats = {}
    run: dict[Page, Page] = {}  # from a first copy anywhere to its first copy in the run
    previous = None
    for page, first in first_copy.items():
        if previous != Page(page.file, page.number - 1):
            run = {}
        previous = page
        if first in run:
            repeats[page] = Repeat(run[first], 1.0, True)
            continue
        head = next(iter(run), None)
        score = corpus.similarity(ids[head], ids[first]) if head in ids and first in ids else -1.0
        if head and round(score, 12) >= round(threshold, 12):
            repeats[page] = Repeat(run[head], score, False)
        else:
            run = {}
        run[first] = page
    return repeats
