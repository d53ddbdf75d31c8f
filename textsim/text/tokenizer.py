"""Turns texts into terms.

A column is cut into chunks at vector speed. Each distinct chunk is normalised and read by the state machine,
and each distinct word is filtered, only once; the results reach the texts as tables of numbers.
`textsim._kernels.tokenizer` has the overview. One short text goes straight through the same rules.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._util.threads import map_blocks, map_sized_blocks
from textsim._util.validation import check_choice, check_count
from textsim.errors import UsageError
from textsim.readers.document import DocumentOptions
from textsim.text.chunks import words_of_chunks
from textsim.text.fsm import StateMachine, window_machine, word_machine
from textsim.text.inputs import read_content
from textsim.text.ragged import Counts, Sequences, offsets_of, stack_rows
from textsim.text.stop_words import StopLists, check_stop_words
from textsim.text.terms import Terms, Vocabulary, strings_of
from textsim.text.words import normalise, normalise_lines, settle_signs, split_clitics

TermFilter = Callable[[str], str | None]
Result = TypeVar("Result")

# The least and most characters in a block. Smaller blocks read the same distinct words again and again, and
# larger ones are slow to answer Ctrl-C. Words that are counted at once go through fewer steps and arrays.
_BLOCK_SIZES, _LARGER_IF_COUNTED = (1 << 19, 1 << 24), 4
_LONGEST_NGRAM, _MOST_NGRAM_WORDS = 100, 10
_LONG_TEXT = 50_000  # characters, from which a text repeats enough words to repay interning them
_LONG_PAIR = 3_000  # the same for counting terms, which needs no string for each word


@dataclass(frozen=True, init=False, repr=False)
class Tokenizer:
    """The rules that split a text into terms. Pass one to `Corpus`, or call it to see a text's terms.

    **Words.** A word is a run of letters, marks and digits in any script, put in Unicode's NFKC form. It
    keeps an apostrophe between letters, as in `O'Brien`, and a point or comma between digits. Numbers are
    compared as written, so `1,000` and `1000` differ. A raised digit or a fraction is separate from the
    number before it, so `10²` is not `102`. Soft hyphens and zero-width joiners are dropped. Han, kana, Thai,
    Lao, Khmer and Myanmar text becomes overlapping pairs of characters.

    **Signs.** Under `keep_signs`, these count:

    - A minus or a point at the start of a number is part of it, as in `-5` and `.5`. That does not apply to
      `10-20`, `covid-19` or `No.5`.
    - A currency sign, `%`, `‰`, `±`, `≠`, `≈`, `≤` or `≥` is a term. So `$100` gives `$` and `100`.
    - `<`, `>`, `<=` or `>=` is a term before a number, as in `p < 0.05`.
    - `+` or `#` is part of a one-letter word, as in `C++`, `C#` and `A+`. After a longer word or a number,
      as in `HER2+` and `65+`, `+` is a term.
    - The term `−` stands for a minus after a digit or a capital (`1.200,00-`, `AA-`), a minus before a
      currency code (`-USD 50`), or brackets round an amount (`(1,200.00)`). `(100)`, `- $100` and `EUR-100`
      give no minus, since such marks usually mean something else.

    **Stop words.** Under "auto", each text gets the list that covers most of its words, whatever the other
    texts are. English is the default. Another language needs two of its stop words that English texts do not
    use, or one such word among three of its stop words. So `die hard` and `El Al` keep every word. A text in
    several languages also gets each further list that covers a tenth of its words, and at least four words.

    **Order.** The text is split into words first. Then `lowercase`, `keep_numbers`, `stop_words`, `stem`,
    `filters` and the n-grams apply, in that order.

    Args:
        lowercase: Ignore case, by Unicode case folding.
        stop_words: The words to drop: "auto" for those of each text's language, a language such as "german",
            a list of your own, or None.
        keep_numbers: Keep the words that have no letter, and their signs.
        stem: Reduce words to their stems in this Snowball language, such as "english".
        filters: Functions that take a term and return a term, or None to drop it. Each runs once for each
            distinct word.
        char_ngrams: Make the terms runs of this many characters, at most 100, which forgives typos. The
            remaining words are first joined and padded with spaces.
        word_ngrams: The least and the most words in a term, at most 10. `(1, 2)` gives the remaining words
            and their pairs. A run may cross the end of a sentence. The "phrase" measure refuses this option,
            since it finds runs of words itself.
        keep_negations: Leave "not", "never", "without", "nicht" and the like out of the built-in stop lists.
        keep_signs: Keep the signs that change a meaning, as listed above.
        split_apostrophes: Split a possessive (`kite's`), an elision (`l'eau`) or a Turkish ending
            (`Ankara'da`) from its word. The endings are dropped with the stop words.
        han_characters: Count each Chinese character as well as each pair, so that a word of one character
            is found.
        whole_page: Count a web page's navigation, site header, footer and cookie banner too.
        keep_stray_tags: In a string that only contains some HTML, treat `a<b` or a lone `<script>` as text.

    Raises:
        ValueError: A language is unknown, an n-gram size is out of range, or both kinds of n-gram are given.
        TypeError: `filters` is not a list of functions, or `word_ngrams` is not a pair.

    Example:
        >>> textsim.Tokenizer()("The 3 Rivers")
        ['3', 'rivers']
        >>> textsim.Tokenizer(stem="english", keep_numbers=False)("The 3 Rivers")
        ['river']
    """

    lowercase: bool
    stop_words: StopLists
    keep_numbers: bool
    stem: str | None
    filters: tuple[TermFilter, ...]
    char_ngrams: int | None
    word_ngrams: tuple[int, int]
    keep_signs: bool
    split_apostrophes: bool
    han_characters: bool
    whole_page: bool
    keep_stray_tags: bool

    def __init__(
        self,
        lowercase: bool = True,
        stop_words: str | Iterable[str] | StopLists | None = "auto",
        keep_numbers: bool = True,
        stem: str | None = None,
        filters: Iterable[TermFilter] = (),
        char_ngrams: int | None = None,
        *,
        word_ngrams: tuple[int, int] = (1, 1),
        keep_negations: bool = True,
        keep_signs: bool = True,
        split_apostrophes: bool = True,
        han_characters: bool = True,
        whole_page: bool = False,
        keep_stray_tags: bool = True,
    ) -> None:
        if stem is not None:
            import Stemmer

            check_choice("stem language", stem, Stemmer.algorithms())
        if not isinstance(filters, Iterable) or not all(map(callable, filters := tuple(filters))):
            raise TypeError("filters must be a list of functions, each from a term to a term or None")
        if char_ngrams is not None and check_count("char_ngrams", char_ngrams) > _LONGEST_NGRAM:
            raise UsageError(f"char_ngrams must be at most {_LONGEST_NGRAM}, not {char_ngrams}")
        word_ngrams = _check_word_ngrams(word_ngrams)
        if char_ngrams is not None and word_ngrams != (1, 1):
            raise UsageError("the terms are either char_ngrams or word_ngrams; give one of them")
        vars(self).update(
            lowercase=bool(lowercase),
            stop_words=check_stop_words(stop_words, keep_negations),
            keep_numbers=bool(keep_numbers),
            stem=stem,
            filters=filters,
            char_ngrams=None if char_ngrams is None else int(char_ngrams),
            word_ngrams=word_ngrams,
            keep_signs=bool(keep_signs),
            split_apostrophes=bool(split_apostrophes),
            han_characters=bool(han_characters),
            whole_page=bool(whole_page),
            keep_stray_tags=bool(keep_stray_tags),
        )

    def __repr__(self) -> str:
        return f"Tokenizer({', '.join(f'{each.name}={getattr(self, each.name)!r}' for each in fields(self))})"

    def __call__(self, text: str | None, format: str | None = None) -> list[str]:
        """Split one text into terms.

        Args:
            text: A plain text or an HTML page. None gives no terms.
            format: "text" or "html", as in `Corpus`.

        Returns:
            A list of the terms, in order.

        Example:
            >>> textsim.Tokenizer()("<p>Red <b>kites</b></p>")
            ['red', 'kites']
        """
        content = read_content(text, "text", format, reading_options(self))
        plain = content if isinstance(content, str) else content.text
        if len(plain) > _LONG_TEXT:
            (_, numbers), names = to_sequences(self, as_column([plain]))
            return list(map(list(names).__getitem__, numbers.tolist()))
        return _terms_of(self, plain)


def _check_word_ngrams(sizes: object) -> tuple[int, int]:
    if not isinstance(sizes, tuple | list) or len(sizes) != 2:
        raise TypeError(f"word_ngrams must be the least and the most words, such as (1, 2), not {sizes!r}")
    least, most = (check_count("each of word_ngrams", size) for size in sizes)
    if least > most:
        raise UsageError(f"word_ngrams must have the smaller number first, not {sizes!r}")
    if most > _MOST_NGRAM_WORDS:
        raise UsageError(f"word_ngrams must be at most {_MOST_NGRAM_WORDS}, not {most}")
    return least, most


def reading_options(tokenizer: Tokenizer) -> DocumentOptions:
    """What a reader must know of the tokenizer."""
    return DocumentOptions(whole_page=tokenizer.whole_page, keep_stray_tags=tokenizer.keep_stray_tags)


def _terms_of(tokenizer: Tokenizer, text: str) -> list[str]:
    text = normalise(_settle_marks(tokenizer, text), tokenizer.lowercase, tokenizer.keep_signs)
    terms = tokenizer.stop_words.drop(_word_machine(tokenizer).words(text), tokenizer.lowercase)
    if tokenizer.stem or tokenizer.filters:
        distinct = list(dict.fromkeys(terms))
        term_of = dict(zip(distinct, _stem_and_filter(tokenizer, distinct), strict=True))
        terms = list(filter(None, map(term_of.get, terms)))
    if tokenizer.char_ngrams and terms:
        return window_machine(tokenizer.char_ngrams).words(f" {' '.join(terms)} ")
    least, most = tokenizer.word_ngrams
    if most > 1:
        widths = range(least, most + 1)
        return [" ".join(terms[at : at + width]) for width in widths for at in range(len(terms) - width + 1)]
    return terms


def _settle_marks(tokenizer: Tokenizer, text: str) -> str:
    if tokenizer.split_apostrophes:
        text = split_clitics(text, drop_endings=bool(tokenizer.stop_words))
    return settle_signs(text) if tokenizer.keep_signs else text


def _word_machine(tokenizer: Tokenizer) -> StateMachine:
    in_pairs = tokenizer.char_ngrams is None
    return word_machine(tokenizer.keep_numbers, tokenizer.keep_signs, in_pairs, tokenizer.han_characters)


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
    tokenizer: Tokenizer,
    texts: Column,
    workers: int | None = None,
    label: str | None = None,
    firsts: NDArray[np.int64] | None = None,
) -> tuple[Sequences, Terms]:
    """Plain texts as rows of term numbers, and the terms that the numbers stand for.

    If the texts are parts of documents, `firsts` has each document's first and then the number of texts.
    """
    blocks, terms = _tokenize(tokenizer, texts, workers, label, firsts, in_order=True)
    return Sequences(*stack_rows(_each_block(_TermBlock.in_terms, blocks, workers))), Terms(terms)


def to_counts(
    tokenizer: Tokenizer, texts: Column, workers: int | None = None, label: str | None = None
) -> tuple[Counts, Sequence[str]]:
    """The same as `to_sequences`, with each row's terms counted."""
    # With filters, a word of two texts must not be filtered twice.
    if len(texts) <= (1 if tokenizer.filters else 2):
        few = [text or "" for text in texts.to_list()]
        if sum(map(len, few)) <= _LONG_PAIR:
            return _count_few(tokenizer, few)
    has_ngrams = tokenizer.char_ngrams is not None or tokenizer.word_ngrams != (1, 1)
    blocks, terms = _tokenize(tokenizer, texts, workers, label, None, in_order=has_ngrams)
    return _counted(blocks, len(terms), workers), Terms(terms)


