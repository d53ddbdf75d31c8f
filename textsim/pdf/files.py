"""The input files, and running a function on many of their pages at once."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from textsim._util.files import AnyPath
from textsim._util.processes import map_in_processes
from textsim._util.progress import progress_bar
from textsim._util.resource_limits import allowance
from textsim.errors import InputError, Remedy
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, open_pdf, pdfium
from textsim.readers.streams import LockedError

Result = TypeVar("Result")

# pdfium keeps whatever it has read until the file is closed.
_BYTES_BETWEEN_REOPENINGS = 64 << 20


class Source(NamedTuple):
    """A PDF that is known to open."""

    path: str
    password: str | None
    page_count: int
    size: int
    modified: int

    def __repr__(self) -> str:
        return f"Source({self.path!r})"  # never the password

    def check_unchanged(self) -> None:
        """What was found out about its pages holds only for the file as it was."""
        status = Path(self.path).stat()
        if (status.st_size, status.st_mtime_ns) != (self.size, self.modified):
            raise InputError(self.path, "was changed while it was being read; try again")


class Page(NamedTuple):
    source: Source
    number: int
    """Counted from 1."""


def open_sources(paths: AnyPath | Iterable[AnyPath], password: str | None) -> list[Source]:
    """Check each file. One that is named twice, even through a link, counts once."""
    sources: dict[tuple[int, int | Path], Source] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        source = _open_source(os.fsdecode(path), password)
        status = Path(path).stat()
        sources.setdefault((status.st_dev, status.st_ino or Path(path).resolve()), source)
    return list(sources.values())


def _open_source(path: str, password: str | None) -> Source:
    with PDFIUM_LOCK:
        try:
            document = open_pdf(path, password)
        except InputError as error:
            # Among locked files there may be one that only restricts printing or editing.
            try:
                document, password = open_pdf(path), None
            except InputError:
                if isinstance(error, LockedError):
                    raise LockedError(path, remedy=Remedy("give it with {}", "password")) from None
                raise error from None
        with document:
            if pdfium.raw.FPDF_GetSecurityHandlerRevision(document) < 0:
                password = None
            status = Path(path).stat()
            source = Source(path, password, len(document), status.st_size, status.st_mtime_ns)
            repaired = not pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(document)
    if repaired:
        from textsim.pdf.objects import check_whole

        check_whole(source)
    return source


@dataclass(frozen=True)
class Job:
    """How pages are worked through."""

    workers: int | None = None
    progress: bool = False
    isolate: bool = False
    """Whether even a small job gets a worker process, so that a page which crashes pdfium is reported."""

    def map(
        self, function: Callable[[Any, Page], Result], pages: Sequence[Page], label: str, batch: int
    ) -> Iterator[Result]:
        """`function(document, page)` for each page in order, `batch` pages to a task."""
        runs = [list(run) for _, run in groupby(pages, lambda page: page.source)]
        tasks = [run[start : start + batch] for run in runs for start in range(0, len(run), batch)]
        workers = 1 if len(pages) <= batch else self.workers
        results = map_in_processes(partial(_run_task, function), tasks, workers, _report_crash, self.isolate)
        try:
            with progress_bar(len(pages), label if self.progress and pages else None) as advance:
                for task_results in results:
                    yield from task_results
                    advance(len(task_results))
        finally:
            _current.close()


class _OpenDocument(threading.local):
    """Keeps a file open from task to task: opening takes time in proportion to all of its pages."""

    source: Source | None = None
    document: Any = None
    bytes_read = 0

    def holding(self, page: Page) -> Any:
        if page.source != self.source or self.bytes_read > _BYTES_BETWEEN_REOPENINGS:
            self.close()
            self.document = open_pdf(page.source.path, page.source.password)
            self.source = page.source
        self.bytes_read += page.source.size // page.source.page_count
        return self.document

    def close(self) -> None:
        if self.document is not None:
            with PDFIUM_LOCK:
                self.document.close()
        self.source, self.document, self.bytes_read = None, None, 0


_current = _OpenDocument()


def _run_task(function: Callable[[Any, Page], Result], pages: list[Page]) -> list[Result]:
    results = []
    with allowance(pages[0].source.size):
        for page in pages:
            try:
                with PDFIUM_LOCK:
                    results.append(function(_current.holding(page), page))
            except pdfium.PdfiumError as error:
                raise InputError(page.source.path, f"page {page.number} is damaged") from error
    return results


def _report_crash(pages: list[Page]) -> list[Any]:
    first, last = pages[0].number, pages[-1].number
    which = f"page {first}" if first == last else f"one of pages {first}-{last}"
    raise InputError(
        pages[0].source.path, f"{which} is damaged, or needs more memory or time than is allowed"
    )
