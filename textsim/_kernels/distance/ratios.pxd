"""The four ratios, each the best of a few indel scores. `_fallback/ratios.py` defines them.

A score starts at 0, and each part raises it in turn. A part is skipped if a bound shows that it cannot.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity, ensure_zeroed
from ..common.simd cimport SIMD_SCALAR, simd_level
from ..text.padded cimport PADDING
from ..text.string_view cimport Text
from .edit_distance cimport distance
from .metrics cimport INDEL
from .seaweed cimport (
    LONGEST_LANE_NEEDLE, SEAWEED_LANES, WHOLE, PartialBatch, add_to_batch, partial_ratio, run_batch, weighted,
)
from .words cimport (
    ALL_FORMS, ONLY_TEXT, UP_TO_ORDERED, Forms, SharedWord, SplitText, find_shared, split_size, split_text,
    unshared_words,
)
from .workspace cimport PIECES_BATCH, SPLIT_PAIR, WORD_SCRATCH, Workspace

cdef enum:
    PARTIAL = 8
    TOKEN_SORT = 9
    TOKEN_SET = 10
    WEIGHTED_RATIO = 11

cdef enum:
    # The weights of WEIGHTED_RATIO's parts, of WHOLE.
    WORDS_WEIGHT = 950
    PARTIAL_WEIGHT = 900
    LOPSIDED_WEIGHT = 600  # in place of that, if one text is over LOPSIDED times as long as the other
    LOPSIDED = 8

cdef enum:
    UNLIMITED_SPAN = 128  # shorter pairs gain nothing from a limit on their distance
    STEPS_PER_PAIR = 16

cdef struct RatioScorer:
    Workspace* workspace
    int code
    PartialBatch* batch  # or NULL. With one, scores are final only after `run_batch`
    double cutoff  # a lower score need only stay lower
    Py_ssize_t common  # the pair has at most this many characters in common, taking all white space as alike


cdef inline bint is_ratio(int code) noexcept nogil:
    return PARTIAL <= code <= WEIGHTED_RATIO


cdef inline Forms forms_for(int code) noexcept nogil:
    return ONLY_TEXT if code == PARTIAL else UP_TO_ORDERED if code == TOKEN_SORT else ALL_FORMS


cdef inline bint may_raise(const RatioScorer* scorer, double bound, const double* score) noexcept nogil:
    return (bound > score[0]) & (bound >= scorer.cutoff)


cdef inline int raise_by_indel(
    const RatioScorer* scorer, Text a, Text b, Py_ssize_t span, int weight, double* score
) except -1 nogil:
    """`span` counts the two texts, and any shared words that were taken out of both."""
    cdef Py_ssize_t limit = PY_SSIZE_T_MAX, gap = max(a.size - b.size, b.size - a.size)
    cdef Py_ssize_t kept = min(span - gap, 2 * scorer.common)
    if may_raise(scorer, weighted(kept, span, weight), score):
        if span > UNLIMITED_SPAN:
            limit = <Py_ssize_t>(span * (1 - max(score[0], scorer.cutoff) * WHOLE / weight)) + 1
        kept = span - distance(scorer.workspace, INDEL, a, b, limit)
        score[0] = max(score[0], weighted(kept, span, weight))
    return 0


cdef inline int raise_by_partial(
    const RatioScorer* scorer, Text a, Text b, bint fit_lanes, int weight, double* score
) except -1 nogil:
    if a.size > b.size:
        a, b = b, a
    cdef Workspace* workspace = scorer.workspace
    cdef PartialBatch* batch = scorer.batch
    cdef Py_ssize_t common = min(scorer.common, a.size)
    cdef bint uses_lanes = fit_lanes and a.size <= LONGEST_LANE_NEEDLE and simd_level() != SIMD_SCALAR
    if not a.size:
        score[0] = max(score[0], weighted(0, b.size, weight))
    elif not may_raise(scorer, weighted(2 * common, a.size + common, weight), score):
        pass
    elif uses_lanes and batch != NULL:
        add_to_batch(workspace, batch, a, b, 1, weight, score)
        if a.size == b.size:
            add_to_batch(workspace, batch, b, a, 1, weight, score)
    elif uses_lanes and b.size >= 2 * a.size + SEAWEED_LANES:  # enough windows to fill the lanes alone
        batch = <PartialBatch*>ensure_zeroed(&workspace.buffers[PIECES_BATCH], sizeof(PartialBatch))
        add_to_batch(workspace, batch, a, b, SEAWEED_LANES, weight, score)
        run_batch(workspace, batch)
    else:
        score[0] = max(score[0], partial_ratio(workspace, a, b, weight))
    return 0


cdef inline int raise_by_token_set(
    const RatioScorer* scorer, const SplitText* a, const SplitText* b, int weight, double* score
) except -1 nogil:
    cdef Text a_rest = a.distinct, b_rest = b.distinct
    cdef Py_ssize_t i, count = 0, size = -1, most = min(a.count, b.count), span = a_rest.size + b_rest.size
    cdef Py_ssize_t common = min(scorer.common, a_rest.size, b_rest.size)
    cdef SharedWord* shared = NULL
    cdef char* out
    if not most:
        return 0
    if a.signature & b.signature:
        shared = <SharedWord*>ensure_capacity(
            &scorer.workspace.buffers[WORD_SCRATCH], most * sizeof(SharedWord) + PADDING + 4 * (span + 2)
        )
        count = find_shared(a, b, shared, most)
    if count:
        for i in range(count):
            size += shared[i].in_text[0].stop - shared[i].in_text[0].start + 1
        score[0] = max(score[0], weighted(2 * size, size + min(a_rest.size, b_rest.size), weight))
        if not may_raise(scorer, weighted(2 * common, span, weight), score):
            return 0  # as when the shared words are all of one text's
        out = <char*>(shared + most) + PADDING
        b_rest = unshared_words(b_rest, 1, shared, count, out + 4 * (a_rest.size + 1))
        a_rest = unshared_words(a_rest, 0, shared, count, out)
    return raise_by_indel(scorer, a_rest, b_rest, span, weight, score)


cdef inline int raise_by_weighted_parts(
    const RatioScorer* scorer, const SplitText* a, const SplitText* b, double* score
) except -1 nogil:
    """All parts of WEIGHTED_RATIO but the indel score of the texts as they are."""
    cdef Py_ssize_t m = min(a.text.size, b.text.size), n = max(a.text.size, b.text.size)
    cdef bint has_repeats = a.distinct.size + b.distinct.size < a.ordered.size + b.ordered.size
    # Sorting changes neither text.
    cdef bint are_words = a.count == b.count == 1 and a.distinct.size + b.distinct.size == m + n
    cdef bint fit_lanes = a.fits_lanes & b.fits_lanes
    cdef SharedWord shared
    if not m:
        return 0
    if 2 * n < 3 * m:
        if not are_words:
            raise_by_indel(scorer, a.ordered, b.ordered, a.ordered.size + b.ordered.size, WORDS_WEIGHT, score)
            if has_repeats or a.signature & b.signature:  # or else it is the same score
                raise_by_token_set(scorer, a, b, WORDS_WEIGHT, score)
        return 0
    cdef int weight = PARTIAL_WEIGHT if n <= LOPSIDED * m else LOPSIDED_WEIGHT
    cdef int words_weight = weight * WORDS_WEIGHT // WHOLE
    cdef bint shares_word = find_shared(a, b, &shared, 1)
    if shares_word:
        score[0] = max(score[0], weighted(1, 1, words_weight))
    raise_by_partial(scorer, a.text, b.text, fit_lanes, weight, score)
    if not (shares_word or are_words):
        raise_by_partial(scorer, a.ordered, b.ordered, fit_lanes, words_weight, score)
        if has_repeats:
            raise_by_partial(scorer, a.distinct, b.distinct, fit_lanes, words_weight, score)
    return 0


cdef inline int score_ratio(
    const RatioScorer* scorer, const SplitText* a, const SplitText* b, double* score
) except -1 nogil:
    score[0] = 0
    if scorer.code == PARTIAL:
        raise_by_partial(scorer, a.text, b.text, a.fits_lanes & b.fits_lanes, WHOLE, score)
    elif scorer.code == TOKEN_SORT:
        raise_by_indel(scorer, a.ordered, b.ordered, a.ordered.size + b.ordered.size, WHOLE, score)
    elif scorer.code == TOKEN_SET:
        score[0] = not (a.text.size | b.text.size)
        raise_by_token_set(scorer, a, b, WHOLE, score)
    else:
        raise_by_indel(scorer, a.text, b.text, a.text.size + b.text.size, WHOLE, score)
        raise_by_weighted_parts(scorer, a, b, score)
    return poll_interrupt(&scorer.workspace.work, STEPS_PER_PAIR + a.text.size + b.text.size)


cdef inline double pair_ratio(Workspace* workspace, int code, Text a, Text b) except -1 nogil:
    """Score two texts of fixed width."""
    cdef RatioScorer scorer = RatioScorer(workspace, code, NULL, 0, max(a.size, b.size))
    cdef SplitText[2] splits
    cdef double score = 0
    if code == WEIGHTED_RATIO:
        raise_by_indel(&scorer, a, b, a.size + b.size, WHOLE, &score)
        if score * WHOLE > WORDS_WEIGHT:  # no other part can reach this, so the words are not needed
            return score
    cdef Py_ssize_t size = PADDING + (code != PARTIAL) * (split_size(a) + split_size(b))
    cdef char* memory = <char*>ensure_capacity(&workspace.buffers[SPLIT_PAIR], size) + PADDING
    memory = split_text(workspace, a, forms_for(code), splits, memory)
    split_text(workspace, b, forms_for(code), splits + 1, memory)
    if code == WEIGHTED_RATIO:
        raise_by_weighted_parts(&scorer, splits, splits + 1, &score)
    else:
        score_ratio(&scorer, splits, splits + 1, &score)
    return score