def _count_few(tokenizer: Tokenizer, texts: list[str]) -> tuple[Counts, Sequence[str]]:
    """A single query or a pair, for which interning would cost more than it saves."""
    numbering: dict[str, int] = {}
    offsets, numbers, times = [0], [], list[int]()
    for text in texts:
        found = Counter(_terms_of(tokenizer, text))
        numbers += [numbering.setdefault(term, len(numbering)) for term in found]
        times += found.values()
        offsets.append(len(numbers))
    counts = Counts(np.array(offsets, np.int64), np.array(numbers, np.int32), np.array(times, np.int32))
    return counts, list(numbering)


def to_ngram_counts(width: int, texts: Column, workers: int | None = None) -> tuple[Counts, list[str]]:
    """`to_counts` for the runs of `width` characters, of any kind, in each text with a space at both ends."""

    def find(start: int, stop: int) -> tuple[_TermBlock, Column]:
        padded = [f" {text} " if text else "" for text in texts.part(start, stop).to_list()]
        ends = np.fromiter(map(len, padded), np.int64, len(padded)).cumsum()
        return _windows(width, window_machine(width).code_points("".join(padded)), ends)

    blocks, grams = _merge(map_sized_blocks(find, texts.sizes(), _BLOCK_SIZES, workers, None))
    return _counted(blocks, len(grams), workers), strings_of(grams)


