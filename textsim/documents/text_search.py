"""The search of `textsim search`: BM25, with the choices that a searcher should not have to make.

The documents' language says how words are stemmed and which words of the query count. The terms are rewritten
in a copy of the corpus, so a saved one that has no text is served too.
"""

import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import Stemmer

from textsim._columns import as_column
from textsim.documents.corpus import Corpus
from textsim.documents.excerpts import Excerpt, best_excerpt
from textsim.documents.ids import Id
from textsim.documents.query import have_phrases, keeping_stop_words, outside_quotes, quoted_phrases
from textsim.documents.scorers.bm25 import Bm25
from textsim.documents.stand_ins import is_stand_in
from textsim.documents.term_counts import TermCounts, TokenizedRows
from textsim.errors import UsageError
from textsim.matches import PairSimilarity
from textsim.text.normalize import apply_ignore
from textsim.text.ragged import Sequences, offsets_of
from textsim.text.stop_words import NAMES, check_stop_words, english
from textsim.text.stop_words.languages import LANGUAGES
from textsim.text.tokenizer import Tokenizer

_LEAST_FOREIGN_SHARE = 1 / 500  # of all words: an English text has fewer that tell of another language
_SHARED_WORDS = frozenset({"no"})  # a negation that several lists leave in their documents
_MOST_ABBREVIATIONS = 2  # in a query that has nothing else
_FIRST_CHECKED = 100  # hits, for phrases; then twice as many each time


class Request(NamedTuple):
    query: str
    top: int | None
    threshold: float | None
    ranking: Bm25
    stem: str | None  # a language or "none"; by default the documents' own
    keeps_stop_words: bool  # of the query, if the documents have theirs

    @staticmethod
    def checked(
        query: str,
        top: object,
        threshold: object,
        k1: object,
        b: object,
        stem: str | None,
        keeps_stop_words: bool,
    ) -> "Request":
        """Refuses what is wrong, before any document is read."""
        if not _words(query):
            raise UsageError(f"the query {query!r} has no word to search for")
        Tokenizer(stem=None if stem == "none" else stem)
        least, most = Bm25.check_limits(threshold, top)
        return Request(query, most, least, Bm25.checked(k1, b), stem, keeps_stop_words)


class Hit(NamedTuple):
    id: Id
    score: float
    page: int | None  # of the first marked word, in a PDF
    excerpt: Excerpt | None  # None if the corpus keeps no text


class Answer(NamedTuple):
    hits: list[Hit]
    stem: str | None  # the language
    lacks_phrases: bool  # whether the query's phrases could not be checked, for want of the text
    lacks_words: bool  # whether the corpus's tokenizer leaves nothing of it
    unknown: list[str]  # the query's words that no document has


def search(corpus: Corpus, request: Request) -> Answer:
    query, words, phrases = request.query, _words(request.query), quoted_phrases(request.query)
    tokenizer, counts = corpus.tokenizer, corpus._unweighed_snapshot().counts
    language = tokenizer.stem or main_language(counts, _script(query))
    stop_words = tokenizer.stop_words
    if stop_words.name == "auto" or not (stop_words or request.keeps_stop_words):
        stop_words = check_stop_words(language if language in NAMES else "english")
    listed = stop_words.lists[0]
    is_all_stop_words = bool(words & listed) and words <= listed | english.NEGATIONS
    meant = listed & (words if is_all_stop_words else _words(" ".join(phrases)) | _abbreviations(query))
    if meant and tokenizer.stop_words.name and corpus.keep_text:  # count the words that were left out
        tokenizer = keeping_stop_words(tokenizer)
        again = Corpus(map(corpus.text, corpus.ids), None, tokenizer, format="text")
        counts = again._unweighed_snapshot().counts
    stem = tokenizer.stem
    if not tokenizer.char_ngrams:  # which run across words, and so cannot be rewritten
        stem = stem or _stem_language(request.stem, language)
        to_term = _term_filter(stem, is_stemmed=bool(tokenizer.stem))
        dropped = check_stop_words(listed if tokenizer.stop_words else listed - meant)
        tokenizer = replace(tokenizer, stop_words=dropped, filters=(*tokenizer.filters, to_term))
        counts = _merged(counts, to_term)
    corpus = corpus._with_terms(tokenizer, counts)

    hits = []
    if is_all_stop_words and not phrases and corpus.keep_text:  # it is a title or a quotation, most likely
        hits = _hits(corpus, request, "", [query])
    hits = hits or _hits(corpus, request, outside_quotes(query), phrases)
    lacks_phrases = bool(phrases) and not corpus.keep_text
    return Answer(hits, stem, lacks_phrases, not tokenizer(query, "text"), _unknown(query, tokenizer, counts))


