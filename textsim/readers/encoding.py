"""Bytes to text. turbohtml detects the encoding, among those that browsers know."""

import codecs
import locale
import re
import warnings
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from textsim.errors import InputError, Note, Remedy, UsageError
from textsim.readers.streams import HEAD_BYTES, UnsupportedFormatError, is_url

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UTF16 = ("UTF-16", "UTF-16LE", "UTF-16BE")
_CONTROL_CODES = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_LEAST_CONFIDENCE = 1e-12  # declines a file with no evidence for any encoding, such as one in Mac Roman
_ASCII = bytes(range(128))
_ASCII_TO_ZERO = bytes(byte > 127 for byte in range(256))
_KATAKANA_LEAD = b"\x83"  # in Shift_JIS, where most are followed by an ASCII byte
_DOUBLE_BYTE = frozenset(["Shift_JIS", "EUC-JP", "EUC-KR", "GBK", "Big5"])
_WESTERN = "us"
_NAME_IT = Remedy("name its encoding with {}", "encoding")


class Decoded(NamedTuple):
    text: str
    notes: tuple[Note, ...] = ()
    """Says which encoding was guessed, if one was."""


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no text encoding."""
    if encoding is not None:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise UsageError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None


def decode_text(
    data: bytes, source: str, encoding: str | None = None, charset: str | None = None, is_html: bool = False
) -> Decoded:
    """Turn bytes into text without losing any, or raise `InputError`.

    The user's `encoding` comes first, then a byte-order mark, the `charset` of a server or a message, UTF-8,
    a page's <meta charset>, and last a guess.
    """
    if encoding:
        return Decoded(_refuse_binary(_strictly(data, source, encoding), source))
    name = _marked(data) or (_declared(b"", charset) if charset else "")
    _refuse_binary(data[:HEAD_BYTES].decode(name if name in _UTF16 else "latin-1", "replace"), source)
    if not name and (b"\x1b" not in data or not data.isascii()):  # ISO-2022-JP is ASCII with escapes
        with suppress(UnicodeDecodeError):
            return Decoded(data.decode())
    if name := name or (_declared(data, None) if is_html else ""):
        return Decoded(_as_browsers(data, source, name, is_html))
    name = guess_encoding(data, source)
    text = _as_browsers(data, source, name, is_html)
    guessed = Note(f"{source}: read as {name.lower()}, not UTF-8", Remedy("{} changes that", "encoding"))
    return Decoded(text, () if text.isascii() or name == "UTF-8" else (guessed,))


def decode_head(head: bytes, source: str) -> str:
    """A file's first bytes as text in which only ASCII is sure to be right. A binary file is refused."""
    return _refuse_binary(head.decode(_marked(head) or "UTF-8", "replace").removeprefix("\ufeff"), source)


def _marked(data: bytes) -> str:
    return "UTF-16" if data.startswith(_UTF16_MARKS) else "UTF-8" if data.startswith(codecs.BOM_UTF8) else ""


def guess_encoding(data: bytes, source: str) -> str:
    from turbohtml.detect import Detection, detect

    if _is_damaged_utf8(data):
        return "UTF-8"
    marks = data.translate(None, _ASCII)
    # Lone bytes are signs or accents. The detector takes some hundred £ for Japanese, and µg for Chinese.
    pairs = data.translate(_ASCII_TO_ZERO).count(b"\1\1") + marks.count(_KATAKANA_LEAD)
    are_lone = 10 * pairs < len(marks)
    options = Detection(
        threshold=_LEAST_CONFIDENCE,
        tld=_country(source),
        excluded=_DOUBLE_BYTE if are_lone else frozenset(),
    )
    if name := detect(data, options).encoding:
        return name
    raise InputError(source, "is not UTF-8, and its encoding cannot be told", _NAME_IT)


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether two thirds of the bytes outside ASCII are valid UTF-8. One bad byte misleads the detector."""
    text = data.decode("utf-8", "ignore")
    valid = len(text.encode())
    return 0 < 2 * (len(data) - valid) <= valid - len(text.encode("ascii", "ignore"))


def _country(source: str) -> str:
    """The detector's hint: the country of a URL's host, or else of the user's locale."""
    host = (urlsplit(source).hostname or "") if is_url(source) else ""
    if domain := re.search(r"\.([a-z]{2}|xn--[a-z0-9-]+)\.?$", host):
        return domain[1]
    # Only this function sees a locale that is set but not installed. Python 3.11 to 3.14 warn of it.
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        name = locale.getdefaultlocale(("LC_ALL", "LANG"))[0] or ""
        if country := re.search("_([A-Z]{2})$", name):
            return country[1].lower()
    return _WESTERN


def _declared(page: bytes, charset: str | None) -> str:
    """The standard name for `charset`, or else for the page's own declaration. Empty if there is none."""
    import turbohtml

    with suppress(LookupError, ValueError):  # browsers, too, ignore a label that they do not know
        parsed = turbohtml.parse(page, encoding=charset, positions=False)
        return str(parsed.encoding) if parsed.encoding_confidence == "certain" else ""
    return ""


def _as_browsers(data: bytes, source: str, name: str, is_html: bool) -> str:
    """Decode by the web's table for the encoding, which is wider than Python's of the same name."""
    import turbohtml.detect  # registers the whatwg- codecs, which replace what they cannot read

    is_unicode = name.startswith("UTF")
    text = data.decode(name if is_unicode else f"whatwg-{name}", "replace").removeprefix("\ufeff")
    # A bad byte in a page's script or comment costs none of its text.
    if "\ufffd" not in text or (is_html and "\ufffd" not in turbohtml.parse(text).to_text()):
        return text
    if is_unicode:
        return _strictly(data, source, name)
    raise InputError(source, f"is not {name} text", _NAME_IT)


def _strictly(data: bytes, source: str, codec: str) -> str:
    try:
        return data.decode(codec).removeprefix("\ufeff")
    except UnicodeError as error:
        where = f" (byte {error.start:,})" if isinstance(error, UnicodeDecodeError) else ""
        remedy = Remedy("mend it there, or name its encoding with {}", "encoding")
        raise InputError(source, f"is not {codec} text{where}", remedy) from error


def _refuse_binary(text: str, source: str) -> str:
    """Refuse what only looks like text because a legacy encoding accepts any byte."""
    head = text[:HEAD_BYTES]
    # Text may hold a stray control code; one random byte in ten is one.
    narrow = head.encode("ascii", "ignore")
    if len(narrow) - len(narrow.translate(None, _CONTROL_CODES)) > 1 + len(head) // 50:
        remedy = Remedy("for UTF-32, or UTF-16 with no mark, give {}", "encoding")
        raise UnsupportedFormatError(source, "is binary, not text", remedy)
    return text
