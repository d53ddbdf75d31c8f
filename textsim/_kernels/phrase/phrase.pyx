"""Entry points of the phrase kernels. `textsim._fallback.phrase` specifies those that have a twin."""

from libc.math cimport pow, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..common.arena cimport Arena, allocate, release
from ..common.memory cimport reserve
from ..sparse.csr cimport CsrRows, unit_scale
from ..sparse.matches cimport HITS_BETWEEN_PAUSES, as_arrays, read_limits
from ..sparse.sparse cimport WeightedCsr
from ..text.column cimport Column
from ..text.string_view cimport LATIN1, copy_as_utf8, make_text, utf8_capacity
from .bigram_index cimport GraphPosting, IndexGraph, PhraseRows, build_graph, row_of, whole_groups
from .candidates cimport CommonBounds, PhraseFilter, PhraseSums, common_score, count_at_least, highest_count
from .coverage cimport (
    PhraseMatcher, coverage, covered_weight, find_other_phrases, free_matcher, length_of, set_query,
)
from .searcher cimport BATCH_QUERIES, PhraseSearch, free_search, search_batch
from .sentences cimport LONE, MarkedRow, fifth_roots, mark_weight, may_end_sentence, sentence_end

import numpy as np

from textsim.errors import UsageError

cdef enum:
    MOST_ROW_ITEMS = 1 << 29  # an automaton's transitions are numbered in 32 bits
    LARGEST_BATCHED_K = 1000

cdef uint8_t MAY_END[256]
fifth_roots[:] = [pow(length, 0.2) for length in range(256)]
MAY_END[:] = [may_end_sentence(byte) for byte in range(256)]


def split_sentences(Column column not None):
    cdef Py_ssize_t row, size, at, used = 0, count = 0, capacity = 0
    cdef Py_ssize_t zeros = utf8_capacity(make_text(NULL, 0, LATIN1)), most = zeros
    cdef int64_t* ends = NULL
    for row in range(column.count):
        most += utf8_capacity(column.text(row)) - zeros
    arrays = np.zeros(column.count + 1, np.int64), np.empty(most, np.uint8)
    cdef int64_t[::1] firsts = arrays[0], offsets
    cdef uint8_t[::1] data = arrays[1]
    try:
        with nogil:
            for row in range(column.count):
                size = copy_as_utf8(column.text(row), &data[used]) if column.text(row).size else 0
                at = 0
                while at < size:
                    at = sentence_end(&data[used], size, at, MAY_END)
                    reserve(&ends, &capacity, count + 1, sizeof(int64_t))
                    ends[count] = used + at
                    count += 1
                firsts[row + 1], used = count, used + size
        offsets = np.zeros(count + 1, np.int64)
        if count:
            memcpy(&offsets[1], ends, count * sizeof(int64_t))
    finally:
        free(ends)
    return arrays[0], arrays[1][:used], offsets.base


def mark_sentences(
    const int64_t[::1] firsts,
    const int64_t[::1] offsets,
    const int32_t[::1] terms,
    const uint8_t[::1] is_heading,
    const int32_t[:, ::1] end_marks,
):
    cdef Py_ssize_t rows = firsts.shape[0] - 1, row, sentence, size, count = 0
    if not firsts[rows] == is_heading.shape[0] == offsets.shape[0] - 1:
        raise ValueError("the sentences' arrays do not fit together")
    arrays = np.zeros(rows + 1, np.int64), np.empty(terms.shape[0] + 2 * firsts[rows], np.int32)
    cdef int64_t[::1] ends = arrays[0]
    cdef int32_t[::1] items = arrays[1]
    with nogil:
        for row in range(rows):
            for sentence in range(firsts[row], firsts[row + 1]):
                size = offsets[sentence + 1] - offsets[sentence]
                if size:
                    items[count] = LONE
                    count += size == 1
                    memcpy(&items[count], &terms[offsets[sentence]], size * sizeof(int32_t))
                    items[count + size] = end_marks[size == 1, is_heading[sentence] != 0]
                    count += size + 1
            ends[row + 1] = count
    return arrays[0], arrays[1][:count]


cdef int check_size(int64_t size) except -1 nogil:
    if size > MOST_ROW_ITEMS:
        raise UsageError(f"a document has more than {MOST_ROW_ITEMS:,} terms")
    return 0


