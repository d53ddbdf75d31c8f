"""Stops a call's other threads once it has failed. Ctrl-C itself reaches only the main thread."""

import threading


class Abandoned(BaseException):
    """Ends a thread's block, whose result is no longer wanted."""


class _Helper(threading.local):
    failures: list[BaseException] | None = None  # of the call that this thread was started for


helper = _Helper()


def stop_if_abandoned() -> None:
    if helper.failures:
        raise Abandoned
