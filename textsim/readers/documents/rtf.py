"""Rich Text Format, through striprtf."""

import re

from striprtf import striprtf

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Document, DocumentOptions, join_blocks

_PICTURE_DIGITS = re.compile(r"[ \n][0-9a-fA-F\r\n]{200,}+")
_UNESCAPED_BYTE = re.compile(r"[\x80-\xff]")
# A tracked deletion lasts until its group ends or the formatting is reset.
_DELETION = re.compile(r"\\deleted\b(?:[^{}\\]|\\(?!deleted0|plain\b).)*+", re.DOTALL)
_SIDE_TEXT = re.compile(r"\{(?:\\\*)?\\(?:footnote|(?:header|footer)[lrf]?)\b")


def parse_rtf(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read the body, tables, notes, headers and footers, without tracked deletions."""
    markup = data[data.index(b"{") :].decode("latin-1")
    if not markup.rstrip("\0\x1a \r\n").endswith("}"):
        raise InputError(source, "damaged or cut-off RTF file")
    # striprtf takes a step per character, and pictures are most of a file's characters.
    markup = _PICTURE_DIGITS.sub(" ", markup)
    streams.check_markup_size(len(markup), source, "is RTF")
    markup = _UNESCAPED_BYTE.sub(lambda byte: f"\\'{ord(byte[0]):x}", markup)  # for the file's code page
    markup = _SIDE_TEXT.sub(r"{\\par ", _DELETION.sub(r"\\deleted ", markup))
    # The space changes nothing in RTF, but stops a slow search that adds links' addresses to the text.
    markup = markup.replace("\\field{", "\\field {")
    try:
        text = striprtf.rtf_to_text(markup, errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(source, f"damaged RTF file ({error})") from error
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # \u counts in UTF-16
    return join_blocks((block, False) for block in re.split(r"[\n|]", text))  # | ends a table cell