class _TermBlock(NamedTuple):
    """Some texts, in two levels so that renumbering the terms need not go through every text."""

    rows: Sequences | Counts  # in the block's own numbers
    numbers: NDArray[np.int32] | None = None  # the term of each of those, or -1; None if they are the same

    def renumbered(self, numbers: NDArray[np.int32]) -> "_TermBlock":
        return _TermBlock(self.rows, numbers if self.numbers is None else numbers.take(self.numbers))

    def in_terms(self) -> Sequences:
        assert isinstance(self.rows, Sequences)
        return self.rows if self.numbers is None else self.rows.renumbered(self.numbers)

    def counted(self, term_count: int) -> Counts:
        if isinstance(self.rows, Sequences):
            return self.in_terms().counted(term_count)
        return self.rows if self.numbers is None else self.rows.renumbered(self.numbers)


def _tokenize(
    tokenizer: Tokenizer,
    texts: Column,
    workers: int | None,
    label: str | None,
    firsts: NDArray[np.int64] | None,
    in_order: bool,
) -> tuple[list[_TermBlock], Column]:
    """The texts in blocks that share one numbering of the terms, and the terms.

    Unless the words are wanted `in_order`, they are counted at once.
    """
    if firsts is None:
        firsts = np.arange(len(texts) + 1, dtype=np.int64)
    sizes = np.diff(offsets_of(texts.sizes())[firsts])

    def find_words(start: int, stop: int) -> tuple[_TermBlock, Column]:
        return _find_words(tokenizer, texts, firsts[start : stop + 1], in_order)

    limits = _BLOCK_SIZES[0], _BLOCK_SIZES[1] * (1 if in_order else _LARGER_IF_COUNTED)
    blocks, terms = _merge(map_sized_blocks(find_words, sizes, limits, workers, label))
    if tokenizer.stem or tokenizer.filters:
        numbers, terms = _to_terms(tokenizer, terms)
        blocks = [block.renumbered(numbers) for block in blocks]
    if tokenizer.char_ngrams:
        find_ngrams = partial(_find_char_ngrams, tokenizer.char_ngrams, _spell(strings_of(terms)))
    elif tokenizer.word_ngrams != (1, 1):
        find_ngrams = partial(_find_word_ngrams, tokenizer.word_ngrams, Vocabulary(terms))
    else:
        return blocks, terms
    return _merge(_each_block(find_ngrams, blocks, workers))


