"""Mends the words that typography cuts apart or runs together.

Each rule finds suspects in the text, which is cheap, and then asks where their characters stand.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise
from statistics import median

from textsim.readers.note_numbers import takes_note
from textsim.readers.pdf.bidi import LETTER
from textsim.readers.pdf.glyphs import Glyph, Glyphs

Edit = tuple[int, str]
"""An offset in a page's text, and what takes the place of that character."""

# Distances are shares of the type size.
_SAME_BASELINE = 0.1
_TOUCHING = 0.15  # a narrower gap is no space
_NARROWEST_SPACE = 0.21  # TeX shrinks a space no further
_WIDEST_TRACKING = 0.6  # beyond it, letters are the cells of a table
_ALIGNED = 0.05
_RAISED = 0.2
_SMALLER = 0.9
_DROP_CAP = 1.8  # times the size of its word

_ACCENTS = dict(
    zip(
        "`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_SPACED_LETTERS = re.compile(r" \w \w\b(?: \w\b)*")
_LONE_CHARACTER = re.compile(r"(?<!\S)\S(?!\S)")
_VOWEL_MARK = "[\u05b0-\u05c2\u064b-\u0652]"
_NUMBER = re.compile(r"[0-9]+")
_LONE_CAPITAL = re.compile(r"\n[\"“‘«]?([^\W\d_])(?=\s)")
_LINE_START = re.compile(r"\n ?(?=(\w+))")
_ONE_LETTER_WORDS = "AIOÀEY"
_LONGEST_FORMULA = 4  # letters in a row, with no sign among them
_LONGEST_LINE = 150  # characters
_COLUMNS_CHECKED = 8
_MOST_DROP_CAPS = 30  # on a page


def find_edits(glyphs: Glyphs, text_objects: int) -> dict[int, str]:
    """What to change in the text of a page with that many text objects, so that its words are whole."""
    # Where each line is one object, no line has two sizes.
    raised = _raised_numbers(glyphs) if text_objects > glyphs.text.count("\n") + 1 else ()
    return dict(
        chain(_letter_spacing(glyphs), raised, _accents(glyphs), _vowel_marks(glyphs), _drop_caps(glyphs))
    )


def edited(text: str, edits: dict[int, str]) -> str:
    return "".join(edited_characters(text, edits)) if edits else text


def edited_characters(text: str, edits: dict[int, str]) -> list[str]:
    """What each character of the text becomes."""
    characters = list(text)
    for at, replacement in edits.items():
        characters[at] = replacement
    return characters


def _gap(first: Glyph | None, second: Glyph | None) -> float | None:
    """The distance between two characters on one baseline."""
    if first and second and abs(first.baseline - second.baseline) < _SAME_BASELINE * first.size:
        return (second.left - first.right) / max(first.size, second.size)
    return None


def _letter_spacing(glyphs: Glyphs) -> Iterator[Edit]:
    """pdfium takes the gaps between spaced-out letters for spaces."""
    text, done = glyphs.text, 0
    for run in _SPACED_LETTERS.finditer(text):
        if run.start() < done or not glyphs.is_made_up(run.start() + 2):
            continue
        gaps = [_gap(glyphs[at], glyphs[at + 2]) or 0.0 for at in range(run.start() + 1, run.end() - 1, 2)]
        if not 0 < (tracking := min(median(gaps), gaps[0])) <= _WIDEST_TRACKING:
            continue
        first, last = (_end_of_tracking(glyphs, run.start() + 1, step, tracking) for step in (-1, 1))
        done = max(last, run.start() + 1)
        letters = [at for at in range(first, last + 1) if not text[at].isspace()]
        spaces = [(one, two) for one, two in pairwise(letters) if two > one + 1]
        inner = [
            one + 1
            for one, two in spaces
            if two == one + 2
            and glyphs.is_made_up(one + 1)
            and (_gap(glyphs[one], glyphs[two]) or 0) < tracking + _TOUCHING
        ]
        draws_spaces = glyphs.draws_spaces or not all(glyphs.is_made_up(one + 1) for one, _ in spaces)
        if _is_tracked(
            "".join([text[at] for at in letters]), tracking, draws_spaces, len(inner) < len(spaces)
        ) and not _is_in_grid(glyphs, letters):
            yield from ((at, "") for at in inner)


def _end_of_tracking(glyphs: Glyphs, at: int, step: int, tracking: float) -> int:
    """The last character in one direction that stands apart from its neighbours."""
    previous = at
    while True:
        other = glyphs.beside(at, step)
        gap = _gap(glyphs[min(at, other)], glyphs[max(at, other)])
        if gap is None or gap < tracking / 3:
            is_in_word = gap is not None and glyphs.text[other].isalnum()
            return previous if is_in_word else at
        previous, at = at, other


def _is_tracked(letters: str, tracking: float, draws_spaces: bool, has_word_gaps: bool) -> bool:
    """Tell spaced-out words from a formula or a row of a table, which may be spaced alike."""
    if len(letters) < 3 or 2 * sum(map(str.isalpha, letters)) <= len(letters):
        return False
    if draws_spaces:  # then a gap with no space in it parts no words
        return True
    if not letters.isalpha():
        return has_word_gaps and sum(map(str.isalpha, letters)) > max(
            2 * _LONGEST_FORMULA, 0.75 * len(letters)
        )
    is_word = letters.istitle() or (len(letters) > _LONGEST_FORMULA and (letters.isupper() or has_word_gaps))
    return len(letters) > 3 and (is_word or tracking < _NARROWEST_SPACE)


def _is_in_grid(glyphs: Glyphs, letters: list[int]) -> bool:
    """Whether each letter stands in a column with another lone character, as in a narrow table."""
    text, first, last = glyphs.text, letters[0], letters[-1]
    near = _LONE_CHARACTER.finditer(text, max(0, first - _LONGEST_LINE), last + _LONGEST_LINE)
    others = [(lone[0], glyphs[lone.start()]) for lone in near if not first <= lone.start() <= last]
    columns = [
        {character for character, other in others if _are_aligned(glyphs[at], other)}
        for at in letters[:_COLUMNS_CHECKED]
    ]
    # A heading may be printed again below itself.
    return all(columns) and any(column != {text[at]} for column, at in zip(columns, letters, strict=False))


def _are_aligned(one: Glyph | None, two: Glyph | None) -> bool:
    """At the left, at the right or in the middle."""
    if not one or not two:
        return False
    left, right = one.left - two.left, one.right - two.right
    return min(abs(left), abs(right), abs(left + right) / 2) < _ALIGNED * one.size


def _raised_numbers(glyphs: Glyphs) -> Iterator[Edit]:
    """Part a note's number from the word or number before it, and from the first word of the note."""
    text = glyphs.text
    spans = [number.span() for number in _NUMBER.finditer(text)]
    # Each number is taken with the characters that touch it.
    firsts = [start - bool(text[start - 1 : start].strip()) for start, _ in spans]
    lasts = [end - (not text[end : end + 1].isalpha()) for _, end in spans]
    for first, last, one, two in zip(firsts, lasts, *map(glyphs.text_objects, (firsts, lasts)), strict=True):
        if one == two:
            continue
        for at in range(first + 1, last + 1):
            if text[at].isalpha():
                is_apart = not text[first].isalpha() and _is_raised(glyphs[at - 1], glyphs[at])
            else:
                is_apart = takes_note(text[max(0, at - 3) : at]) and _is_raised(glyphs[at], glyphs[at - 1])
            if is_apart:
                yield at, f" {text[at]}"


def _is_raised(small: Glyph | None, beside: Glyph | None) -> bool:
    if not small or not beside:
        return False
    return small.size < _SMALLER * beside.size and small.baseline - beside.baseline > _RAISED * beside.size


def _accents(glyphs: Glyphs) -> Iterator[Edit]:
    """TeX's default fonts have no accented letters, so it draws an accent and a letter at one place."""
    text = glyphs.text
    if not any(map(text.__contains__, _ACCENTS)):  # quicker than the pattern
        return
    for found in _ACCENT.finditer(text):
        at = found.start()
        before, after = glyphs.beside(at, -1), glyphs.beside(at, 1)
        # pdfium puts a capital's accent, which stands higher, after the rest of its piece of the line.
        is_stray = text[at - 1 : at].isspace() and not text[at + 1 : at + 2].strip()
        earlier = range(before, max(-1, at - _LONGEST_LINE), -1) if is_stray else [before]
        base = next((other for other in chain([after], earlier) if _bears(glyphs, other, at)), None)
        if base is None:
            continue
        first, last = sorted((at, base)) if base in (before, after) else (at, at)
        yield from ((between, "") for between in range(first, last + 1))
        yield base, unicodedata.normalize("NFC", _DOTTED.get(text[base], text[base]) + _ACCENTS[found[0]])
        # The accent is narrower or higher than its letter, so pdfium may have seen a space or a new line.
        before, after = glyphs.beside(first, -1), glyphs.beside(last, 1)
        for one, two in pairwise([before, base, after] if first < last else [before, after]):
            gap = _gap(glyphs[one], glyphs[two])
            if gap is not None and abs(gap) < _TOUCHING:
                blanks = [space for space in range(one + 1, two) if text[space].isspace()]
                yield from ((space, "") for space in blanks if glyphs.is_made_up(space))


def _bears(glyphs: Glyphs, letter_at: int, accent_at: int) -> bool:
    character = glyphs.text[letter_at : letter_at + 1]
    if not character.isalpha() or character in _ACCENTS:
        return False
    letter, accent = glyphs[letter_at], glyphs[accent_at]
    if not letter or not accent:
        return False
    middle = (accent.left + accent.right) / 2
    return letter.left < middle < letter.right and abs(accent.baseline - letter.baseline) < letter.size / 2


def _vowel_marks(glyphs: Glyphs) -> Iterator[Edit]:
    """An Arabic or Hebrew letter with a mark is drawn on its own, and pdfium may see a space beside it."""
    if glyphs.text.isascii() or not re.search(_VOWEL_MARK, glyphs.text):
        return
    for words in re.finditer(f"(?<!{LETTER})({LETTER}++) (?=({LETTER}++))", glyphs.text):
        space = words.end(1)
        is_marked = re.search(_VOWEL_MARK, words[1][-2:] + words[2][:3])
        if is_marked and glyphs.text_objects([space]) == [None]:  # on such a line, is_made_up cannot tell
            first, second = ([glyphs[at] for at in range(*words.span(word))] for word in (1, 2))
            gaps = [
                (one.left - two.right) / one.size for one in first[-4:] for two in second[:4] if one and two
            ]
            if abs(min(gaps, default=1.0)) < _NARROWEST_SPACE:
                yield space, ""


def _drop_caps(glyphs: Glyphs) -> Iterator[Edit]:
    """A large initial stands on a lower line than its word, and may be drawn long before or after it."""
    text = f"\n{glyphs.text}\n"  # so offsets in it are one too high
    initials = [found for found in _LONE_CAPITAL.finditer(text) if found[1].isupper()]
    starts: list[tuple[int, str]] | None = None
    for initial in initials[:_MOST_DROP_CAPS]:
        at = initial.start(1) - 1
        after = glyphs.beside(at, 1)
        if not (capital := glyphs[at]) or capital.size < _DROP_CAP * glyphs.usual_size:
            continue
        if starts is None:
            starts = [(line.end() - 1, line[1]) for line in _LINE_START.finditer(text)]
        following = re.match(r"\w*", glyphs.text[after : after + 40])
        beside = [
            (glyph.baseline, start, rest)
            for start, rest in [(after, following[0] if following else ""), *starts]
            if (glyph := glyphs[start]) and _is_beside(glyph, capital)
        ]
        if not beside:
            continue
        _, start, rest = max(beside)
        if rest.isalpha() and (rest.islower() or rest.isupper()):
            is_word = initial[1] in _ONE_LETTER_WORDS and _stands_alone(initial[1], rest, text)
            yield from ((gone, "") for gone in range(initial.start(), after if start == after else at + 1))
            yield start, f"{initial[0][1:]}{' ' * is_word}{rest[0]}"


def _is_beside(letter: Glyph, capital: Glyph) -> bool:
    height, gap = letter.baseline - capital.baseline, letter.left - capital.right
    is_level = -_SAME_BASELINE * letter.size <= height < capital.size * 0.75
    return (
        is_level and capital.size >= _DROP_CAP * letter.size and -capital.size / 3 < gap < 1.5 * letter.size
    )


def _stands_alone(initial: str, rest: str, text: str) -> bool:
    """Tell "A harbour" from "Another", by the other words of the page."""
    words = re.findall(r"\w+", text.lower())
    return (initial + rest).lower() not in words and len(rest) > 1 and words.count(rest.lower()) > 1
