"""Files and streams to bytes, under the size limits that all readers share."""

import errno
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from textsim._util.files import names_descriptor
from textsim.errors import AnyPath, InputError, MissingFileError, Remedy

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_UNPACKED_BYTES = 2 * GIB
MAX_MARKUP_BYTES = 128 * 2**20  # of HTML or XML, whose tree takes some 20 times as much memory
HEAD_BYTES = 8192  # enough to tell a file's format
LARGE_BYTES = 2**20  # from here on, a file's head is checked before the rest is read
_CHUNK_BYTES = 2**20
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


class UnsupportedFormatError(InputError):
    """The input is of a kind that textsim does not read, rather than a broken one."""


class OwnReportError(UnsupportedFormatError):
    """The input is a report, which quotes the documents that it would be compared with."""


class SeveralDocumentsError(InputError):
    """The input is a zip archive or a mailbox, where one document was wanted."""

    @classmethod
    def of(cls, source: str, kind: str, member: str) -> "SeveralDocumentsError":
        if is_url(source) or names_descriptor(source):
            return cls(source, f"is {kind} of several documents; save it as a file first")
        advice = f"name one, as in {source}/{member}, or give it to read_documents or textsim compare"
        return cls(source, f"is {kind} of several documents; {advice}")


class LockedError(InputError):
    """The input needs a password, and none was given."""

    def __init__(
        self, source: str, cause: str = "is locked with a password", remedy: Remedy | None = None
    ) -> None:
        super().__init__(source, cause, remedy)


def is_url(source: object) -> bool:
    """Tell a URL, of any scheme, from a path."""
    return isinstance(source, str) and _URL.match(source) is not None


@contextmanager
def open_file(path: AnyPath) -> Iterator[io.BufferedReader]:
    """Open a file for reading. Any failure of the system becomes an `InputError`."""
    source = os.fsdecode(path)
    if "\0" in source:  # for which `open` raises ValueError
        raise MissingFileError(source, "no such file")
    try:
        with open(source, "rb", HEAD_BYTES) as file:  # noqa: PTH123  (a Path costs as much as a small file)
            yield cast("io.BufferedReader", file)
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFileError(source, "no such file") from None
    except OSError as error:
        if error.errno == errno.EINVAL and error.filename:  # a name that Windows does not allow, as with a *
            raise MissingFileError(source, "no such file") from None
        is_folder = os.path.isdir(source)  # noqa: PTH112  (Path.is_dir can raise)
        cause = "is a folder, not a file" if is_folder else error.strerror or str(error)
        raise InputError(source, cause[0].lower() + cause[1:]) from error


def read_bytes(path_or_url: AnyPath) -> bytes:
    """Return the content of a file or a URL."""
    source = os.fsdecode(path_or_url)
    if is_url(path_or_url):
        from textsim.readers.web import download

        return download(source)[0]
    return read_path(source)


def read_path(source: str, check_large: Callable[[bytes, int], None] | None = None) -> bytes:
    """Return the content of a file, which may lie in an archive; see `read_open_file`."""
    # Windows would open a device for essays.zip/con.txt.
    if not (sys.platform == "win32" and Path(source).parent.is_file()):
        with suppress(MissingFileError), open_file(source) as file:
            return read_open_file(file, source, check_large)
    from textsim.readers.archives import read_member

    return read_member(source, check_large)


def read_open_file(
    file: BinaryIO, source: str, check_large: Callable[[bytes, int], None] | None = None
) -> bytes:
    """Return the content of a file or pipe that has not been read from yet.

    `check_large(head, size)` may refuse a large file before all of it is read.
    """
    size = os.fstat(file.fileno()).st_size
    if size > LARGE_BYTES and check_large:
        check_large(file.read(HEAD_BYTES), size)
        file.seek(0)
    if size > MAX_FILE_BYTES:
        raise too_large(source, MAX_FILE_BYTES)
    if 0 < size <= _CHUNK_BYTES and file.seekable():
        return file.read(size)
    return read_stream(file.read, source, MAX_FILE_BYTES)  # in pieces, between which Ctrl-C is seen


def read_stream(read: Callable[[int], bytes], source: str, limit: int, verb: str = "is") -> bytes:
    """Collect a stream of unknown length, stopping as soon as it passes `limit`."""
    content = io.BytesIO()
    while chunk := read(_CHUNK_BYTES):
        if content.tell() + len(chunk) > limit:
            raise too_large(source, limit, verb)
        content.write(chunk)
    return content.getvalue()


def gunzip(data: bytes, source: str, limit: int | None = None) -> bytes:
    """Unpack gzip data."""
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return read_stream(file.read, source, limit or MAX_UNPACKED_BYTES, "unpacks to a size")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(source, f"damaged gzip data, or cut off ({error})") from error


def unpacked_sizes(data: bytes, source: str) -> Counter[str]:
    """The size of each file in a zip archive, which is refused if it would unpack past the limit."""
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(source, "damaged or cut-off file (its zip index is unreadable)") from error
    sizes: Counter[str] = Counter()
    for member in members:
        sizes[member.filename] += member.file_size
    if sizes.total() > MAX_UNPACKED_BYTES:
        raise too_large(source, MAX_UNPACKED_BYTES, "unpacks to a size")
    return sizes


def check_markup_size(size: int, source: str, verb: str) -> None:
    if size > MAX_MARKUP_BYTES:
        raise too_large(source, MAX_MARKUP_BYTES, verb)


def too_large(source: str, limit: int, verb: str = "is") -> InputError:
    """Make the error for an input past a limit."""
    size = f"{limit / GIB:g} GiB" if limit >= GIB else f"{limit / 2**20:g} MiB"
    return InputError(source, f"{verb} over the limit of {size}")
