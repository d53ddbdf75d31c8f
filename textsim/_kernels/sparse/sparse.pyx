"""Entry points of the sparse dot products. `textsim._fallback.sparse` says what each returns."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.arena cimport Arena, release
from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.simd cimport detect_simd
from textsim._kernels.sparse.blocked_matmul cimport (
    Product,
    Segment,
    multiply,
    open_shortlists,
    sure_shortlist,
)
from textsim._kernels.sparse.csr cimport Formula, Vectors, exact_score, spread, square, weight
from textsim._kernels.sparse.dense_block cimport MATRIX_LANES
from textsim._kernels.sparse.duplicate_rows cimport count_copies
from textsim._kernels.sparse.gram_matrix cimport Band, Cell, Terms, list_terms, open_band, write_band
from textsim._kernels.sparse.inverted_index cimport Postings, invert
from textsim._kernels.sparse.prefix_filter cimport RARITIES, Prefixes, RareEntries, list_prefixes
from textsim._kernels.sparse.quantize cimport pack
from textsim._kernels.sparse.query cimport ALL, LATER, OTHERS, Search
from textsim._kernels.sparse.searcher cimport Searcher, answer, close_searcher, open_searcher

import numpy as np

cdef int SIMD = detect_simd()


cdef inline Formula read_formula(formula):
    cdef Formula read
    read.geometric, read.larger, read.jaccard, read.root = formula
    return read


@cython.final
cdef class Weighted:
    cdef Vectors rows
    cdef readonly object squares
    cdef object arrays, copies
    cdef list spare  # arrays of zeros, a weight a term, that no thread is using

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
        self.rows = Vectors(count, by_term.shape[0], &offsets[0], NULL, NULL, &by_count[0], &by_term[0], NULL)
        if offsets[count]:
            self.rows.terms, self.rows.counts = &terms[0], &counts[0]
        if count:
            self.rows.squares = &squares[0]
        with nogil:
            for row in range(count):
                allow_interrupt(row)
                squares[row] = square(&self.rows, row)

    def weights(self, bint unit):
        cdef Py_ssize_t row
        cdef int64_t entry
        cdef double norm
        result = np.empty(self.rows.offsets[self.rows.count])
        cdef double[::1] weights = result
        with nogil:
            for row in range(self.rows.count):
                allow_interrupt(row)
                norm = sqrt(self.rows.squares[row]) if unit else 1
                for entry in range(self.rows.offsets[row], self.rows.offsets[row + 1]):
                    weights[entry] = weight(&self.rows, entry) / norm
        return result

    def scores(self, Weighted queries not None, const int64_t[::1] left, const int64_t[::1] right, formula):
        cdef Formula measure = read_formula(formula)
        cdef Py_ssize_t i, count = left.shape[0]
        self.check(queries, 0, 0)
        if right.shape[0] != count:
            raise ValueError("left and right differ in length")
        result = np.empty(count)
        cdef double[::1] scores = result, dense = self.borrow()
        with nogil:
            for i in range(count):
                if not (0 <= left[i] < queries.rows.count and 0 <= right[i] < self.rows.count):
                    raise IndexError("row out of range")
                if i == 0 or left[i] != left[i - 1]:
                    spread(&queries.rows, left[i], &dense[0], 1)
                scores[i] = exact_score(
                    &measure, &dense[0], queries.rows.squares[left[i]], &self.rows, right[i]
                )
                if i == count - 1 or left[i] != left[i + 1]:
                    spread(&queries.rows, left[i], &dense[0], 0)
        self.spare.append(dense)
        return result

    cdef object borrow(self):
        try:
            return self.spare.pop()
        except IndexError:
            return np.zeros(self.rows.term_count)

    cdef int describe(self, Search* search, Weighted queries, formula, str among, bint copies) except -1:
        if among != "all" and queries is not self:
            raise ValueError("the queries must be the documents")
        search.simd, search.among = SIMD, LATER if among == "later" else OTHERS if among == "others" else ALL
        search.formula, search.queries, search.documents = read_formula(formula), &queries.rows, &self.rows
        search.copies = self.copy_counts() if copies else NULL
        return 0

    cdef const int32_t* copy_counts(self) except NULL:
        cdef int32_t[::1] latest, copies = self.copies
        if self.copies is None:
            latest = np.full(4 * self.rows.count + 1, -1, np.int32)
            copies = np.empty(self.rows.count + 1, np.int32)
            count_copies(&self.rows, latest, copies)
            if self.copies is None:  # or a thread that ran meanwhile is using its own
                self.copies = copies
            copies = self.copies
        return &copies[0]

    cdef check_frequencies(self, frequencies):
        if len(frequencies) != self.rows.term_count:
            raise ValueError("there must be a frequency for each term")
        return frequencies

    cdef check(self, Weighted queries, Py_ssize_t start, Py_ssize_t stop):
        if queries.rows.term_count != self.rows.term_count:
            raise ValueError("the two sides have different vocabularies")
        if not 0 <= start <= stop <= queries.rows.count:
            raise IndexError("rows out of range")


@cython.final
cdef class Shortlists:
    cdef Weighted queries, documents
    cdef Product product
    cdef Arena arena

    def __cinit__(
        self,
        Weighted queries not None,
        Weighted documents not None,
        const int64_t[::1] common_terms,
        formula,
        double floor,
        Py_ssize_t k,
        str among,
    ):
        cdef Product* product = &self.product
        cdef Py_ssize_t columns = common_terms.shape[0]
        documents.check(queries, 0, 0)
        if columns > 0xFFFF:
            raise ValueError("there are too many common terms")
        numbers = np.full(documents.rows.term_count, -1, np.int32)
        numbers[common_terms] = np.arange(columns)
        cdef const int32_t[::1] column_of = numbers
        self.queries, self.documents, product.column_count = queries, documents, columns
        documents.describe(&product.search, queries, formula, among, k > 0)
        with nogil:
            pack(&product.documents, &self.arena, product.search.documents, &column_of[0], columns)
            product.queries = product.documents
            if product.search.queries != product.search.documents:
                pack(&product.queries, &self.arena, product.search.queries, &column_of[0], columns)
            open_shortlists(product, &self.arena, floor, k)

    def __dealloc__(self):
        cdef Py_ssize_t slot
        for slot in range(self.product.queries.count if self.product.shortlists else 0):
            free(self.product.shortlists[slot].candidates)
        release(&self.arena)

    def multiply(self, Py_ssize_t query_start, Py_ssize_t query_stop, Py_ssize_t start, Py_ssize_t stop):
        self.documents.check(self.queries, query_start, query_stop)
        self.documents.check(self.documents, start, stop)
        cdef Arena arena = Arena(NULL)
        cdef double[::1] zeros = self.documents.borrow()
        try:
            with nogil:
                hits = multiply(
                    &self.product, &arena, <Segment*>&zeros[0], query_start, query_stop, start, stop
                )
        finally:
            release(&arena)
        self.documents.spare.append(zeros)
        return hits

    def unsure(self):
        cdef Py_ssize_t row, count = 0
        for row in range(self.product.queries.count):
            count += sure_shortlist(&self.product, row) == NULL
        return count


@cython.final
cdef class Index:
    cdef Weighted documents
    cdef Postings postings
    cdef Prefixes prefixes
    cdef Arena arena
    cdef const uint8_t[::1] rarity
    cdef double floor
    cdef readonly double cost

    def __cinit__(self, Weighted documents not None, frequencies=None, double floor=0):
        cdef const Vectors* rows = &documents.rows
        self.documents, self.floor = documents, floor
        if frequencies is None:
            self.cost = 200 + 2.0 * rows.offsets[rows.count] + 10 * rows.count
        elif floor > 0:
            self.prune(documents.check_frequencies(frequencies))
        else:
            with nogil:
                self.cost = invert(&self.postings, &self.arena, rows)

    cdef prune(self, frequencies):
        cdef const Vectors* rows = &self.documents.rows
        cdef Arena temporary = Arena(NULL)
        cdef RareEntries entries = RareEntries(NULL, 0, 0)
        octaves = np.log2(np.float32(frequencies.max() + 2) / (frequencies + 1).astype(np.float32))
        self.rarity = (octaves * ((RARITIES - 1) / octaves.max())).astype(np.uint8)
        # A limit nearer the floor shortens the walk, but lets more documents through to the next test.
        self.prefixes.rarity, self.prefixes.limit = &self.rarity[0], 0.88 * self.floor
        try:
            with nogil:
                self.cost = list_prefixes(&self.prefixes, &self.arena, &temporary, &entries, rows)
        finally:
            free(entries.items)
            release(&temporary)

    def __dealloc__(self):
        release(&self.arena)

    def search(
        self,
        Weighted queries not None,
        Py_ssize_t start,
        Py_ssize_t stop,
        formula,
        double threshold,
        double floor,
        Py_ssize_t k,
        str among,
        Shortlists ready=None,
    ):
        self.documents.check(queries, start, stop)
        if floor < self.floor or (ready is not None and ready.queries is not queries):
            raise ValueError("this was prepared for another search")
        cdef double[::1] dense = self.documents.borrow()
        cdef Searcher searcher
        memset(&searcher, 0, sizeof(Searcher))
        searcher.product = NULL if ready is None else &ready.product
        searcher.postings = &self.postings if self.postings.lists else NULL
        searcher.prefixes = &self.prefixes if self.prefixes.lists else NULL
        searcher.dense = &dense[0]
        k = 0 if k >= self.documents.rows.count else k
        self.documents.describe(
            &searcher.search, queries, formula, among, k and (searcher.postings or searcher.prefixes)
        )
        try:
            with nogil:
                open_searcher(&searcher, stop - start, k)
                stop = answer(&searcher, start, stop, threshold, <float>floor)
            self.documents.spare.append(dense)
            return as_arrays(&searcher, start, stop)
        finally:
            close_searcher(&searcher)


cdef tuple as_arrays(const Searcher* searcher, Py_ssize_t start, Py_ssize_t stop):
    cdef Py_ssize_t count = searcher.results.count, row, i, at = 0
    arrays = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    cdef int64_t[::1] left = arrays[0], right = arrays[1]
    cdef double[::1] scores = arrays[2]
    for row in range(start, stop):
        for i in range(at, at + searcher.found[row - start]):
            left[i], right[i] = row, searcher.results.hits[i].position
            scores[i] = searcher.results.hits[i].score
        at += searcher.found[row - start]
    return *arrays, stop


@cython.final
cdef class Matrix:
    cdef Weighted documents
    cdef Terms terms
    cdef Arena arena
    cdef readonly double cost

    def __cinit__(self, Weighted documents not None, frequencies):
        cdef const int64_t[::1] uses = documents.check_frequencies(frequencies)
        self.documents = documents
        with nogil:
            self.cost = list_terms(&self.terms, &self.arena, &documents.rows, &uses[0])

    def __dealloc__(self):
        release(&self.arena)

    def fill(self, out, Py_ssize_t start, Py_ssize_t stop, formula):
        self.documents.check(self.documents, start, stop)
        if out.shape != (self.documents.rows.count,) * 2 or start % MATRIX_LANES:
            raise ValueError("the matrix or the block has the wrong shape")
        if out.dtype == np.float32:
            fill_bands[float](self, out, start, stop, read_formula(formula))
        else:
            fill_bands[double](self, out, start, stop, read_formula(formula))


cdef fill_bands(Matrix matrix, Cell[:, ::1] out, Py_ssize_t start, Py_ssize_t stop, Formula formula):
    cdef double[::1] dense = matrix.documents.borrow()
    cdef Band band
    band.simd, band.formula, band.rows, band.terms = SIMD, formula, &matrix.documents.rows, &matrix.terms
    band.dense, band.first = &dense[0], start
    cdef Arena arena = Arena(NULL)
    try:
        with nogil:
            open_band(&band, &arena, stop)
            while band.first < stop:
                band.lanes = min(stop - band.first, <Py_ssize_t>MATRIX_LANES)
                write_band(&band, &out[0, 0])
                band.first += band.lanes
    finally:
        release(&arena)
    matrix.documents.spare.append(dense)
