"""The file formats, one row each: how a format is recognised, and which function reads it.

To add a format, write its reader in `documents/` or `tables/` and add a row to `FORMATS`. Content decides
the format; a suffix only says what a file was meant to be.
"""

import os
import re
from collections.abc import Container, Iterable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from textsim._util.optional import require
from textsim.readers import streams


class Format(NamedTuple):
    """A kind of file. One that has no reader is listed so that it can be refused by name."""

    name: str
    suffixes: str = ""  # separated by spaces

    # Plain text has none of these four marks. Its kinds are told apart after decoding.
    signature: bytes = b""  # a pattern for the file's first bytes
    zip_type: bytes = b""  # the media type at the start of a zip archive, as in OpenDocument
    zip_folder: str = ""  # the top folder of an Office Open XML archive
    ole_type: str = ""  # anydoc's name for a kind of OLE compound file, as Office wrote before 2007

    # Readers, as "module:function" within this package. Each is imported on first use.
    document: str = ""  # (data, source, DocumentOptions) -> Document
    table: str = ""  # (data, source, TableOptions) -> Table
    needs: str = ""  # the optional library that they import,
    extra: str = ""  # and the extra of textsim that installs it

    @property
    def is_text(self) -> bool:
        return not (self.signature or self.zip_type or self.zip_folder or self.ole_type)

    def load(self, reader: str) -> Any:
        """Import `self.document` or `self.table`."""
        if self.needs:
            require(self.needs, f"reading {self.name} files", self.extra)
        return _import_reader(reader)


@cache
def _import_reader(reader: str) -> Any:
    module, function = reader.split(":")
    return getattr(import_module(f"{__package__}.{module}"), function)


_NOTEBOOK_START = rb'\s*+\{\s*+"(?:cells|metadata|nbformat|nbformat_minor)":'
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."

