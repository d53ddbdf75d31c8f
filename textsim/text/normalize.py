"""Normalisation: the `ignore=` rules, case folding, and which scripts are written without spaces.

`CharacterRules.normalize` defines the rules that change characters. The kernel reaches the same result a
character at a time, from a table that `describe` fills as characters are met, and hands back the strings
that this cannot do. It also settles the marks that depend on their neighbours, and spaces and sorts words.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._util.unicode import normal_form
from textsim._util.validation import check_choice

IGNORABLE = ("case", "accents", "punctuation", "order", "spacing")

Cleaner = Callable[[str], str | None]  # a user's own rule; None makes the value missing
Ignore = str | Cleaner | Iterable[str | Cleaner] | None
IgnoreRules = tuple[str | Cleaner, ...]  # as `check_ignore` returns them

# The first and last character of each block of the scripts that are written without spaces.
UNSPACED_SCRIPTS = (
    ("\u0e00", "\u0eff"),  # Thai, Lao
    ("\u1000", "\u109f"),  # Myanmar
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3005", "\u30ff"),  # ideographic marks and numerals, kana
    ("\u31f0", "\u31ff"),  # small katakana
    ("\u3400", "\u9fff"),  # Han
    ("\ua9e0", "\ua9ff"),  # Myanmar, extended
    ("\uaa60", "\uaa7f"),
    ("\uf900", "\ufaff"),  # Han, compatibility forms
    ("\uff66", "\uff9f"),  # half-width katakana
    ("\U0001aff0", "\U0001b16f"),  # historic kana
    ("\U00020000", "\U0003ffff"),  # Han, supplementary planes
)

# Neighbours that cannot be normalised one at a time, or "clashes": two marks that NFC may reorder, a mark
# on a letter that loses its accents, and two halves that NFC may join.
_STACKED_MARKS = 1
_ACCENTED_LETTER = 2
_HALVES = 4

# Soft hyphens, zero-width spaces, direction marks, selectors that only choose a glyph, and the BOM.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)
# Inside a word of the Arabic or an Indic script, the zero-width joiner and non-joiner are spelling.
_IDLE_JOINER = re.compile("(?<![\u0600-\u0dff])[\u200c\u200d]|[\u200c\u200d](?![\u0600-\u0dff])")

# The marks whose fate depends on their neighbours, in ASCII for the kernel. Any other is a space.
_PLAIN_MARKS = {
    mark: marks[0] for marks in ("#＃", "'’‘＇", ",，", "-‐‑‒–−－", ".．٫", "/／", ":：") for mark in marks
}


def drop_invisible(text: str) -> str:
    """The text without the characters that show nothing and spell nothing."""
    return text if text.isascii() else _IDLE_JOINER.sub("", _INVISIBLE.sub("", text))


def fold_case(text: str) -> str:
    """Unicode's case folding, but that the Turkish İ becomes a plain i, not one with a second dot."""
    return text.casefold().replace("i\u0307", "i")


def check_ignore(ignore: Ignore) -> IgnoreRules:
    """The rules in the order in which they apply: the functions as given, and then the named ones.

    `ignore` is a function, one comma-separated text of names, or a collection of names and functions.
    """
    if ignore is None:
        return ()
    if callable(ignore):
        return (ignore,)
    try:
        listed = ignore.replace(",", " ").split() if isinstance(ignore, str) else list(ignore)
    except TypeError:
        names = ", ".join(IGNORABLE)
        raise TypeError(f"ignore must be a function or name some of {names}, not {ignore!r}") from None
    named = [check_choice("ignore rule", rule, IGNORABLE) for rule in listed if not callable(rule)]
    return (*(rule for rule in listed if callable(rule)), *(name for name in IGNORABLE if name in named))


def remembering(rules: IgnoreRules) -> IgnoreRules:
    """The rules for one call on several columns, so that a string that is in two is cleaned only once."""
    return tuple(cache(rule) if callable(rule) else rule for rule in rules)


def apply_ignore(column: Column, ignore: Ignore) -> Column:
    """The column after the rules. Any named rule also puts it in NFC, without invisible characters."""
    rules = check_ignore(ignore)
    for rule in rules:
        if not isinstance(rule, str):
            column = _apply_function(column, rule)
    names = tuple(rule for rule in rules if isinstance(rule, str))
    return _normalizer(names).normalize(column) if names else column


