"""Turns texts into terms.

A column is cut into chunks at vector speed. Each distinct chunk is normalised and read by the state machine,
and each distinct word is filtered, only once; the results reach the texts as tables of numbers.
`textsim._kernels.tokenizer` has the overview. One short text goes straight through the same rules.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from itertools import compress, filterfalse, pairwise
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._util.threads import map_blocks, map_sized_blocks
from textsim._util.validation import check_choice, check_count
from textsim.errors import UsageError
from textsim.text.fsm import StateMachine, blank_all_but_words, window_machine, word_machine
from textsim.text.inputs import read_content
from textsim.text.normalize import fold_case
from textsim.text.ragged import Counts, Sequences, stack_rows
from textsim.text.stop_words import ENGLISH

TermFilter = Callable[[str], str | None]
Result = TypeVar("Result")

# The least and most characters in a block. Smaller blocks normalise the same words again and again,
# and larger ones are slow to answer Ctrl-C.
_BLOCK_SIZES = (1 << 19, 1 << 24)
_NORMALISED_AT_ONCE = 1 << 17  # characters
_LONGEST_NGRAM = 100
_LONG_TEXT = 50_000  # characters, from which a text repeats enough words to repay interning them


def _compose(text: str) -> str:
    if "\n" not in text:
        return normalize("NFKC", text)
    # A line at a time, since normalize() is quick only on a string that needs no change.
    return "\n".join(map(partial(normalize, "NFKC"), text.split("\n")))


def _normalise(text: str, lowercase: bool) -> str:
    """The text with its words in NFKC, and case-folded if `lowercase`."""
    if text.isascii():
        return text.lower() if lowercase else text
    text = _compose(blank_all_but_words(text))
    folded = fold_case(text) if lowercase else text
    return text if folded == text else _compose(folded)


def _normalise_chunks(chunks: str, lowercase: bool) -> str:
    """`_normalise` for chunks, a line each. If most are ASCII, only the others take the slow Unicode path."""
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
    whole_page: bool

    def __init__(
        self,
        lowercase: bool = True,
        stop_words: str | Iterable[str] | None = "english",
        keep_numbers: bool = False,
        stem: str | None = None,
        filters: Iterable[TermFilter] = (),
        char_ngrams: int | None = None,
        *,
        whole_page: bool = False,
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
            whole_page=bool(whole_page),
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
        return _terms_of(self, plain)


def _terms_of(tokenizer: Tokenizer, text: str) -> list[str]:
    words = _word_machine(tokenizer).words(_normalise(text, tokenizer.lowercase))
    terms = list(filterfalse(_stop_word_test(tokenizer), words))
    if tokenizer.stem or tokenizer.filters:
        distinct = list(dict.fromkeys(terms))
        term_of = dict(zip(distinct, _stem_and_filter(tokenizer, distinct), strict=True))
        terms = list(filter(None, map(term_of.get, terms)))
    if tokenizer.char_ngrams and terms:
        return window_machine(tokenizer.char_ngrams).words(f" {' '.join(terms)} ")
    return terms


def _word_machine(tokenizer: Tokenizer) -> StateMachine:
    return word_machine(tokenizer.keep_numbers, tokenizer.char_ngrams is None)


def _stop_word_test(tokenizer: Tokenizer) -> Callable[[str], bool]:
    stop_words = tokenizer.stop_words
    return stop_words.__contains__ if tokenizer.lowercase else lambda word: word.casefold() in stop_words


def _stem_and_filter(tokenizer: Tokenizer, words: list[str]) -> Iterable[str | None]:
    if tokenizer.stem:
        import Stemmer

        words = Stemmer.Stemmer(tokenizer.stem, 0).stemWords(words)
    return map(partial(_apply_filters, tokenizer.filters), words) if tokenizer.filters else words


def _apply_filters(filters: Iterable[TermFilter], term: str | None) -> str | None:
    for term_filter in filters:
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
    blocks, terms = _tokenize(tokenizer, texts, workers, label)
    return Sequences(*stack_rows(_each_block(_TermBlock.in_terms, blocks, workers))), terms


def to_counts(
    tokenizer: Tokenizer, texts: Column, workers: int | None = None, label: str | None = None
) -> tuple[Counts, list[str]]:
    """The same as `to_sequences`, with each row's terms counted."""
    if len(texts) == 1 and len(text := texts[0] or "") <= _LONG_TEXT:  # such as a single query
        found = Counter(_terms_of(tokenizer, text))
        numbers, times = np.arange(len(found), dtype=np.int32), np.fromiter(found.values(), np.int32)
        return Counts(np.array([0, len(found)], np.int64), numbers, times), list(found)
    blocks, terms = _tokenize(tokenizer, texts, workers, label)
    return _counted(blocks, len(terms), workers), terms


