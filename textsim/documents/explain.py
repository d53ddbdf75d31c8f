"""Why two documents match: the terms that make up their score, and the passages that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import as_column
from textsim.documents.scorers.base import Scorer
from textsim.documents.term_counts import TokenizedRows
from textsim.readers import Document
from textsim.text.fsm import word_machine
from textsim.text.inputs import read_texts
from textsim.text.ragged import Sequences
from textsim.text.sentences import LONE, Sentences, split_sentences
from textsim.text.tokenizer import Tokenizer, to_sequences


class Passage(NamedTuple):
    """A shared phrase as each document writes it, and its (start, end) in each one's text."""

    left: str
    right: str
    left_span: tuple[int, int]
    right_span: tuple[int, int]


class Explanation(NamedTuple):
    """`terms` are the shared terms with their shares of the score, which add up to 1, the largest first.

    `phrases` are the shared passages, the one of most terms first, or None if the corpus keeps no text.
    """

    score: float
    terms: list[tuple[str, float]]
    phrases: list[Passage] | None


def explain_pairs(
    pairs: Sequence[tuple[int, int, float]],
    scorer: Scorer[Any],
    parts: list[TokenizedRows],
    names: Sequence[str],
    documents: list[Document] | None,
    tokenizer: Tokenizer,
) -> Iterator[Explanation]:
    """Explain pairs of positions in `documents`, whose rows lie end to end in `parts`."""
    located = locate(documents, tokenizer) if documents else None
    for (a, b, score), by_term in zip(pairs, scorer.explain(parts, pairs), strict=True):
        total = sum(by_term.values())
        shares = [(names[term], part / total) for term, part in by_term.items()]
        shares.sort(key=lambda item: (-item[1], item[0]))
        yield Explanation(score, shares, shared_passages(located[a], located[b]) if located else None)


class LocatedTerms(NamedTuple):
    """A document's marked row, and where each of its terms stands in its text."""

    text: str
    items: NDArray[np.int32]
    spans: NDArray[np.int64]  # by item

    def span(self, start: int, length: int) -> tuple[int, int]:
        first = start + (self.items.item(start) == LONE)
        return self.spans.item(first, 0), self.spans.item(start + length - 1, 1)


def locate(documents: list[Document], tokenizer: Tokenizer) -> list[LocatedTerms]:
    """Tokenize documents a word at a time, which keeps each term's place. They share one numbering."""
    split = split_sentences(read_texts(documents, "documents", "text"))
    text = "".join(f"{document.text} " for document in documents)
    words = word_machine().find_words(text)
    in_words, _ = to_sequences(
        replace(tokenizer, char_ngrams=None),
        as_column([text[start:end] for start, end in zip(*words.T.tolist(), strict=True)]),
    )
    sizes = np.diff(in_words.offsets)
    spans = words.repeat(sizes, axis=0)
    # A run of an unspaced script gives a term for each pair of its characters.
    paired = ((sizes > 1) & (sizes == words[:, 1] - words[:, 0] - 1)).repeat(sizes)
    pair_starts = spans[:, 0] + np.arange(len(spans)) - in_words.offsets[:-1].repeat(sizes)
    spans[paired] = pair_starts[paired, None] + (0, 2)

    owners = np.arange(len(documents)).repeat(np.diff(split.firsts))
    sentence_ends = split.sentences.lengths().cumsum() + owners
    offsets = np.concatenate([[0], spans[:, 0].searchsorted(sentence_ends)])
    rows = Sentences(split.firsts, Sequences(offsets, in_words.terms), split.is_heading).marked()
    item_spans = np.zeros((len(rows.terms), 2), np.int64)
    item_spans[rows.terms >= 0] = spans
    located, start = [], 0
    for row, document in enumerate(documents):
        items = slice(*rows.offsets[row : row + 2])
        located.append(LocatedTerms(document.text, rows.terms[items], item_spans[items] - start))
        start += len(document.text) + 1
    return located


def shared_passages(a: LocatedTerms, b: LocatedTerms) -> list[Passage]:
    runs = {*_needed_runs(a, b), *((in_a, in_b, length) for in_b, in_a, length in _needed_runs(b, a))}
    passages = []
    for in_a, in_b, length in sorted(runs, key=lambda run: (-run[2], a.items[run[0]] == LONE, run)):
        left, right = a.span(in_a, length), b.span(in_b, length)
        passages.append(Passage(a.text[slice(*left)], b.text[slice(*right)], left, right))
    return passages


def _needed_runs(row: LocatedTerms, source: LocatedTerms) -> Iterator[tuple[int, int, int]]:
    """The shared runs, less those that their neighbours cover: repetitive text has one at every term."""
    runs, _ = kernels.phrase.shared_phrases(row.items, source.items)
    end = longest = 0
    for number, (start, source_start, length) in enumerate(runs, 1):
        if length > longest or number == len(runs) or runs[number][0] > end:
            yield start, source_start, length
            end, longest = start + length, length
