"""The members of a zip file, for archives and for the formats that are one."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree
from xml.parsers import expat

from textsim.errors import InputError
from textsim.readers.streams import LockedError

_ENCRYPTED = 0x1
_DAMAGE = (
    ElementTree.ParseError,
    expat.ExpatError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    NotImplementedError,
    OSError,
)


@contextmanager
def reporting_damage(source: str, kind: str) -> Iterator[None]:
    """Turn the errors of a broken container, or of the XML in it, into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(source, f"damaged {kind} file ({error})") from error


@contextmanager
def open_package(data: bytes, source: str, kind: str) -> Iterator[zipfile.ZipFile]:
    """Open a document that is a zip file."""
    with reporting_damage(source, kind), zipfile.ZipFile(io.BytesIO(data)) as archive:
        yield archive


def unpack(archive: zipfile.ZipFile, member: str | zipfile.ZipInfo, source: str, size: int = 0) -> bytes:
    """A member, or its first `size` bytes. It ends at its declared size, which is what has been checked."""
    info = archive.getinfo(member) if isinstance(member, str) else member
    if info.flag_bits & _ENCRYPTED:
        raise LockedError(source)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the rest
        raise InputError(source, "is compressed by another method than Deflate; unpack it first")
    with archive.open(info) as stream:
        return stream.read(size or info.file_size)
