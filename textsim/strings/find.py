"""The approximate occurrences of a pattern in a text."""

import unicodedata
from functools import cache, lru_cache, partial
from typing import NamedTuple

from textsim._backend import kernels
from textsim._columns import as_column
from textsim._util.validation import check_count
from textsim.errors import Remedy, UsageError
from textsim.text.normalize import Ignore, _CharacterRules, apply_ignore, check_ignore, drop_invisible

# What the rules can do to a character: a solid one stays, perhaps as others; a separator may be dropped or
# replaced; and an attached one may be dropped or merge with the one before.
_SOLID, _SEPARATOR, _ATTACHED = 1, 2, 3
_MARKS = "#',-./:"  # those that ignore="punctuation" settles by their neighbours
_PATTERNS_KEPT = 128
_LONGEST_KEPT = 1000  # characters


class Occurrence(NamedTuple):
    """``text[start:end]`` is `distance` edits from the pattern."""

    start: int
    end: int
    distance: int


def find(pattern: str, text: str, *, max_distance: int, ignore: Ignore = None) -> list[Occurrence]:
    """List the parts of `text` that are within `max_distance` Levenshtein edits of `pattern`, left to right.

    Of those that overlap, the closest is kept, and among equals the first to end. At that distance, its start
    and then its end move out to the edge of a word if they can, and otherwise as far as they can.

    `ignore` names any of "case", "accents", "punctuation" and "spacing". Distances are then counted after
    those rules, and offsets still index `text` as it was given.

    >>> text = "The colour of the collar"
    >>> [(text[start:end], distance) for start, end, distance in find("color", text, max_distance=2)]
    [('colour', 1), ('collar', 2)]
    >>> find("STRASSE", "Die Straße", max_distance=0, ignore="case")
    [Occurrence(start=4, end=10, distance=0)]
    """
    if not (isinstance(pattern, str) and isinstance(text, str)):
        raise TypeError(f"find needs two strings, not {type(pattern).__name__} and {type(text).__name__}")
    if type(max_distance) is not int or max_distance < 0:
        max_distance = check_count("max_distance", max_distance, 0)
    rules: tuple[str, ...] = ()
    characters = None
    if ignore is not None:
        if callable(ignore):
            raise UsageError("find cannot trace offsets through a function; apply it to the text first")
        prepare = _prepare if len(pattern) <= _LONGEST_KEPT else _prepare.__wrapped__
        pattern, rules, characters = prepare(pattern, ignore if type(ignore) is str else check_ignore(ignore))
    if max_distance >= len(pattern):
        raise _matches_everywhere(len(pattern), max_distance, rules)
    found = None
    if "spacing" not in rules and "punctuation" not in rules:
        # Most texts need no normalised copy, since each of their characters becomes one other.
        found = kernels.find.occurrences(Occurrence, pattern, text, max_distance, characters, None)
    if found is None:
        normalized = _normalize(text, rules)
        found = kernels.find.occurrences(Occurrence, pattern, normalized, max_distance, characters, text)
    return found or []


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
    pattern: str, ignore: str | tuple[str, ...]
) -> tuple[str, tuple[str, ...], kernels.find.Characters | None]:
    """The normalised pattern, the rules and their table. They cost more than searching a short text does."""
    rules = check_ignore(ignore)
    if "order" in rules:
        raise UsageError("the order of words cannot be ignored in a search for a place in a text")
    return _normalize(pattern, rules), rules, _characters(rules) if rules else None


def _normalize(text: str, rules: tuple[str, ...]) -> str:
    return apply_ignore(as_column([text]), rules)[0] or ""


@cache
def _characters(rules: tuple[str, ...]) -> kernels.find.Characters:
    return kernels.find.Characters(partial(_describe, _CharacterRules(rules)))


def _describe(rules: _CharacterRules, character: str) -> tuple[int, int, int, int, bool]:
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
