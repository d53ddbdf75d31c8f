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
    """A set of documents that you can compare with each other and search.

    Scores run from 0 to 1, and equal documents score exactly 1 unless they are blank. Every search is exact:
    it returns what scoring every pair would. Scores and thresholds are rounded to 12 decimals before they
    are compared. `len(corpus)` counts the documents, and `id in corpus` tells whether one is there.

    You can add and remove documents at any time, and the scores are then those of a corpus made afresh. A
    call that fails changes nothing. One thread may change a corpus while others search it; each search sees
    the corpus as it was at one moment. Ctrl-C stops a long call.

    A change never tokenizes the other documents again, and `search` stays quick between changes. Any other
    question weighs every document again after a change, and so does `search` under the "phrase" and
    "semantic" measures. In those cases, make your changes together.

    Args:
        texts: Plain texts or HTML pages, in a list, an iterator, a NumPy or Arrow array, or a pandas or
            polars Series. A missing value becomes a document with no terms.
        ids: A different int or string for each text. The default is 0, 1, 2 and so on.
        tokenizer: The `Tokenizer` that splits texts into terms. The default is `Tokenizer()`. Under "phrase"
            and "modified_cosine" the default keeps stop words, so that a score of 1 means the same words.
        weighting: How much a term counts: "tfidf", "log_tfidf", "tf" or "binary".
        measure: How two documents are scored: "cosine", "modified_cosine", "jaccard", "dice", "euclidean",
            "phrase" or "semantic".
        keep_text: Keep the texts, which `text` needs and `explain` quotes from.
        workers: How many threads search, and how many processes read a long PDF. The default is one for
            each core.
        format: "text" or "html". By default, a string is HTML if it starts with a doctype or `<html`, or if
            it opens and closes an HTML element. So `<Acme Corp> said` is plain text.
        progress: Show a progress bar.
        embed: The model for "semantic", if you do not want the default one. Give the name or folder of a
            sentence-transformers model, or a function from a list of texts to an array with a row for each.
            The function gets up to 256 pieces of documents or queries in a call. The corpus can be pickled
            if the function can.

    Raises:
        ValueError: An id is repeated, or the ids are not as many as the texts. An option is unknown, or
            does not go with the measure. `embed` returns the wrong shape, NaN or infinity.
        TypeError: A text is not a string, or an id is neither an int nor a string.
        InputError: The model cannot be downloaded or loaded.

    Example:
        >>> texts = ["The red kite flies over Wales.", "A red kite flies home.", "Leek soup from Wales."]
        >>> corpus = textsim.Corpus(texts, ids=["wales", "home", "soup"])
        >>> corpus.pairs(threshold=0.5)
        Matches: 1 pair
           left   right   score
        'wales'  'home'  0.6898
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
        """The `Tokenizer` that splits the documents and the queries into terms."""
        return self._tokenizer

    @property
    def weighting(self) -> str:
        """The name of the weighting, such as "tfidf"."""
        return self._weighting

    @property
    def measure(self) -> str:
        """The name of the measure, such as "cosine"."""
        return self._measure

    @property
    def keep_text(self) -> bool:
        """Whether the corpus keeps the documents' texts."""
        return self._keep_text

    @property
    def ids(self) -> list[Id]:
        """The documents' ids, in the order in which they were added. These are the rows of `vectors`."""
        with self._lock:
            return list(self._rows)

    @property
    def terms(self) -> list[str]:
        """The terms that occur in the documents. These are the columns of `vectors`."""
        with self._lock:
            return list(filterfalse(is_stand_in, self._snapshot().counts.names))

    @property
    def empty(self) -> list[Id]:
        """The ids of the documents with no term and no embedding. They match only an equal text."""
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
        """Add one plain text or HTML page.

        Args:
            id: An int or a string that no document has yet.
            content: The text. None adds a document with no terms.
            format: "text" or "html", as in `Corpus`.

        Raises:
            ValueError: The id is taken.

        Example:
            >>> corpus = textsim.Corpus()
            >>> corpus.add_content("kite", "<p>The <b>red</b> kite</p>")
            >>> corpus.terms
            ['red', 'kite']
        """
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
        """Add a file of any kind that `read_text` reads.

        Args:
            id: An int or a string that no document has yet.
            path: The file.
            format, encoding: As in `read_text`. By default, both are detected.
            ocr: Read a PDF's scanned pages with Tesseract: True for English, or a language such as "deu".

        Raises:
            ValueError: The id is taken.
            InputError: The file cannot be read, or is a PDF of mostly scans and `ocr` is off.

        Example:
            >>> corpus = textsim.Corpus()
            >>> corpus.add_file("holidays", "examples/office/policies/holidays.txt")
            >>> corpus.ids
            ['holidays']
        """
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
        """Download a web page, or any other file that `add_file` reads, and add it.

        Args:
            id: An int or a string that no document has yet.
            url: An http or https address.
            format, encoding, ocr: As in `add_file`.

        Raises:
            ValueError: The id is taken.
            InputError: The download fails, or the file cannot be read.

        Example:
            >>> corpus = textsim.Corpus()
            >>> corpus.add_url("home", "https://example.org/")  # doctest: +SKIP
        """
        self._check_new(check_id(id))
        self.add_content(id, read_url(url, self._reading(format, encoding, ocr)))

    def add_many(
        self,
        texts: Iterable[Any],
        ids: Iterable[Any] | None = None,
        format: str | None = None,
        progress: bool = False,
    ) -> None:
        """Add a column of texts.

        Args:
            texts, format, progress: As in `Corpus`.
            ids: A new int or string for each text. By default, the numbers go on from the count of documents
                ever added, and skip any that are taken.

        Raises:
            ValueError: An id is repeated or taken, or the ids are not as many as the texts.

        Example:
            >>> corpus = textsim.Corpus(["red kite"])
            >>> corpus.add_many(["leek soup", "rye bread"])
            >>> corpus.ids
            [0, 1, 2]
        """
        self._add(self._read(texts, "texts", format), ids, progress)

    def remove(self, id: Id) -> None:
        """Remove a document. The other documents keep their ids.

        Args:
            id: The document's id.

        Raises:
            KeyError: No document has this id.

        Example:
            >>> corpus = textsim.Corpus(["red kite", "leek soup"])
            >>> corpus.remove(0)
            >>> corpus.ids
            [1]
        """
        with self._lock:
            row = self._row(id)
            self._current = None
            del self._rows[id]
            self._store.removals.order.append(row)
            self._texts.held.pop(id, None)
            self.origins.pop(id, None)

    def similarity(self, id_a: Id, id_b: Id) -> float:
        """Score two documents of the corpus.

        Args:
            id_a, id_b: Their ids.

        Returns:
            A float from 0 to 1. Under "tfidf" and "log_tfidf", it depends on the other documents too.

        Raises:
            KeyError: No document has one of the ids.

        Example:
            >>> textsim.Corpus(["red kite", "red wine"]).similarity(0, 1)
            0.336...
        """
        with self._lock:
            now = self._snapshot()
            left, right = np.array([[self._row(id_a)], [self._row(id_b)]], np.int64)
        return float(now.scorer.scores(left, right)[0])

    def explain(self, id_a: Id, id_b: Id) -> Explanation:
        """Show why two documents match.

        Args:
            id_a, id_b: Their ids.

        Returns:
            An `Explanation`, with the score, the shared terms and, under `keep_text`, the shared passages.

        Raises:
            KeyError: No document has one of the ids.

        Example:
            >>> textsim.Corpus(["red kite", "red wine"]).explain(0, 1)
            Explanation(score=0.336..., terms=[('red', 1.0)], phrases=None)
        """
        with self._lock:
            return next(self.explain_each([(id_a, id_b, self.similarity(id_a, id_b))]))

    def explain_each(
        self, pairs: Iterable[tuple[Id, Id, float]], queries: Sequence[str | Document | None] | None = None
    ) -> Iterator[Explanation]:
        """Explain many pairs. This is faster than calling `explain` for each.

        Args:
            pairs: A result of `pairs` or `search`, or some of its rows.
            queries: For a result of `search`, the list of queries that you searched for.

        Returns:
            An iterator with an `Explanation` for each pair, in order.

        Raises:
            KeyError: No document has one of the ids.

        Example:
            >>> corpus = textsim.Corpus(["red kite", "leek soup"])
            >>> queries = ["a kite", "hot soup"]
            >>> [why.terms for why in corpus.explain_each(corpus.search(queries), queries)]
            [[('kite', 1.0)], [('soup', 1.0)]]
        """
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
        """Get a document's text. The spans of a `Passage` are offsets into this text.

        Args:
            id: The document's id.

        Returns:
            The text as it was read. For an HTML page, that is the text without the markup.

        Raises:
            ValueError: The corpus was made without `keep_text`.
            KeyError: No document has this id.

        Example:
            >>> textsim.Corpus(["<p>The <b>red</b> kite</p>"], keep_text=True).text(0)
            'The red kite'
        """
        if not self._keep_text:
            raise UsageError("this corpus keeps no text; make it with keep_text=True")
        with self._lock:
            self._row(id)
            return self._texts[id].text

    def pairs(self, threshold: float | None = None, k: int | None = None, progress: bool = False) -> Matches:
        """Find the pairs of similar documents.

        Without `k`, each pair is listed once, with the earlier document on the left. With neither `threshold`
        nor `k`, every pair is listed, even those that score 0.

        Args:
            threshold: Keep the pairs that score at least this, from 0 to 1.
            k: List each document with its `k` best matches that score above 0. A pair may then appear in both
                directions. In a tie, the earlier document wins. Under "phrase", give a `threshold` too if the
                corpus is large: the search can then skip boilerplate, which `k` alone cannot.
            progress: Show a progress bar.

        Returns:
            `Matches` with ids in `left` and `right`. The rows are in the order of the left documents, and
            each document's best match comes first.

        Raises:
            ValueError: `threshold` or `k` is out of range.
            MemoryError: The result would not fit in memory.

        Example:
            >>> textsim.Corpus(["red kite", "leek soup", "a red kite flies"]).pairs(threshold=0.5)
            Matches: 1 pair
            left  right   score
               0      2  0.7324
        """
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
        """Find the documents that best match a text, or each text of a column.

        A query's words that occur in no document still count towards its length, and so lower its cosine.

        Args:
            queries: One text, or a column of texts as in `Corpus`. They go through the corpus's tokenizer.
            k: Keep each query's `k` best documents that score above 0. The default is 10, unless you give
                a `threshold`.
            threshold: Keep the documents that score at least this.
            format: "text" or "html", as in `Corpus`.
            progress: Show a progress bar.
            rank: "bm25" ranks as a search engine does, which suits a question or a few words. It lists only
                documents that share a term with the query, and its scores and `threshold` may exceed 1. Under
                the "semantic" measure it ranks by meaning too, and scores from 0 to 1. By default, the
                corpus's measure scores the query as it would a document.
            k1: How much a term's repeats count in BM25, from 0 to 1000. The default is 1.2. At 0, a term
                counts once, however often a document has it.
            b: How much a document's length counts in BM25, from 0 to 1. The default is 0.75. At 1, a document
                that is twice as long needs a term twice as often. The first BM25 search builds an index, and
                so does the first with another `k1` or `b`.

        Returns:
            `Matches`, in which `left` is the query's position and `right` is the document's id. Each query's
            best match comes first.

        Raises:
            ValueError: A number is out of range, or `k1` or `b` is given without `rank="bm25"`.
            MemoryError: The result would not fit in memory.

        Example:
            >>> corpus = textsim.Corpus(["The red kite flies.", "Leek soup."], ids=["kite", "soup"])
            >>> corpus.search(["soup", "a kite"], k=1).right.tolist()
            ['soup', 'kite']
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
        """Put similar documents into groups.

        The documents are taken in order. Each one joins the group whose first member it matches best, or else
        starts a new group. So a chain of small differences cannot join unlike documents. Equal documents
        always share a group, unless they are blank.

        Args:
            threshold: The least score, from 0 to 1, between a document and its group's first member.
            progress: Show a progress bar.

        Returns:
            A list of ids for each group of two or more documents.

        Raises:
            ValueError: `threshold` is out of range.

        Example:
            >>> textsim.Corpus(["red kite", "leek soup", "a red kite flies"]).groups(0.5)
            [[0, 2]]
        """
        threshold = check_threshold(threshold)
        now = self._snapshot()
        leaders = now.scorer.leaders(threshold, "Grouping" if progress else None)
        return [now.ids[group].tolist() for group in leaders.groups()]

    def leaders(self, threshold: float, progress: bool = False) -> Leaders:
        """Find the same groups as `groups`, as arrays that you can add to a table.

        Args:
            threshold, progress: As in `groups`.

        Returns:
            `Leaders`, which has two arrays with an entry for each document. `leader` is the position of the
            first member of the document's group, and `score` is the document's score against that member.

        Raises:
            ValueError: `threshold` is out of range.

        Example:
            >>> textsim.Corpus(["red kite", "leek soup", "a red kite flies"]).leaders(0.5).leader.tolist()
            [0, 1, 0]
        """
        return self._snapshot().scorer.leaders(check_threshold(threshold), "Grouping" if progress else None)

    def matrix(
        self, dtype: DTypeLike = np.float64, progress: bool = False, ids: Iterable[Any] | None = None
    ) -> NDArray[Any]:
        """Score every document against every other.

        Args:
            dtype: `np.float64` or `np.float32`.
            progress: Show a progress bar.
            ids: Score only these documents, in this order.

        Returns:
            A square NumPy array in the order of `ids`. A score may differ from other calls' by 1e-12.

        Raises:
            ValueError: `dtype` is another type, or an id is repeated.
            KeyError: No document has one of the ids.
            MemoryError: The array would not fit in memory.

        Example:
            >>> textsim.Corpus(["red kite", "red wine"]).matrix().round(2).tolist()
            [[1.0, 0.34], [0.34, 1.0]]
        """
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise UsageError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
        with self._lock:
            now = self._snapshot()
            rows = None if ids is None else np.array(list(map(self._row, check_ids(ids))), np.int64)
        return now.scorer.matrix(np.dtype(dtype), "Comparing" if progress else None, rows)

    def vectors(self, normalize: bool = False) -> Any:
        """Get the weight of each term in each document.

        Args:
            normalize: Scale each row to length 1.

        Returns:
            A SciPy CSR matrix, with a row for each of `ids` and a column for each of `terms`.

        Example:
            >>> corpus = textsim.Corpus(["red kite", "red red wine"], weighting="tf")
            >>> corpus.terms, corpus.vectors().toarray().tolist()
            (['red', 'kite', 'wine'], [[1.0, 1.0, 0.0], [2.0, 0.0, 1.0]])
        """
        if not isinstance(normalize, int | np.bool_):
            raise TypeError("vectors() gives the corpus's own documents, and takes no texts; add them first")
        return self._snapshot().term_weights(normalize)

    def save(self, path: AnyPath) -> None:
        """Write the corpus to one file, which `load` and the command line can open.

        The file always holds the ids and the terms. It holds the texts only under `keep_text`.

        Args:
            path: The file. An existing file is replaced in one step, so a failed save leaves it as it was.

        Raises:
            OSError: The file cannot be written.

        Example:
            >>> textsim.Corpus(["red kite", "leek soup"]).save("birds.textsim")
        """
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
        """Open a corpus that `save` or `textsim compare --save` wrote.

        This warns if the stemmer's version has changed since the corpus was saved, or if this Python's
        Unicode version lacks some of its letters. Searches may then miss words, so make the corpus again.

        Args:
            path: The file.
            filters: The tokenizer's `filters` again, if it had any. Only their number is checked.
            workers: As in `Corpus`.
            embed: The corpus's model again, unless it was the default one. `save` and `load` each embed one
                probe text, and a model that gives a different vector for it is refused.

        Returns:
            A `Corpus` with the same ids, settings and scores.

        Raises:
            InputError: The file is missing, damaged, not a saved corpus, or in a newer format.
            ValueError: `filters` or `embed` does not match the saved corpus.

        Example:
            >>> textsim.Corpus(["red kite", "leek soup"]).save("birds.textsim")
            >>> textsim.Corpus.load("birds.textsim")
            <Corpus of 2 documents, tfidf, cosine>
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
