"""Recognise a file by its content, and hand it to the reader for that format."""

import re
from collections.abc import Callable

from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.document import Document
from textsim.readers.html import is_html, parse_html, starts_as_html

_SIGNATURES = {
    # A PDF may follow a few stray bytes, but a text that only mentions the mark is no PDF.
    "PDF": rb"\s*%PDF-|.{1,1024}?%PDF-\d\.\d\s*[\r\n](?:%|\s*\d+ \d+ obj)",
    "zip": rb"PK\x03\x04",
    "Office": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "RTF": rb"\{\\rtf",
    "gzip": rb"\x1f\x8b",
    "Parquet": rb"PAR1\x15",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
    "PostScript": rb"%!PS",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), mark) for name, mark in _SIGNATURES.items()), re.DOTALL
)
_ZIP_PARTS = {"word/": "Word", "xl/": "Excel", "ppt/": "PowerPoint"}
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
_WITHOUT_DOCUMENTS = ("gzip", "Parquet", "image", "PostScript")


def signature(head: bytes) -> str:
    """Name what a file's first bytes show it to be; "text" if they show nothing."""
    match = _SIGNATURE.match(head)
    return (match and match.lastgroup) or "text"


def identify(data: bytes, source: str) -> str:
    """Name the format of a whole file, looking inside zip and Office containers."""
    kind = signature(data)
    if kind == "zip":
        names = raw.check_zip(data, source)
        for mime_type, name in _ZIP_MIME_TYPES.items():
            if mime_type in data[:128]:  # stored first and unpacked, for this very purpose
                return name
        if "[Content_Types].xml" in names:
            for folder, name in _ZIP_PARTS.items():
                if any(member.startswith(folder) for member in names):
                    return name
    elif kind == "Office":
        for stream, name in _OFFICE_STREAMS.items():
            if f"{stream}\0".encode("utf-16-le") in data:
                return name
    return kind


def parse_bytes(
    data: bytes,
    source: str,
    format: str | None = None,
    encoding: str | None = None,
    *,
    labelled: str | None = None,
    charset: str | None = None,
) -> Document:
    """Read a document of any format.

    `format` and `encoding` are the user's orders. `labelled` ("text" or "html") and `charset` are
    what a file name or a server claims.
    """
    kind = identify(data, source)
    if kind != "text":
        try:
            return _reader_of(kind, source)(data, source)
        except RecursionError:
            raise InputError(source, "its content is nested too deeply") from None
    if format is None and (labelled == "html" or starts_as_html(data[:1024].decode("latin-1"))):
        format = "html"
    if format == "html" and encoding is None:  # the parser decodes, so the head is enough here
        raw.decode(data[: raw.HEAD_BYTES], source, charset=charset)
        return parse_html(data, charset)
    text = raw.decode(data, source, encoding, charset)
    if format is None and (starts_as_html if labelled == "text" else is_html)(text):
        format = "html"
    if format == "html":
        return parse_html(text if encoding else data, charset)
    return Document(text)


def refuse_by_head(head: bytes, source: str, encoding: str | None) -> None:
    """Refuse a file that its first bytes rule out, so that a film is not read to its end."""
    kind = signature(head)
    if kind in _WITHOUT_DOCUMENTS:
        raise _unsupported(kind, source)
    if kind == "text" and encoding is None:
        raw.decode(head, source)


def _reader_of(kind: str, source: str) -> Callable[[bytes, str], Document]:
    match kind:
        case "PDF":
            from textsim.readers.pdf import parse_pdf

            return parse_pdf
        case "Word":
            from textsim.readers.word import parse_word

            return parse_word
        case "RTF":
            from textsim.readers.rtf import parse_rtf

            return parse_rtf
        case "ODT":
            from textsim.readers.odt import parse_odt

            return parse_odt
        case "locked Office":
            raise InputError(source, "is locked with a password")
        case "Office":
            raise raw.UnsupportedFormatError(source, "is a damaged or unknown kind of Office file")
    raise _unsupported(kind, source)


def _unsupported(kind: str, source: str) -> InputError:
    return raw.UnsupportedFormatError(source, f"{kind} files are not read as documents")
