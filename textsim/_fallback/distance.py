"""The string metrics for one pair. Python's integers hold a whole column of the edit matrix as bits."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, TypeVar

from textsim._util.validation import check_count

if TYPE_CHECKING:
    from textsim.strings.metrics import Metric

LEVENSHTEIN, OSA, INDEL, JARO_WINKLER = range(4)

EditFields = tuple[str, int, int]  # kind, source, target
EditType = TypeVar("EditType", bound=EditFields)


def levenshtein(a: str, b: str, max_distance: int | None = None) -> int:
    """The fewest insertions, deletions and replacements that turn `a` into `b`.

    Strings further apart than `max_distance` give ``max_distance + 1``.
    """
    return _limited(LEVENSHTEIN, a, b, max_distance)


def osa(a: str, b: str, max_distance: int | None = None) -> int:
    """Like `levenshtein`, but a swap of two neighbours is one edit."""
    return _limited(OSA, a, b, max_distance)


def indel(a: str, b: str, max_distance: int | None = None) -> int:
    """Like `levenshtein`, but with insertions and deletions only."""
    return _limited(INDEL, a, b, max_distance)


def distance_similarity(a: str, b: str) -> float:
    """The percentage ``100 - levenshtein(a, b) / longest * 100``; 100.0 for two empty strings."""
    a, b = read_pair(a, b)
    return 100 - distance(LEVENSHTEIN, a, b) / max(len(a), len(b), 1) * 100


def jaro_winkler(a: str, b: str) -> float:
    """The Jaro-Winkler similarity, from 0 to 1."""
    a, b = read_pair(a, b)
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
    jaro = (matches / len(a) + matches / len(b) + (matches - swaps) / matches) / 3
    return jaro + common_prefix(a[:4], b[:4]) * 0.1 * (1 - jaro) if jaro > 0.7 else jaro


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
    vn = d0 = last_pm = 0
    for character in columns:
        pm = masks.get(character, 0)
        total = vp + (vp & pm)
        if code == INDEL:
            vp = (total | vp & ~pm) & every
            continue
        swapped = (pm & ~d0) << 1 & last_pm if code == OSA else 0
        d0 = (total ^ vp) | pm | vn | swapped
        hp, hn = (vn | ~(d0 | vp)) << 1 | 1, (d0 & vp) << 1
        vp, vn = (hn | ~(d0 | hp)) & every, hp & d0 & every
        last_pm = pm
    return vp, every ^ vp if code == INDEL else vn


def distance(code: int, a: str, b: str) -> int:
    if len(a) < len(b):
        a, b = b, a
    vp, vn = last_column(code, a, b)
    return len(b) + vp.bit_count() - vn.bit_count()


# By a metric's code: gives its distance if it has one, and otherwise its similarity.
PAIR_FUNCTIONS: dict[int, Callable[[str, str], float]] = {
    LEVENSHTEIN: partial(distance, LEVENSHTEIN),
    OSA: partial(distance, OSA),
    INDEL: partial(distance, INDEL),
    JARO_WINKLER: jaro_winkler,
}


def score_pair(metric: Metric, a: str, b: str) -> tuple[float, int]:
    """The similarity and the distance, which is 0 for a metric that has none."""
    found = PAIR_FUNCTIONS[metric.code](a, b)
    if not metric.has_distance:
        return found, 0
    span = len(a) + len(b) if metric.span == "sum" else max(len(a), len(b))
    return (span - found) / span if span else 1.0, int(found)


def _limited(code: int, a: str, b: str, max_distance: int | None) -> int:
    a, b = read_pair(a, b)
    if max_distance is None:
        return distance(code, a, b)
    return min(check_count("max_distance", max_distance, 0) + 1, distance(code, a, b))


def edit_steps(a: str, b: str, edit_type: type[EditType]) -> list[EditType]:
    """The (kind, source, target) of each edit between the common start and the common end.

    Of all shortest lists it is the one that inserts first and deletes last.
    """
    a, b = read_pair(a, b)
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
