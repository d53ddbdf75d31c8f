"""What the `ignore=` rules make of each character alone. Python is asked once for each that is met.

Invariant: an entry is 0 or final, so calls that share a table cannot disturb each other.
"""

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from ..text.string_view cimport Text, point_at

# The roles, as in `textsim.strings.find`.
cdef enum:
    SOLID = 1
    SEPARATOR = 2
    ATTACHED = 3

# An entry: the first character of the result, then fields that start at these bits.
cdef enum:
    POINT_MASK = (1 << 21) - 1
    ROLE_AT = 21  # the character's own
    RESULT_ROLE_AT = 23
    SOLIDS_AT = 25  # how many solid characters the result has
    IS_SIMPLE_AT = 31  # the result is one character, whatever the neighbours

cdef struct CharacterTable:
    uint32_t* entries  # shape (CODE_POINTS,), or NULL if there are no rules
    PyObject* describe  # borrowed


cdef inline uint32_t learn(CharacterTable table, uint32_t point) except 0 with gil:
    cdef uint32_t first, role, result_role, solids, is_simple
    first, role, result_role, solids, is_simple = (<object>table.describe)(chr(point))
    table.entries[point] = (
        first | role << ROLE_AT | result_role << RESULT_ROLE_AT | solids << SOLIDS_AT
        | is_simple << IS_SIMPLE_AT
    )
    return table.entries[point]


cdef inline uint32_t entry_of(CharacterTable table, uint32_t point) except 0 nogil:
    if table.entries[point]:
        return table.entries[point]
    return learn(table, point)


cdef inline uint32_t folded_at(const uint32_t* entries, Text text, Py_ssize_t i) noexcept nogil:
    """Return a character after the rules, which has been learnt and is simple."""
    cdef uint32_t point = point_at(text, i)
    return point if entries == NULL else entries[point] & POINT_MASK
