"""The exact dot products of up to 16 queries at once, where their candidates are much the same.

The queries' weights form a block, a query a lane, and each document is read once. The sums are correctly
rounded, so they equal those of `dot` to the last bit.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.memory cimport reserve, zeroed
from .candidates cimport CandidateList
from .csr cimport CsrRows, weight
from .dense_block cimport EXACT_LANES, BlockEntry, exact_dots
from .query cimport SparseSearch
from .shared_terms cimport sorted_size

cdef enum:
    DOTS_PER_DOCUMENT = 3  # a document in all the lanes costs about as much as this many single dots
    DOTS_PER_BLOCK = 64  # and so does making the block
    FEWEST_SHARED = 24  # candidates in a mean list; shorter lists seldom overlap, unless documents are few


cdef struct BatchedDots:  # starts as zeros
    int32_t* slot_of  # by document: where it is in `documents`, counting from 1; or 0
    int32_t* documents  # shape (count,): the candidates of any of the queries
    double* products  # shape (count + 1, EXACT_LANES)
    double* block  # shape (the queries' distinct terms + 1, EXACT_LANES)
    BlockEntry* entries  # one document's, for the terms in the block
    Py_ssize_t count, document_capacity, product_capacity, block_capacity, entry_capacity


cdef inline void free_batched_dots(BatchedDots* self) noexcept nogil:
    free(self.slot_of)
    free(self.documents)
    free(self.products)
    free(self.block)
    free(self.entries)


cdef inline bint gather_documents(
    BatchedDots* self, const SparseSearch* search, CandidateList** lists, Py_ssize_t lanes
) except -1 nogil:
    """Give a slot to each document on the lists, and tell whether sharing the work pays."""
    cdef Py_ssize_t lane, i, total = 0
    cdef int32_t document
    for i in range(self.count):
        self.slot_of[self.documents[i]] = 0
    self.count = 0
    for lane in range(lanes):
        total += lists[lane].count
    if lanes <= DOTS_PER_DOCUMENT or total < DOTS_PER_BLOCK:
        return False
    if total < FEWEST_SHARED * lanes and total < search.documents.count:
        return False
    if not self.slot_of:
        self.slot_of = <int32_t*>zeroed(search.documents.count, sizeof(int32_t))
    reserve(&self.documents, &self.document_capacity, min(total, search.documents.count), sizeof(int32_t))
    total = 0
    for lane in range(lanes):
        for i in range(lists[lane].count):
            if lists[lane].items[i].upper > 0:
                document, total = lists[lane].items[i].document, total + 1
                if not self.slot_of[document]:
                    if sorted_size(&search.long_documents, document):  # too long to read for each batch
                        return False
                    self.documents[self.count] = document
                    self.count += 1
                    self.slot_of[document] = <int32_t>self.count
    return total >= DOTS_PER_DOCUMENT * self.count + DOTS_PER_BLOCK


cdef inline int multiply_documents(
    BatchedDots* self, const SparseSearch* search, Py_ssize_t first, Py_ssize_t lanes, int64_t* places
) except -1 nogil:
    """Take the gathered documents' dot products with the queries from `first` on.

    places: work array of shape (term_count,), all zero on entry and on return.
    """
    cdef const CsrRows* queries = search.queries
    cdef const CsrRows* rows = search.documents
    cdef int64_t entry, place, start = queries.offsets[first], stop = queries.offsets[first + lanes]
    cdef Py_ssize_t lane, i, row, count, size = EXACT_LANES  # place 0 stands for a term that no query has
    cdef double largest = 0
    reserve(&self.products, &self.product_capacity, (self.count + 1) * EXACT_LANES, sizeof(double))
    reserve(&self.entries, &self.entry_capacity, stop - start + 1, sizeof(BlockEntry))
    for entry in range(start, stop):
        if not places[queries.terms[entry]]:
            places[queries.terms[entry]], size = size, size + EXACT_LANES
    reserve(&self.block, &self.block_capacity, size, sizeof(double))
    memset(self.block, 0, size * sizeof(double))
    for lane in range(lanes):
        largest = max(largest, queries.squares[first + lane])
        for entry in range(queries.offsets[first + lane], queries.offsets[first + lane + 1]):
            self.block[places[queries.terms[entry]] + lane] = weight(queries, entry)
    for i in range(self.count):
        row, count = self.documents[i], 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            place = places[rows.terms[entry]]
            self.entries[count] = BlockEntry(place, weight(rows, entry))
            count += place > 0
        exact_dots(self.entries, self.entries + count, self.block,
                   2 * sqrt(largest * rows.squares[row]) + 1, self.products + (i + 1) * EXACT_LANES)
    for entry in range(start, stop):
        places[queries.terms[entry]] = 0
    return 0


cdef inline double batched_dot(const BatchedDots* self, Py_ssize_t document, Py_ssize_t lane) noexcept nogil:
    return self.products[<Py_ssize_t>self.slot_of[document] * EXACT_LANES + lane]
