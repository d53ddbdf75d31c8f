"""Files without a signature: plain text or HTML, as the caller, the name or the content says."""

import codecs
import re

from textsim.readers import streams
from textsim.readers.document import Document, DocumentOptions
from textsim.readers.documents.html import is_html, parse_html, parse_string, starts_as_html
from textsim.readers.encoding import decode_text

_XML_OTHER_THAN_XHTML = r"(?is)\s*+<\?xml\s(?!.{0,4096}?<html[\s>])"


def parse_text(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read all of a plain text, or what a reader sees of a page."""
    format, encoding, claim = options.format, options.encoding, options.claim
    head = data[: streams.HEAD_BYTES].removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if format is None and claim.format not in ("text", "html") and re.match(_XML_OTHER_THAN_XHTML, head):
        # Its tags would count as words.
        raise streams.UnsupportedFormatError(source, "XML files are not read as documents")
    if format == "html" or (format is None and (claim.format == "html" or starts_as_html(head))):
        return parse_page(data, source, options)
    text, notes = decode_text(data, source, encoding, claim.charset)
    looks_like_html = starts_as_html if claim.format else is_html  # source code and logs quote tags
    if format == "text" or not looks_like_html(text):
        return Document(text, notes=notes)
    streams.check_markup_size(len(data), source, "is HTML")
    return parse_string(text, None, options.whole_page)._replace(notes=notes)


def parse_page(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read HTML."""
    streams.check_markup_size(len(data), source, "is HTML")
    text, notes = decode_text(data, source, options.encoding, options.claim.charset, is_html=True)
    return parse_html(text, whole_page=options.whole_page)._replace(notes=notes)
