"""Finds the pages that repeat an earlier one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textsim._util.files import AnyPath
from textsim._util.validation import check_count, check_threshold
from textsim.documents.corpus import Corpus
from textsim.errors import UsageError
from textsim.pdf.files import Job, Page, Source, open_sources
from textsim.pdf.identity import identical_groups
from textsim.pdf.ocr import Tesseract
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
    sources = open_sources(paths, password)
    return search(sources, choose_pages(sources, pages), Job(workers, progress), threshold, ocr, adjacent)


def choose_pages(sources: Sequence[Source], numbers: Iterable[int] | None) -> list[Page]:
    """Those pages of each file that have one of `numbers`, or all for None."""
    wanted = None
    if numbers is not None and sources:
        longest = max(sources, key=lambda source: source.page_count)
        wanted = {check_page(longest, number) for number in numbers}
    return [
        Page(source, number)
        for source in sources
        for number in range(1, source.page_count + 1)
        if wanted is None or number in wanted
    ]


def check_page(source: Source, number: object) -> int:
    checked = check_count("a page number", number)
    if checked > source.page_count:
        raise UsageError(f"{source.path} has no page {checked}: its last page is {source.page_count}")
    return checked


def search(
    sources: Sequence[Source],
    pages: Sequence[Page],
    job: Job,
    threshold: float = DEFAULT_THRESHOLD,
    ocr: bool | str = False,
    adjacent: bool = False,
) -> Duplicates:
    """`find_duplicates` for files and pages that are already checked."""
    tesseract = Tesseract.find(ocr if isinstance(ocr, str) else "eng") if ocr else None
    texts = dict(zip(pages, job.map(_text, pages, "Reading pages", _READ_PER_TASK), strict=True))
    first_copy = _first_copies(texts, job)
    distinct = [page for page in pages if first_copy[page] == page]
    if tesseract:
        texts.update(tesseract.read_scans({page: texts[page] for page in distinct}, job))
        texts = {page: texts[first_copy[page]] for page in pages}

    scored = [page for page in distinct if has_words(texts[page])]
    corpus = Corpus(weighting="tf", measure="modified_cosine", workers=job.workers)
    corpus.add_many([texts[page] for page in scored], format="text")
    if adjacent:
        return Duplicates(sources, texts, _repeats_in_runs(first_copy, scored, corpus, threshold))
    repeats = {page: Repeat(first, 1.0, True) for page, first in first_copy.items() if first != page}
    leaders = corpus.leaders(threshold, progress=job.progress)
    for page, leader, score in zip(scored, leaders.leader.tolist(), leaders.score.tolist(), strict=True):
        if scored[leader] != page:
            repeats[page] = Repeat(scored[leader], score, False)
    return Duplicates(sources, texts, repeats)


def _text(document: Any, page: Page) -> str:
    return page_text(document, page.number - 1, page.source.path)


def _first_copies(texts: Mapping[Page, str], job: Job) -> dict[Page, Page]:
    """For each page in order, the first page that is identical to it, which may be the page itself."""
    rank = {page: position for position, page in enumerate(texts)}
    first_copy = {page: page for page in texts}
    for group in identical_groups(texts, job):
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
        if previous != Page(page.source, page.number - 1):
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
