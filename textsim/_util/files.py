"""Writes files so that a failure leaves neither half a file nor a damaged input."""

import os
import re
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from textsim.errors import UsageError

AnyPath = str | os.PathLike[str]
Result = TypeVar("Result")


def names_descriptor(path: AnyPath) -> bool:
    """Whether `path` stands for a file that this process has open, as /dev/stdout does."""
    return re.fullmatch(r"/dev/std(in|out|err)|/(dev|proc/self)/fd/\d+", os.fspath(path)) is not None


def interruptibly(call: Callable[[], Result]) -> Result:
    """Make a long call that releases the GIL but ignores Ctrl-C. After Ctrl-C it runs on unheeded."""
    results: list[Result] = []
    failures: list[BaseException] = []

    def work() -> None:
        try:
            results.append(call())
        except BaseException as failure:
            failures.append(failure)

    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # some Pythons start no thread once they are exiting
        return call()
    while thread.is_alive():  # Ctrl-C cannot break an endless wait on Windows, or once polars is loaded
        thread.join(0.05)
    if failures:
        raise failures.pop()
    return results.pop()


def refuse_overwrite(target: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Raise ValueError if `target` is one of `inputs`, under any name."""
    if not Path(target).exists():
        return
    for source in inputs:
        with suppress(OSError):  # a URL or a missing input is not the target
            if Path(target).samefile(source):
                raise UsageError(f"{os.fspath(target)} is an input; name another file for the output")


@contextmanager
def _removed_on_termination(draft: Path) -> Iterator[None]:
    """SIGTERM runs no `finally` clause, unless the program has a handler of its own."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    writer = os.getpid()

    def terminate(*_: object) -> None:
        if os.getpid() == writer:  # and not a forked child
            draft.unlink(missing_ok=True)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _sync_and_close(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic_write(target: AnyPath) -> Iterator[BinaryIO]:
    """A binary file that takes `target`'s place, and permissions, only once it is written in full."""
    path = Path(target)
    replaces = path.exists()
    if replaces and (names_descriptor(path) or not path.is_file()):  # these must not be renamed over
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".textsim-{os.urandom(6).hex()}.tmp")
    try:
        with _removed_on_termination(draft), draft.open("xb") as file:
            if replaces:
                draft.chmod(path.stat().st_mode)
            yield file
            if replaces:  # or a power cut could cost both the old content and the new
                file.flush()
                interruptibly(partial(_sync_and_close, os.dup(file.fileno())))
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(target)
        raise
    finally:
        with suppress(OSError):  # it is gone, or Windows is still syncing it
            draft.unlink()
