"""Writes files so that a failure leaves neither half a file nor a damaged input."""

import errno
import os
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textsim.errors import AnyPath, UsageError

STANDARD_INPUT_PATH = "/dev/stdin"
STANDARD_OUTPUT = "standard output"
STANDARD_ERROR = "standard error"
_DRAFT_PREFIX = ".textsim-"


def names_descriptor(path: AnyPath) -> bool:
    """Whether `path` stands for a file that this process has open, as /dev/stdout does."""
    return re.fullmatch(r"/dev/std(in|out|err)|/(dev|proc/self)/fd/\d+", os.fspath(path)) is not None


def ends_in_separator(path: AnyPath) -> bool:
    """Whether `path` is spelled as a folder, which `Path` would forget."""
    return os.fspath(path).endswith(("/", os.sep))


def place_of(path: AnyPath) -> str:
    """The same string for each name of a file, which need not exist yet."""
    return os.path.normcase(os.path.realpath(path))


def spelled_like(typed: str, path: str) -> str:
    """`path`, found under `typed`. On Windows it has backslashes only if the user typed one."""
    return path if os.sep in typed else path.replace(os.sep, "/")


def refuse_overwrite(target: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Raise UsageError if `target` is one of `inputs`, under any name."""
    if not Path(target).exists():
        return
    written = Path(target).stat()
    for source in inputs:
        with suppress(OSError):  # a URL or a missing input is not the target
            status = os.fstat(0) if source == STANDARD_INPUT_PATH else Path(source).stat()
            if os.path.samestat(written, status):
                raise UsageError(f"{os.fspath(target)} is an input; name another file for the output")


def refuse_locked(path: Path) -> None:
    """Windows replaces neither a read-only file nor one that is open, as a result often is in Excel."""
    if sys.platform == "win32" and path.is_file():
        try:
            path.open("r+b").close()
        except PermissionError:
            cause = "is read-only, or open in another program; close it there, or name another file"
            raise PermissionError(errno.EACCES, cause, str(path)) from None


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


@contextmanager
def naming_errors(target: AnyPath) -> Iterator[None]:
    """Name `target` in a system error that names no file, as a full disk's, or only the draft."""
    try:
        yield
    except OSError as error:
        is_stream = target in (STANDARD_OUTPUT, STANDARD_ERROR) and error.filename is None
        # That is how Windows reports a closed pipe.
        if sys.platform == "win32" and is_stream and error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE), target) from error
        if error.errno and (error.filename is None or _DRAFT_PREFIX in str(error.filename)):
            error.filename = os.fspath(target)
        raise


@contextmanager
def atomic_write(target: AnyPath) -> Iterator[BinaryIO]:
    """A binary file that takes `target`'s place, and permissions, only once it is written in full."""
    if ends_in_separator(target):
        raise IsADirectoryError(errno.EISDIR, "names a folder, not a file", os.fspath(target))
    path = Path(target)
    refuse_locked(path)
    replaces = path.exists()
    if replaces and (names_descriptor(path) or not path.is_file()):  # these must not be renamed over
        with naming_errors(target), path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f"{_DRAFT_PREFIX}{os.urandom(6).hex()}.tmp")
    try:
        with naming_errors(target):
            with _removed_on_termination(draft), draft.open("xb") as file:
                if replaces:
                    draft.chmod(path.stat().st_mode)
                yield file
                if replaces:  # or a power cut could cost both the old content and the new
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
    finally:
        with suppress(OSError):  # after a success it is gone
            draft.unlink()
