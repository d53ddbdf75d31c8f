"""What a corpus keeps of each document to score it: a row of term counts, and perhaps an embedding."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.documents.embeddings import Embedded, Embeddings
from textsim.documents.removals import Removals
from textsim.documents.term_counts import TermCounts, TokenizedRows, index_texts
from textsim.errors import Remedy, UsageError
from textsim.text.inputs import Content, Texts, read_texts
from textsim.text.tokenizer import Tokenizer

# Documents that are added one at a time are tokenized together, once they hold this many characters.
_WAITING_CHARACTERS, _LONGEST_WAITING = 1 << 22, 1 << 18


class IndexedTexts(NamedTuple):
    """New documents or queries."""

    rows: TokenizedRows
    names: Sequence[str]  # what the term numbers in `rows` stand for
    embedded: Embedded | None


class RowStore:
    """Its rows are those of `counts`, and then the texts that wait. Only `index` may run without a lock."""

    def __init__(
        self, tokenizer: Tokenizer, with_sentences: bool, embeddings: Embeddings | None, workers: int | None
    ) -> None:
        if with_sentences and tokenizer.word_ngrams != (1, 1):
            raise UsageError(
                "the phrase measure finds runs of words itself", Remedy("leave out {}", "word_ngrams")
            )
        self._tokenizer, self._with_sentences, self._workers = tokenizer, with_sentences, workers
        self.counts = TermCounts.empty(with_sentences)
        self.embeddings = embeddings
        self.removals = Removals()
        self.turns = 0  # the snapshots that have been searched before they were weighed
        self._waiting: list[Content] = []
        self._waiting_characters = 0

    @property
    def row_count(self) -> int:
        return self.counts.row_count + len(self._waiting)

    def tokenize(self, texts: Texts, progress: bool = False) -> tuple[TokenizedRows, Sequence[str]]:
        label = "Reading" if progress else None
        return index_texts(texts, self._tokenizer, self._with_sentences, self._workers, label)

    def index(self, texts: Texts, progress: bool = False) -> IndexedTexts:
        rows, names = self.tokenize(texts, progress)
        label, embeddings = "Embedding" if progress else None, self.embeddings
        embedded = embeddings.embed(texts.plain.to_list(), self._workers, label) if embeddings else None
        return IndexedTexts(rows, names, embedded)

    def append(self, new: IndexedTexts) -> int:
        """Returns the first new row's number."""
        self.take_in_waiting()
        first = self.counts.row_count
        if self.embeddings and new.embedded:
            self.embeddings.put(first, new.embedded)
        self._append_counts(new.rows, new.names)
        return first

    def may_wait(self, characters: int) -> bool:
        """Filters, a model and a long text may fail, and then the call that adds the text must."""
        return not (self._tokenizer.filters or self.embeddings or characters > _LONGEST_WAITING)

    def append_later(self, content: Content, characters: int) -> int:
        """Returns the new row's number."""
        if self._waiting_characters > _WAITING_CHARACTERS:
            self.take_in_waiting()
        self._waiting.append(content)
        self._waiting_characters += characters
        return self.row_count - 1

    def take_in_waiting(self) -> None:
        if self._waiting:
            self._append_counts(*self.tokenize(read_texts(self._waiting, "texts", "text")))
            self._waiting, self._waiting_characters = [], 0

    def taken(self, rows: NDArray[np.int64]) -> RowStore:
        """Only `rows`. No text may be waiting."""
        return self._holding(self.counts.taken(rows), self.embeddings and self.embeddings.taken(rows))

    def copy(self) -> RowStore:
        """One that shares nothing that may change. No text may be waiting."""
        embeddings = self.embeddings and Embeddings(
            self.embeddings.model, self.embeddings.first(self.row_count)
        )
        return self._holding(TermCounts(self.counts.rows, self.counts.names), embeddings)

    def with_terms(self, tokenizer: Tokenizer, counts: TermCounts) -> RowStore:
        """The same texts, as another tokenizer counts them."""
        other = self._holding(counts, self.embeddings)
        other._tokenizer = tokenizer
        return other

    def _holding(self, counts: TermCounts, embeddings: Embeddings | None) -> RowStore:
        other = copy(self)
        other.counts, other.embeddings, other._waiting = counts, embeddings, []
        other.removals = Removals()
        return other

    def _append_counts(self, rows: TokenizedRows, names: Sequence[str]) -> None:
        if self.counts.row_count:
            self.counts.append(rows, names)
        else:
            self.counts = TermCounts(rows, names)
