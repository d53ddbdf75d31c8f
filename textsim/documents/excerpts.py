"""The passage of a document that best answers a query, and the query's words in it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.documents.query import keeping_stop_words, of_words, run_starts
from textsim.text.fsm import word_machine
from textsim.text.inputs import read_texts
from textsim.text.ragged import Sequences
from textsim.text.sentences import split_sentences
from textsim.text.tokenizer import Tokenizer, to_sequences

Span = tuple[int, int]

_LENGTH = 220  # characters, at most
_REPEAT_SHARE = 0.1  # of a term's weight, for its second occurrence in a passage
_NEIGHBOUR_SHARE = 0.5  # of the lighter one's weight, for two different terms side by side
_PHRASE_WEIGHT = 20.0  # more than any word's
_CUT_WORD_AT_START, _CUT_WORD_AT_END = re.compile(r"\S{0,30}\s"), re.compile(r"\s\S{0,30}\Z")


class Excerpt(NamedTuple):
    """A stretch of a document: its text, its (start, end) there, and the query's words as spans of `text`."""

    text: str
    span: Span
    marks: list[Span]
    is_cut: tuple[bool, bool]  # whether it starts, and ends, within a sentence


class _Occurrence(NamedTuple):
    start: int
    end: int
    first: int  # its first and last place among the text's terms
    last: int
    term: int  # below 0 for a phrase


def best_excerpt(text: str, query: str, tokenizer: Tokenizer, phrases: Sequence[str] = ()) -> Excerpt:
    """The passage with the most of the query's terms and `phrases`, or else the start of the text."""
    found = _occurrences(text, query, tokenizer, phrases)
    window = _best_window(found, len(text))
    start, end = (window[0].start, max(each.end for each in window)) if window else (0, 0)
    (start, end), is_cut = _widened(text, start, end)
    marks: list[Span] = []
    for each in found:
        if each.start < end and each.end > start:
            first, last = max(each.start, start) - start, min(each.end, end) - start
            if marks and first <= marks[-1][1]:
                first, before = marks.pop()
                last = max(last, before)
            marks.append((first, last))
    return Excerpt(text[start:end], (start, end), marks, is_cut)


def _occurrences(text: str, query: str, tokenizer: Tokenizer, phrases: Sequence[str]) -> list[_Occurrence]:
    """In order of their starts. Each distinct word of the text is tokenized once."""
    machine = word_machine(True, tokenizer.keep_signs, pair_unspaced=True, han_alone=True)
    numbering: dict[str, int] = {}

    def number_words(text: str) -> tuple[NDArray[np.int64], Sequences]:
        spans = machine.find_words(text)
        words = [numbering.setdefault(text[start:end], len(numbering)) for start, end in spans.tolist()]
        return spans, Sequences.singletons(np.array(words, np.int32))

    (spans, words), *numbered_phrases = map(number_words, [text, *phrases])
    one_each = replace(of_words(tokenizer), han_characters=False)
    parts, names = to_sequences(keeping_stop_words(one_each), as_column(list(numbering)), 1)
    offsets, terms = words.substituted(parts)
    spans = spans.repeat(np.diff(offsets), axis=0)

    def occurrence(first: int, size: int, term: int) -> _Occurrence:
        last = first + size - 1
        return _Occurrence(spans.item(first, 0), spans.item(last, 1), first, last, term)

    found = []
    for number, (_, phrase) in enumerate(numbered_phrases):
        if len(run := phrase.substituted(parts).terms):
            found += [occurrence(at, len(run), -1 - number) for at in run_starts(terms, run).tolist()]
    # One character of a Chinese word is marked only for want of anything better.
    for splitting in (one_each, of_words(tokenizer)):
        wanted = set(splitting(query, "text"))
        is_wanted = np.array([name in wanted for name in names], bool)
        found += [occurrence(at, 1, terms.item(at)) for at in np.flatnonzero(is_wanted[terms]).tolist()]
        if found:
            break
    return sorted(found)


def _best_window(found: list[_Occurrence], length: int) -> list[_Occurrence]:
    """The first run of occurrences that fits a passage and weighs most. A term rare here weighs more."""
    totals = Counter(each.term for each in found)
    weights = {
        term: _PHRASE_WEIGHT if term < 0 else 1 + math.log(1 + length / _LENGTH / total)
        for term, total in totals.items()
    }
    # What each occurrence adds for following the one before: the two terms, and their weight.
    links = [
        ((a.term, b.term), _NEIGHBOUR_SHARE * min(weights[a.term], weights[b.term]))
        if a.term != b.term and (b.first == a.last + 1 or b.start < a.end)
        else (None, 0.0)
        for a, b in pairwise(found)
    ]
    held: Counter[object] = Counter()

    def change(step: int, item: object, weight: float) -> float:
        """Count an item in or out, and return what the window gains."""
        held[item] += step
        nth = held[item] + (step < 0)
        return step * weight * (1 if nth == 1 else _REPEAT_SHARE if nth == 2 else 0)

    best, best_weight, weight, first = slice(0), 0.0, 0.0, 0
    for last, each in enumerate(found):
        weight += change(1, each.term, weights[each.term]) + (change(1, *links[last - 1]) if last else 0)
        while first < last and each.end - found[first].start > _LENGTH:
            weight += change(-1, found[first].term, weights[found[first].term]) + change(-1, *links[first])
            first += 1
        if weight > best_weight + 1e-6:
            best, best_weight = slice(first, last + 1), weight
    return found[best]


def _widened(text: str, start: int, end: int) -> tuple[Span, tuple[bool, bool]]:
    """A span with some of what surrounds it: whole sentences where they fit, and otherwise whole words."""
    end = min(end, start + _LENGTH)
    lowest, highest = max(end - _LENGTH, 0), min(start + _LENGTH, len(text))
    sentences = split_sentences(read_texts([text[lowest : highest + 1]], "text", "text")).sentences
    edges = [0] * (not lowest) + [*accumulate(sentences.lengths().tolist(), initial=lowest)][1:]
    first = max((edge for edge in edges if edge <= start), default=None)
    if first is None:
        first = max(start - (_LENGTH - (end - start)) // 2, 0)
        first = cut.end() if first and (cut := _CUT_WORD_AT_START.match(text, first - 1, start)) else first
    highest = min(first + _LENGTH, len(text))
    least = max(end, first + _LENGTH // 3)
    last = (
        highest
        if highest == len(text)
        else max((edge for edge in edges if least <= edge <= highest), default=None)
    )
    if last is None:
        last = cut.start() if (cut := _CUT_WORD_AT_END.search(text, end, highest + 1)) else highest
    passage, is_cut = text[first:last], (first not in edges, last not in edges)
    first += len(passage) - len(passage.lstrip())
    return (first, first + len(passage.strip())), is_cut
