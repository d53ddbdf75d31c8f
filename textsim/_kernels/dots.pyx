"""Entry points of the sparse dot products. `textsim._fallback.dots` says what each returns."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.memory cimport reserve
from textsim._kernels.postings cimport (
    RARITIES, Entry, Posting, Postings, allow_interrupt, choose_cuts, fill_postings, fingerprint, same_row
)
from textsim._kernels.score_rows cimport Cell, Transposed, fill_row, transpose
from textsim._kernels.shortlist cimport Match, sort_matches
from textsim._kernels.simd cimport detect_simd
from textsim._kernels.sweep cimport Query, Sweep, consider, look_up_terms, sweep_tile
from textsim._kernels.vectors cimport Formula, Vectors, dot, exact_score, spread, square, weight

import os
import numpy as np

cdef int SIMD = detect_simd()

cdef enum:
    BATCH = 128  # queries that share a tile while it is in the cache
    ALIGNMENT = 64


cdef void* address(const uint8_t[::1] memory):
    return <void*>&memory[0] if memory.shape[0] else NULL


cdef void* allocate(list owner, Py_ssize_t size) except NULL:
    """Aligned zeros that last as long as `owner`."""
    owner.append(np.zeros(size + ALIGNMENT, np.uint8))
    cdef char* start = <char*>address(owner[len(owner) - 1])
    return start + -(<size_t>start) % ALIGNMENT


cdef Formula read_formula(formula):
    return Formula(formula[0], formula[1], formula[2], formula[3])


@cython.final
cdef class Weighted:
    cdef Vectors rows
    cdef readonly object squares
    cdef object arrays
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
        self.squares, self.arrays, self.spare = np.empty(count), (offsets, terms, counts, by_count, by_term), []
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
                scores[i] = exact_score(&measure, &dense[0], queries.rows.squares[left[i]], &self.rows, right[i])
                if i == count - 1 or left[i] != left[i + 1]:
                    spread(&queries.rows, left[i], &dense[0], 0)
        self.spare.append(dense)
        return result

    cdef object borrow(self):
        try:
            return self.spare.pop()
        except IndexError:
            return np.zeros(self.rows.term_count)

    cdef check(self, Weighted queries, Py_ssize_t start, Py_ssize_t stop):
        if queries.rows.term_count != self.rows.term_count:
            raise ValueError("the two sides have different vocabularies")
        if not 0 <= start <= stop <= queries.rows.count:
            raise IndexError("rows out of range")


cdef struct Results:
    Match* matches
    Py_ssize_t count, capacity
    Match* spare
    Py_ssize_t spare_capacity


cdef Py_ssize_t settle(
    const Sweep* sweep, const Query* query, const double* dense, double threshold, Results* results
) except -1 nogil:
    """Score a query's shortlist exactly, append its matches in order, and return their number."""
    cdef Py_ssize_t i, count = 0, listed = query.shortlist.count
    cdef Match match
    reserve(&results.spare, &results.spare_capacity, 2 * listed, sizeof(Match))
    for i in range(listed):
        if query.shortlist.candidates[i].most >= query.shortlist.floor:
            match = Match(0, query.shortlist.candidates[i].document)
            if query.shortlist.candidates[i].most > 0:
                match.score = exact_score(&sweep.formula, dense, query.square, sweep.documents, match.document)
            results.spare[count] = match
            count += match.score >= threshold
    cdef const Match* ordered = sort_matches(results.spare, results.spare + listed, count) if count else NULL
    count = min(count, query.shortlist.k or count)
    reserve(&results.matches, &results.capacity, results.count + count, sizeof(Match))
    for i in range(count):
        results.matches[results.count + i] = ordered[i]
    results.count += count
    return count


