"""Entry points of the phrase measure. `textsim._fallback.phrase` says what each returns."""

cimport cython
from libc.math cimport pow, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from textsim._kernels.common.arena cimport Arena, allocate, release
from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport reserve, resize
from textsim._kernels.common.simd cimport detect_simd
from textsim._kernels.phrase.bigram_index cimport Documents, Graph, Listing, build_graph, padded, row_of
from textsim._kernels.phrase.candidates cimport Candidate, Reaches, Sieve, Sums, count_reaching, reach
from textsim._kernels.phrase.coverage cimport (
    Matcher,
    earnings,
    find_other_phrases,
    free_matcher,
    length_of,
    set_query,
    shared_earnings,
)
from textsim._kernels.phrase.searcher cimport Search, find_matches, free_search
from textsim._kernels.phrase.sentences cimport (
    LONE,
    TABULATED_ROOTS,
    Row,
    mark_weight,
    may_end_sentence,
    sentence_end,
)
from textsim._kernels.sparse.csr cimport Vectors, unit_scale
from textsim._kernels.text.column cimport Column
from textsim._kernels.text.string_view cimport LATIN1, copy_padded, make_text, padded_size

import numpy as np

cdef enum:
    LONGEST_ROW = 1 << 29  # an automaton's moves are numbered in 32 bits
    WORK_PER_CALL = 20_000_000

cdef int SIMD = detect_simd()
cdef double ROOTS[TABULATED_ROOTS]
cdef uint8_t MAY_END[256]
ROOTS[:] = [pow(length, 0.2) for length in range(TABULATED_ROOTS)]
MAY_END[:] = [may_end_sentence(byte) for byte in range(256)]


def split_sentences(Column column not None):
    cdef Py_ssize_t row, size, at, used = 0, count = 0, room = 0
    cdef Py_ssize_t padding = padded_size(make_text(NULL, 0, LATIN1)), most = padding
    cdef int64_t* ends = NULL
    for row in range(column.count):
        most += padded_size(column.text(row)) - padding
    arrays = np.zeros(column.count + 1, np.int64), np.empty(most, np.uint8)
    cdef int64_t[::1] firsts = arrays[0], offsets
    cdef uint8_t[::1] data = arrays[1]
    try:
        with nogil:
            for row in range(column.count):
                size = copy_padded(column.text(row), &data[used]) if column.text(row).size else 0
                at = 0
                while at < size:
                    allow_interrupt(count)
                    at = sentence_end(&data[used], size, at, MAY_END)
                    reserve(&ends, &room, count + 1, sizeof(int64_t))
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
                allow_interrupt(sentence, 65536)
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
    if size > LONGEST_ROW:
        raise ValueError(f"a document has more than {LONGEST_ROW:,} terms")
    return 0


def shared_runs(const int32_t[::1] row, const int32_t[::1] source):
    cdef Matcher matcher
    cdef Py_ssize_t i, start, length
    cdef double[::1] earned = np.zeros(row.shape[0])
    runs = []
    if not row.shape[0] or not source.shape[0]:
        return runs, earned.base
    check_size(max(row.shape[0], source.shape[0]))
    memset(&matcher, 0, sizeof(Matcher))
    matcher.roots = ROOTS
    try:
        with nogil:
            set_query(&matcher, Row(&source[0], source.shape[0]))
            find_other_phrases(&matcher, Row(&row[0], row.shape[0]))
        for i in range(matcher.phrase_count):
            start, length = matcher.phrases[i].start, length_of(matcher.phrases + i)
            source_end = matcher.query.states[matcher.phrases[i].state].first_end + 1
            runs.append((start, source_end - length, length))
        earnings(&matcher, Row(&row[0], row.shape[0]), &earned[0])
        return runs, earned.base
    finally:
        free_matcher(&matcher)


