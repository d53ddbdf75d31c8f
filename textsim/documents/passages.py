"""The passages that two documents share: the same words, signs and punctuation."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.readers import Document
from textsim.text.fsm import word_machine
from textsim.text.inputs import read_texts
from textsim.text.normalize import drop_invisible
from textsim.text.ragged import Sequences
from textsim.text.sentences import LONE, Sentences, split_sentences
from textsim.text.stop_words import check_stop_words
from textsim.text.words import normalise

_LEAST_STOP_WORDS = 4  # in a passage of nothing else: any two texts share "of the"
_PLAIN_MARKS = str.maketrans("‘’“”„«»‐‑–—−", '\'\'"""""-----')

Run = tuple[int, int, int]
"""Where some items start in each of two marked rows, and how many they are."""


class Passage(NamedTuple):
    """A passage that two documents share.

    In an `Explanation`, both sides have the same words, numbers and punctuation, whatever the measure and the
    tokenizer. Only spacing, letter case and the style of quotes and dashes may differ. Two or three stop
    words alone, such as "of the", do not count as a passage.

    In a `Copy`, the two sides may be worded differently, and the spans are offsets into the texts that you
    gave to `find_copies`.

    Attributes:
        left: The passage as the first document has it.
        right: The passage as the second document has it.
        left_span: Its `(start, end)` in the first document's `Corpus.text`.
        right_span: Its `(start, end)` in the second document's `Corpus.text`.

    Example:
        >>> corpus = textsim.Corpus(["A Red Kite flies.", "The red kite lands."], keep_text=True)
        >>> corpus.explain(0, 1).phrases
        [Passage(left='Red Kite', right='red kite', left_span=(2, 10), right_span=(4, 12))]
    """

    left: str
    right: str
    left_span: tuple[int, int]
    right_span: tuple[int, int]


class LocatedWords(NamedTuple):
    """A document's marked row of all its words, and where each stands in its text."""

    text: str
    items: NDArray[np.int32]
    spans: NDArray[np.int64]  # by item
    is_stop_word: list[bool]  # by item

    def span(self, start: int, length: int) -> tuple[int, int]:
        first = start + (self.items.item(start) == LONE)
        return self.spans.item(first, 0), self.spans.item(start + length - 1, 1)

    def gaps(self, start: int, length: int) -> list[str]:
        """The marks between each two neighbours among some words."""
        spans = pairwise(self.spans[start : start + length].tolist())
        return [_plain(self.text[end:following]) for (_, end), (following, _) in spans]

    def is_telling(self, start: int, length: int) -> bool:
        """Whether some items are more than a few stop words, or else a whole sentence."""
        if length >= _LEAST_STOP_WORDS or not all(self.is_stop_word[start : start + length]):
            return True
        return bool(self.items[start - 1] < LONE and self.items[start + length] < LONE)


def _plain(gap: str) -> str:
    return "".join(drop_invisible(gap).split()).translate(_PLAIN_MARKS)


def locate(documents: list[Document], lowercase: bool) -> list[LocatedWords]:
    """Find the words of documents, which share one numbering."""
    split = split_sentences(read_texts(documents, "documents", "text"))
    text = "".join(f"{document.text} " for document in documents)
    spans = word_machine(pair_unspaced=True).find_words(text)
    numbers, words = _number_words([text[start:end] for start, end in spans.tolist()], lowercase)

    owners = np.arange(len(documents)).repeat(np.diff(split.firsts))
    sentence_ends = split.sentences.lengths().cumsum() + owners
    offsets = np.concatenate([[0], spans[:, 0].searchsorted(sentence_ends)])
    rows = Sentences(split.firsts, Sequences(offsets, numbers), split.is_heading).marked()
    each_alone = Sequences.singletons(numbers)
    kept, _ = check_stop_words("auto").drop_from_rows(each_alone, offsets[split.firsts], words, lowercase)
    item_spans, is_stop_word = np.zeros((len(rows.terms), 2), np.int64), np.zeros(len(rows.terms), bool)
    item_spans[rows.terms >= 0], is_stop_word[rows.terms >= 0] = spans, np.diff(kept.offsets) == 0
    located, start = [], 0
    for row, document in enumerate(documents):
        items = slice(*rows.offsets[row : row + 2])
        own = rows.terms[items], item_spans[items] - start, is_stop_word[items].tolist()
        located.append(LocatedWords(document.text, *own))
        start += len(document.text) + 1
    return located


def _identity(word: str, lowercase: bool) -> str:
    if word.isascii() or not any(map(str.isdecimal, word)):
        return normalise(word, lowercase).translate(_PLAIN_MARKS)
    return word.casefold() if lowercase else word  # NFKC would make 102 of 10²


def _number_words(written: list[str], lowercase: bool) -> tuple[NDArray[np.int32], list[str]]:
    numbering: dict[str, int] = {}
    number_of = {
        word: numbering.setdefault(_identity(word, lowercase), len(numbering))
        for word in dict.fromkeys(written)
    }
    return np.fromiter(map(number_of.__getitem__, written), np.int32, len(written)), list(numbering)


def shared_passages(a: LocatedWords, b: LocatedWords) -> list[Passage]:
    """The passages, the one of most words first."""
    runs = {*_needed_runs(a, b), *((in_a, in_b, length) for in_b, in_a, length in _needed_runs(b, a))}
    runs = {part for run in runs for part in _cut_at_marks(a, b, run) if a.is_telling(part[0], part[2])}
    passages = []
    for in_a, in_b, length in sorted(runs, key=lambda run: (-run[2], a.items[run[0]] == LONE, run)):
        left, right = a.span(in_a, length), b.span(in_b, length)
        passages.append(Passage(a.text[slice(*left)], b.text[slice(*right)], left, right))
    return passages


def _needed_runs(row: LocatedWords, source: LocatedWords) -> Iterator[Run]:
    """The shared runs, less those that their neighbours cover: repetitive text has one at every word."""
    runs, _ = kernels.phrase.shared_phrases(row.items, source.items)
    end = longest = 0
    for number, (start, source_start, length) in enumerate(runs, 1):
        if length > longest or number == len(runs) or runs[number][0] > end:
            yield start, source_start, length
            end, longest = start + length, length


def _cut_at_marks(a: LocatedWords, b: LocatedWords, run: Run) -> list[Run]:
    """The parts of a run, of two words or more, in which the punctuation is the same too."""
    in_a, in_b, length = run
    left, right = a.text[slice(*a.span(in_a, length))], b.text[slice(*b.span(in_b, length))]
    if left == right or left.split() == right.split() or a.items[in_a] == LONE:
        return [run]
    gaps = zip(a.gaps(in_a, length), b.gaps(in_b, length), strict=True)
    cuts = [0, *(at for at, (one, other) in enumerate(gaps, 1) if one != other), length]
    return [(in_a + start, in_b + start, stop - start) for start, stop in pairwise(cuts) if stop - start > 1]
