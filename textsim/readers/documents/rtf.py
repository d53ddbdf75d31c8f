"""Rich Text Format, through anydoc. What version 0.2 would misread is first respelled."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

import anydoc

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.documents.runs import Run, join_runs

_BINARY = re.compile(rb"\\(?:\\|bin(\d{1,10}) ?)")
_PICTURE_DIGITS = re.compile(rb"[ \n][0-9a-fA-F\r\n]{200,}+")
_ESCAPES = {rb"\\": rb"\'5c", rb"\{": rb"\'7b", rb"\}": rb"\'7d"}  # in this order
_END = rb"(?![a-zA-Z])"  # of a control word
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        # It would read deleted and hidden text. It does track strike-through, so that stands for them.
        (rb"\\strike(?:d)?" + _END, rb"\\ul"),
        (rb"\\(?:deleted|v)" + _END, rb"\\strike"),
        # Likewise, italic stands for raised.
        (rb"\\i" + _END, rb"\\ul"),
        (rb"\\super" + _END, rb"\\i"),
        (rb"\\nosupersub" + _END, rb"\\i0"),
        # A drop cap is a paragraph of its own.
        (rb"(?s)(\\dropcapli[1-9].{0,2000}?)\\par" + _END, rb"\1\\ul0"),
        # It would skip the rest of a group after \*\cs7 (Tika's testRTFIgnoredControlWord.rtf),
        (rb"\\\*(?<![{\r\n]\\\*)(?=\\[cdt]?s\d)", rb""),
        # and a word under a phonetic guide, which is the field EQ \* jc2 ... (guide),word)
        (rb"\\\*\\fldinst(?=(?:[\s{}]|\\[a-z]+-?\d*+)*+EQ \\'5c\* jc)", rb"\\fldrslt"),
    )
]
_HEADER = re.compile(rb"\{(?:\\\*)?\\(?:header|footer)[lrf]?" + _END)
_BRACE = re.compile(rb"[{}]")
# It would read these code pages as Windows-1252.
_OLD_CODE_PAGE = re.compile(
    rb"\{\\rtf\d?\s*(?:\\\w+\s*)*?\\(?:ansicpg(10000|437|850|852)|(mac|pca?)(?!\s*\\ansicpg))\b"
)
_CODECS = {b"10000": "mac_roman", b"mac": "mac_roman", b"pc": "cp437", b"pca": "cp850"}
_OTHER_SCRIPT = rb"\\fcharset(?!(?:0|1|2|77|25[456])\b)"
_HIGH_BYTE = rb"(\\u-?\d+\s*)?(?:\\'([89a-fA-F][0-9a-fA-F])|([\x80-\xff]))"
_GUIDED_WORD = re.compile(r" ?EQ \\\* jc[^()]*+\([^()]*+\([^()]*+\)[,;]([^()]*+)\)")


def parse_rtf(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read what `parse_word` reads of a Word file."""
    markup = _PICTURE_DIGITS.sub(b" ", _without_binary(data[data.index(b"{") :]))
    streams.check_markup_size(len(markup), source, "is RTF")
    for escape, code in _ESCAPES.items():  # after this, each backslash and brace is markup
        markup = markup.replace(escape, code)
    if markup.count(b"{") > markup.count(b"}"):
        raise InputError(source, "damaged or cut-off RTF file")
    markup = _with_headers_in_body(markup)
    for pattern, spelling in _RESPELLINGS:
        markup = pattern.sub(spelling, markup)
    if (page := _OLD_CODE_PAGE.match(markup)) and not re.search(_OTHER_SCRIPT, markup):
        name = page[1] or page[2]
        markup = re.sub(_HIGH_BYTE, partial(_as_unicode, _CODECS.get(name, f"cp{name.decode()}")), markup)
    try:
        document = anydoc.to_document(markup, "rtf")
    except anydoc.ConvertError as error:
        raise InputError(source, f"damaged RTF file ({error})") from error
    return join_blocks(
        _blocks([*document.blocks, *(block for note in document.notes for block in note.blocks)])
    )


def _without_binary(markup: bytes) -> bytes:
    r"""Drop the N raw bytes after each \binN."""
    kept, start, position = [], 0, 0
    while word := _BINARY.search(markup, position):
        position = word.end() + int(word[1] or 0)
        if word[1]:
            kept.append(markup[start : word.start()])
            start = position
    return b" ".join([*kept, markup[start:]])


def _with_headers_in_body(markup: bytes) -> bytes:
    """anydoc skips headers and footers, so each becomes paragraphs where it stands."""
    pieces, end = [], 0
    while header := _HEADER.search(markup, end):
        depth = 1
        for brace in _BRACE.finditer(markup, header.end()):
            depth += 1 if brace[0] == b"{" else -1
            if not depth:
                pieces += [
                    markup[end : header.start()],
                    rb"{\par ",
                    markup[header.end() : brace.start()],
                    rb"\par",
                ]
                end = brace.start()
                break
        else:
            break
    return b"".join([*pieces, markup[end:]])


def _as_unicode(codec: str, byte: re.Match[bytes]) -> bytes:
    if byte[1]:  # it only stands in for the character before it
        return byte[0]
    return rb"{\uc0\u%d}" % ord((byte[3] or bytes.fromhex(byte[2].decode())).decode(codec))


def _blocks(blocks: Iterable[anydoc.Block]) -> Iterator[TextBlock]:
    for block in blocks:
        if block.content:
            yield _GUIDED_WORD.sub(r"\1", join_runs(_runs(block.content))), block.kind == "heading"
        elif block.list:
            for item in block.list.items:
                yield from _blocks(item.blocks)
        elif block.table:
            for cell in (slot.cell for row in block.table.grid for slot in row):
                yield from _blocks(cell.blocks if cell else ())
        elif block.blocks:
            yield from _blocks(block.blocks)
        else:
            yield block.text or "", False


def _runs(inlines: Iterable[anydoc.Inline]) -> Iterator[Run]:
    for inline in inlines:
        if inline.content:
            yield from _runs(inline.content)
        elif not ((style := inline.style) and style.strike):
            yield "\n" if inline.kind == "line_break" else inline.text or "", bool(style and style.italic)
