"""A shortest list of edits: find where it crosses the middle row of the edit matrix, and halve."""

from collections.abc import Iterator
from itertools import accumulate
from typing import TypeVar

from textsim._fallback.distance import LEVENSHTEIN, common_start, last_column, read_pair

Step = tuple[str, int, int]
Edit = TypeVar("Edit", bound=Step)


def edit_steps(a: str, b: str, edit_type: type[Edit]) -> list[Edit]:
    """The (kind, source, target) of each edit between the common start and the common end.

    Of all shortest lists it is the one that inserts first and deletes last.
    """
    a, b = read_pair(a, b)
    start = common_start(a, b)
    end = common_start(a[start:][::-1], b[start:][::-1])
    steps = _align(a[start : len(a) - end], b[start : len(b) - end], start, start)
    return [tuple.__new__(edit_type, step) for step in steps]


def _align(a: str, b: str, source: int, target: int) -> Iterator[Step]:
    if a == b:
        return
    if not b:
        yield from (("delete", source + i, target) for i in range(len(a)))
    elif not a:
        yield from (("insert", source, target + j) for j in range(len(b)))
    elif len(a) == 1:
        kept = b.rfind(a) % len(b)
        yield from _align("", b[:kept], source, target)
        if b[kept] != a:
            yield "replace", source, target + kept
        yield from _align("", b[kept + 1 :], source + 1, target + kept + 1)
    else:
        i = len(a) // 2
        above, below = _distances_to_prefixes(a[:i], b), _distances_to_prefixes(a[i:][::-1], b[::-1])
        j = min(reversed(range(len(b) + 1)), key=lambda j: above[j] + below[len(b) - j])
        yield from _align(a[:i], b[:j], source, target)
        yield from _align(a[i:], b[j:], source + i, target + j)


def _distances_to_prefixes(a: str, b: str) -> list[int]:
    rises, falls = (f"{bits:0{len(b)}b}"[::-1] for bits in last_column(LEVENSHTEIN, b, a))
    changes = (int(rise) - int(fall) for rise, fall in zip(rises, falls, strict=True))
    return list(accumulate(changes, initial=len(a)))
