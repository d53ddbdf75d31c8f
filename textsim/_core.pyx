# cython: binding=False, embedsignature=True, embedsignature.format=clinic
"""The compiled back end. `textsim._fallback` has the same names, and specifies what they do."""

from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, PyTypeObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free

from ._kernels.common.interrupt cimport poll_interrupt
from ._kernels.common.memory cimport ensure_capacity, zeroed
from ._kernels.common.simd cimport widest_level
from ._kernels.distance.affix cimport remove_common_affix
from ._kernels.distance.dispatch cimport PairScore, score_pair
from ._kernels.distance.edit_distance cimport FEW_EDITS, distance, trimmed_distance
from ._kernels.distance.edit_weights cimport EditWeights, edit_weights
from ._kernels.distance.hamming cimport hamming_distance
from ._kernels.distance.hirschberg cimport EditOp, align
from ._kernels.distance.jaro_winkler cimport jaro_winkler as score_jaro_winkler
from ._kernels.distance.metrics cimport (
    DAMERAU, INDEL, LEVENSHTEIN, OSA, WEIGHTED, WINKLER_PREFIX, Metric, read_metric,
)
from ._kernels.distance.myers_avx2 cimport are_short, myers_short_avx2
from ._kernels.distance.workspace cimport SECOND_SPARE, Workspace, free_workspace, new_workspace
from ._kernels.text.string_view cimport (
    CODE_POINTS, UCS4, Text, are_identical, is_unicode, make_ready, text_of, unicode_length,
)

from textsim._util.edit_arguments import HEAVIEST, check_sequences, check_weights, too_many_items
from textsim._util.validation import check_count
from textsim._kernels.copies import copies  # no-cython-lint
from textsim._kernels.find import find  # no-cython-lint
from textsim._kernels.linkage import linkage  # no-cython-lint
from textsim._kernels.near_duplicates import near_duplicates  # no-cython-lint
from textsim._kernels.pairwise import pairwise  # no-cython-lint
from textsim._kernels.phrase import phrase  # no-cython-lint
from textsim._kernels.ranking import ranking  # no-cython-lint
from textsim._kernels.sparse import sparse  # no-cython-lint
from textsim._kernels.string_index import completion, string_index  # no-cython-lint
from textsim._kernels.text import column, normalize, table_cells  # no-cython-lint
from textsim._kernels.tokenizer import tokenizer, vocabulary  # no-cython-lint


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object)

    ctypedef struct PyMethodDef:
        const char* ml_doc

    ctypedef struct PyCFunctionObject:
        PyMethodDef* m_ml

BACKEND = "compiled"
SIMD = ("scalar", "128", "256", "512")[widest_level()]

cdef enum:
    # Up to this total length a call is too brief to gain from releasing the GIL, or to check for Ctrl-C.
    BRIEF = 2048
    BRIEF_IF_LIMITED = 1 << 16  # the same when only a few edits are looked for
    BRIEF_FOR_ANY_METRIC = 512
    STEPS_FOR_A_TUPLE = 100

cdef tuple EDIT_KINDS = ("insert", "delete", "replace")  # in the order of hirschberg.pxd

# Serves brief calls, which hold the GIL throughout and run no Python code.
cdef Workspace* brief_workspace = new_workspace()

cdef list docstrings = []  # owns the bytes that the functions point to


def adopt_docstring(wrapper):
    """Return the function here that has the name of `wrapper`, after giving it that one's docstring.

    A built-in function's `__doc__` is read-only, so this sets the C field, as NumPy's `add_docstring` does.
    """
    function = globals()[wrapper.__name__]
    cdef PyMethodDef* definition = (<PyCFunctionObject*><PyObject*>function).m_ml
    header = f"{wrapper.__name__}{function.__text_signature__}\n--\n\n"  # what `inspect.signature` reads
    cdef bytes text = (header + (wrapper.__doc__ or "")).encode()
    docstrings.append(text)
    definition.ml_doc = text
    return function


