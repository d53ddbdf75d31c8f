"""The tables of the choices for the ratios: their words, and their counts of each class of character.

A short string scores 1 inside a long one, so no length is out of reach, and a search wants each item's bound
itself in order to take the best first. Count bitmaps only tell which items reach a given bound.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from ..common.arena cimport Arena, allocate
from ..distance.ratios cimport forms_for
from ..distance.words cimport SplitText, is_space, split_texts
from ..distance.workspace cimport Workspace, free_workspace, new_workspace
from ..text.string_view cimport Text, point_at
from .distinct cimport DistinctStrings


cdef extern from "string_index/ratio_bounds.h" nogil:
    enum:
        RATIO_GROUP
        RATIO_CLASSES
        UNCOUNTED

    ctypedef struct RatioSummaries:
        float* length
        float* ordered
        float* distinct
        uint32_t* low
        uint32_t* high

    ctypedef struct ClassCounts:
        const uint8_t* of_choices
        uint8_t of_query

    ctypedef struct RatioWeights:
        float words, partial, lopsided, lopsided_from

    void count_common "WIDEST(count_common)"(
        const ClassCounts* classes, int class_count, int64_t size, uint8_t* common
    )
    void find_ratio_bounds "WIDEST(find_ratio_bounds)"(
        bint uses_words, const RatioWeights* weights, const RatioSummaries* query,
        const RatioSummaries* choices, const uint8_t* common, int64_t size, float* out,
    )
    int select_bounds "WIDEST(select_bounds)"(
        const float* bounds, int size, float least, float below, int32_t* selected
    )

cdef struct RatioTables:
    Py_ssize_t places  # the items, rounded up to whole groups
    const SplitText* splits  # by item; NULL if there are no tables
    RatioSummaries* summaries  # shape (places // RATIO_GROUP,)
    uint8_t* counts  # shape (RATIO_CLASSES, places); up to 255
    Arena arena  # which the owner releases


cdef inline void count_classes(Text text, uint8_t* counts, Py_ssize_t stride) noexcept nogil:
    """Add the text's characters to `counts`. All white space is one class, since it sorts as a space."""
    cdef Py_ssize_t i
    cdef uint32_t point
    cdef uint8_t* count
    for i in range(text.size):
        point = point_at(text, i)
        point = 32 if is_space(point) else point
        count = counts + (point + 23 * (point >> 7)) % RATIO_CLASSES * stride
        count[0] += count[0] < 255


cdef inline void summarize_split(RatioSummaries* summaries, size_t i, const SplitText* split) noexcept nogil:
    summaries += i // RATIO_GROUP
    i %= RATIO_GROUP
    summaries.length[i] = split.text.size
    summaries.ordered[i], summaries.distinct[i] = split.ordered.size, split.distinct.size
    summaries.low[i], summaries.high[i] = <uint32_t>split.signature, split.signature >> 32


cdef inline int build_ratio_tables(
    RatioTables* tables, const DistinctStrings* strings, int code
) except -1 nogil:
    """Fill a zeroed struct."""
    cdef Py_ssize_t item, groups = (strings.count + RATIO_GROUP - 1) // RATIO_GROUP
    cdef Workspace* workspace = new_workspace()
    try:
        tables.splits = split_texts(workspace, strings.texts, strings.count, forms_for(code), &tables.arena)
    finally:
        free_workspace(workspace)
    tables.places = groups * RATIO_GROUP
    tables.summaries = <RatioSummaries*>allocate(&tables.arena, groups * sizeof(RatioSummaries))
    tables.counts = <uint8_t*>allocate(&tables.arena, RATIO_CLASSES * tables.places)
    for item in range(strings.count):
        summarize_split(tables.summaries, item, tables.splits + item)
        count_classes(strings.texts[item], tables.counts + item, tables.places)
    return 0
