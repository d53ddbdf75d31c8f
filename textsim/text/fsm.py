"""What a word is: the character classes and transitions of the tokenizer's finite state machine."""

import sys
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.text.normalize import UNSPACED_SCRIPTS

StateMachine = kernels.tokenizer.StateMachine
UNCLASSIFIED, OTHER, LETTER, UNSPACED_LETTER, HAN, MARK, DIGIT, APOSTROPHE, COMMA, DOT, INVISIBLE = range(11)
MINUS, PLUS, SHARP, SYMBOL = range(11, 15)  # a SYMBOL is a term by itself, such as $ or %

# States, by what has been read. The second row waits to see whether a joining mark is part of the word.
OUTSIDE, WORD, WORD_DIGIT, NUMBER, MARKS, UNSPACED = range(6)
WORD_APOSTROPHE, WORD_SEPARATOR, NUMBER_SEPARATOR = range(6, 9)
# Only with signs: one letter; that with + or #; symbols; symbols that end a word.
INITIAL, SUFFIXED, SYMBOLS, UNIT = range(9, 13)
# A minus or a dot that may start a number; one that follows a word or another mark, and so cannot.
SIGN, POINT, HYPHEN = range(13, 16)

# A transition is the next state and any of these flags: the word so far ends; one starts here; this
# character belongs to it.
ENDS, STARTS, TAKES = 0x10, 0x20, 0x40
_TABLE_SIDE = 16
_WHOLE = sys.maxsize  # a window width that cuts no word

# The state in which each class starts a word, and by state, the classes that continue one.
_OPENING = {LETTER: WORD, UNSPACED_LETTER: UNSPACED, HAN: UNSPACED, DIGIT: NUMBER, MARK: MARKS}
_IN_WORD = {LETTER: WORD, MARK: WORD, DIGIT: WORD_DIGIT, APOSTROPHE: WORD_APOSTROPHE}
_GOING_ON = {
    WORD: _IN_WORD,
    WORD_DIGIT: {
        LETTER: WORD,
        MARK: WORD_DIGIT,
        DIGIT: WORD_DIGIT,
        COMMA: WORD_SEPARATOR,
        DOT: WORD_SEPARATOR,
    },
    NUMBER: {LETTER: WORD, MARK: NUMBER, DIGIT: NUMBER, COMMA: NUMBER_SEPARATOR, DOT: NUMBER_SEPARATOR},
    MARKS: {LETTER: WORD, MARK: MARKS, DIGIT: NUMBER},
    UNSPACED: {UNSPACED_LETTER: UNSPACED, HAN: UNSPACED, MARK: UNSPACED},
    WORD_APOSTROPHE: {LETTER: WORD},
    WORD_SEPARATOR: {DIGIT: WORD_DIGIT},
    NUMBER_SEPARATOR: {DIGIT: NUMBER},
    INITIAL: {**_IN_WORD, PLUS: SUFFIXED, SHARP: SUFFIXED},
    SUFFIXED: {PLUS: SUFFIXED},
    SYMBOLS: {SYMBOL: SYMBOLS},
    UNIT: {SYMBOL: UNIT, PLUS: UNIT},
    SIGN: {DIGIT: NUMBER, DOT: POINT, SYMBOL: SYMBOLS},
    POINT: {DIGIT: NUMBER},
}
_OPENING_WITH_SIGNS = {**_OPENING, LETTER: INITIAL, SYMBOL: SYMBOLS}
# The states after which a minus, or a dot, belongs to the number that follows: not in 1-2, 5%-6% or No.5.
_BEFORE_SIGN = (OUTSIDE, SYMBOLS, UNSPACED, WORD_APOSTROPHE, WORD_SEPARATOR, NUMBER_SEPARATOR, POINT)
_BEFORE_POINT = (OUTSIDE, SYMBOLS, WORD_APOSTROPHE)

_SINGLED_OUT = {
    **dict.fromkeys("'‘’", APOSTROPHE),
    ",": COMMA,
    ".": DOT,
    **dict.fromkeys("-–‐‑－", MINUS),
    **dict.fromkeys("+＋", PLUS),
    **dict.fromkeys("#＃♯", SHARP),
    **dict.fromkeys("%％٪‰<>≤≥±≠≈−▲△", SYMBOL),  # the last two are the minus of Japanese accounts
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
        if unicodedata.name(character, "").startswith("CJK"):
            return HAN
        is_listed = any(first <= character <= last for first, last in UNSPACED_SCRIPTS)
        return UNSPACED_LETTER if is_listed else LETTER
    return SYMBOL if category == "Sc" else {"M": MARK, "N": DIGIT}.get(category[0], OTHER)


# Filled as characters are met, since classifying all of Unicode takes a quarter of a second.
_CLASSES = np.zeros(sys.maxunicode + 1, np.uint8)


def _transition(state: int, kind: int, keep_signs: bool) -> int:
    if kind == INVISIBLE:
        return state
    if (following := _GOING_ON.get(state, {}).get(kind)) is not None:
        return following | (0 if kind in (APOSTROPHE, COMMA, DOT) else TAKES)
    if keep_signs and (kind, state) in ((SYMBOL, NUMBER), (PLUS, NUMBER), (PLUS, WORD), (PLUS, WORD_DIGIT)):
        return UNIT | ENDS | STARTS | TAKES
    if keep_signs and kind == MINUS:
        return (SIGN if state in _BEFORE_SIGN else HYPHEN) | ENDS | STARTS
    if keep_signs and kind == DOT:
        return (POINT if state in _BEFORE_POINT else HYPHEN) | ENDS | STARTS
    opening = _OPENING_WITH_SIGNS if keep_signs else _OPENING
    return opening[kind] | ENDS | STARTS | TAKES if kind in opening else OUTSIDE | ENDS


@cache
def word_machine(
    keep_numbers: bool = True, keep_signs: bool = True, pair_unspaced: bool = False, han_alone: bool = False
) -> StateMachine:
    """Finds words. With `pair_unspaced`, a script without spaces gives overlapping pairs of characters.

    With `han_alone`, each Han character in those is given by itself too.
    """
    side = range(_TABLE_SIDE)
    transitions = np.array(
        [[_transition(state, kind, keep_signs) for kind in side] for state in side], np.uint8
    )
    widths = np.full(_TABLE_SIDE, _WHOLE, np.int64)
    widths[[OUTSIDE, SIGN, POINT, HYPHEN]] = 0
    if not keep_numbers:
        widths[[NUMBER, NUMBER_SEPARATOR, MARKS, SYMBOLS, UNIT]] = 0
    if pair_unspaced:
        widths[UNSPACED] = 2
    return StateMachine(_CLASSES, _class_of, transitions, widths, HAN if han_alone and pair_unspaced else 0)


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


def classes_of(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The classes of some code points that a machine has read."""
    return _CLASSES[codes]


def blank_all_but_words(text: str, keep_signs: bool) -> str:
    """`text` with spaces for what lies between words, line feeds apart, and with plain apostrophes.

    This comes before normalisation, which would turn a sign such as ™ into letters.
    """
    plain = text.replace("’", "'").replace("‘", "'")
    return word_machine(True, keep_signs).blank_gaps(plain, INVISIBLE)
