"""The dense matrix of documents' scores, summed in float64 from unit vectors, a band of 32 rows at a time.

A band's rare terms are added from posting lists. Its common ones form a block that multiplies each earlier
document. Each pair is summed once and written twice, so the matrix is symmetric to the last bit.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from textsim._kernels.common.arena cimport Arena, allocate
from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.sparse.csr cimport (
    Formula,
    Vectors,
    closeness,
    exact_score,
    score_of,
    spread,
    unit_scale,
    weight,
)
from textsim._kernels.sparse.dense_block cimport LINE_LANES, MATRIX_LANES, Factor, add_factors

cdef enum:
    COMMON_SHARE = 14  # a term that one in this many documents has is common
    TILE = 8  # documents whose scores are written to the band's own rows together


cdef fused Cell:
    float
    double


cdef struct Span:  # the part of a term's list that comes before one row
    int64_t start, own


cdef struct Terms:
    Py_ssize_t block_size
    int32_t* documents  # the lists of the rare terms that documents share, each rising
    double* weights
    int64_t* span_offsets  # by row
    Span* spans
    int64_t* factor_offsets  # by row
    Factor* factors  # of the common terms
    double* norms


cdef struct Band:
    int simd
    Formula formula
    const Vectors* rows
    const Terms* terms
    double* dense  # a zero a term
    Py_ssize_t first, lanes
    double* block
    double* sums  # by line of lanes, document and lane
    int64_t stride


cdef inline double list_terms(
    Terms* terms, Arena* arena, const Vectors* rows, const int64_t* frequencies
) except -1 nogil:
    """Sort the terms into common and rare ones, and return an estimate of the last row's nanoseconds."""
    # By term: its list so far, or the complement of its place in the block; zeros if only one row has it.
    cdef Span* lists = <Span*>allocate(arena, rows.term_count * sizeof(Span))
    cdef Span* span
    cdef Py_ssize_t row, term
    cdef int64_t entry, rare = 1, common = 0
    cdef double scale, cost = 4.0 * rows.count + 100
    for term in range(rows.term_count):
        if frequencies[term] * COMMON_SHARE > max(rows.count, COMMON_SHARE):
            lists[term].start = ~terms.block_size
            terms.block_size += MATRIX_LANES
            common += frequencies[term]
        elif frequencies[term] > 1:
            lists[term] = Span(rare, rare)
            rare += frequencies[term]
            cost += <double>frequencies[term] * frequencies[term] / rows.count
    terms.documents = <int32_t*>allocate(arena, rare * sizeof(int32_t))
    terms.weights = <double*>allocate(arena, rare * sizeof(double))
    terms.span_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    terms.spans = <Span*>allocate(arena, rare * sizeof(Span))
    terms.factor_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    terms.factors = <Factor*>allocate(arena, common * sizeof(Factor))
    terms.norms = <double*>allocate(arena, rows.count * sizeof(double))
    rare = common = 0
    for row in range(rows.count):
        allow_interrupt(row)
        scale, terms.norms[row] = unit_scale(rows, row), sqrt(rows.squares[row])
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            prefetch(lists + rows.terms[entry])
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            span = lists + rows.terms[entry]
            if span.start < 0:
                terms.factors[common] = Factor(~span.start, weight(rows, entry) * scale)
                common += 1
            elif span.start:
                terms.documents[span.own], terms.weights[span.own] = <int32_t>row, weight(rows, entry) * scale
                terms.spans[rare] = span[0]
                rare += span.own > span.start
                span.own += 1
        terms.span_offsets[row + 1], terms.factor_offsets[row + 1] = rare, common
    return cost + common / 16.0