cdef inline int read_pair(a, b, Text* a_text, Text* b_text) except -1:
    if not are_strings(a, b):
        raise TypeError(f"expected two strings, not {type(a).__name__} and {type(b).__name__}")
    make_ready(<PyObject*>a)
    make_ready(<PyObject*>b)
    a_text[0], b_text[0] = text_of(<PyObject*>a), text_of(<PyObject*>b)
    brief_workspace.work.steps = 0
    return 0


cdef tuple spell_items(a, b):
    """Two strings with a character for each item, which is equal in both just where the items are."""
    if type(a) is not list or type(b) is not list:
        a, b = check_sequences(a, b)
    cdef bint is_swapped = len(a) > len(b)
    # Copies, since an item's __hash__ or __eq__ could change a list.
    cdef tuple shorter = tuple(b if is_swapped else a), longer = tuple(a if is_swapped else b)
    cdef uint32_t* points = <uint32_t*>zeroed(max(len(shorter), len(longer)), sizeof(uint32_t))
    cdef dict numbers = {}
    cdef Py_ssize_t i
    try:
        for i in range(len(shorter)):
            points[i] = numbers.setdefault(shorter[i], len(numbers) + 1)
        if len(numbers) >= CODE_POINTS:
            raise too_many_items(len(numbers))
        a = PyUnicode_FromKindAndData(UCS4, points, len(shorter))
        for i in range(len(longer)):
            points[i] = numbers.get(longer[i], 0)
        b = PyUnicode_FromKindAndData(UCS4, points, len(longer))
    finally:
        free(points)
    return (b, a) if is_swapped else (a, b)


cdef inline bint are_strings(a, b) noexcept:
    return is_unicode(<PyObject*>a) and is_unicode(<PyObject*>b)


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
    elif a.size + b.size > (BRIEF_IF_LIMITED if limit <= FEW_EDITS and measure != DAMERAU else BRIEF):
        found = lengthy_distance(measure, a[0], b[0], limit)
    else:
        found = trimmed_distance(brief_workspace, measure, a, b, limit)
    return found if found <= limit else limit + 1


cdef Py_ssize_t checked_distance(int measure, a, b, max_distance) except -1:
    cdef Text a_text, b_text
    cdef Py_ssize_t limit = read_limit(max_distance)
    if not are_strings(a, b):
        a, b = spell_items(a, b)
    read_pair(a, b, &a_text, &b_text)
    return text_distance(measure, &a_text, &b_text, limit)


cdef inline Py_ssize_t pair_distance(int measure, a, b, max_distance) except -1:
    """Two short, plain strings skip every other check: they take only tens of nanoseconds."""
    cdef Text a_text, b_text
    if max_distance is None and are_strings(a, b):
        make_ready(<PyObject*>a)
        make_ready(<PyObject*>b)
        a_text, b_text = text_of(<PyObject*>a), text_of(<PyObject*>b)
        if are_short(a_text, b_text):
            return myers_short_avx2(measure, a_text, b_text)
    return checked_distance(measure, a, b, max_distance)


cdef int score_strings(const Metric* metric, a, b, Py_ssize_t limit, PairScore* score) except -1:
    """`dispatch.score_pair`, without the GIL if it may take long."""
    cdef Text a_text, b_text
    read_pair(a, b, &a_text, &b_text)
    if a_text.size + b_text.size <= BRIEF_FOR_ANY_METRIC:
        return score_pair(brief_workspace, metric, a_text, b_text, limit, score)
    cdef Workspace* workspace = new_workspace()
    try:
        with nogil:
            return score_pair(workspace, metric, a_text, b_text, limit, score)
    finally:
        free_workspace(workspace)


# Most programs pass one tuple to every call, and reading it takes a fifth of a short call's time.
cdef object last_weights = None
cdef EditWeights last_read
cdef int64_t heaviest = HEAVIEST


cdef inline bint is_plain_weight(weight) except -1:
    cdef int overflow
    return type(weight) is int and 0 <= PyLong_AsLongLongAndOverflow(weight, &overflow) <= heaviest


