"""The Gram matrix of the documents' unit vectors, as scores: in float64, a panel of 32 rows at a time.

A panel's rare terms are added from posting lists. Its common ones form a dense block that multiplies each
earlier document. Each pair is summed once and written twice, so the matrix is symmetric to the last bit.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from ..common.arena cimport Arena, allocate
from ..common.simd cimport prefetch
from .csr cimport CsrRows, scatter, unit_scale, weight
from .dense_block cimport GRAM_LANES, LINE_LANES, BlockEntry, add_block_product
from .measures cimport COSINE, VectorMeasure, closeness, exact_score, score_of

cdef enum:
    GRAM_COMMON_ONE_IN = 20  # a term that one in this many documents has is common
    TRANSPOSED_ROWS = 8  # documents whose scores are written to the panel's own rows together


cdef fused GramCell:
    float
    double


cdef struct EarlierPostings:  # the part of a term's list that comes before one row's own posting
    int64_t start, own


cdef struct GramIndex:
    Py_ssize_t block_size  # GRAM_LANES for each common term
    int32_t* documents  # the posting lists of the rare terms that documents share, each ascending
    double* weights  # by posting, at unit length
    int64_t* span_offsets  # by row, into `spans`
    EarlierPostings* spans
    int64_t* common_offsets  # by row, into `common`
    BlockEntry* common
    double* norms  # by row


cdef struct GramPanel:
    VectorMeasure measure
    const CsrRows* rows
    const GramIndex* index
    double* dense  # work array of shape (term_count,), all zero between uses
    Py_ssize_t first, lanes  # its first row, and how many it has
    double* block  # shape (common terms, GRAM_LANES)
    double* sums  # shape (GRAM_LANES / LINE_LANES, documents, LINE_LANES)
    int64_t stride  # of the first axis of `sums`


cdef inline double nearly_one() noexcept nogil:
    """The cosine of equal documents passes this, whatever was rounded."""
    return 1 - 2e-13


cdef inline bint is_magnified(double close) noexcept nogil:
    """Whether a closeness is so near 1 that the Euclidean measure's root magnifies rounding errors."""
    return close > 0.999


cdef inline int build_gram_index(
    GramIndex* index, Arena* arena, const CsrRows* rows, const int64_t* frequencies
) except -1 nogil:
    # By term: its list so far, or the complement of its place in the block; zeros if only one row has it.
    cdef EarlierPostings* lists = <EarlierPostings*>allocate(arena, rows.term_count * sizeof(EarlierPostings))
    cdef EarlierPostings* span
    cdef Py_ssize_t row, term
    cdef int64_t entry, rare = 1, common = 0
    cdef double scale
    for term in range(rows.term_count):
        if frequencies[term] * GRAM_COMMON_ONE_IN > max(rows.count, GRAM_COMMON_ONE_IN):
            lists[term].start = ~index.block_size
            index.block_size += GRAM_LANES
            common += frequencies[term]
        elif frequencies[term] > 1:
            lists[term] = EarlierPostings(rare, rare)
            rare += frequencies[term]
    index.documents = <int32_t*>allocate(arena, rare * sizeof(int32_t))
    index.weights = <double*>allocate(arena, rare * sizeof(double))
    index.span_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    index.spans = <EarlierPostings*>allocate(arena, rare * sizeof(EarlierPostings))
    index.common_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    index.common = <BlockEntry*>allocate(arena, common * sizeof(BlockEntry))
    index.norms = <double*>allocate(arena, rows.count * sizeof(double))
    rare = common = 0
    for row in range(rows.count):
        scale, index.norms[row] = unit_scale(rows, row), sqrt(rows.squares[row])
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            prefetch(lists + rows.terms[entry])
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            span = lists + rows.terms[entry]
            if span.start < 0:
                index.common[common] = BlockEntry(~span.start, weight(rows, entry) * scale)
                common += 1
            elif span.start:
                index.documents[span.own], index.weights[span.own] = <int32_t>row, weight(rows, entry) * scale
                index.spans[rare] = span[0]
                rare += span.own > span.start
                span.own += 1
        index.span_offsets[row + 1], index.common_offsets[row + 1] = rare, common
    return 0


cdef inline void add_lane(const GramPanel* panel, Py_ssize_t lane) noexcept nogil:
    """Put a row's common terms in the block, and add its rare ones to its sums with the earlier rows."""
    cdef const GramIndex* index = panel.index
    cdef const int32_t* documents = index.documents
    cdef const double* weights = index.weights
    cdef Py_ssize_t row = panel.first + lane, i
    cdef double* sums = panel.sums + lane // LINE_LANES * panel.stride + lane % LINE_LANES
    cdef const EarlierPostings* spans = index.spans + index.span_offsets[row]
    cdef Py_ssize_t count = index.span_offsets[row + 1] - index.span_offsets[row]
    cdef int64_t at
    cdef double unit
    for i in range(index.common_offsets[row], index.common_offsets[row + 1]):
        panel.block[index.common[i].place + lane] = index.common[i].weight
    for i in range(count):
        prefetch(documents + spans[i].start)
        prefetch(weights + spans[i].start)
        prefetch(weights + spans[i].own)
    for i in range(count):
        unit = weights[spans[i].own]
        for at in range(spans[i].start, spans[i].own):
            sums[<Py_ssize_t>documents[at] * LINE_LANES] += unit * weights[at]


