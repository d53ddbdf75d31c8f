"""Entry points of the sparse kernels. `textsim._fallback.sparse` specifies those that have a twin."""

from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport Arena, allocate, release
from .blocked_matmul cimport (
    Matmul, MatmulTile, multiply, number_terms, open_candidates, open_tile, raise_floor, resolved_candidates,
)
from .candidates cimport CandidateList
from .csr cimport CsrRows, scatter, squared_norm, weight
from .dense_block cimport GRAM_LANES
from .duplicate_rows cimport count_copies
from .first_floors cimport rank_weights
from .gram_matrix cimport GramCell, GramIndex, GramPanel, build_gram_index, write_panels
from .inverted_index cimport InvertedIndex, build_inverted_index
from .matches cimport ALL, MatchLimits, as_arrays, read_limits
from .measures cimport VectorMeasure, exact_score, least_closeness, measure_named
from .prefix_filter cimport PrefixWork
from .prefix_index cimport MOST_BUCKETS, MOST_PARTS, PrefixIndex, build_part, open_prefix_index
from .quantize cimport SUM_ONE, open_quantized, quantize_row
from .query cimport SparseSearch
from .searcher cimport SparseWorkspace, answer_queries, close_workspace, filter_batch, open_workspace
from .shared_terms cimport SortedRows
from .sparse_gram cimport SparseGramIndex, build_sparse_gram, write_sparse_row
from .tile_index cimport LARGEST_TILE

import numpy as np

cdef enum:  # a row is long from this many entries on, if it also has this many times the mean
    LONG_ROW_ENTRIES = 1024
    LONG_ROW_FACTOR = 8

