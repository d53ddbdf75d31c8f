"""What a word is: the character classes and transitions of the tokenizer's finite state machine."""

import sys
import unicodedata
from functools import cache

import numpy as np

from textsim._backend import kernels
from textsim.text.normalize import UNSPACED_SCRIPTS

StateMachine = kernels.tokenizer.StateMachine
UNCLASSIFIED, OTHER, LETTER, UNSPACED_LETTER, MARK, DIGIT, APOSTROPHE, SEPARATOR, INVISIBLE = range(9)

# States, by what has been read. The last three wait to see whether a joining mark is part of the word.
OUTSIDE, WORD, WORD_DIGIT, NUMBER, MARKS, UNSPACED = range(6)
WORD_APOSTROPHE, WORD_SEPARATOR, NUMBER_SEPARATOR = range(6, 9)

# A transition is the next state and any of these flags: the word so far ends; one starts here; this
# character belongs to it.
ENDS, STARTS, TAKES = 0x10, 0x20, 0x40
_TABLE_SIDE = 16
_WHOLE = sys.maxsize  # a window width that cuts no word

# The state in which each class starts a word, and by state, the classes that continue one.
_OPENING = {LETTER: WORD, UNSPACED_LETTER: UNSPACED, DIGIT: NUMBER, MARK: MARKS}
_GOING_ON = {
    WORD: {LETTER: WORD, MARK: WORD, DIGIT: WORD_DIGIT, APOSTROPHE: WORD_APOSTROPHE},
    WORD_DIGIT: {LETTER: WORD, MARK: WORD_DIGIT, DIGIT: WORD_DIGIT, SEPARATOR: WORD_SEPARATOR},
    NUMBER: {LETTER: WORD, MARK: NUMBER, DIGIT: NUMBER, SEPARATOR: NUMBER_SEPARATOR},
    MARKS: {LETTER: WORD, MARK: MARKS, DIGIT: NUMBER},
    UNSPACED: {UNSPACED_LETTER: UNSPACED, MARK: UNSPACED},
    WORD_APOSTROPHE: {LETTER: WORD},
    WORD_SEPARATOR: {DIGIT: WORD_DIGIT},
    NUMBER_SEPARATOR: {DIGIT: NUMBER},
}

_SINGLED_OUT = {
    **dict.fromkeys("'‘’", APOSTROPHE),
    **dict.fromkeys(".,", SEPARATOR),
    # The soft hyphen, the zero-width joiners, and the selectors that only choose a glyph.
    **dict.fromkeys("\u00ad\u200c\u200d\u2060\ufeff", INVISIBLE),
    **dict.fromkeys(map(chr, [*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]), INVISIBLE),
}


def _class_of(code: int) -> int:
    character = chr(code)
    if character in _SINGLED_OUT:
        return _SINGLED_OUT[character]
    category = unicodedata.category(character)
    if category[0] == "L" or category == "Nl":
        is_unspaced = any(first <= character <= last for first, last in UNSPACED_SCRIPTS)
        return UNSPACED_LETTER if is_unspaced else LETTER
    return {"M": MARK, "N": DIGIT}.get(category[0], OTHER)


# Filled as characters are met, since classifying all of Unicode takes a quarter of a second.
_CLASSES = np.zeros(sys.maxunicode + 1, np.uint8)


def _transition(state: int, character_class: int) -> int:
    if character_class == INVISIBLE:
        return state
    if (following := _GOING_ON.get(state, {}).get(character_class)) is not None:
        return following | (0 if character_class in (APOSTROPHE, SEPARATOR) else TAKES)
    if character_class in _OPENING:
        return _OPENING[character_class] | ENDS | STARTS | TAKES
    return OUTSIDE | ENDS


@cache
def word_machine(keep_numbers: bool = True, pair_unspaced: bool = False) -> StateMachine:
    """Finds words. With `pair_unspaced`, a script without spaces gives overlapping pairs of characters."""
    transitions = np.array(
        [[_transition(state, kind) for kind in range(_TABLE_SIDE)] for state in range(_TABLE_SIDE)], np.uint8
    )
    widths = np.full(_TABLE_SIDE, _WHOLE, np.int64)
    widths[OUTSIDE] = 0
    if not keep_numbers:
        widths[[NUMBER, NUMBER_SEPARATOR, MARKS]] = 0
    if pair_unspaced:
        widths[UNSPACED] = 2
    return StateMachine(_CLASSES, _class_of, transitions, widths)


@cache
def window_machine(width: int) -> StateMachine:
    """Takes a whole line for one word, and so gives its character n-grams."""
    transitions = np.full((_TABLE_SIDE, _TABLE_SIDE), WORD | TAKES, np.uint8)
    transitions[OUTSIDE] |= STARTS
    widths = np.zeros(_TABLE_SIDE, np.int64)
    widths[WORD] = width
    return StateMachine(_CLASSES, _class_of, transitions, widths)


@cache
def space_machine() -> StateMachine:
    """Takes whatever lies between spaces for a word."""
    transitions = np.full((_TABLE_SIDE, _TABLE_SIDE), WORD | TAKES, np.uint8)
    transitions[OUTSIDE] |= STARTS
    transitions[:, OTHER] = OUTSIDE | ENDS
    widths = np.zeros(_TABLE_SIDE, np.int64)
    widths[WORD] = _WHOLE
    classes = np.full(len(_CLASSES), LETTER, np.uint8)
    classes[ord(" ")] = OTHER
    return StateMachine(classes, _class_of, transitions, widths)


def blank_all_but_words(text: str) -> str:
    """`text` with spaces for what lies between words, line feeds apart, and with plain apostrophes.

    This comes before normalisation, which would turn a sign such as ™ into letters.
    """
    return word_machine().blank_gaps(text.replace("’", "'").replace("‘", "'"), INVISIBLE)
