"""Writes files so that a failure leaves neither half a file nor a damaged input."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

AnyPath = str | os.PathLike[str]


def refuse_overwrite(target: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Raise ValueError if `target` is one of `inputs`, under any name."""
    if not Path(target).exists():
        return
    for source in inputs:
        with suppress(OSError):  # a URL or a missing input is not the target
            if Path(target).samefile(source):
                raise ValueError(f"{os.fspath(target)} is an input; name another file for the output")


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
def atomic_write(target: AnyPath) -> Iterator[BinaryIO]:
    """A binary file that takes `target`'s place, and permissions, only once it is written in full."""
    path = Path(target)
    replaces = path.exists()
    if replaces and not path.is_file():  # a pipe or device must not be renamed over
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".textsim-{os.urandom(6).hex()}.tmp")
    try:
        with _removed_on_termination(draft), draft.open("xb") as file:
            if replaces:
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(target)
        raise
    finally:
        draft.unlink(missing_ok=True)