def shared_phrases(const int32_t[::1] row, const int32_t[::1] source):
    cdef PhraseMatcher matcher
    cdef Py_ssize_t i, start, length
    cdef double[::1] covered = np.zeros(row.shape[0])
    phrases = []
    if not row.shape[0] or not source.shape[0]:
        return phrases, covered.base
    check_size(max(row.shape[0], source.shape[0]))
    memset(&matcher, 0, sizeof(PhraseMatcher))
    try:
        with nogil:
            set_query(&matcher, MarkedRow(&source[0], source.shape[0]))
            find_other_phrases(&matcher, MarkedRow(&row[0], row.shape[0]))
        for i in range(matcher.phrase_count):
            start, length = matcher.phrases[i].start, length_of(matcher.phrases + i)
            source_end = matcher.query.states[matcher.phrases[i].state].first_end + 1
            phrases.append((start, source_end - length, length))
        covered_weight(&matcher, MarkedRow(&row[0], row.shape[0]), &covered[0])
        return phrases, covered.base
    finally:
        free_matcher(&matcher)


cdef class PhraseDocuments:
    cdef PhraseRows rows
    cdef WeightedCsr words
    cdef tuple arrays  # keeps alive what `rows` points to

    def __cinit__(self, const int64_t[::1] offsets, const int32_t[::1] items, WeightedCsr words not None):
        cdef Py_ssize_t row, count = words.rows.count
        cdef int64_t start = 0, at
        if offsets.shape[0] != count + 1 or offsets[count] > items.shape[0]:
            raise ValueError("the rows' arrays do not fit together")
        cdef double[::1] totals = np.zeros(count + 1)
        self.words, self.arrays = words, (offsets, items, totals)
        self.rows = PhraseRows(words.rows, &offsets[0], NULL, &totals[0])
        if offsets[count]:
            self.rows.items = &items[0]
        with nogil:
            for row in range(count):
                check_size(offsets[row + 1] - offsets[row])
                for at in range(offsets[row], offsets[row + 1]):
                    if items[at] < LONE:
                        totals[row] += (at - start) * mark_weight(items[at])
                        start = at + 1

    def __len__(self):
        return self.rows.words.count

    def coverages(self, const int64_t[::1] left, const int64_t[::1] right):
        cdef PhraseMatcher matcher
        cdef const PhraseRows* rows = &self.rows
        cdef Py_ssize_t i
        cdef double total
        if left.shape[0] != right.shape[0]:
            raise ValueError("left and right differ in length")
        cdef double[::1] result = np.zeros(left.shape[0])
        memset(&matcher, 0, sizeof(PhraseMatcher))
        try:
            with nogil:
                for i in range(left.shape[0]):
                    if not (0 <= left[i] < rows.words.count and 0 <= right[i] < rows.words.count):
                        raise IndexError("row out of range")
                    if i == 0 or left[i] != left[i - 1]:
                        set_query(&matcher, row_of(rows, left[i]))
                    total = rows.totals[left[i]] + rows.totals[right[i]]
                    result[i] = coverage(&matcher, row_of(rows, right[i]), total)
        finally:
            free_matcher(&matcher)
        return result.base


cdef class DocumentIndexGraph:
    """The graph of `documents`. Searches skip posting lists longer than `common_size` where they can.

    Those of `dense_size` or more are also kept as a byte for each document.
    """

    cdef IndexGraph graph
    cdef Arena arena

    def __cinit__(self, PhraseDocuments documents not None, int64_t common_size, int64_t dense_size):
        cdef Arena spare = Arena(NULL)
        self.graph.common_size, self.graph.dense_size = common_size, max(dense_size, 1)
        try:
            with nogil:
                build_graph(&self.graph, &documents.rows, &self.arena, &spare)
        finally:
            release(&spare)

    def __len__(self):
        return self.graph.count

    def __dealloc__(self):
        release(&self.arena)


