"""A set of documents with ids, and the questions that it answers."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from itertools import count, filterfalse, islice, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textsim._clustering import Leaders
from textsim._columns import is_missing
from textsim._util.validation import check_choice, check_count, check_limits, check_threshold
from textsim.documents.embeddings import Embeddings
from textsim.documents.explain import Explanation, explain_pairs
from textsim.documents.ids import Id, IdColumn, check_id, check_ids
from textsim.documents.measures import MEASURES
from textsim.documents.models import Embed, Model
from textsim.documents.row_store import RowStore
from textsim.documents.saved_tokenizer import library_versions
from textsim.documents.scorers.bm25 import Bm25, check_ranking
from textsim.documents.snapshot import Snapshot
from textsim.documents.stand_ins import is_stand_in
from textsim.documents.term_counts import TermCounts
from textsim.documents.text_store import KeptTexts
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import AnyPath, Remedy, UnknownIdError, UsageError
from textsim.matches import Matches
from textsim.readers import Document, read_file, read_url
from textsim.readers.document import DocumentOptions
from textsim.text.inputs import Texts, as_document, read_content, read_texts
from textsim.text.tokenizer import TermFilter, Tokenizer, reading_options

if TYPE_CHECKING:
    from textsim.documents.serialization import SavedCorpus


_ROWS_PER_REMOVED = 20  # at least, or a search drops the removed rows first


@cache
def default_tokenizer(measure: str | None) -> Tokenizer:
    keeps_all = measure and MEASURES[measure].keeps_every_word
    return Tokenizer(stop_words=None) if keeps_all else Tokenizer()


class Corpus:
    """Documents that can be compared with each other and searched.

    `texts` is any column of plain texts or HTML pages, and `ids` their ints or strings (by default 0, 1...).
    `weighting` is "binary", "tf", "tfidf" or "log_tfidf"; `measure` is "cosine", "modified_cosine",
    "jaccard", "dice", "euclidean", "phrase" or "semantic". The last has a default model, or takes another as
    `embed`: a function from a list of texts to an array, or the name of a sentence-transformers model.
    `keep_text` lets `explain` quote the shared passages. `workers=None` uses every core.
    Scores run from 0 to 1.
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
        embed: Embed | str | None = None,
    ) -> None:
        if not isinstance(tokenizer, Tokenizer | None):
            raise TypeError(f"tokenizer must be a textsim.Tokenizer, not {type(tokenizer).__name__}")
        self._weighting = check_choice("weighting", weighting, WEIGHTINGS)
        self._measure = check_choice("measure", measure, MEASURES)
        self._tokenizer = tokenizer or default_tokenizer(measure)
        self._options = reading_options(self._tokenizer)
        self._keep_text = bool(keep_text)
        self._workers = None if workers is None else check_count("workers", workers)
        self._lock = threading.RLock()
        row = MEASURES[measure]
        if embed is not None and not row.stores_embeddings:
            raise UsageError(f"the {measure} measure uses no model", Remedy("set {}", "measure", "semantic"))
        embeddings = Embeddings(Model.of(embed)) if row.stores_embeddings else None
        self._store = RowStore(self._tokenizer, row.stores_sentences, embeddings, self._workers)
        self._rows: dict[Id, int] = {}  # a removed document's row stays in `_store` until `_settle`
        self._ids = IdColumn()  # of the first rows; the rest follow at the next question
        self._texts = KeptTexts({})
        self._added = 0
        self.origins: dict[Id, str] = {}  # where `textsim compare` read each document; `save` records it
        self._versions: dict[str, str] | None = None  # if loaded, of the libraries that made its terms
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
            return list(filterfalse(is_stand_in, self._snapshot().counts.names))

    @property
    def empty(self) -> list[Id]:
        """The ids of the documents with no term and no vector, which score 0 against all but equal texts."""
        now = self._snapshot()
        return list(now.ids[now.is_empty()].tolist())

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, id: object) -> bool:
        return id in self._rows

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents, {self.weighting}, {self.measure}>"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # nothing in it may be shared with this corpus and then change
            self._settle()
            texts = KeptTexts(dict(self._texts.held), self._texts.packed)
            own = {
                "_store": self._store.copy(),
                "_rows": dict(self._rows),
                "_texts": texts,
                "_ids": IdColumn(),
            }
            return {**vars(self), **own, "origins": dict(self.origins), "_lock": None, "_current": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def add_content(self, id: Id, content: str | Document | None, format: str | None = None) -> None:
        """Add a plain text or an HTML page; `format` is "text" or "html" to say which."""
        id, read = check_id(id), read_content(content, "content", format, self._options)
        size = len(read if isinstance(read, str) else read.text)
        if not self._store.may_wait(size):
            self._add(read_texts([read], "content", "text"), [id])
            return
        with self._lock:
            self._check_new(id)
            self._current = None
            self._rows[id] = self._store.append_later(read, size)
            self._added += 1
            if self._keep_text:
                self._texts.held[id] = read

    def add_file(
        self,
        id: Id,
        path: AnyPath,
        format: str | None = None,
        encoding: str | None = None,
        *,
        ocr: bool | str = False,
    ) -> None:
        """Add a file that `read_text` reads. `ocr` reads a PDF's scans: True, or a language such as "deu"."""
        self._check_new(check_id(id))
        self.add_content(id, read_file(path, self._reading(format, encoding, ocr)))

    def add_url(
        self,
        id: Id,
        url: str,
        format: str | None = None,
        encoding: str | None = None,
        *,
        ocr: bool | str = False,
    ) -> None:
        """Add what an http or https address serves, in any format that `add_file` reads."""
        self._check_new(check_id(id))
        self.add_content(id, read_url(url, self._reading(format, encoding, ocr)))

    def add_many(
        self,
        texts: Iterable[Any],
        ids: Iterable[Any] | None = None,
        format: str | None = None,
        progress: bool = False,
    ) -> None:
        """Add a column of texts. A missing value is a document with no terms."""
        self._add(self._read(texts, "texts", format), ids, progress)

    def remove(self, id: Id) -> None:
        """Remove a document. An unknown id raises `KeyError`."""
        with self._lock:
            row = self._row(id)
            self._current = None
            del self._rows[id]
            self._store.removals.order.append(row)
            self._texts.held.pop(id, None)
            self.origins.pop(id, None)

    def similarity(self, id_a: Id, id_b: Id) -> float:
        """The score of two documents."""
        with self._lock:
            now = self._snapshot()
            left, right = np.array([[self._row(id_a)], [self._row(id_b)]], np.int64)
        return float(now.scorer.scores(left, right)[0])

    def explain(self, id_a: Id, id_b: Id) -> Explanation:
        """Two documents' score, the terms that make it up and, with `keep_text`, the passages they share."""
        with self._lock:
            return next(self.explain_each([(id_a, id_b, self.similarity(id_a, id_b))]))

    def explain_each(
        self, pairs: Iterable[tuple[Id, Id, float]], queries: Sequence[str | Document | None] | None = None
    ) -> Iterator[Explanation]:
        """Explain rows of `pairs()`, or those of a search for `queries`, faster than one by one."""
        pairs = list(pairs)
        lefts = list(dict.fromkeys(left for left, _, _ in pairs))
        rights = list(dict.fromkeys(right for _, right, _ in pairs))
        with self._lock:
            now = self._snapshot()
            own = list(dict.fromkeys(lefts + rights)) if queries is None else rights
            parts = [now.take(np.array(list(map(self._row, own)), np.int64))]
            documents = [self._texts[id] for id in own] if self._keep_text else None
            names = now.counts.names
        right_numbers = left_numbers = dict(zip(own, count()))
        if queries is not None:
            texts = self._read(
                [queries[check_count("a query's position", left, 0)] for left in lefts], "queries", None
            )
            parts.append(now.in_own_terms(self._store.index(texts)))
            documents = documents and [*documents, *map(as_document, texts.contents())]
            left_numbers = dict(zip(lefts, count(len(own))))
        numbered = [(left_numbers[left], right_numbers[right], score) for left, right, score in pairs]
        return explain_pairs(numbered, now.scorer, parts, names, documents, self._tokenizer.lowercase)

    def text(self, id: Id) -> str:
        """A document's text as it was indexed, which its passages' spans refer to. Needs `keep_text`."""
        if not self._keep_text:
            raise UsageError("this corpus keeps no text; make it with keep_text=True")
        with self._lock:
            self._row(id)
            return self._texts[id].text

    def pairs(self, threshold: float | None = None, k: int | None = None, progress: bool = False) -> Matches:
        """Every pair once, or those that reach `threshold`; with `k`, each document's k best others."""
        threshold, k = check_limits(threshold, k)
        now = self._snapshot()
        found = now.scorer.pairs(threshold, k, "Comparing" if progress else None)
        return Matches(found, (len(now.ids), len(now.ids)), now.ids, now.ids)

    def search(
        self,
        queries: str | Iterable[Any] | None,
        k: int | None = None,
        threshold: float | None = None,
        format: str | None = None,
        progress: bool = False,
        *,
        rank: str | None = None,
        k1: float | None = None,
        b: float | None = None,
    ) -> Matches:
        """The documents most like a text, or each of a column: `k=10` unless `k` or `threshold` is given.

        `rank="bm25"` ranks them as a search engine does, which is better for a question or a few words. Its
        scores, and so `threshold`, have no upper limit. `k1` (1.2) says how much a term's repeats count,
        and `b` (0.75) how much a document's length does. Under the semantic measure it is hybrid search,
        with scores from 0 to 1.
        """
        ranking = check_ranking(rank, k1, b)
        is_bounded = not ranking or self._store.embeddings
        threshold, k = check_limits(threshold, k, True) if is_bounded else Bm25.check_limits(threshold, k)
        single = isinstance(queries, str | Document) or is_missing(queries)
        texts = self._read([queries] if single else queries, "queries", format)
        indexed = self._store.index(texts, progress)
        label, size, found = "Searching" if progress else None, len(texts.plain), None
        with self._lock:
            now = self._unweighed_snapshot(may_have_removed=True)
            may_be_quick = len(now.removed) if ranking else k or threshold
            if may_be_quick and (searcher := now.searcher_between_changes(ranking, size)):
                found = searcher.search(now.in_own_terms(indexed), threshold, k, label)
            else:
                now = self._unweighed_snapshot() if ranking else self._snapshot()
                searcher, rows = now.bm25(ranking) if ranking else now.scorer, now.in_own_terms(indexed)
        if found is None:
            assert searcher
            found = searcher.search(rows, threshold, k, label)
        if k is None and not threshold:
            found = found.take(~texts.plain.missing()[found.left])
        return now.matches(found, size)

    def groups(self, threshold: float, progress: bool = False) -> list[list[Id]]:
        """Groups of two or more. Each document joins the group whose first member it matches best."""
        threshold = check_threshold(threshold)
        now = self._snapshot()
        leaders = now.scorer.leaders(threshold, "Grouping" if progress else None)
        return [now.ids[group].tolist() for group in leaders.groups()]

    def leaders(self, threshold: float, progress: bool = False) -> Leaders:
        """The groups by position: each document's group's first member, and its score against that."""
        return self._snapshot().scorer.leaders(check_threshold(threshold), "Grouping" if progress else None)

    def matrix(
        self, dtype: DTypeLike = np.float64, progress: bool = False, ids: Iterable[Any] | None = None
    ) -> NDArray[Any]:
        """The scores of all pairs of the documents, or of those with these `ids`, in order."""
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise UsageError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
        with self._lock:
            now = self._snapshot()
            rows = None if ids is None else np.array(list(map(self._row, check_ids(ids))), np.int64)
        return now.scorer.matrix(np.dtype(dtype), "Comparing" if progress else None, rows)

    def vectors(self, normalize: bool = False) -> Any:
        """A SciPy CSR matrix of weights, `ids` by `terms`; with `normalize`, each row has length 1."""
        if not isinstance(normalize, int | np.bool_):
            raise TypeError("vectors() gives the corpus's own documents, and takes no texts; add them first")
        return self._snapshot().term_weights(normalize)

    def save(self, path: AnyPath) -> None:
        """Write the corpus to one file, in full or not at all. The texts go in only under `keep_text`."""
        from textsim.documents import saved_embeddings, serialization

        with self._lock:
            self._settle()
            texts = self._texts if self._keep_text else None
            options = self._tokenizer, self._weighting, self._measure
            versions = library_versions(self._tokenizer) if self._versions is None else self._versions
            counts, embeddings = self._store.counts, self._store.embeddings
            vectors = saved_embeddings.SavedEmbeddings.of(embeddings, counts) if embeddings else None
            contents = serialization.SavedCorpus(
                *options, self.ids, self._added, counts, texts, self.origins, versions, vectors
            )
            sections = serialization.encode(contents)
        serialization.write(path, sections)

    @classmethod
    def load(
        cls,
        path: AnyPath,
        filters: Iterable[TermFilter] = (),
        workers: int | None = None,
        *,
        embed: Embed | str | None = None,
    ) -> Corpus:
        """Open a file that `save` wrote. Custom `filters` and `embed`, if it had any, must be given again.

        It warns if the stemmer has changed since, which may hide some words from a search.
        """
        from textsim.documents import serialization

        saved = serialization.read(path, filters)
        corpus = cls._from_saved(saved, workers)
        if saved.embeddings:
            corpus._store.embeddings = saved.embeddings.opened(embed, saved.counts.names, path)
        elif embed is not None:
            raise UsageError(f"{path} was saved with no model", Remedy("leave out {}", "embed"))
        return corpus

    @classmethod
    def _from_saved(cls, saved: SavedCorpus, workers: int | None = None) -> Corpus:
        """What `serialization` has read, but for any vectors."""
        keep_text = saved.texts is not None
        corpus = cls((), None, saved.tokenizer, saved.weighting, saved.measure, keep_text, workers)
        corpus._store.counts, corpus._added = saved.counts, saved.added
        corpus._rows = dict(zip(saved.ids, count()))
        corpus._texts = saved.texts or corpus._texts
        corpus.origins, corpus._versions = saved.origins, saved.versions
        return corpus

    def _with_terms(self, tokenizer: Tokenizer, counts: TermCounts) -> Corpus:
        """A copy whose documents have these `counts`, and whose queries go through `tokenizer`."""
        other = copy(self)
        other._tokenizer, other._store = tokenizer, other._store.with_terms(tokenizer, counts)
        return other

    def _row(self, id: Id) -> int:
        if check_id(id) not in self._rows:
            raise UnknownIdError(f"no document has the id {id!r}")
        return self._rows[id]

    def _check_new(self, *ids: Id) -> None:
        for id in ids if self._rows else ():
            if id in self._rows:
                raise UsageError(f"the corpus already has a document with the id {id!r}")

    def _read(self, values: object, name: str, format: str | None) -> Texts:
        return read_texts(values, name, format, self._options)

    def _reading(self, format: str | None, encoding: str | None, ocr: bool | str) -> DocumentOptions:
        return self._options._replace(format=format, encoding=encoding, workers=self._workers, ocr=ocr)

    def _add(self, texts: Texts, ids: Iterable[Any] | None, progress: bool = False) -> None:
        size = len(texts.plain)
        new = [] if ids is None else check_ids(ids, size)
        if not size:
            return
        self._check_new(*new)
        indexed = self._store.index(texts, progress)
        kept = texts.contents() if self._keep_text else []
        with self._lock:
            self._check_new(*new)
            new = new or list(islice(filterfalse(self._rows.__contains__, count(self._added)), size))
            self._current = None
            first = self._store.append(indexed)
            self._rows.update(zip(new, count(first)))
            self._texts.held.update(zip(new, kept, strict=False))
            self._added += len(new)

    def _settle(self) -> None:
        """Leave `_store` with a row for each document, and no other."""
        self._store.take_in_waiting()
        if len(self._rows) < self._store.row_count:
            kept = self._store.taken(np.fromiter(self._rows.values(), np.int64))
            rows = dict(zip(self._rows, count()))
            self._store, self._rows, self._ids, self._current = kept, rows, IdColumn(), None

    def _snapshot(self) -> Snapshot:
        with self._lock:
            now = self._unweighed_snapshot()
            now.weigh()
            return now

    def _unweighed_snapshot(self, may_have_removed: bool = False) -> Snapshot:
        with self._lock:
            if self._current is None or (len(self._current.removed) and not may_have_removed):
                store = self._store
                store.take_in_waiting()
                removed = store.row_count - len(self._rows)
                is_few = 0 < removed * _ROWS_PER_REMOVED <= store.row_count
                if may_have_removed and is_few and removed == len(store.removals.order):
                    store.removals.follow(store.counts.rows.counts, store.counts.term_count)
                else:
                    self._settle()
                ids = self._ids.extend(self._newest_ids())
                self._current = Snapshot(self._store, ids, self._weighting, self._measure, self._workers)
            return self._current

    def _newest_ids(self) -> list[Id]:
        """Those of the rows that `_ids` lacks, with 0 for a removed one."""
        first, stop = self._ids.count, self._store.row_count
        if len(self._rows) == stop:
            return list(islice(reversed(self._rows), stop - first))[::-1]
        id_of = {
            row: id for id, row in takewhile(lambda each: each[1] >= first, reversed(self._rows.items()))
        }
        return [id_of.get(row, 0) for row in range(first, stop)]
