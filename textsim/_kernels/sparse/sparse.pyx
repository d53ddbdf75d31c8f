"""Entry points of the sparse kernels. `textsim._fallback.sparse` specifies those that have a twin."""

from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport Arena, release
from .blocked_matmul cimport Matmul, PostingRange, multiply, open_candidates, resolved_candidates
from .csr cimport CsrRows, scatter, squared_norm, weight
from .dense_block cimport GRAM_LANES
from .duplicate_rows cimport count_copies
from .gram_matrix cimport GramCell, GramIndex, GramPanel, build_gram_index, write_panels
from .inverted_index cimport InvertedIndex, build_inverted_index
from .matches cimport ALL, as_arrays, read_limits
from .measures cimport VectorMeasure, exact_score, least_closeness, measure_named
from .prefix_filter cimport RARITIES, PrefixEntries, PrefixIndex, build_prefix_index
from .quantize cimport quantize
from .query cimport SparseSearch
from .searcher cimport SparseWorkspace, answer_queries, close_workspace, open_workspace

import numpy as np

# The prefix filter's limit over the floor. A higher one shortens the lists, but lets more documents through.
cdef double PREFIX_LIMIT = 0.88


cdef class WeightedCsr:
    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] terms,
        const int32_t[::1] counts,
        const double[::1] by_count,
        const double[::1] by_term,
    ):
        cdef Py_ssize_t count = offsets.shape[0] - 1, row
        if not 0 <= count <= INT32_MAX or offsets[count] > min(terms.shape[0], counts.shape[0]):
            raise ValueError("the rows' arrays do not fit together")
        self.squares, self.spare = np.empty(count), []
        self.arrays = offsets, terms, counts, by_count, by_term
        cdef double[::1] squares = self.squares
        self.rows = CsrRows(count, by_term.shape[0], &offsets[0], NULL, NULL, &by_count[0], &by_term[0], NULL)
        if offsets[count]:
            self.rows.terms, self.rows.counts = &terms[0], &counts[0]
        if count:
            self.rows.squares = &squares[0]
        with nogil:
            for row in range(count):
                squares[row] = squared_norm(&self.rows, row)

    def __len__(self):
        return self.rows.count

    def weights(self, bint unit):
        cdef Py_ssize_t row
        cdef int64_t entry
        cdef double norm
        cdef double[::1] weights = np.empty(self.rows.offsets[self.rows.count])
        with nogil:
            for row in range(self.rows.count):
                norm = sqrt(self.rows.squares[row]) if unit else 1
                for entry in range(self.rows.offsets[row], self.rows.offsets[row + 1]):
                    weights[entry] = weight(&self.rows, entry) / norm
        return weights.base

    def scores(self, const int64_t[::1] left, const int64_t[::1] right, str measure):
        cdef VectorMeasure code = measure_named(measure)
        cdef const CsrRows* rows = &self.rows
        cdef Py_ssize_t i, count = left.shape[0]
        if right.shape[0] != count:
            raise ValueError("left and right differ in length")
        cdef double[::1] scores = np.empty(count), dense = self.borrow_zeros()
        with nogil:
            for i in range(count):
                if not (0 <= left[i] < rows.count and 0 <= right[i] < rows.count):
                    raise IndexError("row out of range")
                if i == 0 or left[i] != left[i - 1]:
                    scatter(rows, left[i], &dense[0], 1)
                scores[i] = exact_score(code, &dense[0], rows.squares[left[i]], rows, right[i])
                if i == count - 1 or left[i] != left[i + 1]:
                    scatter(rows, left[i], &dense[0], 0)
        self.spare.append(dense)
        return scores.base

    cdef object borrow_zeros(self):
        """A work array, which goes back to `spare` only if its user finishes and leaves it all zero."""
        try:
            return self.spare.pop()
        except IndexError:
            return np.zeros(self.rows.term_count)

    cdef const int32_t* copy_counts(self) except NULL:
        """By row: how many earlier rows are the same. Counted on first use."""
        cdef int32_t[::1] latest, copies = self.copies
        if self.copies is None:
            latest = np.full(4 * self.rows.count + 1, -1, np.int32)
            copies = np.empty(self.rows.count + 1, np.int32)
            count_copies(&self.rows, latest, copies)
            if self.copies is None:  # or a thread that ran meanwhile is using its own
                self.copies = copies
            copies = self.copies
        return &copies[0]

    cdef check_queries(self, WeightedCsr queries, Py_ssize_t start, Py_ssize_t stop):
        if queries.rows.term_count != self.rows.term_count:
            raise ValueError("the two sides have different vocabularies")
        if not 0 <= start <= stop <= queries.rows.count:
            raise IndexError("rows out of range")


