"""The entry points of the search in a text. `textsim._fallback.find` specifies them."""

cimport cython
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_SET_ITEM
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, zeroed
from ..distance.myers cimport WORD_ROWS
from ..distance.workspace cimport MatchMasks
from ..text.string_view cimport CODE_POINTS, UCS4, Text, make_ready, make_text, point_at, text_of
from .characters cimport CharacterTable, entry_of
from .offsets cimport move_to_original
from .selection cimport Search, select_occurrences
from .sellers cimport ColumnWord, set_word_masks
from .spans cimport NOT_SIMPLE, Span
from .windows cimport Scan, list_windows


cdef extern from "Python.h":
    object PyType_GenericAlloc(PyTypeObject* kind, Py_ssize_t items)
    void PyObject_GC_UnTrack(object)

cdef enum:
    STEPS_FOR_A_TUPLE = 50


@cython.final
cdef class Characters:
    cdef CharacterTable table
    cdef object describe

    def __cinit__(self, describe):
        self.describe = describe
        self.table = CharacterTable(<uint32_t*>zeroed(CODE_POINTS, sizeof(uint32_t)), <PyObject*>describe)
        for point in range(128):  # the filter does not look ASCII up
            entry_of(self.table, point)

    def __dealloc__(self):
        free(self.table.entries)


cdef Text read_text(string) except *:
    if not isinstance(string, str):
        raise TypeError(f"expected a string, not {type(string).__name__}")
    make_ready(<PyObject*>string)
    return text_of(<PyObject*>string)


cdef int search_windows(Search* search, Scan* scan) except -1 nogil:
    """Search the windows whose characters are simple, and keep only the others."""
    cdef Text pattern = scan.pattern
    cdef Buffer* scratch = &scan.scratch
    cdef Py_ssize_t i, kept = 0, count = (pattern.size + WORD_ROWS - 1) // WORD_ROWS
    cdef Py_ssize_t mask_bytes = 2 * count * sizeof(MatchMasks)
    ensure_capacity(scratch, mask_bytes + count * sizeof(ColumnWord) + 4 * pattern.size)
    search.forwards = <MatchMasks*>memset(scratch.data, 0, mask_bytes)
    search.backwards = search.forwards + count
    search.walk.words = <ColumnWord*>(search.backwards + count)
    search.walk.word_count, search.walk.unused_rows = count, WORD_ROWS * count - pattern.size
    cdef uint32_t* reverse = <uint32_t*>(search.walk.words + count)
    for i in range(pattern.size):
        reverse[i] = point_at(pattern, pattern.size - 1 - i)
    set_word_masks(&search.walk, search.forwards, pattern)
    set_word_masks(&search.walk, search.backwards, make_text(reverse, pattern.size, UCS4))
    for i in range(scan.windows.count):
        if scan.windows.items[i].distance == NOT_SIMPLE:
            scan.windows.items[kept] = scan.windows.items[i]
            kept += 1
        else:
            select_occurrences(search, scan.windows.items[i])
    scan.windows.count = kept
    return 0


cdef list as_tuples(Search* search, type kind):
    cdef list tuples = []
    cdef Py_ssize_t i, field
    cdef Span span
    for i in range(search.found.count):
        span = search.found.items[i]
        made = PyType_GenericAlloc(<PyTypeObject*>kind, 3)
        # Numbers form no cycles, and the collector would walk every earlier tuple many times.
        PyObject_GC_UnTrack(made)
        for field in range(3):
            number = <object>(span.start if field == 0 else span.end if field == 1 else span.distance)
            Py_INCREF(number)
            PyTuple_SET_ITEM(made, field, number)
        tuples.append(made)
        poll_interrupt(&search.walk.work, STEPS_FOR_A_TUPLE)
    return tuples


def occurrences(type kind not None, pattern, text, Py_ssize_t limit, Characters characters, original):
    cdef Text sought = read_text(pattern), searched = read_text(text)
    cdef bint is_normalized = original is not None
    cdef Text source = read_text(original) if is_normalized else searched
    if not (0 <= limit < sought.size and issubclass(kind, tuple)) or (is_normalized and characters is None):
        raise ValueError("the arguments do not fit each other")
    cdef Scan scan
    cdef Search search
    memset(&scan, 0, sizeof(Scan))
    memset(&search, 0, sizeof(Search))
    if characters is not None and not is_normalized:
        scan.table = characters.table
    scan.pattern, scan.text, scan.limit, scan.work = sought, searched, limit, &search.walk.work
    search.length, search.limit = sought.size, limit
    search.walk.text, search.walk.entries = searched, scan.table.entries
    try:
        with nogil:
            list_windows(&scan)
            if scan.windows.count:
                search_windows(&search, &scan)
            if is_normalized:
                move_to_original(&search.found, source, searched, characters.table, scan.work)
        left = [(scan.windows.items[i].start, scan.windows.items[i].end) for i in range(scan.windows.count)]
        return as_tuples(&search, kind), left
    finally:
        free(scan.scratch.data)
        free(scan.windows.items)
        free(scan.not_simple.items)
        free(search.windows.items)
        free(search.found.items)