@cython.final
cdef class Phrased:
    cdef Documents rows
    cdef tuple arrays
    cdef readonly Py_ssize_t count

    def __cinit__(self, sentences, counts, const double[::1] by_count, const double[::1] by_term, squares):
        cdef const int64_t[::1] offsets = sentences[0], entry_offsets = counts[0]
        cdef const int32_t[::1] items = sentences[1], terms = counts[1], tallies = counts[2]
        cdef const double[::1] norms = squares
        cdef Py_ssize_t row, count = offsets.shape[0] - 1
        cdef int64_t start = 0, at
        if not (
            0 <= count <= INT32_MAX
            and count == entry_offsets.shape[0] - 1 == norms.shape[0]
            and offsets[count] <= items.shape[0]
            and entry_offsets[count] <= min(terms.shape[0], tallies.shape[0])
        ):
            raise ValueError("the rows' arrays do not fit together")
        self.count = count
        cdef double[::1] totals = np.zeros(count + 1)
        self.arrays = offsets, entry_offsets, items, terms, tallies, norms, by_count, by_term, totals
        cdef Vectors words = Vectors(
            count, by_term.shape[0], &entry_offsets[0], NULL, NULL, &by_count[0], &by_term[0], NULL
        )
        if entry_offsets[count]:
            words.terms, words.counts = &terms[0], &tallies[0]
        if count:
            words.squares = &norms[0]
        self.rows = Documents(words, &offsets[0], NULL, &totals[0], &ROOTS[0])
        if offsets[count]:
            self.rows.items = &items[0]
        with nogil:
            for row in range(count):
                allow_interrupt(row)
                check_size(offsets[row + 1] - offsets[row])
                for at in range(offsets[row], offsets[row + 1]):
                    if items[at] < LONE:
                        totals[row] += (at - start) * mark_weight(items[at])
                        start = at + 1

    def coverages(self, const int64_t[::1] left, const int64_t[::1] right):
        cdef Matcher matcher
        cdef Py_ssize_t i
        cdef const double* totals = self.rows.totals
        if left.shape[0] != right.shape[0]:
            raise ValueError("left and right differ in length")
        cdef double[::1] result = np.zeros(left.shape[0])
        memset(&matcher, 0, sizeof(Matcher))
        matcher.roots = ROOTS
        try:
            with nogil:
                for i in range(left.shape[0]):
                    allow_interrupt(i)
                    if not (0 <= left[i] < self.count and 0 <= right[i] < self.count):
                        raise IndexError("row out of range")
                    if i == 0 or left[i] != left[i - 1]:
                        set_query(&matcher, row_of(&self.rows, left[i]))
                    result[i] = shared_earnings(&matcher, row_of(&self.rows, right[i]))
                    result[i] /= max(totals[left[i]] + totals[right[i]], 1.0)
        finally:
            free_matcher(&matcher)
        return result.base


@cython.final
cdef class PhraseGraph:
    cdef Graph graph
    cdef Arena arena
    cdef readonly Py_ssize_t count

    def __cinit__(self, Phrased documents not None, int64_t common_size):
        cdef Arena spare = Arena(NULL)
        self.count = documents.count
        try:
            with nogil:
                build_graph(&self.graph, &documents.rows, common_size, &self.arena, &spare)
        finally:
            release(&spare)

    def __dealloc__(self):
        release(&self.arena)


