"""Read one document from a path or a URL."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Document
from textsim.readers.registry import Claim, ReadOptions, parse_bytes, refuse_by_head

if TYPE_CHECKING:
    from textsim._util.files import AnyPath

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")

FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".txt", ".md"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".pdf", ".docx", ".doc", ".rtf", ".odt", ".mht", ".mhtml"), "binary"),
}


def is_url(source: object) -> bool:
    """Tell a URL, of any scheme, from a path."""
    return isinstance(source, str) and _URL.match(source) is not None


def suffix_of(name: str) -> str:
    """Return a file name's last suffix, in lower case."""
    return os.path.splitext(name)[1].lower()  # noqa: PTH122  (a Path costs as much as a small file)


def read_text(
    path_or_url: AnyPath,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    *,
    isolate: bool = False,
) -> str:
    """Return the text that `Corpus.add_file` or `Corpus.add_url` would index.

    Plain text, HTML, PDF, Word, RTF, ODT and MHTML are recognised by content. `format="text"` or `"html"`
    settles which of those two a file is, and `encoding` overrules the detected one. A long PDF is read by
    `workers` processes. An input that cannot be read raises `InputError`.

    `isolate` parses a file as downloads always are: in a process with caps on its time and memory.
    """
    return read_document(path_or_url, format, encoding, workers, isolate).text


def read_document(
    path_or_url: AnyPath,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    isolate: bool = False,
) -> Document:
    """Read a file or a URL."""
    if is_url(path_or_url):
        return read_url(str(path_or_url), format, encoding, workers)
    return read_file(path_or_url, format, encoding, workers, isolate)


def read_file(
    path: AnyPath,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    isolate: bool = False,
) -> Document:
    """Read a file."""
    options = ReadOptions(format, encoding, workers, isolate).checked()
    source = os.fsdecode(path)
    with streams.open_file(source) as file:
        data = streams.read_open_file(
            file, source, lambda head, size: refuse_by_head(head, size, source, options)
        )
    suffix = suffix_of(source)
    claim = Claim(FORMAT_OF_SUFFIX.get(suffix, "other") if suffix else None)
    if claim.format == "binary" and not data:
        raise InputError(source, "the file is empty")
    return parse_bytes(data, source, options, claim)


def read_url(
    url: str, format: str | None = None, encoding: str | None = None, workers: int | None = None
) -> Document:
    """Read a document over http or https."""
    from textsim.readers.http import download

    # A stranger's PDF must not be able to end this process. Beside a download, a worker costs little.
    options = ReadOptions(format, encoding, workers, isolate=True).checked()
    data, claim = download(url)
    return parse_bytes(data, url, options, claim)
