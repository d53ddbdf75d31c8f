"""Bytes, under the size limits, and bytes to text: shared by the document and table readers."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textsim.errors import InputError, MissingFileError

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_UNPACKED_BYTES = 2 * GIB
MAX_MARKUP_BYTES = 128 * 2**20  # of HTML or XML, whose tree takes some 20 times as much memory
HEAD_BYTES = 8192  # enough to tell a file's format
_CHUNK_BYTES = 2**20
_META_PRESCAN_BYTES = 1024  # how far the HTML standard looks for <meta charset>
_CONTROL_CODE = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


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
        with open(source, "rb") as file:  # noqa: PTH123  (a Path costs as much as a small file)
            yield file
    except InputError:
        raise
    except FileNotFoundError:
        raise MissingFileError(source, "no such file") from None
    except OSError as error:
        cause = "is a folder, not a file" if Path(source).is_dir() else error.strerror or str(error)
        raise InputError(source, cause[0].lower() + cause[1:]) from error


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Return the content of a file."""
    with open_file(path) as file:
        return read_open_file(file, os.fsdecode(path))


def read_open_file(file: io.BufferedReader, source: str) -> bytes:
    """Return the content of a file or pipe that has not been read from yet."""
    size = os.fstat(file.fileno()).st_size
    if size > MAX_FILE_BYTES:
        raise too_large(source, MAX_FILE_BYTES)
    if size and file.seekable():
        return file.read(size)
    return read_stream(file.read, source, MAX_FILE_BYTES)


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


def check_zip(data: bytes, source: str, max_xml: int = MAX_UNPACKED_BYTES) -> list[str]:
    """Return the names in a zip archive, refusing one that would unpack past the limit."""
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(source, "damaged or cut-off file (its zip index is unreadable)") from error
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large(source, MAX_UNPACKED_BYTES, "unpacks to a size")
    if sum(member.file_size for member in members if member.filename.endswith(".xml")) > max_xml:
        raise too_large(source, max_xml, "has XML")
    return [member.filename for member in members]


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no text encoding."""
    if encoding is not None:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None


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
    if len(_CONTROL_CODE.findall(head)) > 1 + len(head) // 50:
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
