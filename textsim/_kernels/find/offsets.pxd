"""Moves spans from a normalised text to the original, by walking both in step.

`textsim._fallback.find` explains how the two are paired.
"""

from libc.stdint cimport uint32_t

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..text.string_view cimport Text, part_of, point_at
from .characters cimport (
    ATTACHED, IS_SIMPLE_AT, POINT_MASK, RESULT_ROLE_AT, ROLE_AT, SEPARATOR, SOLID, SOLIDS_AT, CharacterTable,
    entry_of,
)
from .spans cimport Span, Spans

cdef enum:
    END_OF_TEXT = 0  # in place of a role

cdef struct Pairing:
    Text original, normalized
    CharacterTable table
    Py_ssize_t start, end  # the current character of the original, with those attached to it
    Py_ssize_t paired  # how much of the normalised text comes from the original up to `end`
    bint after_solid
    WorkCounter* work


cdef inline int role_at(CharacterTable table, Text text, Py_ssize_t i, int field) except -1 nogil:
    return entry_of(table, point_at(text, i)) >> field & 3 if i < text.size else END_OF_TEXT


cdef inline Py_ssize_t simple_run(Text original, Text normalized, const uint32_t* entries) noexcept nogil:
    """Count the characters that pair off one to one, but for the last, to which others may be attached."""
    cdef Py_ssize_t i = 0, size = min(original.size, normalized.size)
    cdef uint32_t simple = <uint32_t>1 << IS_SIMPLE_AT
    while i < size and entries[point_at(original, i)] & (simple | POINT_MASK) == (
        simple | point_at(normalized, i)
    ):
        i += 1
    return max(i - 1, 0)


cdef inline int pair_past(Pairing* pairing, Py_ssize_t offset) except -1 nogil:
    """Move on to the character that the one at this offset of the normalised text comes from."""
    cdef Text rest, original = pairing.original, normalized = pairing.normalized
    cdef CharacterTable table = pairing.table
    cdef Py_ssize_t run, at = pairing.paired, start = pairing.start, end = pairing.end
    cdef uint32_t entry, solids, point
    cdef bint after_solid = pairing.after_solid
    while at <= offset and end < original.size:
        rest = part_of(original, end, original.size)
        run = simple_run(rest, part_of(normalized, at, offset), table.entries)
        at += run
        start = end = end + run
        entry = entry_of(table, point_at(original, start))
        solids = entry >> SOLIDS_AT & 63
        if entry >> RESULT_ROLE_AT & 3 == SEPARATOR and role_at(table, normalized, at, ROLE_AT) == SEPARATOR:
            point = point_at(normalized, at)
            at += after_solid or point == c" " or point == entry & POINT_MASK
        after_solid = solids != 0
        while solids and at < normalized.size:
            solids -= role_at(table, normalized, at, ROLE_AT) == SOLID
            at += 1
        end += 1
        while role_at(table, original, end, RESULT_ROLE_AT) == ATTACHED:
            end += 1
        while role_at(table, normalized, at, ROLE_AT) == ATTACHED:
            at += 1
        poll_interrupt(pairing.work, 1 + run)
    pairing.paired, pairing.start, pairing.end, pairing.after_solid = at, start, end, after_solid
    return 0


cdef inline int move_to_original(
    Spans* spans, Text original, Text normalized, CharacterTable table, WorkCounter* work
) except -1 nogil:
    cdef Pairing pairing = Pairing(original, normalized, table, 0, 0, 0, False, work)
    cdef Py_ssize_t i, start, done = 0, kept = 0
    cdef Span span
    for i in range(spans.count):
        span = spans.items[i]
        pair_past(&pairing, span.start)
        start = max(pairing.start, done)
        pair_past(&pairing, span.end - 1)
        if start < pairing.end:
            done = pairing.end
            spans.items[kept] = Span(start, done, span.distance)
            kept += 1
    spans.count = kept
    return 0
