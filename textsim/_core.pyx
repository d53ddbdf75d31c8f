# cython: binding=False, embedsignature=True, embedsignature.format=clinic
"""The compiled back end. `textsim._fallback` has the same names, and specifies what they do."""

from cpython.object cimport PyObject, PyTypeObject
from cpython.pyport cimport PY_SSIZE_T_MAX

from ._kernels.common.interrupt cimport poll_interrupt
from ._kernels.common.memory cimport ensure_capacity
from ._kernels.common.simd cimport widest_level
from ._kernels.distance.affix cimport remove_common_affix
from ._kernels.distance.dispatch cimport FEW_EDITS, distance, trimmed_distance
from ._kernels.distance.hirschberg cimport EditOp, align
from ._kernels.distance.jaro_winkler cimport jaro_winkler as score_jaro_winkler
from ._kernels.distance.metrics cimport INDEL, LEVENSHTEIN, OSA
from ._kernels.distance.myers_avx2 cimport are_short, myers_short_avx2
from ._kernels.distance.workspace cimport SECOND_SPARE, Workspace, free_workspace, new_workspace
from ._kernels.text.string_view cimport Text, are_identical, is_unicode, make_ready, text_of, unicode_length

from textsim._util.validation import check_count
from textsim._kernels.copies import copies  # no-cython-lint
from textsim._kernels.find import find  # no-cython-lint
from textsim._kernels.linkage import linkage  # no-cython-lint
from textsim._kernels.near_duplicates import near_duplicates  # no-cython-lint
from textsim._kernels.pairwise import pairwise  # no-cython-lint
from textsim._kernels.phrase import phrase  # no-cython-lint
from textsim._kernels.sparse import sparse  # no-cython-lint
from textsim._kernels.string_index import string_index  # no-cython-lint
from textsim._kernels.text import column, normalize, table_cells  # no-cython-lint
from textsim._kernels.tokenizer import tokenizer  # no-cython-lint


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object)

BACKEND = "compiled"
SIMD = ("scalar", "128", "256", "512")[widest_level()]

cdef enum:
    # Up to this total length a call is too brief to gain from releasing the GIL, or to check for Ctrl-C.
    BRIEF = 2048
    BRIEF_IF_LIMITED = 1 << 16  # the same when only a few edits are looked for
    STEPS_FOR_A_TUPLE = 100

cdef tuple EDIT_KINDS = ("insert", "delete", "replace")  # in the order of hirschberg.pxd

# Serves brief calls, which hold the GIL throughout and run no Python code.
cdef Workspace* brief_workspace = new_workspace()


cdef inline int read_pair(a, b, Text* a_text, Text* b_text) except -1:
    if not (is_unicode(<PyObject*>a) and is_unicode(<PyObject*>b)):
        raise TypeError(f"expected two strings, not {type(a).__name__} and {type(b).__name__}")
    make_ready(<PyObject*>a)
    make_ready(<PyObject*>b)
    a_text[0], b_text[0] = text_of(<PyObject*>a), text_of(<PyObject*>b)
    brief_workspace.work.steps = 0
    return 0


cdef inline Py_ssize_t read_limit(max_distance) except -1:
    if max_distance is None:
        return PY_SSIZE_T_MAX
    if type(max_distance) is int and 0 <= max_distance <= 1_000_000_000:
        return max_distance
    return min(check_count("max_distance", max_distance, 0), <object>PY_SSIZE_T_MAX)


cdef Py_ssize_t lengthy_distance(int measure, Text a, Text b, Py_ssize_t limit) except -1:
    cdef Workspace* workspace = new_workspace()
    try:
        with nogil:
            return distance(workspace, measure, a, b, limit)
    finally:
        free_workspace(workspace)


