"""MIME messages: a web page saved as a single file (MHTML), a wiki's export "to Word", or an e-mail."""

import re
from collections.abc import Iterator
from email import policy
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.message import Message
from email.parser import BytesFeedParser
from typing import cast

from textsim.errors import InputError
from textsim.readers import registry, streams
from textsim.readers.document import Claim, Document, DocumentOptions, join_blocks, join_documents
from textsim.readers.documents.text import parse_page
from textsim.readers.encoding import decode_text

_NEXT_MESSAGE = re.compile(b"\n" + registry.MAILBOX.signature)
_PIECE_BYTES = 2**16
_LONGEST_SUBJECT = 2000  # characters; the time to decode one grows with the square of its length
_CUT_OFF = (StartBoundaryNotFoundDefect, CloseBoundaryNotFoundDefect)


def parse_mailbox(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read a mailbox that has just one message. Others are listed as folders are."""
    if registry.format_of_name(source) is not registry.EMAIL and _NEXT_MESSAGE.search(data):
        raise streams.SeveralDocumentsError.of(source, "a mailbox", "1")
    return parse_mime(re.sub(rb"\n>(?=>*+From )", b"\n", data), source, options)


def parse_mime(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read the page or the message's body, without its pictures, frames and attachments."""
    streams.check_markup_size(len(data), source, "is MIME")
    parser = BytesFeedParser()
    for start in range(0, len(data), _PIECE_BYTES):  # whole, it would be copied at four bytes a character
        parser.feed(data[start : start + _PIECE_BYTES])
    message = parser.close()
    if any(isinstance(defect, _CUT_OFF) for defect in message.defects):
        raise InputError(source, "damaged or cut-off MIME file")
    bodies = [_read_body(part, source, options) for part in _bodies(message)]
    # Any mailbox has messages that only carry an attachment. They are blank, and no reason to stop.
    if not bodies and message.get_unixfrom() is None:
        raise InputError(source, "the message has no text")
    document = join_documents(bodies)
    # A saved page has its title as its subject.
    if options.with_subject and not document.text.startswith(subject := _subject(message)):
        return join_documents([join_blocks([(subject, True)]), document])
    return document


def _subject(message: Message) -> str:
    raw = next((value for name, value in message.raw_items() if name.lower() == "subject"), "")
    try:
        return " ".join(policy.default.header_fetch_parse("Subject", raw[:_LONGEST_SUBJECT]).split())
    except UnicodeError:
        return ""


def _bodies(message: Message) -> Iterator[Message]:
    kind = message.get_content_type()
    if message.get_content_disposition() == "attachment":
        return
    if kind in ("text/html", "text/plain"):
        yield message
    elif message.is_multipart():
        parts = [
            bodies for part in cast("list[Message]", message.get_payload()) if (bodies := list(_bodies(part)))
        ]
        # A page comes before what it embeds, and the richest of several alternatives comes last.
        for bodies in {"multipart/related": parts[:1], "multipart/alternative": parts[-1:]}.get(kind, parts):
            yield from bodies


def _read_body(part: Message, source: str, options: DocumentOptions) -> Document:
    content, charset = cast("bytes", part.get_payload(decode=True)), part.get_content_charset()
    if part.get_content_subtype() == "html":
        # A saved page has an address. A message has no menus to leave out.
        whole_page = options.whole_page or "Content-Location" not in part
        return parse_page(
            content, source, options._replace(whole_page=whole_page, claim=Claim("html", charset))
        )
    text, notes = decode_text(content, source, options.encoding, charset)
    return Document(text, notes=notes)