cdef inline int open_band(Band* band, Arena* arena, Py_ssize_t stop) except -1 nogil:
    """Make room for the bands that end by row `stop`."""
    band.stride = (stop | 1) * LINE_LANES  # an odd number of cache lines, so that lines do not collide
    band.sums = <double*>allocate(arena, band.stride * (MATRIX_LANES // LINE_LANES) * sizeof(double))
    band.block = <double*>allocate(arena, band.terms.block_size * sizeof(double))
    return 0


cdef inline void add_lane(const Band* band, Py_ssize_t lane) noexcept nogil:
    """Put a row's common terms in the block, and add its rare ones to its sums with the earlier rows."""
    cdef const Terms* terms = band.terms
    cdef const int32_t* documents = terms.documents
    cdef const double* weights = terms.weights
    cdef Py_ssize_t row = band.first + lane, i, first, second
    cdef double* sums = band.sums + lane // LINE_LANES * band.stride + lane % LINE_LANES
    cdef const Span* spans = terms.spans + terms.span_offsets[row]
    cdef Py_ssize_t count = terms.span_offsets[row + 1] - terms.span_offsets[row]
    cdef int64_t at, own
    cdef double unit
    for i in range(terms.factor_offsets[row], terms.factor_offsets[row + 1]):
        band.block[terms.factors[i].place + lane] = terms.factors[i].weight
    for i in range(count):
        prefetch(documents + spans[i].start)
        prefetch(weights + spans[i].start)
        prefetch(weights + spans[i].own)
    for i in range(count):
        at, own = spans[i].start, spans[i].own
        unit = weights[own]
        while at + 1 < own:
            first, second = documents[at], documents[at + 1]
            sums[first * LINE_LANES] += unit * weights[at]
            sums[second * LINE_LANES] += unit * weights[at + 1]
            at += 2
        first = documents[at]  # for an even count this is the row itself, whose sum is not used
        sums[first * LINE_LANES] += unit * weights[at]


cdef inline void apply_formula(const Band* band, Py_ssize_t document, double* cosines) noexcept nogil:
    cdef const Vectors* rows = band.rows
    cdef double square = rows.squares[document], norm = band.terms.norms[document], close
    cdef Py_ssize_t lane, row
    cdef bint is_spread = False
    for lane in range(band.lanes if square else 0):
        row = band.first + lane
        close = closeness(
            &band.formula, cosines[lane] * (norm * band.terms.norms[row]), square, rows.squares[row]
        )
        if close <= 0.999:  # nearer 1, a square root magnifies rounding
            cosines[lane] = score_of(&band.formula, close)
            continue
        if not is_spread:
            spread(rows, document, band.dense, 1)
            is_spread = True
        cosines[lane] = exact_score(&band.formula, band.dense, square, rows, row)
    if is_spread:
        spread(rows, document, band.dense, 0)


cdef inline void score_document(const Band* band, Py_ssize_t document, double* scores) noexcept nogil:
    cdef double NEARLY_ONE = 1 - 2e-13  # equal documents pass this, whatever was rounded
    cdef const Terms* terms = band.terms
    add_factors(
        band.simd,
        terms.factors + terms.factor_offsets[document],
        terms.factors + terms.factor_offsets[document + 1],
        band.block,
        band.sums + document * LINE_LANES,
        band.stride,
        NEARLY_ONE,
        scores,
    )
    if not band.formula.geometric:
        apply_formula(band, document, scores)


cdef inline void write_tile(const Band* band, Py_ssize_t tile, Cell* out) noexcept nogil:
    cdef double scores[TILE][MATRIX_LANES]
    cdef Py_ssize_t size = band.rows.count, lanes = band.lanes, i, lane
    cdef Cell* cells
    for i in range(TILE):
        cells = out + (tile + i) * size + band.first
        if tile + TILE < band.first:  # these rows left the cache long ago
            for lane in range(MATRIX_LANES // LINE_LANES + 1):
                prefetch(cells + TILE * size + lane * LINE_LANES)
        score_document(band, tile + i, scores[i])
        if Cell is double and lanes == MATRIX_LANES:
            memcpy(cells, scores[i], MATRIX_LANES * sizeof(double))
        else:
            for lane in range(lanes):
                cells[lane] = <Cell>scores[i][lane]
    for lane in range(lanes):
        cells = out + (band.first + lane) * size + tile
        prefetch(cells + min(3 * TILE, size - tile))
        for i in range(0, 8, 4):
            cells[i], cells[i + 1] = <Cell>scores[i][lane], <Cell>scores[i + 1][lane]
            cells[i + 2], cells[i + 3] = <Cell>scores[i + 2][lane], <Cell>scores[i + 3][lane]


cdef inline void write_band(const Band* band, Cell* out) noexcept nogil:
    """Write the scores of the band's rows with each other and with all earlier ones."""
    cdef double scores[MATRIX_LANES]
    cdef Py_ssize_t size = band.rows.count, stop = band.first + band.lanes, row, column
    memset(band.block, 0, band.terms.block_size * sizeof(double))
    for row in range(band.lanes):
        if row % LINE_LANES == 0:  # only now, which leaves them in the cache
            memset(band.sums + row // LINE_LANES * band.stride, 0, stop * LINE_LANES * sizeof(double))
        add_lane(band, row)
    for column in range(band.first // TILE):
        write_tile(band, column * TILE, out)
    for column in range(band.first, stop):
        score_document(band, column, scores)
        out[column * size + column] = band.rows.squares[column] > 0
        for row in range(column + 1, stop):
            out[row * size + column] = out[column * size + row] = <Cell>scores[row - band.first]