cdef inline Py_ssize_t text_distance(int measure, Text* a, Text* b, Py_ssize_t limit) except -1:
    """`dispatch.distance`, without the GIL if it may take long. May drop the texts' common affixes."""
    cdef Py_ssize_t found
    if max(a.size - b.size, b.size - a.size) > limit:
        return limit + 1
    if are_short(a[0], b[0]):
        found = myers_short_avx2(measure, a[0], b[0])
    elif are_identical(a[0], b[0]):
        found = 0
    elif a.size + b.size > (BRIEF_IF_LIMITED if limit <= FEW_EDITS else BRIEF):
        found = lengthy_distance(measure, a[0], b[0], limit)
    else:
        found = trimmed_distance(brief_workspace, measure, a, b, limit)
    return found if found <= limit else limit + 1


cdef Py_ssize_t checked_distance(int measure, a, b, max_distance) except -1:
    cdef Text a_text, b_text
    read_pair(a, b, &a_text, &b_text)
    return text_distance(measure, &a_text, &b_text, read_limit(max_distance))


cdef inline Py_ssize_t pair_distance(int measure, a, b, max_distance) except -1:
    """Two short, plain strings skip every other check: they take only tens of nanoseconds."""
    cdef Text a_text, b_text
    if max_distance is None and is_unicode(<PyObject*>a) and is_unicode(<PyObject*>b):
        make_ready(<PyObject*>a)
        make_ready(<PyObject*>b)
        a_text, b_text = text_of(<PyObject*>a), text_of(<PyObject*>b)
        if are_short(a_text, b_text):
            return myers_short_avx2(measure, a_text, b_text)
    return checked_distance(measure, a, b, max_distance)


def levenshtein(a, b, max_distance=None):
    """The fewest insertions, deletions and replacements that turn `a` into `b`.

    Strings further apart than `max_distance` give ``max_distance + 1``.
    """
    return pair_distance(LEVENSHTEIN, a, b, max_distance)


def osa(a, b, max_distance=None):
    """Like `levenshtein`, but a swap of two neighbours is one edit."""
    return pair_distance(OSA, a, b, max_distance)


def indel(a, b, max_distance=None):
    """Like `levenshtein`, but with insertions and deletions only."""
    return pair_distance(INDEL, a, b, max_distance)


def distance_similarity(a, b):
    """The percentage ``100 - levenshtein(a, b) / longest * 100``; 100.0 for two empty strings."""
    cdef double found = pair_distance(LEVENSHTEIN, a, b, None)
    return 100 - found / max(unicode_length(<PyObject*>a), unicode_length(<PyObject*>b), 1) * 100


def jaro_winkler(a, b):
    """The Jaro-Winkler similarity, from 0 to 1."""
    cdef Text a_text, b_text
    cdef double score
    read_pair(a, b, &a_text, &b_text)
    if a_text.size + b_text.size <= BRIEF:
        return score_jaro_winkler(brief_workspace, a_text, b_text)
    if are_identical(a_text, b_text):
        return 1.0
    cdef Workspace* workspace = new_workspace()
    try:
        with nogil:
            score = score_jaro_winkler(workspace, a_text, b_text)
    finally:
        free_workspace(workspace)
    return score


def edit_steps(a, b, type edit_type not None):
    cdef Text a_text, b_text
    read_pair(a, b, &a_text, &b_text)
    cdef Py_ssize_t start = remove_common_affix(&a_text, &b_text)
    cdef Py_ssize_t count = text_distance(LEVENSHTEIN, &a_text, &b_text, PY_SSIZE_T_MAX)
    cdef Workspace* workspace = new_workspace()
    cdef EditOp* edits
    try:
        edits = <EditOp*>ensure_capacity(&workspace.buffers[SECOND_SPARE], count * sizeof(EditOp))
        if a_text.size + b_text.size <= BRIEF:
            align(workspace, a_text, b_text, count, edits)
        else:
            with nogil:
                align(workspace, a_text, b_text, count, edits)
        steps = []
        for edit in edits[:count]:
            arguments = ((EDIT_KINDS[edit.kind], start + edit.source, start + edit.target),)
            step = (<PyTypeObject*>tuple).tp_new(edit_type, <PyObject*>arguments, NULL)  # tuple.__new__
            PyObject_GC_UnTrack(step)  # it can be in no cycle, and collections would double the time
            steps.append(step)
            poll_interrupt(&workspace.work, STEPS_FOR_A_TUPLE)
        return steps
    finally:
        free_workspace(workspace)
