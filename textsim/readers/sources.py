"""Read one document from a path or a URL."""

import os
import re

from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.document import Document
from textsim.readers.formats import parse_bytes, refuse_by_head
from textsim.readers.html import check_format

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_READ_AT_ONCE_BYTES = 2**20

SUFFIX_LABELS = {
    **dict.fromkeys((".txt", ".md"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".pdf", ".docx", ".doc", ".rtf", ".odt"), "binary"),
}
"""What a document's name claims. The content has the last word."""


def is_url(source: object) -> bool:
    """Tell a URL, of any scheme, from a path."""
    return isinstance(source, str) and _URL.match(source) is not None


def suffix_of(name: str) -> str:
    """Return a file name's last suffix, in lower case."""
    return os.path.splitext(name)[1].lower()  # noqa: PTH122  (a Path costs as much as a small file)


def read_text(
    path_or_url: str | os.PathLike[str], format: str | None = None, encoding: str | None = None
) -> str:
    """Return the text that `Corpus.add_file` or `Corpus.add_url` would index.

    Plain text, HTML, PDF and Word are recognised by content. `format="text"` or `"html"` settles
    which of those two a file is, and `encoding` overrules the detected one. An input that cannot be
    read raises `InputError`.
    """
    return read_document(path_or_url, format, encoding).text


def read_document(
    path_or_url: str | os.PathLike[str], format: str | None = None, encoding: str | None = None
) -> Document:
    """Read a file or a URL."""
    if is_url(path_or_url):
        return read_url(str(path_or_url), format, encoding)
    return read_file(path_or_url, format, encoding)


def read_file(
    path: str | os.PathLike[str], format: str | None = None, encoding: str | None = None
) -> Document:
    """Read a file."""
    check_format(format)
    raw.check_encoding(encoding)
    source = os.fsdecode(path)
    with raw.open_file(source) as file:
        if os.fstat(file.fileno()).st_size > _READ_AT_ONCE_BYTES:
            refuse_by_head(file.read(raw.HEAD_BYTES), source, encoding)
            file.seek(0)
        data = raw.read_open_file(file, source)
    labelled = SUFFIX_LABELS.get(suffix_of(source))
    if labelled == "binary" and not data:
        raise InputError(source, "the file is empty")
    return parse_bytes(data, source, format, encoding, labelled=labelled)


def read_url(url: str, format: str | None = None, encoding: str | None = None) -> Document:
    """Read a document over http or https."""
    from textsim.readers.web import download

    check_format(format)
    raw.check_encoding(encoding)
    data, labelled, charset = download(url)
    return parse_bytes(data, url, format, encoding, labelled=labelled, charset=charset)