@cython.final
cdef class Index:
    cdef Weighted documents
    cdef Postings index
    cdef list memory
    cdef double floor
    cdef readonly double cost

    def __cinit__(self, Weighted documents not None, frequencies=None, double floor=0):
        cdef const Vectors* rows = &documents.rows
        self.documents, self.memory, self.floor = documents, [], floor
        self.index.entries = <Entry*>allocate(self.memory, rows.count * sizeof(Entry))
        self.cost = 200 + 2.0 * rows.offsets[rows.count] + 10 * rows.count
        if frequencies is not None:
            self.invert(frequencies)
            self.count_copies()

    cdef invert(self, frequencies):
        cdef const Vectors* rows = &self.documents.rows
        if len(frequencies) != rows.term_count:
            raise ValueError("there must be a frequency for each term")
        rarity = 4 * np.log2(np.float32(frequencies.max() + 1) / (frequencies + 1).astype(np.float32))
        self.memory.append(np.minimum(rarity, RARITIES - 1).astype(np.uint8))
        self.index.rarity = <const uint8_t*>address(self.memory[len(self.memory) - 1])
        self.index.limit = float(os.environ.get("ALPHA", 0.8)) * self.floor
        cdef int64_t[::1] sizes = np.zeros(rows.term_count, np.int64)
        with nogil:
            choose_cuts(&self.index, rows, &sizes[0])

        self.index.column_of = <int32_t*>allocate(self.memory, rows.term_count * sizeof(int32_t))
        self.index.starts = <int64_t*>allocate(self.memory, rows.term_count * sizeof(int64_t))
        cdef int64_t dense_size = max(rows.count // int(os.environ.get("DENSE", 24)), 16), end = 0
        cdef double listed = 0, in_columns = 0
        cdef const int64_t[::1] uses = frequencies
        cdef Py_ssize_t term
        for term in range(rows.term_count):
            self.index.column_of[term] = -1
            if sizes[term] > dense_size:
                self.index.column_of[term] = self.index.column_count
                self.index.column_count += 1
                in_columns += uses[term]
            elif sizes[term]:  # empty lists share the first end mark
                listed += <double>sizes[term] * uses[term]
                end += sizes[term] + 1
                self.index.starts[term] = end
        self.cost = 200 + rows.count / 8.0 + in_columns / 40 + listed / max(frequencies.max(), rows.count, 1)
        self.index.tile = min(int(os.environ.get("TILE", 4096)) if self.index.column_count else 32768, (rows.count + 64) // 64 * 64)
        cdef Py_ssize_t padded = (rows.count + self.index.tile - 1) // self.index.tile * self.index.tile
        self.index.columns = <uint32_t*>allocate(self.memory, padded * self.index.column_count * 2)
        self.index.lists = <Posting*>allocate(self.memory, (end + 1) * sizeof(Posting))
        with nogil:
            fill_postings(&self.index, rows)

    cdef count_copies(self):
        cdef const Vectors* rows = &self.documents.rows
        cdef uint64_t[::1] prints = np.empty(rows.count, np.uint64)
        cdef Py_ssize_t i
        with nogil:
            for i in range(rows.count):
                prints[i] = fingerprint(rows, i)
        cdef const Py_ssize_t[::1] order = np.argsort(prints, kind="stable")
        with nogil:
            for i in range(1, rows.count):
                if prints[order[i]] == prints[order[i - 1]] and same_row(rows, order[i], order[i - 1]):
                    self.index.entries[order[i]].copies = self.index.entries[order[i - 1]].copies + 1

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
    ):
        self.documents.check(queries, start, stop)
        if floor < self.floor:
            raise ValueError("this index was built for a higher threshold")
        cdef list memory = []
        cdef const Vectors* rows = &queries.rows
        cdef Py_ssize_t slots = min(stop - start, <Py_ssize_t>BATCH), first = start, i, j, at = 0
        cdef bint later = among == "later", others = among == "others"
        k = 0 if k >= self.documents.rows.count else k
        cdef float* sums = <float*>allocate(memory, (self.index.tile + slots * k) * sizeof(float))
        cdef Sweep sweep = Sweep(SIMD, &self.index, &self.documents.rows, read_formula(formula), sums)
        cdef Query* batch = <Query*>allocate(memory, slots * sizeof(Query))
        cdef int64_t* found = <int64_t*>allocate(memory, (stop - start) * sizeof(int64_t))
        cdef double[::1] dense = self.documents.borrow()
        cdef Results results = Results(NULL, 0, 0, NULL, 0)
        cdef int64_t[::1] left, right
        cdef double[::1] scores
        cdef Query* query
        try:
            with nogil:
                while first < stop:
                    for i in range(min(slots, stop - first)):
                        query = batch + i
                        query.lowest, query.itself = first + i + 1 if later else 0, first + i if others else -1
                        query.size = rows.offsets[first + i + 1] - rows.offsets[first + i]
                        query.square, query.slack = rows.squares[first + i], (query.size + 16) * 1.2e-7
                        query.shortlist.count, query.shortlist.floor, query.shortlist.k = 0, floor, k
                        query.shortlist.best = sums + self.index.tile + i * k
                        for j in range(k):
                            query.shortlist.best[j] = 0
                    self.shortlist(&sweep, batch, min(slots, stop - first), rows, first, &dense[0])
                    for i in range(min(slots, stop - first)):
                        if batch[i].shortlist.count:
                            spread(rows, first + i, &dense[0], 1)
                            found[first + i - start] = settle(&sweep, batch + i, &dense[0], threshold, &results)
                            spread(rows, first + i, &dense[0], 0)
                    first += slots
            self.documents.spare.append(dense)
            arrays = np.empty(results.count, np.int64), np.empty(results.count, np.int64), np.empty(results.count)
            left, right, scores = arrays
            with nogil:
                for i in range(stop - start):
                    for j in range(at, at + found[i]):
                        left[j], right[j], scores[j] = start + i, results.matches[j].document, results.matches[j].score
                    at += found[i]
            return arrays
        finally:
            free(results.matches)
            free(results.spare)
            for i in range(slots):
                free(batch[i].terms)
                free(batch[i].shortlist.candidates)

    cdef int shortlist(
        self, const Sweep* sweep, Query* batch, Py_ssize_t count, const Vectors* rows, Py_ssize_t first, double* dense
    ) except -1 nogil:
        cdef const Vectors* documents = sweep.documents
        cdef Py_ssize_t i, document
        cdef double product
        if self.index.lists == NULL:
            for i in range(count):
                spread(rows, first + i, dense, 1)
                for document in range(batch[i].lowest, documents.count):
                    product = dot(dense, documents, document)
                    if product > 0:
                        product /= sqrt(batch[i].square * documents.squares[document])
                    consider(sweep, batch + i, document, <float>product)
                spread(rows, first + i, dense, 0)
            return 0
        for i in range(count):
            look_up_terms(batch + i, &self.index, rows, first + i)
        document = (documents.count + self.index.tile - 1) // self.index.tile * self.index.tile
        while document > batch[0].lowest:
            document -= self.index.tile
            for i in range(count):
                if batch[i].lowest < document + self.index.tile:
                    sweep_tile(sweep, batch + i, document)
        return 0


@cython.final
cdef class Matrix:
    cdef Weighted documents
    cdef Transposed terms
    cdef list memory
    cdef readonly double cost

    def __cinit__(self, Weighted documents not None, const int64_t[::1] frequencies):
        cdef const Vectors* rows = &documents.rows
        cdef Py_ssize_t term, column_count = 0, end = 0
        if frequencies.shape[0] != rows.term_count:
            raise ValueError("there must be a frequency for each term")
        self.documents, self.memory, self.cost = documents, [], 3.0 * rows.count + 100
        self.terms.starts = <int64_t*>allocate(self.memory, (rows.term_count + 1) * sizeof(int64_t))
        self.terms.column_of = <int32_t*>allocate(self.memory, rows.term_count * sizeof(int32_t))
        for term in range(rows.term_count):
            self.terms.starts[term + 1] = end
            self.terms.column_of[term] = -1
            self.cost += <double>frequencies[term] * frequencies[term] / max(rows.count, 1)
            if frequencies[term] * 4 > rows.count:
                self.terms.column_of[term] = column_count
                column_count += 1
            else:
                end += frequencies[term]
        self.terms.documents = <int32_t*>allocate(self.memory, end * sizeof(int32_t))
        self.terms.weights = <double*>allocate(self.memory, end * sizeof(double))
        self.terms.columns = <double*>allocate(self.memory, column_count * rows.count * sizeof(double))
        self.terms.norms = <double*>allocate(self.memory, rows.count * sizeof(double))
        with nogil:
            transpose(&self.terms, rows)

    def fill(self, out, Py_ssize_t start, Py_ssize_t stop, formula):
        self.documents.check(self.documents, start, stop)
        if out.shape != (self.documents.rows.count,) * 2:
            raise ValueError("the matrix has the wrong shape")
        if out.dtype == np.float32:
            fill_rows[float](self, out, start, stop, read_formula(formula))
        else:
            fill_rows[double](self, out, start, stop, read_formula(formula))


cdef fill_rows(Matrix matrix, Cell[:, ::1] out, Py_ssize_t start, Py_ssize_t stop, Formula formula):
    cdef const Vectors* rows = &matrix.documents.rows
    cdef list memory = []
    cdef double* sums = <double*>allocate(memory, rows.count * sizeof(double))
    cdef int32_t[::1] order = np.empty(rows.term_count, np.int32)
    cdef double[::1] dense = matrix.documents.borrow()
    cdef Py_ssize_t row
    with nogil:
        for row in range(start, stop):
            fill_row(SIMD, &matrix.terms, rows, &formula, row, &dense[0], &order[0], sums, &out[row, 0])
    matrix.documents.spare.append(dense)