cdef inline void apply_measure(const GramPanel* panel, Py_ssize_t document, double* cosines) noexcept nogil:
    """Turn a document's cosines with the panel into scores."""
    cdef const CsrRows* rows = panel.rows
    cdef double square = rows.squares[document], norm = panel.index.norms[document], close
    cdef Py_ssize_t lane, row
    cdef bint is_scattered = False
    for lane in range(panel.lanes if square else 0):
        row = panel.first + lane
        close = closeness(
            panel.measure, cosines[lane] * (norm * panel.index.norms[row]), square, rows.squares[row]
        )
        if not is_magnified(close):
            cosines[lane] = score_of(panel.measure, close)
            continue
        if not is_scattered:
            scatter(rows, document, panel.dense, 1)
            is_scattered = True
        cosines[lane] = exact_score(panel.measure, panel.dense, square, rows, row)
    if is_scattered:
        scatter(rows, document, panel.dense, 0)


cdef inline void score_document(const GramPanel* panel, Py_ssize_t document, double* scores) noexcept nogil:
    cdef const GramIndex* index = panel.index
    cdef const int64_t* offsets = index.common_offsets + document
    add_block_product(index.common + offsets[0], index.common + offsets[1], panel.block,
                      panel.sums + document * LINE_LANES, panel.stride, nearly_one(), scores)
    if panel.measure != COSINE:
        apply_measure(panel, document, scores)


cdef inline void write_tile(const GramPanel* panel, Py_ssize_t tile, GramCell* out) noexcept nogil:
    """Write the panel's scores with the documents from `tile` on, to both sides of the diagonal."""
    cdef double scores[TRANSPOSED_ROWS][GRAM_LANES]
    cdef Py_ssize_t size = panel.rows.count, lanes = panel.lanes, i, lane
    cdef GramCell* cells
    for i in range(TRANSPOSED_ROWS):
        cells = out + (tile + i) * size + panel.first
        if tile + TRANSPOSED_ROWS < panel.first:  # these rows left the cache long ago
            for lane in range(GRAM_LANES // LINE_LANES + 1):
                prefetch(cells + TRANSPOSED_ROWS * size + lane * LINE_LANES)
        score_document(panel, tile + i, scores[i])
        if GramCell is double and lanes == GRAM_LANES:
            memcpy(cells, scores[i], GRAM_LANES * sizeof(double))
        else:
            for lane in range(lanes):
                cells[lane] = <GramCell>scores[i][lane]
    for lane in range(lanes):
        cells = out + (panel.first + lane) * size + tile
        prefetch(cells + min(3 * TRANSPOSED_ROWS, size - tile))
        for i in range(0, 8, 4):
            cells[i], cells[i + 1] = <GramCell>scores[i][lane], <GramCell>scores[i + 1][lane]
            cells[i + 2], cells[i + 3] = <GramCell>scores[i + 2][lane], <GramCell>scores[i + 3][lane]


cdef inline void write_panel(const GramPanel* panel, GramCell* out) noexcept nogil:
    """Write the scores of the panel's rows with each other and with all earlier ones."""
    cdef double scores[GRAM_LANES]
    cdef Py_ssize_t size = panel.rows.count, stop = panel.first + panel.lanes, row, column
    memset(panel.block, 0, panel.index.block_size * sizeof(double))
    for row in range(panel.lanes):
        if row % LINE_LANES == 0:  # only now, which leaves them in the cache
            memset(panel.sums + row // LINE_LANES * panel.stride, 0, stop * LINE_LANES * sizeof(double))
        add_lane(panel, row)
    for column in range(panel.first // TRANSPOSED_ROWS):
        write_tile(panel, column * TRANSPOSED_ROWS, out)
    for column in range(panel.first, stop):
        score_document(panel, column, scores)
        out[column * size + column] = panel.rows.squares[column] > 0
        for row in range(column + 1, stop):
            out[row * size + column] = out[column * size + row] = <GramCell>scores[row - panel.first]


cdef inline int write_panels(
    GramPanel* panel, Arena* arena, Py_ssize_t start, Py_ssize_t stop, GramCell* out
) except -1 nogil:
    panel.stride = (stop | 1) * LINE_LANES  # an odd number of cache lines, so that lines do not collide
    panel.sums = <double*>allocate(arena, panel.stride * (GRAM_LANES // LINE_LANES) * sizeof(double))
    panel.block = <double*>allocate(arena, panel.index.block_size * sizeof(double))
    panel.first = start
    while panel.first < stop:
        panel.lanes = min(stop - panel.first, <Py_ssize_t>GRAM_LANES)
        write_panel(panel, out)
        panel.first += panel.lanes
    return 0
