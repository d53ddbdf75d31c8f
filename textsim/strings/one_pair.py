"""The functions of two strings."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from textsim._backend import kernels
from textsim._columns import as_column
from textsim.strings.metrics import find_metric
from textsim.text.normalize import Ignore, apply_ignore

Items = Sequence[Hashable]  # a string, or a list of words or the like
Function = TypeVar("Function", bound=Callable[..., object])


def _bypassed(wrapper: Function) -> Function:
    """On the compiled back end, export the kernel's own function, with the docstring of `wrapper`.

    A call through Python would double the time for short strings. So a wrapper must do nothing of its own.
    """
    adopt_docstring = getattr(kernels, "adopt_docstring", None)
    return adopt_docstring(wrapper) if adopt_docstring else wrapper


def _normalize_pair(a: str, b: str, ignore: Ignore) -> list[str | None]:
    return apply_ignore(as_column((a, b)), ignore).to_list()


kernels.use_metric_table(find_metric, _normalize_pair)


@_bypassed
def similarity(
    a: str,
    b: str,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    weights: Sequence[int] | None = None,
) -> float:
    """Score how alike two strings are, from 0 to 1.

    Args:
        a, b: The strings.
        measure: One of the edit distances "levenshtein", "osa", "damerau", "indel" and "hamming", or one of
            "jaro", "jaro_winkler", "partial", "token_sort", "token_set" and "weighted_ratio".
        ignore: The differences that should not count: any of "case", "accents", "punctuation", "order" and
            "spacing", as a list or as one comma-separated string. It may also be a function that cleans a
            string, alone or in the list. Functions run before the named rules.
        weights: The costs of `(insert, delete, replace)`, as in `levenshtein`, and only for that measure.

    Returns:
        The score. Two empty strings score 1. If an `ignore` function returns None, the score is NaN.

    Raises:
        TypeError: `a` or `b` is not a string.
        ValueError: The measure or an `ignore` rule is unknown, or the measure takes no weights.

    Example:
        >>> textsim.similarity("Bern", "BERNE", ignore="case")
        0.8
        >>> textsim.similarity("Smith John", "John Smith", measure="token_sort")
        1.0
    """
    return kernels.similarity(a, b, measure=measure, ignore=ignore, weights=weights)


@_bypassed
def levenshtein(
    a: Items, b: Items, max_distance: int | None = None, *, weights: Sequence[int] | None = None
) -> int:
    """Count the fewest insertions, deletions and replacements that turn `a` into `b`.

    Strings are compared by code point, as in Spark. So case counts, and "é" differs from "e" followed by a
    combining accent. Use `similarity` or `distances` to ignore such differences.

    Args:
        a, b: Two strings of any length. Or two lists, tuples or NumPy arrays of hashable items, such as
            words, which are compared by `==`.
        max_distance: Stop counting beyond this distance, which saves time on long strings.
        weights: The costs of `(insert, delete, replace)`, as whole numbers from 0 to a billion. If `insert`
            and `delete` differ, the order of `a` and `b` matters. Weights add little time if `replace` is
            half of `insert + delete`, or at least that sum.

    Returns:
        The number of edits, or with `weights` their lowest cost. If that is more than `max_distance`, the
        result is `max_distance + 1`.

    Raises:
        TypeError: `a` and `b` are neither two strings nor two lists. None and bytes are refused.
        ValueError: `max_distance` or a weight is out of range, or the shorter list has more than 1,114,111
            distinct items.

    Example:
        >>> textsim.levenshtein("kitten", "sitting")
        3
        >>> textsim.levenshtein("kitten", "sitting", max_distance=1)
        2
        >>> textsim.levenshtein("Corp", "Corporation", weights=(1, 5, 5))
        7
        >>> textsim.levenshtein(["to", "be", "or", "not"], ["to", "see", "or", "not"])
        1
    """
    return kernels.levenshtein(a, b, max_distance, weights=weights)


@_bypassed
def osa(a: Items, b: Items, max_distance: int | None = None) -> int:
    """Count edits as `levenshtein` does, but count a swap of two neighbours as one edit.

    This is the optimal string alignment distance, in which no character is edited twice.

    Args:
        a, b, max_distance: As in `levenshtein`, with the same errors.

    Returns:
        The number of edits, or `max_distance + 1` if there are more.

    Example:
        >>> textsim.osa("Priya", "Pryia"), textsim.levenshtein("Priya", "Pryia")
        (1, 2)
    """
    return kernels.osa(a, b, max_distance)


@_bypassed
def damerau(a: Items, b: Items, max_distance: int | None = None) -> int:
    """Count edits as `osa` does, but let swapped characters be edited again.

    This is the unrestricted Damerau-Levenshtein distance. Unlike `osa`, it obeys the triangle inequality.

    Args:
        a, b, max_distance: As in `levenshtein`, with the same errors.

    Returns:
        The number of edits, or `max_distance + 1` if there are more.

    Example:
        >>> textsim.damerau("ca", "abc"), textsim.osa("ca", "abc")
        (2, 3)
    """
    return kernels.damerau(a, b, max_distance)


@_bypassed
def indel(a: Items, b: Items, max_distance: int | None = None) -> int:
    """Count the fewest insertions and deletions that turn `a` into `b`.

    Args:
        a, b, max_distance: As in `levenshtein`, with the same errors.

    Returns:
        The number of edits, or `max_distance + 1` if there are more. Replacing a character takes two.

    Example:
        >>> textsim.indel("kitten", "sitting")
        5
    """
    return kernels.indel(a, b, max_distance)


@_bypassed
def hamming(a: Items, b: Items, max_distance: int | None = None) -> int:
    """Count the positions at which `a` and `b` differ.

    The lengths need not be equal. Each position past the end of the shorter string counts as a difference.

    Args:
        a, b, max_distance: As in `levenshtein`, with the same errors.

    Returns:
        The number of positions, or `max_distance + 1` if there are more.

    Example:
        >>> textsim.hamming("AB-1234", "AB-1284")
        1
    """
    return kernels.hamming(a, b, max_distance)


@_bypassed
def jaro(a: Items, b: Items) -> float:
    """Compute the Jaro similarity, which counts the characters that are shared at nearby positions.

    Args:
        a, b: As in `levenshtein`, with the same errors.

    Returns:
        A score from 0 to 1.

    Example:
        >>> round(textsim.jaro("Martha", "Marhta"), 3)
        0.944
    """
    return kernels.jaro(a, b)


@_bypassed
def jaro_winkler(a: Items, b: Items) -> float:
    """Compute the Jaro-Winkler similarity: `jaro` with a bonus for strings that start alike.

    The bonus is `0.1 * prefix * (1 - jaro)`, where `prefix` is the length of the common prefix, up to 4. It
    is added only if the Jaro similarity is above 0.7.

    Args:
        a, b: As in `levenshtein`, with the same errors.

    Returns:
        A score from 0 to 1.

    Example:
        >>> round(textsim.jaro_winkler("Martha", "Marhta"), 3)
        0.961
    """
    return kernels.jaro_winkler(a, b)


@_bypassed
def distance_similarity(a: Items, b: Items) -> float:
    """Give the Levenshtein similarity as a percentage.

    Args:
        a, b: As in `levenshtein`, with the same errors.

    Returns:
        `100 - levenshtein(a, b) / max(len(a), len(b)) * 100`, or 100.0 for two empty strings.

    Example:
        >>> round(textsim.distance_similarity("Steven", "Stephen"), 2)
        71.43
    """
    return kernels.distance_similarity(a, b)
