"""Recognise a file by its content, and hand it to the reader for that format."""

import codecs
import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from textsim._util.validation import check_count
from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Document
from textsim.readers.documents.html import check_format, is_html, parse_html, starts_as_html

_SIGNATURES = {
    # A PDF may follow a few stray bytes, but a text that only mentions the mark is no PDF.
    "PDF": rb"\s*%PDF-|[^%]{1,1024}+%PDF-\d\.\d\s*[\r\n](?:%|\s*\d+ \d+ obj)",
    "zip": rb"PK\x03\x04",
    "Office": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "RTF": rb"(?:\xef\xbb\xbf)?\s*+\{\\rtf",
    "MIME": rb"(?=[\w-]+:)(?:(?:[\w-]+:|[ \t])[^\n]*+\n){0,500}?(?i:MIME-Version): *1\.0",
    "gzip": rb"\x1f\x8b",
    "Parquet": rb"PAR1\x15",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
    "PostScript": rb"%!PS",
    "corpus": rb"\x89textsim",
    "report": rb'<!doctype html>\s(?:<[^<>]*>\s){3}<meta name="generator" content="textsim">',
}
_ZIP_PARTS = {"word": "Word", "xl": "Excel", "ppt": "PowerPoint"}
_ZIP_MIME_TYPES = {
    b"application/vnd.oasis.opendocument.text": "ODT",
    b"application/vnd.oasis.opendocument.spreadsheet": "ODS",
    b"application/vnd.oasis.opendocument.presentation": "ODP",
    b"application/epub+zip": "EPUB",
}
_OFFICE_STREAMS = {
    "EncryptedPackage": "locked Office",
    "WordDocument": "Word",
    "PowerPoint Document": "PowerPoint",
    "Workbook": "Excel",
}
_XML_OTHER_THAN_XHTML = r"(?is)\s*+<\?xml\s(?!.{0,4096}?<html[\s>])"
_WITHOUT_DOCUMENTS = ("gzip", "Parquet", "image", "PostScript", "corpus", "report")


class ReadOptions(NamedTuple):
    """What the user asks for. See `read_text`."""

    format: str | None = None
    encoding: str | None = None
    workers: int | None = None
    isolate: bool = False

    def checked(self) -> "ReadOptions":
        check_format(self.format)
        streams.check_encoding(self.encoding)
        if self.workers is not None:
            check_count("workers", self.workers)
        return self


class Claim(NamedTuple):
    """What a file's name or a server says of some bytes. Their content has the last word."""

    format: str | None = None
    charset: str | None = None


@cache
def _any_signature() -> re.Pattern[bytes]:
    marks = (b"(?P<%s>%s)" % (name.encode(), mark) for name, mark in _SIGNATURES.items())
    return re.compile(b"|".join(marks), re.DOTALL)


def signature(head: bytes) -> str:
    """Name what a file's first bytes show it to be; "text" if they show nothing."""
    match = _any_signature().match(head)
    return (match and match.lastgroup) or "text"


def identify(data: bytes, source: str) -> str:
    """Name the format of a whole file, looking inside zip and Office containers."""
    kind = signature(data)
    if kind == "zip":
        return _identify_zip(data, source)
    if kind == "Office":
        for stream, name in _OFFICE_STREAMS.items():
            if f"{stream}\0".encode("utf-16-le") in data:
                return name
    return kind


def _identify_zip(data: bytes, source: str) -> str:
    sizes = streams.unpacked_sizes(data, source)
    # An OpenDocument's type is stored first and unpacked, for this very purpose.
    kinds = [name for mime_type, name in _ZIP_MIME_TYPES.items() if mime_type in data[:128]]
    if "[Content_Types].xml" in sizes:
        folders = {member.partition("/")[0] for member in sizes}
        kinds += [name for folder, name in _ZIP_PARTS.items() if folder in folders]
    kind = kinds[0] if kinds else "zip"
    xml_size = sum(size for member, size in sizes.items() if member.endswith(".xml"))
    if kind in ("Word", "ODT") and xml_size > streams.MAX_MARKUP_BYTES:
        raise streams.too_large(source, streams.MAX_MARKUP_BYTES, "has XML")
    return kind


def parse_bytes(data: bytes, source: str, options: ReadOptions, claim: Claim) -> Document:
    """Read a document of any format."""
    kind = identify(data, source)
    try:
        if kind == "text" or (kind == "MIME" and options.format):
            return _parse_text(data, source, options, claim)
        from textsim._util.resource_limits import read_within_allowance

        return read_within_allowance(_reader_of(kind, source, options), data, source, options.isolate)
    except RecursionError:
        raise InputError(source, "its content is nested too deeply") from None


def _parse_text(data: bytes, source: str, options: ReadOptions, claim: Claim) -> Document:
    format, encoding = options.format, options.encoding
    head = data[: streams.HEAD_BYTES].removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if format is None and claim.format not in ("text", "html") and re.match(_XML_OTHER_THAN_XHTML, head):
        raise _unsupported("XML", source)  # its tags would count as words
    if format is None and (claim.format == "html" or starts_as_html(head)):
        format = "html"
    # The HTML parser decodes for itself. The head is enough to show a binary file.
    needed = data[: streams.HEAD_BYTES] if format == "html" and encoding is None else data
    text = streams.decode(needed, source, encoding, claim.charset)
    looks_like_html = starts_as_html if claim.format else is_html  # source code and logs quote tags
    if format == "text" or (format is None and not looks_like_html(text)):
        return Document(text)
    _check_html_size(len(data), source)
    return parse_html(text if encoding else data, claim.charset)


def _check_html_size(size: int, source: str) -> None:
    if size > streams.MAX_MARKUP_BYTES:
        raise streams.too_large(source, streams.MAX_MARKUP_BYTES, "is HTML")


def refuse_by_head(head: bytes, size: int, source: str, options: ReadOptions) -> None:
    """Refuse a file that its first bytes rule out, so that a film is not read to its end."""
    kind = signature(head)
    if kind in _WITHOUT_DOCUMENTS:
        raise _unsupported(kind, source)
    if kind == "text" and options.encoding is None:
        text = streams.decode(head, source)
        if options.format != "text" and starts_as_html(text):
            _check_html_size(size, source)


def _reader_of(kind: str, source: str, options: ReadOptions) -> Callable[[bytes, str], Document]:
    match kind:
        case "PDF":
            from textsim.readers.pdf import parse_pdf

            return partial(parse_pdf, workers=options.workers)
        case "Word":
            from textsim.readers.documents.word import parse_word

            return parse_word
        case "RTF":
            from textsim.readers.documents.rtf import parse_rtf

            return parse_rtf
        case "ODT":
            from textsim.readers.documents.odt import parse_odt

            return parse_odt
        case "MIME":
            from textsim.readers.documents.mime import parse_mime

            return parse_mime
        case "locked Office":
            raise InputError(source, "is locked with a password")
        case "Office":
            raise streams.UnsupportedFormatError(source, "is a damaged or unknown kind of Office file")
    raise _unsupported(kind, source)


def _unsupported(kind: str, source: str) -> InputError:
    if kind == "report":
        return streams.OwnReportError(source, "is a textsim report, not a document")
    return streams.UnsupportedFormatError(source, f"{kind} files are not read as documents")
