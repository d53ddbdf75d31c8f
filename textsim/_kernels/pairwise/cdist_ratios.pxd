"""A matrix of one of the ratios. A string is split into words once for each block, not for each pair.

The rows come shortest first, so the pairs that wait together for the lanes of seaweed.pxd are of like shape.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from ..common.arena cimport Arena, allocate, release
from ..distance.ratios cimport RatioScorer, forms_for, score_ratio
from ..distance.seaweed cimport PartialBatch, run_batch
from ..distance.words cimport SplitText, split_texts
from ..distance.workspace cimport A_POINTS
from ..text.column cimport Column
from ..text.padded cimport PADDING
from ..text.string_view cimport LATIN1, MISSING, Text, stored_bytes
from ..text.transcode cimport fix_width
from .cdist cimport OutputMatrix
from .lanes cimport PairwiseJob

cdef enum:
    RATIO_ROWS = 256
    RATIO_COLUMNS = 1024
    WAITING_SCORES = 4096  # at least RATIO_ROWS


cdef inline const SplitText* read_split(
    const RatioScorer* scorer, Column column, const int64_t* rows, Py_ssize_t start, Py_ssize_t count,
    Arena* arena,
) except NULL nogil:
    """Split `count` strings from `start` in `rows`, or in the column if NULL. A missing one is empty."""
    cdef Text* texts = <Text*>allocate(arena, count * sizeof(Text))
    cdef Text* text
    cdef Py_ssize_t i, size
    for i in range(count):
        text = texts + i
        text[0] = column.text(start + i if rows == NULL else rows[start + i])
        if text.kind == MISSING:
            text[0] = Text(texts, 0, LATIN1, False)
        data = text.data
        fix_width(text, &scorer.workspace.buffers[A_POINTS])
        if text.data != data:  # the next text would overwrite it
            size = stored_bytes(text[0])
            text.data = memcpy(<char*>allocate(arena, PADDING + size) + PADDING, text.data, size)
    return split_texts(scorer.workspace, texts, count, forms_for(scorer.code), arena)


cdef inline int fill_ratio_block(
    RatioScorer* scorer, const OutputMatrix* out, const int64_t* rows, const SplitText* lefts,
    Py_ssize_t height, const SplitText* rights, Py_ssize_t start, Py_ssize_t width,
) except -1 nogil:
    cdef double[WAITING_SCORES] scores
    cdef Py_ssize_t i, j, count, done = 0
    cdef char* cell
    while done < width:
        count = min(width - done, WAITING_SCORES // height)
        for j in range(count):
            for i in range(height):
                scorer.common = max(lefts[i].text.size, rights[done + j].text.size)
                score_ratio(scorer, lefts + i, rights + done + j, scores + j * height + i)
        run_batch(scorer.workspace, scorer.batch)
        for i in range(height):
            for j in range(count):
                cell = out.data + rows[i] * out.to_next_row + (start + done + j) * out.to_next_column
                if out.item_size == sizeof(double):
                    (<double*>cell)[0] = scores[j * height + i]
                else:
                    (<float*>cell)[0] = <float>scores[j * height + i]
        done += count
    return 0


cdef inline int fill_ratio_matrix(
    const PairwiseJob* job, const OutputMatrix* out, Column left, const int64_t* rows, Py_ssize_t count,
    Column right, Py_ssize_t start, Py_ssize_t stop,
) except -1 nogil:
    cdef Arena own = Arena(NULL), row_memory = Arena(NULL), column_memory = Arena(NULL)
    cdef RatioScorer scorer = RatioScorer(job.workspace, job.metric.code, NULL, 0, 0)
    cdef Py_ssize_t top, height, width
    try:
        scorer.batch = <PartialBatch*>allocate(&own, sizeof(PartialBatch))
        while start < stop:
            top, width = 0, min(stop - start, <Py_ssize_t>RATIO_COLUMNS)
            rights = read_split(&scorer, right, NULL, start, width, &column_memory)
            while top < count:
                height = min(count - top, <Py_ssize_t>RATIO_ROWS)
                lefts = read_split(&scorer, left, rows, top, height, &row_memory)
                fill_ratio_block(&scorer, out, rows + top, lefts, height, rights, start, width)
                release(&row_memory)
                top += height
            release(&column_memory)
            start += width
    finally:
        release(&own)
        release(&row_memory)
        release(&column_memory)
    return 0
