"""Bytes, under the size limits, and bytes to text: shared by the document and table readers."""

import codecs
import io
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from textsim.errors import InputError, MissingFileError, UsageError

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_UNPACKED_BYTES = 2 * GIB
MAX_MARKUP_BYTES = 128 * 2**20  # of HTML or XML, whose tree takes some 20 times as much memory
HEAD_BYTES = 8192  # enough to tell a file's format
_CHUNK_BYTES = 2**20
_META_PRESCAN_BYTES = 1024  # how far the HTML standard looks for <meta charset>
_CONTROL_CODES = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])


class UnsupportedFormatError(InputError):
    """The input is of a kind that textsim does not read, rather than a broken one."""


class OwnReportError(UnsupportedFormatError):
    """The input is a report, which quotes the documents that it would be compared with."""


def describe_size(size: int) -> str:
    """Spell a limit as people read it."""
    return f"{size / GIB:g} GiB" if size >= GIB else f"{size / 2**20:g} MiB"


@contextmanager
def open_file(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """Open a file for reading. Any failure of the system becomes an `InputError`."""
    source = os.fsdecode(path)
    try:
        with open(source, "rb", HEAD_BYTES) as file:  # noqa: PTH123  (a Path costs as much as a small file)
            yield cast("io.BufferedReader", file)
    except InputError:
        raise
    except FileNotFoundError:
        raise MissingFileError(source, "no such file") from None
    except OSError as error:
        is_folder = os.path.isdir(source)  # noqa: PTH112  (pathlib would slow `import textsim`)
        cause = "is a folder, not a file" if is_folder else error.strerror or str(error)
        raise InputError(source, cause[0].lower() + cause[1:]) from error


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Return the content of a file."""
    with open_file(path) as file:
        return read_open_file(file, os.fsdecode(path))


def read_open_file(
    file: BinaryIO, source: str, check_large: Callable[[bytes, int], None] | None = None
) -> bytes:
    """Return the content of a file or pipe that has not been read from yet.

    `check_large(head, size)` may refuse a large file before all of it is read.
    """
    size = os.fstat(file.fileno()).st_size
    if size > _CHUNK_BYTES and check_large:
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


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no text encoding."""
    if encoding is not None:
        try:
            "a".encode(encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None


def decode(data: bytes, source: str, encoding: str | None = None, charset: str | None = None) -> str:
    """Turn plain text into a string."""
    return decode_and_name(data, source, encoding, charset)[0]


def decode_and_name(
    data: bytes, source: str, encoding: str | None = None, charset: str | None = None
) -> tuple[str, str]:
    """Return the text, and the name of the encoding in which it was read.

    The user's `encoding` comes first, then a byte-order mark, a server's `charset` and detection.
    """
    check_encoding(encoding)
    codec = encoding or _detect_codec(data, charset)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise InputError(source, f"is not {encoding} text (byte {error.start:,})") from error
    _refuse_binary(text, source)
    return text.removeprefix(codecs.BOM_UTF8.decode()), codec.removeprefix("whatwg-")


def _refuse_binary(text: str, source: str) -> None:
    """Refuse what only looks like text because a legacy encoding accepts any byte."""
    head = text[:HEAD_BYTES]
    # Text may hold a stray control code; one random byte in ten is one.
    narrow = head.encode("ascii", "ignore")
    if len(narrow) - len(narrow.translate(None, _CONTROL_CODES)) > 1 + len(head) // 50:
        raise UnsupportedFormatError(
            source, "is binary, not text (for UTF-32, or UTF-16 with no mark, name the encoding)"
        )


def _detect_codec(data: bytes, charset: str | None) -> str:
    from turbohtml.detect import detect

    # The detector obeys <meta charset>, which outside HTML is only quoted text.
    head = data[:_META_PRESCAN_BYTES]
    if b"<meta" in head.lower():
        data = head.replace(b"<", b"=") + data[_META_PRESCAN_BYTES:]
    found = detect(data)
    if charset and not found.bom:
        with suppress(LookupError):  # importing the detector has registered the web's charsets
            return codecs.lookup(f"whatwg-{charset}").name
    return found.codec or "utf-8"


def too_large(source: str, limit: int, verb: str = "is") -> InputError:
    """Make the error for an input past a limit."""
    return InputError(source, f"{verb} over the limit of {describe_size(limit)}")