def _counted(blocks: list[_TermBlock], term_count: int, workers: int | None) -> Counts:
    return Counts(*stack_rows(_each_block(lambda block: block.counted(term_count), blocks, workers)))


def _each_block(
    task: Callable[[_TermBlock], Result], blocks: list[_TermBlock], workers: int | None
) -> list[Result]:
    return map_blocks(lambda at, _: task(blocks[at]), len(blocks), 1, workers)


def _find_words(
    tokenizer: Tokenizer, texts: Column, firsts: NDArray[np.int64], in_order: bool
) -> tuple[_TermBlock, Column]:
    """A block of documents whose terms are its own words, stop words apart, and those words."""

    def rules(lines: str) -> str:
        return normalise_lines(_settle_marks(tokenizer, lines), tokenizer.lowercase, tokenizer.keep_signs)

    offsets, numbers, chunks = kernels.tokenizer.split_chunks(texts.part(firsts[0], firsts[-1]))
    parts, words = words_of_chunks(chunks, _word_machine(tokenizer), tokenizer.lowercase, rules)
    drop = tokenizer.stop_words.drop_from_rows if in_order else tokenizer.stop_words.count_in_rows
    rows, words = drop(Sequences(offsets, numbers), firsts - firsts[0], words, tokenizer.lowercase, parts)
    return _TermBlock(rows), words


