"""Text on a terminal: how wide it is, how to shorten it, and how to keep it from steering the terminal."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TextIO

# Control codes, line separators, overrides of text direction, and lone surrogates.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# The end of a path: a file's name, and perhaps the number of a message or row in the file.
_FILE_NAME = re.compile(r"[/\\][^/\\]+\.[A-Za-z]\w{0,7}(?:[/:]\d+)?$")

BOLD_RED, GREEN, MAGENTA = "1;31", "32", "35"  # as grep shows matches, line numbers and files


def visible(text: str, keep_layout: bool = False) -> str:
    """`text` with whatever could steer a terminal spelled out as an escape, as JSON spells it."""
    if text.isprintable():
        return text
    unsafe = f"[{_UNSAFE}]" if keep_layout else rf"[{_UNSAFE}\t\n]"
    return re.sub(unsafe, lambda found: json.dumps(found[0])[1:-1], text)


def wants_colour(stream: TextIO) -> bool:
    """Whether a stream is a terminal that shows colour, and the user has not set NO_COLOR."""
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return _enable_colour(stream)


def _enable_colour(stream: TextIO) -> bool:
    if sys.platform == "win32":
        from textsim._util import windows

        with suppress(OSError):  # a stand-in for a terminal, which has no descriptor
            return windows.enable_colour(stream.fileno())
    return True


def coloured(text: str, colour: str) -> str:
    """`text`, which is `visible` already, in one of the colours above."""
    return f"\x1b[{colour}m{text}\x1b[m"


def marked(text: str, spans: Iterable[tuple[int, int]], in_colour: bool) -> str:
    """`text` made `visible`, with its spans in red if `in_colour`. They are in order and do not overlap."""
    parts: list[str] = []
    done = 0
    for start, end in spans if in_colour else ():
        parts += visible(text[done:start]), coloured(visible(text[start:end]), BOLD_RED)
        done = end
    return "".join([*parts, visible(text[done:])])


def display_width(text: str) -> int:
    """How many places a text takes, once it is `visible`."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def shortened(text: str, width: int) -> str:
    """Cut a text that is too wide. A path loses its folders before any of its file's name."""
    name = _FILE_NAME.search(text, 1)
    if not name:
        return _cut_in_middle(text, width)
    if (room := width - display_width(name[0])) > 0:
        return _cut_in_middle(text[: name.start()], room) + name[0]
    return "…" + _cut_in_middle(name[0], width - 1)


def _cut_in_middle(text: str, width: int) -> str:
    """Similar names often differ only at the end."""
    for kept in range(min(width - 1, len(text)), 0, -1):
        short = text[: kept // 2] + "…" + text[len(text) - (kept + 1) // 2 :]
        if display_width(short) <= width:
            return short
    return "…"