def _unknown(query: str, tokenizer: Tokenizer, counts: TermCounts) -> list[str]:
    terms = {word: tokenizer(word, "text") for word in query.replace('"', " ").split()}
    known = counts.vocabulary.get
    return [word for word, own in terms.items() if own and all(known(term) is None for term in own)]


def main_language(counts: TermCounts, script: str) -> str:
    """Of the languages in `script`, the one whose stop list covers most of the documents' words.

    Where the stop words have been dropped, the negations and numbers that its list leaves out still tell.
    """
    _, terms, times = counts.rows.counts
    totals = np.bincount(terms, times, counts.term_count)
    number_of = counts.vocabulary.get

    def covered(name: str) -> float:
        words = check_stop_words(name, keep_negations=False).lists[0] - _SHARED_WORDS
        if name != "english":
            words = words.union(LANGUAGES[name].meaningful.split()) - english.ENGLISH - english.LOOKALIKES
        numbers = (number_of(word) for word in words if len(word) > 1 or not word.isascii())
        return float(totals[[number for number in numbers if number is not None]].sum())

    in_script = (name for name in NAMES[1:] if _script("".join(check_stop_words(name).lists[0])) == script)
    best = max(in_script, key=covered, default="english")
    return best if script != "LATIN" or covered(best) > _LEAST_FOREIGN_SHARE * totals.sum() else "english"


def _script(text: str) -> str:
    """That of most of the letters, as their names in Unicode give it."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
    return max(scripts, key=scripts.__getitem__, default="LATIN")


def _words(text: str) -> set[str]:
    return set(Tokenizer(stop_words=None)(text, "text"))


def _abbreviations(query: str) -> set[str]:
    """The words in capitals, such as WHO or the A of "vitamin A", unless a whole sentence is in capitals."""
    is_shouted = query.isupper() and len(query.split()) > _MOST_ABBREVIATIONS
    words = [] if is_shouted else Tokenizer(lowercase=False, stop_words=None)(query, "text")
    return {
        word.casefold()
        for at, word in enumerate(words)
        if word.isupper() and (len(word) > 1 or (at and word != "I"))
    } - {"and", "or"}


def _stem_language(chosen: str | None, found: str) -> str | None:
    if chosen is not None:
        return None if chosen == "none" else chosen
    return found if found in Stemmer.algorithms() else "english"


def _term_filter(language: str | None, is_stemmed: bool) -> Callable[[str], str]:
    """From one of a corpus's terms to its stem without accents."""
    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord if language else str

    def to_term(word: str) -> str:
        term = word if is_stemmed else stem(word)
        if term.isascii():
            return term or word
        # The other stemmers need the accents, but the English one would take résumé for a new word.
        return stem(_without_accents(word)) if language == "english" else _without_accents(term)

    return to_term


def _without_accents(word: str) -> str:
    return apply_ignore(as_column([word]), ("accents",))[0] or word


def _merged(counts: TermCounts, to_term: Callable[[str], str]) -> TermCounts:
    """The rows with each term rewritten, and counted together where two become one."""
    numbering: dict[str, int] = {}
    names = (name if is_stand_in(name) else " ".join(map(to_term, name.split(" "))) for name in counts.names)
    numbers = np.array([numbering.setdefault(name, len(numbering)) for name in names], np.int32)
    (offsets, terms, times), sentences = counts.rows.renumbered(numbers)
    rows = Sequences(offsets_of(times)[offsets], terms.repeat(times)).counted(len(numbering))
    return TermCounts(TokenizedRows(rows, sentences), list(numbering))


def _hits(corpus: Corpus, request: Request, words: str, phrases: list[str]) -> list[Hit]:
    """The best documents that have the `phrases`. Those and the `words` are marked."""
    query, top, threshold, (k1, b), *_ = request
    rank = partial(corpus.search, query, format="text", rank="bm25", k1=k1, b=b)
    if not corpus.keep_text:
        return [Hit(id, score, None, None) for _, id, score in rank(top, threshold)]
    found = (
        _with_phrases(corpus, iter(rank(None, threshold or 0)), phrases) if phrases else rank(top, threshold)
    )
    hits = []
    for _, id, score in islice(found, top):
        document = corpus._texts[id]
        excerpt = best_excerpt(document.text, words, corpus.tokenizer, phrases)
        first_mark = excerpt.span[0] + min(excerpt.marks, default=(0, 0))[0]
        hits.append(Hit(id, score, bisect(document.page_starts, first_mark) or None, excerpt))
    return hits


def _with_phrases(
    corpus: Corpus, ranked: Iterator[PairSimilarity], phrases: list[str]
) -> Iterator[PairSimilarity]:
    count = _FIRST_CHECKED
    while block := list(islice(ranked, count)):
        yield from compress(
            block, have_phrases(corpus.tokenizer, [corpus.text(row.right) for row in block], phrases)
        )
        count *= 2
