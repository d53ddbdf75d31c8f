"""Lets Ctrl-C stop a long loop that runs without the GIL, on any of a call's threads."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject

cdef enum:
    # A step is a few nanoseconds of work; this many take well under 0.1 s at any vector level.
    STEPS_BETWEEN_CHECKS = 1 << 23

cdef struct WorkCounter:
    Py_ssize_t steps  # since the last check
    PyObject* check  # optional and borrowed: called at each check, and may raise to stop the work


cdef inline int check_for_stop(WorkCounter* work) except -1 with gil:
    """Raise on the main thread if Ctrl-C was pressed, and on any other if its call has failed."""
    from textsim._util.threads import stop_if_abandoned
    work.steps = 0
    PyErr_CheckSignals()
    stop_if_abandoned()
    if work.check != NULL:
        (<object>work.check)()
    return 0


cdef inline int poll_interrupt(WorkCounter* work, Py_ssize_t steps) except -1 nogil:
    """Count work done, and raise if Ctrl-C has been pressed meanwhile."""
    work.steps += steps
    if work.steps > STEPS_BETWEEN_CHECKS:
        check_for_stop(work)
    return 0
