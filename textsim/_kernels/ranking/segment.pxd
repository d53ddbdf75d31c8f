"""A run of a corpus's rows with its own inverted index, and how far that index's weights may be off."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from ..sparse.inverted_index cimport InvertedIndex


cdef struct SegmentIndex:
    Py_ssize_t first, count, term_count  # its rows in the corpus, and the number of its local terms
    const int32_t* vocabulary  # by local term, ascending: the corpus's number; NULL if they are the same
    InvertedIndex inverted
    const int32_t* copies  # by row: how many earlier rows of the segment are the same
    # Only for BM25:
    const int32_t* frequencies  # by local term
    const double* lengths  # by row
    double mean_length  # of the corpus, when this was built
    # Only for the vector measures; see stale_norms.pxd.
    const double* built_idf  # by local term
    const double* built_squares  # by row
    double* least_idf
    double* least_squares
    double least_share  # the least of least_squares / built_squares
    double most_rise  # the highest noted idf, as a multiple of its `built_idf`; at least 1


cdef struct RemovedRows:  # of the corpus; the segments still have them
    const int64_t* rows  # ascending
    Py_ssize_t count


cdef inline bint is_removed(const RemovedRows* removed, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t low = 0, size = removed.count, half
    while size > 1:
        half = size // 2
        low += half if removed.rows[low + half] <= row else 0
        size -= half
    return size and removed.rows[low] == row


cdef inline Py_ssize_t local_term(const SegmentIndex* segment, int32_t term) noexcept nogil:
    """A term's number in the segment, or -1."""
    cdef Py_ssize_t low = 0, size = segment.term_count, half
    if segment.vocabulary == NULL:
        return term if term < size else -1
    while size > 1:
        half = size // 2
        low += half if segment.vocabulary[low + half] <= term else 0
        size -= half
    return low if segment.vocabulary[low] == term else -1


cdef inline const uint32_t* tile_of_column(
    const InvertedIndex* index, Py_ssize_t column, Py_ssize_t first
) noexcept nogil:
    """A column's weights for the tile that starts at row `first`."""
    return index.columns + (first * index.column_count + column * index.tile_size) // 2
