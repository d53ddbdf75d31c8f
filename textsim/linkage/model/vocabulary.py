"""The words of all fields, numbered, with what the kernels need to know of each."""

from itertools import compress, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.linkage.fields import lexicon
from textsim.linkage.model.hashes import Hashes, hash_texts
from textsim.text.fsm import space_machine
from textsim.text.ragged import Sequences, offsets_of, stack_rows
from textsim.text.terms import strings_of

MOST_WORDS = 64  # of a cell; the kernel keeps a bit for each
_MOST_LETTERS = 100  # of a word


class Vocabulary(NamedTuple):
    words: list[str]
    letters: Sequences  # each word's code points
    meaning: NDArray[np.int32]  # equal for words that mean the same, such as "ii" and "02"
    kind: NDArray[np.uint16]
    letter_set: NDArray[np.uint32]
    is_legal_form: NDArray[np.bool_]
    meant: dict[int, str]  # what some of the words stand for

    def meaning_hashes(self) -> Hashes:
        return hash_texts([self.meant.get(at, word) for at, word in enumerate(self.words)], salt=-1)


def number_words(values: list[str]) -> tuple[Sequences, Vocabulary]:
    """Each value as a row of word numbers."""
    machine, ends = space_machine(), np.cumsum(as_column(values).lengths())
    offsets, numbers, words = machine.intern_words(machine.code_points("".join(values)), ends)
    return _shortened(Sequences(offsets, numbers), len(words)), _describe(strings_of(words))


def _shortened(rows: Sequences, word_count: int) -> Sequences:
    """A long cell keeps its first words and its rarest, so that a shared preamble does not hide the rest."""
    is_long = np.diff(rows.offsets) > MOST_WORDS
    if not is_long.any():
        return rows
    offsets, words, _ = rows.take(np.flatnonzero(is_long)).counted(word_count)
    sizes = np.diff(offsets)
    place = np.arange(len(words)) - np.repeat(offsets[:-1], sizes)
    frequency = np.bincount(words)[words] * (place >= MOST_WORDS // 2)
    kept = np.sort(np.lexsort((frequency, np.repeat(offsets[:-1], sizes)))[place < MOST_WORDS])
    both = Sequences(*stack_rows([rows, (offsets_of(np.minimum(sizes, MOST_WORDS)), words[kept])]))
    return both.take(np.where(is_long, len(is_long) + np.cumsum(is_long) - 1, np.arange(len(is_long))))


def _describe(words: list[str]) -> Vocabulary:
    if max(map(len, words), default=0) > _MOST_LETTERS:
        words = [word[:_MOST_LETTERS] for word in words]
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    points = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.int32)
    letters = Sequences(offsets_of(sizes), points)
    starts = letters.offsets[:-1]
    has_digit = np.logical_or.reduceat((points >= ord("0")) & (points <= ord("9")), starts)
    is_letter = (sizes == 1) & ~has_digit & (points[starts] < 0x530)  # Latin, Greek or Cyrillic
    kind = (has_digit * (lexicon.HAS_DIGIT | lexicon.NUMBER) + is_letter * lexicon.LETTER).astype(np.uint16)
    letter_set = np.bitwise_or.reduceat(np.uint32(1) << (points & 31).astype(np.uint32), starts)
    meaning, is_legal_form = np.arange(len(words), dtype=np.int32), np.zeros(len(words), bool)

    padded = (at for at in np.flatnonzero(points[starts] == ord("0")).tolist() if words[at].isdigit())
    meanings = {at: words[at].lstrip("0") or "0" for at in padded}
    wanted = lexicon.known_words().union(meanings.values())
    numbers = {words[at]: at for at in compress(count(), map(wanted.__contains__, words))}
    for word, at in numbers.items():
        is_legal_form[at] = word in lexicon.legal_forms()
        kind[at] |= lexicon.kinds().get(word, 0)
        if word in lexicon.meanings():
            meanings[at] = lexicon.meanings()[word]
    for at, meant in meanings.items():
        meaning[at] = numbers.setdefault(meant, at)
    return Vocabulary(words, letters, meaning, kind, letter_set, is_legal_form, meanings)