def to_ngram_counts(width: int, texts: Column, workers: int | None = None) -> tuple[Counts, list[str]]:
    """`to_counts` for the runs of `width` characters, of any kind, in each text with a space at both ends."""

    def find(start: int, stop: int) -> tuple[_TermBlock, list[str]]:
        padded = [f" {text} " if text else "" for text in texts.part(start, stop).to_list()]
        ends = np.fromiter(map(len, padded), np.int64, len(padded)).cumsum()
        return _windows(width, window_machine(width).code_points("".join(padded)), ends)

    blocks, grams = _merge(map_sized_blocks(find, texts.sizes(), _BLOCK_SIZES, workers, None))
    return _counted(blocks, len(grams), workers), grams


class _TermBlock(NamedTuple):
    """Some texts, in two levels so that renumbering the terms need not go through every text."""

    texts: Sequences  # a row of chunk numbers for each text
    chunks: Sequences  # a row of term numbers for each distinct chunk

    def renumbered(self, numbers: NDArray[np.int32]) -> "_TermBlock":
        return _TermBlock(self.texts, Sequences(self.chunks.offsets, numbers.take(self.chunks.terms)))

    def in_terms(self) -> Sequences:
        return self.texts.substituted(self.chunks)


def _tokenize(
    tokenizer: Tokenizer, texts: Column, workers: int | None, label: str | None
) -> tuple[list[_TermBlock], list[str]]:
    """The texts in blocks that share one numbering of the terms, and the terms."""
    find_words = partial(_find_words, tokenizer, texts)
    blocks, words = _merge(map_sized_blocks(find_words, texts.sizes(), _BLOCK_SIZES, workers, label))
    numbers, terms = _to_terms(tokenizer, words)
    blocks = [block.renumbered(numbers) for block in blocks]
    if tokenizer.char_ngrams is None:
        return blocks, terms
    return _merge(_each_block(partial(_find_ngrams, tokenizer.char_ngrams, _spell(terms)), blocks, workers))


def _counted(blocks: list[_TermBlock], term_count: int, workers: int | None) -> Counts:
    return Counts(
        *stack_rows(_each_block(lambda block: block.in_terms().counted(term_count), blocks, workers))
    )


def _each_block(
    task: Callable[[_TermBlock], Result], blocks: list[_TermBlock], workers: int | None
) -> list[Result]:
    return map_blocks(lambda at, _: task(blocks[at]), len(blocks), 1, workers)


def _find_words(tokenizer: Tokenizer, texts: Column, start: int, stop: int) -> tuple[_TermBlock, list[str]]:
    """A block whose terms are its own words, unfiltered, and those words."""
    offsets, numbers, chunks = kernels.tokenizer.split_chunks(texts, start, stop)
    machine = _word_machine(tokenizer)
    parts = (_normalise_chunks(part, tokenizer.lowercase) for part in _runs_of_lines(chunks))
    codes = machine.code_points("".join(parts))
    word_offsets, word_numbers, words = machine.intern_words(codes, np.flatnonzero(codes == ord("\n")))
    return _TermBlock(Sequences(offsets, numbers), Sequences(word_offsets, word_numbers)), words


def _find_ngrams(width: int, spellings: Sequences, block: _TermBlock) -> tuple[_TermBlock, list[str]]:
    """A block whose terms are its own character n-grams, each a chunk by itself, and those n-grams."""
    spelt = block.in_terms().substituted(spellings)
    has_words = np.diff(spelt.offsets) > 0
    codes = np.insert(spelt.terms, spelt.offsets[1:][has_words], ord(" ")).view(np.uint32)
    return _windows(width, codes, spelt.offsets[1:] + np.cumsum(has_words))


def _windows(width: int, codes: NDArray[np.uint32], ends: NDArray[np.int64]) -> tuple[_TermBlock, list[str]]:
    offsets, numbers, grams = window_machine(width).intern_words(codes, ends)
    each_alone = Sequences(np.arange(len(grams) + 1, dtype=np.int64), np.arange(len(grams), dtype=np.int32))
    return _TermBlock(Sequences(offsets, numbers), each_alone), grams


def _merge(found: list[tuple[_TermBlock, list[str]]]) -> tuple[list[_TermBlock], list[str]]:
    """Give blocks that each number their own terms one numbering."""
    if len(found) == 1:
        return [found[0][0]], found[0][1]
    numbering: dict[str, int] = {}
    return [block.renumbered(number_strings(terms, numbering)) for block, terms in found], list(numbering)


def _to_terms(tokenizer: Tokenizer, words: list[str]) -> tuple[NDArray[np.int32], list[str]]:
    """Each distinct word's term number, or -1 if it is dropped, and the terms."""
    kept = ~np.fromiter(map(_stop_word_test(tokenizer), words), bool, len(words))
    terms = list(compress(words, kept.tolist()))
    numbers = np.full(len(words), -1, np.int32)
    if not tokenizer.stem and not tokenizer.filters:
        numbers[kept] = np.arange(len(terms))
        return numbers, terms
    numbering: dict[str, int] = {}
    changed = _stem_and_filter(tokenizer, terms)
    numbers[kept] = [numbering.setdefault(term, len(numbering)) if term else -1 for term in changed]
    return numbers, list(numbering)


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
