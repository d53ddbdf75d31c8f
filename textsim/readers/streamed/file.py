"""A file that is read more than once, and must not change in between."""

import gzip
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast

from textsim.errors import InputError
from textsim.readers import registry, streams

OTHER_PACKINGS = (".bz2", ".lz4", ".xz", ".zip", ".zst", ".zstd")
_HEAD_BYTES = 1 << 20


def unpacked_suffix(name: str) -> str:
    return registry.suffix_of(name.lower().removesuffix(".gz"))


class TableFile:
    """A path or "-", gzipped or not. A pipe is copied to a file in `scratch`, which `temporary` closes."""

    def __init__(self, name: str, scratch: Path | None, temporary: ExitStack) -> None:
        self.source = "standard input" if name == "-" else name
        self._scratch, self._temporary = scratch, temporary
        self._copy: IO[bytes] | None = None
        self._version: tuple[int, ...] | None = None
        if streams.is_url(name):
            raise InputError(name, "would have to be read twice; download it first")
        if name == "-":
            self._copy_from(sys.stdin.buffer)
        else:
            with streams.open_file(name) as file:
                if not Path(name).is_file():
                    self._copy_from(file)
        self._is_packed = False
        self._is_packed = registry.format_of_head(self.head()) is registry.GZIP

    def _copy_from(self, stream: BinaryIO) -> None:
        copy = self._temporary.enter_context(TemporaryFile(dir=self._scratch))  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.flush()
        self._copy = copy

    def unpack(self) -> None:
        """Keep an unpacked copy, for a reader that seeks."""
        if self._is_packed:
            with self.open() as stream:
                self._copy_from(stream)
            self._is_packed, self._version = False, None

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The unpacked content from its start. An OSError within is taken for this file's."""
        with ExitStack() as stack:
            if self._copy is None:
                file = stack.enter_context(streams.open_file(self.source))
            else:
                file = stack.enter_context(open(self._copy.fileno(), "rb", closefd=False))
            file.seek(0)
            self._check_unchanged(descriptor := file.fileno())
            try:
                yield cast("BinaryIO", gzip.GzipFile(fileobj=file)) if self._is_packed else file
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(self.source, f"damaged gzip data, or cut off ({error})") from error
            self._check_unchanged(descriptor)

    def _check_unchanged(self, descriptor: int) -> None:
        status = os.fstat(descriptor)
        before, self._version = self._version, (status.st_size, status.st_mtime_ns)
        if before not in (None, self._version):
            raise InputError(self.source, "changed while it was being read")
