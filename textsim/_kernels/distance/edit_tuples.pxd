"""Makes the named tuples of a list of edits. Calling their class takes far longer than finding them."""

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_SET_ITEM

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.distance.hirschberg cimport Edit


cdef extern from "Python.h":
    """
    static int is_bare_tuple_type(PyTypeObject *type) {
        return PyType_IsSubtype(type, &PyTuple_Type) && type->tp_basicsize == PyTuple_Type.tp_basicsize
               && !type->tp_dictoffset;
    }

    /* Its items are not set. The collector does not track it, as it will hold only numbers and a string. */
    static PyObject *new_triple(PyTypeObject *type) {
        PyTupleObject *triple = PyObject_GC_NewVar(PyTupleObject, type, 3);
    #if PY_VERSION_HEX >= 0x030E0000
        if (triple) triple->ob_hash = -1; /* not yet known */
    #endif
        return (PyObject *)triple;
    }
    """
    bint is_bare_tuple_type(PyTypeObject* type)
    object new_triple(PyTypeObject* type)


cdef inline void set_item(new_tuple, Py_ssize_t i, item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(new_tuple, i, item)


cdef inline list make_edits(type edit_type, const Edit* edits, Py_ssize_t count, Py_ssize_t start):
    if not is_bare_tuple_type(<PyTypeObject*>edit_type):
        raise TypeError("edits must be named tuples")
    cdef tuple kinds = ("insert", "delete", "replace")
    cdef list made = PyList_New(count)
    cdef object source, target
    cdef Py_ssize_t i
    for i in range(count):
        source, target = start + edits[i].source, start + edits[i].target
        edit = new_triple(<PyTypeObject*>edit_type)
        set_item(edit, 0, kinds[edits[i].kind])
        set_item(edit, 1, source)
        set_item(edit, 2, target)
        Py_INCREF(edit)
        PyList_SET_ITEM(made, i, edit)
        allow_interrupt(i)
    return made
