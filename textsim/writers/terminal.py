"""Text on a terminal: how wide it is, how to shorten it, and how to keep it from steering the terminal."""

import json
import re
import unicodedata
from functools import cache

# Control codes, line separators, overrides of text direction, and lone surrogates.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def visible(text: str, keep_layout: bool = False) -> str:
    """`text` with whatever could steer a terminal spelled out as an escape, as JSON spells it."""
    if text.isprintable():
        return text
    unsafe = f"[{_UNSAFE}]" if keep_layout else rf"[{_UNSAFE}\t\n]"
    return re.sub(unsafe, lambda found: json.dumps(found[0])[1:-1], text)


def display_width(text: str) -> int:
    """How many places a text takes, once it is `visible`."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def shortened(text: str, width: int) -> str:
    """Cut in the middle, since paths and similar names often differ only at the end."""
    for kept in range(min(width - 1, len(text)), 0, -1):
        short = text[: kept // 2] + "…" + text[len(text) - (kept + 1) // 2 :]
        if display_width(short) <= width:
            return short
    return "…"