# The first row that fits wins. So Word stands before Excel, since a document may embed a workbook.
FORMATS = (
    TEXT := Format("text", ".txt .md", document="documents.text:parse_text"),
    HTML := Format("HTML", ".html .htm .xhtml", document="documents.text:parse_text"),
    PDF := Format(
        "PDF",
        ".pdf",
        # A PDF may follow a few stray bytes, but a text that only mentions the mark is no PDF.
        signature=rb"\s*%PDF-|[^%]{1,1024}+%PDF-\d\.\d\s*[\r\n](?:%|\s*\d+ \d+ obj)",
        document="pdf:parse_pdf",
        needs="pypdfium2",
        extra="pdf",
    ),
    LOCKED_OFFICE := Format("locked Office", ole_type="locked"),
    Format(
        "Word",
        ".docx .docm .doc",
        zip_folder="word",
        ole_type="doc",
        document="documents.word:parse_word",
        needs="office_oxide",
        extra="office",
    ),
    Format("ODT", ".odt", zip_type=_OPEN_DOCUMENT + b"text", document="documents.open_document:parse_odt"),
    Format(
        "RTF",
        ".rtf",
        signature=rb"(?:\xef\xbb\xbf)?\s*+\{\\rtf",
        document="documents.rtf:parse_rtf",
        needs="anydoc",
        extra="office",
    ),
    MIME := Format(
        "MHTML",
        ".mht .mhtml",
        signature=rb"(?=[\w-]+:)(?:(?:[\w-]+:|[ \t])[^\n]*+\n){0,500}?"
        rb"(?i:MIME-Version: *1\.0|Message-ID:\s*<)",
        document="documents.mime:parse_mime",
    ),
    EMAIL := Format("e-mail", ".eml", document="documents.mime:parse_mime"),
    MAILBOX := Format(
        "mailbox",
        ".mbox .mbx",
        # "From ", a sender and a date (or Thunderbird's bare dash), and then a header.
        signature=rb"From (?:-? ?\r?|[^\n]{0,200}?\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +"
        rb"(?:\d\d? )?[A-Z][a-z]{2} [^\n]{1,12}\d:\d\d[^\n]{0,80})\n[\w-]+:",
        document="documents.mime:parse_mailbox",
    ),
    Format(
        "PowerPoint",
        ".pptx .pptm .ppsx .ppt .pps",
        zip_folder="ppt",
        ole_type="ppt",
        document="documents.office:parse_powerpoint",
        needs="office_oxide",
        extra="office",
    ),
    Format(
        "ODP", ".odp", zip_type=_OPEN_DOCUMENT + b"presentation", document="documents.open_document:parse_odp"
    ),
    Format("EPUB", ".epub", zip_type=b"application/epub+zip", document="documents.epub:parse_epub"),
    NOTEBOOK := Format("notebook", ".ipynb", document="documents.notebook:parse_notebook"),
    CSV := Format("CSV", ".csv", table="tables.text:parse_text_table"),
    Format("TSV", ".tsv", table="tables.text:parse_text_table"),
    Format("JSON Lines", ".jsonl .ndjson", table="tables.text:parse_text_table"),
    Format(
        "Excel",
        ".xlsx .xlsm .xls",
        zip_folder="xl",
        ole_type="xlsx",
        document="documents.workbook:parse_workbook_text",
        table="tables.workbook:parse_workbook",
        needs="python_calamine",
        extra="office",
    ),
    Format(
        "ODS",
        ".ods",
        zip_type=_OPEN_DOCUMENT + b"spreadsheet",
        document="documents.workbook:parse_workbook_text",
        table="tables.workbook:parse_workbook",
        needs="python_calamine",
        extra="office",
    ),
    Format(
        "Parquet", ".parquet", signature=rb"PAR1\x15", table="tables.parquet:parse_parquet", needs="pyarrow"
    ),
    ZIP := Format("zip", ".zip", signature=rb"PK\x03\x04|PK\x05\x06"),
    OLE := Format("Office", signature=rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    GZIP := Format("gzip", ".gz", signature=rb"\x1f\x8b"),
    Format("image", signature=rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP"),
    Format("PostScript", signature=rb"%!PS"),
    CORPUS := Format("corpus", signature=rb"\x89textsim"),
    REPORT := Format(
        "report", signature=rb'<!doctype html>\s(?:<[^<>]*>\s){3}<meta name="generator" content="textsim">'
    ),
)

ARCHIVES = (ZIP, MAILBOX)
DOCUMENT_FORMATS = tuple(format for format in FORMATS if format.document)
TABLE_FORMATS = tuple(format for format in FORMATS if format.table)
_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes.split()}


def list_names(formats: Iterable[Format], conjunction: str) -> str:
    """Spell formats for help and messages: "CSV, Excel or Parquet"."""
    *others, last = (format.name for format in formats)
    return f"{', '.join(others)} {conjunction} {last}"


def suffix_of(name: str) -> str:
    """Return a file name's last suffix, in lower case."""
    return os.path.splitext(name)[1].lower()  # noqa: PTH122  (a Path costs as much as a small file)


def format_of_name(name: str) -> Format | None:
    """The format that a file's suffix stands for, if any."""
    return _BY_SUFFIX.get(suffix_of(name))


def is_named_as_document(name: str) -> bool:
    return format_of_name(name) in DOCUMENT_FORMATS


def is_named_as_table(name: str) -> bool:
    """Whether a path or URL ends like a table, gzipped or not."""
    path = re.split("[?#]", name)[0] if streams.is_url(name) else name
    return format_of_name(path.lower().removesuffix(".gz")) in TABLE_FORMATS


def may_be_archive(name: str) -> bool:
    """Whether a file in a folder is worth a look inside. Mail programs give a mailbox no suffix."""
    return format_of_name(name) in ARCHIVES or not suffix_of(name)


def is_package(members: Container[str]) -> bool:
    """Whether a zip file with these members is one document, of whatever kind."""
    return "[Content_Types].xml" in members or "mimetype" in members


def is_named_as_binary(name: str) -> bool:
    """Whether the suffix stands for a format that plain text would not open as."""
    return not (format_of_name(name) or TEXT).is_text


@cache
def _any_signature() -> re.Pattern[bytes]:
    marks = (b"(?P<_%d>%s)" % (row, each.signature) for row, each in enumerate(FORMATS) if each.signature)
    return re.compile(b"|".join(marks), re.DOTALL)


def format_of_head(head: bytes) -> Format:
    """What a file's first bytes show it to be, which may be only its container; TEXT if they show nothing."""
    match = _any_signature().match(head)
    return FORMATS[int(match.lastgroup[1:])] if match and match.lastgroup else TEXT


def identify(data: bytes, source: str) -> Format:
    """The format of a whole file, looking inside zip and OLE containers."""
    format = format_of_head(data)
    if format is ZIP:
        return _identify_zip(data, source)
    return _identify_ole(data) if format is OLE else format


def identify_document(data: bytes, source: str) -> Format:
    """As `identify`, and tell the kinds of plain text that have no signature."""
    format = identify(data, source)
    if format is not TEXT:
        return format
    named = format_of_name(source)
    if named is NOTEBOOK and not data.lstrip().startswith(b"<"):  # a site's page about the notebook
        return NOTEBOOK
    if named is EMAIL and re.match(rb"[\w-]+:", data):
        return MIME
    return NOTEBOOK if re.match(_NOTEBOOK_START, data) and b'"nbformat":' in data else TEXT


def _identify_ole(data: bytes) -> Format:
    """Only the streams at the top count, since one file may embed another."""
    kind = require("anydoc", "reading Office files", "office").format_from_bytes(data)
    if not kind and "EncryptedPackage\0".encode("utf-16-le") in data:
        return LOCKED_OFFICE
    return next((format for format in FORMATS if format.ole_type == kind), OLE)


def _identify_zip(data: bytes, source: str) -> Format:
    sizes = streams.unpacked_sizes(data, source)
    # The media type is meant to be stored first and uncompressed, which a repacked file may not heed.
    media_type = data[:128] if "mimetype" in sizes else b""
    if media_type and b"mimetypeapplication/" not in media_type:
        from textsim.readers.zip_file import open_package, unpack

        with open_package(data, source, "zip") as archive:
            media_type = unpack(archive, "mimetype", source, 128)
    fitting = [format for format in FORMATS if format.zip_type and format.zip_type in media_type]
    if "[Content_Types].xml" in sizes:
        folders = {member.partition("/")[0] for member in sizes}
        fitting += [format for format in FORMATS if format.zip_folder and format.zip_folder in folders]
    format = fitting[0] if fitting else OLE if is_package(sizes) else ZIP
    if format.document and not format.table:  # a workbook's XML is streamed; a document's becomes a tree
        xml_size = sum(size for member, size in sizes.items() if member.endswith(".xml"))
        streams.check_markup_size(xml_size, source, "has XML")
    return format
