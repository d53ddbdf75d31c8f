"""Bytes to text. turbohtml detects the encoding, among those that browsers know."""

import codecs
from contextlib import suppress

from textsim.errors import InputError, UsageError
from textsim.readers.streams import HEAD_BYTES, UnsupportedFormatError

_META_PRESCAN_BYTES = 1024  # how far the HTML standard looks for <meta charset>
_DETECTED_AT_ONCE = 2**20  # bytes between two chances for Ctrl-C: 0.1 s in a legacy encoding
_CONTROL_CODES = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no text encoding."""
    if encoding is not None:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise UsageError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None


def decode(data: bytes, source: str, encoding: str | None = None, charset: str | None = None) -> str:
    """Turn plain text into a string."""
    return decode_and_name(data, source, encoding, charset)[0]


def decode_and_name(
    data: bytes, source: str, encoding: str | None = None, charset: str | None = None
) -> tuple[str, str]:
    """Return the text, and the name of the encoding in which it was read.

    The user's `encoding` comes first, then a byte-order mark, a server's `charset` and detection.
    """
    text, codec = _decode(data, source, encoding, charset)
    _refuse_binary(text, source)
    return text.removeprefix(codecs.BOM_UTF8.decode()), codec.removeprefix("whatwg-")


def _decode(data: bytes, source: str, encoding: str | None, charset: str | None) -> tuple[str, str]:
    codec = encoding or (charset and _codec_of_charset(data, charset))
    # The detector would say UTF-8 too, after scoring every other encoding. ASCII may yet be ISO-2022-JP.
    if not (codec or data.isascii()):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig"), "utf-8"
    codec = codec or _detect_codec(data)
    try:
        return data.decode(codec), codec
    except UnicodeError as error:
        where = f" (byte {error.start:,})" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(source, f"is not {codec} text{where}") from error


def _refuse_binary(text: str, source: str) -> None:
    """Refuse what only looks like text because a legacy encoding accepts any byte."""
    head = text[:HEAD_BYTES]
    # Text may hold a stray control code; one random byte in ten is one.
    narrow = head.encode("ascii", "ignore")
    if len(narrow) - len(narrow.translate(None, _CONTROL_CODES)) > 1 + len(head) // 50:
        raise UnsupportedFormatError(
            source, "is binary, not text (for UTF-32, or UTF-16 with no mark, name the encoding)"
        )


def _codec_of_charset(data: bytes, charset: str) -> str | None:
    """None if the charset is unknown, or a byte-order mark overrules it."""
    from turbohtml.detect import detect  # which also registers the web's charsets as codecs

    with suppress(LookupError, ValueError):
        return None if detect(data[:4]).bom else codecs.lookup(f"whatwg-{charset}").name
    return None


def _detect_codec(data: bytes) -> str:
    from turbohtml.detect import EncodingDetector

    detector = EncodingDetector()
    # The detector obeys <meta charset>, which outside HTML is only quoted text.
    head = data[:_META_PRESCAN_BYTES]
    detector.feed(head.replace(b"<", b"=") if b"<meta" in head.lower() else head)
    for start in range(len(head), len(data), _DETECTED_AT_ONCE):
        detector.feed(data[start : start + _DETECTED_AT_ONCE])
    return detector.close().codec or "utf-8"
