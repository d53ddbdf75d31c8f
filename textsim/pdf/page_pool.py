"""Runs a function on many pages at once, in worker processes, since pdfium is not thread-safe."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from textsim._util.processes import map_in_processes
from textsim._util.progress import progress_bar
from textsim._util.resource_limits import allowance
from textsim.errors import InputError
from textsim.pdf.files import Page, PdfFile
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, open_pdf, pdfium

Result = TypeVar("Result")

# pdfium keeps whatever it has read until the file is closed.
_BYTES_BETWEEN_REOPENINGS = 64 << 20
# Even on one core, a worker's tuned allocator saves some 0.4 ms a page, which then pays for its start.
_PAGES_WORTH_A_WORKER = 1000


class PagePool(NamedTuple):
    """How to share out pages. The processes last for one call of `map`."""

    workers: int | None = None
    progress: bool = False
    isolate: bool = False  # even a few pages go to a worker, so that a crash of pdfium is reported

    def map(
        self, function: Callable[[Any, Page], Result], pages: Sequence[Page], label: str, per_task: int
    ) -> dict[Page, Result]:
        """`function(document, page)` for each page, in order. `label` names the progress bar."""
        runs = [list(run) for _, run in groupby(pages, lambda page: page.file)]
        tasks = [run[start : start + per_task] for run in runs for start in range(0, len(run), per_task)]
        workers = 1 if len(pages) <= per_task else self.workers
        isolate = self.isolate or len(pages) >= _PAGES_WORTH_A_WORKER
        finished = map_in_processes(partial(_run_task, function), tasks, workers, _report_crash, isolate)
        results: list[Result] = []
        try:
            with progress_bar(len(pages), label if self.progress and pages else None) as advance:
                for task_results in finished:
                    results += task_results
                    advance(len(task_results))
        finally:
            _current.close()
        return dict(zip(pages, results, strict=True))


class _OpenDocument(threading.local):
    """Keeps a file open from task to task: opening takes time in proportion to all of its pages."""

    file: PdfFile | None = None
    document: Any = None
    bytes_read = 0

    def holding(self, page: Page) -> Any:
        if page.file != self.file or self.bytes_read > _BYTES_BETWEEN_REOPENINGS:
            self.close()
            self.document = open_pdf(page.file.path, page.file.password)
            self.file = page.file
        self.bytes_read += page.file.size // page.file.page_count
        return self.document

    def close(self) -> None:
        if self.document is not None:
            with PDFIUM_LOCK:
                self.document.close()
        self.file, self.document, self.bytes_read = None, None, 0


_current = _OpenDocument()


def _run_task(function: Callable[[Any, Page], Result], pages: list[Page]) -> list[Result]:
    results = []
    with allowance(pages[0].file.size):
        for page in pages:
            try:
                with PDFIUM_LOCK:
                    results.append(function(_current.holding(page), page))
            except pdfium.PdfiumError as error:
                raise InputError(page.file.path, f"page {page.number} is damaged") from error
    return results


def _report_crash(pages: list[Page]) -> list[Any]:
    first, last = pages[0].number, pages[-1].number
    which = f"page {first}" if first == last else f"one of pages {first}-{last}"
    raise InputError(pages[0].file.path, f"{which} is damaged, or needs more memory or time than is allowed")
