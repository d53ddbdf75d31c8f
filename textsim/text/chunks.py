"""Normalises the distinct chunks of a block of texts.

Most need only their case folded, which the kernel does a character at a time from the table here. A chunk in
which a character's fate may depend on its neighbours is left to the rules of `textsim.text.words`.
"""

import sys
import unicodedata
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column
from textsim.text.fsm import INVISIBLE, OTHER, StateMachine, classes_of, word_machine
from textsim.text.normalize import CharacterRules, fold_case
from textsim.text.ragged import Sequences
from textsim.text.words import MARKS_WITH_RULES, runs_of_lines

# Kinds of clash between two neighbours, after those that Unicode's composition has.
_ANY = 1 << 15  # every character starts this one
_BEFORE_HYPHEN, _AFTER_HYPHEN = 1 << 14, 1 << 13  # a hyphen is no minus between letters or digits


def words_of_chunks(
    chunks: NDArray[np.uint8], machine: StateMachine, lowercase: bool, rules: Callable[[str], str]
) -> tuple[Sequences, Column]:
    """A row of word numbers for each line of `chunks`, and the words. `rules` normalises lines of text."""
    codes, ends, left, lines = kernels.tokenizer.fold_lines(chunks, *_folding(lowercase))
    starts = None
    if len(left):
        more = machine.code_points("".join(map(rules, runs_of_lines(lines))))
        more_ends, starts = len(codes) + np.flatnonzero(more == ord("\n")), np.append(0, ends[:-1])
        starts[left], ends[left] = np.append(len(codes), more_ends[:-1]), more_ends
        codes = np.concatenate([codes, more])
    offsets, numbers, words = machine.intern_words(codes, ends, starts)
    return Sequences(offsets, numbers), words


@cache
def _folding(lowercase: bool) -> tuple[NDArray[np.uint64], Callable[[int], int]]:
    return np.zeros(sys.maxunicode + 1, np.uint64), partial(_describe, lowercase)


def _describe(lowercase: bool, code: int) -> int:
    """A character's entry in the table of `fold_lines`."""
    character = chr(code)
    folded = fold_case(character) if lowercase else character
    kind = classes_of(word_machine().code_points(f"{character}{folded} "))[0]
    starts = _ANY | (0 if character.isalnum() else _BEFORE_HYPHEN)
    ends = 0 if character.isalnum() else _AFTER_HYPHEN
    if character == "-":
        starts, ends = starts | _AFTER_HYPHEN, ends | _BEFORE_HYPHEN
    elif character in MARKS_WITH_RULES or kind == INVISIBLE or len(folded) != 1:
        ends = _ANY
    elif kind == OTHER:
        folded = " "
    else:
        for each in {character, folded}:
            alone, first_of, second_of = CharacterRules(()).describe(each)
            is_stable = alone == each and unicodedata.is_normalized("NFKC", each)
            starts, ends = starts | first_of, ends | (second_of if is_stable else _ANY)
    return ord(folded[0]) | starts << 32 | ends << 48
