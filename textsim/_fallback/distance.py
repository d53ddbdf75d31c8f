"""The string measures for one pair. Python's integers hold a whole column of the edit matrix as bits."""

from collections import defaultdict, deque

from textsim._util.validation import check_count

LEVENSHTEIN, OSA, INDEL, JARO_WINKLER = range(4)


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
    return jaro + common_start(a[:4], b[:4]) * 0.1 * (1 - jaro) if jaro > 0.7 else jaro


def read_pair(a: object, b: object) -> tuple[str, str]:
    if not (isinstance(a, str) and isinstance(b, str)):
        raise TypeError(f"expected two strings, not {type(a).__name__} and {type(b).__name__}")
    return str.__str__(a), str.__str__(b)  # a subclass may override any method


def common_start(a: str, b: str) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def last_column(measure: int, rows: str, columns: str) -> tuple[int, int]:
    """The rows of the edit matrix's last column that are one more, and one less, than the row above."""
    rows_of: dict[str, int] = {}
    for i, character in enumerate(rows):
        rows_of[character] = rows_of.get(character, 0) | 1 << i
    every = rises = (1 << len(rows)) - 1
    falls = level = equal_before = 0
    for character in columns:
        equal = rows_of.get(character, 0)
        total = rises + (rises & equal)
        if measure == INDEL:
            rises = (total | rises & ~equal) & every
            continue
        swapped = (equal & ~level) << 1 & equal_before if measure == OSA else 0
        level = (total ^ rises) | equal | falls | swapped  # cells that equal their diagonal neighbour
        rose, fell = (falls | ~(level | rises)) << 1 | 1, (level & rises) << 1
        rises, falls = (fell | ~(level | rose)) & every, rose & level & every
        equal_before = equal
    return rises, every ^ rises if measure == INDEL else falls


def distance(measure: int, a: str, b: str) -> int:
    if len(a) < len(b):
        a, b = b, a
    rises, falls = last_column(measure, a, b)
    return len(b) + rises.bit_count() - falls.bit_count()


def similarity(measure: int, a: str, b: str) -> float:
    if measure == JARO_WINKLER:
        return jaro_winkler(a, b)
    span = max(len(a) + len(b) if measure == INDEL else max(len(a), len(b)), 1)
    return (span - distance(measure, a, b)) / span


def _limited(measure: int, a: str, b: str, max_distance: int | None) -> int:
    a, b = read_pair(a, b)
    if max_distance is None:
        return distance(measure, a, b)
    return min(check_count("max_distance", max_distance, 0) + 1, distance(measure, a, b))
