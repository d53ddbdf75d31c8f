"""Read many sources at once: files on every core, URLs several at a time.

All is read in worker processes, so that a file which crashes its reader costs only itself.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from textsim._util.files import names_descriptor
from textsim._util.processes import map_in_processes
from textsim._util.progress import progress_bar
from textsim._util.resource_limits import EXCEEDED
from textsim._util.threads import worker_count
from textsim.errors import AnyPath, InputError
from textsim.readers import streams
from textsim.readers.discover import InputFile, find_sources
from textsim.readers.document import Document, DocumentOptions
from textsim.readers.read import check_options, read_document
from textsim.readers.registry import is_named_as_binary, is_named_as_document
from textsim.readers.streams import is_url

DOWNLOADS_AT_ONCE = 8
_TASK_BYTES = 2**19  # about 10 ms of HTML
_OPENING_BYTES = 2**11  # what opening a file costs, counted in bytes of reading
_BINARY_COST = 32  # how much longer a byte of PDF or Word takes

Outcome = Document | InputError | None
"""A document, why it could not be read, or None for a file in a folder that is no document."""


def read_documents(
    sources: AnyPath | Iterable[AnyPath],
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    *,
    whole_page: bool = False,
    ocr: bool | str = False,
    on_error: Callable[[InputError], object] | None = None,
    progress: bool = False,
) -> dict[str, str]:
    """Read many files, URLs, folders, zip archives and mailboxes, on all cores.

    A folder is read in order of name, and its symbolic links are followed. A file that is reached under two
    names is read once. Inside a folder or an archive, hidden files and files that are not documents are
    skipped. Each message of a mailbox is a document, and a message with no body has a blank text.

    Args:
        sources: A path or a URL, or a list of them. Folders are read with their subfolders.
        format, encoding, whole_page, ocr: As in `read_text`.
        workers: How many processes read at once. The default is one for each core, and up to eight for
            URLs.
        on_error: A function to call with the `InputError` of each document that cannot be read. The
            other documents are then still returned.
        progress: Whether to show a progress bar.

    Returns:
        A dict from each document's name to its text. The name is a path or a URL, such as
        `essays/ann.docx`, `essays.zip/ann.docx`, or `inbox.mbox/3` for the third message.

    Raises:
        InputError: A document cannot be read or needs an extra that is not installed, and there is no
            `on_error`.
        ValueError: `format` or `encoding` is unknown.

    Example:
        >>> texts = textsim.read_documents("examples/documents")
        >>> texts["examples/documents/harbour-news.html"][:12]
        'Harbour wall'
        >>> corpus = textsim.Corpus()
        >>> corpus.add_many(texts.values(), ids=texts.keys(), format="text")
    """
    files = find_sources(map(os.fsdecode, [sources] if isinstance(sources, str | os.PathLike) else sources))
    options = DocumentOptions(format, encoding, workers, whole_page=whole_page, ocr=ocr)
    texts = {}
    for file, outcome in zip(files, read_many(files, options, progress), strict=True):
        if isinstance(outcome, Document):
            texts[file.name] = outcome.text
        elif outcome and on_error:
            on_error(outcome)
        elif outcome:
            raise outcome
    return texts


def read_many(
    sources: Sequence[InputFile], options: DocumentOptions, progress: bool = False
) -> Iterator[Outcome]:
    """Yield the outcome of each source, in order. One that fails does not stop the others."""
    check_options(options)
    # In a worker, a name such as /dev/stdin means another file or none.
    tasks = list(_tasks([source for source in sources if not names_descriptor(source.name)]))
    outcomes = _read_in_processes(tasks, options)
    with progress_bar(len(sources), "Reading" if progress else None) as advance:
        for source in sources:
            yield _read_one(source, options) if names_descriptor(source.name) else next(outcomes)
            advance(1)
    next(outcomes, None)  # lets the workers go


def _tasks(sources: list[InputFile]) -> Iterator[list[InputFile]]:
    """Group small files, so that a task is worth its trip to a worker. A URL ends its group."""
    task: list[InputFile] = []
    size = 0
    for source in sources:
        task.append(source)
        size += source.size * (_BINARY_COST if is_named_as_binary(source.name) else 1) + _OPENING_BYTES
        if size >= _TASK_BYTES or is_url(source.name):
            yield task
            task, size = [], 0
    if task:
        yield task


def _read_in_processes(tasks: list[list[InputFile]], options: DocumentOptions) -> Iterator[Outcome]:
    def after_crash(task: list[InputFile]) -> list[Outcome]:
        if len(task) == 1:
            return [InputError(task[0].name, EXCEEDED)]
        return list(_read_in_processes([[source] for source in task], options))

    cores = worker_count(options.workers)
    downloads = 0 if options.workers else min(sum(is_url(task[-1].name) for task in tasks), DOWNLOADS_AT_ONCE)
    # Among few tasks one long PDF would leave cores idle, so it may start workers of its own.
    read = partial(_read_task, options=options._replace(workers=max(1, 2 * cores // max(len(tasks), 2))))
    return chain.from_iterable(
        map_in_processes(read, tasks, max(cores, downloads), after_crash, isolate=True)
    )


def _read_task(task: list[InputFile], options: DocumentOptions) -> list[Outcome]:
    return [_read_one(source, options) for source in task]


def _read_one(source: InputFile, options: DocumentOptions) -> Outcome:
    if source.fault:
        return InputError(source.name, source.fault)
    try:
        return read_document(source.name, options)
    except streams.OwnReportError as error:
        return None if source.in_folder else error
    except streams.UnsupportedFormatError as error:
        # Only a file that is named as a document would be missed, so only that one is reported.
        return None if source.in_folder and not is_named_as_document(source.name) else error
    except InputError as error:
        return error
    except ImportError as error:
        return InputError(source.name, str(error))
    except MemoryError:
        return InputError(source.name, "reading it needs more memory than is free, or allowed")
