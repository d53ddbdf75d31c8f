"""The approximate occurrences of a pattern in a text, from whole columns of Sellers' matrix."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TypeVar

_Made = TypeVar("_Made", bound=tuple[int, int, int])
_Span = tuple[int, int, int]

_SOLID, _SEPARATOR, _ATTACHED = 1, 2, 3


class Characters:
    """`describe(character)` says what the `ignore=` rules make of it alone: the result's first code point,
    its own role, the result's role, how many solid characters the result has, and whether it is simple."""

    def __init__(self, describe: Callable[[str], tuple[int, int, int, int, bool]]) -> None:
        self.describe = cache(describe)


def occurrences(
    kind: type[_Made],
    pattern: str,
    text: str,
    limit: int,
    characters: Characters | None,
    original: str | None,
) -> tuple[list[_Made], list[tuple[int, int]]]:
    """The start, end and distance of each occurrence, from left to right, as a named tuple of this `kind`;
    and the spans that were left unsearched.

    With an `original`, `text` is its normalised form, and the offsets are the original's. Otherwise any
    `characters` replace each character by its result, and a span is left around those that are not simple.
    No occurrence lies partly in such a span, or touches an edge of it that is not the text's.
    """
    if characters and original is None:
        if not all(characters.describe(character)[4] for character in set(text)):
            return [], [(0, len(text))]
        text = "".join([chr(characters.describe(character)[0]) for character in text])
    spans: Iterable[_Span] = sorted(_select(pattern, text, limit))
    if characters and original is not None:
        spans = _in_original(spans, list(_sources(original, text, characters)))
    return [tuple.__new__(kind, span) for span in spans], []


def _select(pattern: str, text: str, limit: int) -> Iterator[_Span]:
    """Take the closest substring that overlaps none taken before, and among equals the first to end. At that
    distance, move its start and then its end to the farthest edge of a word, or else as far as can be."""
    gaps = [(0, len(text))]
    while gaps:
        done, stop = gaps.pop()
        least = min((found for _, found in _last_row(pattern, text, range(done, stop), 0)), default=limit + 1)
        if least > limit:
            continue
        longest = len(pattern) + least
        while True:
            row = _last_row(pattern, text, range(done, stop), 0)
            last = next((at for at, found in row if found == least), None)
            if last is None:
                break
            first = _far_edge(pattern[::-1], text, range(last, done - 1, -1)[:longest], least)
            last = _far_edge(pattern, text, range(first, stop)[:longest], least)
            yield first, last + 1, least
            gaps.append((done, first))
            done = last + 1
        gaps.append((done, stop))


def _far_edge(pattern: str, text: str, positions: range, distance: int) -> int:
    def is_in_word(at: int) -> bool:
        return 0 <= at < len(text) and text[at].isalnum()

    edges = [at for at, found in _last_row(pattern, text, positions, 1) if found == distance]
    return ([at for at in edges if is_in_word(at) and not is_in_word(at + positions.step)] or edges)[-1]


def _last_row(pattern: str, text: str, positions: range, skip_cost: int) -> Iterator[tuple[int, int]]:
    """Each position, and the least distance of a substring that ends with it. Myers' step on one integer."""
    masks: dict[str, int] = {}
    for row, character in enumerate(pattern):
        masks[character] = masks.get(character, 0) | 1 << row
    distance, last = len(pattern), len(pattern) - 1
    vp = rows = (1 << distance) - 1
    vn = 0
    for at in positions:
        pm = masks.get(text[at], 0)
        d0 = ((pm & vp) + vp ^ vp) | pm | vn
        hp, hn = vn | ~(d0 | vp), d0 & vp
        distance += (hp >> last & 1) - (hn >> last & 1)
        hp = hp << 1 | skip_cost
        vp, vn = (hn << 1 | ~(d0 | hp)) & rows, d0 & hp & rows
        yield at, distance


def _sources(original: str, normalized: str, characters: Characters) -> Iterator[tuple[int, int]]:
    """For each character of the normalised text, the span of the original that it comes from.

    The rules never reorder solid characters, and how many one gives does not depend on its neighbours. They
    may drop or replace a separator. Attached characters, such as accents, go with the one before them.
    """
    results = list(map(characters.describe, original))
    roles = [characters.describe(character)[1] for character in normalized] + [0]
    end = at = 0
    after_solid = False
    while end < len(original):
        start, before = end, at
        first, _, role, solids, _ = results[start]
        if role == roles[at] == _SEPARATOR:
            at += after_solid or normalized[at] in (" ", chr(first))
        after_solid = solids > 0
        while solids and at < len(normalized):
            solids -= roles[at] == _SOLID
            at += 1
        end += 1
        while end < len(original) and results[end][2] == _ATTACHED:
            end += 1
        while roles[at] == _ATTACHED:
            at += 1
        yield from [(start, end)] * (at - before)


def _in_original(spans: Iterable[_Span], sources: list[tuple[int, int]]) -> Iterator[_Span]:
    """Where two spans share a character of the original, as the halves of "ß" do, the first keeps it."""
    done = 0
    for start, end, distance in spans:
        start, end = max(sources[start][0], done), sources[end - 1][1]
        if start < end:
            yield start, end, distance
            done = end
