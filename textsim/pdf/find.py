"""Finds the pages that repeat an earlier one."""

from collections.abc import Iterable, Mapping, Sequence

from textsim._util.validation import check_threshold
from textsim.errors import AnyPath
from textsim.pdf.files import Page, PdfFile, check_page, list_pdfs, open_files
from textsim.pdf.identity import identical_groups
from textsim.pdf.near.matcher import Matcher
from textsim.pdf.near.stamps import without_stamps
from textsim.pdf.ocr import Tesseract
from textsim.pdf.page_pool import PagePool, Pair
from textsim.pdf.reading import read_page
from textsim.pdf.results import Duplicates, Repeat

DEFAULT_THRESHOLD = 0.9
_READ_PER_TASK = 32


def find_duplicates(
    paths: AnyPath | Iterable[AnyPath],
    threshold: float = DEFAULT_THRESHOLD,
    password: str | None = None,
    ocr: bool | str = False,
    *,
    pages: Iterable[int] | None = None,
    adjacent: bool = False,
    visual: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> Duplicates:
    """Find the pages of one or several PDFs that repeat an earlier page.

    Blank pages, including scanned ones, count as separators and are never listed.

    Args:
        paths: The path of a PDF or a folder, or several paths. A folder gives its PDFs in order of name,
            without subfolders. Earlier files hold the originals. A file that is named twice counts once.
        threshold: The lowest score, from 0 to 1, at which a similar or changed page is listed. Identical
            pages are always listed.
        password: The password of the files that need one.
        ocr: Also read the words of scans with Tesseract. Pass True for English, or Tesseract's language
            codes, such as `"deu+eng"`.
        pages: Search only these page numbers of each file, counted from 1.
        adjacent: List only the repeats that follow their original in an unbroken run.
        visual: Match scans and pictures by how they look. Identical scans are found either way.
        workers: How many processes read pages. The default is one for each core. A search of fewer than
            1,000 pages may run in your own process, and always does with `workers=1`. The limits on time and
            memory do not apply there, so use `textsim pages` for files that you do not trust.
        progress: Show progress bars.

    Returns:
        A `Duplicates` sequence, with one `Duplicate` for each page that repeats an earlier one.

    Raises:
        InputError: A file is missing, is not a PDF, is damaged, has no pages or needs another password, or
            a folder has no PDFs.
        ValueError: The threshold or a page number is out of range, or Tesseract lacks the language.
        FileNotFoundError: `ocr` is set and Tesseract is not installed.

    Example:
        >>> import runpy
        >>> from textsim import pdf
        >>> runpy.run_path("examples/make_bundle.py")["main"]("bundle.pdf")
        Wrote bundle.pdf
        >>> pdf.find_duplicates("bundle.pdf")
        <Duplicates: 2 identical, 1 similar and 3 changed of 10 pages>
        >>> pdf.find_duplicates("bundle.pdf", pages=range(1, 6))
        <Duplicates: 1 identical, 0 similar and 1 changed of 5 pages>
    """
    threshold = check_threshold(threshold)
    files = open_files(list_pdfs(paths), password)
    pool = PagePool(workers, progress)
    return search(files, choose_pages(files, pages), pool, threshold, ocr, adjacent, visual)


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
    visual: bool = True,
) -> Duplicates:
    """`find_duplicates` for files and pages that are already checked."""
    tesseract = Tesseract.find(ocr) if ocr else None
    read = pool.map(read_page, pages, "Reading pages", _READ_PER_TASK)
    texts = {page: each.text for page, each in read.items()}
    first_copy = _first_copies(texts, pool)
    distinct = [page for page in pages if first_copy[page] == page]
    by_ocr = tesseract.read_scans({page: texts[page] for page in distinct}, pool) if tesseract else {}
    by_ocr = {page: text for page, text in by_ocr.items() if text != texts[page]}
    read |= {page: read[page]._replace(text=text, body=without_stamps(text)) for page, text in by_ocr.items()}
    texts = {page: by_ocr.get(first_copy[page], text) for page, text in texts.items()}

    matcher = Matcher({page: read[page] for page in distinct}, by_ocr, pool, threshold, visual)
    repeats = {page: Repeat(first, 1.0, "identical") for page, first in first_copy.items() if first != page}
    found = Duplicates(files, texts, repeats | matcher.best_originals())
    return Duplicates(files, texts, _repeats_in_runs(found, first_copy, matcher)) if adjacent else found


def _first_copies(texts: Mapping[Page, str], pool: PagePool) -> dict[Page, Page]:
    """For each page in order, the first page that is identical to it, which may be the page itself."""
    rank = {page: position for position, page in enumerate(texts)}
    first_copy = {page: page for page in texts}
    for group in identical_groups(texts, pool):
        first_copy.update(dict.fromkeys(group, min(group, key=rank.__getitem__)))
    return first_copy


def _repeats_in_runs(
    found: Duplicates, first_copy: Mapping[Page, Page], matcher: Matcher
) -> dict[Page, Repeat]:
    """A run goes on while each next page is identical to one of its pages, or is close to its first."""
    judged: dict[Pair, Repeat | None] = {}
    while True:
        repeats, unjudged = {}, []
        run: dict[Page, Page] = {}  # from a first copy anywhere to its first copy in the run
        previous = None
        for page, first in first_copy.items():
            before = Page(page.file, page.number - 1)
            if previous != before or found.first_of(before) != found.first_of(page):
                run = {}
            previous = page
            if first in run:
                repeats[page] = Repeat(run[first], 1.0, "identical")
                continue
            if run:
                pair = Pair(first, next(iter(run)))
                if pair not in judged:  # taken to match until all such pairs are judged together
                    unjudged.append(pair)
                elif repeat := judged[pair]:
                    repeats[page] = repeat._replace(original=run[pair.original])
                else:
                    run = {}
            run[first] = page
        if not unjudged:
            return repeats
        judged |= {**dict.fromkeys(unjudged), **matcher.repeats(unjudged)}
