"""The approximate occurrences of a pattern in a text."""

import unicodedata
from bisect import bisect
from functools import cache, lru_cache, partial
from itertools import accumulate, count
from typing import NamedTuple

from textsim._backend import kernels
from textsim._columns import as_column
from textsim._util.validation import check_count
from textsim.errors import Remedy, UsageError
from textsim.text.normalize import (
    CharacterRules,
    Ignore,
    IgnoreRules,
    apply_ignore,
    check_ignore,
    drop_invisible,
)

# What the rules can do to a character: a solid one stays, perhaps as others; a separator may be dropped or
# replaced; and an attached one may be dropped or merge with the one before.
_SOLID, _SEPARATOR, _ATTACHED = 1, 2, 3
_MARKS = "#',-./:"  # those that ignore="punctuation" settles by their neighbours
_PRIVATE_USE = 0xE000  # the first of the characters that no rule changes
_PATTERNS_KEPT = 128
_LONGEST_KEPT = 1000  # characters


class Occurrence(NamedTuple):
    """A place where `find` found its pattern.

    Attributes:
        start: The offset of the first character, so that the match is `text[start:end]`.
        end: The offset after the last character.
        distance: The number of edits between the match and the pattern.

    Example:
        >>> textsim.find("color", "The colour red", max_distance=1)
        [Occurrence(start=4, end=10, distance=1)]
    """

    start: int
    end: int
    distance: int


def find(pattern: str, text: str, *, max_distance: int, ignore: Ignore = None) -> list[Occurrence]:
    """Find where `pattern` occurs in `text`, allowing for mistakes.

    Occurrences never overlap. Among overlapping spans, the one with the fewest edits wins, and then the one
    that ends first. Its start, and then its end, move outwards as far as they can at that distance, but stop
    at the edge of a word if they can. A word is a run of letters and digits. So "hello" finds all of "jello"
    rather than "ello", and finds "hell" without the space after it.

    The time grows with the length of the text. At worst it grows with the length of the pattern too, as when
    a long pattern nearly matches everywhere. Other threads run meanwhile, and Ctrl-C stops the search.

    Args:
        pattern: Plain text of any length, in any script. It also matches inside a longer word.
        text: The string to search.
        max_distance: The most characters that may be inserted, deleted or replaced.
        ignore: Any of "case", "accents", "punctuation" and "spacing", as in `similarity`. Edits are counted
            after these rules, but offsets refer to `text` as you gave it. A match holds whole characters
            with their accents, so "s" is found once in "ß". Ignoring punctuation or spacing makes a cleaned
            copy of the text, which takes longer than the search.

    Returns:
        A list of `Occurrence`, from left to right.

    Raises:
        TypeError: `pattern` or `text` is not a string.
        ValueError: `max_distance` is not less than the pattern's length, so that everything would match. Or
            `ignore` has "order" or a function, after which the offsets could not be recovered.

    Example:
        >>> text = "The colour of the collar"
        >>> [text[start:end] for start, end, _ in textsim.find("color", text, max_distance=2)]
        ['colour', 'collar']
        >>> textsim.find("STRASSE", "Die Straße", max_distance=0, ignore="case")
        [Occurrence(start=4, end=10, distance=0)]
    """
    if not (isinstance(pattern, str) and isinstance(text, str)):
        raise TypeError(f"find needs two strings, not {type(pattern).__name__} and {type(text).__name__}")
    if type(max_distance) is not int or max_distance < 0:
        max_distance = check_count("max_distance", max_distance, 0)
    rules: tuple[str, ...] = ()
    characters = None
    if ignore is not None:
        prepare = _prepare if len(pattern) <= _LONGEST_KEPT else _prepare.__wrapped__
        pattern, rules, characters = prepare(pattern, ignore if type(ignore) is str else check_ignore(ignore))
    if max_distance >= len(pattern):
        raise _matches_everywhere(len(pattern), max_distance, rules)
    if "spacing" in rules or "punctuation" in rules:
        return _find_normalized(pattern, text, max_distance, rules)
    # Most characters become one other, and the kernel looks those up. That spares a normalised copy.
    found, left = kernels.find.occurrences(Occurrence, pattern, text, max_distance, characters, None)
    return sorted(found + _find_in_spans(pattern, text, left, max_distance, rules)) if left else found


def _find_normalized(pattern: str, text: str, limit: int, rules: tuple[str, ...]) -> list[Occurrence]:
    normalized = _normalize(text, rules)
    return kernels.find.occurrences(Occurrence, pattern, normalized, limit, _characters(rules), text)[0]


def _find_in_spans(
    pattern: str, text: str, spans: list[tuple[int, int]], limit: int, rules: tuple[str, ...]
) -> list[Occurrence]:
    """Search parts of the text in one call, with gaps between them that no occurrence can cross."""
    used = set(pattern)
    gap = next(chr(point) for point in count(_PRIVATE_USE) if chr(point) not in used) * (limit + 1)
    starts = list(accumulate((end - start + len(gap) for start, end in spans), initial=0))
    joined = gap.join([text[start:end] for start, end in spans])
    found = []
    for start, end, distance in _find_normalized(pattern, joined, limit, rules):
        part = bisect(starts, start) - 1
        shift = spans[part][0] - starts[part]
        found.append(Occurrence(start + shift, end + shift, distance))
    return found


def _matches_everywhere(length: int, max_distance: int, rules: tuple[str, ...]) -> UsageError:
    ignoring = f" after ignoring {', '.join(rules)}" if rules else ""
    if not length:
        return UsageError(f"the pattern is empty{ignoring}")
    return UsageError(
        f"a distance of {max_distance} matches everywhere, since the pattern's length is {length}{ignoring}",
        Remedy(f"keep {{}} below {length}", "max_distance"),
    )


@lru_cache(_PATTERNS_KEPT)
def _prepare(
    pattern: str, ignore: str | IgnoreRules
) -> tuple[str, tuple[str, ...], kernels.find.Characters | None]:
    """The normalised pattern, the rules and their table. They cost more than searching a short text does."""
    given = check_ignore(ignore)
    rules = tuple(rule for rule in given if isinstance(rule, str))
    if rules != given:
        raise UsageError("find cannot trace offsets through a function; apply it to the text first")
    if "order" in rules:
        raise UsageError("the order of words cannot be ignored in a search for a place in a text")
    return _normalize(pattern, rules), rules, _characters(rules) if rules else None


def _normalize(text: str, rules: tuple[str, ...]) -> str:
    return apply_ignore(as_column([text]), rules)[0] or ""


@cache
def _characters(rules: tuple[str, ...]) -> kernels.find.Characters:
    return kernels.find.Characters(partial(_describe, CharacterRules(rules)))


def _describe(rules: CharacterRules, character: str) -> tuple[int, int, int, int, bool]:
    result = rules.normalize(character)
    roles = list(map(_role, result))
    alone, _, ends_clash = rules.describe(character)
    is_simple = alone is not None and len(alone) == 1 and not ends_clash
    result_role = min(roles, default=_ATTACHED)
    return ord(result[:1] or character), _role(character), result_role, roles.count(_SOLID), is_simple


def _role(character: str) -> int:
    if character.isspace() or character in _MARKS:
        return _SEPARATOR
    # The vowels and final consonants of Hangul, and the vowel E of Kirat Rai, are letters that NFC merges.
    merges = "\u1160" <= character <= "\u11ff" or "\U00016d67" <= character <= "\U00016d68"
    is_mark = unicodedata.category(character).startswith("M")
    return _ATTACHED if is_mark or merges or not drop_invisible(character) else _SOLID
