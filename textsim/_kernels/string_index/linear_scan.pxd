"""The route that needs no tables: for few choices, few queries, or a threshold that rules out few.

The choices are read a part at a time. Lengths and signatures give each pair a ceiling, and only pairs whose
ceiling reaches the query's bar are scored, the most promising first. Once that rules out too few, the
remaining queries are left to a matrix of all their scores.

Invariant: a pair is passed over only if `upper_bounds.h` shows that it cannot beat the query's bar.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport ensure_capacity
from textsim._kernels.common.simd cimport SIMD_SCALAR
from textsim._kernels.distance.metrics cimport JARO_WINKLER, similarity, span
from textsim._kernels.string_index.cost_model cimport matrix_share, signatures_pay
from textsim._kernels.string_index.distinct cimport decode_to, first_position, room_to_decode
from textsim._kernels.string_index.query cimport Query, offer
from textsim._kernels.string_index.signature cimport signature_of
from textsim._kernels.string_index.verify cimport Scan, score_text
from textsim._kernels.text.column cimport Column
from textsim._kernels.text.string_view cimport MISSING, Text, point_at


cdef extern from "string_index/upper_bounds.h" nogil:
    enum:
        OUTLINED

    ctypedef struct Outlines:
        uint32_t* low
        uint32_t* high
        uint32_t* initial
        float* length

    void find_ceilings(
        int level, int measure, float most_edits, Outlines* query, Outlines* choices, int count, float* out
    )

cdef enum:
    PART = 1024
    # A matrix has no limit on the edits, and no lanes for longer strings.
    LONGEST_MATRIX_CHOICE = 4096
    LONGEST_MATRIX_QUERY = 1024
    LONGEST_JARO_QUERY = 256
    FEWEST_CELLS = 200
    MOST_CELLS = 1 << 16
    FULL_LANES = 256
    FEW_COLUMNS = 16
    TRUSTED_PARTS = 7  # once a whole part has gone to the matrix, so many more do without a trial

cdef struct Part:
    Py_ssize_t start, count, longest, characters
    bint is_outlined
    bint is_signed  # if not, all signatures are 0
    Text* texts
    Outlines* outlines
    float* ceilings  # these two are for one query
    uint16_t* hopeful


cdef inline void outline(Outlines* outlines, size_t i, Text text, bint is_signed) noexcept nogil:
    cdef uint64_t signature = signature_of(text) if is_signed else 0
    outlines += i // OUTLINED
    i %= OUTLINED
    outlines.low[i], outlines.high[i] = <uint32_t>signature, signature >> 32
    outlines.initial[i] = point_at(text, 0) if text.size else 0
    outlines.length[i] = text.size


cdef inline int read_rows(Scan* scan, Part* part, Column column) except -1 nogil:
    cdef Py_ssize_t i, points = 0
    cdef uint32_t* decoded
    column.texts(part.start, part.count, part.texts)
    for i in range(part.count):
        points += room_to_decode(part.texts + i, scan.workspace)
    if points:
        decoded = <uint32_t*>ensure_capacity(&scan.decoded, points * sizeof(uint32_t))
        for i in range(part.count):
            decoded = decode_to(decoded, part.texts + i, scan.workspace)
    return 0


cdef inline bint read_next_part(Scan* scan, Part* part, Column column) except -1 nogil:
    """Read the catalog's items if there is one, or else the column's rows. Return False at the end."""
    cdef Py_ssize_t i, start = part.start + part.count
    cdef Py_ssize_t count = min((column.count if scan.choices == NULL else scan.choices.count) - start, PART)
    if not count:
        return False
    cdef Py_ssize_t groups = (count + OUTLINED - 1) // OUTLINED, places = groups * OUTLINED
    part.start, part.count, part.longest, part.characters = start, count, 0, 0
    part.texts = <Text*>ensure_capacity(&scan.part, groups * sizeof(Outlines) + places * (sizeof(Text) + 4 + 2))
    part.outlines = <Outlines*>(part.texts + places)
    part.ceilings = <float*>(part.outlines + groups)
    part.hopeful = <uint16_t*>(part.ceilings + places)
    if scan.choices == NULL:
        read_rows(scan, part, column)
    else:
        part.texts = scan.choices.texts + start
    for i in range(count):
        part.longest = max(part.longest, part.texts[i].size)
        part.characters += part.texts[i].size
    part.is_outlined = False
    return True


cdef inline int outline_part(Scan* scan, Part* part, int queries) except -1 nogil:
    cdef Py_ssize_t i, length = part.characters // part.count
    part.is_outlined = True
    part.is_signed = signatures_pay(scan.goals.threshold, scan.goals.k, queries, length)
    memset(part.outlines + (part.count - 1) // OUTLINED, 0, sizeof(Outlines))
    for i in range(part.count):
        outline(part.outlines, i, part.texts[i], part.is_signed)
        poll_interrupt(&scan.workspace.work, 8 + part.texts[i].size)
    return 0


cdef inline int score_in_part(Scan* scan, Query* query, const Part* part, Py_ssize_t i) except -1 nogil:
    cdef Text text = part.texts[i]
    if text.kind == MISSING:
        return 0
    cdef double edits = span(scan.goals.measure, query.text.size, text.size) * (1 - query.ranking.kth_best.score)
    return score_text(scan, query, part.start + i, text, min(<Py_ssize_t>edits + 1, scan.goals.max_distance))


cdef inline Py_ssize_t search_part(Scan* scan, Query* query, const Part* part, double most) except -2 nogil:
    """Return how many pairs had to be scored; or -1, having scored none, if they would pass `most`."""
    cdef Outlines own
    cdef float* ceilings = part.ceilings
    cdef uint16_t* hopeful = part.hopeful
    cdef float top = -1, least = query.ranking.kth_best.score
    cdef Py_ssize_t i, best = 0, count = 0, scored = 0
    outline(&own, 0, query.text, part.is_signed)
    find_ceilings(
        scan.level, scan.goals.measure, scan.goals.max_distance, &own, part.outlines, part.count, ceilings
    )
    poll_interrupt(&scan.workspace.work, part.count + query.text.size)
    for i in range(max(query.after + 1 - part.start, 0) if scan.choices == NULL else 0, part.count):
        hopeful[count] = i
        count += ceilings[i] >= least
    # Until a query has its k best, the first good match rules out most of the others.
    if count > most and (count <= query.ranking.k or query.ranking.count == query.ranking.k):
        return -1
    if count > query.ranking.k:
        for i in range(count):
            if ceilings[hopeful[i]] > top:
                best, top = i, ceilings[hopeful[i]]
        hopeful[0], hopeful[best] = hopeful[best], hopeful[0]
    for i in hopeful[:count]:
        if ceilings[i] >= query.ranking.kth_best.score:
            score_in_part(scan, query, part, i)
            scored += 1
    return scored


cdef inline int search_while_it_pays(
    Scan* scan, Query** queries, int count, Part* part, bint has_matrix
) except -1 nogil:
    """Search for the first queries until a matrix would be quicker, and return how many."""
    # A near copy may yet raise the bar of a search for the best, and so may a limit on the edits.
    cdef Py_ssize_t length = part.characters // part.count
    cdef double score = 1 if scan.goals.k <= 2 or scan.goals.max_distance < length else scan.goals.threshold
    cdef double allowed = part.count * matrix_share(score, count, part.count, length)
    cdef double most_credit = 2 * part.count + 16, credit = most_credit / 8 * min(count - 1, 8) / 8
    cdef int done = 0
    cdef Py_ssize_t scored
    if not part.is_outlined:
        outline_part(scan, part, count)
    while done < count and credit >= 0:
        credit += allowed
        scored = search_part(scan, queries[done], part, credit if has_matrix else part.count)
        if scored < 0:
            break
        credit, done = min(credit - scored, most_credit), done + 1
    return done


cdef inline int matrix_group(const Scan* scan, Query** queries, int count, const Part* part) noexcept nogil:
    """Return how many of the first queries, which are in order of length, to score in one matrix."""
    cdef int longest = LONGEST_JARO_QUERY if scan.goals.measure == JARO_WINKLER else LONGEST_MATRIX_QUERY
    cdef int size = min(count, max(MOST_CELLS // part.count, <Py_ssize_t>FULL_LANES))
    if scan.level == SIMD_SCALAR or part.longest > LONGEST_MATRIX_CHOICE:
        return 0
    while size and queries[size - 1].text.size > longest:
        size -= 1
    return size if size * part.count >= FEWEST_CELLS else 0


cdef inline int offer_scores(
    Scan* scan, Query* query, const Part* part, const double* scores
) except -1 nogil:
    cdef Py_ssize_t i, n, m = query.text.size, edits = scan.goals.max_distance
    cdef int measure = scan.goals.measure
    cdef double score, least = query.ranking.kth_best.score
    cdef const Text* texts = part.texts
    if query.ranking.k == 1 and edits >= m + part.longest:
        # Finding the best score first saves a mispredicted branch for each better one on the way.
        for i in range(part.count):
            least = max(scores[i] if texts[i].kind != MISSING else 0, least)
    for i in range(part.count):
        score = scores[i]
        if score >= least and texts[i].kind != MISSING:
            n = texts[i].size
            if edits >= span(measure, m, n) or score >= similarity(measure, edits, m, n):
                offer(query, scan.choices, part.start + i, score)
                least = max(least, query.ranking.kth_best.score)
    return poll_interrupt(&scan.workspace.work, part.count * (4 + m // 4))


cdef inline int score_all(
    Scan* scan, Column asked, Column column, Query** queries, int count, const Part* part
) except -1 with gil:
    import numpy as np

    from textsim._kernels.pairwise.pairwise import rows_by_length, score_matrix
    from textsim.strings.metrics import METRICS

    cdef int64_t[::1] positions = np.empty(max(count, part.count), np.int64)
    cdef Py_ssize_t i
    for i in range(count):
        positions[i] = queries[i].position
    down = asked.take(positions.base[:count])
    if scan.choices == NULL:
        across = column.part(part.start, part.start + part.count)
    else:
        for i in range(part.count):
            positions[i] = first_position(scan.choices, part.start + i)
        across = column.take(positions.base[:part.count])
    cdef const double[:, ::1] scores = np.empty((count, part.count))
    matrix = scores.base
    # The lanes hold rows. Jaro-Winkler needs them full; otherwise a row costs more to prepare than a column.
    if count < part.count if scan.goals.measure == JARO_WINKLER else part.count < FEW_COLUMNS:
        down, across, matrix = across, down, matrix.T
    metric = list(METRICS.values())[scan.goals.measure]
    score_matrix(metric, True, down, rows_by_length(down, len(down)), across, 0, len(across), matrix)
    with nogil:
        for i in range(count):
            offer_scores(scan, queries[i], part, &scores[i, 0])
    return 0


cdef inline bint are_settled(const Scan* scan, Query** queries, int count) noexcept nogil:
    """Tell whether each query has k equal strings. The rows to come would lose the tie."""
    cdef int i
    for i in range(count):
        if queries[i].ranking.count < queries[i].ranking.k or queries[i].ranking.kth_best.score < 1:
            return False
    return scan.choices == NULL


cdef inline int search_plainly(
    Scan* scan, Column asked, Column column, Query** queries, int count
) except -1 nogil:
    cdef Part part
    cdef int done, size, trusted = 0
    part.start = part.count = 0
    while not are_settled(scan, queries, count) and read_next_part(scan, &part, column):
        if trusted:
            done, trusted = 0, trusted - 1
        else:
            size = matrix_group(scan, queries, count, &part)
            done = search_while_it_pays(scan, queries, count, &part, size > 0)
            trusted = 0 if done else TRUSTED_PARTS
        while done < count:
            size = matrix_group(scan, queries + done, count - done, &part)
            if size:
                score_all(scan, asked, column, queries + done, size, &part)
            done += size or search_while_it_pays(scan, queries + done, count - done, &part, False)
    return 0
