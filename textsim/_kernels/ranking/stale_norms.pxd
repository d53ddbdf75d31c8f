"""Bounds on the norms of a segment's vectors, whose terms' idf changes with every added or removed document.

From above: an idf rises when its frequency falls, which `most_rise` records, and with the number of
documents, by a factor that the caller knows. So does it know how far all have fallen with that number.
From below: `least_squares` holds the squared norms under `least_idf`, and no idf is under `idf_slack` of its
`least_idf`. A term that falls further is written down, in each of its rows. For that its frequency must have
grown by a fixed factor, so the cost for each added entry is constant.
"""

from libc.stdint cimport int32_t

from ..sparse.inverted_index cimport Posting
from ..sparse.term_at_a_time cimport column_weight
from .segment cimport SegmentIndex, local_term, tile_of_column


cdef inline double idf_slack() noexcept nogil:
    return 0.98


cdef inline void lower_square(
    SegmentIndex* segment, Py_ssize_t row, double weight, double loss
) noexcept nogil:
    """Take the share `loss` of one entry's part from a row's bound. `weight` is as the index has it."""
    cdef double built = segment.built_squares[row]
    if weight:  # no weight is below 1, and so no norm is
        segment.least_squares[row] = max(segment.least_squares[row] - weight * weight * built * loss, 1.0)
        segment.least_share = min(segment.least_share, segment.least_squares[row] / built)


cdef inline void note_idf(SegmentIndex* segment, int32_t corpus_term, double idf) noexcept nogil:
    """Keep the bounds true for a term whose frequency has changed."""
    cdef Py_ssize_t term = local_term(segment, corpus_term), row, lane, column
    if term < 0:
        return
    segment.most_rise = max(segment.most_rise, idf / segment.built_idf[term])
    if idf >= idf_slack() * segment.least_idf[term]:
        return
    cdef double before = segment.least_idf[term], built = segment.built_idf[term], weight
    cdef double loss = (before * before - idf * idf) / (built * built) * 1.000001  # a margin for float32
    cdef const Posting* posting = segment.inverted.lists + segment.inverted.starts[term]
    segment.least_idf[term], column = idf, segment.inverted.column_of[term]
    while posting.document >= 0:
        lower_square(segment, posting.document, posting.weight, loss)
        posting += 1
    for row in range(segment.count if column >= 0 else 0):
        lane = row % segment.inverted.tile_size
        weight = column_weight(tile_of_column(&segment.inverted, column, row - lane), lane)
        lower_square(segment, row, weight, loss)