cdef class PhraseSearcher:
    """Beyond its twin, it takes a `graph` of the first so many documents, which prunes among those.

    `all_terms_common` skips every term's list. That suits a high threshold, which the coverage decides almost
    alone.
    """

    cdef PhraseDocuments documents
    cdef readonly DocumentIndexGraph graph
    cdef IndexGraph lists  # of `graph`, or all zero
    cdef PhraseSums sums
    cdef CommonBounds common
    cdef Arena arena
    cdef double phrase_share, word_share

    def __cinit__(
        self, PhraseDocuments documents not None, shares, DocumentIndexGraph graph=None,
        bint all_terms_common=False,
    ):
        self.documents, self.graph, self.common.all_terms_common = documents, graph, all_terms_common
        self.phrase_share, self.word_share = shares
        self.sums.phrase_share, self.sums.word_share = shares
        if graph is not None:
            if len(graph) > len(documents) or graph.graph.term_count > documents.rows.words.term_count:
                raise ValueError("the graph is of other documents")
            self.lists = graph.graph
            with nogil:
                self.measure_documents()
            self.sort_by_common_score()

    def __dealloc__(self):
        release(&self.arena)

    cdef int measure_documents(self) except -1 nogil:
        """Fill the arrays by document that depend on the terms' current weights."""
        cdef const IndexGraph* graph = &self.lists
        cdef const CsrRows* words = &self.documents.rows.words
        cdef Py_ssize_t term, row, size = whole_groups(graph.count)
        cdef float* totals = <float*>allocate(&self.arena, 3 * size * sizeof(float))
        cdef float* scales = totals + size
        cdef float* norms = scales + size
        cdef double* squares = <double*>allocate(&self.arena, size * sizeof(double))
        cdef double weight
        cdef int64_t at
        for term in range(0 if self.common.all_terms_common else graph.term_count):
            if graph.terms.starts[term + 1] - graph.terms.starts[term] > graph.common_size:
                for at in range(graph.terms.starts[term], graph.terms.starts[term + 1]):
                    weight = graph.terms.postings[at].value * words.by_term[term]
                    squares[graph.terms.postings[at].document] += weight * weight
        for row in range(graph.count):
            totals[row], scales[row] = self.documents.rows.totals[row], unit_scale(words, row)
            norms[row] = 1 if self.common.all_terms_common else sqrt(squares[row]) * scales[row]
            self.common.highest_norm = max(self.common.highest_norm, norms[row])
            self.common.highest_covered = max(self.common.highest_covered, graph.common_covered[row])
        self.sums.totals, self.sums.scales, self.sums.common_norms = totals, scales, norms
        self.sums.common_covered, self.sums.common_gains = graph.common_covered, graph.common_gains
        return 0

    cdef sort_by_common_score(self):
        cdef Py_ssize_t row, count = self.lists.count
        cdef GraphPosting* falling = <GraphPosting*>allocate(&self.arena, count * sizeof(GraphPosting))
        cdef float[::1] scores = np.empty(count, np.float32)
        cdef const PhraseSums* sums = &self.sums
        cdef double norms
        for row in range(count):
            norms = sums.common_norms[row] * self.common.highest_norm
            scores[row] = common_score(sums, sums.common_covered[row], sums.totals[row], norms)
        cdef const Py_ssize_t[::1] order = np.argsort(scores)
        for row in range(count):
            falling[count - 1 - row] = GraphPosting(order[row], scores[order[row]])
        self.common.falling = falling

    def count_common_matches(self, double threshold):
        """How many documents the common lists alone may lift to `threshold`. Each slows a search."""
        return count_at_least(&self.common, self.lists.count, threshold)

    cdef int open_search(self, PhraseSearch* search, Py_ssize_t query_count, Arena* arena) except -1 nogil:
        cdef const PhraseRows* rows = &self.documents.rows
        cdef Py_ssize_t i, size = whole_groups(self.lists.count), k = search.limits.k
        # Only a small k keeps a query's candidates few.
        cdef Py_ssize_t count = min(query_count, BATCH_QUERIES if 0 < k <= LARGEST_BATCHED_K else 1)
        cdef float* sums = <float*>allocate(arena, 4 * size * sizeof(float))
        cdef PhraseFilter* filter
        search.documents, search.phrase_share, search.word_share = rows, self.phrase_share, self.word_share
        search.graph, search.scores, search.topk.k = &self.lists, sums + 3 * size, k or rows.words.count
        search.found.sizes = <int64_t*>allocate(arena, query_count * sizeof(int64_t))
        search.filters = <PhraseFilter*>allocate(arena, count * sizeof(PhraseFilter))
        search.filter_count = count
        for i in range(count):
            filter = search.filters + i
            filter.lists.graph, filter.lists.all_terms_common = &self.lists, self.common.all_terms_common
            filter.common, filter.sums = &self.common, self.sums
            filter.best = <float*>allocate(arena, highest_count(k) * sizeof(float))
            filter.sums.dots, filter.sums.rare_bounds = sums, sums + size
            filter.sums.common_bounds = sums + 2 * size
        return 0

    def search(self, PhraseDocuments queries not None, limits, Py_ssize_t start, Py_ssize_t stop):
        self.documents.words.check_queries(queries.words, start, stop)
        cdef Py_ssize_t query = start
        cdef double[::1] dense = self.documents.words.borrow_zeros()
        cdef Arena arena = Arena(NULL)
        cdef PhraseSearch search
        memset(&search, 0, sizeof(PhraseSearch))
        search.limits, search.dense = read_limits(limits, len(self.documents)), &dense[0]
        search.queries = &queries.rows
        try:
            with nogil:
                self.open_search(&search, stop - start, &arena)
                while query < stop and search.found.count < HITS_BETWEEN_PAUSES:
                    query += search_batch(&search, query, stop, search.found.sizes + (query - start))
            self.documents.words.spare.append(dense)
            return as_arrays(&search.found, start, query)
        finally:
            free_search(&search)
            release(&arena)
