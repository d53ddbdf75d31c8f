"""Word documents. What office-oxide 0.1.15 would misread is first respelled as something that it reads."""

import html
import io
import posixpath
import re
import zipfile
from functools import partial
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

import olefile

from textsim.errors import InputError, Note
from textsim.readers.document import Claim, Document, DocumentOptions, join_blocks
from textsim.readers.documents.office import office_blocks
from textsim.readers.documents.word_forms import doc_values, docx_values
from textsim.readers.encoding import decode_text
from textsim.readers.zip_file import open_package, reporting_damage, unpack

_TEXT_PART = re.compile(r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml")
_MISREAD = (b":ptab", b":ruby", b":altChunk", b":dropCap")
_RESPELLINGS = (
    # An alignment tab would join its neighbours (as in xberg#1377).
    (rb"(</?\w+:)ptab\b", rb"\1tab"),
    # A word under a phonetic guide would vanish (as in python-mammoth#76). Its runs move out of the guide's.
    (rb"(?s)<(\w+):ruby>.*?<\1:rubyBase>(.*?)</\1:rubyBase>\s*</\1:ruby>", rb"</\1:r>\2<\1:r>"),
    # A drop cap is a paragraph of its own (as in pandoc#1522). Its runs move to the start of the next.
    (
        rb"""(?s)(<(\w+):framePr\b[^>]*:dropCap=["'](?:drop|margin).*?</\2:pPr>)((?:(?!</\2:p>).)*+)"""
        rb"(</\2:p>(?:<\2:bookmark[^>]*>|\s)*<\2:p\b[^>/]*>\s*(?:<\2:pPr>.*?</\2:pPr>(?!</\2:pPrChange))?)",
        rb"\1\4\3",
    ),
)
# An embedded page or RTF file would be dropped, or keep its markup (as in mammoth.js#71).
_EMBEDDED = rb"""(?s)<(\w+):altChunk\b[^>]*?:id=["']([^"']*)["'][^>]*?(?:/>|>.*?</\1:altChunk>)"""
# In a .doc, a phonetic guide is a field with no result: EQ \* jc2 ... (guide),word)
_GUIDE_START = r"EQ \* jc".encode("utf-16-le")
_GUIDED_WORD = re.escape(_GUIDE_START) + rb"(?s:((?:..){1,300}?\)\0)[,;]\0((?:..){1,100}?)\)\0(?=\x15\0))"
_TABLE_STREAM = "Table\0".encode("utf-16-le")  # came with Word 97, and so did Unicode
# Without their last zero, these are found many times faster in a file that is full of zeros.
_HAS_FIELDS = (b"FORMDROPDOWN", *(mark.encode("utf-16-le")[:-1] for mark in ("FORMDROPDOWN", "OCXNAME")))
_MADE_ON_MAC = 18  # the offset of that flag in the header of Word 6 and 95


def parse_word(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read the body, tables, text boxes, fields, notes, headers and footers, without reviewers' comments."""
    notes: list[Note] = []
    if data.startswith(b"PK"):
        with open_package(data, source, "Word") as archive:
            values = list(docx_values(archive, source))
            data = _respell_docx(archive, source, options, notes) or data
    elif data.rfind(_TABLE_STREAM) >= 0:  # the list of streams is mostly near the end
        with reporting_damage(source, "Word"):
            values = list(doc_values(data)) if any(mark in data for mark in _HAS_FIELDS) else []
        # The word becomes the field's result, and no offset moves.
        data = re.sub(_GUIDED_WORD, lambda field: _GUIDE_START + field[1] + b" \0\x14\0" + field[2], data)
    else:
        return _parse_word_95(data, source, options)
    blocks = office_blocks(data, source, "Word", "doc") + [(value, False) for value in values]
    return join_blocks(blocks)._replace(notes=tuple(notes))


def _respell_docx(
    archive: zipfile.ZipFile, source: str, options: DocumentOptions, notes: list[Note]
) -> bytes | None:
    """A copy without pictures, or None if nothing needs respelling."""
    changed = {}
    for name in filter(_TEXT_PART.fullmatch, archive.namelist()):
        xml = unpack(archive, name, source)
        expat.ParserCreate().Parse(xml, True)  # at some errors office-oxide just stops reading
        if any(mark in xml for mark in _MISREAD):
            for pattern, spelling in _RESPELLINGS:
                xml = re.sub(pattern, spelling, xml)
            changed[name] = re.sub(_EMBEDDED, partial(_embed, archive, name, source, options, notes), xml)
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as respelled:
        for name in dict.fromkeys(archive.namelist()):
            if name.endswith((".xml", ".rels")):
                respelled.writestr(name, changed.get(name) or unpack(archive, name, source))
    return copy.getvalue()


def _embed(
    archive: zipfile.ZipFile,
    part: str,
    source: str,
    options: DocumentOptions,
    notes: list[Note],
    element: re.Match[bytes],
) -> bytes:
    """The file that an altChunk element stands for, as Word's paragraphs."""
    from textsim.readers.read import parse_document

    links = ElementTree.fromstring(unpack(archive, f"word/_rels/{posixpath.basename(part)}.rels", source))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[element[2].decode()]
    name = posixpath.normpath(posixpath.join("/word", unquote(target))).lstrip("/")
    inner = options._replace(format=None, whole_page=True, claim=Claim.of_name(name))
    try:
        document = parse_document(unpack(archive, name, source), source, inner)
    except InputError as error:
        raise InputError(source, f"its embedded part {name}: {error.cause}", error.remedy) from error
    notes += document.notes
    w = element[1].decode()
    heading = f'<{w}:pPr><{w}:outlineLvl {w}:val="0"/></{w}:pPr>'
    return "".join(
        f"<{w}:p>{heading * is_heading}<{w}:r><{w}:t>{html.escape(text, False)}</{w}:t></{w}:r></{w}:p>"
        for text, is_heading in document.blocks()
    ).encode()


def _parse_word_95(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Its text is in a code page that it does not name, which office-oxide takes for Windows-1252."""
    import turbohtml.detect  # noqa: F401  (registers the web's Windows-1252, which has all 256 bytes)

    blocks = office_blocks(data, source, "Word", "doc")
    with reporting_damage(source, "Word"), olefile.OleFileIO(io.BytesIO(data)) as file:
        charset = "macintosh" if file.openstream("WordDocument").read()[_MADE_ON_MAC] == 1 else None
    to_byte = {ord(char): byte for byte, char in enumerate(bytes(range(256)).decode("whatwg-windows-1252"))}
    try:
        raw = "\f".join(text.replace("\f", "\n") for text, _ in blocks).translate(to_byte).encode("latin-1")
    except UnicodeEncodeError:  # it did find another code page
        return join_blocks(blocks)
    text, notes = decode_text(raw, source, options.encoding, charset)
    headings = (is_heading for _, is_heading in blocks)
    return join_blocks(zip(text.split("\f"), headings, strict=False))._replace(notes=notes)