cdef check_frequencies(WeightedCsr documents, const int64_t[::1] frequencies):
    if frequencies is None or frequencies.shape[0] != documents.rows.term_count:
        raise ValueError("there must be a frequency for each term")


cdef int describe_search(
    SparseSearch* search, WeightedCsr queries, WeightedCsr documents, VectorMeasure measure, limits,
    bint indexed,
) except -1:
    search.measure, search.limits = measure, read_limits(limits, documents.rows.count)
    if search.limits.among != ALL and queries is not documents:
        raise ValueError("the queries must be the documents")
    search.queries, search.documents = &queries.rows, &documents.rows
    search.floor = <float>least_closeness(measure, search.limits.least)
    search.copies = documents.copy_counts() if indexed and search.limits.k else NULL
    return 0


def closeness_floor(str measure, double threshold):
    """The closeness that a search for `threshold` prunes by."""
    return least_closeness(measure_named(measure), threshold)


cdef class BlockedMatmul:
    """Every query's candidates, once `multiply` has covered all pairs. `SparseSearcher.finish` takes it."""

    cdef WeightedCsr queries, documents
    cdef Matmul matmul
    cdef Arena arena

    def __cinit__(
        self,
        WeightedCsr queries not None,
        WeightedCsr documents not None,
        const int64_t[::1] common_terms,
        str measure,
        limits,
    ):
        cdef Matmul* matmul = &self.matmul
        cdef Py_ssize_t columns = common_terms.shape[0]
        documents.check_queries(queries, 0, 0)
        if columns > 0xFFFF:
            raise ValueError("there are too many common terms")
        numbers = np.full(documents.rows.term_count, -1, np.int32)
        numbers[common_terms] = np.arange(columns)
        cdef const int32_t[::1] column_of = numbers
        self.queries, self.documents, matmul.column_count = queries, documents, columns
        describe_search(&matmul.search, queries, documents, measure_named(measure), limits, True)
        with nogil:
            quantize(&matmul.documents, &self.arena, matmul.search.documents, &column_of[0], columns)
            matmul.queries = matmul.documents
            if matmul.search.queries != matmul.search.documents:
                quantize(&matmul.queries, &self.arena, matmul.search.queries, &column_of[0], columns)
            open_candidates(matmul, &self.arena)

    def __dealloc__(self):
        cdef Py_ssize_t slot
        for slot in range(self.matmul.queries.count if self.matmul.lists else 0):
            free(self.matmul.lists[slot].items)
        release(&self.arena)

    def multiply(self, Py_ssize_t query_start, Py_ssize_t query_stop, Py_ssize_t start, Py_ssize_t stop):
        """Go through a block of pairs, and count the candidates. Concurrent calls may share no query."""
        self.documents.check_queries(self.queries, query_start, query_stop)
        self.documents.check_queries(self.documents, start, stop)
        cdef Arena arena = Arena(NULL)
        cdef double[::1] zeros = self.documents.borrow_zeros()
        cdef PostingRange* ranges = <PostingRange*>&zeros[0]
        try:
            with nogil:
                hits = multiply(&self.matmul, &arena, ranges, query_start, query_stop, start, stop)
        finally:
            release(&arena)
        self.documents.spare.append(zeros)
        return hits

    def unresolved(self):
        """How many queries are left for the searcher's own route."""
        cdef Py_ssize_t row, count = 0
        for row in range(self.matmul.queries.count):
            count += resolved_candidates(&self.matmul, row) == NULL
        return count