def _apply_function(column: Column, function: Cleaner) -> Column:
    texts = column.to_list()
    cleaned = {text: function(text) for text in dict.fromkeys(texts) if text is not None}
    for text, result in cleaned.items():
        if not isinstance(result, str | None):
            raise TypeError(
                f"ignore's function must return a string, but gave {result!r:.40} for {text!r:.40}"
            )
    return as_column([None if text is None else cleaned[text] for text in texts])


@cache
def _normalizer(names: tuple[str, ...]) -> kernels.normalize.Normalizer:
    rules = CharacterRules(names)
    return kernels.normalize.Normalizer(
        rules.normalize, rules.describe, "punctuation" in names, "spacing" in names, "order" in names
    )


class CharacterRules:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def describe(self, character: str) -> tuple[str | None, int, int]:
        """What a character becomes (None if that depends on its neighbours), and the kinds of clash that
        it can start and end."""
        if _joins_many(character) or not unicodedata.is_normalized("NFC", character):
            return None, 0, 0
        if not drop_invisible(character):  # its neighbours meet
            return None, 0, 0
        starts = ends = _STACKED_MARKS if unicodedata.combining(character) else 0
        parts = unicodedata.normalize("NFD", character)
        first_halves, second_halves = _halves(ord(character) >> 8)
        starts |= _HALVES if len(parts) > 1 or parts[0] in first_halves else 0
        ends |= _HALVES if parts[0] in second_halves else 0
        result = self.normalize(character)
        if "accents" in self.names:
            starts |= _ACCENTED_LETTER if _bare_letter(result[-1]) else 0
            ends |= _ACCENTED_LETTER if _is_mark(character) else 0
        return result, starts, ends

    def normalize(self, text: str) -> str:
        text = normal_form("NFC", drop_invisible(text))
        if "case" in self.names:
            text = fold_case(text)
        if "accents" in self.names and not text.isascii():
            text = _drop_accents(text)
        return text.translate(_PLAIN_PUNCTUATION) if "punctuation" in self.names else text


class _PlainPunctuation(dict[int, str]):
    def __missing__(self, point: int) -> str:
        character = chr(point)
        self[point] = " " if unicodedata.category(character).startswith("P") else character
        return self[point]


_PLAIN_PUNCTUATION = _PlainPunctuation(str.maketrans(_PLAIN_MARKS))


def _drop_accents(text: str) -> str:
    kept = []
    bare = None
    for character in text:
        if not (bare and _is_mark(character)):
            bare = _bare_letter(character)
            kept.append(bare or character)
    return "".join(kept)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


@cache
def _bare_letter(character: str) -> str | None:
    """A Latin or Greek letter without its marks; None for any other character."""
    letter = unicodedata.normalize("NFD", character)[0]
    name = unicodedata.name(letter, "")
    if not letter.isalpha() or not name.startswith(("LATIN ", "GREEK ")):
        return None
    # Strokes and hooks, as in ø, ł and đ, do not decompose, but the name tells the letter under them.
    base, _, mark = name.partition(" WITH ")
    if mark and not mark.startswith("SMALL LETTER"):
        with suppress(KeyError):
            return unicodedata.lookup(base)
    return "i" if letter == "ı" else letter


def _joins_many(character: str) -> bool:
    """Accents and Hangul jamo, which NFC joins to characters of other blocks."""
    return "\u0300" <= character <= "\u036f" or "\u1160" <= character <= "\u11ff"


@cache
def _halves(block: int) -> tuple[set[str], set[str]]:
    """The first parts, and the later parts, of the composed characters in a block of 256 code points.

    Apart from `_joins_many`, a later part joins nothing outside its own block.
    """
    characters = map(chr, range(block << 8, (block + 1) << 8))
    composed = (character for character in characters if unicodedata.is_normalized("NFC", character))
    parts = [each for each in map(partial(unicodedata.normalize, "NFD"), composed) if len(each) > 1]
    return {each[0] for each in parts}, {sign for each in parts for sign in each[1:]}
