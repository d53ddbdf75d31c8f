"""Lets Ctrl-C stop a long loop that runs without the GIL, on any of a call's threads."""

from cpython.exc cimport PyErr_CheckSignals

cdef enum:
    ROWS = 1 << 12  # periods, by what a step handles
    ENTRIES = 1 << 21


cdef inline int check_signals() except -1 with gil:
    PyErr_CheckSignals()
    from textsim._stopping import stop_if_abandoned
    stop_if_abandoned()
    return 0


cdef inline int allow_interrupt(Py_ssize_t step, Py_ssize_t period=ROWS) except -1 nogil:
    """Raise KeyboardInterrupt if it is due, looking once in a `period` of steps, which is a power of two."""
    return check_signals() if step & (period - 1) == period - 1 else 0
