"""An HTTP response that keeps to a deadline and a size from its first byte.

urllib3's time-out is for each read, so headers that trickle in would never meet it.
"""

import http.client
import io
import socket
import time
from typing import Any


class PastDeadline(Exception):
    """Like `PastSize`, it is no OSError, which urllib3 would wrap."""


class PastSize(Exception):
    pass


class LimitedResponse(http.client.HTTPResponse):
    """A `response_class` for a connection, once `deadline` and `max_bytes` are bound."""

    def __init__(self, sock: socket.socket, *args: Any, deadline: float, max_bytes: int, **more: Any) -> None:
        super().__init__(sock, *args, **more)
        self._stream = _LimitedStream(self.fp.detach(), deadline, max_bytes)
        self.fp = io.BufferedReader(self._stream)

    def begin(self) -> None:
        super().begin()
        while 102 <= self.status < 200:  # http.client skips 100, but takes 103 Early Hints for the answer
            self.headers = None  # type: ignore[assignment]
            super().begin()
        if self._stream.has_ended:  # and it takes a closed connection for the end of the headers
            raise http.client.IncompleteRead(b"")


class _LimitedStream(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, deadline: float, max_bytes: int) -> None:
        self._raw, self._deadline, self._bytes_left = raw, deadline, max_bytes
        self.has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if time.monotonic() > self._deadline:
            raise PastDeadline
        count = self._raw.readinto(buffer) or 0
        self.has_ended = not count
        self._bytes_left -= count
        if self._bytes_left < 0:
            raise PastSize
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()