def _find_word_ngrams(
    sizes: tuple[int, int], words: Vocabulary, block: _TermBlock
) -> tuple[_TermBlock, Column]:
    """A block whose terms are its own runs of words, and those runs."""
    offsets, numbers, grams = words.word_ngrams(*block.in_terms(), *sizes)
    return _TermBlock(Sequences(offsets, numbers)), grams


def _find_char_ngrams(width: int, spellings: Sequences, block: _TermBlock) -> tuple[_TermBlock, Column]:
    """A block whose terms are its own character n-grams, and those n-grams."""
    spelt = block.in_terms().substituted(spellings)
    has_words = np.diff(spelt.offsets) > 0
    codes = np.insert(spelt.terms, spelt.offsets[1:][has_words], ord(" ")).view(np.uint32)
    return _windows(width, codes, spelt.offsets[1:] + np.cumsum(has_words))


def _windows(width: int, codes: NDArray[np.uint32], ends: NDArray[np.int64]) -> tuple[_TermBlock, Column]:
    offsets, numbers, grams = window_machine(width).intern_words(codes, ends)
    return _TermBlock(Sequences(offsets, numbers)), grams


def _merge(found: list[tuple[_TermBlock, Column]]) -> tuple[list[_TermBlock], Column]:
    """Give blocks that each number their own terms one numbering."""
    if len(found) == 1:
        return [found[0][0]], found[0][1]
    merged = Vocabulary(found[0][1])
    return [
        found[0][0],
        *(block.renumbered(merged.add(terms)) for block, terms in found[1:]),
    ], merged.strings()


def _to_terms(tokenizer: Tokenizer, words: Column) -> tuple[NDArray[np.int32], Column]:
    """Each distinct word's term number, or -1 if it is dropped, and the terms."""
    terms = Vocabulary(as_column([""]))  # so that a dropped word's number is 0
    numbers = terms.add(as_column(_stem_and_filter(tokenizer, strings_of(words))))
    return numbers - 1, terms.strings().part(1, len(terms))


def number_strings(strings: Sequence[str], numbering: dict[str, int]) -> NDArray[np.int32]:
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
