"""Turns texts into terms.

Texts are cut into chunks at vector speed. Each distinct chunk is normalised and read by the state machine,
and each distinct word is filtered, only once; the results reach the texts as tables of numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from itertools import compress, filterfalse, pairwise
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._util.threads import map_blocks, map_sized_blocks
from textsim._util.validation import check_choice, check_count
from textsim.errors import UsageError
from textsim.text.fsm import blank_all_but_words, window_machine, word_machine
from textsim.text.inputs import read_content
from textsim.text.normalize import fold_case
from textsim.text.ragged import Counts, Sequences, stack_rows
from textsim.text.stop_words import ENGLISH

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.tokenizer import StateMachine

TermFilter = Callable[[str], str | None]

# Characters to a block. Smaller ones meet the same words again; larger ones are slow to answer Ctrl-C.
_BLOCK_SIZES = (1 << 19, 1 << 24)
_NORMALISED_AT_ONCE = 1 << 17
_LONGEST_NGRAM = 100
_LONG_TEXT = 50_000  # from here on, a text repeats enough words to repay numbering them


def _compose(text: str) -> str:
    if "\n" not in text:
        return normalize("NFKC", text)
    # A line at a time, since normalize() is quick only on a string that needs no change.
    return "\n".join(map(partial(normalize, "NFKC"), text.split("\n")))


def _normalise(text: str, lowercase: bool) -> str:
    if text.isascii():
        return text.lower() if lowercase else text
    text = _compose(blank_all_but_words(text))
    folded = fold_case(text) if lowercase else text
    return text if folded == text else _compose(folded)


def _normalise_chunks(chunks: str, lowercase: bool) -> str:
    """`_normalise`, which a few foreign words do not slow down for all the rest."""
    if chunks.isascii():
        return _normalise(chunks, lowercase)
    codes = np.frombuffer(chunks.encode("ascii", "replace"), np.uint8)  # no chunk has a "?" of its own
    starts = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)
    foreign = np.flatnonzero(np.logical_or.reduceat(codes == ord("?"), starts[:-1]))
    if len(foreign) * 2 > len(starts):
        return _normalise(chunks, lowercase)
    cuts = [0, *np.column_stack([starts[foreign], starts[foreign + 1] - 1]).ravel().tolist(), len(chunks)]
    parts = [chunks[start:stop] for start, stop in pairwise(cuts)]
    parts[1::2] = _normalise("\n".join(parts[1::2]), lowercase).split("\n")
    if lowercase:
        parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def _runs_of_lines(lines: str) -> Iterator[str]:
    """Parts that are short enough to normalise between two chances for Ctrl-C."""
    start = 0
    while start < len(lines):
        stop = lines.find("\n", start + _NORMALISED_AT_ONCE) + 1 or len(lines)
        yield lines[start:stop]
        start = stop


def _stop_set(stop_words: object) -> frozenset[str]:
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        if stop_words != "english":
            raise UsageError(f'stop_words is "english", None or a list of words, not {stop_words!r}')
        return ENGLISH
    words = filter(None, as_column(stop_words, "stop_words").to_list())
    return frozenset(map(str.strip, _normalise("\n".join(words), lowercase=True).split("\n"))) - {""}


@dataclass(frozen=True, init=False, repr=False)
class Tokenizer:
    """Splits text into terms: `Tokenizer()("The 3 Rivers")` is `["rivers"]`.

    A word is a run of letters, marks and digits in any script, put in NFKC form. Scripts written without
    spaces give overlapping pairs of characters. Then, in this order: `lowercase` folds case; numbers go
    unless `keep_numbers`; `stop_words` ("english", None or any words, in any case) go; `stem` names a
    Snowball language; each of `filters` maps a term to a term or None; and `char_ngrams=n` makes the terms
    the runs of n characters in the remaining words, joined by spaces.
    """

    lowercase: bool
    stop_words: frozenset[str]
    keep_numbers: bool
    stem: str | None
    filters: tuple[TermFilter, ...]
    char_ngrams: int | None

    def __init__(
        self,
        lowercase: bool = True,
        stop_words: str | Iterable[str] | None = "english",
        keep_numbers: bool = False,
        stem: str | None = None,
        filters: Iterable[TermFilter] = (),
        char_ngrams: int | None = None,
    ) -> None:
        if stem is not None:
            import Stemmer

            check_choice("stem language", stem, Stemmer.algorithms())
        if not isinstance(filters, Iterable) or not all(map(callable, filters := tuple(filters))):
            raise TypeError("filters must be a list of functions, each from a term to a term or None")
        if char_ngrams is not None and check_count("char_ngrams", char_ngrams) > _LONGEST_NGRAM:
            raise UsageError(f"char_ngrams must be at most {_LONGEST_NGRAM}, not {char_ngrams}")
        vars(self).update(
            lowercase=bool(lowercase),
            stop_words=_stop_set(stop_words),
            keep_numbers=bool(keep_numbers),
            stem=stem,
            filters=filters,
            char_ngrams=None if char_ngrams is None else int(char_ngrams),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        stop_words = "english" if self.stop_words == ENGLISH else sorted(self.stop_words) or None
        options = {**self.__getstate__(), "stop_words": stop_words}
        return f"Tokenizer({', '.join(f'{name}={value!r}' for name, value in options.items())})"

    def __call__(self, text: str | None, format: str | None = None) -> list[str]:
        """The terms of a plain text or HTML page, in order; `format` is "text" or "html" to say which."""
        content = read_content(text, "text", format)
        plain = content if isinstance(content, str) else content.text
        if len(plain) > _LONG_TEXT:
            (_, numbers), names = to_sequences(self, as_column([plain]))
            return list(map(names.__getitem__, numbers.tolist()))
        terms = self._machine.words(_normalise(plain, self.lowercase))
        terms = list(filterfalse(self._is_stop_word, terms))
        if self.stem or self.filters:
            distinct = list(dict.fromkeys(terms))
            terms = list(
                filter(None, map(dict(zip(distinct, self._change(distinct), strict=True)).get, terms))
            )
        if self.char_ngrams and terms:
            return window_machine(self.char_ngrams).words(f" {' '.join(terms)} ")
        return terms

    @cached_property
    def _machine(self) -> StateMachine:
        return word_machine(self.keep_numbers, self.char_ngrams is None)

    @cached_property
    def _is_stop_word(self) -> Callable[[str], bool]:
        stop_words = self.stop_words
        return stop_words.__contains__ if self.lowercase else lambda word: word.casefold() in stop_words

    def _read(
        self, texts: Column, workers: int | None, label: str | None, finish: Callable[[Sequences, int], Any]
    ) -> tuple[list[Any], list[str]]:
        blocks = map_sized_blocks(
            partial(self._find_words, texts), texts.sizes(), _BLOCK_SIZES, workers, label
        )
        numbers, terms = _number_terms([words for _, _, words in blocks], self._filter)

        def in_terms(block: int) -> Sequences:
            in_chunks, chunk_words, _ = blocks[block]
            return in_chunks.substituted(
                Sequences(chunk_words.offsets, numbers[block].take(chunk_words.terms))
            )

        def each_block(task: Callable[[int], Any]) -> list[Any]:
            return map_blocks(lambda block, _: task(block), len(blocks), 1, workers)

        if self.char_ngrams is None:
            return each_block(lambda block: finish(in_terms(block), len(terms))), terms
        spellings = _spell(terms)
        grams = each_block(lambda block: self._find_ngrams(in_terms(block).substituted(spellings)))
        numbers, terms = _number_terms([names for _, names in grams], None)
        return each_block(lambda block: finish(grams[block][0].renumbered(numbers[block]), len(terms))), terms

    def _find_words(self, texts: Column, start: int, stop: int) -> tuple[Sequences, Sequences, list[str]]:
        """The texts as chunks, the chunks as words, and the words."""
        offsets, numbers, chunks = kernels.tokenizer.split_chunks(texts, start, stop)
        parts = (_normalise_chunks(part, self.lowercase) for part in _runs_of_lines(chunks))
        codes = self._machine.code_points("".join(parts))
        word_offsets, word_numbers, words = self._machine.intern_words(codes, (codes == 10).nonzero()[0])
        return Sequences(offsets, numbers), Sequences(word_offsets, word_numbers), words

    def _find_ngrams(self, spelt: Sequences) -> tuple[Sequences, list[str]]:
        assert self.char_ngrams is not None
        has_words = np.diff(spelt.offsets) > 0
        codes = np.insert(spelt.terms, spelt.offsets[1:][has_words], ord(" ")).view(np.uint32)
        ends = spelt.offsets[1:] + np.cumsum(has_words)
        offsets, numbers, grams = window_machine(self.char_ngrams).intern_words(codes, ends)
        return Sequences(offsets, numbers), grams

    def _filter(self, words: list[str]) -> tuple[NDArray[np.int32], list[str]]:
        """Each distinct word's term number, or -1 if it is dropped, and the terms."""
        kept = ~np.fromiter(map(self._is_stop_word, words), bool, len(words))
        terms = list(compress(words, kept.tolist()))
        numbers = np.full(len(words), -1, np.int32)
        if not self.stem and not self.filters:
            numbers[kept] = np.arange(len(terms))
            return numbers, terms
        numbering: dict[str, int] = {}
        changed = self._change(terms)
        numbers[kept] = [numbering.setdefault(term, len(numbering)) if term else -1 for term in changed]
        return numbers, list(numbering)

    def _change(self, words: list[str]) -> Iterable[str | None]:
        """What stemming and the filters make of each word."""
        if self.stem:
            import Stemmer

            words = Stemmer.Stemmer(self.stem, 0).stemWords(words)
        return map(self._apply_filters, words) if self.filters else words

    def _apply_filters(self, term: str | None) -> str | None:
        for term_filter in self.filters:
            if not term:
                break
            term = term_filter(term)
            if term is not None and not isinstance(term, str):
                raise TypeError(f"a filter must return a term or None, but {term_filter!r} returned {term!r}")
        return term