cdef int read_weights(weights, Metric* metric) except -1:
    global last_weights, last_read
    cdef tuple three
    if weights is not last_weights:
        three = <tuple>weights if type(weights) is tuple and len(<tuple>weights) == 3 else (None, None, None)
        if not is_plain_weight(three[0]) & is_plain_weight(three[1]) & is_plain_weight(three[2]):
            three = check_weights(weights)
        last_read = edit_weights(three[0], three[1], three[2])
        last_weights = three
    metric.code, metric.weights = WEIGHTED, last_read
    return 0


cdef object weighted_levenshtein(a, b, max_distance, weights):
    cdef Metric metric
    cdef PairScore score
    cdef Py_ssize_t limit = read_limit(max_distance)
    metric.has_distance = False  # no similarity is needed
    read_weights(weights, &metric)
    if not are_strings(a, b):
        a, b = spell_items(a, b)
    score_strings(&metric, a, b, limit, &score)
    return score.distance if score.distance <= limit else limit + 1


def levenshtein(a, b, max_distance=None, *, weights=None):
    if weights is not None:
        return weighted_levenshtein(a, b, max_distance, weights)
    return pair_distance(LEVENSHTEIN, a, b, max_distance)


def osa(a, b, max_distance=None):
    return pair_distance(OSA, a, b, max_distance)


def damerau(a, b, max_distance=None):
    return pair_distance(DAMERAU, a, b, max_distance)


def hamming(a, b, max_distance=None):
    cdef Text a_text, b_text
    cdef Py_ssize_t limit = read_limit(max_distance)
    if not are_strings(a, b):
        a, b = spell_items(a, b)
    read_pair(a, b, &a_text, &b_text)
    cdef Py_ssize_t found = hamming_distance(a_text, b_text)
    return found if found <= limit else limit + 1


def indel(a, b, max_distance=None):
    return pair_distance(INDEL, a, b, max_distance)


def distance_similarity(a, b):
    if not are_strings(a, b):
        a, b = spell_items(a, b)
    cdef double found = pair_distance(LEVENSHTEIN, a, b, None)
    return 100 - found / max(unicode_length(<PyObject*>a), unicode_length(<PyObject*>b), 1) * 100


cdef inline double jaro_score(a, b, int bonus_prefix) except -1:
    cdef Text a_text, b_text
    cdef double score
    if not are_strings(a, b):
        a, b = spell_items(a, b)
    read_pair(a, b, &a_text, &b_text)
    if a_text.size + b_text.size <= BRIEF:
        return score_jaro_winkler(brief_workspace, a_text, b_text, bonus_prefix)
    if are_identical(a_text, b_text):
        return 1.0
    cdef Workspace* workspace = new_workspace()
    try:
        with nogil:
            score = score_jaro_winkler(workspace, a_text, b_text, bonus_prefix)
    finally:
        free_workspace(workspace)
    return score


def jaro(a, b):
    return jaro_score(a, b, 0)


def jaro_winkler(a, b):
    return jaro_score(a, b, WINKLER_PREFIX)


cdef class _KnownMetric:
    cdef Metric metric


cdef dict known_metrics = {}  # by name
cdef object find_metric, normalize_pair


def use_metric_table(finder, normalizer):
    global find_metric, normalize_pair
    find_metric, normalize_pair = finder, normalizer


def similarity(a, b, *, measure="levenshtein", ignore=None, weights=None):
    cdef _KnownMetric known = known_metrics.get(measure) if type(measure) is str else None
    cdef PairScore score
    if known is None:
        known = _KnownMetric()
        known.metric = read_metric(find_metric(measure))
        known_metrics[measure] = known
    cdef const Metric* metric = &known.metric
    cdef Metric weighted
    if weights is not None:
        if metric.code != LEVENSHTEIN:
            find_metric(measure, weights=weights)  # refuses them
        weighted, metric = known.metric, &weighted
        read_weights(weights, &weighted)
    if ignore is not None and are_strings(a, b):
        a, b = normalize_pair(a, b, ignore)
        if a is None or b is None:
            return NAN
    score_strings(metric, a, b, PY_SSIZE_T_MAX - 1, &score)
    return score.similarity


def edit_steps(a, b, type edit_type not None):
    cdef Text a_text, b_text
    if not are_strings(a, b):
        a, b = spell_items(a, b)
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
