"""OpenDocument text: a zip archive of XML, in which text stands only in paragraphs and headings."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.streams import LockedError

_MANIFEST = "META-INF/manifest.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH, _HEADING = f"{_TEXT}p", f"{_TEXT}h"
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LEFT_OUT = {f"{_OFFICE}annotation", f"{_TEXT}tracked-changes"}  # comments and deletions
_NOT_INLINE = {f"{_TEXT}note", f"{_TEXT}ruby-text"}
_DAMAGE = (
    ElementTree.ParseError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    RuntimeError,
)


def parse_odt(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read what `parse_word` reads of a Word file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if _MANIFEST in names and b"encryption-data" in _unpack(archive, _MANIFEST):
                raise LockedError(source)
            parts = ["content.xml", "styles.xml"] if "styles.xml" in names else ["content.xml"]
            roots = [ElementTree.fromstring(_unpack(archive, part)) for part in parts]  # headers are styles
    except _DAMAGE as error:
        raise InputError(source, f"damaged ODT file ({error})") from error
    return join_blocks(block for root in roots for block in _blocks(root))


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unlike `archive.read`, stop at the size that the archive declares, which is what has been checked."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _blocks(element: ElementTree.Element) -> Iterator[TextBlock]:
    if element.tag in (_PARAGRAPH, _HEADING):
        yield "".join(_inline_text(element)), element.tag == _HEADING
    for child in element:
        if child.tag not in _LEFT_OUT:
            yield from _blocks(child)


def _inline_text(element: ElementTree.Element) -> Iterator[str]:
    """Notes and frames lie inside a paragraph, but hold paragraphs of their own."""
    yield _SPACES.get(element.tag) or element.text or ""
    for child in element:
        if child.tag.startswith(_TEXT) and child.tag not in _NOT_INLINE:
            yield from _inline_text(child)
        yield child.tail or ""
