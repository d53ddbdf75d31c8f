"""Read many sources at once: files on every core, URLs several at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain

from textsim._parallel import progress_bar
from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.document import Document
from textsim.readers.folders import Source
from textsim.readers.processes import map_in_processes
from textsim.readers.sources import FORMAT_OF_SUFFIX, is_url, read_document, suffix_of

DOWNLOADS_AT_ONCE = 8
_TASK_BYTES = 2**19  # about 10 ms of HTML
_OPENING_BYTES = 2**11  # what opening a file costs, counted in bytes of reading

Outcome = Document | InputError | None
"""A document, why it could not be read, or None for a file in a folder that is no document."""


def read_many(
    sources: Sequence[Source], encoding: str | None = None, workers: int | None = None, progress: bool = False
) -> Iterator[Outcome]:
    """Yield the outcome of each source, in order. One that fails does not stop the others."""
    raw.check_encoding(encoding)
    urls = [source for source in sources if is_url(source.name)]
    files = [source for source in sources if not is_url(source.name)]
    from_files = _read_in_processes(list(_tasks(files)), encoding, workers)
    with ExitStack() as stack:
        from_urls: Iterator[Outcome] = iter(())
        if urls:
            # Unlike those of concurrent.futures, these threads do not hold up Ctrl-C.
            from multiprocessing.pool import ThreadPool

            pool = stack.enter_context(ThreadPool(min(len(urls), DOWNLOADS_AT_ONCE)))
            from_urls = pool.imap(
                partial(_read_one, encoding=encoding, workers=workers if len(sources) == 1 else 1), urls
            )
        advance = stack.enter_context(progress_bar(len(sources), "Reading" if progress else None))
        for source in sources:
            yield next(from_urls if is_url(source.name) else from_files)
            advance(1)
    next(from_files, None)  # lets the workers go


def _tasks(files: list[Source]) -> Iterator[list[Source]]:
    task: list[Source] = []
    size = 0
    for source in files:
        task.append(source)
        size += source.size + _OPENING_BYTES
        if size >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _read_in_processes(
    tasks: list[list[Source]], encoding: str | None, workers: int | None
) -> Iterator[Outcome]:
    def after_crash(task: list[Source]) -> list[Outcome]:
        if len(task) == 1:
            return [InputError(task[0].name, "the reader crashed: a damaged file, or too little memory")]
        return list(_read_in_processes([[source] for source in task], encoding, workers))

    read = partial(_read_task, encoding=encoding, workers=workers if len(tasks) == 1 else 1)
    return chain.from_iterable(map_in_processes(read, tasks, workers, after_crash))


def _read_task(task: list[Source], encoding: str | None, workers: int | None) -> list[Outcome]:
    return [_read_one(source, encoding, workers) for source in task]


def _read_one(source: Source, encoding: str | None, workers: int | None) -> Outcome:
    if source.fault:
        return InputError(source.name, source.fault)
    try:
        return read_document(source.name, None, encoding, workers)
    except raw.UnsupportedFormatError as error:
        # A file that is named as a document is missed if it is left out.
        return None if source.in_folder and suffix_of(source.name) not in FORMAT_OF_SUFFIX else error
    except InputError as error:
        return error
    except ImportError as error:
        return InputError(source.name, str(error))
    except MemoryError:
        return InputError(source.name, "too large for the memory that is free")
