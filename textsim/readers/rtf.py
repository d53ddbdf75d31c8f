"""Rich Text Format, through striprtf."""

import re

from textsim._optional import require
from textsim.errors import InputError
from textsim.readers.document import Document, join_blocks

_PICTURE_DIGITS = re.compile(r"[ \n][0-9a-fA-F\r\n]{200,}+")


def parse_rtf(data: bytes, source: str) -> Document:
    """Read the body and its tables."""
    striprtf = require("striprtf.striprtf", "reading an RTF file", "office")
    markup = data.decode("cp1252", "replace")
    if not markup.rstrip("\0\x1a \r\n").endswith("}"):
        raise InputError(source, "damaged or cut-off RTF file")
    # striprtf takes a step per character, and pictures are most of a file's characters.
    markup = _PICTURE_DIGITS.sub(" ", markup)
    # The space changes nothing in RTF, but stops a slow search that adds links' addresses to the text.
    markup = markup.replace("\\field{", "\\field {")
    try:
        text = striprtf.rtf_to_text(markup, errors="replace")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(source, f"damaged RTF file ({error})") from error
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # \u counts in UTF-16
    return join_blocks((block, False) for block in re.split(r"[\n|]", text))  # | ends a table cell
