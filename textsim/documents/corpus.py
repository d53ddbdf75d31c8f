"""A set of documents with ids, and the questions that it answers."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from itertools import count, filterfalse, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textsim._checks import check_choice, check_count, check_limits, check_threshold
from textsim._columns import is_missing
from textsim._groups import Leaders
from textsim._optional import require
from textsim.documents.ids import Id, check_id, check_ids, id_array
from textsim.documents.measures import FORMULAS, MEASURES, WEIGHTINGS
from textsim.documents.space import VectorSpace
from textsim.documents.term_counts import TermCounts
from textsim.documents.texts import Texts, read_texts
from textsim.documents.tokenizer import Tokenizer
from textsim.matches import Matches
from textsim.readers import Document, read_file, read_url

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Snapshot(NamedTuple):
    """A corpus at one moment. A search reads only this, so another thread may change the corpus meanwhile."""

    space: VectorSpace
    ids: NDArray[Any]
    vocabulary: dict[str, int]  # may since have gained terms that `space` does not have


def default_tokenizer(measure: str) -> Tokenizer:
    """The modified cosine looks for duplicates, which differ in numbers and small words too."""
    return Tokenizer(stop_words=None, keep_numbers=True) if measure == "modified_cosine" else Tokenizer()


class Corpus:
    """Documents that can be compared with each other and searched.

    `texts` is any column of plain texts or HTML pages, and `ids` their ints or strings (by default 0, 1...).
    `weighting` is "binary", "tf", "tfidf" or "log_tfidf"; `measure` is "cosine", "modified_cosine",
    "jaccard", "dice" or "euclidean". `workers=None` uses every core. Scores run from 0 to 1.
    """

    def __init__(
        self,
        texts: Iterable[Any] = (),
        ids: Iterable[Any] | None = None,
        tokenizer: Tokenizer | None = None,
        weighting: str = "tfidf",
        measure: str = "cosine",
        keep_text: bool = False,
        workers: int | None = None,
        *,
        format: str | None = None,
        progress: bool = False,
    ) -> None:
        if not isinstance(tokenizer, Tokenizer | None):
            raise TypeError(f"tokenizer must be a textsim.Tokenizer, not {type(tokenizer).__name__}")
        self._weighting = check_choice("weighting", weighting, WEIGHTINGS)
        self._measure = check_choice("measure", measure, MEASURES)
        self._tokenizer = tokenizer or default_tokenizer(measure)
        self._keep_text = bool(keep_text)
        self._workers = None if workers is None else check_count("workers", workers)
        self._lock = threading.RLock()
        self._counts = TermCounts()
        self._rows: dict[Id, int] = {}  # a removed document's row stays in `_counts` until the next question
        self._ids = id_array([])  # of the first rows; the rest follow at the next question
        self._texts: dict[Id, Document] = {}
        self._added = 0
        self._current: Snapshot | None = None
        self.add_many(texts, ids, format=format, progress=progress)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    @property
    def weighting(self) -> str:
        return self._weighting

    @property
    def measure(self) -> str:
        return self._measure

    @property
    def keep_text(self) -> bool:
        return self._keep_text

    @property
    def ids(self) -> list[Id]:
        """The documents' ids, in the order that they were added: the rows of `matrix` and `vectors`."""
        with self._lock:
            return list(self._rows)

    @property
    def terms(self) -> list[str]:
        """The terms that the documents hold: the columns of `vectors`."""
        with self._lock:
            return list(self._snapshot().vocabulary)

    @property
    def empty(self) -> list[Id]:
        """The ids of the documents with no term left, which score 0 against everything."""
        space, ids, _ = self._snapshot()
        return list(ids[np.diff(space.rows.offsets) == 0].tolist())

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, id: object) -> bool:
        return id in self._rows

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents, {self.weighting}, {self.measure}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_current": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def add_content(self, id: Id, content: str | None, format: str | None = None) -> None:
        """Add a plain text or an HTML page; `format` is "text" or "html" to say which."""
        self._add(read_texts([content], "content", format), [id])

    def add_file(
        self, id: Id, path: str | os.PathLike[str], format: str | None = None, encoding: str | None = None
    ) -> None:
        """Add a text, HTML, PDF or Word file."""
        self._check_new([check_id(id)])
        self.add_many([read_file(path, format, encoding)], [id])

    def add_url(self, id: Id, url: str, format: str | None = None, encoding: str | None = None) -> None:
        """Add what an http or https address serves, in any format that `add_file` reads."""
        self._check_new([check_id(id)])
        self.add_many([read_url(url, format, encoding)], [id])

    def add_many(
        self,
        texts: Iterable[Any],
        ids: Iterable[Any] | None = None,
        format: str | None = None,
        progress: bool = False,
    ) -> None:
        """Add a column of texts. A missing value is a document with no terms."""
        self._add(read_texts(texts, "texts", format), ids, progress)

    def remove(self, id: Id) -> None:
        with self._lock:
            self._row(id)
            self._current = None
            del self._rows[id]
            self._texts.pop(id, None)

    def similarity(self, id_a: Id, id_b: Id) -> float:
        with self._lock:
            space = self._snapshot().space
            left, right = np.array([[self._row(id_a)], [self._row(id_b)]], np.int64)
        return float(space.scores(left, right)[0])

    def pairs(self, threshold: float | None = None, k: int | None = None, progress: bool = False) -> Matches:
        """Every pair once, or those that reach `threshold`; with `k`, each document's k best others."""
        threshold, k = check_limits(threshold, k)
        space, ids, _ = self._snapshot()
        return Matches(
            space.pairs(threshold, k, "Comparing" if progress else None), (len(ids), len(ids)), ids, ids
        )

    def search(
        self,
        queries: str | Iterable[Any] | None,
        k: int | None = None,
        threshold: float | None = None,
        format: str | None = None,
        progress: bool = False,
    ) -> Matches:
        """The documents most like a text, or each of a column: `k=10` unless `k` or `threshold` is given."""
        threshold, k = check_limits(threshold, k, searching=True)
        single = isinstance(queries, str | Document) or is_missing(queries)
        column = read_texts([queries] if single else queries, "queries", format).plain
        rows, names = self._tokenizer.counts(column, self._workers, "Reading" if progress else None)
        space, ids, vocabulary = self._snapshot()
        unknown = len(space.frequencies) - 1
        numbers = np.minimum(np.array([vocabulary.get(name, unknown) for name in names], np.int32), unknown)
        found = space.search(
            rows._replace(terms=numbers.take(rows.terms)), threshold, k, "Searching" if progress else None
        )
        if k is None and not threshold:
            found = found.take(~column.missing()[found.left])
        return Matches(found, (len(column), len(ids)), None, ids)

    def groups(self, threshold: float, progress: bool = False) -> list[list[Id]]:
        """Groups of two or more. Each document joins the group whose first member it matches best."""
        threshold = check_threshold(threshold)
        space, ids, _ = self._snapshot()
        return [
            ids[group].tolist()
            for group in space.leaders(threshold, "Grouping" if progress else None).groups()
        ]

    def leaders(self, threshold: float, progress: bool = False) -> Leaders:
        """The groups by position: each document's group's first member, and its score against that."""
        return self.space.leaders(check_threshold(threshold), "Grouping" if progress else None)

    def matrix(self, dtype: DTypeLike = np.float64, progress: bool = False) -> NDArray[Any]:
        """The scores of all pairs, in the order of `ids`."""
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
        return self.space.matrix(np.dtype(dtype), "Comparing" if progress else None)

    def vectors(self, normalize: bool = False) -> Any:
        """A SciPy CSR matrix of weights, `ids` by `terms`; with `normalize`, each row has length 1."""
        sparse, space = require("scipy.sparse", "vectors()"), self.space
        arrays = space.documents.weights(normalize), space.rows.terms.copy(), space.rows.offsets.copy()
        return sparse.csr_matrix(arrays, shape=(len(space), len(space.frequencies) - 1))

    @property
    def space(self) -> VectorSpace:
        """The documents as they are now, by position."""
        return self._snapshot().space

    def _row(self, id: Id) -> int:
        if check_id(id) not in self._rows:
            raise KeyError(f"no document has the id {id!r}")
        return self._rows[id]

    def _check_new(self, ids: list[Id]) -> None:
        for id in filter(self._rows.__contains__, ids):
            raise ValueError(f"the corpus already has a document with the id {id!r}")

    def _add(self, texts: Texts, ids: Iterable[Any] | None, progress: bool = False) -> None:
        size = len(texts.plain)
        new = None if ids is None else check_ids(ids, size)
        if not size:
            return
        self._check_new(new or [])
        rows, names = self._tokenizer.counts(texts.plain, self._workers, "Reading" if progress else None)
        kept = list(map(texts.document, range(size))) if self._keep_text else []
        with self._lock:
            self._check_new(new or [])
            new = new or list(islice(filterfalse(self._rows.__contains__, count(self._added)), size))
            first = self._counts.row_count
            self._current = None
            self._counts.append(rows, names)
            self._rows.update(zip(new, count(first)))
            self._texts.update(zip(new, kept, strict=False))
            self._added += len(new)

    def _snapshot(self) -> Snapshot:
        with self._lock:
            if self._current is None:
                if len(self._rows) < self._counts.row_count:
                    kept = self._counts.taken(np.fromiter(self._rows.values(), np.int64))
                    self._counts, self._rows, self._ids = kept, dict(zip(self._rows, count())), id_array([])
                newest = list(islice(reversed(self._rows), len(self._rows) - len(self._ids)))
                self._ids = np.concatenate([self._ids, id_array(newest[::-1])])
                frequencies, highest = self._counts.statistics()
                weighting, formula = WEIGHTINGS[self._weighting], FORMULAS[self._measure]
                space = VectorSpace(
                    self._counts.rows, frequencies, len(self), weighting, formula, self._workers, highest
                )
                self._current = Snapshot(space, self._ids, self._counts.vocabulary)
            return self._current


def document_similarity(
    a: str | None,
    b: str | None,
    tokenizer: Tokenizer | None = None,
    weighting: str = "tf",
    measure: str = "cosine",
    format: str | None = None,
) -> float:
    """How alike two plain texts or HTML pages are, from 0 to 1. The options are those of `Corpus`."""
    return Corpus((a, b), None, tokenizer, weighting, measure, format=format).similarity(0, 1)
