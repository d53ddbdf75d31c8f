"""The four ratios, for one pair. Each is the best of a few indel scores.

Weights are in thousandths, so that every score is one correctly rounded division.
"""

from collections.abc import Iterable
from itertools import accumulate

from textsim._fallback.distance import indel
from textsim._util.threads import stop_if_abandoned

PARTIAL, TOKEN_SORT, TOKEN_SET, WEIGHTED_RATIO = range(8, 12)

_WHOLE = 1000
_WORDS_WEIGHT = 950
_PARTIAL_WEIGHT = 900
_LOPSIDED_WEIGHT = 600  # in place of that, if one string is over _LOPSIDED times as long as the other
_LOPSIDED = 8


def partial(a: str, b: str, weight: int = _WHOLE) -> float:
    """The best indel score of the shorter string against a window of the longer.

    A window is as long as the shorter string, or is a shorter beginning or end of the longer one.
    """
    if not (a and b):
        return _weighted(0, len(a) + len(b), weight)
    return max(_best_window(x, y, weight) for x, y in ((a, b), (b, a)) if len(x) <= len(y))


def token_sort(a: str, b: str, weight: int = _WHOLE) -> float:
    """The indel score of the sorted words."""
    return _indel_score(_in_order(a.split()), _in_order(b.split()), weight)


def token_set(a: str, b: str, weight: int = _WHOLE) -> float:
    """The best indel score among three strings: the shared words, and those followed by either's others."""
    a_words, b_words = set(a.split()), set(b.split())
    if not (a_words and b_words):
        return _weighted(0, len(a) + len(b), weight)
    shared = sorted(a_words & b_words)
    alone = " ".join(shared)
    a, b = (" ".join(shared + sorted(rest)) for rest in (a_words - b_words, b_words - a_words))
    return max(_indel_score(x, y, weight) for x, y in ((a, b), (alone, a), (alone, b)))


def weighted_ratio(a: str, b: str) -> float:
    """The best of the indel score and, at lower weights, the other ratios that suit the lengths."""
    shorter, longer = sorted((len(a), len(b)))
    score = _indel_score(a, b, _WHOLE)
    if not shorter:
        return score
    if 2 * longer < 3 * shorter:
        return max(score, token_sort(a, b, _WORDS_WEIGHT), token_set(a, b, _WORDS_WEIGHT))
    weight = _PARTIAL_WEIGHT if longer <= _LOPSIDED * shorter else _LOPSIDED_WEIGHT
    return max(score, partial(a, b, weight), _partial_by_words(a, b, weight * _WORDS_WEIGHT // _WHOLE))


def _partial_by_words(a: str, b: str, weight: int) -> float:
    a_words, b_words = a.split(), b.split()
    if set(a_words) & set(b_words):
        return _weighted(1, 1, weight)
    pairs = {(_in_order(a_words), _in_order(b_words)), (_in_order(set(a_words)), _in_order(set(b_words)))}
    return max(partial(x, y, weight) for x, y in pairs)


def _in_order(words: Iterable[str]) -> str:
    return " ".join(sorted(words))


def _weighted(kept: int, span: int, weight: int) -> float:
    return kept * weight / (span * _WHOLE) if span else weight / _WHOLE


def _indel_score(a: str, b: str, weight: int) -> float:
    span = len(a) + len(b)
    return _weighted(span - indel(a, b), span, weight)


def _best_window(needle: str, haystack: str, weight: int) -> float:
    """By seaweed combing, as ``_kernels/distance/seaweed.pxd`` explains."""
    m, n = len(needle), len(haystack)
    if needle in haystack:
        return _weighted(1, 1, weight)
    labels = list(range(n))
    for i, character in enumerate(needle):
        stop_if_abandoned()
        across = -1 - i
        for j, other in enumerate(haystack):
            if character == other or across > labels[j]:
                across, labels[j] = labels[j], across
    changes = [0] * (n + 1)
    for j, label in enumerate(labels):
        changes[max(label + 1, j + 1 - m, 0)] += 1
        changes[j + 1] -= 1
    beginnings = enumerate(accumulate(label < 0 for label in labels[:m]), 1)
    others = ((min(m, n - start), common) for start, common in enumerate(accumulate(changes)))
    return max(_weighted(2 * common, m + size, weight) for size, common in (*beginnings, *others))
