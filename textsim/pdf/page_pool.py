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
Item = TypeVar("Item", Page, "Pair")

# pdfium keeps whatever it has read until the file is closed.
_BYTES_BETWEEN_REOPENINGS = 64 << 20
# Even on one core, a worker's tuned allocator saves some 0.4 ms a page, which then pays for its start.
_PAGES_WORTH_A_WORKER = 1000


class Pair(NamedTuple):
    page: Page
    original: Page


class PagePool(NamedTuple):
    """How to share out pages. The processes last for one call of `map`."""

    workers: int | None = None
    progress: bool = False
    isolate: bool = False  # even a few pages go to a worker, so that a crash of pdfium is reported

    def map(
        self, function: Callable[[Any, Page], Result], pages: Sequence[Page], label: str, per_task: int
    ) -> dict[Page, Result]:
        """`function(document, page)` for each page, in order. `label` names the progress bar."""
        return self._map(partial(_on_page, function), pages, label, per_task)

    def map_pairs(
        self, function: Callable[[Any, Any, Pair], Result], pairs: Sequence[Pair], label: str, per_task: int
    ) -> dict[Pair, Result]:
        """As `map`, for `function(document, the original's document, pair)`."""
        return self._map(partial(_on_pair, function), pairs, label, per_task)

    def _map(
        self, function: Callable[[Item], Result], pages: Sequence[Item], label: str, per_task: int
    ) -> dict[Item, Result]:
        runs = [list(run) for _, run in groupby(pages, lambda item: _page_of(item).file)]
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
            _other.close()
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


_current, _other = _OpenDocument(), _OpenDocument()


def _page_of(item: Page | Pair) -> Page:
    return item.page if isinstance(item, Pair) else item


def _on_page(function: Callable[[Any, Page], Result], page: Page) -> Result:
    return function(_current.holding(page), page)


def _on_pair(function: Callable[[Any, Any, Pair], Result], pair: Pair) -> Result:
    return function(_current.holding(pair.page), _other.holding(pair.original), pair)


def _run_task(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    results, file = [], _page_of(items[0]).file
    with allowance(file.size):
        for item in items:
            try:
                with PDFIUM_LOCK:
                    results.append(function(item))
            except pdfium.PdfiumError as error:
                raise InputError(file.path, f"page {_page_of(item).number} is damaged") from error
    return results


def _report_crash(items: list[Item]) -> list[Any]:
    first, last = _page_of(items[0]), _page_of(items[-1])
    which = f"page {first.number}" if first == last else f"one of pages {first.number}-{last.number}"
    raise InputError(first.file.path, f"{which} is damaged, or needs more memory or time than is allowed")