@cython.final
cdef class Index:
    cdef Phrased documents
    cdef PhraseGraph owner
    cdef Graph graph
    cdef Sums sums
    cdef Reaches reaches
    cdef Arena arena
    cdef double phrase_share, word_share

    def __cinit__(self, Phrased documents not None, PhraseGraph graph, mix, bint all_terms_common):
        self.documents, self.owner, self.reaches.all_terms_common = documents, graph, all_terms_common
        self.phrase_share, self.word_share = mix
        self.sums.phrase_share, self.sums.word_share = mix
        if graph is not None:
            if graph.count > documents.count or graph.graph.term_count > documents.rows.words.term_count:
                raise ValueError("the graph is of other documents")
            self.graph = graph.graph
            with nogil:
                self.measure_documents()
            self.order_by_reach()

    def __dealloc__(self):
        release(&self.arena)

    cdef int measure_documents(self) except -1 nogil:
        cdef const Graph* graph = &self.graph
        cdef const Vectors* words = &self.documents.rows.words
        cdef Py_ssize_t term, row, size = padded(graph.count)
        cdef float* totals = <float*>allocate(&self.arena, 3 * size * sizeof(float))
        cdef float* scales = totals + size
        cdef float* norms = scales + size
        cdef double* squares = <double*>allocate(&self.arena, size * sizeof(double))
        cdef double weight
        cdef int64_t at
        for term in range(0 if self.reaches.all_terms_common else graph.term_count):
            if graph.terms.starts[term + 1] - graph.terms.starts[term] > graph.common_size:
                for at in range(graph.terms.starts[term], graph.terms.starts[term + 1]):
                    allow_interrupt(at, 65536)
                    weight = graph.terms.listings[at].value * words.by_term[term]
                    squares[graph.terms.listings[at].document] += weight * weight
        for row in range(graph.count):
            totals[row], scales[row] = self.documents.rows.totals[row], unit_scale(words, row)
            norms[row] = 1 if self.reaches.all_terms_common else sqrt(squares[row]) * scales[row]
            self.reaches.highest_norm = max(self.reaches.highest_norm, norms[row])
            self.reaches.highest_earnings = max(self.reaches.highest_earnings, graph.common_earnings[row])
        self.sums.totals, self.sums.scales, self.sums.common_norms = totals, scales, norms
        self.sums.common_earnings, self.sums.common_gains = graph.common_earnings, graph.common_gains
        return 0

    cdef order_by_reach(self):
        cdef Py_ssize_t row, count = self.graph.count
        cdef Listing* falling = <Listing*>allocate(&self.arena, count * sizeof(Listing))
        cdef float[::1] reaches = np.empty(count, np.float32)
        cdef double norms
        for row in range(count):
            norms = self.sums.common_norms[row] * self.reaches.highest_norm
            reaches[row] = reach(&self.sums, self.graph.common_earnings[row], self.sums.totals[row], norms)
        cdef const Py_ssize_t[::1] order = np.argsort(reaches)
        for row in range(count):
            falling[count - 1 - row] = Listing(order[row], reaches[order[row]])
        self.reaches.falling = falling

    def reaching(self, double score):
        return count_reaching(&self.reaches, self.graph.count, score)

    cdef int open_search(self, Search* search, Py_ssize_t k, Arena* arena) except -1 nogil:
        cdef Sieve* sieve = &search.sieve
        cdef const Documents* rows = &self.documents.rows
        cdef Py_ssize_t size = padded(self.graph.count)
        search.documents, search.phrase_share, search.word_share = rows, self.phrase_share, self.word_share
        search.matcher.roots, search.ranking.k = rows.roots, k or rows.words.count
        search.dense = <double*>allocate(arena, rows.words.term_count * sizeof(double))
        sieve.simd, sieve.graph, sieve.reaches, sieve.sums = SIMD, &self.graph, self.reaches, self.sums
        sieve.k, sieve.best = k, <float*>allocate(arena, 2 * k * sizeof(float))
        sieve.sums.dots = <float*>allocate(arena, 3 * size * sizeof(float))
        sieve.sums.masses, sieve.sums.common_masses = sieve.sums.dots + size, sieve.sums.dots + 2 * size
        resize(&sieve.candidates, (rows.words.count + 8) * sizeof(Candidate))
        return 0

    def search(
        self,
        Phrased queries not None,
        Py_ssize_t start,
        Py_ssize_t stop,
        double threshold,
        Py_ssize_t k,
        str among,
    ):
        cdef Py_ssize_t query = start
        cdef bint later = among == "later", others = among == "others"
        if queries.rows.words.term_count != self.documents.rows.words.term_count:
            raise ValueError("the two sides have different vocabularies")
        if not 0 <= start <= stop <= queries.count:
            raise IndexError("rows out of range")
        cdef int64_t[::1] found = np.zeros(stop - start, np.int64)
        cdef Arena arena = Arena(NULL)
        cdef Search search
        memset(&search, 0, sizeof(Search))
        search.threshold = threshold
        try:
            with nogil:
                self.open_search(&search, k if 0 < k < self.documents.count else 0, &arena)
                while query < stop and search.sieve.work < WORK_PER_CALL:
                    search.sieve.lowest = query + 1 if later else 0
                    search.sieve.itself = query if others else -1
                    found[query - start] = find_matches(&search, &queries.rows, query)
                    query += 1
            return np.arange(start, stop, dtype=np.int64).repeat(found), *hit_arrays(&search), query
        finally:
            free_search(&search)
            release(&arena)


cdef tuple hit_arrays(const Search* search):
    cdef int64_t[::1] documents = np.empty(search.hit_count, np.int64)
    cdef double[::1] scores = np.empty(search.hit_count)
    cdef Py_ssize_t i
    for i in range(search.hit_count):
        documents[i], scores[i] = search.hits[i].position, search.hits[i].score
    return documents.base, scores.base
