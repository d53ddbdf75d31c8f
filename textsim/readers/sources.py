"""Read one document from a path or a URL."""

import os
import re
from pathlib import Path

from textsim.readers import raw
from textsim.readers.document import Document
from textsim.readers.formats import parse_bytes
from textsim.readers.html import check_format

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_SUFFIX_LABELS = {".txt": "text", ".md": "text", ".html": "html", ".htm": "html"}


def is_url(source: object) -> bool:
    """Tell a URL, of any scheme, from a path."""
    return isinstance(source, str) and _URL.match(source) is not None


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
    labelled = _SUFFIX_LABELS.get(Path(source).suffix.lower())
    return parse_bytes(raw.read_bytes(path), source, format, encoding, labelled=labelled)


def read_url(url: str, format: str | None = None, encoding: str | None = None) -> Document:
    """Read a document over http or https."""
    from textsim.readers.web import download

    check_format(format)
    raw.check_encoding(encoding)
    data, labelled, charset = download(url)
    return parse_bytes(data, url, format, encoding, labelled=labelled, charset=charset)
