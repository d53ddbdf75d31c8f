"""Scores one pair of texts of fixed width under any metric."""

from libc.stdint cimport int64_t

from ..text.string_view cimport Text
from .edit_distance cimport distance
from .hamming cimport hamming_distance
from .jaro_winkler cimport jaro_winkler
from .metrics cimport HAMMING, WEIGHTED, Metric, is_edit_distance, is_jaro, normalized_similarity
from .ratios cimport is_ratio, pair_ratio
from .weighted cimport weighted_distance
from .workspace cimport Workspace

# The codes 0 to 7 are in myers_step.h, for the vector loops, and 8 to 11 in ratios.pxd.
# Other metrics' codes go here, in a `cdef enum`.

cdef struct PairScore:
    double similarity
    int64_t distance  # 0 for a metric that has none


cdef inline int score_pair(
    Workspace* workspace, const Metric* metric, Text a, Text b, Py_ssize_t limit, PairScore* score
) except -1 nogil:
    """Score two texts of fixed width. Of a pair whose distance exceeds `limit`, only that fact is exact.

    A metric's branch sets `score.distance` if it has one, and otherwise `score.similarity`. It may ignore
    the limit. If it takes more than linear time, it calls `poll_interrupt` on `workspace.work`.
    """
    score[0] = PairScore(0, 0)
    if is_edit_distance(metric.code):
        score.distance = distance(workspace, metric.code, a, b, limit)
    elif is_jaro(metric.code):
        score.similarity = jaro_winkler(workspace, a, b, metric.bonus_prefix)
    elif metric.code == HAMMING:
        score.distance = hamming_distance(a, b)
    elif metric.code == WEIGHTED:
        score.distance = weighted_distance(workspace, &metric.weights, a, b, limit)
    elif is_ratio(metric.code):
        score.similarity = pair_ratio(workspace, metric.code, a, b)
    else:
        with gil:
            raise ValueError(f"no metric has the code {metric.code}")
    if metric.has_distance:
        score.similarity = normalized_similarity(metric, score.distance, a.size, b.size)
    return 0