cdef class SparseSearcher:
    """Beyond its twin, it takes a `route`: "scan", "inverted_index" or "prefix_filter".

    The last needs the terms' `frequencies`, and serves only searches for `threshold` or more. `work` counts
    what a typical query does on the route, for `textsim.documents.scorers.costs`.
    """

    cdef WeightedCsr documents
    cdef VectorMeasure measure
    cdef InvertedIndex inverted
    cdef PrefixIndex prefixes
    cdef Arena arena
    cdef const uint8_t[::1] rarity
    cdef double threshold
    cdef readonly str route
    cdef readonly dict work

    def __cinit__(
        self,
        WeightedCsr documents not None,
        str measure,
        str route="scan",
        const int64_t[::1] frequencies=None,
        double threshold=0,
    ):
        cdef const CsrRows* rows = &documents.rows
        cdef double count = max(rows.count, 1)
        self.documents, self.route, self.threshold = documents, route, threshold
        self.measure = measure_named(measure)
        if route == "scan":
            self.work = {"query": 1, "document": count, "entry": rows.offsets[rows.count]}
        elif route == "inverted_index":
            with nogil:
                build_inverted_index(&self.inverted, &self.arena, rows)
            self.work = {"query": 1, "document": count, "posting": self.inverted.list_pairs / count}
            self.work["column_entry"] = self.inverted.column_entries
        else:
            check_frequencies(documents, frequencies)
            self.index_prefixes(np.asarray(frequencies))
            self.work = {"query": 1, "posting": self.prefixes.list_pairs / count}
            self.work["prefix_term"] = self.prefixes.entries / count

    cdef index_prefixes(self, frequencies):
        cdef Arena temporary = Arena(NULL)
        cdef PrefixEntries entries = PrefixEntries(NULL, 0, 0)
        octaves = np.log2(np.float32(frequencies.max() + 2) / (frequencies + 1).astype(np.float32))
        self.rarity = (octaves * ((RARITIES - 1) / octaves.max())).astype(np.uint8)
        self.prefixes.rarity = &self.rarity[0]
        self.prefixes.limit = PREFIX_LIMIT * least_closeness(self.measure, self.threshold)
        try:
            with nogil:
                build_prefix_index(&self.prefixes, &self.arena, &temporary, &entries, &self.documents.rows)
        finally:
            free(entries.items)
            release(&temporary)

    def __dealloc__(self):
        release(&self.arena)

    def search(self, WeightedCsr queries not None, limits, Py_ssize_t start, Py_ssize_t stop):
        return self.answer(queries, NULL, limits, start, stop)

    def finish(self, BlockedMatmul matmul not None, limits, Py_ssize_t start, Py_ssize_t stop):
        """`search` for the queries of `matmul`, from its candidates where it has resolved them."""
        if matmul.documents is not self.documents:
            raise ValueError("the product is of other documents")
        return self.answer(matmul.queries, &matmul.matmul, limits, start, stop)

    cdef answer(self, WeightedCsr queries, const Matmul* matmul, limits, Py_ssize_t start, Py_ssize_t stop):
        self.documents.check_queries(queries, start, stop)
        cdef SparseWorkspace space
        memset(&space, 0, sizeof(SparseWorkspace))
        describe_search(&space.search, queries, self.documents, self.measure, limits, self.route != "scan")
        if limits[0] < self.threshold:
            raise ValueError("this was prepared for a higher threshold")
        cdef double[::1] dense = self.documents.borrow_zeros()
        space.dense, space.matmul = &dense[0], matmul
        space.inverted = &self.inverted if self.inverted.lists else NULL
        space.prefixes = &self.prefixes if self.prefixes.lists else NULL
        try:
            with nogil:
                open_workspace(&space, stop - start)
                stop = answer_queries(&space, start, stop)
            self.documents.spare.append(dense)
            return as_arrays(&space.rescorer.found, start, stop)
        finally:
            close_workspace(&space)


cdef class GramMatrix:
    cdef WeightedCsr documents
    cdef VectorMeasure measure
    cdef GramIndex index
    cdef Arena arena

    def __cinit__(self, WeightedCsr documents not None, str measure, const int64_t[::1] frequencies):
        check_frequencies(documents, frequencies)
        self.documents, self.measure = documents, measure_named(measure)
        with nogil:
            build_gram_index(&self.index, &self.arena, &documents.rows, &frequencies[0])

    def __dealloc__(self):
        release(&self.arena)

    def fill(self, GramCell[:, ::1] out not None, Py_ssize_t start, Py_ssize_t stop):
        self.documents.check_queries(self.documents, start, stop)
        if not out.shape[0] == out.shape[1] == self.documents.rows.count or start % GRAM_LANES:
            raise ValueError("the matrix or the block has the wrong shape")
        cdef double[::1] dense = self.documents.borrow_zeros()
        cdef Arena arena = Arena(NULL)
        cdef GramPanel panel
        panel.measure, panel.dense = self.measure, &dense[0]
        panel.rows, panel.index = &self.documents.rows, &self.index
        try:
            with nogil:
                write_panels(&panel, &arena, start, stop, &out[0, 0])
        finally:
            release(&arena)
        self.documents.spare.append(dense)
