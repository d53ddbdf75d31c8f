"""The string metrics for one pair. Python's integers hold a whole column of the edit matrix as bits.

`textsim.strings.one_pair` documents the public ones.
"""

from __future__ import annotations

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeVar

from textsim._util.edit_arguments import Weights, check_sequences, check_weights, too_many_items
from textsim._util.threads import stop_if_abandoned
from textsim._util.validation import check_count

LEVENSHTEIN, OSA, INDEL, JARO_WINKLER, DAMERAU, HAMMING, JARO, WEIGHTED = range(8)

Items = Sequence[Hashable]  # a string, or a list of words or the like
EditFields = tuple[str, int, int]  # kind, source, target
EditType = TypeVar("EditType", bound=EditFields)


def levenshtein(
    a: Items, b: Items, max_distance: int | None = None, *, weights: Sequence[int] | None = None
) -> int:
    if weights is not None:
        return _limited(partial(weighted_distance, check_weights(weights)), a, b, max_distance)
    return _limited(partial(distance, LEVENSHTEIN), a, b, max_distance)


def osa(a: Items, b: Items, max_distance: int | None = None) -> int:
    return _limited(partial(distance, OSA), a, b, max_distance)


def damerau(a: Items, b: Items, max_distance: int | None = None) -> int:
    return _limited(partial(distance, DAMERAU), a, b, max_distance)


def hamming(a: Items, b: Items, max_distance: int | None = None) -> int:
    return _limited(unequal_positions, a, b, max_distance)


def indel(a: Items, b: Items, max_distance: int | None = None) -> int:
    return _limited(partial(distance, INDEL), a, b, max_distance)


def distance_similarity(a: Items, b: Items) -> float:
    a, b = read_items(a, b)
    return 100 - distance(LEVENSHTEIN, a, b) / max(len(a), len(b), 1) * 100


def jaro(a: Items, b: Items) -> float:
    a, b = read_items(a, b)
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    untaken: defaultdict[str, deque[int]] = defaultdict(deque)
    for i, character in enumerate(a):
        untaken[character].append(i)
    taken = []
    for j, character in enumerate(b):
        queue = untaken[character]
        while queue and queue[0] < j - reach:
            queue.popleft()
        if queue and queue[0] <= j + reach:
            taken.append(queue.popleft())
    if not taken:
        return float(a == b)
    matches = len(taken)
    swaps = sum(a[i] != a[k] for i, k in zip(taken, sorted(taken), strict=True)) // 2
    return (matches / len(a) + matches / len(b) + (matches - swaps) / matches) / 3


def jaro_winkler(a: Items, b: Items) -> float:
    a, b = read_items(a, b)
    score = jaro(a, b)
    return score + common_prefix(a[:4], b[:4]) * 0.1 * (1 - score) if score > 0.7 else score


def read_items(a: object, b: object) -> tuple[str, str]:
    """Two strings. Lists get a character for each item, which is equal in both just where the items are."""
    if isinstance(a, str) and isinstance(b, str):
        return read_pair(a, b)
    sides = [tuple(items) for items in check_sequences(a, b)]
    shorter = min(sides, key=len)
    distinct = dict.fromkeys(shorter)
    if len(distinct) > sys.maxunicode:
        raise too_many_items(len(distinct))
    characters = {item: chr(number) for number, item in enumerate(distinct, 1)}
    first, second = ("".join(characters.get(item, "\0") for item in items) for items in sides)
    return first, second


def read_pair(a: object, b: object) -> tuple[str, str]:
    if not (isinstance(a, str) and isinstance(b, str)):
        raise TypeError(f"expected two strings, not {type(a).__name__} and {type(b).__name__}")
    return str.__str__(a), str.__str__(b)  # a subclass may override any method


def common_prefix(a: str, b: str) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def last_column(code: int, rows: str, columns: str) -> tuple[int, int]:
    """VP and VN of the edit matrix's last column: the rows one more, and one less, than the row above.

    The symbols are those of ``_kernels/distance/myers_step_impl.h``.
    """
    masks: dict[str, int] = {}
    for i, character in enumerate(rows):
        masks[character] = masks.get(character, 0) | 1 << i
    every = vp = (1 << len(rows)) - 1
    vn = d0 = last_pm = across = 0
    for character in columns:
        pm = masks.get(character, 0)
        total = vp + (vp & pm)
        if code == INDEL:
            vp = (total | vp & ~pm) & every
            continue
        swapped = (pm & ~d0) << 1 & last_pm if code == OSA else 0
        if code == DAMERAU:
            begun = pm & ~d0
            swapped = (begun + (begun | vp) ^ vp & ~begun) & last_pm | across & pm << 1
        d0 = (total ^ vp) | pm | vn | swapped
        hp, hn = (vn | ~(d0 | vp)) << 1 | 1, (d0 & vp) << 1
        vp, vn = (hn | ~(d0 | hp)) & every, hp & d0 & every
        if code == DAMERAU:
            across = pm & ~d0 << 1 | across & hp
        last_pm = pm
    return vp, every ^ vp if code == INDEL else vn


def distance(code: int, a: str, b: str) -> int:
    if len(a) < len(b):
        a, b = b, a
    vp, vn = last_column(code, a, b)
    return len(b) + vp.bit_count() - vn.bit_count()


def unequal_positions(a: str, b: str) -> int:
    return max(len(a), len(b)) - sum(map(str.__eq__, a, b))


def weighted_distance(weights: Weights, a: str, b: str) -> int:
    insert, delete, replace = weights
    row = [j * insert for j in range(len(b) + 1)]
    for x in a:
        stop_if_abandoned()
        above, row = row, [row[0] + delete]
        for y, diagonal, up in zip(b, above, above[1:], strict=False):
            row.append(min(row[-1] + insert, up + delete, diagonal if x == y else diagonal + replace))
    return row[-1]


def _limited(function: Callable[[str, str], int], a: Items, b: Items, max_distance: int | None) -> int:
    if max_distance is None:
        return function(*read_items(a, b))
    return min(check_count("max_distance", max_distance, 0) + 1, function(*read_items(a, b)))


def edit_steps(a: Items, b: Items, edit_type: type[EditType]) -> list[EditType]:
    """The (kind, source, target) of each edit between the common start and the common end.

    Of all shortest lists it is the one that inserts first and deletes last.
    """
    a, b = read_items(a, b)
    start = common_prefix(a, b)
    end = common_prefix(a[start:][::-1], b[start:][::-1])
    steps = _align(a[start : len(a) - end], b[start : len(b) - end], start, start)
    return [tuple.__new__(edit_type, step) for step in steps]


def _align(a: str, b: str, source: int, target: int) -> Iterator[EditFields]:
    """Hirschberg's method: find where the edits cross the middle row of the edit matrix, and halve."""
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
    vp, vn = (f"{bits:0{len(b)}b}"[::-1] for bits in last_column(LEVENSHTEIN, b, a))
    changes = (int(rise) - int(fall) for rise, fall in zip(vp, vn, strict=True))
    return list(accumulate(changes, initial=len(a)))
