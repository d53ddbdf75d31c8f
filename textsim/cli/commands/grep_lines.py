"""The lines around the matches of `grep`: where they are, and how they are shown."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from textsim.cli.commands.grep_inputs import Text
from textsim.strings.find import Occurrence
from textsim.writers.terminal import BOLD_RED, GREEN, coloured, visible

COLUMNS = ["file", "line", "page", "row", "column", "start", "end", "distance", "match"]
_CONTEXT = 80  # characters on either side of a match, on a terminal
_LINE_BREAK = re.compile(r"\r?\n\s*")


class Lines(NamedTuple):
    """A line with matches, and the following lines that they wrap into."""

    source: Text
    start: int
    end: int
    matches: list[tuple[int, Occurrence]]  # each with the number of the line on which it starts


def matching_lines(source: Text, occurrences: list[Occurrence]) -> Iterator[Lines]:
    text = source.text
    start, end, number, counted = 0, -1, 1, 0
    matches: list[tuple[int, Occurrence]] = []
    for match in occurrences:
        if match.start > end:
            if matches:
                yield Lines(source, start, end, matches)
            start, matches = text.rfind("\n", 0, match.start) + 1, []
        if match.end > end:
            end = text.find("\n", match.end - 1) % (len(text) + 1)  # without a line break, the text's end
        number += text.count("\n", counted, match.start)
        counted = match.start
        matches.append((number, match))
    if matches:
        yield Lines(source, start, end, matches)


def _line_and_page(source: Text, number: int, match: Occurrence) -> tuple[int | None, int | None]:
    if source.page_starts:
        return None, bisect(source.page_starts, match.start)
    return None if source.row else number, None


def rows_of(file: str, lines: Lines) -> Iterator[tuple[str | int | None, ...]]:
    """The `COLUMNS` of each match."""
    source = lines.source
    for number, match in lines.matches:
        place = (*_line_and_page(source, number, match), source.row, source.column)
        yield file, *place, *match, source.text[match.start : match.end]


def shown(lines: Lines, in_colour: bool, shorten: bool) -> str:
    """The place and the text, as one line that cannot steer a terminal."""
    source, done = lines.source, lines.start
    line, page = _line_and_page(source, *lines.matches[0])
    place = visible(str(line) if line else f"page {page}" if page else f"row {source.row}, {source.column}")
    parts = [coloured(place, GREEN) if in_colour else place, ":"]
    for _, (start, end, _) in lines.matches:
        before = source.text[done:start]
        kept = 0 if done == lines.start else _CONTEXT
        if shorten and len(before) > kept + 2 * _CONTEXT:
            before = f"{before[:kept]}…{before[-_CONTEXT:]}"
        match = _one_line(source.text[start:end])
        parts += _one_line(before), coloured(match, BOLD_RED) if in_colour else match
        done = end
    after = source.text[done : lines.end].removesuffix("\r")
    if shorten and len(after) > 2 * _CONTEXT:
        after = f"{after[:_CONTEXT]}…"
    return "".join([*parts, _one_line(after)])


def _one_line(text: str) -> str:
    return visible(_LINE_BREAK.sub(" ", text), keep_layout=True)
