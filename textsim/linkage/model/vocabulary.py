"""The words of all fields, numbered, with what the kernels need to know of each."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import lexicon
from textsim.text.ragged import Sequences

MOST_WORDS = 64  # of a cell; the kernel keeps a bit for each
_MOST_LETTERS = 100  # of a word


class Vocabulary(NamedTuple):
    words: list[str]
    letters: Sequences  # each word's code points
    meaning: NDArray[np.int32]  # equal for words that mean the same, such as "ii" and "02"
    kind: NDArray[np.uint16]
    letter_set: NDArray[np.uint32]
    is_legal_form: NDArray[np.bool_]


def number_words(values: list[str]) -> tuple[Sequences, Vocabulary]:
    """Each value as a row of word numbers."""
    sizes = np.fromiter((value.count(" ") + 1 if value else 0 for value in values), np.int64, len(values))
    if len(long := np.flatnonzero(sizes > MOST_WORDS).tolist()):
        values = values.copy()
        for at, words in zip(long, _shortened([values[at].split(" ") for at in long]), strict=True):
            values[at], sizes[at] = " ".join(words), len(words)
    running = " ".join(values).split()
    words = list(dict.fromkeys(running))
    numbers = dict(zip(words, range(len(words)), strict=True))
    rows = Sequences(
        offsets_of(sizes), np.fromiter(map(numbers.__getitem__, running), np.int32, len(running))
    )
    return rows, _describe(words, numbers)


def offsets_of(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def _shortened(cells: list[list[str]]) -> list[list[str]]:
    """A long cell keeps its first words and its rarest, so that a shared preamble does not hide the rest."""
    distinct = [list(dict.fromkeys(words)) for words in cells]
    counts, half = Counter(chain.from_iterable(distinct)), MOST_WORDS // 2
    return [words[:half] + sorted(words[half:], key=counts.__getitem__)[:half] for words in distinct]


def _describe(words: list[str], numbers: dict[str, int]) -> Vocabulary:
    words = [word[:_MOST_LETTERS] for word in words]
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    points = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.int32)
    letters = Sequences(offsets_of(sizes), points)
    starts = letters.offsets[:-1]
    has_digit = np.logical_or.reduceat((points >= ord("0")) & (points <= ord("9")), starts)
    is_letter = (sizes == 1) & ~has_digit & (points[starts] < 0x530)  # Latin, Greek or Cyrillic
    kind = (has_digit * (lexicon.HAS_DIGIT | lexicon.NUMBER) + is_letter * lexicon.LETTER).astype(np.uint16)
    letter_set = np.bitwise_or.reduceat(np.uint32(1) << (points & 31).astype(np.uint32), starts)
    is_legal_form = np.zeros(len(words), bool)
    is_legal_form[[numbers[word] for word in numbers.keys() & lexicon.legal_forms()]] = True
    for word in numbers.keys() & lexicon.kinds().keys():
        kind[numbers[word]] |= lexicon.kinds()[word]

    meaning = np.arange(len(words), dtype=np.int32)
    padded = (words[at] for at in np.flatnonzero(points[starts] == ord("0")).tolist())
    meanings = {word: word.lstrip("0") or "0" for word in padded if word.isdigit() and word in numbers}
    meanings |= {
        word: lexicon.meanings()[word] for word in sorted(numbers.keys() & lexicon.meanings().keys())
    }
    first_with: dict[str, int] = {}
    for word, meant in meanings.items():
        meaning[numbers[word]] = numbers.get(meant, first_with.setdefault(meant, numbers[word]))
    return Vocabulary(words, letters, meaning, kind, letter_set, is_legal_form)
