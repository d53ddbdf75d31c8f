"""EPUB: a zip archive of web pages, and a list of them in reading order."""

import posixpath
import re
from urllib.parse import unquote
from xml.etree import ElementTree

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Document, DocumentOptions, join_documents
from textsim.readers.documents.text import parse_page
from textsim.readers.zip_file import open_package, unpack

_ENCRYPTION = "META-INF/encryption.xml"
# A chapter's <title> is never shown, and is often a file's name. A note's number is raised by a style sheet.
_TO_SPACE = rb"<title>[^<]*+</title>|(?=<a\s[^<>]*noteref)"


def parse_epub(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read the chapters as HTML is read. A library would skip one that is missing or locked."""
    with open_package(data, source, "EPUB") as archive:

        def elements(name: str, tag: str) -> list[dict[str, str]]:
            root = ElementTree.fromstring(unpack(archive, name, source))
            return [element.attrib for element in root.iterfind(f".//{{*}}{tag}")]

        package = elements("META-INF/container.xml", "rootfile")[0]["full-path"]
        items = {item["id"]: item for item in elements(package, "item")}
        chapters = [
            posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item["href"])))
            for item in (items[entry["idref"]] for entry in elements(package, "itemref"))
            if item.get("media-type", "").endswith(("html", "xml"))
        ]
        if _ENCRYPTION in archive.namelist():  # which may list only fonts
            locked = {unquote(entry["URI"]) for entry in elements(_ENCRYPTION, "CipherReference")}
            if locked.intersection(chapters):
                raise InputError(source, "the book is locked by DRM")
        streams.check_markup_size(
            sum(archive.getinfo(name).file_size for name in chapters), source, "has HTML"
        )
        pages = (re.sub(_TO_SPACE, b" ", unpack(archive, name, source)) for name in chapters)
        book = join_documents(parse_page(page, source, options._replace(whole_page=True)) for page in pages)
    if not book.text:
        raise InputError(source, "the book has no text")
    return book