cdef enum:  # a matrix is sparse if it has more cells than this for each product of two weights
    CELLS_PER_SPARSE_PRODUCT = 6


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
        self.rows = CsrRows(count, by_term.shape[0], &offsets[0], NULL, NULL, &by_count[0], NULL, NULL)
        if by_term.shape[0]:
            self.rows.by_term = &by_term[0]
        if offsets[count]:
            self.rows.terms, self.rows.counts = &terms[0], &counts[0]
        if count:
            self.rows.squares = &squares[0]
        with nogil:
            for row in range(count):
                squares[row] = squared_norm(&self.rows, row)

    def __len__(self):
        return self.rows.count

    @property
    def entry_count(self):
        return self.rows.offsets[self.rows.count]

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

    cdef SortedRows sorted_long_rows(self) except *:
        """Sorted on first use. Such a row can be every query's candidate, and must not be read for each."""
        if self.long_rows is None:
            starts, terms, counts = map(np.asarray, self.arrays[:3])
            sizes = np.diff(starts)
            sizes *= sizes > max(LONG_ROW_ENTRIES, LONG_ROW_FACTOR * self.entry_count // max(len(self), 1))
            spans = [slice(starts[row], starts[row + 1]) for row in np.flatnonzero(sizes)]
            keys = [np.sort(terms[span].astype(np.int64) << 32 | counts[span]) for span in spans]
            long_rows = (np.append(0, np.cumsum(sizes)), np.concatenate(keys)) if keys else ()
            if self.long_rows is None:  # or a thread that ran meanwhile is using its own
                self.long_rows = long_rows
        if not self.long_rows:
            return SortedRows(NULL, NULL)
        cdef const int64_t[::1] offsets = self.long_rows[0], entries = self.long_rows[1]
        return SortedRows(&offsets[0], &entries[0])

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
    search.long_documents = documents.sorted_long_rows() if indexed else SortedRows(NULL, NULL)
    return 0


def closeness_floor(str measure, double threshold):
    """The closeness that a search for `threshold` prunes by."""
    return least_closeness(measure_named(measure), threshold)


cdef class BlockedMatmul:
    """Every query's candidates, once its tiles have covered all pairs. `SparseSearcher.finish` takes it.

    Among the documents themselves, terms whose `frequencies` are 1 are taken to be in no pair.
    """

    cdef WeightedCsr queries, documents
    cdef int32_t[::1] numbers
    cdef Matmul matmul
    cdef Arena arena
    cdef readonly tuple shape
    cdef Py_ssize_t query_count  # the collector may clear `shape` before `__dealloc__` runs

    def __cinit__(
        self,
        WeightedCsr queries not None,
        WeightedCsr documents not None,
        const int64_t[::1] frequencies,
        const int64_t[::1] common_terms,
        bint fine_columns,
        str measure,
        limits,
    ):
        cdef Matmul* matmul = &self.matmul
        documents.check_queries(queries, 0, 0)
        check_frequencies(documents, frequencies)
        if common_terms.shape[0] > 0xFFFF:
            raise ValueError("there are too many common terms")
        self.queries, self.documents, self.shape = queries, documents, (len(queries), len(documents))
        self.query_count = len(queries)
        describe_search(&matmul.search, queries, documents, measure_named(measure), limits, True)
        if matmul.search.limits.among == ALL:
            smaller = queries if len(queries) < len(documents) else documents
            is_shared = np.zeros(documents.rows.term_count, bool)
            is_shared[smaller.arrays[1][:smaller.entry_count]] = True
        else:
            is_shared = np.asarray(frequencies) > 1
        numbers = np.zeros(documents.rows.term_count, np.int32)
        numbers[common_terms] = ~np.arange(common_terms.shape[0])
        self.numbers = numbers
        matmul.numbers, matmul.common_count = &self.numbers[0], common_terms.shape[0]
        matmul.fine_columns = fine_columns
        cdef const uint8_t[::1] flags = is_shared.view(np.uint8)
        number_terms(matmul, &self.arena, &frequencies[0], &flags[0])
        open_quantized(&matmul.documents, &self.arena, &documents.rows)
        matmul.queries = matmul.documents
        if queries is not documents:
            open_quantized(&matmul.queries, &self.arena, &queries.rows)
        open_candidates(matmul, &self.arena)

    def __dealloc__(self):
        cdef Py_ssize_t row
        for row in range(self.query_count if self.matmul.lists else 0):
            free(self.matmul.lists[row].items)
        release(&self.arena)

    def quantize(self, Py_ssize_t start, Py_ssize_t stop):
        """Prepare these rows of both sides. All must be prepared before a tile is made."""
        cdef const SparseSearch* search = &self.matmul.search
        cdef Py_ssize_t row
        with nogil:
            for row in range(max(start, 0), min(stop, search.documents.count)):
                quantize_row(&self.matmul.documents, search.documents, &self.numbers[0], row)
            if search.queries != search.documents:
                for row in range(max(start, 0), min(stop, search.queries.count)):
                    quantize_row(&self.matmul.queries, search.queries, &self.numbers[0], row)

    def rank_weights(self, uint32_t part, uint32_t parts):
        """Find the heaviest weights of a share of the terms. All rows must be prepared."""
        cdef const Matmul* matmul = &self.matmul
        if part >= parts:
            raise IndexError("part out of range")
        with nogil:
            rank_weights(&matmul.heaviest, &matmul.documents, self.documents.rows.count, part, parts)

    def raise_floors(self, Py_ssize_t start, Py_ssize_t stop):
        """Start some queries from the floors that the ranked weights prove."""
        cdef Py_ssize_t row
        self.documents.check_queries(self.queries, start, stop)
        with nogil:
            for row in range(start, stop):
                raise_floor(&self.matmul, row)

    def unresolved(self):
        """How many queries are left for the searcher's own route."""
        cdef Py_ssize_t row, count = 0
        for row in range(self.queries.rows.count):
            count += resolved_candidates(&self.matmul, row) == NULL
        return count


cdef class ProductTile:
    """The documents of a `BlockedMatmul` from `start` to `stop`. It serves one thread."""

    cdef BlockedMatmul product
    cdef MatmulTile tile
    cdef Arena arena

    def __cinit__(self, BlockedMatmul product not None, Py_ssize_t start, Py_ssize_t stop):
        product.documents.check_queries(product.documents, start, stop)
        if stop - start > LARGEST_TILE:
            raise ValueError("the tile is too large")
        self.product = product
        with nogil:
            open_tile(&self.tile, &self.arena, &product.matmul, start, stop)

    def __dealloc__(self):
        release(&self.arena)

    def multiply(self, Py_ssize_t start, Py_ssize_t stop):
        """Go through some queries, and count their candidates. Concurrent calls may write no list in common.

        Among the documents themselves, a query meets only the later ones.
        """
        cdef Matmul* matmul = &self.product.matmul
        self.product.documents.check_queries(self.product.queries, start, stop)
        with nogil:
            hits = multiply(matmul, &self.tile, start, stop)
        matmul.unseen = max(matmul.unseen, self.tile.unseen * <float>(1.001 / SUM_ONE))
        return hits


cdef class PrefixFilter:
    """The index for one search with a threshold, once each of its `parts` is built.

    Common terms that add under `limit_share` of the threshold's closeness are skipped. Among the documents
    themselves, terms whose `frequencies` are 1 are taken to be in no pair.
    """

    cdef WeightedCsr documents
    cdef object limits
    cdef PrefixIndex index
    cdef Arena arena

    def __cinit__(
        self,
        WeightedCsr documents not None,
        const int64_t[::1] frequencies,
        str measure,
        limits,
        double limit_share,
        Py_ssize_t buckets,
        Py_ssize_t parts,
    ):
        cdef MatchLimits kept = read_limits(limits, documents.rows.count)
        check_frequencies(documents, frequencies)
        if not (64 <= buckets <= MOST_BUCKETS and buckets & (buckets - 1) == 0 and 0 < parts <= MOST_PARTS):
            raise ValueError("there cannot be that many buckets or parts")
        self.documents, self.limits = documents, limits
        self.index.limit = limit_share * least_closeness(measure_named(measure), kept.least)
        self.index.buckets, self.index.part_count = buckets, parts
        open_prefix_index(&self.index, &self.arena, &documents.rows, &frequencies[0], 2 * (kept.among != ALL))

    def __dealloc__(self):
        cdef Py_ssize_t part
        for part in range(self.index.part_count):
            release(&self.index.parts[part].arena)
        release(&self.arena)

    def build(self, Py_ssize_t part):
        cdef Arena temporary = Arena(NULL)
        if not 0 <= part < self.index.part_count:
            raise IndexError("part out of range")
        try:
            with nogil:
                build_part(&self.index, &self.index.parts[part], &temporary, &self.documents.rows)
        finally:
            release(&temporary)


cdef class SparseSearcher:
    """Beyond its twin, it takes a `route`: "scan", "inverted_index", or "prefix_filter" with its `prefixes`.

    `work` counts what a typical query does on the route, for `textsim.documents.scorers.costs`. A prefix
    filter has that only after `sample`.
    """

    cdef WeightedCsr documents
    cdef VectorMeasure measure
    cdef InvertedIndex inverted
    cdef PrefixFilter prefixes
    cdef Arena arena
    cdef readonly str route
    cdef readonly dict work

    def __cinit__(
        self, WeightedCsr documents not None, str measure, str route="scan", PrefixFilter prefixes=None
    ):
        cdef const CsrRows* rows = &documents.rows
        cdef double count = max(rows.count, 1)
        self.documents, self.route, self.prefixes = documents, route, prefixes
        self.measure = measure_named(measure)
        if route == "scan":
            self.work = {"query": 1, "document": count, "entry": rows.offsets[rows.count]}
        elif route == "inverted_index":
            with nogil:
                build_inverted_index(&self.inverted, &self.arena, rows)
            self.work = {"query": 1, "document": count, "posting": self.inverted.list_pairs / count}
            self.work["column_entry"] = self.inverted.column_entries
        elif prefixes is None or prefixes.documents is not documents:
            raise ValueError("the prefix filter is of other documents")

    def __dealloc__(self):
        release(&self.arena)

    def sample(self, WeightedCsr queries not None, limits, Py_ssize_t step):
        """Set `work` to the prefix filter's mean over every `step`-th query."""
        cdef SparseWorkspace space
        cdef CandidateList* found
        cdef Py_ssize_t row, candidates = 0, count = 0
        self.describe(&space, queries, limits)
        try:
            open_workspace(&space, 1)
            for row in range(min(step, queries.rows.count) // 2, queries.rows.count, step):
                filter_batch(&space, row, row + 1, &found)
                candidates, count = candidates + found.count, count + 1
        finally:
            close_workspace(&space)
        cdef PrefixWork work = space.prefix_space.work
        totals = {
            "lookup": work.lookups,
            "posting": work.postings,
            "hit": work.hits,
            "hit_bucket": work.hits * self.prefixes.index.buckets,
            "candidate_entry": candidates * self.documents.entry_count / max(len(self.documents), 1),
        }
        self.work = {"query": 1} | {unit: total / max(count, 1) for unit, total in totals.items()}

    def search(self, WeightedCsr queries not None, limits, Py_ssize_t start, Py_ssize_t stop):
        return self.answer(queries, NULL, limits, start, stop)

    def finish(self, BlockedMatmul matmul not None, limits, Py_ssize_t start, Py_ssize_t stop):
        """`search` for the queries of `matmul`, from its candidates where it has resolved them."""
        if matmul.documents is not self.documents:
            raise ValueError("the product is of other documents")
        return self.answer(matmul.queries, &matmul.matmul, limits, start, stop)

    cdef describe(self, SparseWorkspace* space, WeightedCsr queries, limits):
        self.documents.check_queries(queries, 0, 0)
        memset(space, 0, sizeof(SparseWorkspace))
        describe_search(&space.search, queries, self.documents, self.measure, limits, self.route != "scan")
        space.inverted = &self.inverted if self.inverted.lists else NULL
        if self.prefixes is not None:
            if limits != self.prefixes.limits:
                raise ValueError("this was prepared for other limits")
            space.prefixes = &self.prefixes.index

    cdef answer(self, WeightedCsr queries, const Matmul* matmul, limits, Py_ssize_t start, Py_ssize_t stop):
        self.documents.check_queries(queries, start, stop)
        cdef SparseWorkspace space
        self.describe(&space, queries, limits)
        cdef double[::1] dense = self.documents.borrow_zeros()
        space.dense, space.matmul = &dense[0], matmul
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
    cdef SparseGramIndex sparse_index  # in its place, if `is_sparse`
    cdef bint is_sparse
    cdef Arena arena

    def __cinit__(self, WeightedCsr documents not None, str measure, const int64_t[::1] frequencies):
        check_frequencies(documents, frequencies)
        self.documents, self.measure = documents, measure_named(measure)
        cdef double count = documents.rows.count, products = 0
        cdef Py_ssize_t term
        with nogil:
            for term in range(documents.rows.term_count):
                products += <double>frequencies[term] * (frequencies[term] - 1)
            self.is_sparse = products * CELLS_PER_SPARSE_PRODUCT < count * count
            if self.is_sparse:
                build_sparse_gram(&self.sparse_index, &self.arena, &documents.rows)
            else:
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
        cdef double* sums
        cdef Py_ssize_t row
        panel.measure, panel.dense = self.measure, &dense[0]
        panel.rows, panel.index = &self.documents.rows, &self.index
        try:
            with nogil:
                if self.is_sparse:
                    sums = <double*>allocate(&arena, panel.rows.count * sizeof(double))
                    for row in range(start, stop):
                        write_sparse_row(
                            self.measure, &self.sparse_index, panel.rows, row, sums, panel.dense, &out[row, 0]
                        )
                else:
                    write_panels(&panel, &arena, start, stop, &out[0, 0])
        finally:
            release(&arena)
        self.documents.spare.append(dense)