def to_sequences(
    tokenizer: Tokenizer, texts: Column, workers: int | None = None, label: str | None = None
) -> tuple[Sequences, list[str]]:
    """Plain texts as rows of term numbers, and the terms that the numbers stand for."""
    blocks, terms = tokenizer._read(texts, workers, label, lambda sequences, _: sequences)
    return Sequences(*stack_rows(blocks)), terms


def to_counts(
    tokenizer: Tokenizer, texts: Column, workers: int | None = None, label: str | None = None
) -> tuple[Counts, list[str]]:
    """The same as `to_sequences`, with each row's terms counted."""
    blocks, terms = tokenizer._read(texts, workers, label, Sequences.counted)
    return Counts(*stack_rows(blocks)), terms


def _number_terms(
    blocks: Sequence[list[str]], to_terms: Callable[[list[str]], tuple[NDArray[np.int32], list[str]]] | None
) -> tuple[list[NDArray[np.int32]], list[str]]:
    """Give the words of all blocks one numbering, as terms: each block's table of numbers, and the terms."""
    if len(blocks) == 1:
        words, tables = blocks[0], [np.arange(len(blocks[0]), dtype=np.int32)]
    else:
        numbering: dict[str, int] = {}
        tables = [number_strings(block, numbering) for block in blocks]
        words = list(numbering)
    if to_terms is None:
        return tables, words
    numbers, terms = to_terms(words)
    return [numbers.take(table) for table in tables], terms


def number_strings(strings: list[str], numbering: dict[str, int]) -> NDArray[np.int32]:
    """The numbers of distinct `strings`. Those that `numbering` lacks are added to it."""
    first = len(numbering)
    if not first:
        numbering.update(zip(strings, range(len(strings)), strict=True))
        return np.arange(len(strings), dtype=np.int32)
    return np.array([numbering.setdefault(string, len(numbering)) for string in strings], np.int32)


def _spell(terms: list[str]) -> Sequences:
    """Each term as the code points of a space and itself."""
    offsets = np.cumsum([0, *(len(term) + 1 for term in terms)], dtype=np.int64)
    codes = word_machine().code_points("".join(f" {term}" for term in terms))
    return Sequences(offsets, codes.view(np.int32))
